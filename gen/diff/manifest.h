// Reading a manifest back, as far as comparing two of them needs.
#ifndef SPVGEN_DIFF_MANIFEST_H
#define SPVGEN_DIFF_MANIFEST_H

#include "base/map.h"
#include "workspace/workspace.h"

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

#endif
