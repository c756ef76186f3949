# Each generated header carries a copy of the public one, with its second half pasted in.
set(public "${PROJECT_SOURCE_DIR}/include/spvgen")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  "${public}/registry.h" "${public}/registry_inline.h")
file(READ "${public}/registry.h" header)
file(READ "${public}/registry_inline.h" second_half)
string(REPLACE "#include \"registry_inline.h\"" "${second_half}" header "${header}")
string(REPLACE "\r" "" header "${header}")
string(HEX "${header}" header)
string(REGEX REPLACE "(..)" "0x\\1," header "${header}")
string(REPLACE "0x0a," "0x0a,\n" header "${header}")
file(CONFIGURE OUTPUT public_header.inc CONTENT "${header}")

target_include_directories(spvgen_gen PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
spvgen_add_folder(spvgen_gen . EXCEPT pack.c pack_disabled.c)

if(SPVGEN_WITH_ZSTD)
  target_sources(spvgen_gen PRIVATE pack.c)
  target_include_directories(spvgen_gen PRIVATE "${PROJECT_SOURCE_DIR}/vulkan_kernels")
  target_link_libraries(spvgen_gen PRIVATE spvgen_dep::zstd)
else()
  target_sources(spvgen_gen PRIVATE pack_disabled.c)
endif()
