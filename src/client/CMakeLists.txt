# The client twice over: the layer ms_client for our own programs, and libmailseek for others.
include(GNUInstallDirs)
find_package(Threads REQUIRED)

ms_layer(client USES proto PUBLIC Threads::Threads)
target_include_directories(ms_client PUBLIC ${PROJECT_SOURCE_DIR}/include)

add_library(mailseek_shared SHARED $<TARGET_OBJECTS:ms_client>)
target_link_libraries(mailseek_shared PRIVATE ms_proto Threads::Threads)
target_include_directories(mailseek_shared INTERFACE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(mailseek_shared PROPERTIES
  OUTPUT_NAME mailseek VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE C)
target_link_options(mailseek_shared PRIVATE LINKER:-z,relro,-z,now)

# The paths are relative to the file itself, so they hold for any `cmake --install --prefix`.
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_dir} OUTPUT_VARIABLE pc_to_prefix)
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(mailseek.pc.in mailseek.pc @ONLY)

install(TARGETS mailseek_shared LIBRARY COMPONENT library)
install(FILES ${PROJECT_SOURCE_DIR}/include/mailseek.h TYPE INCLUDE COMPONENT library)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mailseek.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
