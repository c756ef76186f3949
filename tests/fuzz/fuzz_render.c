// The input is a render template, in any encoding. It is expanded over two shaders with one module,
// and a third that was left out.
#include "emit/outputs.h"
#include "fuzz.h"
#include "source/source.h"

// An empty compute shader.
static const uint32_t words[] = {
    0x07230203, 0x00010000, 0,          5,          0,    // the header
    0x00020011, 1,                                        // OpCapability Shader
    0x0003000E, 0,          1,                            // OpMemoryModel Logical GLSL450
    0x0005000F, 5,          1,          0x6E69616D, 0,    // OpEntryPoint GLCompute %1 "main"
    0x00060010, 1,          17,         8,          1, 1, // OpExecutionMode %1 LocalSize 8 1 1
    0x00020013, 2,                                        // %2 = OpTypeVoid
    0x00030021, 3,          2,                            // %3 = OpTypeFunction %2
    0x00050036, 2,          1,          0,          3,    // %1 = OpFunction %2 None %3
    0x000200F8, 4,          0x000100FD, 0x00010038,       // OpLabel, OpReturn, OpFunctionEnd
};

static void count_file(void *context, const char *file_name, Str content) {
    (void)file_name;
    (void)content;
    ++*(size_t *)context;
}

static bool render(Arena *arena, Render *parsed, Diags *diags) {
    Str text = STR("layout(set = 0, binding = 0) buffer B { int b; };\n");
    SourceFile source = {.path = "a.glsl", .stem = "a", .text = text};
    Parameter parameter = {.name = STR("N"),
                           .value = {.kind = DATUM_STRING, .string = STR("\"\\\n\xFF")}};
    Variant variants[] = {
        {.name = "a", .source = &source, .parameters = &parameter, .parameter_count = 1},
        {.name = "2 b", .source = &source},
        {.name = "c", .source = &source},
    };
    Expansion expansion = {.text = text, .source_lines = (uint32_t[]){1}, .line_count = 1};
    Spirv module = {words, COUNT_OF(words)};
    Shader shader = {
        .variant = &variants[0],
        .expansion = &expansion,
        .module = module,
        .reflection = reflect_module(arena, arena, module, module, NO_LOC, diags),
        .metadata = metadata_scan(arena, &variants[0], &expansion, false, diags),
    };
    REQUIRE(shader.reflection && shader.metadata);
    Shader shaders[] = {shader, shader, {.variant = &variants[2], .missing_extension = "GL_X"}};
    shaders[1].variant = &variants[1];

    size_t files = 0;
    Buf printed = {0};
    EmitRequest request = {
        .options.embedding =
            str_contains(str_from(parsed->path), "fast") ? EMBED_FAST : EMBED_WORDS,
        .shaders = shaders,
        .shader_count = COUNT_OF(shaders),
        .renders = {parsed, 1, 1},
        .printed = &printed,
        .write = count_file,
        .write_context = &files,
    };
    bool rendered = emit_renders(&request, diags);
    REQUIRE(files == (size_t)rendered);
    buf_free(&printed);
    return rendered;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    const char *path = size % 2 == 0 ? "fast.c.in" : "words.c.in";
    Str bytes = {str_copy(&arena, input_str(data, size)), size};
    Str text;
    if (source_decode(&arena, path, bytes, &text, &diags)) {
        Render parsed = {0};
        bool rendered =
            render_parse(&arena, path, text, &parsed, &diags) && render(&arena, &parsed, &diags);
        require_explained(rendered, &diags, count_lines(text));
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
