// Myers, "An O(ND) Difference Algorithm and Its Variations", in its linear-space form.
#include "diff/line_diff.h"

#include "base/map.h"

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
typedef struct Span {
    Line **lines;
    ptrdiff_t count;
} Span;

typedef struct Point {
    ptrdiff_t x;
    ptrdiff_t y;
} Point;

// The search from one end: how far it has come on each diagonal, or -1.
typedef struct Frontier {
    ptrdiff_t *reach;
    bool backward;
} Frontier;

static const Content *content_at(Span span, ptrdiff_t index, bool backward) {
    return span.lines[backward ? span.count - 1 - index : index]->content;
}

// Extends diagonal `k` by one edit and the equal lines after it.
static ptrdiff_t advance(Frontier frontier, Span a, Span b, ptrdiff_t k, ptrdiff_t edits) {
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
static Point find_middle(const Frontier frontiers[2], Span a, Span b) {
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
static void mark_common(const Frontier frontiers[2], Span a, Span b) {
    while (a.count && b.count && pair_if_equal(a.lines[0], b.lines[0])) {
        a = (Span){a.lines + 1, a.count - 1};
        b = (Span){b.lines + 1, b.count - 1};
    }
    while (a.count && b.count && pair_if_equal(a.lines[a.count - 1], b.lines[b.count - 1])) {
        a.count--;
        b.count--;
    }
    if (a.count && b.count) {
        Point middle = find_middle(frontiers, a, b);
        mark_common(frontiers, (Span){a.lines, middle.x}, (Span){b.lines, middle.y});
        mark_common(frontiers, (Span){a.lines + middle.x, a.count - middle.x},
                    (Span){b.lines + middle.y, b.count - middle.y});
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

static Span lines_on_both_sides(Arena *arena, const Lines *lines) {
    Span span = {ARENA_ARRAY(arena, Line *, lines->count + 1), 0};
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
