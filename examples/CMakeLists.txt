# Built against the shared library, as a mail server would be.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(example imap_search lmtp_deliver)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE mailseek_shared)
endforeach()
