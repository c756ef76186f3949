#include "check/findings.h"

#include "base/map.h"

// Merging

static Str merge_key(Arena *arena, const Diag *diag) {
    Buf key = {0};
    buf_printf(&key, "%d:%u:%u:%s", (int)diag->severity, (unsigned)diag->loc.line,
               (unsigned)diag->loc.column, diag->loc.path ? diag->loc.path : "");
    buf_add_char(&key, '\0');
    buf_add_text(&key, diag->message);
    return buf_finish(&key, arena);
}

static void merge(Findings *findings, Map *by_key, const Diag *diag, Severity severity) {
    Arena *arena = &findings->arena;
    Str key = merge_key(arena, diag);
    Finding *finding = map_get(by_key, key);
    if (!finding) {
        finding = ARENA_NEW(arena, Finding);
        *finding = (Finding){.diag = diag, .key = key, .severity = severity};
        map_put(arena, by_key, key, finding);
        VEC_PUSH(arena, &findings->list, finding);
        findings->errors += severity == SEVERITY_ERROR;
        findings->warnings += severity == SEVERITY_WARNING;
    }
    // A variant's diagnostics are adjacent, and a loop or a macro can repeat one.
    StringList *names = &finding->variants;
    if (diag->variant &&
        (names->count == 0 || !str_is(str_from(names->items[names->count - 1]), diag->variant))) {
        VEC_PUSH(arena, names, diag->variant);
    }
}

// What the variants of a finding have in common

typedef VEC(const Variant *) VariantList;

typedef struct VariantIndex {
    Map by_name;
    Map by_template; // from a path to a VariantList
    Map untried;     // the templates that have variants which the compiler has not seen
} VariantIndex;

static VariantIndex index_variants(Arena *arena, const Workspace *workspace) {
    const Variants *variants = &workspace->variants;
    VariantIndex index = {0};
    for (size_t i = 0; i < variants->count; i++) {
        const Variant *variant = &variants->items[i];
        if (variant->is_shader || !map_get(&index.by_name, str_from(variant->name))) {
            map_put(arena, &index.by_name, str_from(variant->name), variant);
        }
        Str path = str_from(variant->source->path);
        VariantList *siblings = map_get(&index.by_template, path);
        if (!siblings) {
            siblings = ARENA_NEW(arena, VariantList);
            map_put(arena, &index.by_template, path, siblings);
        }
        if (workspace->units && workspace->units[i].state == UNIT_WAITING) {
            map_put(arena, &index.untried, path, variant);
        } else {
            VEC_PUSH(arena, siblings, variant);
        }
    }
    return index;
}

static bool all_have_value(const VariantList *variants, const Parameter *wanted) {
    Buf wanted_text = {0};
    Buf text = {0};
    datum_print(&wanted_text, &wanted->value);
    bool same = true;
    for (size_t i = 0; same && i < variants->count; i++) {
        const Parameter *parameter = variant_parameter(variants->items[i], wanted->name);
        same = parameter && parameter->value.kind == wanted->value.kind;
        if (same) {
            text.len = 0;
            datum_print(&text, &parameter->value);
            same = str_equal(buf_str(&text), buf_str(&wanted_text));
        }
    }
    buf_free(&text);
    buf_free(&wanted_text);
    return same;
}

// The variants that share a template with one of `affected` and are not among them.
static VariantList spared_siblings(Arena *scratch, const VariantIndex *index,
                                   const VariantList *affected) {
    Map names = {0};
    for (size_t i = 0; i < affected->count; i++) {
        map_put(scratch, &names, str_from(affected->items[i]->name), affected->items[i]);
    }
    Map templates = {0};
    VariantList spared = {0};
    for (size_t i = 0; i < affected->count; i++) {
        Str path = str_from(affected->items[i]->source->path);
        if (map_get(&templates, path)) {
            continue;
        }
        const VariantList *siblings = map_get(&index->by_template, path);
        map_put(scratch, &templates, path, siblings);
        for (size_t k = 0; k < siblings->count; k++) {
            if (!map_get(&names, str_from(siblings->items[k]->name))) {
                VEC_PUSH(scratch, &spared, siblings->items[k]);
            }
        }
    }
    return spared;
}

static void find_common_values(Arena *arena, Arena *scratch, const VariantIndex *index,
                               Finding *finding) {
    VariantList affected = {0};
    for (size_t i = 0; i < finding->variants.count; i++) {
        const Variant *variant = map_get(&index->by_name, str_from(finding->variants.items[i]));
        if (!variant) {
            return;
        }
        VEC_PUSH(scratch, &affected, variant);
    }
    if (affected.count < 2) {
        return;
    }
    VariantList spared = spared_siblings(scratch, index, &affected);
    finding->sibling_count = affected.count + spared.count;
    for (size_t i = 0; i < affected.count; i++) {
        if (map_get(&index->untried, str_from(affected.items[i]->source->path))) {
            finding->sibling_count = 0;
        }
    }

    const Variant *first = affected.items[0];
    for (int pass = 0; pass < 2; pass++) {
        bool want_distinguishing = pass == 0;
        for (size_t i = 0; i < first->parameter_count; i++) {
            const Parameter *parameter = &first->parameters[i];
            if (parameter_is_setting(parameter) && all_have_value(&affected, parameter) &&
                all_have_value(&spared, parameter) != want_distinguishing) {
                VEC_PUSH(arena, &finding->common, parameter);
                finding->distinguishing_count += want_distinguishing;
            }
        }
    }
}

Findings findings_collect(const WarningPolicy *policy, const Diags *diags,
                          const Workspace *workspace) {
    Findings findings = {0};
    Map by_key = {0};
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = diags->list.items[i];
        WarningLevel level = diag->severity == SEVERITY_WARNING
                                 ? warning_level(policy, diag->warning_name)
                                 : WARNING_SHOWN;
        if (level != WARNING_OFF) {
            merge(&findings, &by_key, diag,
                  level == WARNING_IS_ERROR ? SEVERITY_ERROR : diag->severity);
        }
    }
    if (workspace && findings.list.count) {
        VariantIndex index = index_variants(&findings.arena, workspace);
        Arena scratch = {0};
        for (size_t i = 0; i < findings.list.count; i++) {
            find_common_values(&findings.arena, &scratch, &index, findings.list.items[i]);
            arena_reset(&scratch);
        }
        arena_free(&scratch);
    }
    return findings;
}

void findings_free(Findings *findings) {
    arena_free(&findings->arena);
    *findings = (Findings){0};
}
