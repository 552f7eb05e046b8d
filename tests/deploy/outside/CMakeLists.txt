# A project that knows Firn only as an installed library. Its source is the C example.
cmake_minimum_required(VERSION 4.4)
project(outside C)
find_package(firn REQUIRED)
add_executable(with-cmake ids.c)
target_link_libraries(with-cmake firn::firn)
