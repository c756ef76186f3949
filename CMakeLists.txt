cmake_minimum_required(VERSION 3.21)
project(spvgen VERSION 0.1.0 LANGUAGES C CXX)

option(SPVGEN_WITH_SHADERC "Compile in process with shaderc and SPIRV-Tools" ON)
option(SPVGEN_WITH_MIMALLOC "Use mimalloc inside the compiler, when found" ON)
option(SPVGEN_WITH_ZSTD "Support compressed registries" ON)
option(SPVGEN_WITH_BACKEND "Build the Vulkan compute backend" ON)
option(SPVGEN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SPVGEN_WERROR "Treat warnings as errors" OFF)

include(cmake/CompileOptions.cmake)
include(cmake/Dependencies.cmake)

foreach(part IN ITEMS vulkan_kernels gen)
  if(EXISTS "${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()

if(SPVGEN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
