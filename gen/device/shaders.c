#include "device/shaders.h"

#include "check/check.h"

bool unit_check_runnable(const Unit *unit, Diags *diags) {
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

static void add_unit(ShaderSet *set, Workspace *workspace, const Unit *unit, bool *added) {
    size_t index = (size_t)(unit - workspace->units);
    if (!added[index] && unit_check_runnable(unit, &workspace->diags)) {
        ShaderList *list = unit->shader.missing_extension ? &set->left_out : &set->shaders;
        VEC_PUSH(&workspace->arena, list, &unit->shader);
    }
    added[index] = true;
}

bool shader_set_from_workspace(ShaderSet *set, Workspace *workspace) {
    Diags *diags = &workspace->diags;
    const StringList *names = &workspace->options->selection.names;
    bool *added = ARENA_ARRAY(&workspace->arena, bool, workspace->variants.count);
    *set = (ShaderSet){0};
    for (size_t i = 0; i < names->count; i++) {
        const Unit *unit = workspace_unit(workspace, names->items[i]);
        if (unit) { // one of two trees may lack it
            add_unit(set, workspace, unit, added);
        }
    }
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Shader *shader = &workspace->units[i].shader;
        if (shader->variant &&
            (!shader->reflection || shader->reflection->stage == SPVGEN_STAGE_COMPUTE)) {
            add_unit(set, workspace, &workspace->units[i], added);
        }
    }
    for (size_t i = 0; set->shaders.count == 0 && i < set->left_out.count; i++) {
        const Shader *shader = set->left_out.items[i];
        diag_error(diags, NO_LOC, "'%s' cannot be compiled: the compiler lacks %s",
                   shader->variant->name, shader->missing_extension);
    }
    if (set->shaders.count == 0 && diags->error_count == 0) {
        diag_error(diags, NO_LOC, "there is no shader to run");
    }
    return diags->error_count == 0;
}
