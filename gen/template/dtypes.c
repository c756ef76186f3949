// The table of dtypes: those built in, and those that preludes add in EXTRA_DTYPES.
#include "template/shader.h"

#include <stddef.h>

#define STORAGE(bits) "GL_EXT_shader_" bits "_storage"
#define ARITHMETIC(type) "GL_EXT_shader_explicit_arithmetic_types_" type

// In the order that iterating over IMAGE_FORMAT gives.
static const Dtype dtypes[] = {
    {"double", "rgba32f", "", "float64_t", "vec", NULL, ARITHMETIC("float64"), 11},
    {"float", "rgba32f", "", "float", "vec", NULL, NULL, 10},
    {"half", "rgba16f", "", "float16_t", "f16vec", STORAGE("16bit"), ARITHMETIC("float16"), 9},
    {"int8", "rgba8i", "i", "int8_t", "i8vec", STORAGE("8bit"), ARITHMETIC("int8"), 2},
    {"uint8", "rgba8ui", "u", "uint8_t", "u8vec", STORAGE("8bit"), ARITHMETIC("int8"), 1},
    {"int16", "rgba16i", "i", "int16_t", "i16vec", STORAGE("16bit"), ARITHMETIC("int16"), 4},
    {"uint16", "rgba16ui", "u", "uint16_t", "u16vec", STORAGE("16bit"), ARITHMETIC("int16"), 3},
    {"int32", "rgba32i", "i", "int", "ivec", NULL, NULL, 6},
    {"uint32", "rgba32ui", "u", "uint", "uvec", NULL, NULL, 5},
    {"int64", "rgba32i", "i", "int64_t", "ivec", NULL, ARITHMETIC("int64"), 8},
    {"uint64", "rgba32ui", "u", "uint64_t", "uvec", NULL, ARITHMETIC("int64"), 7},
    {"bool", "rgba8ui", "u", "uint8_t", "u8vec", STORAGE("8bit"), ARITHMETIC("int8"), 1},
    {"int", "rgba32i", "i", "int", "ivec", NULL, NULL, 6},
    {"uint", "rgba32ui", "u", "uint", "uvec", NULL, NULL, 5},
};

// The keys of an entry that hold text.
static const struct {
    const char *key;
    size_t offset;
    bool may_be_none;
} text_keys[] = {
    {"scalar", offsetof(Dtype, scalar), false},
    {"vector", offsetof(Dtype, vector), false},
    {"image_format", offsetof(Dtype, image_format), false},
    {"storage_extension", offsetof(Dtype, storage_extension), true},
    {"arithmetic_extension", offsetof(Dtype, arithmetic_extension), true},
};

static const Dtype *find_built_in(Str name) {
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        if (dtypes[i].name[0] == char_at(name, 0) && str_is(name, dtypes[i].name)) {
            return &dtypes[i];
        }
    }
    return NULL;
}

static const char *terminated(Machine *m, Str text) {
    machine_reserve(m, text.len);
    return str_copy(m->scratch, text);
}

static void set_field(Machine *m, Dtype *dtype, Value key, Value value) {
    Suggestion similar = {.wanted = key.kind == VALUE_STRING ? key.string : STR("")};
    const char *expected = NULL;
    for (size_t i = 0; i < COUNT_OF(text_keys); i++) {
        suggest_offer(&similar, str_from(text_keys[i].key));
        if (!str_is(similar.wanted, text_keys[i].key)) {
            continue;
        }
        if (value.kind == VALUE_STRING || (value.kind == VALUE_NONE && text_keys[i].may_be_none)) {
            *(const char **)(void *)((char *)dtype + text_keys[i].offset) =
                value.kind == VALUE_STRING ? terminated(m, value.string) : NULL;
            return;
        }
        expected = text_keys[i].may_be_none ? "a string or None" : "a string";
    }
    if (str_is(similar.wanted, "rank")) {
        if (value_is_number(value)) {
            dtype->rank = number_as_float(value);
            return;
        }
        expected = "a number";
    }
    if (expected != NULL) {
        machine_fail(m, "in the prelude's EXTRA_DTYPES['%s'], %s must be %s, not %s", dtype->name,
                     value_describe(m, key), expected, value_describe(m, value));
    }
    suggest_offer(&similar, STR("rank"));
    suggest_offer(&similar, STR("like"));
    machine_fail_near(m, &similar, "the prelude's EXTRA_DTYPES['%s'] has the unknown key %s",
                      dtype->name, value_describe(m, key));
}

static const Dtype *read_entry(Machine *m, Str name, Value entry) {
    const Value *like =
        entry.kind == VALUE_DICT ? dict_find(m, entry.dict, value_c_string("like")) : NULL;
    const Dtype *model =
        like != NULL && like->kind == VALUE_STRING ? find_built_in(like->string) : NULL;
    if (model == NULL) {
        machine_fail(
            m,
            "the prelude's EXTRA_DTYPES['%.*s'] must be a dict whose 'like' names a built-in dtype",
            STR_ARG(name));
    }
    machine_spend(m, 64);
    Dtype *dtype = machine_alloc(m, 1, sizeof *dtype);
    *dtype = *model;
    dtype->name = terminated(m, name);
    for (size_t i = 0; i < entry.dict->keys.count; i++) {
        if (&entry.dict->values.items[i] != like) {
            set_field(m, dtype, entry.dict->keys.items[i], entry.dict->values.items[i]);
        }
    }
    Str format = str_from(dtype->image_format);
    dtype->prefix = str_ends_with(format, "ui") ? "u" : str_ends_with(format, "i") ? "i" : "";
    return dtype;
}

// The prelude's own table, which no variant can change; NULL if it has none.
static const Dict *extra_dtypes(Machine *m, const Prelude *prelude) {
    const Value *table = map_get(&prelude->exports, STR("EXTRA_DTYPES"));
    if (table != NULL && table->kind != VALUE_DICT) {
        machine_fail(m, "the prelude's EXTRA_DTYPES must be a dict, not %s",
                     value_describe(m, *table));
    }
    return table != NULL ? table->dict : NULL;
}

const Dtype *dtype_find(Machine *m, Str name) {
    machine_spend(m, 4);
    for (const Prelude *prelude = m->environment->prelude; prelude != NULL;
         prelude = prelude->earlier) {
        const Dict *table = extra_dtypes(m, prelude);
        const Value *entry = table != NULL ? dict_find(m, table, value_string(name)) : NULL;
        if (entry != NULL) {
            return read_entry(m, name, *entry);
        }
    }
    return find_built_in(name);
}

static void add_extra_names(Machine *m, const Prelude *prelude, Dict *names) {
    if (prelude == NULL) {
        return;
    }
    add_extra_names(m, prelude->earlier, names);
    const Dict *table = extra_dtypes(m, prelude);
    for (size_t i = 0; table != NULL && i < table->keys.count; i++) {
        if (table->keys.items[i].kind == VALUE_STRING) {
            dict_set(m, names, table->keys.items[i], value_none());
        }
    }
}

const List *dtype_names(Machine *m) {
    Dict *names = dict_new(m, VALUE_SET).dict;
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        dict_set(m, names, value_c_string(dtypes[i].name), value_none());
    }
    add_extra_names(m, m->environment->prelude, names);
    return &names->keys;
}
