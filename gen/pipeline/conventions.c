#include "pipeline/conventions.h"

#include "pipeline/state.h"

#include <string.h>

static bool run_preludes(Project *project, StringList paths) {
    Environment *environment = &project->environment;
    for (size_t i = 0; i < paths.count; i++) {
        Str text;
        if (!source_store_text(&project->sources, paths.items[i], &text, &project->diags)) {
            return false;
        }
        environment->prelude =
            prelude_add(&project->arena, environment, paths.items[i], text, &project->diags);
        if (!environment->prelude) {
            return false;
        }
    }
    return true;
}

bool project_run_preludes(Project *project) {
    const ProjectFile *file = project->inputs.project;
    return (!file || run_preludes(project, file->preludes)) &&
           run_preludes(project, project->options->templates.preludes);
}

const NamedValue *project_prelude_defaults(Project *project) {
    // A constant that happens to have one of the last two names must not change every shader.
    static const struct {
        const char *name;
        const char *only_in;
    } parameters[] = {
        {"PRECISION", NULL}, {"VK_VERSION", "DEFAULT_ENV"}, {"SUBGROUP_SIZE", "DEFAULT_ENV"}};
    const NamedValue *defaults = NULL;
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        NamedValue found = {.name = str_from(parameters[i].name), .outer = defaults};
        if (prelude_find_scalar(project->environment.prelude, parameters[i].only_in, found.name,
                                &found.value)) {
            defaults = arena_copy(&project->arena, &found, sizeof found);
        }
    }
    return defaults;
}

// CMake's RENDER may name a template that the project file names too.
static bool is_listed(Project *project, const char *path) {
    Hash place = source_store_read(&project->sources, path)->place;
    for (size_t i = 0; i < project->renders.count; i++) {
        if (hash_equal(
                place,
                source_store_read(&project->sources, project->renders.items[i].path)->place)) {
            return true;
        }
    }
    return false;
}

static bool parse_renders(Project *project, StringList paths) {
    for (size_t i = 0; i < paths.count; i++) {
        if (is_listed(project, paths.items[i])) {
            continue;
        }
        Str text;
        Render render = {.environment = project->environment};
        render.environment.values = project->inputs.shared_values;
        if (!source_store_text(&project->sources, paths.items[i], &text, &project->diags) ||
            !render_parse(&project->arena, paths.items[i], text, &render, &project->diags)) {
            return false;
        }
        VEC_PUSH(&project->arena, &project->renders, render);
        project->state->toolchain.want_unoptimised = true; // for the declarations
    }
    return true;
}

bool project_parse_renders(Project *project) {
    const Options *options = project->options;
    const ProjectFile *file = project->inputs.project;
    bool only_expands =
        options->output_rule != OUTPUT_REGISTRY && options->emit.outputs == OUTPUT_GLSL;
    return only_expands || ((!file || parse_renders(project, file->render_templates)) &&
                            parse_renders(project, options->emit.renders));
}

unsigned project_outputs(const Project *project) {
    unsigned outputs = project->options->emit.outputs;
    for (size_t i = 0; i < project->renders.count; i++) {
        outputs |= OUTPUT_RENDERS;
        // The Python generator's flags always ask for spv.cpp, so this is how to have one's own.
        if (project->options->python_flags &&
            strcmp(project->renders.items[i].file_name, "spv.cpp") == 0) {
            outputs &= ~(unsigned)OUTPUT_EXECUTORCH;
        }
    }
    return outputs;
}
