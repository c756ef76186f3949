# spvgen_add_registry(NAME keyword...) makes a static library NAME from the shaders that SOURCES,
# DIRECTORIES or PROJECT name. What links it can include NAME.h.
# docs/integrate/cmake.md lists the keywords.

# Functions keep the policies under which they were defined, whatever the caller's are.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.25)

include("${CMAKE_CURRENT_LIST_DIR}/spvgenExpressions.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/spvgenHostTool.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/spvgenNoteByproducts.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/spvgenShaderInputs.cmake")

# Sets `flags` to the options of `spvgen build` for the keywords in the caller's arg_* variables,
# and `inputs` to the first of them, which say what shaders there are.
function(_spvgen_registry_flags name)
  set(flags "")
  if(NOT DEFINED arg_CACHE AND SPVGEN_CACHE_DIR)
    set(arg_CACHE "${SPVGEN_CACHE_DIR}")
  endif()
  foreach(keyword IN ITEMS BASE CACHE DIRECTORIES INCLUDE_DIRECTORIES KEEP PRELUDE PROJECT RENDER)
    _spvgen_absolute_paths(arg_${keyword})
  endforeach()
  list(APPEND flags ${arg_PROJECT} ${arg_DIRECTORIES} ${source_arguments})
  _spvgen_append_each(--base arg_BASE)
  _spvgen_append_each(-D arg_DEFINITIONS)
  _spvgen_append_each(--prelude arg_PRELUDE)
  set(inputs "${flags}")
  list(FILTER inputs EXCLUDE REGEX "\\$<")
  set(inputs "${inputs}" PARENT_SCOPE)

  set(levels NONE SIZE PERFORMANCE)
  set(level_flags -O0 -Os -O)
  foreach(level flag IN ZIP_LISTS levels level_flags)
    if(arg_OPTIMIZE MATCHES "\\$<")
      list(APPEND flags "$<$<STREQUAL:${arg_OPTIMIZE},${level}>:${flag}>")
    elseif(arg_OPTIMIZE STREQUAL level)
      list(APPEND flags ${flag})
    endif()
  endforeach()
  if(arg_OPTIMIZE MATCHES "\\$<") # for spvgen to refuse any other value
    _spvgen_prefix_expression(unknown "--OPTIMIZE-"
      "$<FILTER:${arg_OPTIMIZE},EXCLUDE,^(NONE|SIZE|PERFORMANCE)$>")
    list(APPEND flags "${unknown}")
  elseif(DEFINED arg_OPTIMIZE AND NOT arg_OPTIMIZE IN_LIST levels)
    message(FATAL_ERROR "spvgen_add_registry(${name}): OPTIMIZE must be NONE, PERFORMANCE or "
      "SIZE, not '${arg_OPTIMIZE}'")
  endif()
  if(arg_DEBUG_INFO)
    list(APPEND flags -g)
  endif()
  # Always said, since the library's sources must not depend on a project file's `emit`.
  if(NOT arg_NO_REGISTRY)
    list(PREPEND arg_EMIT c)
  endif()
  list(JOIN arg_EMIT "," kinds)
  string(TOLOWER "${kinds}" kinds)
  list(APPEND flags --emit ${kinds})
  _spvgen_append_each(-I arg_INCLUDE_DIRECTORIES)
  _spvgen_append_each(-j arg_JOBS)

  # The other keywords are the flags' own names.
  foreach(keyword IN ITEMS CACHE CACHE_SIZE GLSLC KEEP ONLY OPTIONAL RENDER TARGET_ENV)
    string(TOLOWER "--${keyword}" flag)
    string(REPLACE "_" "-" flag "${flag}")
    _spvgen_append_each(${flag} arg_${keyword})
  endforeach()
  foreach(keyword IN ITEMS AUTO_USE_MEDIUMP COMPRESS QUIET REPLACE_U16VECN USE_GLSLC)
    string(TOLOWER "--${keyword}" flag)
    string(REPLACE "_" "-" flag "${flag}")
    if(arg_${keyword})
      list(APPEND flags ${flag})
    endif()
  endforeach()
  list(APPEND flags ${arg_OPTIONS})
  set(flags "${flags}" PARENT_SCOPE)
endfunction()

# Stops at a mistake in the caller's arg_* variables.
function(_spvgen_check_registry_arguments name)
  # With DEPENDS, another rule may be about to make the directories.
  foreach(directory IN LISTS arg_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory)
    if(NOT IS_DIRECTORY "${directory}" AND NOT arg_DEPENDS AND NOT directory MATCHES "\\$<")
      message(FATAL_ERROR "spvgen_add_registry(${name}): ${directory} is not a directory")
    endif()
  endforeach()
  # An empty list is no mistake for these, but an empty filter would select every shader.
  list(REMOVE_ITEM arg_KEYWORDS_MISSING_VALUES
    DEFINITIONS DEPENDS EMIT INCLUDE_DIRECTORIES OPTIONAL OPTIONS PRELUDE RENDER SOURCES)
  string(REPLACE "$<CONFIG>" "" directory "${arg_OUTPUT_DIRECTORY}")

  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    set(problem "the name becomes a C variable, so it must be an identifier")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    set(problem "unknown argument '${arg_UNPARSED_ARGUMENTS}'")
  elseif(arg_KEYWORDS_MISSING_VALUES)
    set(problem "${arg_KEYWORDS_MISSING_VALUES} needs a value")
  elseif(NOT arg_DIRECTORIES AND NOT arg_SOURCES AND NOT arg_PROJECT)
    set(problem "DIRECTORIES, SOURCES or PROJECT must name the shaders")
  elseif("${arg_EMBED};${arg_EMIT};${arg_PARTS};${arg_PROJECT};${arg_RENDER};${directory}"
         MATCHES "\\$<")
    string(CONCAT problem "EMBED, EMIT, PARTS, PROJECT and RENDER decide what files there are, so "
      "they take no generator expression, and OUTPUT_DIRECTORY takes only $<CONFIG>")
  elseif(DEFINED arg_PARTS AND NOT arg_PARTS MATCHES "^[1-9][0-9]*$")
    set(problem "PARTS must be a positive number, not '${arg_PARTS}'")
  elseif(DEFINED arg_EMBED AND NOT arg_EMBED MATCHES "^(FAST|WORDS)$")
    set(problem "EMBED must be FAST or WORDS, not '${arg_EMBED}'")
  elseif(arg_NO_REGISTRY AND NOT arg_EMIT)
    set(problem "NO_REGISTRY needs another output in its place, such as EMIT symbols")
  elseif(arg_COMPRESS AND NOT (TARGET spvgen::unpack AND spvgen_can_unpack))
    set(problem "COMPRESS needs spvgen::unpack, built for this target with SPVGEN_WITH_ZSTD=ON")
  else()
    return()
  endif()
  message(FATAL_ERROR "spvgen_add_registry(${name}): ${problem}")
endfunction()

# Ninja builds the users of a generated file one build late unless the file is a byproduct. The
# keywords do not name them all, so this appends those known so far to `byproducts`, and sets
# `note_more` to a command that has CMake run again once there are others.
function(_spvgen_add_other_byproducts name tool out)
  set(list "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.byproducts")
  _spvgen_read_names(files "${list}")
  if(TARGET ${tool})
    get_target_property(imported ${tool} IMPORTED)
    if(imported)
      get_target_property(tool ${tool} LOCATION)
    endif()
  endif()
  list(FILTER emit INCLUDE REGEX "^(spv|glsl)$")
  if(emit)
    # This fails if the program or the shaders are yet to be built. The first build then tells.
    execute_process(COMMAND "${tool}" list --no-cache ${inputs} OUTPUT_VARIABLE text ERROR_QUIET)
    _spvgen_parse_names(names "${text}")
  endif()
  foreach(kind IN LISTS emit)
    list(TRANSFORM names APPEND .${kind} OUTPUT_VARIABLE more)
    list(APPEND files ${more})
  endforeach()
  list(APPEND files ${byproducts})
  list(REMOVE_DUPLICATES files)
  list(JOIN files "\n" text)
  file(WRITE "${list}" "${text}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${list}")

  set(byproducts "${files}" PARENT_SCOPE)
  set(note_more COMMAND "${CMAKE_COMMAND}" "-DOUTPUTS=${out}/.${name}.outputs"
    "-DBYPRODUCTS=${list}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/spvgenNoteByproducts.cmake"
    PARENT_SCOPE)
endfunction()

# Sets `sources`, `rendered_sources` and `byproducts` to the files whose names are known before
# spvgen runs.
function(_spvgen_list_fixed_outputs name parts emit)
  set(sources "")
  set(others "")
  set(stems "")
  if(NOT arg_NO_REGISTRY)
    list(APPEND stems ${name})
    list(APPEND sources ${name}.c)
    list(APPEND others ${name}.json)
  endif()
  if("symbols" IN_LIST emit)
    list(APPEND stems ${name}_symbols)
  endif()
  math(EXPR last "${parts} - 1")
  foreach(stem IN LISTS stems)
    list(APPEND others ${stem}.h)
    foreach(part RANGE ${last})
      list(APPEND sources ${stem}_${part}.c)
    endforeach()
  endforeach()
  if("executorch" IN_LIST emit)
    list(APPEND others spv.cpp)
  endif()
  if("data" IN_LIST emit)
    list(APPEND others ${name}.spvreg)
  endif()

  set(rendered_sources "")
  foreach(template IN LISTS project_renders arg_RENDER)
    cmake_path(GET template STEM LAST_ONLY file)
    list(APPEND others "${file}")
    if((file MATCHES "\\.c$" AND CMAKE_C_COMPILER_LOADED) OR
       (file MATCHES "\\.(cc|cpp|cxx)$" AND CMAKE_CXX_COMPILER_LOADED))
      list(APPEND rendered_sources "${file}")
    endif()
  endforeach()
  set(sources "${sources}" PARENT_SCOPE)
  set(rendered_sources "${rendered_sources}" PARENT_SCOPE)
  set(byproducts ${sources} ${others} PARENT_SCOPE)
endfunction()

# Sets `out`, from the caller's `flags` and OUTPUT_DIRECTORY.
function(_spvgen_output_directory name)
  set(out "${name}.spvgen")
  if(DEFINED arg_OUTPUT_DIRECTORY)
    set(out "${arg_OUTPUT_DIRECTORY}")
  endif()
  # Configurations that have other shaders must not take turns in one directory.
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(is_multi_config AND flags MATCHES "\\$<" AND NOT out MATCHES "\\$<")
    string(APPEND out "/$<CONFIG>")
  endif()
  cmake_path(ABSOLUTE_PATH out BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  set(out "${out}" PARENT_SCOPE)
endfunction()

function(spvgen_add_registry name)
  set(list_keywords DEFINITIONS DEPENDS DIRECTORIES EMIT INCLUDE_DIRECTORIES KEEP ONLY
    OPTIONAL OPTIONS PRELUDE RENDER SOURCES)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "AUTO_USE_MEDIUMP;COMPRESS;DEBUG_INFO;NO_REGISTRY;QUIET;REPLACE_U16VECN;USE_GLSLC"
    "BASE;CACHE;CACHE_SIZE;EMBED;GLSLC;JOBS;OPTIMIZE;OUTPUT_DIRECTORY;PARTS;PROJECT;TARGET_ENV"
    "${list_keywords}")
  foreach(keyword IN LISTS list_keywords)
    _spvgen_join_expressions(arg_${keyword})
  endforeach()
  get_property(spvgen_can_unpack GLOBAL PROPERTY SPVGEN_WITH_ZSTD)
  _spvgen_check_registry_arguments("${name}")
  _spvgen_source_arguments(${name})
  _spvgen_read_project_renders()
  _spvgen_registry_flags(${name})
  _spvgen_host_tool(tool tool_dependencies)

  # The generated C is also C++, for a project that has not enabled C.
  set(language C)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set(language CXX)
  endif()
  set(embed WORDS)
  if(DEFINED arg_EMBED)
    set(embed ${arg_EMBED})
  elseif(CMAKE_${language}_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
    set(embed FAST)
  endif()
  string(TOLOWER ${embed} embed)

  # A fixed number of files is what lets shaders come and go with no reconfigure.
  if(DEFINED arg_PARTS)
    set(parts ${arg_PARTS})
  elseif(embed STREQUAL "fast")
    set(parts 8)
  else()
    set(parts 16)
  endif()
  _spvgen_output_directory(${name})
  string(TOLOWER "${arg_EMIT}" emit)
  string(REPLACE "," ";" emit "${emit}")
  _spvgen_list_fixed_outputs(${name} ${parts} "${emit}")
  if(NOT sources AND NOT rendered_sources)
    message(FATAL_ERROR "spvgen_add_registry(${name}): with NO_REGISTRY, the library needs "
      "EMIT symbols or a RENDER template of a C or C++ file")
  endif()
  set(note_more "")
  if(CMAKE_GENERATOR MATCHES "Ninja")
    _spvgen_add_other_byproducts(${name} "${tool}" "${out}")
  endif()
  list(TRANSFORM sources PREPEND "${out}/")
  list(TRANSFORM rendered_sources PREPEND "${out}/")
  list(TRANSFORM byproducts PREPEND "${out}/")
  set(jobserver "")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
    set(jobserver JOB_SERVER_AWARE TRUE)
  endif()

  # This runs on every build. Build tools go by file times, and so miss a save during the run, a
  # swapped directory or an older file moved into place. spvgen goes by contents, takes milliseconds
  # to find that nothing changed, and then touches no file, so nothing is compiled.
  add_custom_target(${name}_generate
    COMMAND "${tool}" build -o "${out}" --name ${name} --parts ${parts} --embed ${embed} ${flags}
    ${note_more} ${jobserver}
    BYPRODUCTS ${byproducts}
    DEPENDS ${tool_dependencies} ${source_files} ${arg_DEPENDS}
    COMMENT "Updating shader registry ${name}"
    VERBATIM COMMAND_EXPAND_LISTS)

  add_library(${name} STATIC ${sources} ${rendered_sources})
  add_dependencies(${name} ${name}_generate)
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "${CMAKE_BUILD_TYPE}")
    string(REPLACE "$<CONFIG>" "${configuration}" files "${sources}")
    set_source_files_properties(${files} PROPERTIES LANGUAGE ${language})
  endforeach()
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${out}>")
  # A unity build would undo the parts, and their file-local names may repeat.
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF SPVGEN_OUTPUT_DIRECTORY "${out}")
  if(arg_COMPRESS)
    target_link_libraries(${name} PUBLIC spvgen::unpack)
  endif()
endfunction()

cmake_policy(POP)
