// Which sampler a shader applies to which image, and how. Only the code of its functions tells.
#include "pipeline.h"

// Neighbouring slots, one of which an id stands for. All zero for any other id.
typedef struct Slots {
    uint32_t first, count;
} Slots;

// Where the value of an id came from.
typedef struct Origin {
    Slots descriptor; // an image, a sampler or both in one, or a pointer to one
    Slots sampler;    // the one that OpSampledImage joined to it
    size_t function;  // for a function, the word at which its parameters start
    bool is_running;  // for a function, whether the walk is inside it
} Origin;

typedef struct Walk {
    Pipeline *pipeline;
    const SpirvModule *module;
    Origin *origins; // by id
    size_t capacity; // of the pipeline's samplings
    unsigned depth;
    spvgen_error *error;
} Walk;

enum { MAX_CALL_DEPTH = 256 };

// Id 0, which nothing defines, stands in for any that is out of range.
static Origin *origin_of(const Walk *walk, Instruction instruction, uint32_t index) {
    uint32_t id = operand(instruction, index);
    return &walk->origins[id < walk->module->bound ? id : 0];
}

static bool refuse(const Walk *walk, uint32_t slot, const char *lack) {
    const spvgen_binding *declared = &walk->pipeline->slots[slot].declared;
    return FAIL(walk->error, UNSUPPORTED, "%s: binding %u (%s): the backend has no %s",
                walk->pipeline->name, declared->binding, declared->name, lack);
}

static bool add_sampling(Walk *walk, Sampling sampling) {
    Pipeline *pipeline = walk->pipeline;
    for (size_t i = 0; i < pipeline->sampling_count; i++) {
        if (memcmp(&pipeline->samplings[i], &sampling, sizeof sampling) == 0) {
            return true;
        }
    }
    Sampling *samplings = spvk_reserve(pipeline->samplings, &walk->capacity,
                                       pipeline->sampling_count + 1, sizeof sampling, walk->error);
    if (samplings != NULL) {
        pipeline->samplings = samplings;
        samplings[pipeline->sampling_count++] = sampling;
    }
    return samplings != NULL;
}

static bool note_sampling(Walk *walk, const Origin *origin) {
    for (uint32_t i = 0; i < origin->descriptor.count; i++) {
        for (uint32_t j = 0; j < origin->sampler.count; j++) {
            Sampling sampling = {origin->descriptor.first + i, origin->sampler.first + j};
            if (!add_sampling(walk, sampling)) {
                return false;
            }
        }
    }
    return true;
}

// With an index that is known only when the shader runs, it may be any element.
static Slots element_of(const Walk *walk, Instruction chain) {
    Slots array = origin_of(walk, chain, 3)->descriptor;
    SpirvConstant index = module_constant(walk->module, operand(chain, 4));
    return index.known && index.bits < array.count && chain.count == 5
               ? (Slots){array.first + (uint32_t)index.bits, 1}
               : array;
}

static bool walk_function(Walk *walk, Origin *function, Instruction call);

static bool step(Walk *walk, Instruction instruction) {
    const Origin *input = origin_of(walk, instruction, 3);
    switch (instruction.opcode) {
    case SpvOpLoad:
    case SpvOpCopyObject:
        *origin_of(walk, instruction, 2) = *input;
        return true;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        origin_of(walk, instruction, 2)->descriptor = element_of(walk, instruction);
        return true;
    case SpvOpImage:
    case SpvOpSampledImage:
        *origin_of(walk, instruction, 2) =
            (Origin){.descriptor = input->descriptor,
                     .sampler = origin_of(walk, instruction, 4)->descriptor};
        return true;
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjExplicitLod:
    case SpvOpImageGather:
    case SpvOpImageSparseSampleImplicitLod:
    case SpvOpImageSparseSampleExplicitLod:
    case SpvOpImageSparseGather:
        return note_sampling(walk, input);
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod:
    case SpvOpImageDrefGather:
    case SpvOpImageSparseSampleDrefImplicitLod:
    case SpvOpImageSparseSampleDrefExplicitLod:
    case SpvOpImageSparseDrefGather:
        return input->descriptor.count == 0 ||
               refuse(walk, input->descriptor.first, NO_SHADOW_SAMPLERS);
    case SpvOpFunctionCall:
        return walk_function(walk, origin_of(walk, instruction, 3), instruction);
    default:
        return true;
    }
}

// A function is walked again for each call, since each may pass it other images.
static bool walk_function(Walk *walk, Origin *function, Instruction call) {
    size_t at = function->function;
    if (at == 0 || function->is_running || walk->depth == MAX_CALL_DEPTH) {
        return true;
    }
    function->is_running = true;
    walk->depth++;
    uint32_t argument = 4;
    bool valid = true;
    Instruction instruction;
    while (valid && instruction_next(walk->module->code, &at, &instruction) &&
           instruction.opcode != SpvOpFunctionEnd) {
        if (instruction.opcode == SpvOpFunctionParameter) {
            *origin_of(walk, instruction, 2) = *origin_of(walk, call, argument++);
        } else {
            valid = step(walk, instruction);
        }
    }
    walk->depth--;
    function->is_running = false;
    return valid;
}

// Gives each image and sampler variable its slots, and says whether any can be sampled.
static bool find_variables(Walk *walk, bool *samples) {
    const SpirvModule *module = walk->module;
    const Pipeline *pipeline = walk->pipeline;
    for (size_t i = 0; i < module->variable_count; i++) {
        uint32_t slot = spvk_first_slot(pipeline, module, operand(module->variables[i], 2));
        if (slot == pipeline->slot_count || pipeline->slots[slot].is_buffer) {
            continue;
        }
        const spvgen_binding *declared = &pipeline->slots[slot].declared;
        origin_of(walk, module->variables[i], 2)->descriptor = (Slots){slot, declared->count};
        *samples |= declared->type != SPVGEN_BINDING_STORAGE_IMAGE;
    }
    return true;
}

bool spvk_find_samplings(Pipeline *pipeline, const SpirvModule *module, spvgen_error *error) {
    Walk walk = {pipeline, module, spvk_calloc(module->bound, sizeof(Origin), error),
                 .error = error};
    bool samples = false;
    bool valid = walk.origins != NULL && find_variables(&walk, &samples);
    if (valid && samples) {
        size_t at = module->functions;
        for (Instruction instruction; instruction_next(module->code, &at, &instruction);) {
            if (instruction.opcode == SpvOpFunction) {
                origin_of(&walk, instruction, 2)->function = at;
            }
        }
        valid = walk_function(&walk, origin_of(&walk, module->entry_point, 2), (Instruction){0});
    }
    free(walk.origins);
    return valid;
}
