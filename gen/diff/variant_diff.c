#include "diff/variant_diff.h"

#include "diff/spirv_ids.h"

#include <string.h>

#define ABSENT_NAME "/dev/null" // as in every unified diff

static Str lasting_copy(Arena *arena, Str text) {
    return (Str){str_copy(arena, text), text.len};
}

static Str describe_settings(Arena *arena, const Variant *variant,
                             const CompileSettings *settings) {
    static const char *const levels[] = {[OPTIMIZE_INHERIT] = "speed",
                                         [OPTIMIZE_NONE] = "none",
                                         [OPTIMIZE_SPEED] = "speed",
                                         [OPTIMIZE_SIZE] = "size",
                                         [OPTIMIZE_PASSES] = "none"};
    Buf text = {0};
    buf_printf(&text, "// Vulkan 1.%u\n// optimization: %s\n", settings->vulkan_minor,
               levels[settings->optimization]);
    if (variant->stage != SPVGEN_STAGE_COUNT) {
        buf_printf(&text, "// stage: %s\n", spvgen_stage_name(variant->stage));
    }
    StringList words = {0};
    for (size_t i = 0; i < settings->options.count; i++) {
        (void)compiler_option_spell(arena, &settings->options.items[i], &words);
    }
    for (size_t i = 0; i < words.count; i++) {
        buf_printf(&text, "%s %s%s", i == 0 ? "// options:" : "", words.items[i],
                   i + 1 == words.count ? "\n" : "");
    }
    for (size_t i = 0; i < settings->macros.count; i++) {
        const Define *macro = &settings->macros.items[i];
        buf_printf(&text, "#define %.*s %.*s\n", STR_ARG(macro->name), STR_ARG(macro->value));
    }
    return buf_finish(&text, arena);
}

void variant_texts_of_glsl(Arena *arena, Workspace *workspace, const Unit *unit,
                           VariantTexts *texts) {
    texts->main = lasting_copy(arena, unit->expansion.text);
    if (!unit->variant->is_shader) {
        return;
    }
    Diags *diags = &workspace->diags;
    size_t earlier = diags->list.count;
    bool compiled = workspace_update(workspace, GOAL_COMPILED, NULL);
    diags->list.count = earlier;
    diags->error_count = 0;
    texts->is_incomplete = !compiled;
    if (!compiled) {
        diag_remark(diags, FILE_LOC(unit->variant->source->path),
                    "'%s' does not compile, so some of its headers may not be compared",
                    unit->variant->name);
    }
    const CompileJob *job = unit->job.variant ? &unit->job : NULL;
    if (!job) {
        return;
    }
    texts->settings = describe_settings(arena, unit->variant, &job->settings);
    for (size_t i = 1; i < job->includes.list.count; i++) {
        const Inclusion *header = &job->includes.list.items[i];
        if (header->is_first_use) {
            NamedText text = {str_copy(arena, str_from(header->name)),
                              lasting_copy(arena, header->file->text)};
            VEC_PUSH(arena, &texts->headers, text);
        }
    }
}

static const NamedText *find_header(const VariantTexts *texts, const char *name) {
    for (size_t i = 0; i < texts->headers.count; i++) {
        if (strcmp(texts->headers.items[i].name, name) == 0) {
            return &texts->headers.items[i];
        }
    }
    return NULL;
}

static NamedText part(Arena *arena, const VariantTexts *side, const char *name, const Str *text) {
    if (!side->label || !text) {
        return (NamedText){ABSENT_NAME, STR("")};
    }
    return (NamedText){name ? str_format(arena, "%s (%s)", side->label, name) : side->label, *text};
}

static void diff_header(Arena *arena, Buf *out, const VariantTexts sides[2], const char *name) {
    const NamedText *before = find_header(&sides[0], name);
    const NamedText *after = find_header(&sides[1], name);
    line_diff(out, part(arena, &sides[0], name, before ? &before->text : NULL),
              part(arena, &sides[1], name, after ? &after->text : NULL));
}

void variant_diff_glsl(Buf *out, const VariantTexts sides[2], bool across_trees) {
    Arena arena = {0};
    line_diff(out, part(&arena, &sides[0], NULL, &sides[0].main),
              part(&arena, &sides[1], NULL, &sides[1].main));
    if (sides[0].settings.len > 0 && sides[1].settings.len > 0) {
        line_diff(out, part(&arena, &sides[0], "settings", &sides[0].settings),
                  part(&arena, &sides[1], "settings", &sides[1].settings));
    }
    // The headers of a shader that was added or removed are seldom new themselves.
    if (across_trees && sides[0].label && sides[1].label) {
        for (size_t i = 0; i < sides[1].headers.count; i++) {
            diff_header(&arena, out, sides, sides[1].headers.items[i].name);
        }
        for (size_t i = 0; i < sides[0].headers.count; i++) {
            if (!find_header(&sides[1], sides[0].headers.items[i].name)) {
                diff_header(&arena, out, sides, sides[0].headers.items[i].name);
            }
        }
    }
    arena_free(&arena);
}

void variant_diff_spirv(Buf *out, const VariantTexts sides[2]) {
    Arena arena = {0};
    Str before = sides[0].label ? sides[0].main : STR("");
    Str after = sides[1].label ? sides[1].main : STR("");
    spirv_align_ids(&arena, &before, &after);
    line_diff(out, part(&arena, &sides[0], NULL, &before), part(&arena, &sides[1], NULL, &after));
    arena_free(&arena);
}
