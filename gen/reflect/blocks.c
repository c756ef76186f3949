// A shader's blocks: first as flat lists of members, and then as trees for their C types.
#include "base/map.h"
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

// The blocks of a shader and the structs inside them, as trees from which C types are made.

enum { MAX_HOLDERS = 4096 }; // nested structs can multiply without bound

// A struct that has been described, and the structs that it holds.
typedef struct Node {
    uint32_t index; // in the result, or NO_STRUCT if there is nothing to put in a C type
    VEC(struct Child) children;
} Node;

typedef struct Child {
    const char *name;
    const Node *node;
} Child;

typedef struct Describer {
    Reflector *reflector;
    uint32_t *strides;   // by a struct's id: the stride of an array of it, or 0
    bool *is_described;  // likewise
    uint8_t *alignments; // likewise
    Map known;           // from a struct's id and Extent to its Node
    VEC(Child) blocks;
    size_t references; // blocks that no variable declares
    size_t visited;
} Describer;

// How many bytes a struct takes, and whether something else follows directly.
typedef struct Extent {
    uint32_t size;
    uint32_t is_packed;
} Extent;

static bool is_unsized(const SpirvType *type) {
    return type->declaration.opcode == SpvOpTypeRuntimeArray;
}

static const Node *describe(Describer *describer, const SpirvType *type, Extent extent,
                            const char *path, unsigned depth);

// A struct of `size` bytes, of which no more than `room` are its own.
static Extent fit(const Describer *describer, const SpirvType *type, uint32_t size, uint32_t room) {
    size = size < room ? size : room;
    return (Extent){size, size < type->block_size ||
                              align_up(size, describer->alignments[type_id(type)]) > room};
}

// That of its largest number, as in C.
static uint8_t alignment_of(const Describer *describer, const SpirvType *type) {
    uint32_t alignment = 1;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const SpirvType *leaf = type->fields[i].type->leaf;
        uint32_t own = leaf->fields != NULL ? describer->alignments[type_id(leaf)]
                                            : spvgen_scalar_size(leaf->scalar);
        alignment = own > alignment && !is_unsized(type->fields[i].type) ? own : alignment;
    }
    return (uint8_t)alignment;
}

// In C a struct's size is also its stride, so one that is in an array anywhere gets padded.
static Extent inner_extent(const Describer *describer, const SpirvType *parent, Extent extent,
                           const SpirvField *field) {
    if (type_is_array(field->type)) {
        return fit(describer, field->type->leaf, field->type->leaf_stride,
                   field->type->leaf_stride);
    }
    const SpirvField *next = field + 1;
    bool has_next = next < parent->fields + parent->field_count && next->offset > field->offset;
    uint32_t end = has_next ? next->offset : extent.size;
    uint32_t room = end > field->offset ? end - field->offset : 0;
    uint32_t stride = describer->strides[type_id(field->type)];
    return fit(describer, field->type,
               stride != 0 && stride <= room ? stride : field->type->block_size,
               has_next || extent.is_packed ? room : UINT32_MAX);
}

static void list_dimensions(StructField *described, const SpirvType *type) {
    size_t count = 0;
    for (; type_is_array(type); type = type->element) {
        if (count == COUNT_OF(described->dimensions)) {
            described->dimensions[count - 1] *= type->length;
        } else {
            described->dimensions[count++] = type->length;
        }
    }
    described->dimension_count = (uint32_t)count;
}

static Hash hash_struct(const Reflector *reflector, const Struct *described) {
    struct Row {
        Hash name, type;
        uint32_t numbers[9], dimensions[MAX_LISTED_DIMENSIONS];
    } *rows = ARENA_ARRAY(reflector->scratch, struct Row, described->field_count + 1);
    for (uint32_t i = 0; i < described->field_count; i++) {
        const StructField *field = &described->fields[i];
        const spvgen_member *member = &field->member;
        const uint32_t numbers[] = {(uint32_t)member->scalar, member->components,   member->columns,
                                    member->matrix_stride,    member->row_major,    member->offset,
                                    member->array_count,      member->array_stride, member->size};
        rows[i].name = hash_str(str_from(member->name));
        rows[i].type = field->type != NO_STRUCT ? reflector->result->structs.items[field->type].hash
                                                : (Hash){0};
        memcpy(rows[i].numbers, numbers, sizeof numbers);
        memcpy(rows[i].dimensions, field->dimensions, sizeof field->dimensions);
    }
    struct Row *last = &rows[described->field_count];
    last->name = hash_str(str_from(described->name));
    last->numbers[0] = described->size;
    last->numbers[1] = described->is_packed;
    return hash_bytes(rows, (described->field_count + 1) * sizeof *rows);
}

static StructField describe_field(Describer *describer, Node *node, const SpirvType *parent,
                                  Extent extent, uint32_t index, const char *path, unsigned depth) {
    Reflector *reflector = describer->reflector;
    const SpirvField *field = &parent->fields[index];
    const char *name = field->name[0] != 0
                           ? str_copy(reflector->arena, str_from(field->name))
                           : str_format(reflector->arena, "member%u", (unsigned)index);
    StructField described = {field_as_member(field, name, field->offset), .type = NO_STRUCT};
    if (field->type->leaf->fields != NULL) {
        const Node *inner =
            describe(describer, field->type->leaf, inner_extent(describer, parent, extent, field),
                     str_format(reflector->scratch, "%s_%s", path, name), depth + 1);
        described.type = inner->index;
        VEC_PUSH(reflector->scratch, &node->children, (Child){name, inner});
    }
    list_dimensions(&described, field->type);
    return described;
}

// `path` stands in for the name that a module without debug information lacks.
static const Node *describe(Describer *describer, const SpirvType *type, Extent extent,
                            const char *path, unsigned depth) {
    static const Node none = {.index = NO_STRUCT};
    Reflector *reflector = describer->reflector;
    const uint32_t identity[] = {type_id(type), extent.size, extent.is_packed};
    Str key = {(const char *)identity, sizeof identity};
    Node *node = map_get(&describer->known, key);
    if (node != NULL || depth > MAX_STRUCT_DEPTH || type->size_unknown) {
        return node != NULL ? node : &none;
    }
    node = arena_copy(reflector->scratch, &none, sizeof none);
    key.ptr = arena_copy(reflector->scratch, identity, sizeof identity);
    map_put(reflector->scratch, &describer->known, key, node);
    describer->is_described[type_id(type)] = true;

    const char *name = module_name(&reflector->module, type_id(type));
    StructField *fields = ARENA_ARRAY(reflector->arena, StructField, type->field_count);
    Struct described = {str_copy(reflector->arena, str_from(name[0] != 0 ? name : path)), fields,
                        .size = extent.size, .is_packed = extent.is_packed};
    for (uint32_t i = 0; i < type->field_count; i++) {
        StructField field = describe_field(describer, node, type, extent, i, path, depth);
        if (!is_unsized(type->fields[i].type)) {
            fields[described.field_count++] = field;
        } else if (i != 0) {
            reflect_name_number(reflector, NUMBER_ARRAY_OFFSET, described.name,
                                type->fields[i].offset);
        }
    }
    if (described.field_count != 0) {
        described.hash = hash_struct(reflector, &described);
        node->index = (uint32_t)reflector->result->structs.count;
        VEC_PUSH(reflector->arena, &reflector->result->structs, described);
    }
    return node;
}

static void describe_block(Describer *describer, const SpirvType *block, const char *unnamed) {
    Reflector *reflector = describer->reflector;
    const char *name = module_name(&reflector->module, type_id(block));
    const char *path = name[0] != 0 ? name : unnamed;
    const SpirvField *last = &block->fields[block->field_count - 1];
    uint32_t stride = describer->strides[type_id(block)];
    Extent extent = is_unsized(last->type) ? fit(describer, block, last->offset, last->offset)
                    : stride != 0          ? fit(describer, block, stride, stride)
                                           : (Extent){block->block_size, false};
    Child root = {path, describe(describer, block, extent, path, 0)};
    VEC_PUSH(reflector->scratch, &describer->blocks, root);
}

// Most storage blocks are one array of numbers, which needs no C type.
static bool needs_type(const SpirvType *block) {
    return block->field_count > 1 ||
           (block->field_count == 1 &&
            (!is_unsized(block->fields[0].type) || block->fields[0].type->leaf->fields != NULL));
}

static void describe_global(Describer *describer, const GlobalVariable *global) {
    const SpirvModule *module = &describer->reflector->module;
    const SpirvType *block = global->type->leaf;
    if (!needs_type(block)) {
        return;
    }
    const char *unnamed = "";
    uint32_t set = 0;
    uint32_t binding = 0;
    if (global->storage == SpvStorageClassPushConstant) {
        unnamed = "push_constants";
    } else if (global->storage == SpvStorageClassShaderRecordBufferKHR) {
        unnamed = "shader_record";
    } else if (!module_decoration(module, global->id, SpvDecorationBinding, &binding)) {
        return;
    } else if (module_name(module, type_id(block))[0] == 0) {
        module_decoration(module, global->id, SpvDecorationDescriptorSet, &set);
        unnamed = str_format(describer->reflector->scratch, "set%u_binding%u", (unsigned)set,
                             (unsigned)binding);
    }
    describe_block(describer, block, unnamed);
}

static void list_holders(Describer *describer, const Node *node, const char *path) {
    Reflector *reflector = describer->reflector;
    if (node->index != NO_STRUCT) {
        Holder holder = {str_copy(reflector->arena, str_from(path)), node->index};
        VEC_PUSH(reflector->arena, &reflector->result->holders, holder);
    }
    for (size_t i = 0; i < node->children.count && ++describer->visited < MAX_HOLDERS; i++) {
        const Child *child = &node->children.items[i];
        list_holders(describer, child->node,
                     str_format(reflector->scratch, "%s_%s", path, child->name));
    }
}

static bool has_namesakes(Reflector *reflector) {
    Map names = {0};
    for (size_t i = 0; i < reflector->result->structs.count; i++) {
        const char *name = reflector->result->structs.items[i].name;
        map_put(reflector->scratch, &names, str_from(name), name);
    }
    return names.count < reflector->result->structs.count;
}

static bool is_block(const SpirvModule *module, const SpirvType *type) {
    return module_decoration(module, type_id(type), SpvDecorationBlock, NULL);
}

// Structs that no variable declares: those behind addresses, and the blocks of a descriptor heap,
// to which nothing points. Blocks go first, since glslang also points at the structs inside them.
static void describe_unbound(Describer *describer, const uint32_t *storages, bool blocks) {
    Reflector *reflector = describer->reflector;
    const SpirvModule *module = &reflector->module;
    const Spirv declarations = {module->code.words, module->functions};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        uint32_t id = operand(next, 1);
        if (next.opcode != SpvOpTypeStruct || describer->is_described[id]) {
            continue;
        }
        const SpirvType *type = module_type(module, id);
        bool is_reached = storages[id] == SpvStorageClassPhysicalStorageBuffer ||
                          (storages[id] == 0 && is_block(module, type));
        if (is_reached && is_block(module, type) == blocks && needs_type(type)) {
            size_t number = ++describer->references;
            describe_block(describer, type,
                           number == 1 ? "reference"
                                       : str_format(reflector->scratch, "reference%zu", number));
        }
    }
}

void reflect_structs(Reflector *reflector) {
    const SpirvModule *module = &reflector->module;
    Arena *scratch = reflector->scratch;
    Describer describer = {reflector, ARENA_ARRAY(scratch, uint32_t, module->bound + 1),
                           arena_alloc(scratch, module->bound + 1),
                           .alignments = arena_alloc(scratch, module->bound + 1)};
    uint32_t *storages = ARENA_ARRAY(scratch, uint32_t, module->bound + 1); // of pointers to each
    const Spirv declarations = {module->code.words, module->functions};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        if (next.opcode == SpvOpTypeArray || next.opcode == SpvOpTypeRuntimeArray) {
            const SpirvType *array = module_type(module, operand(next, 1));
            if (array->leaf->fields != NULL && array->leaf_stride != 0) {
                describer.strides[type_id(array->leaf)] = array->leaf_stride;
            }
        } else if (next.opcode == SpvOpTypeStruct) {
            describer.alignments[operand(next, 1)] =
                alignment_of(&describer, module_type(module, operand(next, 1)));
        } else if (next.opcode == SpvOpTypePointer) {
            uint32_t id = type_id(module_type(module, operand(next, 3))->leaf);
            if (storages[id] != SpvStorageClassPhysicalStorageBuffer) {
                storages[id] = operand(next, 2);
            }
            if (operand(next, 2) == SpvStorageClassPhysicalStorageBuffer) {
                module_decoration(module, operand(next, 1), SpvDecorationArrayStride,
                                  &describer.strides[id == operand(next, 3) ? id : 0]);
            }
        }
    }
    for (size_t i = 0; i < reflector->globals.count; i++) {
        describe_global(&describer, &reflector->globals.items[i]);
    }
    describe_unbound(&describer, storages, true);
    describe_unbound(&describer, storages, false);
    size_t count = has_namesakes(reflector) ? describer.blocks.count : 0;
    for (size_t i = 0; i < count; i++) {
        list_holders(&describer, describer.blocks.items[i].node, describer.blocks.items[i].name);
    }
}
