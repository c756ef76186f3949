// glslang.h for a build without glslang's own headers and libraries.
#include "compile/glslang.h"

unsigned glslang_version(void) {
    return 0;
}

bool glslang_supports(CompilerOptionId id) {
    (void)id;
    return false;
}

bool glslang_run(const GlslangRun *run) {
    (void)run;
    return false;
}

void glslang_describe(GlslangTopic topic, const uint32_t *module, size_t word_count,
                      GlslangOutput *output, void *context) {
    (void)topic, (void)module, (void)word_count, (void)output, (void)context;
}

void order_as_glslc(const char **paths, size_t count) {
    (void)paths, (void)count;
}
