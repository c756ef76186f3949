// A parsed YAML document. Scalars stay text until someone asks for a value, because names are
// taken as written: a parameter called ON is not a boolean.
#ifndef SPVGEN_VARIANTS_YAML_H
#define SPVGEN_VARIANTS_YAML_H

#include "base/diag.h"
#include "base/map.h"
#include "language/datum.h"

typedef enum YamlKind {
    YAML_KIND_PLAIN, // a scalar whose spelling decides its type
    YAML_KIND_STRING,
    YAML_KIND_INT,
    YAML_KIND_FLOAT,
    YAML_KIND_LIST,
    YAML_KIND_TUPLE,
    YAML_KIND_MAPPING,
} YamlKind;

typedef struct YamlNode {
    YamlKind kind;
    bool is_block; // a scalar under | or >
    Loc loc;
    Loc text_start;                  // of a scalar: past its quote, or on the line below its | or >
    Str text;                        // of a scalar; NUL-terminated
    const struct YamlNode *children; // a mapping alternates keys and values
    size_t count;
} YamlNode;

typedef struct YamlReader {
    Arena *arena;   // for text and values, which the variants keep
    Arena *scratch; // for nodes and tables, which go when the file is done
    Diags *diags;
    bool is_project_file; // which may have << and ${...}
} YamlReader;

// A file without a document gives a null scalar.
bool document_parse(const YamlReader *reader, const char *path, Str text, YamlNode *root);

// A key and its value. Both are NULL when the key is absent.
typedef struct Field {
    const YamlNode *key;
    const YamlNode *value;
} Field;

bool node_is_scalar(const YamlNode *node);
bool node_is_null(const YamlNode *node);
bool node_is_merge_key(const YamlNode *node); // <<
// The mapping with the entries of those under its << keys, unless it has the same keys itself.
bool node_merge(const YamlReader *reader, const YamlNode *mapping, YamlNode *merged);
bool node_value(const YamlReader *reader, const YamlNode *node, Datum *value);

// Each of these reports a node of another shape. `what` names it for the message.

bool node_expect_name(const YamlReader *reader, const YamlNode *node);
bool node_expect_list(const YamlReader *reader, Field field, const char *what);
// Checks that the keys are distinct names, and indexes them: the value follows each key's YamlNode.
bool node_expect_mapping(const YamlReader *reader, Field field, const char *what, Map *keys);
// A mapping with no keys but the NULL-terminated `names`; fills in one Field for each.
bool node_read_fields(const YamlReader *reader, Field field, const char *what,
                      const char *const *names, Field *fields);

#endif
