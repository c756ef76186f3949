target_sources(spvgen_gen PRIVATE
  build.c compile_stage.c dependencies.c expand_stage.c explain.c last_run.c output.c project.c
  remarks.c save.c)
