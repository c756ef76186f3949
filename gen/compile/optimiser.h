// SPIRV-Tools' optimiser, which before version 2023.2 has no C interface.
#ifndef SPVGEN_COMPILE_OPTIMISER_H
#define SPVGEN_COMPILE_OPTIMISER_H

#include <spirv-tools/libspirv.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct OptimiserRun {
    spv_target_env target;
    bool strips_debug_info;
    bool for_speed;
    bool for_size;
    bool as_old_glslang;       // for size, with the passes that glslangValidator had before 16.5
    const char *const *passes; // spirv-opt's flags, which come last
    size_t pass_count;
    bool validates_input;
    bool preserves_bindings;
    uint32_t max_id_bound; // or 0
    const uint32_t *words;
    size_t word_count;
    void (*on_message)(void *context, const char *message);
    void (*on_result)(void *context, const uint32_t *words, size_t word_count);
    void *context;
} OptimiserRun;

bool optimiser_run(const OptimiserRun *run);
bool optimiser_has_pass(const char *flag);

#ifdef __cplusplus
}
#endif

#endif
