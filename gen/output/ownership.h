// Whose a file is. spvgen never replaces or removes an input, and of the files in an output
// directory only those whose bytes it wrote, as its hidden lists there tell.
#ifndef SPVGEN_OUTPUT_OWNERSHIP_H
#define SPVGEN_OUTPUT_OWNERSHIP_H

#include "output/output.h"
#include "source/store.h"

// The files that a run has read. It knows them by device and inode, so no other spelling of a path
// and no link can hide one. Start with (ReadFiles){.paths = ...}. They are looked at only once a
// file is at stake.
struct ReadFiles {
    StringList paths;
    size_t paths_seen;
    Arena arena;
    Map by_identity;
};
void read_files_free(ReadFiles *inputs);
// --inputs: false, with errors, if the run read a file that `list_path` does not name, one a line.
bool sources_are_declared(const SourceStore *sources, const char *list_path, Diags *diags);

// False, with an error, if `flag` names an input, an output that a list in or above its directory
// vouches for, or an output of the present run. `output` may be NULL.
bool ownership_allows_side_file(const char *path, const char *flag, ReadFiles *inputs,
                                const Output *output, Diags *diags);

// Fills in the output's plan. False, with errors, if it would lose a file that is not spvgen's.
bool ownership_plan(Output *output, const OutputOwner *owner, ReadFiles *inputs, Diags *diags);

// Whether it is a path that stays below the output directory, and that a list can hold.
bool output_name_is_valid(Str name);

#endif
