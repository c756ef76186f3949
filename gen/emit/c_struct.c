// C structs with the layouts of GLSL blocks, and checks that the C compiler agrees.
#include "emit/c_header.h"
#include "emit/c_text.h"

#include <stdlib.h>
#include <string.h>

typedef struct CStruct {
    const char *name; // NULL if C cannot express it
    uint32_t size;
    uint32_t alignment;
} CStruct;

// A member as C declares it.
typedef struct CMember {
    const char *type;
    uint32_t alignment;
    uint64_t size;
    uint32_t lengths[MAX_LISTED_DIMENSIONS + 2]; // outermost first; a matrix adds two
    size_t length_count;
} CMember;

typedef struct Writer {
    CStructs *structs;
    const char *type;
    const Struct *others; // what the fields' types refer to
    uint64_t limit;       // at which it must end, or UINT32_MAX
    bool pads_end;        // with a member, even where C would pad it anyway
    Map names;
    Buf body;
    Buf checks;
    uint64_t end;
    uint32_t alignment;
} Writer;

static const char *scalar_type(spvgen_scalar scalar) {
    // C has no portable small floats, so they get their bits.
    static const char *const types[] = {"uint8_t",  "uint32_t", "int8_t",   "uint8_t",  "int16_t",
                                        "uint16_t", "int32_t",  "uint32_t", "int64_t",  "uint64_t",
                                        "uint16_t", "float",    "double",   "uint16_t", "uint8_t",
                                        "uint8_t",  "uint8_t"};
    return types[scalar];
}

// Compilers spell their own words __WORD__, or have these. Other names with two underscores
// compile.
static bool is_compilers_word(Str name) {
    static const char *const words[] = {
        "__alignof",  "__asm",     "__attribute", "__auto_type", "__bf16",     "__cdecl",
        "__complex",  "__const",   "__cplusplus", "__declspec",  "__decltype", "__fastcall",
        "__float128", "__fp16",    "__imag",      "__inline",    "__int8",     "__int16",
        "__int32",    "__int64",   "__int128",    "__null",      "__real",     "__restrict",
        "__signed",   "__stdcall", "__thread",    "__typeof",    "__volatile"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (str_is(name, words[i])) {
            return true;
        }
    }
    return (str_starts_with(name, "__") && str_ends_with(name, "__")) ||
           str_starts_with(name, "__builtin_") || str_starts_with(name, "__has_");
}

// A suffix would not help these names, so they get a prefix.
static bool has_reserved_start(Str name) {
    return name.len == 0 || (name.ptr[0] >= '0' && name.ptr[0] <= '9') || is_compilers_word(name) ||
           str_starts_with(name, "SPVGEN_CHECK_");
}

static const char *claim_name(Writer *writer, const char *wanted) {
    CStructs *structs = writer->structs;
    Buf name = {0};
    c_add_identifier(&name, wanted);
    if (has_reserved_start(buf_str(&name))) {
        name.len = 0;
        buf_add_char(&name, 'm');
        c_add_identifier(&name, wanted);
    }
    while (c_is_reserved(buf_str(&name)) || map_get(&writer->names, buf_str(&name)) != NULL) {
        buf_add_char(&name, '_');
    }
    Str claimed = buf_finish(&name, structs->scratch);
    map_put(structs->scratch, &writer->names, claimed, claimed.ptr);
    if (map_get(&structs->member_set, claimed) == NULL) {
        map_put(structs->scratch, &structs->member_set, claimed, claimed.ptr);
        VEC_PUSH(structs->scratch, &structs->member_names, claimed.ptr);
    }
    return claimed.ptr;
}

static CMember array_like(const StructField *field, const char *type, uint32_t alignment) {
    CMember member = {type, alignment, field->member.size, .length_count = field->dimension_count};
    memcpy(member.lengths, field->dimensions, sizeof field->dimensions);
    return member;
}

// Strides are made up by unused elements. Whatever does not fit that form is a plain run of its
// scalars, or of bytes.
static CMember numeric_member(const StructField *field) {
    const spvgen_member *glsl = &field->member;
    uint32_t unit = spvgen_scalar_size(glsl->scalar) != 0 ? spvgen_scalar_size(glsl->scalar) : 1;
    CMember member = array_like(field, scalar_type(glsl->scalar), unit);
    uint32_t inner_bytes = glsl->array_count != 0 ? glsl->array_stride : glsl->size;
    if (glsl->columns > 1) {
        member.lengths[member.length_count++] = glsl->row_major ? glsl->components : glsl->columns;
        inner_bytes = glsl->matrix_stride;
    }
    if (inner_bytes > unit) {
        member.lengths[member.length_count++] = inner_bytes / unit;
    }
    uint64_t total = unit;
    for (size_t i = 0; i < member.length_count; i++) {
        total = saturate(total * member.lengths[i]);
    }
    if (total != glsl->size) {
        member.lengths[0] = glsl->size / unit;
        member.length_count = 1;
        member.size -= glsl->size % unit;
    }
    return member;
}

// The scalar layout may put what follows into the padding of an array's last struct. Storing that
// struct would then overwrite it, so such an array is plain bytes.
static CMember member_for(const Writer *writer, const StructField *field, uint64_t limit) {
    const spvgen_member *glsl = &field->member;
    const CStruct *inner =
        field->type != NO_STRUCT
            ? map_get(&writer->structs->written, hash_as_key(&writer->others[field->type].hash))
            : NULL;
    if (inner != NULL && inner->name != NULL && glsl->offset % inner->alignment == 0) {
        CMember member = array_like(field, inner->name, inner->alignment);
        member.size = (uint64_t)inner->size * (glsl->array_count != 0 ? glsl->array_count : 1);
        if ((glsl->array_count == 0 || member.size == glsl->size) &&
            glsl->offset + member.size <= limit) {
            return member;
        }
    }
    StructField clipped = *field;
    if (limit > glsl->offset && limit - glsl->offset < glsl->size) {
        clipped.member.size = (uint32_t)(limit - glsl->offset);
    }
    return numeric_member(&clipped);
}

static void pad_to(Writer *writer, uint64_t offset, size_t number) {
    if (offset > writer->end) {
        const char *name =
            claim_name(writer, str_format(writer->structs->scratch, "padding%zu", number));
        buf_printf(&writer->body, "    uint8_t %s[%lu];\n", name,
                   (unsigned long)(offset - writer->end));
        writer->end = offset;
    }
}

static void add_member(Writer *writer, const spvgen_member *glsl, const CMember *member) {
    Buf *body = &writer->body;
    buf_printf(body, "    %s %s", member->type, glsl->name);
    for (size_t i = 0; i < member->length_count; i++) {
        buf_printf(body, "[%lu]", (unsigned long)member->lengths[i]);
    }
    buf_add_text(body, "; // ");
    print_member_type(body, glsl);
    buf_add_char(body, '\n');
    buf_printf(&writer->checks, "    SPVGEN_CHECK_OFFSET(%s, %s, %lu);\n", writer->type, glsl->name,
               (unsigned long)glsl->offset);
    writer->end = glsl->offset + member->size;
    writer->alignment =
        member->alignment > writer->alignment ? member->alignment : writer->alignment;
}

static int compare_offsets(const void *left, const void *right) {
    uint32_t a = ((const StructField *)left)->member.offset;
    uint32_t b = ((const StructField *)right)->member.offset;
    return a < b ? -1 : a > b;
}

// Sorts and renames the fields. False if they overlap or are misaligned.
static bool add_members(Writer *writer, StructField *fields, size_t count) {
    qsort(fields, count, sizeof *fields, compare_offsets);
    for (size_t i = 0; i < count; i++) {
        fields[i].member.name = claim_name(writer, fields[i].member.name);
    }
    for (size_t i = 0; i < count; i++) {
        const spvgen_member *glsl = &fields[i].member;
        uint64_t limit = i + 1 < count ? fields[i + 1].member.offset : writer->limit;
        CMember member = member_for(writer, &fields[i], limit);
        if (glsl->offset < writer->end || glsl->offset % member.alignment != 0 ||
            member.size == 0) {
            return false;
        }
        pad_to(writer, glsl->offset, i);
        add_member(writer, glsl, &member);
    }
    return true;
}

// Pads it to `size`, or further to its alignment. Where that would pass the limit, it is packed.
static const char *finish_struct(Writer *writer, bool is_sound, uint64_t size, size_t count) {
    enum { LARGEST_OBJECT = 1 << 30 }; // a 32-bit compiler refuses much more
    size = size > writer->end ? size : writer->end;
    bool is_packed = false;
    for (; writer->alignment > 1 && align_up(size, writer->alignment) > writer->limit;
         writer->alignment /= 2) {
        is_packed = true;
    }
    size = align_up(size, writer->alignment);
    if (writer->pads_end || align_up(writer->end, writer->alignment) < size) {
        pad_to(writer, size, count);
    }
    writer->end = size;
    is_sound = is_sound && size <= LARGEST_OBJECT;
    Buf *text = &writer->structs->text;
    if (is_sound && is_packed) {
        buf_printf(text, "\n#pragma pack(push, %u)", (unsigned)writer->alignment);
    }
    if (is_sound) {
        buf_printf(text,
                   "\ntypedef struct {\n%.*s} %s;\n%sstruct spvgen_check_%s {\n%.*s"
                   "    SPVGEN_CHECK_SIZE(%s, %lu);\n};\n",
                   STR_ARG(buf_str(&writer->body)), writer->type,
                   is_packed ? "#pragma pack(pop)\n" : "", writer->type,
                   STR_ARG(buf_str(&writer->checks)), writer->type, (unsigned long)size);
    }
    buf_free(&writer->body);
    buf_free(&writer->checks);
    return is_sound ? writer->type : NULL;
}

const char *c_structs_add(CStructs *structs, const Reflection *reflection, const Struct *described,
                          const char *name) {
    CStruct *written = map_get(&structs->written, hash_as_key(&described->hash));
    if (written != NULL) {
        return written->name;
    }
    Writer writer = {structs,
                     name,
                     reflection->structs.items,
                     described->is_packed ? described->size : UINT32_MAX,
                     .pads_end = true,
                     .alignment = 1};
    size_t count = described->field_count;
    bool is_sound = add_members(
        &writer, arena_copy(structs->scratch, described->fields, count * sizeof(StructField)),
        count);
    const char *type = finish_struct(&writer, is_sound, described->size, count);
    written = ARENA_NEW(structs->scratch, CStruct);
    *written = (CStruct){type, saturate(writer.end), writer.alignment};
    map_put(structs->scratch, &structs->written, hash_as_key(&described->hash), written);
    return written->name;
}

const char *c_structs_add_push_constants(CStructs *structs, const Reflection *reflection,
                                         const char *name) {
    const Members *members = &reflection->push_constants;
    StructField *fields = ARENA_ARRAY(structs->scratch, StructField, members->count);
    for (size_t i = 0; i < members->count; i++) {
        const spvgen_member *member = &members->items[i];
        fields[i] =
            (StructField){*member, NO_STRUCT, {member->array_count}, member->array_count != 0};
    }
    // Its size is the one to give Vulkan. A last member of padding would upset initialisers that
    // list them all.
    Writer writer = {structs, name, .limit = reflection->push_constant_size, .alignment = 1};
    bool is_sound = add_members(&writer, fields, members->count);
    return finish_struct(&writer, is_sound, reflection->push_constant_size, members->count);
}

// Whether common headers define it as a macro without parameters, so that a program that has
// included one could not name the member.
static bool is_often_a_macro(Arena *scratch, const char *name) {
    static const char names[] = " Above Always BUFSIZ Below Bool DELETE ERROR FALSE FAR HUGE I IN "
                                "INFINITY M_E M_PI NAN NEAR"
                                " None OPTIONAL OUT PAGE_SIZE Status Success TRUE complex far "
                                "hyper imaginary interface near"
                                " noreturn pascal small ";
    Str text = str_from(name);
    return strstr(names, str_format(scratch, " %s ", name)) != NULL ||
           str_ends_with(text, "_MAX") || str_ends_with(text, "_MIN") ||
           str_ends_with(text, "_WIDTH");
}

void c_structs_finish(CStructs *structs, Buf *out) {
    const StringList *names = &structs->member_names;
    if (names->count != 0) {
        buf_add_text(out, "\n// A macro may have the name of a member below.\n");
    }
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        bool is_renamed = is_often_a_macro(structs->scratch, name) &&
                          map_get(&structs->member_set,
                                  str_from(str_format(structs->scratch, "%s_", name))) == NULL;
        c_add_template(out,
                       is_renamed
                           ? "#pragma push_macro(\"@\")\n#ifdef @\n#undef @\n#define @ @_\n#endif\n"
                           : "#pragma push_macro(\"@\")\n#undef @\n",
                       name);
    }
    buf_add(out, buf_str(&structs->text));
    buf_add_text(out, names->count != 0 ? "\n" : "");
    for (size_t i = 0; i < names->count; i++) {
        c_add_template(out, "#pragma pop_macro(\"@\")\n", names->items[i]);
    }
    buf_free(&structs->text);
}
