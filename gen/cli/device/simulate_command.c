// `simulate`: starts a program with the Vulkan loader pointed at the simulator's driver, and turns
// what the driver sends through driver/channel.h into diagnostics while the program runs.
//
// A module as shipped has no names or lines. Where it is one of the project's shaders, the driver
// gets that shader's twin to run in its place: the same source, unoptimised and with both.
#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/flags.h"
#include "cli/report.h"
#include "compile/messages.h"
#include "device/cases.h"
#include "driver/channel.h"
#include "os/foreground.h"

#include "base/json.h"
#include "base/path.h"

#include <inttypes.h>

static const Flag flag_shaders = {
    .name = "--shaders",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR",
    .help = "the sources of the program's modules, as for 'build'; may be repeated (default: "
            "./" PROJECT_FILE_NAME " if there is one)",
};

// A module that one of the project's shaders compiles to.
typedef struct Known {
    uint64_t fingerprint;
    const char *variant;
    Hash sources;
    bool is_answered;
} Known;

typedef struct Simulator {
    Invocation *invocation;
    Arena *arena;
    Options options;
    const char *directory;
    Map known; // by fingerprint
    Options twin_options;
    Workspace *twin; // of the variant that was last needed
    Map reported;    // by the kind and the places of a fault
    uint64_t records_read;
    size_t findings;
    bool has_failed;
} Simulator;

static const char *shared_path(const Simulator *sim, const char *name) {
    return path_join(sim->arena, sim->directory, name);
}

static Str key_of(const uint64_t *fingerprint) {
    return (Str){(const char *)fingerprint, sizeof *fingerprint};
}

// Sources

static Hash hash_sources(const Unit *unit) {
    Hash hash = {0};
    for (size_t i = 0; i < unit->job.includes.list.count; i++) {
        const GlslFile *file = unit->job.includes.list.items[i].file;
        hash_add(&hash, file ? file->hash : (Hash){0});
    }
    return hash;
}

// Sources that nobody named may be meant for other flags, so their errors stop nothing.
static bool learn_modules(Simulator *sim, bool were_named) {
    Workspace *workspace = NULL;
    if (!stages_run(sim->invocation, &sim->options, &workspace, GOAL_COMPILED) && were_named) {
        return stages_finish(sim->invocation, workspace, false) == EXIT_STATUS_OK;
    }
    for (size_t i = 0; workspace->units && i < workspace->variants.count; i++) {
        const Unit *unit = &workspace->units[i];
        const Shader *shader = &unit->shader;
        if (!shader->variant || shader->missing_extension || unit->variant->source->is_spirv) {
            continue;
        }
        Known *known = ARENA_NEW(sim->arena, Known);
        *known = (Known){.fingerprint = sim_fingerprint(shader->module.words, shader->module.count),
                         .variant = str_copy(sim->arena, str_from(unit->variant->name)),
                         .sources = hash_sources(unit)};
        if (!map_get(&sim->known, key_of(&known->fingerprint))) {
            map_put(sim->arena, &sim->known, key_of(&known->fingerprint), known);
        }
    }
    workspace_flush(workspace); // its warnings are for `build` to show
    workspace_close(workspace);
    return true;
}

// NULL if its sources have changed since the start. It lasts until another is opened.
static const Unit *open_twin(Simulator *sim, const Known *known) {
    if (!sim->twin || sim->twin_options.selection.names.items[0] != known->variant) {
        workspace_close(sim->twin);
        sim->twin_options = options_for_tracing(&sim->options);
        sim->twin_options.selection = (Selection){.optional = sim->options.selection.optional};
        VEC_PUSH(sim->arena, &sim->twin_options.selection.names, known->variant);
        sim->twin = workspace_open(&sim->twin_options);
        (void)workspace_update(sim->twin, GOAL_COMPILED, NULL);
        workspace_flush(sim->twin);
    }
    const Unit *unit = sim->twin->units ? workspace_unit(sim->twin, known->variant) : NULL;
    return unit && unit->shader.reflection && hash_equal(hash_sources(unit), known->sources) ? unit
                                                                                             : NULL;
}

static void answer(Simulator *sim, uint64_t module) {
    Known *known = map_get(&sim->known, key_of(&module));
    if (known && known->is_answered) {
        return;
    }
    const Unit *unit = known ? open_twin(sim, known) : NULL;
    const Spirv code = unit ? unit->shader.module : (Spirv){0};
    const Str twin = {unit ? (const char *)code.words : "", code.count * sizeof *code.words};
    const char *name = str_format(sim->arena, SIM_TWIN_FILE, (unsigned long long)module);
    const char *path = shared_path(sim, name);
    if (!os_replace_file(path, &twin, 1) && !os_replace_file(path, NULL, 0)) {
        fatal(str_format(sim->arena, "cannot write '%s': %s", path, os_error_text()));
    }
    if (known) {
        known->is_answered = true;
    }
}

// Reports

// Each variant and each process meets a fault again, with its own words and invocations.
static bool is_new_fault(Simulator *sim, const SimRecord *record, const Diag *diag) {
    Buf key = {0};
    if (record->kind == SIM_RECORD_ERROR) {
        buf_printf(&key, "%" PRIx64 " %s", record->module, diag->message);
    } else if (diag->loc.path) {
        const Loc other = diag->notes.count > 0 ? diag->notes.items[0].loc : NO_LOC;
        buf_printf(&key, "%d %s %s:%u %s:%u", (int)record->finding.kind, record->finding.variable,
                   diag->loc.path, diag->loc.line, other.path ? other.path : "", other.line);
    } else {
        buf_printf(&key, "%d %" PRIx64 " %u %u", (int)record->finding.kind, record->module,
                   record->finding.at.place.word, record->finding.other.place.word);
    }
    const Str text = buf_finish(&key, sim->arena);
    const bool is_new = !map_get(&sim->reported, text);
    map_put(sim->arena, &sim->reported, text, text.ptr);
    return is_new;
}

static void report(Simulator *sim, SimRecord *record) {
    const Known *known = map_get(&sim->known, key_of(&record->module));
    const Unit *twin = known && record->in_twin ? open_twin(sim, known) : NULL;
    const IncludeLog *includes = twin ? &twin->job.includes : NULL;
    SimFinding *finding = &record->finding;
    SimPlace *place = &finding->at.place;
    place->file = record->files[0][0] ? record->files[0] : NULL;
    finding->other.place.file = record->files[1][0] ? record->files[1] : NULL;
    Diags diags = {.variant = known ? known->variant : NULL};
    Diag *diag = record->kind == SIM_RECORD_FINDING
                     ? finding_report(finding, includes, &diags)
                     : diag_error(&diags,
                                  includes && place->file
                                      ? messages_locate(includes, place->file, place->line)
                                      : (Loc){place->file, place->line, 0},
                                  "%s", finding->message);
    if (is_new_fault(sim, record, diag)) {
        if (!diag->loc.path && !known && record->module) {
            diag_note(&diags, diag, NO_LOC,
                      "at word %u of module %016" PRIx64 "; to see the line, name its sources and "
                      "their flags with --shaders, or compile it with -g",
                      place->word, record->module);
        }
        const bool is_clean = report_diags(sim->invocation, &diags, twin ? sim->twin : NULL);
        sim->findings += !is_clean && record->kind == SIM_RECORD_FINDING;
        sim->has_failed |= !is_clean;
    }
    diags_free(&diags);
}

static void read_records(Simulator *sim, const char *path) {
    for (SimRecord record;
         os_read_part(path, sim->records_read * sizeof record, &record, sizeof record);
         sim->records_read++) {
        if (record.kind == SIM_RECORD_MODULE) {
            answer(sim, record.module);
        } else {
            report(sim, &record);
        }
    }
}

// Running

static const char *find_driver(Simulator *sim) {
    const char *program = os_real_path(sim->arena, "/proc/self/exe");
    const char *beside = path_directory(sim->arena, program ? program : "");
    const char *path = path_join(sim->arena, beside, SPVGEN_DRIVER_FROM_PROGRAM);
    const char *driver = os_real_path(sim->arena, path);
    if (!driver) {
        diag_error(&sim->invocation->diags, FILE_LOC(path),
                   "cannot find the simulator's driver, which is installed with spvgen: %s",
                   os_error_text());
    }
    return driver;
}

static bool prepare_directory(Simulator *sim, const char *driver) {
    Buf json = {0};
    json_begin_object(&json, NULL);
    json_text(&json, "file_format_version", "1.0.0");
    json_begin_object(&json, "ICD");
    json_text(&json, "library_path", driver);
    json_text(&json, "api_version", "1.3.0");
    json_end_object(&json);
    json_end_object(&json);
    const Str manifest = buf_finish(&json, sim->arena);
    sim->directory = os_make_temporary_directory(sim->arena);
    if (!sim->directory || !os_write_file(shared_path(sim, "icd.json"), &manifest, 1) ||
        !os_write_file(shared_path(sim, SIM_RECORDS_FILE), NULL, 0) ||
        !os_write_file(shared_path(sim, SIM_DISPATCHES_FILE), NULL, 0)) {
        diag_error(&sim->invocation->diags, NO_LOC, "cannot write temporary files: %s",
                   os_error_text());
        return false;
    }
    sim->directory = os_absolute_path(sim->arena, sim->directory);
    return true;
}

static StringList environment_changes(Simulator *sim, uint32_t subgroup_size) {
    Arena *arena = sim->arena;
    const char *manifest = shared_path(sim, "icd.json");
    const char *const changes[] = {
        str_format(arena, "VK_DRIVER_FILES=%s", manifest),
        str_format(arena, "VK_ICD_FILENAMES=%s", manifest), // its name in older loaders
        str_format(arena, SIM_DIRECTORY_VARIABLE "=%s", sim->directory),
        subgroup_size ? str_format(arena, SIM_SUBGROUP_VARIABLE "=%u", subgroup_size)
                      : SIM_SUBGROUP_VARIABLE,
        sim->known.count ? str_format(arena, SIM_SOURCES_VARIABLE "=%" PRIu64, os_process_id())
                         : SIM_SOURCES_VARIABLE,
        // These would choose another device.
        "VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE",
        "SPVGEN_DEVICE"};
    StringList list = {0};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        VEC_PUSH(arena, &list, changes[i]);
    }
    return list;
}

static void summarise(Simulator *sim, const char *program, int status) {
    Invocation *invocation = sim->invocation;
    OsFileInfo info = {0};
    (void)os_file_info(shared_path(sim, SIM_DISPATCHES_FILE), &info);
    if (status < 0) {
        diag_error(&invocation->diags, NO_LOC, "'%s' was ended by signal %d", program, -status);
    }
    if (info.size == 0) {
        diag_remark(&invocation->diags, NO_LOC,
                    "'%s' dispatched nothing on the simulator, so nothing was checked", program);
    } else if (!argument_given(invocation, &flag_quiet) && report_form(invocation) != REPORT_JSON) {
        Printer printer = printer_open(invocation, STANDARD_ERROR);
        printer_printf(&printer, "spvgen: simulated %" PRIu64 " dispatch%s, %zu finding%s\n",
                       info.size, info.size == 1 ? "" : "es", sim->findings, plural(sim->findings));
        printer_flush(&printer);
    }
}

static ExitStatus supervise(Simulator *sim, uint32_t subgroup_size) {
    enum { POLL_MS = 5 };
    StringList *words = &sim->invocation->operands;
    VEC_PUSH(sim->arena, words, NULL);
    if (!os_foreground_start(words->items, environment_changes(sim, subgroup_size))) {
        diag_error(&sim->invocation->diags, NO_LOC, "cannot run '%s': %s", words->items[0],
                   os_error_text());
        return EXIT_STATUS_FAILED;
    }
    const char *records = shared_path(sim, SIM_RECORDS_FILE);
    int status = 0;
    for (bool has_ended = false; !has_ended;) {
        has_ended = os_foreground_has_ended(POLL_MS, &status);
        read_records(sim, records);
    }
    summarise(sim, words->items[0], status);
    return sim->has_failed || status < 0 ? EXIT_STATUS_FAILED : (ExitStatus)status;
}

static ExitStatus run_simulate(Invocation *invocation) {
    Simulator sim = {.invocation = invocation,
                     .arena = &invocation->arena,
                     .options = options_from_arguments(invocation)};
    const char *size = argument_text(invocation, &flag_subgroup_size);
    uint32_t subgroup_size = 0;
    if (size && !subgroup_size_parse(flag_subgroup_size.name, size, &subgroup_size, NO_LOC,
                                     &invocation->diags)) {
        return EXIT_STATUS_USAGE;
    }
    if (invocation->operands.count == 0) {
        return usage_error(invocation, "'simulate' needs a program to run, after --");
    }
    StringList *sources = &sim.options.source.directories;
    *sources = argument_list(invocation, &flag_shaders);
    const bool were_named = sources->count > 0;
    OsFileInfo info;
    if (!were_named && os_file_info(PROJECT_FILE_NAME, &info)) {
        VEC_PUSH(sim.arena, sources, PROJECT_FILE_NAME);
    }
    const char *driver = find_driver(&sim);
    ExitStatus status = EXIT_STATUS_FAILED;
    if (driver && (sources->count == 0 || learn_modules(&sim, were_named)) &&
        prepare_directory(&sim, driver)) {
        status = supervise(&sim, subgroup_size);
    }
    if (sim.directory) {
        os_remove_tree(sim.directory);
    }
    workspace_close(sim.twin);
    return status;
}

static const FlagGroup simulate_flags = {"Simulating",
                                         FLAGS(&flag_subgroup_size, &flag_shaders, &flag_quiet)};

const Command simulate_command = {
    .name = "simulate",
    .summary = "run a Vulkan program on the simulator, which checks its shaders",
    .usages = WORDS("[--shaders DIR] [FLAGS] -- PROGRAM [ARGUMENT...]"),
    .description =
        "Runs an unchanged program with the simulator as its only Vulkan device, and reports each "
        "overrun, race, unwritten value, divergent barrier and undefined result in its compute "
        "shaders. Given the shaders' sources, and the flags that they were built with, it names "
        "the variant and the line. The status is 1 after a finding, and otherwise the program's.",
    .operand_kind = ARGUMENT_FILE,
    .groups = GROUPS(&simulate_flags, &selection_flags, &source_flags, &optimization_flags,
                     &compiler_option_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES(
        {"simulate --shaders shaders -- build/tests", "check a program's kernels"},
        {"simulate --subgroup-size 64 -- ctest", "check them as on a GPU with subgroups of 64"}),
    .runs_a_program = true,
    .run = run_simulate,
};
