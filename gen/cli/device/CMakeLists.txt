target_sources(spvgen_cli PRIVATE
  array.c
  bench_command.c
  compare.c
  entries.c
  expression.c
  inputs.c
  launch.c
  layout.c
  measure.c
  npy.c
  ranking.c
  request.c
  run_command.c
  runner.c
  show.c
  statistics.c
  values.c)
target_link_libraries(spvgen_cli PRIVATE spvgen_compute)
