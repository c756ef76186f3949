# All of the command line but main(), which the tests link too.
add_library(spvgen_cli STATIC
  arguments.c
  build_command.c
  cache_command.c
  check_command.c
  check_parameters.c
  check_resources.c
  commands.c
  completion.c
  diff_command.c
  excerpt.c
  expand_command.c
  findings.c
  flags.c
  help.c
  inspect_command.c
  line_diff.c
  list_command.c
  man_page.c
  manifest.c
  manifest_diff.c
  page.c
  progress.c
  python_flags.c
  report.c
  stages.c
  table.c
  variant_text.c
  warnings.c
  watch_command.c)
spvgen_set_compile_options(spvgen_cli)
target_link_libraries(spvgen_cli PUBLIC spvgen_gen)

if(SPVGEN_WITH_BACKEND)
  add_subdirectory(device)
else()
  target_sources(spvgen_cli PRIVATE no_backend.c)
endif()

add_executable(spvgen main.c)
spvgen_set_compile_options(spvgen)
target_link_libraries(spvgen PRIVATE spvgen_cli)
