# Every setting of the build. docs/integrate/cmake.md describes them.
include(CMakeDependentOption)

set(SPVGEN_EXECUTABLE "" CACHE FILEPATH "A prebuilt spvgen that runs on the build machine")

# Inside another project, the generator is only wanted where it can run.
set(generator_default ON)
if(NOT PROJECT_IS_TOP_LEVEL AND (CMAKE_CROSSCOMPILING OR SPVGEN_EXECUTABLE))
  set(generator_default OFF)
endif()
option(SPVGEN_BUILD_GENERATOR "Build the spvgen program, not only the runtime" ${generator_default})

# volk is two portable source files. A cross build may take them from the build machine, though its
# toolchain, like the NDK's, confines every search to the target's files.
find_path(SPVGEN_volk_INCLUDE_DIR volk.c HINTS "${PROJECT_SOURCE_DIR}/volk" ENV VULKAN_SDK
  PATHS /usr /usr/local /opt/homebrew PATH_SUFFIXES include include/volk Include/Volk
  CMAKE_FIND_ROOT_PATH_BOTH)

# Inside another project, a runtime part whose dependency is absent is left out.
function(spvgen_leave_out option part lacking)
  if(NOT DEFINED ${option})
    message(STATUS "spvgen: leaving out ${part} for lack of ${lacking}. "
      "Once that is mended, pass -D${option}=ON.")
  endif()
  set(${option}_default OFF PARENT_SCOPE)
endfunction()

set(SPVGEN_WITH_ZSTD_default ON)
set(SPVGEN_WITH_BACKEND_default ON)
find_package(Threads QUIET)
if(NOT PROJECT_IS_TOP_LEVEL)
  find_library(zstd_probe NAMES zstd zstd_static NO_CACHE)
  find_path(zstd_header_probe zstd.h NO_CACHE)
  find_path(vulkan_probe vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include NO_CACHE)
  if(NOT zstd_probe OR NOT zstd_header_probe)
    spvgen_leave_out(SPVGEN_WITH_ZSTD "compressed registries" "zstd for the target")
  endif()
  if(NOT vulkan_probe AND NOT SPVGEN_vulkan_headers_INCLUDE_DIR)
    spvgen_leave_out(SPVGEN_WITH_BACKEND spvgen::compute "Vulkan's headers for the target")
  elseif(NOT SPVGEN_volk_INCLUDE_DIR)
    spvgen_leave_out(SPVGEN_WITH_BACKEND spvgen::compute
      "volk.c, whose folder SPVGEN_volk_INCLUDE_DIR can name")
  elseif(NOT Threads_FOUND)
    spvgen_leave_out(SPVGEN_WITH_BACKEND spvgen::compute threads)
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
option(SPVGEN_WITH_ZSTD "Support compressed registries" ${SPVGEN_WITH_ZSTD_default})
option(SPVGEN_WITH_BACKEND "Build the Vulkan compute backend" ${SPVGEN_WITH_BACKEND_default})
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
elseif(PROJECT_IS_TOP_LEVEL AND CMAKE_GENERATOR STREQUAL "Ninja Multi-Config"
       AND NOT CMAKE_DEFAULT_BUILD_TYPE AND "Release" IN_LIST CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_DEFAULT_BUILD_TYPE Release CACHE STRING "What is built without --config")
endif()

# One directory for programs and DLLs, so that the former find the latter. Among several
# configurations Release has bin/ and each other has bin-NAME/, or installing would mix them up.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  if(multi_config)
    string(APPEND CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<$<NOT:$<CONFIG:Release>>:-$<CONFIG>>")
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
