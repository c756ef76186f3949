// Comparing two manifests.
#ifndef SPVGEN_DIFF_CHANGES_H
#define SPVGEN_DIFF_CHANGES_H

#include "base/map.h"
#include "workspace/workspace.h"

// Reading a manifest back, as far as comparing two of them needs.

// A key of a shader's object. Values are kept as text that does not depend on the file's spacing.
typedef struct ManifestField {
    const char *key;
    StringList items; // a list's elements, an object's "key: value" pairs, or the one scalar
} ManifestField;

typedef struct ManifestShader {
    const char *name;
    const char *template_name;
    VEC(ManifestField) fields;
} ManifestShader;

typedef struct Manifest {
    VEC(ManifestShader *) shaders;
    Map by_name;
} Manifest;

// `path` is for diagnostics. The result does not point into `json`.
bool manifest_parse(Arena *arena, const char *path, Str json, Manifest *manifest, Diags *diags);
bool manifest_read(Arena *arena, const char *path, Manifest *manifest, Diags *diags);
// The one that a build of the compiled workspace would write.
bool manifest_of_workspace(Arena *arena, Workspace *workspace, Manifest *manifest);

const ManifestField *manifest_field(const ManifestShader *shader, const char *key); // or NULL
StringList manifest_items(const ManifestShader *shader, const char *key); // none if it is absent

// Which shaders two manifests disagree on.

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
