ms_package(check check)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ms_base PkgConfig::check)
target_compile_definitions(test_support PUBLIC
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_BINARY_DIR="${PROJECT_BINARY_DIR}")
set_property(SOURCE support/caps.c PROPERTY
  COMPILE_DEFINITIONS TEST_SANITIZED=$<BOOL:${MAILSEEK_SANITIZE}>)

# Makes each DIR/test_NAME.c a test program DIR_NAME. Other C files in DIR are shared by them.
function(ms_tests dir)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;RUNS")
  file(GLOB programs CONFIGURE_DEPENDS ${dir}/test_*.c)
  file(GLOB shared CONFIGURE_DEPENDS ${dir}/*.c)
  list(FILTER shared EXCLUDE REGEX "/test_[^/]*$")
  if(shared)
    add_library(${dir}_shared STATIC ${shared})
    target_link_libraries(${dir}_shared PUBLIC test_support ${arg_LINK})
    list(PREPEND arg_LINK ${dir}_shared)
  endif()
  foreach(program IN LISTS programs)
    get_filename_component(name ${program} NAME_WE)
    string(REGEX REPLACE "^test" ${dir} name ${name})
    add_executable(${name} ${program})
    target_link_libraries(${name} PRIVATE ${arg_LINK} test_support)
    if(arg_RUNS)
      add_dependencies(${name} ${arg_RUNS})
    endif()
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endfunction()

ms_tests(base LINK ms_base)

ms_tests(proto LINK ms_proto)

ms_tests(source LINK ms_source PkgConfig::zlib PkgConfig::zstd)

ms_tests(buildmail LINK ms_buildmail)

ms_tests(decoder LINK ms_decoder PkgConfig::archive RUNS mailseek-decoder)

ms_tests(language LINK ms_language PkgConfig::icu)

ms_tests(query LINK ms_query)

ms_tests(engine LINK ms_engine)

ms_tests(service LINK ms_service PkgConfig::jansson PkgConfig::zlib)

ms_tests(handler LINK ms_handler ms_client)
target_link_libraries(handler_verbs PRIVATE service_shared)

ms_tests(client LINK ms_client ms_query)
target_link_libraries(client_daemon PRIVATE e2e_shared)
add_dependencies(client_daemon mailseekd imap_search lmtp_deliver)
target_link_options(client_memory PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strndup)
if(NOT MAILSEEK_SANITIZE)
  add_test(NAME client_installed
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/client/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(client_installed PROPERTIES
    ENVIRONMENT "CMAKE=${CMAKE_COMMAND};CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
endif()

if(LOWDOWN_PROGRAM AND NOT MAILSEEK_SANITIZE)
  add_test(NAME install_programs
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/programs.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(install_programs PROPERTIES ENVIRONMENT CMAKE=${CMAKE_COMMAND})
endif()

ms_tests(daemon LINK ms_daemon)

ms_tests(fuzz LINK ms_daemon ms_client PkgConfig::zlib PkgConfig::zstd)
if(MAILSEEK_FUZZ)
  add_executable(fuzzer fuzz/libfuzzer/main.c)
  target_link_libraries(fuzzer PRIVATE fuzz_shared)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  # Compiled all the same, so that it cannot rot.
  add_library(fuzzer OBJECT fuzz/libfuzzer/main.c)
  target_link_libraries(fuzzer PRIVATE fuzz_shared)
endif()

ms_tests(e2e LINK PkgConfig::jansson RUNS mailseekd mailseek_cli mailseek-decoder)
# ASan has an allocator of its own.
set_tests_properties(e2e_daemon_memory PROPERTIES DISABLED ${MAILSEEK_SANITIZE})

find_program(DOVECOT_PROGRAM dovecot PATHS /usr/sbin)
if(DOVECOT_PROGRAM AND TARGET fts_mailseek)
  ms_tests(dovecot LINK e2e_shared ms_client ${curl_LINK_LIBRARIES}
    RUNS mailseekd mailseek_cli fts_mailseek)
  # Dovecot is not built with ASan, whose runtime must then be loaded ahead of all else.
  if(MAILSEEK_SANITIZE)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
      OUTPUT_VARIABLE plugin_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  target_compile_definitions(dovecot_shared PRIVATE
    TEST_PLUGIN="$<TARGET_FILE:fts_mailseek>" TEST_PLUGIN_RUNTIME="${plugin_runtime}")
endif()

ms_tests(push LINK client_shared e2e_shared ms_engine RUNS mailseekd mailseek_cli)

ms_tests(network LINK client_shared e2e_shared RUNS mailseekd mailseek_cli)

add_library(reliability_shim MODULE reliability/shim/shim.c reliability/platter.c)
set_target_properties(reliability_shim PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(reliability_shim PRIVATE
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(reliability_shim PRIVATE PkgConfig::glib)
# It is loaded before the sanitizers' runtime, so it cannot use them.
target_compile_options(reliability_shim PRIVATE -fno-sanitize=all)
target_link_options(reliability_shim PRIVATE -fno-sanitize=all)
ms_tests(reliability LINK e2e_shared RUNS mailseekd reliability_shim)

# The longest start first, so that no core idles at the end.
set_tests_properties(reliability_scenarios network_replicas PROPERTIES COST 100)
