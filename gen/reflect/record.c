// A description as bytes, for the workspace to keep. One walk serves both directions, so that
// writing and reading cannot drift apart. Only the program that wrote a record reads it.
#include "reflect/reflect.h"

typedef struct Walk {
    Buf *out; // NULL when reading
    Arena *arena;
    Str rest;
    bool damaged;
} Walk;

static void bytes(Walk *walk, void *data, size_t size) {
    if (walk->out != NULL) {
        buf_add_bytes(walk->out, data, size);
    } else if (size <= walk->rest.len) {
        memcpy(data, walk->rest.ptr, size);
        walk->rest = (Str){walk->rest.ptr + size, walk->rest.len - size};
    } else {
        walk->damaged = true;
    }
}

#define VALUE(walk, value) bytes(walk, &(value), sizeof(value))
// Adjacent fields that hold no pointer and have no padding between them.
#define VALUES(walk, first, last) \
    bytes(walk, &(first), (size_t)((char *)(&(last) + 1) - (char *)&(first)))

// Returns what was written or read.
static size_t count(Walk *walk, size_t written) {
    uint32_t number = (uint32_t)written;
    VALUE(walk, number);
    walk->damaged |= walk->out == NULL && number > walk->rest.len;
    return walk->damaged ? 0 : number;
}

static void text(Walk *walk, const char **field) {
    size_t size = count(walk, walk->out != NULL && *field != NULL ? strlen(*field) + 1 : 0);
    if (size != 0 && walk->out != NULL) {
        buf_add_bytes(walk->out, *field, size);
    } else if (size != 0) {
        *field = walk->rest.ptr;
        walk->rest = (Str){walk->rest.ptr + size, walk->rest.len - size};
    }
}

// `field` is the address of a pointer to `length` items, which reading allocates. Returns them.
static void *array(Walk *walk, void *field, size_t length, size_t item_size) {
    void *items;
    if (walk->out == NULL) {
        items = length != 0 ? arena_alloc_array(walk->arena, length, item_size) : NULL;
        memcpy(field, &items, sizeof items);
    }
    memcpy(&items, field, sizeof items);
    return items;
}

// Visits each item of a counted array, of a VEC, or what a pointer that may be NULL points to.
#define EACH_OF(walk, Type, pointer, length, visit)                    \
    do {                                                               \
        size_t total = (length);                                       \
        void *all = array(walk, &(pointer), total, sizeof(Type));      \
        for (size_t index = 0; index < total; index++) {               \
            visit(walk, (void *)((char *)all + index * sizeof(Type))); \
        }                                                              \
    } while (0)
#define EACH(walk, Type, vec, visit) \
    EACH_OF(walk, Type, (vec).items, vec_length(walk, &(vec).count, &(vec).capacity), visit)
#define IF_SET(walk, Type, pointer, length, visit) \
    EACH_OF(walk, Type, pointer, count(walk, (pointer) != NULL ? (length) : 0), visit)

static size_t vec_length(Walk *walk, size_t *length, size_t *capacity) {
    size_t number = count(walk, *length);
    if (walk->out == NULL) {
        *length = *capacity = number;
    }
    return number;
}

static void member(Walk *walk, spvgen_member *it) {
    text(walk, &it->name);
    VALUES(walk, it->scalar, it->size);
}

static void variable(Walk *walk, spvgen_variable *it) {
    text(walk, &it->name);
    VALUES(walk, it->location, it->flags);
}

static void binding_info(Walk *walk, spvgen_binding *it) {
    text(walk, &it->name);
    VALUES(walk, it->set, it->member_count);
}

static void binding(Walk *walk, Binding *it) {
    binding_info(walk, &it->info);
    VALUE(walk, it->properties);
    EACH_OF(walk, spvgen_member, it->members, it->info.member_count, member);
    EACH(walk, spvgen_member, it->storage_members, member);
}

static void conflicting(Walk *walk, Conflicting *it) {
    binding_info(walk, &it->info);
    text(walk, &it->declared_name);
}

static void spec_constant(Walk *walk, spvgen_spec_constant *it) {
    text(walk, &it->name);
    VALUES(walk, it->id, it->scalar);
    VALUE(walk, it->default_bits);
}

static void spec_clash(Walk *walk, SpecClash *it) {
    spec_constant(walk, &it->listed);
    spec_constant(walk, &it->other);
}

static void named_number(Walk *walk, NamedNumber *it) {
    text(walk, &it->name);
    VALUES(walk, it->kind, it->value);
}

static void struct_field(Walk *walk, StructField *it) {
    member(walk, &it->member);
    VALUES(walk, it->type, it->dimension_count);
}

static void structure(Walk *walk, Struct *it) {
    text(walk, &it->name);
    VALUES(walk, it->field_count, it->size);
    VALUE(walk, it->is_packed);
    VALUE(walk, it->hash);
    EACH_OF(walk, StructField, it->fields, it->field_count, struct_field);
}

static void holder(Walk *walk, Holder *it) {
    text(walk, &it->path);
    VALUE(walk, it->type);
}

static void extension(Walk *walk, spvgen_extension *it) {
    text(walk, &it->name);
    VALUE(walk, it->core_version);
}

static void reflection(Walk *walk, Reflection *it) {
    VALUE(walk, it->stage);
    text(walk, &it->entry_point);
    EACH(walk, spvgen_variable, it->inputs, variable);
    EACH(walk, spvgen_variable, it->outputs, variable);
    EACH(walk, Binding, it->bindings, binding);
    IF_SET(walk, Conflicting, it->conflict, 2, conflicting);
    IF_SET(walk, Conflicting, it->unused_conflict, 2, conflicting);
    EACH(walk, spvgen_member, it->push_constants, member);
    VALUES(walk, it->push_constant_size, it->payload_type);
    EACH(walk, spvgen_spec_constant, it->spec_constants, spec_constant);
    EACH(walk, SpecClash, it->spec_clashes, spec_clash);
    EACH(walk, NamedNumber, it->numbers, named_number);
    EACH(walk, Struct, it->structs, structure);
    EACH(walk, Holder, it->holders, holder);
    VALUE(walk, it->names_hash);
    VALUES(walk, it->vulkan_version, it->subgroup_operations);
    VALUE(walk, it->features);
    EACH(walk, spvgen_extension, it->extensions, extension);
    EACH(walk, const char *, it->other_needs, text);
    EACH(walk, const char *, it->needs, text);
    VALUE(walk, it->hash);
}

static void metadata(Walk *walk, Metadata *it) {
    VALUES(walk, it->tile_size, it->subgroup_size);
    text(walk, &it->operation);
    EACH(walk, const char *, it->dispatch_keys, text);
}

static void both(Walk *walk, const Reflection **described, const Metadata **comments) {
    IF_SET(walk, Reflection, *described, 1, reflection);
    IF_SET(walk, Metadata, *comments, 1, metadata);
}

void reflect_write(Buf *record, const Reflection *described, const Metadata *comments) {
    Buf out = {0};
    both(&(Walk){.out = &out}, &described, &comments);
    record_add_str(record, buf_str(&out));
    buf_free(&out);
}

Hash reflect_hash(const Reflection *described, const Metadata *comments) {
    Buf out = {0};
    both(&(Walk){.out = &out}, &described, &comments);
    Hash hash = hash_str(buf_str(&out));
    buf_free(&out);
    return hash;
}

bool reflect_read(Arena *arena, RecordReader *reader, const Reflection **described,
                  const Metadata **comments) {
    Walk walk = {.arena = arena, .rest = record_read_str(reader)};
    *described = NULL;
    *comments = NULL;
    both(&walk, described, comments);
    return !reader->damaged && !walk.damaged && walk.rest.len == 0;
}
