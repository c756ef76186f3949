# The generator, as a library that the command line, the tests and the fuzzers share.
add_library(spvgen_gen STATIC)
spvgen_set_compile_options(spvgen_gen)
spvgen_add_spirv(spvgen_gen)
target_include_directories(spvgen_gen PUBLIC . ../include ../vulkan_kernels)
target_compile_definitions(spvgen_gen PUBLIC SPVGEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvgen_gen PUBLIC
  spvgen_dep::yaml spvgen_dep::pcre2 spvgen_dep::xxhash spvgen_dep::json spvgen_dep::blake2
  Threads::Threads $<$<BOOL:${UNIX}>:m> ${CMAKE_DL_LIBS})

# Gives a target the C files of a folder, so that adding a file takes no edit here. Those after
# EXCEPT are optional or belong to another target.
function(spvgen_add_folder target folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "EXCEPT")
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*.c")
  list(REMOVE_ITEM sources "" ${arg_EXCEPT})
  list(TRANSFORM sources PREPEND "${folder}/")
  target_sources(${target} PRIVATE ${sources})
endfunction()

foreach(folder IN ITEMS base source language variants template cache reflect output workspace check
    diff lsp)
  spvgen_add_folder(spvgen_gen ${folder})
endforeach()
# These have optional parts or generated files.
foreach(folder IN ITEMS os cache/remote compile emit cli)
  add_subdirectory(${folder})
endforeach()
