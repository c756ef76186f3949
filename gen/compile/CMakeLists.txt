spvgen_add_folder(spvgen_gen . EXCEPT compiler_absent.c compiler_shaderc.c)

if(SPVGEN_WITH_SHADERC)
  target_sources(spvgen_gen PRIVATE compiler_shaderc.c optimiser.cpp)
  target_link_libraries(spvgen_gen PRIVATE spvgen_dep::shaderc)
else()
  target_sources(spvgen_gen PRIVATE compiler_absent.c)
endif()
if(TARGET spvgen_dep::mimalloc)
  target_link_libraries(spvgen_gen PRIVATE spvgen_dep::mimalloc)
endif()

# Replacing `new` reaches into shared libraries on Linux only, and sanitizers need it themselves.
set(job_heap 0)
if(SPVGEN_WITH_SHADERC AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND NOT SPVGEN_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(job_heap 1)
  target_sources(spvgen_gen PRIVATE job_heap_operators.cpp)
endif()
target_compile_definitions(spvgen_gen PRIVATE SPVGEN_JOB_HEAP=${job_heap})
