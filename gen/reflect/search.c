#include "reflect/search.h"

static bool is_identifier_byte(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

size_t find_word(Str text, Str word) {
    for (size_t from = 0; word.len;) {
        size_t offset = str_find(str_skip(text, from), word);
        if (offset == STR_NOT_FOUND) {
            break;
        }
        size_t start = from + offset;
        size_t end = start + word.len;
        if ((start == 0 || !is_identifier_byte(text.ptr[start - 1])) &&
            (end == text.len || !is_identifier_byte(text.ptr[end]))) {
            return start;
        }
        from = start + 1;
    }
    return STR_NOT_FOUND;
}

static Str without_comment(Str line) {
    Str trimmed = str_trim(line);
    if (str_starts_with(trimmed, "*") || str_starts_with(trimmed, "/*")) {
        return STR("");
    }
    size_t comment = str_find(line, STR("//"));
    return comment == STR_NOT_FOUND ? line : str_slice(line, 0, comment);
}

Loc search_declaration(const char *path, const Expansion *expansion, Search search) {
    Str rest = expansion->text;
    Str line;
    for (size_t index = 0; search.word[0] != 0 && str_next_line(&rest, &line); index++) {
        Str code = without_comment(line);
        if (find_word(code, str_from(search.word)) != STR_NOT_FOUND &&
            (!search.other_word || find_word(code, str_from(search.other_word)) != STR_NOT_FOUND)) {
            bool is_mapped = expansion->source_lines && index < expansion->line_count;
            return (Loc){path, is_mapped ? expansion->source_lines[index] : (uint32_t)index + 1, 0};
        }
    }
    return NO_LOC;
}

const char *declared_name(const SpirvModule *module, uint32_t variable, const SpirvType *type) {
    const char *name = module_name(module, operand(type->declaration, 1));
    return name[0] != 0 ? name : module_name(module, variable);
}
