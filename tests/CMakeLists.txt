# Labels choose subsets (`ctest -L threads`); docs/develop/development.md lists them.
spvgen_find_dependency(cmocka HEADER cmocka.h LIBRARY cmocka
  PACKAGE libcmocka-dev OPTION SPVGEN_BUILD_TESTS)
find_program(SPVGEN_PYTEST NAMES pytest-3 pytest)
if(NOT SPVGEN_PYTEST)
  message(FATAL_ERROR "The tests need pytest (on Debian: python3-pytest). "
    "To build without them, pass -DSPVGEN_BUILD_TESTS=OFF.")
endif()

if(SPVGEN_WITH_BACKEND AND SPVGEN_SANITIZE AND UNIX)
  add_library(driver_reports OBJECT driver_reports.c)
  target_link_libraries(spvgen_compute INTERFACE
    $<BUILD_INTERFACE:$<TARGET_OBJECTS:driver_reports>>)
  add_dependencies(spvgen_compute driver_reports)
endif()

# What every test is told about the build. Each option is 0 or 1.
set(test_environment "SPVGEN_BUILD_DIR=${PROJECT_BINARY_DIR}" "SPVGEN_SANITIZE=${SPVGEN_SANITIZE}"
  "SPVGEN_CACHE_DIR=${SPVGEN_CACHE_DIR}" PYTHONDONTWRITEBYTECODE=1)
foreach(part IN ITEMS SHADERC REMOTE_CACHE ZSTD BACKEND PROFILING SIMULATOR)
  list(APPEND test_environment "SPVGEN_WITH_${part}=$<BOOL:${SPVGEN_WITH_${part}}>")
endforeach()
if(SPVGEN_GLSLC)
  list(APPEND test_environment "SPVGEN_GLSLC=${SPVGEN_GLSLC}")
endif()

# Gives a test the environment, the given labels, and its directory's name as one more.
function(spvgen_describe_test name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME area)
  set_property(TEST ${name} APPEND PROPERTY LABELS ${area} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${test_environment})
endfunction()

# A cmocka program: spvgen_add_unit_test(NAME SOURCES file... LIBRARIES target... [LABELS label...])
function(spvgen_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(test_${name} ${arg_SOURCES})
  spvgen_set_compile_options(test_${name})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} spvgen_dep::cmocka)
  add_test(NAME ${name} COMMAND test_${name})
  spvgen_describe_test(${name} unit ${arg_LABELS})
endfunction()

# One pytest file, test_NAME.py, which drives the built program (see support.py):
# spvgen_add_script_test(NAME [SCRIPT other-name] [SELECT pytest-expression] [LABELS label...])
function(spvgen_add_script_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SCRIPT;SELECT" "LABELS")
  if(NOT arg_SCRIPT)
    set(arg_SCRIPT ${name})
  endif()
  add_test(NAME ${name} COMMAND "${SPVGEN_PYTEST}" -q -rs --tb=short -p no:cacheprovider
    -k "${arg_SELECT}" "${CMAKE_CURRENT_SOURCE_DIR}/test_${arg_SCRIPT}.py")
  spvgen_describe_test(${name} script ${arg_LABELS})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER areas EXCLUDE REGEX "/windows/CMakeLists.txt$")
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH directory)
  add_subdirectory("${directory}")
endforeach()
