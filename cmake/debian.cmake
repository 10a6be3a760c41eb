# The Debian packages, one for each component. tools/package builds them.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mailseek project <mailseek@localhost>"
  CACHE STRING "The Maintainer field of the Debian packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "full-text search for mail servers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION mail)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Looked in first, or the compiler's own libraries might be found, which belong to no package.
cmake_path(GET XAPIAN_CXX_LIBRARY PARENT_PATH CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

function(ms_debian_package component name description)
  string(TOUPPER ${component} id)
  set(CPACK_COMPONENTS_ALL ${CPACK_COMPONENTS_ALL} ${component} PARENT_SCOPE)
  set(CPACK_DEBIAN_${id}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(CPACK_DEBIAN_${id}_DESCRIPTION ${description} PARENT_SCOPE)
  if(NOT component STREQUAL programs)
    install(FILES LICENSE RENAME copyright
      DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/${name} COMPONENT ${component})
  endif()
endfunction()

ms_debian_package(programs mailseek "The daemon, its command line and its attachment decoder.")
# dpkg-shlibdeps cannot see what is loaded, read or run later: libcurl and the authorities that it
# trusts, OpenSSL, the language models, and pdftotext.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS
  "adduser, init-system-helpers, libcurl4 (>= 7.87), libexttextcat-data, libssl3, poppler-utils")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS ca-certificates)
file(GLOB CPACK_DEBIAN_PROGRAMS_PACKAGE_CONTROL_EXTRA deploy/debian/*)

ms_debian_package(library libmailseek0 "The client library.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
if(MAILSEEK_LIBRARY_TLS)
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS libssl3)
endif()

ms_debian_package(development libmailseek-dev "The client library's header and build files.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libmailseek0 (= ${PROJECT_VERSION})")

# Dovecot refuses a plugin for another ABI. Debian's dovecot-core provides a name for its own.
find_file(DOVECOT_ABI_FILE dovecot-abi PATHS ${DOVECOT_INCLUDE_DIR}/../../share/dovecot
  NO_DEFAULT_PATH)
if(TARGET fts_mailseek AND DOVECOT_ABI_FILE)
  ms_debian_package(dovecot dovecot-fts-mailseek "The plugin that lets Dovecot search by mailseek.")
  file(STRINGS ${DOVECOT_ABI_FILE} dovecot_abi)
  set(CPACK_DEBIAN_DOVECOT_PACKAGE_DEPENDS "dovecot-abi-${dovecot_abi}")
  set(CPACK_DEBIAN_DOVECOT_PACKAGE_SUGGESTS mailseek)
endif()

include(CPack)
