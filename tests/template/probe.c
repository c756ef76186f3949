// Expands many templates in one process, for the tests beside this file.
//
//     template_probe FILE [--replace-u16vecn] [--subgroup]
//
// FILE holds templates, each followed by a NUL. Each gives one line of JSON on standard output.
#include "base/json.h"
#include "os/os.h"
#include "template/template.h"

#include <stdio.h>
#include <string.h>

enum { MAX_INPUT_SIZE = 1 << 28, STACK_SIZE = 8 << 20 };

typedef struct Batch {
    Str templates;
    bool replace_u16vecn;
    Variant variant;
} Batch;

static void add_diagnostic(Buf *out, const Diag *diag) {
    buf_printf(out, "\"line\": %u, \"column\": %u, \"error\": ", (unsigned)diag->loc.line,
               (unsigned)diag->loc.column);
    json_string(out, NULL, str_from(diag->message));
    buf_add_text(out, ", \"variant\": ");
    json_string(out, NULL, str_from(diag->variant != NULL ? diag->variant : ""));
    buf_add_text(out, ", \"notes\": [");
    for (size_t i = 0; i < diag->notes.count; i++) {
        buf_printf(out, "%s[%u, ", i > 0 ? ", " : "", (unsigned)diag->notes.items[i].loc.line);
        json_string(out, NULL, str_from(diag->notes.items[i].message));
        buf_add_char(out, ']');
    }
    buf_add_char(out, ']');
}

static void add_expansion(Buf *out, const Template *parsed, const Variant *variant,
                          const Expansion *expansion) {
    buf_add_text(out, "\"text\": ");
    json_string(out, NULL, expansion->text);
    buf_add_text(out, ", \"printed\": ");
    json_string(out, NULL, expansion->printed);
    buf_add_text(out, ", \"lines\": [");
    for (size_t i = 0; i < expansion->line_count; i++) {
        buf_printf(out, "%s%u", i > 0 ? ", " : "", (unsigned)expansion->source_lines[i]);
    }
    buf_add_text(out, "], \"parameters\": {");
    for (size_t i = 0; i < variant->parameter_count; i++) {
        Str name = variant->parameters[i].name;
        const char *use = expansion->parameters_read[i]     ? "read"
                          : template_mentions(parsed, name) ? "mentioned"
                                                            : "unused";
        buf_printf(out, "%s\"%.*s\": \"%s\"", i > 0 ? ", " : "", STR_ARG(name), use);
    }
    buf_add_char(out, '}');
}

static void probe(const Batch *batch, Str text) {
    Arena arena = {0};
    Arena scratch = {0};
    Diags diags = {0};
    Buf out = {0};
    SourceFile source = {.path = "probe.glsl", .text = {str_copy(&arena, text), text.len}};
    const Template *parsed = template_parse(&arena, &source, batch->replace_u16vecn, &diags);
    Expansion expansion;
    bool expanded = parsed != NULL && template_expand(parsed, &batch->variant,
                                                      &(Environment){.library = &shader_library},
                                                      &arena, &scratch, &expansion, &diags);
    arena_free(&scratch); // no result may point into it
    buf_add_char(&out, '{');
    if (expanded) {
        add_expansion(&out, parsed, &batch->variant, &expansion);
    } else {
        add_diagnostic(&out, diags.list.items[0]);
    }
    buf_add_text(&out, "}\n");
    (void)fwrite(out.data, 1, out.len, stdout);
    buf_free(&out);
    diags_free(&diags);
    arena_free(&arena);
}

static void probe_all(void *argument) {
    const Batch *batch = argument;
    for (size_t start = 0; start < batch->templates.len;) {
        Str text = str_from(batch->templates.ptr + start);
        probe(batch, text);
        start += text.len + 1;
    }
}

int main(int argc, char **argv) {
    os_start(&argc, &argv);
    const Datum sizes[] = {{.kind = DATUM_INT, .integer = 2}, {.kind = DATUM_INT, .integer = 4}};
    const Parameter parameters[] = {
        {.name = STR("N"), .value = {.kind = DATUM_INT, .integer = 3}},
        {.name = STR("DTYPE"), .value = {.kind = DATUM_STRING, .string = STR("half")}},
        {.name = STR("SIZES"), .value = {.kind = DATUM_LIST, .list = {sizes, COUNT_OF(sizes)}}},
    };
    Batch batch = {.variant = {.name = "probed",
                               .parameters = parameters,
                               .parameter_count = COUNT_OF(parameters)}};
    for (int i = 2; i < argc; i++) {
        batch.replace_u16vecn |= strcmp(argv[i], "--replace-u16vecn") == 0;
        batch.variant.subgroup_size += strcmp(argv[i], "--subgroup") == 0 ? 32 : 0;
    }
    Arena arena = {0};
    OsThread *thread = NULL;
    if (argc > 1 && os_read_file(&arena, argv[1], MAX_INPUT_SIZE, &batch.templates, NULL)) {
        thread = os_thread_start(probe_all, &batch, STACK_SIZE);
    }
    if (thread != NULL) {
        os_thread_join(thread);
    }
    arena_free(&arena);
    return thread != NULL ? 0 : 1;
}
