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

static const char too_large[] = "the array is larger than the limit of 4 GiB";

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
        return str_starts_with(*bytes, "PK") ? "this is a zip archive, so its name must end in .npz"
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
    // As ml_dtypes has NumPy save its types. Of those of one byte, only one says which it is.
    return str_is(code, "V2")                         ? SPVGEN_SCALAR_BFLOAT16
           : str_is(code, "f1")                       ? SPVGEN_SCALAR_FLOAT8_E5M2
           : str_is(code, "b1") || str_is(code, "V1") ? SPVGEN_SCALAR_UINT8
                                                      : SPVGEN_SCALAR_NONE;
}

static const char *unsupported_type(Arena *arena, Str type) {
    const char *kind = str_contains(type, "c")                              ? " (complex)"
                       : str_contains(type, "O")                            ? " (objects)"
                       : str_contains(type, "U") || str_contains(type, "S") ? " (strings)"
                                                                            : "";
    return str_format(arena,
                      "the dtype '%.*s'%s is not supported, only bool, integers of 8 to 64 bits "
                      "and floats of 8 to 64",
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
        return too_large;
    }
    if (count * spvgen_scalar_size(scalar) != data.len) {
        return str_format(arena, "%s%s takes %zu bytes, but the file holds %zu",
                          spvgen_scalar_name(scalar), shape_text(arena, &header->shape),
                          count * spvgen_scalar_size(scalar), data.len);
    }
    array_create(arena, scalar, &header->shape, array);
    array->is_opaque = str_ends_with(header->type, "V1");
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

// Archives. A zip file ends with a record that points to a directory, whose entries point to the
// files. A field that is all ones has its value in an extra record, as NumPy may write for any
// size.

typedef struct ZipEntry {
    Str name; // without .npy
    uint64_t method, crc, size, stored_size, offset;
} ZipEntry;

// Little-endian, and 0 past the end.
static uint64_t field_at(Str bytes, uint64_t offset, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; offset <= bytes.len && size <= bytes.len - offset && i < size; i++) {
        value |= (uint64_t)(unsigned char)bytes.ptr[offset + i] << (8 * i);
    }
    return value;
}

static bool take_zip_entry(Str bytes, uint64_t *at, ZipEntry *entry) {
    enum { SIGNATURE = 0x02014B50, FIXED_SIZE = 46, LARGE_SIZES = 1 };
    const uint64_t name = *at + FIXED_SIZE;
    const uint64_t extras = name + field_at(bytes, *at + 28, 2);
    const uint64_t end = extras + field_at(bytes, *at + 30, 2);
    if (field_at(bytes, *at, 4) != SIGNATURE || end > bytes.len) {
        return false;
    }
    *entry = (ZipEntry){str_slice(bytes, (size_t)name, (size_t)extras),
                        field_at(bytes, *at + 10, 2),
                        field_at(bytes, *at + 16, 4),
                        field_at(bytes, *at + 24, 4),
                        field_at(bytes, *at + 20, 4),
                        field_at(bytes, *at + 42, 4)};
    entry->name.len -= str_ends_with(entry->name, ".npy") ? strlen(".npy") : 0;
    uint64_t *const wide[] = {&entry->size, &entry->stored_size, &entry->offset};
    for (uint64_t extra = extras; extra < end; extra += 4 + field_at(bytes, extra + 2, 2)) {
        for (size_t i = 0, used = 0; field_at(bytes, extra, 2) == LARGE_SIZES && i < COUNT_OF(wide);
             i++) {
            *wide[i] =
                *wide[i] == UINT32_MAX ? field_at(bytes, extra + 4 + 8 * used++, 8) : *wide[i];
        }
    }
    *at = end + field_at(bytes, *at + 32, 2);
    return true;
}

static uint64_t find_zip_directory(Str bytes) {
    enum { SIGNATURE = 0x06054B50, FIXED_SIZE = 22, LOCATOR_SIZE = 20 };
    for (size_t back = FIXED_SIZE; back <= bytes.len && back <= FIXED_SIZE + UINT16_MAX; back++) {
        const uint64_t end = bytes.len - back;
        if (field_at(bytes, end, 4) == SIGNATURE) {
            const uint64_t start = field_at(bytes, end + 16, 4);
            return start < UINT32_MAX
                       ? start
                       : field_at(bytes, field_at(bytes, end - LOCATOR_SIZE + 8, 8) + 48, 8);
        }
    }
    return bytes.len;
}

static const char damaged_archive[] = "the .npz archive is damaged";

// zlib is loaded only for this. Its one call that needs no header file wants a stream with two
// bytes before it and a checksum after it. It misses that sum only once it has inflated all, and
// the archive's own sum judges the result.
static const char *inflate_entry(Arena *arena, const ZipEntry *entry, Str *content) {
    enum { BEST_RATIO = 1032 };
    typedef int Uncompress(void *, unsigned long *, const void *, unsigned long);
    typedef unsigned long Crc32(unsigned long, const void *, unsigned);
    static const char *const names[] = {"libz.so.1", "libz.1.dylib", "zlib1.dll", "zlib.dll"};
    OsLibrary *zlib = NULL;
    for (size_t i = 0; !zlib && i < COUNT_OF(names); i++) {
        zlib = os_library_open(names[i]);
    }
    Uncompress *uncompress = zlib ? (Uncompress *)os_library_function(zlib, "uncompress") : NULL;
    Crc32 *crc32 = zlib ? (Crc32 *)os_library_function(zlib, "crc32") : NULL;
    if (!uncompress || !crc32) {
        return "a compressed archive needs zlib, which is not installed; save it with numpy.savez";
    }
    if (entry->size > ARRAY_MAX_BYTES || entry->size / BEST_RATIO > content->len) {
        return entry->size > ARRAY_MAX_BYTES ? too_large : damaged_archive;
    }
    unsigned char *stream = arena_alloc(arena, content->len + 2);
    stream[0] = 0x78;
    stream[1] = 0x9C;
    memcpy(stream + 2, content->ptr, content->len);
    char *inflated = arena_alloc(arena, (size_t)entry->size + 1);
    unsigned long size = (unsigned long)entry->size + 1;
    uncompress(inflated, &size, stream, (unsigned long)content->len + 2);
    *content = (Str){inflated, (size_t)entry->size};
    return crc32(0, inflated, (unsigned)entry->size) == entry->crc ? NULL : damaged_archive;
}

static const char *read_zip_entry(Arena *arena, Str bytes, const ZipEntry *entry, Str *content) {
    enum { SIGNATURE = 0x04034B50, FIXED_SIZE = 30, STORED = 0, DEFLATED = 8 };
    const uint64_t start = entry->offset + FIXED_SIZE + field_at(bytes, entry->offset + 26, 2) +
                           field_at(bytes, entry->offset + 28, 2);
    if (field_at(bytes, entry->offset, 4) != SIGNATURE || start > bytes.len ||
        entry->stored_size > bytes.len - start) {
        return damaged_archive;
    }
    *content = (Str){bytes.ptr + start, (size_t)entry->stored_size};
    return entry->method == STORED     ? NULL
           : entry->method == DEFLATED ? inflate_entry(arena, entry, content)
                                       : "the archive is compressed in a way that NumPy never uses";
}

bool npz_parse(Arena *arena, Str bytes, const char *path, const char *name, bool is_required,
               Array *array, Diags *diags) {
    enum { MAX_LISTED = 200 };
    ZipEntry chosen = {0};
    bool is_named = false;
    size_t count = 0;
    Buf names = {0};
    ZipEntry entry;
    for (uint64_t at = find_zip_directory(bytes); !is_named && take_zip_entry(bytes, &at, &entry);
         count++) {
        chosen = entry;
        is_named = str_is(entry.name, name);
        if (names.len < MAX_LISTED) {
            buf_printf(&names, "%s'%.*s'", count ? ", " : "", STR_ARG(entry.name));
        }
    }
    Arena scratch = {0};
    const Str listed = buf_finish(&names, &scratch);
    Str content = {0};
    const char *problem =
        count == 0 ? "this is no .npz archive, or it is damaged or empty"
        : is_named || (count == 1 && !is_required)
            ? read_zip_entry(&scratch, bytes, &chosen, &content)
            : str_format(&scratch,
                         "the archive has no array '%s'; choose among %s as FILE.npz:NAME", name,
                         listed.ptr);
    if (problem) {
        diag_error(diags, FILE_LOC(path), "%s", problem);
    }
    const bool ok = !problem && npy_parse(arena, content, path, array, diags);
    arena_free(&scratch);
    return ok;
}

bool npy_read(Arena *arena, const char *path, const char *name, bool is_required, Array *array,
              Diags *diags) {
    Arena scratch = {0};
    Str bytes = {0};
    bool ok = os_read_file(&scratch, path, ARRAY_MAX_BYTES, &bytes, NULL);
    if (!ok) {
        diag_error(diags, FILE_LOC(path), "cannot read the file: %s", os_error_text());
    }
    ok = ok && (str_ends_with(str_from(path), ".npz")
                    ? npz_parse(arena, bytes, path, name, is_required, array, diags)
                    : npy_parse(arena, bytes, path, array, diags));
    arena_free(&scratch);
    return ok;
}

// Writing

void npy_print_header(Buf *out, const Array *array) {
    enum { PREFIX_SIZE = MAGIC_SIZE + VERSION_SIZE + 2 };
    Buf text = {0};
    buf_printf(&text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
               spvgen_scalar_size(array->scalar) == 1 ? '|' : host_byte_order(),
               type_codes[scalar_is_beyond_numpy(array->scalar) ? scalar_as_bits(array->scalar)
                                                                : array->scalar]);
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
