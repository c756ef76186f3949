// The functions of render templates: quoting for C, a shader's text, and its code.
#include "emit/c_text.h"
#include "emit/executorch.h"
#include "emit/render.h"

#include <string.h>

// Around an insertion's number. Unicode keeps these two code points for a program's own use.
#define MARK_START "\xEF\xB7\x90"
#define MARK_END "\xEF\xB7\x91"

enum { MAX_INSERTED_MIB = 1024 };

static Rendering *rendering_of(const Machine *m) {
    return ((const RenderLibrary *)m->environment->library)->rendering;
}

// A shader is given as its entry in `shaders`, or by its name.
static const Shader *find_shader(Machine *m, const Call *call, Value given) {
    const Rendering *rendering = rendering_of(m);
    const Value *name =
        given.kind == VALUE_DICT ? dict_find(m, given.dict, value_string(STR("name"))) : &given;
    m->at = call->places[0];
    if (name == NULL || name->kind != VALUE_STRING) {
        machine_raise(m, TYPE_ERROR, "%s() takes an item of 'shaders' or a shader's name, not %s",
                      call->builtin->name, value_describe(m, given));
    }
    machine_spend_bytes(m, name->string.len);
    const Shader *shader = map_get(&rendering->shaders_by_name, name->string);
    if (shader == NULL) {
        Suggestion similar = {.wanted = name->string};
        machine_spend(m, rendering->request->shader_count);
        for (size_t i = 0; i < rendering->request->shader_count; i++) {
            suggest_offer(&similar, str_from(rendering->request->shaders[i].variant->name));
        }
        machine_raise_near(m, KEY_ERROR, &similar, "there is no shader %s",
                           value_describe(m, *name));
    }
    if (shader->missing_extension != NULL) {
        machine_raise(m, KEY_ERROR, "the shader %s was left out: the compiler lacks %s",
                      value_describe(m, *name), shader->missing_extension);
    }
    return shader;
}

// Quoting

static const char *argument_c_text(Machine *m, const Call *call) {
    Str text = argument_string(m, call, 0);
    if (memchr(text.ptr, 0, text.len) != NULL) {
        argument_fail(m, call, 0, "text without a NUL");
    }
    machine_spend_bytes(m, text.len);
    machine_reserve(m, 2 * text.len);
    return str_copy(m->scratch, text);
}

static Value run_c_string(Machine *m, const Call *call) {
    size_t start = m->text.len;
    c_add_string(&m->text, argument_c_text(m, call));
    machine_check_string(m, m->text.len);
    return text_take(m, start);
}

static Value run_c_identifier(Machine *m, const Call *call) {
    return value_string(c_identifier(m->scratch, argument_c_text(m, call)));
}

// A shader's text

static Value run_glsl(Machine *m, const Call *call) {
    return value_string(find_shader(m, call, call->values[0])->expansion->text);
}

static Value run_glsl_metadata(Machine *m, const Call *call) {
    const Shader *shader = find_shader(m, call, call->values[0]);
    const Reflection *reflection = shader->reflection;
    machine_spend(m, 64 + reflection->bindings.count);
    if (!executorch_can_bind(shader, m->diags)) {
        machine_fail(m, "glsl_metadata() cannot list the descriptors of '%s'",
                     shader->variant->name);
    }
    Value descriptors = list_new(m, VALUE_LIST, reflection->bindings.count);
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        const char *type = spvgen_binding_type_name(reflection->bindings.items[i].info.type);
        list_push(m, descriptors.list, value_string(str_from(type)));
    }
    Value result = dict_new_for(m, VALUE_DICT, 1 + EXECUTORCH_FLAG_COUNT);
    dict_set(m, result.dict, value_string(STR("descriptors")), descriptors);
    for (unsigned flag = 0; flag < EXECUTORCH_FLAG_COUNT; flag++) {
        dict_set(m, result.dict, value_string(str_from(executorch_flag_name(flag))),
                 value_bool((executorch_flags(reflection) >> flag & 1) != 0));
    }
    return result;
}

// A shader's code

static Value add_insertion(Machine *m, Insertion insertion) {
    Rendering *rendering = rendering_of(m);
    machine_reserve(m, 2 * sizeof insertion);
    size_t start = m->text.len;
    buf_printf(&m->text, MARK_START "%zu" MARK_END, rendering->insertions.count);
    VEC_PUSH(m->scratch, &rendering->insertions, insertion);
    return text_take(m, start);
}

static Value insert_items(Machine *m, const Call *call, CodeForm form) {
    Insertion insertion = {.form = form};
    const Shader *shader = find_shader(m, call, call->values[0]);
    VEC_PUSH(m->scratch, &insertion.shaders, shader);
    return add_insertion(m, insertion);
}

static Value run_code_words(Machine *m, const Call *call) {
    return insert_items(m, call, CODE_WORDS);
}

static Value run_code_bytes(Machine *m, const Call *call) {
    return insert_items(m, call, CODE_BYTES);
}

static bool embeds_fast(const Rendering *rendering) {
    return embedding_resolve(rendering->request->options.embedding) == EMBED_FAST;
}

static Value run_c_embed(Machine *m, const Call *call) {
    Rendering *rendering = rendering_of(m);
    Value given = call->values[0];
    bool is_one = given.kind == VALUE_DICT || given.kind == VALUE_STRING;
    const List *list =
        is_one ? &(List){.items = &given, .count = 1} : list_from(m, VALUE_TUPLE, given).list;
    Insertion insertion = {.form = CODE_C_ARRAYS};
    // The assembler's symbol is not local to its file, so it is named after what it holds.
    Hash contents = hash_str(str_from(rendering->file_name));
    for (size_t i = 0; i < list->count; i++) {
        const Shader *shader = find_shader(m, call, list->items[i]);
        Str key = hash_as_key(&shader->module_hash);
        if (map_get(&rendering->code_by_hash, key) == NULL) {
            map_put(m->scratch, &rendering->code_by_hash, key, "");
            VEC_PUSH(m->scratch, &insertion.shaders, shader);
            hash_add(&contents, shader->module_hash);
        }
    }
    char hex[HASH_HEX_SIZE];
    hash_to_hex(contents, hex);
    insertion.symbol = str_format(m->scratch, "spvgen_code_%s", hex);
    size_t offset = 0;
    for (size_t i = 0; i < insertion.shaders.count; i++) {
        const Shader *shader = insertion.shaders.items[i];
        const char *code = embeds_fast(rendering)
                               ? str_format(m->scratch, "(%s + %zu)", insertion.symbol, offset)
                               : str_format(m->scratch, "%s_%zu", insertion.symbol, i);
        map_put(m->scratch, &rendering->code_by_hash, hash_as_key(&shader->module_hash), code);
        offset += shader->module.count;
    }
    return add_insertion(m, insertion);
}

static Value run_c_code(Machine *m, const Call *call) {
    const Shader *shader = find_shader(m, call, call->values[0]);
    const char *code = map_get(&rendering_of(m)->code_by_hash, hash_as_key(&shader->module_hash));
    if (code == NULL) {
        machine_fail(m, "c_code() refers to '%s', which no c_embed() has defined yet",
                     shader->variant->name);
    }
    return value_string(str_from(code));
}

const Builtin render_functions[] = {
    {"c_string", run_c_string, BY_NAME_TOO, 1, {"text"}},
    {"c_identifier", run_c_identifier, BY_NAME_TOO, 1, {"text"}},
    {"glsl", run_glsl, BY_NAME_TOO, 1, {"shader"}},
    {"glsl_metadata", run_glsl_metadata, BY_NAME_TOO, 1, {"shader"}},
    {"code_words", run_code_words, BY_NAME_TOO, 1, {"shader"}},
    {"code_bytes", run_code_bytes, BY_NAME_TOO, 1, {"shader"}},
    {"c_embed", run_c_embed, BY_NAME_TOO, 1, {"shaders"}},
    {"c_code", run_c_code, BY_NAME_TOO, 1, {"shader"}},
    {0},
};

// Replacing the marks

// Plain words get an array for each module, since MSVC is slow with one large array.
static void add_c_arrays(Buf *out, const Insertion *insertion, bool is_fast, Arena *arena) {
    size_t count = insertion->shaders.count;
    Blob **blobs = ARENA_ARRAY(arena, Blob *, count);
    for (size_t i = 0; i < count; i++) {
        blobs[i] = ARENA_NEW(arena, Blob);
        blobs[i]->data = insertion->shaders.items[i]->module;
        if (!is_fast) {
            WordArray array = {EMBED_WORDS, str_format(arena, "%s_%zu", insertion->symbol, i),
                               true};
            c_add_words(out, &array, &blobs[i], 1);
        }
    }
    if (is_fast && count > 0) {
        buf_add_text(out, c_internal_macro);
        buf_add_text(out, BEGIN_C_LINKAGE);
        c_add_words(out, &(WordArray){EMBED_FAST, insertion->symbol, true}, blobs, count);
        buf_add_text(out, END_C_LINKAGE);
    }
}

static void add_code(Buf *out, const Rendering *rendering, const Insertion *insertion,
                     Arena *arena) {
    if (insertion->form == CODE_C_ARRAYS) {
        add_c_arrays(out, insertion, embeds_fast(rendering), arena);
        return;
    }
    Spirv module = insertion->shaders.items[0]->module;
    if (insertion->form == CODE_WORDS) {
        c_add_word_items(out, module);
    } else {
        c_add_bytes(out, (Str){(const char *)module.words, module.count * sizeof(uint32_t)});
    }
    out->len -= strlen(",\n");
}

bool render_insert_code(Buf *out, const Rendering *rendering, Str text, Arena *arena,
                        Diags *diags) {
    for (size_t start; (start = str_find(text, STR(MARK_START))) != STR_NOT_FOUND;) {
        buf_add(out, str_slice(text, 0, start));
        text = str_skip(text, start + strlen(MARK_START));
        size_t end = str_find(text, STR(MARK_END));
        int64_t number = -1;
        if (end == STR_NOT_FOUND ||
            chars_to_integer(str_slice(text, 0, end), 10, &number) != NUMBER_VALID ||
            (uint64_t)number >= rendering->insertions.count) {
            diag_error(diags, FILE_LOC(rendering->render->path),
                       "the result of code_words(), code_bytes() or c_embed() was cut or changed; "
                       "it can only be printed whole");
            return false;
        }
        add_code(out, rendering, &rendering->insertions.items[number], arena);
        if (out->len >> 20 >= MAX_INSERTED_MIB) {
            diag_error(diags, FILE_LOC(rendering->render->path),
                       "with the shaders' code, the file exceeds the size limit of %d MiB",
                       MAX_INSERTED_MIB);
            return false;
        }
        text = str_skip(text, end + strlen(MARK_END));
    }
    buf_add(out, text);
    return true;
}
