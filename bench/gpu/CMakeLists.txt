# docs/program/kernels.md and docs/program/backend.md say how to run these.
if(NOT UNIX)
  return()
endif()

function(add_gpu_benchmark name)
  add_executable(spvgen_bench_${name} ${name}.c measure.c ${ARGN})
  spvgen_set_compile_options(spvgen_bench_${name})
  target_compile_definitions(spvgen_bench_${name} PRIVATE _POSIX_C_SOURCE=200809L)
  target_link_libraries(spvgen_bench_${name} PRIVATE spvgen::compute ${CMAKE_DL_LIBS})
endfunction()

add_gpu_benchmark(kernels)
target_link_libraries(spvgen_bench_kernels PRIVATE kernels)

add_gpu_benchmark(linear)
target_link_libraries(spvgen_bench_linear PRIVATE kernels)

add_gpu_benchmark(pipelines)
target_link_libraries(spvgen_bench_pipelines PRIVATE spvgen::unpack)

add_gpu_benchmark(recording "${PROJECT_SOURCE_DIR}/tests/backend/own_device.c")
target_include_directories(spvgen_bench_recording PRIVATE "${PROJECT_SOURCE_DIR}/tests/backend")
target_link_libraries(spvgen_bench_recording PRIVATE kernels spvgen_dep::volk)
