// Images and samplers, whose values are handles.
#include "decoder.h"

enum { IMAGE_DIM = 3, IMAGE_ARRAYED = 5, IMAGE_MULTISAMPLED = 6 };

// An operation on the image, with its shape and its handles.
static Op begin(Decoder *d, OpCode code, Value image) {
    Instruction type = image.type->declaration;
    if (type.opcode == SpvOpTypeSampledImage) {
        type = sim_type(d, operand(type, 2))->declaration;
    }
    if (type.opcode != SpvOpTypeImage) {
        sim_damaged(d, "an operand is not an image");
    }
    uint32_t dim = operand(type, IMAGE_DIM);
    if ((dim > SpvDim3D && dim != SpvDimBuffer) || operand(type, IMAGE_MULTISAMPLED) != 0) {
        sim_lacks(d, dim == SpvDimCube ? "cube images" : "multisampled images and attachments");
    }
    Op op = {.code = (uint8_t)code,
             .size = (uint8_t)(dim == SpvDimBuffer ? 0 : dim + 1),
             .out_count = 4,
             .in_count = 8};
    op.bound = operand(type, IMAGE_ARRAYED) != 0 && dim != SpvDim3D;
    op.in[IN_HANDLE] = image.rows[0];
    op.in[IN_SAMPLER] = code == OP_IMAGE_SAMPLE ? image.rows[image.type->rows - 1] : 0;
    const char *name = image.name != NULL ? image.name : "an image";
    op.site = sim_site(d, (Site){.kind = SIM_UNINITIALISED, .variable = name});
    return op;
}

static uint32_t dimensions(const Op *op) {
    return larger(op->size, 1);
}

static void set_coordinates(Decoder *d, Op *op, Value coordinates) {
    for (uint32_t i = 0; i < dimensions(op) + op->bound; i++) {
        op->in[IN_X + (i < dimensions(op) ? i : 2)] = sim_widened(d, coordinates, i, true).low;
    }
}

static void add_offsets(Decoder *d, Op *op, Value offsets) {
    for (uint32_t i = 0; i < dimensions(op); i++) {
        Row offset = sim_widened(d, offsets, i, true).low;
        if (op->code == OP_IMAGE_SAMPLE) { // a byte each
            offset = with_constant(d, OP_SHL, with_constant(d, OP_AND, offset, 0xFF), 8 * i);
            op->in[IN_TEXEL_OFFSETS] = on_rows(d, OP_OR, op->in[IN_TEXEL_OFFSETS], offset);
        } else {
            op->in[IN_X + i] = on_rows(d, OP_ADD, op->in[IN_X + i], offset);
        }
    }
}

// The level at which a step of the larger gradient is one texel.
static Row level_of_gradients(Decoder *d, const Op *op, Value across, Value down) {
    Op size = {OP_IMAGE_SIZE, op->size, 4, 8, op->site, .in = {op->in[IN_HANDLE]}};
    sim_emit(d, &size);
    Number squares[2] = {{0}};
    for (uint32_t k = 0; k < 2; k++) {
        for (uint32_t i = 0; i < dimensions(op); i++) {
            Number step = binary(d, OP_FMUL, sim_widened(d, k == 0 ? across : down, i, false),
                                 unary(d, OP_UTOF, one_row(size.out[i])));
            squares[k] = sim_calculate(d, OP_FMA, step, step, squares[k]);
        }
    }
    return unary(d, OP_LOG2, unary(d, OP_SQRT, binary(d, OP_FMAX, squares[0], squares[1]))).low;
}

static void read_image_operands(Decoder *d, Op *op, uint32_t at) {
    uint32_t mask = word_at(d, at++);
    if (mask & (SpvImageOperandsBiasMask | SpvImageOperandsConstOffsetsMask |
                SpvImageOperandsMinLodMask | SpvImageOperandsOffsetsMask)) {
        sim_lacks(d, "the image operands Bias, MinLod and Offsets");
    }
    if (mask & SpvImageOperandsLodMask) {
        op->in[IN_LEVEL] = sim_widened(d, sim_operand(d, at++), 0, true).low;
    }
    if (mask & SpvImageOperandsGradMask) {
        op->in[IN_LEVEL] = level_of_gradients(d, op, sim_operand(d, at), sim_operand(d, at + 1));
        at += 2;
    }
    if (mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask)) {
        add_offsets(d, op, sim_operand(d, at));
    }
}

static void set_results(Decoder *d, const Row *results) {
    const Type *type = sim_result_type(d);
    if (type->components > 4 || type->scalar.bits != 32) {
        sim_lacks(d, "texels whose components are not of 32 bits");
    }
    memcpy(sim_result(d), results, type->components * sizeof(Row));
}

static void read_texel(Decoder *d, OpCode code) {
    Op op = begin(d, code, sim_operand(d, 3));
    Value coordinates = sim_operand(d, 4);
    set_coordinates(d, &op, coordinates);
    if (d->instruction.opcode == SpvOpImageSampleProjExplicitLod) {
        Row divisor = sim_widened(d, coordinates, dimensions(&op), false).low;
        for (uint32_t i = 0; i < dimensions(&op); i++) {
            op.in[IN_X + i] = on_rows(d, OP_FDIV, op.in[IN_X + i], divisor);
        }
    }
    bool gathers = d->instruction.opcode == SpvOpImageGather;
    op.detail = gathers ? 1 + sim_constant_operand(d, 5) % 4 : 0;
    read_image_operands(d, &op, gathers ? 6 : 5);
    sim_emit(d, &op);
    set_results(d, op.out);
}

static void write_texel(Decoder *d) {
    Op op = begin(d, OP_IMAGE_WRITE, sim_operand(d, 1));
    set_coordinates(d, &op, sim_operand(d, 2));
    Value texel = sim_operand(d, 3);
    for (uint32_t i = 0; i < smaller(texel.type->components, 4); i++) {
        op.in[IN_TEXEL + i] =
            sim_widened(d, texel, i, texel.type->scalar.kind == SCALAR_SIGNED).low;
    }
    op.out_count = 0;
    sim_emit(d, &op);
}

static void query(Decoder *d) {
    Op op = begin(d, OP_IMAGE_SIZE, sim_operand(d, 3));
    if (d->instruction.opcode == SpvOpImageQuerySizeLod) {
        op.in[IN_LEVEL] = sim_widened(d, sim_operand(d, 4), 0, true).low;
    }
    sim_emit(d, &op);
    Row results[4] = {op.out[0], op.out[dimensions(&op) == 1 ? 2 : 1], op.out[2]};
    results[0] = d->instruction.opcode == SpvOpImageQueryLevels ? op.out[3] : results[0];
    set_results(d, results);
}

static void texel_pointer(Decoder *d) {
    Pointer pointer = sim_pointer(d, word_at(d, 3));
    if (pointer.space != SPACE_MEMORY) {
        sim_damaged(d, "an operand is not an image");
    }
    Row handles[2] = {pointer.handle};
    Op op = begin(d, OP_TEXEL_ADDRESS, (Value){pointer.type, handles, .name = pointer.name});
    set_coordinates(d, &op, sim_operand(d, 4));
    op.out_count = 1;
    sim_emit(d, &op);
    pointer.type = sim_type(d, operand(sim_result_type(d)->declaration, 3));
    pointer.base = op.out[0];
    sim_set_pointer(d, pointer);
}

// OpSampledImage joins two handles, and OpImage takes the first back.
static void regroup(Decoder *d, uint32_t count) {
    Row *rows = sim_result(d);
    for (uint32_t i = 0; i < count; i++) {
        Value part = sim_operand(d, 3 + i);
        if (part.type->rows == 0 || sim_result_type(d)->rows != count) {
            sim_damaged(d, "an operand is not an image");
        }
        rows[i] = part.rows[0];
    }
    sim_id(d, word_at(d, 2))->value.name = sim_operand(d, 3).name;
}

bool sim_decode_image(Decoder *d) {
    switch (d->instruction.opcode) {
    case SpvOpImage:
    case SpvOpSampledImage:
        regroup(d, d->instruction.opcode == SpvOpImage ? 1 : 2);
        return true;
    case SpvOpImageFetch:
    case SpvOpImageRead:
        read_texel(d, OP_IMAGE_READ);
        return true;
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleProjExplicitLod:
    case SpvOpImageGather:
        read_texel(d, OP_IMAGE_SAMPLE);
        return true;
    case SpvOpImageWrite:
        write_texel(d);
        return true;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQueryLevels:
        query(d);
        return true;
    case SpvOpImageTexelPointer:
        texel_pointer(d);
        return true;
    case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod:
    case SpvOpImageDrefGather:
        sim_lacks(d, "depth comparisons");
    default:
        return false;
    }
}
