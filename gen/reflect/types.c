// SPIR-V types, their sizes, and the members of blocks.
#include "reflect/module.h"

enum {
    MAX_STRUCT_DEPTH = 255,   // SPIR-V's own limit
    MAX_LISTED_FIELDS = 8192, // nested structs can multiply without bound
    MAX_MEMBER_NAME = 4096,
    MAX_LISTED_STRUCTS = 16, // a longer array of structs is one member, not one per field
};

uint32_t saturate(uint64_t size) {
    return size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
}

uint64_t align_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

bool type_is_array(const Type *type) {
    return type->leaf != type;
}

static spvgen_scalar number_scalar(Instruction declaration) {
    bool is_float = declaration.opcode == SpvOpTypeFloat;
    bool is_signed = operand(declaration, 3) != 0;
    if (is_float && declaration.count > 3) {
        is_float = is_signed = false; // an encoding such as bfloat16: the host sees raw bits
    }
    switch (operand(declaration, 2)) {
    case 8:
        return is_signed ? SPVGEN_SCALAR_INT8 : SPVGEN_SCALAR_UINT8;
    case 16:
        return is_float    ? SPVGEN_SCALAR_FLOAT16
               : is_signed ? SPVGEN_SCALAR_INT16
                           : SPVGEN_SCALAR_UINT16;
    case 32:
        return is_float    ? SPVGEN_SCALAR_FLOAT32
               : is_signed ? SPVGEN_SCALAR_INT32
                           : SPVGEN_SCALAR_UINT32;
    case 64:
        return is_float    ? SPVGEN_SCALAR_FLOAT64
               : is_signed ? SPVGEN_SCALAR_INT64
                           : SPVGEN_SCALAR_UINT64;
    default:
        return SPVGEN_SCALAR_NONE;
    }
}

static void set_numeric(Type *type, spvgen_scalar scalar, uint32_t components, uint32_t columns) {
    enum { MAX_COMPONENTS = 16 };
    if (scalar == SPVGEN_SCALAR_NONE || components == 0 || components > MAX_COMPONENTS ||
        columns == 0 || columns > MAX_COMPONENTS) {
        return;
    }
    uint32_t size = spvgen_scalar_size(scalar);
    type->scalar = scalar;
    type->components = components;
    type->columns = columns;
    type->std430_alignment = size * (components == 3 ? 4 : components);
    type->std430_size = columns > 1 ? type->std430_alignment * columns : size * components;
}

static void set_array(const Module *module, Type *type) {
    const Type *element = module_type(module, operand(type->declaration, 2));
    type->element = element;
    type->leaf = element->leaf;
    type->length = saturate(module_node(module, operand(type->declaration, 3))->value);
    type->leaf_count = saturate((uint64_t)type->length * element->leaf_count);
    module_decoration(module, operand(type->declaration, 1), SpvDecorationArrayStride,
                      &type->stride);
    type->leaf_stride = type_is_array(element) ? element->leaf_stride : type->stride;
    type->std430_alignment = element->std430_alignment;
    uint64_t step = saturate(align_up(element->std430_size, element->std430_alignment));
    type->std430_size = saturate(step * type->length);
}

uint32_t field_size(const Field *field) {
    const Type *type = field->type;
    if (type_is_array(type)) {
        return saturate((uint64_t)type->length * type->stride);
    }
    if (type->columns > 1) {
        uint64_t vectors = field->row_major ? type->components : type->columns;
        return saturate(vectors * field->matrix_stride);
    }
    return type->fields != NULL ? type->block_size : type->std430_size;
}

static void annotate_field(Field *field, Instruction annotation) {
    if (annotation.opcode == SpvOpMemberName) {
        field->name = string_operand(annotation, 3);
    } else if (annotation.opcode == SpvOpMemberDecorate) {
        uint32_t decoration = operand(annotation, 3);
        field->denied |= access_denied_by(decoration);
        field->row_major |= decoration == SpvDecorationRowMajor;
        if (decoration == SpvDecorationOffset) {
            field->offset = operand(annotation, 4);
        } else if (decoration == SpvDecorationMatrixStride) {
            field->matrix_stride = operand(annotation, 4);
        }
    }
}

static void set_struct(const Module *module, Type *type) {
    uint32_t count = type->declaration.count > 2 ? type->declaration.count - 2 : 0;
    Field *fields = ARENA_ARRAY(module->arena, Field, count + 1);
    const Node *node = module_node(module, operand(type->declaration, 1));
    for (const Annotation *at = node->annotations; at != NULL; at = at->next) {
        if (operand(at->instruction, 2) < count) {
            annotate_field(&fields[operand(at->instruction, 2)], at->instruction);
        }
    }
    uint64_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Type *member = module_type(module, type->declaration.words[2 + i]);
        fields[i].type = member;
        uint32_t end = saturate((uint64_t)fields[i].offset + field_size(&fields[i]));
        type->block_size = end > type->block_size ? end : type->block_size;
        size = align_up(size, member->std430_alignment) + member->std430_size;
        if (member->std430_alignment > type->std430_alignment) {
            type->std430_alignment = member->std430_alignment;
        }
    }
    type->fields = fields;
    type->field_count = count;
    type->std430_size = saturate(align_up(size, type->std430_alignment));
}

const Type *type_declare(const Module *module, Instruction declaration) {
    uint32_t opcode = declaration.opcode;
    if ((opcode < SpvOpTypeBool || opcode > SpvOpTypePointer) &&
        opcode != SpvOpTypeForwardPointer && opcode != SpvOpTypeAccelerationStructureKHR) {
        return NULL;
    }
    Type *type = arena_alloc_uninitialised(module->arena, sizeof *type);
    *type =
        (Type){.declaration = declaration, .leaf = type, .leaf_count = 1, .std430_alignment = 1};
    const Type *inner = module_type(module, operand(declaration, 2));
    switch (opcode) {
    case SpvOpTypeBool:
        set_numeric(type, SPVGEN_SCALAR_BOOL, 1, 1);
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        set_numeric(type, number_scalar(declaration), 1, 1);
        break;
    case SpvOpTypeVector:
        set_numeric(type, inner->scalar, operand(declaration, 3), 1);
        break;
    case SpvOpTypeMatrix:
        set_numeric(type, inner->scalar, inner->components, operand(declaration, 3));
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        set_array(module, type);
        break;
    case SpvOpTypeStruct:
        set_struct(module, type);
        break;
    case SpvOpTypeImage:
    case SpvOpTypeSampledImage:
        type->element = inner;
        break;
    case SpvOpTypePointer:
    case SpvOpTypeForwardPointer:
        type->element = module_type(module, operand(declaration, 3));
        set_numeric(type, SPVGEN_SCALAR_UINT64, 1, 1);
        break;
    default:
        break;
    }
    return type;
}

typedef struct Listing {
    Arena *arena;
    Members *members;
    Buf name;
    size_t visited;
} Listing;

static bool list_fields(Listing *listing, const Type *type, uint64_t offset, unsigned depth);

static void list_leaf(Listing *listing, const Field *field, uint64_t offset) {
    const Type *type = field->type;
    const Type *leaf = type->leaf;
    spvgen_member member = {
        .name = str_copy(listing->arena, buf_str(&listing->name)),
        .scalar = leaf->scalar,
        .components = leaf->components,
        .columns = leaf->columns,
        .matrix_stride = leaf->columns > 1 ? field->matrix_stride : 0,
        .row_major = leaf->columns > 1 && field->row_major,
        .array_count = type_is_array(type) ? type->leaf_count : 0,
        .array_stride = type->leaf_stride,
        .offset = saturate(offset),
        .size = field_size(field),
    };
    VEC_PUSH(listing->arena, listing->members, member);
}

// `type` is a struct, or a short array of them.
static bool list_structs(Listing *listing, const Type *type, uint64_t offset, unsigned depth) {
    if (depth > MAX_STRUCT_DEPTH || ++listing->visited > MAX_LISTED_FIELDS) {
        return false;
    }
    if (!type_is_array(type)) {
        buf_add_char(&listing->name, '.');
        return list_fields(listing, type, offset, depth);
    }
    size_t prefix = listing->name.len;
    for (uint32_t i = 0; i < type->length; i++) {
        listing->name.len = prefix;
        buf_printf(&listing->name, "[%u]", (unsigned)i);
        if (!list_structs(listing, type->element, offset + (uint64_t)i * type->stride, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool list_fields(Listing *listing, const Type *type, uint64_t offset, unsigned depth) {
    size_t prefix = listing->name.len;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        listing->name.len = prefix;
        if (field->name.len != 0) {
            buf_add(&listing->name, field->name);
        } else {
            buf_printf(&listing->name, "member%u", (unsigned)i);
        }
        if (++listing->visited > MAX_LISTED_FIELDS || listing->name.len > MAX_MEMBER_NAME) {
            return false;
        }
        uint32_t structs = field->type->leaf->fields != NULL ? field->type->leaf_count : 0;
        if (structs == 0 || structs > MAX_LISTED_STRUCTS) {
            list_leaf(listing, field, offset + field->offset);
        } else if (!list_structs(listing, field->type, offset + field->offset, depth + 1)) {
            return false;
        }
    }
    return true;
}

bool type_list_members(Arena *arena, const Type *block, Members *members) {
    Listing listing = {.arena = arena, .members = members};
    // Most blocks have one or two members, and thousands of these lists are kept.
    members->capacity = block->field_count;
    members->items = ARENA_ARRAY(arena, spvgen_member, members->capacity);
    bool listed = list_fields(&listing, block, 0, 0);
    buf_free(&listing.name);
    return listed;
}
