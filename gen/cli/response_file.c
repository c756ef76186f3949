#include "cli/response_file.h"

#include "source/source.h"
#include "source/store.h"

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\n';
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

// Moves `at` past the word. False if a quote is left open.
static bool take_word(Str text, size_t *at, Buf *word) {
    char quote = '\0';
    for (; *at < text.len && (quote || !is_space(text.ptr[*at])); ++*at) {
        char c = text.ptr[*at];
        char next = text.ptr[*at + 1]; // the text ends in a NUL
        if (c == '\\' && (quote ? next == quote : is_quote(next) || next == ' ')) {
            buf_add_char(word, text.ptr[++*at]);
        } else if (quote ? c == quote : is_quote(c)) {
            quote = (char)(quote ? '\0' : c);
        } else {
            buf_add_char(word, c);
        }
    }
    return !quote;
}

bool response_file_read(Arena *arena, const char *path, StringList *words, Diags *diags) {
    SourceStore store;
    source_store_open(&store);
    const StoredFile *file = source_store_read(&store, path);
    bool succeeded = !file->fault;
    if (file->fault) {
        diags_append(diags, file->fault);
    }
    for (size_t at = 0; succeeded && at < file->text.len; at++) {
        if (is_space(file->text.ptr[at])) {
            continue;
        }
        size_t start = at;
        Buf word = {0};
        succeeded = take_word(file->text, &at, &word);
        VEC_PUSH(arena, words, buf_finish(&word, arena).ptr);
        if (!succeeded) {
            diag_error(diags, source_locate(path, file->text, start), "a quote is never closed");
        }
    }
    source_store_close(&store);
    return succeeded;
}
