target_sources(spvgen_gen PRIVATE
  cache.c compile.c entries.c glslc.c includes.c messages.c settings.c)

if(SPVGEN_WITH_SHADERC)
  target_sources(spvgen_gen PRIVATE compiler_shaderc.c optimiser.cpp)
  target_link_libraries(spvgen_gen PRIVATE spvgen_dep::shaderc)
else()
  target_sources(spvgen_gen PRIVATE compiler_absent.c)
endif()
if(TARGET spvgen_dep::mimalloc)
  target_link_libraries(spvgen_gen PRIVATE spvgen_dep::mimalloc)
endif()
