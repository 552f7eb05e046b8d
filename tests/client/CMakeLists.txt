# firn_driver: makes the calls to libfirn that tests/harness/library.py asks for.
add_executable(firn_driver driver.c calls.c resolver.c)
target_link_libraries(firn_driver firn::firn Threads::Threads ${CMAKE_DL_LIBS})
