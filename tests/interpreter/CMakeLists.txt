if(NOT TARGET spvgen_interpreter)
  return()
endif()

# The scripts, and bench/simulator.py, drive this.
add_executable(run_modules run_modules.c on_vulkan.c)
spvgen_set_compile_options(run_modules)
spvgen_add_spirv(run_modules)
target_link_libraries(run_modules PRIVATE
  spvgen_interpreter spvgen_registry spvgen_dep::volk ${CMAKE_DL_LIBS}
  $<TARGET_NAME_IF_EXISTS:driver_reports>)

spvgen_add_script_test(findings)
spvgen_add_script_test(interpreter LABELS threads)
spvgen_add_script_test(against_vulkan)
spvgen_add_script_test(simulated_kernels)
set_property(TEST against_vulkan simulated_kernels APPEND PROPERTY ENVIRONMENT
  "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/lavapipe.supp'")
