target_sources(spvgen_gen PRIVATE datum.c)
