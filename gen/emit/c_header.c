#include "emit/c_header.h"

#include "emit/c_text.h"

#include <string.h>

// spvgen/registry.h and spvgen/layout.h, so that the output needs no include path of ours.
static const unsigned char public_header[] = {
#include "public_header.inc"
};

Str c_header_public_text(void) {
    return (Str){(const char *)public_header, sizeof public_header};
}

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

static Str describe_members(Arena *scratch, Buf *key, const Members *members) {
    key->len = 0;
    for (size_t i = 0; i < members->count; i++) {
        const spvgen_member *member = &members->items[i];
        const uint32_t layout[] = {(uint32_t)member->scalar, member->components,   member->columns,
                                   member->matrix_stride,    member->row_major,    member->offset,
                                   member->array_count,      member->array_stride, member->size};
        buf_add_bytes(key, member->name, strlen(member->name) + 1);
        buf_add_bytes(key, layout, sizeof layout);
    }
    return (Str){arena_copy(scratch, key->data, key->len), key->len};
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
        Str block = describe_members(header->scratch, &key, &shader->reflection->push_constants);
        const char *type = map_get(&types, block);
        if (type != NULL) {
            buf_add_text(header->out, title);
            title = "";
            buf_add_text(header->out, "#define ");
            add_symbol(header, "_push_", i);
            c_add_template(header->out, " @\n", type);
        } else {
            type = str_format(header->scratch, "%s_push_%s", header->name, header->identifiers[i]);
            map_put(header->scratch, &types, block,
                    c_structs_add_push_constants(structs, shader->reflection, type));
        }
    }
    buf_free(&key);
}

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
    c_names_render(out, &structs, name, shaders, header.identifiers, count);
    c_structs_finish(&structs, out);
    buf_add_text(out, "\n#endif\n");
}
