// The shader functions that name types and extensions, and the built-in variables.
#include "template/shader.h"

#include <string.h>

static const char *const storage_names[] = {"buffer", "texture3d", "texture2d"};

void text_add_pattern(Machine *m, const char *pattern, const Value *values) {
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

const Dtype *argument_dtype(Machine *m, const Call *call, size_t index) {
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

Storage argument_storage(Machine *m, const Call *call, size_t index) {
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

void shader_add_buffer_type(Machine *m, const Call *call, size_t dtype_index, Value size) {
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
