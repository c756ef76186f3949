// The stage that expands. It recalls the expansions that nothing has changed, parses each template
// that has others, and expands those.
#include "workspace/internal.h"

#include "base/parallel.h"
#include "language/limits.h"
#include "source/source.h"

#include <string.h>

enum {
    TOTAL_TEXT_LIMIT_MIB = 512,
    // Variants that run into a limit fail slowly, and there may be thousands with the same fault.
    MAX_STEPS_IN_FAILURES = 3 * LANGUAGE_MAX_STEPS,
};

typedef struct Parsed {
    const SourceFile *source;
    Hash hash; // of its text
    const Template *template;
    Expansion plain;
    Diags diags;
    bool is_needed; // some variant's expansion is not known
    bool is_reported;
} Parsed;

// What counts toward giving up on the remaining files.
typedef struct Cost {
    uint64_t text_bytes;
    uint64_t steps_in_failures;
} Cost;

// The work on one unit.
typedef struct Task {
    Parsed *parsed; // NULL for a shader that is not wanted
    Hash key;
    Hash text_hash; // set with the expansion, if that is a template's
    bool is_recalled;
    Cost cost;
} Task;

typedef struct Expander {
    Workspace *workspace;
    VEC(Parsed *) sources;
    Task *tasks;                 // one for each unit
    Hash context;                // what all keys share
    bool header_faults_can_wait; // until a shader includes the header as a template

    OsMutex *mutex;
    Cost finished;          // the sum over the units that are done
    size_t latest_finished; // the highest index among them
} Expander;

// Keeping expansions

static void add_datum(Buf *record, const Datum *datum) {
    record_add_int(record, datum->kind);
    if (datum->kind == DATUM_STRING) {
        record_add_str(record, datum->string);
    } else if (datum->kind == DATUM_BOOL) {
        record_add_int(record, datum->boolean);
    } else if (datum->kind == DATUM_INT || datum->kind == DATUM_FLOAT) {
        record_add_int(record, (uint64_t)datum->integer);
    } else if (datum->kind != DATUM_NULL) {
        record_add_int(record, datum->list.count);
        for (size_t i = 0; i < datum->list.count; i++) {
            add_datum(record, &datum->list.items[i]);
        }
    }
}

static Hash finish_key(Buf *record) {
    Hash key = hash_str(buf_str(record));
    buf_free(record);
    return key;
}

// The project's `let` is here, and not in each key, since it may hold large tables.
static Hash context_of(const Workspace *workspace) {
    const Toolchain *toolchain = &workspace->snapshot->toolchain;
    Hash options = toolchain->identity.hash;
    hash_add_template_options(&options, workspace->options->templates);
    hash_add_text(&options, toolchain->options.glslc); // for has_extension()
    hash_add_int(&options, toolchain->options.prefer_glslc);
    Buf record = {0};
    record_add_text(&record, "expansion");
    record_add_hash(&record, options);
    record_add_hash(&record, workspace->lasting->listing.preludes_hash);
    for (const NamedValue *let = workspace->inputs.shared_values; let; let = let->outer) {
        record_add_str(&record, let->name);
        add_datum(&record, &let->value);
    }
    return finish_key(&record);
}

static Hash key_of(Hash context, Hash source, const Variant *variant) {
    Buf record = {0};
    buf_reserve(&record, 1024);
    record_add_hash(&record, context);
    record_add_hash(&record, source);
    record_add_int(&record, variant->subgroup_size);
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        record_add_str(&record, parameter->name);
        record_add_int(&record, parameter->source);
        if (parameter->source != PARAMETER_SHARED) {
            add_datum(&record, &parameter->value);
        }
    }
    return finish_key(&record);
}

static bool read_expansion(Task *task, Unit *unit, RecordReader *reader) {
    task->text_hash = record_read_hash(reader);
    Str text = record_read_str(reader);
    Str printed = record_read_str(reader);
    Str lines = record_read_str(reader);
    Str read = record_read_str(reader);
    unit->expansion = (Expansion){.text = text,
                                  .source_lines = (const uint32_t *)(const void *)lines.ptr,
                                  .line_count = lines.len / sizeof(uint32_t),
                                  .parameters_read = (const bool *)read.ptr,
                                  .printed = printed};
    return !reader->damaged && read.len == unit->variant->parameter_count * sizeof(bool);
}

// Moves the expansion into a result. One with diagnostics is made afresh each time, and so is one
// that is itself the output.
static void keep_expansion(Expander *expander, Task *task, Unit *unit) {
    Workspace *workspace = expander->workspace;
    Toolchain *toolchain = &workspace->snapshot->toolchain;
    const Expansion *expansion = &unit->expansion;
    Buf record = results_begin(toolchain);
    record_add_hash(&record, hash_str(expansion->text));
    record_add_str(&record, expansion->text);
    record_add_str(&record, expansion->printed);
    record_add_str(&record, (Str){(const char *)expansion->source_lines,
                                  expansion->line_count * sizeof(uint32_t)});
    record_add_str(&record, (Str){(const char *)expansion->parameters_read,
                                  unit->variant->parameter_count * sizeof(bool)});
    bool can_recall = unit->diags.list.count + task->parsed->diags.list.count == 0 &&
                      workspace_outputs(workspace) != OUTPUT_GLSL;
    RecordReader reader = results_keep(workspace->lasting->results, toolchain,
                                       can_recall ? &task->key : NULL, &record);
    (void)read_expansion(task, unit, &reader);
}

static void recall(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)scratch;
    Expander *expander = context;
    Workspace *workspace = expander->workspace;
    Toolchain *toolchain = &workspace->snapshot->toolchain;
    Task *task = &expander->tasks[index];
    Unit *unit = &workspace->units[index];
    if (!task->parsed || unit->variant->source->is_plain || unit->variant->source->fault) {
        return;
    }
    Span span = span_begin(toolchain->trace);
    RecordReader reader;
    task->key = key_of(expander->context, task->parsed->hash, unit->variant);
    task->is_recalled =
        results_find(workspace->lasting->results, toolchain, worker, task->key, &reader) &&
        read_expansion(task, unit, &reader);
    span_end(span, STAGE_CACHE, (int)worker, NULL);
}

// Expanding

static Expansion unexpanded(Arena *arena, Str text) {
    Expansion expansion = {.text = text};
    Str line;
    for (Str rest = text; str_next_line(&rest, &line);) {
        expansion.line_count++;
    }
    uint32_t *lines = ARENA_ARRAY(arena, uint32_t, expansion.line_count);
    for (size_t i = 0; i < expansion.line_count; i++) {
        lines[i] = (uint32_t)i + 1;
    }
    expansion.source_lines = lines;
    return expansion;
}

static void parse_source(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)scratch;
    const Expander *expander = context;
    const Workspace *workspace = expander->workspace;
    Parsed *parsed = expander->sources.items[index];
    Arena *arena = &workspace->snapshot->worker_arenas[worker];
    Span span = span_begin(workspace->snapshot->toolchain.trace);
    const SourceFile *source = parsed->source;
    if (!parsed->is_needed) {
        return;
    }
    if (source->fault) {
        diags_append(&parsed->diags, source->fault);
    } else if (source->is_plain) {
        parsed->plain =
            source->is_spirv ? (Expansion){.text = STR("")} : unexpanded(arena, source->text);
    } else if (source_check_utf8(source->path, source->text, &parsed->diags)) {
        parsed->template = template_parse(
            arena, parsed->source, workspace->options->templates.replace_u16vecn, &parsed->diags);
    }
    span_end(span, STAGE_EXPAND, (int)worker, parsed->source->path);
}

static bool has_variants(const Variant *variant) {
    return strcmp(variant->origin.path, variant->source->path) != 0;
}

static bool faults_can_wait(const Expander *expander, const Variant *variant) {
    return expander->header_faults_can_wait && !variant->is_shader && !has_variants(variant);
}

static void add_cost(Cost *sum, Cost cost) {
    sum->text_bytes += cost.text_bytes;
    sum->steps_in_failures += cost.steps_in_failures;
}

static bool is_too_much_text(Cost cost) {
    return cost.text_bytes >> 20 >= TOTAL_TEXT_LIMIT_MIB;
}

static bool is_too_costly(Cost cost) {
    return is_too_much_text(cost) || cost.steps_in_failures >= MAX_STEPS_IN_FAILURES;
}

// Only earlier units may decide this, so that it agrees with collect_units() on any number of
// threads.
static bool is_past_giving_up(Expander *expander, size_t index) {
    os_mutex_lock(expander->mutex);
    bool is_past = index > expander->latest_finished && is_too_costly(expander->finished);
    os_mutex_unlock(expander->mutex);
    return is_past;
}

static void account(Expander *expander, size_t index) {
    const Unit *unit = &expander->workspace->units[index];
    const Expansion *expansion = &unit->expansion;
    Cost *cost = &expander->tasks[index].cost;
    // The variants of a plain shader share its text, unless each has a preamble.
    if (!unit->variant->source->is_plain || unit->variant->preamble.len > 0) {
        cost->text_bytes = expansion->text.len + expansion->printed.len +
                           expansion->line_count * sizeof *expansion->source_lines;
    }
    os_mutex_lock(expander->mutex);
    if (!is_too_costly(expander->finished)) {
        add_cost(&expander->finished, *cost);
        expander->latest_finished =
            index > expander->latest_finished ? index : expander->latest_finished;
    }
    os_mutex_unlock(expander->mutex);
}

static void expand_template(Expander *expander, Task *task, Unit *unit, Arena *scratch) {
    uint64_t steps = 0;
    Environment environment = expander->workspace->environment;
    environment.steps_taken = &steps;
    unit->diags.variant = unit->variant->name;
    bool expanded = template_expand(task->parsed->template, unit->variant, &environment, scratch,
                                    scratch, &unit->expansion, &unit->diags);
    keep_expansion(expander, task, unit);
    if (!expanded && !faults_can_wait(expander, unit->variant)) {
        task->cost.steps_in_failures = steps;
    }
}

static void expand_unit(void *context, size_t index, unsigned worker, Arena *scratch) {
    Expander *expander = context;
    const Snapshot *snapshot = expander->workspace->snapshot;
    Task *task = &expander->tasks[index];
    Unit *unit = &expander->workspace->units[index];
    const Variant *variant = unit->variant;
    const SourceFile *source = variant->source;
    Arena *arena = &snapshot->worker_arenas[worker];
    if (!task->parsed) {
        return;
    }
    Span span = span_begin(snapshot->toolchain.trace);

    bool is_skipped = is_past_giving_up(expander, index);
    if (source->is_plain && !source->fault) {
        unit->expansion = task->parsed->plain;
        task->text_hash = task->parsed->hash;
        // Which macros the compiler reads is not known here.
        bool *read = ARENA_ARRAY(arena, bool, variant->parameter_count);
        unit->expansion.parameters_read = memset(read, true, variant->parameter_count);
    } else if (!task->is_recalled && task->parsed->template && !is_skipped) {
        expand_template(expander, task, unit, scratch);
    } else if (!task->is_recalled) {
        unit->expansion = (Expansion){.text = STR("")};
    }
    PreambleLines preamble = {0};
    if (variant->preamble.len > 0 && unit->expansion.source_lines && unit->diags.error_count == 0 &&
        !is_skipped) {
        preamble = preamble_insert(arena, &unit->expansion, variant);
        task->text_hash = hash_str(unit->expansion.text);
    }
    account(expander, index);
    bool is_as_written = source->is_plain && preamble.count == 0;
    unit->file = (GlslFile){.path = source->path,
                            .generated_name = source->is_plain ? NULL : variant->file_name,
                            .authored = source->text,
                            .expansion = is_as_written ? NULL : &unit->expansion,
                            .text = is_as_written ? source->text : unit->expansion.text,
                            .hash = task->text_hash,
                            .stands_alone = source->stands_alone,
                            .preamble = preamble};
    span_end(span, STAGE_EXPAND, (int)worker, variant->name);
}

// A header that no shader includes must not fail a build. But where the expanded files are what is
// asked for, every header is used; beside plain shaders, one that is no valid template is then
// written as it is.
static bool header_faults_can_wait(const Workspace *workspace) {
    const Options *options = workspace->options;
    bool writes_headers = (options->emit.outputs & OUTPUT_GLSL) != 0;
    bool can_wait = false;
    for (size_t i = 0; !can_wait && !writes_headers && i < workspace->variants.count; i++) {
        can_wait = workspace->variants.items[i].is_shader;
    }
    for (size_t i = 0; !can_wait && i < workspace->inputs.tree.templates.count; i++) {
        const SourceFile *source = &workspace->inputs.tree.templates.items[i];
        can_wait = source->is_plain && !source->is_header;
    }
    return can_wait;
}

static void list_sources(Expander *expander) {
    Workspace *workspace = expander->workspace;
    Arena *arena = &workspace->arena;
    expander->header_faults_can_wait = header_faults_can_wait(workspace);
    Map by_source = {0};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        if (!is_wanted_by_observer(workspace, variant) &&
            (variant->source->stands_alone || !workspace_may_include(workspace, variant))) {
            continue;
        }
        const SourceFile *source = variant->source;
        Str key = {(const char *)&workspace->variants.items[i].source, sizeof(const SourceFile *)};
        Parsed *parsed = map_get(&by_source, key);
        if (!parsed) {
            parsed = ARENA_NEW(arena, Parsed);
            parsed->source = source;
            parsed->hash = hash_str(source->text);
            map_put(arena, &by_source, key, parsed);
            VEC_PUSH(arena, &expander->sources, parsed);
        }
        expander->tasks[i].parsed = parsed;
    }
}

static void collect_unit(Expander *expander, size_t index) {
    Workspace *workspace = expander->workspace;
    Unit *unit = &workspace->units[index];
    GlslFile *file = &unit->file;
    Parsed *parsed = expander->tasks[index].parsed;
    if (!parsed) {
        return;
    }
    bool has_failed = parsed->diags.error_count + unit->diags.error_count > 0;
    bool can_wait = faults_can_wait(expander, unit->variant);
    unit->state = has_failed && !can_wait ? UNIT_FAILED : UNIT_EXPANDED;
    if (!can_wait) {
        if (!parsed->is_reported) {
            diags_append(&workspace->diags, &parsed->diags);
        }
        parsed->is_reported = true;
        diags_append(&workspace->diags, &unit->diags);
    }
    if (has_failed) {
        diags_append(&unit->diags, &parsed->diags);
        file->unusable = &unit->diags;
    } else {
        diags_free(&unit->diags); // so that the next stage does not report them again
    }
    if (!file->stands_alone || !unit->variant->is_shader) {
        include_search_add(&workspace->snapshot->includes, unit->variant, file,
                           has_variants(unit->variant));
    }
}

// Workers may have gone past the unit at which one thread would give up. Their results are dropped.
static void collect_units(Expander *expander) {
    Workspace *workspace = expander->workspace;
    size_t count = workspace->variants.count;
    Cost sum = {0};
    size_t done = 0;
    for (; done < count && !is_too_costly(sum); done++) {
        collect_unit(expander, done);
        add_cost(&sum, expander->tasks[done].cost);
    }
    if (is_too_much_text(sum)) {
        diag_error(&workspace->diags, workspace->units[done - 1].variant->origin,
                   "the expanded files pass the total output size limit of %d MiB",
                   TOTAL_TEXT_LIMIT_MIB);
    }
    if (done < count) {
        diag_remark(&workspace->diags, NO_LOC, "stopped early; %zu more files were not expanded",
                    count - done);
    }
    for (size_t i = done; i < count; i++) {
        workspace->units[i].expansion = (Expansion){.text = STR("")};
        diags_free(&workspace->units[i].diags);
    }
    workspace->snapshot->has_stopped = is_too_costly(sum);
}

void expand_stage(Workspace *workspace) {
    size_t count = workspace->variants.count;
    unsigned jobs = workspace->snapshot->observer.wants ? 1 : workspace->options->jobs; // few
    Expander expander = {.workspace = workspace,
                         .tasks = ARENA_ARRAY(&workspace->arena, Task, count),
                         .context = context_of(workspace),
                         .mutex = os_mutex_create()};
    list_sources(&expander);
    parallel_for(jobs, count, recall, &expander);
    for (size_t i = 0; i < count; i++) {
        if (expander.tasks[i].parsed && !expander.tasks[i].is_recalled) {
            expander.tasks[i].parsed->is_needed = true;
        }
    }
    parallel_for(jobs, expander.sources.count, parse_source, &expander);
    parallel_for(jobs, count, expand_unit, &expander);
    collect_units(&expander);
    for (size_t i = 0; i < expander.sources.count; i++) {
        diags_free(&expander.sources.items[i]->diags);
    }
    os_mutex_destroy(expander.mutex);
}
