// Which names a registry can have. It becomes a global variable, and the stem of a header.
#include "emit/c_header.h"
#include "emit/c_text.h"
#include "emit/outputs.h"

#include <pcre2.h>

// What the standard headers that we include declare, and what GCC and Clang know as built-in
// functions without any header.
static const char c_library_names[] =
    "^(__.*|_[A-Z0-9_]{3,}|_[A-Z](lignas|lignof|tomic|itInt|ool|omplex|eneric|maginary|oreturn"
    "|ragma|tatic_assert|hread_local|xit|(loat|ecimal)[0-9]+x?)|_exit|std"
    "|(U?INT(_FAST|_LEAST)?(8|16|32|64|MAX|PTR)|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_(MAX|MIN|WIDTH)"
    "|(u?int(_fast|_least)?(8|16|32|64|max|ptr)|locale|max_align|nullptr|ptrdiff)_t"
    // <string.h> and <strings.h>
    "|(raw)?mem(ccpy|r?chr|cmp|p?cpy|frob|mem|move|set)|b(cmp|copy)|(explicit_)?bzero|r?index"
    "|str(n?casecmp|casestr|[nl]?cat|r?chr|chrnul|n?cmp|coll|[nl]?cpy|c?spn|n?dup|error|fmon|fry"
    "|ftime|n?len|pbrk|sep|signal|str|to(k|[df]|ld|u?ll?)|verscmp|xfrm)(_[lr])?|stpn?cpy|basename"
    "|ffs(l|ll|imax)?|(strerror(desc|name)|sig(abbrev|descr))_np"
    // <math.h>, <complex.h> and <fenv.h>
    "|(c?(a?(sin|cos|tan)h?|exp|log|log10|pow|sqrt)|atan2|[cf]abs|c(arg|imag|onj|proj|real)|cbrt"
    "|ceil|copysign|drem|erfc?|exp(2|10|m1)|fdim|finite|floor|fm(a|ax|in|od)|frexp|[lt]?gamma|hypot"
    "|i?logb|is(inf|nan)|[jy][01n]|ldexp|l{0,2}(rint|round)|log(1p|2)|modf|nan|nearbyint"
    "|next(after|toward)|pow10|rem(ainder|quo)|roundeven|scalb(n|ln)?|sign(bit|ificand)|sincos"
    "|trunc)([fl]|[fd](16|32|64|128)x?)?(_r)?"
    "|fe((clear|hold|raise|test)except|[gs]et(env|exceptflag|round)|updateenv)"
    // The rest
    "|v?(f|s|sn)?(printf|scanf)(_unlocked)?|(f?put[cs]|putchar|fwrite)(_unlocked)?|f(open|read)"
    "|isw?(alnum|alpha|ascii|blank|cntrl|x?digit|graph|lower|print|punct|space|upper)"
    "|tow?(ascii|lower|upper)|(l|ll|imax)?abs|abort|(aligned_|c|m|re)alloc|alloca|(posix_)?memalign"
    "|free|exit|v?fork|exec[lv][ep]?|(dc?)?gettext|coro_(destroy|done|promise|resume)"
    "|wcs(chr|n?cmp|len)|wmem(chr|cmp|cpy|move)|va_(start|end|copy))$";

static bool is_c_library_name(Str name) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)c_library_names, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    bool found = pcre2_match(code, (PCRE2_SPTR)name.ptr, name.len, 0, 0, match, NULL) >= 0;
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return found;
}

// NAME.h would hide a header that it includes.
static bool is_system_header(Str name) {
    return str_is(name, "stddef") || str_is(name, "stdint") || str_is(name, "string") ||
           str_is(name, "strings") || str_is(name, "features");
}

static bool occurs_as_word(Str text, Str word) {
    for (size_t at; (at = str_find(text, word)) != STR_NOT_FOUND;) {
        text = str_skip(text, at + 1);
        // With one more byte, a whole word is no identifier.
        if (!str_is_identifier(str_slice(text, 0, word.len))) {
            return true;
        }
    }
    return false;
}

// The registry's other C names are NAME_ and a word, so "spvgen" gives spvgen_tables.
static bool is_one_of_ours(Str name) {
    bool has_our_prefix = str_starts_with(name, "spvgen_") || str_starts_with(name, "SPVGEN_");
    return str_is(name, "spvgen") || str_is(name, "SPVGEN_INTERNAL") ||
           (has_our_prefix && occurs_as_word(c_header_public_text(), name));
}

bool emit_check_name(const EmitOptions *options, Diags *diags) {
    if (!options->name) {
        return true;
    }
    Str name = str_from(options->name);
    bool is_in_c = options->outputs & OUTPUT_C;
    const char *fault = !str_is_identifier(name) || c_is_reserved(name) || is_system_header(name)
                            ? "must be a C identifier that C and C++ do not reserve"
                        : is_in_c && is_c_library_name(name)
                            ? "belongs to the C library, so its C would not compile"
                        : is_in_c && is_one_of_ours(name)
                            ? "clashes with a name in spvgen's own headers"
                            : NULL;
    if (fault) {
        diag_error(diags, NO_LOC, "the registry's name '%s' %s", options->name, fault);
    }
    return !fault;
}
