// Describing a module: its entry point here, and what it declares in the other files.
#include "reflect/internal.h"

bool reflect_fail(Reflector *reflector, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *cause = str_vformat(reflector->scratch, format, arguments);
    va_end(arguments);
    diag_error(reflector->diags, reflector->loc, "cannot describe the shader: %s", cause);
    return false;
}

void reflect_name_number(Reflector *reflector, NumberKind kind, const char *name, uint32_t value) {
    if (name[0] != 0) {
        VEC_PUSH(reflector->scratch, &reflector->result->numbers, (NamedNumber){name, kind, value});
    }
}

spvgen_stage reflect_stage(Spirv module) {
    static const struct {
        uint32_t model;
        spvgen_stage stage;
    } stages[] = {
        {SpvExecutionModelGLCompute, SPVGEN_STAGE_COMPUTE},
        {SpvExecutionModelVertex, SPVGEN_STAGE_VERTEX},
        {SpvExecutionModelTessellationControl, SPVGEN_STAGE_TESSELLATION_CONTROL},
        {SpvExecutionModelTessellationEvaluation, SPVGEN_STAGE_TESSELLATION_EVALUATION},
        {SpvExecutionModelGeometry, SPVGEN_STAGE_GEOMETRY},
        {SpvExecutionModelFragment, SPVGEN_STAGE_FRAGMENT},
        {SpvExecutionModelTaskEXT, SPVGEN_STAGE_TASK},
        {SpvExecutionModelTaskNV, SPVGEN_STAGE_TASK},
        {SpvExecutionModelMeshEXT, SPVGEN_STAGE_MESH},
        {SpvExecutionModelMeshNV, SPVGEN_STAGE_MESH},
        {SpvExecutionModelRayGenerationKHR, SPVGEN_STAGE_RAY_GENERATION},
        {SpvExecutionModelIntersectionKHR, SPVGEN_STAGE_INTERSECTION},
        {SpvExecutionModelAnyHitKHR, SPVGEN_STAGE_ANY_HIT},
        {SpvExecutionModelClosestHitKHR, SPVGEN_STAGE_CLOSEST_HIT},
        {SpvExecutionModelMissKHR, SPVGEN_STAGE_MISS},
        {SpvExecutionModelCallableKHR, SPVGEN_STAGE_CALLABLE},
    };
    size_t at = SPIRV_HEADER_WORDS;
    Instruction next = {0};
    while (next.opcode != SpvOpEntryPoint) {
        if (!instruction_next(module, &at, &next)) {
            return SPVGEN_STAGE_COUNT;
        }
    }
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        if (stages[i].model == operand(next, 1)) {
            return stages[i].stage;
        }
    }
    return SPVGEN_STAGE_COUNT;
}

static void read_entry_point(Reflector *reflector) {
    const char *name = string_operand(reflector->module.entry_point, 3);
    reflector->result->entry_point = str_copy(reflector->arena, str_from(name));
    reflector->result->stage = reflect_stage(reflector->module.code);
}

// Keeps the variables of the first entry point. Before SPIR-V 1.4, it lists only its inputs and
// outputs.
static void drop_other_entry_points(Reflector *reflector) {
    enum { SPIRV_1_4 = 0x10400 };
    const SpirvModule *module = &reflector->module;
    Instruction entry_point = module->entry_point;
    bool *is_listed = arena_alloc(reflector->scratch, module->bound + 1);
    for (size_t i = 4 + strlen(reflector->result->entry_point) / 4; i < entry_point.count; i++) {
        is_listed[entry_point.words[i] < module->bound ? entry_point.words[i] : 0] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < reflector->globals.count; i++) {
        GlobalVariable global = reflector->globals.items[i];
        if (is_listed[global.id] ||
            (module->code.words[SPIRV_VERSION_WORD] < SPIRV_1_4 &&
             global.storage != SpvStorageClassInput && global.storage != SpvStorageClassOutput)) {
            reflector->globals.items[kept++] = global;
        }
    }
    reflector->globals.count = kept;
    diag_warning(reflector->diags, "entry-points", reflector->loc,
                 "the module has several entry points, and only the first, '%s', is described",
                 reflector->result->entry_point);
}

static bool list_globals(Reflector *reflector) {
    SpirvModule *module = &reflector->module;
    const Spirv declarations = {module->code.words, module->functions};
    size_t entry_points = 0;
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        GlobalVariable global = {.id = operand(next, 2), .storage = operand(next, 3)};
        entry_points += next.opcode == SpvOpEntryPoint;
        if (next.opcode == SpvOpDecorationGroup) {
            return reflect_fail(reflector, "it has decoration groups, which "
                                           "'spirv-opt --flatten-decorations' removes");
        }
        if ((next.opcode == SpvOpVariable || next.opcode == SpvOpUntypedVariableKHR) &&
            global.id < module->bound) {
            global.type = next.opcode == SpvOpVariable ? module_variable_type(module, next)
                                                       : module_type(module, operand(next, 4));
            VEC_PUSH(reflector->scratch, &reflector->globals, global);
        }
    }
    if (entry_points > 1) {
        drop_other_entry_points(reflector);
    }
    return true;
}

static bool read_push_constants(Reflector *reflector) {
    Reflection *result = reflector->result;
    for (size_t i = 0; i < reflector->globals.count; i++) {
        const GlobalVariable *global = &reflector->globals.items[i];
        if (global->storage != SpvStorageClassPushConstant) {
            continue;
        }
        if (global->type->size_unknown || global->type->fields == NULL) {
            return reflect_fail(reflector, "the size of its push constants cannot be worked out");
        }
        result->push_constants = (Members){0};
        result->push_constant_size = saturate(align_up(global->type->block_size, 4));
        if (!type_list_members(reflector->arena, global->type, &result->push_constants)) {
            return reflect_fail(reflector, "its push constants have too many nested members");
        }
    }
    return true;
}

static void read_workgroup(Reflector *reflector) {
    const SpirvModule *module = &reflector->module;
    Reflection *result = reflector->result;
    Instruction builtin = module_definition(module, module->workgroup_size_builtin);
    Instruction source = builtin.count != 0 ? builtin : module->local_size;
    bool is_replicated = source.opcode == SpvOpConstantCompositeReplicateEXT ||
                         source.opcode == SpvOpSpecConstantCompositeReplicateEXT;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t word = operand(source, is_replicated ? 3 : 3 + axis);
        result->workgroup_spec_ids[axis] = SPVGEN_NO_SPEC_ID;
        if (source.opcode == SpvOpExecutionMode || source.count == 0) {
            result->workgroup_size[axis] = word;
        } else {
            SpirvConstant size = module_constant(module, word);
            result->workgroup_size[axis] = size.known ? saturate(size.bits) : SPVGEN_UNKNOWN_SIZE;
            module_decoration(module, word, SpvDecorationSpecId, &result->workgroup_spec_ids[axis]);
        }
    }
    result->shared_memory_size = spvk_shared_memory(module).most;
    for (size_t i = 0; i < reflector->globals.count; i++) {
        const GlobalVariable *global = &reflector->globals.items[i];
        if (global->storage == SpvStorageClassWorkgroup) {
            result->shared_memory_size = size_if_known(global->type, result->shared_memory_size);
        }
    }
}

// Moves the numbers out of the scratch arena, where the list grew.
static void finish_names(Reflector *reflector) {
    Reflection *result = reflector->result;
    size_t count = result->numbers.capacity = result->numbers.count;
    result->numbers.items = count != 0 ? arena_copy(reflector->arena, result->numbers.items,
                                                    count * sizeof(NamedNumber))
                                       : NULL;
    Buf text = {0};
    for (size_t i = 0; i < count; i++) {
        const NamedNumber *number = &result->numbers.items[i];
        const uint32_t words[] = {(uint32_t)number->kind, number->value};
        buf_add_bytes(&text, words, sizeof words);
        buf_add_bytes(&text, number->name, strlen(number->name) + 1);
    }
    for (size_t i = 0; i < result->structs.count; i++) {
        const Struct *described = result->structs.items[i];
        buf_add_bytes(&text, &described->hash, sizeof described->hash);
        buf_add_bytes(&text, described->path, strlen(described->path) + 1);
    }
    result->names_hash = hash_str(buf_str(&text));
    buf_free(&text);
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
    Reflector reflector = {arena, scratch, .result = ARENA_NEW(arena, Reflection), .loc = loc,
                           .diags = diags};
    if (!reflect_read_module(&reflector.module, scratch, unoptimised) ||
        !reflect_needs(arena, scratch, shipped, reflector.result)) {
        diag_error(diags, loc, "the compiler's output is not well-formed SPIR-V");
        return NULL;
    }
    read_entry_point(&reflector);
    if (!list_globals(&reflector) || !reflect_bindings(&reflector) ||
        !read_push_constants(&reflector) || !reflect_inputs_and_outputs(&reflector)) {
        return NULL;
    }
    read_workgroup(&reflector);
    reflect_spec_constants(&reflector);
    reflect_structs(&reflector);
    finish_names(&reflector);
    return reflector.result;
}
