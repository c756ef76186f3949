// Running the built-in compiler in child processes, for a command that stays alive. A crash or a
// runaway then fails one shader, where it would otherwise end the program.
#ifndef SPVGEN_COMPILE_CHILDREN_H
#define SPVGEN_COMPILE_CHILDREN_H

#include "compile/steps.h"

#define CHILD_ARGUMENT "--compile-for-parent" // on which main() must call children_serve()

typedef struct Children Children; // each is started when it is first needed, and stays warm

Children *children_create(void);
void children_destroy(Children *children); // may be NULL

typedef enum StepKind { STEP_FRONT_END, STEP_OPTIMISE, STEP_VALIDATE, STEP_PARSE } StepKind;

// Takes the step in one of the toolchain's children, or here if it has none. Only the front end
// has `includes`. If the child does not survive, the result has `last_words` and nothing else.
StepResult children_run(Step step, StepKind kind, IncludeLog *includes);
void children_report(Str last_words, const CompileJob *job); // as the job's error

// The child's side. It answers requests on its standard streams, and ends when its input does.
_Noreturn void children_serve(void);

#endif
