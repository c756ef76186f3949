// What a GPU's own compiler makes of each pipeline. Drivers crash and hang, so they run in child
// processes: cost.c is the parent's side, and cost_child.c the other.
#ifndef SPVGEN_DEVICE_COST_H
#define SPVGEN_DEVICE_COST_H

#include "check/fit.h"

#define COST_CHILD_ARGUMENT "--cost-for-parent" // on which main() must call cost_serve()
#define COST_INSTALL_COMMAND "spvgen cost --install"

typedef enum CostState {
    COST_UNKNOWN, // not measured yet, or cancelled
    COST_COMPILED,
    COST_UNSUPPORTED, // the device or the backend lacks something, so the compiler never saw it
    COST_FAILED,
    COST_CRASHED,
    COST_TIMED_OUT,
} CostState;

// Each is in the driver's own unit. Only for occupancy is more better.
typedef enum Figure { REGISTERS, SPILLS, INSTRUCTIONS, OCCUPANCY, FIGURE_COUNT } Figure;
enum { NO_FIGURE = -1 };
extern const char *const figure_names[FIGURE_COUNT];

typedef struct Statistic {
    const char *name;
    const char *value; // as JSON
} Statistic;

typedef struct PipelineCost {
    const Shader *shader;
    Constants constants;
    const char *constants_text; // "BM = 64, BN = 32", or "" for the defaults

    CostState state;
    const char *reason; // unless it compiled
    int64_t figures[FIGURE_COUNT];
    VEC(Statistic) statistics;
    const char *code; // NULL unless it was asked for, and the driver has it
} PipelineCost;
typedef VEC(PipelineCost) Costs;

typedef struct GpuRequest {
    const char *gpu;    // "adreno-740", for Mesa's compiler; or NULL for a real device
    const char *device; // that device, as --device names it; may be NULL
    bool with_code;
} GpuRequest;

// A driver's compiler. Its children stay warm, so a command that stays alive should keep it.
typedef struct GpuCompiler GpuCompiler;

// NULL after an error, which names the command that installs the drivers if they are missing.
GpuCompiler *gpu_compiler_open(GpuRequest request, Diags *diags);
void gpu_compiler_close(GpuCompiler *compiler);               // may be NULL
const char *gpu_compiler_device(const GpuCompiler *compiler); // "Turnip Adreno (TM) 740"
const char *gpu_compiler_driver(const GpuCompiler *compiler); // with its version
// The GPU whose compiler stands for a profile: a built-in one, or the one that a file describes.
// NULL for a class of devices, and for a GPU that Mesa lacks.
const char *gpu_of_profile(const Profile *profile);
bool gpu_is_installed(const char *gpu); // which may be a user's own addition

// One that is yet to be measured, unless it does not fit `profile`, which may be NULL.
PipelineCost cost_of_pipeline(Arena *arena, const Profile *profile, const Shader *shader,
                              Constants constants);
// Adds that for each pipeline of a compiled unit, unless it is no compute shader.
void costs_add_unit(Arena *arena, Costs *costs, const Profile *profile, const ConstantsFiles *files,
                    const Unit *unit, Diags *diags);
// Fills in what is unknown, with the workspace's cache, cores and time limit, so call it before
// workspace_flush(). The observer, which may be NULL, sees the progress and can cancel it.
void costs_measure(Arena *arena, Costs *costs, GpuCompiler *compiler, Workspace *workspace,
                   const Observer *observer);
void costs_sort_worst_first(Costs *costs);

const char *cost_state_name(CostState state);                   // "timed-out"
const char *cost_label(Arena *arena, const PipelineCost *cost); // "matmul (BM = 64, BN = 32)"
// "registers 12, spills 0, instructions 310, occupancy 16", or why there are none.
const char *cost_summary(Arena *arena, const PipelineCost *cost);
const char *cost_constants_json(Arena *arena, const PipelineCost *cost);
void cost_add_json(Buf *out,
                   const PipelineCost *cost); // its state and figures, as keys of an open object

// Where the drivers are installed: $SPVGEN_DRIVERS, or else among the user's caches. May be NULL.
const char *cost_drivers_directory(Arena *arena);
// Becomes install_drivers.sh, so it returns only after an error.
void cost_install_drivers(Arena *arena, Diags *diags);

// The child's side. Its first request opens the device, and each further one is a pipeline.
#define COST_CRASH_WORDS "the driver crashed"
_Noreturn void cost_serve(void);

#endif
