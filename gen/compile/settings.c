#include "compile/settings.h"

#include "source/source.h"

#include <stdlib.h>
#include <string.h>

enum { NEWEST_VULKAN_MINOR = 4 };

static Loc origin_of(const Variant *variant, const Parameter *parameter) {
    return parameter && parameter->origin.path ? parameter->origin : variant->origin;
}

static bool read_target(CompileSettings *settings, const Variant *variant, Diags *diags) {
    const char *version = variant->vulkan_version ? variant->vulkan_version : "1.0";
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

static bool add_macro(CompileSettings *settings, Define macro, Loc origin, Arena *arena,
                      Diags *diags) {
    macro.value = macro_body(arena, &(Datum){.kind = DATUM_STRING, .string = macro.value});
    const char *fault = macro_fault(macro);
    if (fault) {
        diag_error(diags, origin, "'%.*s' cannot be a macro: %s", STR_ARG(macro.name), fault);
        return false;
    }
    VEC_PUSH(arena, &settings->macros, macro);
    return true;
}

static bool add_macros(CompileSettings *settings, const Variant *variant, Arena *arena,
                       Diags *diags) {
    // Plain GLSL has no other way to read what a variant file sets.
    bool parameters_are_macros = variant->source->is_plain && !variant->source->stands_alone;
    for (size_t i = 0; parameters_are_macros && i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        const Datum *value = &parameter->value;
        if (parameter->source == PARAMETER_BUILT_IN || !macro_is_defined_by(value)) {
            continue;
        }
        Define macro = {.name = parameter->name, .value = macro_body(arena, value)};
        if (!add_macro(settings, macro, origin_of(variant, parameter), arena, diags)) {
            return false;
        }
    }
    for (size_t i = 0; i < variant->macros.count; i++) {
        if (!add_macro(settings, variant->macros.items[i], variant->origin, arena, diags)) {
            return false;
        }
    }
    return true;
}

// Given a version that lacks the stage, glslang prints 260 KB of its built-in functions to standard
// output before it fails.
static bool check_version(const GlslFile *file, spvgen_stage stage, Diags *diags) {
    if (!source_has_version(file->text)) {
        diag_error(diags, (Loc){file->path, 1, 0},
                   "the shader has no #version; start it with '#version 450', or give it that line "
                   "with 'preamble' in a project file");
        return false;
    }
    size_t at = str_find(file->text, STR("#version "));
    if (at == STR_NOT_FOUND ||
        !source_has_version(str_slice(file->text, 0, at + strlen("#version")))) {
        return true; // spelt otherwise, or in a comment
    }
    unsigned long version = strtoul(file->text.ptr + at + strlen("#version"), NULL, 10);
    bool may_be_140 = stage == SPVGEN_STAGE_VERTEX || stage == SPVGEN_STAGE_FRAGMENT ||
                      str_contains(file->text, "shader_stage");
    if (version < 110 || version > 140 || (version == 140 && may_be_140)) {
        return true;
    }
    uint32_t line = source_locate(file->path, file->text, at).line;
    if (file->expansion && line <= file->expansion->line_count) {
        line = file->expansion->source_lines[line - 1];
    }
    diag_error(diags, (Loc){file->path, line, 0},
               "#version %lu has no %s%sshaders for Vulkan; use '#version 450'", version,
               stage < SPVGEN_STAGE_COUNT ? spvgen_stage_name(stage) : "",
               stage < SPVGEN_STAGE_COUNT ? " " : "");
    return false;
}

bool settings_choose(CompileSettings *settings, const CompileOptions *options,
                     const Variant *variant, const GlslFile *file, Arena *arena, Diags *diags) {
    *settings = (CompileSettings){.optimization = OPTIMIZE_NONE};
    if (variant->source->is_spirv) {
        return read_target(settings, variant, diags);
    }
    if (!options->check_only) {
        settings->optimization = variant->optimization != OPTIMIZE_INHERIT   ? variant->optimization
                                 : options->optimization != OPTIMIZE_INHERIT ? options->optimization
                                                                             : OPTIMIZE_SPEED;
    }
    settings->stage = variant->stage;
    settings->stage_is_forced = variant->stage_is_forced;
    settings->debug_info = options->debug_info;
    // The template format says -Werror. Plain GLSL gets what plain glslc does.
    settings->warnings_as_errors = !variant->source->is_plain;
    return check_version(file, variant->stage, diags) && read_target(settings, variant, diags) &&
           add_macros(settings, variant, arena, diags);
}

void settings_fit_module(CompileSettings *settings, Spirv module) {
    uint32_t minor = module.words[SPIRV_VERSION_WORD] >> 8 & 0xFF;
    unsigned needed = minor == 0 ? 0 : minor <= 3 ? 1 : minor <= 5 ? 2 : 3;
    settings->vulkan_minor = needed > settings->vulkan_minor ? needed : settings->vulkan_minor;
}

bool settings_may_have_stage_pragma(const IncludeLog *includes) {
    for (size_t i = 0; i < includes->list.count; i++) {
        // The search is quickest for a rare first byte.
        if (include_log_is_first_use(includes, i) &&
            str_contains(includes->list.items[i].file->text, "hader_stage")) {
            return true;
        }
    }
    return false;
}

void settings_write_for_front_end(Buf *record, const CompileSettings *settings) {
    record_add_int(record, settings->vulkan_minor);
    record_add_int(record, settings->stage);
    record_add_int(record, settings->stage_is_forced);
    record_add_int(record, settings->debug_info);
    record_add_int(record, settings->warnings_as_errors);
    record_add_int(record, settings->macros.count);
    for (size_t i = 0; i < settings->macros.count; i++) {
        record_add_str(record, settings->macros.items[i].name);
        record_add_str(record, settings->macros.items[i].value);
    }
}

void settings_read_for_front_end(Arena *arena, RecordReader *reader, CompileSettings *settings) {
    uint64_t vulkan_minor = record_read_int(reader);
    uint64_t stage = record_read_int(reader);
    reader->damaged |= vulkan_minor > 4 || stage > SPVGEN_STAGE_COUNT;
    settings->vulkan_minor = (unsigned)vulkan_minor;
    settings->stage = (spvgen_stage)stage;
    settings->stage_is_forced = record_read_int(reader) != 0;
    settings->debug_info = record_read_int(reader) != 0;
    settings->warnings_as_errors = record_read_int(reader) != 0;
    for (size_t left = record_read_count(reader); left > 0; left--) {
        Define macro = {.name = record_read_str(reader)};
        macro.value = record_read_str(reader);
        VEC_PUSH(arena, &settings->macros, macro);
    }
}

Hash settings_front_end_hash(const CompileSettings *settings) {
    Buf record = {0};
    settings_write_for_front_end(&record, settings);
    Hash hash = hash_str(buf_str(&record));
    buf_free(&record);
    return hash;
}
