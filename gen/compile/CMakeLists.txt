spvgen_add_folder(spvgen_gen . EXCEPT compiler_absent.c compiler_shaderc.c glslang_absent.c)

if(SPVGEN_WITH_SHADERC)
  target_sources(spvgen_gen PRIVATE compiler_shaderc.c optimiser.cpp)
  target_link_libraries(spvgen_gen PRIVATE spvgen_dep::shaderc)
else()
  target_sources(spvgen_gen PRIVATE compiler_absent.c)
endif()
if(SPVGEN_WITH_SHADERC AND SPVGEN_HAVE_GLSLANG)
  target_sources(spvgen_gen PRIVATE glslang.cpp)
  # glslang is built without type information, which UBSan would otherwise look for.
  set_property(SOURCE glslang.cpp TARGET_DIRECTORY spvgen_gen
    PROPERTY COMPILE_OPTIONS $<IF:$<BOOL:${MSVC}>,/GR-,-fno-rtti>)
else()
  target_sources(spvgen_gen PRIVATE glslang_absent.c)
endif()

# Memory from a region must never reach a `delete` that is not ours. That holds on Linux, where ours
# replaces that of shared libraries too, and in a static link. Sanitizers want to see each object.
set(regions 0)
if(SPVGEN_WITH_SHADERC AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND NOT SPVGEN_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize"
   AND (CMAKE_SYSTEM_NAME STREQUAL "Linux"
        OR (MINGW AND CMAKE_EXE_LINKER_FLAGS MATCHES "(^| )-static( |$)")))
  set(regions 1)
endif()
set_property(SOURCE job_heap.c TARGET_DIRECTORY spvgen_gen
  PROPERTY COMPILE_DEFINITIONS SPVGEN_JOB_HEAP_REGIONS=${regions})
