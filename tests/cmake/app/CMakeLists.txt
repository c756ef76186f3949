# A program with two registries. The projects beside this one differ in how they get spvgen.
set(FIRST_KEYWORDS "" CACHE STRING "More keywords for the first registry")

spvgen_add_registry(first DIRECTORIES first INCLUDE_DIRECTORIES headers PARTS 2 ${FIRST_KEYWORDS})
spvgen_add_registry(second DIRECTORIES second PARTS 1)

add_executable(app main.c)
target_link_libraries(app PRIVATE first second)
