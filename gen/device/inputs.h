// What a shader takes, under the names that the command line uses.
#ifndef SPVGEN_DEVICE_INPUTS_H
#define SPVGEN_DEVICE_INPUTS_H

#include "device/values.h"
#include "emit/emit.h"

typedef enum InputKind {
    INPUT_BUFFER,
    INPUT_IMAGE,
    INPUT_UNIFORM, // one member of a block
    INPUT_PUSH_CONSTANT,
    INPUT_SAMPLER, // this and the next have defaults
    INPUT_CONSTANT,
} InputKind;

typedef struct Input {
    InputKind kind;
    const char *name;
    size_t slot; // the index of its binding, if it has one
    const spvgen_binding *binding;
    uint32_t columns; // of each element of a buffer: more than 1 for a matrix
    const spvgen_member *member;
    const spvgen_spec_constant *constant;
} Input;
typedef VEC(Input) Inputs;

Inputs inputs_list(Arena *arena, const Shader *shader);
// By its full name, or else the longest end of a member's, or else BLOCK=zeros. NULL if none.
const Setting *input_setting(const Input *input, const Settings *settings);

// Reports each input of `shader` that needs a value and has none.
bool inputs_check_missing(const Shader *shader, const Settings *settings, Diags *diags);
// Reports each setting that no shader takes and none of the `texts` mentions.
bool inputs_check_unknown(const ShaderList *shaders, const Settings *settings,
                          const StringList *texts, Diags *diags);
void inputs_add_note(const Shader *shader, Diags *diags, Diag *diag); // a table of them all

#endif
