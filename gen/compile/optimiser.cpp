#include "compile/optimiser.h"

#include <spirv-tools/optimizer.hpp>

// The input is validated first, as leniently as glslc does it.
static spvtools::ValidatorOptions make_validator_options() {
    spvtools::ValidatorOptions validator;
    validator.SetSkipBlockLayout(true);
    validator.SetRelaxLogicalPointer(true);
    validator.SetBeforeHlslLegalization(true);
    validator.SetFriendlyNames(false);
    return validator;
}

bool optimiser_accepts(spv_target_env target, const uint32_t *words, size_t word_count) {
    return spvtools::SpirvTools(target).Validate(words, word_count, make_validator_options());
}

static spvtools::OptimizerOptions make_options() {
    spvtools::OptimizerOptions options;
    options.set_validator_options(make_validator_options());
    options.set_run_validator(true);
    return options;
}

bool optimiser_run(const OptimiserRun *run) {
    spvtools::Optimizer optimizer(run->target);
    optimizer.SetMessageConsumer([run](spv_message_level_t, const char *, const spv_position_t &,
                                       const char *text) { run->on_message(run->context, text); });
    if (!run->keep_debug_info) {
        optimizer.RegisterPass(spvtools::CreateStripDebugInfoPass());
    }
    if (run->for_size) {
        optimizer.RegisterSizePasses();
    } else {
        optimizer.RegisterPerformancePasses();
    }
    std::vector<uint32_t> result;
    if (!optimizer.Run(run->words, run->word_count, &result, make_options())) {
        return false;
    }
    run->on_result(run->context, result.data(), result.size());
    return true;
}
