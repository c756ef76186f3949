// The members of a block, with its structs flattened.
#include "reflect/internal.h"

enum {
    MAX_LISTED_FIELDS = 8192, // nested structs can multiply without bound
    MAX_MEMBER_NAME = 4096,
    MAX_LISTED_STRUCTS = 16, // a longer array of structs is one member, not one per field
};

typedef struct Listing {
    Arena *arena;
    Members *members;
    Buf name;
    size_t visited;
} Listing;

static bool list_fields(Listing *listing, const SpirvType *type, uint64_t offset, unsigned depth);

uint32_t type_element_count(const SpirvType *type) {
    for (const SpirvType *array = type; type_is_array(array); array = array->element) {
        if (array->declaration.opcode == SpvOpTypeArray && array->length == 0) {
            return SPVGEN_UNKNOWN_SIZE;
        }
    }
    return type->leaf_count;
}

spvgen_member field_as_member(const SpirvField *field, const char *name, uint64_t offset) {
    const SpirvType *type = field->type;
    const SpirvType *leaf = type->leaf;
    return (spvgen_member){
        .name = name,
        .scalar = leaf->size_unknown && leaf->fields == NULL ? SPVGEN_SCALAR_UNKNOWN : leaf->scalar,
        .components = leaf->components,
        .columns = leaf->columns,
        .matrix_stride = leaf->columns > 1 ? field->matrix_stride : 0,
        .row_major = leaf->columns > 1 && field->row_major,
        .array_count = type_is_array(type) ? type_element_count(type) : 0,
        .array_stride = type->leaf_stride,
        .offset = saturate(offset),
        .size = size_if_known(type, spvk_field_size(field)),
    };
}

static void list_leaf(Listing *listing, const SpirvField *field, uint64_t offset) {
    const char *name = str_copy(listing->arena, buf_str(&listing->name));
    VEC_PUSH(listing->arena, listing->members, field_as_member(field, name, offset));
}

// `type` is a struct, or a short array of them. Of an array with no size, the first is listed.
static bool list_structs(Listing *listing, const SpirvType *type, uint64_t offset, unsigned depth) {
    if (depth > MAX_STRUCT_DEPTH || ++listing->visited > MAX_LISTED_FIELDS) {
        return false;
    }
    if (!type_is_array(type)) {
        buf_add_char(&listing->name, '.');
        return list_fields(listing, type, offset, depth);
    }
    size_t prefix = listing->name.len;
    for (uint32_t i = 0; i == 0 || i < type->length; i++) {
        listing->name.len = prefix;
        buf_printf(&listing->name, "[%u]", (unsigned)i);
        if (!list_structs(listing, type->element, offset + (uint64_t)i * type->stride, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool list_fields(Listing *listing, const SpirvType *type, uint64_t offset, unsigned depth) {
    size_t prefix = listing->name.len;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const SpirvField *field = &type->fields[i];
        listing->name.len = prefix;
        if (field->name[0] != 0) {
            buf_add_text(&listing->name, field->name);
        } else {
            buf_printf(&listing->name, "member%u", (unsigned)i);
        }
        if (++listing->visited > MAX_LISTED_FIELDS || listing->name.len > MAX_MEMBER_NAME) {
            return false;
        }
        uint32_t count = type_element_count(field->type);
        bool is_opened = field->type->leaf->fields != NULL && count <= MAX_LISTED_STRUCTS;
        if (!is_opened || count == 0) {
            list_leaf(listing, field, offset + field->offset);
        }
        if (is_opened && !list_structs(listing, field->type, offset + field->offset, depth + 1)) {
            return false;
        }
    }
    return true;
}

bool type_list_members(Arena *arena, const SpirvType *block, Members *members) {
    Listing listing = {.arena = arena, .members = members};
    // Most blocks have one or two members, and thousands of these lists are kept.
    members->capacity = block->field_count;
    members->items = ARENA_ARRAY(arena, spvgen_member, members->capacity);
    bool listed = list_fields(&listing, block, 0, 0);
    buf_free(&listing.name);
    return listed;
}
