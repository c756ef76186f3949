// What a module's functions do with its variables. Few shaders need to be asked, so the functions
// are read at the first question.
#include "reflect/internal.h"

enum { USED_WHOLE = 1, USED_IN_PART = 2, DEPTH_COMPARED = 4 };

// An image, a sampler or a pointer that was made from another.
typedef struct Derivation {
    uint32_t result;
    uint32_t source;
} Derivation;

typedef struct Usage {
    Reflector *reflector;
    VEC(Derivation) derivations;
    VEC(Instruction) calls;
    size_t *function_starts; // by id: where its parameters begin
} Usage;

static void mark(const Usage *usage, uint32_t id, uint8_t use) {
    if (id < usage->reflector->module.bound) {
        usage->reflector->uses[id] |= use;
    }
}

static void derive(Usage *usage, uint32_t result, uint32_t source) {
    uint32_t bound = usage->reflector->module.bound;
    if (result < bound && source < bound) {
        VEC_PUSH(usage->reflector->scratch, &usage->derivations, (Derivation){result, source});
    }
}

static void derive_from_whole(Usage *usage, uint32_t result, uint32_t source) {
    mark(usage, source, USED_WHOLE);
    derive(usage, result, source);
}

static void read_instruction(Usage *usage, Instruction instruction) {
    uint32_t result = operand(instruction, 2);
    switch (instruction.opcode) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        mark(usage, operand(instruction, 3), USED_IN_PART);
        derive(usage, result, operand(instruction, 3));
        VEC_PUSH(usage->reflector->scratch, &usage->reflector->access_chains, instruction);
        break;
    case SpvOpLoad:
    case SpvOpPtrAccessChain:
    case SpvOpCopyObject:
    case SpvOpArrayLength:
    case SpvOpImageTexelPointer:
        derive_from_whole(usage, result, operand(instruction, 3));
        break;
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedArrayLengthKHR:
        derive_from_whole(usage, result, operand(instruction, 4));
        break;
    case SpvOpSampledImage:
        derive_from_whole(usage, result, operand(instruction, 3));
        derive_from_whole(usage, result, operand(instruction, 4));
        break;
    case SpvOpSelect:
        derive_from_whole(usage, result, operand(instruction, 4));
        derive_from_whole(usage, result, operand(instruction, 5));
        break;
    case SpvOpStore:
    case SpvOpCopyMemory:
        derive_from_whole(usage, operand(instruction, 1), operand(instruction, 2));
        mark(usage, operand(instruction, 1), USED_WHOLE);
        break;
    case SpvOpExtInst: // interpolateAtSample() and modf() take pointers
        for (uint32_t i = 5; i < instruction.count; i++) {
            mark(usage, instruction.words[i], USED_WHOLE);
        }
        break;
    case SpvOpFunctionCall:
        VEC_PUSH(usage->reflector->scratch, &usage->calls, instruction);
        break;
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod:
    case SpvOpImageDrefGather:
    case SpvOpImageSparseSampleDrefImplicitLod:
    case SpvOpImageSparseSampleDrefExplicitLod:
    case SpvOpImageSparseDrefGather:
        mark(usage, operand(instruction, 3), DEPTH_COMPARED);
        break;
    default:
        break;
    }
}

static void pass_arguments(Usage *usage, Instruction call) {
    const SpirvModule *module = &usage->reflector->module;
    uint32_t function = operand(call, 3);
    size_t at = function < module->bound ? usage->function_starts[function] : 0;
    Instruction parameter;
    for (uint32_t i = 4; i < call.count; i++) {
        bool is_known = at != 0 && instruction_next(module->code, &at, &parameter) &&
                        parameter.opcode == SpvOpFunctionParameter;
        derive_from_whole(usage, is_known ? operand(parameter, 2) : 0, call.words[i]);
    }
}

// Going backwards settles all but calls in one round.
static void trace_depth_comparisons(const Usage *usage) {
    uint8_t *uses = usage->reflector->uses;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = usage->derivations.count; i-- > 0;) {
            Derivation step = usage->derivations.items[i];
            if ((uses[step.result] & ~uses[step.source] & DEPTH_COMPARED) != 0) {
                uses[step.source] |= DEPTH_COMPARED;
                changed = true;
            }
        }
    }
}

static uint8_t uses_of(Reflector *reflector, uint32_t id) {
    const SpirvModule *module = &reflector->module;
    if (reflector->uses == NULL) {
        reflector->uses = arena_alloc(reflector->scratch, module->bound + 1);
        Usage usage = {.reflector = reflector,
                       .function_starts =
                           ARENA_ARRAY(reflector->scratch, size_t, module->bound + 1)};
        Instruction next;
        for (size_t at = module->functions; instruction_next(module->code, &at, &next);) {
            if (next.opcode == SpvOpFunction && operand(next, 2) < module->bound) {
                usage.function_starts[operand(next, 2)] = at;
            }
            read_instruction(&usage, next);
        }
        for (size_t i = 0; i < usage.calls.count; i++) {
            pass_arguments(&usage, usage.calls.items[i]);
        }
        trace_depth_comparisons(&usage);
    }
    return id < module->bound ? reflector->uses[id] : 0;
}

bool global_is_used(Reflector *reflector, uint32_t id) {
    return (uses_of(reflector, id) & (USED_WHOLE | USED_IN_PART)) != 0;
}

bool global_member_is_used(Reflector *reflector, uint32_t id, uint32_t dimensions,
                           uint32_t member) {
    bool is_used = (uses_of(reflector, id) & USED_WHOLE) != 0;
    for (size_t i = 0; !is_used && i < reflector->access_chains.count; i++) {
        Instruction chain = reflector->access_chains.items[i];
        SpirvConstant index = module_constant(&reflector->module, operand(chain, 4 + dimensions));
        is_used = operand(chain, 3) == id && (!index.known || index.bits == member);
    }
    return is_used;
}

bool global_is_depth_compared(Reflector *reflector, uint32_t id) {
    return (uses_of(reflector, id) & DEPTH_COMPARED) != 0;
}
