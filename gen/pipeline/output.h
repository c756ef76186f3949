// The output directory. Changed files are written aside and moved into place only when all of them
// exist, and a file whose bytes are already right is not touched.
#ifndef SPVGEN_PIPELINE_OUTPUT_H
#define SPVGEN_PIPELINE_OUTPUT_H

#include "base/diag.h"
#include "base/map.h"
#include "os/os.h"
#include "pipeline/read_files.h"

#define DEFAULT_CACHE_NAME ".cache" // within the output directory

typedef struct OutputFile {
    const char *name;
    Hash hash;
    bool staged;  // its bytes are new
    bool existed; // the directory had a file of this name
} OutputFile;

typedef struct Output {
    const char *directory;
    const char *staging;
    bool had_cache;       // before this run
    bool was_refused;     // it holds somebody else's files
    bool holds_only_glsl; // set by the caller
    OsDirectoryLock *lock;
    OsMutex *mutex;
    Arena arena;
    VEC(OutputFile) files;
    Map names;
    Diags failures;
    const char *list_name; // or NULL
    StringList obsolete;
    size_t written;
    size_t removed;
} Output;

// Creates the directory, waits for other runs to leave it, and clears what a killed one left.
bool output_open(Output *output, const char *directory, Diags *diags);
// An EmitWrite whose context is the Output.
void output_add(void *context, const char *name, Str content);
// Decides what publishing would replace and remove, and fails if that would lose an input. With a
// `registry`, a hidden file lists what was written for it, what an earlier list has and this run
// does not is removed, and nobody else's file is replaced.
bool output_plan(Output *output, const char *registry, ReadFiles *inputs, Diags *diags);
bool output_publish(Output *output, Diags *diags); // after output_plan()
void output_close(Output *output);

// Whether the file exists with that content. If it cannot be read, errno says why.
bool file_has_hash(const char *path, Hash hash);

#endif
