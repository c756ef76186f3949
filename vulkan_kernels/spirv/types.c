// SPIR-V's types and their sizes.
#include "module.h"

static spvgen_scalar encoded_float_scalar(uint32_t encoding) {
    switch (encoding) {
    case SpvFPEncodingBFloat16KHR:
        return SPVGEN_SCALAR_BFLOAT16;
    case SpvFPEncodingFloat8E4M3EXT:
        return SPVGEN_SCALAR_FLOAT8_E4M3;
    case SpvFPEncodingFloat8E5M2EXT:
        return SPVGEN_SCALAR_FLOAT8_E5M2;
    default:
        return SPVGEN_SCALAR_UNKNOWN;
    }
}

static spvgen_scalar number_scalar(Instruction declaration) {
    bool is_float = declaration.opcode == SpvOpTypeFloat;
    bool is_signed = operand(declaration, 3) != 0;
    if (is_float && declaration.count > 3) {
        return encoded_float_scalar(operand(declaration, 3));
    }
    switch (operand(declaration, 2)) {
    case 8:
        return is_signed ? SPVGEN_SCALAR_INT8 : SPVGEN_SCALAR_UINT8;
    case 16:
        return is_float    ? SPVGEN_SCALAR_FLOAT16
               : is_signed ? SPVGEN_SCALAR_INT16
                           : SPVGEN_SCALAR_UINT16;
    case 32:
        return is_float    ? SPVGEN_SCALAR_FLOAT32
               : is_signed ? SPVGEN_SCALAR_INT32
                           : SPVGEN_SCALAR_UINT32;
    case 64:
        return is_float    ? SPVGEN_SCALAR_FLOAT64
               : is_signed ? SPVGEN_SCALAR_INT64
                           : SPVGEN_SCALAR_UINT64;
    default:
        return SPVGEN_SCALAR_UNKNOWN;
    }
}

static void set_numeric(SpirvType *type, spvgen_scalar scalar, uint32_t components,
                        uint32_t columns) {
    enum { MAX_COMPONENTS = 1 << 24, MAX_COLUMNS = 4 }; // so that no size overflows
    uint32_t size = spvgen_scalar_size(scalar);
    type->scalar = size != 0 ? scalar : SPVGEN_SCALAR_UNKNOWN;
    if (size == 0 || components == 0 || components > MAX_COMPONENTS || columns == 0 ||
        columns > MAX_COLUMNS) {
        return;
    }
    type->components = components;
    type->columns = columns;
    type->std430_alignment = size * (components >= 3 ? 4 : components);
    type->std430_size = columns > 1 ? type->std430_alignment * columns : size * components;
    type->unpadded_size = size * components * columns;
    type->size_unknown = false;
}

static void set_array(const SpirvModule *module, SpirvType *type) {
    const SpirvType *element = module_type(module, operand(type->declaration, 2));
    SpirvConstant length = module_constant(module, operand(type->declaration, 3));
    type->element = element;
    type->leaf = element->leaf;
    type->length = saturate(length.bits);
    type->leaf_count = saturate((uint64_t)type->length * element->leaf_count);
    module_decoration(module, operand(type->declaration, 1), SpvDecorationArrayStride,
                      &type->stride);
    type->leaf_stride = type_is_array(element) ? element->leaf_stride : type->stride;
    type->std430_alignment = element->std430_alignment;
    uint64_t step = saturate(align_up(element->std430_size, element->std430_alignment));
    type->std430_size = saturate(step * type->length);
    type->unpadded_size = saturate((uint64_t)element->unpadded_size * type->length);
    type->size_unknown =
        element->size_unknown || (type->declaration.opcode == SpvOpTypeArray && !length.known);
    type->size_specialisable = element->size_specialisable ||
                               module_is_specialisable(module, operand(type->declaration, 3));
}

uint32_t spvk_field_size(const SpirvField *field) {
    const SpirvType *type = field->type;
    if (type_is_array(type)) {
        return saturate((uint64_t)type->length * type->stride);
    }
    if (type->columns > 1) {
        uint64_t vectors = field->row_major ? type->components : type->columns;
        return saturate(vectors * field->matrix_stride);
    }
    return type->fields != NULL ? type->block_size : type->std430_size;
}

static void annotate_field(SpirvField *field, Instruction annotation) {
    if (annotation.opcode == SpvOpMemberName) {
        field->name = string_operand(annotation, 3);
    } else if (annotation.opcode == SpvOpMemberDecorate) {
        uint32_t decoration = operand(annotation, 3);
        field->denied |= access_denied_by(decoration);
        field->row_major |= decoration == SpvDecorationRowMajor;
        if (decoration == SpvDecorationOffset) {
            field->offset = operand(annotation, 4);
        } else if (decoration == SpvDecorationMatrixStride) {
            field->matrix_stride = operand(annotation, 4);
        }
    }
}

static bool set_struct(const SpirvModule *module, SpirvType *type) {
    uint32_t count = type->declaration.count > 2 ? type->declaration.count - 2 : 0;
    SpirvField *fields = module->allocate(module->allocator, (count + 1) * sizeof *fields);
    if (fields == NULL) {
        return false;
    }
    const SpirvNode *node = module_node(module, operand(type->declaration, 1));
    for (const SpirvAnnotation *at = node->annotations; at != NULL; at = at->next) {
        if (operand(at->instruction, 2) < count) {
            annotate_field(&fields[operand(at->instruction, 2)], at->instruction);
        }
    }
    uint64_t size = 0;
    type->size_unknown = false;
    for (uint32_t i = 0; i < count; i++) {
        const SpirvType *member = module_type(module, type->declaration.words[2 + i]);
        fields[i].type = member;
        fields[i].name = fields[i].name != NULL ? fields[i].name : "";
        uint32_t end = saturate((uint64_t)fields[i].offset + spvk_field_size(&fields[i]));
        type->block_size = end > type->block_size ? end : type->block_size;
        size = align_up(size, member->std430_alignment) + member->std430_size;
        if (member->std430_alignment > type->std430_alignment) {
            type->std430_alignment = member->std430_alignment;
        }
        type->unpadded_size = saturate((uint64_t)type->unpadded_size + member->unpadded_size);
        type->size_unknown |= member->size_unknown;
        type->size_specialisable |= member->size_specialisable;
    }
    type->fields = fields;
    type->field_count = count;
    type->std430_size = saturate(align_up(size, type->std430_alignment));
    return true;
}

const SpirvType *spvk_declare_type(const SpirvModule *module, Instruction declaration) {
    SpirvType *type = module->allocate(module->allocator, sizeof *type);
    if (type == NULL) {
        return NULL;
    }
    *type = (SpirvType){.declaration = declaration,
                        .leaf = type,
                        .leaf_count = 1,
                        .std430_alignment = 1,
                        .size_unknown = true};
    const SpirvType *inner = module_type(module, operand(declaration, 2));
    switch (declaration.opcode) {
    case SpvOpTypeBool:
        set_numeric(type, SPVGEN_SCALAR_BOOL, 1, 1);
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        set_numeric(type, number_scalar(declaration), 1, 1);
        break;
    case SpvOpTypeVector:
        set_numeric(type, inner->scalar, operand(declaration, 3), 1);
        break;
    case SpvOpTypeVectorIdEXT: // a long or cooperative vector, whose length is a constant
        set_numeric(type, inner->scalar,
                    saturate(module_constant(module, operand(declaration, 3)).bits), 1);
        type->size_specialisable = module_is_specialisable(module, operand(declaration, 3));
        break;
    case SpvOpTypeMatrix:
        set_numeric(type, inner->scalar, inner->components, operand(declaration, 3));
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        set_array(module, type);
        break;
    case SpvOpTypeStruct:
        return set_struct(module, type) ? type : NULL;
    case SpvOpTypeImage:
    case SpvOpTypeSampledImage:
    case SpvOpTypeTensorARM:
    case SpvOpTypeCooperativeMatrixKHR:
    case SpvOpTypeCooperativeMatrixNV:
        type->element = inner;
        break;
    case SpvOpTypePointer:
    case SpvOpTypeForwardPointer:
    case SpvOpTypeUntypedPointerKHR:
        type->element = module_type(module, operand(declaration, 3));
        set_numeric(type, SPVGEN_SCALAR_UINT64, 1, 1);
        break;
    default:
        break;
    }
    return type;
}
