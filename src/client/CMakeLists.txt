# The client twice over: the layer ms_client for our own programs, and libmailseek for others.
include(CMakePackageConfigHelpers)
find_package(Threads REQUIRED)

ms_layer(client USES proto PUBLIC Threads::Threads)
target_include_directories(ms_client PUBLIC ${PROJECT_SOURCE_DIR}/include)

add_library(mailseek_shared SHARED $<TARGET_OBJECTS:ms_client>)
target_link_libraries(mailseek_shared PRIVATE ms_proto Threads::Threads)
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
