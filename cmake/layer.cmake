find_package(PkgConfig REQUIRED)

# Finds a pkg-config module and names it PkgConfig::NAME.
macro(ms_package name module)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${module})
endmacro()

# Builds src/NAME as the static library ms_NAME, leaving out a main.c.
#
# src/ is on no include path. Each layer publishes a directory that holds one link to its own
# sources, so "NAME/file.h" resolves only for the targets that depend on the layer.
function(ms_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE")
  set(source_dir ${PROJECT_SOURCE_DIR}/src/${name})
  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_dir})
  file(CREATE_LINK ${source_dir} ${include_dir}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_dir}/*.c ${source_dir}/*.cc ${source_dir}/*.h)
  list(REMOVE_ITEM sources ${source_dir}/main.c)
  list(TRANSFORM arg_USES PREPEND ms_)
  add_library(ms_${name} STATIC ${sources})
  set_target_properties(ms_${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(ms_${name} PUBLIC ${include_dir})
  target_link_libraries(ms_${name} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
