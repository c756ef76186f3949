// Where shaders declare things, and whether the stages of the project's pipelines agree on them.
#ifndef SPVGEN_WORKSPACE_DECLARATIONS_H
#define SPVGEN_WORKSPACE_DECLARATIONS_H

#include "reflect/search.h"
#include "workspace/workspace.h"

// Remembers the words of the texts that it has searched. Fill in the first field.
typedef struct Locator {
    Workspace *workspace;
    Arena arena;
    Map headers; // from a source path to a WordIndex
    const Unit *unit;
    const WordIndex *unit_words; // in `unit_arena`
    Arena unit_arena;
} Locator;

// The first fitting line of the shader or its headers, or else the shader's file.
Loc locator_find(Locator *locator, const Unit *unit, Search search);
// Likewise, but if no line has both words, the first one will do.
Loc locator_find_near(Locator *locator, const Unit *unit, Search search);
void locator_free(Locator *locator);

ProjectPipelines pipelines_of(const Workspace *workspace);
bool pipelines_check_names(
    Workspace *workspace);                  // and marks those variants, before any is selected
void pipelines_check(Workspace *workspace); // after compiling

#endif
