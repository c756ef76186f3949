// The protocol's life cycle, the open documents, and which project each belongs to.
#include "lsp/server.h"

#include "base/json.h"
#include "base/path.h"
#include "source/source.h"

#include <stdio.h>
#include <string.h>

enum {
    THREAD_STACK_SIZE = 32 << 20, // for templates at their depth limit
    WAIT_MS = 1000,
};

#ifdef _WIN32
#define ON_WINDOWS true
#else
#define ON_WINDOWS false
#endif

#define CHOOSE_COMMAND "spvgen.choose"
#define SHOW_COMMAND "spvgen.show"

// Messages

static Buf begin_message(void) {
    Buf message = {0};
    json_begin_object(&message, NULL);
    json_text(&message, "jsonrpc", "2.0");
    return message;
}

Buf message_to_client(Server *server, const char *method, bool is_request) {
    Buf message = begin_message();
    if (is_request) {
        json_int(&message, "id", ++server->last_id);
    }
    json_text(&message, "method", method);
    return message;
}

Buf message_in_reply(const char *id) {
    Buf message = begin_message();
    json_begin_value(&message, "id");
    buf_add_text(&message, id);
    json_begin_value(&message, "result");
    return message;
}

void message_send(Server *server, Buf *message) {
    char header[64];
    json_end_object(message);
    (void)snprintf(header, sizeof header, "Content-Length: %zu\r\n\r\n", message->len);
    server->setup->write(server->setup->write_context, str_from(header), buf_str(message));
    buf_free(message);
}

void message_refuse(Server *server, const char *id, ErrorCode code, const char *reason) {
    Buf message = begin_message();
    json_begin_value(&message, "id");
    buf_add_text(&message, id);
    json_begin_object(&message, "error");
    json_int(&message, "code", code);
    json_text(&message, "message", reason);
    json_end_object(&message);
    message_send(server, &message);
}

// A notification has no reply to carry an error.
static void complain(Server *server, const char *reason) {
    Buf message = message_to_client(server, "window/logMessage", false);
    json_begin_object(&message, "params");
    json_int(&message, "type", 1);
    json_text(&message, "message", reason);
    json_end_object(&message);
    message_send(server, &message);
}

// Projects

static Project *project_in(Server *server, const char *directory) {
    for (Project *project = server->projects; project; project = project->next) {
        if (strcmp(project->directory, directory) == 0) {
            return project;
        }
    }
    Arena arena = {0};
    Project *project = ARENA_NEW(&arena, Project);
    *project = (Project){.directory = str_copy(&arena, str_from(directory)),
                         .options = server->setup->options,
                         .warnings = *server->setup->options.warnings,
                         .next = server->projects};
    project->options.warnings = &project->warnings;
    project->options.source.directories = (StringList){&project->directory, 1, 1};
    project->built_options = project->options;
    project->built_options.compile.check_only = false;
    project->arena = arena;
    server->projects = project;
    return project;
}

static Project *project_that_reads(const Server *server, Hash place) {
    for (Project *project = server->projects; project; project = project->next) {
        if (project->workspace && source_store_has(&project->workspace->sources, place)) {
            return project;
        }
    }
    return NULL;
}

// Any YAML or Python file may be opened, and must not start a search of its directory.
static Project *find_project(Server *server, Arena *arena, const Document *document) {
    const char *own = path_directory(arena, document->path);
    if (server->view_directory && str_starts_with(str_from(own), server->view_directory)) {
        return NULL;
    }
    const char *below = document->path;
    for (const char *directory = own; directory[0] && strlen(directory) < strlen(below);
         directory = path_directory(arena, below)) {
        OsFileInfo info;
        const char *file = path_join(arena, directory, PROJECT_FILE_NAME);
        if (os_file_info(file, &info) || strcmp(file, document->path) == 0) {
            return project_in(server, directory);
        }
        below = directory;
    }
    Project *reader = project_that_reads(server, document->place);
    bool is_ours = document->language == LANGUAGE_GLSL ||
                   str_ends_with(str_from(document->path), ".cases") ||
                   (document->language == LANGUAGE_YAML &&
                    str_contains(buf_str(&document->text), "shader_variants"));
    return reader ? reader : is_ours ? project_in(server, own) : NULL;
}

// Documents

Document *document_at(const Server *server, Hash place) {
    Document *document = server->documents;
    while (document && (document->is_closed || !hash_equal(document->place, place))) {
        document = document->next;
    }
    return document;
}

static Document *document_named(const Server *server, Arena *arena, Str uri) {
    for (Document *document = server->documents; document; document = document->next) {
        if (!document->is_closed && str_is(uri, document->uri)) {
            return document;
        }
    }
    const char *path = uri_to_path(arena, uri, ON_WINDOWS);
    return path ? document_at(server, source_place(path)) : NULL;
}

void document_free(Document *document) {
    Arena arena = document->arena;
    buf_free(&document->text);
    arena_free(&document->variants_arena);
    arena_free(&arena);
}

const char *uri_of(const Server *server, Arena *arena, const char *path, Hash place) {
    const Document *document = document_at(server, place);
    if (document) {
        return document->uri;
    }
    bool is_plain = path_is_absolute(path) && !strstr(path, "/../");
    const char *real = is_plain ? NULL : os_real_path(arena, path);
    return uri_from_path(arena, real ? real : path);
}

static void wake_checker(Server *server) {
    server->has_news = true;
    os_condition_wake_all(server->changed);
}

// The checker takes the first document first.
static void check_soon(Server *server, Document *document) {
    Document **link = &server->documents;
    while (*link && *link != document) {
        link = &(*link)->next;
    }
    *link = *link ? document->next : NULL;
    document->next = server->documents;
    server->documents = document;
    document->needs_check = document->project != NULL;
    wake_checker(server);
}

static void take_text(Query *query, Document *document) {
    const Datum *version = json_at(query->parameters, "textDocument.version");
    document->version = version->kind == DATUM_INT ? version->integer : 0;
    document->is_unsent = true;
    document->is_related &= document->language == LANGUAGE_GLSL;
    // It has no variants, so no answer about it can be out of date.
    if (!document->project) {
        document->project = find_project(query->server, query->arena, document);
        document->awaits_listing = document->project != NULL;
    }
    check_soon(query->server, document);
}

static void close_document(Query *query) {
    Document *document = query->document;
    if (document) {
        document->is_closed = document->is_unsent = true;
        wake_checker(query->server);
    }
}

static void open_document(Query *query) {
    Str uri = json_text_at(query->parameters, "textDocument.uri");
    const char *path = uri_to_path(query->arena, uri, ON_WINDOWS);
    if (!path) {
        return; // an untitled buffer, or a revision of a file
    }
    close_document(query);
    Arena arena = {0};
    Document *document = ARENA_NEW(&arena, Document);
    *document = (Document){.uri = str_copy(&arena, uri),
                           .path = path_tidy(&arena, path),
                           .place = source_place(path),
                           .language = language_of(path)};
    document->arena = arena;
    buf_reserve(&document->text, 1); // an empty text is not an absent one
    buf_add(&document->text, json_text_at(query->parameters, "textDocument.text"));
    take_text(query, document);
}

static bool apply_change(Query *query, const Datum *change) {
    Document *document = query->document;
    Str old = buf_str(&document->text);
    Str text = json_text_at(change, "text");
    TextRange range = {.end = {INT32_MAX, 0}};
    if (json_at(change, "text")->kind != DATUM_STRING ||
        (json_at(change, "range")->kind != DATUM_NULL &&
         !(position_read(json_at(change, "range.start"), &range.start) &&
           position_read(json_at(change, "range.end"), &range.end)))) {
        return false;
    }
    Arena scratch = {0};
    Lines lines = lines_make(&scratch, old);
    size_t start = lines_offset(&lines, query->server->client.encoding, range.start);
    size_t end = lines_offset(&lines, query->server->client.encoding, range.end);
    arena_free(&scratch);
    if (start > end || old.len + text.len > INT32_MAX) {
        return false;
    }
    buf_reserve(&document->text, text.len);
    char *data = document->text.data;
    memmove(data + start + text.len, data + end, old.len - end);
    memcpy(data + start, text.ptr, text.len);
    document->text.len = old.len - (end - start) + text.len;
    marks_follow_edit(query->server, document, range, text);
    return true;
}

static void change_document(Query *query) {
    const Datum *changes = json_at(query->parameters, "contentChanges");
    if (!query->document) {
        return;
    }
    for (size_t i = 0; i < json_length(changes); i++) {
        if (!apply_change(query, &changes->list.items[i])) {
            complain(query->server, "a change has no text, or a range that makes no sense");
        }
    }
    query->server->edited_at = os_clock_ns();
    take_text(query, query->document);
}

// A project file may have come or gone.
static void look_at_disk(Query *query) {
    Server *server = query->server;
    for (Document *document = server->documents; document; document = document->next) {
        Project *project =
            document->is_closed ? NULL : find_project(server, query->arena, document);
        if (project && project != document->project) {
            document->project = project;
            document->is_related = false;
            document->needs_check = document->awaits_listing = true;
            wake_checker(server);
        }
    }
    server->should_look = true;
    os_condition_wake_all(server->changed);
}

// Commands

static void add_action(Query *query, const char *title, const char *kind, const char *command,
                       const char *argument) {
    Buf *out = query->out;
    json_begin_object(out, NULL);
    json_text(out, "title", title);
    json_text(out, "kind", kind);
    json_begin_object(out, "command");
    json_text(out, "title", title);
    json_text(out, "command", command);
    json_begin_list(out, "arguments");
    json_text(out, NULL, query->document->uri);
    json_text(out, NULL, argument);
    json_end_list(out);
    json_end_object(out);
    json_end_object(out);
}

static const char *variant_named(const Document *document, Str name) {
    for (size_t i = 0; i < document->variants.count; i++) {
        if (str_is(name, document->variants.items[i])) {
            return document->variants.items[i];
        }
    }
    return NULL;
}

static const char *const view_names[VIEW_KINDS] = {"glsl", "spirv", "cost"};

// Code actions are the one menu that every editor has.
static void answer_actions(Query *query) {
    enum { TRIGGERED_BY_THE_CURSOR = 2 };
    static const char *const titles[VIEW_KINDS] = {"expanded GLSL", "SPIR-V", "cost"};
    const Document *document = query->document;
    const Datum *diagnostics = json_at(query->parameters, "context.diagnostics");
    const Datum *trigger = json_at(query->parameters, "context.triggerKind");
    json_begin_list(query->out, NULL);
    for (size_t i = 0; i < json_length(diagnostics); i++) {
        const char *name =
            variant_named(document, json_text_at(&diagnostics->list.items[i], "data.variant"));
        if (name && name != document->chosen) {
            add_action(query, str_format(query->arena, "Choose %s, which has this fault", name),
                       "quickfix", CHOOSE_COMMAND, name);
        }
    }
    bool wants_menu = document->chosen && !query->server->client.knows_spvgen &&
                      !(trigger->kind == DATUM_INT && trigger->integer == TRIGGERED_BY_THE_CURSOR);
    for (size_t i = 0; wants_menu && i < VIEW_KINDS; i++) {
        add_action(query,
                   str_format(query->arena, "Show the %s of %s", titles[i], document->chosen),
                   "source", SHOW_COMMAND, view_names[i]);
    }
    for (size_t i = 0; wants_menu && i < document->variants.count; i++) {
        const char *name = document->variants.items[i];
        if (name != document->chosen) {
            add_action(query, str_format(query->arena, "Choose %s", name), "source", CHOOSE_COMMAND,
                       name);
        }
    }
    json_end_list(query->out);
}

static void await_listing(Server *server, const Document *document) {
    while (document && document->awaits_listing) {
        os_condition_wait(server->changed, server->mutex, WAIT_MS);
    }
}

static void request_view(Server *server, const char *id, const Document *document, ViewKind kind) {
    Arena arena = {0};
    ViewRequest *view = ARENA_NEW(&arena, ViewRequest);
    *view = (ViewRequest){.id = str_copy(&arena, str_from(id)),
                          .kind = kind,
                          .project = document->project,
                          .variant = str_copy(&arena, str_from(document->chosen))};
    view->arena = arena;
    ViewRequest **link = &server->views;
    while (*link) {
        link = &(*link)->next;
    }
    *link = view;
    wake_checker(server);
}

// Returns why it cannot be done, or NULL.
static const char *execute_command(Query *query, const char *id) {
    Server *server = query->server;
    Str command = json_text_at(query->parameters, "command");
    const Datum *arguments = json_at(query->parameters, "arguments");
    if ((!str_is(command, CHOOSE_COMMAND) && !str_is(command, SHOW_COMMAND)) ||
        json_length(arguments) != 2 || arguments->list.items[0].kind != DATUM_STRING ||
        arguments->list.items[1].kind != DATUM_STRING) {
        return "the commands are " CHOOSE_COMMAND " URI VARIANT and " SHOW_COMMAND " URI WHAT";
    }
    Document *document = document_named(server, query->arena, arguments->list.items[0].string);
    Str word = arguments->list.items[1].string;
    await_listing(server, document);
    if (!document || !document->chosen) {
        return document ? "no shader is made from this file" : "the file is not open";
    }
    if (str_is(command, SHOW_COMMAND)) {
        for (ViewKind kind = 0; kind < VIEW_KINDS; kind++) {
            if (str_is(word, view_names[kind])) {
                request_view(server, id, document, kind);
                return NULL;
            }
        }
        return "what can be shown is glsl, spirv or cost";
    }
    if (!variant_named(document, word)) {
        return "this file has no variant of that name";
    }
    document->chosen = variant_named(document, word);
    server->has_new_choice = true;
    check_soon(server, document);
    Buf reply = message_in_reply(id);
    json_null(&reply, NULL);
    message_send(server, &reply);
    return NULL;
}

// NULL unless it is a number or a string.
static const char *id_as_json(Arena *arena, const Datum *id) {
    Buf text = {0};
    if (id->kind != DATUM_INT && id->kind != DATUM_STRING) {
        return NULL;
    }
    datum_print_json(&text, id);
    return buf_finish(&text, arena).ptr;
}

// Every other request has been answered before this is read.
static void cancel_request(Query *query) {
    const char *id = id_as_json(query->arena, json_at(query->parameters, "id"));
    for (ViewRequest *view = query->server->views; id && view; view = view->next) {
        view->is_cancelled |= strcmp(view->id, id) == 0;
    }
}

// The life cycle

static const char *const encoding_names[ENCODING_COUNT] = {"utf-16", "utf-8", "utf-32"};

static Client read_client(const Datum *can) {
    Client client = {
        .takes_nested_symbols =
            json_true_at(can, "textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"),
        .takes_related_information =
            json_true_at(can, "textDocument.publishDiagnostics.relatedInformation"),
        .shows_progress = json_true_at(can, "window.workDoneProgress"),
        .shows_documents = json_true_at(can, "window.showDocument.support"),
        .refreshes_tokens = json_true_at(can, "workspace.semanticTokens.refreshSupport"),
        .knows_spvgen = json_true_at(can, "experimental.spvgen"),
    };
    const Datum *formats = json_at(can, "textDocument.hover.contentFormat");
    for (size_t i = 0; i < json_length(formats); i++) {
        client.takes_markdown |= datum_is_string(&formats->list.items[i], "markdown");
    }
    const Datum *encodings = json_at(can, "general.positionEncodings");
    for (size_t i = json_length(encodings); i-- > 0;) { // the client's first choice wins
        for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
            if (datum_is_string(&encodings->list.items[i], encoding_names[encoding])) {
                client.encoding = encoding;
            }
        }
    }
    return client;
}

static void initialise(Query *query) {
    Server *server = query->server;
    server->client = read_client(json_at(query->parameters, "capabilities"));
    server->is_initialised = true;
    buf_printf(query->out,
               "{\"serverInfo\": {\"name\": \"spvgen\", \"version\": \"" SPVGEN_VERSION "\"}, "
               "\"capabilities\": {\"positionEncoding\": \"%s\", "
               "\"textDocumentSync\": {\"openClose\": true, \"change\": 2, \"save\": true}, "
               "\"definitionProvider\": true, \"referencesProvider\": true, "
               "\"hoverProvider\": true, \"documentSymbolProvider\": true, "
               "\"signatureHelpProvider\": {\"triggerCharacters\": [\"(\", \",\"]}, "
               "\"completionProvider\": {\"triggerCharacters\": [\".\", \"\\\"\", \"/\"]}, "
               "\"codeActionProvider\": true, \"executeCommandProvider\": "
               "{\"commands\": [\"" CHOOSE_COMMAND "\", \"" SHOW_COMMAND "\"]}%s}}",
               encoding_names[server->client.encoding],
               server->client.knows_spvgen
                   ? ""
                   : ", \"semanticTokensProvider\": {\"full\": true, \"legend\": "
                     "{\"tokenTypes\": [\"comment\"], \"tokenModifiers\": []}}");
}

static void shut_down(Query *query) {
    query->server->is_shut_down = true;
    json_null(query->out, NULL);
}

// Dispatching

typedef enum MethodKind { NOTIFICATION, REQUEST, ABOUT_A_DOCUMENT, ABOUT_A_POSITION } MethodKind;

typedef struct Method {
    const char *name;
    MethodKind kind;
    void (*handle)(Query *query); // NULL for the one that replies by itself
} Method;

static const Method methods[] = {
    {"initialize", REQUEST, initialise},
    {"shutdown", REQUEST, shut_down},
    {"$/cancelRequest", NOTIFICATION, cancel_request},
    {"textDocument/didOpen", NOTIFICATION, open_document},
    {"textDocument/didChange", NOTIFICATION, change_document},
    {"textDocument/didClose", NOTIFICATION, close_document},
    {"textDocument/didSave", NOTIFICATION, look_at_disk},
    {"workspace/didChangeWatchedFiles", NOTIFICATION, look_at_disk},
    {"workspace/executeCommand", REQUEST, NULL},
    {"textDocument/definition", ABOUT_A_POSITION, answer_definition},
    {"textDocument/references", ABOUT_A_POSITION, answer_references},
    {"textDocument/hover", ABOUT_A_POSITION, answer_hover},
    {"textDocument/signatureHelp", ABOUT_A_POSITION, answer_signature},
    {"textDocument/completion", ABOUT_A_POSITION, answer_completion},
    {"textDocument/documentSymbol", ABOUT_A_DOCUMENT, answer_outline},
    {"textDocument/semanticTokens/full", ABOUT_A_DOCUMENT, answer_semantic_tokens},
    {"textDocument/codeAction", ABOUT_A_DOCUMENT, answer_actions},
    {"spvgen/variants", ABOUT_A_DOCUMENT, answer_variants},
};

static void answer(Query *query, const Method *method, const char *id) {
    Server *server = query->server;
    const char *fault =
        method->kind >= ABOUT_A_DOCUMENT &&
                json_text_at(query->parameters, "textDocument.uri").len == 0
            ? "the request names no document"
        : method->kind == ABOUT_A_POSITION &&
                !position_read(json_at(query->parameters, "position"), &query->position)
            ? "the request has no position"
        : !method->handle ? execute_command(query, id)
                          : NULL;
    if (fault) {
        message_refuse(server, id, ERROR_INVALID_PARAMETERS, fault);
    } else if (method->handle) {
        await_listing(server, query->document);
        Buf reply = message_in_reply(id);
        query->out = &reply;
        if (method->kind == REQUEST || (query->document && query->document->project)) {
            method->handle(query);
        } else {
            json_null(&reply, NULL);
        }
        query->out = NULL;
        message_send(server, &reply);
    }
}

static void dispatch(Server *server, Arena *arena, const Datum *message) {
    Str name = json_text_at(message, "method");
    const char *id = id_as_json(arena, json_at(message, "id"));
    if (name.len == 0 || (!id && datum_member(message, "id"))) {
        // A reply to a request of ours needs nothing done.
        if (!datum_member(message, "result") && !datum_member(message, "error")) {
            message_refuse(server, id ? id : "null", ERROR_INVALID_REQUEST,
                           "a message is an object with a method, and a number or string for id");
        }
        return;
    }
    const Method *method = NULL;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (str_is(name, methods[i].name) && (methods[i].kind == NOTIFICATION) == !id) {
            method = &methods[i];
        }
    }
    Query query = {server, arena, .parameters = json_at(message, "params")};
    query.document =
        document_named(server, arena, json_text_at(query.parameters, "textDocument.uri"));
    bool is_first = method && method->handle == initialise;
    server->requests++;
    if (!id) {
        server->is_ending = str_is(name, "exit");
        if (method && server->is_initialised && !server->is_shut_down) {
            method->handle(&query);
        }
    } else if (!server->is_initialised && !is_first) {
        message_refuse(server, id, ERROR_NOT_INITIALISED, "the first request is 'initialize'");
    } else if (server->is_shut_down || (server->is_initialised && is_first)) {
        message_refuse(server, id, ERROR_INVALID_REQUEST,
                       is_first ? "the server is initialised" : "the server has been shut down");
    } else if (!method) {
        message_refuse(server, id, ERROR_NO_METHOD, "the server has no such request");
    } else {
        answer(&query, method, id);
    }
}

static void take_frame(Server *server, FrameKind frame, Str body) {
    Arena arena = {0};
    Datum message;
    Loc where;
    const char *fault = frame == FRAME_MALFORMED ? "its header has no Content-Length"
                        : frame == FRAME_TOO_LARGE
                            ? str_format(&arena, "it is past the limit of %d MiB", MESSAGE_MAX_MIB)
                            : datum_parse_json(&arena, "", body, &message, &where);
    os_mutex_lock(server->mutex);
    if (fault) {
        message_refuse(server, "null", ERROR_PARSE,
                       str_format(&arena, "cannot read the message: %s", fault));
    } else {
        dispatch(server, &arena, &message);
    }
    os_mutex_unlock(server->mutex);
    arena_free(&arena);
}

static void read_messages(void *context) {
    Server *server = context;
    Buf body = {0};
    for (FrameKind frame;
         !server->is_ending && (frame = frame_read(server->setup->input, &body)) != FRAME_END;) {
        take_frame(server, frame, buf_str(&body));
    }
    buf_free(&body);
    os_mutex_lock(server->mutex);
    server->is_ending = true;
    wake_checker(server);
    os_mutex_unlock(server->mutex);
}

bool lsp_serve(const LspSetup *setup) {
    Server server = {setup, .mutex = os_mutex_create(), .changed = os_condition_create()};
    OsThread *checker = os_thread_start(checker_run, &server, THREAD_STACK_SIZE);
    OsThread *reader = os_thread_start(read_messages, &server, THREAD_STACK_SIZE);
    if (!checker || !reader) {
        fatal("spvgen: error: the language server cannot start its threads\n");
    }
    os_thread_join(reader);
    os_thread_join(checker);
    if (server.view_directory) {
        os_remove_tree(server.view_directory);
    }
    scans_free(&server);
    arena_free(&server.arena);
    os_condition_destroy(server.changed);
    os_mutex_destroy(server.mutex);
    return server.is_shut_down;
}
