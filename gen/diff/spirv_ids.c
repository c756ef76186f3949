// Each line gets a fingerprint in which an id stands for what defines it, and the two lists of
// fingerprints are matched like lines of text. The first round looks deep into the definitions and
// finds what is certainly the same. Each later one looks less deep, in the gaps that remain.
#include "diff/spirv_ids.h"

#include "base/hash.h"
#include "base/map.h"
#include "diff/line_diff.h"

#include <string.h>

enum { DEEPEST_ROUND = 4, RESULT_WIDTH = 12 };

// Text, and the id after it, which is NULL at the end of the line.
typedef struct Piece {
    Str text;
    struct Id *id;
} Piece;

typedef struct Line {
    struct Id *result;
    VEC(Piece) pieces;
} Line;

typedef struct Id {
    Str name;
    bool is_global;     // declared outside the functions
    Hash decorations;   // they tell apart variables and structs that are otherwise alike
    Hash look;          // what stands for it in a fingerprint
    struct Id *partner; // on the other side
    const Line *line;
    struct Id *next_alike;
} Id;

typedef struct Listing {
    VEC(Line *) lines;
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
static Line *take_line(Arena *arena, Listing *listing, Str *rest) {
    Line *line = ARENA_NEW(arena, Line);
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
        Line *line = take_line(arena, &listing, &text);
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

static Hash fingerprint(const Line *line) {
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
        const Line *line = listing->lines.items[i];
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
