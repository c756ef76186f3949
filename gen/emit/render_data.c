// The shaders as a render template sees them. They are read back from the manifest's own text, so
// the two cannot differ. The reader trusts that text to be what base/json.h writes.
#include "emit/render.h"

#include <string.h>

typedef struct Reader {
    Machine *machine;
    const char *at;
} Reader;

static Value read_value(Reader *reader);

static char skip_separators(Reader *reader) {
    while (*reader->at == ' ' || *reader->at == ',' || *reader->at == ':' || *reader->at == '\n') {
        reader->at++;
    }
    return *reader->at;
}

// The writer uses \u only for single code points of the basic plane.
static void read_escape(Reader *reader) {
    static const char letters[] = "bfnrt";
    static const char meanings[] = "\b\f\n\r\t";
    Buf *text = &reader->machine->text;
    char letter = reader->at[1];
    reader->at += 2;
    if (letter == 'u') {
        int64_t code_point = 0;
        chars_to_integer((Str){reader->at, 4}, 16, &code_point);
        buf_add_code_point(text, (uint32_t)code_point);
        reader->at += 4;
    } else {
        const char *found = strchr(letters, letter);
        buf_add_char(text, (char)(found != NULL ? meanings[found - letters] : letter));
    }
}

static Str read_plain_text(Reader *reader) {
    const char *start = reader->at;
    while (*reader->at != '"' && *reader->at != '\\') {
        reader->at++;
    }
    return (Str){start, (size_t)(reader->at - start)};
}

static Value read_string(Reader *reader) {
    Machine *m = reader->machine;
    reader->at++;
    Value string = value_string(read_plain_text(reader));
    if (*reader->at == '\\') {
        size_t start = m->text.len;
        buf_add(&m->text, string.string);
        while (*reader->at == '\\') {
            read_escape(reader);
            buf_add(&m->text, read_plain_text(reader));
        }
        string = text_take(m, start);
    }
    reader->at++;
    return string;
}

static Value read_word(Reader *reader) {
    Str word = {reader->at, strcspn(reader->at, ",]}\n")};
    reader->at += word.len;
    Value number = value_int(0);
    if (word.ptr[0] == 'n' || word.ptr[0] == 't' || word.ptr[0] == 'f') {
        return word.ptr[0] == 'n' ? value_none() : value_bool(word.ptr[0] == 't');
    }
    // An unsigned 64-bit default that is too large for an integer becomes a float.
    if (chars_to_integer(word, 10, &number.integer) != NUMBER_VALID) {
        number.kind = VALUE_FLOAT;
        chars_to_float(word, &number.real);
    }
    return number;
}

static Value read_list(Reader *reader) {
    Value list = list_new(reader->machine, VALUE_LIST, 0);
    for (reader->at++; skip_separators(reader) != ']';) {
        list_push(reader->machine, list.list, read_value(reader));
    }
    reader->at++;
    return list;
}

static Value read_object(Reader *reader) {
    enum { USUAL_KEYS = 10 };
    Value dict = dict_new_for(reader->machine, VALUE_DICT, USUAL_KEYS);
    for (reader->at++; skip_separators(reader) != '}';) {
        Value key = read_string(reader);
        dict_set(reader->machine, dict.dict, key, read_value(reader));
    }
    reader->at++;
    return dict;
}

static Value read_value(Reader *reader) {
    switch (skip_separators(reader)) {
    case '"':
        return read_string(reader);
    case '[':
        return read_list(reader);
    case '{':
        return read_object(reader);
    default:
        return read_word(reader);
    }
}

Value render_entries(Machine *m, const EmitRequest *request, bool left_out) {
    Value entries = list_new(m, VALUE_LIST, request->shader_count);
    // The template is not charged for its data, however many shaders there are.
    size_t steps = m->steps;
    size_t allocated = m->allocated;
    for (size_t i = 0; i < request->shader_count; i++) {
        if ((request->shaders[i].missing_extension != NULL) == left_out) {
            Buf json = {0};
            emit_shader_json(&json, &request->shaders[i]);
            Reader reader = {m, buf_finish(&json, m->scratch).ptr};
            m->steps = m->allocated = 0;
            list_push(m, entries.list, read_value(&reader));
        }
    }
    m->steps = steps;
    m->allocated = allocated;
    return entries;
}
