# All of the command line but main(), which the tests link too.
add_library(spvgen_cli STATIC)
spvgen_add_folder(spvgen_cli . EXCEPT main.c no_backend.c)
spvgen_set_compile_options(spvgen_cli)
target_link_libraries(spvgen_cli PUBLIC spvgen_gen)

if(SPVGEN_WITH_BACKEND)
  spvgen_add_folder(spvgen_cli ../runner)
  target_link_libraries(spvgen_cli PRIVATE spvgen_compute)
else()
  target_sources(spvgen_cli PRIVATE no_backend.c)
endif()

add_executable(spvgen main.c)
spvgen_set_compile_options(spvgen)
target_link_libraries(spvgen PRIVATE spvgen_cli)
