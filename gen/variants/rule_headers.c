// The headers of a rule's template may use the template language too. No search directory lists
// them, so they are found by following the #include lines, and each becomes a variant.
#include "base/path.h"
#include "source/source.h"
#include "variants/rules.h"

#include <string.h>

static const StoredFile *look_in(RuleRunner *runner, const char *directory, const char *name) {
    const char *path = path_tidy(runner->scratch, path_join(runner->scratch, directory, name));
    const StoredFile *file = source_store_read(runner->inputs->walker.store, path);
    return file->is_absent ? NULL : file;
}

static const StoredFile *find_header(RuleRunner *runner, const char *includer, Str requested,
                                     bool quoted) {
    const char *name = str_copy(runner->scratch, requested);
    StringList directories = runner->inputs->include_directories;
    const StoredFile *file =
        quoted ? look_in(runner, path_directory(runner->scratch, includer), name) : NULL;
    for (size_t i = 0; !file && i < directories.count; i++) {
        file = look_in(runner, directories.items[i], name);
    }
    return file;
}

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
    VEC(const StoredFile *) pending = {0};
    VEC_PUSH(runner->scratch, &pending,
             source_store_read(runner->inputs->walker.store, template->path));
    while (pending.count > 0) {
        const StoredFile *includer = pending.items[--pending.count];
        for (Str rest = includer->text, line; str_next_line(&rest, &line);) {
            Str requested;
            bool quoted;
            const StoredFile *header = source_parse_include(line, &requested, &quoted)
                                           ? find_header(runner, includer->path, requested, quoted)
                                           : NULL;
            if (!header || map_get(&runner->headers, hash_as_key(&header->place))) {
                continue;
            }
            map_put(&runner->tables, &runner->headers, hash_as_key(&header->place), header);
            VEC_PUSH(runner->scratch, &pending, header);
            if (source_has_template_syntax(header->text) && !add_header(runner, header)) {
                return false;
            }
        }
    }
    return true;
}
