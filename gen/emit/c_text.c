#include "emit/c_text.h"

#include <string.h>

const char c_internal_macro[] =
    "#ifndef SPVGEN_INTERNAL\n"
    "#if defined(__GNUC__) && (defined(__ELF__) || defined(__APPLE__))\n"
    "#define SPVGEN_INTERNAL "
    "extern __attribute__((visibility(\"hidden\")))\n"
    "#else\n"
    "#define SPVGEN_INTERNAL extern\n"
    "#endif\n"
    "#endif\n";

void c_add_string(Buf *out, const char *text) {
    char *at = buf_reserve(out, 4 * strlen(text) + 2);
    *at++ = '"';
    for (; *text != 0; text++) {
        unsigned c = (unsigned char)*text;
        // '?' could start a trigraph, and '*' a comment.
        if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?' && c != '*') {
            *at++ = (char)c;
        } else {
            *at++ = '\\';
            *at++ = (char)('0' + (c >> 6));
            *at++ = (char)('0' + (c >> 3 & 7));
            *at++ = (char)('0' + (c & 7));
        }
    }
    *at++ = '"';
    out->len = (size_t)(at - out->data);
}

void c_add_identifier(Buf *out, const char *text) {
    char *at = buf_reserve(out, strlen(text) + 1);
    bool in_gap = false;
    for (; *text != 0; text++) {
        char c = *text;
        bool is_allowed =
            (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
        if (is_allowed) {
            *at++ = c;
        } else if (!in_gap) {
            *at++ = '_';
        }
        in_gap = !is_allowed;
    }
    out->len = (size_t)(at - out->data);
}

bool c_is_reserved(Str identifier) {
    static const char reserved[] =
        " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t"
        " char32_t char8_t class co_await co_return co_yield compl concept const const_cast"
        " consteval constexpr constinit continue decltype default delete do double dynamic_cast"
        " else enum explicit export extern false float for friend goto if inline int long mutable"
        " namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
        " register reinterpret_cast requires restrict return short signed sizeof static"
        " static_assert static_cast struct switch template this thread_local throw true try"
        " typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile"
        " wchar_t while xor xor_eq"
        " _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Countof _Decimal32 _Decimal64 "
        "_Decimal128"
        " _Float16 _Float32 _Float32x _Float64 _Float64x _Float128 _Generic _Imaginary _Nonnull"
        " _Noreturn _Nullable _Pragma _Static_assert _Thread_local defined"
        " EOF NULL errno i386 linux main offsetof size_t stderr stdin stdout unix"
        " int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ";
    for (const char *word = reserved + 1; *word != 0;) {
        size_t length = (size_t)(strchr(word, ' ') - word);
        if (length == identifier.len && memcmp(word, identifier.ptr, length) == 0) {
            return true;
        }
        word += length + 1;
    }
    return false;
}

Str c_identifier(Arena *arena, const char *text) {
    Buf name = {0};
    buf_add_text(&name, text[0] == 0 || (text[0] >= '0' && text[0] <= '9') ? "_" : "");
    c_add_identifier(&name, text);
    buf_add_text(&name, c_is_reserved(buf_str(&name)) ? "_" : "");
    return buf_finish(&name, arena);
}

void c_add_template(Buf *out, const char *text, const char *name) {
    for (const char *mark; (mark = strchr(text, '@')) != NULL; text = mark + 1) {
        buf_add_bytes(out, text, (size_t)(mark - text));
        buf_add_text(out, name);
    }
    buf_add_text(out, text);
}

void c_add_bytes(Buf *out, Str bytes) {
    enum { PER_LINE = 32 };
    for (size_t i = 0; i < bytes.len; i++) {
        buf_add_int(out, (unsigned char)bytes.ptr[i]);
        buf_add_char(out, ',');
        if (i % PER_LINE == PER_LINE - 1 || i == bytes.len - 1) {
            buf_add_char(out, '\n');
        }
    }
}

Embedding embedding_resolve(Embedding embedding) {
#ifdef _WIN32
    return embedding == EMBED_AUTO ? EMBED_WORDS : embedding; // the compiler may be MSVC
#else
    return embedding == EMBED_AUTO ? EMBED_FAST : embedding;
#endif
}

// The fast form hands the numbers to the assembler inside one string, so that the compiler builds
// no tree for them. Unlike .incbin it needs no second file, which build caches would not see.
const char c_assembly_prologue[] =
    "#if !defined(__GNUC__) && !defined(__clang__) || defined(__wasm__) || \\\n"
    "    defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
    "#error \"This compiler or target needs plain arrays: run spvgen with --embed words.\"\n"
    "#endif\n"
    "#pragma GCC diagnostic push\n"
    "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
    "#define SPVGEN_QUOTE(text) #text\n"
    "#define SPVGEN_PREFIX(macro) SPVGEN_QUOTE(macro)\n";

const char c_assembly_epilogue[] = "#pragma GCC diagnostic pop\n";

// The symbol is global because link-time optimisation may move its users to another object file.
static const char assembly_start[] =
    "#define SPVGEN_LABEL SPVGEN_PREFIX(__USER_LABEL_PREFIX__) \"@\"\n"
    "#if defined(__APPLE__)\n"
    "#define SPVGEN_ENTER \".pushsection __TEXT,__const\\n.private_extern \" SPVGEN_LABEL\n"
    "#define SPVGEN_LEAVE \".popsection\"\n"
    "#elif defined(_WIN32) || defined(__CYGWIN__)\n"
    "#define SPVGEN_ENTER \".section .rdata,\\\"dr\\\"\\n.globl \" SPVGEN_LABEL\n"
    "#define SPVGEN_LEAVE \".text\"\n"
    "#else\n"
    "#define SPVGEN_ENTER \".pushsection .rodata.@,\\\"a\\\",%progbits\\n.weak @\\n.hidden @\"\n"
    "#define SPVGEN_LEAVE \".size @,.-@\\n.popsection\"\n"
    "#endif\n"
    "SPVGEN_INTERNAL const uint32_t @[];\n"
    "__asm__(SPVGEN_ENTER \"\\n.balign 4\\n\" SPVGEN_LABEL \":\\n\"\n";

static const char assembly_end[] = "\".long 0\\n\" SPVGEN_LEAVE);\n"
                                   "#undef SPVGEN_LABEL\n"
                                   "#undef SPVGEN_ENTER\n"
                                   "#undef SPVGEN_LEAVE\n";

#define HEX_ROW(h) \
    h "0" h "1" h "2" h "3" h "4" h "5" h "6" h "7" h "8" h "9" h "a" h "b" h "c" h "d" h "e" h "f"
static const char hex_pairs[] = HEX_ROW("0") HEX_ROW("1") HEX_ROW("2") HEX_ROW("3") HEX_ROW("4")
    HEX_ROW("5") HEX_ROW("6") HEX_ROW("7") HEX_ROW("8") HEX_ROW("9") HEX_ROW("a") HEX_ROW("b")
        HEX_ROW("c") HEX_ROW("d") HEX_ROW("e") HEX_ROW("f");

static inline void put_eight_digits(char *at, uint32_t word) {
    memcpy(at, hex_pairs + (size_t)2 * (word >> 24), 2);
    memcpy(at + 2, hex_pairs + (size_t)2 * (word >> 16 & 0xFF), 2);
    memcpy(at + 4, hex_pairs + (size_t)2 * (word >> 8 & 0xFF), 2);
    memcpy(at + 6, hex_pairs + (size_t)2 * (word & 0xFF), 2);
}

// Drops leading zeros without branching on the word, and may write past the end that it returns.
static inline char *put_hex(char *at, uint32_t word) {
    unsigned zeros = 4U * (word <= 0xFFFF);
    word <<= 4 * zeros;
    unsigned more = 2U * (word <= 0xFFFFFF);
    word <<= 4 * more;
    unsigned last = word <= 0xFFFFFFF;
    word <<= 4 * last;
    at[0] = '0';
    at[1] = 'x';
    put_eight_digits(at + 2, word);
    return at + 10 - zeros - more - last;
}

static char *put_text(char *at, Str text) {
    memcpy(at, text.ptr, text.len);
    return at + text.len;
}

// Pairs of words halve the assembler's work.
static char *put_assembly_line(char *at, const uint32_t *words, size_t count) {
    if (count >= 2) {
        at = put_text(at, STR("\".quad "));
        for (size_t i = 0; i + 1 < count; i += 2) {
            at = put_hex(at, words[i + 1]);
            put_eight_digits(at, words[i]);
            at[8] = ',';
            at += 9;
        }
        at = put_text(at - 1, STR("\\n\"\n"));
    }
    if (count % 2 != 0) {
        at = put_hex(put_text(at, STR("\".long ")), words[count - 1]);
        at = put_text(at, STR("\\n\"\n"));
    }
    return at;
}

static char *put_array_line(char *at, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        at = put_hex(at, words[i]);
        *at++ = ',';
    }
    *at++ = '\n';
    return at;
}

enum { ASSEMBLY_LINE = 256, ARRAY_LINE = 16, LONGEST_WORD = 11, LONGEST_LINE_ENDS = 48 };

static void add_lines(Buf *out, Spirv words, bool is_fast) {
    size_t per_line = is_fast ? ASSEMBLY_LINE : ARRAY_LINE;
    for (size_t first = 0; first < words.count; first += per_line) {
        size_t count = words.count - first < per_line ? words.count - first : per_line;
        char *at = buf_reserve(out, count * LONGEST_WORD + LONGEST_LINE_ENDS);
        at = is_fast ? put_assembly_line(at, words.words + first, count)
                     : put_array_line(at, words.words + first, count);
        out->len = (size_t)(at - out->data);
    }
}

void c_add_word_items(Buf *out, Spirv words) {
    add_lines(out, words, false);
}

void c_add_assembly_words(Buf *out, Spirv words) {
    add_lines(out, words, true);
}

// Each form ends with one more word, which keeps the array from being empty.
void c_add_words(Buf *out, const WordArray *array, Blob *const *blobs, size_t count) {
    bool is_fast = array->embedding == EMBED_FAST;
    const char *array_start = array->is_private ? "static const uint32_t @[] = {\n"
                                                : "SPVGEN_INTERNAL const uint32_t @[];\n"
                                                  "const uint32_t @[] = {\n";
    size_t words = 0;
    for (size_t i = 0; i < count; i++) {
        words += blobs[i]->data.count;
    }
    buf_reserve(out, words * LONGEST_WORD); // growing would copy megabytes
    buf_add_text(out, is_fast ? c_assembly_prologue : "");
    c_add_template(out, is_fast ? assembly_start : array_start, array->symbol);
    for (size_t i = 0; i < count; i++) {
        add_lines(out, blobs[i]->data, is_fast);
    }
    c_add_template(out, is_fast ? assembly_end : "0};\n", array->symbol);
    buf_add_text(out, is_fast ? c_assembly_epilogue : "");
}
