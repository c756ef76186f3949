# Each library that we use, as a target named spvgen_dep::NAME.

# spvgen_find_dependency(NAME HEADER file PACKAGE debian-name [LIBRARY name...] [OPTION option]
#                        [STATIC_MACRO macro])
function(spvgen_find_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;PACKAGE;OPTION;STATIC_MACRO" LIBRARY)
  set(include_dir SPVGEN_${name}_INCLUDE_DIR)
  set(library SPVGEN_${name}_LIBRARY)
  find_path(${include_dir} ${arg_HEADER} HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
  if(arg_LIBRARY)
    find_library(${library} NAMES ${arg_LIBRARY} NAMES_PER_DIR)
  endif()
  mark_as_advanced(${include_dir} ${library})
  if(NOT ${include_dir} OR (arg_LIBRARY AND NOT ${library}))
    set(advice "Install it (on Debian: ${arg_PACKAGE}) or add its prefix to CMAKE_PREFIX_PATH.")
    if(arg_OPTION)
      string(APPEND advice " To build without it, pass -D${arg_OPTION}=OFF.")
    endif()
    message(FATAL_ERROR "spvgen needs ${name} (${arg_HEADER}), which was not found. ${advice}")
  endif()

  add_library(spvgen_dep::${name} INTERFACE IMPORTED)
  target_include_directories(spvgen_dep::${name} INTERFACE "${${include_dir}}")
  if(arg_LIBRARY)
    target_link_libraries(spvgen_dep::${name} INTERFACE "${${library}}")
  endif()
  # On Windows, these headers assume a DLL unless told otherwise.
  if(WIN32 AND arg_STATIC_MACRO AND ${library} MATCHES "(static[^/]*|\\.a)$"
     AND NOT ${library} MATCHES "\\.dll\\.a$")
    target_compile_definitions(spvgen_dep::${name} INTERFACE ${arg_STATIC_MACRO})
  endif()
endfunction()

if(SPVGEN_BUILD_GENERATOR OR SPVGEN_WITH_BACKEND)
  find_package(Threads REQUIRED)
endif()

if(SPVGEN_WITH_ZSTD)
  spvgen_find_dependency(zstd HEADER zstd.h LIBRARY zstd zstd_static
    PACKAGE libzstd-dev OPTION SPVGEN_WITH_ZSTD)
endif()

if(SPVGEN_WITH_BACKEND)
  spvgen_find_dependency(vulkan_headers HEADER vulkan/vulkan_core.h
    PACKAGE libvulkan-dev OPTION SPVGEN_WITH_BACKEND)
  spvgen_find_dependency(volk HEADER volk.c PACKAGE libvulkan-volk-dev OPTION SPVGEN_WITH_BACKEND)
  # Its folder may be the build machine's /usr/include, which a cross compiler must not see.
  if(CMAKE_CROSSCOMPILING)
    foreach(file IN ITEMS volk.c volk.h)
      configure_file("${SPVGEN_volk_INCLUDE_DIR}/${file}" volk/${file} COPYONLY)
    endforeach()
    set_property(TARGET spvgen_dep::volk
      PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/volk")
  endif()
  target_link_libraries(spvgen_dep::volk INTERFACE spvgen_dep::vulkan_headers)
endif()

if(NOT SPVGEN_BUILD_GENERATOR)
  return()
endif()

spvgen_find_dependency(yaml HEADER yaml.h LIBRARY yaml yaml_static
  PACKAGE libyaml-dev STATIC_MACRO YAML_DECLARE_STATIC)
spvgen_find_dependency(pcre2 HEADER pcre2.h LIBRARY pcre2-8 pcre2-8-static
  PACKAGE libpcre2-dev STATIC_MACRO PCRE2_STATIC)
target_compile_definitions(spvgen_dep::pcre2 INTERFACE PCRE2_CODE_UNIT_WIDTH=8)
spvgen_find_dependency(xxhash HEADER xxhash.h PACKAGE libxxhash-dev)
spvgen_find_dependency(json HEADER json-c/json.h LIBRARY json-c json-c-static PACKAGE libjson-c-dev)
# The shared library would load OpenMP at every start.
spvgen_find_dependency(blake2 HEADER blake2.h LIBRARY libb2.a b2 PACKAGE libb2-dev)

# The library itself is loaded at run time.
if(SPVGEN_WITH_REMOTE_CACHE)
  spvgen_find_dependency(curl_headers HEADER curl/curl.h
    PACKAGE libcurl4-openssl-dev OPTION SPVGEN_WITH_REMOTE_CACHE)
endif()

if(SPVGEN_WITH_SHADERC)
  include("${CMAKE_CURRENT_LIST_DIR}/Shaderc.cmake")
endif()

# The glslc of the same installation as shaderc, where there is one.
find_program(SPVGEN_GLSLC glslc HINTS "${SPVGEN_SHADERC_PREFIX}" ENV VULKAN_SDK
  PATH_SUFFIXES bin NO_CMAKE_FIND_ROOT_PATH DOC "The glslc that the tests compare with")
