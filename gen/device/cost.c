#include "device/cost.h"

#include "base/exchange.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/path.h"
#include "emit/tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RESULT_FORMAT = 1, // of a child's answer, as the cache keeps it
    OPENING_SECONDS = 60,
};

const char *const figure_names[FIGURE_COUNT] = {"registers", "spills", "instructions", "occupancy"};

// The statistics that make up each figure. Where a driver has several, they are added.
static const struct {
    Figure figure;
    const char *name;
} figure_sources[] = {
    // Adreno. A spill and a local array that stays in memory are both stores to private memory.
    {REGISTERS, "Registers used"},
    {SPILLS, "STP Count"},
    {INSTRUCTIONS, "Instruction Count"},
    {OCCUPANCY, "Max Waves Per Core"},
    // AMD
    {REGISTERS, "VGPRs"},
    {SPILLS, "Spilled VGPRs"},
    {SPILLS, "Spilled SGPRs"},
    {INSTRUCTIONS, "Instructions"},
    {OCCUPANCY, "Subgroups per SIMD"},
    // NVIDIA, under Mesa and under its own driver
    {REGISTERS, "Number of GPRs"},
    {SPILLS, "Spills to memory"},
    {INSTRUCTIONS, "Instruction count"},
    {OCCUPANCY, "Max warps/SM"},
    {REGISTERS, "Register Count"},
    // Apple and Mali
    {REGISTERS, "GPRs"},
    {SPILLS, "Spills"},
    {OCCUPANCY, "Threads"},
};

// The drivers

static const char install_script[] = {
#include "install_drivers.inc"
    '\0'};

const char *cost_drivers_directory(Arena *arena) {
    const char *named = os_environment("SPVGEN_DRIVERS");
    return named && named[0] ? os_absolute_path(arena, named)
                             : os_user_cache_directory(arena, "spvgen-drivers");
}

void cost_install_drivers(Arena *arena, Diags *diags) {
    const char *directory = cost_drivers_directory(arena);
    if (!directory) {
        diag_error(diags, NO_LOC, "there is no home for the drivers; name one in SPVGEN_DRIVERS");
        return;
    }
    os_become((const char *[]){"/bin/sh", "-c", install_script, "spvgen", directory, NULL});
    diag_error(diags, NO_LOC, "the drivers are for Linux: cannot run /bin/sh: %s", os_error_text());
}

// The script that runs a program with that GPU as its device, or NULL.
static const char *find_launcher(Arena *arena, const char *gpu) {
    const char *directory = strpbrk(gpu, "/\\") ? NULL : cost_drivers_directory(arena);
    return directory ? os_find_program(arena, path_join(arena, directory, gpu)) : NULL;
}

bool gpu_is_installed(const char *gpu) {
    Arena arena = {0};
    const bool is_installed = find_launcher(&arena, gpu) != NULL;
    arena_free(&arena);
    return is_installed;
}

// Mesa's "Turnip Adreno (TM) 740" is Qualcomm's "Adreno (TM) 740".
const char *gpu_of_profile(const Profile *profile) {
    const char *device = profile->device_name;
    for (const BuiltInProfile *row = built_in_profiles; device && row->name; row++) {
        const Str known = str_from(row->device_name ? row->device_name : "");
        if (known.len > 0 && (str_is(known, device) || (str_starts_with(known, "Turnip ") &&
                                                        str_is(str_skip(known, 7), device)))) {
            return row->name;
        }
    }
    return NULL;
}

// Children

struct GpuCompiler {
    Arena arena;
    const char *launcher; // or NULL
    Str opening;          // each child's first request
    const char *device;
    const char *driver;
    Hash identity; // of all that decides a result, but for the pipeline
    OsMutex *mutex;
    VEC(OsChild *) idle;
};

typedef struct Patience {
    uint64_t until_ns;
    struct Measuring *measuring; // which may be cancelled; or NULL
} Patience;

static bool is_cancelled(struct Measuring *measuring);

static bool runs_out(void *context) {
    const Patience *patience = context;
    return os_clock_ns() >= patience->until_ns ||
           (patience->measuring && is_cancelled(patience->measuring));
}

static Patience patience_for(unsigned seconds, struct Measuring *measuring) {
    return (Patience){os_clock_ns() + seconds * UINT64_C(1000000000), measuring};
}

// Its last lines, as one.
static const char *last_words(Arena *arena, Str printed) {
    enum { MOST = 300 };
    printed = str_trim(printed);
    char *words = str_copy(arena, str_skip(printed, printed.len > MOST ? printed.len - MOST : 0));
    for (char *c = words; *c; c++) {
        if (*c == '\n') {
            *c = ' ';
        }
    }
    return words[0] ? words : "the driver's process was ended";
}

// A child with its device open, whose description is then in `hello`. Or NULL, and why.
static OsChild *start_child(const GpuCompiler *compiler, Arena *arena, RecordReader *hello,
                            const char **problem) {
    OsChild *child = os_child_start(compiler->launcher, COST_CHILD_ARGUMENT);
    if (!child) {
        *problem = str_format(arena, "cannot start a process: %s", os_error_text());
        return NULL;
    }
    exchange_ask(child, compiler->opening);
    Patience patience = patience_for(OPENING_SECONDS, NULL);
    *problem = exchange_await(child, runs_out, &patience, arena, &hello->rest)
                   ? record_read_text(hello)
                   : last_words(arena, hello->rest);
    os_child_end(*problem ? child : NULL);
    return *problem ? NULL : child;
}

static OsChild *take_idle_child(GpuCompiler *compiler) {
    os_mutex_lock(compiler->mutex);
    OsChild *child = compiler->idle.count ? compiler->idle.items[--compiler->idle.count] : NULL;
    os_mutex_unlock(compiler->mutex);
    return child;
}

static void give_back(GpuCompiler *compiler, OsChild *child) {
    os_mutex_lock(compiler->mutex);
    VEC_PUSH(&compiler->arena, &compiler->idle, child);
    os_mutex_unlock(compiler->mutex);
}

static void report_missing(Arena *arena, const char *gpu, Diags *diags) {
    Diag *diag =
        diag_error(diags, NO_LOC,
                   "Mesa's compiler for %s is not installed; run '" COST_INSTALL_COMMAND "'", gpu);
    const char *directory = cost_drivers_directory(arena);
    diag_note(diags, diag, NO_LOC, "that puts it in %s, and needs no root%s",
              directory ? directory : "$SPVGEN_DRIVERS",
              str_starts_with(str_from(gpu), "mali-") ? "; Mali's is only for Arm computers" : "");
}

GpuCompiler *gpu_compiler_open(GpuRequest request, Diags *diags) {
    GpuCompiler *compiler = heap_resize(NULL, sizeof *compiler);
    *compiler = (GpuCompiler){.mutex = os_mutex_create()};
    Arena *arena = &compiler->arena;
    compiler->launcher = request.gpu ? find_launcher(arena, request.gpu) : NULL;
    const bool is_missing = request.gpu && !compiler->launcher;
    // Before 26.2, the system's own AMD driver can stand in for any family, and names it.
    const char *family = is_missing && str_starts_with(str_from(request.gpu), "amd-")
                             ? request.gpu + strlen("amd-")
                             : NULL;
    Buf opening = {0};
    record_add_text(&opening, family ? family : request.gpu ? "0" : request.device);
    record_add_text(&opening, family);
    record_add_int(&opening, request.with_code);
    compiler->opening = buf_finish(&opening, arena);

    RecordReader hello = {0};
    const char *problem = NULL;
    OsChild *child = !is_missing || family ? start_child(compiler, arena, &hello, &problem) : NULL;
    if (!child) {
        if (is_missing) {
            report_missing(arena, request.gpu, diags);
        } else if (compiler->launcher) {
            diag_note(diags,
                      diag_error(diags, FILE_LOC(compiler->launcher), "cannot open its driver: %s",
                                 problem),
                      NO_LOC, "'" COST_INSTALL_COMMAND "' installs the drivers anew");
        } else {
            diag_error(diags, NO_LOC, "cannot open a Vulkan device: %s", problem);
        }
        gpu_compiler_close(compiler);
        return NULL;
    }
    give_back(compiler, child);
    compiler->device = record_read_text(&hello);
    compiler->driver = record_read_text(&hello);
    compiler->identity = record_read_hash(&hello);
    Hash script = {0};
    (void)(compiler->launcher && os_hash_file(compiler->launcher, &script));
    hash_add(&compiler->identity, script);
    hash_add(&compiler->identity, toolchain_program_hash());
    hash_add_int(&compiler->identity, request.with_code);
    hash_add_int(&compiler->identity, RESULT_FORMAT);
    return compiler;
}

void gpu_compiler_close(GpuCompiler *compiler) {
    if (compiler) {
        for (size_t i = 0; i < compiler->idle.count; i++) {
            os_child_end(compiler->idle.items[i]);
        }
        os_mutex_destroy(compiler->mutex);
        arena_free(&compiler->arena);
        free(compiler);
    }
}

const char *gpu_compiler_device(const GpuCompiler *compiler) {
    return compiler->device;
}

const char *gpu_compiler_driver(const GpuCompiler *compiler) {
    return compiler->driver;
}

// Measuring

PipelineCost cost_of_pipeline(Arena *arena, const Profile *profile, const Shader *shader,
                              Constants constants) {
    PipelineCost cost = {.shader = shader,
                         .constants = constants,
                         .constants_text = constants_text(arena, shader, &constants),
                         .figures = {NO_FIGURE, NO_FIGURE, NO_FIGURE, NO_FIGURE}};
    const Misfits misfits =
        profile ? pipeline_misfits(arena, profile, shader, &constants) : (Misfits){0};
    if (misfits.count > 0) {
        cost.state = COST_UNSUPPORTED;
        cost.reason = misfits.items[0].text;
    }
    return cost;
}

void costs_add_unit(Arena *arena, Costs *costs, const Profile *profile, const ConstantsFiles *files,
                    const Unit *unit, Diags *diags) {
    const Shader *shader = &unit->shader;
    if (!shader->reflection || shader->reflection->stage != SPVGEN_STAGE_COMPUTE) {
        return;
    }
    const char *outer = diags->variant;
    diags->variant = unit->variant->name;
    const ConstantsList pipelines = shader_constants(arena, files, shader, diags);
    diags->variant = outer;
    for (size_t i = 0; i < pipelines.count; i++) {
        VEC_PUSH(arena, costs, cost_of_pipeline(arena, profile, shader, pipelines.items[i]));
    }
}

typedef struct Measuring {
    GpuCompiler *compiler;
    Cache *cache;
    OsLimits limits;
    Costs *costs;
    OsMutex *mutex; // for the rest
    Arena *arena;
    Observer observer;
    size_t done;
    bool cancelled;
} Measuring;

static bool is_cancelled(Measuring *measuring) {
    const Observer *observer = &measuring->observer;
    os_mutex_lock(measuring->mutex);
    const bool cancelled = measuring->cancelled =
        measuring->cancelled ||
        (observer->is_cancelled && observer->is_cancelled(observer->context));
    os_mutex_unlock(measuring->mutex);
    return cancelled;
}

// The shader as a registry would hold it, and the constants. The cache's key is the hash of these
// bytes, so it misses nothing that the driver sees.
static void write_request(Buf *request, const PipelineCost *cost) {
    const Spirv module = cost->shader->module;
    Tables tables = {0};
    const uint32_t record = tables_add_shader(&tables, cost->shader);
    record_add_str(request, (Str){(const char *)module.words, module.count * sizeof(uint32_t)});
    record_add_str(request, buf_str(&tables.records.bytes));
    record_add_str(request, buf_str(&tables.strings.bytes));
    record_add_int(request, record);
    record_add_int(request, cost->constants.values.count);
    for (size_t i = 0; i < cost->constants.values.count; i++) {
        record_add_int(request, cost->constants.values.items[i].id);
        record_add_int(request, cost->constants.values.items[i].bits);
    }
    tables_free(&tables);
}

static Str failure(Arena *arena, CostState state, const char *reason) {
    Buf result = {0};
    record_add_int(&result, state);
    record_add_text(&result, reason);
    return buf_finish(&result, arena);
}

// True if the result is worth keeping: a slow machine, a lack of memory or a kill may not recur.
static bool ask_driver(Measuring *measuring, Str request, bool in_new_child, Arena *arena,
                       Str *result) {
    OsChild *child = in_new_child ? NULL : take_idle_child(measuring->compiler);
    const bool is_new = !child;
    const char *problem = NULL;
    child = child ? child : start_child(measuring->compiler, arena, &(RecordReader){0}, &problem);
    if (!child) {
        *result = failure(arena, COST_FAILED, problem);
        return false;
    }
    exchange_ask(child, request);
    Patience patience = patience_for(measuring->limits.cpu_seconds, measuring);
    if (exchange_await(child, runs_out, &patience, arena, result)) {
        give_back(measuring->compiler, child);
        return record_read_int(&(RecordReader){.rest = *result}) != COST_FAILED;
    }
    const bool gave_up = runs_out(&patience);
    os_child_end(child);
    if (gave_up) {
        *result = failure(
            arena, is_cancelled(measuring) ? COST_UNKNOWN : COST_TIMED_OUT,
            str_format(arena, "the driver passed %s", time_limit_text(arena, measuring->limits)));
        return false;
    }
    if (!is_new) { // an earlier pipeline may have done the damage
        return ask_driver(measuring, request, true, arena, result);
    }
    const bool crashed = str_contains(*result, COST_CRASH_WORDS);
    *result = failure(arena, COST_CRASHED, last_words(arena, *result));
    return crashed;
}

static void add_to_figures(PipelineCost *cost, Statistic statistic) {
    for (size_t i = 0; i < COUNT_OF(figure_sources); i++) {
        if (strcmp(figure_sources[i].name, statistic.name) == 0) {
            int64_t *figure = &cost->figures[figure_sources[i].figure];
            *figure = (*figure == NO_FIGURE ? 0 : *figure) + strtoll(statistic.value, NULL, 10);
        }
    }
}

static void read_result(Arena *arena, Str result, PipelineCost *cost) {
    RecordReader reader = {.rest = {str_copy(arena, result), result.len}};
    cost->state = (CostState)record_read_int(&reader);
    if (cost->state != COST_COMPILED) {
        cost->reason = record_read_text(&reader);
        return;
    }
    for (size_t count = record_read_count(&reader); count > 0; count--) {
        Statistic statistic = {.name = record_read_text(&reader)};
        statistic.value = record_read_text(&reader);
        VEC_PUSH(arena, &cost->statistics, statistic);
        add_to_figures(cost, statistic);
    }
    cost->code = record_read_text(&reader);
}

static void measure_one(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)worker;
    Measuring *measuring = context;
    PipelineCost *cost = &measuring->costs->items[index];
    if (cost->state != COST_UNKNOWN) {
        return;
    }
    Buf request = {0};
    write_request(&request, cost);
    Hash key = measuring->compiler->identity;
    hash_add_str(&key, buf_str(&request));
    Str result = failure(scratch, COST_UNKNOWN, "cancelled");
    if (!cache_get(measuring->cache, scratch, key, &result) && !is_cancelled(measuring) &&
        ask_driver(measuring, buf_str(&request), false, scratch, &result)) {
        cache_put(measuring->cache, key, result);
    }
    buf_free(&request);

    os_mutex_lock(measuring->mutex);
    read_result(measuring->arena, result, cost);
    if (measuring->observer.progress) {
        measuring->observer.progress(measuring->observer.context, ++measuring->done,
                                     measuring->costs->count, cost->shader->variant->name);
    }
    os_mutex_unlock(measuring->mutex);
}

void costs_measure(Arena *arena, Costs *costs, GpuCompiler *compiler, Workspace *workspace,
                   const Observer *observer) {
    const Toolchain *toolchain = workspace_toolchain(workspace);
    Measuring measuring = {.compiler = compiler,
                           .cache = toolchain->cache,
                           .limits = watchdog_limits(toolchain->watchdog),
                           .costs = costs,
                           .mutex = os_mutex_create(),
                           .arena = arena,
                           .observer = observer ? *observer : (Observer){0}};
    parallel_for(workspace->options->jobs, costs->count, measure_one, &measuring);
    os_mutex_destroy(measuring.mutex);
}

// Results

static int compare_costs(const void *left, const void *right) {
    const PipelineCost *a = left;
    const PipelineCost *b = right;
    static const int ranks[] = {
        [COST_COMPILED] = 1, [COST_FAILED] = 2, [COST_TIMED_OUT] = 2, [COST_CRASHED] = 2};
    const int64_t differences[] = {
        ranks[b->state] - ranks[a->state],
        b->figures[SPILLS] - a->figures[SPILLS],
        a->figures[OCCUPANCY] - b->figures[OCCUPANCY],
        b->figures[REGISTERS] - a->figures[REGISTERS],
        b->figures[INSTRUCTIONS] - a->figures[INSTRUCTIONS],
        strcmp(a->shader->variant->name, b->shader->variant->name),
    };
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i] != 0) {
            return differences[i] < 0 ? -1 : 1;
        }
    }
    return strcmp(a->constants_text, b->constants_text);
}

void costs_sort_worst_first(Costs *costs) {
    if (costs->count > 0) {
        qsort(costs->items, costs->count, sizeof *costs->items, compare_costs);
    }
}

const char *cost_state_name(CostState state) {
    static const char *const names[] = {"unknown", "compiled", "unsupported",
                                        "failed",  "crashed",  "timed-out"};
    return names[state];
}

const char *cost_label(Arena *arena, const PipelineCost *cost) {
    const char *name = cost->shader->variant->name;
    return cost->constants_text[0] ? str_format(arena, "%s (%s)", name, cost->constants_text)
                                   : name;
}

const char *cost_summary(Arena *arena, const PipelineCost *cost) {
    if (cost->state != COST_COMPILED) {
        return cost->reason;
    }
    Buf text = {0};
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (cost->figures[figure] != NO_FIGURE) {
            buf_printf(&text, "%s%s %" PRId64, text.len ? ", " : "", figure_names[figure],
                       cost->figures[figure]);
        }
    }
    return buf_finish(&text, arena).ptr;
}

const char *cost_constants_json(Arena *arena, const PipelineCost *cost) {
    const Datum constants = constants_datum(arena, cost->shader, &cost->constants);
    Buf text = {0};
    datum_print_json(&text, &constants);
    return buf_finish(&text, arena).ptr;
}

void cost_add_json(Buf *out, const PipelineCost *cost) {
    json_text(out, "status", cost_state_name(cost->state));
    json_text(out, "reason", cost->reason);
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (cost->figures[figure] == NO_FIGURE) {
            json_null(out, figure_names[figure]);
        } else {
            json_int(out, figure_names[figure], cost->figures[figure]);
        }
    }
}
