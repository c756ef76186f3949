// SPIR-V keeps a block's offsets and strides, and not the layout qualifier that gave them. So each
// block is tried against the rules of the specification's "Offset and Stride Assignment", from the
// strictest on. A `scalar` block of floats therefore needs nothing.
#include "reflect/needs.h"

#include <stdlib.h>

enum {
    EXTENDED = 1, // uniform blocks, where arrays, structs and matrices are aligned to 16 bytes
    RELAXED = 2,  // from Vulkan 1.1, a vector may start wherever it crosses no multiple of 16
    RULE_SETS = 4,
    ANY_START = 0xFFFF,
};

typedef struct Layout {
    uint32_t alignment;
    uint32_t size;
    uint32_t starts;       // bit n: it keeps the rules if it starts n bytes after a multiple of 16
    uint32_t scalar_sizes; // those of all its numbers, in bytes, as a mask
} Layout;

typedef struct Measurer {
    Needs *needs;
    Layout **structs; // by id, one for each set of rules; members are declared before their struct
} Measurer;

static uint32_t extend(uint32_t alignment, unsigned rules) {
    return (rules & EXTENDED) != 0 && alignment < 16 ? 16 : alignment;
}

// The starts of a whole, given those of a part that lies `offset` bytes into it.
static uint32_t shifted(uint32_t starts, uint64_t offset) {
    return (starts | starts << 16) >> offset % 16 & ANY_START;
}

static uint32_t vector_alignment(const SpirvType *type, uint32_t components) {
    uint32_t scalar = spvgen_scalar_size(type->scalar);
    return (scalar != 0 ? scalar : 1) * (components >= 3 ? 4 : components >= 2 ? 2 : 1);
}

static Layout measure_leaf(const Measurer *measurer, const SpirvField *field, unsigned rules) {
    const SpirvType *type = field->type->leaf;
    if (type->fields != NULL) {
        return measurer->structs[operand(type->declaration, 1)][rules];
    }
    uint32_t scalar_size = spvgen_scalar_size(type->scalar);
    if (type->columns <= 1) {
        return (Layout){vector_alignment(type, type->components), type->std430_size, ANY_START,
                        scalar_size};
    }
    uint32_t components = field->row_major ? type->columns : type->components;
    uint64_t vectors = field->row_major ? type->components : type->columns;
    uint32_t alignment = extend(vector_alignment(type, components), rules);
    return (Layout){alignment, saturate(vectors * field->matrix_stride),
                    field->matrix_stride % alignment == 0 ? ANY_START : 0, scalar_size};
}

static Layout measure_field(const Measurer *measurer, const SpirvField *field, unsigned rules) {
    Layout layout = measure_leaf(measurer, field, rules);
    for (const SpirvType *array = field->type; type_is_array(array); array = array->element) {
        layout.alignment = extend(layout.alignment, rules);
        uint32_t first = array->stride % layout.alignment == 0 ? layout.starts : 0;
        // Offsets repeat after at most 16 elements. An array with no length may have any.
        for (uint64_t i = 0; i < 16 && (i < array->length || array->length == 0); i++) {
            layout.starts &= shifted(first, i * array->stride);
        }
        uint64_t before_last = array->length != 0 ? array->length - 1 : 0;
        layout.size = saturate(layout.size + before_last * array->stride);
    }
    return layout;
}

static uint32_t starts_without_straddling(uint32_t size) {
    return size > 16 ? 1 : (2U << (16 - size) % 16) - 1;
}

static int compare_offsets(const void *left, const void *right) {
    uint32_t a = ((const SpirvField *)left)->offset;
    uint32_t b = ((const SpirvField *)right)->offset;
    return (a > b) - (a < b);
}

// `fields` are in order of offset.
static Layout measure_struct(const Measurer *measurer, const SpirvField *fields, uint32_t count,
                             unsigned rules) {
    Layout whole = {extend(1, rules), 0, ANY_START, 0};
    uint64_t first_free = 0;
    for (uint32_t i = 0; i < count; i++) {
        const SpirvType *type = fields[i].type;
        uint32_t offset = fields[i].offset;
        Layout part = measure_field(measurer, &fields[i], rules);
        bool has_padding = type_is_array(type) || type->fields != NULL;
        uint32_t alignment = part.alignment;
        if ((rules & RELAXED) != 0 && !has_padding && type->columns == 1 && type->components > 1) {
            alignment = vector_alignment(type, 1);
            part.starts = starts_without_straddling(part.size);
        }
        bool fits = offset % alignment == 0 && offset >= first_free;
        whole.starts &= fits ? shifted(part.starts, offset) : 0;
        whole.alignment = part.alignment > whole.alignment ? part.alignment : whole.alignment;
        whole.scalar_sizes |= part.scalar_sizes;
        whole.size = saturate((uint64_t)offset + part.size);
        first_free = has_padding ? align_up(whole.size, part.alignment) : whole.size;
    }
    return whole;
}

static void declare_struct(Measurer *measurer, uint32_t id) {
    Arena *scratch = measurer->needs->scratch;
    const SpirvType *type = module_type(measurer->needs->module, id);
    SpirvField *fields = arena_copy(scratch, type->fields, type->field_count * sizeof *fields);
    qsort(fields, type->field_count, sizeof *fields, compare_offsets);
    measurer->structs[id] = ARENA_ARRAY(scratch, Layout, RULE_SETS);
    for (unsigned rules = 0; rules < RULE_SETS; rules++) {
        measurer->structs[id][rules] = measure_struct(measurer, fields, type->field_count, rules);
    }
}

static bool is_laid_out(uint32_t storage) {
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
           storage == SpvStorageClassPushConstant || storage == SpvStorageClassWorkgroup ||
           storage == SpvStorageClassPhysicalStorageBuffer ||
           storage == SpvStorageClassShaderRecordBufferKHR;
}

// 06328 to 06333 and their like. glslang leaves out the capability for bfloat16 and 8-bit floats.
static void need_narrow_storage(Needs *needs, uint32_t storage, uint32_t scalar_sizes) {
    FeatureId bytes = FEATURE_storageBuffer8BitAccess;
    FeatureId halves = FEATURE_storageBuffer16BitAccess;
    if (storage == SpvStorageClassUniform) {
        bytes = FEATURE_uniformAndStorageBuffer8BitAccess;
        halves = FEATURE_uniformAndStorageBuffer16BitAccess;
    } else if (storage == SpvStorageClassPushConstant) {
        bytes = FEATURE_storagePushConstant8;
        halves = FEATURE_storagePushConstant16;
    } else if (storage == SpvStorageClassWorkgroup) {
        bytes = FEATURE_workgroupMemoryExplicitLayout8BitAccess;
        halves = FEATURE_workgroupMemoryExplicitLayout16BitAccess;
    }
    needs->features.has[bytes] |= (scalar_sizes & 1) != 0;
    needs->features.has[halves] |= (scalar_sizes & 2) != 0;
}

// A buffer reference has no variable, so blocks are found by their pointers.
static void check_pointer(Measurer *measurer, Instruction pointer) {
    Needs *needs = measurer->needs;
    uint32_t storage = operand(pointer, 2);
    const SpirvType *block = module_type(needs->module, operand(pointer, 3))->leaf;
    uint32_t id = operand(block->declaration, 1);
    if (block->fields == NULL || measurer->structs[id] == NULL || !is_laid_out(storage)) {
        return;
    }
    bool is_block = module_decoration(needs->module, id, SpvDecorationBlock, NULL);
    // Slang points at plain structs. Those that glslang points at lie in a block, and have no
    // stride.
    is_block |=
        storage == SpvStorageClassPhysicalStorageBuffer &&
        module_decoration(needs->module, operand(pointer, 1), SpvDecorationArrayStride, NULL);
    if (!is_block && !module_decoration(needs->module, id, SpvDecorationBufferBlock, NULL)) {
        return;
    }
    const Layout *layouts = measurer->structs[id];
    if (is_block) {
        need_narrow_storage(needs, storage, layouts->scalar_sizes);
    }
    unsigned rules = is_block && storage == SpvStorageClassUniform ? EXTENDED : 0;
    if ((layouts[RELAXED].starts & 1) == 0 && (layouts[rules | RELAXED].starts & 1) == 0) {
        needs->features.has[storage == SpvStorageClassWorkgroup
                                ? FEATURE_workgroupMemoryExplicitLayoutScalarBlockLayout
                                : FEATURE_scalarBlockLayout] = true;
        return;
    }
    if ((layouts[rules | RELAXED].starts & 1) == 0) {
        needs->features.has[FEATURE_uniformBufferStandardLayout] = true;
        rules = 0;
    }
    needs->relaxed_layout |= (layouts[rules].starts & 1) == 0;
}

void find_needs_of_layout(Needs *needs) {
    const SpirvModule *module = needs->module;
    Measurer measurer = {needs, ARENA_ARRAY(needs->scratch, Layout *, module->bound + 1)};
    const Spirv declarations = {module->code.words, module->functions};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        if (next.opcode == SpvOpTypeStruct) {
            declare_struct(&measurer, operand(next, 1));
        } else if (next.opcode == SpvOpTypePointer) {
            check_pointer(&measurer, next);
        }
    }
    // The scalar rules allow all that the others do.
    if (needs->features.has[FEATURE_scalarBlockLayout]) {
        needs->features.has[FEATURE_uniformBufferStandardLayout] = false;
        needs->relaxed_layout = false;
    }
}
