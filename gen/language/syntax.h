// A parsed file: the syntax tree, with every name resolved to a slot.
#ifndef SPVGEN_LANGUAGE_SYNTAX_H
#define SPVGEN_LANGUAGE_SYNTAX_H

#include "base/diag.h"
#include "base/map.h"
#include "language/value.h"

// A position (`at`) holds a file's number above an offset in its text. The code being run is file
// 0, and the preludes follow in order.
enum { POSITION_OFFSET_BITS = 26, MAX_PRELUDES = 63 };

static inline uint32_t position_file(uint32_t at) {
    return at >> POSITION_OFFSET_BITS;
}

static inline uint32_t position_offset(uint32_t at) {
    return at & ((UINT32_C(1) << POSITION_OFFSET_BITS) - 1);
}

// The comments list each kind's children.
typedef enum NodeKind {
    // Expressions
    NODE_CONSTANT,
    NODE_NAME, // becomes one of the next two
    NODE_GLOBAL,
    NODE_LOCAL,
    NODE_LIST,          // items
    NODE_TUPLE,         // items
    NODE_SET,           // items
    NODE_DICT,          // a tuple for each key and value, or a star
    NODE_COMPREHENSION, // element, clauses
    NODE_CONCATENATION, // the pieces of an f-string
    NODE_FIELD,         // value, format specification
    NODE_UNARY,         // operand
    NODE_BINARY,        // left, right
    NODE_COMPARISON,    // first operand, steps
    NODE_NOT,           // operand
    NODE_AND,           // operands
    NODE_OR,            // operands
    NODE_CONDITIONAL,   // condition, value if true, value if false
    NODE_INDEX,         // container, index
    NODE_SLICE,         // container, start, stop, any step
    NODE_ATTRIBUTE,     // object
    NODE_CALL,          // function, positional arguments, keyword arguments
    NODE_FUNCTION,      // parameters, body (a block, or a lambda's expression)
    NODE_NAMED,         // value and target of `target := value`
    NODE_MODULE,
    NODE_DEFERRED_ERROR, // matters only if it is reached; `name` is the message

    // Parts of expressions
    NODE_COMPARISON_STEP, // right operand
    NODE_CLAUSE,          // target, iterable, conditions
    NODE_STAR,            // iterable to spread
    NODE_KEYWORD,         // value; a dict to spread if `name` is empty
    NODE_PARAMETER,       // default, if any

    // Statements; an expression is one too
    NODE_BLOCK,            // statements
    NODE_TEXT,             // whole lines without substitutions
    NODE_LINE,             // the pieces of a line with substitutions
    NODE_IF,               // condition and block for each branch, then any else block
    NODE_FOR,              // target, iterable, block, any else block
    NODE_WHILE,            // condition, block, any else block
    NODE_ASSIGN,           // value, targets
    NODE_AUGMENTED_ASSIGN, // target, value
    NODE_RETURN,           // value
    NODE_RAISE,            // any exception, any cause
    NODE_TRY,              // block, except clauses, any else block
    NODE_EXCEPT,           // any types, any name, block
    NODE_FINALLY,          // block, the block that always follows it
    NODE_DELETE,           // target
    NODE_ANNOTATED,        // the name of `name: type`, which only makes it local
    NODE_DECLARE_NONLOCAL,
    NODE_ASSERT,         // condition, any message
    NODE_DECLARE_GLOBAL, // `global name`
    NODE_BREAK,
    NODE_CONTINUE,
} NodeKind;

// A function's or comprehension's variables. A function's parameters come first: those that take
// one argument each, then any *rest, then any **keywords.
typedef struct Scope {
    Str name;
    VEC(Str) variables;
    size_t positional_only_count;
    size_t positional_count; // the parameters after these are keyword-only
    bool gathers_rest;
    bool gathers_keywords;
    bool is_top_level_def;
} Scope;

typedef struct Node {
    NodeKind kind;
    uint32_t at;
    uint32_t height;
    VEC(struct Node *) children;
    Str name; // of a variable, attribute, keyword or module; the source text of an assert
    union {
        Value constant;
        Operator operation;
        char conversion; // 'r', 's' or 0
        uint32_t line;
        struct {
            uint32_t slot;
            uint32_t frames_up;
        } variable;
        struct {
            Scope *scope;
            ValueKind result; // of a comprehension
        };
        struct {
            Str text;
            const uint32_t *lines; // the source line of each LF
            size_t line_count;
        } run;
    };
} Node;

typedef struct Global {
    Str name;
    uint32_t slot;
    const Builtin *builtin; // what the name means when nothing else defines it, or NULL
} Global;

typedef struct Program {
    Str text;
    const char *subject; // what messages call it, such as "the template"
    Loc start;           // where `text` begins
    // For text that is not as its author wrote it; may be NULL.
    Loc (*locate)(const struct Program *program, uint32_t offset);

    const Node *body;
    VEC(const Global *) globals;
    Map globals_by_name;
} Program;

Loc program_locate(const Program *program, uint32_t at);

static inline Node *child(const Node *node, size_t index) {
    return node->children.items[index];
}

static inline Node *last_child(const Node *node) {
    return node->children.items[node->children.count - 1];
}

#endif
