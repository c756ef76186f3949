// The entry points, which own the memory of parsing and expanding and catch their errors.
#include "template/machine.h"
#include "template/parser.h"

enum { TYPICAL_OUTPUT_SIZE = 16384 };

// The caller owns the state, since the locals of a function that calls setjmp() may be clobbered.
static bool try_parse(Parser *p) {
    if (setjmp(p->on_error) != 0) {
        return false;
    }
    size_t line_count = 0;
    const Line *lines = lines_split(p, &line_count);
    blocks_tokenize(p, lines, line_count);
    Node *body = parse_file(p);
    resolve_names(p, body);
    p->result->body = body;
    return true;
}

Template *template_parse(Arena *arena, const SourceFile *source, bool replace_u16vecn,
                         Diags *diags) {
    Parser parser = {.result = ARENA_NEW(arena, Template), .arena = arena, .diags = diags};
    parser.result->source = rewrite_source(arena, source, replace_u16vecn);
    bool succeeded = try_parse(&parser);
    arena_free(&parser.temporary);
    buf_free(&parser.lines);
    buf_free(&parser.literal);
    buf_free(&parser.run);
    return succeeded ? parser.result : NULL;
}

static bool try_expand(Machine *m) {
    if (setjmp(m->on_error) != 0) {
        return false;
    }
    machine_run(m, m->parsed->body);
    return true;
}

static Str terminated_copy(Arena *arena, const Buf *buf) {
    return buf->len > 0 ? (Str){str_copy(arena, buf_str(buf)), buf->len} : STR("");
}

bool template_expand(const Template *parsed, const Variant *variant, Arena *arena, Arena *scratch,
                     Expansion *expansion, Diags *diags) {
    Machine m = {
        .parsed = parsed,
        .variant = variant,
        .scratch = scratch,
        .diags = diags,
        .globals = ARENA_ARRAY(scratch, Value, parsed->globals.count),
        .parameters_read = ARENA_ARRAY(arena, bool, variant->parameter_count),
    };
    buf_reserve(&m.output, TYPICAL_OUTPUT_SIZE);
    if (variant->subgroup_size > 0) {
        uint32_t first_line = 1;
        buf_printf(&m.output, "// REQUIRED_SUBGROUP_SIZE = %u\n", (unsigned)variant->subgroup_size);
        buf_add_bytes(&m.output_lines, &first_line, sizeof first_line);
    }
    bool succeeded = try_expand(&m);
    *expansion = (Expansion){
        .text = STR(""),
        .parameters_read = m.parameters_read,
        .printed = terminated_copy(arena, &m.printed),
    };
    if (succeeded) {
        expansion->text = terminated_copy(arena, &m.output);
        expansion->source_lines = arena_copy(arena, m.output_lines.data, m.output_lines.len);
        expansion->line_count = m.output_lines.len / sizeof(uint32_t);
    }
    buf_free(&m.text);
    buf_free(&m.output);
    buf_free(&m.output_lines);
    buf_free(&m.printed);
    return succeeded;
}

bool template_mentions(const Template *parsed, Str name) {
    return map_get(&parsed->globals_by_name, name) != NULL;
}
