set(BAILIFF_MAINTAINER "bailiff maintainers <maintainers@bailiff.invalid>" CACHE STRING "The .deb's Maintainer field")

install(FILES lintian-overrides DESTINATION "${CMAKE_INSTALL_DATADIR}/lintian/overrides" RENAME bailiff
  COMPONENT debian EXCLUDE_FROM_ALL)

# The program also builds off Debian, where this file is absent and no .deb is made.
if(EXISTS /usr/share/doc/libcli11-dev/copyright)
  file(READ /usr/share/doc/libcli11-dev/copyright cli11_notice)
endif()
configure_file(copyright.in copyright @ONLY)
# This obeys SOURCE_DATE_EPOCH.
string(TIMESTAMP built_at "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file(changelog.in changelog @ONLY)
execute_process(COMMAND gzip --best --no-name --keep --force "${CMAKE_CURRENT_BINARY_DIR}/changelog"
  COMMAND_ERROR_IS_FATAL ANY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/copyright" "${CMAKE_CURRENT_BINARY_DIR}/changelog.gz" TYPE DOC
  COMPONENT debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL common debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_PACKAGE_CONTACT "${BAILIFF_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "durable control plane for judgment jobs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
bailiff freezes a question, carries it to a reviewer, validates the answer and
records it once, whatever crashes on the way. A reviewer is a program, a model
or a person.

This package has the program, its C++ library, and a service that is left off.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# postinst makes a user, HTTPS needs authorities to trust, and the reviewer of `bailiff init` is in Python.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS postgresql)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
