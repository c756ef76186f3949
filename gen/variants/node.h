// A parsed YAML document. Scalars stay text until someone asks for a value, because names are
// taken as written: a parameter called ON is not a boolean.
#ifndef SPVGEN_VARIANTS_NODE_H
#define SPVGEN_VARIANTS_NODE_H

#include "base/diag.h"
#include "base/map.h"
#include "language/datum.h"

typedef enum NodeKind {
    NODE_PLAIN, // a scalar whose spelling decides its type
    NODE_STRING,
    NODE_INT,
    NODE_FLOAT,
    NODE_LIST,
    NODE_TUPLE,
    NODE_MAPPING,
} NodeKind;

typedef struct Node {
    NodeKind kind;
    Loc loc;
    Str text;                    // of a scalar; NUL-terminated
    const struct Node *children; // a mapping alternates keys and values
    size_t count;
} Node;

typedef struct Reader {
    Arena *arena;   // for text and values, which the variants keep
    Arena *scratch; // for nodes and tables, which go when the file is done
    Diags *diags;
} Reader;

// A file without a document gives a null scalar.
bool document_parse(const Reader *reader, const char *path, Str text, Node *root);

// A key and its value. Both are NULL when the key is absent.
typedef struct Field {
    const Node *key;
    const Node *value;
} Field;

bool node_is_scalar(const Node *node);
bool node_is_null(const Node *node);
bool node_value(const Reader *reader, const Node *node, Datum *value);

// Each of these reports a node of another shape. `what` names it for the message.

bool node_expect_name(const Reader *reader, const Node *node);
bool node_expect_list(const Reader *reader, Field field, const char *what);
// Checks that the keys are distinct names, and indexes them: the value follows each key's Node.
bool node_expect_mapping(const Reader *reader, Field field, const char *what, Map *keys);
// A mapping with no keys but the NULL-terminated `names`; fills in one Field for each.
bool node_read_fields(const Reader *reader, Field field, const char *what, const char *const *names,
                      Field *fields);

#endif
