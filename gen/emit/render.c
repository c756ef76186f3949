// --render: templates that get the whole registry as data, and write any text.
#include "emit/render.h"

#include "base/path.h"
#include "emit/manifest.h"
#include "emit/outputs.h"

#include <string.h>

static const char *const input_names[] = {"shaders", "left_out", "registry_name"};

// The manifest's entries, of the shaders that were built or of those left out.
static Value render_entries(Machine *m, const EmitRequest *request, bool left_out) {
    Value entries = list_new(m, VALUE_LIST, request->shader_count);
    // The template is not charged for its data, however many shaders there are.
    size_t steps = m->steps;
    size_t allocated = m->allocated;
    for (size_t i = 0; i < request->shader_count; i++) {
        if ((request->shaders[i].missing_extension != NULL) == left_out) {
            Arena arena = {0};
            Datum entry = manifest_entry(&arena, m->scratch, &request->shaders[i]);
            m->steps = m->allocated = 0;
            list_push(m, entries.list, value_from_datum(m, &entry));
            arena_free(&arena);
        }
    }
    m->steps = steps;
    m->allocated = allocated;
    return entries;
}

static Value find_input(Machine *m, const Library *self, Str name) {
    const EmitRequest *request = ((const RenderLibrary *)self)->rendering->request;
    if (str_is(name, "shaders") || str_is(name, "left_out")) {
        return render_entries(m, request, str_is(name, "left_out"));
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
    if (!str_ends_with(name, ".in") || name.ptr[0] == '.') {
        diag_error(diags, FILE_LOC(path),
                   "a render template is named after its output, plus '.in', as in glue.h.in");
        return false;
    }
    SourceFile *source = ARENA_NEW(arena, SourceFile);
    *source = (SourceFile){.path = path, .text = text};
    render->path = path;
    render->file_name = str_copy(arena, str_slice(name, 0, name.len - strlen(".in")));
    render->parsed = template_parse(arena, source, false, diags);
    return render->parsed != NULL;
}

static bool render_one(const EmitRequest *request, const Render *render, Diags *diags) {
    Arena arena = {0};
    Rendering rendering = {.request = request, .render = render};
    for (size_t i = 0; i < request->shader_count; i++) {
        map_put(&arena, &rendering.shaders_by_name, str_from(request->shaders[i].variant->name),
                &request->shaders[i]);
    }
    RenderLibrary inputs = {{find_input, offer_inputs}, &rendering};
    RenderLibrary functions = {{find_function, offer_functions}, &rendering};
    Environment environment = render->environment;
    environment.library = &functions.library;

    Expansion expansion;
    Buf text = {0};
    bool rendered =
        template_render(render->parsed, &inputs.library, &environment, &arena, &expansion, diags) &&
        render_insert_code(&text, &rendering, expansion.text, &arena, diags);
    if (rendered) {
        request->write(request->write_context, render->file_name, buf_str(&text));
    }
    buf_add(request->printed, expansion.printed);
    buf_free(&text);
    arena_free(&arena);
    return rendered;
}

bool emit_renders(const EmitRequest *request, Diags *diags) {
    bool rendered = true;
    for (size_t i = 0; i < request->renders.count; i++) {
        rendered &= render_one(request, &request->renders.items[i], diags);
    }
    return rendered;
}
