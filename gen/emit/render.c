// --render: templates that get the whole registry as data, and write any text.
#include "emit/render.h"

#include "base/path.h"
#include "emit/manifest.h"
#include "emit/outputs.h"

#include <string.h>

static const char *const input_names[] = {"shaders", "left_out", "registry_name"};

// The shader's entry in the manifest. The template is not charged for it, however many there are.
static Value entry_of(Machine *m, const Shader *shader) {
    size_t steps = m->steps;
    size_t allocated = m->allocated;
    m->steps = m->allocated = 0;
    Arena arena = {0};
    Datum entry = manifest_entry(&arena, m->scratch, shader);
    Value value = value_from_datum(m, &entry);
    arena_free(&arena);
    m->steps = steps;
    m->allocated = allocated;
    return value;
}

// Of the shaders that were built, or of those left out.
static Value entries_of(Machine *m, const EmitRequest *request, bool left_out) {
    Value entries = list_new(m, VALUE_LIST, request->shader_count);
    for (size_t i = 0; i < request->shader_count; i++) {
        if ((request->shaders[i].missing_extension != NULL) == left_out) {
            list_push(m, entries.list, entry_of(m, &request->shaders[i]));
        }
    }
    return entries;
}

static Value find_input(Machine *m, const Library *self, Str name) {
    const Rendering *rendering = ((const RenderLibrary *)self)->rendering;
    const EmitRequest *request = rendering->request;
    if (str_is(name, "shaders") || str_is(name, "left_out")) {
        return entries_of(m, request, str_is(name, "left_out"));
    }
    if (rendering->shader && str_is(name, "shader")) {
        return entry_of(m, rendering->shader);
    }
    return str_is(name, "registry_name") ? value_string(str_from(registry_name(&request->options)))
                                         : (Value){0};
}

static void offer_inputs(const Library *self, Suggestion *similar) {
    (void)self;
    for (size_t i = 0; i < COUNT_OF(input_names); i++) {
        suggest_offer(similar, str_from(input_names[i]));
    }
}

static Value find_function(Machine *m, const Library *self, Str name) {
    (void)self;
    const Builtin *function = builtin_find(render_functions, name);
    return function != NULL ? builtin_value(function)
                            : shader_library.find(m, &shader_library, name);
}

static void offer_functions(const Library *self, Suggestion *similar) {
    (void)self;
    builtin_offer(render_functions, similar);
    shader_library.offer(&shader_library, similar);
}

bool render_parse(Arena *arena, const char *path, Str text, Render *render, Diags *diags) {
    Str name = str_from(path_file_name(path));
    if (!render->each && (!str_ends_with(name, ".in") || name.ptr[0] == '.')) {
        diag_error(diags, FILE_LOC(path),
                   "a render template is named after its output, plus '.in', as in glue.h.in");
        return false;
    }
    SourceFile *source = ARENA_NEW(arena, SourceFile);
    *source = (SourceFile){.path = path, .text = text};
    render->path = path;
    render->file_name =
        render->each ? "" : str_copy(arena, str_slice(name, 0, name.len - strlen(".in")));
    render->parsed = template_parse(arena, source, false, diags);
    return render->parsed != NULL;
}

// What all the files of a run share.
typedef struct Renderer {
    const EmitRequest *request;
    Diags *diags;
    Arena arena;
    Arena scratch; // for one file
    Map shaders_by_name;
    OutputPaths paths;
} Renderer;

static bool name_file(Renderer *renderer, Rendering *rendering, const Environment *environment) {
    const Render *render = rendering->render;
    Datum name;
    if (!interpolation_evaluate(render->each, environment, &renderer->scratch, &name,
                                renderer->diags)) {
        return false;
    }
    if (name.kind != DATUM_STRING) {
        diag_error(renderer->diags, render->each_loc, "'each' must be a path, but is '%.60s'",
                   datum_brief(&renderer->scratch, &name).ptr);
        return false;
    }
    rendering->file_name =
        output_paths_add(&renderer->arena, &renderer->paths, name.string,
                         rendering->shader->variant->name, render->each_loc, renderer->diags);
    return rendering->file_name != NULL;
}

// `shader` is NULL unless the template has `each`.
static bool render_file(Renderer *renderer, const Render *render, const Shader *shader) {
    const EmitRequest *request = renderer->request;
    Arena *arena = &renderer->scratch;
    Diags *diags = renderer->diags;
    Rendering rendering = {request, render, shader, render->file_name,
                           .shaders_by_name = renderer->shaders_by_name};
    RenderLibrary inputs = {{find_input, offer_inputs}, &rendering};
    RenderLibrary functions = {{find_function, offer_functions}, &rendering};
    Environment environment = render->environment;
    environment.inputs = &inputs.library;
    environment.library = &functions.library;

    Expansion expansion = {0};
    Buf text = {0};
    diags->variant = shader ? shader->variant->name : NULL;
    bool rendered = !shader || name_file(renderer, &rendering, &environment);
    rendering.insertions.count = rendering.insertions.capacity = 0; // they went with its memory
    rendering.code_by_hash = (Map){0};
    rendered =
        rendered &&
        template_render(render->parsed, &inputs.library, &environment, arena, &expansion, diags) &&
        render_insert_code(&text, &rendering, expansion.text, arena, diags);
    diags->variant = NULL;
    if (rendered) {
        request->write(request->write_context, rendering.file_name, buf_str(&text));
    }
    buf_add(request->printed, expansion.printed);
    buf_free(&text);
    arena_reset(arena);
    return rendered;
}

// It stops at the first fault, which the other shaders would mostly repeat.
static bool render_each(Renderer *renderer, const Render *render) {
    for (size_t i = 0; i < renderer->request->shader_count; i++) {
        const Shader *shader = &renderer->request->shaders[i];
        if (!shader->missing_extension && !render_file(renderer, render, shader)) {
            return false;
        }
    }
    return true;
}

bool emit_renders(const EmitRequest *request, Diags *diags) {
    Renderer renderer = {request, .diags = diags};
    for (size_t i = 0; i < request->shader_count; i++) {
        map_put(&renderer.arena, &renderer.shaders_by_name,
                str_from(request->shaders[i].variant->name), &request->shaders[i]);
    }
    bool rendered = true;
    for (size_t i = 0; i < request->renders.count; i++) {
        const Render *render = &request->renders.items[i];
        rendered &=
            render->each ? render_each(&renderer, render) : render_file(&renderer, render, NULL);
    }
    arena_free(&renderer.scratch);
    arena_free(&renderer.arena);
    return rendered;
}
