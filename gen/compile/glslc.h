// The second way to compile: an external glslc.
#ifndef SPVGEN_COMPILE_GLSLC_H
#define SPVGEN_COMPILE_GLSLC_H

#include "compile/compiler.h"

// What tells one compiler from another: hashes of the bytes of all its parts.
typedef struct Identity {
    Hash hash;
    bool has_digest; // set it first; the digest is slow to take, and only other machines need it
    Digest digest;
} Identity;

static inline void identity_add(Identity *identity, Str part) {
    hash_add_str(&identity->hash, part);
    if (identity->has_digest) {
        digest_add(&identity->digest, part);
    }
}

typedef struct Glslc {
    const char *path;      // absolute
    const char *validator; // the spirv-val beside it, or NULL
    unsigned release;      // as compiler_release()
    Identity identity;
} Glslc;

// The file name of each of the compiler's shared libraries contains one of these.
extern const char *const compiler_library_names[3];

// Gives its path, or NULL if it cannot be run. Much quicker than glslc_find().
const char *glslc_ask_version(Arena *arena, const char *name, Str *version);
bool glslc_find(Arena *arena, const char *name, bool wants_digest, Glslc *glslc, Diags *diags);

typedef struct GlslcCall {
    const Glslc *glslc;
    CompileSettings settings;
    OsLimits limits;
    Arena *arena;
} GlslcCall;

// glslc cannot say what it opened or missed, so `includes` holds a scan of all that could matter.
// It gets copies of those files, since the originals are unexpanded and may have CRs.
// Sets `shipped`, or `optimiser_refusal` if only the optimiser failed.
bool glslc_compile(const GlslcCall *call, IncludeLog *includes, StepResult *result);
// As compiler_preprocess(). Its #line directives name the copies, as glslc_compile() expects.
bool glslc_preprocess(const GlslcCall *call, IncludeLog *includes, Str *text);
// The objection of the glslc's `validator`, or "".
Str glslc_validate(const GlslcCall *call, Spirv module);

#endif
