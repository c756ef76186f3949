# These tests run the examples and their registry, and need a Vulkan device: lavapipe will do.
if(NOT TARGET kernels)
  return()
endif()

# Compressed where possible, which the backend must not need telling.
set(compress "")
if(SPVGEN_WITH_ZSTD)
  set(compress COMPRESS)
endif()
spvgen_add_registry(probes DIRECTORIES shaders ${compress})

# own_device.c holds a second volk, under the usual names.
add_library(backend_harness STATIC disguise.c harness.c own_device.c tensor.c)
spvgen_set_compile_options(backend_harness)
target_compile_definitions(backend_harness PUBLIC
  SPVGEN_WITH_PROFILING=$<BOOL:${SPVGEN_WITH_PROFILING}>)
target_link_libraries(backend_harness PUBLIC
  spvgen::compute spvgen_dep::cmocka spvgen_dep::volk ${CMAKE_DL_LIBS} $<$<BOOL:${UNIX}>:m>)

function(add_backend_test name)
  spvgen_add_unit_test(backend_${name} SOURCES test_${name}.c
    LIBRARIES backend_harness kernels probes Threads::Threads LABELS ${ARGN})
endfunction()

add_backend_test(kernels)
add_backend_test(dispatch)
add_backend_test(errors configuration)
add_backend_test(devices)
add_backend_test(files configuration)
if(UNIX)
  add_backend_test(threads threads)
endif()
spvgen_add_script_test(backend_programs LABELS configuration)
