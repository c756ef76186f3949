// What each compile step keeps in the cache, and under which key.
#ifndef SPVGEN_COMPILE_ENTRIES_H
#define SPVGEN_COMPILE_ENTRIES_H

#include "base/record.h"
#include "cache/cache.h"
#include "compile/compiler.h"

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

#endif
