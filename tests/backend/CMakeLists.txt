# These tests run the examples and their registry, and need a Vulkan device: lavapipe will do.
if(NOT TARGET kernels)
  return()
endif()

# Compressed where possible, which the backend must not need telling.
set(compress "")
if(SPVGEN_WITH_ZSTD)
  set(compress COMPRESS)
endif()
spvgen_add_registry(probes DIRECTORIES shaders ${compress} EMIT data)
spvgen_add_registry(not_compute DIRECTORIES other_stage PARTS 1 QUIET)
# Two versions of one registry, as data files for the reloading test.
spvgen_add_registry(before DIRECTORIES reloaded DEFINITIONS STEP=1 TILE=1 EMIT data PARTS 1 QUIET)
spvgen_add_registry(after DIRECTORIES reloaded DEFINITIONS STEP=10 TILE=2 EMIT data PARTS 1 QUIET)

# own_device.c holds a second volk, under the usual names.
add_library(backend_harness STATIC disguise.c disguise_memory.c harness.c own_device.c tensor.c)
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
add_backend_test(specification)
add_backend_test(commands)
add_backend_test(features)
add_backend_test(versions)
target_link_libraries(test_backend_versions PRIVATE not_compute)
add_backend_test(startup threads)
add_backend_test(reload configuration)
target_link_libraries(test_backend_reload PRIVATE before after spvgen::unpack)
target_compile_definitions(test_backend_reload PRIVATE
  "PROBES_FILE=\"$<TARGET_PROPERTY:probes,SPVGEN_OUTPUT_DIRECTORY>/probes.spvreg\""
  "BEFORE_FILE=\"$<TARGET_PROPERTY:before,SPVGEN_OUTPUT_DIRECTORY>/before.spvreg\""
  "AFTER_FILE=\"$<TARGET_PROPERTY:after,SPVGEN_OUTPUT_DIRECTORY>/after.spvreg\""
  "FIRST_VERSION_FILE=\"${PROJECT_SOURCE_DIR}/fixtures/fuzz/data_file/version-1\"")
if(CMAKE_CXX_COMPILER_LOADED)
  spvgen_add_unit_test(backend_cpp SOURCES test_cpp.cpp LIBRARIES backend_harness probes)
  set_target_properties(test_backend_cpp PROPERTIES CXX_STANDARD 14 CXX_EXTENSIONS OFF)
endif()
add_backend_test(files configuration)
if(UNIX)
  add_backend_test(threads threads)
endif()
spvgen_add_script_test(backend_programs LABELS configuration)
spvgen_add_script_test(data_file)
