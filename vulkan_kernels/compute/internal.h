// What the backend's files share, in sections named after them. Every name with linkage starts
// with spvk_, since a static library cannot hide it from the program.
#ifndef SPVGEN_COMPUTE_INTERNAL_H
#define SPVGEN_COMPUTE_INTERNAL_H

#include "cooperative.h"
#include "util.h"
#include "vulkan_api.h"

#include <spvgen/compute.h>

// instance.c

#define INSTANCE_FUNCTIONS(X)               \
    X(vkCreateDevice)                       \
    X(vkEnumerateDeviceExtensionProperties) \
    X(vkEnumeratePhysicalDevices)           \
    X(vkGetPhysicalDeviceFeatures2)         \
    X(vkGetPhysicalDeviceFormatProperties)  \
    X(vkGetPhysicalDeviceMemoryProperties2) \
    X(vkGetPhysicalDeviceProperties)        \
    X(vkGetPhysicalDeviceProperties2)       \
    X(vkGetPhysicalDeviceQueueFamilyProperties)

// Must stay at one address: the validation layer holds a pointer to it.
typedef struct Instance {
    VkInstance handle;
    bool owned;
    uint32_t version;
    PFN_vkGetInstanceProcAddr load;
    VkDebugUtilsMessengerEXT messenger;
    void (*on_message)(void *context, const char *message);
    void *message_context;
#define DECLARE_FUNCTION(name) PFN_##name name;
    INSTANCE_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} Instance;

bool spvk_instance_open(Instance *instance, const spvgen_device_desc *desc, spvgen_error *error);
void spvk_instance_close(Instance *instance); // also after a failure
void spvk_load_device_functions(const Instance *instance, VkDevice device,
                                struct VolkDeviceTable *table);

// adapter.c: a physical device

typedef struct Extensions {
    VkExtensionProperties *items;
    uint32_t count;
} Extensions;

typedef struct Adapter {
    VkPhysicalDevice handle;
    uint32_t version; // the lower of the device's and the instance's
    uint32_t queue_family;
    uint32_t timestamp_bits;
    Extensions extensions;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes; // zero without that extension
    VkPhysicalDeviceMemoryProperties memory;
    VkDeviceSize max_allocation;
    uint32_t max_push_descriptors;
    spvgen_device_info info;
} Adapter;

bool spvk_adapter_choose(const Instance *instance, const spvgen_device_desc *desc, Adapter *adapter,
                         spvgen_error *error);
void spvk_adapter_free(Adapter *adapter);
bool spvk_has_extension(const Extensions *extensions, const char *name);

// features.c

// These continue spvgen_feature with what a pipeline, rather than its SPIR-V, can need.
enum { FEATURE_SUBGROUP_SIZE_CONTROL = SPVGEN_FEATURE_COUNT, FEATURE_FULL_SUBGROUPS, FEATURE_END };

// Each sets the device's `available_features`, `features` and `extensions`.
bool spvk_create_logical_device(spvgen_device *device, const spvgen_registry *registry,
                                spvgen_error *error);
bool spvk_read_enabled_features(spvgen_device *device, const VkDeviceCreateInfo *info,
                                spvgen_error *error);

// memory.c

typedef enum MemoryUse { MEMORY_BUFFER, MEMORY_IMAGE, MEMORY_STAGING } MemoryUse;

typedef struct Allocation {
    struct Block *block;
    struct Allocation *next; // in its block, by offset
    VkDeviceMemory memory;
    VkDeviceSize offset;
    VkDeviceSize size;
    unsigned char *mapped; // NULL when it is reached through staging
} Allocation;

bool spvk_allocate(spvgen_device *device, const VkMemoryRequirements *needs, MemoryUse use,
                   Allocation *allocation, spvgen_error *error);
void spvk_deallocate(spvgen_device *device, Allocation *allocation); // accepts a zeroed one

// The first member of a buffer or an image.
typedef struct Resource {
    spvgen_device *device;
    struct Resource *previous, *next;
    size_t references; // the caller's, and one for each batch that uses it
    void (*destroy_handles)(struct Resource *resource);
    Allocation allocation;
} Resource;

void *spvk_resource_create(spvgen_device *device, size_t size,
                           void (*destroy_handles)(Resource *resource), spvgen_error *error);
void spvk_resource_release(Resource *resource);

// buffer.c, image.c

struct spvgen_buffer {
    Resource resource;
    VkBuffer handle;
    VkDeviceSize size;
    VkBufferUsageFlags usage;
};

typedef struct ImageFormat {
    const char *name;
    VkFormat format;
    uint32_t texel_size;
    spvgen_scalar sampled_as;
} ImageFormat;

struct spvgen_image {
    Resource resource;
    VkImage handle;
    VkImageView view;
    VkExtent3D extent;
    spvgen_image_dimension dimension;
    const ImageFormat *format;
    bool can_interpolate;
};

struct spvgen_sampler {
    spvgen_device *device; // NULL until it is created
    bool linear;
    VkSampler for_floats, for_integers; // Vulkan's border colours have a type
};

// The device's staging buffer, of at least `size` bytes.
spvgen_buffer *spvk_staging_buffer(spvgen_device *device, VkDeviceSize size, spvgen_error *error);
bool spvk_check_transfer(const spvgen_buffer *buffer, uint64_t offset, uint64_t size, bool writes,
                         spvgen_error *error);
const char *spvk_format_name(VkFormat format);
void spvk_samplers_destroy(spvgen_device *device);

// Transfers are cut into pieces of this size, which bounds the staging buffer.
#define STAGING_PIECE ((size_t)16 << 20)

// support.c

// The checks that do not depend on specialisation constants, and those that do.
bool spvk_check_shader(const spvgen_device *device, const spvgen_shader *shader,
                       spvgen_error *error);
bool spvk_check_module(const spvgen_device *device, const spvgen_shader *shader,
                       const spvgen_unpacked *code, const uint64_t *values, spvgen_error *error);
bool spvk_check_workgroup(const spvgen_device *device, const spvgen_shader *shader,
                          const uint32_t size[3], spvgen_error *error);
bool spvk_unpack(const spvgen_shader *shader, spvgen_unpacked *code, spvgen_error *error);
// Whether a pipeline has to ask for this subgroup size to get it.
bool spvk_must_request_subgroup_size(const spvgen_device *device, uint32_t size);

// program.c, pipeline.c, pipeline_cache.c

// Vulkan guarantees four sets, and a descriptor pool must hold any one shader's descriptors.
enum { MAX_SETS = 4, MAX_DESCRIPTORS = 1024 };

// One descriptor: a binding, or an element of an array of them.
typedef struct Slot {
    spvgen_binding declared;
    bool is_buffer;
    bool writes;
    VkBufferUsageFlags usage;
    VkDeviceSize alignment, max_range;
    // The rest is rewritten for each dispatch.
    Resource *resource; // NULL for a sampler
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
} Slot;

// What the pipelines of one shader have in common.
typedef struct Program {
    struct Program *next;
    const spvgen_shader *shader; // NULL once forgotten, when only `name` may still be read
    char *name;
    spvgen_info info;
    uint32_t slot_count;
    Slot *slots;
    VkWriteDescriptorSet *writes; // one for each slot, pointing into it
    uint32_t set_count;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    bool pushes_descriptors;
    uint32_t push_range;  // the push-constant block in whole words
    uint32_t push_padded; // and with the padding of its C struct
    VkPipelineLayout layout;
    struct Pipeline *pipelines;
} Program;

typedef struct Pipeline {
    struct Pipeline *next;
    Program *program;
    VkPipeline handle;
    uint32_t workgroup_size[3];
    uint32_t items_per_group[3]; // that size times the tile's
    uint64_t values[];           // of all the shader's specialisation constants
} Pipeline;

// From a dispatch's shader, constants and workgroup size, as they were given, to its pipeline.
typedef struct PipelineIndex {
    struct Request **buckets;
    size_t bucket_count, count;
} PipelineIndex;

Program *spvk_program_get(spvgen_device *device, const spvgen_shader *shader, spvgen_error *error);
void spvk_programs_destroy(spvgen_device *device);
Pipeline *spvk_pipeline_get(spvgen_device *device, const spvgen_dispatch *dispatch,
                            spvgen_error *error);
void spvk_pipeline_index_destroy(PipelineIndex *index);
bool spvk_pipeline_cache_open(spvgen_device *device, const char *path, spvgen_error *error);
void spvk_pipeline_cache_close(spvgen_device *device);

// batch.c

// A resource that a batch refers to, and the last spans between barriers in which it did.
typedef struct Use {
    Resource *resource;
    uint64_t read_in, written_in;
} Use;

typedef enum BatchState {
    BATCH_EMPTY,
    BATCH_RECORDING,
    BATCH_BROKEN, // the driver failed to end the recording
    BATCH_RECORDED,
    BATCH_RUNNING,
} BatchState;

struct spvgen_batch {
    spvgen_device *device;
    spvgen_batch *next;
    spvgen_batch *next_running;
    BatchState state;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    VkPipeline bound;
    uint64_t span;  // counts barriers, from 1
    bool span_busy; // whether it holds a command yet
    Use *uses;      // an open-addressed set
    size_t use_count, use_capacity;
    VkDescriptorPool *descriptor_pools;
    size_t pool_count, pool_capacity, pools_used;
    uint32_t sets_left, descriptors_left; // in the last pool used
    struct Timings *timings;
};

// Starts recording if need be, and makes room for `uses` more resources.
bool spvk_batch_open(spvgen_batch *batch, size_t uses, spvgen_error *error);
void spvk_batch_barrier(spvgen_batch *batch);
bool spvk_wait_for_users(const Resource *resource, spvgen_error *error);
// The device's own batch, empty and recording. Finish it with spvk_scratch_run.
spvgen_batch *spvk_scratch_open(spvgen_device *device, spvgen_error *error);
bool spvk_scratch_run(spvgen_device *device, spvgen_error *error);

// Where a resource is in a batch's set, or would go.
static inline Use *spvk_find_use(const spvgen_batch *batch, const Resource *resource) {
    size_t at = (size_t)(spvk_mix(0, (uintptr_t)resource) >> 32);
    for (;; at++) {
        Use *use = &batch->uses[at & (batch->use_capacity - 1)];
        if (use->resource == resource || use->resource == NULL) {
            return use;
        }
    }
}

// Whether the access has to wait for a command recorded since the last barrier.
static inline bool spvk_conflicts(const spvgen_batch *batch, const Resource *resource,
                                  bool writes) {
    const Use *use = spvk_find_use(batch, resource);
    return use->written_in == batch->span || (writes && use->read_in == batch->span);
}

static inline void spvk_note_use(spvgen_batch *batch, Resource *resource, bool writes) {
    Use *use = spvk_find_use(batch, resource);
    if (use->resource == NULL) {
        use->resource = resource;
        resource->references++;
        batch->use_count++;
    }
    *(writes ? &use->written_in : &use->read_in) = batch->span;
}

// device.c

struct spvgen_device {
    struct VolkDeviceTable vk;
    VkDevice handle;
    VkQueue queue;
    Instance instance;
    Adapter adapter;
    uint64_t available_features;
    uint64_t features;     // enabled
    Extensions extensions; // enabled
    bool maps_buffers;
    spvgen_device_stats stats;

    struct Block *blocks;
    Resource *resources;
    spvgen_buffer *staging;
    spvgen_sampler samplers[2][SPVGEN_MIRRORED_REPEAT + 1];

    Program *programs;
    PipelineIndex pipeline_index;
    VkPipelineCache pipeline_cache;
    char *pipeline_cache_path;
    bool pipeline_cache_changed;

    spvgen_batch *batches;
    spvgen_batch *running; // oldest first
    spvgen_batch *scratch;

    struct Profile *profile;
    bool profiling;
};

#endif
