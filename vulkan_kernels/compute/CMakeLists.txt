# volk defines a global for each Vulkan function, under that function's name. Visibility does not
# hide them in a static library, so each is renamed.
set(volk_header "${SPVGEN_volk_INCLUDE_DIR}/volk.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${volk_header}")
file(READ "${volk_header}" volk_text)
string(REGEX MATCHALL "extern PFN_vk[A-Za-z0-9_]+| volk[A-Z][A-Za-z]+\\(" volk_names "${volk_text}")
list(TRANSFORM volk_names REPLACE "^extern PFN_|^ |\\($" "")
list(REMOVE_DUPLICATES volk_names)
list(TRANSFORM volk_names REPLACE "^(.+)$" "#define \\1 spvk_\\1")
list(JOIN volk_names "\n" volk_names)
file(CONFIGURE OUTPUT volk_names.h CONTENT "// Generated from volk.h.\n${volk_names}\n")

add_library(spvgen_compute)
target_sources(spvgen_compute PRIVATE
  adapter.c arguments.c batch.c buffer.c commands.c device.c dispatch.c features.c
  image.c instance.c interface.c layout.c lists.c memory.c module.c os.c
  pipeline.c pipeline_cache.c pipeline_index.c prepare.c private_volk.c same_shader.c sampler.c
  sampling.c select.c support.c util.c)
if(SPVGEN_WITH_PROFILING)
  target_sources(spvgen_compute PRIVATE profile.c profile_report.c)
else()
  target_sources(spvgen_compute PRIVATE profile_off.c)
endif()
spvgen_set_compile_options(spvgen_compute)
spvgen_add_spirv(spvgen_compute)
target_compile_definitions(spvgen_compute PRIVATE
  SPVGEN_WITH_PROFILING=$<BOOL:${SPVGEN_WITH_PROFILING}>)
target_include_directories(spvgen_compute SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(spvgen_compute
  PUBLIC spvgen_registry
  PRIVATE spvgen_unpack spvgen_dep::volk Threads::Threads ${CMAKE_DL_LIBS})
