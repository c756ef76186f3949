target_sources(spvgen_gen PRIVATE
  arena.c buf.c diag.c hash.c map.c os_common.c parallel.c path.c record.c str.c suggest.c)

target_sources(spvgen_gen PRIVATE
  os_posix_cpus.c os_posix_crash.c os_posix_files.c os_posix_identity.c os_posix_jobserver.c
  os_posix_process.c os_posix_threads.c os_posix_watch.c)
