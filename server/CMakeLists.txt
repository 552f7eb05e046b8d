pkg_check_modules(server_libraries REQUIRED IMPORTED_TARGET
    hiredis libconfig libevent_core libevent_extra libevent_openssl libnghttp2 openssl jansson)

# Everything but main, so that tests link the code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(firn_server STATIC ${sources})
target_include_directories(firn_server PUBLIC .)
target_compile_options(firn_server PRIVATE --embed-dir=${PROJECT_BINARY_DIR}/generated)
target_link_libraries(firn_server PUBLIC
    firn_proto PkgConfig::server_libraries nng::nng Threads::Threads m)

add_executable(firnd main.c)
target_link_libraries(firnd firn_server)
install(TARGETS firnd)
