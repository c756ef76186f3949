# The frozen programs and stored data of fixtures/released, against today's headers and libraries.
if(NOT TARGET spvgen OR NOT SPVGEN_WITH_SHADERC OR NOT SPVGEN_WITH_ZSTD)
  return()
endif()
set(released "${PROJECT_SOURCE_DIR}/fixtures/released")

# Builds a frozen program, and links it with the remaining arguments.
function(add_released_program release program)
  add_executable(released_${program} "${released}/${release}/programs/${program}.c")
  # A new header must bring no warning. GCC doubts a printf here with the old headers too.
  target_compile_options(released_${program} PRIVATE -Wall -Wextra -Wpedantic -Werror -Wno-format)
  target_link_libraries(released_${program} PRIVATE ${ARGN})
endfunction()

add_released_program(6ec12fa describe spvgen::unpack)
if(SPVGEN_WITH_BACKEND)
  spvgen_add_registry(plain DIRECTORIES "${released}/0.1.0/shaders" OPTIONAL future PARTS 1 QUIET)
  spvgen_add_registry(compressed DIRECTORIES "${released}/0.1.0/shaders" OPTIONAL future
    PARTS 1 COMPRESS QUIET)
  add_released_program(0.1.0 compute plain compressed spvgen::compute)
  add_released_program(6ec12fa prepare spvgen::compute spvgen::unpack)
endif()

file(GLOB sources "${released}/0.1.0/*/plain*.c" "${released}/0.1.0/*/compressed_0.c")
add_library(released_registries STATIC ${sources})
spvgen_add_unit_test(first_release SOURCES test_first_release.c
  LIBRARIES released_registries spvgen::unpack)
spvgen_add_script_test(released)
