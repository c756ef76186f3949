# Builds libb2's portable BLAKE2b, which is all that spvgen needs of it, where libb2's own configure
# script cannot run. LIBB2_SOURCE is its unpacked source.
cmake_minimum_required(VERSION 3.21)
project(blake2 C)

file(CONFIGURE OUTPUT config.h CONTENT "#define NATIVE_LITTLE_ENDIAN 1\n#define SUFFIX\n")
add_library(b2 STATIC "${LIBB2_SOURCE}/src/blake2b-ref.c")
target_include_directories(b2 PRIVATE "${PROJECT_BINARY_DIR}")
install(TARGETS b2)
install(FILES "${LIBB2_SOURCE}/src/blake2.h" TYPE INCLUDE)
