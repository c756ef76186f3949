spvgen_add_registry(kernels DIRECTORIES "${PROJECT_SOURCE_DIR}/templates")

foreach(example IN ITEMS demo minimal)
  add_executable(spvgen_${example} ${example}.c)
  spvgen_set_compile_options(spvgen_${example})
  target_link_libraries(spvgen_${example} PRIVATE kernels spvgen::compute $<$<BOOL:${UNIX}>:m>)
endforeach()
