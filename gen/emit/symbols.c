// --emit symbols: VARIANT_data and VARIANT_len for each shader. The header holds only names, and
// the data files include nothing of ours, so an edit to a shader's code recompiles one small file.
#include "base/map.h"
#include "base/parallel.h"
#include "emit/c_text.h"
#include "emit/outputs.h"

#include <string.h>

enum {
    STRING_PIECE_WORDS = 256,    // MSVC takes 16,380 bytes between two quotes,
    LONGEST_MSVC_STRING = 65535, // and this many in all
};

typedef struct Symbol {
    const Shader *shader;
    const char *stem;     // the C name without "_data" or "_len"
    struct Symbol *alias; // the next in its part with an equal module
    bool is_alias;
} Symbol;

typedef VEC(Symbol *) SymbolList;

typedef struct Symbols {
    const EmitRequest *request;
    const char *file_stem;
    Symbol *all; // one for each of the request's shaders
    SymbolList *parts;
    unsigned part_count;
    Buf *texts; // one for each worker, reused because fresh pages are slow
} Symbols;

static size_t size_of(const Symbol *symbol) {
    return symbol->shader->module.count * sizeof(uint32_t);
}

static bool choose_names(Symbols *symbols, Arena *arena, Diags *diags) {
    size_t errors_before = diags->error_count;
    Map owners = {0};
    for (size_t i = 0; i < symbols->request->shader_count; i++) {
        const Shader *shader = &symbols->request->shaders[i];
        const Variant *variant = shader->variant;
        Str data = c_identifier(arena, str_format(arena, "%s_data", variant->name));
        Str stem = str_slice(data, 0, data.len - strlen("_data"));
        const Variant *owner = map_get(&owners, stem);
        if (owner != NULL) {
            Diag *diag =
                diag_error(diags, variant->origin, "'%s' and '%s' would both define the symbol %s",
                           owner->name, variant->name, data.ptr);
            diag_note(diags, diag, owner->origin, "'%s' is defined here", owner->name);
        }
        map_put(arena, &owners, stem, variant);
        symbols->all[i] = (Symbol){.shader = shader, .stem = str_copy(arena, stem)};
    }
    return diags->error_count == errors_before;
}

// The fast form

static const char assembly_macros[] =
    "#define SPVGEN_NAME(name) SPVGEN_PREFIX(__USER_LABEL_PREFIX__) #name\n"
    "#if defined(__APPLE__)\n"
    "#define SPVGEN_ENTER(name) \".pushsection __TEXT,__const\\n.balign 4\\n\"\n"
    "#define SPVGEN_DESCRIBE(name, size)\n"
    "#define SPVGEN_LEAVE \".popsection\"\n"
    "#elif defined(_WIN32) || defined(__CYGWIN__)\n"
    "#define SPVGEN_ENTER(name) \".section .rdata,\\\"dr\\\"\\n.balign 4\\n\"\n"
    "#define SPVGEN_DESCRIBE(name, size)\n"
    "#define SPVGEN_LEAVE \".text\"\n"
    "#else\n"
    "#define SPVGEN_ENTER(name) \".pushsection .rodata.\" #name \",\\\"a\\\",%progbits\\n.balign "
    "4\\n\"\n"
    "#define SPVGEN_OBJECT(label, size) \".type \" label \",%object\\n.size \" label \",\" #size "
    "\"\\n\"\n"
    "#define SPVGEN_DESCRIBE(name, size) SPVGEN_OBJECT(#name, size) \\\n"
    "    \".globl @__\" #name \"\\n\" SPVGEN_OBJECT(\"@__\" #name, size) \"@__\" #name \":\\n\"\n"
    "#define SPVGEN_LEAVE \".popsection\"\n"
    "#endif\n"
    "#define SPVGEN_DEFINE(name, size) \\\n"
    "    \".globl \" SPVGEN_NAME(name) \"\\n\" SPVGEN_DESCRIBE(name, size) SPVGEN_NAME(name) "
    "\":\\n\"\n\n";

static void add_assembly(Buf *out, const Symbol *symbol) {
    if (symbol->is_alias) {
        return;
    }
    buf_printf(out, "__asm__(SPVGEN_ENTER(%s_data)\n", symbol->stem);
    for (const Symbol *same = symbol; same != NULL; same = same->alias) {
        buf_printf(out, "SPVGEN_DEFINE(%s_data, %zu)\n", same->stem, size_of(same));
    }
    c_add_assembly_words(out, symbol->shader->module);
    buf_add_text(out, "SPVGEN_LEAVE);\n");
}

// The portable form. A compiler reads a string many times faster than a list of bytes.

static const char array_macros[] = "#if defined(__GNUC__) || defined(__clang__)\n"
                                   "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
                                   "#define SPVGEN_ALIGNED __attribute__((aligned(4)))\n"
                                   "#elif defined(_MSC_VER)\n"
                                   "#define SPVGEN_ALIGNED __declspec(align(4))\n"
                                   "#elif defined(__cplusplus)\n"
                                   "#define SPVGEN_ALIGNED alignas(4)\n"
                                   "#else\n"
                                   "#define SPVGEN_ALIGNED _Alignas(4)\n"
                                   "#endif\n\n";

// Every byte is an escape, so none needs padding to keep it apart from a following digit.
static char *put_escape(char *at, unsigned byte) {
    *at++ = '\\';
    if (byte >= 64) {
        *at++ = (char)('0' + (byte >> 6));
    }
    if (byte >= 8) {
        *at++ = (char)('0' + (byte >> 3 & 7));
    }
    *at++ = (char)('0' + (byte & 7));
    return at;
}

static void add_string(Buf *out, Spirv module) {
    for (size_t first = 0; first < module.count; first += STRING_PIECE_WORDS) {
        char *at = buf_reserve(out, STRING_PIECE_WORDS * sizeof "\\377\\377\\377\\377");
        *at++ = '"';
        for (size_t i = first; i < module.count && i < first + STRING_PIECE_WORDS; i++) {
            for (unsigned shift = 0; shift < 32; shift += 8) {
                at = put_escape(at, module.words[i] >> shift & 0xFF);
            }
        }
        *at++ = '"';
        *at++ = '\n';
        out->len = (size_t)(at - out->data);
    }
}

static void add_array(Buf *out, const Symbol *symbol) {
    Spirv module = symbol->shader->module;
    c_add_template(out,
                   "SPVGEN_ALIGNED extern const unsigned char SPVGEN_OWN(@_data)[];\n"
                   "SPVGEN_ALIGNED const unsigned char SPVGEN_OWN(@_data)[] =\n",
                   symbol->stem);
    if (size_of(symbol) < LONGEST_MSVC_STRING) {
        add_string(out, module);
    } else {
        buf_add_text(out, "#ifdef _MSC_VER\n{\n");
        c_add_bytes(out, (Str){(const char *)module.words, size_of(symbol)});
        buf_add_text(out, "}\n#else\n");
        add_string(out, module);
        buf_add_text(out, "#endif\n");
    }
    buf_add_text(out, ";\n");
}

// Files
//
// Two registries may have shaders of one name, and a linker silently takes the first that it finds.
// So the header refers to each data file by a symbol of the registry's own, which turns that into
// a failure to link. It also finds the files for GCC's -flto, whose archives do not list what the
// assembler defines. ELF lets shared libraries define a symbol twice, so there the header uses a
// second name for each, which starts with the registry's.

// On ELF the plain name is the alias, and no C name here is the header's, so that a unity build
// can hold both.
static const char name_macros[] =
    "#if defined(__ELF__) && defined(__GNUC__)\n"
    "#define SPVGEN_OWN(name) @__##name\n"
    "#define SPVGEN_ALIAS(name) extern __typeof__(@__##name) @_plain_##name __asm__(#name) \\\n"
    "    __attribute__((alias(\"@__\" #name)));\n"
    "#else\n"
    "#define SPVGEN_OWN(name) name\n"
    "#define SPVGEN_ALIAS(name)\n"
    "#endif\n";

static const char header_start[] = GENERATED_NOTICE
    "#ifndef SPVGEN_GENERATED_@_H\n#define SPVGEN_GENERATED_@_H\n\n"
    "#include <stdint.h>\n" BEGIN_C_LINKAGE
    "// These keep a shader of the same name in another registry from being linked instead.\n"
    "extern const void *const @_files[];\n"
    "#if defined(__GNUC__) || defined(__clang__)\n"
    "static const void *const @_linked __attribute__((used)) = @_files;\n"
    "#elif defined(_MSC_VER) && defined(_M_IX86)\n"
    "#pragma comment(linker, \"/include:_@_files\")\n"
    "#elif defined(_MSC_VER)\n"
    "#pragma comment(linker, \"/include:@_files\")\n"
    "#endif\n"
    "#if defined(__ELF__) && defined(__GNUC__)\n"
    "#define SPVGEN_OWN(name) __asm__(\"@__\" #name)\n"
    "#else\n"
    "#define SPVGEN_OWN(name)\n"
    "#endif\n\n";

// The first file lists the others, so that the header does not depend on their number.
static void add_file_symbol(Buf *out, const Symbols *symbols, size_t number) {
    const char *stem = symbols->file_stem;
    if (number != 0) {
        buf_printf(out, "extern const char %s_file%zu;\nconst char %s_file%zu = 0;\n", stem, number,
                   stem, number);
        return;
    }
    for (unsigned i = 1; i < symbols->part_count; i++) {
        buf_printf(out, "extern const char %s_file%u;\n", stem, i);
    }
    c_add_template(out, "extern const void *const @_files[];\nconst void *const @_files[] = {",
                   stem);
    for (unsigned i = 1; i < symbols->part_count; i++) {
        buf_printf(out, "&%s_file%u, ", stem, i);
    }
    buf_add_text(out, "\"\"};\n");
}

static void add_part(Buf *out, const Symbols *symbols, size_t number) {
    const SymbolList *part = &symbols->parts[number];
    bool is_fast = embedding_resolve(symbols->request->options.embedding) == EMBED_FAST;
    buf_add_text(out, GENERATED_NOTICE "#include <stdint.h>\n" BEGIN_C_LINKAGE);
    add_file_symbol(out, symbols, number);
    c_add_template(out, name_macros, symbols->file_stem);
    buf_add_text(out, is_fast ? c_assembly_prologue : "");
    c_add_template(out, is_fast ? assembly_macros : array_macros, symbols->file_stem);
    for (size_t i = 0; i < part->count; i++) {
        const Symbol *symbol = part->items[i];
        buf_printf(
            out,
            "extern const uint64_t SPVGEN_OWN(%s_len);\nconst uint64_t SPVGEN_OWN(%s_len) = %zu;\n",
            symbol->stem, symbol->stem, size_of(symbol));
        (is_fast ? add_assembly : add_array)(out, symbol);
        c_add_template(
            out, is_fast ? "SPVGEN_ALIAS(@_len)\n" : "SPVGEN_ALIAS(@_len)\nSPVGEN_ALIAS(@_data)\n",
            symbol->stem);
    }
    buf_add_text(out, is_fast ? c_assembly_epilogue : "");
    buf_add_text(out,
                 "#undef SPVGEN_OWN\n#undef SPVGEN_ALIAS\n#undef SPVGEN_DESCRIBE\n" END_C_LINKAGE);
}

static void add_header(Buf *out, const Symbols *symbols) {
    c_add_template(out, header_start, symbols->file_stem);
    for (size_t i = 0; i < symbols->request->shader_count; i++) {
        const Symbol *symbol = &symbols->all[i];
        if (symbol->shader->missing_extension != NULL) {
            buf_printf(out, "// %s was left out: the compiler lacks an extension.\n", symbol->stem);
        } else {
            c_add_template(out,
                           "extern const unsigned char @_data[] SPVGEN_OWN(@_data);\n"
                           "extern const uint64_t @_len SPVGEN_OWN(@_len);\n",
                           symbol->stem);
        }
    }
    buf_add_text(out, "#undef SPVGEN_OWN\n" END_C_LINKAGE "\n#endif\n");
}

static void write_part(const Symbols *symbols, size_t number, Buf *text, Arena *scratch) {
    const SymbolList *part = &symbols->parts[number];
    const char *name = str_format(scratch, "%s_%zu.c", symbols->file_stem, number);
    Hash recipe = {symbols->part_count, 0};
    for (size_t i = 0; i < part->count; i++) {
        hash_add_text(&recipe, part->items[i]->stem);
        hash_add(&recipe, part->items[i]->shader->module_hash);
    }
    if (!emit_keep(symbols->request, name, recipe)) {
        add_part(text, symbols, number);
        emit_write(symbols->request, name, recipe, buf_str(text));
    }
}

// File 0 is the header.
static void write_file(void *context, size_t file, unsigned worker, Arena *scratch) {
    const Symbols *symbols = context;
    const EmitRequest *request = symbols->request;
    Buf text = symbols->texts[worker];
    text.len = 0;
    if (file == 0) {
        add_header(&text, symbols);
        request->write(request->write_context, str_format(scratch, "%s.h", symbols->file_stem),
                       buf_str(&text));
    } else {
        write_part(symbols, file - 1, &text, scratch);
    }
    symbols->texts[worker] = text;
}

// Equal modules share their bytes only within a part, so that no part depends on another.
static void fill_parts(Symbols *symbols, CodeStore *store) {
    Arena *arena = &store->arena;
    symbols->part_count = store->part_count;
    symbols->parts = ARENA_ARRAY(arena, SymbolList, store->part_count);
    Map *latest_by_hash = ARENA_ARRAY(arena, Map, store->part_count);
    for (size_t i = 0; i < symbols->request->shader_count; i++) {
        Symbol *symbol = &symbols->all[i];
        if (symbol->shader->missing_extension != NULL) {
            continue;
        }
        uint32_t part = store->placements[i].part;
        Str key = hash_as_key(&symbol->shader->module_hash);
        Symbol *equal = map_get(&latest_by_hash[part], key);
        if (equal != NULL) {
            equal->alias = symbol;
            symbol->is_alias = true;
        }
        map_put(arena, &latest_by_hash[part], key, symbol);
        VEC_PUSH(arena, &symbols->parts[part], symbol);
    }
}

static void write_files(Symbols *symbols, CodeStore *store) {
    unsigned workers = parallel_worker_count(symbols->request->jobs);
    symbols->texts = ARENA_ARRAY(&store->arena, Buf, workers);
    parallel_for(workers, 1 + (size_t)store->part_count, write_file, symbols);
    for (unsigned i = 0; i < workers; i++) {
        buf_free(&symbols->texts[i]);
    }
}

bool emit_symbols(const EmitRequest *request, Diags *diags) {
    EmitRequest uncompressed = *request;
    uncompressed.options.compress = false;
    const char *name = registry_name(&request->options);
    CodeStore store;
    bool built = code_store_build(&store, &uncompressed, request->options.parts, diags) &&
                 emit_check_name(&request->options, diags);
    Symbols symbols = {
        .request = request,
        .file_stem = str_format(&store.arena, "%s_symbols", name),
        .all = ARENA_ARRAY(&store.arena, Symbol, request->shader_count),
    };
    built = built && choose_names(&symbols, &store.arena, diags);
    if (built) {
        fill_parts(&symbols, &store);
        write_files(&symbols, &store);
    }
    code_store_free(&store);
    return built;
}
