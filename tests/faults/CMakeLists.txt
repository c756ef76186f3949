# Preloaded into spvgen. It stays free of the sanitizers, whose runtime would have to come first.
add_library(fault_injector MODULE fault_injector.c)
spvgen_set_compile_options(fault_injector)
target_compile_options(fault_injector PRIVATE -fno-sanitize=all)
target_link_options(fault_injector PRIVATE -fno-sanitize=all)
target_link_libraries(fault_injector PRIVATE ${CMAKE_DL_LIBS})

spvgen_add_script_test(faults)
set_property(TEST faults APPEND PROPERTY ENVIRONMENT
  "SPVGEN_FAULT_INJECTOR=$<TARGET_FILE:fault_injector>")
