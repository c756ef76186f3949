#include "base/path.h"
#include "cli/arguments.h"
#include "cli/diff_report.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "diff/sides.h"
#include "diff/variant_diff.h"

static const Flag flag_git = {
    .name = "--git",
    .kind = ARGUMENT_TEXT,
    .value_name = "REV",
    .help = "compare with a git revision; also OLD..NEW, and OLD... for where this branch left OLD",
};
static const Flag flag_glsl = {.name = "--glsl", .help = "compare a variant's GLSL (the default)"};
static const Flag flag_spirv = {.name = "--spirv", .help = "compare a variant's disassembly"};
static const Flag flag_stat = {
    .name = "--stat",
    .help = "show each variant's code size and shared memory, by template",
};
static const Flag flag_markdown = {.name = "--markdown", .help = "print it for a pull request"};
static const Flag flag_exit_code = {
    .name = "--exit-code",
    .help = "end with status 1 if there are differences; with --profile, if something got worse",
};

typedef struct RevisionFiles {
    DiffSides *sides;
    DiffSide *side;
} RevisionFiles;

static const char *fetch_response_file(void *context, const char *path) {
    const RevisionFiles *files = context;
    return diff_side_fetch(files->sides, files->side, path);
}

// A response file is a source like any other, so each revision has the flags of its own.
static bool open_revision(Invocation *invocation, DiffSides *sides, DiffSide *side) {
    Invocation then = {.command = invocation->command,
                       .find_response_file = fetch_response_file,
                       .response_file_context = &(RevisionFiles){sides, side}};
    bool parsed = arguments_parse(&then, invocation->words.items, invocation->words.count);
    Options options = options_from_arguments(&then);
    options.warnings = &invocation->warnings; // `then` ends here
    diags_append(&invocation->diags, &then.diags);
    diags_free(&then.diags);
    side->options_arena = then.arena;
    return parsed && diff_side_move_to_revision(sides, side, &options);
}

static bool open_revisions(Invocation *invocation, DiffSides *sides, const Options *options,
                           const char *range) {
    bool opened = diff_sides_from_git(sides, options, range, &invocation->diags);
    for (size_t i = 0; opened && i < 2; i++) {
        opened =
            !sides->items[i].revision.commit || open_revision(invocation, sides, &sides->items[i]);
    }
    if (opened && sides->items[BEFORE].is_empty && sides->items[AFTER].is_empty) {
        diag_error(&invocation->diags, FILE_LOC(invocation->operands.items[0]),
                   "neither revision has this");
    }
    return opened && invocation->diags.error_count == 0;
}

static bool check_side(DiffSides *sides, DiffSide *side, Workspace *workspace, bool loaded) {
    loaded = loaded && diff_side_check_reads(sides, side, &workspace->sources, &workspace->diags);
    if (!loaded && side->revision.commit) {
        diag_remark(&workspace->diags, NO_LOC, "that is in a copy of the revision '%s'",
                    side->label);
    }
    return loaded;
}

// Variants

static bool load_variant(Invocation *invocation, DiffSides *sides, DiffSide *side, const char *name,
                         VariantTexts *texts) {
    if (side->is_empty) {
        return true;
    }
    Arena *arena = &invocation->arena;
    bool spirv = argument_given(invocation, &flag_spirv);
    side->options.selection.names = (StringList){&name, 1, 1};
    Workspace *workspace;
    bool loaded =
        stages_run(invocation, &side->options, &workspace, spirv ? GOAL_COMPILED : GOAL_EXPANDED);
    const Unit *unit = loaded ? workspace_unit(workspace, name) : NULL;
    if (unit) {
        texts->label = side->label ? path_join(arena, side->label, name) : name;
    }
    if (unit && spirv) {
        loaded = variant_disassembly(workspace, unit, &texts->main);
        texts->main.ptr = loaded ? str_copy(arena, texts->main) : NULL;
    } else if (unit) {
        variant_texts_of_glsl(arena, workspace, unit, texts);
    }
    if (diff_side_widen(sides, side, &workspace->sources, loaded && !texts->is_incomplete)) {
        workspace_close(workspace);
        *texts = (VariantTexts){0};
        return load_variant(invocation, sides, side, name, texts);
    }
    loaded = check_side(sides, side, workspace, loaded);
    return stages_finish(invocation, workspace, loaded) == EXIT_STATUS_OK;
}

static bool diff_variants(Invocation *invocation, DiffSides *sides, StringList names,
                          Printer *printer, bool *differ) {
    VariantTexts texts[2] = {{0}, {0}};
    if (!load_variant(invocation, sides, &sides->items[BEFORE], names.items[0], &texts[BEFORE]) ||
        !load_variant(invocation, sides, &sides->items[AFTER], names.items[names.count - 1],
                      &texts[AFTER]) ||
        !diff_sides_check_selection(sides, &invocation->diags)) {
        return false;
    }
    Buf diff = {0};
    if (argument_given(invocation, &flag_spirv)) {
        variant_diff_spirv(&diff, texts);
    } else {
        variant_diff_glsl(&diff, texts, names.count == 1);
    }
    bool markdown = argument_given(invocation, &flag_markdown);
    (markdown ? diff_report_unified_markdown : diff_report_unified)(printer, buf_str(&diff));
    *differ = diff.len > 0;
    buf_free(&diff);
    return true;
}

// Trees and manifests

// Gives the side's workspace too, if it has one and this succeeds. Finish it with stages_finish().
static bool load_manifest(Invocation *invocation, DiffSides *sides, DiffSide *side,
                          Manifest *manifest, Workspace **open) {
    Arena *arena = &invocation->arena;
    if (side->manifest) {
        return manifest_read(arena, side->manifest, manifest, &invocation->diags);
    }
    if (side->is_empty) {
        return true;
    }
    Workspace *workspace;
    bool loaded = stages_run(invocation, &side->options, &workspace, GOAL_COMPILED) &&
                  manifest_of_workspace(arena, workspace, manifest);
    if (diff_side_widen(sides, side, &workspace->sources, loaded)) {
        workspace_close(workspace);
        return load_manifest(invocation, sides, side, manifest, open);
    }
    // "No differences" between two wrong directories would mislead a reviewer.
    if (loaded && manifest->shaders.count == 0 && side->misses.error_count == 0 &&
        !side->revision.commit) {
        diag_error(&workspace->diags, FILE_LOC(side->options.source.directories.items[0]),
                   "there are no shaders here; to compare a build's output, name its manifest");
    }
    loaded = check_side(sides, side, workspace, loaded) && workspace->diags.error_count == 0;
    *open = loaded ? workspace : NULL;
    return loaded || stages_finish(invocation, workspace, false) == EXIT_STATUS_OK;
}

static bool compare_trees(Invocation *invocation, DiffSides *sides, Changes *changes,
                          ProfileDiffs *profiles) {
    Manifest *manifests = ARENA_ARRAY(&invocation->arena, Manifest, 2);
    Workspace *workspaces[2] = {NULL, NULL};
    bool compared = true;
    for (Side side = BEFORE; compared && side <= AFTER; side++) {
        compared = load_manifest(invocation, sides, &sides->items[side], &manifests[side],
                                 &workspaces[side]);
        // Without profiles one tree at a time is enough, and the second finds the first's results.
        if (workspaces[side] && profiles->list.count == 0) {
            compared = stages_finish(invocation, workspaces[side], true) == EXIT_STATUS_OK;
            workspaces[side] = NULL;
        }
    }
    compared = compared && diff_sides_check_selection(sides, &invocation->diags);
    if (compared && manifests[BEFORE].shaders.count + manifests[AFTER].shaders.count == 0 &&
        sides->items[AFTER].revision.commit) {
        diag_error(&invocation->diags, FILE_LOC(invocation->operands.items[0]),
                   "neither revision has shaders here");
        compared = false;
    }
    if (compared) {
        *changes = changes_between(&invocation->arena, &manifests[BEFORE], &manifests[AFTER]);
        profile_diffs_compare(profiles, invocation, workspaces, changes);
    }
    for (Side side = BEFORE; side <= AFTER; side++) {
        compared &= !workspaces[side] ||
                    stages_finish(invocation, workspaces[side], true) == EXIT_STATUS_OK;
    }
    return compared;
}

static bool diff_trees(Invocation *invocation, DiffSides *sides, Printer *printer, bool *differ) {
    Changes changes = {0};
    ProfileDiffs profiles;
    const bool compared =
        profile_diffs_open(&profiles, invocation, argument_given(invocation, &flag_exit_code)) &&
        compare_trees(invocation, sides, &changes, &profiles);
    if (compared && argument_given(invocation, &flag_json)) {
        diff_report_json(printer, &changes, &profiles);
    } else if (compared && argument_given(invocation, &flag_markdown)) {
        diff_report_markdown(printer, &changes, &profiles);
    } else if (compared) {
        (argument_given(invocation, &flag_stat) ? diff_report_stat : diff_report_list)(printer,
                                                                                       &changes);
        profile_diffs_add_text(printer, &profiles);
    }
    *differ =
        profiles.list.count > 0 ? profile_diffs_are_worse(&profiles) : changes_exist(&changes);
    profile_diffs_close(&profiles);
    return compared;
}

static const char *find_misuse(const Invocation *invocation, const Selection *selection) {
    const StringList *paths = &invocation->operands;
    size_t variants = selection->names.count;
    bool git = argument_given(invocation, &flag_git);
    bool glsl = argument_given(invocation, &flag_glsl);
    bool spirv = argument_given(invocation, &flag_spirv);
    int lists = argument_given(invocation, &flag_json) + argument_given(invocation, &flag_stat);
    if (git && (paths->count == 0 || variants > 1)) {
        return "with --git, give the sources as to 'build', and at most one --variant";
    }
    if (!git && (variants > 2 || paths->count == 0 || (variants < 2 && paths->count != 2))) {
        return "'diff' compares two trees or manifests, a tree with a revision given with --git, "
               "or two variants given with --variant";
    }
    if (glsl && spirv) {
        return "choose one of --glsl and --spirv";
    }
    if (lists + argument_given(invocation, &flag_markdown) > 1) {
        return "choose one of --json, --stat and --markdown";
    }
    if (variants == 0 && (glsl || spirv)) {
        return "--glsl and --spirv need a --variant";
    }
    if (variants > 0 && lists > 0) {
        return "--json and --stat are for trees and manifests, not for a --variant";
    }
    bool has_manifest = !git && variants < 2 &&
                        (diff_is_manifest(paths->items[0]) || diff_is_manifest(paths->items[1]));
    if (has_manifest &&
        variants + selection->only.count + selection->keep.count + selection->sources.count > 0) {
        return "--variant, --source, --only and --keep need two directories or project files";
    }
    bool has_profile = argument_given(invocation, &flag_profile);
    if (has_profile && (has_manifest || variants > 0)) {
        return "--profile compares two trees, not manifests or a --variant; narrow it with --only";
    }
    if (!has_profile && argument_given(invocation, &flag_constants)) {
        return "--constants needs a --profile";
    }
    return NULL;
}

static ExitStatus run_diff(Invocation *invocation) {
    Options options = options_from_arguments(invocation);
    const char *misuse = find_misuse(invocation, &options.selection);
    if (misuse) {
        return usage_error(invocation, "%s", misuse);
    }
    StringList names = options.selection.names;
    DiffSides sides = {.arena = &invocation->arena};
    const char *revisions = argument_text(invocation, &flag_git);
    bool compared = true;
    if (revisions) {
        compared = open_revisions(invocation, &sides, &options, revisions);
    } else if (names.count == 2) {
        sides.items[BEFORE].options = sides.items[AFTER].options = options;
    } else {
        diff_sides_from_paths(&sides, &options);
    }
    if (compared && names.count == 0 && !argument_given(invocation, &flag_no_cache)) {
        diff_sides_share_cache(&sides);
    }
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    bool differ = false;
    compared =
        compared && (names.count ? diff_variants(invocation, &sides, names, &printer, &differ)
                                 : diff_trees(invocation, &sides, &printer, &differ));
    diff_sides_close(&sides);
    printer_flush(&printer);
    return !compared || (differ && argument_given(invocation, &flag_exit_code)) ? EXIT_STATUS_FAILED
                                                                                : EXIT_STATUS_OK;
}

static const FlagGroup diff_flags = {
    "Diff", FLAGS(&flag_git, &flag_variant, &flag_glsl, &flag_spirv, &flag_stat, &flag_markdown,
                  &flag_json, &flag_profile, &flag_constants, &flag_exit_code)};

const Command diff_command = {
    .name = "diff",
    .summary = "show what a change did to the shaders, or compare two variants",
    .usages = WORDS("DIR... --git REV [--stat | --markdown | --json] [FLAGS]",
                    "OLD NEW [--stat | --markdown | --json] [FLAGS]",
                    "DIR... --git REV --variant NAME [--spirv] [FLAGS]",
                    "OLD NEW --variant NAME [--spirv] [FLAGS]",
                    "DIR... --variant A --variant B [--spirv] [FLAGS]"),
    .description = "OLD and NEW are each a directory of shaders, a project file or the manifest of "
                   "a build. Lists the variants that were added, removed or changed, and says "
                   "whether the code or the interface changed. With --variant, prints a unified "
                   "diff of two variants, or of one variant and its headers in two trees.",
    .operand_kind = ARGUMENT_FILE,
    .groups = GROUPS(&diff_flags, &source_flags, &selection_flags, &optimization_flags,
                     &compiler_option_flags, &compiler_flags, &diagnostic_flags),
    .examples =
        EXAMPLES({"diff shaders --git main... --markdown",
                  "what this branch does to the shaders, for its pull request"},
                 {"diff shaders --git main... --profile adreno-740 --exit-code",
                  "fail if a shader stops fitting that GPU, spills more or loses occupancy"},
                 {"diff out/shaders.json shaders --exit-code",
                  "show that a refactoring changed no shader since the last build"},
                 {"diff shaders --variant add_float --variant add_int32",
                  "what a parameter does to the GLSL"}),
    .run = run_diff,
};
