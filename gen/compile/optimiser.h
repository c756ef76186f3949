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
    bool for_size;
    bool keep_debug_info;
    const uint32_t *words;
    size_t word_count;
    void (*on_message)(void *context, const char *message);
    void (*on_result)(void *context, const uint32_t *words, size_t word_count);
    void *context;
} OptimiserRun;

bool optimiser_run(const OptimiserRun *run);
// The validation with which a run starts, alone.
bool optimiser_accepts(spv_target_env target, const uint32_t *words, size_t word_count);

#ifdef __cplusplus
}
#endif

#endif
