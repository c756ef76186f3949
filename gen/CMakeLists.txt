# The generator, as a library that the command line, the tests and the fuzzers share.
add_library(spvgen_gen STATIC)
spvgen_set_compile_options(spvgen_gen)
target_include_directories(spvgen_gen PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(spvgen_gen PUBLIC SPVGEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvgen_gen PUBLIC
  spvgen_dep::yaml spvgen_dep::pcre2 spvgen_dep::xxhash spvgen_dep::spirv_headers Threads::Threads
  $<$<BOOL:${UNIX}>:m> ${CMAKE_DL_LIBS})

foreach(stage IN ITEMS base source variants template compile reflect emit pipeline cli)
  add_subdirectory(${stage})
endforeach()
