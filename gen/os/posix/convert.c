#include "os/posix/posix.h"

#include <iconv.h>

bool os_utf16_to_utf8(Arena *arena, Str bytes, bool big_endian, Str *text) {
    *text = STR("");
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)converter == -1) {
        return false;
    }
    size_t room = bytes.len / 2 * 3;
    char *start = arena_alloc(arena, room + 1);
    char *in = (char *)bytes.ptr; // iconv() only reads it
    char *out = start;
    bool converted = iconv(converter, &in, &bytes.len, &out, &room) != (size_t)-1;
    (void)iconv_close(converter);
    *text = (Str){start, (size_t)(out - start)};
    errno = EILSEQ;
    return converted;
}
