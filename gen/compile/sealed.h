// Compile jobs that are sealed with all that they read, so that a machine without the sources can
// do them, and the results that come back. The results are those of portable.h.
#ifndef SPVGEN_COMPILE_SEALED_H
#define SPVGEN_COMPILE_SEALED_H

#include "base/record.h"
#include "compile/compile.h"

// Sealing. Jobs that share a header hold it once. All zeros is an empty one.
typedef struct JobSealer {
    Arena arena;
    Map file_numbers; // by the address of a GlslFile
    Buf files;
    Buf jobs;
    size_t job_count;
} JobSealer;

// False, with the reason in `diags`, if the compiler must not be given this shader.
bool job_sealer_add(JobSealer *sealer, Toolchain *toolchain, const Variant *variant,
                    const GlslFile *file, Diags *diags);
void job_sealer_finish(JobSealer *sealer, Buf *record); // and frees it

// Gives jobs that lack only their `diags`, and makes `search` answer their includes. They point
// into the record. If that is damaged, the reader says so.
CompileJob *sealed_jobs_read(Arena *arena, RecordReader *reader, IncludeSearch *search,
                             size_t *count);

// Finished work, by its portable key. All zeros is an empty set.
typedef struct SealedResults {
    Arena arena;
    Map by_key;
    VEC(Str *) entries; // each a key and then its result
} SealedResults;

// Thread-safe, for one toolchain.
void sealed_results_add(SealedResults *results, Toolchain *toolchain, const CompileJob *job,
                        const StepResult *second_step);
// If there is a result for the job, this gives it its first step, as portable_decode() does.
bool sealed_results_take(const SealedResults *results, Toolchain *toolchain, CompileJob *job,
                         Arena *scratch, StepResult *second_step);
void sealed_results_write(SealedResults *results, Buf *record); // in an order that never varies
void sealed_results_read(SealedResults *results, RecordReader *reader); // adds to them

#endif
