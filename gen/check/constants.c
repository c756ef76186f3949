#include "check/constants.h"

#include "source/glob.h"
#include "variants/bounds.h"
#include "variants/selection.h"
#include "variants/yaml.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Files

typedef struct Given {
    Datum values; // a dict
    Loc loc;
} Given;

typedef struct ConstantsEntry {
    Str key; // a shader's name, or a glob
    Loc loc;
    VEC(Given) pipelines;
} ConstantsEntry;

static bool read_entry(const YamlReader *reader, const YamlNode *key, ConstantsFiles *files) {
    ConstantsEntry *entry = map_get(&files->by_name, key->text);
    if (!entry) {
        entry = ARENA_NEW(reader->arena, ConstantsEntry);
        *entry = (ConstantsEntry){.key = key->text, .loc = key->loc};
        VEC_PUSH(reader->arena, &files->entries, entry);
        map_put(reader->arena, &files->by_name, key->text, entry);
        if (strpbrk(key->text.ptr, "*?[")) {
            VEC_PUSH(reader->arena, &files->with_globs, entry);
        }
    }
    if (files->with_globs.count > SELECTION_MAX_GLOBS) {
        diag_error(reader->diags, key->loc, "the constants exceed the limit of %d globs",
                   SELECTION_MAX_GLOBS);
        return false;
    }
    const YamlNode *list = key + 1;
    if (!node_expect_list(reader, (Field){key, list}, "a shader's pipelines")) {
        return false;
    }
    for (size_t i = 0; i < list->count; i++) {
        Given given = {.loc = list->children[i].loc};
        if (!node_value(reader, &list->children[i], &given.values)) {
            return false;
        }
        if (given.values.kind != DATUM_DICT) {
            diag_error(reader->diags, given.loc,
                       "a pipeline must be a mapping of constants, such as {BM: 128, 0: 256}");
            return false;
        }
        VEC_PUSH(reader->arena, &entry->pipelines, given);
    }
    return true;
}

static bool read_file(const YamlReader *reader, const YamlNode *root, ConstantsFiles *files) {
    static const char *const keys[] = {"spvgen_constants", "constants", NULL};
    // The format comes before the other keys, since a later one may have more of them.
    const YamlNode *format = NULL;
    for (size_t i = 0; root->kind == YAML_KIND_MAPPING && i < root->count; i += 2) {
        format = str_is(root->children[i].text, keys[0]) ? &root->children[i + 1] : format;
    }
    if (!format) {
        diag_error(reader->diags, root->loc,
                   "a file of constants needs the line 'spvgen_constants: 1'");
        return false;
    }
    if (!str_is(format->text, "1")) {
        diag_error(reader->diags, format->loc,
                   "this spvgen reads constants of format 1, not '%.20s'; a later format needs a "
                   "later spvgen",
                   format->text.ptr);
        return false;
    }
    Field fields[2];
    Map names;
    if (!node_read_fields(reader, (Field){.value = root}, "a file of constants", keys, fields)) {
        return false;
    }
    const YamlNode *shaders = fields[1].value;
    if (!shaders || node_is_null(shaders)) {
        return true;
    }
    bool is_valid = node_expect_mapping(reader, fields[1], "'constants'", &names);
    for (size_t i = 0; is_valid && i < shaders->count; i += 2) {
        is_valid = read_entry(reader, &shaders->children[i], files);
    }
    return is_valid;
}

bool constants_files_read(Arena *arena, SourceStore *store, StringList paths, ConstantsFiles *files,
                          Diags *diags) {
    Arena scratch = {0};
    const YamlReader reader = {.arena = arena, .scratch = &scratch, .diags = diags};
    *files = (ConstantsFiles){0};
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < paths.count; i++) {
        Str text;
        YamlNode root;
        is_valid = source_store_text(store, paths.items[i], &text, diags) &&
                   document_parse(&reader, paths.items[i], text, &root) &&
                   read_file(&reader, &root, files);
    }
    arena_free(&scratch);
    return is_valid;
}

void constants_files_check_names(const ConstantsFiles *files, const Variants *variants,
                                 Diags *diags) {
    Arena scratch = {0};
    Map used = {0};
    for (size_t i = 0; files->entries.count > 0 && i < variants->count; i++) {
        const Str name = str_from(variants->items[i].name);
        map_put(&scratch, &used, name, files);
        for (size_t k = 0; k < files->with_globs.count; k++) {
            if (glob_matches_name(files->with_globs.items[k]->key, name)) {
                map_put(&scratch, &used, files->with_globs.items[k]->key, files);
            }
        }
    }
    // A recording may be of several registries, so one warning stands for them all.
    Diag *diag = NULL;
    size_t others = 0;
    for (size_t i = 0; i < files->entries.count; i++) {
        const ConstantsEntry *entry = files->entries.items[i];
        if (!map_get(&used, entry->key) && diag) {
            others++;
        } else if (!map_get(&used, entry->key)) {
            diag = diag_warning(diags, "unused-constants", entry->loc, "'%.200s' names no shader",
                                entry->key.ptr);
            name_suggest_neighbours(entry->key, variants, diags, diag);
        }
    }
    if (others > 0) {
        diag_note(diags, diag, NO_LOC, "nor do %zu more of the entries", others);
    }
    arena_free(&scratch);
}

// From names and values to ids and bits

static const spvgen_spec_constant *constant_of_id(const Reflection *reflection, uint64_t id) {
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        if (reflection->spec_constants.items[i].id == id) {
            return &reflection->spec_constants.items[i];
        }
    }
    return NULL;
}

// Several names may have one id.
static const spvgen_spec_constant *constant_of_name(const Reflection *reflection, Str name,
                                                    Suggestion *suggestion) {
    static const char *const axes[] = {"local_size_x", "local_size_y", "local_size_z"};
    for (size_t axis = 0; axis < COUNT_OF(axes); axis++) {
        if (str_is(name, axes[axis])) {
            return constant_of_id(reflection, reflection->workgroup_spec_ids[axis]);
        }
    }
    for (size_t i = 0; i < reflection->numbers.count; i++) {
        const NamedNumber *number = &reflection->numbers.items[i];
        if (number->kind == NUMBER_SPEC_ID && str_is(name, number->name)) {
            return constant_of_id(reflection, number->value);
        }
    }
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        if (str_is(name, constant->name)) {
            return constant;
        }
        suggest_offer(suggestion, str_from(constant->name));
    }
    return NULL;
}

static Datum value_of_bits(spvgen_scalar scalar, uint64_t bits) {
    return spec_default(&(spvgen_spec_constant){.scalar = scalar, .default_bits = bits});
}

// Floats of 8 and 16 bits are few enough to try them all.
static uint64_t nearest_narrow_float(spvgen_scalar scalar, double wanted) {
    uint64_t best = 0;
    double least = HUGE_VAL;
    for (uint64_t bits = 0; bits >> 8 * spvgen_scalar_size(scalar) == 0; bits++) {
        const double value = value_of_bits(scalar, bits).real;
        if (value == wanted || (isnan(value) && isnan(wanted))) {
            return bits;
        }
        if (fabs(value - wanted) < least) {
            least = fabs(value - wanted);
            best = bits;
        }
    }
    return best;
}

// Programs pass 0 and 1 for a bool, and the bits of an integer whatever its sign.
static bool bits_of_value(spvgen_scalar scalar, const Datum *value, uint64_t *bits) {
    const unsigned width = scalar == SPVGEN_SCALAR_BOOL ? 1 : 8 * spvgen_scalar_size(scalar);
    if (value_of_bits(scalar, 0).kind == DATUM_FLOAT) {
        if (value->kind != DATUM_FLOAT && value->kind != DATUM_INT) {
            return false;
        }
        const double real = value->kind == DATUM_INT ? (double)value->integer : value->real;
        const float single = (float)real;
        uint32_t word = 0;
        memcpy(&word, &single, sizeof word);
        memcpy(bits, &real, sizeof *bits);
        *bits = width == 64 ? *bits : width == 32 ? word : nearest_narrow_float(scalar, real);
        return true;
    }
    if (value->kind != DATUM_BOOL && value->kind != DATUM_INT) {
        return false;
    }
    const uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    const uint64_t given = value->kind == DATUM_BOOL ? value->boolean : (uint64_t)value->integer;
    *bits = given & mask;
    return given <= mask || (width > 1 && (given | mask >> 1) == UINT64_MAX);
}

// As in Vulkan, an id that the shader lacks means nothing. A name that it lacks is a mistake.
static bool add_constant(Arena *arena, const Reflection *reflection, const Datum entry[2],
                         Constants *constants, Diags *diags) {
    const Str key = datum_brief(arena, &entry[0]);
    const bool is_id = key.len > 0 && strspn(key.ptr, "0123456789") == key.len;
    Suggestion suggestion = {.wanted = key};
    const spvgen_spec_constant *constant =
        is_id ? constant_of_id(reflection, strtoull(key.ptr, NULL, 10))
              : constant_of_name(reflection, key, &suggestion);
    if (entry[1].kind == DATUM_NULL || (!constant && is_id)) {
        return true;
    }
    if (!constant) {
        Diag *diag = diag_error(diags, constants->loc,
                                "the shader has no specialisation constant '%s'", key.ptr);
        suggest_report(&suggestion, diags, diag);
        return false;
    }
    SpirvSpecialisation value = {.id = constant->id};
    if (!bits_of_value(constant->scalar, &entry[1], &value.bits)) {
        diag_error(diags, constants->loc, "the constant '%s' is of type %s, and cannot be '%.60s'",
                   key.ptr, spvgen_scalar_name(constant->scalar),
                   datum_brief(arena, &entry[1]).ptr);
        return false;
    }
    for (size_t i = 0; i < constants->values.count; i++) {
        if (constants->values.items[i].id == value.id) {
            diag_error(diags, constants->loc, "the constant %" PRIu32 " ('%s') is given twice",
                       value.id, constant->name);
            return false;
        }
    }
    VEC_PUSH(arena, &constants->values, value);
    return true;
}

static int compare_ids(const void *left, const void *right) {
    const uint32_t a = ((const SpirvSpecialisation *)left)->id;
    const uint32_t b = ((const SpirvSpecialisation *)right)->id;
    return (a > b) - (a < b);
}

typedef struct Collector {
    Arena *arena;
    const Shader *shader;
    Diags *diags;
    ConstantsList list;
    Map seen; // by their text
    bool has_failed;
} Collector;

static void add_pipeline(Collector *collector, Given given) {
    Arena *arena = collector->arena;
    Constants constants = {.loc = given.loc};
    for (size_t i = 0; !collector->has_failed && i < given.values.list.count; i += 2) {
        collector->has_failed =
            !add_constant(arena, collector->shader->reflection, &given.values.list.items[i],
                          &constants, collector->diags);
    }
    if (constants.values.count > 1) {
        qsort(constants.values.items, constants.values.count, sizeof(SpirvSpecialisation),
              compare_ids);
    }
    const Str text = str_from(constants_text(arena, collector->shader, &constants));
    if (!map_get(&collector->seen, text)) {
        map_put(arena, &collector->seen, text, collector);
        VEC_PUSH(arena, &collector->list, constants);
    }
}

static void add_entry(Collector *collector, const ConstantsEntry *entry) {
    for (size_t i = 0; entry && i < entry->pipelines.count; i++) {
        add_pipeline(collector, entry->pipelines.items[i]);
    }
}

ConstantsList shader_constants(Arena *arena, const ConstantsFiles *files, const Shader *shader,
                               Diags *diags) {
    Collector collector = {.arena = arena, .shader = shader, .diags = diags};
    const Variant *variant = shader->variant;
    const Str name = str_from(variant->name);
    add_entry(&collector, map_get(&files->by_name, name));
    for (size_t i = 0; i < files->with_globs.count; i++) {
        if (glob_matches_name(files->with_globs.items[i]->key, name)) {
            add_entry(&collector, files->with_globs.items[i]);
        }
    }
    const size_t of_rule = collector.list.count == 0 ? variant->constants.list.count : 0;
    for (size_t i = 0; i < of_rule; i++) {
        add_pipeline(&collector,
                     (Given){variant->constants.list.items[i], variant->constants_origin});
    }
    if (collector.list.count == 0) {
        VEC_PUSH(arena, &collector.list, (Constants){0});
    }
    return collector.has_failed ? (ConstantsList){0} : collector.list;
}

Datum constants_datum(Arena *arena, const Shader *shader, const Constants *constants) {
    Datum *items = ARENA_ARRAY(arena, Datum, 2 * constants->values.count);
    for (size_t i = 0; i < constants->values.count; i++) {
        const SpirvSpecialisation value = constants->values.items[i];
        const spvgen_spec_constant *constant = constant_of_id(shader->reflection, value.id);
        const char *key =
            constant->name[0] ? constant->name : str_format(arena, "%" PRIu32, value.id);
        items[2 * i] = (Datum){.kind = DATUM_STRING, .string = str_from(key)};
        items[2 * i + 1] = value_of_bits(constant->scalar, value.bits);
    }
    return (Datum){.kind = DATUM_DICT, .list = {items, 2 * constants->values.count}};
}

const char *constants_text(Arena *arena, const Shader *shader, const Constants *constants) {
    const Datum dict = constants_datum(arena, shader, constants);
    Buf text = {0};
    for (size_t i = 0; i < dict.list.count; i += 2) {
        buf_printf(&text, "%s%s = ", i > 0 ? ", " : "", dict.list.items[i].string.ptr);
        datum_print(&text, &dict.list.items[i + 1]);
    }
    return buf_finish(&text, arena).ptr;
}
