// The repairs that read and edit SPIR-V. See repairs.h.
#include "compile/repairs.h"

#include <stdlib.h>

// A module, with the place of each definition. A place is the index of an instruction's first word.
typedef struct Index {
    Spirv module;
    uint32_t bound;
    uint32_t *places; // by id; 0 for none
    size_t code;      // the place of the first function
} Index;

#define FOR_EACH_INSTRUCTION(name, module, from)                              \
    for (Instruction name = instruction_from(module, from); (name).count > 0; \
         (name) = after(module, name))

static Instruction instruction_from(Spirv module, size_t at) {
    Instruction found = {0};
    return instruction_next(module, &at, &found) ? found : (Instruction){0};
}

static uint32_t place_of(Spirv module, Instruction instruction) {
    return (uint32_t)(instruction.words - module.words);
}

static Instruction after(Spirv module, Instruction instruction) {
    return instruction_from(module, place_of(module, instruction) + instruction.count);
}

static uint32_t result_of(Instruction instruction) {
    ResultForm form = spvk_result_form(instruction.opcode);
    return form == RESULT_NONE ? 0 : operand(instruction, form == RESULT_VALUE ? 2 : 1);
}

static Index index_module(Arena *arena, Spirv module) {
    Index index = {.module = module, .code = module.count};
    index.bound = spirv_has_header(module) ? module.words[SPIRV_BOUND_WORD] : 0;
    index.places = ARENA_ARRAY(arena, uint32_t, index.bound + 1);
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        uint32_t id = result_of(next);
        if (id != 0 && id < index.bound) {
            index.places[id] = place_of(module, next);
        }
        if (next.opcode == SpvOpFunction && index.code == module.count) {
            index.code = place_of(module, next);
        }
    }
    return index;
}

// An operand that can index an array of `bound + 1` items, whatever the module holds.
static uint32_t id_at(const Index *index, Instruction instruction, uint32_t position) {
    uint32_t id = operand(instruction, position);
    return id < index->bound ? id : 0;
}

// The instruction that defines an operand, or an OpNop.
static Instruction source_of(const Index *index, Instruction instruction, uint32_t position) {
    uint32_t place = index->places[id_at(index, instruction, position)];
    return instruction_at(place ? index->module.words + place : NULL);
}

// The type of a value, or of its components.
static Instruction scalar_type_of(const Index *index, Instruction value) {
    Instruction type = source_of(index, value, 1);
    return type.opcode == SpvOpTypeVector ? source_of(index, type, 2) : type;
}

static bool is_constant(Instruction value) {
    return value.opcode >= SpvOpConstantTrue && value.opcode <= SpvOpConstantNull;
}

static bool is_access_chain(Instruction value) {
    return value.opcode == SpvOpAccessChain || value.opcode == SpvOpInBoundsAccessChain;
}

static size_t count_opcode(Spirv module, uint32_t opcode) {
    size_t count = 0;
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        count += next.opcode == opcode;
    }
    return count;
}

typedef VEC(uint32_t) Words;

static void add_words(Arena *arena, Words *out, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(arena, out, words[i]);
    }
}

// The symptoms of the faults in repair_source.c

// Whether a conversion's operand was built from values of a type that it does not have.
static bool is_mistyped(const Index *index, Instruction value) {
    uint32_t type = operand(scalar_type_of(index, value), 1);
    if (value.opcode == SpvOpCompositeConstruct) {
        Instruction part = source_of(index, value, 3);
        if (operand(scalar_type_of(index, part), 1) != type) {
            return true;
        }
        value = part;
    }
    Instruction whole = source_of(index, value, 3);
    return (value.opcode == SpvOpCompositeExtract || value.opcode == SpvOpVectorShuffle) &&
           source_of(index, whole, 1).opcode == SpvOpTypeVector &&
           operand(scalar_type_of(index, whole), 1) != type;
}

static void look_at_conversion(const Index *index, Instruction conversion, Symptoms *symptoms) {
    Instruction value = source_of(index, conversion, 3);
    Instruction to = scalar_type_of(index, conversion);
    Instruction from = scalar_type_of(index, value);
    if ((to.opcode == SpvOpTypeFloat || to.opcode == SpvOpTypeInt) && operand(to, 2) < 32) {
        bool is_same_width = operand(from, 2) == operand(to, 2) && from.count == to.count &&
                             (to.opcode == SpvOpTypeInt || from.words == to.words);
        symptoms->narrows_constant |= is_constant(value);
        symptoms->narrows_wrong_type |=
            from.opcode != to.opcode || is_same_width || is_mistyped(index, value);
    }
}

Symptoms repair_find_symptoms(Arena *arena, Spirv module) {
    Symptoms symptoms = {0};
    Index index = index_module(arena, module);
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        if (next.opcode == SpvOpEntryPoint) {
            symptoms.execution_model = operand(next, 1);
        } else if (next.opcode == SpvOpSourceExtension) {
            Str name = str_from(string_operand(next, 1));
            symptoms.has_long_integers |= str_ends_with(name, "_int64") ||
                                          str_ends_with(name, "_arithmetic_types") ||
                                          str_is(name, "GL_NV_gpu_shader5");
            symptoms.has_other_integers |= symptoms.has_long_integers ||
                                           str_ends_with(name, "_int8") ||
                                           str_ends_with(name, "_int16");
            symptoms.has_intrinsics |= str_is(name, "GL_EXT_spirv_intrinsics");
            symptoms.has_small_floats |=
                str_is(name, "GL_EXT_bfloat16") || str_starts_with(name, "GL_EXT_float_");
        } else if (next.opcode >= SpvOpUConvert && next.opcode <= SpvOpFConvert) {
            look_at_conversion(&index, next, &symptoms);
        } else if (next.opcode == SpvOpFunctionCall) {
            symptoms.passes_arguments |= next.count > 5;
        }
    }
    return symptoms;
}

// An argument that a later argument changes
//
// In f(a, g()), glslang calls g first and reads `a` last, when it copies each argument to a
// variable of its own just before the call. The repair moves that read to where the code of the
// later arguments starts, if anything from there on may write to `a`.

// What is known of an id. For a variable that holds an argument or the result of ?:, which has only
// one use, that is what is known of the values stored in it.
typedef struct Value {
    uint32_t start;     // the place of the first instruction that went into it, or 0
    uint32_t load;      // the OpLoad that it is a copy or a part of, by its id
    uint32_t root;      // of a pointer: its variable, or 0 for an address
    uint32_t header;    // of a merge block: where its selection starts, condition and all
    uint32_t copied_to; // of a variable: the pointer to which it is copied after a call
    uint32_t visit;     // of a function: the last load whose writers were sought in it
    bool is_authors;    // a variable that the author declared, as opposed to one of glslang's
} Value;

typedef struct Move {
    uint32_t from;
    uint32_t to;
} Move;

typedef struct Ordering {
    Arena *arena;
    Index index;
    Value *values;
    VEC(Move) moves;
} Ordering;

static uint32_t earlier(uint32_t a, uint32_t b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

static Value *value_at(const Ordering *ordering, Instruction instruction, uint32_t position) {
    return &ordering->values[id_at(&ordering->index, instruction, position)];
}

static bool is_atomic(uint32_t opcode) {
    return (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) ||
           opcode == SpvOpAtomicFAddEXT || opcode == SpvOpAtomicFMinEXT ||
           opcode == SpvOpAtomicFMaxEXT;
}

// The last operand of a value that is surely no literal.
static uint32_t last_id_operand(Instruction value) {
    uint32_t opcode = value.opcode;
    if ((opcode >= SpvOpConvertFToU && opcode <= SpvOpFwidthCoarse) || is_atomic(opcode) ||
        (opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
        is_access_chain(value) || opcode == SpvOpCompositeConstruct || opcode == SpvOpExtInst ||
        opcode == SpvOpFunctionCall || opcode == SpvOpPhi || opcode == SpvOpImageTexelPointer) {
        return value.count - 1;
    }
    bool has_two = (opcode >= SpvOpVectorExtractDynamic && opcode <= SpvOpVectorShuffle) ||
                   opcode == SpvOpCompositeInsert ||
                   (opcode >= SpvOpSampledImage && opcode <= SpvOpImageRead) ||
                   (opcode >= SpvOpSDot && opcode <= SpvOpSUDotAccSat);
    return has_two ? 4 : 3;
}

static void trace_value(Ordering *ordering, Instruction next, uint32_t block_header) {
    const Index *index = &ordering->index;
    Value *value = value_at(ordering, next, 2);
    if (next.opcode == SpvOpVariable || next.opcode == SpvOpFunctionParameter) {
        value->root = id_at(index, next, 2);
        return;
    }
    value->start =
        earlier(place_of(index->module, next), next.opcode == SpvOpPhi ? block_header : 0);
    for (uint32_t i = next.opcode == SpvOpExtInst ? 5 : 3; i <= last_id_operand(next); i++) {
        const Value *input = value_at(ordering, next, i);
        bool is_users_variable = input->is_authors && input->root == operand(next, i) &&
                                 next.opcode != SpvOpFunctionCall;
        value->start = earlier(value->start, is_users_variable ? 0 : input->start);
    }
    const Value *first = value_at(ordering, next, 3);
    value->root = is_access_chain(next) ? first->root : 0;
    bool only_repackages = next.opcode == SpvOpVectorShuffle || next.opcode == SpvOpCopyLogical ||
                           next.opcode == SpvOpCompositeExtract || next.opcode == SpvOpINotEqual ||
                           next.opcode == SpvOpVectorExtractDynamic;
    value->load = next.opcode == SpvOpLoad ? id_at(index, next, 2)
                  : only_repackages        ? first->load
                                           : 0;
}

// Ids rise as glslang works, and it makes an author's variable before any value that it stores
// there. So this tells its own named variables, such as `arg` and `indexable`, from the author's.
static bool was_made_after(const Index *index, uint32_t variable, uint32_t place) {
    Instruction first = instruction_at(index->module.words + place);
    uint32_t id = first.opcode == SpvOpSelectionMerge ? operand(first, 1) : result_of(first);
    return place != 0 && variable > id;
}

static void trace_store(Ordering *ordering, Instruction store) {
    const Index *index = &ordering->index;
    const Value *stored = value_at(ordering, store, 2);
    uint32_t root = value_at(ordering, store, 1)->root;
    Instruction load = source_of(index, store, 2);
    if (load.opcode == SpvOpLoad) {
        value_at(ordering, load, 3)->copied_to = id_at(index, store, 1);
    }
    if (root == 0 || index->places[root] < index->code) {
        return;
    }
    Value *variable = &ordering->values[root];
    variable->is_authors &= !was_made_after(index, root, stored->start);
    variable->start = earlier(variable->start, stored->start);
    variable->load = variable->load ? variable->load : stored->load;
    Instruction branch = after(index->module, store);
    while (branch.opcode == SpvOpLine || branch.opcode == SpvOpExtInst) { // debug information
        branch = after(index->module, branch);
    }
    if (branch.opcode == SpvOpBranch) {
        variable->start = earlier(variable->start, value_at(ordering, branch, 1)->header);
    }
}

static void trace_values(Ordering *ordering) {
    Spirv module = ordering->index.module;
    uint32_t block_header = 0;
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        if (next.opcode == SpvOpName) {
            value_at(ordering, next, 1)->is_authors = *string_operand(next, 2) != '\0';
        } else if (next.opcode == SpvOpLabel) {
            block_header = value_at(ordering, next, 1)->header;
        } else if (next.opcode == SpvOpSelectionMerge) {
            value_at(ordering, next, 1)->header =
                earlier(place_of(module, next), value_at(ordering, after(module, next), 1)->start);
        } else if (next.opcode == SpvOpStore) {
            trace_store(ordering, next);
        } else if (spvk_result_form(next.opcode) == RESULT_VALUE && next.opcode != SpvOpFunction &&
                   (next.opcode == SpvOpVariable ||
                    place_of(module, next) > ordering->index.code)) {
            trace_value(ordering, next, block_header);
        }
    }
}

static bool may_overlap(const Ordering *ordering, Instruction a, Instruction b) {
    const Index *index = &ordering->index;
    if (value_at(ordering, a, 2)->root != value_at(ordering, b, 2)->root) {
        return false;
    }
    if (is_access_chain(a) && is_access_chain(b) && operand(a, 3) == operand(b, 3)) {
        for (uint32_t i = 4; i < a.count && i < b.count; i++) {
            Instruction left = source_of(index, a, i);
            Instruction right = source_of(index, b, i);
            if (left.opcode == SpvOpConstant && right.opcode == SpvOpConstant &&
                operand(left, 3) != operand(right, 3)) {
                return false;
            }
        }
    }
    return true;
}

// The pointer through which an instruction writes, or an OpNop.
static Instruction written_by(const Index *index, Instruction next) {
    Instruction pointer =
        next.opcode == SpvOpStore || next.opcode == SpvOpAtomicStore ||
                next.opcode == SpvOpCooperativeMatrixStoreKHR ||
                next.opcode == SpvOpCooperativeMatrixStoreNV
            ? source_of(index, next, 1)
        : is_atomic(next.opcode) && next.opcode != SpvOpAtomicLoad ? source_of(index, next, 3)
        : next.opcode == SpvOpExtInst && next.count == 7 ? source_of(index, next, 6) // modf
                                                         : (Instruction){0};
    bool is_debug_info =
        next.opcode == SpvOpExtInst && source_of(index, next, 1).opcode == SpvOpTypeVoid;
    return source_of(index, pointer, 1).opcode == SpvOpTypePointer && !is_debug_info
               ? pointer
               : (Instruction){0};
}

// Whether the code from `start` to the load, or a function that it calls, may write what it reads.
static bool is_written_before(Ordering *ordering, Instruction load, uint32_t start) {
    const Index *index = &ordering->index;
    Instruction pointer = source_of(index, load, 3);
    uint32_t root = value_at(ordering, load, 3)->root;
    bool is_local = index->places[root] > index->code;
    Words pending = {0};
    VEC_PUSH(ordering->arena, &pending, start);
    while (pending.count > 0) {
        FOR_EACH_INSTRUCTION(next, index->module, pending.items[--pending.count]) {
            if (next.words == load.words || next.opcode == SpvOpFunctionEnd) {
                break;
            }
            Instruction written = written_by(index, next);
            if (written.count > 0 && may_overlap(ordering, written, pointer)) {
                return true;
            }
            Value *callee = value_at(ordering, next, 3);
            if (next.opcode == SpvOpFunctionCall && !is_local &&
                callee->visit != operand(load, 2)) {
                callee->visit = operand(load, 2);
                VEC_PUSH(ordering->arena, &pending, index->places[id_at(index, next, 3)]);
            }
        }
    }
    return false;
}

// With the pointer that glslang works out just before it.
static void move_up(Ordering *ordering, Instruction value, uint32_t to) {
    uint32_t from = value.count > 0 ? place_of(ordering->index.module, value) : 0;
    if (from < to || spvk_result_form(value.opcode) != RESULT_VALUE) {
        return;
    }
    ordering->index.places[id_at(&ordering->index, value, 2)] = 0; // so that it moves only once
    VEC_PUSH(ordering->arena, &ordering->moves, (Move){from, to});
    for (uint32_t i = 3; i <= last_id_operand(value); i++) {
        move_up(ordering, source_of(&ordering->index, value, i), to);
    }
}

static int compare_sources(const void *left, const void *right) {
    uint32_t a = ((const Move *)left)->from;
    uint32_t b = ((const Move *)right)->from;
    return (a > b) - (a < b);
}

static int compare_targets(const void *left, const void *right) {
    uint32_t a = ((const Move *)left)->to;
    uint32_t b = ((const Move *)right)->to;
    return a != b ? (a > b) - (a < b) : compare_sources(left, right);
}

static Spirv apply_moves(Arena *arena, Spirv module, Move *moves, size_t count) {
    Move *leaving = arena_copy(arena, moves, count * sizeof *moves);
    qsort(leaving, count, sizeof *moves, compare_sources);
    qsort(moves, count, sizeof *moves, compare_targets);
    Words out = {0};
    add_words(arena, &out, module.words, SPIRV_HEADER_WORDS);
    size_t left = 0;
    size_t arrived = 0;
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        for (; arrived < count && moves[arrived].to == place_of(module, next); arrived++) {
            Instruction moved = instruction_at(module.words + moves[arrived].from);
            add_words(arena, &out, moved.words, moved.count);
        }
        if (left < count && leaving[left].from == place_of(module, next)) {
            left++;
        } else {
            add_words(arena, &out, next.words, next.count);
        }
    }
    return (Spirv){out.items, out.count};
}

Spirv repair_argument_order(Arena *arena, Spirv module) {
    Ordering ordering = {.arena = arena, .index = index_module(arena, module)};
    ordering.values = ARENA_ARRAY(arena, Value, ordering.index.bound + 1);
    trace_values(&ordering);
    VEC(Move) late = {0};
    FOR_EACH_INSTRUCTION(call, module, ordering.index.code) {
        uint32_t later = 0; // where the code of the arguments after this one starts
        for (uint32_t i = call.count - 1; call.opcode == SpvOpFunctionCall && i >= 4; i--) {
            const Value *argument = value_at(&ordering, call, i);
            uint32_t place = ordering.index.places[argument->load];
            Instruction load = instruction_at(module.words + place);
            if (later != 0 && place > later &&
                !was_made_after(&ordering.index, value_at(&ordering, load, 3)->root, later) &&
                is_written_before(&ordering, load, later)) {
                VEC_PUSH(arena, &late, (Move){place, later});
            }
            later = earlier(later, argument->start);
            const Value *output = &ordering.values[argument->copied_to];
            later = earlier(later, output->root != argument->copied_to ? output->start : 0);
        }
    }
    for (size_t i = 0; i < late.count; i++) {
        move_up(&ordering, instruction_at(module.words + late.items[i].from), late.items[i].to);
    }
    return late.count > 0 ? apply_moves(arena, module, ordering.moves.items, ordering.moves.count)
                          : module;
}

// nonuniformEXT that does not reach the access
//
// Vulkan wants NonUniform on the very pointer or image that an instruction uses. glslang does not
// carry it into a function or through sampler2D(t, s), and the optimiser can drop it.

typedef struct Spread {
    Index index;
    bool *is_decorated;
    bool *varies; // a resource, or a pointer into one, that a nonuniform index chose
    bool grew;
} Spread;

static bool is_resource_type(Instruction type) {
    return (type.opcode >= SpvOpTypeImage && type.opcode <= SpvOpTypeSampledImage) ||
           type.opcode == SpvOpTypeAccelerationStructureKHR;
}

static bool is_array_of_descriptors(const Index *index, Instruction base) {
    Instruction pointer = source_of(index, base, 1);
    uint32_t pointee = source_of(index, pointer, 3).opcode;
    uint32_t storage = operand(pointer, 2);
    return (pointee == SpvOpTypeArray || pointee == SpvOpTypeRuntimeArray) &&
           (storage == SpvStorageClassUniformConstant ||
            (base.opcode == SpvOpVariable &&
             (storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer)));
}

// Whether the instruction only hands on a resource, and so does not access it.
static bool hands_on(const Index *index, Instruction next) {
    return is_access_chain(next) || next.opcode == SpvOpImageTexelPointer ||
           next.opcode == SpvOpCopyObject ||
           (spvk_result_form(next.opcode) == RESULT_VALUE &&
            is_resource_type(source_of(index, next, 1)));
}

static void set_varying(Spread *spread, uint32_t id) {
    spread->grew |= id != 0 && !spread->varies[id];
    spread->varies[id] = id != 0;
}

static void spread_into_call(Spread *spread, Instruction call) {
    const Index *index = &spread->index;
    Instruction function = source_of(index, call, 3);
    uint32_t argument = 4;
    for (Instruction next = function; next.count > 0 && next.opcode != SpvOpLabel;
         next = after(index->module, next)) {
        if (next.opcode == SpvOpFunctionParameter &&
            spread->varies[id_at(index, call, argument++)]) {
            set_varying(spread, id_at(index, next, 2));
        }
    }
}

static void spread_through(Spread *spread, Instruction next) {
    const Index *index = &spread->index;
    if (next.opcode == SpvOpFunctionCall) {
        spread_into_call(spread, next);
    } else if (hands_on(index, next)) {
        bool is_chosen = is_access_chain(next) && spread->is_decorated[id_at(index, next, 4)] &&
                         is_array_of_descriptors(index, source_of(index, next, 3));
        bool is_marked = spread->is_decorated[id_at(index, next, 2)] &&
                         is_resource_type(source_of(index, next, 1));
        if (is_chosen || is_marked || spread->varies[id_at(index, next, 3)] ||
            (next.opcode == SpvOpSampledImage && spread->varies[id_at(index, next, 4)])) {
            set_varying(spread, id_at(index, next, 2));
        }
    }
}

static bool lacks_decoration(const Spread *spread, Instruction next) {
    const Index *index = &spread->index;
    bool has_result = spvk_result_form(next.opcode) == RESULT_VALUE;
    uint32_t resource = id_at(index, next, has_result ? 3 : 1);
    return !hands_on(index, next) && next.opcode != SpvOpFunction && next.opcode != SpvOpVariable &&
           spread->varies[resource] && !spread->is_decorated[resource];
}

static Spirv add_decorations(Arena *arena, const Spread *spread, size_t at) {
    Spirv module = spread->index.module;
    Words out = {0};
    add_words(arena, &out, module.words, at);
    for (uint32_t id = 1; id < spread->index.bound; id++) {
        if (spread->varies[id] && !spread->is_decorated[id]) {
            const uint32_t words[] = {3 << 16 | SpvOpDecorate, id, SpvDecorationNonUniform};
            add_words(arena, &out, words, COUNT_OF(words));
        }
    }
    add_words(arena, &out, module.words + at, module.count - at);
    return (Spirv){out.items, out.count};
}

static bool has_capability(Spirv module, uint32_t capability) {
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        if (next.opcode != SpvOpCapability || operand(next, 1) == capability) {
            return next.opcode == SpvOpCapability;
        }
    }
    return false;
}

Spirv repair_nonuniform(Arena *arena, Spirv module) {
    if (!has_capability(module, SpvCapabilityShaderNonUniform)) {
        return module;
    }
    Spread spread = {.index = index_module(arena, module), .grew = true};
    spread.is_decorated = ARENA_ARRAY(arena, bool, spread.index.bound + 1);
    spread.varies = ARENA_ARRAY(arena, bool, spread.index.bound + 1);
    size_t decorations = 0;
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        if (next.opcode == SpvOpDecorate && operand(next, 2) == SpvDecorationNonUniform) {
            spread.is_decorated[id_at(&spread.index, next, 1)] = true;
            decorations = place_of(module, next);
        }
    }
    while (spread.grew) { // a function may come before its callers
        spread.grew = false;
        FOR_EACH_INSTRUCTION(next, module, spread.index.code) {
            spread_through(&spread, next);
        }
    }
    FOR_EACH_INSTRUCTION(next, module, spread.index.code) {
        if (lacks_decoration(&spread, next)) {
            return add_decorations(arena, &spread, decorations);
        }
    }
    return module;
}

// The device's scope without its capability
//
// Semantics such as gl_SemanticsMakeVisible switch a module to Vulkan's memory model, where that
// scope takes a capability. glslang declares it only after `#pragma use_vulkan_memory_model`.

static bool has_device_scope(const Index *index, Instruction next) {
    uint32_t position = next.opcode == SpvOpMemoryBarrier                                       ? 1
                        : next.opcode == SpvOpControlBarrier || next.opcode == SpvOpAtomicStore ? 2
                        : is_atomic(next.opcode)                                                ? 4
                                                                                                : 0;
    Instruction scope = position > 0 ? source_of(index, next, position) : (Instruction){0};
    return scope.opcode == SpvOpConstant && operand(scope, 3) == SpvScopeDevice;
}

Spirv repair_device_scope(Arena *arena, Spirv module) {
    static const uint32_t capability[] = {2 << 16 | SpvOpCapability,
                                          SpvCapabilityVulkanMemoryModelDeviceScope};
    if (!has_capability(module, SpvCapabilityVulkanMemoryModel) ||
        has_capability(module, capability[1])) {
        return module;
    }
    Index index = index_module(arena, module);
    FOR_EACH_INSTRUCTION(next, module, index.code) {
        if (has_device_scope(&index, next)) {
            Words out = {0};
            add_words(arena, &out, module.words, SPIRV_HEADER_WORDS);
            add_words(arena, &out, capability, COUNT_OF(capability));
            add_words(arena, &out, module.words + SPIRV_HEADER_WORDS,
                      module.count - SPIRV_HEADER_WORDS);
            return (Spirv){out.items, out.count};
        }
    }
    return module;
}

// `readonly` or `writeonly` on a variable or parameter that holds a buffer reference
//
// glslang decorates the holder, which may not be. The decoration is only a promise, so it can go.

static bool is_misplaced(const Index *index, Instruction decoration) {
    uint32_t kind = decoration.opcode == SpvOpDecorate ? operand(decoration, 2) : 0;
    if (kind != SpvDecorationNonReadable && kind != SpvDecorationNonWritable) {
        return false;
    }
    Instruction holder = source_of(index, decoration, 1);
    if (kind == SpvDecorationNonWritable && holder.opcode == SpvOpVariable &&
        index->module.words[SPIRV_VERSION_WORD] >= 0x10400) {
        return false; // which is allowed since SPIR-V 1.4
    }
    Instruction type = source_of(index, holder, 1);
    if (type.opcode == SpvOpTypePointer && (operand(type, 2) == SpvStorageClassFunction ||
                                            operand(type, 2) == SpvStorageClassPrivate)) {
        type = source_of(index, type, 3);
    }
    for (Instruction element; type.opcode == SpvOpTypeArray; type = element) {
        element = source_of(index, type, 2);
        if (element.words >= type.words) { // only in a damaged module
            return false;
        }
    }
    return type.opcode == SpvOpTypePointer &&
           operand(type, 2) == SpvStorageClassPhysicalStorageBuffer;
}

Spirv repair_qualified_references(Arena *arena, Spirv module) {
    if (!has_capability(module, SpvCapabilityPhysicalStorageBufferAddresses)) {
        return module;
    }
    Index index = index_module(arena, module);
    Words out = {0};
    size_t copied = 0;
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        if (is_misplaced(&index, next)) {
            add_words(arena, &out, module.words + copied, place_of(module, next) - copied);
            copied = place_of(module, next) + next.count;
        }
    }
    if (copied == 0) {
        return module;
    }
    add_words(arena, &out, module.words + copied, module.count - copied);
    return (Spirv){out.items, out.count};
}

// A negation that the optimiser merges into a division
//
// It turns -(c / x) into -c / x, and -x / -y into x / y. Neither holds for the lowest integer,
// which is its own negation, and older releases do so for unsigned ones too. It leaves
// 0 - x alone. So a module in doubt is optimised again in that spelling, and if the divisions then
// differ in a way that matters, that result ships.

static bool has_lowest_integer(const Index *index, Instruction constant) {
    for (uint32_t i = 3; constant.opcode == SpvOpConstantComposite && i < constant.count; i++) {
        if (has_lowest_integer(index, source_of(index, constant, i))) {
            return true;
        }
    }
    return constant.opcode == SpvOpConstant && operand(constant, constant.count - 1) == 1U << 31 &&
           (constant.count == 4 || operand(constant, 3) == 0);
}

static bool divides_lowest(const Index *index, Instruction value) {
    return value.opcode == SpvOpSDiv && (has_lowest_integer(index, source_of(index, value, 3)) ||
                                         has_lowest_integer(index, source_of(index, value, 4)));
}

static bool is_negation(const Index *index, Instruction value) {
    return value.opcode == SpvOpSNegate ||
           (value.opcode == SpvOpISub && source_of(index, value, 3).opcode == SpvOpConstantNull);
}

static uint64_t constant_sum(const Index *index, Instruction constant) {
    uint64_t sum = 0;
    for (uint32_t i = 3; is_constant(constant) && i < constant.count; i++) {
        sum = sum * 31 + (constant.opcode == SpvOpConstant
                              ? constant.words[i]
                              : constant_sum(index, source_of(index, constant, i)));
    }
    return sum;
}

typedef struct Divisions {
    size_t of_lowest;
    size_t of_lowest_negated;
    size_t of_two_negations;
    uint64_t unsigned_constants; // a checksum
    bool negates_unsigned;
} Divisions;

static Divisions list_divisions(Arena *arena, Spirv module) {
    Divisions divisions = {0};
    Index index = index_module(arena, module);
    FOR_EACH_INSTRUCTION(next, module, index.code) {
        if (next.opcode < SpvOpSNegate || next.opcode > SpvOpSDiv) {
            continue;
        }
        Instruction left = source_of(&index, next, 3);
        Instruction right = source_of(&index, next, 4);
        divisions.of_lowest += divides_lowest(&index, next);
        if (next.opcode == SpvOpSNegate) {
            divisions.of_lowest_negated += divides_lowest(&index, left);
            divisions.negates_unsigned |= operand(scalar_type_of(&index, next), 3) == 0;
        } else if (next.opcode == SpvOpISub) {
            divisions.of_lowest_negated += divides_lowest(&index, right);
        } else if (next.opcode == SpvOpSDiv) {
            divisions.of_two_negations += is_negation(&index, left) && is_negation(&index, right);
        } else if (next.opcode == SpvOpUDiv) {
            divisions.unsigned_constants +=
                constant_sum(&index, left) + constant_sum(&index, right);
        }
    }
    return divisions;
}

static Spirv with_subtractions(Arena *arena, Spirv module) {
    Index index = index_module(arena, module);
    uint32_t *zeros = ARENA_ARRAY(arena, uint32_t, index.bound + 1); // by type
    uint32_t bound = index.bound;
    Words out = {0};
    add_words(arena, &out, module.words, index.code);
    FOR_EACH_INSTRUCTION(next, module, index.code) {
        uint32_t type = id_at(&index, next, 1);
        if (next.opcode == SpvOpSNegate && zeros[type] == 0) {
            zeros[type] = bound++;
            add_words(arena, &out, (uint32_t[]){3 << 16 | SpvOpConstantNull, type, zeros[type]}, 3);
        }
    }
    FOR_EACH_INSTRUCTION(next, module, index.code) {
        const uint32_t subtraction[] = {5 << 16 | SpvOpISub, operand(next, 1), operand(next, 2),
                                        zeros[id_at(&index, next, 1)], operand(next, 3)};
        bool negates = next.opcode == SpvOpSNegate;
        add_words(arena, &out, negates ? subtraction : next.words, negates ? 5 : next.count);
    }
    out.items[SPIRV_BOUND_WORD] = bound;
    return (Spirv){out.items, out.count};
}

static Spirv repair_divisions(Arena *arena, Spirv input, Spirv output, Optimise *optimise,
                              void *context) {
    if (!spirv_has_header(input) || count_opcode(input, SpvOpSNegate) == 0) {
        return output;
    }
    Divisions written = list_divisions(arena, input);
    Divisions merged = list_divisions(arena, output);
    if (merged.of_lowest == 0 && written.of_two_negations == 0 &&
        !(written.negates_unsigned && count_opcode(output, SpvOpUDiv) > 0)) {
        return output;
    }
    Spirv other = optimise(context, with_subtractions(arena, input));
    Divisions kept = list_divisions(arena, other);
    return other.count > 0 && kept.of_lowest_negated == merged.of_lowest_negated &&
                   kept.of_two_negations == merged.of_two_negations &&
                   kept.unsigned_constants == merged.unsigned_constants
               ? output
               : other;
}

// An 8- or 16-bit constant in a module that may only store such integers
//
// The optimiser folds uint16_t(7) into a constant, which takes the Int16 capability. The repair
// narrows a 32-bit constant again, at the start of the one function that inlining has left.

typedef struct Widening {
    Arena *arena;
    Index index;
    uint32_t bound;
    uint32_t types[5]; // of 32-bit integers, by the number of components
    uint32_t *wide;    // by the id of a narrow constant
    Words declarations;
    Words conversions;
} Widening;

static uint32_t wide_type(Widening *widening, uint32_t components) {
    if (widening->types[components] == 0) {
        uint32_t scalar = components > 1 ? wide_type(widening, 1) : 0;
        uint32_t id = widening->types[components] = widening->bound++;
        const uint32_t integer[] = {4 << 16 | SpvOpTypeInt, id, 32, 0};
        const uint32_t vector[] = {4 << 16 | SpvOpTypeVector, id, scalar, components};
        add_words(widening->arena, &widening->declarations, components > 1 ? vector : integer, 4);
    }
    return widening->types[components];
}

// Also notes the types that wide_type() must not declare again.
static bool must_widen(Widening *widening, Instruction next, bool has_int8, bool has_int16) {
    const Index *index = &widening->index;
    uint32_t *types = widening->types;
    if (next.opcode == SpvOpTypeInt && operand(next, 2) == 32 && operand(next, 3) == 0) {
        types[1] = operand(next, 1);
    } else if (next.opcode == SpvOpTypeVector && operand(next, 2) == types[1] &&
               operand(next, 3) < COUNT_OF(widening->types)) {
        types[operand(next, 3)] = operand(next, 1);
    }
    Instruction scalar = is_constant(next) ? scalar_type_of(index, next) : (Instruction){0};
    return scalar.opcode == SpvOpTypeInt &&
           ((operand(scalar, 2) == 8 && !has_int8) || (operand(scalar, 2) == 16 && !has_int16));
}

static void add_conversion(Widening *widening, Instruction constant) {
    const Index *index = &widening->index;
    Instruction type = source_of(index, constant, 1);
    uint32_t components = type.opcode == SpvOpTypeVector ? operand(type, 3) : 1;
    uint32_t *copy = arena_copy(widening->arena, constant.words, constant.count * sizeof *copy);
    copy[1] = wide_type(widening, components < COUNT_OF(widening->types) ? components : 1);
    copy[2] = widening->wide[id_at(index, constant, 2)] = widening->bound++;
    for (uint32_t i = 3; constant.opcode == SpvOpConstantComposite && i < constant.count; i++) {
        copy[i] = widening->wide[id_at(index, constant, i)];
    }
    const uint32_t narrowing[] = {4 << 16 | SpvOpSConvert, operand(constant, 1),
                                  operand(constant, 2), copy[2]};
    add_words(widening->arena, &widening->declarations, copy, constant.count);
    add_words(widening->arena, &widening->conversions, narrowing, COUNT_OF(narrowing));
}

static Spirv repair_narrow_constants(Arena *arena, Spirv module) {
    bool has_int8 = has_capability(module, SpvCapabilityInt8);
    bool has_int16 = has_capability(module, SpvCapabilityInt16);
    Widening widening = {.arena = arena, .index = index_module(arena, module)};
    widening.bound = widening.index.bound;
    VEC(Instruction) narrow = {0};
    Spirv declarations = {module.words, widening.index.code};
    FOR_EACH_INSTRUCTION(next, declarations, SPIRV_HEADER_WORDS) {
        if (must_widen(&widening, next, has_int8, has_int16)) {
            VEC_PUSH(arena, &narrow, next);
        }
    }
    if (narrow.count == 0) {
        return module;
    }
    widening.wide = ARENA_ARRAY(arena, uint32_t, widening.bound + 1);
    for (size_t i = 0; i < narrow.count; i++) {
        add_conversion(&widening, narrow.items[i]);
    }
    Words out = {0};
    add_words(arena, &out, module.words, SPIRV_HEADER_WORDS);
    out.items[SPIRV_BOUND_WORD] = widening.bound;
    bool is_in_block = false;
    FOR_EACH_INSTRUCTION(next, module, SPIRV_HEADER_WORDS) {
        if (place_of(module, next) == widening.index.code) {
            add_words(arena, &out, widening.declarations.items, widening.declarations.count);
        }
        if (is_in_block && next.opcode != SpvOpVariable && next.opcode != SpvOpLine &&
            next.opcode != SpvOpNoLine) {
            add_words(arena, &out, widening.conversions.items, widening.conversions.count);
            widening.conversions.count = 0;
        }
        is_in_block |= next.opcode == SpvOpLabel;
        if (!is_constant(next) || widening.wide[id_at(&widening.index, next, 2)] == 0) {
            add_words(arena, &out, next.words, next.count);
        }
    }
    return (Spirv){out.items, out.count};
}

Spirv repair_optimised(Arena *arena, Spirv input, Spirv output, Optimise *optimise, void *context) {
    output = repair_divisions(arena, input, output, optimise, context);
    return repair_narrow_constants(arena, repair_nonuniform(arena, output));
}
