// A shader that can be run, and what it takes under the names that the command line uses.
#ifndef SPVGEN_DEVICE_KERNEL_H
#define SPVGEN_DEVICE_KERNEL_H

#include "compile/includes.h"
#include "device/values.h"
#include "emit/emit.h"

// One member of a buffer, in all the structs and arrays that hold it.
typedef struct BufferField {
    const char *name; // "blocks.scale", with no indices
    spvgen_scalar scalar;
    uint32_t offset; // of its first number
    Shape shape;     // if it lies in the buffer's open array, the first size is 0
    uint32_t strides[ARRAY_MAX_RANK];
} BufferField;

// One declaration of a buffer or image. Several may share a binding.
typedef struct Declaration {
    spvgen_binding binding;
    uint32_t columns;     // of each element of a buffer: more than 1 for a matrix
    uint32_t open_stride; // of a buffer's last member, if that array has no size
    VEC(BufferField) fields;
} Declaration;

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
    VEC(Declaration) declarations; // of a buffer or image; the first has `name`
    const spvgen_member *member;
    const char *block; // of a push constant, whose own name leaves that out
    const spvgen_spec_constant *constant;
} Input;
typedef VEC(Input) Inputs;

typedef struct Kernel {
    const Shader *shader; // as it ships
    // The same, unoptimised and with names and lines, and the files that those lines are in.
    Spirv traced;
    const IncludeLog *includes;
    const Environment *environment; // of its project
    Inputs inputs;
} Kernel;
typedef VEC(const Kernel *) Kernels;

void kernel_list_inputs(Arena *arena, Kernel *kernel); // from `shader` and `traced`

// Whether it is more than one open array of numbers.
bool declaration_has_members(const Declaration *declaration);
// The declaration of a buffer or image that has this name, or this field. NULL if none does.
const Declaration *input_declaration(const Input *input, const char *name,
                                     const BufferField **field);
// The last that names any declaration or field of it. For a member: by its full name, or else the
// longest end of that, or else BLOCK=zeros. NULL if none.
const Setting *input_setting(const Input *input, const Settings *settings);

// Reports each input that needs a value and has none.
bool inputs_check_missing(const Kernel *kernel, const Settings *settings, Diags *diags);
// Reports each setting that no kernel takes and none of the `texts` mentions.
bool inputs_check_unknown(const Kernels *kernels, const Settings *settings, const StringList *texts,
                          Diags *diags);
void inputs_add_note(const Kernel *kernel, Diags *diags, Diag *diag); // a table of them all

#endif
