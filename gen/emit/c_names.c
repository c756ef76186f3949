// The numbers and structs that each shader declares, by name.
//
// Variants mostly declare the same, so each distinct set of names is written once, under a prefix,
// and a shader takes one line that gives its prefix. SPVGEN_BINDING() and its like join the two.
#include "emit/c_header.h"
#include "emit/c_text.h"

#include <string.h>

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

void c_names_render(Buf *out, CStructs *structs, const char *registry, const Shader *const *shaders,
                    const char *const *identifiers, size_t count) {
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
