spvgen_add_registry(kernels DIRECTORIES "${PROJECT_SOURCE_DIR}/templates")

foreach(example IN ITEMS demo minimal)
  add_executable(spvgen_${example} ${example}.c)
  spvgen_set_compile_options(spvgen_${example})
  target_link_libraries(spvgen_${example} PRIVATE kernels spvgen::compute $<$<BOOL:${UNIX}>:m>)
endforeach()

spvgen_add_registry(drawing SOURCES triangle/triangle.vert triangle/triangle.frag PARTS 1)
add_executable(spvgen_triangle triangle/triangle.c triangle/canvas.c)
spvgen_set_compile_options(spvgen_triangle)
target_link_libraries(spvgen_triangle PRIVATE drawing spvgen_dep::volk ${CMAKE_DL_LIBS})
