#include "device/coverage.h"

#include "compile/messages.h"

typedef struct KernelCoverage {
    const Kernel *kernel;
    uint8_t *words_run;
} KernelCoverage;

void coverage_add(Coverage *coverage, const Kernel *kernel, const uint8_t *words_run) {
    Arena *arena = &coverage->arena;
    const Str name = str_from(kernel->shader->variant->name);
    KernelCoverage *known = map_get(&coverage->by_name, name);
    if (!known) {
        known = ARENA_NEW(arena, KernelCoverage);
        *known = (KernelCoverage){kernel, arena_alloc(arena, kernel->traced.count)};
        map_put(arena, &coverage->by_name, name, known);
        VEC_PUSH(arena, &coverage->kernels, known);
    }
    for (size_t i = 0; i < kernel->traced.count; i++) {
        known->words_run[i] |= words_run[i];
    }
}

// In rising order, so that the largest that any instruction gives a line counts.
typedef enum LineState { LINE_WITHOUT_CODE, LINE_MISSED, LINE_RUN } LineState;

typedef struct FileLines {
    const char *path;
    VEC(uint8_t) states; // by the line's number
} FileLines;

typedef struct Tally {
    Arena *arena;
    VEC(FileLines *) files;
    Map by_path;
} Tally;

static void mark_line(Tally *tally, Loc loc, LineState state) {
    FileLines *file = map_get(&tally->by_path, str_from(loc.path));
    if (!file) {
        file = ARENA_NEW(tally->arena, FileLines);
        file->path = loc.path;
        map_put(tally->arena, &tally->by_path, str_from(loc.path), file);
        VEC_PUSH(tally->arena, &tally->files, file);
    }
    while (file->states.count <= loc.line) {
        VEC_PUSH(tally->arena, &file->states, LINE_WITHOUT_CODE);
    }
    uint8_t *known = &file->states.items[loc.line];
    *known = state > *known ? (uint8_t)state : *known;
}

// The compiler gives its scaffolding the line of a brace or a declaration.
static bool is_scaffolding(uint32_t opcode) {
    return opcode == SpvOpFunction || opcode == SpvOpFunctionParameter ||
           opcode == SpvOpFunctionEnd || opcode == SpvOpLabel || opcode == SpvOpVariable ||
           opcode == SpvOpBranch || opcode == SpvOpLoopMerge || opcode == SpvOpSelectionMerge ||
           opcode == SpvOpUnreachable || opcode == SpvOpPhi || opcode == SpvOpUndef ||
           opcode == SpvOpNoLine;
}

static void tally_kernel(Tally *tally, const KernelCoverage *coverage) {
    const Kernel *kernel = coverage->kernel;
    Arena scratch = {0};
    Map strings = {0}; // by the bytes of an id
    Map places = {0};  // by those of an OpLine's file and line
    const Loc *place = NULL;
    bool is_in_function = false;
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(kernel->traced, &at, &next);) {
        const Str id = {(const char *)(next.words + 1), sizeof(uint32_t)};
        if (next.opcode == SpvOpString && next.count > 2) {
            map_put(&scratch, &strings, id, string_operand(next, 2));
        } else if (next.opcode == SpvOpLine && next.count > 2) {
            const Str key = {id.ptr, 2 * id.len};
            const char *name = map_get(&strings, id);
            place = map_get(&places, key);
            if (!place && name) {
                const Loc loc = messages_locate(kernel->includes, name, operand(next, 2));
                place = arena_copy(&scratch, &loc, sizeof loc);
                map_put(&scratch, &places, key, place);
            }
        } else if (is_in_function && place && place->line > 0 && !is_scaffolding(next.opcode)) {
            mark_line(tally, *place, coverage->words_run[at - next.count] ? LINE_RUN : LINE_MISSED);
        }
        is_in_function |= next.opcode == SpvOpFunction;
        place = next.opcode == SpvOpLabel || next.opcode == SpvOpNoLine ? NULL : place;
    }
    arena_free(&scratch);
}

// A range of missed lines goes on over lines without code.
static FileCoverage summarise(Arena *arena, const FileLines *file) {
    FileCoverage summary = {.path = file->path};
    Buf text = {0};
    size_t first = 0;
    size_t last = 0;
    for (size_t line = 1; line <= file->states.count; line++) {
        const bool is_inside = line < file->states.count;
        const uint8_t state = is_inside ? file->states.items[line] : (uint8_t)LINE_RUN;
        summary.line_count += is_inside && state != LINE_WITHOUT_CODE;
        if (state == LINE_MISSED) {
            summary.missed_count++;
            first = first ? first : line;
            last = line;
        } else if (state == LINE_RUN && first) {
            buf_printf(&text, "%s%zu", text.len ? ", " : "", first);
            if (last > first) {
                buf_printf(&text, "-%zu", last);
            }
            first = 0;
        }
    }
    summary.missed = buf_finish(&text, arena).ptr;
    return summary;
}

FileCoverages coverage_by_file(Coverage *coverage) {
    Tally tally = {.arena = &coverage->arena};
    for (size_t i = 0; i < coverage->kernels.count; i++) {
        if (coverage->kernels.items[i]->kernel->includes) {
            tally_kernel(&tally, coverage->kernels.items[i]);
        }
    }
    FileCoverages files = {0};
    for (size_t i = 0; i < tally.files.count; i++) {
        VEC_PUSH(tally.arena, &files, summarise(tally.arena, tally.files.items[i]));
    }
    return files;
}
