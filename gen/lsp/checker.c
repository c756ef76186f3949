// The thread that drives the workspaces. After an edit it checks the document's chosen variant, and
// once the typing pauses, every variant of the open documents.
#include "lsp/server.h"

#include "base/json.h"
#include "base/path.h"
#include "check/check.h"
#include "check/fit.h"

#include <string.h>

enum {
    PAUSE_MS = 200, // after a keystroke, so that the next one finds the compilers free
    // Cancelling ends a child, and the next must warm up. The chosen variant gets this long first.
    GRACE_MS = 1000,
    LOOK_AT_DISK_MS = 1000,
    PROGRESS_MS = 250, // between reports, and before the first
};

static uint64_t ms_since(uint64_t start) {
    return (os_clock_ns() - start) / 1000000;
}

// One update of a project's workspace.
typedef struct Pass {
    Server *server;
    Project *project;
    Workspace *workspace;
    Document *edited; // NULL for all variants
    const ViewRequest *view;
    Arena arena;
    Map wanted; // by the names of shaders
    uint64_t started_at;
    uint64_t reported_at;
    int64_t progress_token; // 0 until progress is shown
} Pass;

// The observer, which is called while the mutex is free

static bool is_wanted(void *context, const Variant *variant) {
    return map_get(&((const Pass *)context)->wanted, str_from(variant->name)) != NULL;
}

static bool is_cancelled(void *context) {
    const Pass *pass = context;
    Server *server = pass->server;
    os_mutex_lock(server->mutex);
    bool has_grace = pass->edited && ms_since(pass->started_at) < GRACE_MS;
    bool cancelled = server->is_ending ||
                     (pass->view ? pass->view->is_cancelled : server->has_news && !has_grace);
    os_mutex_unlock(server->mutex);
    return cancelled;
}

static void send_progress(Pass *pass, const char *kind, size_t done, size_t total) {
    Buf out = message_to_client(pass->server, "$/progress", false);
    json_begin_object(&out, "params");
    json_int(&out, "token", pass->progress_token);
    json_begin_object(&out, "value");
    json_text(&out, "kind", kind);
    if (total > 0) {
        json_text(&out, "title", "Checking variants");
        json_text(&out, "message", str_format(&pass->arena, "%zu of %zu", done, total));
        json_count(&out, "percentage", done * 100 / total);
    }
    json_end_object(&out);
    json_end_object(&out);
    message_send(pass->server, &out);
}

static void report_progress(void *context, size_t done, size_t total, const char *variant) {
    (void)variant;
    Pass *pass = context;
    Server *server = pass->server;
    if (!server->client.shows_progress || ms_since(pass->reported_at) < PROGRESS_MS) {
        return;
    }
    pass->reported_at = os_clock_ns();
    os_mutex_lock(server->mutex);
    bool is_first = pass->progress_token == 0;
    if (is_first) {
        Buf out = message_to_client(server, "window/workDoneProgress/create", true);
        pass->progress_token = server->last_id;
        json_begin_object(&out, "params");
        json_int(&out, "token", pass->progress_token);
        json_end_object(&out);
        message_send(server, &out);
    }
    send_progress(pass, is_first ? "begin" : "report", done, total);
    os_mutex_unlock(server->mutex);
}

static void publish_early(void *context, Workspace *workspace, const Diags *errors) {
    (void)workspace;
    const Pass *pass = context;
    os_mutex_lock(pass->server->mutex);
    if (!pass->server->has_news) {
        marks_publish(pass->server, (MarkedPass){pass->project, errors, .depth = DEPTH_PARSED});
    }
    os_mutex_unlock(pass->server->mutex);
}

// Which variants a document has

typedef struct Relation {
    Document *document;
    bool is_for_all; // a prelude, or the project file
    StringList variants;
} Relation;

static Hash place_in(Workspace *workspace, const char *path) {
    return path ? source_store_read(&workspace->sources, path)->place : (Hash){0};
}

static void relate_includers(Pass *pass, Relation *relations, size_t count) {
    Workspace *workspace = pass->workspace;
    Arena scratch = {0};
    IncludeLog log = {0};
    for (size_t i = 0; i < workspace->variants.count && !is_cancelled(pass); i++) {
        const Unit *unit = &workspace->units[i];
        if (!unit->variant->is_shader) {
            continue;
        }
        // Variants of plain GLSL share their text, and so what it may include.
        if (log.list.count == 0 || !hash_equal(log.list.items[0].file->hash, unit->file.hash) ||
            strcmp(log.list.items[0].file->path, unit->file.path) != 0) {
            arena_reset(&scratch);
            log = (IncludeLog){workspace_toolchain(workspace)->includes, &scratch,
                               .generated_prefix = ""};
            include_log_start(&log, &unit->file, "");
            (void)include_log_walk(&log);
        }
        for (size_t k = 1; k < log.list.count; k++) {
            const GlslFile *file = log.list.items[k].file;
            if (!include_log_is_first_use(&log, k)) {
                continue;
            }
            Hash place = file->generated_name ? place_in(workspace, file->path) : file->place;
            for (Relation *relation = relations; relation < relations + count; relation++) {
                StringList *names = &relation->variants;
                if (hash_equal(relation->document->place, place) &&
                    (names->count == 0 || names->items[names->count - 1] != unit->variant->name)) {
                    VEC_PUSH(&pass->arena, names, unit->variant->name);
                }
            }
        }
    }
    arena_free(&scratch);
}

// `places` has those of each variant's source and origin. False if that may not be all, since other
// shaders may include the file.
static bool relate_own(Pass *pass, Relation *relation, const Hash *places) {
    Workspace *workspace = pass->workspace;
    const Document *document = relation->document;
    bool may_be_included = false;
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        Hash place = places[2 * i + (document->language != LANGUAGE_GLSL)];
        if (variant->is_shader && (relation->is_for_all || hash_equal(document->place, place))) {
            VEC_PUSH(&pass->arena, &relation->variants, variant->name);
            may_be_included |= workspace_may_include(workspace, variant);
        }
    }
    return document->language != LANGUAGE_GLSL ||
           (relation->variants.count > 0 && !may_be_included);
}

// The user's choice while it exists. Otherwise what another open file has chosen, so that a header
// is seen as the shader at hand sees it. Otherwise the first.
static void set_variants(Server *server, Document *document, StringList names) {
    Arena arena = {0};
    StringList variants = {0};
    const char *chosen = NULL;
    int best = -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = str_copy(&arena, str_from(names.items[i]));
        int score = 0;
        for (const Document *other = server->documents; other; other = other->next) {
            if (other->project == document->project && other->chosen &&
                strcmp(other->chosen, name) == 0) {
                score |= other == document ? 2 : 1;
            }
        }
        chosen = score > best ? name : chosen;
        best = score > best ? score : best;
        VEC_PUSH(&arena, &variants, name);
    }
    server->has_new_choice |= best < 2;
    arena_free(&document->variants_arena);
    document->variants_arena = arena;
    document->variants = variants;
    document->chosen = chosen;
}

static void relate_documents(Pass *pass) {
    Server *server = pass->server;
    Workspace *workspace = pass->workspace;
    VEC(Relation) relations = {0};
    for (Document *document = server->documents; document; document = document->next) {
        if (document->project == pass->project && !document->is_closed) {
            const ProjectFile *file = workspace->inputs.project;
            bool is_for_all =
                document->language == LANGUAGE_PYTHON
                    ? source_store_has(&workspace->sources, document->place)
                    : file && hash_equal(document->place, place_in(workspace, file->path));
            VEC_PUSH(&pass->arena, &relations, (Relation){document, .is_for_all = is_for_all});
        }
    }
    os_mutex_unlock(server->mutex);
    Hash *places = ARENA_ARRAY(&pass->arena, Hash, 2 * workspace->variants.count);
    for (size_t i = 0; i < workspace->variants.count; i++) {
        places[2 * i] = place_in(workspace, workspace->variants.items[i].source->path);
        places[2 * i + 1] = place_in(workspace, workspace->variants.items[i].origin.path);
    }
    bool is_complete = true;
    for (size_t i = 0; i < relations.count; i++) {
        is_complete &= relate_own(pass, &relations.items[i], places);
    }
    if (!is_complete) {
        relate_includers(pass, relations.items, relations.count);
    }
    is_complete |= !is_cancelled(pass);
    os_mutex_lock(server->mutex);
    for (size_t i = 0; is_complete && i < relations.count; i++) {
        Document *document = relations.items[i].document;
        set_variants(server, document, relations.items[i].variants);
        document->is_related = !document->is_unsent && document->project == pass->project;
        document->awaits_listing &= !document->is_related;
    }
}

// Checking

static void want(Pass *pass, const char *name) {
    Str key = str_from(str_copy(&pass->arena, str_from(name)));
    map_put(&pass->arena, &pass->wanted, key, pass);
}

static Workspace *open_workspace(const Server *server, const Options *options) {
    Workspace *workspace = workspace_open(options);
    for (const Document *document = server->documents; document; document = document->next) {
        if (!document->is_closed) {
            workspace_set_text(workspace, document->path, buf_str(&document->text));
        }
    }
    return workspace;
}

static void tell_of_pass(Pass *pass) {
    Server *server = pass->server;
    if (server->client.knows_spvgen) {
        Buf out = message_to_client(server, "spvgen/checked", false);
        json_begin_object(&out, "params");
        json_text(&out, "variants", pass->edited ? "chosen" : "all");
        json_end_object(&out);
        message_send(server, &out);
    } else if (server->client.refreshes_tokens && (server->has_new_choice || !pass->edited)) {
        Buf out = message_to_client(server, "workspace/semanticTokens/refresh", true);
        message_send(server, &out);
    }
    server->has_new_choice = false;
}

// Where no shader has anything to say of a document.
static void check_documents(Pass *pass) {
    Workspace *workspace = pass->workspace;
    const LspSetup *setup = pass->server->setup;
    for (const Document *document = pass->server->documents; document; document = document->next) {
        if (document->project != pass->project || document->is_closed) {
            continue;
        }
        if (str_ends_with(str_from(document->path), ".cases")) {
            setup->check_cases(workspace, document->path, &workspace->diags);
        } else if (document->language == LANGUAGE_GLSL && document->variants.count == 0) {
            diag_remark(&workspace->diags, FILE_LOC(document->path),
                        "not checked: no shader in %s is made from this file or includes it",
                        pass->project->directory);
        }
    }
}

static void update_unlocked(Pass *pass, Workspace *workspace) {
    Observer observer = {report_progress, .is_cancelled = is_cancelled, .context = pass,
                         .wants = is_wanted};
    os_mutex_unlock(pass->server->mutex);
    (void)workspace_update(workspace, GOAL_COMPILED, &observer);
    os_mutex_lock(pass->server->mutex);
}

// Only debug information tells the lines of a pattern that a driver gets wrong.
static void report_driver_faults(Pass *pass, const Targets *targets) {
    Options options = pass->project->built_options;
    options.compile.debug_info = true;
    options.selection.names = targets->faulty;
    Workspace *traced = open_workspace(pass->server, &options);
    update_unlocked(pass, traced);
    for (size_t i = 0; i < targets->faulty.count; i++) {
        const char *name = targets->faulty.items[i];
        const Unit *twin = workspace_unit(traced, name);
        if (!twin || !targets_report_faults(targets, twin, &pass->workspace->diags)) {
            (void)targets_report_faults(targets, workspace_unit(pass->project->built, name),
                                        &pass->workspace->diags);
        }
    }
    workspace_close(traced);
}

// A device gets the modules that a build makes, so those are judged, once all else has been said.
static void apply_profiles(Pass *pass) {
    Project *project = pass->project;
    Diags *diags = &pass->workspace->diags;
    Targets targets;
    if (!targets_load(pass->workspace, pass->server->setup->profiles, (StringList){0}, &targets) ||
        targets.list.count == 0) {
        return;
    }
    marks_publish(pass->server, (MarkedPass){project, diags, .depth = DEPTH_CHECKED});
    for (size_t i = 0; i < pass->workspace->variants.count; i++) {
        const Unit *unit = &pass->workspace->units[i];
        if (unit->state == UNIT_FAILED) {
            map_put(&pass->arena, &pass->wanted, str_from(unit->variant->name), NULL);
        }
    }
    if (!project->built) {
        project->built = open_workspace(pass->server, &project->built_options);
    }
    (void)workspace_refresh(project->built, true);
    update_unlocked(pass, project->built);
    os_mutex_unlock(pass->server->mutex);
    for (size_t i = 0;
         project->built->units && i < project->built->variants.count && !is_cancelled(pass); i++) {
        targets_judge(&targets, &project->built->units[i], diags);
    }
    os_mutex_lock(pass->server->mutex);
    if (targets.faulty.count > 0) {
        report_driver_faults(pass, &targets);
    }
}

static void compile_wanted(Pass *pass) {
    Server *server = pass->server;
    Workspace *workspace = pass->workspace;
    bool has_yaml = false;
    for (const Document *document = server->documents; document; document = document->next) {
        bool counts = document->project == pass->project && !document->is_closed && !pass->edited;
        has_yaml |= counts && document->language == LANGUAGE_YAML;
        for (size_t i = 0; counts && i < document->variants.count; i++) {
            want(pass, document->variants.items[i]);
        }
    }
    Observer observer = {.progress = report_progress,
                         .errors_found = pass->edited ? NULL : publish_early,
                         .is_cancelled = is_cancelled,
                         .wants = is_wanted,
                         .context = pass};
    os_mutex_unlock(server->mutex);
    (void)workspace_update(workspace, GOAL_COMPILED, &observer);
    if (workspace->reached == GOAL_COMPILED && !workspace->cancelled && !pass->edited) {
        check_resources(workspace);
        if (has_yaml) {
            check_parameters(workspace);
        }
    }
    os_mutex_lock(server->mutex);
}

// With `edited`, only its chosen variant. If there is news meanwhile, the work stays to be done.
static void check(Server *server, Project *project, Document *edited) {
    Workspace *workspace = project->workspace;
    Pass pass = {server, project, workspace, edited, .started_at = os_clock_ns()};
    pass.reported_at = pass.started_at;
    bool is_keystroke = edited && edited->chosen && edited->is_related;
    if (is_keystroke) {
        want(&pass, edited->chosen);
    }
    if (!is_keystroke) {
        (void)workspace_refresh(workspace, true);
    }
    if (edited) {
        workspace_begin_trial(workspace);
    }
    (void)workspace_update(workspace, GOAL_EXPANDED,
                           &(Observer){.wants = is_keystroke ? is_wanted : NULL, .context = &pass});
    if (!is_keystroke && workspace->reached == GOAL_EXPANDED) {
        relate_documents(&pass);
    }
    if (edited) {
        edited->awaits_listing &= edited->project != project; // though the listing may have failed
    }
    os_condition_wake_all(server->changed);
    if (edited && edited->chosen) {
        want(&pass, edited->chosen);
    }
    compile_wanted(&pass);
    if (!server->has_news && workspace->reached == GOAL_COMPILED && !is_keystroke) {
        check_documents(&pass);
        if (!edited) {
            apply_profiles(&pass);
        }
    }
    if (pass.progress_token != 0) {
        send_progress(&pass, "end", 0, 0);
    }
    if (!server->has_news) {
        marks_publish(server, (MarkedPass){project, &workspace->diags,
                                           edited ? DEPTH_PARSED : DEPTH_PROFILED, edited});
        tell_of_pass(&pass);
        project->needs_check = edited != NULL;
        if (edited) {
            edited->needs_check = false;
        }
    }
    arena_free(&pass.arena);
}

// Showing a variant. A workspace of its own builds it, since a check does not optimise.

// Returns why it cannot, or NULL.
static const char *make_view(Pass *pass, Buf *text) {
    const ViewRequest *view = pass->view;
    Workspace *workspace = pass->workspace;
    const LspSetup *setup = pass->server->setup;
    Observer observer = {.is_cancelled = is_cancelled, .wants = is_wanted, .context = pass};
    (void)workspace_update(workspace, view->kind == VIEW_GLSL ? GOAL_EXPANDED : GOAL_COMPILED,
                           &observer);
    const Unit *unit = workspace_unit(workspace, view->variant);
    Buf ignored = {0};
    bool is_made = unit && unit->state == UNIT_EXPANDED && view->kind == VIEW_GLSL;
    if (is_made) {
        buf_add(text, unit->expansion.text);
    } else if (unit && unit->shader.module.count > 0) {
        is_made = view->kind == VIEW_SPIRV
                      ? compiler_disassemble(unit->shader.module, text, &ignored)
                      : setup->describe_cost(workspace, unit, setup->profiles, &observer, text);
    }
    buf_free(&ignored);
    for (size_t i = 0; !is_made && i < workspace->diags.list.count; i++) {
        if (workspace->diags.list.items[i]->severity == SEVERITY_ERROR) {
            return str_format(&pass->arena, "cannot show %s: %s", view->variant,
                              workspace->diags.list.items[i]->message);
        }
    }
    return is_made ? NULL : "the variant no longer exists, or has no SPIR-V";
}

// The protocol can only show a file.
static void show_file(Pass *pass, Str text) {
    static const char *const extensions[VIEW_KINDS] = {"glsl", "spvasm", "txt"};
    Server *server = pass->server;
    if (!server->view_directory) {
        server->view_directory = os_make_temporary_directory(&server->arena);
    }
    const char *name =
        str_format(&pass->arena, "%s.%s", pass->view->variant, extensions[pass->view->kind]);
    const char *path = server->view_directory
                           ? path_join(&pass->arena, server->view_directory, path_file_name(name))
                           : NULL;
    if (path && os_replace_file(path, &text, 1)) {
        Buf out = message_to_client(server, "window/showDocument", true);
        json_begin_object(&out, "params");
        json_text(&out, "uri", uri_from_path(&pass->arena, path));
        json_bool(&out, "takeFocus", true);
        json_end_object(&out);
        message_send(server, &out);
    }
}

static void answer_view(Server *server, ViewRequest *view) {
    Pass pass = {server, .workspace = open_workspace(server, &view->project->built_options),
                 .view = view};
    want(&pass, view->variant);
    Buf text = {0};
    os_mutex_unlock(server->mutex);
    const char *fault = make_view(&pass, &text);
    os_mutex_lock(server->mutex);
    if (view->is_cancelled || fault) {
        message_refuse(server, view->id, view->is_cancelled ? ERROR_CANCELLED : ERROR_FAILED,
                       view->is_cancelled ? "cancelled" : fault);
    } else {
        if (server->client.shows_documents && !server->client.knows_spvgen) {
            show_file(&pass, buf_str(&text));
        }
        Buf reply = message_in_reply(view->id);
        json_string(&reply, NULL, buf_str(&text));
        message_send(server, &reply);
    }
    buf_free(&text);
    workspace_close(pass.workspace);
    arena_free(&pass.arena);
}

static void drop_first_view(Server *server) {
    Arena arena = server->views->arena;
    server->views = server->views->next;
    arena_free(&arena);
}

// Taking in the news

static bool is_in_use(const Server *server, const Project *project) {
    bool is_used = false;
    for (const Document *document = server->documents; document; document = document->next) {
        is_used |= document->project == project;
    }
    for (const ViewRequest *view = server->views; view; view = view->next) {
        is_used |= view->project == project;
    }
    return is_used;
}

static void give_text(Server *server, const Document *document) {
    const Document *open = document_at(server, document->place); // it may have been opened again
    for (Project *project = server->projects; project; project = project->next) {
        Workspace *workspaces[] = {project->workspace, project->built};
        for (size_t i = 0; i < COUNT_OF(workspaces) && workspaces[i]; i++) {
            workspace_set_text(workspaces[i], document->path,
                               open ? buf_str(&open->text) : (Str){0});
        }
    }
    if (document->project) {
        document->project->needs_check = true;
    }
}

static void take_news(Server *server) {
    for (Document **link = &server->documents; *link;) {
        Document *document = *link;
        if (document->is_unsent) {
            give_text(server, document);
            document->is_unsent = false;
        }
        if (document->is_closed) {
            *link = document->next;
            document_free(document);
        } else {
            link = &document->next;
        }
    }
    for (Project **link = &server->projects; *link;) {
        Project *project = *link;
        if (is_in_use(server, project)) {
            project->workspace =
                project->workspace ? project->workspace : open_workspace(server, &project->options);
            link = &project->next;
            continue;
        }
        marks_withdraw(server, project);
        workspace_close(project->workspace);
        workspace_close(project->built);
        *link = project->next;
        Arena arena = project->arena;
        arena_free(&arena);
    }
    server->has_news = false;
}

// This also finds the edits of a header that belongs to another project.
static void look_at_disk(Server *server) {
    server->should_look = false;
    for (Project *project = server->projects; project; project = project->next) {
        os_mutex_unlock(server->mutex);
        bool is_outdated =
            project->workspace && source_store_is_outdated(&project->workspace->sources);
        os_mutex_lock(server->mutex);
        project->needs_check |= is_outdated;
    }
}

static void take_step(Server *server, uint64_t *looked_at) {
    Document *document = server->documents;
    while (document && !document->needs_check) {
        document = document->next;
    }
    Project *project = server->projects;
    while (project && !project->needs_check) {
        project = project->next;
    }
    uint64_t quiet_ms = ms_since(server->edited_at);
    if (document) {
        check(server, document->project, document);
    } else if (server->views) {
        answer_view(server, server->views);
        drop_first_view(server);
    } else if (quiet_ms < PAUSE_MS) {
        os_condition_wait(server->changed, server->mutex, (unsigned)(PAUSE_MS - quiet_ms));
    } else if (project) {
        check(server, project, NULL);
    } else if (server->should_look || ms_since(*looked_at) >= LOOK_AT_DISK_MS) {
        look_at_disk(server);
        *looked_at = os_clock_ns();
    } else {
        os_condition_wait(server->changed, server->mutex, LOOK_AT_DISK_MS);
    }
}

void checker_run(void *context) {
    Server *server = context;
    uint64_t looked_at = os_clock_ns();
    os_mutex_lock(server->mutex);
    for (take_news(server); !server->is_ending; take_news(server)) {
        take_step(server, &looked_at);
    }
    for (Document *document = server->documents; document; document = document->next) {
        document->is_closed = true;
    }
    while (server->views) {
        drop_first_view(server);
    }
    take_news(server);
    os_mutex_unlock(server->mutex);
}
