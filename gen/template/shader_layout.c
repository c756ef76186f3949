// The layout_declare_* functions.
#include "template/shader.h"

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

const Builtin shader_layout_functions[] = {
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
