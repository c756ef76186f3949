// The functions of registry.h trust their tables, so those that come from a file are walked first.
#include "check_records.h"

#include <stdlib.h>

// What one number of a record is. Each kind from FIRST_REFERENCE on is the offset of a record.
typedef enum Kind {
    END,
    NUMBER,
    STRING,
    STRING_OR_NULL,

    FIRST_REFERENCE,
    SHADER = FIRST_REFERENCE,
    DETAILS,
    SIZES,
    NEEDS,
    BINDINGS,
    BINDING,
    BINDING_TYPE,
    MEMBERS,
    MEMBER,
    MEMBER_TYPE,
    CONSTANTS,
    CONSTANT,
    EXTENSIONS,
    EXTENSION,
    VARIABLES,
    VARIABLE,
    STRINGS,
    NUMBERS,
    NUMBER_LISTS,
    KIND_COUNT
} Kind;

static const Kind shader_fields[] = {
    [SPVGEN_FIELD_TEMPLATE] = STRING,
    [SPVGEN_FIELD_MISSING_EXTENSION] = STRING_OR_NULL,
    [SPVGEN_FIELD_BINDINGS] = BINDINGS,
    [SPVGEN_FIELD_PUSH_CONSTANTS] = MEMBERS,
    [SPVGEN_FIELD_SPEC_CONSTANTS] = CONSTANTS,
    [SPVGEN_FIELD_EXTENSIONS] = EXTENSIONS,
    [SPVGEN_FIELD_UNUSED] = NUMBER,
    [SPVGEN_FIELD_DISPATCH_KEYS] = STRINGS,
    [SPVGEN_FIELD_SIZES] = SIZES,
    [SPVGEN_FIELD_NEEDS] = NEEDS,
    DETAILS,
    END,
};

static const Kind details[] = {
    [SPVGEN_DETAIL_NEEDS] = STRINGS,
    [SPVGEN_DETAIL_BINDING_PROPERTIES] = NUMBER_LISTS,
    [SPVGEN_DETAIL_STAGE] = NUMBER,
    [SPVGEN_DETAIL_INPUTS] = VARIABLES,
    [SPVGEN_DETAIL_OUTPUTS] = VARIABLES,
    [SPVGEN_DETAIL_ENTRY_POINT] = STRING_OR_NULL,
    [SPVGEN_DETAIL_PAYLOAD_SIZE] = NUMBER,
    [SPVGEN_DETAIL_PAYLOAD_TYPE] = NUMBER,
    END,
};

// Lists of plain numbers may grow freely. Anything else that the tables gain stops the build here.
_Static_assert(SPVGEN_NEWEST_FORMAT == 2, "describe the new format's records in this file");
_Static_assert(sizeof shader_fields == (SPVGEN_FIELD_COUNT + 2) * sizeof(Kind),
               "add the new field to shader_fields");
_Static_assert(sizeof details == (SPVGEN_DETAIL_COUNT + 1) * sizeof(Kind),
               "add the new detail to details");

// A record is its `fields`. A list is a count and that many items: its `fields`, and then `rest`.
typedef struct Shape {
    const Kind *fields;
    Kind rest;            // END unless it is a list
    uint32_t least_count; // of a list
} Shape;

#define RECORD(...) \
    { (const Kind[]){__VA_ARGS__, END}, END, 0 }
#define LIST(item) \
    { (const Kind[]){END}, item, 0 }
#define THREE_NUMBERS NUMBER, NUMBER, NUMBER

static const Shape shapes[KIND_COUNT] = {
    [SHADER] = {shader_fields, NUMBER, SPVGEN_FIELD_COUNT + 1},
    [DETAILS] = {details, NUMBER, 0},
    [SIZES] = RECORD(THREE_NUMBERS, THREE_NUMBERS, THREE_NUMBERS, THREE_NUMBERS, STRING_OR_NULL),
    [NEEDS] = RECORD(THREE_NUMBERS),
    [BINDINGS] = LIST(BINDING),
    [BINDING] = RECORD(MEMBERS, STRING, NUMBER, NUMBER, BINDING_TYPE),
    [BINDING_TYPE] = RECORD(THREE_NUMBERS, THREE_NUMBERS, THREE_NUMBERS, NUMBER),
    [MEMBERS] = LIST(MEMBER),
    [MEMBER] = RECORD(STRING, NUMBER, MEMBER_TYPE),
    [MEMBER_TYPE] = RECORD(THREE_NUMBERS, THREE_NUMBERS, NUMBER, NUMBER),
    [CONSTANTS] = LIST(CONSTANT),
    [CONSTANT] = RECORD(STRING, THREE_NUMBERS),
    [EXTENSIONS] = LIST(EXTENSION),
    [EXTENSION] = RECORD(STRING, NUMBER),
    [VARIABLES] = LIST(VARIABLE),
    [VARIABLE] = RECORD(STRING, NUMBERS),
    [STRINGS] = LIST(STRING),
    [NUMBERS] = LIST(NUMBER),
    [NUMBER_LISTS] = LIST(NUMBERS),
};

typedef struct Walk {
    const unsigned char *records;
    size_t records_size, strings_size;
    uint32_t *checked; // for each offset, a bit for each kind; shaders share most of their records
} Walk;

_Static_assert(KIND_COUNT <= 32, "Walk.checked has a bit for each kind");

static bool read_number(const Walk *walk, size_t *at, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < 64 && *at < walk->records_size; shift += 7) {
        unsigned byte = walk->records[(*at)++];
        *number |= (uint64_t)(byte & 0x7FU) << shift;
        if (byte < 0x80U) {
            return true;
        }
    }
    return false;
}

// No shape contains itself, so this goes only a few calls deep.
static bool check(const Walk *walk, Kind kind, uint64_t number) {
    if (kind < FIRST_REFERENCE) {
        return kind == NUMBER || (number < walk->strings_size && (number != 0 || kind != STRING));
    }
    if (number >= walk->records_size) {
        return false;
    }
    size_t at = (size_t)number;
    if ((walk->checked[at] >> kind & 1) != 0) {
        return true;
    }
    walk->checked[at] |= UINT32_C(1) << kind;
    const Shape *shape = &shapes[kind];
    uint64_t count = UINT64_MAX;
    if (shape->rest != END && (!read_number(walk, &at, &count) || count < shape->least_count)) {
        return false;
    }
    for (const Kind *field = shape->fields; count > 0; count--) {
        Kind item = *field != END ? *field++ : shape->rest;
        if (item == END) {
            break;
        }
        if (!read_number(walk, &at, &number) || !check(walk, item, number)) {
            return false;
        }
    }
    return true;
}

spvgen_load_result spvk_check_records(const spvgen_registry *registry, size_t records_size,
                                      size_t strings_size) {
    const Walk walk = {registry->shaders[0].tables->records, records_size, strings_size,
                       calloc(records_size + 1, sizeof(uint32_t))};
    if (walk.checked == NULL) {
        return SPVGEN_LOAD_OUT_OF_MEMORY;
    }
    bool valid = records_size > 0 && walk.records[0] == 0; // what is missing reads as this list
    for (size_t i = 0; valid && i < registry->shader_count; i++) {
        valid = check(&walk, SHADER, registry->shaders[i].record);
    }
    free(walk.checked);
    return valid ? SPVGEN_LOAD_OK : SPVGEN_LOAD_DAMAGED;
}
