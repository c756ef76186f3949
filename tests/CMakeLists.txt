find_library(SPVGEN_cmocka_LIBRARY cmocka REQUIRED)
find_program(SPVGEN_PYTEST NAMES pytest-3 pytest REQUIRED)

# A cmocka program: spvgen_add_unit_test(NAME SOURCES file... LIBRARIES target...)
function(spvgen_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  spvgen_set_compile_options(test_${name})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} "${SPVGEN_cmocka_LIBRARY}")
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

# One pytest file, test_NAME.py, which drives the built program: see conftest.py.
function(spvgen_add_script_test name)
  add_test(NAME ${name}
    COMMAND "${SPVGEN_PYTEST}" -q -rs -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    "SPVGEN_BUILD_DIR=${PROJECT_BINARY_DIR}" PYTHONDONTWRITEBYTECODE=1)
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH directory)
  add_subdirectory("${directory}")
endforeach()
