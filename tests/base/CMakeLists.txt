spvgen_add_unit_test(base SOURCES test_base.c LIBRARIES spvgen_gen LABELS threads)
