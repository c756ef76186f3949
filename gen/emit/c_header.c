#include "emit/c_header.h"

#include "base/map.h"
#include "emit/c_text.h"

#include <string.h>

// spvgen/registry.h and spvgen/layout.h, so that the output needs no include path of ours.
static const unsigned char public_header[] = {
#include "public_header.inc"
};

static const char declaration[] =
    "#error \"@.h was generated for another version of spvgen/registry.h.\"\n"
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

// Returns its name, or NULL if there can be none.
static const char *add_push_struct(const Header *header, size_t shader) {
    const char *type =
        str_format(header->scratch, "%s_push_%s", header->name, header->identifiers[shader]);
    Buf body = {0};
    Buf assertions = {0};
    bool rendered = push_struct_render(&body, &assertions, header->scratch,
                                       &header->shaders[shader]->reflection->push_constants);
    if (rendered) {
        buf_printf(header->out, "\ntypedef struct %.*s %s;\n", STR_ARG(buf_str(&body)), type);
        c_add_template(header->out, str_copy(header->scratch, buf_str(&assertions)), type);
    }
    buf_free(&body);
    buf_free(&assertions);
    return rendered ? type : NULL;
}

// Shaders with equal blocks share one type.
static void add_push_structs(const Header *header) {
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
            buf_add_text(header->out, "typedef ");
            buf_add_text(header->out, type);
            buf_add_char(header->out, ' ');
            add_symbol(header, "_push_", i);
            buf_add_text(header->out, ";\n");
        } else if ((type = add_push_struct(header, i)) != NULL) {
            map_put(header->scratch, &types, block, type);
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
    add_push_structs(&header);
    buf_add_text(out, "\n#endif\n");
}
