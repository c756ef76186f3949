// Writes JSON into a Buf, and puts the commas where they belong.
//
// Each function writes one value. `key` names it inside an object, and is NULL for an item of a
// list, for the outermost value, and after json_key(). A `key` is a plain literal, written as is.
#ifndef SPVGEN_BASE_JSON_H
#define SPVGEN_BASE_JSON_H

#include "base/arena.h"
#include "base/str.h"

void json_begin_object(Buf *out, const char *key);
void json_end_object(Buf *out);
void json_begin_list(Buf *out, const char *key);
void json_end_list(Buf *out);

// A list with one item on each line suits grep and diff. Call json_next_line() before each item.
void json_next_line(Buf *out);
void json_end_list_of_lines(Buf *out);

// A key that comes from the user. Its value follows.
void json_key(Buf *out, Str key);

// Bytes that are not UTF-8 become U+FFFD.
void json_string(Buf *out, const char *key, Str value);
void json_text(Buf *out, const char *key, const char *text_or_null);
void json_texts(Buf *out, const char *key, StringList texts);
void json_int(Buf *out, const char *key, int64_t value);
void json_count(Buf *out, const char *key, uint64_t value);
void json_bool(Buf *out, const char *key, bool value);
void json_null(Buf *out, const char *key);
// `format` is printf's, for one finite double.
void json_real(Buf *out, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);

// Starts a value that the caller then spells itself.
void json_begin_value(Buf *out, const char *key);

#endif
