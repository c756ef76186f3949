# A stand-in for MSVC that can compile but not link: clang-cl, on MinGW's C headers.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
find_program(CMAKE_C_COMPILER NAMES clang-cl clang-cl-14 REQUIRED)
set(CMAKE_C_COMPILER_TARGET x86_64-pc-windows-msvc)
set(CMAKE_C_FLAGS_INIT
  "/imsvc /usr/share/mingw-w64/include \"/FI${CMAKE_CURRENT_LIST_DIR}/mingw_for_clang_cl.h\"")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
# Some objects wait for other programs to be linked, so linking succeeds and does nothing.
find_program(CMAKE_LINKER true REQUIRED)
set(CMAKE_EXE_LINKER_FLAGS_INIT /MANIFEST:NO)

set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
