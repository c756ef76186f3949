# Programs for test_windows.py, which `./dev full windows` runs under wine.
add_executable(os_probe os_probe.c)
spvgen_set_compile_options(os_probe)
target_link_libraries(os_probe PRIVATE spvgen_gen)

add_executable(glslc_relay glslc_relay.c)
set_target_properties(glslc_relay PROPERTIES OUTPUT_NAME glslc)
target_link_options(glslc_relay PRIVATE -municode)
