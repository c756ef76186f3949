#include "device/kernel.h"

#include "base/diag.h"

enum { MAX_NAMED = 6 }; // of the missing inputs; the table that follows has them all

// Whether `name` is `block` or lies inside it, as "t.size" and "t[1].size" do in "t".
static bool lies_in(const char *name, const char *block) {
    size_t length = strlen(block);
    return strncmp(name, block, length) == 0 && strchr(".[", name[length]);
}

// Declarations

enum { MAX_FIELDS = 1024, MAX_FIELD_DEPTH = 32 }; // nested structs can multiply without bound

static bool add_dimension(BufferField *field, uint32_t size, uint32_t stride) {
    if (field->shape.rank == ARRAY_MAX_RANK) {
        return false;
    }
    field->strides[field->shape.rank] = stride;
    field->shape.sizes[field->shape.rank++] = size;
    return true;
}

// `field` describes what holds the member.
static void list_fields(Arena *arena, Declaration *declaration, BufferField field,
                        const SpirvField *member, unsigned depth) {
    const SpirvType *type = member->type;
    bool fits = declaration->fields.count < MAX_FIELDS && depth < MAX_FIELD_DEPTH;
    field.offset += member->offset;
    for (; type_is_array(type); type = type->element) {
        const bool is_open = type->declaration.opcode == SpvOpTypeRuntimeArray;
        fits &= (type->length > 0 || (is_open && field.shape.rank == 0)) &&
                add_dimension(&field, type->length, type->stride);
    }
    for (uint32_t i = 0; fits && i < type->field_count; i++) {
        BufferField inner = field;
        inner.name = str_format(arena, "%s.%s", field.name, type->fields[i].name);
        list_fields(arena, declaration, inner, &type->fields[i], depth + 1);
    }
    const uint32_t size = spvgen_scalar_size(type->scalar);
    const bool is_by_rows = type->columns > 1 && member->row_major;
    field.scalar = type->scalar;
    if (fits && size > 0 &&
        (type->columns == 1 ||
         add_dimension(&field, type->columns, is_by_rows ? size : member->matrix_stride)) &&
        (type->components == 1 ||
         add_dimension(&field, type->components, is_by_rows ? member->matrix_stride : size))) {
        VEC_PUSH(arena, &declaration->fields, field);
    }
}

// A block without a variable's name goes by its only member, and its members by their own names.
static Declaration describe_buffer(Arena *arena, const SpirvModule *module, Instruction variable,
                                   const spvgen_binding *binding) {
    const SpirvType *block = module_variable_type(module, variable)->leaf;
    const SpirvType *last = block->fields[block->field_count - 1].type;
    const char *own = module_name(module, operand(variable, 2));
    const char *name = own[0] ? own
                       : block->field_count == 1
                           ? block->fields[0].name
                           : module_name(module, operand(block->declaration, 1));
    Declaration declaration = {.binding = *binding, .columns = last->leaf->columns};
    declaration.binding.name = name[0] ? name : binding->name;
    declaration.binding.min_size = block->block_size;
    declaration.binding.scalar = type_is_array(last) ? last->leaf->scalar : SPVGEN_SCALAR_NONE;
    declaration.binding.components = last->leaf->components * last->leaf->columns;
    declaration.binding.stride = last->stride;
    declaration.open_stride = last->declaration.opcode == SpvOpTypeRuntimeArray ? last->stride : 0;
    for (uint32_t i = 0; i < block->field_count; i++) {
        const char *member = block->fields[i].name;
        list_fields(
            arena, &declaration,
            (BufferField){.name = own[0] ? str_format(arena, "%s.%s", own, member) : member},
            &block->fields[i], 0);
    }
    return declaration;
}

static void list_declarations(Arena *arena, const SpirvModule *module, const Binding *binding,
                              Input *input) {
    const Declaration merged = {.binding = binding->info,
                                .columns = binding->properties[SPVGEN_BINDING_COLUMNS]};
    VEC_PUSH(arena, &input->declarations, merged);
    for (size_t i = 0; input->kind == INPUT_BUFFER && i < module->variable_count; i++) {
        const uint32_t id = operand(module->variables[i], 2);
        uint32_t set = 0;
        uint32_t number = 0;
        module_decoration(module, id, SpvDecorationDescriptorSet, &set);
        if (!module_decoration(module, id, SpvDecorationBinding, &number) ||
            set != binding->info.set || number != binding->info.binding ||
            module_variable_type(module, module->variables[i])->leaf->field_count == 0) {
            continue;
        }
        const Declaration declaration =
            describe_buffer(arena, module, module->variables[i], &binding->info);
        if (strcmp(declaration.binding.name, input->name) == 0) {
            input->declarations.items[0] = declaration;
        } else {
            VEC_PUSH(arena, &input->declarations, declaration);
        }
    }
}

bool declaration_has_members(const Declaration *declaration) {
    const spvgen_binding *binding = &declaration->binding;
    return binding->type == SPVGEN_BINDING_STORAGE_BUFFER &&
           (binding->min_size > 0 || spvgen_scalar_size(binding->scalar) == 0);
}

const Declaration *input_declaration(const Input *input, const char *name,
                                     const BufferField **field) {
    *field = NULL;
    for (size_t i = 0; i < input->declarations.count; i++) {
        const Declaration *declaration = &input->declarations.items[i];
        if (strcmp(declaration->binding.name, name) == 0) {
            return declaration;
        }
        for (size_t k = 0; k < declaration->fields.count; k++) {
            if (strcmp(declaration->fields.items[k].name, name) == 0) {
                *field = &declaration->fields.items[k];
                return declaration;
            }
        }
    }
    return NULL;
}

// Inputs

static void list_binding(Arena *arena, const SpirvModule *module, Inputs *inputs,
                         const Binding *binding, size_t slot) {
    const spvgen_binding *info = &binding->info;
    Input input = {.name = info->name, .slot = slot, .binding = info};
    if (info->type == SPVGEN_BINDING_UNIFORM_BUFFER) {
        for (uint32_t i = 0; i < info->member_count; i++) {
            const char *own = binding->members[i].name;
            input.kind = INPUT_UNIFORM;
            input.member = &binding->members[i];
            input.name =
                lies_in(own, info->name) ? own : str_format(arena, "%s.%s", info->name, own);
            VEC_PUSH(arena, inputs, input);
        }
        return;
    }
    input.kind = info->type == SPVGEN_BINDING_SAMPLER          ? INPUT_SAMPLER
                 : info->type == SPVGEN_BINDING_STORAGE_BUFFER ? INPUT_BUFFER
                                                               : INPUT_IMAGE;
    if (input.kind != INPUT_SAMPLER) {
        list_declarations(arena, module, binding, &input);
    }
    VEC_PUSH(arena, inputs, input);
    if (info->type == SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER) {
        input.kind = INPUT_SAMPLER;
        input.declarations.count = 0;
        input.name = str_format(arena, "%s.sampler", info->name);
        VEC_PUSH(arena, inputs, input);
    }
}

// That of the variable, or else of its type.
static const char *push_block_name(Arena *arena, const SpirvModule *module) {
    const char *name = "";
    for (size_t i = 0; i < module->variable_count; i++) {
        const Instruction variable = module->variables[i];
        if (operand(variable, 3) == SpvStorageClassPushConstant) {
            const Instruction type = module_variable_type(module, variable)->leaf->declaration;
            name = module_name(module, operand(variable, 2));
            name = name[0] ? name : module_name(module, operand(type, 1));
        }
    }
    return str_copy(arena, str_from(name));
}

void kernel_list_inputs(Arena *arena, Kernel *kernel) {
    const Reflection *reflection = kernel->shader->reflection;
    Arena scratch = {0};
    SpirvModule module;
    if (!reflect_read_module(&module, &scratch, kernel->traced)) {
        module = (SpirvModule){0};
    }
    Inputs inputs = {0};
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        list_binding(arena, &module, &inputs, &reflection->bindings.items[i], i);
    }
    const char *block = push_block_name(arena, &module);
    for (size_t i = 0; i < reflection->push_constants.count; i++) {
        const spvgen_member *member = &reflection->push_constants.items[i];
        VEC_PUSH(arena, &inputs,
                 (Input){INPUT_PUSH_CONSTANT, member->name, .member = member, .block = block});
    }
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        VEC_PUSH(arena, &inputs, (Input){INPUT_CONSTANT, constant->name, .constant = constant});
    }
    kernel->inputs = inputs;
    arena_free(&scratch);
}

static bool is_member_of(const Input *input, const char *block) {
    return input->member &&
           (lies_in(input->name, block) || (input->block && strcmp(input->block, block) == 0));
}

const Setting *input_setting(const Input *input, const Settings *settings) {
    const BufferField *field = NULL;
    for (size_t i = settings->count; input->declarations.count > 0 && i-- > 0;) {
        if (input_declaration(input, settings->items[i].name, &field)) {
            return &settings->items[i];
        }
    }
    const Setting *setting = settings_find(settings, str_from(input->name));
    for (const char *dot = strchr(input->name, '.'); !setting && input->member && dot;
         dot = strchr(dot + 1, '.')) {
        setting = settings_find(settings, str_from(dot + 1));
    }
    for (size_t i = 0; !setting && input->member && i < settings->count; i++) {
        const Setting *block = &settings->items[i];
        if (strcmp(block->value, "zeros") == 0 && is_member_of(input, block->name)) {
            setting = block;
        }
    }
    return setting;
}

// The table

static const char *describe_type(Arena *arena, const Input *input) {
    const spvgen_binding *binding = input->binding;
    Buf text = {0};
    if (input->member) {
        print_member_type(&text, input->member);
    } else if (input->constant) {
        buf_printf(&text, "%s = ", spvgen_scalar_name(input->constant->scalar));
        print_spec_default(&text, input->constant);
    } else if (input->kind == INPUT_SAMPLER) {
        buf_add_text(&text, "= nearest,edge");
    } else if (input->kind == INPUT_IMAGE) {
        const char *format = image_format_name(binding->image_format);
        buf_printf(&text, "%s %s", image_dimension_name(binding->image_dimension),
                   format ? format : spvgen_scalar_name(binding->scalar));
    } else if (binding->scalar == SPVGEN_SCALAR_NONE || binding->min_size > 0) {
        buf_add_text(&text, "block");
    } else {
        buf_printf(&text, "%s[]", spvgen_scalar_name(binding->scalar));
    }
    return buf_finish(&text, arena).ptr;
}

// The other names by which a buffer can be given.
static void print_other_names(Buf *out, const Input *input) {
    enum { MAX_SHOWN = 8 };
    size_t shown = 0;
    for (size_t i = 0; i < input->declarations.count; i++) {
        const Declaration *declaration = &input->declarations.items[i];
        const size_t count = declaration_has_members(declaration) ? declaration->fields.count : 0;
        for (size_t k = 0; k <= count; k++) {
            const char *name =
                k ? declaration->fields.items[k - 1].name : declaration->binding.name;
            if (strcmp(name, input->name) != 0 && shown++ <= MAX_SHOWN) {
                buf_printf(out, "%s%s", shown == 1 ? "; or as " : ", ",
                           shown > MAX_SHOWN ? "..." : name);
            }
        }
    }
}

static int widen(int width, const char *text) {
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

void inputs_add_note(const Kernel *kernel, Diags *diags, Diag *diag) {
    static const char *const kinds[] = {"buffer",        "image",   "uniform",
                                        "push constant", "sampler", "specialisation constant"};
    Arena arena = {0};
    const Inputs inputs = kernel->inputs;
    const char **types = ARENA_ARRAY(&arena, const char *, inputs.count);
    int name_width = 0;
    int type_width = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        types[i] = describe_type(&arena, &inputs.items[i]);
        name_width = widen(name_width, inputs.items[i].name);
        type_width = widen(type_width, types[i]);
    }
    Buf rows = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        const Input *input = &inputs.items[i];
        bool written = input->kind <= INPUT_IMAGE && (input->binding->access & SPVGEN_ACCESS_WRITE);
        buf_printf(&rows, "%-*s  %-*s  %s%s", name_width, input->name, type_width, types[i],
                   kinds[input->kind], written ? ", written" : "");
        print_other_names(&rows, input);
        buf_add_char(&rows, '\n');
    }
    diag_note(diags, diag, NO_LOC, "'%s' takes%s%.*s", kernel->shader->variant->name,
              rows.len ? ":\n" : " nothing", STR_ARG(buf_str(&rows)));
    buf_free(&rows);
    arena_free(&arena);
}

// Checks

static void add_example(const Input *array, Diags *diags, Diag *diag) {
    const char *name = array->name;
    const char *shape = array->kind == INPUT_BUFFER                          ? "1000"
                        : array->binding->image_dimension == SPVGEN_IMAGE_3D ? "2,8,8,4"
                                                                             : "8,8,4";
    diag_note(diags, diag, NO_LOC,
              "give each as NAME=VALUE, such as %s=data.npy, %s=zeros:%s or %s=random:%s", name,
              name, shape, name, shape);
}

bool inputs_check_missing(const Kernel *kernel, const Settings *settings, Diags *diags) {
    const Inputs inputs = kernel->inputs;
    Buf names = {0};
    size_t missing = 0;
    const Input *array = NULL;
    const char *block = "";
    for (size_t i = 0; i < inputs.count; i++) {
        const Input *input = &inputs.items[i];
        if (input->kind < INPUT_SAMPLER && !input_setting(input, settings)) {
            if (missing++ < MAX_NAMED) {
                buf_printf(&names, "%s'%s'", names.len ? ", " : "", input->name);
            }
            block = input->block ? input->block : block;
            array = !array && input->kind <= INPUT_IMAGE ? input : array;
        }
    }
    if (missing > MAX_NAMED) {
        buf_printf(&names, " and %zu more", missing - MAX_NAMED);
    }
    if (missing > 0) {
        Diag *diag = diag_error(diags, NO_LOC, "no value for %.*s", STR_ARG(buf_str(&names)));
        inputs_add_note(kernel, diags, diag);
        if (array) {
            add_example(array, diags, diag);
        }
        if (missing > 2 && block[0]) {
            diag_note(diags, diag, NO_LOC, "%s=zeros covers the push constants that you leave out",
                      block);
        }
    }
    buf_free(&names);
    return missing == 0;
}

static bool is_known(const Setting *setting, const Inputs *inputs, const StringList *texts) {
    Setting copy = *setting;
    Settings alone = {&copy, 1, 1};
    for (size_t i = 0; i < inputs->count; i++) {
        if (input_setting(&inputs->items[i], &alone)) {
            return true;
        }
    }
    for (size_t i = 0; i < texts->count; i++) {
        if (texts->items[i] != setting->value && text_mentions(texts->items[i], setting->name)) {
            return true;
        }
    }
    return false;
}

static void explain_unknown(const char *name, const Inputs *inputs, Diags *diags, Diag *diag) {
    Suggestion suggestion = {.wanted = str_from(name)};
    const char *dot = strchr(name, '.');
    for (size_t i = 0; i < inputs->count; i++) {
        const Input *input = &inputs->items[i];
        if (is_member_of(input, name)) {
            diag_note(diags, diag, NO_LOC,
                      "it is a block: give its members, such as '%s', and %s=zeros for the rest",
                      input->name, name);
            return;
        }
        if (dot && strcmp(dot + 1, input->name) == 0) {
            diag_note(diags, diag, NO_LOC, "did you mean '%s'? It goes without its block's name",
                      input->name);
            return;
        }
        suggest_offer(&suggestion, str_from(input->name));
        for (size_t k = 0; k < input->declarations.count; k++) {
            const Declaration *declaration = &input->declarations.items[k];
            for (size_t n = 0; n < declaration->fields.count; n++) {
                suggest_offer(&suggestion, str_from(declaration->fields.items[n].name));
            }
        }
        if (input->member) {
            suggest_offer(&suggestion, str_from(input->member->name));
        }
    }
    suggest_report(&suggestion, diags, diag);
}

bool inputs_check_unknown(const Kernels *kernels, const Settings *settings, const StringList *texts,
                          Diags *diags) {
    Arena arena = {0};
    Inputs all = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        const Inputs inputs = kernels->items[i]->inputs;
        for (size_t k = 0; k < inputs.count; k++) {
            VEC_PUSH(&arena, &all, inputs.items[k]);
        }
    }
    Diag *last = NULL;
    for (size_t i = 0; i < settings->count; i++) {
        const char *name = settings->items[i].name;
        if (is_known(&settings->items[i], &all, texts)) {
            continue;
        }
        last = diag_error(diags, settings->items[i].loc, "%s '%s'",
                          kernels->count == 1 ? "the shader takes no" : "none of the shaders takes",
                          name);
        explain_unknown(name, &all, diags, last);
        const Parameter *parameter =
            variant_parameter(kernels->items[0]->shader->variant, str_from(name));
        if (parameter) {
            diag_note(diags, last, parameter->origin,
                      "it is a parameter of the template, which the variant fixes");
        }
    }
    if (last) {
        inputs_add_note(kernels->items[0], diags, last);
    }
    arena_free(&arena);
    return !last;
}
