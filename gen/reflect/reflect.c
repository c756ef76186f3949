// The interface that a module declares: bindings, constants, workgroup size and shared memory.
#include "reflect/module.h"

#include <stdlib.h>

// The operands of OpTypeImage.
enum { IMAGE_DIM = 3, IMAGE_ARRAYED = 5, IMAGE_SAMPLED = 7, IMAGE_FORMAT = 8 };
enum { IMAGE_IS_STORAGE = 2 };

static const Type *variable_type(const Module *module, Instruction variable) {
    const Type *pointer = module_type(module, operand(variable, 1));
    return pointer->element != NULL ? pointer->element : pointer;
}

static spvgen_image_dimension image_dimension(uint32_t dim) {
    switch (dim) {
    case SpvDim1D:
        return SPVGEN_IMAGE_1D;
    case SpvDim3D:
        return SPVGEN_IMAGE_3D;
    case SpvDimCube:
        return SPVGEN_IMAGE_CUBE;
    case SpvDimBuffer:
        return SPVGEN_IMAGE_BUFFER;
    default:
        return SPVGEN_IMAGE_2D;
    }
}

static bool describe_image(spvgen_binding *binding, const Type *type) {
    bool has_sampler = type->declaration.opcode == SpvOpTypeSampledImage;
    const Type *image = has_sampler ? type->element : type;
    Instruction declaration = image->declaration;
    if (declaration.opcode != SpvOpTypeImage) {
        return false;
    }
    binding->scalar = image->element->scalar;
    binding->image_dimension = image_dimension(operand(declaration, IMAGE_DIM));
    binding->image_arrayed = operand(declaration, IMAGE_ARRAYED) != 0;
    binding->image_format = image_format_from_spirv(operand(declaration, IMAGE_FORMAT));
    bool is_buffer = binding->image_dimension == SPVGEN_IMAGE_BUFFER;
    if (operand(declaration, IMAGE_SAMPLED) == IMAGE_IS_STORAGE) {
        binding->type =
            is_buffer ? SPVGEN_BINDING_STORAGE_TEXEL_BUFFER : SPVGEN_BINDING_STORAGE_IMAGE;
        binding->access = SPVGEN_ACCESS_READ_WRITE;
    } else if (is_buffer) {
        binding->type = SPVGEN_BINDING_UNIFORM_TEXEL_BUFFER;
    } else {
        binding->type =
            has_sampler ? SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER : SPVGEN_BINDING_SAMPLED_IMAGE;
    }
    return true;
}

static bool describe_opaque(spvgen_binding *binding, const Type *type) {
    switch (type->declaration.opcode) {
    case SpvOpTypeSampler:
        binding->type = SPVGEN_BINDING_SAMPLER;
        return true;
    case SpvOpTypeAccelerationStructureKHR:
        binding->type = SPVGEN_BINDING_ACCELERATION_STRUCTURE;
        return true;
    default:
        return describe_image(binding, type);
    }
}

static void describe_storage_buffer(spvgen_binding *binding, const Type *block) {
    binding->type = SPVGEN_BINDING_STORAGE_BUFFER;
    unsigned access = 0;
    for (uint32_t i = 0; i < block->field_count; i++) {
        access |= SPVGEN_ACCESS_READ_WRITE & ~block->fields[i].denied;
    }
    binding->access = (spvgen_access)access;
    const Type *last = block->field_count != 0 ? block->fields[block->field_count - 1].type : block;
    if (type_is_array(last)) {
        binding->scalar = last->leaf->scalar;
        binding->components = last->leaf->components;
        binding->stride = last->stride;
    }
}

static Str binding_name(const Module *module, uint32_t id, const Type *type) {
    Str name = module_name(module, id);
    if (name.len == 0 && type->field_count == 1) {
        name = type->fields[0].name;
    }
    return name.len != 0 ? name : module_name(module, operand(type->declaration, 1));
}

// Returns the cause of a failure, or NULL.
static const char *add_binding(Arena *arena, const Module *module, Instruction variable,
                               Reflection *reflection) {
    uint32_t id = operand(variable, 2);
    const Type *declared = variable_type(module, variable);
    const Type *type = declared->leaf;
    Binding binding = {.info = {.name = str_copy(arena, binding_name(module, id, type)),
                                .access = SPVGEN_ACCESS_READ,
                                .count = declared->leaf_count,
                                .min_size = type->block_size}};
    spvgen_binding *info = &binding.info;
    module_decoration(module, id, SpvDecorationDescriptorSet, &info->set);
    module_decoration(module, id, SpvDecorationBinding, &info->binding);

    if (operand(variable, 3) == SpvStorageClassUniformConstant) {
        if (!describe_opaque(info, type)) {
            return str_format(module->arena, "'%s' has no known descriptor type", info->name);
        }
    } else if (operand(variable, 3) == SpvStorageClassStorageBuffer ||
               module_decoration(module, operand(type->declaration, 1), SpvDecorationBufferBlock,
                                 NULL)) {
        describe_storage_buffer(info, type);
    } else {
        Members members = {0};
        if (!type_list_members(arena, type, &members)) {
            return str_format(module->arena, "'%s' has too many nested members", info->name);
        }
        info->type = SPVGEN_BINDING_UNIFORM_BUFFER;
        info->member_count = (uint32_t)members.count;
        binding.members = members.items;
    }
    for (const Annotation *at = module_node(module, id)->annotations; at != NULL; at = at->next) {
        if (at->instruction.opcode == SpvOpDecorate) {
            info->access &= ~access_denied_by(operand(at->instruction, 2));
        }
    }
    VEC_PUSH(arena, &reflection->bindings, binding);
    return NULL;
}

static uint64_t binding_position(const Binding *binding) {
    return (uint64_t)binding->info.set << 32 | binding->info.binding;
}

// SPIR-V lists variables in the order of their first use, which an edit to main() can change.
static bool stands_for_aliases(const spvgen_binding *a, const spvgen_binding *b) {
    if (a->stride != b->stride) {
        return a->stride < b->stride;
    }
    size_t a_length = strlen(a->name);
    size_t b_length = strlen(b->name);
    return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

// An insertion sort, which meets each alias as it goes.
static void sort_and_merge_bindings(Reflection *reflection) {
    Binding *bindings = reflection->bindings.items;
    size_t kept = 0;
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        Binding binding = bindings[i];
        size_t at = kept;
        while (at > 0 && binding_position(&bindings[at - 1]) > binding_position(&binding)) {
            at--;
        }
        if (at > 0 && binding_position(&bindings[at - 1]) == binding_position(&binding)) {
            spvgen_access access = bindings[at - 1].info.access | binding.info.access;
            if (stands_for_aliases(&binding.info, &bindings[at - 1].info)) {
                bindings[at - 1] = binding;
            }
            bindings[at - 1].info.access = access;
            continue;
        }
        memmove(&bindings[at + 1], &bindings[at], (kept++ - at) * sizeof *bindings);
        bindings[at] = binding;
    }
    reflection->bindings.count = kept;
}

static void add_shared_memory(const Module *module, const Type *type, Reflection *reflection) {
    uint32_t *size = &reflection->shared_memory_size;
    if (module_decoration(module, operand(type->declaration, 1), SpvDecorationBlock, NULL)) {
        *size = type->block_size > *size ? type->block_size : *size; // such blocks all overlap
    } else {
        *size = saturate(align_up(*size, type->std430_alignment) + type->std430_size);
    }
}

// Returns the cause of a failure, or NULL.
static const char *add_variable(Arena *arena, const Module *module, Instruction variable,
                                Reflection *reflection) {
    const Type *type = variable_type(module, variable);
    switch (operand(variable, 3)) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        return add_binding(arena, module, variable, reflection);
    case SpvStorageClassPushConstant:
        reflection->push_constants = (Members){0};
        reflection->push_constant_size = type->block_size;
        return type_list_members(arena, type, &reflection->push_constants)
                   ? NULL
                   : "its push constants have too many nested members";
    case SpvStorageClassWorkgroup:
        add_shared_memory(module, type, reflection);
        return NULL;
    default:
        return NULL;
    }
}

static void read_workgroup_size(const Module *module, Reflection *reflection) {
    Instruction builtin = module_constant(module, module->workgroup_size_builtin);
    Instruction source = builtin.count != 0 ? builtin : module->local_size;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t word = operand(source, 3 + axis);
        reflection->workgroup_spec_ids[axis] = SPVGEN_NO_SPEC_ID;
        if (source.opcode == SpvOpExecutionMode) {
            reflection->workgroup_size[axis] = word;
        } else {
            reflection->workgroup_size[axis] = saturate(module_node(module, word)->value);
            module_decoration(module, word, SpvDecorationSpecId,
                              &reflection->workgroup_spec_ids[axis]);
        }
    }
}

// By id. Among those that share one, a constant that the author named comes first.
static int compare_spec_constants(const void *left, const void *right) {
    const spvgen_spec_constant *a = left;
    const spvgen_spec_constant *b = right;
    if (a->id != b->id) {
        return a->id < b->id ? -1 : 1;
    }
    if ((a->name[0] == 0) != (b->name[0] == 0)) {
        return a->name[0] == 0 ? 1 : -1;
    }
    return strcmp(a->name, b->name);
}

static const char *unnamed_constant(const Reflection *reflection, uint32_t id) {
    static const char *const names[] = {"local_size_x", "local_size_y", "local_size_z"};
    for (size_t axis = 0; axis < 3; axis++) {
        if (reflection->workgroup_spec_ids[axis] == id) {
            return names[axis];
        }
    }
    return "";
}

static void read_spec_constants(Arena *arena, const Module *module, Reflection *reflection) {
    spvgen_spec_constant *all =
        ARENA_ARRAY(arena, spvgen_spec_constant, module->spec_constants.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < module->spec_constants.count; i++) {
        uint32_t id = module->spec_constants.items[i];
        if (module_decoration(module, id, SpvDecorationSpecId, &all[count].id)) {
            all[count].name = str_copy(arena, module_name(module, id));
            all[count].scalar = module_type(module, id)->scalar;
            all[count++].default_bits = module_node(module, id)->value;
        }
    }
    qsort(all, count, sizeof *all, compare_spec_constants);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || all[kept - 1].id != all[i].id) {
            if (all[i].name[0] == 0) {
                all[i].name = unnamed_constant(reflection, all[i].id);
            }
            all[kept++] = all[i];
        }
    }
    reflection->spec_constants.items = all;
    reflection->spec_constants.count = reflection->spec_constants.capacity = kept;
}

const Reflection *reflect_module(Arena *arena, Arena *scratch, Spirv unoptimised, Spirv shipped,
                                 Loc loc, Diags *diags) {
    Reflection *reflection = ARENA_NEW(arena, Reflection);
    Module module;
    if (!module_read(&module, scratch, unoptimised) ||
        !reflect_needs(arena, scratch, shipped, reflection)) {
        diag_error(diags, loc, "the compiler's output is not well-formed SPIR-V");
        return NULL;
    }
    for (size_t i = 0; i < module.variables.count; i++) {
        const char *cause = add_variable(arena, &module, module.variables.items[i], reflection);
        if (cause != NULL) {
            diag_error(diags, loc, "cannot describe the shader: %s", cause);
            return NULL;
        }
    }
    sort_and_merge_bindings(reflection);
    read_workgroup_size(&module, reflection);
    read_spec_constants(arena, &module, reflection);
    return reflection;
}
