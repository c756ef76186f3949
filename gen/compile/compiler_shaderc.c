// compiler.h over shaderc and SPIRV-Tools.
#include "compile/compiler.h"

#include "compile/glslang.h"
#include "compile/optimiser.h"
#include "compile/settings.h"
#include "source/glsl.h"
#include "source/source.h"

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

static bool find_target(const CompileSettings *settings, spv_target_env *target) {
    return spvParseTargetEnv(settings_environment(settings), target);
}

bool compiler_knows_target(unsigned vulkan_minor) {
    spv_target_env target;
    return find_target(&(CompileSettings){.vulkan_minor = vulkan_minor}, &target);
}

const char *compiler_refuse_option(Arena *arena, const CompilerOption *option, Dialect dialect) {
    enum { NEWEST_OLD_LIMIT = shaderc_limit_max_samples };
    const char *name = compiler_option_name(arena, option->id, dialect);
    bool needs_glslang = dialect == DIALECT_GLSLANG || option->id == CO_DEBUG_VARIABLES ||
                         option->id == CO_DEBUG_SOURCE;
    if (option->id == CO_PASS && !optimiser_has_pass(option->text)) {
        return str_format(arena, "--pass: the built-in optimiser has no pass '%s'; it is %s",
                          option->text, spvSoftwareVersionDetailsString());
    }
    if (option->id == CO_LIMIT && option->set > NEWEST_OLD_LIMIT &&
        !SPVGEN_HAS_shaderc_limit_max_mesh_view_count_ext) {
        name = str_format(arena, "the limit %s", option->text);
    } else if (!needs_glslang || glslang_supports(option->id)) {
        return NULL;
    } else if (glslang_version() == 0) {
        return str_format(arena, "%s needs a spvgen that was built with glslang's headers", name);
    }
    return str_format(arena,
                      "the built-in compiler is too old for %s; build spvgen against the Vulkan "
                      "SDK's or conda-forge's shaderc",
                      name);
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

static void set_base(shaderc_compile_options_t options, const CompilerOption *option) {
    static const shaderc_uniform_kind kinds[] = {
        [CO_SAMPLER_BASE] = shaderc_uniform_kind_sampler,
        [CO_TEXTURE_BASE] = shaderc_uniform_kind_texture,
        [CO_IMAGE_BASE] = shaderc_uniform_kind_image,
        [CO_UBO_BASE] = shaderc_uniform_kind_buffer,
        [CO_CBUFFER_BASE] = shaderc_uniform_kind_buffer,
        [CO_SSBO_BASE] = shaderc_uniform_kind_storage_buffer,
        [CO_UAV_BASE] = shaderc_uniform_kind_unordered_access_view,
    };
    if (option->stage == SPVGEN_STAGE_COUNT) {
        shaderc_compile_options_set_binding_base(options, kinds[option->id],
                                                 (uint32_t)option->number);
    } else {
        shaderc_compile_options_set_binding_base_for_stage(
            options, kind_of(option->stage, false), kinds[option->id], (uint32_t)option->number);
    }
}

static void set_option(shaderc_compile_options_t options, const CompilerOption *option) {
    static void (*const switches[CO_COUNT])(shaderc_compile_options_t, bool) = {
        [CO_AUTO_BINDINGS] = shaderc_compile_options_set_auto_bind_uniforms,
        [CO_AUTO_LOCATIONS] = shaderc_compile_options_set_auto_map_locations,
        [CO_AUTO_SAMPLERS] = shaderc_compile_options_set_auto_combined_image_sampler,
        [CO_INVERT_Y] = shaderc_compile_options_set_invert_y,
        [CO_NAN_CLAMP] = shaderc_compile_options_set_nan_clamp,
        [CO_HLSL_OFFSETS] = shaderc_compile_options_set_hlsl_offsets,
    };
    int version;
    shaderc_profile profile;
    char standard[32];
    if (switches[option->id]) {
        switches[option->id](options, true);
    } else if (option->id >= CO_SAMPLER_BASE && option->id <= CO_UAV_BASE) {
        set_base(options, option);
    } else if (option->id == CO_TARGET_SPIRV) {
        shaderc_compile_options_set_target_spirv(
            options, (shaderc_spirv_version)(shaderc_spirv_version_1_0 | option->number << 8));
    } else if (option->id == CO_LIMIT) {
        shaderc_compile_options_set_limit(options, (shaderc_limit)option->set, (int)option->number);
    } else if (option->id == CO_NO_WARNINGS) {
        shaderc_compile_options_set_suppress_warnings(options);
    } else if (option->id == CO_STANDARD &&
               snprintf(standard, sizeof standard, "%d%s", (int)option->number, option->text) > 0 &&
               shaderc_parse_version_profile(standard, &version, &profile)) {
        shaderc_compile_options_set_forced_version_profile(options, version, profile);
    }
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
    for (size_t i = 0; i < settings->options.count; i++) {
        set_option(options, &settings->options.items[i]);
    }
    return options;
}

void compiler_warm_up(const char *version_line, unsigned vulkan_minor) {
    shaderc_compile_options_t options =
        make_options(&(CompileSettings){.vulkan_minor = vulkan_minor}, NULL);
    shaderc_result_release(shaderc_compile_into_spv(shared_compiler, version_line,
                                                    strlen(version_line), shaderc_compute_shader,
                                                    "warm-up", "main", options));
    shaderc_compile_options_release(options);
}

static shaderc_compilation_result_t compile(const CompileSettings *settings, IncludeLog *includes,
                                            bool obeys_pragma) {
    const Inclusion shader = includes->list.items[0];
    shaderc_compile_options_t options = make_options(settings, includes);
    const CompilerOption *entry = compiler_option_last(settings->options, CO_ENTRY_POINT);
    includes->requests = 0;
    shaderc_compilation_result_t result = shaderc_compile_into_spv(
        shared_compiler, shader.file->text.ptr, shader.file->text.len,
        kind_of(settings->stage, obeys_pragma), shader.name, entry ? entry->text : "main", options);
    shaderc_compile_options_release(options);
    return result;
}

// To look for #pragma shader_stage, shaderc preprocesses the shader an extra time, so it is asked
// to only where the words occur. In a header, they are seen only after a first try.
static bool run_shaderc(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                        StepResult *outcome, Buf *messages) {
    bool obeys_pragma = !settings->stage_is_forced && settings_may_have_stage_pragma(includes);
    shaderc_compilation_result_t result = compile(settings, includes, obeys_pragma);
    // glslc always asks, and so reports the preprocessor's errors without their consequences.
    bool fails_as_glslc =
        result && settings->dialect == DIALECT_GLSLC && shaderc_result_get_num_errors(result) > 0;
    if (!obeys_pragma && !settings->stage_is_forced &&
        (fails_as_glslc || settings_may_have_stage_pragma(includes))) {
        shaderc_result_release(result);
        result = compile(settings, includes, true);
    }
    if (!result) {
        buf_add_text(messages, "the compiler ran out of memory");
        return false;
    }
    buf_add_text(messages, shaderc_result_get_error_message(result));
    shaderc_compilation_status status = shaderc_result_get_compilation_status(result);
    outcome->lacks_stage = status == shaderc_compilation_status_invalid_stage;
    if (outcome->lacks_stage) {
        buf_add_text(messages,
                     "nothing tells the shader's stage; name the file like x.comp or x.frag.glsl, "
                     "or use #pragma shader_stage, -fshader-stage or a rule's 'stage'");
    }
    bool compiled = status == shaderc_compilation_status_success;
    if (compiled) {
        size_t size = shaderc_result_get_length(result);
        outcome->unoptimised =
            (Spirv){arena_copy(arena, shaderc_result_get_bytes(result), size), size / 4};
    }
    shaderc_result_release(result);
    return compiled;
}

typedef struct GlslangCall {
    IncludeLog *log;
    size_t open_files[INCLUDE_DEPTH_LIMIT + 2]; // by depth, as indexes in the log
    Arena *arena;
    Str *result;
    Buf *messages;
} GlslangCall;

static GlslangText serve_glslang(void *context, const char *requested, bool quoted, size_t depth) {
    GlslangCall *call = context;
    IncludeLog *log = call->log;
    size_t index = include_log_resolve(log, call->open_files[depth - 1], requested, quoted);
    const char *refusal = include_log_admit(log, index, depth);
    const Inclusion *inclusion = &log->list.items[index];
    if (refusal) {
        return (GlslangText){inclusion->file ? "" : NULL, refusal, strlen(refusal)};
    }
    call->open_files[depth] = include_log_find(log, str_from(inclusion->name));
    return (GlslangText){include_log_name(log, inclusion->file, inclusion->name),
                         inclusion->file->text.ptr, inclusion->file->text.len};
}

static void receive_log(void *context, const char *bytes, size_t size) {
    buf_add_bytes(((GlslangCall *)context)->messages, bytes, size);
}

static void receive_result(void *context, const char *bytes, size_t size) {
    const GlslangCall *call = context;
    *call->result = (Str){memcpy(arena_alloc(call->arena, size + 1), bytes, size), size};
}

static bool run_glslang(const CompileSettings *settings, bool only_preprocess, GlslangCall call) {
    const Inclusion shader = call.log->list.items[0];
    bool as_glslc = settings->dialect != DIALECT_GLSLANG;
    Buf preamble = {0};
    for (size_t i = 0; i < settings->macros.count; i++) {
        const Define *macro = &settings->macros.items[i];
        buf_printf(&preamble, "#define %.*s %.*s\n", STR_ARG(macro->name), STR_ARG(macro->value));
    }
    buf_add_text(&preamble, as_glslc ? "#extension GL_GOOGLE_include_directive : enable\n" : "");
    call.log->requests = 0;
    return glslang_run(
        &(GlslangRun){.source = {shader.name, shader.file->text.ptr, shader.file->text.len},
                      .stage = settings->stage,
                      .vulkan_minor = settings->vulkan_minor,
                      .options = settings->options,
                      .preamble = buf_finish(&preamble, call.arena).ptr,
                      .as_glslc = as_glslc,
                      .only_preprocess = only_preprocess,
                      .include = serve_glslang,
                      .on_log = receive_log,
                      .on_result = receive_result,
                      .context = &call});
}

// shaderc has no call for -gV. It still goes first, so that the stage, the messages and what is
// refused do not depend on that option.
bool compiler_front_end(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                        StepResult *outcome, Buf *messages) {
    CompileSettings own = *settings;
    Buf repeated = {0};
    Str bytes = {0};
    if (settings->dialect != DIALECT_GLSLANG) {
        bool compiled = run_shaderc(settings, includes, arena, outcome, messages);
        if (!compiled || !(settings_have(settings, CO_DEBUG_VARIABLES) ||
                           settings_have(settings, CO_DEBUG_SOURCE))) {
            return compiled;
        }
        Str text;
        if (!settings->stage_is_forced && settings_may_have_stage_pragma(includes) &&
            compiler_preprocess(settings, includes, arena, &text, &repeated) &&
            source_pragma_stage(text) < SPVGEN_STAGE_COUNT) {
            own.stage = source_pragma_stage(text);
        }
    }
    bool compiled =
        own.stage < SPVGEN_STAGE_COUNT &&
        run_glslang(&own, false,
                    (GlslangCall){
                        .log = includes, .arena = arena, .result = &bytes, .messages = &repeated});
    if (!compiled || settings->dialect == DIALECT_GLSLANG) {
        buf_add(messages, buf_str(&repeated));
    }
    buf_free(&repeated);
    outcome->unoptimised = (Spirv){(const uint32_t *)(const void *)bytes.ptr, bytes.len / 4};
    return compiled;
}

// glslang prints the preamble before #version, where it does not compile and moves every line.
static Str with_version_first(Arena *arena, Str text, Str source) {
    GlslLexer in_source = {.text = source};
    GlslDirective written;
    GlslDirective printed;
    if (!glsl_find_directive(&in_source, "version", &written) ||
        !glsl_find_directive(&(GlslLexer){.text = text}, "version", &printed)) {
        return text;
    }
    size_t start = (size_t)(printed.whole.ptr - text.ptr);
    return str_from(str_format(arena, "%.*s\n%.*s\n#line %u%.*s", STR_ARG(printed.whole),
                               STR_ARG(str_slice(text, 0, start)),
                               (unsigned)glsl_line(&in_source, written.whole) + 1,
                               STR_ARG(str_skip(text, start + printed.whole.len))));
}

bool compiler_preprocess(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                         Str *text, Buf *messages) {
    if (settings->dialect == DIALECT_GLSLANG) {
        bool done = run_glslang(
            settings, true,
            (GlslangCall){.log = includes, .arena = arena, .result = text, .messages = messages});
        if (done && !settings_have(settings, CO_NO_TARGET)) { // so it is to be compiled
            *text = with_version_first(arena, *text, includes->list.items[0].file->text);
        }
        return done;
    }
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
    StringList passes = {0};
    for (size_t i = 0; i < settings->options.count; i++) {
        if (settings->options.items[i].id == CO_PASS) {
            VEC_PUSH(arena, &passes, settings->options.items[i].text);
        }
    }
    const CompilerOption *bound = compiler_option_last(settings->options, CO_MAX_ID_BOUND);
    // Given both levels, glslangValidator runs both.
    bool has_level = settings->optimization != OPTIMIZE_PASSES;
    OptimiserRun run = {.strips_debug_info = settings_strip_names(settings),
                        .for_speed = settings->optimization == OPTIMIZE_SPEED ||
                                     (has_level && settings_have(settings, CO_FOR_SPEED)),
                        .for_size = settings->optimization == OPTIMIZE_SIZE ||
                                    (has_level && settings_have(settings, CO_FOR_SIZE)),
                        .as_old_glslang =
                            settings->dialect == DIALECT_GLSLANG && !glslang_supports(CO_FOR_SPEED),
                        .passes = passes.items,
                        .pass_count = passes.count,
                        .preserves_bindings = settings_have(settings, CO_PRESERVE_BINDINGS),
                        .max_id_bound = bound ? (uint32_t)bound->number : 0,
                        .words = input.words,
                        .word_count = input.count,
                        .on_message = receive_message,
                        .on_result = receive_module,
                        .context = &(Receiver){arena, output, messages}};
    // The optimiser's own check would refuse the debug instructions that compiler_validate()
    // excuses.
    run.validates_input = !settings_have(settings, CO_DEBUG_SOURCE);
    if (!run.validates_input && !compiler_validate(settings, input, messages)) {
        return false;
    }
    return find_target(settings, &run.target) && optimiser_run(&run);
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

// With -gVS, glslang gives the members of a header's struct the lines of the wrong file, and the
// validator objects. No driver reads those instructions, so the module is judged without them.
static Spirv without_debug_instructions(Arena *arena, Spirv module) {
    uint32_t *kept = arena_copy(arena, module.words, module.count * sizeof *kept);
    size_t count = SPIRV_HEADER_WORDS;
    size_t at = SPIRV_HEADER_WORDS;
    uint32_t set = 0;
    for (Instruction next; instruction_next(module, &at, &next);) {
        if (next.opcode == SpvOpExtInstImport &&
            str_starts_with(str_from(string_operand(next, 2)), "NonSemantic.Shader.DebugInfo.")) {
            set = operand(next, 1);
        }
        if ((next.opcode != SpvOpExtInst && next.opcode != SpvOpExtInstWithForwardRefsKHR) ||
            operand(next, 3) != set) {
            memcpy(kept + count, next.words, next.count * sizeof *kept);
            count += next.count;
        }
    }
    return set != 0 && at == module.count ? (Spirv){kept, count} : module;
}

// Collecting the names that a message uses is a good part of the work, so it waits for a failure.
bool compiler_validate(const CompileSettings *settings, Spirv module, Buf *messages) {
    spv_target_env target;
    if (!find_target(settings, &target)) {
        buf_printf(messages, "the built-in validator does not know Vulkan 1.%u",
                   settings->vulkan_minor);
        return false;
    }
    Arena arena = {0};
    bool is_valid = validate(target, module, NULL) ||
                    validate(target, without_debug_instructions(&arena, module), messages);
    arena_free(&arena);
    return is_valid;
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
