# The simulator's driver, and `spvgen simulate`.
if(NOT TARGET spvgen_simulator OR NOT TARGET backend_harness)
  return()
endif()

spvgen_add_registry(simulated DIRECTORIES shaders PARTS 1 QUIET)

add_executable(simulated_program program.c)
add_executable(test_driver test_driver.c)
foreach(target IN ITEMS simulated_program test_driver)
  spvgen_set_compile_options(${target})
  target_include_directories(${target} PRIVATE ../backend)
  target_link_libraries(${target} PRIVATE backend_harness simulated)
endforeach()
spvgen_add_script_test(simulate LABELS threads)
spvgen_add_script_test(recording)
spvgen_add_script_test(presenting)

# Programs that must pass on the simulator with no finding, and silent under the validation layer.
function(add_simulated_test name)
  add_test(NAME simulated_${name} COMMAND spvgen simulate ${ARGN} -- $<TARGET_FILE:test_${name}>)
  spvgen_describe_test(simulated_${name})
endfunction()

add_simulated_test(driver)
foreach(name IN ITEMS commands dispatch)
  add_simulated_test(backend_${name} --subgroup-size 8)
endforeach()
# Vulkan itself is the reference: the same test must pass on lavapipe.
add_test(NAME driver_test_on_lavapipe COMMAND test_driver)
spvgen_describe_test(driver_test_on_lavapipe)
