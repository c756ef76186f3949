// Finding, in SPIR-V, the patterns that some drivers get wrong.
#include "check/fit.h"

// When a value is known. A value's own is the latest of its operands'.
typedef enum Known {
    KNOWN_NEVER_SET,
    KNOWN_AT_COMPILING,
    KNOWN_AT_SPECIALISING,
    KNOWN_AT_RUNNING
} Known;

typedef struct Value {
    Known known;       // of a variable or a function: what it holds or returns
    uint32_t type;     // the id
    bool is_uniform;   // a pointer into a uniform block, or what was loaded through one
    size_t parameters; // of a function: the word at which they start
} Value;

typedef struct Scan {
    Arena *arena;
    SpirvModule module;
    Value *values;
    const char **strings;
    Value nowhere; // for ids out of bounds
    bool has_changed;
} Scan;

static Value *value_of(Scan *scan, uint32_t id) {
    return id < scan->module.bound ? &scan->values[id] : &scan->nowhere;
}

static void raise_to(Scan *scan, uint32_t id, Known known) {
    Value *value = value_of(scan, id);
    scan->has_changed |= known > value->known;
    value->known = known > value->known ? known : value->known;
}

// An operand and the result may be one variable, or pointers into one.
static void join(Scan *scan, uint32_t to, Instruction from, uint32_t first, uint32_t end,
                 uint32_t step) {
    for (uint32_t i = first; i < end && i < from.count; i += step) {
        raise_to(scan, to, value_of(scan, operand(from, i))->known);
    }
}

static bool is_access_chain(uint32_t opcode) {
    return opcode == SpvOpAccessChain || opcode == SpvOpInBoundsAccessChain;
}

// Unoptimised code passes arguments in variables, which the callee may write.
static void pass_arguments(Scan *scan, Instruction call) {
    size_t at = value_of(scan, operand(call, 3))->parameters;
    Instruction parameter;
    for (uint32_t i = 4; at != 0 && instruction_next(scan->module.code, &at, &parameter) &&
                         parameter.opcode != SpvOpLabel;) {
        if (parameter.opcode == SpvOpFunctionParameter) {
            join(scan, operand(parameter, 2), call, i, i + 1, 1);
            const uint32_t type = operand(parameter, 1);
            if (module_definition(&scan->module, type).opcode == SpvOpTypePointer) {
                join(scan, operand(call, i), parameter, 2, 3, 1);
            }
            i++;
        }
    }
}

static void follow(Scan *scan, Instruction next, uint32_t function) {
    const uint32_t opcode = next.opcode;
    const uint32_t result = operand(next, 2);
    // Conversions, arithmetic, comparisons and bit operations, whose operands are all ids.
    const bool is_pure = (opcode >= SpvOpConvertFToU && opcode <= SpvOpBitCount) ||
                         opcode == SpvOpCompositeConstruct || opcode == SpvOpCopyObject ||
                         opcode == SpvOpVectorExtractDynamic || opcode == SpvOpVectorInsertDynamic;
    if (is_pure || opcode == SpvOpPhi) {
        join(scan, result, next, 3, next.count, opcode == SpvOpPhi ? 2 : 1);
    } else if (is_access_chain(opcode)) {
        join(scan, result, next, 3, next.count, 1);
        if (!value_of(scan, result)->is_uniform) {
            join(scan, operand(next, 3), next, 2, 3, 1); // for what is stored through it
        }
    } else if (opcode == SpvOpLoad || opcode == SpvOpCompositeExtract ||
               opcode == SpvOpFunctionCall) {
        join(scan, result, next, 3, 4, 1);
        if (opcode == SpvOpFunctionCall) {
            pass_arguments(scan, next);
        }
    } else if (opcode == SpvOpCompositeInsert || opcode == SpvOpVectorShuffle) {
        join(scan, result, next, 3, 5, 1);
    } else if (opcode == SpvOpExtInst) {
        join(scan, result, next, 5, next.count, 1);
    } else if (opcode == SpvOpStore) {
        join(scan, operand(next, 1), next, 2, 3, 1);
    } else if (opcode == SpvOpReturnValue) {
        join(scan, function, next, 1, 2, 1);
    } else if (opcode == SpvOpVariable) {
        const uint32_t storage = operand(next, 3);
        const bool is_own = storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate;
        raise_to(scan, result, is_own ? KNOWN_AT_COMPILING : KNOWN_AT_RUNNING);
        join(scan, result, next, 4, 5, 1);
    } else if (spvk_result_form(opcode) == RESULT_VALUE && opcode != SpvOpFunction &&
               opcode != SpvOpFunctionParameter && opcode != SpvOpUndef) {
        raise_to(scan, result,
                 module_is_specialisable(&scan->module, result) ? KNOWN_AT_SPECIALISING
                 : module_node(&scan->module, result)->constant ? KNOWN_AT_COMPILING
                                                                : KNOWN_AT_RUNNING);
    }
}

// Each round takes values one step further around a loop or into a function.
static void find_when_values_are_known(Scan *scan) {
    enum { MAX_ROUNDS = 64 };
    scan->has_changed = true;
    for (int round = 0; scan->has_changed && round < MAX_ROUNDS; round++) {
        scan->has_changed = false;
        uint32_t function = 0;
        size_t at = SPIRV_HEADER_WORDS;
        for (Instruction next; instruction_next(scan->module.code, &at, &next);) {
            function = next.opcode == SpvOpFunction ? operand(next, 2) : function;
            follow(scan, next, function);
        }
    }
}

// The index with which the instruction takes a component of a uniform block's vector, or 0.
static uint32_t uniform_vector_index(Scan *scan, Instruction next) {
    const SpirvModule *module = &scan->module;
    const Value *base = value_of(scan, operand(next, 3));
    if (next.opcode == SpvOpVectorExtractDynamic) {
        return base->is_uniform ? operand(next, 4) : 0;
    }
    if (!is_access_chain(next.opcode) || !base->is_uniform || next.count < 5) {
        return 0;
    }
    const SpirvType *type = module_type(module, base->type)->element;
    for (uint32_t i = 4; type && i + 1 < next.count; i++) {
        const uint64_t field = module_constant(module, operand(next, i)).bits;
        type = field < type->field_count ? type->fields[field].type
               : type->declaration.opcode == SpvOpTypeMatrix
                   ? module_type(module, operand(type->declaration, 2))
                   : type->element;
    }
    return type && type->declaration.opcode == SpvOpTypeVector ? operand(next, next.count - 1) : 0;
}

// Before SPIR-V 1.3, a storage buffer has the storage class Uniform too.
static bool is_uniform_block(const Scan *scan, Instruction variable) {
    const SpirvType *block = module_variable_type(&scan->module, variable)->leaf;
    return operand(variable, 3) == SpvStorageClassUniform &&
           module_decoration(&scan->module, operand(block->declaration, 1), SpvDecorationBlock,
                             NULL);
}

// Returns whether any vector of a uniform block has an index that is no plain constant.
static bool describe_values(Scan *scan) {
    bool has_candidates = false;
    size_t at = SPIRV_HEADER_WORDS;
    for (Instruction next; instruction_next(scan->module.code, &at, &next);) {
        if (next.opcode == SpvOpString && operand(next, 1) < scan->module.bound) {
            scan->strings[operand(next, 1)] = string_operand(next, 2);
        }
        if (spvk_result_form(next.opcode) != RESULT_VALUE) {
            continue;
        }
        Value *value = value_of(scan, operand(next, 2));
        value->type = operand(next, 1);
        value->parameters = next.opcode == SpvOpFunction ? at : 0;
        if (next.opcode == SpvOpVariable) {
            value->is_uniform = is_uniform_block(scan, next);
        } else if (is_access_chain(next.opcode) || next.opcode == SpvOpLoad ||
                   next.opcode == SpvOpCompositeExtract || next.opcode == SpvOpCopyLogical) {
            value->is_uniform = value_of(scan, operand(next, 3))->is_uniform;
        }
        const uint32_t index = uniform_vector_index(scan, next);
        has_candidates |=
            index != 0 && module_definition(&scan->module, index).opcode != SpvOpConstant;
    }
    return has_candidates;
}

static void add_site(Arena *arena, FaultSites *sites, FaultSite site) {
    for (size_t i = 0; i < sites->count; i++) {
        if (sites->items[i].file == site.file && sites->items[i].line == site.line) {
            return;
        }
    }
    VEC_PUSH(arena, sites, site);
}

static FaultSites find_specialised_uniform_indices(Arena *arena, Spirv code) {
    FaultSites sites = {0};
    Scan scan = {.arena = arena};
    if (!reflect_read_module(&scan.module, arena, code) || scan.module.spec_constant_count == 0) {
        return sites;
    }
    scan.values = ARENA_ARRAY(arena, Value, scan.module.bound);
    scan.strings = ARENA_ARRAY(arena, const char *, scan.module.bound);
    if (!describe_values(&scan)) {
        return sites;
    }
    find_when_values_are_known(&scan);
    FaultSite site = {0};
    size_t at = scan.module.functions;
    for (Instruction next; instruction_next(code, &at, &next);) {
        if (next.opcode == SpvOpLine && operand(next, 1) < scan.module.bound) {
            site = (FaultSite){scan.strings[operand(next, 1)], operand(next, 2)};
        }
        if (value_of(&scan, uniform_vector_index(&scan, next))->known == KNOWN_AT_SPECIALISING) {
            add_site(arena, &sites, site);
        }
    }
    return sites;
}

static const struct {
    const char *text;
    FaultSites (*find)(Arena *arena, Spirv code);
} patterns[FAULT_PATTERN_COUNT] = {
    [FAULT_SPECIALISED_UNIFORM_INDEX] =
        {"a vector in a uniform block is indexed by a specialisation "
         "constant",
         find_specialised_uniform_indices},
};

FaultSites find_fault_sites(Arena *arena, Spirv code, FaultPattern pattern) {
    return patterns[pattern].find(arena, code);
}

const char *fault_pattern_text(FaultPattern pattern) {
    return patterns[pattern].text;
}
