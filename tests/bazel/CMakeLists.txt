# The tests here need Bazel, and are steps of ./dev full. This builds the example's program under
# our warnings and for the linter.
if(SPVGEN_WITH_ZSTD)
  set(example "${PROJECT_SOURCE_DIR}/examples/bazel")
  spvgen_add_registry(arithmetic DIRECTORIES "${example}/arithmetic" PARTS 1 QUIET)
  spvgen_add_registry(post SOURCES "${example}/post/tonemap.frag" DEFINITIONS EXPOSURE=1
    PARTS 1 QUIET)
  spvgen_add_registry(variants DIRECTORIES "${example}/variants" PARTS 1 QUIET)
  add_executable(bazel_example "${example}/app.c")
  spvgen_set_compile_options(bazel_example)
  target_link_libraries(bazel_example PRIVATE arithmetic post variants spvgen::unpack)
endif()
