cmake_minimum_required(VERSION 3.21...3.25)
project(spvgen
  VERSION 0.3.0
  DESCRIPTION "Turns GLSL shaders and templates into SPIR-V and a C registry"
  LANGUAGES C)

include(cmake/Options.cmake)
if(SPVGEN_BUILD_GENERATOR AND SPVGEN_WITH_SHADERC)
  enable_language(CXX)
endif()
include(cmake/CompileOptions.cmake)
include(cmake/Dependencies.cmake)
include(cmake/spvgenAddRegistry.cmake)
set_property(GLOBAL PROPERTY SPVGEN_VERSION ${PROJECT_VERSION})
set_property(GLOBAL PROPERTY SPVGEN_WITH_ZSTD ${SPVGEN_WITH_ZSTD})
set_property(GLOBAL PROPERTY SPVGEN_SOURCE_DIR "${PROJECT_SOURCE_DIR}")

# Each build of spvgen counts as a new compiler, so its shaders would only fill the user's cache.
set(SPVGEN_CACHE_DIR "${PROJECT_BINARY_DIR}/shader-cache")

add_library(spvgen_registry INTERFACE)
target_include_directories(spvgen_registry INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
add_subdirectory(vulkan_kernels)
if(SPVGEN_WITH_SIMULATOR)
  add_subdirectory(simulator)
endif()
if(SPVGEN_BUILD_GENERATOR)
  add_subdirectory(gen)
endif()
include(cmake/PublicTargets.cmake)

if(SPVGEN_BUILD_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(bench/gpu)
endif()
if(SPVGEN_BUILD_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SPVGEN_BUILD_WINE_TESTS)
  add_subdirectory(tests/windows)
endif()
if(SPVGEN_INSTALL)
  include(cmake/Install.cmake)
endif()
