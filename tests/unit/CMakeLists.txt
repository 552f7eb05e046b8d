# Each NAME_test.c is a cmocka program, and each of its cases is a CTest entry.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_library(firn_unit STATIC unit.c)
target_link_libraries(firn_unit PUBLIC firn_server PkgConfig::cmocka)

file(GLOB programs CONFIGURE_DEPENDS *_test.c)
foreach(source ${programs})
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    target_link_libraries(${program} firn_unit)

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    string(REGEX MATCHALL "[ \n]TEST\\([ \n]*[A-Za-z0-9_]+" cases "${text}")
    list(TRANSFORM cases REPLACE ".*[( \n]" "")
    string(REGEX REPLACE "_test$" "" module ${program})
    foreach(case ${cases})
        add_test(NAME ${module}.${case} COMMAND ${program} ${case})
        # TSan's pause before an exit would outlast the watchdog's alarm.
        set_property(TEST ${module}.${case} PROPERTY ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0)
    endforeach()
endforeach()
