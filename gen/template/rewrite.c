// --replace-u16vecn, for devices that lack 16-bit integers.
#include "template/rewrite.h"

#include "base/buf.h"
#include "source/source.h"

#include <string.h>

// No replacement is longer than what it replaces.
static const struct Rule {
    const char *from;
    const char *to;
} rules[REWRITE_RULE_COUNT] = {
    {"#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require", ""},
    {"u16vec", "ivec"},
    {"uint16_t", "int"},
};

static Str apply_rule(Arena *arena, Str text, const struct Rule *rule, Offsets *ends) {
    Str from = str_from(rule->from);
    Buf out = {0};
    for (size_t at = str_find(text, from); at != STR_NOT_FOUND; at = str_find(text, from)) {
        buf_add(&out, str_slice(text, 0, at));
        buf_add_text(&out, rule->to);
        VEC_PUSH(arena, ends, (uint32_t)out.len);
        text = str_skip(text, at + from.len);
    }
    if (ends->count == 0) {
        return text;
    }
    buf_add(&out, text);
    return buf_finish(&out, arena);
}

RewrittenSource rewrite_source(Arena *arena, const SourceFile *file, bool replace_u16vecn) {
    RewrittenSource source = {.file = file, .text = file->text};
    if (replace_u16vecn && !str_contains(file->text, "codegen-nosub")) {
        for (size_t i = 0; i < REWRITE_RULE_COUNT; i++) {
            source.text = apply_rule(arena, source.text, &rules[i], &source.replacement_ends[i]);
        }
    }
    return source;
}

Loc rewrite_locate(const RewrittenSource *source, uint32_t at) {
    size_t offset = at;
    for (size_t i = REWRITE_RULE_COUNT; i-- > 0;) {
        const Offsets *ends = &source->replacement_ends[i];
        size_t passed = 0;
        while (passed < ends->count && ends->items[passed] <= offset) {
            passed++;
        }
        offset += passed * (strlen(rules[i].from) - strlen(rules[i].to));
    }
    return source_locate(source->file->path, source->file->text, offset);
}
