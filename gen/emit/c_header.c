#include "emit/c_header.h"

#include "emit/c_text.h"
#include "emit/outputs.h"

#include <pcre2.h>
#include <string.h>

// spvgen/registry.h and spvgen/layout.h, so that the output needs no include path of ours.
static const unsigned char public_header[] = {
#include "public_header.inc"
};

static const char declaration[] =
    "#error \"@.h was generated for another version of spvgen/registry.h: generate it again.\"\n"
    "#endif\n"
    "\n"
    "#ifdef __cplusplus\n"
    "extern \"C\" {\n"
    "#endif\n"
    "extern const spvgen_registry @;\n"
    "#ifdef __cplusplus\n"
    "}\n"
    "#endif\n";

// What each shader is called in C. A name that is usable as it stands has the first claim; one
// that would clash after its punctuation is replaced gets NULL, rather than another's shader.
static const char **choose_identifiers(Arena *scratch, const Shader *const *shaders, size_t count) {
    const char **identifiers = ARENA_ARRAY(scratch, const char *, count);
    Map claims = {0};
    Buf text = {0};
    for (size_t i = 0; i < count; i++) {
        text.len = 0;
        c_add_identifier(&text, shaders[i]->variant->name);
        identifiers[i] = str_copy(scratch, buf_str(&text));
        Str key = str_from(identifiers[i]);
        size_t *claim_count = map_get(&claims, key);
        if (claim_count == NULL) {
            claim_count = ARENA_NEW(scratch, size_t);
            map_put(scratch, &claims, key, claim_count);
        }
        ++*claim_count;
    }
    for (size_t i = 0; i < count; i++) {
        if (strcmp(identifiers[i], shaders[i]->variant->name) != 0 &&
            *(const size_t *)map_get(&claims, str_from(identifiers[i])) > 1) {
            identifiers[i] = NULL;
        }
    }
    buf_free(&text);
    return identifiers;
}

typedef struct Header {
    Buf *out;
    Arena *scratch;
    const char *name;
    const Shader *const *shaders;
    const char **identifiers;
    size_t count;
} Header;

static void add_symbol(const Header *header, const char *kind, size_t shader) {
    buf_add_text(header->out, header->name);
    buf_add_text(header->out, kind);
    buf_add_text(header->out, header->identifiers[shader]);
}

static void add_indices(const Header *header) {
    Buf *out = header->out;
    c_add_template(out, "\n// For SPVGEN_SHADER(@, name).\nenum {\n", header->name);
    for (size_t i = 0; i < header->count; i++) {
        if (header->identifiers[i] != NULL) {
            buf_add_text(out, "    ");
            add_symbol(header, "_index_", i);
            buf_add_text(out, " = ");
            buf_add_int(out, (int64_t)i);
            buf_add_text(out, ",\n");
        }
    }
    buf_printf(out, "    %s_shader_count = %zu\n};\n", header->name, header->count);
}

static void add_left_out(const Header *header) {
    const char *title =
        "\n// Optional variants that were left out, and the extension each needs.\n";
    for (size_t i = 0; i < header->count; i++) {
        if (header->identifiers[i] != NULL && header->shaders[i]->missing_extension != NULL) {
            buf_add_text(header->out, title);
            title = "";
            buf_add_text(header->out, "#define ");
            add_symbol(header, "_missing_", i);
            buf_add_char(header->out, ' ');
            c_add_string(header->out, header->shaders[i]->missing_extension);
            buf_add_char(header->out, '\n');
        }
    }
}

// Equal for blocks that have one C type.
static void describe_push_constants(Buf *key, const Members *members) {
    for (size_t i = 0; i < members->count; i++) {
        const spvgen_member *member = &members->items[i];
        const uint32_t layout[] = {(uint32_t)member->scalar, member->components,   member->columns,
                                   member->matrix_stride,    member->row_major,    member->offset,
                                   member->array_count,      member->array_stride, member->size};
        buf_add_bytes(key, member->name, strlen(member->name) + 1);
        buf_add_bytes(key, layout, sizeof layout);
    }
}

// Shaders with equal blocks share one type. Its other names are macros, because GCC's time grows
// with the square of the number of typedefs of one type.
static void add_push_structs(const Header *header, CStructs *structs) {
    const char *title = "\n// Push constants that are those of an earlier shader.\n";
    Map types = {0};
    Buf key = {0};
    for (size_t i = 0; i < header->count; i++) {
        const Shader *shader = header->shaders[i];
        if (header->identifiers[i] == NULL || shader->missing_extension != NULL ||
            shader->reflection->push_constants.count == 0) {
            continue;
        }
        key.len = 0;
        describe_push_constants(&key, &shader->reflection->push_constants);
        const char *type = map_get(&types, buf_str(&key));
        if (type != NULL) {
            buf_add_text(header->out, title);
            title = "";
            buf_add_text(header->out, "#define ");
            add_symbol(header, "_push_", i);
            c_add_template(header->out, " @\n", type);
        } else {
            type = str_format(header->scratch, "%s_push_%s", header->name, header->identifiers[i]);
            Str block = {arena_copy(header->scratch, key.data, key.len), key.len};
            map_put(header->scratch, &types, block,
                    c_structs_add_push_constants(structs, shader->reflection, type));
        }
    }
    buf_free(&key);
}

// The numbers and structs that each shader declares, by name.
//
// Variants mostly declare the same, so each distinct set of names is written once, under a prefix,
// and a shader takes one line that gives its prefix. SPVGEN_BINDING() and its like join the two.

typedef struct Namer {
    Buf *out;
    CStructs *structs;
    Arena *scratch;
    const char *registry;
    Map layouts; // from the name of a struct in any shader to its Meaning
    size_t numbered_structs;
} Namer;

// What a name stands for. It is offered only if it has a single meaning.
typedef struct Meaning {
    Hash value;
    bool is_ambiguous;
    bool is_fallback; // it gives way to any other
    bool is_written;
} Meaning;

static const char *identifier(Arena *scratch, const char *prefix, const char *name) {
    Buf text = {0};
    buf_add_text(&text, prefix);
    c_add_identifier(&text, name);
    return buf_finish(&text, scratch).ptr;
}

static void note_meaning(Arena *scratch, Map *meanings, const char *name, Hash value,
                         bool is_fallback) {
    Meaning *meaning = map_get(meanings, str_from(name));
    if (meaning == NULL || (meaning->is_fallback && !is_fallback)) {
        meaning = ARENA_NEW(scratch, Meaning);
        *meaning = (Meaning){value, .is_fallback = is_fallback};
        map_put(scratch, meanings, str_from(name), meaning);
    }
    meaning->is_ambiguous |=
        is_fallback == meaning->is_fallback && !hash_equal(meaning->value, value);
}

static bool means(const Map *meanings, const char *name, Hash value) {
    const Meaning *meaning = map_get(meanings, str_from(name));
    return !meaning->is_ambiguous && hash_equal(meaning->value, value);
}

// Starts "#define PREFIXNAME ", if the name is to be offered and has not been yet.
static bool begin_definition(Buf *out, const Map *meanings, const char *prefix, const char *name) {
    Meaning *meaning = map_get(meanings, str_from(name));
    if (meaning->is_ambiguous || meaning->is_written) {
        return false;
    }
    meaning->is_written = true;
    buf_add_text(out, "#define ");
    buf_add_text(out, prefix);
    buf_add_text(out, name);
    buf_add_char(out, ' ');
    return true;
}

static void add_numbers(const Namer *namer, const Reflection *reflection, const char *prefix) {
    static const char *const kinds[] = {
        [NUMBER_SET] = "_set_",         [NUMBER_BINDING] = "_binding_",
        [NUMBER_SPEC_ID] = "_spec_id_", [NUMBER_INPUT] = "_input_",
        [NUMBER_OUTPUT] = "_output_",   [NUMBER_ARRAY_OFFSET] = "_array_offset_",
    };
    const NamedNumber *numbers = reflection->numbers.items;
    const char **names = ARENA_ARRAY(namer->scratch, const char *, reflection->numbers.count);
    Map meanings = {0};
    for (size_t i = 0; i < reflection->numbers.count; i++) {
        names[i] = identifier(namer->scratch, kinds[numbers[i].kind], numbers[i].name);
        note_meaning(namer->scratch, &meanings, names[i], (Hash){.low = numbers[i].value}, false);
    }
    for (size_t i = 0; i < reflection->numbers.count; i++) {
        if (begin_definition(namer->out, &meanings, prefix, names[i])) {
            buf_add_int(namer->out, numbers[i].value);
            buf_add_text(namer->out, "u\n");
        }
    }
}

// NAME_struct_Light if all shaders agree on what a Light is, and otherwise NAME_struct7_Light.
static const char *add_type(Namer *namer, const Reflection *reflection, const Struct *described,
                            const char *name) {
    const char *type = NULL;
    if (map_get(&namer->structs->written, hash_as_key(&described->hash)) == NULL) {
        type = means(&namer->layouts, name, described->hash)
                   ? str_format(namer->scratch, "%s%s", namer->registry, name)
                   : str_format(namer->scratch, "%s_struct%zu%s", namer->registry,
                                ++namer->numbered_structs, name + strlen("_struct"));
    }
    return c_structs_add(namer->structs, reflection, described, type);
}

// A struct that one shader lays out in two ways goes by each member that holds it: Scene_lights.
// If one of the two is merely packed, the other keeps the name as well.
static void add_structs(Namer *namer, const Reflection *reflection, const char *prefix) {
    const Struct *structs = reflection->structs.items;
    size_t count = reflection->structs.count;
    size_t total = count + reflection->holders.count;
    Holder *names = ARENA_ARRAY(namer->scratch, Holder, total);
    const char **types = ARENA_ARRAY(namer->scratch, const char *, count);
    Map meanings = {0};
    for (size_t i = 0; i < total; i++) {
        Holder name = i < count ? (Holder){structs[i].name, (uint32_t)i}
                                : reflection->holders.items[i - count];
        names[i] = (Holder){identifier(namer->scratch, "_struct_", name.path), name.type};
        const Struct *described = &structs[name.type];
        note_meaning(namer->scratch, &meanings, names[i].path, described->hash,
                     described->is_packed || i >= count);
        if (i < count) {
            types[i] = add_type(namer, reflection, described, names[i].path);
        }
    }
    for (const Holder *name = names; name < names + total; name++) {
        if (types[name->type] != NULL && means(&meanings, name->path, structs[name->type].hash) &&
            begin_definition(namer->out, &meanings, prefix, name->path)) {
            buf_add_text(namer->out, types[name->type]);
            buf_add_char(namer->out, '\n');
        }
    }
}

static const Reflection *names_of(const Shader *shader, const char *identifier) {
    const Reflection *reflection = shader->reflection;
    bool has_names = identifier != NULL && shader->missing_extension == NULL &&
                     reflection->numbers.count + reflection->structs.count != 0;
    return has_names ? reflection : NULL;
}

// `identifiers` are the shaders' names in C, or NULL.
static void add_names(Buf *out, CStructs *structs, const char *registry,
                      const Shader *const *shaders, const char *const *identifiers, size_t count) {
    Arena *scratch = structs->scratch;
    Namer namer = {out, structs, scratch, .registry = registry};
    VEC(const Reflection *) distinct = {0};
    Map prefixes = {0};
    const char *title = "\n// For SPVGEN_BINDING(), SPVGEN_STRUCT() and their like.\n";
    for (size_t i = 0; i < count; i++) {
        const Reflection *reflection = names_of(shaders[i], identifiers[i]);
        if (reflection == NULL) {
            continue;
        }
        const char *prefix = map_get(&prefixes, hash_as_key(&reflection->names_hash));
        if (prefix == NULL) {
            prefix = str_format(scratch, "%s_n%zu", registry, distinct.count);
            map_put(scratch, &prefixes, hash_as_key(&reflection->names_hash), prefix);
            VEC_PUSH(scratch, &distinct, reflection);
        }
        buf_add_text(out, title);
        title = "";
        c_add_template(out, "#define @_names_", registry);
        buf_add_text(out, identifiers[i]);
        c_add_template(out, " @\n", prefix);
    }
    for (size_t i = 0; i < distinct.count; i++) {
        for (size_t j = 0; j < distinct.items[i]->structs.count; j++) {
            const Struct *described = &distinct.items[i]->structs.items[j];
            note_meaning(scratch, &namer.layouts, identifier(scratch, "_struct_", described->name),
                         described->hash, described->is_packed);
        }
    }
    for (size_t i = 0; i < distinct.count; i++) {
        const char *prefix = map_get(&prefixes, hash_as_key(&distinct.items[i]->names_hash));
        buf_add_char(out, '\n');
        add_numbers(&namer, distinct.items[i], prefix);
        add_structs(&namer, distinct.items[i], prefix);
    }
}

// The whole header

void c_header_render(Buf *out, Arena *scratch, const char *name, const Shader *const *shaders,
                     size_t count) {
    Header header = {out,  scratch, name, shaders, choose_identifiers(scratch, shaders, count),
                     count};
    c_add_template(out,
                   GENERATED_NOTICE "#ifndef SPVGEN_GENERATED_@_H\n"
                                    "#define SPVGEN_GENERATED_@_H\n\n",
                   name);
    buf_add_bytes(out, public_header, sizeof public_header);
    buf_printf(out, "\n#if SPVGEN_REGISTRY_FORMAT != %d\n", SPVGEN_REGISTRY_FORMAT);
    c_add_template(out, declaration, name);
    add_indices(&header);
    add_left_out(&header);
    CStructs structs = {.scratch = scratch};
    add_push_structs(&header, &structs);
    add_names(out, &structs, name, shaders, header.identifiers, count);
    c_structs_finish(&structs, out);
    buf_add_text(out, "\n#endif\n");
}

Hash c_header_recipe(const Shader *const *shaders, size_t count) {
    Buf recipe = {0};
    for (size_t i = 0; i < count; i++) {
        const Reflection *reflection = shaders[i]->reflection;
        record_add_text(&recipe, shaders[i]->variant->name);
        record_add_text(&recipe, shaders[i]->missing_extension);
        if (shaders[i]->missing_extension == NULL) {
            record_add_hash(&recipe, reflection->names_hash);
            record_add_int(&recipe, reflection->push_constant_size);
            record_add_int(&recipe, reflection->push_constants.count);
            describe_push_constants(&recipe, &reflection->push_constants);
        }
    }
    Hash hash = hash_str(buf_str(&recipe));
    buf_free(&recipe);
    return hash;
}

// Which names a registry can have. It becomes a global variable, and the stem of a header.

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
           (has_our_prefix &&
            occurs_as_word((Str){(const char *)public_header, sizeof public_header}, name));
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
