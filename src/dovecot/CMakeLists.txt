# The Dovecot plugin, if Dovecot's headers are there. It holds its own copy of the client.
find_path(DOVECOT_INCLUDE_DIR fts-api-private.h PATH_SUFFIXES dovecot
  DOC "The headers of the Dovecot that the plugin is for")
if(NOT DOVECOT_INCLUDE_DIR)
  message(STATUS "No Dovecot headers (dovecot-dev), so its plugin is not built")
  return()
endif()
# Dovecot looks only here, whatever our own prefix is.
set(DOVECOT_MODULE_DIR /usr/lib/dovecot/modules CACHE PATH "Dovecot's mail_plugin_dir")

ms_layer(dovecot USES client)
target_include_directories(ms_dovecot SYSTEM PUBLIC ${DOVECOT_INCLUDE_DIR})
target_compile_definitions(ms_dovecot PUBLIC HAVE_CONFIG_H)

function(ms_dovecot_module target file_name destination)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE ms_dovecot)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL,-z,relro)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file_name} LINKER_LANGUAGE C)
  install(TARGETS ${target} LIBRARY DESTINATION ${destination} COMPONENT dovecot)
endfunction()

# Modules load in the order of their names, and this one needs lib20_fts_plugin.
ms_dovecot_module(fts_mailseek lib21_fts_mailseek_plugin ${DOVECOT_MODULE_DIR}
  $<TARGET_OBJECTS:ms_dovecot>)

if(EXISTS ${DOVECOT_INCLUDE_DIR}/fts-settings.h) # new in 2.4
  ms_dovecot_module(fts_mailseek_settings libfts_mailseek_settings ${DOVECOT_MODULE_DIR}/settings
    options_info.c)
  add_dependencies(fts_mailseek fts_mailseek_settings)
endif()
