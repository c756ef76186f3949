#include "device/cases.h"

#include "base/path.h"
#include "variants/yaml.h"

#include <errno.h>
#include <stdlib.h>

// Indices into the two lists of keys, which start alike.
enum { VARIANT, VALUES, SIZE, GROUPS, WORKGROUP, EXPECT, STEP_KEYS };
enum { VARIANTS = VARIANT, RTOL = STEP_KEYS, ATOL, SEED, DISPATCHES, CASE_KEYS };
static const char *const step_keys[] = {"variant",   "values", "size", "groups",
                                        "workgroup", "expect", NULL};
static const char *const case_keys[] = {"variants",  "values",     "size", "groups",
                                        "workgroup", "expect",     "rtol", "atol",
                                        "seed",      "dispatches", NULL};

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

static bool read_setting(const YamlReader *reader, Field field, Setting *setting) {
    const char *value = read_text(reader, field);
    if (!value) {
        return false;
    }
    const Loc loc = field.key->loc;
    if (value_is_file(value)) {
        value = path_join(reader->arena, path_directory(reader->arena, loc.path), value);
    }
    const char *word = str_format(reader->arena, "%s=%s", field.key->text.ptr, value);
    if (strchr(field.key->text.ptr, '=') || !is_setting(word)) {
        diag_error(reader->diags, loc, "expected NAME or NAME:TYPE, not '%s'", field.key->text.ptr);
        return false;
    }
    const size_t first = reader->diags->list.count;
    bool ok = setting_parse(reader->arena, word, setting, reader->diags);
    diags_place_from(reader->diags, first, loc);
    setting->loc = loc;
    return ok;
}

static bool read_settings(const YamlReader *reader, Field field, Settings *settings) {
    if (!field.value) {
        return true;
    }
    Map keys = {0};
    bool ok = node_expect_mapping(reader, field,
                                  str_format(reader->scratch, "'%s'", field.key->text.ptr), &keys);
    for (size_t i = 0; ok && i < field.value->count; i += 2) {
        const YamlNode *key = &field.value->children[i];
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
    step->size = read_text(reader, fields[step->size_counts_groups ? GROUPS : SIZE]);
    if (fields[WORKGROUP].value) {
        const char *text = read_text(reader, fields[WORKGROUP]);
        if (!text || !workgroup_parse("'workgroup'", text, &step->workgroup,
                                      fields[WORKGROUP].value->loc, reader->diags)) {
            return false;
        }
    }
    return step->size && read_settings(reader, fields[EXPECT], &step->expectations);
}

static bool read_step(const YamlReader *reader, const YamlNode *node, CaseStep *step) {
    Field fields[STEP_KEYS] = {0};
    *step = (CaseStep){.loc = node->loc};
    if (!node_read_fields(reader, (Field){node, node}, "a dispatch", step_keys, fields)) {
        return false;
    }
    step->variant = fields[VARIANT].value ? read_text(reader, fields[VARIANT]) : NULL;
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

static bool read_tolerance(const YamlReader *reader, Field field, const char *key,
                           double *tolerance) {
    *tolerance = TOLERANCE_DEFAULT;
    if (!field.value) {
        return true;
    }
    const char *text = read_text(reader, field);
    return text && tolerance_parse(key, text, tolerance, field.value->loc, reader->diags);
}

static bool read_seed(const YamlReader *reader, Field field, uint64_t *seed) {
    const char *text = field.value ? read_text(reader, field) : "0";
    if (!text) {
        return false;
    }
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] != '\0' || errno != 0) {
        diag_error(reader->diags, field.key->loc, "'seed' needs a whole number, not '%s'", text);
        return false;
    }
    return true;
}

// A case that cannot fail would only give false comfort.
static bool check_tests_something(const Case *test, Diags *diags) {
    bool expects = false;
    bool runs_variant = false;
    for (size_t i = 0; i < test->steps.count; i++) {
        runs_variant |= test->steps.items[i].variant == NULL;
        expects |= runs_variant && test->steps.items[i].expectations.count > 0;
    }
    if (!runs_variant) {
        diag_error(diags, test->loc,
                   "no dispatch runs the variants under test: leave 'variant' out of one");
    } else if (!expects) {
        diag_error(diags, test->loc, "the case needs an 'expect' for what its variants write");
    }
    return expects;
}

static bool read_case(const YamlReader *reader, Field field, Case *test) {
    Field fields[CASE_KEYS] = {0};
    return node_read_fields(reader, field, "a case", case_keys, fields) &&
           read_variants(reader, fields[VARIANTS], test) &&
           read_settings(reader, fields[VALUES], &test->values) &&
           read_tolerance(reader, fields[RTOL], "'rtol'", &test->tolerance.relative) &&
           read_tolerance(reader, fields[ATOL], "'atol'", &test->tolerance.absolute) &&
           read_seed(reader, fields[SEED], &test->seed) && read_steps(reader, fields, test) &&
           check_tests_something(test, reader->diags);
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
    bool ok = read_file(&(YamlReader){.arena = arena, .scratch = &scratch, .diags = diags}, path,
                        text, cases);
    arena_free(&scratch);
    return ok;
}
