# Generates the character tables that the buildmail layer includes.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(tables_dir ${PROJECT_BINARY_DIR}/mail_tables)
set(tables_script ${PROJECT_SOURCE_DIR}/src/buildmail/make_tables.py)

# At configure time, so that clang-tidy finds the tables before anything is built.
execute_process(COMMAND ${Python3_EXECUTABLE} ${tables_script} ${tables_dir}
  COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables_script})
target_include_directories(ms_buildmail PRIVATE ${tables_dir})
