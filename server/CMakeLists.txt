pkg_check_modules(server_libraries REQUIRED IMPORTED_TARGET
    hiredis libconfig libevent_core libevent_extra libevent_openssl libnghttp2 openssl jansson)

# lease/renew.lua becomes the literal LEASE_RENEW_LUA in <embedded/lease/renew.lua.h>.
function(embed input path)
    string(MAKE_C_IDENTIFIER ${path} name)
    string(TOUPPER ${name} name)
    set(output ${PROJECT_BINARY_DIR}/generated/embedded/${path}.h)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DNAME=${name}
                -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
        DEPENDS ${input} embed.cmake firn_proto)
    set(embedded ${embedded} ${output} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.lua *.html)
foreach(asset ${assets})
    embed(${CMAKE_CURRENT_SOURCE_DIR}/${asset} ${asset})
endforeach()
embed(${PROJECT_BINARY_DIR}/generated/api.descriptors api.descriptors)

# Everything but main, so that tests link the code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(firn_server STATIC ${sources} ${embedded})
target_include_directories(firn_server PUBLIC .)
target_link_libraries(firn_server PUBLIC
    firn_proto PkgConfig::server_libraries nng::nng Threads::Threads m)

add_executable(firnd main.c)
target_link_libraries(firnd firn_server)
install(TARGETS firnd)
