#include "source/tree.h"

#include "base/path.h"
#include "source/glsl.h"
#include "source/source.h"

#include <string.h>

typedef enum FileRole {
    ROLE_NONE,
    ROLE_TEMPLATE, // .glsl, .h and the like
    ROLE_PLAIN,    // .comp, .vert and the other stages
    ROLE_VARIANTS,
} FileRole;

typedef struct Found {
    SourceFile file;
    FileRole role;
    size_t root; // which search directory, from 0
    bool is_dropped;
    struct Found *next_with_stem;
} Found;

typedef struct Finder {
    Arena *arena;
    SourceStore *store;
    Diags *diags;
    const SourceSearch *search;
    size_t root;
    VEC(Found *) found;
    const char *first_slang;
    Map variant_files; // by their real directories and names, since search directories may overlap
    IncludedNames included_names; // see is_included()
    bool knows_included_names;
} Finder;

// Which files count

static bool is_template_extension(const char *extension) {
    if (strncmp(extension, "glsl", 4) != 0 && strncmp(extension, "hlsl", 4) != 0) {
        return strcmp(extension, "h") == 0;
    }
    const char *rest = extension + 4;
    return rest[strspn(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0';
}

static FileRole role_of(const Finder *finder, const char *name) {
    const char *dot = strrchr(name, '.');
    if (!dot) {
        return ROLE_NONE;
    }
    if (strcmp(dot, ".yaml") == 0) {
        return ROLE_VARIANTS;
    }
    if (is_template_extension(dot + 1)) {
        return ROLE_TEMPLATE;
    }
    bool has_stage = source_stage_of_name(name) != SPVGEN_STAGE_COUNT;
    return has_stage && !finder->search->discovery.glsl_is_compute ? ROLE_PLAIN : ROLE_NONE;
}

// Why a file that was probably meant as a source is none, or NULL.
static const char *near_miss(const Finder *finder, const char *name) {
    Str lower = source_fold_case(finder->arena, str_from(name));
    if (str_ends_with(lower, ".yml")) {
        return "variant files end in .yaml, not .yml";
    }
    if (role_of(finder, lower.ptr) != ROLE_NONE) {
        return "its extension must be in lower case";
    }
    bool is_text = str_ends_with(lower, ".yaml.txt") || str_ends_with(lower, ".glsl.txt");
    return is_text ? "its name ends in .txt" : NULL;
}

static bool wants_file(void *context, const char *path) {
    const char *name = path_file_name(path);
    return role_of(context, name) != ROLE_NONE || near_miss(context, name) ||
           source_is_hlsl_or_slang(name);
}

static bool is_new_variant_file(Finder *finder, const WalkedFile *file) {
    Str place = str_from(path_join(finder->arena, file->real_directory, file->name));
    bool is_new = !map_get(&finder->variant_files, place);
    map_put(finder->arena, &finder->variant_files, place, finder);
    return is_new;
}

// What `simulate --record` writes for --constants is YAML too, and may lie among the shaders.
static bool lists_constants(Str text) {
    const Str key = STR("spvgen_constants:");
    for (Str line; str_next_line(&text, &line);) {
        if (str_starts_with(line, key.ptr)) {
            const Str version = str_trim(str_skip(line, key.len));
            return version.len > 0 && version.ptr[0] >= '0' && version.ptr[0] <= '9';
        }
    }
    return false;
}

static void take_file(Finder *finder, const WalkedFile *file) {
    FileRole role = role_of(finder, file->name);
    if (role == ROLE_NONE && near_miss(finder, file->name)) {
        diag_warning(finder->diags, "ignored-file", FILE_LOC(file->path),
                     "this file is ignored: %s", near_miss(finder, file->name));
    } else if (role == ROLE_NONE) {
        finder->first_slang = finder->first_slang ? finder->first_slang : file->path;
    } else if (role != ROLE_VARIANTS || is_new_variant_file(finder, file)) {
        const StoredFile *stored = source_store_read(finder->store, file->path);
        if (role == ROLE_VARIANTS && lists_constants(stored->text)) {
            return;
        }
        Found *found = ARENA_NEW(finder->arena, Found);
        *found = (Found){.role = role, .root = finder->root};
        found->file = (SourceFile){
            .path = file->path,
            .stem = str_copy(finder->arena, (Str){file->name, strcspn(file->name, ".")}),
            .extension = strrchr(file->name, '.') + 1,
            .text = stored->text,
            .fault = stored->fault,
            .relative = file->relative,
        };
        VEC_PUSH(finder->arena, &finder->found, found);
    }
}

// Shader or header, plain or template

// Whether any file of the tree includes one of this name. Few trees ever ask.
static bool is_included(Finder *finder, const SourceFile *file) {
    for (size_t i = 0; !finder->knows_included_names && i < finder->found.count; i++) {
        included_names_add_text(finder->arena, &finder->included_names,
                                finder->found.items[i]->file.text);
    }
    finder->knows_included_names = true;
    return included_names_may_have(&finder->included_names, file->path);
}

static void classify(Finder *finder, Found *found) {
    SourceFile *file = &found->file;
    bool is_glsl = strcmp(file->extension, "glsl") == 0;
    if (finder->search->discovery.glsl_is_compute) {
        file->is_header = !is_glsl;
        return;
    }
    // A file that cannot be read must count as a shader, or one could vanish without a word.
    bool may_be_shader = file->fault || source_has_version(file->text);
    // Nor may one whose #version is missing, or comes from the template language.
    may_be_shader =
        may_be_shader || (is_glsl && source_has_main(file->text) && !is_included(finder, file));
    file->is_header = found->role == ROLE_PLAIN ? !may_be_shader && is_included(finder, file)
                                                : !is_glsl || !may_be_shader;
    spvgen_stage named = source_stage_of_name(file->path);
    spvgen_stage stage = source_pragma_stage(file->text);
    stage = stage != SPVGEN_STAGE_COUNT ? stage : named;
    file->stage = stage != SPVGEN_STAGE_COUNT ? stage : SPVGEN_STAGE_COMPUTE;
    file->is_plain =
        found->role == ROLE_PLAIN ||
        ((file->is_header ? !source_is_utf8(file->text) : named != SPVGEN_STAGE_COUNT) &&
         !source_has_template_syntax(file->text));
}

static bool is_compute_shader(const Found *found) {
    return !found->file.is_header && found->file.stage == SPVGEN_STAGE_COMPUTE;
}

// Files that share a stem

// A shader of another stage is named after its whole path, so only that path is its rival.
static Str rivalry_key(const Finder *finder, const Found *found) {
    const SourceFile *file = &found->file;
    return str_from(file->is_header || is_compute_shader(found)
                        ? file->stem
                        : str_format(finder->arena, "/%.*s",
                                     (int)(strlen(file->relative) -
                                           (found->role == ROLE_TEMPLATE ? strlen(".glsl") : 0)),
                                     file->relative));
}

static void refuse_same_stem(Finder *finder, const Found *first, const Found *second) {
    bool is_strict = finder->search->discovery.unique_stems;
    Diag *diag =
        diag_error(finder->diags, FILE_LOC(second->file.path),
                   "two %s in one search directory have the stem '%s': this one and %s",
                   is_strict ? "templates" : "shaders", second->file.stem, first->file.path);
    if (finder->search->discovery.only_directories) { // so a project file is no way out
        return;
    }
    bool any_glsl = first->role == ROLE_TEMPLATE || second->role == ROLE_TEMPLATE;
    bool any_template = !first->file.is_plain || !second->file.is_plain;
    diag_note(finder->diags, diag, NO_LOC,
              "rename one, or name shaders by their whole paths, in place of any variant files, "
              "with these two lines in %s:",
              path_join(finder->arena, finder->search->directories.items[second->root],
                        PROJECT_FILE_NAME));
    diag_note(finder->diags, diag, NO_LOC, "spvgen: 1");
    diag_note(finder->diags, diag, NO_LOC, "shaders: [{source: \"**/*.%s\"%s}]",
              !any_glsl                     ? "comp"
              : first->role == second->role ? "glsl"
                                            : "{comp,glsl}",
              any_template ? ", template: true" : "");
}

// A file of a later search directory replaces those of earlier ones, and takes the place of the
// first in the order. A .comp file replaces, and is replaced by, only another shader or .comp file.
static void settle_stem(Finder *finder, Found *first, Found *later) {
    Found *place = NULL;
    for (Found *earlier = first; earlier != later; earlier = earlier->next_with_stem) {
        bool both_shaders = !earlier->file.is_header && !later->file.is_header;
        if (earlier->is_dropped || (earlier->role != later->role && !both_shaders)) {
            continue;
        }
        if (earlier->root == later->root) {
            if (finder->search->discovery.unique_stems ||
                (both_shaders && is_compute_shader(later))) {
                refuse_same_stem(finder, earlier, later);
                later->is_dropped = true;
                return;
            }
            continue;
        }
        if (!earlier->file.is_header && later->file.is_header &&
            (earlier->file.fault || source_has_version(earlier->file.text)) &&
            strcmp(earlier->file.relative, later->file.relative) != 0) {
            diag_warning(finder->diags, "ignored-file", FILE_LOC(earlier->file.path),
                         "this shader is ignored: a later search directory replaces it with the "
                         "header %s, which has the same stem",
                         later->file.path);
        }
        earlier->is_dropped = true;
        place = !place && earlier->role == later->role ? earlier : place;
    }
    if (place) {
        Found *next = place->next_with_stem;
        *place = *later;
        place->next_with_stem = next;
        later->is_dropped = true;
    }
}

static void settle_stems(Finder *finder) {
    typedef struct Chain {
        Found *first;
        Found *last;
    } Chain;
    Map chains = {0};
    for (size_t i = 0; i < finder->found.count; i++) {
        Found *found = finder->found.items[i];
        if (found->role == ROLE_VARIANTS) {
            continue;
        }
        Str key = rivalry_key(finder, found);
        Chain *chain = map_get(&chains, key);
        if (chain) {
            chain->last = chain->last->next_with_stem = found;
            settle_stem(finder, chain->first, found);
        } else {
            map_put(finder->arena, &chains, key,
                    arena_copy(finder->arena, &(Chain){found, found}, sizeof(Chain)));
        }
    }
}

static void name_apart(Finder *finder, Found *found) {
    if (found->file.is_header) {
        found->file.distinct_name = source_header_name(finder->arena, found->file.relative);
    }
}

// Expanded files lie side by side under <stem>.<extension>, which two headers cannot both have.
static void name_headers_apart(Finder *finder) {
    Map by_flat_name = {0};
    for (size_t i = 0; i < finder->found.count; i++) {
        Found *found = finder->found.items[i];
        if (found->is_dropped || !(found->file.is_header || is_compute_shader(found))) {
            continue;
        }
        Str name =
            str_from(str_format(finder->arena, "%s.%s", found->file.stem, found->file.extension));
        Found *other = map_get(&by_flat_name, name);
        if (other) {
            name_apart(finder, other);
            name_apart(finder, found);
        }
        map_put(finder->arena, &by_flat_name, name, found);
    }
}

// Files that belong to other tools

// A variant file with a slip in it must still be read, so any one sign is enough.
static bool may_be_variant_file(const SourceFile *file, const Map *stems) {
    Str text = file->text;
    bool has_sign = file->fault || str_trim(text).len == 0 ||
                    map_get(stems, str_from(file->stem)) || str_contains(text, "shader_variants") ||
                    str_contains(text, "parameter_names");
    for (Str line; !has_sign && str_next_line(&text, &line);) {
        size_t colon = str_find(line, STR(":"));
        has_sign = colon != STR_NOT_FOUND && map_get(stems, str_slice(line, 0, colon));
    }
    return has_sign;
}

static void pass_over_other_tools_files(Finder *finder) {
    Map stems = {0};
    const char *hlsl = finder->first_slang;
    for (size_t i = 0; i < finder->found.count; i++) {
        const SourceFile *file = &finder->found.items[i]->file;
        if (finder->found.items[i]->role != ROLE_VARIANTS) {
            map_put(finder->arena, &stems, str_from(file->stem), file);
        }
        if (!hlsl && source_is_hlsl_or_slang(file->path) && !is_included(finder, file)) {
            hlsl = file->path;
        }
    }
    DiscoveryOptions discovery = finder->search->discovery;
    if (hlsl && !discovery.only_directories) {
        diag_warning(finder->diags, "ignored-file", FILE_LOC(hlsl),
                     "this file is not compiled: " SOURCE_HLSL_ADVICE);
    }
    for (size_t i = 0; i < finder->found.count; i++) {
        Found *found = finder->found.items[i];
        bool has_project_name = strcmp(path_file_name(found->file.path), PROJECT_FILE_NAME) == 0;
        found->is_dropped |=
            found->role == ROLE_VARIANTS &&
            (has_project_name || (stems.count > 0 && !discovery.every_yaml_is_variants)) &&
            !may_be_variant_file(&found->file, &stems);
        if (found->role == ROLE_VARIANTS && found->is_dropped &&
            !(has_project_name && finder->search->is_part_of_project)) {
            diag_warning(finder->diags, "ignored-file", FILE_LOC(found->file.path),
                         "this file is ignored: %s",
                         has_project_name
                             ? "a project file counts only when it or its directory is named"
                             : "it names no template, and has no shader_variants");
        }
    }
}

bool source_tree_load(Walker *walker, const SourceSearch *search, SourceTree *tree) {
    *tree = (SourceTree){.is_all_compute = search->discovery.glsl_is_compute};
    size_t earlier_errors = walker->diags->error_count;
    Finder finder = {walker->arena, walker->store, walker->diags, .search = search};
    for (; finder.root < search->directories.count; finder.root++) {
        const char *directory = search->directories.items[finder.root];
        if (walk_check_search_directory(walker, directory)) {
            WalkedFiles files = walk_files(walker, walker->arena, directory,
                                           &(WalkVisitor){&finder, NULL, wants_file});
            for (size_t i = 0; i < files.count; i++) {
                take_file(&finder, &files.items[i]);
            }
        }
    }
    for (size_t i = 0; i < finder.found.count; i++) {
        classify(&finder, finder.found.items[i]);
    }
    settle_stems(&finder);
    name_headers_apart(&finder);
    pass_over_other_tools_files(&finder);
    for (size_t i = 0; i < finder.found.count; i++) {
        const Found *found = finder.found.items[i];
        if (!found->is_dropped && found->role == ROLE_VARIANTS) {
            VEC_PUSH(finder.arena, &tree->variant_files, found->file);
        } else if (!found->is_dropped) {
            source_check_continuations(found->file.path, found->file.text, finder.diags);
            VEC_PUSH(finder.arena, &tree->templates, found->file);
        }
    }
    return walker->diags->error_count == earlier_errors;
}
