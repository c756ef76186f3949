#include "variants/formula.h"

#include "variants/bounds.h"

#include <string.h>

// Reading

static bool keeps_spelling(const YamlNode *node, const Datum *value) {
    bool is_number = value->kind == DATUM_INT || value->kind == DATUM_FLOAT;
    return is_number && !strpbrk(node->text.ptr, "_:"); // 1_000 and 1:30 are only YAML's
}

// A block ends in a line break, and blanks mean nothing to a macro. Neither may turn the value of
// one expression into text, since "False" is true.
static bool read_text(const YamlReader *reader, const YamlNode *node, bool verbatim,
                      Formula *formula) {
    formula->kind = FORMULA_TEXT;
    formula->text = interpolation_parse(reader->arena, node->text, node->text_start, reader->diags);
    Str trimmed = str_trim(node->text);
    if (formula->text && (node->is_block || verbatim) && trimmed.len < node->text.len) {
        const Interpolation *bare =
            interpolation_parse(reader->arena, trimmed, node->text_start, reader->diags);
        formula->text = !bare || interpolation_is_one_expression(bare) ? bare : formula->text;
    }
    formula->is_one_expression = formula->text && interpolation_is_one_expression(formula->text);
    return formula->text != NULL;
}

static bool read_scalar(const YamlReader *reader, const YamlNode *node, bool verbatim, bool is_key,
                        Formula *formula) {
    if (is_key && node_is_merge_key(node)) {
        formula->kind = FORMULA_MERGE_KEY;
        return true;
    }
    if (str_contains(node->text, "${")) {
        return read_text(reader, node, verbatim, formula);
    }
    if (!(verbatim && is_key) && !node_value(reader, node, &formula->constant)) {
        return false;
    }
    if (verbatim && (is_key || keeps_spelling(node, &formula->constant))) {
        formula->constant = (Datum){.kind = DATUM_STRING, .string = node->text};
    }
    return true;
}

static bool read_node(const YamlReader *reader, const YamlNode *node, bool verbatim, bool is_key,
                      Formula *formula) {
    *formula = (Formula){.kind = FORMULA_CONSTANT, .loc = node->loc};
    if (node_is_scalar(node)) {
        return read_scalar(reader, node, verbatim, is_key, formula);
    }
    if (is_key) {
        diag_error(reader->diags, node->loc, "a list or a mapping cannot be a key");
        return false;
    }
    bool is_mapping = node->kind == YAML_KIND_MAPPING;
    Formula *children = ARENA_ARRAY(reader->arena, Formula, node->count);
    bool is_constant = !verbatim;
    for (size_t i = 0; i < node->count; i++) {
        if (!read_node(reader, &node->children[i], verbatim, is_mapping && i % 2 == 0,
                       &children[i])) {
            return false;
        }
        is_constant &= children[i].kind == FORMULA_CONSTANT;
    }
    formula->children = children;
    formula->count = node->count;
    if (is_constant) {
        return node_value(reader, node, &formula->constant);
    }
    formula->kind = is_mapping ? FORMULA_MAPPING : FORMULA_LIST;
    return true;
}

const Formula *formula_read(const YamlReader *reader, const YamlNode *node) {
    Formula *formula = ARENA_NEW(reader->arena, Formula);
    return read_node(reader, node, false, false, formula) ? formula : NULL;
}

const Formula *formula_read_verbatim(const YamlReader *reader, const YamlNode *node) {
    Formula *formula = ARENA_NEW(reader->arena, Formula);
    return read_node(reader, node, true, false, formula) ? formula : NULL;
}

const Formula *formula_merge(Arena *arena, const Formula *winner, const Formula *other) {
    Formula merge_key = {.kind = FORMULA_MERGE_KEY, .loc = winner->loc};
    Formula children[] = {merge_key, *winner, merge_key, *other};
    Formula merged = {.kind = FORMULA_MAPPING,
                      .loc = winner->loc,
                      .children = arena_copy(arena, children, sizeof children),
                      .count = COUNT_OF(children)};
    return arena_copy(arena, &merged, sizeof merged);
}

// Evaluating

typedef struct Mapping {
    Arena *arena;
    VEC(Datum) items;
    Map keys;
} Mapping;

// False if the key is there already.
static bool add_entry(Mapping *mapping, const Datum *key, const Datum *value) {
    Str spelling =
        key->kind == DATUM_STRING
            ? key->string
            : str_from(str_format(mapping->arena, "\n%s", datum_text(mapping->arena, key).ptr));
    if (map_get(&mapping->keys, spelling)) {
        return false;
    }
    map_put(mapping->arena, &mapping->keys, spelling, mapping);
    VEC_PUSH(mapping->arena, &mapping->items, *key);
    VEC_PUSH(mapping->arena, &mapping->items, *value);
    return true;
}

// Takes a mapping, null for none, or a list of these.
static bool merge_into(Mapping *mapping, const Datum *value) {
    bool is_list = value->kind == DATUM_LIST || value->kind == DATUM_TUPLE;
    for (size_t i = 0; is_list && i < value->list.count; i++) {
        if (!merge_into(mapping, &value->list.items[i])) {
            return false;
        }
    }
    for (size_t i = 0; value->kind == DATUM_DICT && i < value->list.count; i += 2) {
        add_entry(mapping, &value->list.items[i], &value->list.items[i + 1]);
    }
    return is_list || value->kind == DATUM_DICT || value->kind == DATUM_NULL;
}

// As in YAML, the mapping's own keys win over merged ones, and an earlier merge over a later.
static bool build_mapping(const Formula *formula, const Datum *items, Arena *arena, Datum *result,
                          Diags *diags) {
    Mapping mapping = {.arena = arena};
    for (size_t i = 0; i < formula->count; i += 2) {
        const Formula *key = &formula->children[i];
        if (key->kind != FORMULA_MERGE_KEY && items[i].kind >= DATUM_LIST) {
            diag_error(diags, key->loc, "a list or a mapping cannot be a key");
            return false;
        }
        if (key->kind != FORMULA_MERGE_KEY && !add_entry(&mapping, &items[i], &items[i + 1])) {
            diag_error(diags, key->loc, "duplicate key '%s'", datum_brief(arena, &items[i]).ptr);
            return false;
        }
    }
    for (size_t i = 0; i < formula->count; i += 2) {
        if (formula->children[i].kind == FORMULA_MERGE_KEY &&
            !merge_into(&mapping, &items[i + 1])) {
            diag_error(diags, formula->children[i + 1].loc,
                       "only mappings can be merged, and this is '%.60s'",
                       datum_brief(arena, &items[i + 1]).ptr);
            return false;
        }
    }
    *result = (Datum){.kind = DATUM_DICT, .list = {mapping.items.items, mapping.items.count}};
    return true;
}

bool formula_refuse_steps(Loc loc, Diags *diags) {
    diag_error(diags, loc, "the rules exceed the limit of %d steps of work in all",
               RULES_MAX_STEPS);
    return false;
}

// Counted as it goes, since one list may hold any number of expressions.
static bool is_within_limits(const Formula *formula, const Environment *environment,
                             const Arena *arena, Diags *diags) {
    if (++*environment->steps_taken > RULES_MAX_STEPS) {
        return formula_refuse_steps(formula->loc, diags);
    }
    if (arena->reserved >> 20 >= RULES_MAX_VALUES_MIB) {
        diag_error(diags, formula->loc, "the values exceed the size limit of %d MiB",
                   RULES_MAX_VALUES_MIB);
        return false;
    }
    return true;
}

bool formula_evaluate(const Formula *formula, const Environment *environment, Arena *arena,
                      Datum *result, Diags *diags) {
    if (!is_within_limits(formula, environment, arena, diags)) {
        return false;
    }
    if (formula->kind == FORMULA_TEXT) {
        return interpolation_evaluate(formula->text, environment, arena, result, diags);
    }
    if (formula->kind == FORMULA_CONSTANT || formula->kind == FORMULA_MERGE_KEY) {
        *result = formula->constant;
        return true;
    }
    Datum *items = ARENA_ARRAY(arena, Datum, formula->count);
    for (size_t i = 0; i < formula->count; i++) {
        if (!formula_evaluate(&formula->children[i], environment, arena, &items[i], diags)) {
            return false;
        }
    }
    if (formula->kind == FORMULA_LIST) {
        *result = (Datum){.kind = DATUM_LIST, .list = {items, formula->count}};
        return true;
    }
    for (size_t i = 0; i < formula->count; i += 2) { // merging is work too
        bool is_merged = formula->children[i].kind == FORMULA_MERGE_KEY;
        *environment->steps_taken += is_merged ? datum_size(&items[i + 1]) : 0;
    }
    return build_mapping(formula, items, arena, result, diags);
}

Datum datum_copy(Arena *arena, const Datum *datum) {
    Datum copy = *datum;
    if (datum->kind == DATUM_STRING) {
        copy.string.ptr = str_copy(arena, datum->string);
    } else if (datum->kind >= DATUM_LIST) {
        Datum *items = ARENA_ARRAY(arena, Datum, datum->list.count);
        for (size_t i = 0; i < datum->list.count; i++) {
            items[i] = datum_copy(arena, &datum->list.items[i]);
        }
        copy.list.items = items;
    }
    return copy;
}
