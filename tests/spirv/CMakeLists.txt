if(SPVGEN_WITH_BACKEND)
  spvgen_add_unit_test(features SOURCES test_features.c
    LIBRARIES spvgen_registry spvgen_dep::vulkan_headers)
  spvgen_add_spirv(test_features)
endif()

if(NOT TARGET spvgen)
  return()
endif()

spvgen_add_script_test(constants)
spvgen_add_script_test(layout_needs)
spvgen_add_script_test(needs SELECT "not oracle")

if(SPVGEN_WITH_BACKEND AND UNIX)
  add_executable(needs_oracle needs_oracle.c)
  spvgen_set_compile_options(needs_oracle)
  spvgen_add_spirv(needs_oracle)
  target_link_libraries(needs_oracle PRIVATE spvgen_dep::volk ${CMAKE_DL_LIBS})
  spvgen_add_script_test(needs_oracle SCRIPT needs SELECT oracle LABELS slow)
endif()
