// Keeping the list of variants from one snapshot to the next. Most edits are of GLSL, and the list
// depends on only a few facts about that.
#include "workspace/internal.h"

#include "base/path.h"
#include "source/source.h"

#include <string.h>

// Which edits leave it as it is

static bool is_named_as_glsl(const char *path) {
    const char *dot = strrchr(path_file_name(path), '.');
    return dot &&
           (str_starts_with(str_from(dot), ".glsl") || strcmp(dot, ".h") == 0 ||
            strcmp(dot, ".inc") == 0 || source_stage_of_name(path) != SPVGEN_STAGE_COUNT) &&
           strcmp(dot, ".spv") != 0;
}

// All that reading and listing ask of a GLSL file. A new question there must be added here.
static Hash facts_of(const StoredFile *file) {
    Str text = file->text;
    Hash facts = {0};
    hash_add_int(&facts, source_has_version(text));
    hash_add_int(&facts, source_has_main(text));
    hash_add_int(&facts, source_has_template_syntax(text));
    hash_add_int(&facts, source_pragma_stage(text));
    hash_add_int(&facts, source_looks_like_hlsl(text));
    GlslLexer lexer = {.text = text};
    for (GlslInclude include; glsl_next_include(&lexer, &include);) {
        hash_add_str(&facts, include.name);
        hash_add_int(&facts, include.quoted);
    }
    Diags remarks = {0};
    source_check_continuations(file->path, text, &remarks);
    if (remarks.list.count > 0 || !source_is_utf8(text)) {
        hash_add(&facts, file->hash); // their places may have moved
    }
    diags_free(&remarks);
    return facts;
}

static bool lists_alike(const StoredFile *then, const StoredFile *now) {
    return is_named_as_glsl(then->path) && hash_equal(facts_of(then), facts_of(now));
}

static void renew_text(SourceStore *store, const SourceFile *source) {
    ((SourceFile *)source)->text = source_store_find(store, source->path)->text;
}

bool listing_take_edits(Listing *listing, SourceStore *store, SourceStore *now, bool only_unsaved) {
    if (!listing->is_whole || !source_store_replace(store, now, only_unsaved, lists_alike)) {
        return false;
    }
    for (size_t i = 0; i < listing->inputs.tree.templates.count; i++) {
        renew_text(store, &listing->inputs.tree.templates.items[i]);
    }
    for (size_t i = 0; i < listing->variants.count; i++) {
        if (i == 0 || listing->variants.items[i].source != listing->variants.items[i - 1].source) {
            renew_text(store, listing->variants.items[i].source);
        }
    }
    source_store_rewind(store);
    return true;
}

// Keeping and recalling

void listing_note_diags(Workspace *workspace, Goal stage, size_t first) {
    for (size_t i = first; i < workspace->diags.list.count; i++) {
        diags_add_copy(&workspace->lasting->listing.diags[stage], workspace->diags.list.items[i]);
    }
}

// Selecting by sources expands them, and has_extension() may ask a glslc that is later replaced.
void listing_keep(Workspace *workspace) {
    Listing *listing = &workspace->lasting->listing;
    const SourceStore *store = &workspace->sources;
    listing->arena = workspace->arena;
    workspace->arena = (Arena){0};
    listing->is_whole =
        !workspace->snapshot->has_stopped && !workspace->snapshot->toolchain.options.glslc &&
        workspace->options->selection.sources.count + workspace->inputs.selected_files.count == 0;
    for (size_t i = store->sealed_files; i < store->files.count; i++) {
        VEC_PUSH(&listing->arena, &listing->files, store->files.items[i]->path);
    }
    for (size_t i = store->sealed_directories; i < store->directories.count; i++) {
        VEC_PUSH(&listing->arena, &listing->directories, store->directories.items[i]->path);
    }
    workspace->inputs.walker.directories = (Map){0}; // a later walk's belong to its snapshot
    listing->options = workspace->options;
    listing->inputs = workspace->inputs;
    listing->environment = workspace->environment;
    listing->variants = workspace->variants;
    listing->renders = workspace->renders;
}

// The store and the diagnostics end as they would after the stage itself.
bool listing_recall(Workspace *workspace, Goal stage) {
    const Listing *listing = &workspace->lasting->listing;
    if (!listing->is_whole) {
        return false;
    }
    diags_append(&workspace->diags, &listing->diags[stage]);
    if (stage == GOAL_READ) {
        workspace->options = listing->options;
        workspace->inputs = listing->inputs;
        workspace->environment = listing->environment;
        return true;
    }
    workspace->variants = listing->variants;
    workspace->renders = listing->renders;
    for (size_t i = 0; i < listing->files.count; i++) {
        (void)source_store_read(&workspace->sources, listing->files.items[i]);
    }
    for (size_t i = 0; i < listing->directories.count; i++) {
        (void)source_store_list(&workspace->sources, listing->directories.items[i]);
    }
    return true;
}

void listing_free(Listing *listing) {
    for (size_t i = 0; i < COUNT_OF(listing->diags); i++) {
        diags_free(&listing->diags[i]);
    }
    if (listing->extensions.mutex) {
        os_mutex_destroy(listing->extensions.mutex);
    }
    arena_free(&listing->extensions.arena);
    arena_free(&listing->arena);
    *listing = (Listing){0};
}

// #include lines are among the facts, so their names last as long as the listing.
bool workspace_may_include(Workspace *workspace, const Variant *variant) {
    Listing *listing = &workspace->lasting->listing;
    SourceStore *store = &workspace->sources;
    if (!listing->included_names) {
        listing->included_names = ARENA_NEW(&listing->arena, IncludedNames);
        os_mutex_lock(store->mutex);
        for (size_t i = 0; i < store->files.count; i++) {
            if (is_named_as_glsl(store->files.items[i]->path)) {
                included_names_add_text(&listing->arena, listing->included_names,
                                        store->files.items[i]->text);
            }
        }
        os_mutex_unlock(store->mutex);
    }
    return included_names_may_have(listing->included_names, variant->file_name) ||
           included_names_may_have(listing->included_names, variant->source->path);
}
