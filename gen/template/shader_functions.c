// The functions and tables that map dtypes to GLSL and declare resources.
#include "language/builtins.h"
#include "template/template.h"

#include <stddef.h>
#include <string.h>

typedef struct Dtype {
    const char *name;
    const char *image_format;
    const char *prefix;               // of vec4, image3D and sampler3D
    const char *scalar;               // in a buffer
    const char *vector;               // in a buffer, without its size
    const char *storage_extension;    // or NULL
    const char *arithmetic_extension; // or NULL
    double rank;                      // for get_higher_precision_dtype()
} Dtype;

typedef enum Storage { STORAGE_BUFFER, STORAGE_TEXTURE3D, STORAGE_TEXTURE2D } Storage;

static Value value_c_string(const char *text) {
    return value_string(str_from(text));
}

// The table of dtypes: those built in, and those that preludes add in EXTRA_DTYPES.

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

// NULL if there is none.
static const Dtype *dtype_find(Machine *m, Str name) {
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

static const List *dtype_names(Machine *m) {
    Dict *names = dict_new(m, VALUE_SET).dict;
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        dict_set(m, names, value_c_string(dtypes[i].name), value_none());
    }
    add_extra_names(m, m->environment->prelude, names);
    return &names->keys;
}

// The shader functions that name types and extensions, and the built-in variables.

static const char *const storage_names[] = {"buffer", "texture3d", "texture2d"};

// Appends `pattern` to the machine's text, with the next of `values` printed for each '@'.
static void text_add_pattern(Machine *m, const char *pattern, const Value *values) {
    for (const char *mark = strchr(pattern, '@'); mark != NULL; mark = strchr(pattern, '@')) {
        text_add(m, (Str){pattern, (size_t)(mark - pattern)});
        value_print(m, *values++);
        pattern = mark + 1;
    }
    text_add_c(m, pattern);
}

static Value filled(Machine *m, const char *pattern, const Value *values) {
    size_t start = m->text.len;
    text_add_pattern(m, pattern, values);
    return text_take(m, start);
}

static const Dtype *argument_dtype(Machine *m, const Call *call, size_t index) {
    Suggestion similar = {.wanted = argument_string(m, call, index)};
    const Dtype *dtype = dtype_find(m, similar.wanted);
    if (dtype != NULL) {
        return dtype;
    }
    const List *names = dtype_names(m);
    for (size_t i = 0; i < names->count; i++) {
        suggest_offer(&similar, names->items[i].string);
    }
    m->at = call->places[index];
    machine_raise_near(m, KEY_ERROR, &similar, "unknown dtype %s in %s()",
                       value_describe(m, call->values[index]), call->builtin->name);
}

static Storage argument_storage(Machine *m, const Call *call, size_t index) {
    Str name = argument_string(m, call, index);
    for (size_t i = 0; i < COUNT_OF(storage_names); i++) {
        if (chars_equal_folded(name, storage_names[i])) {
            return (Storage)i;
        }
    }
    argument_fail(m, call, index, "'buffer', 'texture3d' or 'texture2d'");
}

// Unlike argument_storage(), takes any other string for a texture.
static bool is_buffer(Machine *m, const Call *call, size_t index) {
    return chars_equal_folded(argument_string(m, call, index), storage_names[STORAGE_BUFFER]);
}

// Type names

// A name that is no dtype passes through, so that GLSL's own types can be used.
static void add_scalar_type(Machine *m, const Call *call, size_t index) {
    Str name = argument_string(m, call, index);
    const Dtype *dtype = dtype_find(m, name);
    if (dtype != NULL) {
        text_add_c(m, dtype->scalar);
        return;
    }
    Str last = chars_last(name);
    if (last.len != 1) {
        argument_fail(m, call, index, "a type name");
    }
    text_add(m, name);
    text_add_c(m, char_is_digit(last.ptr[0]) ? "_t" : "");
}

static void shader_add_buffer_type(Machine *m, const Call *call, size_t dtype_index, Value size) {
    if (value_compare(m, OP_EQUAL, size, value_int(1))) {
        add_scalar_type(m, call, dtype_index);
    } else {
        text_add_c(m, argument_dtype(m, call, dtype_index)->vector);
        value_print(m, size);
    }
}

static Value buffer_type(Machine *m, const Call *call, Value size) {
    size_t start = m->text.len;
    shader_add_buffer_type(m, call, 0, size);
    return text_take(m, start);
}

static Value texture_vector(Machine *m, const Call *call, Value size) {
    return filled(m, "@vec@", (Value[]){value_c_string(argument_dtype(m, call, 0)->prefix), size});
}

static Value run_buffer_scalar_type(Machine *m, const Call *call) {
    return buffer_type(m, call, value_int(1));
}

static Value run_buffer_gvec_type(Machine *m, const Call *call) {
    return buffer_type(m, call, call->values[1]);
}

static Value run_texel_type(Machine *m, const Call *call) {
    return texture_vector(m, call, value_int(4));
}

static Value run_gvec_type(Machine *m, const Call *call) {
    return texture_vector(m, call, call->values[1]);
}

static Value run_texel_component_type(Machine *m, const Call *call) {
    char prefix = argument_dtype(m, call, 0)->prefix[0];
    return value_c_string(prefix == 'i' ? "int" : prefix == 'u' ? "uint" : "float");
}

static Value run_texel_load_type(Machine *m, const Call *call) {
    return (is_buffer(m, call, 1) ? buffer_type : texture_vector)(m, call, value_int(4));
}

static Value run_texel_load_component_type(Machine *m, const Call *call) {
    return (is_buffer(m, call, 1) ? run_buffer_scalar_type : run_texel_component_type)(m, call);
}

static Str sized_name(Machine *m, const Call *call, size_t index) {
    Str name = argument_string(m, call, index);
    return str_is(name, "int") ? STR("int32") : str_is(name, "uint") ? STR("uint32") : name;
}

static Value run_get_higher_precision_dtype(Machine *m, const Call *call) {
    Value a = value_string(sized_name(m, call, 0));
    Value b = value_string(sized_name(m, call, 1));
    if (value_same_item(m, a, b)) {
        return a;
    }
    double rank = argument_dtype(m, call, 0)->rank;
    return rank >= argument_dtype(m, call, 1)->rank ? a : b;
}

// Preprocessor lines

static Value run_define_active_storage_type(Machine *m, const Call *call) {
    static const char *const lines[] = {"#define USING_BUFFER", "#define USING_TEXTURE3D",
                                        "#define USING_TEXTURE2D"};
    return value_c_string(lines[argument_storage(m, call, 0)]);
}

static void add_extension(Machine *m, const char *name) {
    if (name != NULL) {
        text_add_pattern(m, "#extension @ : require\n", (Value[]){value_c_string(name)});
    }
}

static Value extensions(Machine *m, const Call *call, size_t index, bool storage, bool arithmetic) {
    Value given = call->values[index];
    bool is_list = given.kind == VALUE_LIST;
    if (!is_list && given.kind != VALUE_STRING && given.kind != VALUE_NONE &&
        !value_is_number(given)) {
        m->at = call->places[index];
        machine_fail(m, "%s() takes one dtype or a list of them, not %s", call->builtin->name,
                     value_describe_typed(m, given));
    }
    size_t start = m->text.len;
    text_add_c(m, "\n");
    for (size_t i = 0; i < (is_list ? given.list->count : 1); i++) {
        Value name = is_list ? given.list->items[i] : given;
        const Dtype *dtype = dtype_find(m, name.kind == VALUE_STRING ? name.string : STR(""));
        if (dtype != NULL && storage) {
            add_extension(m, dtype->storage_extension);
        }
        if (dtype != NULL && arithmetic) {
            add_extension(m, dtype->arithmetic_extension);
        }
    }
    return text_take(m, start);
}

static Value run_define_explicit_type_extensions(Machine *m, const Call *call) {
    return extensions(m, call, 0, false, true);
}

static Value run_define_required_extensions(Machine *m, const Call *call) {
    bool needs_any = is_buffer(m, call, 0);
    return extensions(m, call, 1, needs_any, needs_any);
}

static Value run_macro_define(Machine *m, const Call *call) {
    Str name = argument_string(m, call, 0);
    Value value = variable_find(m, globals_value(m->file), call->values[0]);
    if (value.kind == VALUE_UNSET) {
        m->at = call->places[0];
        variable_fail_undefined(m, name);
    }
    return filled(m, "#define @ @", (Value[]){call->values[0], value});
}

static const Builtin shader_type_functions[] = {
    {"buffer_scalar_type", run_buffer_scalar_type, BY_NAME_TOO, 1, {"dtype"}},
    {"buffer_gvec_type", run_buffer_gvec_type, BY_NAME_TOO, 2, {"dtype", "n"}},
    {"texel_type", run_texel_type, BY_NAME_TOO, 1, {"dtype"}},
    {"accum_vec_type", run_texel_type, BY_NAME_TOO, 1, {"dtype"}},
    {"gvec_type", run_gvec_type, BY_NAME_TOO, 2, {"dtype", "n"}},
    {"texel_component_type", run_texel_component_type, BY_NAME_TOO, 1, {"dtype"}},
    {"accum_scalar_type", run_texel_component_type, BY_NAME_TOO, 1, {"dtype"}},
    {"texel_load_type", run_texel_load_type, BY_NAME_TOO, 2, {"dtype", "storage_type"}},
    {"texel_load_component_type",
     run_texel_load_component_type,
     BY_NAME_TOO,
     2,
     {"dtype", "storage_type"}},
    {"get_higher_precision_dtype",
     run_get_higher_precision_dtype,
     BY_NAME_TOO,
     2,
     {"dtype_a", "dtype_b"}},
    {"define_active_storage_type",
     run_define_active_storage_type,
     BY_NAME_TOO,
     1,
     {"storage_type"}},
    {"define_explicit_type_extensions",
     run_define_explicit_type_extensions,
     BY_NAME_TOO,
     1,
     {"dtypes"}},
    {"define_required_extensions",
     run_define_required_extensions,
     BY_NAME_TOO,
     2,
     {"storage_type", "dtypes"}},
    {"macro_define", run_macro_define, BY_NAME_TOO, 1, {"name"}},
    {0},
};

// The layout_declare_* functions.

// The parameters that buffers, images, samplers and tensors begin with.
enum { SLOT, ACCESS, NAME, DTYPE };

static Value argument_or(const Call *call, size_t index, Value otherwise) {
    return call->values[index].kind != VALUE_UNSET ? call->values[index] : otherwise;
}

// The default is the word itself, which the shader defines as a macro.
static Value precision_at(const Call *call, size_t index) {
    return argument_or(call, index, value_c_string("PRECISION"));
}

static Value slot_number(Machine *m, const Call *call) {
    Value slot = call->values[SLOT];
    return slot.kind == VALUE_LIST ? value_index(m, slot, value_int(0)) : slot;
}

// Takes the declaration, and advances the slot if it is a counter.
static Value finish(Machine *m, const Call *call, size_t start) {
    if (call->values[SLOT].kind == VALUE_LIST) {
        Value next = value_binary(m, OP_ADD, slot_number(m, call), value_int(1));
        call->values[SLOT].list->items[0] = next;
    }
    return text_take(m, start);
}

static Value declare(Machine *m, const Call *call, const char *pattern, const Value *values) {
    size_t start = m->text.len;
    text_add_pattern(m, pattern, values);
    return finish(m, call, start);
}

static Value access_qualifier(Machine *m, const Call *call) {
    Value access = call->values[ACCESS];
    Str name = access.kind == VALUE_STRING ? access.string : STR("");
    if (chars_equal_folded(name, "r")) {
        return value_c_string("readonly");
    }
    if (chars_equal_folded(name, "w")) {
        return value_c_string("writeonly");
    }
    if (access.kind != VALUE_NONE && !chars_equal_folded(name, "rw")) {
        argument_fail(m, call, ACCESS, "'r', 'w' or 'rw'");
    }
    return value_c_string("");
}

static Value dimensions_at(Machine *m, const Call *call, size_t index) {
    for (int64_t count = 2; count <= 3; count++) {
        if (value_compare(m, OP_EQUAL, argument_or(call, index, value_int(3)), value_int(count))) {
            return value_int(count);
        }
    }
    argument_fail(m, call, index, "2 or 3");
}

static Value declare_buffer(Machine *m, const Call *call, Value precision, size_t is_scalar_index,
                            size_t size_index) {
    // The vector type must exist even when the scalar one is used.
    size_t start = m->text.len;
    shader_add_buffer_type(m, call, DTYPE, argument_or(call, size_index, value_int(4)));
    if (value_is_true(m, argument_or(call, is_scalar_index, value_bool(true)))) {
        m->text.len = start;
        shader_add_buffer_type(m, call, DTYPE, value_int(1));
    }
    Value type = text_take(m, start);
    Value slot = slot_number(m, call);
    Value name = call->values[NAME];
    return declare(m, call,
                   "\nlayout(set = 0, binding = @) buffer @ restrict @ @Buffer {\n    @ @[];\n};\n",
                   (Value[]){slot, precision, access_qualifier(m, call), name, type, name});
}

static Value declare_image(Machine *m, const Call *call, Value precision, Value dimensions) {
    const Dtype *dtype = argument_dtype(m, call, DTYPE);
    Value slot = slot_number(m, call);
    return declare(m, call, "layout(set = 0, binding = @, @) uniform @ restrict @ @image@D @;",
                   (Value[]){slot, value_c_string(dtype->image_format), precision,
                             access_qualifier(m, call), value_c_string(dtype->prefix), dimensions,
                             call->values[NAME]});
}

static Value declare_sampler(Machine *m, const Call *call, Value precision, Value dimensions) {
    Value prefix = value_c_string(argument_dtype(m, call, DTYPE)->prefix);
    return declare(
        m, call, "layout(set = 0, binding = @) uniform @ @sampler@D @;",
        (Value[]){slot_number(m, call), precision, prefix, dimensions, call->values[NAME]});
}

static Value run_buffer(Machine *m, const Call *call) {
    enum { PRECISION = DTYPE + 1, IS_SCALAR_ARRAY, VEC_SIZE };
    return declare_buffer(m, call, precision_at(call, PRECISION), IS_SCALAR_ARRAY, VEC_SIZE);
}

static Value run_image(Machine *m, const Call *call) {
    enum { PRECISION = DTYPE + 1, IMAGE_NDIM };
    return declare_image(m, call, precision_at(call, PRECISION),
                         dimensions_at(m, call, IMAGE_NDIM));
}

static Value run_sampler(Machine *m, const Call *call) {
    enum { PRECISION = DTYPE + 1, ACCESS_QUALIFIER, IMAGE_NDIM };
    return declare_sampler(m, call, precision_at(call, PRECISION),
                           dimensions_at(m, call, IMAGE_NDIM));
}

static Value run_tensor(Machine *m, const Call *call) {
    enum { STORAGE_TYPE = DTYPE + 1, IS_SCALAR_ARRAY, PRECISION, VEC_SIZE };
    Storage storage = argument_storage(m, call, STORAGE_TYPE);
    Value precision = precision_at(call, PRECISION);
    if (storage == STORAGE_BUFFER) {
        return declare_buffer(m, call, precision, IS_SCALAR_ARRAY, VEC_SIZE);
    }
    bool is_read = chars_equal_folded(argument_string(m, call, ACCESS), "r");
    Value dimensions = value_int(storage == STORAGE_TEXTURE2D ? 2 : 3);
    return (is_read ? declare_sampler : declare_image)(m, call, precision, dimensions);
}

static Value run_ubo(Machine *m, const Call *call) {
    enum { PRECISION = SLOT + 1 };
    const CallArgument *members = call->rest;
    if (call->rest_count % 2 != 0) {
        m->at = members[call->rest_count - 1].at;
        machine_fail(m, "layout_declare_ubo() takes pairs of a type and a name, but %s is unpaired",
                     value_describe(m, members[call->rest_count - 1].value));
    }
    size_t start = m->text.len;
    text_add_pattern(m, "\nlayout(set = 0, binding = @) uniform @ restrict readonly ",
                     (Value[]){slot_number(m, call), precision_at(call, PRECISION)});
    for (size_t i = 1; i < call->rest_count; i += 2) {
        if (members[i].value.kind != VALUE_STRING) {
            m->at = members[i].at;
            machine_fail(m, "a member's name in layout_declare_ubo() must be a string, not %s",
                         value_describe(m, members[i].value));
        }
        text_add_pattern(m, "@_", &members[i].value);
    }
    text_add_c(m, "UBO {\n");
    for (size_t i = 1; i < call->rest_count; i += 2) {
        text_add_pattern(m, "  @ @;\n", (Value[]){members[i - 1].value, members[i].value});
    }
    text_add_c(m, "};");
    return finish(m, call, start);
}

static Value run_spec_const(Machine *m, const Call *call) {
    enum { TYPE_NAME = SLOT + 1, VAR_NAME, INITIAL_VAL };
    const Value *values = call->values;
    Str type = argument_string(m, call, TYPE_NAME);
    if (!str_is(type, "int") && !str_is(type, "uint") && !str_is(type, "float") &&
        !str_is(type, "bool")) {
        argument_fail(m, call, TYPE_NAME, "'int', 'uint', 'float' or 'bool'");
    }
    return declare(
        m, call,
        value_is_given(values[INITIAL_VAL]) ? "layout(constant_id = @) const @ @ = @;"
                                            : "layout(constant_id = @) const @ @;",
        (Value[]){slot_number(m, call), values[TYPE_NAME], values[VAR_NAME], values[INITIAL_VAL]});
}

static const Builtin shader_layout_functions[] = {
    {"layout_declare_buffer",
     run_buffer,
     BY_NAME_TOO,
     4,
     {"slot", "access_type", "var_name", "dtype", "precision", "is_scalar_array", "vec_size"}},
    {"layout_declare_image",
     run_image,
     BY_NAME_TOO,
     4,
     {"slot", "access_type", "var_name", "dtype", "precision", "image_ndim"}},
    {"layout_declare_sampler",
     run_sampler,
     BY_NAME_TOO,
     4,
     {"slot", "access_type", "var_name", "dtype", "precision", "access_qualifier", "image_ndim"}},
    {"layout_declare_tensor",
     run_tensor,
     BY_NAME_TOO,
     5,
     {"slot", "access_type", "var_name", "dtype", "storage_type", "is_scalar_array", "precision",
      "vec_size"}},
    {"layout_declare_ubo", run_ubo, THEN_REST, 1, {"slot", "precision"}},
    {"layout_declare_spec_const",
     run_spec_const,
     BY_NAME_TOO,
     3,
     {"slot", "type_name", "var_name", "initial_val"}},
    {0},
};

// Variables

static Value counter_from(Machine *m, int64_t first) {
    Value counter = list_new(m, VALUE_LIST, 1);
    list_push(m, counter.list, value_int(first));
    return counter;
}

static Value new_binding_counter(Machine *m) {
    return counter_from(m, 0);
}

static Value new_constant_counter(Machine *m) {
    return counter_from(m, 3); // ids 0 to 2 are the workgroup size
}

static Value new_image_formats(Machine *m) {
    Value table = dict_new(m, VALUE_DICT);
    const List *names = dtype_names(m);
    for (size_t i = 0; i < names->count; i++) {
        dict_set(m, table.dict, names->items[i],
                 value_c_string(dtype_find(m, names->items[i].string)->image_format));
    }
    return table;
}

static Value texture_types(Machine *m, const char *pattern) {
    Value table = dict_new(m, VALUE_DICT);
    const List *names = dtype_names(m);
    for (int64_t dimensions = 3; dimensions >= 2; dimensions--) {
        Value row = dict_new(m, VALUE_DICT);
        for (size_t i = 0; i < names->count; i++) {
            Value parts[] = {value_c_string(dtype_find(m, names->items[i].string)->prefix),
                             value_int(dimensions)};
            dict_set(m, row.dict, names->items[i], filled(m, pattern, parts));
        }
        dict_set(m, table.dict, value_int(dimensions), row);
    }
    return table;
}

static Value new_image_types(Machine *m) {
    return texture_types(m, "@image@D");
}

static Value new_sampler_types(Machine *m) {
    return texture_types(m, "@sampler@D");
}

static Value run_position_3d(Machine *m, const Call *call) {
    (void)m;
    return call->values[0];
}

static Value run_position_2d(Machine *m, const Call *call) {
    return filled(m, "@.xy", call->values);
}

static Value new_position_functions(Machine *m) {
    static const Builtin in_3d = {"get_pos[3]", run_position_3d, BY_NAME_TOO, 1, {"pos"}};
    static const Builtin in_2d = {"get_pos[2]", run_position_2d, BY_NAME_TOO, 1, {"pos"}};
    Value table = dict_new(m, VALUE_DICT);
    dict_set(m, table.dict, value_int(3), builtin_value(&in_3d));
    dict_set(m, table.dict, value_int(2), builtin_value(&in_2d));
    return table;
}

static const struct {
    const char *name;
    Value (*create)(Machine *m);
} variables[] = {
    {"B", new_binding_counter},          {"C", new_constant_counter},
    {"IMAGE_FORMAT", new_image_formats}, {"IMAGE_T", new_image_types},
    {"SAMPLER_T", new_sampler_types},    {"get_pos", new_position_functions},
};

static Value find_name(Machine *m, const Library *self, Str name) {
    (void)self;
    const Builtin *function = builtin_find(shader_type_functions, name);
    function = function != NULL ? function : builtin_find(shader_layout_functions, name);
    if (function != NULL) {
        return builtin_value(function);
    }
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (str_is(name, variables[i].name)) {
            return variables[i].create(m);
        }
    }
    return (Value){0};
}

static void offer_names(const Library *self, Suggestion *similar) {
    (void)self;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        suggest_offer(similar, str_from(variables[i].name));
    }
    builtin_offer(shader_type_functions, similar);
    builtin_offer(shader_layout_functions, similar);
}

const Library shader_library = {find_name, offer_names};

StringList shader_library_describe(Arena *arena) {
    const Builtin *const tables[] = {shader_type_functions, shader_layout_functions};
    StringList list = {0};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        VEC_PUSH(arena, &list, variables[i].name);
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Builtin *function = tables[i]; function->name != NULL; function++) {
            Buf text = {0};
            buf_printf(&text, "%s(", function->name);
            for (size_t k = 0; k < BUILTIN_MAX_PARAMETERS && function->parameters[k]; k++) {
                buf_printf(&text, "%s%s%s", k > 0 ? ", " : "", function->parameters[k],
                           k < function->required ? "" : "=...");
            }
            buf_add_char(&text, ')');
            VEC_PUSH(arena, &list, buf_finish(&text, arena).ptr);
        }
    }
    return list;
}
