// The interface that a module declares: bindings, constants, workgroup size and shared memory.
#include "reflect/internal.h"
#include "spirv/formats.h"

#include <stdlib.h>

// The operands of OpTypeImage.
enum { IMAGE_DIM = 3, IMAGE_ARRAYED = 5, IMAGE_SAMPLED = 7, IMAGE_FORMAT = 8 };
enum { IMAGE_IS_STORAGE = 2 };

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

static bool describe_image(spvgen_binding *binding, const SpirvType *type) {
    bool has_sampler = type->declaration.opcode == SpvOpTypeSampledImage;
    const SpirvType *image = has_sampler ? type->element : type;
    Instruction declaration = image->declaration;
    if (declaration.opcode != SpvOpTypeImage) {
        return false;
    }
    binding->scalar = image->element->scalar;
    binding->image_dimension = image_dimension(operand(declaration, IMAGE_DIM));
    binding->image_arrayed = operand(declaration, IMAGE_ARRAYED) != 0;
    const ImageFormat *format = spvk_format_from_spirv(operand(declaration, IMAGE_FORMAT));
    binding->image_format = format != NULL ? format->vulkan : 0;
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

static bool describe_opaque(spvgen_binding *binding, const SpirvType *type) {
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

static void describe_storage_buffer(spvgen_binding *binding, const SpirvType *block) {
    binding->type = SPVGEN_BINDING_STORAGE_BUFFER;
    unsigned access = 0;
    for (uint32_t i = 0; i < block->field_count; i++) {
        access |= SPVGEN_ACCESS_READ_WRITE & ~block->fields[i].denied;
    }
    binding->access = (spvgen_access)access;
    const SpirvType *last =
        block->field_count != 0 ? block->fields[block->field_count - 1].type : block;
    if (type_is_array(last)) {
        binding->scalar = last->leaf->scalar;
        binding->components = last->leaf->components;
        binding->stride = last->stride;
    }
}

static const char *binding_name(const SpirvModule *module, uint32_t id, const SpirvType *type) {
    const char *name = module_name(module, id);
    if (name[0] == 0 && type->field_count == 1) {
        name = type->fields[0].name;
    }
    return name[0] != 0 ? name : module_name(module, operand(type->declaration, 1));
}

// Returns the cause of a failure, or NULL.
static const char *add_binding(Arena *arena, const SpirvModule *module, Instruction variable,
                               Reflection *reflection) {
    uint32_t id = operand(variable, 2);
    const SpirvType *declared = module_variable_type(module, variable);
    const SpirvType *type = declared->leaf;
    Binding binding = {.info = {.name = str_copy(arena, str_from(binding_name(module, id, type))),
                                .access = SPVGEN_ACCESS_READ,
                                .count = declared->leaf_count,
                                .min_size = type->block_size}};
    spvgen_binding *info = &binding.info;
    module_decoration(module, id, SpvDecorationDescriptorSet, &info->set);
    module_decoration(module, id, SpvDecorationBinding, &info->binding);

    if (operand(variable, 3) == SpvStorageClassUniformConstant) {
        if (!describe_opaque(info, type)) {
            return str_format(arena, "'%s' has no known descriptor type", info->name);
        }
    } else if (operand(variable, 3) == SpvStorageClassStorageBuffer ||
               module_decoration(module, operand(type->declaration, 1), SpvDecorationBufferBlock,
                                 NULL)) {
        describe_storage_buffer(info, type);
    } else {
        Members members = {0};
        if (!type_list_members(arena, type, &members)) {
            return str_format(arena, "'%s' has too many nested members", info->name);
        }
        info->type = SPVGEN_BINDING_UNIFORM_BUFFER;
        info->member_count = (uint32_t)members.count;
        binding.members = members.items;
    }
    for (const SpirvAnnotation *at = module_node(module, id)->annotations; at != NULL;
         at = at->next) {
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

// Returns the cause of a failure, or NULL.
static const char *add_variable(Arena *arena, const SpirvModule *module, Instruction variable,
                                Reflection *reflection) {
    const SpirvType *type = module_variable_type(module, variable);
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
    default:
        return NULL;
    }
}

static void read_workgroup_size(const SpirvModule *module, Reflection *reflection) {
    Instruction builtin = module_definition(module, module->workgroup_size_builtin);
    Instruction source = builtin.count != 0 ? builtin : module->local_size;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t word = operand(source, 3 + axis);
        reflection->workgroup_spec_ids[axis] = SPVGEN_NO_SPEC_ID;
        if (source.opcode == SpvOpExecutionMode) {
            reflection->workgroup_size[axis] = word;
        } else {
            reflection->workgroup_size[axis] = saturate(module_constant(module, word).bits);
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

static void read_spec_constants(Arena *arena, const SpirvModule *module, Reflection *reflection) {
    spvgen_spec_constant *all =
        ARENA_ARRAY(arena, spvgen_spec_constant, module->spec_constant_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < module->spec_constant_count; i++) {
        uint32_t id = module->spec_constants[i];
        if (module_decoration(module, id, SpvDecorationSpecId, &all[count].id)) {
            all[count].name = str_copy(arena, str_from(module_name(module, id)));
            all[count].scalar = module_type(module, id)->scalar;
            all[count++].default_bits = module_constant(module, id).bits;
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

static void *allocate_in_arena(void *arena, size_t size) {
    return arena_alloc(arena, size);
}

bool reflect_read_module(SpirvModule *module, Arena *arena, Spirv code) {
    *module = (SpirvModule){.code = code, .allocate = allocate_in_arena, .allocator = arena};
    return spvk_module_read(module);
}

const Reflection *reflect_module(Arena *arena, Arena *scratch, Spirv unoptimised, Spirv shipped,
                                 Loc loc, Diags *diags) {
    Reflection *reflection = ARENA_NEW(arena, Reflection);
    SpirvModule module;
    if (!reflect_read_module(&module, scratch, unoptimised) ||
        !reflect_needs(arena, scratch, shipped, reflection)) {
        diag_error(diags, loc, "the compiler's output is not well-formed SPIR-V");
        return NULL;
    }
    for (size_t i = 0; i < module.variable_count; i++) {
        const char *cause = add_variable(arena, &module, module.variables[i], reflection);
        if (cause != NULL) {
            diag_error(diags, loc, "cannot describe the shader: %s", cause);
            return NULL;
        }
    }
    reflection->shared_memory_size = spvk_shared_memory(&module).most;
    sort_and_merge_bindings(reflection);
    read_workgroup_size(&module, reflection);
    read_spec_constants(arena, &module, reflection);
    return reflection;
}
