# spvgen_dep::shaderc: shaderc, and SPIRV-Tools with its optimiser, all from the installation that
# holds the first shaderc.h in CMAKE_PREFIX_PATH, VULKAN_SDK and the system's directories.
# Sets SPVGEN_SHADERC_PREFIX, and SPVGEN_HAVE_GLSLANG if glslang's own interface is there too. The
# target defines SPVGEN_HAVE_GLSLANG_BUILD_INFO and
# SPVGEN_VALIDATOR_KNOWS_MAINTENANCE_8 as numbers, and SPVGEN_SHADERC_VERSION as a string,
# and SPVGEN_HAS_<name> for each of the names that only newer headers have.
#
# No packaging has a CMake package for shaderc, and Debian's pkg-config files do not link.

function(spvgen_shaderc_error problem)
  message(FATAL_ERROR "${problem} Install shaderc and SPIRV-Tools (on Debian: libshaderc-dev "
    "glslang-dev spirv-tools), or name an installation in CMAKE_PREFIX_PATH or VULKAN_SDK. "
    "To compile with an external glslc instead, pass -DSPVGEN_WITH_SHADERC=OFF.")
endfunction()

# Appends to `list` the first of the given libraries that the installation has, if any.
function(spvgen_append_shaderc_library list)
  set(directories lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib)
  list(TRANSFORM directories PREPEND "${SPVGEN_SHADERC_PREFIX}/")
  set(search PATHS ${directories} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  find_library(spvgen_release_library NAMES ${ARGN} ${search})
  if(NOT spvgen_release_library)
    return()
  endif()

  # MSVC cannot mix its debug and release runtimes, so the Vulkan SDK has both kinds.
  if(MSVC)
    list(TRANSFORM ARGN APPEND d OUTPUT_VARIABLE debug_names)
    find_library(spvgen_debug_library NAMES ${debug_names} ${search})
  endif()
  if(spvgen_debug_library)
    list(APPEND ${list} "$<IF:$<CONFIG:Debug>,${spvgen_debug_library},${spvgen_release_library}>")
  else()
    list(APPEND ${list} "${spvgen_release_library}")
  endif()
  set(${list} "${${list}}" PARENT_SCOPE)
endfunction()

# The libraries to link, in order.
function(spvgen_list_shaderc_libraries result)
  set(libraries "")
  # The static library comes first: Debian's shared one lacks glslang, and crashes when given it.
  spvgen_append_shaderc_library(libraries shaderc_combined)
  if(libraries)
    # Upstream's archive contains these. Those of distributions do not.
    foreach(part IN ITEMS SPIRV glslang MachineIndependent OSDependent OGLCompiler GenericCodeGen)
      spvgen_append_shaderc_library(libraries ${part})
    endforeach()
  else()
    spvgen_append_shaderc_library(libraries shaderc_shared shaderc)
    if(libraries AND SPVGEN_HAVE_GLSLANG)
      spvgen_append_shaderc_library(libraries SPIRV)
      spvgen_append_shaderc_library(libraries glslang)
    endif()
  endif()
  if(NOT libraries)
    spvgen_shaderc_error("${SPVGEN_SHADERC_PREFIX} has shaderc's headers but not its library.")
  endif()
  if(SPVGEN_HAVE_GLSLANG)
    spvgen_append_shaderc_library(libraries glslang-default-resource-limits)
  endif()
  spvgen_append_shaderc_library(libraries SPIRV-Tools-opt)
  spvgen_append_shaderc_library(libraries SPIRV-Tools)

  # A conda environment brings the C++ runtime that its libraries need, newer than the compiler's.
  if(NOT SPVGEN_SHADERC_PREFIX STREQUAL "/usr" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    spvgen_append_shaderc_library(libraries libstdc++.so.6)
  endif()
  set(${result} "${libraries}" PARENT_SCOPE)
endfunction()

# shaderc has no call or macro for its version. Its pkg-config file adds a third number to it.
function(spvgen_read_shaderc_version result)
  set(version "of unknown version")
  file(GLOB files "${SPVGEN_SHADERC_PREFIX}/lib*/pkgconfig/shaderc.pc"
    "${SPVGEN_SHADERC_PREFIX}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pkgconfig/shaderc.pc")
  foreach(file IN LISTS files)
    file(STRINGS "${file}" line REGEX "^Version:")
    string(REGEX MATCH "[0-9]+\\.[0-9]+" version "${line}")
  endforeach()
  # The Vulkan SDK's file may have an outdated release. Its glslc prints the true one last.
  execute_process(COMMAND "${SPVGEN_SHADERC_PREFIX}/bin/glslc" --version
    OUTPUT_VARIABLE printed ERROR_QUIET)
  if(printed MATCHES "^[^\n]*[ v](20[0-9][0-9]\\.[0-9]+)")
    set(version "${CMAKE_MATCH_1}")
  endif()
  set(${result} "${version}" PARENT_SCOPE)
endfunction()

function(spvgen_list_newer_names result)
  set(text "")
  foreach(header IN ITEMS shaderc/shaderc.h glslang/Public/ShaderLang.h
      glslang/SPIRV/GlslangToSpv.h)
    if(EXISTS "${SPVGEN_shaderc_INCLUDE_DIR}/${header}")
      file(READ "${SPVGEN_shaderc_INCLUDE_DIR}/${header}" part)
      string(APPEND text "${part}")
    endif()
  endforeach()
  foreach(name IN ITEMS shaderc_limit_max_mesh_view_count_ext optimizePerformance
      commandLineArguments setDiscardIsTerminate setBindingsPerResourceType EResCombinedSampler
      EShMsgDisplayErrorColumn EShMsgRelaxSetBindingLimits EShMsgLinkTimeOptimization
      EShMsgValidateCrossStageIO)
    string(FIND "${text}" ${name} at)
    list(APPEND ${result} "SPVGEN_HAS_${name}=$<NOT:$<EQUAL:${at},-1>>")
  endforeach()
  set(${result} "${${result}}" PARENT_SCOPE)
endfunction()

function(spvgen_add_shaderc_target)
  set(include_dir "${SPVGEN_shaderc_INCLUDE_DIR}")
  if(NOT EXISTS "${include_dir}/spirv-tools/optimizer.hpp")
    spvgen_shaderc_error("${SPVGEN_SHADERC_PREFIX} has shaderc but not SPIRV-Tools' headers.")
  endif()
  set(have_build_info 0)
  if(EXISTS "${include_dir}/glslang/build_info.h")
    set(have_build_info 1)
  endif()
  file(STRINGS "${include_dir}/spirv-tools/libspirv.h" newer_option REGEX "AllowOffsetTexture")
  list(LENGTH newer_option has_newer_option)
  spvgen_list_shaderc_libraries(libraries)
  spvgen_read_shaderc_version(version)
  spvgen_list_newer_names(newer_names)

  add_library(spvgen_dep::shaderc INTERFACE IMPORTED)
  target_include_directories(spvgen_dep::shaderc INTERFACE "${include_dir}")
  target_compile_definitions(spvgen_dep::shaderc INTERFACE
    SPVGEN_HAVE_GLSLANG_BUILD_INFO=${have_build_info} SPVGEN_SHADERC_VERSION="${version}"
    SPVGEN_VALIDATOR_KNOWS_MAINTENANCE_8=${has_newer_option} ${newer_names})
  target_link_libraries(spvgen_dep::shaderc INTERFACE ${libraries} Threads::Threads)
  list(GET libraries 0 first)
  message(STATUS "spvgen: using ${first}")
endfunction()

find_path(SPVGEN_shaderc_INCLUDE_DIR shaderc/shaderc.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
mark_as_advanced(SPVGEN_shaderc_INCLUDE_DIR)
if(NOT SPVGEN_shaderc_INCLUDE_DIR)
  spvgen_shaderc_error("shaderc was not found.")
endif()
cmake_path(GET SPVGEN_shaderc_INCLUDE_DIR PARENT_PATH SPVGEN_SHADERC_PREFIX)
set(glslang_limits "")
spvgen_append_shaderc_library(glslang_limits glslang-default-resource-limits)
set(SPVGEN_HAVE_GLSLANG OFF)
if(glslang_limits AND EXISTS "${SPVGEN_shaderc_INCLUDE_DIR}/glslang/SPIRV/disassemble.h")
  set(SPVGEN_HAVE_GLSLANG ON)
else()
  message(STATUS "spvgen: no headers of glslang beside shaderc's, so no -gV or 'spvgen glslang'")
endif()
spvgen_add_shaderc_target()

# An installed spvgen goes on finding shared libraries that lie outside the system's directories.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
