// Marks the functions that spvgen's libraries export.
#ifndef SPVGEN_EXPORT_H
#define SPVGEN_EXPORT_H

// SPVGEN_BUILDING_SHARED is defined while one of them is compiled as a shared library. Users of a
// DLL need no macro: functions link through the import library without dllimport.
#if defined(SPVGEN_BUILDING_SHARED) && (defined(_WIN32) || defined(__CYGWIN__))
#define SPVGEN_API __declspec(dllexport)
#elif defined(SPVGEN_BUILDING_SHARED) && defined(__GNUC__)
#define SPVGEN_API __attribute__((visibility("default")))
#else
#define SPVGEN_API
#endif

#endif
