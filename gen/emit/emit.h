// Turning compiled shaders into the files that a build links.
#ifndef SPVGEN_EMIT_EMIT_H
#define SPVGEN_EMIT_EMIT_H

#include "cache/cache.h"
#include "emit/options.h"
#include "reflect/reflect.h"
#include "spirv/instruction.h"
#include "variants/variants.h"

typedef struct Shader {
    const Variant *variant;
    const char *missing_extension; // why an optional variant was left out; the rest is then unset
    Spirv module;                  // as shipped
    Hash module_hash;
    const Reflection *reflection;
    const Metadata *metadata;
    const Expansion *expansion;
} Shader;

typedef VEC(const Shader *) ShaderList;

// A shader or a header, as GLSL.
typedef struct ExpandedFile {
    const char *name;
    Str text;
} ExpandedFile;

// A template of --render.
typedef struct Render {
    const char *path;
    const char *file_name;     // of what it writes, unless it has `each`
    const Interpolation *each; // gives each shader's file its name; may be NULL
    Loc each_loc;
    const Template *parsed;
    Environment environment;
} Render;
typedef VEC(Render) Renders;

// `content` need not outlive the call. Thread-safe; the receiver reports its own failures.
typedef void EmitWrite(void *context, const char *file_name, Str content);

// Takes a file as written if it is there already, with content of that hash. Thread-safe.
typedef bool EmitKeep(void *context, const char *file_name, Hash content);

typedef struct EmitRequest {
    EmitOptions options;
    const Shader *shaders; // in the format's order
    size_t shader_count;
    const ExpandedFile *files;
    size_t file_count;
    Renders renders;
    Buf *printed; // gets what they print()
    Cache *cache; // for packs, pieces of the manifest and the hashes of files; may be NULL
    unsigned jobs;
    EmitWrite *write;
    void *write_context;
    EmitKeep *keep; // with the same context; may be NULL
    Hash program;   // identifies this executable in the cache's keys; set it with `keep`
} EmitRequest;

// Whether the registry can have the name that the options give it.
bool emit_check_name(const EmitOptions *options, Diags *diags);
// Fills in all but the environment and `each`, which come first. `text` must outlive the result.
bool render_parse(Arena *arena, const char *path, Str text, Render *render, Diags *diags);

// No such file exists, so whatever depends on it is always out of date.
#define DEPFILE_ALWAYS ".spvgen-always"
// A Makefile rule. If the syntax cannot hold an input, the target is always out of date; if it
// cannot hold the target, this fails.
bool emit_depfile(Buf *out, const char *target, const StringList *inputs, Diags *diags);

// The shader's object in the manifest, on one line.
void emit_shader_json(Buf *out, const Shader *shader);
// The shader as a generated registry would hold it. It points into `shader`'s module.
const spvgen_shader *emit_shader_in_memory(Arena *arena, const Shader *shader);

#endif
