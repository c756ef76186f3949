// What a shader may include, found without compiling it: every #include line in it and in the
// files that those lead to, whether or not an #if skips the line.
#ifndef SPVGEN_COMPILE_SCANS_H
#define SPVGEN_COMPILE_SCANS_H

#include "base/digest.h"
#include "compile/includes.h"

// Remembers each file's lines, since most shaders share their headers. Set `mutex`, then share it.
typedef struct Scans {
    OsMutex *mutex;
    Arena arena;
    Map by_text;
} Scans;

// Adds them all to a log that has just been started. False if they pass INCLUDE_COUNT_LIMIT.
bool scans_log_includes(Scans *scans, IncludeLog *log);
// Whether the scan saw this line. The preprocessor also takes spellings that the scan does not,
// such as one that is split by a backslash.
bool scans_saw(Scans *scans, const GlslFile *includer, const char *requested, bool quoted);
Digest scans_digest(Scans *scans, const GlslFile *file); // of its text

#endif
