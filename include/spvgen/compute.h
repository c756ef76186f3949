// Running the shaders of a registry on a Vulkan 1.1 or later device. Vulkan is loaded at run time,
// and this header needs none of its headers.
//
// Errors: a call that can fail returns false or NULL and fills `error`, which may be NULL.
// Descriptions: a field left zero selects its default, and nothing in one is kept after the call
// unless its comment says so. Later releases may add fields at the end: see compute_sizes.h.
// Threads: a device and all that was made from it belong to one thread at a time. Different
// devices are independent.
// Lifetimes: a batch keeps what it recorded alive, and destroying a device destroys all that is
// left of it. A spvgen_shader is known by its address: see spvgen_forget.
// Paths are UTF-8.
#ifndef SPVGEN_COMPUTE_H
#define SPVGEN_COMPUTE_H

#include <spvgen/export.h>
#include <spvgen/registry.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spvgen_device spvgen_device;
typedef struct spvgen_buffer spvgen_buffer;
typedef struct spvgen_image spvgen_image;
typedef struct spvgen_sampler spvgen_sampler;
typedef struct spvgen_batch spvgen_batch;

// Errors

typedef enum spvgen_error_code {
    SPVGEN_ERROR_NO_DEVICE = 1, // no Vulkan loader, no driver, or no such device
    SPVGEN_ERROR_INVALID,       // a wrong argument
    SPVGEN_ERROR_UNSUPPORTED,   // the device, or this build, lacks something
    SPVGEN_ERROR_LIMIT,         // a size is past one of the device's limits
    SPVGEN_ERROR_OUT_OF_MEMORY,
    SPVGEN_ERROR_FILE,
    SPVGEN_ERROR_DAMAGED, // a compressed shader did not unpack, or a list did not parse
    SPVGEN_ERROR_VULKAN,  // any other failure of the driver
} spvgen_error_code;

typedef struct spvgen_error {
    spvgen_error_code code;
    char message[508];
} spvgen_error;

// Devices

typedef enum spvgen_device_type { // from the least to the most preferred
    SPVGEN_DEVICE_OTHER,
    SPVGEN_DEVICE_CPU,
    SPVGEN_DEVICE_VIRTUAL,
    SPVGEN_DEVICE_INTEGRATED,
    SPVGEN_DEVICE_DISCRETE,
} spvgen_device_type;

typedef struct spvgen_device_info {
    char name[256];
    char driver[512];
    spvgen_device_type type;
    uint32_t vendor_id;
    const char *vendor_key; // for REGISTER_FOR: "adreno", "mali", "nvidia"...; "" when unknown
    uint32_t vulkan_major, vulkan_minor;
    uint32_t subgroup_size;
    uint32_t max_workgroup_size[3];
    uint32_t max_workgroup_invocations;
    uint32_t max_groups[3];
    uint32_t max_shared_memory;
    uint64_t max_storage_range;
    uint64_t offset_alignment; // a multiple of this suits any spvgen_argument.offset
    bool has_timestamps;
} spvgen_device_info;

// Vulkan's own tags, so that its handles and structures are accepted as they are.
struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkDevice_T;
struct VkQueue_T;
struct VkCommandBuffer_T;
struct VkDeviceCreateInfo;
typedef void (*spvgen_vulkan_function)(void);

// A caller's device. It must outlive the spvgen_device, which submits to its queue.
typedef struct spvgen_vulkan_device {
    struct VkInstance_T *instance;
    struct VkPhysicalDevice_T *physical_device;
    struct VkDevice_T *device;
    const struct VkDeviceCreateInfo *create_info; // tells which features and extensions are enabled
    uint32_t api_version;                         // the instance's VkApplicationInfo.apiVersion
    uint32_t queue_family;
    uint32_t queue_index;
} spvgen_vulkan_device;

typedef struct spvgen_device_desc {
    // What these shaders need is enabled where the device has it. NULL enables all that any shader
    // could need, which suits several registries and shaders made at run time.
    const spvgen_registry *registry;
    // An index into spvgen_list_devices, a vendor key or part of a name, in any letter case. The
    // default is the variable SPVGEN_DEVICE, or else the first device of the most preferred type.
    const char *device;
    const spvgen_vulkan_device *adopt;
    spvgen_vulkan_function get_instance_proc_addr; // instead of the system's Vulkan loader
    const char *pipeline_cache; // a file, read now and written on destruction; damage is a miss
    bool force_staging;         // never map buffers, as on a discrete GPU
    bool validate;              // the Khronos validation layer, with its synchronisation checks
    // Receives the layer's warnings and errors. The default prints them to standard error.
    void (*on_message)(void *context, const char *message);
    void *message_context;
    // Runs debugPrintfEXT, through the validation layer. `on_print` receives the text of each call
    // with `message_context`, when its batch is waited for. The default writes to standard output.
    bool debug_printf;
    void (*on_print)(void *context, const char *text);
    // Pipelines keep their statistics, or those and their machine code, for the functions of
    // VK_KHR_pipeline_executable_properties: see spvgen_pipeline_get_handle.
    bool keep_statistics;
    bool keep_machine_code;
} spvgen_device_desc;

// Fills up to `capacity` entries, and sets `count` to the number of usable devices.
static inline bool spvgen_list_devices(spvgen_device_info *devices, size_t capacity, size_t *count,
                                       spvgen_error *error);
// `desc` may be NULL.
static inline spvgen_device *spvgen_device_create(const spvgen_device_desc *desc,
                                                  spvgen_error *error);
// Waits for submitted work. Like every destructor here, it accepts NULL.
SPVGEN_API void spvgen_device_destroy(spvgen_device *device);
SPVGEN_API const spvgen_device_info *spvgen_device_get_info(const spvgen_device *device);
// True once the driver has lost the device, or has failed while waiting for it. From then on every
// call that runs commands or touches a buffer's content fails. Destroy the device and make another.
SPVGEN_API bool spvgen_device_is_lost(const spvgen_device *device);

#define SPVGEN_UNKNOWN UINT64_MAX

typedef struct spvgen_device_stats {
    uint64_t memory_allocated; // bytes that this spvgen_device has taken from Vulkan
    // The process's use of device-local memory and how much it can use, in bytes. SPVGEN_UNKNOWN
    // without VK_EXT_memory_budget.
    uint64_t memory_usage;
    uint64_t memory_budget;
    uint64_t bytes_staged;       // moved to or from the device through the staging buffer
    uint64_t pipelines_created;  // one for each shader, set of constants and workgroup size
    uint64_t cache_bytes_loaded; // 0 when the pipeline cache was absent, damaged or foreign
    uint64_t barriers;           // recorded between the commands of batches
} spvgen_device_stats;

static inline spvgen_device_stats spvgen_device_get_stats(const spvgen_device *device);

// Choosing shaders

// When false, the message names the shader and the first thing that the device lacks.
SPVGEN_API bool spvgen_supports(spvgen_device *device, const spvgen_shader *shader,
                                spvgen_error *error);
// The first of `names`, best first, that is in the registry and that the device supports.
SPVGEN_API const spvgen_shader *spvgen_select(spvgen_device *device,
                                              const spvgen_registry *registry,
                                              const char *const *names, size_t count,
                                              spvgen_error *error);
// The supported shader that REGISTER_FOR gives an operator: under the key "override", or else the
// device's vendor key, or else "catchall". Of several with one key, the first by name.
SPVGEN_API const spvgen_shader *spvgen_select_operator(spvgen_device *device,
                                                       const spvgen_registry *registry,
                                                       const char *name, spvgen_error *error);

// Buffers, images and samplers. Reads and writes wait for submitted batches that use the object.

// For storage, uniform and texel bindings. With NULL `data` the content is undefined.
SPVGEN_API spvgen_buffer *spvgen_buffer_create(spvgen_device *device, uint64_t size,
                                               const void *data, spvgen_error *error);
// The same, in the host's memory, so that mapping it copies nothing on any device. A discrete GPU
// reaches it across the bus, which suits small data that changes often.
SPVGEN_API spvgen_buffer *spvgen_buffer_create_on_host(spvgen_device *device, uint64_t size,
                                                       const void *data, spvgen_error *error);
// A VkBuffer of the same VkDevice, which stays the caller's. `usage` is its VkBufferUsageFlags.
SPVGEN_API spvgen_buffer *spvgen_buffer_adopt(spvgen_device *device, uint64_t handle, uint64_t size,
                                              uint32_t usage, spvgen_error *error);
SPVGEN_API void spvgen_buffer_destroy(spvgen_buffer *buffer);
SPVGEN_API bool spvgen_buffer_write(spvgen_buffer *buffer, uint64_t offset, const void *data,
                                    size_t size, spvgen_error *error);
SPVGEN_API bool spvgen_buffer_read(spvgen_buffer *buffer, uint64_t offset, void *data, size_t size,
                                   spvgen_error *error);
// A pointer to a range of the buffer; a `size` of 0 means the rest. Where the host cannot reach the
// buffer it points to a copy of the range. Until it is unmapped, a buffer cannot be mapped again,
// read, written or used by a submitted batch.
SPVGEN_API void *spvgen_buffer_map(spvgen_buffer *buffer, uint64_t offset, size_t size,
                                   spvgen_access access, spvgen_error *error);
SPVGEN_API bool spvgen_buffer_unmap(spvgen_buffer *buffer, spvgen_error *error);
// What a shader's buffer_reference to the buffer's first byte holds, or 0 after an error.
SPVGEN_API uint64_t spvgen_buffer_address(spvgen_buffer *buffer, spvgen_error *error);

typedef enum spvgen_image_format { // named as in GLSL
    SPVGEN_RGBA32F,
    SPVGEN_RGBA16F,
    SPVGEN_RGBA32I,
    SPVGEN_RGBA16I,
    SPVGEN_RGBA8I,
    SPVGEN_RGBA32UI,
    SPVGEN_RGBA16UI,
    SPVGEN_RGBA8UI,
    SPVGEN_RGBA8,
    SPVGEN_R32F,
    SPVGEN_R32I,
    SPVGEN_R32UI,
    // Not every device has the rest for every use.
    SPVGEN_RGBA8_SNORM,
    SPVGEN_RG32F,
    SPVGEN_RG16F,
    SPVGEN_R11F_G11F_B10F,
    SPVGEN_R16F,
    SPVGEN_RGBA16,
    SPVGEN_RGB10_A2,
    SPVGEN_RG16,
    SPVGEN_RG8,
    SPVGEN_R16,
    SPVGEN_R8,
    SPVGEN_RGBA16_SNORM,
    SPVGEN_RG16_SNORM,
    SPVGEN_RG8_SNORM,
    SPVGEN_R16_SNORM,
    SPVGEN_R8_SNORM,
    SPVGEN_RG32I,
    SPVGEN_RG16I,
    SPVGEN_RG8I,
    SPVGEN_R16I,
    SPVGEN_R8I,
    SPVGEN_RGB10_A2UI,
    SPVGEN_RG32UI,
    SPVGEN_RG16UI,
    SPVGEN_RG8UI,
    SPVGEN_R16UI,
    SPVGEN_R8UI,
    SPVGEN_R64UI,
    SPVGEN_R64I,
} spvgen_image_format;

// How dispatches recorded from now on read the buffer as a texel buffer whose shader names no
// format. The default is four 32-bit components of the shader's type.
SPVGEN_API bool spvgen_buffer_set_texel_format(spvgen_buffer *buffer, spvgen_image_format format,
                                               spvgen_error *error);

typedef struct spvgen_image_desc {
    spvgen_image_format format;
    uint32_t width, height;
    uint32_t depth; // 0 makes a 2D image
} spvgen_image_desc;

// For storage and sampled bindings. The content starts undefined.
static inline spvgen_image *spvgen_image_create(spvgen_device *device,
                                                const spvgen_image_desc *desc, spvgen_error *error);
SPVGEN_API void spvgen_image_destroy(spvgen_image *image);
// The whole image, tightly packed with x varying fastest. `size` must be exactly that many bytes.
SPVGEN_API bool spvgen_image_write(spvgen_image *image, const void *data, size_t size,
                                   spvgen_error *error);
SPVGEN_API bool spvgen_image_read(spvgen_image *image, void *data, size_t size,
                                  spvgen_error *error);

typedef enum spvgen_address_mode {
    SPVGEN_CLAMP_TO_EDGE,
    SPVGEN_CLAMP_TO_ZERO,
    SPVGEN_REPEAT,
    SPVGEN_MIRRORED_REPEAT,
} spvgen_address_mode;

typedef struct spvgen_sampler_desc {
    bool linear; // interpolate, instead of taking the nearest texel
    spvgen_address_mode address_mode;
} spvgen_sampler_desc;

// The device owns its samplers: equal descriptions give the same one.
static inline spvgen_sampler *
spvgen_sampler_get(spvgen_device *device, const spvgen_sampler_desc *desc, spvgen_error *error);

// Dispatches

// What one binding receives: a buffer, an image, an image with a sampler, or a sampler.
typedef struct spvgen_argument {
    spvgen_buffer *buffer;
    spvgen_image *image;
    spvgen_sampler *sampler; // default: nearest, clamped to the edge
    uint64_t offset;
    uint64_t size; // default: the rest of the buffer
} spvgen_argument;

// A specialisation constant: an integer, 0 or 1 for a bool, or the bit pattern of a float.
typedef struct spvgen_constant_value {
    uint32_t id;
    uint64_t bits;
} spvgen_constant_value;

typedef struct spvgen_dispatch {
    const spvgen_shader *shader;
    const spvgen_argument *arguments; // one for each of the shader's bindings, in their order
    size_t argument_count;
    const void *push_constants;
    size_t push_constants_size; // the block's size; a C struct's trailing padding is allowed
    const spvgen_constant_value *constants;
    size_t constant_count;
    uint32_t workgroup_size[3]; // for the axes declared with local_size_x_id and its like
    // Give one of these two. A zero y or z counts as 1; a zero x runs nothing.
    uint32_t groups[3];
    uint32_t extent[3]; // items to cover: each invocation takes the shader's TILE_SIZE of them
} spvgen_dispatch;

// In C, these fill a pointer of spvgen_dispatch together with its count or size (for C++, see
// compute.hpp):
//     SPVGEN_ARGUMENTS({.buffer = out}, {.image = in}), SPVGEN_PUSH_CONSTANTS(sizes)
#define SPVGEN_ARGUMENTS(...)                            \
    .arguments = (const spvgen_argument[]){__VA_ARGS__}, \
    .argument_count = sizeof((const spvgen_argument[]){__VA_ARGS__}) / sizeof(spvgen_argument)
#define SPVGEN_CONSTANTS(...)                                  \
    .constants = (const spvgen_constant_value[]){__VA_ARGS__}, \
    .constant_count =                                          \
        sizeof((const spvgen_constant_value[]){__VA_ARGS__}) / sizeof(spvgen_constant_value)
#define SPVGEN_PUSH_CONSTANTS(object) \
    .push_constants = &(object), .push_constants_size = sizeof(object)

// Creates the pipeline now instead of at its first dispatch. Reads only the shader, the constants
// and the workgroup size.
static inline bool spvgen_prepare(spvgen_device *device, const spvgen_dispatch *dispatch,
                                  spvgen_error *error);
// The same for many, on `threads` threads; 0 means one for each processor. One that fails does not
// stop the others, and `error` tells of the first. `outcomes` may be NULL, or receives an error for
// each dispatch, whose code is 0 if it has a pipeline. Those threads may call on_message.
static inline bool spvgen_prepare_many(spvgen_device *device, const spvgen_dispatch *dispatches,
                                       size_t count, uint32_t threads, spvgen_error *outcomes,
                                       spvgen_error *error);
// Writes which pipelines the device has: each one's shader, constants and workgroup size.
SPVGEN_API bool spvgen_write_pipeline_list(spvgen_device *device, const char *path,
                                           spvgen_error *error);
// Prepares those pipelines in a later run, as spvgen_prepare_many does. It passes over those that
// this registry or device cannot make, and a file that does not exist yet counts as empty.
SPVGEN_API bool spvgen_prepare_from_list(spvgen_device *device, const spvgen_registry *registry,
                                         const char *path, uint32_t threads, spvgen_error *error);
// Call this before freeing or changing a shader that the device has seen, as with one made at run
// time. Batches that are already recorded stay valid, and its pipelines go when they do.
SPVGEN_API void spvgen_forget(spvgen_device *device, const spvgen_shader *shader);
// Forgets every shader of `old`, which may then be freed. A shader that is unchanged in
// `replacement`, which may be NULL, takes over its pipelines. One whose push constants, uniforms,
// bindings or constant ids have moved is refused from then on, unless spvgen_forget is called on
// it.
SPVGEN_API void spvgen_replace_registry(spvgen_device *device, const spvgen_registry *old,
                                        const spvgen_registry *replacement);
// Writes the file of spvgen_device_desc.pipeline_cache now, atomically.
SPVGEN_API bool spvgen_save_pipeline_cache(spvgen_device *device, spvgen_error *error);
// Writes the names of all shaders prepared or dispatched so far, for `spvgen build --keep`.
SPVGEN_API bool spvgen_write_keep_list(spvgen_device *device, const char *path,
                                       spvgen_error *error);

// Batches. Commands behave as if they ran in order, within a batch and from one submission to the
// next. A command that is refused records nothing, and the batch stays usable.

SPVGEN_API spvgen_batch *spvgen_batch_create(spvgen_device *device, spvgen_error *error);
SPVGEN_API void spvgen_batch_destroy(spvgen_batch *batch);
static inline bool spvgen_batch_dispatch(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                                         spvgen_error *error);
// Takes the groups from three uint32_t at `offset` in `groups`, as they are when the command runs.
static inline bool spvgen_batch_dispatch_indirect(spvgen_batch *batch,
                                                  const spvgen_dispatch *dispatch,
                                                  spvgen_buffer *groups, uint64_t offset,
                                                  spvgen_error *error);
SPVGEN_API bool spvgen_batch_copy(spvgen_batch *batch, spvgen_buffer *to, uint64_t to_offset,
                                  spvgen_buffer *from, uint64_t from_offset, uint64_t size,
                                  spvgen_error *error);
// Repeats `word` over a range. `offset` and `size` are multiples of 4.
SPVGEN_API bool spvgen_batch_fill(spvgen_batch *batch, spvgen_buffer *buffer, uint64_t offset,
                                  uint64_t size, uint32_t word, spvgen_error *error);
// Ends the recording and starts the work. Submitting again replays it, after the last run ends.
SPVGEN_API bool spvgen_batch_submit(spvgen_batch *batch, spvgen_error *error);
SPVGEN_API bool spvgen_batch_wait(spvgen_batch *batch, spvgen_error *error);
// Waits for at most that long. Running out of time is no error: it leaves `finished` false.
SPVGEN_API bool spvgen_batch_wait_for(spvgen_batch *batch, uint64_t nanoseconds, bool *finished,
                                      spvgen_error *error);
// The same, without waiting at all.
SPVGEN_API bool spvgen_batch_poll(spvgen_batch *batch, bool *finished, spvgen_error *error);
// Submits and waits.
SPVGEN_API bool spvgen_batch_run(spvgen_batch *batch, spvgen_error *error);
// Waits, then empties the batch for a new recording.
SPVGEN_API bool spvgen_batch_reset(spvgen_batch *batch, spvgen_error *error);
// Runs one dispatch and waits for it.
static inline bool spvgen_run(spvgen_device *device, const spvgen_dispatch *dispatch,
                              spvgen_error *error);

// Vulkan's own objects, for what this header lacks. They stay the backend's.

typedef struct spvgen_vulkan_handles {
    struct VkInstance_T *instance;
    struct VkPhysicalDevice_T *physical_device;
    struct VkDevice_T *device;
    struct VkQueue_T *queue;
    uint32_t queue_family;
    uint32_t api_version;
    spvgen_vulkan_function get_instance_proc_addr;
} spvgen_vulkan_handles;

SPVGEN_API const spvgen_vulkan_handles *spvgen_device_get_handles(const spvgen_device *device);
// A VkBuffer, a VkImage and a VkImageView. An image is always in VK_IMAGE_LAYOUT_GENERAL.
SPVGEN_API uint64_t spvgen_buffer_get_handle(const spvgen_buffer *buffer);
SPVGEN_API uint64_t spvgen_image_get_handle(const spvgen_image *image);
SPVGEN_API uint64_t spvgen_image_get_view(const spvgen_image *image);
// The VkPipeline that spvgen_prepare makes of these, or 0 after an error.
SPVGEN_API uint64_t spvgen_pipeline_get_handle(spvgen_device *device, const spvgen_shader *shader,
                                               const spvgen_constant_value *constants,
                                               size_t constant_count, spvgen_error *error);
// Calls `record` now, to add the caller's own commands between two full barriers. The caller keeps
// alive what they use.
SPVGEN_API bool spvgen_batch_record(spvgen_batch *batch,
                                    void (*record)(void *context,
                                                   struct VkCommandBuffer_T *commands),
                                    void *context, spvgen_error *error);

// Profiling. In a build without SPVGEN_WITH_PROFILING it cannot be enabled, and has no events.

typedef struct spvgen_profile_event {
    const char *name; // the shader's, "(copy)" or "(fill)"; both strings last as long as the device
    const char *phase; // "" before the first label
    // Since the first event: by the GPU's clock within one run of a batch, and by the host's from
    // one run to the next.
    double start_ns;
    double duration_ns;
    uint32_t groups[3]; // zero for an indirect dispatch
    uint32_t workgroup_size[3];
} spvgen_profile_event;

// Commands recorded from now on are timed, each alone on the device, every time that they run.
SPVGEN_API bool spvgen_profile_start(spvgen_device *device, spvgen_error *error);
SPVGEN_API void spvgen_profile_stop(spvgen_device *device);
// Labels the commands recorded from now on, in any batch.
SPVGEN_API bool spvgen_profile_phase(spvgen_device *device, const char *label, spvgen_error *error);
// The events of finished runs, valid until the next call that waits or clears.
SPVGEN_API const spvgen_profile_event *spvgen_profile_events(const spvgen_device *device,
                                                             size_t *count);
SPVGEN_API void spvgen_profile_clear(spvgen_device *device);
// For each phase, a row for each shader, slowest first. The text is valid until the next call.
SPVGEN_API const char *spvgen_profile_table(spvgen_device *device, spvgen_error *error);
// Chrome's JSON trace format, which Perfetto opens.
SPVGEN_API bool spvgen_profile_write_trace(spvgen_device *device, const char *path,
                                           spvgen_error *error);

#include "compute_sizes.h"

#ifdef __cplusplus
}
#endif

#endif
