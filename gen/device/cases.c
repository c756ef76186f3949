#include "device/cases.h"

#include "base/path.h"
#include "source/source.h"
#include "variants/bounds.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

// Indices into the two lists of keys, which start alike.
enum { VARIANT, VALUES, SIZE, GROUPS, WORKGROUP, EXPECT, UNWRITTEN, PLACES, ROBUSTNESS, STEP_KEYS };
enum {
    VARIANTS = VARIANT,
    NUMBERS = STEP_KEYS,
    FOR = NUMBERS + CASE_NUMBERS,
    DISPATCHES,
    CASE_KEYS
};
static const char *const step_keys[] = {"variant", "values",    "size",   "groups",     "workgroup",
                                        "expect",  "unwritten", "places", "robustness", NULL};
static const char *const case_keys[] = {
    "variants",      "values",       "size",       "groups",     "workgroup", "expect",
    "unwritten",     "places",       "robustness", "rtol",       "atol",      "seed",
    "subgroup_size", "strict_races", "for",        "dispatches", NULL};

// A scalar as it is written, or a list of scalars joined by commas. NULL after an error.
static const char *read_text(const YamlReader *reader, Field field) {
    const YamlNode *value = field.value;
    const bool is_list = value->kind == YAML_KIND_LIST;
    const size_t count = is_list ? value->count : 1;
    Buf text = {0};
    bool ok = count > 0;
    for (size_t i = 0; ok && i < count; i++) {
        const YamlNode *item = is_list ? &value->children[i] : value;
        ok = node_is_scalar(item) && !node_is_null(item) && item->text.len > 0 &&
             strlen(item->text.ptr) == item->text.len;
        buf_printf(&text, "%s%s", i ? "," : "", ok ? item->text.ptr : "");
    }
    const char *joined = buf_finish(&text, reader->arena).ptr;
    if (!ok) {
        diag_error(reader->diags, field.key->loc, "'%s' needs a value, or a flat list of them",
                   field.key->text.ptr);
    }
    return ok ? joined : NULL;
}

// The value of a key that may be absent. Its ${...} are evaluated later, for each test.
static bool read_value(const YamlReader *reader, Field field, const char *name, Setting *setting) {
    *setting = (Setting){.name = name};
    if (field.value) {
        setting->value = read_text(reader, field);
        setting->loc = field.key->loc;
        setting->value_start =
            node_is_scalar(field.value) ? field.value->text_start : field.value->loc;
    }
    return setting->value || !field.value;
}

static bool read_setting(const YamlReader *reader, Field field, Setting *setting) {
    const char *key = field.key->text.ptr;
    if (!read_value(reader, field, key, setting)) {
        return false;
    }
    const char *word = str_format(reader->scratch, "%s=0", key);
    if (strchr(key, '=') || !is_setting(word)) {
        diag_error(reader->diags, setting->loc, "expected NAME or NAME:TYPE, not '%s'", key);
        return false;
    }
    const size_t first = reader->diags->list.count;
    Setting named;
    const bool ok = setting_parse(reader->arena, word, &named, reader->diags);
    diags_place_from(reader->diags, first, setting->loc);
    setting->name = named.name;
    setting->type = named.type;
    return ok;
}

// As node_read_fields(), after taking in what << merges.
static bool read_keys(const YamlReader *reader, Field field, const char *what,
                      const char *const *names, Field *fields) {
    YamlNode *merged = ARENA_NEW(reader->scratch, YamlNode);
    return node_merge(reader, field.value, merged) &&
           node_read_fields(reader, (Field){field.key, merged}, what, names, fields);
}

static bool read_settings(const YamlReader *reader, Field field, Settings *settings) {
    if (!field.value) {
        return true;
    }
    Map keys = {0};
    YamlNode merged;
    bool ok = node_merge(reader, field.value, &merged) &&
              node_expect_mapping(reader, (Field){field.key, &merged},
                                  str_format(reader->scratch, "'%s'", field.key->text.ptr), &keys);
    for (size_t i = 0; ok && i < merged.count; i += 2) {
        const YamlNode *key = &merged.children[i];
        Setting setting = {0};
        ok = read_setting(reader, (Field){key, key + 1}, &setting);
        VEC_PUSH(reader->arena, settings, setting);
    }
    return ok;
}

// The keys that a dispatch shares with a case that is one dispatch.
static bool read_dispatch(const YamlReader *reader, const Field *fields, CaseStep *step) {
    if (!fields[SIZE].value == !fields[GROUPS].value) {
        diag_error(reader->diags, step->loc,
                   "a dispatch needs either 'size', in items, or 'groups', in workgroups");
        return false;
    }
    step->size_counts_groups = fields[GROUPS].value != NULL;
    const int size = step->size_counts_groups ? GROUPS : SIZE;
    return read_value(reader, fields[size], step_keys[size], &step->size) &&
           read_value(reader, fields[WORKGROUP], "workgroup", &step->workgroup) &&
           read_value(reader, fields[ROBUSTNESS], "robustness", &step->robustness) &&
           read_settings(reader, fields[UNWRITTEN], &step->unwritten) &&
           read_settings(reader, fields[PLACES], &step->places) &&
           read_settings(reader, fields[EXPECT], &step->expectations);
}

static bool read_step(const YamlReader *reader, const YamlNode *node, CaseStep *step) {
    Field fields[STEP_KEYS] = {0};
    *step = (CaseStep){.loc = node->loc};
    if (!read_keys(reader, (Field){node, node}, "a dispatch", step_keys, fields)) {
        return false;
    }
    step->variant = fields[VARIANT].value && read_text(reader, fields[VARIANT])
                        ? formula_read_verbatim(reader, fields[VARIANT].value)
                        : NULL;
    return (step->variant || !fields[VARIANT].value) &&
           read_settings(reader, fields[VALUES], &step->values) &&
           read_dispatch(reader, fields, step);
}

static bool read_steps(const YamlReader *reader, const Field *fields, Case *test) {
    if (!fields[DISPATCHES].value) {
        VEC_PUSH(reader->arena, &test->steps, (CaseStep){.loc = test->loc});
        return read_dispatch(reader, fields, test->steps.items);
    }
    for (size_t key = SIZE; key < STEP_KEYS; key++) {
        if (fields[key].value) {
            diag_error(reader->diags, fields[key].key->loc,
                       "in a case with 'dispatches', '%s' belongs to one of them", case_keys[key]);
            return false;
        }
    }
    const YamlNode *list = fields[DISPATCHES].value;
    bool ok = node_expect_list(reader, fields[DISPATCHES], "'dispatches'");
    for (size_t i = 0; ok && i < list->count; i++) {
        CaseStep step;
        ok = read_step(reader, &list->children[i], &step);
        VEC_PUSH(reader->arena, &test->steps, step);
    }
    return ok;
}

static bool read_variants(const YamlReader *reader, Field field, Case *test) {
    if (!field.value) {
        diag_error(reader->diags, test->loc, "a case needs 'variants': the names or globs to test");
        return false;
    }
    if (!read_text(reader, field)) {
        return false;
    }
    const bool is_list = field.value->kind == YAML_KIND_LIST;
    for (size_t i = 0; i < (is_list ? field.value->count : 1); i++) {
        const YamlNode *item = is_list ? &field.value->children[i] : field.value;
        VEC_PUSH(reader->arena, &test->variants,
                 (VariantGlob){str_copy(reader->arena, item->text), item->loc});
    }
    return true;
}

bool seed_parse(const char *text, uint64_t *seed, Loc loc, Diags *diags) {
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] != '\0' || errno != 0) {
        diag_error(diags, loc, "'seed' needs a whole number, not '%s'", text);
        return false;
    }
    return true;
}

bool subgroup_size_parse(const char *subject, const char *text, uint32_t *size, Loc loc,
                         Diags *diags) {
    static const char *const sizes[] = {"4", "8", "16", "32", "64", "128"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (strcmp(text, sizes[i]) == 0) {
            *size = 4U << i;
            return true;
        }
    }
    diag_error(diags, loc, "%s needs 4, 8, 16, 32, 64 or 128, not '%s'", subject, text);
    return false;
}

static bool check_runs_variants(Case *test, Diags *diags) {
    bool runs_variant = false;
    for (size_t i = 0; i < test->steps.count; i++) {
        runs_variant |= test->steps.items[i].variant == NULL;
        test->expects |= runs_variant && test->steps.items[i].expectations.count > 0;
    }
    if (!runs_variant) {
        diag_error(diags, test->loc,
                   "no dispatch runs the variants under test: leave 'variant' out of one");
    }
    return runs_variant;
}

static void list_formulas(Arena *arena, const YamlNode *node, StringList *formulas) {
    if (node_is_scalar(node) && str_contains(node->text, "${")) {
        VEC_PUSH(arena, formulas, str_copy(arena, node->text));
    }
    for (size_t i = 0; !node_is_scalar(node) && i < node->count; i++) {
        list_formulas(arena, &node->children[i], formulas);
    }
}

static bool read_case(const YamlReader *reader, Field field, Case *test) {
    Field fields[CASE_KEYS] = {0};
    bool ok = read_keys(reader, field, "a case", case_keys, fields) &&
              read_variants(reader, fields[VARIANTS], test) &&
              assignments_read(reader, fields[FOR], RULES_MAX_LOOPS, &test->loops) &&
              read_settings(reader, fields[VALUES], &test->values);
    for (size_t i = 0; ok && i < CASE_NUMBERS; i++) {
        ok = read_value(reader, fields[NUMBERS + i], case_keys[NUMBERS + i], &test->numbers[i]);
    }
    for (size_t key = FOR; ok && key <= DISPATCHES; key++) {
        if (fields[key].value) {
            list_formulas(reader->arena, fields[key].value, &test->formulas);
        }
    }
    return ok && read_steps(reader, fields, test) && check_runs_variants(test, reader->diags);
}

// The version is read before the other keys, which a later format may add to.
static bool check_format(const YamlReader *reader, const char *path, const YamlNode *root) {
    for (size_t i = 0; root->kind == YAML_KIND_MAPPING && i < root->count; i += 2) {
        const YamlNode *key = &root->children[i];
        if (!node_is_scalar(key) || !str_is(key->text, "spvgen_cases")) {
            continue;
        }
        const char *format = read_text(reader, (Field){key, key + 1});
        bool known = format && strcmp(format, "1") == 0;
        if (format && !known) {
            diag_error(reader->diags, key[1].loc,
                       "this file has format %s, and this spvgen reads format 1", format);
        }
        return known;
    }
    diag_error(reader->diags, FILE_LOC(path), "a file of cases starts with 'spvgen_cases: 1'");
    return false;
}

static bool read_file(const YamlReader *reader, const char *path, Str text, Cases *cases) {
    static const char *const keys[] = {"spvgen_cases", "cases", NULL};
    YamlNode root;
    Field fields[2] = {0};
    if (!document_parse(reader, path, text, &root) || !check_format(reader, path, &root) ||
        !node_read_fields(reader, (Field){&root, &root}, "a file of cases", keys, fields)) {
        return false;
    }
    if (!fields[1].value) {
        diag_error(reader->diags, FILE_LOC(path), "the file has no 'cases'");
        return false;
    }
    Map names = {0};
    if (!node_expect_mapping(reader, fields[1], "'cases'", &names)) {
        return false;
    }
    Str stem = str_from(path_file_name(path));
    const char *dot = strstr(stem.ptr, CASES_EXTENSION ".");
    dot = dot && !str_ends_with(stem, CASES_EXTENSION) ? dot : strrchr(stem.ptr, '.');
    stem.len = dot ? (size_t)(dot - stem.ptr) : stem.len;
    bool ok = true;
    for (size_t i = 0; i < fields[1].value->count; i += 2) {
        const YamlNode *key = &fields[1].value->children[i];
        Case test = {.name = str_format(reader->arena, "%.*s/%s", STR_ARG(stem), key->text.ptr),
                     .loc = key->loc};
        if (read_case(reader, (Field){key, key + 1}, &test)) {
            VEC_PUSH(reader->arena, cases, test);
        } else {
            ok = false;
        }
    }
    return ok;
}

bool cases_parse(Arena *arena, const char *path, Str text, Cases *cases, Diags *diags) {
    Arena scratch = {0};
    bool ok = read_file(
        &(YamlReader){.arena = arena, .scratch = &scratch, .diags = diags, .is_project_file = true},
        path, text, cases);
    arena_free(&scratch);
    return ok;
}

// Finding the files

// Whether the name is NAME.cases, or one that an editor or a slip makes of that.
static bool is_named_like_cases(const char *name) {
    static const char *const endings[] = {".cases", ".case", ".cases.txt", ".cases.yaml",
                                          ".cases.yml"};
    const size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t left = strlen(endings[i]);
        for (size_t at = length;
             left > 0 && at > 0 && tolower((unsigned char)name[at - 1]) == endings[i][left - 1];
             at--) {
            left--;
        }
        if (left == 0) {
            return true;
        }
    }
    return false;
}

bool is_file_of_cases(const char *path) {
    const char *name = path_file_name(path);
    if (!is_named_like_cases(name)) {
        return false;
    }
    Arena arena = {0};
    Diags ignored = {0};
    Str bytes;
    Str text;
    const bool is_meant =
        str_ends_with(str_from(name), CASES_EXTENSION) ||
        (os_read_file(&arena, path, UINT32_MAX, &bytes, NULL) &&
         source_decode(&arena, path, bytes, &text, &ignored) && str_contains(text, "spvgen_cases"));
    diags_free(&ignored);
    arena_free(&arena);
    return is_meant;
}

typedef struct CaseSearch {
    Walker *walker;
    Cases *cases;
    const char *root; // of the walk in progress
    Map seen;
} CaseSearch;

static void load_file(CaseSearch *search, const char *path) {
    Walker *walker = search->walker;
    const StoredFile *file = source_store_read(walker->store, path);
    const Str place = {(const char *)&file->place, sizeof file->place};
    Str text;
    if (!map_get(&search->seen, place)) {
        map_put(walker->arena, &search->seen, place, file);
        if (source_store_text(walker->store, file->path, &text, walker->diags)) {
            cases_parse(walker->arena, file->path, text, search->cases, walker->diags);
        }
    }
}

// A project inside this one has cases of its own, for other shaders.
static bool wants_directory(void *context, const char *relative, WalkInterest *interest) {
    (void)interest;
    CaseSearch *search = context;
    Arena *arena = search->walker->arena;
    OsFileInfo info;
    return !relative[0] || !os_file_info(path_join(arena, path_join(arena, search->root, relative),
                                                   PROJECT_FILE_NAME),
                                         &info);
}

static bool wants_file(void *context, const char *path) {
    (void)context;
    return is_named_like_cases(path);
}

bool cases_load(RunInputs *inputs, StringList named_files, Cases *cases) {
    Walker *walker = &inputs->walker;
    Arena *arena = walker->arena;
    const SourceStore *store = walker->store;
    CaseSearch search = {walker, cases, .root = NULL};
    StringList directories = {0};
    for (size_t i = 0; i < store->directories.count; i++) {
        VEC_PUSH(arena, &directories, store->directories.items[i]->path);
    }
    // A file that is named directly, or by a rule, leaves its directory unlisted.
    for (size_t i = 0; i < store->files.count; i++) {
        VEC_PUSH(arena, &directories, path_directory(arena, store->files.items[i]->path));
    }
    Map listed = {0};
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = directories.items[i];
        if (map_get(&listed, str_from(path))) {
            continue;
        }
        map_put(arena, &listed, str_from(path), path);
        const OsEntries entries = source_store_list(walker->store, path[0] ? path : ".")->entries;
        for (size_t k = 0; k < entries.count; k++) {
            const char *file = path_join(arena, path, entries.items[k].name);
            if (entries.items[k].name[0] != '.' && is_file_of_cases(file)) {
                load_file(&search, file);
            }
        }
    }
    if (inputs->project) {
        search.root = inputs->project->directory;
        const WalkedFiles found = walk_files(walker, arena, search.root,
                                             &(WalkVisitor){&search, wants_directory, wants_file});
        for (size_t i = 0; i < found.count; i++) {
            if (is_file_of_cases(found.items[i].path)) {
                load_file(&search, found.items[i].path);
            }
        }
    }
    for (size_t i = 0; i < named_files.count; i++) {
        load_file(&search, named_files.items[i]);
    }
    return walker->diags->error_count == 0;
}
