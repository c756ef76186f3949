#include "device/kernel_set.h"

#include "check/check.h"

Options options_for_tracing(const Options *options) {
    Options traced = *options;
    traced.compile.debug_info = true;
    traced.compile.check_only = true; // which no variant's own level overrides
    traced.ignores_pipelines = true;
    traced.stats = false;
    traced.trace_path = NULL;
    return traced;
}

static bool unit_check_runnable(const Unit *unit, Diags *diags) {
    const char *name = unit->variant->name;
    const Reflection *reflection = unit->shader.reflection;
    const size_t errors = diags->error_count;
    if (!unit->variant->is_shader) {
        diag_error(diags, NO_LOC, "'%s' is a header, not a shader", name);
    } else if (reflection && reflection->stage != SPVGEN_STAGE_COMPUTE) {
        diag_error(diags, NO_LOC, "'%s' is a %s shader, and only compute shaders can be run", name,
                   spvgen_stage_name(reflection->stage));
    } else if (reflection) {
        // With a tile size that goes unread, --size would quietly dispatch too much.
        diags->variant = name;
        check_tile_size(unit, diags);
        diags->variant = NULL;
    }
    return diags->error_count == errors;
}

static void add_unit(KernelSet *set, Workspace *workspace, const Workspace *traced,
                     const Unit *unit) {
    Arena *arena = &workspace->arena;
    const Str name = str_from(unit->variant->name);
    if (map_get(&set->by_name, name) || !unit_check_runnable(unit, &workspace->diags)) {
        return;
    }
    Kernel *kernel = ARENA_NEW(arena, Kernel);
    *kernel = (Kernel){&unit->shader, unit->shader.module, .environment = &workspace->environment};
    map_put(arena, &set->by_name, name, kernel);
    if (unit->shader.missing_extension) {
        VEC_PUSH(arena, &set->left_out, kernel);
        return;
    }
    const Unit *twin = workspace_unit(traced, unit->variant->name);
    if (twin && twin->shader.reflection && !unit->variant->source->is_spirv) {
        kernel->traced = twin->shader.module;
        kernel->includes = &twin->job.includes;
    }
    kernel_list_inputs(arena, kernel);
    VEC_PUSH(arena, &set->kernels, kernel);
}

bool kernel_set_make(KernelSet *set, Workspace *workspace, const Workspace *traced) {
    const StringList *names = &workspace->options->selection.names;
    *set = (KernelSet){0};
    for (size_t i = 0; i < names->count; i++) {
        const Unit *unit = workspace_unit(workspace, names->items[i]);
        if (unit) { // one of two trees may lack it
            add_unit(set, workspace, traced, unit);
        }
    }
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Shader *shader = &workspace->units[i].shader;
        if (shader->variant &&
            (!shader->reflection || shader->reflection->stage == SPVGEN_STAGE_COMPUTE)) {
            add_unit(set, workspace, traced, &workspace->units[i]);
        }
    }
    return workspace->diags.error_count == 0;
}

bool kernel_set_check_any(const KernelSet *set, Diags *diags) {
    for (size_t i = 0; set->kernels.count == 0 && i < set->left_out.count; i++) {
        const Shader *shader = set->left_out.items[i]->shader;
        diag_error(diags, NO_LOC, "'%s' cannot be compiled: the compiler lacks %s",
                   shader->variant->name, shader->missing_extension);
    }
    if (set->kernels.count + set->left_out.count == 0) {
        diag_error(diags, NO_LOC, "there is no shader to run");
    }
    return set->kernels.count > 0;
}
