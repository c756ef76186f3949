#include "variants/project_file.h"

#include "base/path.h"
#include "variants/bounds.h"
#include "variants/variants.h"

const char *const rule_key_names[RULE_KEY_COUNT + 1] = {
    [RULE_SOURCE] = "source",     [RULE_EXCLUDE] = "exclude",
    [RULE_FOR] = "for",           [RULE_LET] = "let",
    [RULE_WHERE] = "where",       [RULE_NAME] = "name",
    [RULE_DEFINE] = "define",     [RULE_TEMPLATE] = "template",
    [RULE_PREAMBLE] = "preamble", [RULE_STAGE] = "stage",
    [RULE_VULKAN] = "vulkan",     [RULE_OPTIMIZATION] = "optimization",
    [RULE_OPTIONAL] = "optional", [RULE_OPTIONS] = "options",
    [RULE_TREE] = "tree",
};

enum {
    KEY_FORMAT,
    KEY_PRELUDE,
    KEY_INCLUDE,
    KEY_LET,
    KEY_DEFAULTS,
    KEY_SHADERS,
    KEY_RENDER,
    KEY_COUNT
};
static const char *const file_key_names[KEY_COUNT + 1] = {"spvgen",   "prelude", "include", "let",
                                                          "defaults", "shaders", "render"};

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

static bool read_assignments(const YamlReader *reader, Field field, size_t limit,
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
        !read_assignments(reader, fields[RULE_FOR], RULES_MAX_LOOPS, &rule->loops) ||
        !read_assignments(reader, fields[RULE_LET], RULES_MAX_NAMES, &rule->lets)) {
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

// One path or a list. They are needed before anything can be evaluated.
static bool read_paths(const YamlReader *reader, Field field, const char *directory,
                       StringList *paths) {
    if (!is_given(field)) {
        return true;
    }
    bool is_list = field.value->kind == YAML_KIND_LIST;
    for (size_t i = 0; i < (is_list ? field.value->count : 1); i++) {
        const YamlNode *node = is_list ? &field.value->children[i] : field.value;
        if (!node_is_scalar(node) || node_is_null(node) || !project_file_is_path(node->text) ||
            str_contains(node->text, "${")) {
            diag_error(reader->diags, node->loc, "'%s' takes paths, written out without ${...}",
                       field.key->text.ptr);
            return false;
        }
        VEC_PUSH(reader->arena, paths,
                 path_tidy(reader->arena, path_join(reader->scratch, directory, node->text.ptr)));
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
           read_paths(reader, fields[KEY_RENDER], directory, &project->render_templates) &&
           read_assignments(reader, fields[KEY_LET], RULES_MAX_NAMES, &project->lets) &&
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
