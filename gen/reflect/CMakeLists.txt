# The names of the capabilities, which older SPIR-V headers have no function for.
set(header "${SPVGEN_spirv_headers_INCLUDE_DIR}/spirv/unified1/spirv.h")
file(STRINGS "${header}" capabilities REGEX "^ +SpvCapability[A-Za-z0-9_]+ = [0-9]+,")
list(TRANSFORM capabilities REPLACE "^ +SpvCapability([A-Za-z0-9_]+) = ([0-9]+),.*"
  "{\\2, \"\\1\"},")
list(JOIN capabilities "\n" capabilities)
file(CONFIGURE OUTPUT capability_names.inc CONTENT "${capabilities}\n")

target_include_directories(spvgen_gen PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
spvgen_add_folder(spvgen_gen .)
