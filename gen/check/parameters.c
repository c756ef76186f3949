// Parameters and macros that nothing reads.
#include "check/check.h"

#include "base/map.h"
#include "source/glsl.h"
#include "source/source.h"

// One parameter of one template, over all its variants.
typedef struct Usage {
    const Unit *unit;
    const Parameter *parameter; // where it is first written
    bool is_read;
} Usage;

typedef struct Checker {
    Workspace *workspace;
    Arena arena;
    Map usages_by_key;
    VEC(Usage *) usages;
    Map templates; // by their path
} Checker;

static bool generator_reads(const Options *options, Str name) {
    return str_is(name, "NAME") || str_is(name, "SUBGROUP_SIZE") || str_is(name, "VK_VERSION") ||
           (options->variants.auto_mediump && str_ends_with(name, "DTYPE"));
}

// For a macro, which the shader's headers see too. Plain GLSL gets its parameters as macros.
static bool shader_mentions(Checker *checker, const Unit *unit, Str name) {
    if (!unit->shader.reflection) {
        return true; // it did not compile, so its headers are unknown
    }
    bool found = glsl_find_word(unit->expansion.text, name) != STR_NOT_FOUND;
    for (size_t i = 0; !found && i < unit->includes.count; i++) {
        Str header = source_store_read(&checker->workspace->sources, unit->includes.items[i])->text;
        found = glsl_find_word(header, name) != STR_NOT_FOUND;
    }
    return found;
}

// An expansion that was recalled has not parsed its template.
static bool source_mentions(Checker *checker, const SourceFile *source, Str name) {
    const Template *parsed = map_get(&checker->templates, str_from(source->path));
    if (!parsed && !source->is_plain && !source->fault && source_is_utf8(source->text)) {
        Diags reported = {0};
        parsed = template_parse(&checker->arena, source,
                                checker->workspace->options->templates.replace_u16vecn, &reported);
        diags_free(&reported);
        map_put(&checker->arena, &checker->templates, str_from(source->path), parsed);
    }
    return parsed && template_mentions(parsed, name);
}

static void note_usage(Checker *checker, const Unit *unit, size_t index) {
    const Parameter *parameter = &unit->variant->parameters[index];
    Str key = str_from(str_format(&checker->arena, "%.*s/%s", STR_ARG(parameter->name),
                                  unit->variant->source->path));
    Usage *usage = map_get(&checker->usages_by_key, key);
    if (!usage) {
        usage = ARENA_NEW(&checker->arena, Usage);
        *usage = (Usage){unit, parameter, false};
        usage->is_read = generator_reads(checker->workspace->options, parameter->name) ||
                         source_mentions(checker, unit->variant->source, parameter->name);
        map_put(&checker->arena, &checker->usages_by_key, key, usage);
        VEC_PUSH(&checker->arena, &checker->usages, usage);
    }
    if (parameter->origin.line < usage->parameter->origin.line) {
        usage->parameter = parameter;
    }
    if (!usage->is_read) {
        bool is_template = !unit->variant->source->is_plain;
        // macro_define() and locals() read a variable without naming it as one. A template that
        // failed might have gone on to.
        usage->is_read =
            unit->file.unusable || (is_template ? unit->expansion.parameters_read[index]
                                                : shader_mentions(checker, unit, parameter->name));
    }
}

static void warn_unused(Diags *diags, const Usage *usage) {
    const SourceFile *source = usage->unit->variant->source;
    Str name = usage->parameter->name;
    Diag *diag =
        diag_warning(diags, "unused-parameter", usage->parameter->origin,
                     "nothing in %s reads the parameter '%.*s'", source->path, STR_ARG(name));
    if (!source->is_plain && glsl_find_word(source->text, name) != STR_NOT_FOUND) {
        diag_note(diags, diag,
                  source_locate(source->path, source->text, glsl_find_word(source->text, name)),
                  "this is plain text; ${%.*s} would give the parameter's value", STR_ARG(name));
    }
}

static bool is_in_a_macro(Defines macros, Str name) {
    for (size_t i = 0; i < macros.count; i++) {
        if (glsl_find_word(macros.items[i].value, name) != STR_NOT_FOUND) {
            return true;
        }
    }
    return false;
}

// A default or a glob gives a macro to shaders that have no use for it, so any one use is enough.
static void check_rule_macros(Checker *checker) {
    Workspace *workspace = checker->workspace;
    Map used = {0};
    Defines given = workspace->options->variants.defines; // -D is for any project, so it is exempt
    for (size_t i = 0; i < given.count; i++) {
        map_put(&checker->arena, &used, macro_name(given.items[i].name), checker);
    }
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Unit *unit = &workspace->units[i];
        Defines macros = unit->variant->macros;
        for (size_t k = 0; k < macros.count; k++) {
            Str name = macro_name(macros.items[k].name);
            if (!map_get(&used, name) &&
                (shader_mentions(checker, unit, name) || is_in_a_macro(macros, name))) {
                map_put(&checker->arena, &used, name, checker);
            }
        }
    }
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        for (size_t k = 0; k < variant->macros.count; k++) {
            Str name = macro_name(variant->macros.items[k].name);
            if (!map_get(&used, name)) {
                map_put(&checker->arena, &used, name, checker);
                diag_warning(&workspace->diags, "unused-parameter", variant->origin,
                             "no shader that is given the macro '%.*s' mentions it", STR_ARG(name));
            }
        }
    }
}

void check_parameters(Workspace *workspace) {
    Checker checker = {.workspace = workspace};
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Unit *unit = &workspace->units[i];
        for (size_t k = 0; k < unit->variant->parameter_count; k++) {
            ParameterSource source = unit->variant->parameters[k].source;
            if (source >= PARAMETER_DEFAULT && source <= PARAMETER_AXIS) {
                note_usage(&checker, unit, k);
            }
        }
    }
    for (size_t i = 0; i < checker.usages.count; i++) {
        if (!checker.usages.items[i]->is_read) {
            warn_unused(&workspace->diags, checker.usages.items[i]);
        }
    }
    const Selection *chosen = &workspace->options->selection; // which may leave out a macro's users
    if (chosen->only.count + chosen->keep.count + chosen->names.count + chosen->sources.count +
            workspace->inputs.selected_files.count ==
        0) {
        check_rule_macros(&checker);
    }
    arena_free(&checker.arena);
}
