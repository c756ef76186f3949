target_sources(spvgen_gen PRIVATE
  arena.c buf.c diag.c hash.c map.c os_common.c parallel.c path.c record.c str.c suggest.c
  trace.c)

if(WIN32)
  target_sources(spvgen_gen PRIVATE os_windows_convert.c os_windows_crash.c os_windows_files.c
    os_windows_process.c os_windows_run.c os_windows_threads.c)
  target_link_libraries(spvgen_gen PUBLIC shell32)
  # The limits on nesting assume a main thread with 8 MiB of stack, as on other systems.
  target_link_options(spvgen_gen INTERFACE
    $<IF:$<BOOL:${MINGW}>,LINKER:--stack=8388608,LINKER:/STACK:8388608>)
else()
  target_sources(spvgen_gen PRIVATE
    os_posix_cpus.c os_posix_crash.c os_posix_files.c os_posix_identity.c os_posix_jobserver.c
    os_posix_memory.c os_posix_process.c os_posix_threads.c os_posix_watch.c)
endif()
