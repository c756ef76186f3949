target_sources(spvgen_gen PRIVATE glsl_text.c source.c tree.c)
