// What `simulate --record` writes: the shaders and pipelines that a program used, and dispatches as
// files of cases. docs/verify/recording.md describes them.
#ifndef SPVGEN_DEVICE_RECORDING_H
#define SPVGEN_DEVICE_RECORDING_H

#include "device/kernel.h"
#include "driver/channel.h"

// A SimCapture and what follows it.
typedef struct Captured {
    const SimCapture *head;
    const SimConstant *constants;
    Spirv code; // empty unless it is a pipeline, and a profile is presented
    const char *entry_point;
    const SimDescriptor *descriptors;
    const unsigned char *data, *states, *results;
} Captured;

bool captured_parse(Str bytes, Captured *captured); // false if they are cut short

// Fill the first group, and the rest is zeros.
typedef struct Recording {
    Arena *arena;
    const char *directory;
    uint64_t room; // the bytes that cases and their data may still take

    Map variants;
    VEC(struct UsedVariant *) used;
    bool has_news;
    size_t case_count;
    size_t too_large; // dispatches that did not fit
} Recording;

// Creates the directory. It is an error if a file there would be lost.
bool recording_open(Recording *recording, Diags *diags);
// `declared` are the variant's constants, which give the captured ones their types.
void recording_add_pipeline(Recording *recording, const char *variant,
                            const spvgen_spec_constant *declared, size_t count,
                            const Captured *pipeline);
// Writes the keep-list and the constants, if they have grown.
bool recording_flush(Recording *recording, Diags *diags);
// Returns the path of the new file of cases. Otherwise `obstacle` is what a case cannot express,
// or there is an error, or the dispatch counts as too large.
const char *recording_add_dispatch(Recording *recording, const Kernel *kernel,
                                   const Captured *dispatch, const char **obstacle, Diags *diags);

#endif
