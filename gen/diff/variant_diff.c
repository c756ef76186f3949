// Myers, "An O(ND) Difference Algorithm and Its Variations", in its linear-space form.
#include "diff/variant_diff.h"

#include "base/hash.h"
#include "base/map.h"

#include <string.h>

enum { CONTEXT_LINES = 3 };

// One for each distinct line, so that lines compare by address.
typedef struct Content {
    Str text;
    bool on_side[2];
} Content;

typedef struct Line {
    const Content *content;
    bool is_common;
} Line;

typedef VEC(Line) Lines;

// A run of the lines that occur on both sides. The others cannot match, and leaving them out keeps
// two unrelated texts cheap.
typedef struct LineRange {
    Line **lines;
    ptrdiff_t count;
} LineRange;

typedef struct Point {
    ptrdiff_t x;
    ptrdiff_t y;
} Point;

// The search from one end: how far it has come on each diagonal, or -1.
typedef struct Frontier {
    ptrdiff_t *reach;
    bool backward;
} Frontier;

static const Content *content_at(LineRange span, ptrdiff_t index, bool backward) {
    return span.lines[backward ? span.count - 1 - index : index]->content;
}

// Extends diagonal `k` by one edit and the equal lines after it.
static ptrdiff_t advance(Frontier frontier, LineRange a, LineRange b, ptrdiff_t k,
                         ptrdiff_t edits) {
    ptrdiff_t x = edits == 0 ? 0 : -1;
    if (k > -edits && frontier.reach[k - 1] >= 0 && frontier.reach[k - 1] < a.count) {
        x = frontier.reach[k - 1] + 1;
    }
    if (k < edits && frontier.reach[k + 1] > x && frontier.reach[k + 1] - k <= b.count) {
        x = frontier.reach[k + 1];
    }
    while (x >= 0 && x < a.count && x - k < b.count &&
           content_at(a, x, frontier.backward) == content_at(b, x - k, frontier.backward)) {
        x++;
    }
    frontier.reach[k] = x;
    return x;
}

// A point halfway along a shortest edit. The spans differ in their first and in their last lines.
static Point find_middle(const Frontier frontiers[2], LineRange a, LineRange b) {
    ptrdiff_t delta = a.count - b.count;
    for (ptrdiff_t edits = 0;; edits++) {
        for (int side = 0; side < 2; side++) {
            ptrdiff_t other_edits = side == 0 ? edits - 1 : edits;
            bool may_meet = (delta + edits + other_edits) % 2 == 0;
            for (ptrdiff_t k = -edits; k <= edits; k += 2) {
                ptrdiff_t x = advance(frontiers[side], a, b, k, edits);
                ptrdiff_t other_k = delta - k;
                if (!may_meet || x < 0 || other_k < -other_edits || other_k > other_edits) {
                    continue;
                }
                ptrdiff_t other_x = frontiers[1 - side].reach[other_k];
                if (other_x >= 0 && x + other_x >= a.count) {
                    return side == 0 ? (Point){x, x - k} : (Point){a.count - x, b.count - (x - k)};
                }
            }
        }
    }
}

static bool pair_if_equal(Line *a, Line *b) {
    a->is_common = b->is_common = a->content == b->content;
    return a->is_common;
}

// Each level halves the number of edits, which bounds the depth.
static void mark_common(const Frontier frontiers[2], LineRange a, LineRange b) {
    while (a.count && b.count && pair_if_equal(a.lines[0], b.lines[0])) {
        a = (LineRange){a.lines + 1, a.count - 1};
        b = (LineRange){b.lines + 1, b.count - 1};
    }
    while (a.count && b.count && pair_if_equal(a.lines[a.count - 1], b.lines[b.count - 1])) {
        a.count--;
        b.count--;
    }
    if (a.count && b.count) {
        Point middle = find_middle(frontiers, a, b);
        mark_common(frontiers, (LineRange){a.lines, middle.x}, (LineRange){b.lines, middle.y});
        mark_common(frontiers, (LineRange){a.lines + middle.x, a.count - middle.x},
                    (LineRange){b.lines + middle.y, b.count - middle.y});
    }
}

static Lines intern_lines(Arena *arena, Map *contents, LineList texts, size_t side) {
    Lines lines = {0};
    for (size_t i = 0; i < texts.count; i++) {
        Str line = texts.items[i];
        Content *content = map_get(contents, line);
        if (!content) {
            content = ARENA_NEW(arena, Content);
            content->text = line;
            map_put(arena, contents, line, content);
        }
        content->on_side[side] = true;
        VEC_PUSH(arena, &lines, (Line){content, false});
    }
    return lines;
}

static LineRange lines_on_both_sides(Arena *arena, const Lines *lines) {
    LineRange span = {ARENA_ARRAY(arena, Line *, lines->count + 1), 0};
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->items[i].content->on_side[0] && lines->items[i].content->on_side[1]) {
            span.lines[span.count++] = &lines->items[i];
        }
    }
    return span;
}

const size_t *lines_match(Arena *arena, LineList before, LineList after) {
    Arena scratch = {0};
    Map contents = {0};
    Lines a = intern_lines(&scratch, &contents, before, 0);
    Lines b = intern_lines(&scratch, &contents, after, 1);
    size_t radius = a.count + b.count + 1;
    const Frontier frontiers[2] = {
        {ARENA_ARRAY(&scratch, ptrdiff_t, 2 * radius + 1) + radius, false},
        {ARENA_ARRAY(&scratch, ptrdiff_t, 2 * radius + 1) + radius, true},
    };
    mark_common(frontiers, lines_on_both_sides(&scratch, &a), lines_on_both_sides(&scratch, &b));
    size_t *matches = ARENA_ARRAY(arena, size_t, a.count + 1);
    for (size_t x = 0, y = 0; x < a.count; x++) {
        while (y < b.count && !b.items[y].is_common) {
            y++;
        }
        matches[x] = a.items[x].is_common ? y++ : NO_MATCH;
    }
    arena_free(&scratch);
    return matches;
}

// The unified form

typedef struct Row {
    char sign;
    Str text;
    size_t lines_before[2];
} Row;
typedef VEC(Row) Rows;

static Rows interleave(Arena *arena, LineList a, LineList b) {
    const size_t *matches = lines_match(arena, a, b);
    Rows rows = {0};
    for (size_t x = 0, y = 0;; x++, y++) {
        for (; x < a.count && matches[x] == NO_MATCH; x++) {
            VEC_PUSH(arena, &rows, (Row){'-', a.items[x], {x, y}});
        }
        for (; y < b.count && (x >= a.count || y < matches[x]); y++) {
            VEC_PUSH(arena, &rows, (Row){'+', b.items[y], {x, y}});
        }
        if (x >= a.count) {
            return rows;
        }
        VEC_PUSH(arena, &rows, (Row){' ', a.items[x], {x, y}});
    }
}

static void add_hunk(Buf *out, const Row *rows, size_t count) {
    size_t lengths[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        lengths[0] += rows[i].sign != '+';
        lengths[1] += rows[i].sign != '-';
    }
    buf_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", rows->lines_before[0] + (lengths[0] > 0),
               lengths[0], rows->lines_before[1] + (lengths[1] > 0), lengths[1]);
    for (size_t i = 0; i < count; i++) {
        buf_printf(out, "%c%.*s\n", rows[i].sign, STR_ARG(rows[i].text));
    }
}

static size_t next_change(const Rows *rows, size_t from) {
    while (from < rows->count && rows->items[from].sign == ' ') {
        from++;
    }
    return from;
}

static void add_hunks(Buf *out, const Rows *rows) {
    for (size_t first = next_change(rows, 0); first < rows->count;) {
        size_t end = first + 1;
        size_t next = next_change(rows, end);
        while (next < rows->count && next - end <= (size_t)2 * CONTEXT_LINES) {
            end = next + 1;
            next = next_change(rows, end);
        }
        size_t from = first > CONTEXT_LINES ? first - CONTEXT_LINES : 0;
        size_t to = end + CONTEXT_LINES < rows->count ? end + CONTEXT_LINES : rows->count;
        add_hunk(out, rows->items + from, to - from);
        first = next;
    }
}

static LineList split_lines(Arena *arena, Str text) {
    LineList lines = {0};
    for (Str line; str_next_line(&text, &line);) {
        VEC_PUSH(arena, &lines, line);
    }
    return lines;
}

void line_diff(Buf *out, NamedText before, NamedText after) {
    Arena arena = {0};
    Rows rows =
        interleave(&arena, split_lines(&arena, before.text), split_lines(&arena, after.text));
    if (next_change(&rows, 0) < rows.count) {
        buf_printf(out, "--- %s\n+++ %s\n", before.name, after.name);
        add_hunks(out, &rows);
    }
    arena_free(&arena);
}

// Each line gets a fingerprint in which an id stands for what defines it, and the two lists of
// fingerprints are matched like lines of text. The first round looks deep into the definitions and
// finds what is certainly the same. Each later one looks less deep, in the gaps that remain.

enum { DEEPEST_ROUND = 4, RESULT_WIDTH = 12 };

// Text, and the id after it, which is NULL at the end of the line.
typedef struct Piece {
    Str text;
    struct Id *id;
} Piece;

typedef struct ListedLine {
    struct Id *result;
    VEC(Piece) pieces;
} ListedLine;

typedef struct Id {
    Str name;
    bool is_global;     // declared outside the functions
    Hash decorations;   // they tell apart variables and structs that are otherwise alike
    Hash look;          // what stands for it in a fingerprint
    struct Id *partner; // on the other side
    const ListedLine *line;
    struct Id *next_alike;
} Id;

typedef struct Listing {
    VEC(ListedLine *) lines;
    VEC(Id *) ids;
    Map by_name;
} Listing;

static Id *find_id(Arena *arena, Listing *listing, Str name) {
    Id *id = map_get(&listing->by_name, name);
    if (!id) {
        id = ARENA_NEW(arena, Id);
        id->name = name;
        map_put(arena, &listing->by_name, name, id);
        VEC_PUSH(arena, &listing->ids, id);
    }
    return id;
}

// Strings may span lines, so this takes the line off `rest` itself.
static ListedLine *take_line(Arena *arena, Listing *listing, Str *rest) {
    ListedLine *line = ARENA_NEW(arena, ListedLine);
    bool in_string = false;
    size_t start = 0;
    size_t at = 0;
    for (; at < rest->len && (in_string || rest->ptr[at] != '\n'); at++) {
        char c = rest->ptr[at];
        if (in_string && c == '\\' && at + 1 < rest->len) {
            at++;
        } else if (c == '"') {
            in_string = !in_string;
        } else if (c == '%' && !in_string) {
            size_t end = at;
            while (end < rest->len && rest->ptr[end] != ' ' && rest->ptr[end] != '\n') {
                end++;
            }
            Id *id = find_id(arena, listing, str_slice(*rest, at, end));
            if (at == 0 && str_starts_with(str_skip(*rest, end), " = ")) {
                line->result = id;
                id->line = line;
                end += strlen(" = ");
            } else {
                VEC_PUSH(arena, &line->pieces, (Piece){str_slice(*rest, start, at), id});
            }
            start = end;
            at = end - 1;
        }
    }
    VEC_PUSH(arena, &line->pieces, (Piece){str_slice(*rest, start, at), NULL});
    *rest = str_skip(*rest, at);
    return line;
}

static Listing read_listing(Arena *arena, Str text) {
    Listing listing = {0};
    bool in_functions = false;
    for (text = str_trim(text); text.len > 0; text = str_trim(text)) {
        Str comment;
        if (text.ptr[0] == ';' && !str_starts_with(text, "; Version") &&
            str_next_line(&text, &comment)) {
            continue;
        }
        ListedLine *line = take_line(arena, &listing, &text);
        const Piece *pieces = line->pieces.items;
        in_functions |= str_starts_with(pieces[0].text, "OpFunction ");
        if (line->result) {
            line->result->is_global = !in_functions;
        } else if (line->pieces.count == 2 && str_contains(pieces[0].text, "Decorate ")) {
            hash_add_str(&pieces[0].id->decorations, pieces[1].text);
        }
        VEC_PUSH(arena, &listing.lines, line);
    }
    return listing;
}

static Hash fingerprint(const ListedLine *line) {
    Hash hash = {0};
    for (size_t i = 0; i < line->pieces.count; i++) {
        const Piece *piece = &line->pieces.items[i];
        hash_add_str(&hash, piece->text);
        hash_add(&hash, piece->id ? piece->id->look : (Hash){0});
    }
    return hash;
}

static void pair(Id *before, Id *after) {
    before->partner = after;
    after->partner = before;
    after->name = before->name;
    before->look = after->look = hash_str(before->name);
}

// Types and constants are declared in the order of their first use, so they are matched as sets.
static void pair_globals(Arena *arena, Listing sides[2]) {
    Map unpaired = {0};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].lines.count; i++) {
            Id *id = sides[side].lines.items[i]->result;
            if (id && id->is_global) {
                id->look = fingerprint(id->line);
                hash_add(&id->look, id->decorations);
            }
        }
    }
    for (size_t i = sides[0].lines.count; i-- > 0;) {
        Id *id = sides[0].lines.items[i]->result;
        if (id && id->is_global) {
            Str key = hash_as_key(arena_copy(arena, &id->look, sizeof id->look));
            id->next_alike = map_get(&unpaired, key);
            map_put(arena, &unpaired, key, id);
        }
    }
    for (size_t i = 0; i < sides[1].lines.count; i++) {
        Id *id = sides[1].lines.items[i]->result;
        Id *first = id && id->is_global ? map_get(&unpaired, hash_as_key(&id->look)) : NULL;
        Id *other = first && first->partner ? first->next_alike : first;
        if (other) {
            first->next_alike = other->next_alike;
            pair(other, id);
        }
    }
}

// At depth 0 all unpaired ids look alike. Each further step adds a level of their definitions.
static Hash *fingerprints(Arena *arena, const Listing *listing, int depth) {
    Hash *prints = ARENA_ARRAY(arena, Hash, listing->lines.count + 1);
    for (size_t i = 0; i < listing->ids.count; i++) {
        Id *id = listing->ids.items[i];
        if (!id->partner || depth < 0) {
            id->look = (Hash){0};
        }
    }
    for (int level = 0; level <= depth || level == 0; level++) {
        for (size_t i = 0; i < listing->lines.count; i++) {
            prints[i] = fingerprint(listing->lines.items[i]);
        }
        for (size_t i = 0; i < listing->lines.count; i++) {
            Id *id = listing->lines.items[i]->result;
            if (id && id->partner) {
                prints[i] = id->look = hash_str(id->name);
            } else if (id) {
                id->look = prints[i];
            }
        }
    }
    return prints;
}

// The last round, at depth -1, compares only opcodes and literals.
static void pair_in_order(Arena *arena, Listing sides[2], int depth) {
    LineList keys[2] = {{0}, {0}};
    for (size_t side = 0; side < 2; side++) {
        Hash *prints = fingerprints(arena, &sides[side], depth);
        for (size_t i = 0; i < sides[side].lines.count; i++) {
            VEC_PUSH(arena, &keys[side], hash_as_key(&prints[i]));
        }
    }
    const size_t *matches = lines_match(arena, keys[0], keys[1]);
    for (size_t i = 0; i < keys[0].count; i++) {
        Id *before = sides[0].lines.items[i]->result;
        Id *after = matches[i] != NO_MATCH ? sides[1].lines.items[matches[i]]->result : NULL;
        if (before && after && !before->partner && !after->partner) {
            pair(before, after);
        }
    }
}

static Str write_listing(Arena *arena, const Listing *listing) {
    Buf out = {0};
    for (size_t i = 0; i < listing->lines.count; i++) {
        const ListedLine *line = listing->lines.items[i];
        Str result = line->result ? line->result->name : STR("");
        buf_printf(&out, "%*.*s%s", RESULT_WIDTH, STR_ARG(result), line->result ? " = " : "   ");
        for (size_t k = 0; k < line->pieces.count; k++) {
            const Piece *piece = &line->pieces.items[k];
            buf_add(&out, piece->text);
            buf_add(&out, piece->id ? piece->id->name : STR("\n"));
        }
    }
    return buf_finish(&out, arena);
}

void spirv_align_ids(Arena *arena, Str *before, Str *after) {
    Listing sides[2] = {read_listing(arena, *before), read_listing(arena, *after)};
    pair_globals(arena, sides);
    for (int depth = DEEPEST_ROUND; depth >= -1; depth = depth > 0 ? depth / 2 : depth - 1) {
        pair_in_order(arena, sides, depth);
    }
    // No name that the disassembler gives ends in a plus sign.
    for (size_t i = 0; i < sides[1].ids.count; i++) {
        Id *id = sides[1].ids.items[i];
        if (!id->partner && map_get(&sides[0].by_name, id->name)) {
            id->name = str_from(str_format(arena, "%.*s+", STR_ARG(id->name)));
        }
    }
    *before = write_listing(arena, &sides[0]);
    *after = write_listing(arena, &sides[1]);
}

// Comparing one variant with another, or with its namesake in another tree.

#define ABSENT_NAME "/dev/null" // as in every unified diff

static Str lasting_copy(Arena *arena, Str text) {
    return (Str){str_copy(arena, text), text.len};
}

static Str describe_settings(Arena *arena, const Variant *variant,
                             const CompileSettings *settings) {
    static const char *const levels[] = {[OPTIMIZE_INHERIT] = "speed",
                                         [OPTIMIZE_NONE] = "none",
                                         [OPTIMIZE_SPEED] = "speed",
                                         [OPTIMIZE_SIZE] = "size",
                                         [OPTIMIZE_PASSES] = "none"};
    Buf text = {0};
    buf_printf(&text, "// Vulkan 1.%u\n// optimization: %s\n", settings->vulkan_minor,
               levels[settings->optimization]);
    if (variant->stage != SPVGEN_STAGE_COUNT) {
        buf_printf(&text, "// stage: %s\n", spvgen_stage_name(variant->stage));
    }
    StringList words = {0};
    for (size_t i = 0; i < settings->options.count; i++) {
        (void)compiler_option_spell(arena, &settings->options.items[i], &words);
    }
    for (size_t i = 0; i < words.count; i++) {
        buf_printf(&text, "%s %s%s", i == 0 ? "// options:" : "", words.items[i],
                   i + 1 == words.count ? "\n" : "");
    }
    for (size_t i = 0; i < settings->macros.count; i++) {
        const Define *macro = &settings->macros.items[i];
        buf_printf(&text, "#define %.*s %.*s\n", STR_ARG(macro->name), STR_ARG(macro->value));
    }
    return buf_finish(&text, arena);
}

void variant_texts_of_glsl(Arena *arena, Workspace *workspace, const Unit *unit,
                           VariantTexts *texts) {
    texts->main = lasting_copy(arena, unit->expansion.text);
    if (!unit->variant->is_shader) {
        return;
    }
    Diags *diags = &workspace->diags;
    size_t earlier = diags->list.count;
    bool compiled = workspace_update(workspace, GOAL_COMPILED, NULL);
    diags->list.count = earlier;
    diags->error_count = 0;
    texts->is_incomplete = !compiled;
    if (!compiled) {
        diag_remark(diags, FILE_LOC(unit->variant->source->path),
                    "'%s' does not compile, so some of its headers may not be compared",
                    unit->variant->name);
    }
    const CompileJob *job = unit->job.variant ? &unit->job : NULL;
    if (!job) {
        return;
    }
    texts->settings = describe_settings(arena, unit->variant, &job->settings);
    for (size_t i = 1; i < job->includes.list.count; i++) {
        const Inclusion *header = &job->includes.list.items[i];
        if (header->is_first_use) {
            NamedText text = {str_copy(arena, str_from(header->name)),
                              lasting_copy(arena, header->file->text)};
            VEC_PUSH(arena, &texts->headers, text);
        }
    }
}

static const NamedText *find_header(const VariantTexts *texts, const char *name) {
    for (size_t i = 0; i < texts->headers.count; i++) {
        if (strcmp(texts->headers.items[i].name, name) == 0) {
            return &texts->headers.items[i];
        }
    }
    return NULL;
}

static NamedText part(Arena *arena, const VariantTexts *side, const char *name, const Str *text) {
    if (!side->label || !text) {
        return (NamedText){ABSENT_NAME, STR("")};
    }
    return (NamedText){name ? str_format(arena, "%s (%s)", side->label, name) : side->label, *text};
}

static void diff_header(Arena *arena, Buf *out, const VariantTexts sides[2], const char *name) {
    const NamedText *before = find_header(&sides[0], name);
    const NamedText *after = find_header(&sides[1], name);
    line_diff(out, part(arena, &sides[0], name, before ? &before->text : NULL),
              part(arena, &sides[1], name, after ? &after->text : NULL));
}

void variant_diff_glsl(Buf *out, const VariantTexts sides[2], bool across_trees) {
    Arena arena = {0};
    line_diff(out, part(&arena, &sides[0], NULL, &sides[0].main),
              part(&arena, &sides[1], NULL, &sides[1].main));
    if (sides[0].settings.len > 0 && sides[1].settings.len > 0) {
        line_diff(out, part(&arena, &sides[0], "settings", &sides[0].settings),
                  part(&arena, &sides[1], "settings", &sides[1].settings));
    }
    // The headers of a shader that was added or removed are seldom new themselves.
    if (across_trees && sides[0].label && sides[1].label) {
        for (size_t i = 0; i < sides[1].headers.count; i++) {
            diff_header(&arena, out, sides, sides[1].headers.items[i].name);
        }
        for (size_t i = 0; i < sides[0].headers.count; i++) {
            if (!find_header(&sides[1], sides[0].headers.items[i].name)) {
                diff_header(&arena, out, sides, sides[0].headers.items[i].name);
            }
        }
    }
    arena_free(&arena);
}

void variant_diff_spirv(Buf *out, const VariantTexts sides[2]) {
    Arena arena = {0};
    Str before = sides[0].label ? sides[0].main : STR("");
    Str after = sides[1].label ? sides[1].main : STR("");
    spirv_align_ids(&arena, &before, &after);
    line_diff(out, part(&arena, &sides[0], NULL, &before), part(&arena, &sides[1], NULL, &after));
    arena_free(&arena);
}
