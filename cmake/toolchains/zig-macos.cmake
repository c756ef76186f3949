# macOS 11 on Apple silicon, from any system, with zig and LLVM's archiver. SPVGEN_ZIG is the
# program. Name the dependencies' prefix in CMAKE_FIND_ROOT_PATH.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SPVGEN_ZIG)
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20) # the kernel of macOS 11
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER "${SPVGEN_ZIG}" cc)
set(CMAKE_CXX_COMPILER "${SPVGEN_ZIG}" c++)
# Unasked, zig adds debug information, and traps to unoptimised code.
foreach(language IN ITEMS C CXX ASM)
  set(CMAKE_${language}_FLAGS_INIT "-target aarch64-macos.11.0 -g0 -fno-sanitize=undefined")
endforeach()
find_program(CMAKE_AR llvm-ar REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib REQUIRED)
find_program(CMAKE_INSTALL_NAME_TOOL NAMES llvm-install-name-tool llvm-install-name-tool-14)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
