// Variables, pointers, loads, stores and atomics.
#include "decoder.h"

#include <stdio.h>

// ---- Constant tables
//
// To index a constant array, glslang first copies it into a variable. Doing that in every lane
// would cost more than the whole shader, so such a variable becomes read-only memory.

static void note_change(Decoder *d, uint32_t pointer) {
    if (pointer < d->module.bound) {
        d->ids[d->ids[pointer].root].is_changed = true;
    }
}

static void note_read(Decoder *d, uint32_t pointer, uint32_t block) {
    Id *variable = &d->ids[sim_id(d, pointer)->root];
    variable->is_changed |=
        variable->table == 0 || (variable->table_block != 0 && variable->table_block != block);
}

void sim_find_tables(Decoder *d) {
    uint32_t block = 0; // 0 in the first of a function, which comes before all others
    bool is_first = true;
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(d->module.code, &at, &next);) {
        switch (next.opcode) {
        case SpvOpFunction:
            is_first = true;
            break;
        case SpvOpLabel:
            block = is_first ? 0 : operand(next, 1);
            is_first = false;
            break;
        case SpvOpVariable:
            sim_id(d, operand(next, 2))->root = operand(next, 2);
            sim_id(d, operand(next, 2))->table = operand(next, 4);
            break;
        case SpvOpAccessChain:
        case SpvOpInBoundsAccessChain:
            sim_id(d, operand(next, 2))->root = sim_id(d, operand(next, 3))->root;
            break;
        case SpvOpLoad:
            note_read(d, operand(next, 3), block);
            break;
        case SpvOpStore: {
            Id *variable = sim_id(d, operand(next, 1));
            if (variable->root == operand(next, 1) && variable->table == 0) {
                variable->table = operand(next, 2);
                variable->table_block = block;
            } else {
                note_change(d, operand(next, 1));
            }
            break;
        }
        case SpvOpExtInst: // only modf() and frexp() write, and to their last operand
            note_change(d, next.count == 7 ? next.words[6] : 0);
            break;
        case SpvOpFunctionCall:
        case SpvOpCopyMemory:
        case SpvOpCopyObject:
            for (uint32_t i = 1; i < next.count; i++) {
                note_change(d, next.words[i]);
            }
            break;
        default:
            break;
        }
    }
}

static uint32_t add_binding(Decoder *d, Binding binding) {
    if (d->program->bindings.count == MAX_BINDINGS) {
        sim_fail(d, SIM_TOO_LARGE, "the shader has over %d variables in memory", MAX_BINDINGS);
    }
    return APPEND(d, d->program->bindings, binding);
}

// 0 unless the variable is a table.
static uint32_t table_binding(Decoder *d, const Id *variable, const Type *type) {
    enum { LEAST_ROWS = 8 };
    if (variable->is_changed || type->declaration.opcode != SpvOpTypeArray ||
        type->rows < LEAST_ROWS || module_node(&d->module, variable->table)->constant == NULL) {
        return 0;
    }
    Id *source = sim_id(d, variable->table);
    Value value = sim_value(d, variable->table);
    if (source->table_binding == 0 && value.type == type) {
        uint32_t *words = sim_keep(d, type->rows * sizeof *words);
        for (uint32_t i = 0; i < type->rows; i++) {
            if (!sim_is_constant(d, value.rows[i], &words[i])) {
                return 0;
            }
        }
        source->table_binding = add_binding(
            d, (Binding){BINDING_TABLE, .size = type->rows * 4, .table = (uint8_t *)words});
    }
    return source->table_binding;
}

// ---- Variables

static void point_into(Decoder *d, Pointer *pointer, uint32_t binding, Layout layout) {
    pointer->space = SPACE_MEMORY;
    pointer->layout = layout;
    pointer->owner = binding;
    pointer->handle = constant(d, binding << HANDLE_ELEMENT_BITS);
}

static void describe(Pointer *pointer, const char *description) {
    pointer->name = pointer->is_named ? pointer->name : description;
}

static Row builtin_row(Decoder *d, uint32_t builtin, uint32_t i) {
    const SimProgram *program = d->program;
    uint32_t axis = smaller(i, 2);
    Row index = sim_input(d, INPUT_LOCAL_INDEX, 0, 0);
    Row size = constant(d, program->subgroup_size);
    switch (builtin) {
    case SpvBuiltInNumWorkgroups:
        return sim_input(d, INPUT_GROUP_COUNT, axis, 0);
    case SpvBuiltInWorkgroupSize:
        return constant(d, program->size[axis]);
    case SpvBuiltInWorkgroupId:
        return sim_input(d, INPUT_GROUP_ID, axis, 0);
    case SpvBuiltInLocalInvocationId:
        return program->size[axis] > 1 ? sim_input(d, INPUT_LOCAL_ID, axis, 0) : 0;
    case SpvBuiltInGlobalInvocationId: {
        Row first =
            with_constant(d, OP_MUL, builtin_row(d, SpvBuiltInWorkgroupId, i), program->size[axis]);
        return on_rows(d, OP_ADD, first, builtin_row(d, SpvBuiltInLocalInvocationId, i));
    }
    case SpvBuiltInLocalInvocationIndex:
        return index;
    case SpvBuiltInSubgroupSize:
        return size;
    case SpvBuiltInNumSubgroups:
        return constant(d, (program->invocations - 1) / program->subgroup_size + 1);
    case SpvBuiltInSubgroupId:
        return on_rows(d, OP_UDIV, index, size);
    case SpvBuiltInSubgroupLocalInvocationId:
        return sim_subgroup_lane(d);
    case SpvBuiltInSubgroupLtMask:
        return sim_lanes_below(d, sim_subgroup_lane(d), i);
    case SpvBuiltInSubgroupLeMask:
        return sim_lanes_below(d, with_constant(d, OP_ADD, sim_subgroup_lane(d), 1), i);
    case SpvBuiltInSubgroupEqMask:
        return on_rows(d, OP_XOR, builtin_row(d, SpvBuiltInSubgroupLeMask, i),
                       builtin_row(d, SpvBuiltInSubgroupLtMask, i));
    case SpvBuiltInSubgroupGeMask:
        return on_rows(d, OP_XOR, sim_lanes_below(d, size, i),
                       builtin_row(d, SpvBuiltInSubgroupLtMask, i));
    case SpvBuiltInSubgroupGtMask:
        return on_rows(d, OP_XOR, sim_lanes_below(d, size, i),
                       builtin_row(d, SpvBuiltInSubgroupLeMask, i));
    default: // DeviceIndex, or an input of another stage's entry point
        return 0;
    }
}

static void declare_local(Decoder *d, Pointer *pointer) {
    uint32_t id = word_at(d, 2);
    describe(pointer, "a local variable");
    uint32_t table = table_binding(d, sim_id(d, id), pointer->type);
    if (table != 0) {
        point_into(d, pointer, table, LAYOUT_ROWS);
        return;
    }
    pointer->owner = sim_new_array(d, pointer->type->rows);
    if (word_at(d, 4) != 0) {
        sim_store_to(d, *pointer, sim_operand(d, 4));
        return;
    }
    uint32_t builtin = 0;
    bool is_builtin = word_at(d, 3) == SpvStorageClassInput &&
                      module_decoration(&d->module, id, SpvDecorationBuiltIn, &builtin);
    Site site = {.kind = SIM_UNINITIALISED, .variable = pointer->name, .is_declaration = true};
    Row unwritten = sim_input(d, INPUT_CONSTANT, 0, garbage_from(sim_site(d, site)));
    Array array = d->program->arrays.items[pointer->owner];
    for (uint32_t i = 0; i < array.count; i++) {
        sim_copy(d, array.first + i, is_builtin ? builtin_row(d, builtin, i % 4) : unwritten);
    }
}

// Shared blocks all start at the same address.
static void declare_shared(Decoder *d, Pointer *pointer) {
    const Type *type = pointer->type;
    bool is_block =
        module_decoration(&d->module, operand(type->declaration, 1), SpvDecorationBlock, NULL);
    uint32_t index = is_block && d->shared_blocks != 0
                         ? d->shared_blocks
                         : add_binding(d, (Binding){.kind = BINDING_SHARED});
    d->shared_blocks = is_block ? index : d->shared_blocks;
    Binding *binding = &d->program->bindings.items[index];
    uint32_t size = larger(binding->size, is_block ? type->source->block_size : type->packed_size);
    d->shared_size = saturate((uint64_t)d->shared_size + size - binding->size);
    if (d->shared_size > SIM_MAX_SHARED_SIZE) {
        sim_fail(d, SIM_TOO_LARGE, "the shader has over %d bytes of shared memory",
                 SIM_MAX_SHARED_SIZE);
    }
    binding->size = size;
    binding->starts_zeroed |= word_at(d, 4) != 0;
    point_into(d, pointer, index, is_block ? LAYOUT_EXPLICIT : LAYOUT_PACKED);
    describe(pointer, "a shared variable");
}

static bool is_array(const Type *type) {
    return type->declaration.opcode == SpvOpTypeArray ||
           type->declaration.opcode == SpvOpTypeRuntimeArray;
}

static void declare_descriptor(Decoder *d, Pointer *pointer, BindingKind kind) {
    enum { IMAGE_SAMPLED = 7, FOR_STORAGE = 2, NAME_SIZE = 40 };
    uint32_t id = word_at(d, 2);
    const Type *leaf = is_array(pointer->type) ? pointer->type->element : pointer->type;
    if (is_array(leaf)) {
        sim_lacks(d, "arrays of arrays of descriptors");
    }
    Binding binding = {.kind = kind};
    module_decoration(&d->module, id, SpvDecorationDescriptorSet, &binding.set);
    module_decoration(&d->module, id, SpvDecorationBinding, &binding.binding);
    binding.is_written = leaf->declaration.opcode == SpvOpTypeImage &&
                         operand(leaf->declaration, IMAGE_SAMPLED) == FOR_STORAGE &&
                         !module_decoration(&d->module, id, SpvDecorationNonWritable, NULL);
    point_into(d, pointer, add_binding(d, binding), LAYOUT_EXPLICIT);
    pointer->space = is_array(pointer->type) ? SPACE_DESCRIPTORS : SPACE_MEMORY;
    char *name = sim_keep(d, NAME_SIZE);
    (void)snprintf(name, NAME_SIZE, binding.set != 0 ? "binding %u of set %u" : "binding %u",
                   binding.binding, binding.set);
    describe(pointer, name);
}

static const Type *pointee_of(Decoder *d, const Type *type) {
    if (type->declaration.opcode != SpvOpTypePointer) {
        sim_damaged(d, "an operand is not a pointer");
    }
    return sim_type(d, operand(type->declaration, 3));
}

// Names are quoted, to tell them from descriptions.
static void add_name(Decoder *d, Pointer *pointer, const char *name) {
    enum { LONGEST = 90 };
    if (*name == '\0') {
        return;
    }
    size_t outer = pointer->is_named ? strlen(pointer->name) - 2 : 0;
    size_t size = outer + strlen(name) + 4;
    size = size < LONGEST ? size : LONGEST;
    char *text = sim_keep(d, size);
    int length = snprintf(text, size, "'%.*s%s%s'", (int)outer, outer != 0 ? pointer->name + 1 : "",
                          outer != 0 ? "." : "", name);
    if (length >= (int)size) {
        text[size - 2] = '\'';
    }
    pointer->name = text;
    pointer->is_named = true;
}

static void declare_variable(Decoder *d) {
    Pointer pointer = {.type = pointee_of(d, sim_result_type(d))};
    const char *name = module_name(&d->module, word_at(d, 2));
    // These are glslang's own names for its copies of an array and of an argument.
    add_name(d, &pointer, strcmp(name, "indexable") == 0 || strcmp(name, "param") == 0 ? "" : name);
    switch (word_at(d, 3)) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
        declare_local(d, &pointer);
        break;
    case SpvStorageClassWorkgroup:
        declare_shared(d, &pointer);
        break;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        declare_descriptor(d, &pointer, BINDING_BUFFER);
        break;
    case SpvStorageClassUniformConstant:
        declare_descriptor(d, &pointer, BINDING_IMAGE);
        break;
    case SpvStorageClassPushConstant:
        point_into(d, &pointer, add_binding(d, (Binding){.kind = BINDING_PUSH_CONSTANTS}),
                   LAYOUT_EXPLICIT);
        describe(&pointer, "the push constants");
        break;
    default:
        sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks the storage class %u", word_at(d, 3));
    }
    sim_set_pointer(d, pointer);
}

// ---- Pointers

Pointer sim_pointer(Decoder *d, uint32_t id) {
    const Pointer *known = sim_id(d, id)->value.pointer;
    if (known != NULL) {
        return *known;
    }
    Value value = sim_value(d, id);
    const Type *type = pointee_of(d, value.type);
    return (Pointer){type, SPACE_ADDRESSES, LAYOUT_EXPLICIT, .address = sim_component(d, value, 0),
                     .name = "a buffer reference"};
}

void sim_set_pointer(Decoder *d, Pointer pointer) {
    Pointer *kept = sim_scratch(d, 1, sizeof *kept);
    *kept = pointer;
    sim_id(d, word_at(d, 2))->value = (Value){.type = sim_result_type(d), .pointer = kept};
}

static Number advance(Decoder *d, Number address, Number index, uint32_t stride) {
    return binary(d, OP_ADD, address, binary(d, OP_MUL, index, integer(d, index, stride)));
}

Value sim_address_of(Decoder *d, Value value) {
    const Pointer *pointer = value.pointer;
    if (pointer->space != SPACE_ADDRESSES) {
        sim_lacks(d, "variable pointers");
    }
    Number address =
        binary(d, OP_ADD, pointer->address, integer(d, pointer->address, pointer->offset));
    for (const Index *index = pointer->indices; index != NULL; index = index->outer) {
        address =
            advance(d, address, sim_resize(d, one_row(index->row), true, true), index->stride);
    }
    Row *rows = sim_new_rows(d, value.type);
    sim_set_component(d, value.type, rows, 0, address);
    return (Value){.type = value.type, .rows = rows};
}

static Number index_number(Decoder *d, Value index) {
    return sim_widened(d, index, 0, index.type->scalar.kind == SCALAR_SIGNED);
}

// Of 32 bits; a larger one stays out of bounds.
Row sim_index_row(Decoder *d, Value index) {
    Number number = index_number(d, index);
    if (number.is_wide) {
        number = binary(d, OP_SMIN, number, integer(d, number, INT32_MAX));
        number = binary(d, OP_SMAX, number, integer(d, number, ~(uint64_t)INT32_MAX));
    }
    return number.low;
}

uint32_t sim_stride_of(const Type *element, Layout layout) {
    return layout == LAYOUT_ROWS ? saturate(element->rows * UINT64_C(4)) : element->packed_size;
}

// Moves to the first element, and returns the distance to the next.
static uint32_t enter_elements(Decoder *d, Pointer *pointer) {
    const Type *type = pointer->type;
    if (type->element == NULL) {
        sim_damaged(d, "an index leads into what has no parts");
    }
    pointer->type = type->element;
    uint32_t natural = sim_stride_of(type->element, pointer->layout);
    if (pointer->layout != LAYOUT_EXPLICIT) {
        return natural;
    }
    if (type->declaration.opcode == SpvOpTypeMatrix) {
        pointer->component_stride = pointer->is_row_major ? pointer->matrix_stride : 0;
        return pointer->is_row_major ? type->scalar.bits / 8 : pointer->matrix_stride;
    }
    return is_array(type)                   ? type->source->stride
           : pointer->component_stride != 0 ? pointer->component_stride
                                            : natural;
}

static void add_offset(Pointer *pointer, uint64_t offset) {
    pointer->offset = smaller(saturate(pointer->offset + offset), SIM_MAX_BUFFER_SIZE);
}

static const SpirvField *enter_member(Decoder *d, Pointer *pointer, uint32_t index) {
    const Type *type = pointer->type;
    if (index >= type->count) {
        sim_damaged(d, "an index is past the end of a struct");
    }
    const SpirvField *field = &type->source->fields[index];
    pointer->type = type->members[index].type;
    add_offset(pointer, type->members[index].offsets[pointer->layout]);
    pointer->matrix_stride = field->matrix_stride;
    pointer->is_row_major = field->row_major;
    return field;
}

static void follow_index(Decoder *d, Pointer *pointer, uint32_t operand_index) {
    if (pointer->type->members != NULL) {
        add_name(d, pointer,
                 enter_member(d, pointer, sim_constant_operand(d, operand_index))->name);
        return;
    }
    Value value = sim_operand(d, operand_index);
    uint32_t count = pointer->type->count;
    bool is_unsized = pointer->type->declaration.opcode == SpvOpTypeRuntimeArray;
    uint32_t stride = enter_elements(d, pointer);
    if (is_unsized && pointer->space == SPACE_ADDRESSES) {
        // A negative index is outside the array, even if it would stay in the buffer. NVIDIA's
        // driver takes it as unsigned too, and the GPU faults.
        pointer->address = advance(d, pointer->address,
                                   sim_resize(d, index_number(d, value), true, false), stride);
        return;
    }
    Row row = sim_index_row(d, value);
    uint32_t known;
    if (pointer->space == SPACE_DESCRIPTORS) {
        pointer->space = SPACE_MEMORY;
        pointer->handle =
            on_rows(d, OP_OR, pointer->handle, with_constant(d, OP_UMIN, row, MAX_ELEMENT));
    } else if (sim_is_constant(d, row, &known) && known < count) {
        add_offset(pointer, (uint64_t)known * stride);
    } else {
        Index *index = sim_scratch(d, 1, sizeof *index);
        *index = (Index){row,           stride,          count, is_unsized, pointer->offset,
                         pointer->name, pointer->indices};
        pointer->indices = index;
    }
}

static void access_chain(Decoder *d, bool moves_base) {
    Pointer pointer = sim_pointer(d, word_at(d, 3));
    if (moves_base) {
        uint32_t stride = 0;
        const Type *type = sim_id(d, word_at(d, 3))->value.type;
        module_decoration(&d->module, operand(type->declaration, 1), SpvDecorationArrayStride,
                          &stride);
        if (pointer.space != SPACE_ADDRESSES) {
            sim_lacks(d, "variable pointers");
        }
        Number element = sim_resize(d, sim_widened(d, sim_operand(d, 4), 0, true), true, true);
        pointer.address = advance(d, pointer.address, element, stride);
    }
    for (uint32_t i = moves_base ? 5 : 4; i < d->instruction.count; i++) {
        follow_index(d, &pointer, i);
    }
    sim_set_pointer(d, pointer);
}

// ---- Accesses

static Site site_of(const Index *index) {
    return (Site){.kind = SIM_UNINITIALISED,
                  .variable = index->name,
                  .is_unsized = index->is_unsized,
                  .array_start = index->start};
}

static void set_index(Op *op, const Index *index) {
    op->in[IN_INDEX] = index->row;
    op->stride = index->stride;
    op->bound =
        index->is_unsized ? SIM_MAX_BUFFER_SIZE / larger(index->stride, 1) + 1 : index->bound;
}

// An access with all of its address. It checks one index itself: that of an array without a size,
// if there is one, since only it knows the buffer.
static Op begin_access(Decoder *d, const Pointer *pointer, OpCode code) {
    Op op = {(uint8_t)code, .in_count = IN_VALUE, .offset = pointer->offset, .bound = 1};
    op.in[IN_HANDLE] = pointer->handle;
    op.in[IN_BASE] = pointer->base;
    if (pointer->space == SPACE_LOCAL) {
        op.code = code == OP_LOAD ? OP_LOAD_LOCAL : OP_STORE_LOCAL;
        op.detail = pointer->owner;
    } else {
        d->program->bindings.items[pointer->owner].is_used = true;
        d->program->bindings.items[pointer->owner].is_written |= code != OP_LOAD;
    }
    if (pointer->space == SPACE_ADDRESSES) { // see sim_address()
        Row high = pointer->address.high;
        Row slot = with_constant(d, OP_SUB, with_constant(d, OP_SHR, high, 8), 1);
        Row is_far = with_constant(d, OP_UNEQUAL, with_constant(d, OP_AND, high, 0xFF), 0);
        op.in[IN_HANDLE] = select_row(d, is_far, constant(d, MAX_ELEMENT),
                                      with_constant(d, OP_UMIN, slot, MAX_ELEMENT));
        op.in[IN_BASE] =
            on_rows(d, OP_UADD_SATURATED, pointer->base,
                    with_constant(d, OP_UMIN, pointer->address.low, SIM_MAX_BUFFER_SIZE));
    }
    const Index *own = pointer->indices;
    for (const Index *index = own; index != NULL; index = index->outer) {
        own = index->is_unsized ? index : own;
    }
    for (const Index *index = pointer->indices; index != NULL; index = index->outer) {
        if (index != own) {
            Op address = {OP_ADDRESS,
                          4,
                          1,
                          IN_VALUE,
                          sim_site(d, site_of(index)),
                          .in[IN_BASE] = op.in[IN_BASE]};
            set_index(&address, index);
            sim_emit(d, &address);
            op.in[IN_BASE] = address.out[0];
        }
    }
    if (own != NULL) {
        set_index(&op, own);
    }
    op.site = sim_site(d, own != NULL ? site_of(own) : site_of(&(Index){.name = pointer->name}));
    return op;
}

// Where one row of a value lies.
typedef struct Part {
    uint32_t offset, size;
} Part;

static Part *list_parts(Decoder *d, Pointer pointer, Part *parts) {
    const Type *type = pointer.type;
    sim_charge(d, 1);
    if (type->members != NULL) {
        for (uint32_t i = 0; i < type->count; i++) {
            Pointer member = pointer;
            enter_member(d, &member, i);
            parts = list_parts(d, member, parts);
        }
    } else if (type->element != NULL) {
        uint32_t stride = enter_elements(d, &pointer);
        for (uint32_t i = 0; i < type->count; i++, add_offset(&pointer, stride)) {
            parts = list_parts(d, pointer, parts);
        }
    } else {
        uint32_t size =
            pointer.layout == LAYOUT_ROWS ? 4 : larger(smaller(type->packed_size, 4), 1);
        for (uint32_t i = 0; i < type->rows; i++) {
            *parts++ = (Part){pointer.offset + i * 4, size};
        }
    }
    return parts;
}

// One of `loaded` and `stored` is NULL.
static void transfer(Decoder *d, Pointer pointer, Row *loaded, const Row *stored) {
    uint32_t count = pointer.type->rows;
    Part *parts = sim_scratch(d, count, sizeof *parts);
    list_parts(d, pointer, parts);
    if (loaded != NULL && pointer.indices == NULL && pointer.space == SPACE_MEMORY &&
        d->program->bindings.items[pointer.owner].kind == BINDING_PUSH_CONSTANTS) {
        for (uint32_t i = 0; i < count; i++) {
            loaded[i] = sim_input(d, INPUT_PUSH_CONSTANT,
                                  smaller(parts[i].offset, 1 << 20) * 8 + parts[i].size, 0);
        }
        return;
    }
    Op start = begin_access(d, &pointer, loaded != NULL ? OP_LOAD : OP_STORE);
    for (uint32_t i = 0, run = 0; i < count; i += run) {
        Op op = start;
        op.offset = parts[i].offset;
        op.size = (uint8_t)parts[i].size;
        for (run = 0; run < 4 && i + run < count && parts[i + run].size == op.size &&
                      parts[i + run].offset == op.offset + run * op.size;
             run++) {
            if (loaded != NULL) {
                op.out_count++;
            } else {
                op.in[op.in_count++] = stored[i + run];
            }
        }
        sim_emit(d, &op);
        if (loaded != NULL) {
            memcpy(loaded + i, op.out, run * sizeof(Row));
        }
    }
}

static const Binding *binding_of(const Decoder *d, const Pointer *pointer) {
    return &d->program->bindings.items[pointer->space != SPACE_LOCAL ? pointer->owner : 0];
}

void sim_load_from(Decoder *d, Pointer pointer, Row *rows) {
    if (binding_of(d, &pointer)->kind != BINDING_IMAGE) {
        transfer(d, pointer, rows, NULL);
        return;
    }
    // Loading an image or sampler gives its handle.
    d->program->bindings.items[pointer.owner].is_used = true;
    uint32_t each = pointer.space == SPACE_DESCRIPTORS ? pointer.type->element->rows : UINT32_MAX;
    for (uint32_t i = 0; i < pointer.type->rows; i++) {
        rows[i] = with_constant(d, OP_ADD, pointer.handle, i / each);
    }
}

void sim_store_to(Decoder *d, Pointer pointer, Value value) {
    if (value.type->rows != pointer.type->rows) {
        sim_damaged(d, "a value does not fit its pointer");
    }
    if (binding_of(d, &pointer)->kind != BINDING_TABLE) { // which holds that value already
        transfer(d, pointer, NULL, value.rows);
    }
}

static Value load(Decoder *d, uint32_t id) {
    Pointer pointer = sim_pointer(d, id);
    Row *rows = sim_new_rows(d, pointer.type);
    sim_load_from(d, pointer, rows);
    return (Value){.type = pointer.type, .rows = rows, .name = pointer.name};
}

static void array_length(Decoder *d) {
    Pointer pointer = sim_pointer(d, word_at(d, 3));
    if (pointer.type->members == NULL || pointer.space != SPACE_MEMORY) {
        sim_damaged(d, "OpArrayLength is not of a buffer");
    }
    enter_member(d, &pointer, word_at(d, 4));
    d->program->bindings.items[pointer.owner].is_used = true;
    Op size = {OP_BUFFER_SIZE, 4, 1, 1, .in = {pointer.handle}};
    sim_emit(d, &size);
    Row bytes = with_constant(d, OP_SUB, with_constant(d, OP_UMAX, size.out[0], pointer.offset),
                              pointer.offset);
    Row length = with_constant(d, OP_UDIV, bytes, enter_elements(d, &pointer));
    sim_set_component(d, sim_result_type(d), sim_result(d), 0, one_row(length));
}

static uint32_t atomic_operation(uint32_t opcode) {
    static const uint16_t operations[][2] = {
        {SpvOpAtomicLoad, ATOMIC_LOAD},
        {SpvOpAtomicStore, ATOMIC_EXCHANGE},
        {SpvOpAtomicExchange, ATOMIC_EXCHANGE},
        {SpvOpAtomicCompareExchange, ATOMIC_COMPARE},
        {SpvOpAtomicIIncrement, OP_ADD},
        {SpvOpAtomicIDecrement, OP_SUB},
        {SpvOpAtomicIAdd, OP_ADD},
        {SpvOpAtomicISub, OP_SUB},
        {SpvOpAtomicSMin, OP_SMIN},
        {SpvOpAtomicUMin, OP_UMIN},
        {SpvOpAtomicSMax, OP_SMAX},
        {SpvOpAtomicUMax, OP_UMAX},
        {SpvOpAtomicAnd, OP_AND},
        {SpvOpAtomicOr, OP_OR},
        {SpvOpAtomicXor, OP_XOR},
        {SpvOpAtomicFAddEXT, OP_FADD},
        {SpvOpAtomicFMinEXT, OP_FMIN},
        {SpvOpAtomicFMaxEXT, OP_FMAX},
    };
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        if (operations[i][0] == opcode) {
            return operations[i][1];
        }
    }
    return UINT32_MAX;
}

static void atomic(Decoder *d, uint32_t operation) {
    enum { RELEASES = 0x4 | 0x8 | 0x10 }; // Release, AcquireRelease, SequentiallyConsistent
    uint32_t opcode = d->instruction.opcode;
    uint32_t at = opcode == SpvOpAtomicStore ? 1 : 3; // pointer, scope, semantics, and the rest
    Pointer pointer = sim_pointer(d, word_at(d, at));
    Scalar scalar = pointer.type->scalar;
    if (pointer.type->components != 1 || scalar.bits < 32 || pointer.space == SPACE_LOCAL) {
        sim_lacks(d, "atomics on vectors, local variables and numbers of under 32 bits");
    }
    if (sim_constant_operand(d, at + 2) & RELEASES) {
        sim_emit(d, &(Op){.code = OP_FENCE});
    }
    Number value = one_row(constant(d, 1));
    Number comparator = one_row(0);
    if (operation == ATOMIC_COMPARE) {
        value = sim_component(d, sim_operand(d, at + 4), 0);
        comparator = sim_component(d, sim_operand(d, at + 5), 0);
    } else if (at + 3 < d->instruction.count) {
        value = sim_component(d, sim_operand(d, at + 3), 0);
    }
    Op op = begin_access(d, &pointer, OP_ATOMIC);
    op.size = (uint8_t)(scalar.bits / 8);
    op.detail = operation;
    op.out_count = (uint8_t)scalar_rows(scalar);
    op.in_count = IN_COMPARATOR + 2;
    memcpy(op.in + IN_VALUE, (Row[]){value.low, value.high, comparator.low, comparator.high},
           4 * sizeof(Row));
    sim_emit(d, &op);
    d->program->is_serial |= binding_of(d, &pointer)->kind != BINDING_SHARED;
    if (opcode != SpvOpAtomicStore) {
        sim_set_component(d, sim_result_type(d), sim_result(d), 0,
                          (Number){op.out[0], op.out[1], true});
    }
}

bool sim_decode_memory(Decoder *d) {
    uint32_t opcode = d->instruction.opcode;
    switch (opcode) {
    case SpvOpVariable:
        declare_variable(d);
        return true;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
        access_chain(d, opcode == SpvOpPtrAccessChain);
        return true;
    case SpvOpLoad:
        sim_set_result(d, load(d, word_at(d, 3)));
        return true;
    case SpvOpStore:
    case SpvOpCopyMemory: {
        Value value = opcode == SpvOpStore ? sim_operand(d, 2) : load(d, word_at(d, 2));
        sim_store_to(d, sim_pointer(d, word_at(d, 1)), value);
        return true;
    }
    case SpvOpArrayLength:
        array_length(d);
        return true;
    default: {
        uint32_t operation = atomic_operation(opcode);
        if (operation != UINT32_MAX) {
            atomic(d, operation);
        }
        return operation != UINT32_MAX;
    }
    }
}
