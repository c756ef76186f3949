// What the files of the language server share.
//
// One thread reads messages and answers them at once. Another, the checker, compiles. One mutex
// guards all that is here, and the output. The checker lets go of it only while it compiles, which
// changes nothing that an answer reads.
#ifndef SPVGEN_LSP_SERVER_H
#define SPVGEN_LSP_SERVER_H

#include "lsp/lsp.h"
#include "lsp/scan.h"

// How far a check has gone. Each includes those above it.
typedef enum Depth {
    DEPTH_PARSED,   // glslang has read the chosen variant
    DEPTH_CHECKED,  // all variants have had what `spvgen check` does
    DEPTH_PROFILED, // and have been optimised and judged, if there are profiles
} Depth;

// A diagnostic as the editor has it.
typedef struct Mark {
    Hash place; // of its file, as in StoredFile
    const char *uri;
    TextRange range;
    Hash fault;          // the same for as long as it is the same fault
    const char *members; // the rest of its JSON
    StringList variants;
    Depth depth; // the least that finds it
} Mark;

typedef struct Marks {
    Arena arena;
    VEC(Mark) list;
} Marks;

typedef struct Project {
    Arena arena;
    const char *directory;
    Options options;
    WarningPolicy warnings;
    Workspace *workspace; // NULL until the checker has met the project
    Options built_options;
    Workspace *built; // which optimises, as profiles need; NULL until they do
    Marks marks;
    bool needs_check; // of every variant of its open files
    struct Project *next;
} Project;

typedef struct Document {
    Arena arena;
    const char *uri;
    const char *path;
    Hash place;
    Language language;
    Project *project; // NULL for a file that has nothing to do with shaders

    Buf text; // as the editor has it
    int64_t version;
    bool is_closed;      // only the checker frees it
    bool is_unsent;      // the workspaces have not got this text
    bool needs_check;    // of its chosen variant
    bool is_related;     // no edit of its own can have changed its variants
    bool awaits_listing; // its variants may be about to change, so answers wait

    Arena variants_arena;
    StringList variants;   // the shaders that are made from it, include it or are listed by it
    const char *chosen;    // one of them, or NULL if there are none
    struct Document *next; // the one that was changed before it
} Document;

typedef enum ViewKind { VIEW_GLSL, VIEW_SPIRV, VIEW_COST, VIEW_KINDS } ViewKind;

// A request to show a variant, which the checker answers.
typedef struct ViewRequest {
    Arena arena;
    const char *id; // as JSON
    ViewKind kind;
    const Project *project;
    const char *variant;
    bool is_cancelled;
    struct ViewRequest *next;
} ViewRequest;

typedef struct Client {
    Encoding encoding;
    bool takes_markdown;
    bool takes_nested_symbols;
    bool takes_related_information;
    bool shows_progress;
    bool shows_documents;
    bool refreshes_tokens;
    bool knows_spvgen; // it takes spvgen/checked, and has its own ways to dim and to choose
} Client;

typedef struct Server {
    const LspSetup *setup;
    Client client;
    OsMutex *mutex;
    OsCondition *changed;
    Arena arena;
    Document *documents;
    Project *projects;
    ViewRequest *views;
    const char *view_directory; // temporary; NULL until a view needs it
    Map scans;                  // by place: a KeptScan
    struct KeptScan *kept_scans;
    uint64_t requests; // from the client
    int64_t last_id;   // of our own
    uint64_t edited_at;
    bool has_news;       // what the checker is doing is out of date
    bool should_look;    // at the disk, without waiting for the next time
    bool has_new_choice; // of a variant, which the editor has not been told of
    bool is_initialised;
    bool is_shut_down;
    bool is_ending;
} Server;

// server.c

typedef enum ErrorCode {
    ERROR_PARSE = -32700,
    ERROR_INVALID_REQUEST = -32600,
    ERROR_NO_METHOD = -32601,
    ERROR_INVALID_PARAMETERS = -32602,
    ERROR_NOT_INITIALISED = -32002,
    ERROR_CANCELLED = -32800,
    ERROR_FAILED = -32803,
} ErrorCode;

// Each of these two starts a message, up to its one value. message_send() ends and frees it.
Buf message_to_client(Server *server, const char *method, bool is_request);
Buf message_in_reply(const char *id);
void message_send(Server *server, Buf *message);
void message_refuse(Server *server, const char *id, ErrorCode code, const char *reason);

Document *document_at(const Server *server, Hash place); // NULL unless it is open
void document_free(Document *document);
// The editor's own spelling, if it has the file open.
const char *uri_of(const Server *server, Arena *arena, const char *path, Hash place);

// checker.c

void checker_run(void *context); // the server

// marks.c

typedef struct MarkedPass {
    Project *project;
    const Diags *diags;
    Depth depth;
    const Document *edited; // at DEPTH_PARSED; without it, these are the first errors of many
} MarkedPass;

void marks_publish(Server *server, MarkedPass pass);
// Moves a document's marks with the text below an edit, and drops those that it touches.
void marks_follow_edit(Server *server, const Document *document, TextRange replaced, Str text);
void marks_withdraw(Server *server, Project *project);

// answers.c

typedef struct Query {
    Server *server;
    Arena *arena;
    const Datum *parameters;
    Document *document;
    Position position;
    Buf *out; // for the result
} Query;

void answer_definition(Query *query);
void answer_references(Query *query);
void answer_hover(Query *query);
void answer_signature(Query *query);
void answer_completion(Query *query);
void answer_outline(Query *query);
void answer_semantic_tokens(Query *query);
void answer_variants(Query *query);

// reading.c

void scans_free(Server *server);

#endif
