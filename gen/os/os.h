// The only calls to the operating system. Paths and arguments are UTF-8 everywhere.
// A function that returns false or NULL leaves the reason in errno; see os_error_text().
#ifndef SPVGEN_OS_H
#define SPVGEN_OS_H

#include "base/arena.h"
#include "base/hash.h"
#include "base/str.h"

#include <stdio.h>

// The process

// Only main() calls this, and first. Makes the standard streams binary and `argv` UTF-8, notes an
// inherited jobserver before any other file is opened, and takes over the signals that end a
// process, so that make gets its tokens back and a guarded crash becomes a message.
void os_start(int *argc, char ***argv);
// Returns make's tokens, prints `message` to standard error and ends with status 1, whatever other
// threads are doing. Only the command line calls it; other code calls fatal() in base/diag.h.
_Noreturn void os_exit_now(const char *message);
// A new stream for what has been the standard output. Whatever else is printed there, as by a
// library, goes to the standard error from now on.
FILE *os_take_standard_output(void);
const char *os_error_text(void);
const char *os_environment(const char *name); // NULL when unset
// For the programs that this one starts, while it has one thread. NULL unsets it.
bool os_set_environment(const char *name, const char *value);
uint64_t os_process_id(void);
uint64_t os_clock_ns(void);             // monotonic
uint64_t os_thread_cpu_ns(void);        // CPU time of the calling thread
uint64_t os_process_cpu_ns(void);       // CPU time of all threads
int64_t os_unix_time(void);             // seconds
unsigned os_terminal_width(int stream); // 1 or 2; 0 when it is no terminal
// Addresses that cost no memory yet, on huge pages if possible. Never given back.
void *os_reserve_memory(size_t size);
bool os_commit_memory(void *reserved, size_t size);   // before that part is first touched
void os_prefer_huge_pages(void *memory, size_t size); // only a hint
size_t os_allocation_size(void *from_malloc);
// Passes on bytes that identify the executable, and then each loaded library whose file name
// contains one of `names`.
typedef void OsBytesVisitor(void *context, Str bytes);
bool os_identify_program(const char *const *names, size_t name_count, OsBytesVisitor *visit,
                         void *context);

// The paths of those same files. The executable's comes first, and has no links.
bool os_program_files(Arena *arena, const char *const *names, size_t name_count, StringList *paths);

// Loads a shared library for good. NULL if the system cannot find or load it.
typedef struct OsLibrary OsLibrary;
typedef void OsFunction(void);
OsLibrary *os_library_open(const char *file_name);
OsFunction *os_library_function(OsLibrary *library, const char *name); // NULL when absent

// Files

typedef enum OsFileKind { OS_MISSING, OS_FILE, OS_DIRECTORY, OS_OTHER } OsFileKind;

typedef struct OsFileInfo {
    OsFileKind kind; // links are followed
    uint64_t size;
    int64_t modified; // as os_unix_time()
    uint64_t device;  // with `inode`, the same for every path to one file
    uint64_t inode;   // some file systems repeat it: to be sure, compare os_real_path()
} OsFileInfo;

typedef struct OsEntry {
    const char *name;
    OsFileKind kind; // links are followed; a dangling one is OS_MISSING
    bool is_link;
} OsEntry;
typedef VEC(OsEntry) OsEntries;

bool os_file_info(const char *path, OsFileInfo *info);
// Reads a regular file into 8-aligned memory and adds a NUL. Past `max_size`, fails with EFBIG.
// `info` may be NULL.
bool os_read_file(Arena *arena, const char *path, size_t max_size, Str *bytes, OsFileInfo *info);
// Fills `bytes` from that place in the file. Fails with EINVAL if the file ends sooner.
bool os_read_part(const char *path, uint64_t offset, void *bytes, size_t size);
// Changes when the file is written or replaced, even if its size and date are put back.
bool os_file_stamp(const char *path, Hash *stamp);
bool os_hash_file(const char *path, Hash *hash);
// Creates or truncates. Not atomic: see os_replace_file().
bool os_write_file(const char *path, const Str *parts, size_t part_count);
bool os_rename(const char *from, const char *to); // atomically replaces `to`
bool os_remove_file(const char *path);
bool os_remove_directory(const char *path); // which must be empty
bool os_touch(const char *path);            // sets the time of an existing file to now
bool os_make_directory(const char *path);   // fails with EEXIST, or ENOENT without its parent
bool os_list_directory(Arena *arena, const char *path, OsEntries *entries); // in no order
char *os_current_directory(Arena *arena);
char *os_real_path(Arena *arena, const char *path); // absolute and without links; it must exist
char *os_make_temporary_directory(Arena *arena);    // new and private

// The directory `name` in this user's place for caches, which this creates and closes to others.
// NULL if there is no such place, or it is read-only or somebody else's.
char *os_user_cache_directory(Arena *arena, const char *name);

// A file that is kept open for many calls like os_read_part(), from any thread.
typedef struct OsReader OsReader;
OsReader *os_reader_open(const char *path);
bool os_reader_read(OsReader *reader, uint64_t offset, void *bytes, size_t size);
void os_reader_close(OsReader *reader); // which may be NULL

// A file that others may read, but that only its holder writes. Death releases it.
typedef struct OsHeldFile OsHeldFile;
// With `create`, the file must be new. Without, it must exist and have no holder; this never waits.
OsHeldFile *os_hold_file(const char *path, bool create);
bool os_write_part(OsHeldFile *file, uint64_t offset, Str bytes);
void os_release_file(OsHeldFile *file);

// Waits until no other process holds the directory. Death releases it. NULL where the file system
// has no locks.
typedef struct OsDirectoryLock OsDirectoryLock;
OsDirectoryLock *os_lock_directory(const char *path);
void os_unlock_directory(OsDirectoryLock *lock);

// Built on the calls above, the same on every system

char *os_absolute_path(Arena *arena, const char *path);
bool os_make_directories(const char *path); // with its parents; it may exist
// Writes a temporary file beside `path` and renames it, so readers see the old or the new.
bool os_replace_file(const char *path, const Str *parts, size_t part_count);
void os_remove_tree(const char *path);           // never follows a link
bool os_remove_flat_directory(const char *path); // and the files directly in it

// Text

// `text` is NUL-terminated. After EILSEQ it has what came before the fault, if the system tells.
bool os_utf16_to_utf8(Arena *arena, Str bytes, bool big_endian, Str *text);

// Threads

typedef struct OsThread OsThread;
typedef struct OsMutex OsMutex;
typedef struct OsCondition OsCondition;

OsThread *os_thread_start(void (*run)(void *), void *argument, size_t stack_size);
void os_thread_join(OsThread *thread);
// Writing to a closed socket then fails, and does not end the process.
void os_ignore_broken_pipes_on_this_thread(void);
OsMutex *os_mutex_create(void);
void os_mutex_lock(OsMutex *mutex);
void os_mutex_unlock(OsMutex *mutex);
void os_mutex_destroy(OsMutex *mutex);
OsCondition *os_condition_create(void);
// Unlocks `mutex` until woken, or for about `timeout_ms`. It may also return for no reason.
void os_condition_wait(OsCondition *condition, OsMutex *mutex, unsigned timeout_ms);
void os_condition_wake_all(OsCondition *condition);
void os_condition_destroy(OsCondition *condition);
unsigned os_cpu_count(void); // within the affinity mask and any cgroup quota; at least 1

// make's jobserver. Without one, acquiring always succeeds. Waits up to `timeout_ms`.
bool os_job_token_acquire(unsigned timeout_ms, int *token);
void os_job_token_release(int token);
Str os_jobserver_address(void); // as MAKEFLAGS gives it; empty without one

// Until the guard ends, the handlers of os_start() answer a crash or stack overflow on this thread
// with os_exit_now(message). The message must stay valid.
void os_crash_guard_begin(const char *message);
void os_crash_guard_end(void);
// The same for every thread with no guard of its own, as a driver's are. NULL ends it.
void os_crash_guard_all_threads(const char *message);

// Other programs

// Resolves a bare name through PATH. NULL if there is no such program.
char *os_find_program(Arena *arena, const char *name);
// Runs the NULL-terminated `arguments` in `directory` (NULL: here), with no shell, and appends
// both its streams to `output`. `status` is negative if it crashed. False if it did not start.
bool os_run(const char *const *arguments, const char *directory, Buf *output, int *status);

// Ends this process as that program ends, which gets its streams. Returns only if it cannot start.
void os_become(const char *const *arguments);

// What a program and those that it starts may use, each. Zero is no limit.
typedef struct OsLimits {
    uint64_t memory_bytes; // past it, allocations fail, or it ends with OS_STATUS_OUT_OF_MEMORY
    unsigned cpu_seconds;  // past it, the program ends with OS_STATUS_OUT_OF_TIME
} OsLimits;
enum { OS_STATUS_OUT_OF_TIME = -1000, OS_STATUS_OUT_OF_MEMORY = -1001 };
bool os_run_limited(const char *const *arguments, const char *directory, OsLimits limits,
                    Buf *output, int *status);

// This program, started again with one argument. Its standard input is what is written to it, and
// both its other streams are what is read. A `launcher` is started in its place, and is given this
// program's path and the argument; it may be NULL.
typedef struct OsChild OsChild;
OsChild *os_child_start(const char *launcher, const char *argument);
bool os_child_write(OsChild *child, Str bytes);
bool os_child_wait(OsChild *child, unsigned timeout_ms); // true if reading would not wait
bool os_child_read(OsChild *child, Buf *bytes);          // adds some; false once it has ended
void os_child_end(OsChild *child);                       // at once; may be NULL

// Watching

typedef struct OsWatch OsWatch;
OsWatch *os_watch_create(void);
void os_watch_add(OsWatch *watch, const char *directory); // not recursive; repeats are harmless
// True if something may have changed in a watched directory. Where the system sends no events,
// this is true after a short pause, and the caller finds out by looking.
bool os_watch_wait(OsWatch *watch, unsigned timeout_ms);
void os_watch_destroy(OsWatch *watch);

#endif
