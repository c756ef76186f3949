# The frozen programs and registries of fixtures/released, against today's headers and libraries.
if(NOT TARGET spvgen OR NOT SPVGEN_WITH_SHADERC OR NOT SPVGEN_WITH_ZSTD)
  return()
endif()
set(released "${PROJECT_SOURCE_DIR}/fixtures/released/0.1.0")

file(GLOB sources "${released}/plain/*.c" "${released}/compressed/*.c")
add_library(released_registries STATIC ${sources})
target_include_directories(released_registries PUBLIC "${released}/plain" "${released}/compressed")

# The same shaders from today's spvgen.
spvgen_add_registry(plain DIRECTORIES "${released}/shaders" OPTIONAL future PARTS 1 QUIET)
spvgen_add_registry(compressed DIRECTORIES "${released}/shaders" OPTIONAL future
  PARTS 1 COMPRESS QUIET)

# Builds a frozen program three ways: as it was compiled then, as source, and with new registries.
function(add_released_program program library)
  foreach(way IN ITEMS compiled source regenerated)
    set(target released_${program}_${way})
    add_executable(${target} "${released}/programs/${program}.c")
    # A new header must bring no warning. GCC doubts a printf here with the old headers too.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Werror -Wno-format)
    target_link_libraries(${target} PRIVATE ${library})
  endforeach()
  target_include_directories(released_${program}_compiled BEFORE PRIVATE "${released}/include")
  target_link_libraries(released_${program}_compiled PRIVATE released_registries)
  target_link_libraries(released_${program}_source PRIVATE released_registries)
  target_link_libraries(released_${program}_regenerated PRIVATE plain compressed)
endfunction()

add_released_program(describe spvgen::unpack)
if(SPVGEN_WITH_BACKEND)
  add_released_program(compute spvgen::compute)
endif()

spvgen_add_registry(newer DIRECTORIES shaders PARTS 1 QUIET)
spvgen_add_unit_test(mixed_registries SOURCES test_mixed_registries.c
  LIBRARIES released_registries newer spvgen::unpack)
spvgen_add_script_test(released)
