// The entry points, which join the front end, the variant and the shader functions to the language.
#include "template/template.h"

#include "language/builtins.h"
#include "template/lines.h"

enum { TYPICAL_OUTPUT_SIZE = 16384 };

struct Template {
    Program program;
    RewrittenSource source;
};

// On the heap, where growing leaves no copies behind.
typedef struct ParseBuffers {
    Buf lines;
    Buf run;
} ParseBuffers;

static void tokenize(Parser *p, void *context) {
    ParseBuffers *buffers = context;
    size_t line_count = 0;
    const Line *lines = lines_split(p, &buffers->lines, &line_count);
    blocks_tokenize(p, lines, line_count, &buffers->run);
}

static Loc locate(const Program *program, uint32_t offset) {
    return rewrite_locate(&((const Template *)program)->source, offset);
}

Template *template_parse(Arena *arena, const SourceFile *source, bool replace_u16vecn,
                         Diags *diags) {
    Template *parsed = ARENA_NEW(arena, Template);
    parsed->source = rewrite_source(arena, source, replace_u16vecn);
    parsed->program =
        (Program){.text = parsed->source.text, .subject = "the template", .locate = locate};
    ParseBuffers buffers = {0};
    bool succeeded = program_parse(&parsed->program, tokenize, &buffers, arena, diags);
    buf_free(&buffers.lines);
    buf_free(&buffers.run);
    return succeeded ? parsed : NULL;
}

typedef struct VariantInputs {
    Library library;
    const Variant *variant;
    bool *parameters_read;
} VariantInputs;

static Value find_parameter(Machine *m, const Library *self, Str name) {
    const VariantInputs *inputs = (const VariantInputs *)self;
    const Parameter *parameter = variant_parameter(inputs->variant, name);
    machine_spend(m, inputs->variant->parameter_count / 4);
    if (parameter == NULL) {
        return (Value){0};
    }
    inputs->parameters_read[parameter - inputs->variant->parameters] = true;
    return value_from_datum(m, &parameter->value);
}

static void offer_parameters(const Library *self, Suggestion *similar) {
    const Variant *variant = ((const VariantInputs *)self)->variant;
    for (size_t i = 0; i < variant->parameter_count; i++) {
        suggest_offer(similar, variant->parameters[i].name);
    }
}

static void run_body(Machine *m, void *context) {
    (void)context;
    machine_run(m, m->program->body);
}

static Str terminated_copy(Arena *arena, const Buf *buf) {
    return buf->len > 0 ? (Str){str_copy(arena, buf_str(buf)), buf->len} : STR("");
}

// `first_line` is printed ahead of the template's own, and may be empty.
static bool run(Machine *m, Str first_line, Arena *arena, Expansion *expansion) {
    buf_reserve(&m->output, TYPICAL_OUTPUT_SIZE);
    if (first_line.len > 0) {
        uint32_t number = 1;
        buf_add(&m->output, first_line);
        buf_add_bytes(&m->output_lines, &number, sizeof number);
    }
    bool succeeded = machine_try(m, run_body, NULL);
    *expansion = (Expansion){.text = STR(""), .printed = terminated_copy(arena, &m->printed)};
    if (succeeded) {
        expansion->text = terminated_copy(arena, &m->output);
        expansion->source_lines = arena_copy(arena, m->output_lines.data, m->output_lines.len);
        expansion->line_count = m->output_lines.len / sizeof(uint32_t);
    }
    machine_free(m);
    return succeeded;
}

bool template_expand(const Template *parsed, const Variant *variant, const Environment *environment,
                     Arena *arena, Arena *scratch, Expansion *expansion, Diags *diags) {
    VariantInputs inputs = {
        .library = {find_parameter, offer_parameters},
        .variant = variant,
        .parameters_read = ARENA_ARRAY(arena, bool, variant->parameter_count),
    };
    Machine m = {
        .program = &parsed->program,
        .environment = environment,
        .inputs = &inputs.library,
        .scratch = scratch,
        .diags = diags,
    };
    const char *first_line = variant->subgroup_size == 0
                                 ? ""
                                 : str_format(scratch, "// REQUIRED_SUBGROUP_SIZE = %u\n",
                                              (unsigned)variant->subgroup_size);
    const char *outer_variant = diags->variant;
    diags->variant = variant->name;
    bool succeeded = run(&m, str_from(first_line), arena, expansion);
    diags->variant = outer_variant;
    expansion->parameters_read = inputs.parameters_read;
    return succeeded;
}

bool template_render(const Template *parsed, const Library *inputs, const Environment *environment,
                     Arena *arena, Expansion *expansion, Diags *diags) {
    Machine m = {
        .program = &parsed->program,
        .environment = environment,
        .inputs = inputs,
        .scratch = arena,
        .diags = diags,
    };
    return run(&m, STR(""), arena, expansion);
}

bool template_mentions(const Template *parsed, Str name) {
    return map_get(&parsed->program.globals_by_name, name) != NULL;
}
