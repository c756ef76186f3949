// Pipelines: what a dispatch's shader, constants and workgroup size become.
#ifndef SPVGEN_COMPUTE_PIPELINE_H
#define SPVGEN_COMPUTE_PIPELINE_H

#include "internal.h"

// Vulkan guarantees four sets, and a descriptor pool must hold any one shader's descriptors.
enum { MAX_SETS = 4, MAX_DESCRIPTORS = 1024 };

// One descriptor: a binding, or an element of an array of them.
typedef struct Slot {
    spvgen_binding declared; // with the count and size that the constants give it
    bool is_buffer, is_texel_buffer;
    bool writes;
    VkBufferUsageFlags usage;
    VkDeviceSize alignment, max_range;
    // The rest is rewritten for each dispatch.
    Resource *resource; // NULL for a sampler
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    const spvgen_sampler *sampler;
    VkFormat texel_format;
    VkBufferView texel_view;
} Slot;

// A sampler that the shader applies to a separate image, as the numbers of their slots.
typedef struct Sampling {
    uint32_t image, sampler;
} Sampling;

// Once built, it refers to nothing in its registry, which may be freed while batches still use it.
typedef struct Pipeline {
    Resource resource;
    const char *name; // in the device's `shader_names`
    uint32_t workgroup_size[3];
    uint32_t items_per_group[3];      // that size times the tile's
    spvgen_constant_value *constants; // those that differ from their defaults
    size_t constant_count;

    // The rest is set by spvk_pipeline_build().
    VkPipeline handle;
    VkPipelineLayout layout;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    uint32_t set_count;
    bool pushes_descriptors, has_texel_buffers, follows_addresses;
    uint32_t slot_count;
    Slot *slots;
    VkWriteDescriptorSet *writes; // one for each slot, pointing into it
    char *binding_names;
    Sampling *samplings;
    size_t sampling_count;
    uint32_t push_least; // bytes of push constants up to the end of the last member
    uint32_t push_range; // the same in whole words
    uint32_t push_most;  // and with the padding of its C struct
    void *push_words;    // room to round up what a dispatch gives
} Pipeline;

// pipeline.c

// Checks the shader, constants and workgroup size. Release the result as a resource.
Pipeline *spvk_pipeline_plan(spvgen_device *device, const spvgen_dispatch *dispatch,
                             spvgen_error *error);
// The slow part. It changes only the pipeline, so several threads may each build one.
bool spvk_pipeline_build(Pipeline *pipeline, const spvgen_shader *shader, spvgen_error *error);

// layout.c

bool spvk_layout_create(Pipeline *pipeline, const spvgen_shader *shader, const SpirvModule *module,
                        spvgen_error *error);
void spvk_layout_destroy(Pipeline *pipeline); // also after a failure
// The first slot of a variable's binding, or `slot_count` if it has none.
uint32_t spvk_first_slot(const Pipeline *pipeline, const SpirvModule *module, uint32_t variable);

// sampling.c

// Sets the pipeline's `samplings`, and refuses ways of sampling that the backend has no object for.
bool spvk_find_samplings(Pipeline *pipeline, const SpirvModule *module, spvgen_error *error);

// pipeline_index.c

// One way in which a pipeline was asked for. It holds a reference to the pipeline.
typedef struct Request {
    struct Request *next;
    uint64_t hash;
    const spvgen_shader *shader;
    Pipeline *pipeline;
    bool is_plain; // the one request of its pipeline that gives just the pipeline's `constants`
    uint32_t workgroup_size[3];
    size_t constant_count;
    spvgen_constant_value constants[];
} Request;

// NULL if this was not asked for yet. The dispatch must have passed spvk_check_request().
Pipeline *spvk_index_find(const spvgen_device *device, const spvgen_dispatch *dispatch);
// The pipeline for a new request: an equal one that exists, or else one that has yet to be built.
Pipeline *spvk_index_add(spvgen_device *device, const spvgen_dispatch *dispatch, bool *is_new,
                         spvgen_error *error);
void spvk_index_remove_unbuilt(spvgen_device *device);
void spvk_index_destroy(spvgen_device *device);

// same_shader.c

bool spvk_same_shader(const spvgen_shader *left, const spvgen_shader *right);

// interface.c

// Holds each shader of `replacement` to what its namesake in `old` takes from the program. A NULL
// `replacement` releases those of `old`.
void spvk_hand_over_interfaces(spvgen_device *device, const spvgen_registry *old,
                               const spvgen_registry *replacement);
bool spvk_check_interface(const ShaderName *name, const spvgen_shader *shader, spvgen_error *error);

// prepare.c

static inline bool spvk_check_request(const spvgen_dispatch *dispatch, spvgen_error *error) {
    return spvk_given(dispatch->shader, "dispatch's shader", error) &&
           (dispatch->constant_count == 0 ||
            spvk_given(dispatch->constants, "dispatch's list of constants", error));
}

// lists.c

// The device's own copy of a shader's name, or NULL without memory.
ShaderName *spvk_shader_name(spvgen_device *device, const char *name, spvgen_error *error);
void spvk_shader_names_destroy(spvgen_device *device);

// arguments.c

// Checks the arguments, `argument_size` bytes apart, and puts them in the pipeline's slots.
bool spvk_bind_arguments(Pipeline *pipeline, const spvgen_dispatch *dispatch, size_t argument_size,
                         spvgen_error *error);

#endif
