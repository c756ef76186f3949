#include "device/inputs.h"

#include "base/suggest.h"

enum { MAX_NAMED = 6 }; // of the missing inputs; the table that follows has them all

// Whether `name` is `block` or lies inside it, as "t.size" and "t[1].size" do in "t".
static bool lies_in(const char *name, const char *block) {
    size_t length = strlen(block);
    return strncmp(name, block, length) == 0 && strchr(".[", name[length]);
}

static void list_binding(Arena *arena, Inputs *inputs, const Binding *binding, size_t slot) {
    const spvgen_binding *info = &binding->info;
    Input input = {.name = info->name,
                   .slot = slot,
                   .binding = info,
                   .columns = binding->properties[SPVGEN_BINDING_COLUMNS]};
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
    VEC_PUSH(arena, inputs, input);
    if (info->type == SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER) {
        input.kind = INPUT_SAMPLER;
        input.name = str_format(arena, "%s.sampler", info->name);
        VEC_PUSH(arena, inputs, input);
    }
}

Inputs inputs_list(Arena *arena, const Shader *shader) {
    const Reflection *reflection = shader->reflection;
    Inputs inputs = {0};
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        list_binding(arena, &inputs, &reflection->bindings.items[i], i);
    }
    for (size_t i = 0; i < reflection->push_constants.count; i++) {
        const spvgen_member *member = &reflection->push_constants.items[i];
        VEC_PUSH(arena, &inputs, (Input){INPUT_PUSH_CONSTANT, member->name, .member = member});
    }
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        VEC_PUSH(arena, &inputs, (Input){INPUT_CONSTANT, constant->name, .constant = constant});
    }
    return inputs;
}

const Setting *input_setting(const Input *input, const Settings *settings) {
    const Setting *setting = settings_find(settings, str_from(input->name));
    for (const char *dot = strchr(input->name, '.'); !setting && input->member && dot;
         dot = strchr(dot + 1, '.')) {
        setting = settings_find(settings, str_from(dot + 1));
    }
    for (size_t i = 0; !setting && input->member && i < settings->count; i++) {
        const Setting *block = &settings->items[i];
        if (strcmp(block->value, "zeros") == 0 && lies_in(input->name, block->name)) {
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

static int widen(int width, const char *text) {
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

void inputs_add_note(const Shader *shader, Diags *diags, Diag *diag) {
    static const char *const kinds[] = {"buffer",        "image",   "uniform",
                                        "push constant", "sampler", "specialisation constant"};
    Arena arena = {0};
    Inputs inputs = inputs_list(&arena, shader);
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
        buf_printf(&rows, "%-*s  %-*s  %s%s\n", name_width, input->name, type_width, types[i],
                   kinds[input->kind], written ? ", written" : "");
    }
    diag_note(diags, diag, NO_LOC, "'%s' takes%s%.*s", shader->variant->name,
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

bool inputs_check_missing(const Shader *shader, const Settings *settings, Diags *diags) {
    Arena arena = {0};
    Inputs inputs = inputs_list(&arena, shader);
    Buf names = {0};
    size_t missing = 0;
    const Input *array = NULL;
    for (size_t i = 0; i < inputs.count; i++) {
        const Input *input = &inputs.items[i];
        if (input->kind < INPUT_SAMPLER && !input_setting(input, settings)) {
            if (missing++ < MAX_NAMED) {
                buf_printf(&names, "%s'%s'", names.len ? ", " : "", input->name);
            }
            array = !array && input->kind <= INPUT_IMAGE ? input : array;
        }
    }
    if (missing > MAX_NAMED) {
        buf_printf(&names, " and %zu more", missing - MAX_NAMED);
    }
    if (missing > 0) {
        Diag *diag = diag_error(diags, NO_LOC, "no value for %.*s", STR_ARG(buf_str(&names)));
        inputs_add_note(shader, diags, diag);
        if (array) {
            add_example(array, diags, diag);
        }
    }
    buf_free(&names);
    arena_free(&arena);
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
        if (input->member && lies_in(input->name, name)) {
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
        if (input->member) {
            suggest_offer(&suggestion, str_from(input->member->name));
        }
    }
    suggest_report(&suggestion, diags, diag);
}

bool inputs_check_unknown(const ShaderList *shaders, const Settings *settings,
                          const StringList *texts, Diags *diags) {
    Arena arena = {0};
    Inputs all = {0};
    for (size_t i = 0; i < shaders->count; i++) {
        Inputs inputs = inputs_list(&arena, shaders->items[i]);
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
                          shaders->count == 1 ? "the shader takes no" : "none of the shaders takes",
                          name);
        explain_unknown(name, &all, diags, last);
        const Parameter *parameter = variant_parameter(shaders->items[0]->variant, str_from(name));
        if (parameter) {
            diag_note(diags, last, parameter->origin,
                      "it is a parameter of the template, which the variant fixes");
        }
    }
    if (last) {
        inputs_add_note(shaders->items[0], diags, last);
    }
    arena_free(&arena);
    return !last;
}
