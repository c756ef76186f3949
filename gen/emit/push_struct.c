// A C struct with the layout of a push-constant block.
#include "emit/c_header.h"

#include "base/map.h"
#include "emit/c_text.h"

#include <stdlib.h>
#include <string.h>

typedef struct Writer {
    Arena *scratch;
    Map names;
} Writer;

static const char *scalar_type(spvgen_scalar scalar) {
    // C has no portable half, so it gets its bits.
    static const char *const types[] = {"uint8_t",  "uint32_t", "int8_t",   "uint8_t", "int16_t",
                                        "uint16_t", "int32_t",  "uint32_t", "int64_t", "uint64_t",
                                        "uint16_t", "float",    "double"};
    return types[scalar];
}

static const char *claim_name(Writer *writer, const char *wanted) {
    Buf name = {0};
    if (wanted[0] >= '0' && wanted[0] <= '9') {
        buf_add_char(&name, '_');
    }
    c_add_identifier(&name, wanted);
    while (c_is_reserved(buf_str(&name)) || map_get(&writer->names, buf_str(&name)) != NULL) {
        buf_add_char(&name, '_');
    }
    Str claimed = buf_finish(&name, writer->scratch);
    map_put(writer->scratch, &writer->names, claimed, claimed.ptr);
    return claimed.ptr;
}

// The lengths of its C array, outermost first, with strides made up by unused elements. Returns
// how many there are. Whatever does not fit that form is a plain run of its scalars.
static size_t member_dimensions(const spvgen_member *member, uint32_t unit, uint32_t lengths[3]) {
    size_t count = 0;
    uint32_t inner_bytes = member->array_count != 0 ? member->array_stride : member->size;
    if (member->array_count != 0) {
        lengths[count++] = member->array_count;
    }
    if (member->columns > 1) {
        lengths[count++] = member->row_major ? member->components : member->columns;
        inner_bytes = member->matrix_stride;
    }
    if (inner_bytes > unit) {
        lengths[count++] = inner_bytes / unit;
    }
    uint64_t total = unit;
    for (size_t i = 0; i < count; i++) {
        total *= lengths[i];
    }
    if (total != member->size) {
        lengths[0] = member->size / unit;
        return 1;
    }
    return count;
}

static void add_member(Buf *body, const spvgen_member *member, uint32_t unit, const char *name) {
    buf_printf(body, "    %s %s", scalar_type(member->scalar), name);
    uint32_t lengths[3];
    size_t count = member_dimensions(member, unit, lengths);
    for (size_t i = 0; i < count; i++) {
        buf_printf(body, "[%lu]", (unsigned long)lengths[i]);
    }
    buf_add_text(body, "; // ");
    print_member_type(body, member);
    buf_add_char(body, '\n');
}

static int compare_offsets(const void *left, const void *right) {
    const spvgen_member *a = left;
    const spvgen_member *b = right;
    return a->offset < b->offset ? -1 : a->offset > b->offset;
}

bool push_struct_render(Buf *body, Buf *assertions, Arena *scratch, const Members *members) {
    spvgen_member *sorted = arena_copy(scratch, members->items, members->count * sizeof *sorted);
    qsort(sorted, members->count, sizeof *sorted, compare_offsets);
    Writer writer = {.scratch = scratch};
    for (size_t i = 0; i < members->count; i++) {
        sorted[i].name = claim_name(&writer, sorted[i].name);
    }
    buf_add_text(body, "{\n");
    uint64_t end = 0;
    for (size_t i = 0; i < members->count; i++) {
        const spvgen_member *member = &sorted[i];
        uint32_t unit =
            member->scalar != SPVGEN_SCALAR_NONE ? spvgen_scalar_size(member->scalar) : 1;
        if (member->offset < end || member->offset % unit != 0 || member->size < unit) {
            return false;
        }
        if (member->offset > end) {
            const char *name = claim_name(&writer, str_format(scratch, "padding%zu", i));
            buf_printf(body, "    uint8_t %s[%lu];\n", name, (unsigned long)(member->offset - end));
        }
        add_member(body, member, unit, member->name);
        buf_printf(assertions, "SPVGEN_ASSERT_OFFSET(@, %s, %lu);\n", member->name,
                   (unsigned long)member->offset);
        end = (uint64_t)member->offset + member->size - member->size % unit;
    }
    buf_add_char(body, '}');
    return true;
}
