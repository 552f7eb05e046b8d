# Builds by itself against an installed Firn, and as part of Firn's own build.
cmake_minimum_required(VERSION 4.4)
project(example_ids_cpp LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(NOT TARGET firn::firn)
    find_package(firn REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(example_ids_cpp ids.cpp)
target_link_libraries(example_ids_cpp firn::firn Threads::Threads)
