ms_package(archive libarchive)
ms_package(expat expat)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mailseek-decoder ${sources})
target_link_libraries(mailseek-decoder PRIVATE ms_decoder PkgConfig::archive PkgConfig::expat)
install(TARGETS mailseek-decoder)
