if(NOT TARGET spvgen OR NOT SPVGEN_WITH_SHADERC)
  return()
endif()

spvgen_add_registry(samples DIRECTORIES shaders OPTIMIZE NONE PARTS 2 QUIET)
spvgen_add_unit_test(reflect SOURCES test_reflect.c LIBRARIES spvgen_gen samples)

if(SPVGEN_WITH_ZSTD)
  spvgen_add_registry(packed_samples DIRECTORIES shaders OPTIMIZE NONE PARTS 2 COMPRESS QUIET)
  spvgen_add_unit_test(pack SOURCES test_pack.c LABELS threads
    LIBRARIES spvgen_gen spvgen_unpack samples packed_samples spvgen_dep::zstd)
  target_include_directories(test_pack PRIVATE "${PROJECT_SOURCE_DIR}/vulkan_kernels")

  if(SPVGEN_WITH_BACKEND AND UNIX)
    add_executable(bench_first_use bench_first_use.c)
    spvgen_set_compile_options(bench_first_use)
    target_link_libraries(bench_first_use PRIVATE spvgen_gen spvgen_compute spvgen_unpack)
  endif()
endif()

# The scripts compile this themselves. As a target, it is also built with our warnings and linted.
add_executable(dump_registry dump_registry.c)
spvgen_set_compile_options(dump_registry)
target_link_libraries(dump_registry PRIVATE samples)

spvgen_add_script_test(depfile)
spvgen_add_script_test(executorch)
spvgen_add_script_test(reflection)
spvgen_add_script_test(registry)
spvgen_add_script_test(render)
spvgen_add_script_test(symbols)
