# The measuring program behind tools/bench. It runs the daemon and the CLI that lie beside it.
ms_package(sqlite sqlite3)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mailseek-bench ${sources})
target_link_libraries(mailseek-bench PRIVATE ms_daemon ms_client PkgConfig::gio PkgConfig::sqlite)
add_dependencies(mailseek-bench mailseekd mailseek_cli fts5-indexer)

add_executable(fts5-indexer fts5/indexer.c)
target_link_libraries(fts5-indexer PRIVATE ms_buildmail ms_language PkgConfig::sqlite)

# A short run without Dovecot keeps the program working, and holds every engine to the scan.
if(BUILD_TESTING)
  set(work ${CMAKE_CURRENT_BINARY_DIR}/work)
  add_test(NAME benchmark_clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${work})
  add_test(NAME benchmark_sample COMMAND mailseek-bench --only mailseek --only fts5
    --random 300 --timed 3 --mail ${PROJECT_SOURCE_DIR}/tools/sample-mail --work ${work})
  set_tests_properties(benchmark_clean PROPERTIES FIXTURES_SETUP benchmark_work)
  set_tests_properties(benchmark_sample PROPERTIES FIXTURES_REQUIRED benchmark_work)
endif()
