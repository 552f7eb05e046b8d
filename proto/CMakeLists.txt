# firn_proto: the generated messages, and the C that both ends of the protocol must agree on.
find_program(PROTOC protoc REQUIRED)

set(out ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${out})
file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
list(TRANSFORM protos REPLACE "(.*)\\.proto$" "${out}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "(.*)\\.proto$" "${out}/\\1.pb-c.h" OUTPUT_VARIABLE headers)

add_custom_command(
    OUTPUT ${sources} ${headers} ${out}/api.descriptors
    COMMAND ${PROTOC} -I. --c_out=${out} --descriptor_set_out=${out}/api.descriptors ${protos}
    DEPENDS ${protos}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -w)

file(GLOB wire CONFIGURE_DEPENDS wire/*.c)
add_library(firn_proto STATIC ${sources} ${wire})
target_include_directories(firn_proto PUBLIC .)
target_include_directories(firn_proto SYSTEM PUBLIC ${out})
target_link_libraries(firn_proto PUBLIC PkgConfig::protobuf_c)

install(DIRECTORY firn DESTINATION ${CMAKE_INSTALL_DATADIR}/firn/proto)
