#include "variants/variables.h"

#include <math.h>

enum { LONGEST_NUMBER = 64 }; // as text

size_t variables_slot(VariableSet *variables, Str name) {
    size_t *slot = map_get(&variables->slots, name);
    if (!slot) {
        slot = arena_copy(variables->arena, &variables->list.count, sizeof *slot);
        map_put(variables->arena, &variables->slots, name, slot);
        VEC_PUSH(variables->arena, &variables->list, (Parameter){.name = name});
    }
    return *slot;
}

void variables_set(VariableSet *variables, Parameter parameter) {
    size_t slot = variables_slot(variables, parameter.name);
    variables->list.items[slot] = parameter;
}

void variables_set_all(VariableSet *variables, const Parameters *parameters) {
    for (size_t i = 0; i < parameters->count; i++) {
        variables_set(variables, parameters->items[i]);
    }
}

void variables_set_base(VariableSet *variables, const VariantOptions *options,
                        bool for_plain_glsl) {
    Datum highp = {.kind = DATUM_STRING, .string = STR("highp")};
    variables_set(variables, (Parameter){STR("PRECISION"), highp, PARAMETER_BUILT_IN, NO_LOC});
    for (const NamedValue *given = options->prelude_defaults; given; given = given->outer) {
        variables_set(variables,
                      (Parameter){given->name, given->value, PARAMETER_BUILT_IN, NO_LOC});
    }
    for (size_t i = 0; i < options->defines.count; i++) {
        const Define *define = &options->defines.items[i];
        Datum value = {.kind = DATUM_STRING,
                       .is_macro_text = !options->defines_are_text,
                       .string = define->value};
        if (define->is_bare && !for_plain_glsl) {
            value = (Datum){.kind = DATUM_BOOL, .boolean = true};
        }
        if (for_plain_glsl || !str_contains(define->name, "(")) {
            variables_set(variables,
                          (Parameter){define->name, value, PARAMETER_COMMAND_LINE, NO_LOC});
        }
    }
}

const Parameter *variant_parameter(const Variant *variant, Str name) {
    for (size_t i = 0; i < variant->parameter_count; i++) {
        if (str_equal(variant->parameters[i].name, name)) {
            return &variant->parameters[i];
        }
    }
    return NULL;
}

bool parameter_is_setting(const Parameter *parameter) {
    return parameter->source != PARAMETER_BUILT_IN && parameter->source != PARAMETER_SHARED;
}

const char *parameters_describe_loops(Arena *arena, const Parameter *parameters, size_t count) {
    Buf text = {0};
    for (size_t i = 0; i < count; i++) {
        const Parameter *parameter = &parameters[i];
        if (parameter->source == PARAMETER_FOR) {
            const char *quote = parameter->value.kind == DATUM_STRING ? "'" : "";
            buf_printf(&text, "%s%.*s = %s%s%s", text.len > 0 ? ", " : "", STR_ARG(parameter->name),
                       quote, datum_brief(arena, &parameter->value).ptr, quote);
        }
    }
    return buf_finish(&text, arena).ptr;
}

const char *const vulkan_versions[VULKAN_VERSION_COUNT] = {"1.0", "1.1", "1.2", "1.3", "1.4"};

const char *variants_default_vulkan(const VariantOptions *options) {
    // The choice after the last version is a bare "vulkan", which glslc takes for 1.0.
    unsigned target = options->vulkan_target;
    return vulkan_versions[target > 0 ? (target - 1) % VULKAN_VERSION_COUNT : 1];
}

static void lower_precision_if_all_half(Parameter *parameters, size_t count) {
    Parameter *precision = NULL;
    bool any_dtype = false;
    for (size_t i = 0; i < count; i++) {
        if (str_ends_with(parameters[i].name, "DTYPE")) {
            if (!datum_is_string(&parameters[i].value, "half")) {
                return;
            }
            any_dtype = true;
        } else if (str_is(parameters[i].name, "PRECISION")) {
            precision = &parameters[i];
        }
    }
    if (any_dtype && precision && datum_is_string(&precision->value, "highp")) {
        precision->value.string = STR("mediump");
        precision->origin = NO_LOC;
        if (precision->source != PARAMETER_BUILT_IN) { // which plain GLSL does not get as a macro
            precision->source = PARAMETER_COMMAND_LINE;
        }
    }
}

// Python's int() of a string. A double is exact far beyond any usable size.
static bool parse_whole_number(Str text, double *number) {
    if (text.len > LONGEST_NUMBER) {
        return false;
    }
    text = str_trim(text);
    bool negative = str_starts_with(text, "-");
    text = str_skip(text, negative || str_starts_with(text, "+") ? 1 : 0);
    bool after_digit = false;
    *number = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool is_digit = text.ptr[i] >= '0' && text.ptr[i] <= '9';
        if (!is_digit && (text.ptr[i] != '_' || !after_digit)) {
            return false;
        }
        *number = is_digit ? *number * 10 + (text.ptr[i] - '0') : *number;
        after_digit = is_digit;
    }
    *number = negative ? -*number : *number;
    return after_digit;
}

static bool to_subgroup_size(const Datum *value, uint32_t *size) {
    double number = 0;
    if (value->kind == DATUM_BOOL) {
        number = value->boolean;
    } else if (value->kind == DATUM_INT) {
        number = (double)value->integer;
    } else if (value->kind == DATUM_FLOAT) {
        number = value->real;
    } else if (value->kind != DATUM_NULL &&
               (value->kind != DATUM_STRING || !parse_whole_number(value->string, &number))) {
        return false;
    }
    if (!isfinite(number) || number > UINT32_MAX) {
        return false;
    }
    *size = number > 0 ? (uint32_t)number : 0;
    return true;
}

static bool refuse_value(Arena *arena, const Variant *variant, const Parameter *parameter,
                         const char *expected, Diags *diags) {
    const char *outer = diags->variant;
    diags->variant = variant->name;
    diag_error(diags, parameter->origin.path ? parameter->origin : variant->origin,
               "%.*s must be %s, but is '%.60s'", STR_ARG(parameter->name), expected,
               datum_brief(arena, &parameter->value).ptr);
    diags->variant = outer;
    return false;
}

bool variables_apply(Arena *arena, const VariantOptions *options, Parameter *parameters,
                     size_t count, Variant *variant, Diags *diags) {
    if (options->auto_mediump) {
        lower_precision_if_all_half(parameters, count);
    }
    variant->parameters = parameters;
    variant->parameter_count = count;

    const Parameter *size = variant_parameter(variant, STR("SUBGROUP_SIZE"));
    if (size && !to_subgroup_size(&size->value, &variant->subgroup_size)) {
        return refuse_value(arena, variant, size, "a 32-bit integer", diags);
    }
    const Parameter *version = variant_parameter(variant, STR("VK_VERSION"));
    Str printed =
        version ? datum_brief(arena, &version->value) : str_from(variants_default_vulkan(options));
    if (version && printed.len > LONGEST_NUMBER) {
        return refuse_value(arena, variant, version, "a version such as 1.1", diags);
    }
    variant->vulkan_version = printed.ptr;
    return true;
}
