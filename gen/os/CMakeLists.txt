spvgen_add_folder(spvgen_gen .)

if(WIN32)
  spvgen_add_folder(spvgen_gen windows)
  target_link_libraries(spvgen_gen PUBLIC shell32)
  # The limits on nesting assume a main thread with 8 MiB of stack, as on other systems.
  target_link_options(spvgen_gen INTERFACE
    $<IF:$<BOOL:${MINGW}>,LINKER:--stack=8388608,LINKER:/STACK:8388608>)
else()
  spvgen_add_folder(spvgen_gen posix)
  target_link_libraries(spvgen_gen PUBLIC $<$<PLATFORM_ID:Darwin>:iconv>)
endif()
