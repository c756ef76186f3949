// What the backend's files share, in sections named after them; pipeline.h has the rest. Every name
// with linkage starts with spvk_, since a static library cannot hide it from the program.
#ifndef SPVGEN_COMPUTE_INTERNAL_H
#define SPVGEN_COMPUTE_INTERNAL_H

#include "module.h"
#include "spirv/fit.h"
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
    void (*on_print)(void *context, const char *text);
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
    VkPhysicalDeviceSubgroupSizeControlPropertiesEXT subgroup_sizes; // zero without that extension
    VkPhysicalDeviceMemoryProperties memory;
    VkDeviceSize max_allocation, max_buffer_size;
    uint32_t max_push_descriptors;
    spvgen_device_info info;
} Adapter;

bool spvk_adapter_choose(const Instance *instance, const spvgen_device_desc *desc, Adapter *adapter,
                         spvgen_error *error);
void spvk_adapter_free(Adapter *adapter);
bool spvk_has_extension(const Extensions *extensions, const char *name);

// features.c

#define STATISTICS_EXTENSION VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME

// Each sets the device's `available_features`, `offer.features` and `extensions`.
bool spvk_create_logical_device(spvgen_device *device, const spvgen_registry *registry,
                                spvgen_error *error);
bool spvk_read_enabled_features(spvgen_device *device, const VkDeviceCreateInfo *info,
                                spvgen_error *error);

// Whether the feature of this Vulkan name is enabled.
bool spvk_has_feature(const spvgen_device *device, const char *name);

// memory.c

typedef enum MemoryUse {
    MEMORY_BUFFER,
    MEMORY_IMAGE,
    MEMORY_HOST, // a buffer that must be mapped
    MEMORY_STAGING,
    MEMORY_USE_COUNT
} MemoryUse;

enum { SIZE_CLASS_COUNT = 25 }; // powers of two, up to a whole block

typedef struct Allocation {
    struct Segment *segment;
    VkDeviceMemory memory;
    VkDeviceSize offset;
    unsigned char *mapped; // NULL when it is reached through staging
} Allocation;

// The memory is returned when its resource is released.
bool spvk_allocate(spvgen_device *device, const VkMemoryRequirements *needs, MemoryUse use,
                   Allocation *allocation, spvgen_error *error);

// The first member of a buffer, an image or a pipeline.
typedef struct Resource {
    spvgen_device *device;
    struct Resource *previous, *next;
    size_t references; // its owner's, and one for each batch that uses it
    // What a batch knows it by: a buffer's VkBuffer, which several may share, or else its address.
    uint64_t identity;
    bool has_address; // a shader may reach it without being given it
    void (*destroy_handles)(struct Resource *resource);
    Allocation allocation;
} Resource;

void *spvk_resource_create(spvgen_device *device, size_t size,
                           void (*destroy_handles)(Resource *resource), spvgen_error *error);
void spvk_resource_release(Resource *resource);

// For a resource whose memory is mapped. Where that is not coherent, the host must be shown a range
// before touching it, and the device after the host wrote it. The copies do both.
bool spvk_show_to_host(const Resource *resource, VkDeviceSize offset, VkDeviceSize size,
                       spvgen_error *error);
bool spvk_show_to_device(const Resource *resource, VkDeviceSize offset, VkDeviceSize size,
                         spvgen_error *error);
bool spvk_copy_from_memory(const Resource *resource, VkDeviceSize offset, void *data, size_t size,
                           spvgen_error *error);
bool spvk_copy_to_memory(const Resource *resource, VkDeviceSize offset, const void *data,
                         size_t size, spvgen_error *error);

// buffer.c, image.c, sampler.c

// What spvgen_buffer_map gave out.
typedef struct Mapping {
    spvgen_access access; // SPVGEN_ACCESS_NONE while it is not mapped
    uint64_t offset;
    size_t size;
    unsigned char *copy; // NULL if the buffer's own memory is mapped
    spvgen_buffer *next; // in the device's list
} Mapping;

struct spvgen_buffer {
    Resource resource;
    VkBuffer handle;
    VkDeviceSize size;
    VkBufferUsageFlags usage;
    bool adopted;
    VkBuffer texel_aliases[2];       // see spvk_texel_alias
    const ImageFormat *texel_format; // NULL for the default
    uint64_t address_number; // its place among the buffers whose address was asked for, from 1
    Mapping mapping;
};

struct spvgen_image {
    Resource resource;
    VkImage handle;
    VkImageView view;
    VkExtent3D extent;
    spvgen_image_dimension dimension;
    const ImageFormat *format;
    bool can_store, can_sample, can_interpolate;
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
// The same memory with one texel usage alone, for a view whose format lacks the other. The buffer
// must not be an adopted one.
VkBuffer spvk_texel_alias(spvgen_buffer *buffer, VkBufferUsageFlags usage, spvgen_error *error);
const ImageFormat *spvk_image_format(spvgen_image_format format, spvgen_error *error); // or NULL
VkFormatProperties spvk_format_properties(const spvgen_device *device, const ImageFormat *format);
void spvk_samplers_destroy(spvgen_device *device);

// Transfers are cut into pieces of this size, which bounds the staging buffer.
#define STAGING_PIECE ((size_t)16 << 20)

// support.c

#define NO_SHADOW_SAMPLERS "shadow samplers"

// Completes the device's `offer`, once its features and extensions are known.
bool spvk_describe_offer(spvgen_device *device, spvgen_error *error);
// Nothing but its name may be read from a shader that fails this.
bool spvk_check_format(const spvgen_shader *shader, spvgen_error *error);
// The checks that do not depend on specialisation constants.
bool spvk_check_shader(const spvgen_device *device, const spvgen_shader *shader,
                       spvgen_error *error);
// Those that do. See Fit for the two arguments that follow the shader.
bool spvk_check_sizes(const spvgen_device *device, const spvgen_shader *shader,
                      const SpirvModule *module, bool may_be_specialised, spvgen_error *error);
bool spvk_unpack(const spvgen_shader *shader, spvgen_unpacked *code, spvgen_error *error);

// pipeline_index.c, lists.c

typedef struct PipelineIndex {
    struct Request **buckets;
    size_t bucket_count, count;
} PipelineIndex;

// Profiles and keep-lists name shaders that may since have been forgotten.
typedef struct ShaderName {
    char *text;
    bool was_used; // it has had a pipeline
    // After a reload: what the program was written for, and the shader that is now held to it.
    struct Interface *expected;
    const spvgen_shader *successor;
} ShaderName;

typedef struct ShaderNames {
    ShaderName *items; // in strcmp() order
    size_t count, capacity;
} ShaderNames;

// pipeline_cache.c

bool spvk_pipeline_cache_open(spvgen_device *device, const char *path, spvgen_error *error);
void spvk_pipeline_cache_close(spvgen_device *device);

// batch.c, commands.c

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
    uint64_t submitted_ns; // set only for a batch that is timed
    const struct Pipeline *bound;

    uint64_t span; // the number of the stretch since the last barrier, from 1
    bool span_has_command;
    uint64_t indirect_span;    // the last that began with a barrier for indirect group counts
    uint64_t address_span;     // the last with a shader that follows addresses, or 0
    bool has_foreign_commands; // from spvgen_batch_record, which may touch anything
    Use *uses;                 // an open-addressed set
    size_t use_count, use_capacity;

    VkBufferView *views;
    size_t view_count, view_capacity;
    VkDescriptorPool *descriptor_pools;
    size_t pool_count, pool_capacity, pools_used;
    uint32_t sets_left, descriptors_left; // in the last pool used
    struct Timings *timings;
};

// Starts recording if need be, and makes room for `uses` more resources.
bool spvk_batch_open(spvgen_batch *batch, size_t uses, spvgen_error *error);
bool spvk_batch_close(spvgen_batch *batch, spvgen_error *error);
bool spvk_reserve_uses(spvgen_batch *batch, size_t more, spvgen_error *error);
void spvk_batch_barrier(spvgen_batch *batch, bool for_group_counts);
// Before a buffer is destroyed whose address batches may follow.
void spvk_keep_for_address_users(spvgen_buffer *buffer);
// Fails once the device is lost, whether or not there is anything to wait for.
bool spvk_wait_for_users(const Resource *resource, spvgen_error *error);
// The device's own batch, empty and recording. Finish it with spvk_scratch_run.
spvgen_batch *spvk_scratch_open(spvgen_device *device, spvgen_error *error);
bool spvk_scratch_run(spvgen_device *device, spvgen_error *error);

static inline bool spvk_same_resource(const Resource *left, const Resource *right) {
    return left->identity == right->identity && left->destroy_handles == right->destroy_handles;
}

// Where a resource is in a batch's set, or would go.
static inline Use *spvk_find_use(const spvgen_batch *batch, const Resource *resource) {
    size_t at = (size_t)(spvk_mix(0, resource->identity) >> 32);
    for (;; at++) {
        Use *use = &batch->uses[at & (batch->use_capacity - 1)];
        if (use->resource == resource || use->resource == NULL ||
            spvk_same_resource(use->resource, resource)) {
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
    } else if (use->resource != resource && resource->allocation.segment != NULL) {
        // Of two buffers with one VkBuffer, hold the one that owns it.
        spvk_resource_release(use->resource);
        use->resource = resource;
        resource->references++;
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
    FeatureSet available_features;
    Extensions extensions; // enabled
    DeviceProfile offer;   // to shaders: the features that are enabled, and the device's properties
    Text extension_names;  // the memory of `offer`, as is the next
    MatrixProduct *products;
    bool maps_buffers;
    bool has_addresses; // bufferDeviceAddress is enabled
    VkResult loss;      // VK_SUCCESS until the device is lost
    spvgen_vulkan_handles handles;
    spvgen_device_stats stats;

    struct Segment *free_segments[MEMORY_USE_COUNT][SIZE_CLASS_COUNT];
    Resource *resources;
    spvgen_buffer *staging;
    spvgen_buffer *mapped_buffers;
    uint64_t addresses_given;
    uint64_t addresses_sent; // those given before the host last sent data, which may hold them
    bool has_adopted_buffers;
    spvgen_sampler samplers[2][SPVGEN_MIRRORED_REPEAT + 1];

    ShaderNames shader_names;
    PipelineIndex pipeline_index;
    VkPipelineCreateFlags capture_flags; // what the driver keeps of each pipeline
    VkPipelineCache pipeline_cache;
    char *pipeline_cache_path;
    bool pipeline_cache_changed;

    spvgen_batch *batches;
    spvgen_batch *running; // oldest first
    spvgen_batch *scratch;

    struct Profile *profile;
    bool profiling;
};

bool spvk_check_not_lost(const spvgen_device *device, spvgen_error *error);
// spvk_check() for the calls that can report a lost device, which it remembers.
bool spvk_check_queue(spvgen_device *device, VkResult result, const char *action,
                      spvgen_error *error);

#endif
