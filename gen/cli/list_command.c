#include "base/json.h"
#include "base/map.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/printer.h"
#include "cli/stages.h"
#include "emit/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const Flag flag_sizes = {
    .name = "--sizes",
    .help = "compile, and show bytes and compile time by template and the identical variants",
};

// Where the bytes and the time go

typedef struct Cost {
    const char *path;
    size_t shaders;
    uint64_t bytes;
    uint64_t stored_bytes; // without the modules that an earlier shader has too
    uint64_t compile_ns;
} Cost;

typedef struct Sizes {
    Arena arena;
    VEC(Cost *) templates; // the largest first
    Cost total;
    VEC(StringList *) modules; // for each distinct one, the variants that have it
} Sizes;

static uint64_t module_bytes(const Unit *unit) {
    return (uint64_t)unit->shader.module.count * sizeof(uint32_t);
}

static bool has_module(const Unit *unit) {
    return unit->shader.variant && !unit->shader.missing_extension;
}

static void add_cost(Cost *cost, const Unit *unit, bool is_first_copy) {
    cost->shaders++;
    cost->bytes += module_bytes(unit);
    cost->stored_bytes += is_first_copy ? module_bytes(unit) : 0;
    cost->compile_ns += unit->compile_ns;
}

static int by_falling_size(const void *left, const void *right) {
    const Cost *a = *(const Cost *const *)left;
    const Cost *b = *(const Cost *const *)right;
    if (a->bytes != b->bytes) {
        return a->bytes > b->bytes ? -1 : 1;
    }
    return strcmp(a->path, b->path);
}

static Sizes measure(const Workspace *workspace) {
    Sizes sizes = {.total.path = "total"};
    Arena *arena = &sizes.arena;
    Map costs = {0};
    Map modules = {0};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Unit *unit = &workspace->units[i];
        if (!has_module(unit)) {
            continue;
        }
        StringList *twins = map_get(&modules, hash_as_key(&unit->shader.module_hash));
        if (!twins) {
            twins = ARENA_NEW(arena, StringList);
            map_put(arena, &modules, hash_as_key(&unit->shader.module_hash), twins);
            VEC_PUSH(arena, &sizes.modules, twins);
        }
        VEC_PUSH(arena, twins, unit->variant->name);

        const char *path = unit->variant->source->path;
        Cost *cost = map_get(&costs, str_from(path));
        if (!cost) {
            cost = ARENA_NEW(arena, Cost);
            cost->path = path;
            map_put(arena, &costs, str_from(path), cost);
            VEC_PUSH(arena, &sizes.templates, cost);
        }
        add_cost(cost, unit, twins->count == 1);
        add_cost(&sizes.total, unit, twins->count == 1);
    }
    if (sizes.templates.count) {
        qsort(sizes.templates.items, sizes.templates.count, sizeof(Cost *), by_falling_size);
    }
    return sizes;
}

// Text

static void add_cost_row(Table *table, const Cost *cost, const Cost *total) {
    uint64_t permille = total->bytes ? (cost->bytes * 1000 + total->bytes / 2) / total->bytes : 0;
    table_cell(table, "%" PRIu64, cost->bytes);
    table_cell(table, "%" PRIu64 ".%" PRIu64 "%%", permille / 10, permille % 10);
    table_cell(table, "%" PRIu64, cost->stored_bytes);
    table_cell(table, "%s", format_duration(&table->arena, cost->compile_ns));
    table_cell(table, "%zu", cost->shaders);
    table_cell(table, "%s", cost->path);
}

static void add_sizes(Printer *printer, const Sizes *sizes) {
    Table table = {.alignment = "rrrrrl", .has_heading = true};
    table_row(&table, WORDS("bytes", "share", "stored", "compile", "variants", "template"));
    for (size_t i = 0; i < sizes->templates.count; i++) {
        add_cost_row(&table, sizes->templates.items[i], &sizes->total);
    }
    add_cost_row(&table, &sizes->total, &sizes->total);
    table_finish(&table, printer);

    if (sizes->modules.count < sizes->total.shaders) {
        printer_styled(printer, STYLE_BOLD, "\nIdentical variants, stored once:");
        printer_add(printer, STR("\n"));
    }
    for (size_t i = 0; i < sizes->modules.count; i++) {
        const StringList *twins = sizes->modules.items[i];
        for (size_t k = 0; twins->count > 1 && k < twins->count; k++) {
            printer_printf(printer, "%s%s%s", k ? " = " : "  ", twins->items[k],
                           k + 1 == twins->count ? "\n" : "");
        }
    }
}

static void add_names(Printer *printer, const Workspace *workspace) {
    for (size_t i = 0; i < workspace->variants.count; i++) {
        if (workspace->variants.items[i].is_shader) {
            printer_printf(printer, "%s\n", workspace->variants.items[i].name);
        }
    }
}

// JSON

static void add_variant_json(Buf *out, const Variant *variant) {
    json_text(out, "name", variant->name);
    json_text(out, "template", variant->source->stem);
    json_text(out, "path", variant->source->path);
    json_bool(out, "optional", variant->optional);
    json_begin_object(out, "parameters");
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        if (parameter_is_setting(parameter)) {
            json_key(out, parameter->name);
            datum_print_json(out, &parameter->value);
        }
    }
    json_end_object(out);
    manifest_add_macros(out, variant);
}

static void add_sizes_json(Buf *out, const Sizes *sizes) {
    json_begin_list(out, "templates");
    for (size_t i = 0; i < sizes->templates.count; i++) {
        const Cost *cost = sizes->templates.items[i];
        json_next_line(out);
        json_begin_object(out, NULL);
        json_text(out, "path", cost->path);
        json_count(out, "variants", cost->shaders);
        json_count(out, "bytes", cost->bytes);
        json_count(out, "stored_bytes", cost->stored_bytes);
        json_count(out, "compile_ns", cost->compile_ns);
        json_end_object(out);
    }
    json_end_list_of_lines(out);
    json_begin_list(out, "identical");
    for (size_t i = 0; i < sizes->modules.count; i++) {
        const StringList *twins = sizes->modules.items[i];
        if (twins->count > 1) {
            json_next_line(out);
            json_texts(out, NULL, *twins);
        }
    }
    json_end_list_of_lines(out);
}

// `sizes` is NULL when nothing was compiled.
static void add_json(Printer *printer, const Workspace *workspace, const Sizes *sizes) {
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_begin_list(&out, "shaders");
    for (size_t i = 0; i < workspace->variants.count; i++) {
        if (!workspace->variants.items[i].is_shader) {
            continue;
        }
        json_next_line(&out);
        json_begin_object(&out, NULL);
        add_variant_json(&out, &workspace->variants.items[i]);
        if (sizes && has_module(&workspace->units[i])) {
            json_count(&out, "bytes", module_bytes(&workspace->units[i]));
            json_count(&out, "compile_ns", workspace->units[i].compile_ns);
        }
        json_end_object(&out);
    }
    json_end_list_of_lines(&out);
    if (sizes) {
        add_sizes_json(&out, sizes);
    }
    json_end_object(&out);
    buf_add_char(&out, '\n');
    printer_add_json(printer, buf_str(&out));
    buf_free(&out);
}

static ExitStatus run_list(Invocation *invocation) {
    Options options = options_from_arguments(invocation);
    bool with_sizes = argument_given(invocation, &flag_sizes);
    Workspace *workspace;
    if (!stages_run(invocation, &options, &workspace, with_sizes ? GOAL_COMPILED : GOAL_LISTED)) {
        return stages_finish(invocation, workspace, false);
    }
    Sizes sizes = with_sizes ? measure(workspace) : (Sizes){0};
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        add_json(&printer, workspace, with_sizes ? &sizes : NULL);
    } else if (with_sizes) {
        add_sizes(&printer, &sizes);
    } else {
        add_names(&printer, workspace);
    }
    printer_flush(&printer);
    arena_free(&sizes.arena);
    return stages_finish(invocation, workspace, true);
}

static const FlagGroup list_flags = {"Output", FLAGS(&flag_sizes, &flag_json)};

const Command list_command = {
    .name = "list",
    .summary = "name the shaders, or show where their bytes and compile time go",
    .usages = WORDS("DIR... [--sizes] [--json] [FLAGS]"),
    .description = "Prints the name of each shader on a line of its own, which also suits --keep. "
                   "Nothing is compiled without --sizes.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&list_flags, &source_flags, &selection_flags, &optimization_flags,
                     &compiler_option_flags, &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"list shaders --only float", "the shaders with 'float' in their names"},
                         {"list shaders --sizes --cache out/.cache",
                          "the largest templates first, reusing a build's work"}),
    .run = run_list,
};
