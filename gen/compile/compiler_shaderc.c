// compiler.h over shaderc and SPIRV-Tools.
#include "compile/compiler.h"

#include "compile/optimiser.h"
#include "compile/settings.h"

#include <shaderc/shaderc.h>
#include <stdio.h>
#include <string.h>

#if SPVGEN_HAVE_GLSLANG_BUILD_INFO
#include <glslang/build_info.h>
#endif

bool compiler_is_built_in(void) {
    return true;
}

void compiler_describe(Buf *out) {
    buf_add_text(out, "shaderc " SPVGEN_SHADERC_VERSION ", in process\n");
#if SPVGEN_HAVE_GLSLANG_BUILD_INFO
    buf_printf(out, "glslang %d.%d.%d (when built)\n", GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR,
               GLSLANG_VERSION_PATCH);
#endif
    buf_printf(out, "%s\n", spvSoftwareVersionDetailsString());
}

unsigned compiler_release(void) {
    return compiler_release_in(STR(SPVGEN_SHADERC_VERSION));
}

static bool find_target(unsigned vulkan_minor, spv_target_env *target) {
    char name[24];
    (void)snprintf(name, sizeof name, "vulkan1.%u", vulkan_minor);
    return spvParseTargetEnv(name, target);
}

bool compiler_knows_target(unsigned vulkan_minor) {
    spv_target_env target;
    return find_target(vulkan_minor, &target);
}

static shaderc_compiler_t shared_compiler;

// Never released: glslang drops its built-in tables with the last compiler, and they take as long
// to build as thirty shaders do.
void compiler_start(void) {
    if (!shared_compiler) {
        shared_compiler = shaderc_compiler_initialize();
    }
}

static shaderc_include_result *serve_include(void *context, const char *requested, int type,
                                             const char *includer, size_t depth) {
    IncludeLog *log = context;
    size_t index = include_log_resolve(log, include_log_find(log, str_from(includer)), requested,
                                       type == shaderc_include_type_relative);
    const char *refusal = include_log_admit(log, index, depth);
    const Inclusion *inclusion = &log->list.items[index];
    Str name = refusal ? STR("") : str_from(inclusion->name);
    Str content = refusal ? str_from(refusal) : inclusion->file->text;
    shaderc_include_result *result = ARENA_NEW(log->arena, shaderc_include_result);
    *result = (shaderc_include_result){name.ptr, name.len, content.ptr, content.len, NULL};
    return result;
}

static void leave_to_the_arena(void *context, shaderc_include_result *result) {
    (void)context, (void)result;
}

static shaderc_compile_options_t make_options(const CompileSettings *settings, IncludeLog *log) {
    shaderc_compile_options_t options = shaderc_compile_options_initialize();
    shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           1U << 22 | settings->vulkan_minor << 12);
    shaderc_compile_options_set_include_callbacks(options, serve_include, leave_to_the_arena, log);
    if (settings->warnings_as_errors) {
        shaderc_compile_options_set_warnings_as_errors(options);
    }
    if (settings->debug_info) {
        shaderc_compile_options_set_generate_debug_info(options);
    }
    for (size_t i = 0; i < settings->macros.count; i++) {
        const Define *macro = &settings->macros.items[i];
        shaderc_compile_options_add_macro_definition(options, macro->name.ptr, macro->name.len,
                                                     macro->value.ptr, macro->value.len);
    }
    return options;
}

static shaderc_shader_kind kind_of(spvgen_stage stage, bool obeys_pragma) {
#define KINDS(name) \
    { shaderc_glsl_##name##_shader, shaderc_glsl_default_##name##_shader }
    static const shaderc_shader_kind kinds[][2] = {
        [SPVGEN_STAGE_COMPUTE] = KINDS(compute),
        [SPVGEN_STAGE_VERTEX] = KINDS(vertex),
        [SPVGEN_STAGE_TESSELLATION_CONTROL] = KINDS(tess_control),
        [SPVGEN_STAGE_TESSELLATION_EVALUATION] = KINDS(tess_evaluation),
        [SPVGEN_STAGE_GEOMETRY] = KINDS(geometry),
        [SPVGEN_STAGE_FRAGMENT] = KINDS(fragment),
        [SPVGEN_STAGE_TASK] = KINDS(task),
        [SPVGEN_STAGE_MESH] = KINDS(mesh),
        [SPVGEN_STAGE_RAY_GENERATION] = KINDS(raygen),
        [SPVGEN_STAGE_INTERSECTION] = KINDS(intersection),
        [SPVGEN_STAGE_ANY_HIT] = KINDS(anyhit),
        [SPVGEN_STAGE_CLOSEST_HIT] = KINDS(closesthit),
        [SPVGEN_STAGE_MISS] = KINDS(miss),
        [SPVGEN_STAGE_CALLABLE] = KINDS(callable),
        [SPVGEN_STAGE_COUNT] = {shaderc_glsl_infer_from_source, shaderc_glsl_infer_from_source},
    };
#undef KINDS
    return kinds[stage][obeys_pragma];
}

static shaderc_compilation_result_t compile(const CompileSettings *settings, IncludeLog *includes,
                                            bool obeys_pragma) {
    const Inclusion shader = includes->list.items[0];
    shaderc_compile_options_t options = make_options(settings, includes);
    includes->requests = 0;
    shaderc_compilation_result_t result = shaderc_compile_into_spv(
        shared_compiler, shader.file->text.ptr, shader.file->text.len,
        kind_of(settings->stage, obeys_pragma), shader.name, "main", options);
    shaderc_compile_options_release(options);
    return result;
}

// To look for #pragma shader_stage, shaderc preprocesses the shader an extra time, so it is asked
// to only where the words occur. In a header, they are seen only after a first try.
bool compiler_front_end(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                        Spirv *module, Buf *messages) {
    bool obeys_pragma = !settings->stage_is_forced && settings_may_have_stage_pragma(includes);
    shaderc_compilation_result_t result = compile(settings, includes, obeys_pragma);
    if (!obeys_pragma && !settings->stage_is_forced && settings_may_have_stage_pragma(includes)) {
        shaderc_result_release(result);
        result = compile(settings, includes, true);
    }
    if (!result) {
        buf_add_text(messages, "the compiler ran out of memory");
        return false;
    }
    buf_add_text(messages, shaderc_result_get_error_message(result));
    if (shaderc_result_get_compilation_status(result) == shaderc_compilation_status_invalid_stage) {
        buf_add_text(messages,
                     "nothing tells the shader's stage; name the file like x.comp or x.frag.glsl, "
                     "or use #pragma shader_stage, -fshader-stage or a rule's 'stage'");
    }
    bool compiled =
        shaderc_result_get_compilation_status(result) == shaderc_compilation_status_success;
    if (compiled) {
        size_t size = shaderc_result_get_length(result);
        *module = (Spirv){arena_copy(arena, shaderc_result_get_bytes(result), size), size / 4};
    }
    shaderc_result_release(result);
    return compiled;
}

bool compiler_preprocess(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                         Str *text, Buf *messages) {
    const Inclusion shader = includes->list.items[0];
    shaderc_compile_options_t options = make_options(settings, includes);
    includes->requests = 0;
    shaderc_compilation_result_t result = shaderc_compile_into_preprocessed_text(
        shared_compiler, shader.file->text.ptr, shader.file->text.len,
        kind_of(settings->stage, false), shader.name, "main", options);
    shaderc_compile_options_release(options);
    buf_add_text(messages, shaderc_result_get_error_message(result));
    bool done = shaderc_result_get_compilation_status(result) == shaderc_compilation_status_success;
    if (done) {
        Str bytes = {shaderc_result_get_bytes(result), shaderc_result_get_length(result)};
        *text = (Str){str_copy(arena, bytes), bytes.len};
    }
    shaderc_result_release(result);
    return done;
}

typedef struct Receiver {
    Arena *arena;
    Spirv *output;
    Buf *messages;
} Receiver;

static void receive_message(void *context, const char *message) {
    buf_printf(((Receiver *)context)->messages, "%s\n", message);
}

static void receive_module(void *context, const uint32_t *words, size_t count) {
    const Receiver *receiver = context;
    *receiver->output = (Spirv){arena_copy(receiver->arena, words, count * sizeof *words), count};
}

bool compiler_optimise(const CompileSettings *settings, Spirv input, Arena *arena, Spirv *output,
                       Buf *messages) {
    OptimiserRun run = {.for_size = settings->optimization == OPTIMIZE_SIZE,
                        .keep_debug_info = settings->debug_info,
                        .words = input.words,
                        .word_count = input.count,
                        .on_message = receive_message,
                        .on_result = receive_module,
                        .context = &(Receiver){arena, output, messages}};
    return find_target(settings->vulkan_minor, &run.target) && optimiser_run(&run);
}

bool compiler_optimiser_accepts(const CompileSettings *settings, Spirv input) {
    spv_target_env target;
    return find_target(settings->vulkan_minor, &target) &&
           optimiser_accepts(target, input.words, input.count);
}

static bool finish(spv_context context, spv_result_t result, spv_diagnostic diagnostic,
                   Buf *messages) {
    if (diagnostic) {
        buf_add_text(messages, diagnostic->error);
        spvDiagnosticDestroy(diagnostic);
    }
    spvContextDestroy(context);
    return result == SPV_SUCCESS;
}

static bool validate(spv_target_env target, Spirv module, Buf *messages) {
    // These are features that a device may have, so using them is no fault of the shader. Counting
    // the bits of a 64-bit integer is left out: GLSL lets it pass without any sign that the author
    // meant to need maintenance9.
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, true);
    spvValidatorOptionsSetAllowLocalSizeId(options, true);
#if SPVGEN_VALIDATOR_KNOWS_MAINTENANCE_8
    spvValidatorOptionsSetAllowOffsetTextureOperand(options, true);
#endif
    spvValidatorOptionsSetFriendlyNames(options, messages != NULL);
    spv_context context = spvContextCreate(target);
    spv_diagnostic diagnostic = NULL;
    spv_result_t result =
        spvValidateWithOptions(context, options, &(spv_const_binary_t){module.words, module.count},
                               messages ? &diagnostic : NULL);
    spvValidatorOptionsDestroy(options);
    return finish(context, result, diagnostic, messages);
}

// Collecting the names that a message uses is a good part of the work, so it waits for a failure.
bool compiler_validate(const CompileSettings *settings, Spirv module, Buf *messages) {
    spv_target_env target;
    if (!find_target(settings->vulkan_minor, &target)) {
        buf_printf(messages, "the built-in validator does not know Vulkan 1.%u",
                   settings->vulkan_minor);
        return false;
    }
    return validate(target, module, NULL) || validate(target, module, messages);
}

bool compiler_disassemble(Spirv module, Buf *text, Buf *messages) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_text listing = NULL;
    spv_diagnostic diagnostic = NULL;
    spv_result_t result =
        spvBinaryToText(context, module.words, module.count,
                        SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES,
                        &listing, &diagnostic);
    if (listing) {
        buf_add_bytes(text, listing->str, listing->length);
        spvTextDestroy(listing);
    }
    return finish(context, result, diagnostic, messages);
}
