// has_extension(name), for rules and templates. It compiles a shader that requires the extension,
// so the answer comes from whichever compiler would build such a shader, and through the cache.
#include "pipeline/state.h"

static bool compiler_has_extension(Toolchain *toolchain, Arena *arena, const char *name) {
    SourceFile source = {.path = "has_extension.comp", .is_plain = true, .stands_alone = true};
    source.text = str_from(
        str_format(arena, "#version 460\n#extension %s : require\nvoid main() {}\n", name));
    Variant variant = {.name = name,
                       .file_name = source.path,
                       .source = &source,
                       .is_shader = true,
                       .optional = true,
                       .optimization = OPTIMIZE_NONE,
                       .vulkan_version = "1.2"};
    GlslFile file = glsl_file_make(source.path, source.text, NULL);
    // Any other error, such as that the extension is for another stage, shows that it is known.
    Diags ignored = {0};
    CompileJob job = {.variant = &variant, .file = &file, .diags = &ignored};
    CompileState state =
        compile_start(toolchain, &job, (CompileWorker){.lasting = arena, .scratch = arena});
    diags_free(&ignored);
    return state != COMPILE_LEFT_OUT;
}

static const char *has_extension(void *context, const Datum *arguments, Datum *result) {
    ProjectState *state = context;
    Toolchain *toolchain = &state->toolchain;
    if (arguments[0].kind != DATUM_STRING || !str_is_identifier(arguments[0].string)) {
        return "has_extension() takes the name of a GLSL extension, such as 'GL_EXT_bfloat16'";
    }
    if ((!compiler_is_built_in() || toolchain->options.prefer_glslc) &&
        !toolchain_glslc(toolchain)) {
        return "has_extension() needs a compiler, and no glslc was found that works";
    }
    os_mutex_lock(state->extensions.mutex);
    const bool *known = map_get(&state->extensions.answers, arguments[0].string);
    if (!known) {
        Arena *arena = &state->extensions.arena;
        const char *name = str_copy(arena, arguments[0].string);
        bool answer = compiler_has_extension(toolchain, arena, name);
        known = arena_copy(arena, &answer, sizeof answer);
        map_put(arena, &state->extensions.answers, str_from(name), known);
    }
    os_mutex_unlock(state->extensions.mutex);
    *result = (Datum){.kind = DATUM_BOOL, .boolean = *known};
    return NULL;
}

HostFunction has_extension_function(ProjectState *state) {
    return (HostFunction){
        .name = "has_extension", .argument_count = 1, .call = has_extension, .context = state};
}
