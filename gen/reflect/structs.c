// The blocks of a shader and the structs inside them, as trees from which C types are made.
#include "base/map.h"
#include "reflect/internal.h"

typedef struct Describer {
    Reflector *reflector;
    uint32_t *strides; // by a struct's id: the stride of an array of it, or 0
    Map known;         // from a struct's id and size to its Struct
} Describer;

static bool is_unsized(const SpirvType *type) {
    return type->declaration.opcode == SpvOpTypeRuntimeArray;
}

static const Struct *describe(Describer *describer, const SpirvType *type, uint32_t size,
                              const char *path, unsigned depth);

// The bytes from a field to the next one, or to `size`.
static uint32_t room_for(const SpirvType *type, const SpirvField *field, uint32_t size) {
    const SpirvField *next = field + 1;
    bool has_next = next < type->fields + type->field_count && next->offset > field->offset;
    uint32_t end = has_next ? next->offset : size;
    return end > field->offset ? end - field->offset : 0;
}

// In C a struct's size is also its stride, so one that is in an array anywhere gets padded.
static uint32_t inner_size(const Describer *describer, const SpirvField *field, uint32_t room) {
    if (type_is_array(field->type)) {
        return field->type->leaf_stride;
    }
    uint32_t stride = describer->strides[type_id(field->type)];
    return stride != 0 && stride <= room ? stride : field->type->block_size;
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

static Hash hash_struct(Arena *scratch, const Struct *described) {
    struct Row {
        Hash name, type;
        uint32_t numbers[9], dimensions[MAX_LISTED_DIMENSIONS];
    } *rows = ARENA_ARRAY(scratch, struct Row, described->field_count + 1);
    for (uint32_t i = 0; i < described->field_count; i++) {
        const StructField *field = &described->fields[i];
        const spvgen_member *member = &field->member;
        const uint32_t numbers[] = {(uint32_t)member->scalar, member->components,   member->columns,
                                    member->matrix_stride,    member->row_major,    member->offset,
                                    member->array_count,      member->array_stride, member->size};
        rows[i].name = hash_str(str_from(member->name));
        rows[i].type = field->type != NULL ? field->type->hash : (Hash){0};
        memcpy(rows[i].numbers, numbers, sizeof numbers);
        memcpy(rows[i].dimensions, field->dimensions, sizeof field->dimensions);
    }
    struct Row *last = &rows[described->field_count];
    last->name = hash_str(str_from(described->name));
    last->numbers[0] = described->size;
    return hash_bytes(rows, (described->field_count + 1) * sizeof *rows);
}

// Returns whether the field is part of the C type.
static bool describe_field(Describer *describer, Struct *parent, const SpirvType *type,
                           uint32_t index, StructField *described, unsigned depth) {
    Arena *arena = describer->reflector->arena;
    const SpirvField *field = &type->fields[index];
    const char *name = field->name[0] != 0 ? str_copy(arena, str_from(field->name))
                                           : str_format(arena, "member%u", (unsigned)index);
    *described = (StructField){.member = field_as_member(field, name, field->offset)};
    if (field->type->leaf->fields != NULL) {
        uint32_t room = room_for(type, field, is_unsized(field->type) ? 0 : parent->size);
        described->type = describe(describer, field->type->leaf, inner_size(describer, field, room),
                                   str_format(arena, "%s_%s", parent->path, name), depth + 1);
    }
    list_dimensions(described, field->type);
    return !is_unsized(field->type);
}

// NULL if there is nothing to put in a C type, or if its layout is not known.
static const Struct *describe(Describer *describer, const SpirvType *type, uint32_t size,
                              const char *path, unsigned depth) {
    Reflector *reflector = describer->reflector;
    const uint32_t identity[] = {type_id(type), size};
    Str key = {(const char *)identity, sizeof identity};
    const Struct *known = map_get(&describer->known, key);
    if (known != NULL || depth > MAX_STRUCT_DEPTH || type->size_unknown) {
        return known != NULL && known->field_count != 0 ? known : NULL;
    }
    const char *name = module_name(&reflector->module, type_id(type));
    StructField *fields = ARENA_ARRAY(reflector->arena, StructField, type->field_count);
    Struct *described = ARENA_NEW(reflector->arena, Struct);
    *described = (Struct){.name = name[0] != 0 ? str_copy(reflector->arena, str_from(name)) : path,
                          .path = path,
                          .fields = fields,
                          .size = size};
    key.ptr = arena_copy(reflector->scratch, identity, sizeof identity);
    map_put(reflector->scratch, &describer->known, key, described);
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (describe_field(describer, described, type, i, &fields[described->field_count], depth)) {
            described->field_count++;
        } else if (i != 0) {
            reflect_name_number(reflector, NUMBER_ARRAY_OFFSET, described->name,
                                type->fields[i].offset);
        }
    }
    if (described->field_count == 0) {
        return NULL;
    }
    described->hash = hash_struct(reflector->scratch, described);
    VEC_PUSH(reflector->arena, &reflector->result->structs, described);
    return described;
}

// `unnamed` stands in for the name that a module without debug information lacks.
static void describe_block(Describer *describer, const SpirvType *block, const char *unnamed) {
    Reflector *reflector = describer->reflector;
    const char *name = module_name(&reflector->module, type_id(block));
    const char *path = str_copy(reflector->arena, str_from(name[0] != 0 ? name : unnamed));
    uint32_t stride = describer->strides[type_id(block)];
    describe(describer, block, stride != 0 ? stride : block->block_size, path, 0);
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

void reflect_structs(Reflector *reflector) {
    const SpirvModule *module = &reflector->module;
    Describer describer = {reflector,
                           .strides = ARENA_ARRAY(reflector->scratch, uint32_t, module->bound + 1)};
    VEC(const SpirvType *) referenced = {0}; // the blocks behind buffer references
    const Spirv declarations = {module->code.words, module->functions};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        if (next.opcode == SpvOpTypeArray || next.opcode == SpvOpTypeRuntimeArray) {
            const SpirvType *array = module_type(module, operand(next, 1));
            if (array->leaf->fields != NULL && array->leaf_stride != 0) {
                describer.strides[type_id(array->leaf)] = array->leaf_stride;
            }
        } else if (next.opcode == SpvOpTypePointer &&
                   operand(next, 2) == SpvStorageClassPhysicalStorageBuffer &&
                   module_decoration(module, operand(next, 3), SpvDecorationBlock, NULL)) {
            VEC_PUSH(reflector->scratch, &referenced, module_type(module, operand(next, 3)));
        }
    }
    for (size_t i = 0; i < reflector->globals.count; i++) {
        describe_global(&describer, &reflector->globals.items[i]);
    }
    for (size_t i = 0; i < referenced.count; i++) {
        if (needs_type(referenced.items[i])) {
            describe_block(&describer, referenced.items[i], "reference");
        }
    }
}
