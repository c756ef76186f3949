#include "variants/compiler_options.h"

#include "base/path.h"
#include "source/store.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef enum OptionValue {
    VALUE_NONE,
    VALUE_TEXT,
    VALUE_FLAG, // of spirv-opt
    VALUE_NUMBER,
    VALUE_VERSION,  // vulkan1.2 or spv1.4
    VALUE_PROFILE,  // 450 or 310es
    VALUE_BASE,     // [STAGE] N, or for glslangValidator also [STAGE] N SET N SET ...
    VALUE_LIMITS,   // NAME N NAME N ..., in one word
    VALUE_FILE,     // that holds the same
    VALUE_SETS,     // [STAGE] SET, or STAGE NAME SET BINDING ...
    VALUE_LOCATION, // NAME:N
    VALUE_STORAGE,  // NAME uniform|buffer|push_constant
    VALUE_BLOCK,    // NAME SET [BINDING]
} OptionValue;

typedef struct OptionRow {
    const char *name;
    const char *glslang_names;
    OptionValue value;
    bool is_in_glslc;
} OptionRow;

#define AS_ROW(id, value, name, is_in_glslc, glslang_names, help) \
    {name, glslang_names, VALUE_##value, is_in_glslc},
static const OptionRow rows[CO_COUNT] = {ALL_COMPILER_OPTIONS(AS_ROW)};

// clang-format off
const char glslc_limits[] =
    "MaxLights 8\nMaxClipPlanes 6\nMaxTextureUnits 2\nMaxTextureCoords 8\nMaxVertexAttribs 16\n"
    "MaxVertexUniformComponents 4096\nMaxVaryingFloats 60\nMaxVertexTextureImageUnits 16\n"
    "MaxCombinedTextureImageUnits 80\nMaxTextureImageUnits 16\n"
    "MaxFragmentUniformComponents 1024\nMaxDrawBuffers 8\nMaxVertexUniformVectors 256\n"
    "MaxVaryingVectors 15\nMaxFragmentUniformVectors 256\nMaxVertexOutputVectors 16\n"
    "MaxFragmentInputVectors 15\nMinProgramTexelOffset -8\nMaxProgramTexelOffset 7\n"
    "MaxClipDistances 8\nMaxComputeWorkGroupCountX 65535\nMaxComputeWorkGroupCountY 65535\n"
    "MaxComputeWorkGroupCountZ 65535\nMaxComputeWorkGroupSizeX 1024\n"
    "MaxComputeWorkGroupSizeY 1024\nMaxComputeWorkGroupSizeZ 64\n"
    "MaxComputeUniformComponents 512\nMaxComputeTextureImageUnits 16\nMaxComputeImageUniforms 8\n"
    "MaxComputeAtomicCounters 8\nMaxComputeAtomicCounterBuffers 1\nMaxVaryingComponents 60\n"
    "MaxVertexOutputComponents 64\nMaxGeometryInputComponents 64\n"
    "MaxGeometryOutputComponents 128\nMaxFragmentInputComponents 128\nMaxImageUnits 8\n"
    "MaxCombinedImageUnitsAndFragmentOutputs 8\nMaxCombinedShaderOutputResources 8\n"
    "MaxImageSamples 0\nMaxVertexImageUniforms 0\nMaxTessControlImageUniforms 0\n"
    "MaxTessEvaluationImageUniforms 0\nMaxGeometryImageUniforms 0\nMaxFragmentImageUniforms 8\n"
    "MaxCombinedImageUniforms 8\nMaxGeometryTextureImageUnits 16\nMaxGeometryOutputVertices 256\n"
    "MaxGeometryTotalOutputComponents 1024\nMaxGeometryUniformComponents 512\n"
    "MaxGeometryVaryingComponents 60\nMaxTessControlInputComponents 128\n"
    "MaxTessControlOutputComponents 128\nMaxTessControlTextureImageUnits 16\n"
    "MaxTessControlUniformComponents 1024\nMaxTessControlTotalOutputComponents 4096\n"
    "MaxTessEvaluationInputComponents 128\nMaxTessEvaluationOutputComponents 128\n"
    "MaxTessEvaluationTextureImageUnits 16\nMaxTessEvaluationUniformComponents 1024\n"
    "MaxTessPatchComponents 120\nMaxPatchVertices 32\nMaxTessGenLevel 64\nMaxViewports 16\n"
    "MaxVertexAtomicCounters 0\nMaxTessControlAtomicCounters 0\n"
    "MaxTessEvaluationAtomicCounters 0\nMaxGeometryAtomicCounters 0\n"
    "MaxFragmentAtomicCounters 8\nMaxCombinedAtomicCounters 8\nMaxAtomicCounterBindings 1\n"
    "MaxVertexAtomicCounterBuffers 0\nMaxTessControlAtomicCounterBuffers 0\n"
    "MaxTessEvaluationAtomicCounterBuffers 0\nMaxGeometryAtomicCounterBuffers 0\n"
    "MaxFragmentAtomicCounterBuffers 0\nMaxCombinedAtomicCounterBuffers 1\n"
    "MaxAtomicCounterBufferSize 32\nMaxTransformFeedbackBuffers 4\n"
    "MaxTransformFeedbackInterleavedComponents 64\nMaxCullDistances 8\n"
    "MaxCombinedClipAndCullDistances 8\nMaxSamples 4\nMaxMeshOutputVerticesNV 256\n"
    "MaxMeshOutputPrimitivesNV 512\nMaxMeshWorkGroupSizeX_NV 32\nMaxMeshWorkGroupSizeY_NV 1\n"
    "MaxMeshWorkGroupSizeZ_NV 1\nMaxTaskWorkGroupSizeX_NV 32\nMaxTaskWorkGroupSizeY_NV 1\n"
    "MaxTaskWorkGroupSizeZ_NV 1\nMaxMeshViewCountNV 4\nMaxMeshOutputVerticesEXT 256\n"
    "MaxMeshOutputPrimitivesEXT 256\nMaxMeshWorkGroupSizeX_EXT 128\n"
    "MaxMeshWorkGroupSizeY_EXT 128\nMaxMeshWorkGroupSizeZ_EXT 128\n"
    "MaxTaskWorkGroupSizeX_EXT 128\nMaxTaskWorkGroupSizeY_EXT 128\n"
    "MaxTaskWorkGroupSizeZ_EXT 128\nMaxMeshViewCountEXT 4\nMaxDualSourceDrawBuffersEXT 1\n";
// clang-format on

CompilerOption compiler_option(CompilerOptionId id, int64_t number, const char *text) {
    return (CompilerOption){id, SPVGEN_STAGE_COUNT, number, ALL_SETS, text};
}

const CompilerOption *compiler_option_last(CompilerOptions options, CompilerOptionId id) {
    for (size_t i = options.count; i-- > 0;) {
        if (options.items[i].id == id) {
            return &options.items[i];
        }
    }
    return NULL;
}

spvgen_stage compiler_stage_named(const char *word, Dialect dialect) {
    static const char *const longer[] = {"compute",  "vertex",   "tesscontrol",
                                         "tesseval", "geometry", "fragment"};
    size_t stage = 0;
    while (stage < SPVGEN_STAGE_COUNT &&
           strcmp(word, spvgen_stage_suffix((spvgen_stage)stage)) != 0 &&
           (dialect == DIALECT_GLSLANG || stage >= COUNT_OF(longer) ||
            strcmp(word, longer[stage]) != 0)) {
        stage++;
    }
    return (spvgen_stage)stage;
}

// Values

// Empty at the end of the text.
static Str take_token(const char **text) {
    *text += strspn(*text, " \t\r\n");
    Str token = {*text, strcspn(*text, " \t\r\n")};
    *text += token.len;
    return token;
}

// As in C: decimal, octal or hexadecimal.
static bool parse_number(const char *text, int64_t *number) {
    char *end;
    *number = strtoll(text, &end, 0);
    return isdigit((unsigned char)text[0]) && *end == '\0' && *number <= UINT32_MAX;
}

static bool parse_version(const char *text, CompilerOption *option) {
    bool is_vulkan = option->id == CO_TARGET_VULKAN;
    const char *prefix = is_vulkan ? "vulkan1." : "spv1.";
    return (is_vulkan && strcmp(text, "vulkan") == 0) ||
           (str_starts_with(str_from(text), prefix) && strlen(text) == strlen(prefix) + 1 &&
            parse_number(text + strlen(prefix), &option->number) &&
            option->number <= (is_vulkan ? 4 : 6));
}

static bool parse_profile(const char *text, CompilerOption *option) {
    static const int versions[] = {100, 110, 120, 130, 140, 150, 300, 310, 320,
                                   330, 400, 410, 420, 430, 440, 450, 460};
    char *profile;
    option->number = strtol(text, &profile, 10);
    option->text = profile;
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        is_known |= option->number == versions[i];
    }
    return is_known && (!profile[0] || strcmp(profile, "es") == 0 || strcmp(profile, "core") == 0 ||
                        strcmp(profile, "compatibility") == 0);
}

static int64_t limit_index(Str name) {
    const char *rest = glslc_limits;
    int64_t index = 0;
    for (Str token; (token = take_token(&rest)).len > 0; (void)take_token(&rest), index++) {
        if (str_equal(token, name)) {
            return index;
        }
    }
    return -1;
}

static void read_limits(OptionReader *reader, const char *flag, const char *text) {
    Arena *arena = reader->arena;
    for (Str name; !reader->fault && (name = take_token(&text)).len > 0;) {
        char *end;
        const char *value = str_copy(arena, take_token(&text));
        CompilerOption option =
            compiler_option(CO_LIMIT, strtoll(value, &end, 10), str_copy(arena, name));
        option.set = limit_index(name);
        // glslangValidator's .conf files also have switches for loops and indexing, all on here.
        bool is_switch = str_ends_with(name, "Loops") || str_ends_with(name, "Indexing");
        if (option.set < 0 && !is_switch) {
            reader->fault =
                str_format(arena, "%s error: invalid resource limit: %s", flag, option.text);
        } else if (!value[0]) {
            reader->fault =
                str_format(arena, "%s error: missing value after limit: %s", flag, option.text);
        } else if (*end || option.number < INT32_MIN || option.number > INT32_MAX) {
            reader->fault = str_format(arena, "%s error: invalid integer: %s", flag, value);
        } else if (!is_switch) {
            VEC_PUSH(arena, &reader->options, option);
        }
    }
}

static void read_limit_file(OptionReader *reader, const char *name) {
    const char *path = path_join(reader->arena, reader->directory ? reader->directory : "", name);
    const StoredFile *file = source_store_read(reader->store, path);
    if (file->fault) {
        reader->fault = str_format(reader->arena, "cannot read limits file: %s", path);
    } else {
        read_limits(reader, "-flimit-file", str_copy(reader->arena, file->text));
    }
}

// Values of several words

// "" past the end.
static const char *ahead(const OptionReader *reader, size_t distance) {
    return reader->at + distance < reader->count ? reader->words[reader->at + distance] : "";
}

static const char *take_word(OptionReader *reader) {
    const char *word = ahead(reader, 1);
    reader->at += reader->at + 1 < reader->count;
    return word;
}

static const char *skip_stage(OptionReader *reader, const char *value, CompilerOption *option) {
    option->stage = compiler_stage_named(value, reader->dialect);
    return option->stage < SPVGEN_STAGE_COUNT ? take_word(reader) : value;
}

static bool parse_base(OptionReader *reader, const char *value, CompilerOption *option) {
    if (!parse_number(skip_stage(reader, value, option), &option->number)) {
        return false;
    }
    CompilerOption next = *option;
    if (reader->dialect == DIALECT_GLSLANG && parse_number(ahead(reader, 1), &next.set)) {
        *option = next;
        for (reader->at++; parse_number(ahead(reader, 1), &next.number) &&
                           parse_number(ahead(reader, 2), &next.set);
             reader->at += 2) {
            VEC_PUSH(reader->arena, &reader->options, *option);
            *option = next;
        }
    }
    return true;
}

// Its words are joined by spaces.
static bool parse_sets(OptionReader *reader, const char *value, CompilerOption *option) {
    option->text = skip_stage(reader, value, option);
    size_t count = 1;
    for (; option->stage < SPVGEN_STAGE_COUNT && ahead(reader, 1)[0] && ahead(reader, 1)[0] != '-';
         count++) {
        option->text = str_format(reader->arena, "%s %s", option->text, take_word(reader));
    }
    return count == 1 ? parse_number(option->text, &option->number) : count % 3 == 0;
}

static bool parse_storage(const char *word, CompilerOption *option) {
    static const char *const kinds[] = {"uniform", "buffer", "push_constant"};
    while (option->number < (int64_t)COUNT_OF(kinds) && strcmp(word, kinds[option->number]) != 0) {
        option->number++;
    }
    return option->number < (int64_t)COUNT_OF(kinds);
}

static bool parse_value(OptionReader *reader, const char *value, CompilerOption *option) {
    const char *colon = strchr(value, ':');
    switch (rows[option->id].value) {
    case VALUE_FLAG: // its dashes may be left out
        option->text = value[0] == '-' ? value : str_format(reader->arena, "--%s", value);
        return true;
    case VALUE_NUMBER:
        return parse_number(value, &option->number);
    case VALUE_VERSION:
        return parse_version(value, option);
    case VALUE_PROFILE:
        return parse_profile(value, option);
    case VALUE_BASE:
        return parse_base(reader, value, option);
    case VALUE_SETS:
        return parse_sets(reader, value, option);
    case VALUE_LOCATION:
        option->text = str_copy(reader->arena, (Str){value, strcspn(value, ":")});
        return colon && parse_number(colon + 1, &option->number);
    case VALUE_STORAGE:
        return parse_storage(take_word(reader), option);
    case VALUE_BLOCK:
        return str_is_identifier(str_from(value)) &&
               parse_number(take_word(reader), &option->set) &&
               (option->id == CO_COUNTER_BLOCK || parse_number(take_word(reader), &option->number));
    default:
        return true;
    }
}

// Spellings

static const char *names_in(const OptionRow *row, Dialect dialect) {
    return dialect == DIALECT_GLSLANG                      ? row->glslang_names
           : dialect == DIALECT_SPVGEN || row->is_in_glslc ? row->name
                                                           : "";
}

const char *compiler_option_name(Arena *arena, CompilerOptionId id, Dialect dialect) {
    const char *names = names_in(&rows[id], dialect);
    return str_copy(arena, take_token(&names));
}

// Leaves `value` NULL if it is in the next word. glslangValidator's long names ignore case.
static bool spells(Dialect dialect, const OptionRow *row, Str name, const char *word,
                   const char **value) {
    bool ignores_case = dialect == DIALECT_GLSLANG && name.ptr[1] == '-';
    for (size_t i = 0; i < name.len; i++) {
        if ((ignores_case ? tolower((unsigned char)word[i]) : word[i]) != name.ptr[i]) {
            return false;
        }
    }
    const char *rest = word + name.len;
    if (row->value == VALUE_NONE) {
        return !rest[0];
    }
    if (name.len == 2 && !str_is(name, "-e")) { // as in -DNAME
        *value = rest[0] || dialect != DIALECT_SPVGEN ? rest : NULL;
        return true;
    }
    bool stands_apart = row->value == VALUE_BASE || row->value == VALUE_FILE;
    *value = rest[0] ? rest + 1 : NULL;
    return rest[0] == '=' ? dialect == DIALECT_SPVGEN || (dialect == DIALECT_GLSLC && !stands_apart)
                          : !rest[0] && (dialect != DIALECT_GLSLC || stands_apart);
}

static void read_option(OptionReader *reader, CompilerOptionId id, const char *name,
                        const char *value) {
    OptionValue kind = rows[id].value;
    value = kind == VALUE_NONE ? "" : value ? value : take_word(reader);
    CompilerOption option = compiler_option(id, 0, value);
    if (kind == VALUE_LIMITS) {
        read_limits(reader, name, value);
    } else if (kind != VALUE_NONE && kind != VALUE_VERSION && kind != VALUE_PROFILE && !value[0]) {
        reader->fault = str_format(reader->arena, "argument to '%s' is missing", name);
    } else if (kind == VALUE_FILE) {
        read_limit_file(reader, value);
    } else if (id == CO_TARGET_VULKAN && str_starts_with(str_from(value), "opengl")) {
        reader->fault = str_format(
            reader->arena, "'%s=%s' is not offered: spvgen compiles only for Vulkan", name, value);
    } else if (parse_value(reader, value, &option)) {
        VEC_PUSH(reader->arena, &reader->options, option);
    } else {
        bool is_joined = reader->dialect != DIALECT_GLSLANG && kind != VALUE_BASE;
        reader->fault = str_format(reader->arena, "invalid value '%s' in '%s%c%s'", value, name,
                                   is_joined ? '=' : ' ', value);
    }
}

bool compiler_option_read(OptionReader *reader) {
    const char *word = reader->words[reader->at];
    for (int id = 0; id < CO_COUNT; id++) {
        const char *names = names_in(&rows[id], reader->dialect);
        const char *value = NULL;
        for (Str name; (name = take_token(&names)).len > 0;) {
            if (spells(reader->dialect, &rows[id], name, word, &value)) {
                read_option(reader, (CompilerOptionId)id, str_copy(reader->arena, name), value);
                return true;
            }
        }
    }
    return false;
}

bool compiler_option_spell(Arena *arena, const CompilerOption *option, StringList *words) {
    const OptionRow *row = &rows[option->id];
    const char *number = str_format(arena, "%" PRId64, option->number);
    if (row->value == VALUE_BASE) {
        VEC_PUSH(arena, words, row->name);
        if (option->stage < SPVGEN_STAGE_COUNT) {
            VEC_PUSH(arena, words, spvgen_stage_suffix(option->stage));
        }
        VEC_PUSH(arena, words, number);
    } else if (row->value == VALUE_LIMITS) {
        VEC_PUSH(arena, words, str_format(arena, "%s=%s %s", row->name, option->text, number));
    } else {
        VEC_PUSH(arena, words,
                 row->value == VALUE_NONE ? row->name
                 : row->value == VALUE_PROFILE
                     ? str_format(arena, "%s=%s%s", row->name, number, option->text)
                     : str_format(arena, "%s=%s", row->name, option->text));
    }
    return row->is_in_glslc;
}
