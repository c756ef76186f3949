// `simulate`: starts a program with the Vulkan loader pointed at the simulator's driver, and turns
// what the driver sends through driver/channel.h into diagnostics while the program runs.
//
// A module as shipped has no names or lines. Where it is one of the project's shaders, the driver
// gets that shader's twin to run in its place: the same source, unoptimised and with both.
#include "check/fit.h"
#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/flags.h"
#include "cli/report.h"
#include "compile/messages.h"
#include "device/cases.h"
#include "device/recording.h"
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

static const Flag flag_record = {
    .name = "--record",
    .kind = ARGUMENT_DIRECTORY,
    .value_name = "DIR",
    .help = "write there the shaders and constants that were used, and a case for each fault",
};
static const Flag flag_record_each = {
    .name = "--record-each",
    .kind = ARGUMENT_VARIANT,
    .value_name = "GLOB",
    .help = "also record each dispatch of these variants, with its results; may be repeated",
};
static const Flag flag_record_limit = {
    .name = "--record-limit",
    .kind = ARGUMENT_SIZE,
    .value_name = "SIZE",
    .help = "the most that the recorded cases and their data may take (default: 256M)",
};
enum { DEFAULT_RECORD_LIMIT = 256 << 20 };

// A module that one of the project's shaders compiles to.
typedef struct Known {
    uint64_t fingerprint;
    const char *variant;
    struct Known *next; // another variant with the same code, which the program may have named
    StringList build;   // its operands
    Hash sources;
    VEC(spvgen_spec_constant) constants; // without their names
    bool is_chosen;                      // by --record-each
    bool is_answered;
    bool is_said_unrecordable;
} Known;

typedef struct Simulator {
    Invocation *invocation;
    Arena *arena;
    Options options;
    const Profile *profile; // or NULL
    const char *directory;
    Map known; // by fingerprint
    VEC(const Known *) all_known;
    Options twin_options;
    Workspace *twin;     // of the variant that was last needed
    Map reported;        // by the kind and the places of a fault
    Map strangers;       // the modules of pipelines that are not known
    Recording recording; // its directory is NULL without --record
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

static void add_known(Simulator *sim, StringList build, const Unit *unit, bool is_chosen) {
    const Shader *shader = &unit->shader;
    Known *known = ARENA_NEW(sim->arena, Known);
    *known = (Known){.fingerprint = sim_fingerprint(shader->module.words, shader->module.count),
                     .variant = str_copy(sim->arena, str_from(unit->variant->name)),
                     .build = build,
                     .sources = hash_sources(unit),
                     .is_chosen = is_chosen};
    for (size_t i = 0; i < shader->reflection->spec_constants.count; i++) {
        VEC_PUSH(sim->arena, &known->constants, shader->reflection->spec_constants.items[i]);
        known->constants.items[i].name = NULL;
    }
    Known *first = map_get(&sim->known, key_of(&known->fingerprint));
    if (first && (first->is_chosen || !is_chosen)) {
        known->next = first->next;
        first->next = known;
    } else {
        known->next = first;
        map_put(sim->arena, &sim->known, key_of(&known->fingerprint), known);
    }
    VEC_PUSH(sim->arena, &sim->all_known, known);
}

// A program may link the registries of several builds, each with headers of its own. So each source
// is first tried alone. Returns NULL, and closes them all, unless each is a whole build.
static Workspace **open_separately(Simulator *sim) {
    const StringList sources = sim->options.source.directories;
    Workspace **all = ARENA_ARRAY(sim->arena, Workspace *, sources.count + 1);
    bool ok = true;
    for (size_t i = 0; ok && i < sources.count; i++) {
        Options *options = arena_copy(sim->arena, &sim->options, sizeof *options);
        options->source.directories = (StringList){&sources.items[i], 1, 1};
        ok = stages_run(sim->invocation, options, &all[i], GOAL_COMPILED);
    }
    for (size_t i = 0; !ok && all[i]; i++) {
        workspace_close(all[i]);
    }
    return ok ? all : NULL;
}

// Gives each build a mark for each variant. It is an error if a glob matches in none.
static bool mark_chosen(Simulator *sim, Workspace *const *builds, bool **marks) {
    const StringList globs = argument_list(sim->invocation, &flag_record_each);
    for (size_t k = 0; builds[k]; k++) {
        marks[k] = ARENA_ARRAY(sim->arena, bool, builds[k]->variants.count);
    }
    for (size_t i = 0; i < globs.count; i++) {
        const NamePattern pattern = {str_from(globs.items[i]), PATTERN_GLOB, NO_LOC,
                                     flag_record_each.name};
        Diags misses = {0};
        bool found = false;
        for (size_t k = 0; builds[k]; k++) {
            found |= name_pattern_mark(&pattern, &builds[k]->variants, marks[k], &misses);
        }
        if (!found) {
            diags_append(&sim->invocation->diags, &misses);
        }
        diags_free(&misses);
    }
    return sim->invocation->diags.error_count == 0;
}

// Sources that nobody named may be meant for other flags, so their errors stop nothing.
static bool learn_modules(Simulator *sim, bool are_needed) {
    const StringList sources = sim->options.source.directories;
    Workspace **separate = sources.count > 1 ? open_separately(sim) : NULL;
    Workspace *together[2] = {0};
    if (!separate && !stages_run(sim->invocation, &sim->options, together, GOAL_COMPILED) &&
        are_needed) {
        return stages_finish(sim->invocation, together[0], false) == EXIT_STATUS_OK;
    }
    Workspace **builds = separate ? separate : together;
    bool **is_chosen = ARENA_ARRAY(sim->arena, bool *, sources.count);
    const bool ok = mark_chosen(sim, builds, is_chosen);
    for (size_t k = 0; builds[k]; k++) {
        for (size_t i = 0; builds[k]->units && i < builds[k]->variants.count; i++) {
            if (builds[k]->units[i].shader.reflection) {
                add_known(sim, separate ? (StringList){&sources.items[k], 1, 1} : sources,
                          &builds[k]->units[i], is_chosen[k][i]);
            }
        }
        workspace_flush(builds[k]); // its warnings are for `build` to show
        workspace_close(builds[k]);
    }
    return ok;
}

// NULL if its sources have changed since the start. It lasts until another is opened.
static const Unit *open_twin(Simulator *sim, const Known *known) {
    if (!sim->twin || sim->twin_options.selection.names.items[0] != known->variant) {
        workspace_close(sim->twin);
        sim->twin_options = options_for_tracing(&sim->options);
        sim->twin_options.source.directories = known->build;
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
    const IncludeLog *includes =
        twin && !twin->variant->source->is_spirv ? &twin->job.includes : NULL;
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

// The driver offers no more than the profile has, but a program may make a pipeline that takes
// more. The module is judged as the program gave it, since some programs rewrite theirs.
static void judge_pipeline(Simulator *sim, uint64_t module, const Captured *pipeline,
                           Arena *arena) {
    Constants constants = {0};
    for (size_t i = 0; i < pipeline->head->constant_count; i++) {
        const SimConstant constant = pipeline->constants[i];
        VEC_PUSH(arena, &constants.values, (SpirvSpecialisation){constant.id, constant.bits});
    }
    const Misfits misfits =
        module_misfits(arena, sim->profile, pipeline->code, pipeline->entry_point, &constants,
                       pipeline->head->requires_subgroup_size ? pipeline->head->subgroup_size : 0);
    const Known *known = map_get(&sim->known, key_of(&module));
    for (size_t i = 0; i < misfits.count; i++) {
        const Misfit *misfit = &misfits.items[i];
        const char *key = str_format(arena, "%" PRIx64 " %s", module, misfit->cause);
        if (map_get(&sim->reported, str_from(key))) {
            continue;
        }
        map_put(sim->arena, &sim->reported, str_from(str_copy(sim->arena, str_from(key))), sim);
        const Unit *twin = known ? open_twin(sim, known) : NULL;
        Diags diags = {.variant = known ? known->variant : NULL};
        Diag *diag = diag_warning(&diags, "unsupported",
                                  twin ? misfit_locate(twin, misfit) : NO_LOC, "%s", misfit->text);
        if (!known) {
            diag_note(&diags, diag, NO_LOC,
                      "for module %016" PRIx64 "; to see its name, give its sources with --shaders",
                      module);
        }
        const bool is_clean = report_diags(sim->invocation, &diags, twin ? sim->twin : NULL);
        sim->findings += !is_clean;
        sim->has_failed |= !is_clean;
        diags_free(&diags);
    }
}

// Recording

static bool write_shared(const Simulator *sim, const char *name, Str bytes, Diags *diags) {
    const char *path = shared_path(sim, name);
    if (!os_replace_file(path, &bytes, 1)) {
        diag_error(diags, FILE_LOC(path), "cannot write this temporary file: %s", os_error_text());
        return false;
    }
    return true;
}

static bool publish_room(const Simulator *sim, Diags *diags) {
    return write_shared(sim, SIM_ROOM_FILE, key_of(&sim->recording.room), diags);
}

static bool start_recording(Simulator *sim) {
    Diags *diags = &sim->invocation->diags;
    bool ok = recording_open(&sim->recording, diags) && publish_room(sim, diags);
    for (size_t i = 0; ok && i < sim->all_known.count; i++) {
        const Known *known = sim->all_known.items[i];
        ok = !known->is_chosen || write_shared(sim,
                                               str_format(sim->arena, SIM_CHOSEN_FILE,
                                                          (unsigned long long)known->fingerprint),
                                               STR(""), diags);
    }
    return ok;
}

static void add_pipeline(Simulator *sim, uint64_t module, const Captured *pipeline) {
    const Known *known = map_get(&sim->known, key_of(&module));
    if (!known && !map_get(&sim->strangers, key_of(&module))) {
        map_put(sim->arena, &sim->strangers, key_of(arena_copy(sim->arena, &module, sizeof module)),
                sim);
    }
    for (; known && sim->recording.directory; known = known->next) {
        recording_add_pipeline(&sim->recording, known->variant, known->constants.items,
                               known->constants.count, pipeline);
    }
}

static void add_dispatch(Simulator *sim, Known *known, const Captured *dispatch, Arena *arena,
                         Diags *diags) {
    const Unit *twin = open_twin(sim, known);
    const char *obstacle = "sources that have changed since the start";
    const char *path = NULL;
    if (twin) {
        Kernel kernel = {.shader = &twin->shader, .traced = twin->shader.module};
        kernel_list_inputs(arena, &kernel);
        path = recording_add_dispatch(&sim->recording, &kernel, dispatch, &obstacle, diags);
    }
    if (obstacle && !known->is_said_unrecordable) {
        known->is_said_unrecordable = true;
        diag_remark(diags, NO_LOC, "a dispatch of '%s' is not recorded: a case cannot have %s",
                    known->variant, obstacle);
    }
    if (path && publish_room(sim, diags) && !known->is_chosen) {
        diag_remark(diags, NO_LOC, "recorded as %s", path);
    }
}

static void read_attachment(Simulator *sim, const SimRecord *record, Diags *diags) {
    Arena arena = {0};
    const char *path = path_join(&arena, sim->directory, record->attachment);
    Known *known = map_get(&sim->known, key_of(&record->module));
    Str bytes;
    Captured captured;
    if (!os_read_file(&arena, path, SIZE_MAX / 2, &bytes, NULL) ||
        !captured_parse(bytes, &captured)) {
        diag_error(diags, FILE_LOC(path), "cannot read what the simulator's driver sent");
    } else if (record->kind == SIM_RECORD_PIPELINE) {
        add_pipeline(sim, record->module, &captured);
        if (sim->profile) {
            judge_pipeline(sim, record->module, &captured, &arena);
        }
    } else if (known) {
        add_dispatch(sim, known, &captured, &arena, diags);
    }
    (void)os_remove_file(path);
    arena_free(&arena);
}

static void summarise_recording(Simulator *sim, Printer *printer) {
    const Recording *recording = &sim->recording;
    Diags *diags = &sim->invocation->diags;
    if (recording->used.count == 0) { // so that no earlier recording's lists pass for this one's
        sim->recording.has_news = true;
        sim->has_failed |= !recording_flush(&sim->recording, diags);
    }
    if (sim->strangers.count > 0) {
        diag_error(diags, NO_LOC,
                   "the recording lacks %zu module%s that no source matches; name all the "
                   "sources with --shaders, and give the flags that built them",
                   sim->strangers.count, plural(sim->strangers.count));
        sim->has_failed = true;
    }
    if (recording->too_large > 0) {
        diag_remark(diags, NO_LOC, "the recording had no room for %zu dispatch%s; see %s",
                    recording->too_large, recording->too_large == 1 ? "" : "es",
                    flag_record_limit.name);
    }
    printer_printf(printer, "spvgen: recorded %zu shader%s and %zu case%s in %s\n",
                   recording->used.count, plural(recording->used.count), recording->case_count,
                   plural(recording->case_count), recording->directory);
}

// Running

static void show(Simulator *sim, Diags *diags) {
    sim->has_failed |= diags->list.count > 0 && !report_diags(sim->invocation, diags, NULL);
    diags_free(diags);
}

static void read_records(Simulator *sim, const char *path) {
    Diags diags = {0};
    for (SimRecord record;
         os_read_part(path, sim->records_read * sizeof record, &record, sizeof record);
         sim->records_read++) {
        if (record.kind == SIM_RECORD_MODULE) {
            answer(sim, record.module);
        } else if (record.kind == SIM_RECORD_PIPELINE || record.kind == SIM_RECORD_DISPATCH) {
            read_attachment(sim, &record, &diags);
        } else {
            report(sim, &record);
        }
        show(sim, &diags);
    }
    (void)recording_flush(&sim->recording, &diags);
    show(sim, &diags);
}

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
    const Profile *profile = sim->profile;
    const char *manifest = shared_path(sim, "icd.json");
    const char *const changes[] = {
        str_format(arena, "VK_DRIVER_FILES=%s", manifest),
        str_format(arena, "VK_ICD_FILENAMES=%s", manifest), // its name in older loaders
        str_format(arena, SIM_DIRECTORY_VARIABLE "=%s", sim->directory),
        subgroup_size ? str_format(arena, SIM_SUBGROUP_VARIABLE "=%u", subgroup_size)
                      : SIM_SUBGROUP_VARIABLE,
        argument_given(sim->invocation, &flag_strict_races) ? SIM_STRICT_VARIABLE "=1"
                                                            : SIM_STRICT_VARIABLE,
        sim->known.count ? str_format(arena, SIM_SOURCES_VARIABLE "=%" PRIu64, os_process_id())
                         : SIM_SOURCES_VARIABLE,
        profile ? str_format(arena, SIM_PROFILE_VARIABLE "=%s", profile->words)
                : SIM_PROFILE_VARIABLE,
        profile ? str_format(arena, SIM_PROFILE_NAME_VARIABLE "=%.200s",
                             profile->device_name ? profile->device_name : profile->name)
                : SIM_PROFILE_NAME_VARIABLE,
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
    Printer printer = printer_open(invocation, STANDARD_ERROR);
    if (info.size == 0) {
        diag_remark(&invocation->diags, NO_LOC,
                    "'%s' dispatched nothing on the simulator, so nothing was checked", program);
    } else {
        printer_printf(&printer, "spvgen: simulated %" PRIu64 " dispatch%s, %zu finding%s\n",
                       info.size, info.size == 1 ? "" : "es", sim->findings, plural(sim->findings));
    }
    if (sim->recording.directory) {
        summarise_recording(sim, &printer);
    }
    if (argument_given(invocation, &flag_quiet) || report_form(invocation) == REPORT_JSON) {
        buf_free(&printer.text);
    } else {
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
    const char *profile = argument_text(invocation, &flag_profile);
    if (profile && !(sim.profile = present_profile(invocation, profile, subgroup_size))) {
        return EXIT_STATUS_FAILED;
    }
    // Here it is a finding, unless a flag says otherwise.
    WarningRules rules = {0};
    VEC_PUSH(sim.arena, &rules, (WarningRule){"unsupported", WARNING_IS_ERROR});
    for (size_t i = 0; i < invocation->warnings.rules.count; i++) {
        VEC_PUSH(sim.arena, &rules, invocation->warnings.rules.items[i]);
    }
    invocation->warnings.rules = rules;
    StringList *sources = &sim.options.source.directories;
    *sources = argument_list(invocation, &flag_shaders);
    const bool were_named = sources->count > 0;
    OsFileInfo info;
    if (!were_named && os_file_info(PROJECT_FILE_NAME, &info)) {
        VEC_PUSH(sim.arena, sources, PROJECT_FILE_NAME);
    }
    sim.recording = (Recording){
        .arena = sim.arena,
        .directory = argument_text(invocation, &flag_record),
        .room = (uint64_t)argument_number(invocation, &flag_record_limit, DEFAULT_RECORD_LIMIT)};
    const bool records = sim.recording.directory != NULL;
    if (records && sources->count == 0) {
        return usage_error(invocation, "--record needs the shaders' sources: give --shaders DIR");
    }
    if (!records && (argument_given(invocation, &flag_record_each) ||
                     argument_given(invocation, &flag_record_limit))) {
        return usage_error(invocation, "--record-each and --record-limit need --record DIR");
    }
    const char *driver = find_driver(&sim);
    ExitStatus status = EXIT_STATUS_FAILED;
    if (driver && (sources->count == 0 || learn_modules(&sim, were_named || records)) &&
        prepare_directory(&sim, driver) && (!records || start_recording(&sim))) {
        status = supervise(&sim, subgroup_size);
    }
    if (sim.directory) {
        os_remove_tree(sim.directory);
    }
    workspace_close(sim.twin);
    return status;
}

static const FlagGroup simulate_flags = {
    "Simulating",
    FLAGS(&flag_profile, &flag_subgroup_size, &flag_strict_races, &flag_shaders, &flag_quiet)};
static const FlagGroup recording_flags = {
    "Recording", FLAGS(&flag_record, &flag_record_each, &flag_record_limit)};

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
    .groups =
        GROUPS(&simulate_flags, &recording_flags, &selection_flags, &source_flags,
               &optimization_flags, &compiler_option_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES(
        {"simulate --shaders shaders -- build/tests", "check a program's kernels"},
        {"simulate --subgroup-size 64 -- ctest", "check them as on a GPU with subgroups of 64"},
        {"simulate --record found -- build/tests", "keep each fault as a case for 'test'"}),
    .runs_a_program = true,
    .run = run_simulate,
};
