// The input is the text of an editor's buffer, and is scanned as each language.
#include "fuzz.h"
#include "lsp/scan.h"

static bool holds(Str whole, Str part) {
    return part_reaches(whole, part.ptr) && part_reaches(whole, part.ptr + part.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Str text = {str_copy(&arena, input_str(data, size)), size};
    for (Language language = LANGUAGE_GLSL; language <= LANGUAGE_YAML; language++) {
        const Scan *scan = scan_make(&arena, text, language);
        for (const Symbol *symbol = scan->symbols; symbol; symbol = symbol->next) {
            // An editor refuses an outline that breaks these.
            REQUIRE(symbol->name.len > 0 && holds(symbol->whole, symbol->name));
            REQUIRE(holds(text, symbol->whole) && holds(text, symbol->head));
            REQUIRE(symbol->scope.len == 0 || holds(text, symbol->scope));
            REQUIRE(symbol->kind != SYMBOL_MEMBER || symbol->owner);
            REQUIRE(map_get(&scan->by_name, symbol->name));
        }
        for (size_t i = 0; i < scan->tokens.count; i++) {
            REQUIRE(scan_token_before(scan, scan->tokens.items[i].ptr) == i);
        }
    }
    arena_free(&arena);
    return 0;
}
