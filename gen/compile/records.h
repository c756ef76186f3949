// Jobs and their results as bytes: for the local cache, for a server, and for shards.
#ifndef SPVGEN_COMPILE_RECORDS_H
#define SPVGEN_COMPILE_RECORDS_H

#include "base/record.h"
#include "cache/cache.h"
#include "compile/compile.h"

// What each compile step keeps in the cache, and under which key.

// `includes` is the log of the compilation that gave the result, or NULL for other steps.
void entry_store(Cache *cache, Hash key, const IncludeLog *includes, const StepResult *result);
bool entry_load(Cache *cache, Arena *arena, Hash key, StepResult *result);

// What a shader includes is known only after compiling it, so it cannot be in the key at once.
// An entry lists its #includes, and is a hit if each still resolves to the same text, or still to
// nothing. If not, today's answers lead to the next key to try.
//
// On a hit `includes` holds the log; on a miss `key` is where the new result belongs.
bool entry_load_checking_includes(Cache *cache, Arena *arena, Hash *key, IncludeLog *includes,
                                  StepResult *result);

void entry_write_includes(Buf *record, const IncludeLog *includes); // NULL is none
// Asks those questions again, in a log that has only its shader, and folds the answers into
// `answers`. True if each is as it was.
bool entry_includes_match(RecordReader *reader, IncludeLog *log, Hash *answers);

void entry_write_result(Buf *record, const StepResult *result);
StepResult entry_read_result(RecordReader *reader); // points into the record

Hash entry_include_answer(const Inclusion *inclusion);
// Leaves out what the optimiser strips first, so that renaming a variable does not rerun it, and
// it has less to read.
Spirv optimiser_input(const CompileSettings *settings, Spirv module, Arena *scratch);
Hash entry_optimiser_input(const CompileSettings *settings, Spirv module, Arena *scratch);

// A shader's finished work as bytes that another machine can use, under a key that can be computed
// without compiling. Neither depends on where the tree lies.

// A cryptographic hash of the compiler, the settings, the text, and all that the text may include.
// The job must have its settings and a started log, and the toolchain `wants_digests`. False if the
// job has no such key.
bool portable_key(Toolchain *toolchain, const CompileJob *job, Arena *scratch, Digest *key);

// Writes the job's first step and `second_step`. False if the compiler read a file that the key
// does not cover.
bool portable_encode(Toolchain *toolchain, const CompileJob *job, const StepResult *second_step,
                     Buf *bytes);

// The reverse, for any `bytes`, which must be 8-aligned. The results point into them. On failure
// the job is as it was.
bool portable_decode(Toolchain *toolchain, CompileJob *job, Str bytes, Arena *scratch,
                     StepResult *second_step);

// Compile jobs that are sealed with all that they read, so that a machine without the sources can
// do them, and the results that come back. The results are the portable ones above.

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
