# Builds by itself against an installed Firn, and as part of Firn's own build.
cmake_minimum_required(VERSION 3.21)
project(example_ids_cpp LANGUAGES CXX)

if(NOT TARGET firn::firn)
    find_package(firn REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(example_ids_cpp ids.cpp)
target_link_libraries(example_ids_cpp firn::firn Threads::Threads)
