// The one door through which sources enter. Each path is read from the disk once, so every stage
// of a run sees the same text, and the store knows everything that the run depends on.
#ifndef SPVGEN_SOURCE_STORE_H
#define SPVGEN_SOURCE_STORE_H

#include "base/diag.h"
#include "base/map.h"
#include "base/record.h"
#include "os/os.h"

typedef struct StoredFile {
    const char *path;   // as it was asked for
    Str text;           // from source_decode_plain(); a .spv file's bytes as they are, 8-aligned
    Hash hash;          // of `text`
    Hash place;         // which directory and name it has, however the path is spelt
    const Diags *fault; // why it has no text, or NULL
    bool is_absent;     // the fault is that no file has this path
} StoredFile;

typedef struct StoredDirectory {
    const char *path;
    OsEntries entries; // in the byte order of the paths below them
    const char *fault; // why it could not be listed, or NULL
} StoredDirectory;

Hash source_place(const char *path); // as StoredFile has it; the file need not exist

// Text that stands in for files on disk, or for files that are not saved yet. All zeros is none.
typedef struct UnsavedFiles {
    struct UnsavedFile *first;
} UnsavedFiles;

// Copies both. With a NULL `text.ptr`, the disk counts again.
void unsaved_files_set(UnsavedFiles *files, const char *path, Str text);
void unsaved_files_free(UnsavedFiles *files);

typedef struct SourceStore {
    const UnsavedFiles *unsaved; // may be set after opening

    // Everything asked for, found or not, in the order of asking. Read these only while no other
    // thread uses the store.
    VEC(const StoredFile *) files;
    VEC(const StoredDirectory *) directories;

    size_t sealed_files; // see source_store_seal()
    size_t sealed_directories;
    OsMutex *mutex;
    Arena arena;
    Map files_by_path;
    Map directories_by_path;
    Map real_directories; // by the path of each directory that a file was read in
    VEC(Diags *) faults;
    VEC(struct FileSlot *) all_files; // those too that a rewind took off the lists
    VEC(const StoredDirectory *) all_directories;
} SourceStore;

void source_store_open(SourceStore *store);
void source_store_close(SourceStore *store);

// These are thread-safe, never give NULL, and their results last until the store is closed.
const StoredFile *source_store_read(SourceStore *store, const char *path);
const StoredDirectory *source_store_list(SourceStore *store, const char *path);
// For a file that must exist and be UTF-8. Otherwise reports why, and gives empty text.
bool source_store_text(SourceStore *store, const char *path, Str *text, Diags *diags);
// What was read earlier, or NULL. Never goes to the disk.
const StoredFile *source_store_find(SourceStore *store, const char *path);
bool source_store_has(SourceStore *store, Hash place); // likewise

// Finding out that nothing has changed. A run reads some sources at once, and learns of the others
// (headers, the files that rules name) only by doing the work that it would like to skip.

// Ends the first group, and returns a hash of its files.
Hash source_store_seal(SourceStore *store);
// Writes down what was asked for since the seal, and the answers.
void source_store_record(const SourceStore *store, Buf *record);
// Asks again for all that a record lists. False if an answer differs.
bool source_store_replay(SourceStore *store, RecordReader *record);
// Asks `now`, a new store, what `then` was asked, up to the first answer that differs. True if none
// does. `now` keeps what it read, but its lists stay empty until it is asked again.
bool source_store_reread(const SourceStore *then, SourceStore *now);
// Gives the files of `store` the text that `now`, another store, finds, which ends all pointers
// into their old text. It does nothing, and is false, unless `may_replace` allows each difference
// and source_store_text() was never asked for that file. `only_unsaved` takes the disk for
// unchanged.
typedef bool TextJudge(const StoredFile *then, const StoredFile *now);
bool source_store_replace(SourceStore *store, SourceStore *now, bool only_unsaved,
                          TextJudge *may_replace);
// Whether the disk would now answer anything otherwise, as after a save during the run.
bool source_store_is_outdated(const SourceStore *store);
// Takes what was asked for since the seal off the lists, until it is asked for again.
void source_store_rewind(SourceStore *store);

#endif
