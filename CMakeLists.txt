cmake_minimum_required(VERSION 3.21...3.25)
project(spvgen
  VERSION 0.1.0
  DESCRIPTION "Turns GLSL compute templates into SPIR-V and a C registry"
  LANGUAGES C)

include(cmake/Options.cmake)
if(SPVGEN_BUILD_GENERATOR AND SPVGEN_WITH_SHADERC)
  enable_language(CXX)
endif()
include(cmake/CompileOptions.cmake)
include(cmake/Dependencies.cmake)

add_library(spvgen_registry INTERFACE)
add_library(spvgen::registry ALIAS spvgen_registry)
target_include_directories(spvgen_registry INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")

if(EXISTS "${PROJECT_SOURCE_DIR}/vulkan_kernels/CMakeLists.txt")
  add_subdirectory(vulkan_kernels)
endif()
if(SPVGEN_BUILD_GENERATOR)
  add_subdirectory(gen)
endif()

if(SPVGEN_BUILD_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(tests)
endif()
