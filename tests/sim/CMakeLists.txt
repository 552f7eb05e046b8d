file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(firn_sim ${sources})
target_link_libraries(firn_sim firn_server)
