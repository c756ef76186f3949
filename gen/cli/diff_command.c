#include "base/path.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/line_diff.h"
#include "cli/manifest_diff.h"
#include "cli/stages.h"
#include "cli/variant_text.h"
#include "emit/manifest.h"
#include "os/os.h"
#include "source/source.h"

enum { MAX_MANIFEST_BYTES = 1 << 30 };

static const Flag flag_glsl = {.name = "--glsl", .help = "compare a variant's GLSL (the default)"};
static const Flag flag_spirv = {.name = "--spirv", .help = "compare a variant's disassembly"};
static const Flag flag_exit_code = {
    .name = "--exit-code",
    .help = "end with status 1 if there are differences",
};

static StringList one_item(const char **item) {
    return (StringList){.items = item, .count = 1, .capacity = 1};
}

// Variants

// `side->name` is the variant's. The projects are opened one at a time.
static bool load_text(Invocation *invocation, Options options, NamedText *side) {
    bool spirv = argument_given(invocation, &flag_spirv);
    options.selection.names = one_item(&side->name);
    Project project;
    bool loaded =
        stages_run(invocation, &options, &project, spirv ? PROJECT_COMPILED : PROJECT_EXPANDED);
    if (loaded) {
        const Unit *unit = project_unit(&project, side->name);
        Str text = unit->expansion.text;
        loaded = !spirv || variant_disassembly(&project, unit, &text);
        side->text = (Str){str_copy(&invocation->arena, text), text.len};
    }
    return stages_finish(invocation, &project, loaded) == EXIT_STATUS_OK;
}

static bool diff_variants(Invocation *invocation, Options options, Page *page, bool *differ) {
    StringList names = options.selection.names;
    bool across_trees = names.count == 1;
    NamedText sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i].name = names.items[across_trees ? 0 : i];
        if (across_trees) {
            options.source.directories = one_item(&invocation->operands.items[i]);
        }
        if (!load_text(invocation, options, &sides[i])) {
            return false;
        }
        if (across_trees) {
            sides[i].name =
                path_join(&invocation->arena, options.source.directories.items[0], sides[i].name);
        }
    }
    *differ = line_diff_add(page, sides[0], sides[1]);
    return true;
}

// Trees and manifests

static bool is_directory(const char *path) {
    OsFileInfo info;
    return os_file_info(path, &info) && info.kind == OS_DIRECTORY;
}

static Str render_manifest(Arena *arena, Project *project) {
    EmitRequest request = project_emit_request(project);
    // "No differences" between two wrong directories would mislead a reviewer.
    if (request.shader_count == 0) {
        diag_error(&project->diags, FILE_LOC(project->options->source.directories.items[0]),
                   "there are no shaders here; to compare a build's output, name its manifest");
    }
    Buf json = {0};
    manifest_render(&json, "shaders", &request);
    return buf_finish(&json, arena);
}

// Anything else is taken for a manifest.
static bool is_tree_or_project(const char *path) {
    return is_directory(path) || str_ends_with(str_from(path), ".yaml");
}

static bool load_manifest(Invocation *invocation, Options options, const char *path,
                          Manifest *manifest) {
    Arena *arena = &invocation->arena;
    Str json = {0};
    if (is_tree_or_project(path)) {
        options.source.directories = one_item(&path);
        Project project;
        bool compiled = stages_run(invocation, &options, &project, PROJECT_COMPILED);
        json = compiled ? render_manifest(arena, &project) : json;
        if (stages_finish(invocation, &project, compiled) != EXIT_STATUS_OK) {
            return false;
        }
    } else if (!os_read_file(arena, path, MAX_MANIFEST_BYTES, &json, NULL)) {
        diag_error(&invocation->diags, FILE_LOC(path), "cannot read it: %s", os_error_text());
        return false;
    }
    return source_decode(arena, path, json, &json, &invocation->diags) &&
           manifest_parse(arena, path, json, manifest, &invocation->diags);
}

static void remove_private_directory(Arena *arena, const char *path) {
    OsEntries entries = {0};
    os_list_directory(arena, path, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.items[i].kind == OS_DIRECTORY) {
            remove_private_directory(arena, path_join(arena, path, entries.items[i].name));
        }
    }
    os_remove_flat_directory(path);
}

static bool diff_trees(Invocation *invocation, Options options, Page *page, bool *differ) {
    const char **paths = invocation->operands.items;
    // Two trees are mostly alike, so even a cache that lasts for one run nearly halves the work.
    const char *private_cache = NULL;
    if (!options.cache.directory && !argument_given(invocation, &flag_no_cache) &&
        is_tree_or_project(paths[0]) && is_tree_or_project(paths[1])) {
        options.cache.directory = private_cache = os_make_temporary_directory(&invocation->arena);
    }
    Manifest before;
    Manifest after;
    bool loaded = load_manifest(invocation, options, paths[0], &before) &&
                  load_manifest(invocation, options, paths[1], &after);
    if (private_cache) {
        remove_private_directory(&invocation->arena, private_cache);
    }
    *differ =
        loaded && manifest_diff_add(page, &before, &after, argument_given(invocation, &flag_json));
    return loaded;
}

static const char *find_misuse(const Invocation *invocation, const Selection *selection) {
    const StringList *paths = &invocation->operands;
    size_t variants = selection->names.count;
    bool glsl = argument_given(invocation, &flag_glsl);
    bool spirv = argument_given(invocation, &flag_spirv);
    if (variants > 2 || paths->count == 0 || (variants < 2 && paths->count != 2)) {
        return "'diff' compares two trees or manifests, or two variants given with --variant";
    }
    if (glsl && spirv) {
        return "choose one of --glsl and --spirv";
    }
    if (variants == 0 && (glsl || spirv)) {
        return "--glsl and --spirv need a --variant";
    }
    if (variants > 0 && argument_given(invocation, &flag_json)) {
        return "--json is for trees and manifests, not for a --variant";
    }
    if (variants == 0 && selection->only.count + selection->keep.count > 0 &&
        !(is_directory(paths->items[0]) && is_directory(paths->items[1]))) {
        return "--only and --keep need two directories";
    }
    return NULL;
}

static ExitStatus run_diff(Invocation *invocation) {
    Options options = options_from_arguments(invocation);
    const char *misuse = find_misuse(invocation, &options.selection);
    if (misuse) {
        return usage_error(invocation, "%s", misuse);
    }
    Page page = page_open(invocation, STANDARD_OUTPUT);
    bool differ = false;
    bool compared = options.selection.names.count
                        ? diff_variants(invocation, options, &page, &differ)
                        : diff_trees(invocation, options, &page, &differ);
    page_print(&page);
    return !compared || (differ && argument_given(invocation, &flag_exit_code)) ? EXIT_STATUS_FAILED
                                                                                : EXIT_STATUS_OK;
}

static const FlagGroup diff_flags = {
    "Diff", FLAGS(&flag_variant, &flag_glsl, &flag_spirv, &flag_json, &flag_exit_code)};

const Command diff_command = {
    .name = "diff",
    .summary = "compare two variants, or two trees or manifests",
    .usages = WORDS("OLD NEW [--json] [FLAGS]", "DIR... --variant A --variant B [--spirv] [FLAGS]",
                    "OLD NEW --variant NAME [--spirv] [FLAGS]"),
    .description = "OLD and NEW are each a directory of shaders or the manifest of a build. Lists "
                   "the variants that were added, removed or changed, and says whether the code or "
                   "the interface changed. With --variant, prints a unified diff of two variants, "
                   "or of one variant in two directories.",
    .operand_kind = ARGUMENT_FILE,
    .groups = GROUPS(&diff_flags, &source_flags, &selection_flags, &optimization_flags,
                     &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES({"diff out/shaders.json shaders --exit-code",
                          "show that a refactoring changed no shader since the last build"},
                         {"diff shaders --variant add_float --variant add_int32",
                          "what a parameter does to the GLSL"}),
    .run = run_diff,
};
