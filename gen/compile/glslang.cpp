#include "compile/glslang.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <glslang/SPIRV/disassemble.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <list>
#include <map>
#include <sstream>
#include <unordered_map>

unsigned glslang_version() {
    return GLSLANG_VERSION_MAJOR * 100 + GLSLANG_VERSION_MINOR;
}

bool glslang_supports(CompilerOptionId id) {
    static const std::pair<CompilerOptionId, bool> recent[] = {
        {CO_FOR_SPEED, SPVGEN_HAS_optimizePerformance},
        {CO_ERROR_COLUMN, SPVGEN_HAS_EShMsgDisplayErrorColumn},
        {CO_RELAXED_BINDING_LIMITS, SPVGEN_HAS_EShMsgRelaxSetBindingLimits},
        {CO_DISCARD_IS_TERMINATE, SPVGEN_HAS_setDiscardIsTerminate},
        {CO_BINDINGS_PER_TYPE, SPVGEN_HAS_setBindingsPerResourceType},
        {CO_COMBINED_SAMPLER_BASE, SPVGEN_HAS_EResCombinedSampler},
        {CO_ACCELERATION_BASE, SPVGEN_HAS_EResCombinedSampler},
        {CO_LINK_TIME_OPTIMIZATION, SPVGEN_HAS_EShMsgLinkTimeOptimization},
        {CO_VALIDATE_IO, SPVGEN_HAS_EShMsgValidateCrossStageIO},
        {CO_COMMAND_LINE, SPVGEN_HAS_commandLineArguments},
        {CO_DIRECTORY, SPVGEN_HAS_commandLineArguments},
    };
    return std::find(std::begin(recent), std::end(recent), std::make_pair(id, false)) ==
           std::end(recent);
}

namespace {

class Includer : public glslang::TShader::Includer {
  public:
    explicit Includer(const GlslangRun *its_run) : run(its_run) {
    }
    IncludeResult *includeLocal(const char *requested, const char *, size_t depth) override {
        return result_of(run->include(run->context, requested, true, depth));
    }
    IncludeResult *includeSystem(const char *requested, const char *, size_t depth) override {
        return result_of(run->include(run->context, requested, false, depth));
    }
    void releaseInclude(IncludeResult *result) override {
        delete result;
    }

  private:
    static IncludeResult *result_of(GlslangText text) {
        return text.name ? new IncludeResult(text.name, text.bytes, text.size, nullptr) : nullptr;
    }
    const GlslangRun *run;
};

// What the options say, besides what they tell the shader at once.
struct Setup {
    TBuiltInResource limits = *GetDefaultResources();
    unsigned messages = EShMsgDefault;
    int version = 100; // of a source that names none
    EProfile profile = ENoProfile;
    bool forces_version = false;
    unsigned spirv_minor = 0;
    CompilerOptionId debug = CO_STRIP;
    std::string preamble;
    std::vector<std::string> processes; // for OpModuleProcessed
    std::vector<std::string> resource_sets;
    glslang::SpvOptions generator;
};

EShLanguage language_of(spvgen_stage stage) {
    static const EShLanguage languages[SPVGEN_STAGE_COUNT] = {
        EShLangCompute,  EShLangVertex,    EShLangTessControl, EShLangTessEvaluation,
        EShLangGeometry, EShLangFragment,  EShLangTask,        EShLangMesh,
        EShLangRayGen,   EShLangIntersect, EShLangAnyHit,      EShLangClosestHit,
        EShLangMiss,     EShLangCallable};
    return languages[stage];
}

void set_limits(Setup &setup, std::string text) {
    DecodeResourceLimits(&setup.limits, &text[0]);
}

void add_to_preamble(Setup &setup, const CompilerOption &option) {
    std::string text(option.text, std::strcspn(option.text, "\n"));
    bool defines = option.id == CO_DEFINE;
    bool undefines = option.id == CO_UNDEFINE;
    setup.processes.push_back((defines     ? "define-macro "
                               : undefines ? "undef-macro "
                                           : "preamble-text") +
                              text);
    if (defines && text.find('=') != std::string::npos) {
        text[text.find('=')] = ' ';
    }
    setup.preamble += (defines ? "#define " : undefines ? "#undef " : "") + text + "\n";
}

// EResCount for any other option.
glslang::TResourceType shifted_by(CompilerOptionId id) {
    switch (id) {
    case CO_SAMPLER_BASE:
        return glslang::EResSampler;
    case CO_TEXTURE_BASE:
        return glslang::EResTexture;
    case CO_IMAGE_BASE:
        return glslang::EResImage;
    case CO_UBO_BASE:
    case CO_CBUFFER_BASE:
        return glslang::EResUbo;
    case CO_SSBO_BASE:
        return glslang::EResSsbo;
    case CO_UAV_BASE:
        return glslang::EResUav;
#if SPVGEN_HAS_EResCombinedSampler
    case CO_COMBINED_SAMPLER_BASE:
        return glslang::EResCombinedSampler;
    case CO_ACCELERATION_BASE:
        return glslang::EResAs;
#endif
    default:
        return glslang::EResCount;
    }
}

void read_option(Setup &setup, const CompilerOption &option) {
    switch (option.id) {
    case CO_TARGET_SPIRV:
        setup.spirv_minor = static_cast<unsigned>(option.number);
        break;
    case CO_STANDARD:
        setup.forces_version = true;
        setup.version = static_cast<int>(option.number);
        setup.profile = !option.text[0]                     ? ENoProfile
                        : !std::strcmp(option.text, "es")   ? EEsProfile
                        : !std::strcmp(option.text, "core") ? ECoreProfile
                                                            : ECompatibilityProfile;
        break;
    case CO_DEFAULT_DESKTOP:
        setup.version = 110;
        break;
    case CO_STRIP:
    case CO_DEBUG:
    case CO_DEBUG_VARIABLES:
    case CO_DEBUG_SOURCE:
        setup.debug = option.id;
        break;
    case CO_DEFINE:
    case CO_UNDEFINE:
    case CO_PREAMBLE:
        add_to_preamble(setup, option);
        break;
    case CO_LIMIT:
        set_limits(setup, std::string(option.text) + " " + std::to_string(option.number));
        break;
    case CO_CONFIGURATION: // what it leaves out is 0
        setup.limits = TBuiltInResource{};
        set_limits(setup, option.text);
        break;
    case CO_RESOURCE_SETS: {
        std::istringstream words(option.text);
        std::copy(std::istream_iterator<std::string>(words), {},
                  std::back_inserter(setup.resource_sets));
        break;
    }
#if SPVGEN_HAS_commandLineArguments
    case CO_COMMAND_LINE:
        setup.generator.compilerSignature = "glslang";
        setup.generator.commandLineArguments = option.text;
        break;
    case CO_DIRECTORY:
        setup.generator.currentWorkingDirectory = option.text;
        break;
#endif
    default:
        break;
    }
}

unsigned message_rule_of(CompilerOptionId id) {
    switch (id) {
    case CO_NO_WARNINGS:
        return EShMsgSuppressWarnings;
    case CO_CASCADING_ERRORS:
        return EShMsgCascadingErrors;
    case CO_RELAXED_ERRORS:
        return EShMsgRelaxedErrors;
    case CO_ENHANCED_MESSAGES:
        return EShMsgEnhanced;
    case CO_KEEP_UNCALLED:
        return EShMsgKeepUncalled;
    case CO_HLSL_OFFSETS:
        return EShMsgHlslOffsets;
#if SPVGEN_HAS_EShMsgDisplayErrorColumn
    case CO_ERROR_COLUMN:
        return EShMsgDisplayErrorColumn;
#endif
#if SPVGEN_HAS_EShMsgRelaxSetBindingLimits
    case CO_RELAXED_BINDING_LIMITS:
        return EShMsgRelaxSetBindingLimits;
#endif
#if SPVGEN_HAS_EShMsgLinkTimeOptimization
    case CO_LINK_TIME_OPTIMIZATION:
        return EShMsgLinkTimeOptimization;
#endif
#if SPVGEN_HAS_EShMsgValidateCrossStageIO
    case CO_VALIDATE_IO:
        return EShMsgValidateCrossStageIO;
#endif
    default:
        return EShMsgDefault;
    }
}

// These count only under -R.
void name_blocks(glslang::TShader &shader, const CompilerOption &option) {
    static const glslang::TBlockStorageClass storages[] = {
        glslang::EbsUniform, glslang::EbsStorageBuffer, glslang::EbsPushConstant};
    if (option.id == CO_BLOCK_STORAGE) {
        shader.addBlockStorageOverride(option.text, storages[option.number]);
    } else if (option.id == CO_COUNTER_BLOCK) {
        shader.setAtomicCounterBlockName(option.text);
        shader.setAtomicCounterBlockSet(static_cast<unsigned>(option.set));
    } else if (option.id == CO_DEFAULT_BLOCK) {
        shader.setGlobalUniformBlockName(option.text);
        shader.setGlobalUniformSet(static_cast<unsigned>(option.set));
        shader.setGlobalUniformBinding(static_cast<unsigned>(option.number));
    }
}

// Each shift leaves a note in the debug information, so their order shows: by kind, then by set.
void shift_bindings(glslang::TShader &shader, const std::vector<CompilerOption> &options) {
    std::map<std::pair<glslang::TResourceType, int64_t>, unsigned> shifts;
    for (const CompilerOption &option : options) {
        if (shifted_by(option.id) != glslang::EResCount) {
            shifts[{shifted_by(option.id), option.set}] = static_cast<unsigned>(option.number);
        }
    }
    for (const auto &shift : shifts) {
        auto where = shift.first;
        unsigned base = shift.second;
        if (where.second == ALL_SETS) {
            shader.setShiftBinding(where.first, base);
        } else {
            shader.setShiftBindingForSet(where.first, base, static_cast<unsigned>(where.second));
        }
    }
}

// So does the order of these calls, which is glslangValidator's.
void instruct(glslang::TShader &shader, const Setup &setup, std::vector<CompilerOption> &options) {
    auto last = [&options](CompilerOptionId id) {
        return compiler_option_last({options.data(), options.size(), 0}, id);
    };
    if (const CompilerOption *option = last(CO_ENTRY_POINT)) {
        shader.setEntryPoint(option->text);
    }
    if (const CompilerOption *option = last(CO_SOURCE_ENTRY_POINT)) {
        shader.setSourceEntryPoint(option->text);
    }
    if (const CompilerOption *option = last(CO_GLSL_VERSION)) {
        shader.setOverrideVersion(static_cast<int>(option->number));
    }
    shader.setPreamble(setup.preamble.c_str());
    shader.addProcesses(setup.processes);
    shift_bindings(shader, options);
    shader.setNoStorageFormat(last(CO_NO_STORAGE_FORMAT));
    shader.setResourceSetBinding(setup.resource_sets);
    if (last(CO_AUTO_SAMPLERS)) {
        shader.setTextureSamplerTransformMode(EShTexSampTransUpgradeTextureRemoveSampler);
    }
    shader.setAutoMapBindings(last(CO_AUTO_BINDINGS));
    shader.setAutoMapLocations(last(CO_AUTO_LOCATIONS));
    for (const CompilerOption &option : options) {
        if (option.id == CO_UNIFORM_LOCATION) {
            shader.addUniformLocationOverride(option.text, static_cast<int>(option.number));
        } else if (option.id == CO_UNIFORM_BASE) {
            shader.setUniformLocationBase(static_cast<int>(option.number));
        } else if (last(CO_RELAXED_RULES)) {
            name_blocks(shader, option);
        }
    }
    if (last(CO_RELAXED_RULES)) {
        shader.setEnvInputVulkanRulesRelaxed();
    }
    shader.setNanMinMaxClamp(last(CO_NAN_CLAMP));
    shader.setInvertY(last(CO_INVERT_Y));
    if (last(CO_ENHANCED_MESSAGES)) {
        shader.setEnhancedMsgs();
    }
    shader.setDebugInfo(setup.generator.emitNonSemanticShaderDebugInfo);
#if SPVGEN_HAS_setBindingsPerResourceType
    if (last(CO_BINDINGS_PER_TYPE)) {
        shader.setBindingsPerResourceType();
    }
#endif
#if SPVGEN_HAS_setDiscardIsTerminate
    shader.setDiscardIsTerminate(last(CO_DISCARD_IS_TERMINATE));
#endif
}

// Also lists the options that hold for the stage.
Setup make_setup(const GlslangRun *run, std::vector<CompilerOption> &options) {
    static const unsigned spirv_minors[] = {0, 3, 5, 6, 6};
    Setup setup;
    setup.spirv_minor = spirv_minors[run->vulkan_minor];
    if (run->as_glslc) {
        setup.version = 110;
        set_limits(setup, glslc_limits);
    }
    for (size_t i = 0; i < run->options.count; i++) {
        const CompilerOption &option = run->options.items[i];
        if (option.stage == SPVGEN_STAGE_COUNT || option.stage == run->stage) {
            options.push_back(option);
            read_option(setup, option);
            setup.messages |= message_rule_of(option.id);
        }
    }
    setup.preamble += run->preamble;
    setup.generator.generateDebugInfo = setup.debug != CO_STRIP;
    setup.generator.emitNonSemanticShaderDebugSource = setup.debug == CO_DEBUG_SOURCE;
    setup.generator.emitNonSemanticShaderDebugInfo =
        setup.debug == CO_DEBUG_SOURCE || setup.debug == CO_DEBUG_VARIABLES;
    setup.messages |= setup.debug != CO_STRIP ? EShMsgDebugInfo : EShMsgDefault;
    return setup;
}

void set_target(const GlslangRun *run, Setup &setup, glslang::TShader &shader) {
    shader.setEnvInput(glslang::EShSourceGlsl, shader.getStage(), glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, static_cast<glslang::EShTargetClientVersion>(
                                                      1U << 22 | run->vulkan_minor << 12));
    shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                   1U << 16 | setup.spirv_minor << 8));
    setup.messages |= EShMsgSpvRules | EShMsgVulkanRules;
}

void add_to_log(const GlslangRun *run, const char *log) {
    if (log[0]) {
        run->on_log(run->context, log, std::strlen(log));
        run->on_log(run->context, "\n", 1);
    }
}

// One source, ready to be parsed. The shader points into the other members.
struct Unit {
    explicit Unit(const GlslangRun &its_run)
        : run(its_run), setup(make_setup(&run, options)), shader(language_of(run.stage)),
          size(static_cast<int>(run.source.size)) {
        shader.setStringsWithLengthsAndNames(&run.source.bytes, &size, &run.source.name, 1);
        instruct(shader, setup, options);
        if (!compiler_option_last(run.options, CO_NO_TARGET)) {
            set_target(&run, setup, shader);
        }
    }
    bool parse() {
        Includer includer(&run);
        return shader.parse(&setup.limits, setup.version, setup.profile, setup.forces_version,
                            false, static_cast<EShMessages>(setup.messages), includer);
    }

    GlslangRun run;
    std::vector<CompilerOption> options;
    Setup setup;
    glslang::TShader shader;
    int size;
};

bool preprocess(const GlslangRun *run) {
    Unit unit(*run);
    Includer includer(run);
    std::string text;
    bool succeeded = unit.shader.preprocess(
        &unit.setup.limits, unit.setup.version, unit.setup.profile, false, false,
        static_cast<EShMessages>(unit.setup.messages | EShMsgOnlyPreprocessor), &text, includer);
    add_to_log(run, unit.shader.getInfoLog());
    if (succeeded) {
        run->on_result(run->context, text.data(), text.size());
    }
    return succeeded;
}

// Other stages take part in the link, which may size this one's arrays or merge its blocks.
bool compile(const GlslangRun *run) {
    Unit own(*run);
    bool succeeded = own.parse();
    add_to_log(run, own.shader.getInfoLog());
    std::list<Unit> others;
    glslang::TProgram program;
    program.addShader(&own.shader);
    bool reports_link = true; // once for the program, and not what follows from another's errors
    for (const CompilerOption &option : own.options) {
        if (option.id == CO_LINKED_STAGE) {
            GlslangRun other = *run;
            other.source = {"", option.text, std::strlen(option.text)};
            other.stage = static_cast<spvgen_stage>(option.number);
            others.emplace_back(other);
            others.back().shader.setPreamble(""); // its text has been through that
            bool is_parsed = others.back().parse();
            program.addShader(&others.back().shader);
            succeeded &= is_parsed;
            reports_link &= is_parsed && option.set == 0;
        }
    }
    succeeded &= program.link(static_cast<EShMessages>(own.setup.messages));
    succeeded &= program.mapIO();
    add_to_log(run, reports_link ? program.getInfoLog() : "");
    if (succeeded) {
        std::vector<unsigned> words;
        spv::SpvBuildLogger logger;
        glslang::GlslangToSpv(*program.getIntermediate(own.shader.getStage()), words, &logger,
                              &own.setup.generator);
        std::string notes = logger.getAllMessages();
        run->on_log(run->context, notes.data(), notes.size());
        run->on_result(run->context, reinterpret_cast<const char *>(words.data()),
                       words.size() * sizeof words[0]);
    }
    return succeeded;
}

} // namespace

bool glslang_run(const GlslangRun *run) {
    static const bool is_started = glslang::InitializeProcess();
    return is_started && (run->only_preprocess ? preprocess(run) : compile(run));
}

void glslang_describe(GlslangTopic topic, const uint32_t *module, size_t word_count,
                      GlslangOutput *output, void *context) {
    std::ostringstream out;
    if (topic == GLSLANG_LISTING) {
        spv::Disassemble(out, std::vector<unsigned>(module, module + word_count));
    } else if (topic == GLSLANG_LIMITS) {
        out << GetDefaultTBuiltInResourceString();
    } else {
        glslang::Version version = glslang::GetVersion();
        out << (topic == GLSLANG_VERSIONS ? "Glslang Version: " : "")
            << glslang::GetSpirvGeneratorVersion() << ':' << version.major << '.' << version.minor
            << '.' << version.patch << version.flavor << '\n';
    }
    if (topic == GLSLANG_VERSIONS) {
        std::string spirv;
        glslang::GetSpirvVersion(spirv);
        out << "ESSL Version: " << glslang::GetEsslVersionString()
            << "\nGLSL Version: " << glslang::GetGlslVersionString() << "\nSPIR-V Version " << spirv
            << "\nGLSL.std.450 Version 100, Revision 1\nKhronos Tool ID "
            << glslang::GetKhronosToolId() << "\nSPIR-V Generator Version "
            << glslang::GetSpirvGeneratorVersion()
            << "\nGL_KHR_vulkan_glsl version 100\nARB_GL_gl_spirv version 100\n";
    }
    std::string text = out.str();
    output(context, text.data(), text.size());
}

void order_as_glslc(const char **paths, size_t count) {
    std::unordered_map<std::string, const char *> table;
    for (size_t i = 0; i < count; i++) {
        table.emplace(paths[i], paths[i]);
    }
    for (const auto &entry : table) {
        *paths++ = entry.second;
    }
}
