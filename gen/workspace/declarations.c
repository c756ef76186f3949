#include "workspace/declarations.h"

#include "variants/selection.h"

#include <spvgen/layout.h>

// Finding declarations

static const WordIndex *header_words(Locator *locator, const char *path) {
    const WordIndex *index = map_get(&locator->headers, str_from(path));
    if (index) {
        return index;
    }
    Workspace *workspace = locator->workspace;
    Expansion text = {.text = source_store_read(&workspace->sources, path)->text};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Unit *unit = &workspace->units[i];
        if (!unit->variant->is_shader && strcmp(unit->variant->source->path, path) == 0) {
            text = unit->expansion;
        }
    }
    index = word_index_create(&locator->arena, path, &text);
    map_put(&locator->arena, &locator->headers, str_from(path), index);
    return index;
}

Loc locator_find(Locator *locator, const Unit *unit, Search search) {
    const char *path = unit->variant->source->path;
    if (locator->unit != unit) {
        arena_reset(&locator->unit_arena);
        locator->unit = unit;
        locator->unit_words = word_index_create(&locator->unit_arena, path, &unit->expansion);
    }
    Loc loc = word_index_search(locator->unit_words, search);
    for (size_t i = 0; !loc.path && i < unit->includes.count; i++) {
        loc = word_index_search(header_words(locator, unit->includes.items[i]), search);
    }
    return loc.path ? loc : FILE_LOC(path);
}

Loc locator_find_near(Locator *locator, const Unit *unit, Search search) {
    Loc loc = locator_find(locator, unit, search);
    return loc.line ? loc : locator_find(locator, unit, (Search){search.word, NULL});
}

void locator_free(Locator *locator) {
    arena_free(&locator->arena);
    arena_free(&locator->unit_arena);
}

// Pipelines. A number in a comment ends the VUID of a rule in the Vulkan specification.

ProjectPipelines pipelines_of(const Workspace *workspace) {
    const ProjectFile *project = workspace->inputs.project;
    return project && !workspace->options->ignores_pipelines ? project->pipelines
                                                             : (ProjectPipelines){0};
}

// From each shader's name to its variant.
static Map index_shaders(Arena *arena, const Variants *variants) {
    Map by_name = {0};
    for (size_t i = 0; i < variants->count; i++) {
        if (variants->items[i].is_shader) {
            map_put(arena, &by_name, str_from(variants->items[i].name), &variants->items[i]);
        }
    }
    return by_name;
}

bool pipelines_check_names(Workspace *workspace) {
    enum { MAX_REPORTED = 20 };
    const ProjectPipelines pipelines = pipelines_of(workspace);
    if (pipelines.count == 0) {
        return true;
    }
    Arena arena = {0};
    const Map shaders = index_shaders(&arena, &workspace->variants);
    size_t unknown = 0;
    for (size_t i = 0; i < pipelines.count; i++) {
        const ProjectPipeline *pipeline = &pipelines.items[i];
        for (size_t k = 0; k < pipeline->stages.count && unknown < MAX_REPORTED; k++) {
            const PipelineStage *stage = &pipeline->stages.items[k];
            const Variant *variant = map_get(&shaders, stage->shader);
            if (variant) {
                workspace->variants.items[variant - workspace->variants.items].is_in_pipeline =
                    true;
            } else {
                Diag *diag = diag_error(&workspace->diags, stage->loc, "there is no shader '%.*s'",
                                        STR_ARG(stage->shader));
                name_suggest_neighbours(stage->shader, &workspace->variants, &workspace->diags,
                                        diag);
                unknown++;
            }
        }
    }
    arena_free(&arena);
    return unknown == 0;
}

// A pipeline whose shaders have all been compiled.
typedef struct Stages {
    const ProjectPipeline *pipeline;
    const Unit **units; // in the pipeline's order
    const Unit *by_stage[SPVGEN_STAGE_COUNT + 1];
    Locator *locator;
    Diags *diags;
} Stages;

static bool refuse(const Stages *stages, Loc loc, const char *cause) {
    Diag *diag =
        diag_error(stages->diags, loc, "in the pipeline '%s', %s", stages->pipeline->name, cause);
    if (loc.path != stages->pipeline->loc.path) {
        diag_note(stages->diags, diag, stages->pipeline->loc, "the pipeline is named here");
    }
    return false;
}

static int family_of(spvgen_stage stage) {
    return stage == SPVGEN_STAGE_COMPUTE ? 0 : stage_is_graphics(stage) ? 1 : 2;
}

// 06897, 02095, 00729, 00730 and 10883. One end of a pipeline may be missing, as in a library.
static bool check_choice_of_stages(Stages *stages, Arena *scratch) {
    const ProjectPipeline *pipeline = stages->pipeline;
    const Unit **has = stages->by_stage;
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const Unit *unit = stages->units[i];
        spvgen_stage stage = unit->shader.reflection->stage;
        spvgen_stage first = stages->units[0]->shader.reflection->stage;
        if (family_of(stage) != family_of(first) || (has[stage] && stage_is_graphics(stage))) {
            const Unit *other = has[stage] ? has[stage] : stages->units[0];
            return refuse(stages, pipeline->stages.items[i].loc,
                          str_format(scratch, "the %s shader %s cannot go with the %s shader %s",
                                     spvgen_stage_name(stage), unit->variant->name,
                                     spvgen_stage_name(other->shader.reflection->stage),
                                     other->variant->name));
        }
        has[stage] = unit;
    }
    const Unit *mesh = has[SPVGEN_STAGE_MESH];
    const Unit *task = has[SPVGEN_STAGE_TASK];
    bool tessellates = has[SPVGEN_STAGE_TESSELLATION_CONTROL] != NULL;
    bool needs_vertices = tessellates || has[SPVGEN_STAGE_GEOMETRY];
    const char *fault =
        tessellates != (has[SPVGEN_STAGE_TESSELLATION_EVALUATION] != NULL)
            ? "tessellation needs both a control and an evaluation shader"
        : (mesh || task) && (needs_vertices || has[SPVGEN_STAGE_VERTEX])
            ? "task and mesh shaders cannot go with vertex, tessellation or geometry shaders"
        : needs_vertices && !has[SPVGEN_STAGE_VERTEX] ? "the vertex shader is missing"
        : task && !mesh                               ? "the task shader needs a mesh shader"
                                                      : NULL;
    if (fault) {
        return refuse(stages, pipeline->loc, fault);
    }
    return !mesh || task || mesh->shader.reflection->payload_size == 0 ||
           refuse(stages,
                  locator_find(stages->locator, mesh, (Search){"taskPayloadSharedEXT", NULL}),
                  "the mesh shader takes a payload, and there is no task shader");
}

static bool has_mode(const Unit *unit, SpvExecutionMode mode) {
    Instruction entry_point = {0};
    spvk_find_entry_point(unit->shader.module, unit->variant->entry_point, &entry_point);
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(unit->shader.module, &at, &next);) {
        if (next.opcode == SpvOpExecutionMode && operand(next, 1) == operand(entry_point, 2) &&
            operand(next, 2) == (uint32_t)mode) {
            return true;
        }
    }
    return false;
}

// 00739
static bool check_primitives(const Stages *stages, Arena *scratch) {
    const Unit *control = stages->by_stage[SPVGEN_STAGE_TESSELLATION_CONTROL];
    const Unit *evaluation = stages->by_stage[SPVGEN_STAGE_TESSELLATION_EVALUATION];
    const Unit *geometry = stages->by_stage[SPVGEN_STAGE_GEOMETRY];
    if (!control || !evaluation || !geometry) {
        return true;
    }
    bool points = has_mode(control, SpvExecutionModePointMode) ||
                  has_mode(evaluation, SpvExecutionModePointMode);
    bool lines = has_mode(control, SpvExecutionModeIsolines) ||
                 has_mode(evaluation, SpvExecutionModeIsolines);
    return has_mode(geometry, points  ? SpvExecutionModeInputPoints
                              : lines ? SpvExecutionModeInputLines
                                      : SpvExecutionModeTriangles) ||
           refuse(stages, locator_find(stages->locator, geometry, (Search){"in", "layout"}),
                  str_format(scratch, "tessellation makes %s, which %s does not take",
                             points  ? "points"
                             : lines ? "lines"
                                     : "triangles",
                             geometry->variant->name));
}

// `name` is as reflection gives it, such as "lights[1].colour", of which the last word is sought.
static Loc locate_variable(const Stages *stages, const Unit *unit, const char *name,
                           const char *qualifier, Arena *scratch) {
    const char *dot = strrchr(name, '.');
    name = dot ? dot + 1 : name;
    const char *word = str_copy(scratch, (Str){name, strcspn(name, "[")});
    return locator_find_near(stages->locator, unit, (Search){word, dot ? NULL : qualifier});
}

// A program's own call of spvgen_merge_layout() would say the same.
static void check_interfaces(const Stages *stages, Arena *scratch) {
    size_t count = stages->pipeline->stages.count;
    const spvgen_shader **shaders = ARENA_ARRAY(scratch, const spvgen_shader *, count);
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++) {
        shaders[i] = emit_shader_in_memory(scratch, &stages->units[i]->shader);
        capacity += stages->units[i]->shader.reflection->bindings.count;
    }
    spvgen_layout layout;
    spvgen_layout_result result = spvgen_merge_layout(
        shaders, count, ARENA_ARRAY(scratch, spvgen_layout_binding, capacity), capacity, &layout);
    if (result == SPVGEN_LAYOUT_OK) {
        if (layout.needs_maintenance4) {
            diag_remark(
                stages->diags, stages->pipeline->loc,
                "the pipeline '%s' needs the feature maintenance4, since an output has more "
                "components than its input",
                stages->pipeline->name);
        }
        return;
    }
    Loc locs[2] = {stages->pipeline->loc, NO_LOC};
    for (size_t i = 0; i < count; i++) {
        for (size_t side = 0; side < 2; side++) {
            if (layout.shaders[side] == shaders[i]) {
                locs[side] = locate_variable(
                    stages, stages->units[i], layout.names[side],
                    result == SPVGEN_LAYOUT_BINDING_CONFLICT ? "binding" : "location", scratch);
            }
        }
    }
    refuse(stages, locs[0], layout.message);
    if (locs[1].path) {
        Diags *diags = stages->diags;
        diag_note(diags, diags->list.items[diags->list.count - 1], locs[1], "'%s' is declared here",
                  layout.names[1]);
    }
}

// False if one of its shaders was not selected, was left out, or failed.
static bool find_units(Stages *stages, const Workspace *workspace, const Map *shaders) {
    for (size_t i = 0; i < stages->pipeline->stages.count; i++) {
        const Variant *variant = map_get(shaders, stages->pipeline->stages.items[i].shader);
        stages->units[i] = variant ? &workspace->units[variant - workspace->variants.items] : NULL;
        if (!variant || !stages->units[i]->shader.reflection) {
            return false;
        }
    }
    return true;
}

void pipelines_check(Workspace *workspace) {
    const ProjectPipelines pipelines = pipelines_of(workspace);
    if (pipelines.count == 0) {
        return;
    }
    Locator locator = {.workspace = workspace};
    const Map shaders = index_shaders(&locator.arena, &workspace->variants);
    Arena scratch = {0};
    for (size_t i = 0; i < pipelines.count; i++) {
        const ProjectPipeline *pipeline = &pipelines.items[i];
        Stages stages = {pipeline, ARENA_ARRAY(&scratch, const Unit *, pipeline->stages.count),
                         .locator = &locator, .diags = &workspace->diags};
        if (find_units(&stages, workspace, &shaders) && check_choice_of_stages(&stages, &scratch) &&
            check_primitives(&stages, &scratch)) {
            check_interfaces(&stages, &scratch);
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    locator_free(&locator);
}
