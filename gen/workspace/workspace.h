// The shaders of a project, and all that is known of them. Every command asks a workspace.
//
// It looks at the sources once, and answers from that snapshot until it is refreshed. What it has
// worked out is kept by the hash of what made it, so the next snapshot costs what has changed. The
// list of variants is kept too, after an edit of GLSL that cannot change it.
#ifndef SPVGEN_WORKSPACE_WORKSPACE_H
#define SPVGEN_WORKSPACE_WORKSPACE_H

#include "compile/compile.h"
#include "variants/run_inputs.h"
#include "workspace/options.h"

// How far to take the shaders. Each goal includes those above it.
typedef enum Goal {
    GOAL_NONE,
    GOAL_READ,     // the sources are in memory
    GOAL_LISTED,   // `variants` and `units` exist
    GOAL_EXPANDED, // each unit has its expansion, or has failed
    GOAL_COMPILED, // each shader has its module, or has failed, or was stopped by another's failure
} Goal;

typedef enum UnitState {
    UNIT_LISTED,
    UNIT_EXPANDED, // as far as a header goes
    UNIT_WAITING,  // for the front end
    UNIT_PARSED,   // the front end has passed it
    UNIT_COMPILED, // or left out, if it is optional
    UNIT_FAILED,
} UnitState;

// The one record of a shader or a header.
typedef struct Unit {
    const Variant *variant;
    UnitState state;
    Diags diags;
    Expansion expansion; // for plain GLSL, the source itself
    GlslFile file;       // the same, as the compiler sees it
    // Its settings, and each file that it asked for, found or not. They are there after a failure
    // too. `job.variant` is NULL if compiling never started.
    CompileJob job;
    StringList includes; // the source path of each file that it included
    Shader shader;       // `shader.variant` is NULL unless it is UNIT_COMPILED
    uint64_t compile_ns; // CPU time of both steps, whenever they ran
} Unit;

// All of it belongs to the present snapshot.
typedef struct Workspace {
    const Options *options; // once the sources are read, with what the project file adds
    Goal reached;
    Arena arena;
    Diags diags;         // those of the units too, in their order, once a stage has ended
    SourceStore sources; // every file and directory that has been read
    RunInputs inputs;
    Environment environment; // what rules and templates can use, beside their own variables
    Variants variants;       // the selected shaders and all headers
    Renders renders;
    Unit *units;    // one for each of `variants`
    bool cancelled; // the observer ended an update, so only a refresh makes sense now
    struct Snapshot *snapshot;
    struct Lasting *lasting;
} Workspace;

// For a caller that wants news during an update. Any function may be NULL. They are called one at
// a time, but `errors_found` alone is sure to be on the caller's thread.
typedef struct Observer {
    void (*progress)(void *context, size_t done, size_t total, const char *variant);
    // The errors so far, when there is more work to come.
    void (*errors_found)(void *context, Workspace *workspace, const Diags *errors);
    bool (*is_cancelled)(void *context);
    void *context;
    // The stages of this update pass over the shaders that it refuses, for the whole snapshot.
    bool (*wants)(void *context, const Variant *shader);
} Observer;

// Reads nothing yet. `options` must outlive it.
Workspace *workspace_open(const Options *options);
void workspace_close(Workspace *workspace); // may be NULL

// Gives a file this text, as an editor's unsaved buffer does; refresh to see it. With a NULL
// `text.ptr`, the disk counts again.
void workspace_set_text(Workspace *workspace, const char *path, Str text);
// Reads again all that the snapshot has read. If anything differs, or with `always`, this starts a
// new snapshot, which ends every pointer into the old one, and returns true.
bool workspace_refresh(Workspace *workspace, bool always);
// Starts a new snapshot, for a quick look at unsaved text. It takes the disk for unchanged, takes
// a changed shader only as far as UNIT_PARSED, and keeps nothing that it works out.
void workspace_begin_trial(Workspace *workspace);
// Does what is missing on the way to `goal`. False after any error, or if it was cancelled. A
// shader's failure stops only that shader. `observer` may be NULL.
bool workspace_update(Workspace *workspace, Goal goal, const Observer *observer);
// Finishes uploads, evicts, and reports trouble with the caches. Nothing more can be compiled in
// this snapshot.
void workspace_flush(Workspace *workspace);

// The shader or header of that name, or NULL.
const Unit *workspace_unit(const Workspace *workspace, const char *name);
// Whether any file that has been read has an #include line that may mean this one.
bool workspace_may_include(Workspace *workspace, const Variant *variant);
// The OUTPUT_ bits of what a build writes. They are complete once the variants are listed.
unsigned workspace_outputs(const Workspace *workspace);
// What an emitter gets, but for where to write. Units that failed are not in it.
EmitRequest workspace_emit_request(Workspace *workspace);

// Every file that was read or sought, by the path that was used.
StringList workspace_read_files(Workspace *workspace);

// These are for a snapshot that has been read.
Toolchain *workspace_toolchain(const Workspace *workspace);
// Of the options, the compiler and the sources that are read before anything is evaluated.
Hash workspace_request_hash(const Workspace *workspace);

#endif
