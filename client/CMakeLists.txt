# libfirn, the firn command and the examples.
include(CMakePackageConfigHelpers)

set(FIRN_SYSTEM_CA_FILE /etc/ssl/certs/ca-certificates.crt
    CACHE FILEPATH "The certificates that libfirn trusts unless it is given others")

# The command links these objects too, for the calls that the public header does not offer.
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(firn_client OBJECT ${sources})
target_include_directories(firn_client PUBLIC include src)
target_compile_definitions(firn_client PRIVATE FIRN_SYSTEM_CA_FILE="${FIRN_SYSTEM_CA_FILE}")
target_compile_options(firn_client PRIVATE -fno-plt -fno-semantic-interposition)
target_link_libraries(firn_client PUBLIC firn_proto nng::nng Threads::Threads)

add_library(firn SHARED)
add_library(firn::firn ALIAS firn)
target_link_libraries(firn PRIVATE firn_client)
target_include_directories(firn INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# Its threads, fork handler and key destructors may outlive a dlclose, so it is never unloaded.
target_link_options(firn PRIVATE
    LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libfirn.map)
set_target_properties(firn PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    PUBLIC_HEADER include/firn.h
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libfirn.map)

set(reports ${PROJECT_BINARY_DIR}/generated/reports.pb-c)
add_custom_command(
    OUTPUT ${reports}.c ${reports}.h
    COMMAND ${PROTOC} -I. --c_out=${PROJECT_BINARY_DIR}/generated reports.proto
    DEPENDS cli/reports.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
set_source_files_properties(${reports}.c PROPERTIES COMPILE_OPTIONS -w)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(firn_cli ${sources} ${reports}.c)
target_link_libraries(firn_cli firn_client)
set_target_properties(firn_cli PROPERTIES OUTPUT_NAME firn)

install(TARGETS firn_cli)
install(TARGETS firn EXPORT firn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/firn)
install(EXPORT firn NAMESPACE firn:: FILE firn-config.cmake DESTINATION ${package})
write_basic_package_version_file(firn-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/firn-config-version.cmake DESTINATION ${package})

# Relative to the file itself, so that it is right under any prefix.
file(RELATIVE_PATH pkgconfig_to_include
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(firn.pc.in firn.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/firn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(FIRN_TESTS)
    file(GLOB examples CONFIGURE_DEPENDS examples/*/CMakeLists.txt)
    foreach(example ${examples})
        cmake_path(GET example PARENT_PATH directory)
        add_subdirectory(${directory})
    endforeach()
endif()
