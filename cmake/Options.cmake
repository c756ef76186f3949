# Every setting of the build. docs/cmake.md describes them.
include(CMakeDependentOption)

set(SPVGEN_EXECUTABLE "" CACHE FILEPATH "A prebuilt spvgen that runs on the build machine")

# Inside another project, the generator is only wanted where it can run.
set(generator_default ON)
if(NOT PROJECT_IS_TOP_LEVEL AND (CMAKE_CROSSCOMPILING OR SPVGEN_EXECUTABLE))
  set(generator_default OFF)
endif()
option(SPVGEN_BUILD_GENERATOR "Build the spvgen program, not only the runtime" ${generator_default})

# Inside another project, a runtime part whose dependency is absent is left out.
set(zstd_default ON)
set(backend_default ON)
if(NOT PROJECT_IS_TOP_LEVEL)
  find_library(zstd_probe NAMES zstd zstd_static NO_CACHE)
  find_path(volk_probe volk.c HINTS ENV VULKAN_SDK
    PATH_SUFFIXES include include/volk Include/Volk NO_CACHE)
  if(NOT zstd_probe)
    set(zstd_default OFF)
  endif()
  if(NOT volk_probe)
    set(backend_default OFF)
  endif()
endif()

# A build that worked before there was a remote cache must not come to need libcurl's headers.
find_path(curl_probe curl/curl.h NO_CACHE)
set(remote_cache_default ON)
if(NOT curl_probe)
  set(remote_cache_default OFF)
endif()

option(SPVGEN_WITH_SHADERC "Compile in process with shaderc and SPIRV-Tools" ON)
# Builds may still pass this. Declaring it keeps CMake from warning that it went unused.
option(SPVGEN_WITH_MIMALLOC "No effect: the compiler has a heap of its own" OFF)
mark_as_advanced(SPVGEN_WITH_MIMALLOC)
option(SPVGEN_WITH_REMOTE_CACHE "Support a cache on an HTTP server" ${remote_cache_default})
option(SPVGEN_WITH_ZSTD "Support compressed registries" ${zstd_default})
option(SPVGEN_WITH_BACKEND "Build the Vulkan compute backend" ${backend_default})
cmake_dependent_option(SPVGEN_WITH_SIMULATOR "Build the simulator, which checks kernels on the CPU"
  ON "SPVGEN_BUILD_GENERATOR;SPVGEN_WITH_BACKEND" OFF)
cmake_dependent_option(SPVGEN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL}
  "SPVGEN_BUILD_GENERATOR;NOT CMAKE_CROSSCOMPILING" OFF)
cmake_dependent_option(SPVGEN_BUILD_EXAMPLES "Build the demo and the GPU benchmarks"
  ${PROJECT_IS_TOP_LEVEL} "SPVGEN_BUILD_GENERATOR;SPVGEN_WITH_BACKEND;NOT CMAKE_CROSSCOMPILING" OFF)
cmake_dependent_option(SPVGEN_BUILD_WINE_TESTS "Build the programs of tests/windows" OFF
  "SPVGEN_BUILD_GENERATOR;MINGW" OFF)
option(SPVGEN_INSTALL "Add spvgen's install rules" ${PROJECT_IS_TOP_LEVEL})
set(SPVGEN_LICENCES "" CACHE PATH "A folder to install: the licences of what is linked statically")
option(SPVGEN_WERROR "Treat warnings as errors" OFF)
set(SPVGEN_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(PROJECT_IS_TOP_LEVEL AND NOT multi_config AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()

# One directory for programs and DLLs, so that the former find the latter. The generator
# expression keeps multi-configuration generators from adding a level.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
