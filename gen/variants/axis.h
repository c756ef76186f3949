// The axes of generate_variant_forall.
#ifndef SPVGEN_VARIANTS_AXIS_H
#define SPVGEN_VARIANTS_AXIS_H

#include "variants/node.h"

// One VALUE item or combo, or all the integers of a RANGE item that has any.
typedef struct Choice {
    Loc loc;
    bool is_range;
    const Datum *values; // otherwise, one for each of the axis's names
    int64_t first;       // of a range
    size_t count;        // 1 unless a range; capped just above VARIANTS_MAX_COUNT
    Str suffix;          // for a range, what precedes the number
} Choice;

typedef struct Axis {
    const YamlNode *key;
    bool is_combination;
    const YamlNode *names; // the parameters that it sets
    size_t name_count;
    VEC(Choice) choices;
    const Choice *ambiguous_dtype; // a VALUE of int or uint, which is a fault only when in use
    const YamlNode *empty_range;   // likewise
} Axis;

typedef struct Axes {
    bool present; // generate_variant_forall is there and not null
    Axis *items;
    size_t count;
    Map keys;
} Axes;

bool axes_read(const YamlReader *reader, Field forall, Axes *axes);

#endif
