// Describing a module: its entry point here, and what it declares in the other files.
#include "reflect/internal.h"

#include <stdlib.h>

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

static bool list_globals(Reflector *reflector) {
    SpirvModule *module = &reflector->module;
    const Spirv declarations = {module->code.words, module->functions};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        GlobalVariable global = {.id = operand(next, 2), .storage = operand(next, 3)};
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
    return true;
}

// A module may declare several blocks, of which an entry point uses at most one.
static bool read_push_constants(Reflector *reflector) {
    const GlobalVariable *block = NULL;
    for (size_t i = 0; i < reflector->globals.count; i++) {
        const GlobalVariable *global = &reflector->globals.items[i];
        if (global->storage == SpvStorageClassPushConstant &&
            (block == NULL || global_is(reflector, global->id, USE_STATIC))) {
            block = global;
        }
    }
    if (block == NULL) {
        return true;
    }
    if (block->type->size_unknown || block->type->fields == NULL) {
        return reflect_fail(reflector, "the size of its push constants cannot be worked out");
    }
    reflector->result->push_constant_size = saturate(align_up(block->type->block_size, 4));
    return type_list_members(reflector->arena, block->type, &reflector->result->push_constants) ||
           reflect_fail(reflector, "its push constants have too many nested members");
}

// Names do not count. A type refers only to earlier ones, so one pass hashes them all.
static uint32_t hash_type(Reflector *reflector, const SpirvType *wanted) {
    const SpirvModule *module = &reflector->module;
    Hash *hashes = ARENA_ARRAY(reflector->scratch, Hash, module->bound + 1);
    const Spirv declarations = {module->code.words, module->functions};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        if (spvk_result_form(next.opcode) != RESULT_TYPE) {
            continue;
        }
        const SpirvType *type = module_type(module, operand(next, 1));
        const uint32_t shape[] = {type->scalar, type->components, type->columns, type->length};
        Hash hash = hash_bytes(shape, sizeof shape);
        if (type_is_array(type)) {
            hash_add(&hash, hashes[type_id(type->element)]);
        }
        for (uint32_t i = 0; i < type->field_count; i++) {
            hash_add(&hash, hashes[type_id(type->fields[i].type)]);
        }
        hashes[type_id(type)] = hash;
    }
    return (uint32_t)hashes[type_id(wanted)].low;
}

static void read_payload(Reflector *shipped, Reflection *result) {
    for (size_t i = 0; i < shipped->globals.count; i++) {
        const GlobalVariable *global = &shipped->globals.items[i];
        if (global->storage == SpvStorageClassTaskPayloadWorkgroupEXT &&
            global_is(shipped, global->id, USE_STATIC)) {
            result->payload_size = size_if_known(global->type, global->type->std430_size);
            result->payload_type = hash_type(shipped, global->type);
        }
    }
}

static void read_workgroup(Reflector *reflector) {
    const SpirvModule *module = &reflector->module;
    Reflection *result = reflector->result;
    bool has_workgroups = result->stage == SPVGEN_STAGE_COMPUTE ||
                          result->stage == SPVGEN_STAGE_TASK || result->stage == SPVGEN_STAGE_MESH;
    for (uint32_t axis = 0; axis < 3; axis++) {
        result->workgroup_spec_ids[axis] = SPVGEN_NO_SPEC_ID;
    }
    if (has_workgroups || module->local_size.count != 0) {
        spvk_workgroup_size(module, result->workgroup_size, result->workgroup_spec_ids);
    }
    result->shared_memory_size = spvk_shared_memory(module).most;
    for (size_t i = 0; i < reflector->globals.count; i++) {
        const GlobalVariable *global = &reflector->globals.items[i];
        if (global->storage == SpvStorageClassWorkgroup) {
            result->shared_memory_size = size_if_known(global->type, result->shared_memory_size);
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
    int order = strcmp(a->name, b->name);
    return order != 0 ? order
                      : (a->default_bits > b->default_bits) - (a->default_bits < b->default_bits);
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

// One for each id, however many constants share it.
static void read_spec_constants(Reflector *reflector) {
    const SpirvModule *module = &reflector->module;
    Reflection *result = reflector->result;
    spvgen_spec_constant *all =
        ARENA_ARRAY(reflector->arena, spvgen_spec_constant, module->spec_constant_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < module->spec_constant_count; i++) {
        uint32_t id = module->spec_constants[i];
        if (module_decoration(module, id, SpvDecorationSpecId, &all[count].id)) {
            all[count].name = str_copy(reflector->arena, str_from(module_name(module, id)));
            all[count].scalar = module_type(module, id)->scalar;
            all[count++].default_bits = module_constant(module, id).bits;
        }
    }
    qsort(all, count, sizeof *all, compare_spec_constants);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        spvgen_spec_constant constant = all[i];
        if (constant.name[0] == 0) {
            constant.name = unnamed_constant(result, constant.id);
        }
        reflect_name_number(reflector, NUMBER_SPEC_ID, constant.name, constant.id);
        const spvgen_spec_constant *listed = &all[kept != 0 ? kept - 1 : 0];
        if (kept == 0 || listed->id != constant.id) {
            all[kept++] = constant;
        } else if (listed->default_bits != constant.default_bits ||
                   spvgen_scalar_size(listed->scalar) != spvgen_scalar_size(constant.scalar)) {
            VEC_PUSH(reflector->arena, &result->spec_clashes, (SpecClash){*listed, constant});
        }
    }
    result->spec_constants.items = all;
    result->spec_constants.count = result->spec_constants.capacity = kept;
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
        buf_add_bytes(&text, &result->structs.items[i].hash, sizeof(Hash));
    }
    for (size_t i = 0; i < result->holders.count; i++) {
        const Holder *holder = &result->holders.items[i];
        buf_add_bytes(&text, &holder->type, sizeof holder->type);
        buf_add_bytes(&text, holder->path, strlen(holder->path) + 1);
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

static bool open_module(Reflector *reflector, Spirv code, size_t index) {
    reflector->usage = (Usage){&reflector->module, .scratch = reflector->scratch};
    if (!read_entry_point(&reflector->module, reflector->scratch, code, index)) {
        diag_error(reflector->diags, reflector->loc,
                   "the compiler's output is not well-formed SPIR-V");
        return false;
    }
    reflector->result->stage = spvk_entry_point_stage(reflector->module.entry_point);
    return list_globals(reflector);
}

const Reflection *reflect_entry_point(Arena *arena, Arena *scratch, Spirv unoptimised,
                                      Spirv shipped, size_t index, Loc loc, Diags *diags) {
    Reflection *result = ARENA_NEW(arena, Reflection);
    Reflector optimised = {scratch, scratch, .result = &(Reflection){0}, .loc = loc,
                           .diags = diags};
    Reflector reflector = {arena,      scratch,       .shipped = &optimised, .result = result,
                           .loc = loc, .diags = diags};
    if (!open_module(&reflector, unoptimised, index) || !open_module(&optimised, shipped, index) ||
        !reflect_bindings(&reflector) || !read_push_constants(&reflector) ||
        !reflect_inputs_and_outputs(&reflector)) {
        return NULL;
    }
    result->entry_point =
        str_copy(arena, str_from(string_operand(reflector.module.entry_point, 3)));
    reflect_needs(&reflector);
    read_workgroup(&reflector);
    read_payload(&optimised, result);
    read_spec_constants(&reflector);
    reflect_structs(&reflector);
    finish_names(&reflector);
    result->hash = reflect_hash(result, NULL);
    return result;
}

const Reflection *reflect_module(Arena *arena, Arena *scratch, Spirv unoptimised, Spirv shipped,
                                 Loc loc, Diags *diags) {
    return reflect_entry_point(arena, scratch, unoptimised, shipped, 0, loc, diags);
}
