#include "compile/optimiser.h"

#include <spirv-tools/optimizer.hpp>

// As lenient as glslc is with the optimiser's input.
static spvtools::ValidatorOptions make_validator_options() {
    spvtools::ValidatorOptions validator;
    validator.SetSkipBlockLayout(true);
    validator.SetRelaxLogicalPointer(true);
    validator.SetBeforeHlslLegalization(true);
    validator.SetFriendlyNames(false);
    return validator;
}

bool optimiser_has_pass(const char *flag) {
    spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_0);
    optimizer.SetMessageConsumer(
        [](spv_message_level_t, const char *, const spv_position_t &, const char *) {});
    return optimizer.RegisterPassFromFlag(flag);
}

static spvtools::OptimizerOptions make_options(const OptimiserRun *run) {
    spvtools::OptimizerOptions options;
    options.set_validator_options(make_validator_options());
    options.set_run_validator(run->validates_input);
    options.set_preserve_bindings(run->preserves_bindings);
    if (run->max_id_bound > 0) {
        options.set_max_id_bound(run->max_id_bound);
    }
    return options;
}

static void register_old_glslang_passes(spvtools::Optimizer &optimizer) {
    const std::vector<std::string> tidy_vectors = {"--simplify-instructions",
                                                   "--eliminate-dead-code-aggressive",
                                                   "--vector-dce", "--eliminate-dead-inserts"};
    optimizer.RegisterPassesFromFlags(
        {"--wrap-opkill", "--eliminate-dead-branches", "--merge-return",
         "--inline-entry-points-exhaustive", "--eliminate-dead-functions", "--scalar-replacement",
         "--convert-local-access-chains", "--eliminate-local-single-block",
         "--eliminate-local-single-store"});
    optimizer.RegisterPassesFromFlags(tidy_vectors);
    optimizer.RegisterPassesFromFlags({"--eliminate-dead-code-aggressive",
                                       "--eliminate-dead-branches", "--merge-blocks",
                                       "--eliminate-local-multi-store", "--if-conversion"});
    optimizer.RegisterPassesFromFlags(tidy_vectors);
    optimizer.RegisterPass(spvtools::CreateInterpolateFixupPass()); // it has no flag
    optimizer.RegisterPassesFromFlags({"--redundancy-elimination",
                                       "--eliminate-dead-input-components",
                                       "--eliminate-dead-code-aggressive", "--cfg-cleanup"});
}

bool optimiser_run(const OptimiserRun *run) {
    spvtools::Optimizer optimizer(run->target);
    optimizer.SetMessageConsumer([run](spv_message_level_t, const char *, const spv_position_t &,
                                       const char *text) { run->on_message(run->context, text); });
    if (run->strips_debug_info) {
        optimizer.RegisterPass(spvtools::CreateStripDebugInfoPass());
    }
    if (run->for_speed) {
        optimizer.RegisterPerformancePasses();
    }
    if (run->for_size && run->as_old_glslang) {
        register_old_glslang_passes(optimizer);
    } else if (run->for_size) {
        optimizer.RegisterSizePasses();
    }
    if (!optimizer.RegisterPassesFromFlags({run->passes, run->passes + run->pass_count})) {
        return false;
    }
    std::vector<uint32_t> result;
    if (!optimizer.Run(run->words, run->word_count, &result, make_options(run))) {
        return false;
    }
    run->on_result(run->context, result.data(), result.size());
    return true;
}
