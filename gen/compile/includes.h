// Resolving #include from memory, and remembering what was asked, so that a cache can ask again.
#ifndef SPVGEN_COMPILE_INCLUDES_H
#define SPVGEN_COMPILE_INCLUDES_H

#include "base/hash.h"
#include "source/glsl.h"
#include "template/preamble.h"
#include "variants/compiler_options.h"

enum {
    INCLUDE_DEPTH_LIMIT = 64,
    INCLUDE_COUNT_LIMIT = 20000, // #include lines carried out for one shader
};

// A file as the compiler sees it.
typedef struct GlslFile {
    const char *path;           // of what the author wrote
    const char *generated_name; // NULL for a file that is used as it lies on disk
    Str authored;
    const Expansion *expansion; // NULL when `text` is `authored`
    Str text;
    Hash hash;         // of `text`
    Hash place;        // on disk, however the path is spelt; zero for a generated file
    bool stands_alone; // as in SourceFile
    PreambleLines preamble;
    StringList outer_directories; // under DIALECT_GLSLANG: its includers', from the inside out
    const Diags *unusable;        // why it could not be read or expanded, or NULL
} GlslFile;

GlslFile glsl_file_make(const char *path, Str authored, const Expansion *expansion);

// One run's headers. Set up on one thread, then shared.
typedef struct IncludeSearch {
    SourceStore *store;
    StringList directories; // -I
    Dialect dialect;        // the tools look only on disk, and keep each spelling of a path
    Map flat;               // the files of the search directories, by <name>.<extension>
    Map shared_names;       // the flat names that several files would have
    Map templated;          // by their place: headers that use the template language
    OsMutex *mutex;
    Arena arena;
    Map on_disk;    // by path
    bool is_sealed; // it has no sources, only the answers that it was given
    Map sealed_answers;
    IncludeLines lines;
    Map digests;
} IncludeSearch;

void include_search_init(IncludeSearch *search, SourceStore *store, StringList directories);
// Adds a file of a search directory. `has_variants` says that a variant file has an entry for it.
void include_search_add(IncludeSearch *search, const Variant *variant, const GlslFile *file,
                        bool has_variants);
// Gives the answer to one #include line of one shader. `answer` may be NULL.
void include_search_seal(IncludeSearch *search, const GlslFile *shader, const GlslFile *includer,
                         const char *requested, bool quoted, const GlslFile *answer);
// Of the file's text. It is remembered, since most shaders share their headers.
Digest include_search_digest(IncludeSearch *search, const GlslFile *file);
void include_search_free(IncludeSearch *search);

// One distinct #include of one compilation, and its answer.
typedef struct Inclusion {
    size_t includer; // an index in the log
    const char *requested;
    bool quoted;
    const GlslFile *file; // NULL when not found
    const char *name;     // what the compiler calls it; independent of where the tree lies
    bool is_first_use;    // it found a file, and no earlier item found the same
} Inclusion;

// Item 0 is the shader itself.
typedef struct IncludeLog {
    IncludeSearch *search;
    Arena *arena;                 // for the list
    Arena *scratch;               // for the maps; once it is reset, only the list may be read
    const char *generated_prefix; // put before the names of generated files
    const char *path_root;        // if set, other files are named by their paths, from here
    VEC(Inclusion) list;
    // Each gives an index in the list.
    Map by_question; // includer, quotes and requested name
    Map by_name;
    Map by_file;
    Map by_content; // place and text
    size_t requests;
    const char *refusal; // set once a limit is passed
} IncludeLog;

void include_log_start(IncludeLog *log, const GlslFile *shader, const char *name);
// What the compiler calls the file, unless another has that name.
const char *include_log_name(const IncludeLog *log, const GlslFile *file, const char *requested);
// Returns the index of the answer.
size_t include_log_resolve(IncludeLog *log, size_t includer, const char *requested, bool quoted);
// Adds all that the shader may include to a log that has just been started: every #include line
// that can be reached, whether or not an #if skips it. False if they pass INCLUDE_COUNT_LIMIT.
bool include_log_walk(IncludeLog *log);
// Whether that walk sees this line of a file.
bool include_search_sees(IncludeSearch *search, const GlslFile *includer, const char *requested,
                         bool quoted);
// The first item with that name, or 0.
size_t include_log_find(const IncludeLog *log, Str name);
bool include_log_is_first_use(const IncludeLog *log, size_t index);
// NULL if the compiler may have the file, or else why not.
const char *include_log_admit(IncludeLog *log, size_t index, size_t depth);

#endif
