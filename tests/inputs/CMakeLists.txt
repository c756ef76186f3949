spvgen_add_unit_test(decoding SOURCES test_decoding.c LIBRARIES spvgen_gen)
spvgen_add_unit_test(glsl_lexer SOURCES test_glsl_lexer.c LIBRARIES spvgen_gen)
spvgen_add_unit_test(parameters SOURCES test_parameters.c LIBRARIES spvgen_gen)
foreach(name IN ITEMS
    discovery ordinary_trees named_files rules rules_pages
    misreadings project_keys
    variant_files random_variants selection input_limits schema variants_page)
  spvgen_add_script_test(${name})
endforeach()
