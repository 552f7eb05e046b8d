cmake_minimum_required(VERSION 4.4)
project(firn VERSION 0.1.0 DESCRIPTION "A distributed ID service" LANGUAGES C)

set(least_GNU 16)
set(least_Clang 22) # for the fuzzers
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${least_${CMAKE_C_COMPILER_ID}}")
    message(FATAL_ERROR "Firn needs GCC ${least_GNU} or Clang ${least_Clang}, and ${CMAKE_C_COMPILER} "
        "is version ${CMAKE_C_COMPILER_VERSION}. Set CC and CXX, and delete ${PROJECT_BINARY_DIR}.")
endif()

option(FIRN_WERROR "Treat compiler warnings as errors" OFF)
option(FIRN_TESTS "Build the tests, examples and benchmarks" OFF)
set(FIRN_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE FIRN_VERSION="${PROJECT_VERSION}")
# Assertions guard uniqueness, so they stay on in every build type.
add_compile_options(
    -UNDEBUG -fstack-protector-strong
    -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wvla
    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
    $<$<BOOL:${FIRN_WERROR}>:-Werror>)
add_link_options(LINKER:-z,relro,-z,now)
if(FIRN_SANITIZE)
    add_compile_options(-fsanitize=${FIRN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${FIRN_SANITIZE})
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(nng CONFIG REQUIRED)
pkg_check_modules(protobuf_c REQUIRED IMPORTED_TARGET libprotobuf-c)

add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(deploy)
if(FIRN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
