#include "check/fit.h"

#include "compile/messages.h"
#include "reflect/search.h"
#include "source/glob.h"

#include <string.h>

// One pipeline

typedef struct Collector {
    Arena *arena;
    Misfits misfits;
} Collector;

static void collect(void *context, const Misfit *misfit) {
    Collector *collector = context;
    for (size_t i = 0; i < collector->misfits.count; i++) {
        if (strcmp(collector->misfits.items[i].cause, misfit->cause) == 0) {
            return;
        }
    }
    VEC_PUSH(collector->arena, &collector->misfits, *misfit);
}

static void *allocate(void *arena, size_t size) {
    return arena_alloc(arena, size);
}

Misfits pipeline_misfits(Arena *arena, const Profile *profile, const Shader *shader,
                         const Constants *constants) {
    Arena scratch = {0};
    SpirvModule alone = {.code = shader->module};
    if (spvk_find_entry_point(alone.code, 0, &(Instruction){0}) > 1) {
        (void)read_entry_point(&alone, &scratch, alone.code, shader->variant->entry_point);
    }
    SpirvModule module = {.code = alone.code,
                          .allocate = allocate,
                          .allocator = &scratch,
                          .specialisations = constants->values.items,
                          .specialisation_count = constants->values.count};
    Collector collector = {.arena = arena};
    const Fit fit = {.device = &profile->device,
                     .device_name = profile->name,
                     .shader = emit_shader_in_memory(&scratch, shader),
                     .module = spvk_module_read(&module) ? &module : NULL,
                     .report = collect,
                     .context = &collector};
    (void)spvk_fit_needs(&fit);
    (void)spvk_fit_sizes(&fit);
    arena_free(&scratch);
    return collector.misfits;
}

Misfits module_misfits(Arena *arena, const Profile *profile, Spirv code, const char *entry_point,
                       const Constants *constants, uint32_t subgroup_size) {
    Variant variant = {.name = "", .source = &(SourceFile){.path = "", .stem = ""}};
    Instruction entry = {0};
    while (variant.entry_point < spvk_find_entry_point(code, variant.entry_point, &entry) &&
           (spvk_entry_point_stage(entry) != SPVGEN_STAGE_COMPUTE ||
            strcmp(string_operand(entry, 3), entry_point) != 0)) {
        variant.entry_point++;
    }
    Diags ignored = {0}; // whatever runs the module says what is wrong with it
    const Shader shader = {.variant = &variant,
                           .module = code,
                           .reflection = reflect_entry_point(arena, arena, code, code,
                                                             variant.entry_point, NO_LOC, &ignored),
                           .metadata = &(Metadata){.subgroup_size = subgroup_size}};
    diags_free(&ignored);
    return shader.reflection ? pipeline_misfits(arena, profile, &shader, constants) : (Misfits){0};
}

// A project

bool targets_load(Workspace *workspace, StringList profiles, StringList constants_files,
                  Targets *targets) {
    const ProjectFile *project = profiles.count == 0 ? workspace->inputs.project : NULL;
    *targets = (Targets){.arena = &workspace->arena};
    bool is_valid = constants_files_read(targets->arena, &workspace->sources, constants_files,
                                         &targets->constants, &workspace->diags);
    for (size_t i = 0; i < (project ? project->profiles.count : profiles.count); i++) {
        const ProjectProfile wanted =
            project ? project->profiles.items[i] : (ProjectProfile){.name.text = profiles.items[i]};
        const Profile *profile =
            profile_load(targets->arena, &workspace->sources, wanted.name.text,
                         project ? project->directory : "", wanted.name.loc, &workspace->diags);
        is_valid &= profile != NULL;
        if (profile) {
            VEC_PUSH(targets->arena, &targets->list,
                     (Target){.profile = profile, .exceptions = wanted.exceptions});
        }
    }
    return is_valid;
}

static bool is_excepted(const Target *target, const char *name) {
    for (size_t i = 0; i < target->exceptions.count; i++) {
        if (glob_matches_name(str_from(target->exceptions.items[i].text), str_from(name))) {
            return true;
        }
    }
    return false;
}

Loc misfit_locate(const Unit *unit, const Misfit *misfit) {
    static const struct {
        const char *part_of_cause, *word;
    } clues[] = {
        {"SharedMemorySize", "shared"},
        {"maxComputeWorkGroup", "local_size_x"},
        {"maxComputeWorkGroup", "local_size_x_id"},
        {"PushConstant", "push_constant"},
        {"shaderFloat16", "GL_EXT_shader_explicit_arithmetic_types_float16"},
        {"shaderInt8", "GL_EXT_shader_explicit_arithmetic_types_int8"},
        {"shaderInt16", "GL_EXT_shader_explicit_arithmetic_types_int16"},
        {"shaderInt64", "GL_EXT_shader_explicit_arithmetic_types_int64"},
        {"shaderFloat64", "double"},
        {"16BitAccess", "GL_EXT_shader_16bit_storage"},
        {"8BitAccess", "GL_EXT_shader_8bit_storage"},
        {"IntegerDotProduct", "GL_EXT_integer_dot_product"},
        {"cooperative", "GL_KHR_cooperative_matrix"},
    };
    const char *path = unit->variant->source->path;
    Loc loc = NO_LOC;
    for (size_t i = 0; i < COUNT_OF(clues) && !loc.path && !unit->variant->source->is_spirv; i++) {
        if (strstr(misfit->cause, clues[i].part_of_cause)) {
            loc = search_declaration(path, &unit->expansion, (Search){clues[i].word, NULL});
        }
    }
    return loc.path ? loc : FILE_LOC(path);
}

// False if the shader was counted under that cause already, for another of its pipelines.
static bool add_to_cause(Arena *arena, Target *target, const char *name, const char *shader) {
    size_t index = 0;
    while (index < target->causes.count && strcmp(target->causes.items[index].name, name) != 0) {
        index++;
    }
    if (index == target->causes.count) {
        VEC_PUSH(arena, &target->causes, (Cause){.name = str_copy(arena, str_from(name))});
    }
    StringList *shaders = &target->causes.items[index].shaders;
    if (shaders->count > 0 && shaders->items[shaders->count - 1] == shader) {
        return false;
    }
    VEC_PUSH(arena, shaders, shader);
    return true;
}

static void warn_of_misfit(Arena *scratch, const Unit *unit, const Constants *constants,
                           const Misfit *misfit, Diags *diags) {
    Diag *diag =
        diag_warning(diags, "unsupported", misfit_locate(unit, misfit), "%s", misfit->text);
    if (misfit->kind == MISFIT_LACK && !strstr(misfit->cause, "shapes")) {
        return;
    }
    if (constants->values.count > 0) {
        diag_note(diags, diag, constants->loc, "with %s",
                  constants_text(scratch, &unit->shader, constants));
    } else if (!constants->loc.path && unit->shader.reflection->spec_constants.count > 0 &&
               !strstr(misfit->cause, "PerStage") && !strstr(misfit->cause, "PushConstants")) {
        diag_note(
            diags, diag, NO_LOC,
            "this is with the default constants; a rule's 'constants' or --constants gives others");
    }
}

// Returns whether any of the pipelines fits.
static bool judge_against(Arena *arena, Arena *scratch, Target *target, const Unit *unit,
                          ConstantsList pipelines, Diags *diags) {
    const char *name = unit->variant->name;
    const bool may_misfit = is_excepted(target, name);
    size_t fitting = 0;
    for (size_t i = 0; i < pipelines.count; i++) {
        const Constants *constants = &pipelines.items[i];
        const Misfits misfits =
            pipeline_misfits(scratch, target->profile, &unit->shader, constants);
        fitting += misfits.count == 0;
        for (size_t k = 0; !may_misfit && k < misfits.count; k++) {
            if (add_to_cause(arena, target, misfits.items[k].cause, name)) {
                warn_of_misfit(scratch, unit, constants, &misfits.items[k], diags);
            }
        }
    }
    const bool fits = fitting == pipelines.count;
    StringList *names = fits         ? &target->fitting
                        : may_misfit ? &target->excepted
                                     : &target->unfitting;
    VEC_PUSH(arena, names, name);
    target->unknown_shapes += fits && !target->profile->device.products &&
                              (unit->shader.reflection->features >> FEATURE_cooperativeMatrix & 1);
    return fitting > 0;
}

// With NULL `diags`, this only looks.
static bool find_faults(const Targets *targets, const Unit *unit, Diags *diags) {
    Arena scratch = {0};
    bool has_any = false;
    for (size_t i = 0; i < targets->list.count; i++) {
        const Target *target = &targets->list.items[i];
        const DriverFaults faults = target->profile->faults;
        for (size_t k = 0; k < faults.count && !is_excepted(target, unit->variant->name); k++) {
            const DriverFault *fault = &faults.items[k];
            const FaultSites sites =
                find_fault_sites(&scratch, unit->shader.module, fault->pattern);
            has_any |= sites.count > 0;
            for (size_t at = 0; diags && at < sites.count; at++) {
                const FaultSite site = sites.items[at];
                const Loc loc = site.file && !unit->variant->source->is_spirv
                                    ? messages_locate(&unit->job.includes, site.file, site.line)
                                    : FILE_LOC(unit->variant->source->path);
                Diag *diag = diag_warning(diags, "driver-fault", loc, "%s, which %s",
                                          fault_pattern_text(fault->pattern), fault->effect);
                diag_note(diags, diag, NO_LOC, "see %s", fault->source);
            }
        }
    }
    arena_free(&scratch);
    return has_any;
}

void targets_judge(Targets *targets, const Unit *unit, Diags *diags) {
    if (!unit->shader.reflection || targets->list.count == 0) {
        return;
    }
    Arena scratch = {0};
    const char *outer = diags->variant;
    diags->variant = unit->variant->name;
    const ConstantsList pipelines =
        shader_constants(&scratch, &targets->constants, &unit->shader, diags);
    targets->at_defaults += pipelines.count == 1 && !pipelines.items[0].loc.path &&
                            unit->shader.reflection->spec_constants.count > 0;
    bool is_usable = false;
    for (size_t i = 0; pipelines.count > 0 && i < targets->list.count; i++) {
        is_usable |= judge_against(targets->arena, &scratch, &targets->list.items[i], unit,
                                   pipelines, diags);
    }
    if (is_usable) {
        VEC_PUSH(targets->arena, &targets->usable, unit->variant->name);
    }
    if (find_faults(targets, unit, NULL)) {
        VEC_PUSH(targets->arena, &targets->faulty, unit->variant->name);
    }
    diags->variant = outer;
    arena_free(&scratch);
}

bool targets_report_faults(const Targets *targets, const Unit *unit, Diags *diags) {
    const char *outer = diags->variant;
    diags->variant = unit->variant->name;
    const bool has_any = unit->shader.module.count > 0 && find_faults(targets, unit, diags);
    diags->variant = outer;
    return has_any;
}
