// The headers of a rule's template may use the template language too. No search directory lists
// them, so they are found by following the #include lines, and each becomes a variant.
#include "base/path.h"
#include "source/source.h"
#include "variants/rules.h"

#include <string.h>

// It is expanded once for all shaders, so it sees the file's `let` and nothing of a rule.
static bool add_header(RuleRunner *runner, const StoredFile *file) {
    VariantList *list = runner->list;
    const char *file_name = path_file_name(file->path);
    const char *dot = strrchr(file_name, '.');
    SourceFile *source = ARENA_NEW(list->arena, SourceFile);
    *source = (SourceFile){.path = file->path,
                           .stem = str_copy(list->arena, (Str){file_name, strcspn(file_name, ".")}),
                           .extension = dot ? dot + 1 : "glsl",
                           .text = file->text,
                           .is_header = true,
                           .stands_alone = true};
    const NamedValue *scope = runner->environment.values;
    runner->environment.values = runner->inputs->shared_values;
    Parameters parameters = rule_parameters(runner, list->arena, true);
    runner->environment.values = scope;
    Variant variant = {.source = source,
                       .origin = FILE_LOC(source->path),
                       .parameters = parameters.items,
                       .parameter_count = parameters.count};
    const char *name = source_header_name(list->arena, file_name);
    for (size_t copy = 2; map_get(&list->names.exact, str_from(name)); copy++) {
        name =
            str_format(list->arena, "%s_%zu", source_header_name(runner->scratch, file_name), copy);
    }
    return variant_list_reserve(list, variant.origin, 1, (Cost){.settings = parameters.count}) &&
           variant_list_add(list, variant, str_from(name));
}

bool rule_add_template_headers(RuleRunner *runner, const SourceFile *template) {
    StoredIncludes *headers = &runner->template_headers;
    size_t first_new = headers->files.count + 1;
    stored_includes_add(headers, source_store_read(headers->store, template->path));
    for (size_t i = first_new; i < headers->files.count; i++) {
        const StoredFile *header = headers->files.items[i];
        if (source_has_template_syntax(header->text) && !add_header(runner, header)) {
            return false;
        }
    }
    return true;
}
