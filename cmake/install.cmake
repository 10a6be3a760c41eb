# What is installed beside the programs, as the component `programs`. src/client/ has the
# components `library` and `development`, and src/dovecot/ has `dovecot`.

install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs PATTERN man EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES config/mailseek.yaml DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)
install(DIRECTORY deploy/helm/mailseek/files/ DESTINATION ${CMAKE_INSTALL_DATADIR}/mailseek)
foreach(program mailseek mailseekd)
  install(FILES deploy/completion/mailseek.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

configure_file(cmake/install_service.cmake.in install_service.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_service.cmake)

find_program(LOWDOWN_PROGRAM lowdown)
if(NOT LOWDOWN_PROGRAM)
  message(STATUS "No lowdown, so the manual pages are not built")
  return()
endif()
file(GLOB man_sources CONFIGURE_DEPENDS docs/*.md docs/man/*.*)
foreach(page mailseek.1 mailseek.yaml.5 mailseekd.8)
  set(output ${PROJECT_BINARY_DIR}/${page}.gz)
  add_custom_command(OUTPUT ${output} DEPENDS ${man_sources} VERBATIM
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/docs/man/make_page.py
      ${LOWDOWN_PROGRAM} ${PROJECT_VERSION} ${PROJECT_SOURCE_DIR}/docs/man/${page}.md ${output})
  string(REGEX MATCH "[0-9]$" section ${page})
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  list(APPEND man_pages ${output})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${man_pages})
