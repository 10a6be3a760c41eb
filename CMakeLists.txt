cmake_minimum_required(VERSION 4.4)
project(mailseek VERSION 0.1.0 LANGUAGES C CXX)

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)
include(cmake/options.cmake)
include(cmake/layer.cmake)

ms_package(glib glib-2.0)
ms_package(gio gio-2.0)
ms_package(gmime gmime-3.0)
ms_package(icu icu-uc)
ms_package(jansson jansson)
ms_package(libevent libevent)
ms_package(lmdb lmdb)
ms_package(sodium libsodium)
ms_package(systemd libsystemd)
ms_package(textcat libexttextcat)
ms_package(xapian xapian-core)
ms_package(xxhash libxxhash)
ms_package(yaml yaml-0.1)
ms_package(zlib zlib)
ms_package(zstd libzstd)
find_library(STEMMER_LIBRARY stemmer REQUIRED)
# The programs run with the C++ library that Xapian was built for, which may be older than the
# compiler's. What it lacks is linked in, except where that would displace ASan's operator new.
find_library(XAPIAN_CXX_LIBRARY libstdc++.so.6 HINTS ${xapian_LIBDIR} REQUIRED)
if(NOT MAILSEEK_SANITIZE)
  target_link_libraries(PkgConfig::xapian INTERFACE ${XAPIAN_CXX_LIBRARY})
  target_link_options(PkgConfig::xapian INTERFACE -static-libstdc++)
endif()

# A layer sees the headers of the layers that it USES, and no others.
ms_layer(proto)

add_subdirectory(src/client)
add_subdirectory(examples)
add_subdirectory(src/dovecot)

# libcurl is loaded at run time, so only its headers are used here.
pkg_check_modules(curl REQUIRED libcurl>=7.87)
ms_layer(base USES proto PUBLIC PkgConfig::glib
  PRIVATE PkgConfig::jansson PkgConfig::xxhash ${CMAKE_DL_LIBS})
target_include_directories(ms_base PUBLIC ${curl_INCLUDE_DIRS})

ms_layer(source USES base PRIVATE PkgConfig::zlib PkgConfig::zstd)

ms_layer(buildmail USES base PRIVATE PkgConfig::gmime PkgConfig::icu)
include(cmake/mail_tables.cmake)

ms_layer(decoder USES buildmail PRIVATE PkgConfig::sodium)

ms_layer(language USES base PRIVATE PkgConfig::icu PkgConfig::textcat ${STEMMER_LIBRARY})
pkg_get_variable(textcat_dir libexttextcat pkgdatadir)
target_compile_definitions(ms_language PRIVATE MS_TEXTCAT_DIR="${textcat_dir}")

ms_layer(query USES language)

ms_layer(engine USES query PRIVATE PkgConfig::lmdb PkgConfig::sodium PkgConfig::xapian m)

ms_layer(service USES engine decoder source client PRIVATE PkgConfig::gio PkgConfig::jansson PkgConfig::yaml m)

ms_layer(handler USES service PRIVATE PkgConfig::jansson)

ms_layer(daemon USES handler PUBLIC PkgConfig::libevent PRIVATE PkgConfig::jansson PkgConfig::systemd)
add_executable(mailseekd src/daemon/main.c)
target_link_libraries(mailseekd PRIVATE ms_daemon)
install(TARGETS mailseekd)

add_subdirectory(tools/cli)
add_subdirectory(tools/decoder)

include(cmake/install.cmake)
include(cmake/debian.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()

option(MAILSEEK_BENCHMARK "Build the measuring program of tools/bench" OFF)
if(MAILSEEK_BENCHMARK)
  add_subdirectory(tools/benchmark)
endif()
