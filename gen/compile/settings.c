#include "compile/settings.h"

#include <string.h>

enum { NEWEST_VULKAN_MINOR = 4 };

static Loc origin_of(const Variant *variant, const Parameter *parameter) {
    return parameter && parameter->origin.path ? parameter->origin : variant->origin;
}

static bool read_target(CompileSettings *settings, const Variant *variant, Diags *diags) {
    const char *version = variant->vulkan_version;
    if (strlen(version) != 3 || !str_starts_with(str_from(version), "1.") || version[2] < '0' ||
        version[2] > '0' + NEWEST_VULKAN_MINOR) {
        diag_error(diags, origin_of(variant, variant_parameter(variant, STR("VK_VERSION"))),
                   "VK_VERSION is '%s', and must be one of 1.0 to 1.%d", version,
                   NEWEST_VULKAN_MINOR);
        return false;
    }
    settings->vulkan_minor = (unsigned)(version[2] - '0');
    return true;
}

// On one line, since a line break would end the #define and start other code.
static Str macro_body(Arena *arena, const Datum *value) {
    if (value->kind == DATUM_BOOL) {
        return STR("1");
    }
    Buf body = {0};
    datum_print(&body, value);
    for (size_t i = 0; i < body.len; i++) {
        if (body.data[i] == '\n' || body.data[i] == '\r') {
            body.data[i] = ' ';
        }
    }
    return str_trim(buf_finish(&body, arena));
}

static bool add_macros(CompileSettings *settings, const Variant *variant, Arena *arena,
                       Diags *diags) {
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        const Datum *value = &parameter->value;
        if (parameter->source == PARAMETER_BUILT_IN || value->kind == DATUM_NULL ||
            (value->kind == DATUM_BOOL && !value->boolean)) {
            continue;
        }
        Define macro = {parameter->name, macro_body(arena, value)};
        const char *fault = !str_is_identifier(macro.name)     ? "it is no identifier"
                            : str_ends_with(macro.value, "\\") ? "its value ends in a backslash"
                            : memchr(macro.value.ptr, '\0', macro.value.len)
                                ? "its value holds a NUL"
                                : NULL;
        if (fault) {
            diag_error(diags, origin_of(variant, parameter), "'%.*s' cannot be a macro: %s",
                       STR_ARG(macro.name), fault);
            return false;
        }
        VEC_PUSH(arena, &settings->macros, macro);
    }
    return true;
}

bool settings_apply_variant(CompileSettings *settings, const Variant *variant, Arena *arena,
                            Diags *diags) {
    if (variant->optimization != OPTIMIZE_INHERIT) {
        settings->optimization = variant->optimization;
    } else if (settings->optimization == OPTIMIZE_INHERIT) {
        settings->optimization = OPTIMIZE_SPEED;
    }
    // The template format says -Werror. Plain GLSL gets what plain glslc does.
    settings->warnings_as_errors = !variant->source->is_plain;
    return read_target(settings, variant, diags) &&
           (!variant->source->is_plain || add_macros(settings, variant, arena, diags));
}

Hash settings_front_end_hash(const CompileSettings *settings) {
    Hash hash = {0};
    hash_add_int(&hash, settings->vulkan_minor);
    hash_add_int(&hash, settings->debug_info);
    hash_add_int(&hash, settings->warnings_as_errors);
    for (size_t i = 0; i < settings->macros.count; i++) {
        hash_add_str(&hash, settings->macros.items[i].name);
        hash_add_str(&hash, settings->macros.items[i].value);
    }
    return hash;
}
