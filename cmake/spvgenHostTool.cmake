# Chooses the spvgen that a build runs: SPVGEN_EXECUTABLE; else the package's own, unless
# cross-compiling; else an installed one of the same version; else one built from the sources.
#
# The package describes itself in global properties, which every directory can read:
# SPVGEN_VERSION, SPVGEN_WITH_ZSTD, and SPVGEN_SOURCE_DIR or SPVGEN_BIN_DIR.

# Sets `result` to an installed spvgen that runs here and has the package's version, or to "".
function(_spvgen_find_host_tool result)
  get_property(version GLOBAL PROPERTY SPVGEN_VERSION)
  get_property(package_bin GLOBAL PROPERTY SPVGEN_BIN_DIR)
  find_program(_spvgen_in_package spvgen PATHS "${package_bin}"
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  find_program(_spvgen_on_path spvgen PATHS ENV PATH
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  find_program(_spvgen_in_prefix spvgen NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  foreach(candidate IN ITEMS "${_spvgen_in_package}" "${_spvgen_on_path}" "${_spvgen_in_prefix}")
    execute_process(COMMAND "${candidate}" --version OUTPUT_VARIABLE output ERROR_QUIET)
    if(output MATCHES "^spvgen ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_EQUAL version)
      set(${result} "${candidate}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  set(${result} "" PARENT_SCOPE)
endfunction()

# Adds the target spvgen_host, which builds `program` from `source` for the build machine.
function(_spvgen_add_host_build source build program)
  # These describe the target's toolchain, or a make whose jobserver is closed to us.
  set(variables CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CMAKE_TOOLCHAIN_FILE SDKROOT MAKEFLAGS)
  list(TRANSFORM variables PREPEND --unset=)
  set(cmake "${CMAKE_COMMAND}" -E env ${variables} "${CMAKE_COMMAND}")
  set(generator -G "${CMAKE_GENERATOR}")
  if(CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    list(APPEND generator "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}")
  endif()
  get_property(with_zstd GLOBAL PROPERTY SPVGEN_WITH_ZSTD)
  cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  file(GLOB_RECURSE inputs "${source}/gen/*" "${source}/include/*")

  add_custom_command(OUTPUT "${program}"
    COMMAND ${cmake} -S "${source}" -B "${build}" ${generator} --log-level=WARNING
      -DSPVGEN_BUILD_TESTS=OFF -DSPVGEN_WITH_BACKEND=OFF -DSPVGEN_WITH_ZSTD=${with_zstd}
      ${SPVGEN_HOST_CMAKE_ARGS}
    COMMAND ${cmake} --build "${build}" --config Release --target spvgen --parallel ${jobs}
    COMMAND "${CMAKE_COMMAND}" -E touch_nocreate "${program}"
    DEPENDS ${inputs}
    COMMENT "Building spvgen for the build machine"
    VERBATIM)
  add_custom_target(spvgen_host DEPENDS "${program}")
endfunction()

# Sets `tool` to the command, and `dependencies` to what a rule that runs it must depend on.
function(_spvgen_host_tool tool dependencies)
  get_property(source GLOBAL PROPERTY SPVGEN_SOURCE_DIR)
  set(target "")
  if(SPVGEN_EXECUTABLE)
    set(program "${SPVGEN_EXECUTABLE}")
    if(NOT IS_ABSOLUTE "${program}" OR NOT EXISTS "${program}" OR IS_DIRECTORY "${program}")
      message(FATAL_ERROR "SPVGEN_EXECUTABLE must be the full path of spvgen, not '${program}'")
    endif()
  elseif(TARGET spvgen::spvgen AND NOT CMAKE_CROSSCOMPILING)
    set(program spvgen::spvgen)
  else()
    _spvgen_find_host_tool(program)
  endif()

  if(NOT program AND NOT source)
    get_property(version GLOBAL PROPERTY SPVGEN_VERSION)
    message(FATAL_ERROR "No spvgen ${version} that runs on the build machine was found. "
      "Put one on PATH, or name it in SPVGEN_EXECUTABLE.")
  elseif(NOT program)
    # Directly under the top: Windows limits the length of the paths inside.
    set(build "${CMAKE_BINARY_DIR}/spvgen-host")
    set(program "${build}/bin/spvgen")
    if(CMAKE_HOST_WIN32)
      string(APPEND program .exe)
    endif()
    set(target spvgen_host)
    if(NOT TARGET spvgen_host)
      _spvgen_add_host_build("${source}" "${build}" "${program}")
    endif()
  endif()
  set(${tool} "${program}" PARENT_SCOPE)
  set(${dependencies} "${program}" ${target} PARENT_SCOPE)
endfunction()
