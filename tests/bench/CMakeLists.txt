# The programs that run.py drives.
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl)

add_library(bench_atomic SHARED atomic.c)

add_executable(bench_echo echo.c)
target_link_libraries(bench_echo nng::nng)

add_executable(bench_load load.c protocols.c timing.c)
target_link_libraries(bench_load PkgConfig::openssl)

add_executable(bench_library library.c operations.c timing.c)
target_link_libraries(bench_library firn::firn bench_atomic Threads::Threads)
