// The stage that expands: parse each template once, then expand every variant.
#include "pipeline/state.h"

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
    const Template *template;
    Expansion plain;
    Diags diags;
} Parsed;

// What counts toward giving up on the remaining files.
typedef struct Cost {
    uint64_t text_bytes;
    uint64_t steps_in_failures;
} Cost;

typedef struct Expander {
    Project *project;
    VEC(Parsed *) sources;
    Parsed **parsed_for_unit;
    bool header_faults_can_wait; // until a shader includes the header as a template

    Cost *costs; // one for each unit

    OsMutex *mutex;
    Cost finished;          // the sum over the units that are done
    size_t latest_finished; // the highest index among them
} Expander;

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
    const Project *project = expander->project;
    Parsed *parsed = expander->sources.items[index];
    Arena *arena = &project->state->worker_arenas[worker];
    Span span = span_begin(project->state->trace);
    const SourceFile *source = parsed->source;
    if (source->fault) {
        diags_append(&parsed->diags, source->fault);
    } else if (source->is_plain) {
        parsed->plain =
            source->is_spirv ? (Expansion){.text = STR("")} : unexpanded(arena, source->text);
    } else if (source_check_utf8(source->path, source->text, &parsed->diags)) {
        parsed->template = template_parse(
            arena, parsed->source, project->options->templates.replace_u16vecn, &parsed->diags);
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
    const Unit *unit = &expander->project->units[index];
    const Expansion *expansion = &unit->expansion;
    Cost *cost = &expander->costs[index];
    // The variants of a plain shader share its text, unless each has a preamble.
    if (unit->parsed || unit->variant->preamble.len > 0) {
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

static void expand_template(Expander *expander, size_t index, Arena *arena, Arena *scratch) {
    Unit *unit = &expander->project->units[index];
    uint64_t steps = 0;
    Environment environment = expander->project->environment;
    environment.steps_taken = &steps;
    unit->diags.variant = unit->variant->name;
    if (!template_expand(unit->parsed, unit->variant, &environment, arena, scratch,
                         &unit->expansion, &unit->diags)) {
        unit->expansion = (Expansion){.text = STR(""), .printed = unit->expansion.printed};
        // Running out of memory is as slow as running out of steps, and takes few.
        const Diag *last = unit->diags.list.items[unit->diags.list.count - 1];
        steps = strstr(last->message, "memory limit") ? LANGUAGE_MAX_STEPS : steps;
        expander->costs[index].steps_in_failures =
            faults_can_wait(expander, unit->variant) ? 0 : steps;
    }
}

static void expand_unit(void *context, size_t index, unsigned worker, Arena *scratch) {
    Expander *expander = context;
    const ProjectState *state = expander->project->state;
    Unit *unit = &expander->project->units[index];
    const Variant *variant = unit->variant;
    const SourceFile *source = variant->source;
    Arena *arena = &state->worker_arenas[worker];
    Span span = span_begin(state->trace);

    bool is_skipped = is_past_giving_up(expander, index);
    unit->parsed = expander->parsed_for_unit[index]->template;
    unit->expansion = (Expansion){.text = STR("")};
    if (source->is_plain && !source->fault) {
        unit->expansion = expander->parsed_for_unit[index]->plain;
        // Which macros the compiler reads is not known here.
        bool *read = ARENA_ARRAY(arena, bool, variant->parameter_count);
        unit->expansion.parameters_read = memset(read, true, variant->parameter_count);
    } else if (unit->parsed && !is_skipped) {
        expand_template(expander, index, arena, scratch);
    }
    PreambleLines preamble = {0};
    if (variant->preamble.len > 0 && unit->expansion.source_lines && !is_skipped) {
        preamble = preamble_insert(arena, &unit->expansion, variant);
    }
    account(expander, index);
    GlslFile *file = &state->files[index];
    bool is_as_written = source->is_plain && preamble.count == 0;
    *file = glsl_file_make(source->path, source->text, is_as_written ? NULL : &unit->expansion);
    file->generated_name = source->is_plain ? NULL : variant->file_name;
    file->stands_alone = source->stands_alone;
    file->preamble = preamble;
    span_end(span, STAGE_EXPAND, (int)worker, variant->name);
}

// A header that no shader includes must not fail a build. But where the expanded files are what is
// asked for, every header is used; beside plain shaders, one that is no valid template is then
// written as it is.
static bool header_faults_can_wait(const Project *project) {
    const Options *options = project->options;
    bool writes_headers = options->python_flags || (options->emit.outputs & OUTPUT_GLSL);
    bool can_wait = false;
    for (size_t i = 0; !can_wait && !writes_headers && i < project->variants.count; i++) {
        can_wait = project->variants.items[i].is_shader;
    }
    for (size_t i = 0; !can_wait && i < project->inputs.tree.templates.count; i++) {
        const SourceFile *source = &project->inputs.tree.templates.items[i];
        can_wait = source->is_plain && !source->is_header;
    }
    return can_wait;
}

static void list_sources(Expander *expander) {
    Project *project = expander->project;
    Arena *arena = &project->arena;
    expander->header_faults_can_wait = header_faults_can_wait(project);
    Map by_source = {0};
    expander->parsed_for_unit = ARENA_ARRAY(arena, Parsed *, project->variants.count);
    for (size_t i = 0; i < project->variants.count; i++) {
        const SourceFile *source = project->variants.items[i].source;
        Str key = {(const char *)&project->variants.items[i].source, sizeof(const SourceFile *)};
        Parsed *parsed = map_get(&by_source, key);
        if (!parsed) {
            parsed = ARENA_NEW(arena, Parsed);
            parsed->source = source;
            map_put(arena, &by_source, key, parsed);
            VEC_PUSH(arena, &expander->sources, parsed);
        }
        expander->parsed_for_unit[i] = parsed;
    }
}

static void collect_unit(Expander *expander, size_t index) {
    Project *project = expander->project;
    Unit *unit = &project->units[index];
    GlslFile *file = &project->state->files[index];
    Diags *syntax = &expander->parsed_for_unit[index]->diags;
    if (faults_can_wait(expander, unit->variant)) {
        diags_append(&unit->diags, syntax);
        file->unusable = unit->diags.error_count > 0 ? &unit->diags : NULL;
    } else {
        diags_append(&project->diags, syntax);
        diags_append(&project->diags, &unit->diags);
        diags_free(&unit->diags);
    }
    diags_free(syntax); // so that only a template's first variant reports them
    if (!file->stands_alone || !unit->variant->is_shader) {
        include_search_add(&project->state->includes, unit->variant, file,
                           has_variants(unit->variant));
    }
}

// Workers may have gone past the unit at which one thread would give up. Their results are dropped.
static void collect_units(Expander *expander) {
    Project *project = expander->project;
    size_t count = project->variants.count;
    Cost sum = {0};
    size_t done = 0;
    for (; done < count && !is_too_costly(sum); done++) {
        collect_unit(expander, done);
        add_cost(&sum, expander->costs[done]);
    }
    if (is_too_much_text(sum)) {
        diag_error(&project->diags, project->units[done - 1].variant->origin,
                   "the expanded files pass the total output size limit of %d MiB",
                   TOTAL_TEXT_LIMIT_MIB);
    }
    if (done < count) {
        diag_remark(&project->diags, NO_LOC, "stopped early; %zu more files were not expanded",
                    count - done);
    }
    for (size_t i = done; i < count; i++) {
        project->units[i].expansion = (Expansion){.text = STR("")};
        diags_free(&project->units[i].diags);
        diags_free(&expander->parsed_for_unit[i]->diags);
    }
}

bool expand_stage(Project *project) {
    size_t count = project->variants.count;
    project->state->files = ARENA_ARRAY(&project->arena, GlslFile, count);
    Expander expander = {.project = project, .mutex = os_mutex_create()};
    list_sources(&expander);
    expander.costs = ARENA_ARRAY(&project->arena, Cost, count);
    parallel_for(project->options->jobs, expander.sources.count, parse_source, &expander);
    parallel_for(project->options->jobs, count, expand_unit, &expander);
    collect_units(&expander);
    os_mutex_destroy(expander.mutex);
    return project->diags.error_count == 0;
}
