# What the generator and the backend must agree on. It is no library of its own: each of the two
# takes these objects in, so that programs have nothing more to link.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(spvgen_spirv OBJECT ${sources})
spvgen_set_compile_options(spvgen_spirv)
target_link_libraries(spvgen_spirv PRIVATE spvgen_registry)
set_target_properties(spvgen_spirv PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON EXCLUDE_FROM_ALL ON)

# Gives `target` the objects, and lets it include "spirv/...".
function(spvgen_add_spirv target)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:spvgen_spirv>)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/vulkan_kernels")
endfunction()
