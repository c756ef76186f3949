// A file is the magic, two bytes of version, the header's length (little-endian: two bytes in
// version 1, four later), the header and the data. The header is a Python literal:
//     {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "device/npy.h"

#include "os/os.h"

#define MAGIC "\x93NUMPY"
enum { MAGIC_SIZE = 6, VERSION_SIZE = 2, DATA_ALIGNMENT = 64, MAX_QUOTED = 40 };

static const char *const type_codes[] = {
    [SPVGEN_SCALAR_BOOL] = "u4",    [SPVGEN_SCALAR_INT8] = "i1",    [SPVGEN_SCALAR_UINT8] = "u1",
    [SPVGEN_SCALAR_INT16] = "i2",   [SPVGEN_SCALAR_UINT16] = "u2",  [SPVGEN_SCALAR_INT32] = "i4",
    [SPVGEN_SCALAR_UINT32] = "u4",  [SPVGEN_SCALAR_INT64] = "i8",   [SPVGEN_SCALAR_UINT64] = "u8",
    [SPVGEN_SCALAR_FLOAT16] = "f2", [SPVGEN_SCALAR_FLOAT32] = "f4", [SPVGEN_SCALAR_FLOAT64] = "f8",
};

static char host_byte_order(void) {
    const uint16_t one = 1;
    return *(const unsigned char *)&one ? '<' : '>';
}

// The header

typedef struct Header {
    Str rest; // what is still to be read
    Str type;
    bool fortran_order;
    Shape shape;
    const char *problem; // when there is more to say than that it is damaged
} Header;

static bool take(Header *header, const char *token) {
    header->rest = str_trim(header->rest);
    if (!str_starts_with(header->rest, token)) {
        return false;
    }
    header->rest = str_skip(header->rest, strlen(token));
    return true;
}

static bool take_string(Header *header, Str *text) {
    const char *quote = take(header, "'") ? "'" : take(header, "\"") ? "\"" : NULL;
    size_t end = quote ? str_find(header->rest, str_from(quote)) : STR_NOT_FOUND;
    if (end == STR_NOT_FOUND) {
        return false;
    }
    *text = str_slice(header->rest, 0, end);
    header->rest = str_skip(header->rest, end + 1);
    return true;
}

static bool take_size(Header *header, size_t *size) {
    Str rest = str_trim(header->rest);
    size_t length = 0;
    for (*size = 0; length < rest.len && rest.ptr[length] >= '0' && rest.ptr[length] <= '9';) {
        size_t digit = (size_t)(rest.ptr[length++] - '0');
        *size = *size > (SIZE_MAX - digit) / 10 ? SIZE_MAX : *size * 10 + digit;
    }
    header->rest = str_skip(rest, length);
    take(header, "L"); // as Python 2 wrote them
    return length > 0;
}

static bool take_shape(Header *header) {
    Shape *shape = &header->shape;
    if (!take(header, "(")) {
        return false;
    }
    while (!take(header, ")")) {
        if (shape->rank == ARRAY_MAX_RANK) {
            header->problem = "the array has more than 16 dimensions";
            return false;
        }
        if (!take_size(header, &shape->sizes[shape->rank++])) {
            return false;
        }
        if (!take(header, ",")) {
            return take(header, ")");
        }
    }
    return true;
}

static bool take_type(Header *header) {
    if (take(header, "[")) {
        header->problem = "a structured array is not supported; save its .view(numpy.uint8)";
        return false;
    }
    return take_string(header, &header->type);
}

static bool take_order(Header *header) {
    header->fortran_order = take(header, "True");
    return header->fortran_order || take(header, "False");
}

// Each key must come exactly once.
static bool take_dictionary(Header *header) {
    static const char *const keys[] = {"descr", "fortran_order", "shape"};
    static bool (*const takers[])(Header *) = {take_type, take_order, take_shape};
    bool seen[COUNT_OF(keys)] = {false};
    bool ok = take(header, "{");
    for (size_t entry = 0; ok && entry < COUNT_OF(keys); entry++) {
        Str key = {0};
        ok = (entry == 0 || take(header, ",")) && take_string(header, &key) && take(header, ":");
        size_t i = 0;
        while (ok && i < COUNT_OF(keys) && !str_is(key, keys[i])) {
            i++;
        }
        ok = ok && i < COUNT_OF(keys) && !seen[i] && takers[i](header);
        if (ok) {
            seen[i] = true;
        }
    }
    take(header, ",");
    return ok && take(header, "}") && str_trim(header->rest).len == 0;
}

// Leaves the data in `bytes`. Returns NULL, or what is wrong.
static const char *read_header(Arena *arena, Str *bytes, Header *header) {
    const unsigned char *raw = (const unsigned char *)bytes->ptr;
    if (!str_starts_with(*bytes, MAGIC)) {
        return str_starts_with(*bytes, "PK")
                   ? "this is a zip archive such as .npz; save one array with numpy.save"
                   : "this is not a .npy file";
    }
    const char *cut_short = "the .npy header is cut short";
    size_t start = MAGIC_SIZE + VERSION_SIZE;
    if (bytes->len < start) {
        return cut_short;
    }
    unsigned major = raw[MAGIC_SIZE];
    unsigned minor = raw[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor != 0) {
        return str_format(arena, ".npy version %u.%u is not supported, only 1.0, 2.0 and 3.0",
                          major, minor);
    }
    size_t length = 0;
    for (unsigned i = 0; i < (major == 1 ? 2U : 4U); i++) {
        if (start == bytes->len) {
            return cut_short;
        }
        length |= (size_t)raw[start++] << (8 * i);
    }
    if (length > bytes->len - start) {
        return cut_short;
    }
    header->rest = str_slice(*bytes, start, start + length);
    *bytes = str_skip(*bytes, start + length);
    if (!take_dictionary(header)) {
        return header->problem ? header->problem : "the .npy header is damaged";
    }
    return NULL;
}

// The data

static spvgen_scalar scalar_of_type(Str type, bool *swapped) {
    bool has_order = type.len > 0 && type.ptr[0] && strchr("<>|=", type.ptr[0]);
    *swapped = has_order && strchr("<>", type.ptr[0]) && type.ptr[0] != host_byte_order();
    Str code = str_skip(type, has_order);
    for (int scalar = SPVGEN_SCALAR_INT8; scalar <= SPVGEN_SCALAR_FLOAT64; scalar++) {
        if (str_is(code, type_codes[scalar])) {
            return (spvgen_scalar)scalar;
        }
    }
    return str_is(code, "b1") ? SPVGEN_SCALAR_UINT8 : SPVGEN_SCALAR_NONE;
}

static const char *unsupported_type(Arena *arena, Str type) {
    const char *kind = str_contains(type, "c")                              ? " (complex)"
                       : str_contains(type, "O")                            ? " (objects)"
                       : str_contains(type, "U") || str_contains(type, "S") ? " (strings)"
                                                                            : "";
    return str_format(arena,
                      "the dtype '%.*s'%s is not supported, only bool, integers of 8 to 64 bits "
                      "and floats of 16 to 64",
                      type.len < MAX_QUOTED ? (int)type.len : MAX_QUOTED, type.ptr, kind);
}

// In Fortran's order the first index varies fastest.
static void copy_transposed(Array *array, const char *from) {
    const Shape *shape = &array->shape;
    size_t size = spvgen_scalar_size(array->scalar);
    size_t strides[ARRAY_MAX_RANK] = {0};
    size_t position[ARRAY_MAX_RANK] = {0};
    for (size_t axis = 0; axis < shape->rank; axis++) {
        strides[axis] = axis ? strides[axis - 1] * shape->sizes[axis - 1] : size;
    }
    size_t offset = 0;
    for (size_t i = 0; i < array->count; i++) {
        memcpy(array->data + i * size, from + offset, size);
        for (size_t axis = shape->rank; axis-- > 0;) {
            offset += strides[axis];
            if (++position[axis] < shape->sizes[axis]) {
                break;
            }
            offset -= strides[axis] * position[axis];
            position[axis] = 0;
        }
    }
}

static void swap_bytes(Array *array) {
    size_t size = spvgen_scalar_size(array->scalar);
    for (size_t i = 0; i < array->count; i++) {
        unsigned char *element = array->data + i * size;
        for (size_t k = 0; k < size / 2; k++) {
            unsigned char first = element[k];
            element[k] = element[size - 1 - k];
            element[size - 1 - k] = first;
        }
    }
}

static const char *read_data(Arena *arena, Str data, const Header *header, Array *array) {
    bool swapped = false;
    spvgen_scalar scalar = scalar_of_type(header->type, &swapped);
    if (scalar == SPVGEN_SCALAR_NONE) {
        return unsupported_type(arena, header->type);
    }
    size_t count = 0;
    if (!shape_count(&header->shape, scalar, &count)) {
        return "the array is larger than the limit of 4 GiB";
    }
    if (count * spvgen_scalar_size(scalar) != data.len) {
        return str_format(arena, "%s%s takes %zu bytes, but the file holds %zu",
                          spvgen_scalar_name(scalar), shape_text(arena, &header->shape),
                          count * spvgen_scalar_size(scalar), data.len);
    }
    array_create(arena, scalar, &header->shape, array);
    if (header->fortran_order) {
        copy_transposed(array, data.ptr);
    } else {
        memcpy(array->data, data.ptr, data.len);
    }
    if (swapped) {
        swap_bytes(array);
    }
    return NULL;
}

bool npy_parse(Arena *arena, Str bytes, const char *path, Array *array, Diags *diags) {
    Header header = {0};
    const char *problem = read_header(arena, &bytes, &header);
    if (!problem) {
        problem = read_data(arena, bytes, &header, array);
    }
    if (problem) {
        diag_error(diags, FILE_LOC(path), "%s", problem);
    }
    return !problem;
}

bool npy_read(Arena *arena, const char *path, Array *array, Diags *diags) {
    Arena scratch = {0};
    Str bytes = {0};
    bool ok = os_read_file(&scratch, path, ARRAY_MAX_BYTES, &bytes, NULL);
    if (!ok) {
        diag_error(diags, FILE_LOC(path), "cannot read the file: %s", os_error_text());
    }
    ok = ok && npy_parse(arena, bytes, path, array, diags);
    arena_free(&scratch);
    return ok;
}

// Writing

void npy_print_header(Buf *out, const Array *array) {
    enum { PREFIX_SIZE = MAGIC_SIZE + VERSION_SIZE + 2 };
    Buf text = {0};
    buf_printf(&text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
               spvgen_scalar_size(array->scalar) == 1 ? '|' : host_byte_order(),
               type_codes[array->scalar]);
    for (size_t axis = 0; axis < array->shape.rank; axis++) {
        buf_printf(&text, "%s%zu", axis ? ", " : "", array->shape.sizes[axis]);
    }
    buf_add_text(&text, array->shape.rank == 1 ? ",), }" : "), }");
    while ((PREFIX_SIZE + text.len + 1) % DATA_ALIGNMENT != 0) {
        buf_add_char(&text, ' ');
    }
    buf_add_char(&text, '\n');

    const unsigned char fields[] = {1, 0, (unsigned char)text.len, (unsigned char)(text.len >> 8)};
    buf_add_text(out, MAGIC);
    buf_add_bytes(out, fields, sizeof fields);
    buf_add(out, buf_str(&text));
    buf_free(&text);
}
