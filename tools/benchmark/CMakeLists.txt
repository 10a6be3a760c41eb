# The measuring program behind tools/bench. It runs the daemon and the CLI that lie beside it.
ms_package(sqlite sqlite3)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mailseek-bench ${sources})
target_link_libraries(mailseek-bench PRIVATE ms_daemon ms_client PkgConfig::gio PkgConfig::sqlite m)
add_dependencies(mailseek-bench mailseekd mailseek_cli fts5-indexer)

add_executable(fts5-indexer fts5/indexer.c)
target_link_libraries(fts5-indexer PRIVATE ms_buildmail ms_language PkgConfig::sqlite)

# Short runs without Dovecot keep the program working, and hold every engine to the scan.
function(benchmark_test name)
  set(work ${CMAKE_CURRENT_BINARY_DIR}/work-${name})
  add_test(NAME benchmark_${name}_clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${work})
  add_test(NAME benchmark_${name} COMMAND mailseek-bench --work ${work} --timed 3 ${ARGN})
  set_tests_properties(benchmark_${name}_clean PROPERTIES FIXTURES_SETUP ${work})
  set_tests_properties(benchmark_${name} PROPERTIES FIXTURES_REQUIRED ${work})
endfunction()

if(BUILD_TESTING)
  benchmark_test(sample --only mailseek --only fts5 --random 300 --rounds 1
    --mail ${PROJECT_SOURCE_DIR}/tools/sample-mail)
  benchmark_test(scale --part scale --only mailseek-lmdb --count 200)
  benchmark_test(load --part load --only mailseek-lmdb --count 40)
  benchmark_test(workers --part workers --only mailseek-lmdb --count 100)
endif()
