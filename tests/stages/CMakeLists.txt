if(NOT TARGET spvgen OR NOT SPVGEN_WITH_SHADERC)
  return()
endif()

spvgen_add_script_test(stage_reflection)
spvgen_add_script_test(binding_reflection)
spvgen_add_script_test(header_names)
spvgen_add_script_test(layouts)
if(TARGET spvgen_triangle)
  spvgen_add_script_test(triangle)
endif()

# test_layouts.py compiles this itself. As a target, it is also built with our warnings and linted.
if(TARGET drawing)
  add_library(print_layout OBJECT print_layout.c)
  spvgen_set_compile_options(print_layout)
  target_link_libraries(print_layout PRIVATE drawing)
endif()

if(UNIX)
  add_executable(check_unpacking check_unpacking.c)
  spvgen_set_compile_options(check_unpacking)
  target_link_libraries(check_unpacking PRIVATE spvgen_gen spvgen_unpack ${CMAKE_DL_LIBS})
endif()
