#include "compile/settings.h"

#include "source/glsl.h"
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
static bool check_version(const GlslFile *file, const Variant *variant, Diags *diags) {
    spvgen_stage stage = variant->stage;
    GlslLexer lexer = {.text = file->text};
    GlslDirective directive;
    if (!glsl_find_directive(&lexer, "version", &directive)) {
        if (source_looks_like_hlsl(file->text)) {
            diag_error(diags, FILE_LOC(file->path), "this is no GLSL shader: " SOURCE_HLSL_ADVICE);
            return false;
        }
        Diag *diag = diag_error(diags, (Loc){file->path, 1, 0},
                                "the shader has no #version; start it with '#version 450', or give "
                                "it that line with 'preamble' in a project file, or with -std");
        if (stage == SPVGEN_STAGE_COUNT) {
            diag_note(diags, diag, NO_LOC,
                      "if it is a header, name the shaders' directory and add '--source %s'",
                      file->path);
        }
        return false;
    }
    uint32_t version = 0;
    glsl_accept_number(&directive.arguments, &version);
    bool may_be_140 = stage == SPVGEN_STAGE_VERTEX || stage == SPVGEN_STAGE_FRAGMENT;
    if (version < 110 || version > 140 ||
        (version == 140 && (may_be_140 || str_contains(file->text, "shader_stage")))) {
        return true;
    }
    uint32_t line = glsl_line(&lexer, directive.whole);
    if (file->expansion && line <= file->expansion->line_count) {
        line = file->expansion->source_lines[line - 1];
    }
    diag_error(diags, (Loc){file->path, line, 0},
               "#version %u has no %s%sshaders for Vulkan; use '#version 450'", (unsigned)version,
               stage < SPVGEN_STAGE_COUNT ? spvgen_stage_name(stage) : "",
               stage < SPVGEN_STAGE_COUNT ? " " : "");
    return false;
}

// A later macro replaces one of the same name.
static void define(CompileSettings *settings, const char *text, Arena *arena) {
    size_t equals = strcspn(text, "=");
    Define macro = {{text, equals}, str_from(text + equals + (text[equals] != '\0')), false};
    size_t kept = 0;
    for (size_t i = 0; i < settings->macros.count; i++) {
        if (!str_equal(settings->macros.items[i].name, macro.name)) {
            settings->macros.items[kept++] = settings->macros.items[i];
        }
    }
    settings->macros.count = kept;
    VEC_PUSH(arena, &settings->macros, macro);
}

void settings_add_option(CompileSettings *settings, const CompilerOption *option, Arena *arena) {
    // glslangValidator's options add up in ways of their own, so they all stay in the list.
    bool is_listed = settings->dialect == DIALECT_GLSLANG;
    switch (option->id) {
    case CO_NO_OPTIMIZATION:
        settings->optimization = OPTIMIZE_NONE;
        break;
    case CO_FOR_SPEED:
        settings->optimization = OPTIMIZE_SPEED;
        break;
    case CO_FOR_SIZE:
        settings->optimization = OPTIMIZE_SIZE;
        break;
    case CO_TARGET_VULKAN:
        settings->vulkan_minor = (unsigned)option->number;
        break;
    case CO_WARNINGS_ARE_ERRORS:
        settings->warnings_as_errors = true;
        break;
    case CO_DEFINE:
        if (!is_listed) {
            define(settings, option->text, arena);
        }
        break;
    case CO_STRIP:
    case CO_DEBUG:
    case CO_DEBUG_VARIABLES:
    case CO_DEBUG_SOURCE:
        settings->debug_info = option->id != CO_STRIP;
        is_listed |= option->id != CO_DEBUG;
        break;
    default:
        is_listed = true;
    }
    if (is_listed) {
        VEC_PUSH(arena, &settings->options, *option);
    }
}

bool settings_have(const CompileSettings *settings, CompilerOptionId id) {
    return compiler_option_last(settings->options, id) != NULL;
}

bool settings_strip_names(const CompileSettings *settings) {
    return !settings->debug_info &&
           (settings->dialect == DIALECT_GLSLANG ? settings_have(settings, CO_STRIP)
                                                 : settings->optimization != OPTIMIZE_PASSES);
}

void settings_finish(CompileSettings *settings) {
    if (settings_have(settings, CO_NO_OPTIMIZATION)) {
        settings->optimization = OPTIMIZE_NONE;
    }
    if (settings->optimization == OPTIMIZE_NONE &&
        (settings_have(settings, CO_PASS) ||
         (settings_have(settings, CO_STRIP) && !settings->debug_info))) {
        settings->optimization = OPTIMIZE_PASSES;
    }
}

CompileSettings settings_without_macros(const CompileSettings *settings, Arena *arena) {
    CompileSettings bare = *settings;
    bare.macros = (Defines){0};
    bare.options = (CompilerOptions){0};
    for (size_t i = 0; i < settings->options.count; i++) {
        CompilerOption option = settings->options.items[i];
        if (option.id != CO_DEFINE && option.id != CO_UNDEFINE && option.id != CO_PREAMBLE &&
            option.id != CO_ERROR_COLUMN) {
            VEC_PUSH(arena, &bare.options, option);
        }
    }
    return bare;
}

static unsigned first_vulkan_with(uint32_t spirv_minor) {
    return spirv_minor == 0 ? 0 : spirv_minor <= 3 ? 1 : spirv_minor <= 5 ? 2 : 3;
}

const char *settings_environment(const CompileSettings *settings) {
    static const char *const names[] = {"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3",
                                        "vulkan1.4"};
    const CompilerOption *spirv = compiler_option_last(settings->options, CO_TARGET_SPIRV);
    unsigned needed = spirv ? first_vulkan_with((uint32_t)spirv->number) : 0;
    return spirv && spirv->number == 4 && settings->vulkan_minor < needed
               ? "vulkan1.1spv1.4"
               : names[needed > settings->vulkan_minor ? needed : settings->vulkan_minor];
}

// glslc has its own word on the options that it is given.
static bool add_options(CompileSettings *settings, const CompileOptions *run,
                        CompilerOptions options, Loc origin, Arena *arena, Diags *diags) {
    for (const CompilerOption *option = options.items;
         option && option < options.items + options.count; option++) {
        const char *fault =
            run->prefer_glslc ? NULL : compiler_refuse_option(arena, option, DIALECT_SPVGEN);
        settings_add_option(settings, option, arena);
        if (option->id == CO_DEFINE) {
            Define macro = settings->macros.items[--settings->macros.count];
            if (!add_macro(settings, macro, origin, arena, diags)) {
                return false;
            }
        }
        if (fault) {
            diag_error(diags, origin, "%s", fault);
            return false;
        }
    }
    return true;
}

bool settings_choose(CompileSettings *settings, const CompileOptions *options,
                     const Variant *variant, const GlslFile *file, Arena *arena, Diags *diags) {
    *settings = (CompileSettings){.optimization = OPTIMIZE_NONE};
    if (variant->source->is_spirv) {
        return read_target(settings, variant, diags);
    }
    settings->optimization = variant->optimization != OPTIMIZE_INHERIT   ? variant->optimization
                             : options->optimization != OPTIMIZE_INHERIT ? options->optimization
                                                                         : OPTIMIZE_SPEED;
    settings->stage = variant->stage;
    settings->stage_is_forced = variant->stage_is_forced;
    settings->debug_info = options->debug_info;
    // The template format says -Werror. Plain GLSL gets what plain glslc does.
    settings->warnings_as_errors = !variant->source->is_plain;
    settings->debug_root = options->debug_root;
    if (!read_target(settings, variant, diags) || !add_macros(settings, variant, arena, diags) ||
        !add_options(settings, options, options->flags, NO_LOC, arena, diags) ||
        !add_options(settings, options, variant->options, variant->origin, arena, diags)) {
        return false;
    }
    settings_finish(settings);
    return settings_have(settings, CO_STANDARD) || check_version(file, variant, diags);
}

void settings_fit_module(CompileSettings *settings, Spirv module) {
    unsigned needed = first_vulkan_with(module.words[SPIRV_VERSION_WORD] >> 8 & 0xFF);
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

static void write_options(Buf *record, CompilerOptions options) {
    record_add_int(record, options.count);
    for (size_t i = 0; i < options.count; i++) {
        const CompilerOption *option = &options.items[i];
        record_add_int(record, option->id);
        record_add_int(record, option->stage);
        record_add_int(record, (uint64_t)option->number);
        record_add_int(record, (uint64_t)option->set);
        record_add_str(record, str_from(option->text));
    }
}

// Only those of `build` are ever read back.
static void read_options(Arena *arena, RecordReader *reader, CompilerOptions *options) {
    for (size_t left = record_read_count(reader); left > 0; left--) {
        uint64_t id = record_read_int(reader);
        uint64_t stage = record_read_int(reader);
        CompilerOption option = {(CompilerOptionId)id, (spvgen_stage)stage, 0, 0, ""};
        option.number = (int64_t)record_read_int(reader);
        option.set = (int64_t)record_read_int(reader);
        option.text = record_read_str(reader).ptr;
        reader->damaged |= id > CO_PASS || stage > SPVGEN_STAGE_COUNT;
        VEC_PUSH(arena, options, option);
    }
}

void hash_add_compiler_options(Hash *key, CompilerOptions options) {
    Buf record = {0};
    write_options(&record, options);
    hash_add_str(key, buf_str(&record));
    buf_free(&record);
}

void settings_write_for_front_end(Buf *record, const CompileSettings *settings) {
    record_add_int(record, settings->vulkan_minor);
    record_add_int(record, settings->stage);
    record_add_int(record, settings->stage_is_forced);
    record_add_int(record, settings->debug_info);
    record_add_int(record, settings->warnings_as_errors);
    record_add_int(record, settings->dialect);
    write_options(record, settings->options);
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
    reader->damaged |= record_read_int(reader) != DIALECT_SPVGEN;
    read_options(arena, reader, &settings->options);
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
