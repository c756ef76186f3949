// The output directory. Changed files are written aside and moved into place only when all of them
// exist, and a file whose bytes are already right is not touched.
#ifndef SPVGEN_OUTPUT_OUTPUT_H
#define SPVGEN_OUTPUT_OUTPUT_H

#include "base/diag.h"
#include "base/map.h"
#include "os/os.h"
#include "workspace/options.h"

typedef struct OutputOwner {
    OutputRule rule;
    const char *registry;
    StringList
        sources; // the operands and the shaders' files, which tell a rebuild from another job
} OutputOwner;

typedef struct OutputFile {
    const char *name; // below the directory; it may have folders
    Hash hash;
    Hash found;      // of the file that was there, if it `existed`
    bool existed;    // the directory had a file of this name
    bool staged;     // its bytes are new
    bool is_damaged; // somebody changed it since these same bytes were written
} OutputFile;

typedef struct Output {
    const char *directory;
    const char *staging;
    bool had_cache;   // before this run
    bool was_refused; // it holds somebody else's files
    OsDirectoryLock *lock;
    OsMutex *mutex;
    Arena arena;
    VEC(OutputFile) files;
    Map names;
    Diags failures;
    Diags remarks; // about this run alone, so not to be repeated when it is up to date

    // The plan
    const char *list_name; // or NULL
    Str list;
    Str interim_list; // of both old and new files, which stands in until all is done
    StringList obsolete;

    size_t written;
    size_t removed;
} Output;

typedef struct ReadFiles ReadFiles;

// Creates the directory, waits for other runs to leave it, and clears what a killed one left.
bool output_open(Output *output, const char *directory, Diags *diags);
// An EmitWrite whose context is the Output.
void output_add(void *context, const char *name, Str content);
// The EmitKeep that goes with it.
bool output_keep(void *context, const char *name, Hash content);
// Decides what publishing would replace and remove, and fails if that would lose anything.
bool output_plan(Output *output, const OutputOwner *owner, ReadFiles *inputs, Diags *diags);
bool output_publish(Output *output, Diags *diags); // after output_plan()
void output_close(Output *output, Diags *diags);

// Whether the file exists with that content. If it cannot be read, errno says why.
bool file_has_hash(const char *path, Hash hash);

#endif
