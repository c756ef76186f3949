// Which shaders two manifests disagree on.
#ifndef SPVGEN_DIFF_CHANGES_H
#define SPVGEN_DIFF_CHANGES_H

#include "diff/manifest.h"

typedef enum Side { BEFORE, AFTER } Side;

// In bytes, on each side. A shader that a side lacks counts as 0 there.
typedef struct Sizes {
    uint64_t code[2];
    uint64_t shared_memory[2];
} Sizes;

typedef struct Change {
    const char *name;
    const char *template_name;
    const ManifestShader *sides[2]; // one is NULL for a shader that was added or removed
    Sizes sizes;
    bool of_code;
    bool of_interface;
    StringList keys; // those that differ, but for the code's hash
} Change;
typedef VEC(const Change *) ChangeList;

typedef struct TemplateChanges {
    const char *name;
    ChangeList changes;
    size_t unchanged;
    Sizes sizes; // of the changed variants: the sum of their code, and their largest shared memory
} TemplateChanges;

typedef struct Changes {
    ChangeList removed, added, changed;
    size_t interfaces_changed;
    size_t unchanged;
    VEC(TemplateChanges *) templates; // those with a change, by name
    uint64_t all_code[2];             // of every shader, changed or not
} Changes;

Changes changes_between(Arena *arena, const Manifest *before, const Manifest *after);

static inline bool changes_exist(const Changes *changes) {
    return changes->templates.count > 0;
}

// Whether a difference in this key of the manifest matters to a program that uses the shader.
bool key_is_interface(const char *key);
// "added", "removed", "code", "interface" or "code and interface"
const char *change_kind(const Change *change);

#endif
