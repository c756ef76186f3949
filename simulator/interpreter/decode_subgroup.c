// What invocations do together: barriers, subgroup operations and cooperative matrices. All of the
// subgroup operations are made of three: a shuffle, a ballot and a reduction.
#include "decoder.h"

enum { FIRST_ARGUMENT = 4 }; // after the scope

Row sim_subgroup_lane(Decoder *d) {
    return with_constant(d, OP_AND, sim_input(d, INPUT_LOCAL_INDEX, 0, 0),
                         d->program->subgroup_size - 1);
}

Row sim_lanes_below(Decoder *d, Row lane, uint32_t word) {
    if (word * 32 >= d->program->subgroup_size) {
        return 0;
    }
    Row count = with_constant(d, OP_SUB, with_constant(d, OP_UMAX, lane, word * 32), word * 32);
    Row some = with_constant(d, OP_SUB, on_rows(d, OP_SHL, constant(d, 1), count), 1);
    return select_row(d, with_constant(d, OP_ULESS, count, 32), some, constant(d, UINT32_MAX));
}

static Row row_operand(Decoder *d, uint32_t index) {
    return sim_index_row(d, sim_operand(d, index));
}

static void set_row_result(Decoder *d, Row row) {
    sim_set_component(d, sim_result_type(d), sim_result(d), 0, one_row(row));
}

// ---- Reductions

static Number reduce(Decoder *d, OpCode code, Number value, Number identity, uint32_t operation,
                     uint32_t cluster) {
    Op op = {OP_REDUCE,
             value.is_wide ? 8 : 4,
             value.is_wide ? 2 : 1,
             4,
             .in = {value.low, value.high, identity.low, identity.high},
             .offset = operation,
             .bound = cluster,
             .detail = code};
    sim_emit(d, &op);
    return (Number){op.out[0], op.out[1], value.is_wide};
}

static Row reduce_row(Decoder *d, OpCode code, Row row) {
    return reduce(d, code, one_row(row), one_row(0), SpvGroupOperationReduce,
                  d->program->subgroup_size)
        .low;
}

static Number identity_of(Decoder *d, OpCode code, Scalar scalar, Number like) {
    switch (code) {
    case OP_MUL:
        return integer(d, like, 1);
    case OP_FMUL:
        return real(d, like, 1);
    case OP_FMIN:
    case OP_FMAX:
        return real(d, like, code == OP_FMIN ? HUGE_VAL : -HUGE_VAL);
    case OP_SMIN:
        return integer(d, like, low_bits(scalar.bits - 1));
    case OP_SMAX:
        return integer(d, like, ~low_bits(scalar.bits - 1));
    case OP_UMIN:
    case OP_AND:
        return integer(d, like, scalar.kind == SCALAR_BOOL ? 1 : UINT64_MAX);
    default:
        return integer(d, like, 0);
    }
}

// A cluster larger than the subgroup has no defined result, as happens on a GPU with small ones.
static uint32_t cluster_size(Decoder *d, uint32_t index, Row *too_large) {
    uint32_t size = d->program->subgroup_size;
    uint32_t cluster = index < d->instruction.count ? sim_constant_operand(d, index) : size;
    bool fits = cluster <= size && count_bits(cluster) == 1;
    *too_large = constant(d, !fits);
    return fits ? cluster : size;
}

static const char cluster_reason[] = "a cluster is larger than the subgroup";

static void arithmetic(Decoder *d) {
    static const OpCode codes[] = {OP_ADD,  OP_FADD, OP_MUL,  OP_FMUL, OP_SMIN, OP_UMIN,
                                   OP_FMIN, OP_SMAX, OP_UMAX, OP_FMAX, OP_AND,  OP_OR,
                                   OP_XOR,  OP_AND,  OP_OR,   OP_XOR};
    OpCode code = codes[d->instruction.opcode - SpvOpGroupNonUniformIAdd];
    Value value = sim_operand(d, FIRST_ARGUMENT + 1);
    Row too_large;
    uint32_t cluster = cluster_size(d, FIRST_ARGUMENT + 2, &too_large);
    const Type *type = sim_result_type(d);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < type->components; i++) {
        Number part = sim_widened(d, value, i, code == OP_SMIN || code == OP_SMAX);
        part = reduce(d, code, part, identity_of(d, code, type->scalar, part),
                      word_at(d, FIRST_ARGUMENT), cluster);
        part = sim_undefined_if(d, too_large, part, cluster_reason);
        sim_set_component(d, type, rows, i, sim_narrow(d, type->scalar, part));
    }
}

// ---- Shuffles

static Row first_active_lane(Decoder *d) {
    return reduce_row(d, OP_UMIN, sim_subgroup_lane(d));
}

static Value shuffle(Decoder *d, Row source) {
    Value value = sim_operand(d, FIRST_ARGUMENT);
    Site site = {
        .kind = SIM_UNDEFINED,
        .reason = "a shuffle or broadcast reads a lane that is inactive or outside the subgroup"};
    Op start = {OP_SHUFFLE, 4, 1, 2, sim_site(d, site), .in = {0, source}};
    Row *rows = sim_new_rows(d, value.type);
    for (uint32_t i = 0; i < value.type->rows; i++) {
        Op op = start;
        op.in[0] = value.rows[i];
        sim_emit(d, &op);
        rows[i] = op.out[0];
    }
    return (Value){.type = value.type, .rows = rows};
}

static Row source_lane(Decoder *d) {
    if (d->instruction.opcode == SpvOpGroupNonUniformBroadcastFirst) {
        return first_active_lane(d);
    }
    Row lane = sim_subgroup_lane(d);
    Row given = row_operand(d, FIRST_ARGUMENT + 1);
    switch (d->instruction.opcode) {
    case SpvOpGroupNonUniformShuffleXor:
        return on_rows(d, OP_XOR, lane, given);
    case SpvOpGroupNonUniformShuffleUp:
        return on_rows(d, OP_SUB, lane, with_constant(d, OP_UMIN, given, SIM_MAX_SUBGROUP_SIZE));
    case SpvOpGroupNonUniformShuffleDown:
        return on_rows(d, OP_UADD_SATURATED, lane, given);
    case SpvOpGroupNonUniformQuadBroadcast:
        return select_row(d, with_constant(d, OP_ULESS, given, 4),
                          on_rows(d, OP_OR, with_constant(d, OP_AND, lane, ~3U), given),
                          constant(d, UINT32_MAX));
    case SpvOpGroupNonUniformQuadSwap:
        return on_rows(d, OP_XOR, lane, with_constant(d, OP_ADD, given, 1));
    case SpvOpGroupNonUniformRotateKHR: {
        Row too_large;
        uint32_t last = cluster_size(d, FIRST_ARGUMENT + 2, &too_large) - 1;
        Row source = on_rows(d, OP_OR, with_constant(d, OP_AND, lane, ~last),
                             with_constant(d, OP_AND, on_rows(d, OP_ADD, lane, given), last));
        return sim_undefined_if(d, too_large, one_row(source), cluster_reason).low;
    }
    default:
        return given;
    }
}

static Row all_equal(Decoder *d) {
    Value value = sim_operand(d, FIRST_ARGUMENT);
    Value first = shuffle(d, first_active_lane(d));
    OpCode code = value.type->scalar.kind == SCALAR_FLOAT ? OP_FEQUAL : OP_EQUAL;
    Row equal = constant(d, 1);
    for (uint32_t i = 0; i < value.type->components; i++) {
        Number same =
            binary(d, code, sim_widened(d, value, i, false), sim_widened(d, first, i, false));
        equal = on_rows(d, OP_AND, equal, same.low);
    }
    return reduce_row(d, OP_AND, equal);
}

// ---- Ballots

static void ballot(Decoder *d) {
    Op op = {OP_BALLOT, 4, 4, 1, .in = {row_operand(d, FIRST_ARGUMENT)}};
    sim_emit(d, &op);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < 4; i++) {
        sim_set_component(d, sim_result_type(d), rows, i, one_row(op.out[i]));
    }
}

static Row ballot_bit(Decoder *d, Row lane) {
    Value words = sim_operand(d, FIRST_ARGUMENT);
    Row word = sim_component(d, words, 0).low;
    for (uint32_t i = 1; i < 4; i++) {
        word = select_row(d, with_constant(d, OP_ULESS, lane, 32 * i), word,
                          sim_component(d, words, i).low);
    }
    Number bit = one_row(with_constant(d, OP_AND, on_rows(d, OP_SHR, word, lane), 1));
    Row is_outside = on_rows(d, OP_UAT_MOST, constant(d, d->program->subgroup_size), lane);
    return sim_undefined_if(d, is_outside, bit, "a bit of a ballot is outside the subgroup").low;
}

static Row ballot_word(Decoder *d, uint32_t operand_index, Row limit, uint32_t i) {
    Row word = sim_component(d, sim_operand(d, operand_index), i).low;
    return on_rows(d, OP_AND, word, sim_lanes_below(d, limit, i));
}

static Row ballot_count(Decoder *d) {
    uint32_t operation = word_at(d, FIRST_ARGUMENT);
    Row limit = operation == SpvGroupOperationReduce
                    ? constant(d, d->program->subgroup_size)
                    : with_constant(d, OP_ADD, sim_subgroup_lane(d),
                                    operation == SpvGroupOperationInclusiveScan);
    Row count = 0;
    for (uint32_t i = 0; i < 4; i++) {
        count = on_rows(d, OP_ADD, count,
                        on_rows(d, OP_COUNT_BITS, ballot_word(d, FIRST_ARGUMENT + 1, limit, i), 0));
    }
    return count;
}

static Row ballot_find(Decoder *d, bool lowest) {
    Row found = constant(d, UINT32_MAX);
    for (uint32_t k = 0; k < 4; k++) { // the word that counts comes last
        uint32_t i = lowest ? 3 - k : k;
        Row word = ballot_word(d, FIRST_ARGUMENT, constant(d, d->program->subgroup_size), i);
        word = lowest ? on_rows(d, OP_AND, word, on_rows(d, OP_SUB, 0, word)) : word;
        Row bit = with_constant(d, OP_ADD, on_rows(d, OP_HIGHEST_BIT, word, 0), 32 * i);
        found = select_row(d, with_constant(d, OP_EQUAL, word, 0), found, bit);
    }
    return sim_undefined_if(d, with_constant(d, OP_EQUAL, found, UINT32_MAX), one_row(found),
                            "a bit is sought in an empty ballot")
        .low;
}

// ---- Cooperative matrices

static const Type *matrix_type(Decoder *d, const Type *type) {
    if (type->shape[0] == 0) {
        sim_damaged(d, "an operand is not a cooperative matrix");
    }
    return type;
}

// Where each lane's element in `slot` lies. `at` is the operand with the layout, before the stride.
static Pointer matrix_element(Decoder *d, Pointer pointer, const Type *type, uint32_t slot,
                              uint32_t at) {
    enum { ROW_MAJOR, COLUMN_MAJOR };
    uint32_t layout = sim_constant_operand(d, at);
    if (layout > COLUMN_MAJOR || pointer.space == SPACE_LOCAL) {
        sim_lacks(d, "this layout of cooperative matrices");
    }
    Row element = with_constant(d, OP_ADD, sim_subgroup_lane(d), slot * d->program->subgroup_size);
    Row row = with_constant(d, OP_UDIV, element, type->shape[1]);
    Row column = on_rows(d, OP_SUB, element, with_constant(d, OP_MUL, row, type->shape[1]));
    Row stride = at + 1 < d->instruction.count ? row_operand(d, at + 1) : 0;
    stride = with_constant(d, OP_MUL, stride, pointer.type->packed_size);
    Row along =
        with_constant(d, OP_MUL, layout == ROW_MAJOR ? column : row, type->element->packed_size);
    pointer.base =
        on_rows(d, OP_ADD, on_rows(d, OP_MUL, layout == ROW_MAJOR ? row : column, stride), along);
    uint32_t elements = type->shape[0] * type->shape[1];
    if ((slot + 1) * d->program->subgroup_size > elements) {
        pointer.base = select_row(d, with_constant(d, OP_ULESS, element, elements), pointer.base,
                                  constant(d, NO_OFFSET));
    }
    pointer.type = type->element;
    return pointer;
}

static void load_matrix(Decoder *d) {
    const Type *type = matrix_type(d, sim_result_type(d));
    Pointer pointer = sim_pointer(d, word_at(d, 3));
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < type->count; i++) {
        sim_load_from(d, matrix_element(d, pointer, type, i, 4),
                      rows + (size_t)i * type->element->rows);
    }
}

static void store_matrix(Decoder *d) {
    Value matrix = sim_operand(d, 2);
    const Type *type = matrix_type(d, matrix.type);
    Pointer pointer = sim_pointer(d, word_at(d, 1));
    for (uint32_t i = 0; i < type->count; i++) {
        Value element = {.type = type->element,
                         .rows = matrix.rows + (size_t)i * type->element->rows};
        sim_store_to(d, matrix_element(d, pointer, type, i, 3), element);
    }
}

static void multiply_matrices(Decoder *d) {
    Value operands[3] = {sim_operand(d, 3), sim_operand(d, 4), sim_operand(d, 5)};
    const Type *a = matrix_type(d, operands[0].type);
    const Type *b = matrix_type(d, operands[1].type);
    const Type *c = matrix_type(d, operands[2].type);
    const Type *type = sim_result_type(d);
    if (a->shape[1] != b->shape[0] || a->shape[0] != c->shape[0] || b->shape[1] != c->shape[1] ||
        type->components != c->components) {
        sim_damaged(d, "the shapes of cooperative matrices do not fit");
    }
    uint32_t flags = word_at(d, 6); // a bit for each signed operand, in order
    bool saturates = flags & SpvCooperativeMatrixOperandsSaturatingAccumulationKHRMask;
    if (a->scalar.bits == 64 || b->scalar.bits == 64 || c->scalar.bits == 64 ||
        (saturates && type->scalar.bits != 32)) {
        sim_lacks(d, "products of cooperative matrices of 64 bits, or that saturate below 32");
    }
    ProductKind kind = type->scalar.kind == SCALAR_FLOAT ? PRODUCT_FLOAT
                       : !saturates                      ? PRODUCT_WRAPPING
                       : flags & SpvCooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask
                           ? PRODUCT_SIGNED
                           : PRODUCT_UNSIGNED;
    Op op = {OP_MATRIX_PRODUCT, (uint8_t)kind, .offset = c->shape[0], .stride = c->shape[1],
             .bound = a->shape[1]};
    op.detail = sim_new_array(d, a->count + b->count + c->count);
    op.site =
        sim_site(d, (Site){.kind = SIM_UNDEFINED,
                           .reason = "only part of a subgroup multiplies cooperative matrices"});
    Row row = d->program->arrays.items[op.detail].first;
    for (uint32_t k = 0; k < 3; k++) {
        for (uint32_t i = 0; i < operands[k].type->count; i++) {
            sim_copy(d, row++, sim_widened(d, operands[k], i, flags >> k & 1).low);
        }
    }
    sim_emit(d, &op);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < c->count; i++) {
        Number element = unary(d, OP_MOVE, one_row(row - c->count + i));
        sim_set_component(d, type, rows, i, sim_narrow(d, type->scalar, element));
    }
}

bool sim_decode_subgroup(Decoder *d) {
    uint32_t opcode = d->instruction.opcode;
    switch (opcode) {
    case SpvOpControlBarrier: {
        bool is_subgroup = sim_constant_operand(d, 1) == SpvScopeSubgroup;
        sim_emit(d, &(Op){.code = is_subgroup ? OP_SUBGROUP_BARRIER : OP_WORKGROUP_BARRIER});
        return true;
    }
    case SpvOpMemoryBarrier:
        sim_emit(d, &(Op){.code = OP_FENCE});
        return true;
    case SpvOpGroupNonUniformElect:
        set_row_result(d, on_rows(d, OP_EQUAL, first_active_lane(d), sim_subgroup_lane(d)));
        return true;
    case SpvOpGroupNonUniformAll:
    case SpvOpGroupNonUniformAny:
        set_row_result(d, reduce_row(d, opcode == SpvOpGroupNonUniformAll ? OP_AND : OP_OR,
                                     row_operand(d, FIRST_ARGUMENT)));
        return true;
    case SpvOpGroupNonUniformAllEqual:
        set_row_result(d, all_equal(d));
        return true;
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpGroupNonUniformShuffle:
    case SpvOpGroupNonUniformShuffleXor:
    case SpvOpGroupNonUniformShuffleUp:
    case SpvOpGroupNonUniformShuffleDown:
    case SpvOpGroupNonUniformQuadBroadcast:
    case SpvOpGroupNonUniformQuadSwap:
    case SpvOpGroupNonUniformRotateKHR:
        sim_set_result(d, shuffle(d, source_lane(d)));
        return true;
    case SpvOpGroupNonUniformBallot:
        ballot(d);
        return true;
    case SpvOpGroupNonUniformInverseBallot:
        set_row_result(d, ballot_bit(d, sim_subgroup_lane(d)));
        return true;
    case SpvOpGroupNonUniformBallotBitExtract:
        set_row_result(d, ballot_bit(d, row_operand(d, FIRST_ARGUMENT + 1)));
        return true;
    case SpvOpGroupNonUniformBallotBitCount:
        set_row_result(d, ballot_count(d));
        return true;
    case SpvOpGroupNonUniformBallotFindLSB:
    case SpvOpGroupNonUniformBallotFindMSB:
        set_row_result(d, ballot_find(d, opcode == SpvOpGroupNonUniformBallotFindLSB));
        return true;
    case SpvOpCooperativeMatrixLengthKHR:
        set_row_result(d, constant(d, sim_type(d, word_at(d, 3))->count));
        return true;
    case SpvOpCooperativeMatrixLoadKHR:
        load_matrix(d);
        return true;
    case SpvOpCooperativeMatrixStoreKHR:
        store_matrix(d);
        return true;
    case SpvOpCooperativeMatrixMulAddKHR:
        multiply_matrices(d);
        return true;
    default:
        if (opcode < SpvOpGroupNonUniformIAdd || opcode > SpvOpGroupNonUniformLogicalXor) {
            return false;
        }
        arithmetic(d);
        return true;
    }
}
