// Control flow. Calls are inlined, blocks are put in structured order, and a phi becomes a variable
// that each predecessor sets.
#include "decoder.h"

// One inlined call.
typedef struct Call {
    uint32_t number;
    uint32_t after; // the label that it returns to, or NO_BLOCK
    Array result;
    uint32_t block; // the id of the block being translated
} Call;

static Instruction instruction_at_word(Decoder *d, uint32_t word) {
    sim_charge(d, 1);
    if (word == 0 || word >= d->program->word_count) {
        sim_damaged(d, "a function or block is missing, or has no end");
    }
    return instruction_at(d->program->words + word);
}

static void move_to(Decoder *d, uint32_t word) {
    d->instruction = instruction_at_word(d, word);
    d->word = word;
    d->site = 0;
}

static bool is_terminator(uint32_t opcode) {
    return opcode >= SpvOpBranch && opcode <= SpvOpUnreachable;
}

// ---- Blocks. Until the end, their targets are labels, since later blocks have no number yet.

static uint32_t new_label(Decoder *d) {
    return APPEND(d, d->labels, NO_BLOCK);
}

// Its span starts at the current instruction.
static void begin_block(Decoder *d, uint32_t label) {
    SimProgram *program = d->program;
    d->labels.items[label] = program->blocks.count;
    Block block = {
        .first_op = program->ops.count, .first_span = program->spans.count, .span_count = 1};
    APPEND(d, program->blocks, block);
    APPEND(d, program->spans, (Span){d->word, d->word});
}

static void end_block(Decoder *d, Row condition, uint32_t if_true, uint32_t if_false) {
    SimProgram *program = d->program;
    uint32_t site = sim_plain_site(d);
    Block *block = &program->blocks.items[program->blocks.count - 1];
    block->op_count = program->ops.count - block->first_op;
    block->condition = if_true != if_false ? condition : 0;
    block->targets[0] = if_false;
    block->targets[1] = if_true;
    block->site = site;
    Span *span = &program->spans.items[block->first_span];
    span->end = span->first != 0 ? d->word + d->instruction.count : 0;
}

static void jump(Decoder *d, uint32_t label) {
    end_block(d, 0, label, label);
}

void sim_begin_program(Decoder *d) {
    d->word = 0;
    constant(d, 0);
    sim_site(d, (Site){0});
    Site unpushed = {
        .kind = SIM_UNINITIALISED, .variable = "the push constants", .is_declaration = true};
    d->program->push_constant_site = sim_site(d, unpushed);
    APPEND(d, d->program->bindings, (Binding){.kind = BINDING_ADDRESSES});
    begin_block(d, new_label(d));
}

// ---- Ordering

typedef struct Visit {
    uint32_t id;
    Instruction merge, terminator;
    uint32_t next; // which successor
    struct Visit *parent, *following;
} Visit;

static uint32_t case_words(Decoder *d, Instruction terminator) {
    // The selector is not translated yet, so its width is told from where the labels are.
    for (uint32_t i = 4; i < terminator.count; i += 2) {
        uint32_t id = terminator.words[i];
        if (id >= d->module.bound || d->ids[id].word == 0) {
            return 3;
        }
    }
    return terminator.count % 2 == 1 ? 2 : 3;
}

// The merge block and the continue target are visited first, and so come out last. 0 at the end.
static uint32_t next_successor(Decoder *d, Visit *visit) {
    uint32_t merges = visit->merge.opcode == SpvOpLoopMerge ? 2 : visit->merge.count != 0;
    uint32_t index = visit->next++;
    if (index < merges) {
        return operand(visit->merge, 1 + index);
    }
    index -= merges;
    switch (visit->terminator.opcode) {
    case SpvOpBranch:
        return index == 0 ? operand(visit->terminator, 1) : 0;
    case SpvOpBranchConditional:
        return index < 2 ? operand(visit->terminator, 3 - index) : 0;
    case SpvOpSwitch:
        sim_charge(d, visit->terminator.count / 8);
        return operand(visit->terminator, 2 + index * case_words(d, visit->terminator));
    default:
        return 0;
    }
}

static Visit *visit_block(Decoder *d, const Call *call, uint32_t id, Visit *parent) {
    Id *label = sim_id(d, id);
    Instruction instruction = instruction_at_word(d, label->word);
    if (instruction.opcode != SpvOpLabel) {
        sim_damaged(d, "a branch does not lead to a block");
    }
    label->call = call->number;
    label->label = new_label(d);
    label->is_reached = false;
    Visit *visit = sim_scratch(d, 1, sizeof *visit);
    *visit = (Visit){.id = id, .parent = parent};
    for (uint32_t word = label->word; !is_terminator(instruction.opcode);) {
        word += instruction.count;
        instruction = instruction_at_word(d, word);
        if (instruction.opcode == SpvOpLoopMerge || instruction.opcode == SpvOpSelectionMerge) {
            visit->merge = instruction;
        } else if (instruction.opcode == SpvOpPhi) {
            uint32_t rows = sim_type(d, operand(instruction, 1))->rows;
            sim_id(d, operand(instruction, 2))->phi = sim_new_array(d, rows);
        }
    }
    visit->terminator = instruction;
    return visit;
}

// Reverse post-order.
static const Visit *order_blocks(Decoder *d, const Call *call, uint32_t entry) {
    Visit *first = NULL;
    for (Visit *visit = visit_block(d, call, entry, NULL); visit != NULL;) {
        uint32_t successor = next_successor(d, visit);
        if (successor == 0) {
            visit->following = first;
            first = visit;
            visit = visit->parent;
        } else if (sim_id(d, successor)->call != call->number) {
            visit = visit_block(d, call, successor, visit);
        }
    }
    return first;
}

// ---- Branches

static Array array_at(Decoder *d, uint32_t index) {
    if (index >= d->program->arrays.count) {
        sim_damaged(d, "an id is defined twice");
    }
    return d->program->arrays.items[index];
}

static void set_variable(Decoder *d, Array variable, Value value) {
    if (value.type->rows != variable.count) {
        sim_damaged(d, "a value does not fit its type");
    }
    for (uint32_t i = 0; i < variable.count; i++) {
        sim_copy(d, variable.first + i, value.rows[i]);
    }
}

static void read_variable(Decoder *d, Array variable) {
    if (sim_result_type(d)->rows != variable.count) {
        sim_damaged(d, "a result does not fit its type");
    }
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < variable.count; i++) {
        rows[i] = on_rows(d, OP_MOVE, variable.first + i, 0);
    }
}

// Sets the phis of a successor. Lanes that go elsewhere do not mind, as only it reads them.
static uint32_t edge_to(Decoder *d, const Call *call, uint32_t id) {
    Id *label = sim_id(d, id);
    if (label->call != call->number || label->label >= d->labels.count) {
        sim_damaged(d, "a branch does not lead to a block");
    }
    label->is_reached = true;
    Instruction phi = instruction_at_word(d, label->word);
    for (uint32_t word = label->word;;) {
        word += phi.count;
        phi = instruction_at_word(d, word);
        if (phi.opcode != SpvOpPhi && phi.opcode != SpvOpLine && phi.opcode != SpvOpNoLine &&
            phi.opcode != SpvOpExtInst) {
            return label->label;
        }
        sim_charge(d, phi.count / 8);
        for (uint32_t i = 3; phi.opcode == SpvOpPhi && i + 1 < phi.count; i += 2) {
            if (phi.words[i + 1] == call->block) {
                set_variable(d, array_at(d, sim_id(d, phi.words[2])->phi),
                             sim_value(d, phi.words[i]));
            }
        }
    }
}

static void decode_switch(Decoder *d, const Call *call) {
    Value value = sim_operand(d, 1);
    Number selector = sim_component(d, value, 0);
    uint32_t words = selector.is_wide ? 3 : 2;
    for (uint32_t i = 3; i + words <= d->instruction.count; i += words) {
        uint64_t literal = (uint64_t)word_at(d, i + 1) << 32 | word_at(d, i);
        literal &= low_bits(value.type->scalar.bits);
        Row matches = binary(d, OP_EQUAL, selector, integer(d, selector, literal)).low;
        uint32_t target = edge_to(d, call, word_at(d, i + words - 1));
        uint32_t next = new_label(d);
        end_block(d, matches, target, next);
        begin_block(d, next);
    }
    jump(d, edge_to(d, call, word_at(d, 2)));
}

static void decode_branch(Decoder *d, const Call *call) {
    Row condition = sim_component(d, sim_operand(d, 1), 0).low;
    uint32_t known;
    if (sim_is_constant(d, condition, &known)) {
        jump(d, edge_to(d, call, word_at(d, known != 0 ? 2 : 3)));
        return;
    }
    uint32_t if_true = edge_to(d, call, word_at(d, 2));
    end_block(d, condition, if_true, edge_to(d, call, word_at(d, 3)));
}

static void decode_terminator(Decoder *d, const Call *call) {
    switch (d->instruction.opcode) {
    case SpvOpBranch:
        jump(d, edge_to(d, call, word_at(d, 1)));
        break;
    case SpvOpBranchConditional:
        decode_branch(d, call);
        break;
    case SpvOpSwitch:
        decode_switch(d, call);
        break;
    case SpvOpReturnValue:
        set_variable(d, call->result, sim_operand(d, 1));
        jump(d, call->after);
        break;
    default:
        jump(d, d->instruction.opcode == SpvOpReturn ? call->after : NO_BLOCK);
        break;
    }
}

// ---- Calls

static void inline_function(Decoder *d, uint32_t id, Instruction caller, Call call);

static void decode_call(Decoder *d) {
    uint32_t word = d->word;
    Array result = array_at(d, sim_new_array(d, sim_result_type(d)->rows));
    Call call = {.after = new_label(d), .result = result};
    inline_function(d, word_at(d, 3), d->instruction, call);
    move_to(d, word);
    begin_block(d, call.after);
    read_variable(d, result);
}

static void decode_block(Decoder *d, Call *call, uint32_t id) {
    call->block = id;
    move_to(d, sim_id(d, id)->word);
    begin_block(d, sim_id(d, id)->label);
    for (;;) {
        move_to(d, d->word + d->instruction.count);
        uint32_t opcode = d->instruction.opcode;
        if (is_terminator(opcode)) {
            decode_terminator(d, call);
            return;
        }
        if (opcode == SpvOpPhi) {
            read_variable(d, array_at(d, sim_id(d, word_at(d, 2))->phi));
        } else if (opcode == SpvOpFunctionCall) {
            decode_call(d);
        } else if (opcode != SpvOpLoopMerge && opcode != SpvOpSelectionMerge) {
            sim_decode_instruction(d);
        }
    }
}

// Ends the open block with a jump into the function.
static void inline_function(Decoder *d, uint32_t id, Instruction caller, Call call) {
    Id *function = sim_id(d, id);
    uint32_t word = function->word;
    Instruction instruction = instruction_at_word(d, word);
    if (instruction.opcode != SpvOpFunction || function->call != 0) {
        sim_damaged(d, "a call is recursive, or not to a function");
    }
    if (++d->call_depth > MAX_DEPTH) {
        sim_fail(d, SIM_TOO_LARGE, "calls are nested over %d deep", MAX_DEPTH);
    }
    function->call = 1;
    for (uint32_t argument = 4; instruction.opcode != SpvOpLabel;) {
        word += instruction.count;
        instruction = instruction_at_word(d, word);
        if (instruction.opcode == SpvOpFunctionParameter) {
            sim_id(d, operand(instruction, 2))->value =
                sim_id(d, operand(caller, argument++))->value;
        }
    }
    call.number = ++d->call_count + 1;
    const Visit *visit = order_blocks(d, &call, operand(instruction, 1));
    jump(d, edge_to(d, &call, visit->id));
    for (; visit != NULL; visit = visit->following) {
        if (sim_id(d, visit->id)->is_reached) {
            decode_block(d, &call, visit->id);
        }
    }
    function->call = 0;
    d->call_depth--;
}

void sim_decode_entry_point(Decoder *d, uint32_t function) {
    inline_function(d, function, (Instruction){0}, (Call){.after = NO_BLOCK});
    for (uint32_t i = 0; i < d->program->blocks.count; i++) {
        uint32_t *targets = d->program->blocks.items[i].targets;
        for (int k = 0; k < 2; k++) {
            targets[k] = targets[k] != NO_BLOCK ? d->labels.items[targets[k]] : NO_BLOCK;
        }
    }
}

// ---- All else

static const char *string_named(Decoder *d, uint32_t id) {
    return string_operand(instruction_at_word(d, sim_id(d, id)->word), 2);
}

// Every number is printed from 64 bits.
static void decode_print(Decoder *d) {
    uint32_t count = 0;
    for (uint32_t i = 6; i < d->instruction.count; i++) {
        count = saturate(count + UINT64_C(2) * sim_operand(d, i).type->components);
    }
    Op print = {OP_PRINT, .detail = sim_new_array(d, count)};
    print.site = sim_site(d, (Site){.reason = string_named(d, word_at(d, 5))});
    Row row = array_at(d, print.detail).first;
    for (uint32_t i = 6; i < d->instruction.count; i++) {
        Value value = sim_operand(d, i);
        ScalarKind kind = value.type->scalar.kind;
        for (uint32_t k = 0; k < value.type->components; k++) {
            Number number = sim_widened(d, value, k, kind == SCALAR_SIGNED);
            bool is_single = kind == SCALAR_FLOAT && !number.is_wide;
            number = sim_resize(d, number, true, kind == SCALAR_SIGNED);
            number = is_single ? unary(d, OP_FLOAT_TO_DOUBLE, number) : number;
            sim_copy(d, row++, number.low);
            sim_copy(d, row++, number.high);
        }
    }
    sim_emit(d, &print);
    d->program->is_serial = true;
}

static void decode_extended(Decoder *d) {
    const char *set = string_named(d, word_at(d, 3));
    if (strcmp(set, "GLSL.std.450") == 0) {
        sim_decode_glsl(d);
    } else if (strcmp(set, "NonSemantic.DebugPrintf") == 0) {
        decode_print(d);
    } else if (strncmp(set, "NonSemantic.", strlen("NonSemantic.")) != 0) {
        sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks the instructions of %s", set);
    }
}

// The same as the instruction that it names, whose operands are all constants.
static void decode_specialised(Decoder *d) {
    Instruction outer = d->instruction;
    if (outer.count < 5 || word_at(d, 3) == SpvOpSpecConstantOp) {
        sim_damaged(d, "OpSpecConstantOp names no operation");
    }
    uint32_t *words = sim_scratch(d, outer.count, sizeof *words);
    memcpy(words, outer.words, 3 * sizeof *words);
    memcpy(words + 3, outer.words + 4, (outer.count - 4) * sizeof *words);
    d->instruction = (Instruction){words, outer.count - 1, outer.words[3]};
    if (!sim_decode_value(d) && !sim_decode_arithmetic(d) &&
        (outer.words[3] != SpvOpCooperativeMatrixLengthKHR || !sim_decode_subgroup(d))) {
        sim_damaged(d, "OpSpecConstantOp names an operation that it may not");
    }
    d->instruction = outer;
}

void sim_decode_instruction(Decoder *d) {
    sim_charge(d, d->instruction.count / 4);
    switch (d->instruction.opcode) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpAssumeTrueKHR:
        break;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR:
        decode_extended(d);
        break;
    case SpvOpSpecConstantOp:
        decode_specialised(d);
        break;
    default:
        if (!sim_decode_memory(d) && !sim_decode_value(d) && !sim_decode_arithmetic(d) &&
            !sim_decode_image(d) && !sim_decode_subgroup(d)) {
            sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks the instruction with opcode %u",
                     d->instruction.opcode);
        }
    }
}
