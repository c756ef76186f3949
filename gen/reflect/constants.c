// Folds the integer expressions that give array lengths and workgroup sizes.
#include "reflect/module.h"

static unsigned bit_width(const Type *type) {
    uint32_t size = spvgen_scalar_size(type->scalar);
    return size != 0 ? size * 8 : 64;
}

static uint64_t unsigned_value(const Module *module, uint32_t id) {
    return module_node(module, id)->value;
}

static int64_t signed_value(const Module *module, uint32_t id) {
    uint64_t sign = UINT64_C(1) << (bit_width(module_type(module, id)) - 1);
    return (int64_t)((unsigned_value(module, id) ^ sign) - sign);
}

static uint64_t fold_signed(uint32_t opcode, int64_t a, int64_t b) {
    bool has_remainder = b != 0 && b != -1;
    int64_t remainder = has_remainder ? a % b : 0;
    switch (opcode) {
    case SpvOpSConvert:
        return (uint64_t)a;
    case SpvOpSDiv:
        return has_remainder ? (uint64_t)(a / b) : (uint64_t)a * (uint64_t)b;
    case SpvOpSRem:
        return (uint64_t)remainder;
    case SpvOpSMod:
        return (uint64_t)(remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder);
    case SpvOpShiftRightArithmetic:
        return a < 0 ? ~(~(uint64_t)a >> ((uint64_t)b & 63)) : (uint64_t)a >> ((uint64_t)b & 63);
    case SpvOpSLessThan:
        return a < b;
    case SpvOpSLessThanEqual:
        return a <= b;
    case SpvOpSGreaterThan:
        return a > b;
    case SpvOpSGreaterThanEqual:
        return a >= b;
    default:
        return 0;
    }
}

// The constant that an OpCompositeExtract picks.
static uint32_t extracted_id(const Module *module, Instruction constant) {
    uint32_t id = operand(constant, 4);
    for (uint32_t i = 5; i < constant.count; i++) {
        Instruction composite = module_constant(module, id);
        bool is_listed = composite.opcode == SpvOpConstantComposite ||
                         composite.opcode == SpvOpSpecConstantComposite;
        uint32_t index = constant.words[i];
        id = is_listed && index < composite.count ? operand(composite, 3 + index) : 0;
    }
    return id;
}

static uint64_t fold(const Module *module, Instruction constant) {
    uint32_t opcode = operand(constant, 3);
    uint64_t a = unsigned_value(module, operand(constant, 4));
    uint64_t b = unsigned_value(module, operand(constant, 5));
    switch (opcode) {
    case SpvOpCompositeExtract:
        return unsigned_value(module, extracted_id(module, constant));
    case SpvOpSelect:
        return a != 0 ? b : unsigned_value(module, operand(constant, 6));
    case SpvOpUConvert:
        return a;
    case SpvOpSNegate:
        return 0 - a;
    case SpvOpNot:
        return ~a;
    case SpvOpLogicalNot:
        return a == 0;
    case SpvOpIAdd:
        return a + b;
    case SpvOpISub:
        return a - b;
    case SpvOpIMul:
        return a * b;
    case SpvOpUDiv:
        return b != 0 ? a / b : 0;
    case SpvOpUMod:
        return b != 0 ? a % b : 0;
    case SpvOpShiftLeftLogical:
        return a << (b & 63);
    case SpvOpShiftRightLogical:
        return a >> (b & 63);
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        return a | b;
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        return a & b;
    case SpvOpBitwiseXor:
        return a ^ b;
    case SpvOpIEqual:
    case SpvOpLogicalEqual:
        return a == b;
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual:
        return a != b;
    case SpvOpULessThan:
        return a < b;
    case SpvOpULessThanEqual:
        return a <= b;
    case SpvOpUGreaterThan:
        return a > b;
    case SpvOpUGreaterThanEqual:
        return a >= b;
    default:
        return fold_signed(opcode, signed_value(module, operand(constant, 4)),
                           signed_value(module, operand(constant, 5)));
    }
}

uint64_t constant_evaluate(const Module *module, Instruction constant) {
    uint64_t mask = UINT64_MAX >> (64 - bit_width(module_type(module, operand(constant, 1))));
    switch (constant.opcode) {
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue:
        return 1;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        return ((uint64_t)operand(constant, 4) << 32 | operand(constant, 3)) & mask;
    case SpvOpSpecConstantOp:
        return fold(module, constant) & mask;
    default:
        return 0;
    }
}
