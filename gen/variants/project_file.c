#include "variants/project_file.h"
#include "base/path.h"
#include "variants/bounds.h"
#include "variants/variants.h"

#include <string.h>

// Values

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

// NULL after an error.
static const Formula *formula_read(const YamlReader *reader, const YamlNode *node) {
    Formula *formula = ARENA_NEW(reader->arena, Formula);
    return read_node(reader, node, false, false, formula) ? formula : NULL;
}

const Formula *formula_read_verbatim(const YamlReader *reader, const YamlNode *node) {
    Formula *formula = ARENA_NEW(reader->arena, Formula);
    return read_node(reader, node, true, false, formula) ? formula : NULL;
}

// A mapping that has the entries of both; where a key is in both, that of `winner`.
static const Formula *formula_merge(Arena *arena, const Formula *winner, const Formula *other) {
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

// Keys

const char *const rule_key_names[RULE_KEY_COUNT + 1] = {
    [RULE_SOURCE] = "source",
    [RULE_EXCLUDE] = "exclude",
    [RULE_FOR] = "for",
    [RULE_LET] = "let",
    [RULE_WHERE] = "where",
    [RULE_NAME] = "name",
    [RULE_DEFINE] = "define",
    [RULE_TEMPLATE] = "template",
    [RULE_PREAMBLE] = "preamble",
    [RULE_STAGE] = "stage",
    [RULE_VULKAN] = "vulkan",
    [RULE_OPTIMIZATION] = "optimization",
    [RULE_OPTIONAL] = "optional",
    [RULE_OPTIONS] = "options",
    [RULE_OUTPUT] = "output",
    [RULE_TREE] = "tree",
    [RULE_CONSTANTS] = "constants",
};

enum {
    KEY_FORMAT,
    KEY_PRELUDE,
    KEY_INCLUDE,
    KEY_LET,
    KEY_DEFAULTS,
    KEY_SHADERS,
    KEY_RENDER,
    KEY_PIPELINES,
    KEY_NAME,
    KEY_EMIT,
    KEY_COMPILER,
    KEY_WARNINGS,
    KEY_PROFILES,
    KEY_COUNT
};
static const char *const file_key_names[KEY_COUNT + 1] = {
    [KEY_FORMAT] = "spvgen",     [KEY_PRELUDE] = "prelude",   [KEY_INCLUDE] = "include",
    [KEY_LET] = "let",           [KEY_DEFAULTS] = "defaults", [KEY_SHADERS] = "shaders",
    [KEY_RENDER] = "render",     [KEY_NAME] = "name",         [KEY_EMIT] = "emit",
    [KEY_COMPILER] = "compiler", [KEY_WARNINGS] = "warnings", [KEY_PIPELINES] = "pipelines",
    [KEY_PROFILES] = "profiles",
};

bool project_file_is_meant(Str text) {
    // In a variant file, a key named spvgen would be a template's, with its entry on the next
    // lines.
    bool has_entries = str_contains(text, "shader_variants");
    for (Str line; str_next_line(&text, &line);) {
        Str value = str_starts_with(line, "spvgen:") ? str_trim(str_skip(line, 7)) : STR("");
        if (value.len > 0 && value.ptr[0] >= '0' && value.ptr[0] <= '9') {
            return true;
        }
    }
    return !has_entries;
}

static bool is_given(Field field) {
    return field.value && !node_is_null(field.value);
}

// `for` and `let`

static bool read_names(const YamlReader *reader, const YamlNode *key, Assignment *assignment) {
    for (Str rest = key->text;;) {
        size_t comma = str_find(rest, STR(","));
        Str name = str_trim(comma == STR_NOT_FOUND ? rest : str_slice(rest, 0, comma));
        if (!str_is_identifier(name)) {
            diag_error(reader->diags, key->loc,
                       "'%.60s' is no name: use letters, digits and _, and commas between names",
                       key->text.ptr);
            return false;
        }
        VEC_PUSH(reader->arena, &assignment->names, (Str){str_copy(reader->arena, name), name.len});
        if (comma == STR_NOT_FOUND) {
            return true;
        }
        rest = str_skip(rest, comma + 1);
    }
}

bool assignments_read(const YamlReader *reader, Field field, size_t limit,
                      Assignments *assignments) {
    YamlNode mapping;
    Map keys;
    if (!is_given(field)) {
        return true;
    }
    const char *what = str_format(reader->scratch, "'%s'", field.key->text.ptr);
    if (!node_merge(reader, field.value, &mapping) ||
        !node_expect_mapping(reader, (Field){field.key, &mapping}, what, &keys)) {
        return false;
    }
    size_t name_count = 0;
    for (size_t i = 0; i < mapping.count; i += 2) {
        const YamlNode *key = &mapping.children[i];
        Assignment assignment = {.loc = key->loc, .value = formula_read(reader, key + 1)};
        if (!assignment.value || !read_names(reader, key, &assignment)) {
            return false;
        }
        name_count += assignment.names.count;
        if (name_count > limit) {
            diag_error(reader->diags, key->loc, "%s exceeds the limit of %zu names", what, limit);
            return false;
        }
        VEC_PUSH(reader->arena, assignments, assignment);
    }
    return true;
}

const Datum *assignment_split(const Assignment *assignment, const Datum *value, Diags *diags) {
    const size_t count = assignment->names.count;
    if (count == 1) {
        return value;
    }
    if ((value->kind == DATUM_LIST || value->kind == DATUM_TUPLE) && value->list.count == count) {
        return value->list.items;
    }
    diag_error(diags, assignment->loc, "these %zu names need a list of %zu values, and get '%.60s'",
               count, count, datum_brief(&diags->arena, value).ptr);
    return NULL;
}

bool loop_count_items(const Assignment *loop, const Datum *list, size_t *count, Diags *diags) {
    if (list->kind < DATUM_LIST) {
        diag_error(diags, loop->value->loc,
                   "a loop needs a list, such as [a, b] or ${range(4)}, and this is '%.60s'",
                   datum_brief(&diags->arena, list).ptr);
        return false;
    }
    *count = list->kind == DATUM_DICT ? list->list.count / 2 : list->list.count;
    return true;
}

Datum loop_item(const Assignment *loop, const Datum *list, size_t index) {
    if (list->kind != DATUM_DICT) {
        return list->list.items[index];
    }
    const Datum *entry = &list->list.items[2 * index];
    return loop->names.count == 1 ? *entry : (Datum){.kind = DATUM_TUPLE, .list = {entry, 2}};
}

static bool assigns(const Assignments *assignments, Str name) {
    for (size_t i = 0; i < assignments->count; i++) {
        for (size_t j = 0; j < assignments->items[i].names.count; j++) {
            if (str_equal(assignments->items[i].names.items[j], name)) {
                return true;
            }
        }
    }
    return false;
}

// Rules

// To YAML, {FAST}, {N=2} and {N:2} are keys without values, and a null defines nothing.
static bool check_macro_values(const YamlReader *reader, const YamlNode *define) {
    for (size_t i = 0; define && define->kind == YAML_KIND_MAPPING && i < define->count; i += 2) {
        const YamlNode *key = &define->children[i];
        if (key[1].kind == YAML_KIND_PLAIN && key[1].text.len == 0 && node_is_scalar(key)) {
            diag_error(reader->diags, key->loc, "'%.60s' has no value; %s", key->text.ptr,
                       str_is_identifier(key->text)
                           ? "write true for 1, \"\" for an empty macro, or false for none"
                           : MACRO_ENTRY_ADVICE);
            return false;
        }
    }
    return true;
}

static bool read_rule_keys(const YamlReader *reader, Field field, const char *what, Rule *rule,
                           Field *fields) {
    YamlNode mapping;
    *rule = (Rule){.loc = field.value->loc};
    if (!node_merge(reader, field.value, &mapping) ||
        !node_read_fields(reader, (Field){field.key, &mapping}, what, rule_key_names, fields) ||
        !check_macro_values(reader, fields[RULE_DEFINE].value) ||
        !assignments_read(reader, fields[RULE_FOR], RULES_MAX_LOOPS, &rule->loops) ||
        !assignments_read(reader, fields[RULE_LET], RULES_MAX_NAMES, &rule->lets)) {
        return false;
    }
    for (int key = 0; key < RULE_KEY_COUNT; key++) {
        const YamlNode *value = fields[key].value;
        if (!value || key == RULE_FOR || key == RULE_LET) {
            continue;
        }
        bool is_verbatim = key == RULE_DEFINE || key == RULE_NAME || key == RULE_VULKAN;
        rule->formulas[key] = (is_verbatim ? formula_read_verbatim : formula_read)(reader, value);
        if (!rule->formulas[key]) {
            return false;
        }
    }
    const YamlNode *preamble = fields[RULE_PREAMBLE].value;
    if (preamble) {
        rule->preamble_start = preamble->text_start;
        if (preamble->text_start.line <= preamble->loc.line) {
            rule->preamble_start.column = 0;
        }
    }
    return true;
}

// `let` and `define` take their defaults entry by entry, and the other keys as a whole.
static void apply_defaults(Arena *arena, const Rule *defaults, const Field *fields, Rule *rule) {
    rule->loops = fields[RULE_FOR].key ? rule->loops : defaults->loops;
    Assignments lets = {0};
    for (size_t i = 0; i < defaults->lets.count; i++) {
        if (!assigns(&rule->loops, defaults->lets.items[i].names.items[0])) {
            VEC_PUSH(arena, &lets, defaults->lets.items[i]);
        }
    }
    for (size_t i = 0; i < rule->lets.count; i++) {
        VEC_PUSH(arena, &lets, rule->lets.items[i]);
    }
    rule->lets = lets;
    if (!rule->formulas[RULE_PREAMBLE]) {
        rule->preamble_start = defaults->preamble_start;
    }
    for (int key = 0; key < RULE_KEY_COUNT; key++) {
        const Formula *own = rule->formulas[key];
        const Formula *fallback = defaults->formulas[key];
        if (key == RULE_DEFINE && own && fallback) {
            rule->formulas[key] = formula_merge(arena, own, fallback);
        } else if (!own && key != RULE_TREE) {
            rule->formulas[key] = fallback;
        }
    }
}

static bool check_tree_rule(const YamlReader *reader, const Field *fields) {
    for (int key = 0; key < RULE_KEY_COUNT; key++) {
        if (fields[key].key && key != RULE_TREE && key != RULE_WHERE) {
            diag_error(reader->diags, fields[key].key->loc,
                       "a rule with 'tree' cannot have '%s': a tree's variant files say how its "
                       "shaders are built",
                       rule_key_names[key]);
            return false;
        }
    }
    return true;
}

static bool read_rule(const YamlReader *reader, const YamlNode *node, const Rule *defaults,
                      Rule *rule) {
    Field fields[RULE_KEY_COUNT];
    if (!read_rule_keys(reader, (Field){.value = node}, "a rule", rule, fields)) {
        return false;
    }
    if (rule->formulas[RULE_TREE]) {
        return check_tree_rule(reader, fields);
    }
    apply_defaults(reader->arena, defaults, fields, rule);
    if (!rule->formulas[RULE_SOURCE]) {
        diag_error(reader->diags, rule->loc, "a rule needs 'source' or 'tree'");
        return false;
    }
    return true;
}

static bool read_rules(const YamlReader *reader, const Field *fields, ProjectFile *project) {
    enum { MAX_FAULTY_RULES = 20 };
    Rule defaults = {0};
    Field default_fields[RULE_KEY_COUNT] = {0};
    if (is_given(fields[KEY_DEFAULTS]) &&
        !read_rule_keys(reader, fields[KEY_DEFAULTS], "'defaults'", &defaults, default_fields)) {
        return false;
    }
    if (default_fields[RULE_TREE].key) {
        diag_error(reader->diags, default_fields[RULE_TREE].key->loc,
                   "'tree' cannot have a default; make it a rule of its own under 'shaders'");
        return false;
    }
    if (!node_expect_list(reader, fields[KEY_SHADERS], "'shaders'")) {
        return false;
    }
    const YamlNode *list = fields[KEY_SHADERS].value;
    size_t faulty = 0;
    size_t let_count = 0;
    for (size_t i = 0; i < list->count && faulty < MAX_FAULTY_RULES; i++) {
        Rule rule;
        faulty += !read_rule(reader, &list->children[i], &defaults, &rule);
        VEC_PUSH(reader->arena, &project->rules, rule);
        let_count += rule.lets.count; // each rule has its own copy of the defaults'
        if (let_count > YAML_MAX_NODES) {
            diag_error(reader->diags, rule.loc,
                       "the rules exceed the limit of %d entries of 'let', with their defaults",
                       YAML_MAX_NODES);
            return false;
        }
    }
    return faulty == 0;
}

// The file

// These keys are needed before anything can be evaluated.

// One that is not given stays as it is.
static bool read_word(const YamlReader *reader, Field field, ProjectWord *word) {
    const YamlNode *node = field.value;
    if (!is_given(field)) {
        return true;
    }
    if (!node_is_scalar(node) || !project_file_is_path(node->text) ||
        str_contains(node->text, "${")) {
        diag_error(reader->diags, node->loc, "'%s' takes text, written out without ${...}",
                   field.key->text.ptr);
        return false;
    }
    *word = (ProjectWord){node->text.ptr, node->loc};
    return true;
}

// A key that takes a list also takes one item alone.
static size_t count_items(Field field) {
    if (!field.value || node_is_null(field.value)) {
        return 0;
    }
    return field.value->kind == YAML_KIND_LIST ? field.value->count : 1;
}

static Field item_of(Field field, size_t index) {
    return field.value->kind == YAML_KIND_LIST ? (Field){field.key, &field.value->children[index]}
                                               : field;
}

// The error is at `loc` if the key is absent.
static bool read_required_word(const YamlReader *reader, Field field, Loc loc, const char *key,
                               ProjectWord *word) {
    if (!is_given(field)) {
        diag_error(reader->diags, field.value ? field.value->loc : loc, "'%s' needs a value here",
                   key);
        return false;
    }
    return read_word(reader, field, word);
}

static bool read_words(const YamlReader *reader, Field field, ProjectWords *words) {
    for (size_t i = 0; i < count_items(field); i++) {
        ProjectWord word = {0};
        if (!read_required_word(reader, item_of(field, i), NO_LOC, field.key->text.ptr, &word)) {
            return false;
        }
        VEC_PUSH(reader->arena, words, word);
    }
    return true;
}

static const char *path_from(const YamlReader *reader, const char *directory, ProjectWord word) {
    return path_tidy(reader->arena, path_join(reader->scratch, directory, word.text));
}

static bool read_paths(const YamlReader *reader, Field field, const char *directory,
                       StringList *paths) {
    ProjectWords words = {0};
    bool succeeded = read_words(reader, field, &words);
    for (size_t i = 0; i < words.count; i++) {
        VEC_PUSH(reader->arena, paths, path_from(reader, directory, words.items[i]));
    }
    return succeeded;
}

// A path, or a mapping with the path under `template`.
static bool read_render(const YamlReader *reader, Field item, ProjectFile *project) {
    static const char *const keys[] = {"template", "each", NULL};
    Field fields[] = {item, {0}};
    ProjectWord path = {0};
    bool is_mapping = item.value->kind == YAML_KIND_MAPPING;
    if ((is_mapping && !node_read_fields(reader, item, "an item of 'render'", keys, fields)) ||
        !read_required_word(reader, fields[0], item.value->loc, is_mapping ? keys[0] : "render",
                            &path)) {
        return false;
    }
    RenderEntry entry = {path_from(reader, project->directory, path), NULL, item.value->loc};
    const YamlNode *each = fields[1].value;
    if (each && (!node_is_scalar(each) || !str_contains(each->text, "${"))) {
        diag_error(
            reader->diags, each->loc,
            "'each' must give every shader a file of its own, as \"${shader['name']}.inc\" does");
        return false;
    }
    if (each) {
        entry.each = interpolation_parse(reader->arena, str_trim(each->text), each->text_start,
                                         reader->diags);
        entry.loc = each->loc;
    }
    VEC_PUSH(reader->arena, &project->renders, entry);
    return !each || entry.each;
}

static bool read_renders(const YamlReader *reader, Field field, ProjectFile *project) {
    for (size_t i = 0; i < count_items(field); i++) {
        if (!read_render(reader, item_of(field, i), project)) {
            return false;
        }
    }
    return true;
}

// Each is a name, or a mapping with the name under `profile`.
static bool read_profiles(const YamlReader *reader, Field field, ProjectFile *project) {
    static const char *const keys[] = {"profile", "except", NULL};
    for (size_t i = 0; i < count_items(field); i++) {
        const Field item = item_of(field, i);
        Field fields[] = {item, {0}};
        ProjectProfile profile = {0};
        bool is_mapping = item.value->kind == YAML_KIND_MAPPING;
        if ((is_mapping &&
             !node_read_fields(reader, item, "an item of 'profiles'", keys, fields)) ||
            !read_required_word(reader, fields[0], item.value->loc,
                                is_mapping ? keys[0] : "profiles", &profile.name) ||
            !read_words(reader, fields[1], &profile.exceptions)) {
            return false;
        }
        VEC_PUSH(reader->arena, &project->profiles, profile);
    }
    return true;
}

static bool read_warnings(const YamlReader *reader, Field field, ProjectFile *project) {
    static const char *const levels[] = {
        [WARNING_OFF] = "ignore", [WARNING_SHOWN] = "warn", [WARNING_IS_ERROR] = "error"};
    Map keys;
    if (!is_given(field)) {
        return true;
    }
    if (!node_expect_mapping(reader, field, "'warnings'", &keys)) {
        return false;
    }
    for (size_t i = 0; i < field.value->count; i += 2) {
        const YamlNode *name = &field.value->children[i];
        size_t level = 0;
        while (level < COUNT_OF(levels) && !str_is(name[1].text, levels[level])) {
            level++;
        }
        if (!warning_check_name(name->text.ptr, name->loc, reader->diags)) {
            return false;
        }
        if (level == COUNT_OF(levels)) {
            diag_error(reader->diags, name[1].loc,
                       "a warning must be set to ignore, warn or error");
            return false;
        }
        VEC_PUSH(reader->arena, &project->warnings,
                 (WarningRule){name->text.ptr, (WarningLevel)level});
    }
    return true;
}

static bool read_pipelines(const YamlReader *reader, Field field, ProjectPipelines *pipelines) {
    Map keys;
    if (!is_given(field)) {
        return true;
    }
    if (!node_expect_mapping(reader, field, "'pipelines'", &keys)) {
        return false;
    }
    for (size_t i = 0; i < field.value->count; i += 2) {
        const YamlNode *key = &field.value->children[i];
        const YamlNode *list = key + 1;
        if (!node_expect_list(reader, (Field){key, list}, "a pipeline")) {
            return false;
        }
        ProjectPipeline pipeline = {.name = key->text.ptr, .loc = key->loc};
        const YamlNode *fault = list->count == 0 ? list : NULL;
        for (size_t k = 0; !fault && k < list->count; k++) {
            const YamlNode *name = &list->children[k];
            fault = !node_is_scalar(name) || str_contains(name->text, "${") ? name : NULL;
            VEC_PUSH(reader->arena, &pipeline.stages, (PipelineStage){name->text, name->loc});
        }
        if (fault) {
            diag_error(reader->diags, fault->loc,
                       "a pipeline lists the names of its shaders, written out without ${...}");
            return false;
        }
        VEC_PUSH(reader->arena, pipelines, pipeline);
    }
    return true;
}

// Before the other keys, since a later format may have more of them.
static bool check_format(const YamlReader *reader, const YamlNode *root) {
    for (size_t i = 0; root->kind == YAML_KIND_MAPPING && i < root->count; i += 2) {
        const YamlNode *value = &root->children[i + 1];
        if (!str_is(root->children[i].text, file_key_names[KEY_FORMAT])) {
            continue;
        }
        if (!str_is(value->text, "1")) {
            diag_error(reader->diags, value->loc,
                       "this spvgen reads project files of format 1, not '%.20s'; a later format "
                       "needs a later spvgen",
                       value->text.ptr);
        }
        return str_is(value->text, "1");
    }
    diag_error(reader->diags, root->loc, "a project file needs the line 'spvgen: 1'");
    return false;
}

static bool read_file(const YamlReader *reader, const YamlNode *root, ProjectFile *project) {
    Field fields[KEY_COUNT];
    if (!check_format(reader, root) ||
        !node_read_fields(reader, (Field){.value = root}, "a project file", file_key_names,
                          fields)) {
        return false;
    }
    if (!fields[KEY_SHADERS].key) {
        diag_error(reader->diags, root->loc, "a project file needs 'shaders', a list of rules");
        return false;
    }
    const char *directory = project->directory;
    return read_paths(reader, fields[KEY_PRELUDE], directory, &project->preludes) &&
           read_paths(reader, fields[KEY_INCLUDE], directory, &project->include_directories) &&
           read_renders(reader, fields[KEY_RENDER], project) &&
           read_word(reader, fields[KEY_NAME], &project->name) &&
           read_words(reader, fields[KEY_EMIT], &project->emit) &&
           read_word(reader, fields[KEY_COMPILER], &project->compiler) &&
           read_warnings(reader, fields[KEY_WARNINGS], project) &&
           assignments_read(reader, fields[KEY_LET], RULES_MAX_NAMES, &project->lets) &&
           read_pipelines(reader, fields[KEY_PIPELINES], &project->pipelines) &&
           read_profiles(reader, fields[KEY_PROFILES], project) &&
           read_rules(reader, fields, project);
}

bool project_file_is_path(Str text) {
    return text.len > 0 && str_find(text, (Str){"", 1}) == STR_NOT_FOUND;
}

const ProjectFile *project_file_read(Arena *arena, const char *path, Str text, Diags *diags) {
    Arena scratch = {0};
    YamlReader reader = {arena, &scratch, diags, .is_project_file = true};
    ProjectFile *project = ARENA_NEW(arena, ProjectFile);
    project->path = path;
    project->directory = path_directory(arena, path);
    YamlNode root;
    bool succeeded =
        document_parse(&reader, path, text, &root) && read_file(&reader, &root, project);
    arena_free(&scratch);
    return succeeded ? project : NULL;
}
