// What a module's functions do with its variables, and which of both belong to one entry point.
#include "reflect/internal.h"

// An image, a sampler or a pointer that was made from another.
typedef struct Derivation {
    uint32_t result;
    uint32_t source;
    uint8_t passes; // the uses of the result that are also uses of the source
} Derivation;

enum { TRACED = USE_DEPTH_COMPARED | USE_NON_UNIFORM };

typedef struct Scan {
    Usage *usage;
    VEC(Derivation) derivations;
    VEC(Instruction) calls;
    size_t *function_starts; // by id: where its parameters begin
} Scan;

static void mark(const Scan *scan, uint32_t id, uint8_t use) {
    if (id < scan->usage->module->bound) {
        scan->usage->uses[id] |= use;
    }
}

static void derive(Scan *scan, uint32_t result, uint32_t source, uint8_t use, uint8_t passes) {
    uint32_t bound = scan->usage->module->bound;
    mark(scan, source, use);
    if (result < bound && source < bound && passes != 0) {
        VEC_PUSH(scan->usage->scratch, &scan->derivations, (Derivation){result, source, passes});
    }
}

static void mark_operands(const Scan *scan, Instruction in, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end && i < in.count; i++) {
        mark(scan, in.words[i], USE_WHOLE);
    }
}

// A number that was loaded may be non-uniform, though the descriptor that it came through is not.
static uint8_t passed_by_result(const Scan *scan, Instruction in) {
    const SpirvType *type = module_type(scan->usage->module, operand(in, 1));
    return type->size_unknown || type->declaration.opcode == SpvOpTypePointer ? TRACED : 0;
}

// Marks each operand that can be a pointer. Others may be literals, which are no ids.
static void read_instruction(Scan *scan, Instruction in) {
    uint32_t result = operand(in, 2);
    // clang-format off
    switch (in.opcode) {
    case SpvOpAccessChain: case SpvOpInBoundsAccessChain:
        derive(scan, result, operand(in, 3), USE_IN_PART, TRACED);
        VEC_PUSH(scan->usage->scratch, &scan->usage->access_chains, in);
        break;
    case SpvOpLoad: case SpvOpPtrAccessChain: case SpvOpCopyObject: case SpvOpArrayLength:
    case SpvOpImageTexelPointer: case SpvOpImage:
        derive(scan, result, operand(in, 3), USE_WHOLE, passed_by_result(scan, in));
        break;
    case SpvOpUntypedAccessChainKHR: case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedPtrAccessChainKHR: case SpvOpUntypedArrayLengthKHR:
        derive(scan, result, operand(in, 4), USE_WHOLE, TRACED);
        break;
    case SpvOpSampledImage:
        derive(scan, result, operand(in, 3), USE_WHOLE, TRACED);
        derive(scan, result, operand(in, 4), USE_WHOLE, TRACED);
        break;
    case SpvOpSelect:
        derive(scan, result, operand(in, 4), USE_WHOLE, passed_by_result(scan, in));
        derive(scan, result, operand(in, 5), USE_WHOLE, passed_by_result(scan, in));
        break;
    case SpvOpStore: case SpvOpCopyMemory:
        derive(scan, operand(in, 1), operand(in, 2), USE_WHOLE, USE_DEPTH_COMPARED);
        mark(scan, operand(in, 1), USE_WHOLE);
        break;
    case SpvOpExtInst: // interpolateAtSample() and modf() take pointers
        mark_operands(scan, in, 5, in.count);
        break;
    case SpvOpFunctionCall:
        VEC_PUSH(scan->usage->scratch, &scan->calls, in);
        break;
    case SpvOpImageSampleDrefImplicitLod: case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod: case SpvOpImageSampleProjDrefExplicitLod:
    case SpvOpImageSparseSampleDrefImplicitLod: case SpvOpImageSparseSampleDrefExplicitLod:
    case SpvOpImageDrefGather: case SpvOpImageSparseDrefGather:
        mark(scan, operand(in, 3), USE_DEPTH_COMPARED);
        break;
    case SpvOpAtomicStore: case SpvOpReturnValue: case SpvOpCooperativeMatrixStoreKHR:
    case SpvOpCooperativeMatrixStoreNV: case SpvOpCooperativeMatrixStoreTensorNV:
    case SpvOpCooperativeVectorStoreNV:
        mark(scan, operand(in, 1), USE_WHOLE);
        break;
    case SpvOpCooperativeMatrixLoadKHR: case SpvOpCooperativeMatrixLoadNV:
    case SpvOpCooperativeMatrixLoadTensorNV: case SpvOpCooperativeVectorLoadNV:
    case SpvOpAtomicFAddEXT: case SpvOpAtomicFMinEXT: case SpvOpAtomicFMaxEXT:
    case SpvOpRawAccessChainNV: case SpvOpBitcast:
        mark(scan, operand(in, 3), USE_WHOLE);
        break;
    case SpvOpPhi: case SpvOpEmitMeshTasksEXT: case SpvOpTraceRayKHR: case SpvOpExecuteCallableKHR:
        mark_operands(scan, in, 1, in.count);
        break;
    default:
        if (in.opcode >= SpvOpAtomicLoad && in.opcode <= SpvOpAtomicXor) {
            mark(scan, operand(in, 3), USE_WHOLE);
        }
        break;
    }
    // clang-format on
}

static void pass_arguments(Scan *scan, Instruction call) {
    const SpirvModule *module = scan->usage->module;
    uint32_t function = operand(call, 3);
    size_t at = function < module->bound ? scan->function_starts[function] : 0;
    Instruction parameter;
    for (uint32_t i = 4; i < call.count; i++) {
        bool is_known = at != 0 && instruction_next(module->code, &at, &parameter) &&
                        parameter.opcode == SpvOpFunctionParameter;
        derive(scan, is_known ? operand(parameter, 2) : 0, call.words[i], USE_WHOLE, TRACED);
    }
}

// Going backwards settles all but calls in one round.
static void trace_to_sources(const Scan *scan) {
    uint8_t *uses = scan->usage->uses;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = scan->derivations.count; i-- > 0;) {
            Derivation step = scan->derivations.items[i];
            uint8_t gained = uses[step.result] & step.passes & (uint8_t)~uses[step.source];
            uses[step.source] |= gained;
            changed |= gained != 0;
        }
    }
}

static void mark_interface(const Scan *scan, Instruction entry_point) {
    for (size_t i = 4 + strlen(string_operand(entry_point, 3)) / 4; i < entry_point.count; i++) {
        mark(scan, entry_point.words[i], USE_LISTED);
    }
}

unsigned usage_of(Usage *usage, uint32_t id) {
    const SpirvModule *module = usage->module;
    if (usage->uses == NULL) {
        usage->uses = arena_alloc(usage->scratch, module->bound + 1);
        Scan scan = {usage,
                     .function_starts = ARENA_ARRAY(usage->scratch, size_t, module->bound + 1)};
        mark_interface(&scan, module->entry_point);
        Instruction next;
        for (size_t at = SPIRV_HEADER_WORDS; instruction_next(module->code, &at, &next);) {
            if (next.opcode == SpvOpFunction && operand(next, 2) < module->bound) {
                scan.function_starts[operand(next, 2)] = at;
            } else if (next.opcode == SpvOpDecorate &&
                       operand(next, 2) == SpvDecorationNonUniform) {
                mark(&scan, operand(next, 1), USE_NON_UNIFORM);
            } else if (at > module->functions) {
                read_instruction(&scan, next);
            }
        }
        for (size_t i = 0; i < scan.calls.count; i++) {
            pass_arguments(&scan, scan.calls.items[i]);
        }
        trace_to_sources(&scan);
    }
    return id < module->bound ? usage->uses[id] : 0;
}

bool member_is_used(Usage *usage, uint32_t id, uint32_t dimensions, uint32_t member) {
    bool is_used = (usage_of(usage, id) & USE_WHOLE) != 0;
    for (size_t i = 0; !is_used && i < usage->access_chains.count; i++) {
        Instruction chain = usage->access_chains.items[i];
        SpirvConstant index = module_constant(usage->module, operand(chain, 4 + dimensions));
        is_used = operand(chain, 3) == id && (!index.known || index.bits == member);
    }
    return is_used;
}

// One entry point of several

// By id, the functions that `root` calls, however indirectly, and itself.
static const bool *find_call_tree(Arena *scratch, const SpirvModule *module, uint32_t root) {
    bool *is_called = arena_alloc(scratch, module->bound + 1);
    size_t *starts = ARENA_ARRAY(scratch, size_t, module->bound + 1);
    Instruction next;
    for (size_t at = module->functions; instruction_next(module->code, &at, &next);) {
        if (next.opcode == SpvOpFunction && operand(next, 2) < module->bound) {
            starts[operand(next, 2)] = at;
        }
    }
    VEC(uint32_t) pending = {0};
    VEC_PUSH(scratch, &pending, root);
    while (pending.count != 0) {
        uint32_t id = pending.items[--pending.count];
        if (id >= module->bound || is_called[id] || starts[id] == 0) {
            continue;
        }
        is_called[id] = true;
        for (size_t at = starts[id];
             instruction_next(module->code, &at, &next) && next.opcode != SpvOpFunctionEnd;) {
            if (next.opcode == SpvOpFunctionCall) {
                VEC_PUSH(scratch, &pending, operand(next, 3));
            }
        }
    }
    return is_called;
}

// A copy without the other entry points and their functions. With `usage`, also without the
// variables that are left over.
static Spirv copy_for(Arena *scratch, const SpirvModule *module, Instruction entry_point,
                      Usage *usage) {
    const bool *is_called = find_call_tree(scratch, module, operand(entry_point, 2));
    uint32_t *words = arena_copy(scratch, module->code.words, module->code.count * sizeof *words);
    size_t count = SPIRV_HEADER_WORDS;
    bool is_kept = true;
    Instruction next;
    for (size_t at = count; instruction_next(module->code, &at, &next);) {
        uint32_t id = operand(next, 2);
        if (at > module->functions) {
            is_kept = next.opcode == SpvOpFunction ? id < module->bound && is_called[id] : is_kept;
        } else if (next.opcode == SpvOpEntryPoint) {
            is_kept = next.words == entry_point.words;
        } else if (next.opcode == SpvOpExecutionMode || next.opcode == SpvOpExecutionModeId) {
            is_kept = operand(next, 1) == operand(entry_point, 2);
        } else {
            is_kept = usage == NULL ||
                      (next.opcode != SpvOpVariable && next.opcode != SpvOpUntypedVariableKHR) ||
                      (usage_of(usage, id) & USE_STATIC) != 0;
        }
        if (is_kept) {
            memcpy(words + count, next.words, next.count * sizeof *words);
            count += next.count;
        }
    }
    return (Spirv){words, count};
}

bool read_entry_point(SpirvModule *module, Arena *scratch, Spirv code, size_t index) {
    Instruction entry_point = {0};
    if (!reflect_read_module(module, scratch, code)) {
        return false;
    }
    if (spvk_find_entry_point(code, index, &entry_point) <= 1) {
        return true;
    }
    SpirvModule alone;
    Usage usage = {&alone, .scratch = scratch};
    return reflect_read_module(&alone, scratch, copy_for(scratch, module, entry_point, NULL)) &&
           reflect_read_module(module, scratch,
                               copy_for(scratch, &alone, alone.entry_point, &usage));
}
