install(FILES ../docs/man/firn.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ../docs/man/firnd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES ../LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY ../docs/ TYPE DOC PATTERN man EXCLUDE)
install(FILES firnd.conf monitoring/alerts.yaml monitoring/dashboard.json
    DESTINATION ${CMAKE_INSTALL_DATADIR}/firn)

# These have fixed paths, so only the .deb holds them.
install(FILES firnd.conf DESTINATION /etc/firn COMPONENT service EXCLUDE_FROM_ALL)
install(FILES firnd.service DESTINATION lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} firn ALL /
    ${PROJECT_BINARY_DIR} firn service /)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Firn project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The firnd daemon, the firn command, and libfirn with its header.")
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS redis-server)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
include(CPack)
