# What ships to the device. Nothing here depends on the generator.
option(SPVGEN_WITH_PROFILING "Build the backend's GPU profiler" ON)

add_subdirectory(spirv)
add_subdirectory(unpack)
if(SPVGEN_WITH_BACKEND)
  add_subdirectory(compute)
endif()
