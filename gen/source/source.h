// Decoding text, and the little that must be known about a source before it is expanded or
// compiled. Nothing after decoding sees a BOM, UTF-16 or a CR.
#ifndef SPVGEN_SOURCE_SOURCE_H
#define SPVGEN_SOURCE_SOURCE_H

#include "base/diag.h"
#include "base/map.h"

#include <spvgen/registry.h>

enum { SOURCE_MAX_MIB = 16, SOURCE_MAX_BYTES = SOURCE_MAX_MIB << 20 }; // of one file, as stored

#define NO_BREAK_SPACE "\xC2\xA0" // comes with text that was copied from a web page

// `text` is NUL-terminated if `bytes` is, and may point into it. `path` is for diagnostics.
bool source_decode(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags);
// The same for plain GLSL, which need not be UTF-8: a comment may be in any legacy encoding.
bool source_decode_plain(Arena *arena, const char *path, Str bytes, Str *text, Diags *diags);
bool source_is_utf8(Str text);
bool source_check_utf8(const char *path, Str text, Diags *diags);
bool source_refuse_size(const char *path, Diags *diags); // always false

// The place of a byte of decoded text.
Loc source_locate(const char *path, Str text, size_t offset);

// For decoded GLSL, with or without the template language.

bool source_has_version(Str text);
bool source_has_main(Str text);
// Whether it has ${ or a line that starts with $. A $ elsewhere, as in a comment's $Id$, is text.
bool source_has_template_syntax(Str text);
// The stage that #pragma shader_stage names, or SPVGEN_STAGE_COUNT. Of several, compute wins.
spvgen_stage source_pragma_stage(Str text);
// Whether text without #version has words that only HLSL and Slang have.
bool source_looks_like_hlsl(Str text);
// Warns ("backslash-space") of blanks after a backslash that was meant to continue its line.
void source_check_continuations(const char *path, Str text, Diags *diags);

// What a file's name tells.

// The stage of x.frag or x.frag.glsl, or SPVGEN_STAGE_COUNT.
spvgen_stage source_stage_of_name(const char *path);
bool source_is_spirv(const char *path);
bool source_is_hlsl_or_slang(const char *path);
// A shader's name, from its path: without a last .glsl or .spv, and with _ for each run of
// characters that C does not allow.
char *source_name_from_path(Arena *arena, const char *path);
// The same, but with the whole extension, which keeps it apart from the names of shaders.
char *source_header_name(Arena *arena, const char *path);
// A NUL-terminated copy with ASCII letters in lower case, for comparing file names.
Str source_fold_case(Arena *arena, Str name);

// Advice that several messages give.
#define SOURCE_HLSL_ADVICE                                                                        \
    "spvgen compiles only GLSL; compile HLSL with dxc or Slang with slangc, and give spvgen the " \
    ".spv files"

#endif
