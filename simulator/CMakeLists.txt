# interpreter/ executes and checks SPIR-V, and driver/ is Vulkan over that.

# Whatever links this must also take in spirv/, once: spvgen_add_spirv(target).
file(GLOB sources CONFIGURE_DEPENDS interpreter/*.c)
add_library(spvgen_interpreter STATIC ${sources})
spvgen_set_compile_options(spvgen_interpreter)
set_target_properties(spvgen_interpreter PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(spvgen_interpreter
  PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" PRIVATE "${PROJECT_SOURCE_DIR}/vulkan_kernels")
target_link_libraries(spvgen_interpreter PRIVATE spvgen_registry Threads::Threads)
if(NOT MSVC)
  # A shader's results must not depend on whether the host fuses a product and a sum.
  target_compile_options(spvgen_interpreter PRIVATE
    -ffp-contract=off -fno-math-errno -fno-trapping-math)
  # An operation is written as its first few fields, and the rest are zero.
  target_compile_options(spvgen_interpreter PRIVATE -Wno-missing-field-initializers)
  target_link_libraries(spvgen_interpreter PRIVATE m)
endif()

# The driver's handles are its pointers, and `spvgen simulate` finds it through /proc.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  add_subdirectory(driver)
endif()
