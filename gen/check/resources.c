// What a shader declares and needs, against what Vulkan guarantees.
#include "check/check.h"

#include "base/map.h"
#include "reflect/clashes.h"
#include "workspace/declarations.h"

#include <string.h>

enum { GUARANTEED_PUSH_CONSTANT_BYTES = 128, GUARANTEED_SHARED_BYTES = 16 * 1024 };

typedef struct Checker {
    Workspace *workspace;
    const Unit *unit;
    Map sizes;     // from a source path to its SourceSizes
    Arena scratch; // lasts for one unit
    Locator locator;
} Checker;

static Loc locate(Checker *checker, Search search) {
    return locator_find(&checker->locator, checker->unit, search);
}

// Clashes

static Loc locate_resource(Checker *checker, const char *name) {
    return locator_find_near(&checker->locator, checker->unit, (Search){name, "binding"});
}

static void warn_of_clash(Checker *checker, const BindingClash *clash) {
    const Loc locs[2] = {locate_resource(checker, clash->names[0]),
                         locate_resource(checker, clash->names[1])};
    // SPIR-V has them in order of first use.
    size_t first = strcmp(locs[0].path, locs[1].path) == 0 && locs[0].line > locs[1].line;
    size_t second = 1 - first;
    Diags *diags = &checker->workspace->diags;
    Diag *diag = diag_warning(diags, "binding-clash", locs[second],
                              "'%s' and '%s' both have set %u, binding %u", clash->names[first],
                              clash->names[second], (unsigned)clash->set, (unsigned)clash->binding);
    diag_note(diags, diag, locs[first], "'%s' is declared here", clash->names[first]);
    if (clash->is_conflict) {
        diag_note(diags, diag, NO_LOC, "no descriptor can serve both, so 'spvgen build' will fail");
    }
}

static void check_bindings(Checker *checker) {
    const Shader *shader = &checker->unit->shader;
    BindingClashes clashes =
        reflect_binding_clashes(&checker->scratch, shader->module, shader->reflection);
    for (size_t i = 0; i < clashes.count; i++) {
        warn_of_clash(checker, &clashes.items[i]);
    }
}

static const char *default_text(Checker *checker, const spvgen_spec_constant *constant) {
    Buf text = {0};
    print_member_type(&text, &(spvgen_member){.scalar = constant->scalar});
    buf_add_char(&text, ' ');
    print_spec_default(&text, constant);
    return buf_finish(&text, &checker->scratch).ptr;
}

static Loc locate_constant(Checker *checker, const spvgen_spec_constant *constant) {
    Loc loc = locate(checker, (Search){constant->name, "constant_id"});
    const char *qualifier =
        str_format(&checker->scratch, "%s_id", constant->name); // local_size_x_id
    return loc.line ? loc : locate(checker, (Search){qualifier, NULL});
}

static void check_spec_constants(Checker *checker) {
    const Reflection *reflection = checker->unit->shader.reflection;
    Diags *diags = &checker->workspace->diags;
    for (size_t i = 0; i < reflection->spec_clashes.count; i++) {
        const SpecClash *clash = &reflection->spec_clashes.items[i];
        Diag *diag = diag_warning(diags, "spec-id-clash", locate_constant(checker, &clash->listed),
                                  "'%s' (%s) and '%s' (%s) share the id %u but not a default, so "
                                  "they differ unless the id is set",
                                  clash->listed.name, default_text(checker, &clash->listed),
                                  clash->other.name, default_text(checker, &clash->other),
                                  (unsigned)clash->listed.id);
        diag_note(diags, diag, locate_constant(checker, &clash->other), "'%s' is declared here",
                  clash->other.name);
    }
}

// Limits

// Sizes often differ from variant to variant. Naming the largest makes them one warning.
typedef struct SizeRange {
    uint32_t least; // of those that pass the limit
    uint32_t most;
} SizeRange;

typedef struct SourceSizes {
    SizeRange push_constants;
    SizeRange shared_memory;
} SourceSizes;

static bool is_over(uint32_t size, uint32_t limit) {
    return size > limit && size != SPVGEN_UNKNOWN_SIZE;
}

static void widen(SizeRange *range, uint32_t size, uint32_t limit) {
    if (is_over(size, limit)) {
        range->least = range->least != 0 && range->least < size ? range->least : size;
        range->most = range->most > size ? range->most : size;
    }
}

static void measure(Checker *checker, const Unit *unit) {
    Arena *arena = &checker->workspace->arena;
    Str path = str_from(unit->variant->source->path);
    SourceSizes *sizes = map_get(&checker->sizes, path);
    if (!sizes) {
        sizes = ARENA_NEW(arena, SourceSizes);
        map_put(arena, &checker->sizes, path, sizes);
    }
    const Reflection *reflection = unit->shader.reflection;
    widen(&sizes->push_constants, reflection->push_constant_size, GUARANTEED_PUSH_CONSTANT_BYTES);
    widen(&sizes->shared_memory, reflection->shared_memory_size, GUARANTEED_SHARED_BYTES);
}

static const char *range_text(Checker *checker, SizeRange range) {
    return str_format(&checker->scratch, "%s%u", range.least < range.most ? "up to " : "",
                      (unsigned)range.most);
}

static void check_limits(Checker *checker) {
    const Reflection *reflection = checker->unit->shader.reflection;
    const SourceSizes *sizes =
        map_get(&checker->sizes, str_from(checker->unit->variant->source->path));
    Diags *diags = &checker->workspace->diags;
    if (is_over(reflection->push_constant_size, GUARANTEED_PUSH_CONSTANT_BYTES)) {
        diag_warning(diags, "push-constant-size", locate(checker, (Search){"push_constant", NULL}),
                     "the push constants take %s bytes, and Vulkan guarantees only %d",
                     range_text(checker, sizes->push_constants), GUARANTEED_PUSH_CONSTANT_BYTES);
    }
    if (is_over(reflection->shared_memory_size, GUARANTEED_SHARED_BYTES)) {
        diag_warning(diags, "shared-memory-size", locate(checker, (Search){"shared", NULL}),
                     "the shared variables take %s bytes, and Vulkan guarantees only %d",
                     range_text(checker, sizes->shared_memory), GUARANTEED_SHARED_BYTES);
    }
}

// The format reads one spelling only.
void check_tile_size(const Unit *unit, Diags *diags) {
    const uint32_t *tile = unit->shader.metadata->tile_size;
    if (tile[0] != 1 || tile[1] != 1 || tile[2] != 1) {
        return;
    }
    Str rest = unit->expansion.text;
    Str line;
    for (size_t i = 0; str_next_line(&rest, &line); i++) {
        Str words = str_trim(line);
        bool is_comment = str_starts_with(words, "/") || str_starts_with(words, "*");
        size_t at = is_comment ? str_find(words, STR("TILE_SIZE")) : STR_NOT_FOUND;
        // Not the end of a longer name, such as WEIGHT_TILE_SIZE.
        bool is_word = at != STR_NOT_FOUND && !str_is_identifier(str_slice(words, at - 1, at + 1));
        Str after = is_word ? str_skip(words, at + strlen("TILE_SIZE")) : STR("");
        if (!str_starts_with(line, " * TILE_SIZE = (") &&
            (str_starts_with(after, " = (") || str_starts_with(after, "=("))) {
            Loc loc = {unit->variant->source->path, unit->expansion.source_lines[i], 0};
            diag_warning(diags, "unread-tile-size", loc,
                         "this is not read: a tile size is a line of a block comment that starts "
                         "with ' * TILE_SIZE = ('");
        }
    }
}

void check_resources(Workspace *workspace) {
    Checker checker = {.workspace = workspace, .locator.workspace = workspace};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        if (workspace->units[i].shader.reflection) {
            measure(&checker, &workspace->units[i]);
        }
    }
    for (size_t i = 0; i < workspace->variants.count; i++) {
        checker.unit = &workspace->units[i];
        if (checker.unit->shader.variant && !checker.unit->shader.missing_extension) {
            workspace->diags.variant = checker.unit->variant->name;
            check_bindings(&checker);
            check_spec_constants(&checker);
            check_limits(&checker);
            check_tile_size(checker.unit, &workspace->diags);
            arena_reset(&checker.scratch);
        }
    }
    workspace->diags.variant = NULL;
    arena_free(&checker.scratch);
    locator_free(&checker.locator);
}
