# The client twice over: the layer ms_client for our own programs, and libmailseek for others.
include(CMakePackageConfigHelpers)
find_package(Threads REQUIRED)

# OpenSSL is loaded at run time, so only its headers are used here.
pkg_check_modules(openssl REQUIRED libssl>=3)
ms_layer(client USES proto PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(ms_client PUBLIC ${PROJECT_SOURCE_DIR}/include
  PRIVATE ${openssl_INCLUDE_DIRS})

option(MAILSEEK_LIBRARY_TLS "Let libmailseek speak TLS, with OpenSSL 3" OFF)
get_target_property(client_sources ms_client SOURCES)
get_target_property(proto_sources ms_proto SOURCES)
if(NOT MAILSEEK_LIBRARY_TLS)
  list(FILTER client_sources EXCLUDE REGEX "/(tls|openssl)\\.c$")
endif()
add_library(mailseek_shared SHARED ${client_sources} ${proto_sources})
target_include_directories(mailseek_shared
  PRIVATE $<TARGET_PROPERTY:ms_client,INCLUDE_DIRECTORIES>)
target_compile_definitions(mailseek_shared
  PRIVATE $<$<NOT:$<BOOL:${MAILSEEK_LIBRARY_TLS}>>:MS_WITHOUT_TLS>)
# Every mail process maps it, and it mostly waits: small beats fast.
target_compile_options(mailseek_shared PRIVATE -Os -ffunction-sections -fdata-sections
  -fno-asynchronous-unwind-tables -fno-unwind-tables)
target_link_options(mailseek_shared PRIVATE LINKER:--gc-sections)
target_link_libraries(mailseek_shared PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(mailseek_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(mailseek_shared PROPERTIES
  OUTPUT_NAME mailseek EXPORT_NAME mailseek VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE C)
target_link_options(mailseek_shared PRIVATE LINKER:-z,relro,-z,now)

# The paths are relative to the file itself, so they hold for any `cmake --install --prefix`.
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_dir} OUTPUT_VARIABLE pc_to_prefix)
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(mailseek.pc.in mailseek.pc @ONLY)

write_basic_package_version_file(mailseek-config-version.cmake COMPATIBILITY SameMajorVersion)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mailseek)
install(TARGETS mailseek_shared EXPORT mailseek
  LIBRARY COMPONENT library NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/include/mailseek.h TYPE INCLUDE COMPONENT development)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mailseek.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
install(EXPORT mailseek NAMESPACE mailseek:: FILE mailseek-config.cmake
  DESTINATION ${package_dir} COMPONENT development)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mailseek-config-version.cmake
  DESTINATION ${package_dir} COMPONENT development)
