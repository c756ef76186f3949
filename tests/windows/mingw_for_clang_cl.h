// Included first, so that clang-cl can read MinGW's headers in place of Microsoft's.
#define USE_NO_MINGW_SETJMP_TWO_ARGS // Microsoft's setjmp, which clang also declares
#include <_mingw.h>

// They define this away for a compiler that is not GCC, and clang's own intrinsics need it.
#undef __attribute__

// They put these after a declaration, where Microsoft's spelling is not allowed.
// NOLINTBEGIN(bugprone-reserved-identifier)
#undef __MINGW_ATTRIB_NORETURN
#define __MINGW_ATTRIB_NORETURN __attribute__((noreturn))
#undef __MINGW_ATTRIB_DEPRECATED
#define __MINGW_ATTRIB_DEPRECATED
// NOLINTEND(bugprone-reserved-identifier)
