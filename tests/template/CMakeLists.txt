add_executable(template_probe probe.c)
spvgen_set_compile_options(template_probe)
target_link_libraries(template_probe PRIVATE spvgen_gen)

foreach(name IN ITEMS expressions layout statements functions errors limits)
  spvgen_add_script_test(template_${name})
endforeach()
spvgen_add_script_test(preludes)
