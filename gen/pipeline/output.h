// The output directory. Changed files are written aside and moved into place only when all of them
// exist, and a file whose bytes are already right is not touched.
#ifndef SPVGEN_PIPELINE_OUTPUT_H
#define SPVGEN_PIPELINE_OUTPUT_H

#include "base/diag.h"
#include "base/map.h"
#include "os/os.h"

typedef struct OutputFile {
    const char *name;
    Hash hash;
    bool staged;
} OutputFile;

typedef struct Output {
    const char *directory;
    const char *staging;
    OsDirectoryLock *lock;
    OsMutex *mutex;
    Arena arena;
    VEC(OutputFile) files;
    Map names;
    Diags failures;
    size_t written;
    size_t removed;
} Output;

// Creates the directory, waits for other runs to leave it, and clears what a killed one left.
bool output_open(Output *output, const char *directory, Diags *diags);
// An EmitWrite whose context is the Output.
void output_add(void *context, const char *name, Str content);
// With `list_name`, a file of that name lists what this wrote, and files that an earlier list has
// and this run does not are removed.
bool output_publish(Output *output, const char *list_name, Diags *diags);
void output_close(Output *output);

// Whether the file exists with that content. If it cannot be read, errno says why.
bool file_has_hash(const char *path, Hash hash);

#endif
