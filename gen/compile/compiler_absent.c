// compiler.h for a build without shaderc.
#include "compile/compiler.h"

static bool refuse(Buf *messages) {
    buf_add_text(messages, "this spvgen was built without shaderc (SPVGEN_WITH_SHADERC=OFF)");
    return false;
}

bool compiler_is_built_in(void) {
    return false;
}

void compiler_describe(Buf *out) {
    buf_add_text(out, "no built-in compiler (SPVGEN_WITH_SHADERC=OFF); uses glslc\n");
}

unsigned compiler_release(void) {
    return 0;
}

void compiler_start(void) {
}

void compiler_warm_up(const char *version_line, unsigned vulkan_minor) {
    (void)version_line, (void)vulkan_minor;
}

bool compiler_knows_target(unsigned vulkan_minor) {
    (void)vulkan_minor;
    return false;
}

const char *compiler_refuse_option(Arena *arena, const CompilerOption *option, Dialect dialect) {
    (void)arena, (void)option, (void)dialect;
    return NULL; // glslc will say
}

bool compiler_front_end(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                        StepResult *outcome, Buf *messages) {
    (void)settings, (void)includes, (void)arena, (void)outcome;
    return refuse(messages);
}

bool compiler_preprocess(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                         Str *text, Buf *messages) {
    (void)settings, (void)includes, (void)arena, (void)text;
    return refuse(messages);
}

bool compiler_optimise(const CompileSettings *settings, Spirv input, Arena *arena, Spirv *output,
                       Buf *messages) {
    (void)settings, (void)input, (void)arena, (void)output;
    return refuse(messages);
}

bool compiler_validate(const CompileSettings *settings, Spirv module, Buf *messages) {
    (void)settings, (void)module;
    buf_add_text(messages, "there is no spirv-val beside glslc to check it, and ");
    return refuse(messages);
}

bool compiler_disassemble(Spirv module, Buf *text, Buf *messages) {
    (void)module, (void)text;
    return refuse(messages);
}
