// Folds constants: every integer and boolean operation that OpSpecConstantOp allows in a shader, on
// scalars and composites. What SPIR-V leaves undefined, such as a division by zero, is not known.
// Neither are the two conversions between floats, on which no length or size can depend.
#include "module.h"

// Longer composites are tables of data. Copying one for each operation on it would take time and
// memory that grow with the square of the module's size, so such a result is not known.
enum { MAX_COMPUTED_PARTS = 1024, MAX_INSERT_DEPTH = 8 };

static const SpirvConstant unknown = {0};

typedef struct Folder {
    const SpirvModule *module;
    Instruction declaration;
    const SpirvType *type; // of the result
    bool out_of_memory;
} Folder;

// An operand of a scalar operation.
typedef struct Number {
    uint64_t bits;
    int64_t value; // sign-extended
    unsigned width;
} Number;

static unsigned bit_width(const SpirvType *type) {
    uint32_t size = spvgen_scalar_size(type->scalar);
    return size != 0 ? size * 8 : 64;
}

static SpirvConstant scalar_of(const SpirvType *type, uint64_t bits) {
    return (SpirvConstant){.known = true, .bits = bits & UINT64_MAX >> (64 - bit_width(type))};
}

static Number number_of(const SpirvType *type, uint64_t bits) {
    uint64_t sign = UINT64_C(1) << (bit_width(type) - 1);
    return (Number){bits, (int64_t)((bits ^ sign) - sign), bit_width(type)};
}

static SpirvConstant part_of(SpirvConstant whole, uint32_t index) {
    return whole.is_null ? whole : index < whole.part_count ? whole.parts[index] : unknown;
}

// Sets `whole` to a composite of `count` parts, and returns them to be filled in; or NULL.
static SpirvConstant *new_parts(Folder *folder, uint32_t count, SpirvConstant *whole) {
    const SpirvModule *module = folder->module;
    SpirvConstant *parts = module->allocate(module->allocator, ((size_t)count + 1) * sizeof *parts);
    folder->out_of_memory |= parts == NULL;
    *whole = parts != NULL ? (SpirvConstant){.known = true, .parts = parts, .part_count = count}
                           : unknown;
    return parts;
}

static uint32_t part_count_of(const SpirvType *type) {
    uint32_t count = type_is_array(type)    ? type->length
                     : type->fields != NULL ? type->field_count
                     : type->columns > 1    ? type->columns
                                            : type->components;
    return count <= MAX_COMPUTED_PARTS ? count : 0;
}

static bool divide(uint32_t opcode, Number a, Number b, uint64_t *result) {
    if (b.bits == 0) {
        return false;
    }
    if (opcode == SpvOpUDiv || opcode == SpvOpUMod) {
        *result = opcode == SpvOpUDiv ? a.bits / b.bits : a.bits % b.bits;
        return true;
    }
    if (b.value == -1 && a.bits == UINT64_C(1) << (a.width - 1)) {
        return false; // the quotient overflows
    }
    int64_t remainder = a.value % b.value;
    // OpSMod takes the divisor's sign, and OpSRem the dividend's.
    if (opcode == SpvOpSMod && remainder != 0 && (remainder < 0) != (b.value < 0)) {
        remainder += b.value;
    }
    *result = (uint64_t)(opcode == SpvOpSDiv ? a.value / b.value : remainder);
    return true;
}

static bool shift(uint32_t opcode, Number a, Number b, uint64_t *result) {
    if (b.bits >= a.width) {
        return false;
    }
    if (opcode == SpvOpShiftLeftLogical) {
        *result = a.bits << b.bits;
    } else if (opcode == SpvOpShiftRightArithmetic && a.value < 0) {
        *result = ~(~(uint64_t)a.value >> b.bits);
    } else {
        *result = a.bits >> b.bits;
    }
    return true;
}

static bool is_unary(uint32_t opcode) {
    return opcode == SpvOpSConvert || opcode == SpvOpUConvert || opcode == SpvOpSNegate ||
           opcode == SpvOpNot || opcode == SpvOpLogicalNot;
}

static bool compute(uint32_t opcode, Number a, Number b, uint64_t *result) {
    // clang-format off
    switch (opcode) {
    case SpvOpUDiv: case SpvOpUMod: case SpvOpSDiv: case SpvOpSRem: case SpvOpSMod:
        return divide(opcode, a, b, result);
    case SpvOpShiftLeftLogical: case SpvOpShiftRightLogical: case SpvOpShiftRightArithmetic:
        return shift(opcode, a, b, result);
    case SpvOpUConvert:                             *result = a.bits;             return true;
    case SpvOpSConvert:                             *result = (uint64_t)a.value;  return true;
    case SpvOpSNegate:                              *result = 0 - a.bits;         return true;
    case SpvOpNot:                                  *result = ~a.bits;            return true;
    case SpvOpLogicalNot:                           *result = a.bits == 0;        return true;
    case SpvOpIAdd:                                 *result = a.bits + b.bits;    return true;
    case SpvOpISub:                                 *result = a.bits - b.bits;    return true;
    case SpvOpIMul:                                 *result = a.bits * b.bits;    return true;
    case SpvOpBitwiseOr: case SpvOpLogicalOr:       *result = a.bits | b.bits;    return true;
    case SpvOpBitwiseAnd: case SpvOpLogicalAnd:     *result = a.bits & b.bits;    return true;
    case SpvOpBitwiseXor:                           *result = a.bits ^ b.bits;    return true;
    case SpvOpIEqual: case SpvOpLogicalEqual:       *result = a.bits == b.bits;   return true;
    case SpvOpINotEqual: case SpvOpLogicalNotEqual: *result = a.bits != b.bits;   return true;
    case SpvOpULessThan:                            *result = a.bits < b.bits;    return true;
    case SpvOpULessThanEqual:                       *result = a.bits <= b.bits;   return true;
    case SpvOpUGreaterThan:                         *result = a.bits > b.bits;    return true;
    case SpvOpUGreaterThanEqual:                    *result = a.bits >= b.bits;   return true;
    case SpvOpSLessThan:                            *result = a.value < b.value;  return true;
    case SpvOpSLessThanEqual:                       *result = a.value <= b.value; return true;
    case SpvOpSGreaterThan:                         *result = a.value > b.value;  return true;
    case SpvOpSGreaterThanEqual:                    *result = a.value >= b.value; return true;
    default:                                                                      return false;
    }
    // clang-format on
}

static SpirvConstant argument(const Folder *folder, uint32_t index) {
    return module_constant(folder->module, operand(folder->declaration, 4 + index));
}

static const SpirvType *argument_type(const Folder *folder, uint32_t index) {
    return module_type(folder->module, operand(folder->declaration, 4 + index));
}

static SpirvConstant operate(const Folder *folder, SpirvConstant a, SpirvConstant b,
                             SpirvConstant c) {
    uint32_t opcode = operand(folder->declaration, 3);
    if (opcode == SpvOpSelect) {
        return !a.known ? unknown : a.bits != 0 ? b : c;
    }
    // The other side does not matter in `false && x` and `true || x`, which guard divisions.
    if (opcode == SpvOpLogicalAnd || opcode == SpvOpLogicalOr) {
        uint64_t decisive = opcode == SpvOpLogicalOr;
        if ((a.known && a.bits == decisive) || (b.known && b.bits == decisive)) {
            return scalar_of(folder->type, decisive);
        }
    }
    uint64_t bits = 0;
    bool known = a.known && (b.known || is_unary(opcode)) &&
                 compute(opcode, number_of(argument_type(folder, 0), a.bits),
                         number_of(argument_type(folder, 1), b.bits), &bits);
    return known ? scalar_of(folder->type, bits) : unknown;
}

static SpirvConstant operate_on_each(Folder *folder) {
    SpirvConstant a = argument(folder, 0);
    SpirvConstant b = argument(folder, 1);
    SpirvConstant c = argument(folder, 2);
    if (argument_type(folder, 0)->components <= 1) {
        return operate(folder, a, b, c);
    }
    SpirvConstant result;
    SpirvConstant *parts = new_parts(folder, part_count_of(folder->type), &result);
    for (uint32_t i = 0; i < result.part_count; i++) {
        parts[i] = operate(folder, part_of(a, i), part_of(b, i), part_of(c, i));
    }
    return result;
}

static SpirvConstant extract(const Folder *folder) {
    SpirvConstant result = argument(folder, 0);
    for (uint32_t i = 5; i < folder->declaration.count; i++) {
        result = part_of(result, folder->declaration.words[i]);
    }
    return result;
}

// A copy of `whole`, in which the part that the operands from `at` on lead to is replaced.
static SpirvConstant insert(Folder *folder, SpirvConstant whole, const SpirvType *type,
                            uint32_t at) {
    if (at >= folder->declaration.count) {
        return argument(folder, 0);
    }
    uint32_t index = folder->declaration.words[at];
    SpirvConstant result;
    SpirvConstant *parts = new_parts(folder, part_count_of(type), &result);
    for (uint32_t i = 0; i < result.part_count; i++) {
        parts[i] = part_of(whole, i);
    }
    if (index < result.part_count) {
        const SpirvType *inner = type->fields != NULL
                                     ? type->fields[index].type
                                     : module_type(folder->module, operand(type->declaration, 2));
        parts[index] = insert(folder, parts[index], inner, at + 1);
    }
    return result;
}

static SpirvConstant shuffle(Folder *folder) {
    uint32_t first_count = argument_type(folder, 0)->components;
    SpirvConstant result;
    SpirvConstant *parts = new_parts(folder, part_count_of(folder->type), &result);
    for (uint32_t i = 0; i < result.part_count; i++) {
        uint32_t index = operand(folder->declaration, 6 + i);
        parts[i] = index < first_count   ? part_of(argument(folder, 0), index)
                   : index == UINT32_MAX ? unknown
                                         : part_of(argument(folder, 1), index - first_count);
    }
    return result;
}

static SpirvConstant fold_operation(Folder *folder) {
    switch (operand(folder->declaration, 3)) {
    case SpvOpCompositeExtract:
        return extract(folder);
    case SpvOpCompositeInsert:
        return folder->declaration.count <= 6 + MAX_INSERT_DEPTH
                   ? insert(folder, argument(folder, 1), folder->type, 6)
                   : unknown;
    case SpvOpVectorShuffle:
        return shuffle(folder);
    default:
        return operate_on_each(folder);
    }
}

static SpirvConstant composite(Folder *folder, bool repeats_one) {
    Instruction declaration = folder->declaration;
    uint32_t listed = declaration.count > 3 ? declaration.count - 3 : 0;
    SpirvConstant result;
    SpirvConstant *parts =
        new_parts(folder, repeats_one ? part_count_of(folder->type) : listed, &result);
    for (uint32_t i = 0; i < result.part_count; i++) {
        parts[i] = module_constant(folder->module, operand(declaration, repeats_one ? 3 : 3 + i));
    }
    return result;
}

static SpirvConstant specialised(const Folder *folder, uint64_t bits) {
    const SpirvModule *module = folder->module;
    uint32_t id = 0;
    if (module_decoration(module, operand(folder->declaration, 2), SpvDecorationSpecId, &id)) {
        for (size_t i = 0; i < module->specialisation_count; i++) {
            bits = module->specialisations[i].id == id ? module->specialisations[i].bits : bits;
        }
    }
    return scalar_of(folder->type, folder->type->scalar == SPVGEN_SCALAR_BOOL ? bits != 0 : bits);
}

static SpirvConstant fold(Folder *folder) {
    Instruction declaration = folder->declaration;
    uint64_t literal = (uint64_t)operand(declaration, 4) << 32 | operand(declaration, 3);
    switch (declaration.opcode) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
        return scalar_of(folder->type, declaration.opcode == SpvOpConstantTrue);
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
        return specialised(folder, declaration.opcode == SpvOpSpecConstantTrue);
    case SpvOpConstant:
        return scalar_of(folder->type, literal);
    case SpvOpSpecConstant:
        return specialised(folder, literal);
    case SpvOpConstantNull:
        return (SpirvConstant){.known = true, .is_null = true};
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        return composite(folder, false);
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
        return composite(folder, true);
    default:
        return fold_operation(folder);
    }
}

const SpirvConstant *spvk_fold_constant(const SpirvModule *module, Instruction declaration) {
    Folder folder = {module, declaration, module_type(module, operand(declaration, 1)), false};
    SpirvConstant *constant = module->allocate(module->allocator, sizeof *constant);
    if (constant != NULL) {
        *constant = fold(&folder);
    }
    return folder.out_of_memory ? NULL : constant;
}
