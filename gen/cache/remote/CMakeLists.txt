if(SPVGEN_WITH_REMOTE_CACHE)
  spvgen_add_folder(spvgen_gen . EXCEPT absent.c)
  target_link_libraries(spvgen_gen PRIVATE spvgen_dep::curl_headers)
else()
  target_sources(spvgen_gen PRIVATE absent.c)
endif()
set_property(SOURCE ../envelope.c TARGET_DIRECTORY spvgen_gen
  PROPERTY COMPILE_DEFINITIONS SPVGEN_WITH_ZSTD=$<BOOL:${SPVGEN_WITH_ZSTD}>)
