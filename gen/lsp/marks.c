// From a workspace's diagnostics to the editor's. Those of other variants stay, and move with the
// text, until the check of all variants has caught up with an edit.
#include "lsp/server.h"

#include "base/json.h"
#include "base/path.h"
#include "check/findings.h"

#include <string.h>

enum { VARIANTS_NAMED = 8, OTHER_MESSAGES_SHOWN = 3 };

// A file that a diagnostic names.
typedef struct MarkedFile {
    const char *uri;
    Hash place;
    Lines lines;
} MarkedFile;

typedef struct Marker {
    Server *server;
    MarkedPass pass;
    Workspace *workspace;
    Arena scratch;
    Map files; // by path
    Marks marks;
    Map faults; // of `marks`
} Marker;

// One fault, one diagnostic

static bool is_chosen(const Server *server, const char *variant) {
    for (const Document *document = server->documents; document; document = document->next) {
        if (variant && document->chosen && strcmp(document->chosen, variant) == 0) {
            return true;
        }
    }
    return false;
}

static Str line_key(Arena *arena, const Diag *diag) {
    return str_from(
        str_format(arena, "%u:%s", (unsigned)diag->loc.line, diag->loc.path ? diag->loc.path : ""));
}

typedef struct FaultyLine {
    const Diag *first; // a chosen variant's, if one has the fault
    Diag *merged;
    const Diag *latest;
    Map messages;
} FaultyLine;

// glslang words a fault differently for each type, and follows it with its consequences. So all the
// errors of a line become the first, and other variants' wordings its notes.
static Diags merge_lines(Marker *marker) {
    const Diags *diags = marker->pass.diags;
    Arena *scratch = &marker->scratch;
    Map lines = {0};
    FaultyLine **line_of = ARENA_ARRAY(scratch, FaultyLine *, diags->list.count);
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = diags->list.items[i];
        if (diag->severity == SEVERITY_ERROR) {
            Str key = line_key(scratch, diag);
            FaultyLine *line = map_get(&lines, key);
            line = line_of[i] = line ? line : ARENA_NEW(scratch, FaultyLine);
            map_put(scratch, &lines, key, line);
            if (!line->first || (is_chosen(marker->server, diag->variant) &&
                                 !is_chosen(marker->server, line->first->variant))) {
                line->first = diag;
            }
        }
    }
    Diags merged = {0};
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = diags->list.items[i];
        FaultyLine *line = line_of[i];
        Diag copy = line ? *line->first : *diag;
        copy.variant = diag->variant;
        copy.notes.count = line && line->merged ? 0 : copy.notes.count;
        diags_add_copy(&merged, &copy);
        if (!line) {
            continue;
        }
        line->merged = line->merged ? line->merged : merged.list.items[merged.list.count - 1];
        bool is_consequence = line->latest && line->latest->variant && diag->variant &&
                              strcmp(line->latest->variant, diag->variant) == 0;
        line->latest = diag;
        if (!is_consequence && strcmp(diag->message, copy.message) != 0 &&
            line->messages.count < OTHER_MESSAGES_SHOWN &&
            !map_get(&line->messages, str_from(diag->message))) {
            map_put(scratch, &line->messages, str_from(diag->message), line);
            diag_note(&merged, line->merged, NO_LOC, "also%s%s: %s", diag->variant ? " in " : "",
                      diag->variant ? diag->variant : "", diag->message);
        }
    }
    return merged;
}

// Making marks

static const MarkedFile *file_of(Marker *marker, const char *path) {
    MarkedFile *file = map_get(&marker->files, str_from(path));
    if (!file) {
        Arena *scratch = &marker->scratch;
        const StoredFile *stored = source_store_find(&marker->workspace->sources, path);
        file = ARENA_NEW(scratch, MarkedFile);
        file->place = source_place(path);
        file->uri = uri_of(marker->server, scratch, path, file->place);
        const Document *document = document_at(marker->server, file->place);
        file->lines = lines_make(scratch, document ? buf_str(&document->text)
                                          : stored ? stored->text
                                                   : STR(""));
        map_put(scratch, &marker->files, str_from(path), file);
    }
    return file;
}

// The word at the column, or else the line.
static TextRange range_of(Marker *marker, Loc loc) {
    const Lines *lines = &file_of(marker, loc.path)->lines;
    Str line = lines_get(lines, loc.line > 0 ? loc.line - 1 : 0);
    line = str_skip(line, loc.line <= 1 && str_starts_with(line, "\xEF\xBB\xBF") ? 3 : 0);
    Str part = str_trim(line);
    if (loc.column > 0 && loc.column <= line.len) {
        Str rest = str_skip(line, loc.column - 1);
        uint32_t code_point;
        part = (Str){rest.ptr, utf8_decode(rest, &code_point)};
        while (part.len < rest.len && is_word_character(rest.ptr[0]) &&
               is_word_character(rest.ptr[part.len])) {
            part.len++;
        }
    }
    return lines_range(lines, marker->server->client.encoding, part);
}

static void describe_variants(Marker *marker, const Finding *finding, Buf *text) {
    size_t count = finding->variants.count;
    if (count > 1) {
        buf_printf(text, "\nin %zu ", count);
        if (marker->pass.depth > DEPTH_PARSED && finding->sibling_count > 0) {
            buf_printf(text, "of %zu ", finding->sibling_count);
        }
        buf_add_text(text, marker->pass.depth > DEPTH_PARSED ? "variants" : "variants so far");
    }
    for (size_t i = 0; marker->pass.depth > DEPTH_PARSED && i < finding->distinguishing_count;
         i++) {
        const Parameter *parameter = finding->common.items[i];
        buf_printf(text, "%s%.*s = %s", i == 0 ? ", all with " : ", ", STR_ARG(parameter->name),
                   datum_brief(&marker->scratch, &parameter->value).ptr);
    }
    for (size_t i = 0; i < count && i < VARIANTS_NAMED; i++) {
        buf_printf(text, "%s%s",
                   count == 1 ? "\nin "
                   : i == 0   ? ": "
                              : ", ",
                   finding->variants.items[i]);
    }
    if (count > VARIANTS_NAMED) {
        buf_printf(text, " and %zu more", count - VARIANTS_NAMED);
    }
}

static void write_related(Marker *marker, Loc loc, const char *message, Buf *out) {
    json_begin_object(out, NULL);
    json_begin_object(out, "location");
    json_text(out, "uri", file_of(marker, loc.path)->uri);
    range_write(out, "range", range_of(marker, loc));
    json_end_object(out);
    json_text(out, "message", message);
    json_end_object(out);
}

static void keep_mark(Marker *marker, Mark mark) {
    Arena *arena = &marker->marks.arena;
    Hash *key = arena_copy(&marker->scratch, &mark.fault, sizeof mark.fault);
    hash_add(key, mark.place);
    hash_add_int(key, mark.range.start.line);
    if (map_get(&marker->faults, hash_as_key(key))) {
        return;
    }
    map_put(&marker->scratch, &marker->faults, hash_as_key(key), key);
    StringList variants = {0};
    for (size_t i = 0; i < mark.variants.count; i++) {
        VEC_PUSH(arena, &variants, str_copy(arena, str_from(mark.variants.items[i])));
    }
    mark.variants = variants;
    mark.uri = str_copy(arena, str_from(mark.uri));
    mark.members = str_copy(arena, str_from(mark.members));
    VEC_PUSH(arena, &marker->marks.list, mark);
}

static Depth depth_of(const Diag *diag) {
    Str name = str_from(diag->warning_name ? diag->warning_name : "glsl");
    return str_is(name, "glsl")                                          ? DEPTH_PARSED
           : str_is(name, "unsupported") || str_is(name, "driver-fault") ? DEPTH_PROFILED
                                                                         : DEPTH_CHECKED;
}

// With a `lead`, the mark stands elsewhere than the fault, and points to it.
static void add_mark(Marker *marker, const Finding *finding, Loc loc, const char *lead) {
    const Diag *diag = finding->diag;
    bool relates = marker->server->client.takes_related_information;
    Buf text = {0};
    Buf out = {0};
    buf_add_text(&text, lead ? lead : "");
    if (lead && diag->loc.path) {
        buf_printf(&text, "%s:%u: ", path_file_name(diag->loc.path), (unsigned)diag->loc.line);
    }
    buf_add_text(&text, diag->message);
    describe_variants(marker, finding, &text);
    if (diag->expanded_line) {
        buf_printf(&text, "\nexpanded: %.*s", STR_ARG(str_trim(str_from(diag->expanded_line))));
    }
    json_begin_list(&out, "relatedInformation");
    if (lead && diag->loc.path && relates) {
        write_related(marker, diag->loc, "the fault is here", &out);
    }
    for (size_t i = 0; i < diag->notes.count; i++) {
        DiagNote note = diag->notes.items[i];
        if (note.loc.path && relates) {
            write_related(marker, note.loc, note.message, &out);
        } else if (note.loc.path) {
            buf_printf(&text, "\n%s:%u: %s", path_file_name(note.loc.path), (unsigned)note.loc.line,
                       note.message);
        } else {
            buf_printf(&text, "\n%s", note.message);
        }
    }
    json_end_list(&out);
    json_int(&out, "severity", 1 + (int)finding->severity);
    json_text(&out, "source", "spvgen");
    if (diag->warning_name) {
        json_text(&out, "code", diag->warning_name);
    }
    json_string(&out, "message", buf_str(&text));
    json_begin_object(&out, "data");
    json_text(&out, "variant", finding->variants.count > 0 ? finding->variants.items[0] : NULL);
    json_end_object(&out);
    buf_free(&text);
    const MarkedFile *file = file_of(marker, loc.path);
    Hash fault = hash_str(str_from(diag->severity == SEVERITY_ERROR ? "" : diag->message));
    keep_mark(marker,
              (Mark){file->place, file->uri, range_of(marker, loc), fault,
                     buf_finish(&out, &marker->scratch).ptr, finding->variants, depth_of(diag)});
}

static bool is_open(Marker *marker, Loc loc) {
    return loc.path && document_at(marker->server, file_of(marker, loc.path)->place);
}

// An error in a file that is not open also shows where an open one leads to it, or in every open
// one if it keeps them from being checked.
static void mark_finding(Marker *marker, const Finding *finding) {
    const Diag *diag = finding->diag;
    bool is_error = finding->severity == SEVERITY_ERROR;
    if (is_open(marker, diag->loc) || (is_error && diag->loc.path)) {
        add_mark(marker, finding, diag->loc, NULL);
    }
    for (size_t i = 0; is_error && !is_open(marker, diag->loc) && i < diag->notes.count; i++) {
        if (is_open(marker, diag->notes.items[i].loc)) {
            add_mark(marker, finding, diag->notes.items[i].loc, "");
            break;
        }
    }
    bool stops_all = is_error && (!diag->loc.path || marker->workspace->reached < GOAL_COMPILED) &&
                     (marker->pass.edited || marker->pass.depth > DEPTH_PARSED);
    for (const Document *document = marker->server->documents; stops_all && document;
         document = document->next) {
        if (document->project == marker->pass.project && !document->is_closed &&
            !(diag->loc.path &&
              hash_equal(document->place, file_of(marker, diag->loc.path)->place))) {
            add_mark(marker, finding, FILE_LOC(document->path), "not checked: ");
        }
    }
}

// An older mark holds unless this pass would have made it again.
static bool still_holds(const Marker *marker, const Mark *mark) {
    const Document *edited = marker->pass.edited;
    if (mark->depth > marker->pass.depth || !edited) {
        return mark->depth > marker->pass.depth || marker->pass.depth == DEPTH_PARSED;
    }
    for (size_t i = 0; edited->chosen && i < mark->variants.count; i++) {
        if (strcmp(mark->variants.items[i], edited->chosen) == 0) {
            return false;
        }
    }
    return mark->variants.count > 0 ||
           (edited->language == LANGUAGE_GLSL && !hash_equal(mark->place, edited->place));
}

// Publishing

// Several projects may share a header.
static void publish_file(Server *server, Hash place, const char *uri) {
    const Document *document = document_at(server, place);
    Buf out = message_to_client(server, "textDocument/publishDiagnostics", false);
    json_begin_object(&out, "params");
    json_text(&out, "uri", uri);
    if (document) {
        json_int(&out, "version", document->version);
    }
    json_begin_list(&out, "diagnostics");
    for (const Project *project = server->projects; project; project = project->next) {
        for (size_t i = 0; i < project->marks.list.count; i++) {
            const Mark *mark = &project->marks.list.items[i];
            if (hash_equal(mark->place, place)) {
                json_begin_object(&out, NULL);
                buf_add_text(&out, mark->members);
                range_write(&out, "range", mark->range);
                json_end_object(&out);
            }
        }
    }
    json_end_list(&out);
    json_end_object(&out);
    message_send(server, &out);
}

// A file whose marks may have changed. Each mark counts once for the old ones and once against
// for the new, so a sum of zero is no change.
typedef struct Change {
    const char *uri;
    Hash place;
    uint64_t sum;
} Change;

typedef struct Changes {
    Arena arena;
    Map by_uri;
    VEC(Change *) list;
} Changes;

static void note_change(Changes *changes, const char *uri, Hash place, uint64_t amount) {
    Change *change = map_get(&changes->by_uri, str_from(uri));
    if (!change) {
        change = arena_copy(&changes->arena, &(Change){uri, place, 0}, sizeof *change);
        map_put(&changes->arena, &changes->by_uri, str_from(uri), change);
        VEC_PUSH(&changes->arena, &changes->list, change);
    }
    change->sum += amount;
}

// The edited document always hears, since its marks have moved and the editor waits.
static void replace_marks(Server *server, Project *project, Marks marks, const Document *edited) {
    Changes changes = {0};
    Marks old = project->marks;
    project->marks = marks;
    if (edited) {
        note_change(&changes, edited->uri, edited->place, 1);
    }
    for (size_t i = 0; i < old.list.count + marks.list.count; i++) {
        bool is_old = i < old.list.count;
        const Mark *mark = is_old ? &old.list.items[i] : &marks.list.items[i - old.list.count];
        Hash hash = hash_bytes(&mark->range, sizeof mark->range);
        hash_add_text(&hash, mark->members);
        note_change(&changes, mark->uri, mark->place, is_old ? hash.low : 0 - hash.low);
    }
    for (size_t i = 0; i < changes.list.count; i++) {
        if (changes.list.items[i]->sum != 0) {
            publish_file(server, changes.list.items[i]->place, changes.list.items[i]->uri);
        }
    }
    arena_free(&changes.arena);
    arena_free(&old.arena);
}

void marks_publish(Server *server, MarkedPass pass) {
    Project *project = pass.project;
    Marker marker = {server, pass, .workspace = project->workspace};
    Diags merged = merge_lines(&marker);
    // Only the last pass knows what the faulty variants have in common.
    Findings findings = findings_collect(&project->warnings, &merged,
                                         pass.depth > DEPTH_PARSED ? project->workspace : NULL);
    for (size_t i = 0; i < findings.list.count; i++) {
        mark_finding(&marker, findings.list.items[i]);
    }
    for (size_t i = 0; i < project->marks.list.count; i++) {
        if (still_holds(&marker, &project->marks.list.items[i])) {
            keep_mark(&marker, project->marks.list.items[i]);
        }
    }
    replace_marks(server, project, marker.marks, pass.edited);
    findings_free(&findings);
    diags_free(&merged);
    arena_free(&marker.scratch);
}

void marks_withdraw(Server *server, Project *project) {
    replace_marks(server, project, (Marks){0}, NULL);
}

void marks_follow_edit(Server *server, const Document *document, TextRange replaced, Str text) {
    Arena arena = {0};
    uint32_t last_line = replaced.start.line + (uint32_t)lines_make(&arena, text).starts.count - 1;
    arena_free(&arena);
    // Whole lines that come or go leave the line after them as it was.
    bool spares_last = replaced.end.character == 0 &&
                       (str_ends_with(text, "\n") || (!text.len && !replaced.start.character));
    for (Project *project = server->projects; project; project = project->next) {
        size_t kept = 0;
        for (size_t i = 0; i < project->marks.list.count; i++) {
            Mark mark = project->marks.list.items[i];
            uint32_t line = mark.range.start.line;
            if (hash_equal(mark.place, document->place) && line >= replaced.start.line) {
                if (line < replaced.end.line + !spares_last) {
                    continue;
                }
                mark.range.start.line = mark.range.end.line = line - replaced.end.line + last_line;
            }
            project->marks.list.items[kept++] = mark;
        }
        project->marks.list.count = kept;
    }
}
