// Types, constants and composites. Taking a composite apart or putting one together only lists
// rows, and costs nothing when the program runs.
#include "decoder.h"

Id *sim_id(Decoder *d, uint32_t id) {
    if (id >= d->module.bound) {
        sim_damaged(d, "an id is past the bound");
    }
    return &d->ids[id];
}

const Type *sim_type(Decoder *d, uint32_t id) {
    const Type *type = sim_id(d, id)->type;
    if (type == NULL) {
        sim_damaged(d, "a type is not defined");
    }
    return type;
}

const Type *sim_result_type(Decoder *d) {
    return sim_type(d, word_at(d, 1));
}

Value sim_value(Decoder *d, uint32_t id) {
    Value value = sim_id(d, id)->value;
    if (value.type == NULL) {
        sim_damaged(d, "a value is not defined");
    }
    return value.pointer != NULL ? sim_address_of(d, value) : value;
}

Value sim_operand(Decoder *d, uint32_t index) {
    return sim_value(d, word_at(d, index));
}

static uint32_t constant_of(Decoder *d, uint32_t id) {
    uint32_t value;
    if (!sim_is_constant(d, sim_component(d, sim_value(d, id), 0).low, &value)) {
        sim_damaged(d, "an operand is not a constant");
    }
    return value;
}

uint32_t sim_constant_operand(Decoder *d, uint32_t index) {
    return constant_of(d, word_at(d, index));
}

Row *sim_new_rows(Decoder *d, const Type *type) {
    if (type->rows > MAX_VALUE_ROWS) {
        sim_fail(d, SIM_TOO_LARGE, "a value has over %d components", MAX_VALUE_ROWS);
    }
    return sim_scratch(d, type->rows, sizeof(Row));
}

Row *sim_result(Decoder *d) {
    const Type *type = sim_result_type(d);
    Row *rows = sim_new_rows(d, type);
    sim_id(d, word_at(d, 2))->value = (Value){.type = type, .rows = rows};
    return rows;
}

void sim_set_result(Decoder *d, Value value) {
    const Type *type = sim_result_type(d);
    if (value.type == NULL || value.type->rows != type->rows) {
        sim_damaged(d, "a result does not fit its type");
    }
    value.type = type;
    sim_id(d, word_at(d, 2))->value = value;
}

Number sim_component(Decoder *d, Value value, uint32_t index) {
    index = value.type->components == 1 ? 0 : index;
    if (index >= value.type->components) {
        sim_damaged(d, "an operand has too few components");
    }
    const Row *rows = value.rows + (size_t)index * scalar_rows(value.type->scalar);
    return value.type->scalar.bits == 64 ? (Number){rows[0], rows[1], true} : one_row(rows[0]);
}

void sim_set_component(Decoder *d, const Type *type, Row *rows, uint32_t index, Number number) {
    if (index >= type->components) {
        sim_damaged(d, "a result has too few components");
    }
    rows += (size_t)index * scalar_rows(type->scalar);
    rows[0] = number.low;
    if (type->scalar.bits == 64) {
        rows[1] = number.high;
    }
}

// ---- Types

static void set_scalar(Type *type, Scalar scalar) {
    type->scalar = scalar;
    type->components = 1;
    type->rows = scalar_rows(scalar);
    type->packed_size = type->packed_alignment = (scalar.bits + 7) / 8;
}

static Scalar number_scalar(Decoder *d) {
    static const struct {
        uint32_t encoding, bits;
        SmallFloat small;
    } encodings[] = {
        {SpvFPEncodingBFloat16KHR, 16, SMALL_BFLOAT16}, {SpvFPEncodingFloat8E4M3EXT, 8, SMALL_E4M3},
        {SpvFPEncodingFloat8E5M2EXT, 8, SMALL_E5M2},    {SpvFPEncodingFloat6E2M3EXT, 6, SMALL_E2M3},
        {SpvFPEncodingFloat6E3M2EXT, 6, SMALL_E3M2},    {SpvFPEncodingFloat4E2M1EXT, 4, SMALL_E2M1},
    };
    uint32_t bits = word_at(d, 2);
    bool is_float = d->instruction.opcode == SpvOpTypeFloat;
    if (is_float && d->instruction.count > 3) {
        for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
            if (encodings[i].encoding == word_at(d, 3) && encodings[i].bits == bits) {
                return (Scalar){SCALAR_FLOAT, bits, encodings[i].small};
            }
        }
        sim_lacks(d, "this encoding of floats");
    }
    if (bits != 16 && bits != 32 && bits != 64 && (bits != 8 || is_float)) {
        sim_damaged(d, "a number has an impossible width");
    }
    ScalarKind kind = is_float ? SCALAR_FLOAT : word_at(d, 3) ? SCALAR_SIGNED : SCALAR_UNSIGNED;
    return (Scalar){kind, bits, SMALL_NONE};
}

static void set_elements(Decoder *d, Type *type, uint32_t count, bool is_numeric) {
    const Type *element = type->element = sim_type(d, word_at(d, 2));
    type->count = count;
    type->rows = saturate((uint64_t)element->rows * count);
    type->packed_size = saturate((uint64_t)element->packed_size * count);
    type->packed_alignment = element->packed_alignment;
    type->depth = element->depth + 1;
    if (is_numeric) {
        if (element->components == 0 || count == 0 || type->rows > MAX_VALUE_ROWS) {
            sim_damaged(d, "a vector or matrix has an impossible shape");
        }
        type->scalar = element->scalar;
        type->components = element->components * count;
    }
}

static void set_members(Decoder *d, Type *type) {
    type->count = type->source->field_count;
    Member *members = sim_scratch(d, type->count, sizeof *members);
    for (uint32_t i = 0; i < type->count; i++) {
        const Type *member = sim_type(d, word_at(d, 2 + i));
        uint32_t packed = saturate(align_up(type->packed_size, member->packed_alignment));
        members[i] = (Member){
            member, {saturate(type->rows * UINT64_C(4)), packed, type->source->fields[i].offset}};
        type->rows = saturate((uint64_t)type->rows + member->rows);
        type->packed_size = saturate((uint64_t)packed + member->packed_size);
        type->packed_alignment = larger(type->packed_alignment, member->packed_alignment);
        type->depth = larger(type->depth, member->depth + 1);
    }
    type->packed_size = saturate(align_up(type->packed_size, type->packed_alignment));
    type->members = members;
}

// Counting along its rows, element e of a matrix belongs to the lane e % size of the subgroup.
static void set_cooperative_matrix(Decoder *d, Type *type) {
    if (sim_constant_operand(d, 3) != SpvScopeSubgroup) {
        sim_lacks(d, "cooperative matrices of any scope but the subgroup");
    }
    type->shape[0] = sim_constant_operand(d, 4);
    type->shape[1] = sim_constant_operand(d, 5);
    uint32_t elements = saturate((uint64_t)type->shape[0] * type->shape[1]);
    uint32_t size = d->program->subgroup_size;
    if (elements == 0 || elements > MAX_VALUE_ROWS || sim_type(d, word_at(d, 2))->components != 1) {
        sim_damaged(d, "a cooperative matrix has an impossible shape");
    }
    set_elements(d, type, (elements + size - 1) / size, true);
}

void sim_declare_type(Decoder *d) {
    Id *id = sim_id(d, word_at(d, 1));
    if (id->type != NULL) { // a pointer that was declared forward, or the module was refused
        id->type->declaration = d->instruction;
        return;
    }
    Type *type = sim_scratch(d, 1, sizeof *type);
    *type = (Type){d->instruction, module_type(&d->module, word_at(d, 1)), .packed_alignment = 1};
    switch (d->instruction.opcode) {
    case SpvOpTypeVoid:
    case SpvOpTypeFunction:
        break;
    case SpvOpTypeBool:
        set_scalar(type, (Scalar){SCALAR_BOOL, 32, SMALL_NONE});
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        set_scalar(type, number_scalar(d));
        break;
    case SpvOpTypePointer:
    case SpvOpTypeForwardPointer:
        set_scalar(type, (Scalar){SCALAR_UNSIGNED, 64, SMALL_NONE});
        break;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        set_elements(d, type, word_at(d, 3) <= 4 ? word_at(d, 3) : 0, true);
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        set_elements(d, type, type->source->length, false);
        break;
    case SpvOpTypeStruct:
        set_members(d, type);
        break;
    case SpvOpTypeCooperativeMatrixKHR:
        set_cooperative_matrix(d, type);
        break;
    case SpvOpTypeImage:
    case SpvOpTypeSampler:
        type->rows = 1; // a handle
        break;
    case SpvOpTypeSampledImage:
        type->rows = 2;
        break;
    default:
        sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks the type with opcode %u",
                 d->instruction.opcode);
    }
    if (type->depth > MAX_DEPTH) {
        sim_fail(d, SIM_TOO_LARGE, "types are nested over %d deep", MAX_DEPTH);
    }
    id->type = type;
}

// ---- Constants and composites

static Row undefined_row(Decoder *d) {
    Site site = {.kind = SIM_UNINITIALISED, .is_declaration = true};
    return sim_input(d, INPUT_CONSTANT, 0, garbage_from(sim_site(d, site)));
}

static void fill_result(Decoder *d, Row row) {
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < sim_result_type(d)->rows; i++) {
        rows[i] = row;
    }
}

static void scalar_constant(Decoder *d) {
    const Type *type = sim_result_type(d);
    uint64_t bits = module_constant(&d->module, word_at(d, 2)).bits & low_bits(type->scalar.bits);
    Number number = integer(d, (Number){.is_wide = true}, bits);
    sim_set_component(d, type, sim_result(d), 0, number);
}

// One constituent alone is repeated: that makes a cooperative matrix, or a replicated composite.
static void construct(Decoder *d) {
    const Type *type = sim_result_type(d);
    Row *rows = sim_new_rows(d, type);
    uint32_t filled = 0;
    for (uint32_t i = 3; filled<type->rows; i += d->instruction.count> 4) {
        Value part = sim_operand(d, i);
        if (part.type->rows > type->rows - filled) {
            sim_damaged(d, "a composite has too many parts");
        }
        sim_charge(d, 1);
        memcpy(rows + filled, part.rows, part.type->rows * sizeof(Row));
        filled += part.type->rows;
    }
    sim_set_result(d, (Value){.type = type, .rows = rows});
}

// Follows the literal indices from operand `at` on. Returns the first row of that part.
static uint32_t find_part(Decoder *d, const Type **type, uint32_t at) {
    uint32_t row = 0;
    for (; at < d->instruction.count; at++) {
        uint32_t index = word_at(d, at);
        if (index >= (*type)->count) {
            sim_damaged(d, "an index is past the end of a composite");
        }
        const Member *members = (*type)->members;
        *type = members != NULL ? members[index].type : (*type)->element;
        row += members != NULL ? members[index].offsets[LAYOUT_ROWS] / 4 : index * (*type)->rows;
    }
    return row;
}

static void extract(Decoder *d) {
    Value part = sim_operand(d, 3);
    part.rows += find_part(d, &part.type, 4);
    sim_set_result(d, part);
}

static void insert(Decoder *d) {
    Value part = sim_operand(d, 3);
    Value whole = sim_operand(d, 4);
    const Type *type = whole.type;
    uint32_t first = find_part(d, &type, 5);
    if (type->rows != part.type->rows) {
        sim_damaged(d, "a part does not fit its composite");
    }
    Row *rows = sim_new_rows(d, whole.type);
    memcpy(rows, whole.rows, whole.type->rows * sizeof(Row));
    memcpy(rows + first, part.rows, type->rows * sizeof(Row));
    sim_set_result(d, (Value){.type = whole.type, .rows = rows});
}

static void shuffle(Decoder *d) {
    Value a = sim_operand(d, 3);
    Value b = sim_operand(d, 4);
    const Type *type = sim_result_type(d);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < type->components; i++) {
        uint32_t index = word_at(d, 5 + i);
        Number number = index == UINT32_MAX ? one_row(undefined_row(d))
                        : index < a.type->components
                            ? sim_component(d, a, index)
                            : sim_component(d, b, index - a.type->components);
        sim_set_component(d, type, rows, i, number);
    }
}

static Row checked_component_index(Decoder *d, Value vector, uint32_t operand_index) {
    Op check = {OP_ADDRESS, 4, 1, 3, .stride = 1, .bound = vector.type->components};
    check.site = sim_site(d, (Site){.variable = "a vector"});
    check.in[IN_INDEX] = sim_index_row(d, sim_operand(d, operand_index));
    sim_emit(d, &check);
    return check.out[0];
}

static void extract_dynamic(Decoder *d) {
    Value vector = sim_operand(d, 3);
    Row index = checked_component_index(d, vector, 4);
    Number result = one_row(0);
    for (uint32_t i = 0; i < vector.type->components; i++) {
        result = sim_select(d, with_constant(d, OP_EQUAL, index, i), sim_component(d, vector, i),
                            result);
    }
    sim_set_component(d, sim_result_type(d), sim_result(d), 0, result);
}

static void insert_dynamic(Decoder *d) {
    Value vector = sim_operand(d, 3);
    Number part = sim_component(d, sim_operand(d, 4), 0);
    Row index = checked_component_index(d, vector, 5);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < vector.type->components; i++) {
        Number number =
            sim_select(d, with_constant(d, OP_EQUAL, index, i), part, sim_component(d, vector, i));
        sim_set_component(d, sim_result_type(d), rows, i, number);
    }
}

static void transpose(Decoder *d) {
    Value matrix = sim_operand(d, 3);
    const Type *type = sim_result_type(d);
    uint32_t height = larger(matrix.type->count, 1);
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < type->components; i++) {
        Number number = sim_component(d, matrix, i % height * type->count + i / height);
        sim_set_component(d, type, rows, i, number);
    }
}

static void select_parts(Decoder *d) {
    Value condition = sim_operand(d, 3);
    Value a = sim_operand(d, 4);
    Value b = sim_operand(d, 5);
    if (a.type->rows != b.type->rows) {
        sim_damaged(d, "the two sides of a selection differ");
    }
    Row *rows = sim_new_rows(d, a.type);
    for (uint32_t i = 0; i < a.type->rows; i++) {
        Row test = sim_component(d, condition, i / scalar_rows(a.type->scalar)).low;
        rows[i] = select_row(d, test, a.rows[i], b.rows[i]);
    }
    sim_set_result(d, (Value){.type = a.type, .rows = rows});
}

static void bitcast(Decoder *d) {
    Value from = sim_operand(d, 3);
    const Type *type = sim_result_type(d);
    uint32_t from_bits = smaller(from.type->scalar.bits, 32); // in each row
    uint32_t to_bits = smaller(type->scalar.bits, 32);
    if (type->components == 0 || from.type->rows * from_bits != type->rows * to_bits) {
        sim_damaged(d, "a bit cast changes the size");
    }
    Row *rows = sim_result(d);
    uint32_t step = smaller(from_bits, to_bits);
    for (uint32_t bit = 0; bit < type->rows * to_bits; bit += step) {
        Row piece = with_constant(d, OP_SHR, from.rows[bit / from_bits], bit % from_bits);
        // A narrow number's upper bits are zero already, but the mask shows that they are sound.
        if (bit % from_bits + step < from_bits || step < to_bits) {
            piece = with_constant(d, OP_AND, piece, (uint32_t)low_bits(step));
        }
        piece = with_constant(d, OP_SHL, piece, bit % to_bits);
        rows[bit / to_bits] = on_rows(d, OP_OR, rows[bit / to_bits], piece);
    }
}

bool sim_decode_value(Decoder *d) {
    switch (d->instruction.opcode) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant:
        scalar_constant(d);
        return true;
    case SpvOpConstantNull:
        // That of a large shared array only says that it starts as zeros.
        if (sim_result_type(d)->rows <= MAX_VALUE_ROWS) {
            fill_result(d, 0);
        }
        return true;
    case SpvOpUndef:
        fill_result(d, undefined_row(d));
        return true;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
    case SpvOpCompositeConstructReplicateEXT:
        construct(d);
        return true;
    case SpvOpCompositeExtract:
        extract(d);
        return true;
    case SpvOpCompositeInsert:
        insert(d);
        return true;
    case SpvOpVectorShuffle:
        shuffle(d);
        return true;
    case SpvOpVectorExtractDynamic:
        extract_dynamic(d);
        return true;
    case SpvOpVectorInsertDynamic:
        insert_dynamic(d);
        return true;
    case SpvOpTranspose:
        transpose(d);
        return true;
    case SpvOpSelect:
        select_parts(d);
        return true;
    case SpvOpBitcast:
        bitcast(d);
        return true;
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpExpectKHR:
        sim_set_result(d, sim_id(d, word_at(d, 3))->value);
        return true;
    default:
        return false;
    }
}
