// A search directory gives only its compute shaders. This tells the user of the rest, once.
#include "base/path.h"
#include "source/source.h"
#include "variants/variant_list.h"

#include <string.h>

// A pattern for the file and its like, which matches no compute shader.
static const char *pattern_for(Arena *arena, const SourceFile *source) {
    if (source_stage_of_name(source->path) != source->stage) {
        return path_file_name(source->path); // only its pragma tells
    }
    return str_format(arena, "*.%s%s", spvgen_stage_suffix(source->stage),
                      strcmp(source->extension, "glsl") == 0 ? ".glsl" : "");
}

static const char *rule_for(Arena *arena, const SourceFile *const *sources, size_t count) {
    Map seen = {0};
    Buf patterns = {0};
    bool has_templates = false;
    for (size_t i = 0; i < count; i++) {
        const char *pattern = pattern_for(arena, sources[i]);
        if (!map_get(&seen, str_from(pattern))) {
            map_put(arena, &seen, str_from(pattern), pattern);
            buf_printf(&patterns, "%s%s", i > 0 ? "," : "", pattern);
        }
        has_templates |= !sources[i]->is_plain && source_has_template_syntax(sources[i]->text);
    }
    return str_format(arena, "{source: \"**/%s%s%s\"%s}", seen.count > 1 ? "{" : "",
                      buf_finish(&patterns, arena).ptr, seen.count > 1 ? "}" : "",
                      has_templates ? ", template: true" : "");
}

static Str place_of(SourceStore *store, const SourceFile *source) {
    return hash_as_key(&source_store_read(store, source->path)->place);
}

void variant_list_warn_of_other_stages(VariantList *list, SourceStore *store, bool has_project) {
    Arena arena = {0};
    Map taken = {0}; // by a rule, or as a named file
    for (size_t i = 0; list->passed_over.count > 0 && i < list->variants.count; i++) {
        const SourceFile *source = list->variants.items[i].source;
        map_put(&arena, &taken, place_of(store, source), source);
    }
    VEC(const SourceFile *) left = {0};
    for (size_t i = 0; i < list->passed_over.count; i++) {
        if (!map_get(&taken, place_of(store, list->passed_over.items[i]))) {
            VEC_PUSH(&arena, &left, list->passed_over.items[i]);
        }
    }
    if (left.count > 0) {
        Diags *diags = list->diags;
        const char *rule = rule_for(&arena, left.items, left.count);
        Diag *diag = diag_warning(
            diags, "other-stages", FILE_LOC(left.items[0]->path),
            "a search directory gives only compute shaders, so this %s shader is passed over%s",
            spvgen_stage_name(left.items[0]->stage),
            left.count > 1 ? str_format(&arena, ", with %zu more of other stages", left.count - 1)
                           : "");
        if (has_project) {
            diag_note(diags, diag, NO_LOC, "to take them, add a rule such as %s", rule);
        } else {
            diag_note(diags, diag, NO_LOC,
                      "to take them, name them as files (SOURCES in CMake), or put these two lines "
                      "in the directory's " PROJECT_FILE_NAME ":");
            diag_note(diags, diag, NO_LOC, "spvgen: 1");
            diag_note(diags, diag, NO_LOC, "shaders: [{tree: .}, %s]", rule);
        }
    }
    arena_free(&arena);
}
