// A Vulkan 1.3 driver for compute, over the interpreter. This is what its files share, in sections
// named after them.
//
// Each handle points to the structure that Vulkan's own header names for it. The driver has no
// thread: a submission runs inside whichever call lets it go ahead.
#ifndef SPVGEN_SIMULATOR_DRIVER_H
#define SPVGEN_SIMULATOR_DRIVER_H

#include "channel.h"
#include "spirv/device_profile.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vk_icd.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    QUEUE_COUNT = 4,
    MAX_SETS = 8,
    MAX_PUSH_CONSTANTS = SIM_PUSH_CONSTANT_SIZE,
    MAX_DYNAMIC_BUFFERS = 32
};

// entry.c

typedef struct Entry {
    const char *name; // without "vk", and without the suffix of an extension
    PFN_vkVoidFunction function;
} Entry;

// The conditional makes the compiler check the function's type.
#define ENTRY(name, function) \
    { #name, (PFN_vkVoidFunction)(true ? (function) : (PFN_vk##name)NULL) }

// Each ends with an empty entry.
extern const Entry instance_entries[], adapter_entries[], device_entries[], memory_entries[],
    image_entries[], descriptor_entries[], pipeline_entries[], command_entries[],
    transfer_entries[], dispatch_entries[], queue_entries[], query_entries[];

const void *find_in_chain(const void *first, VkStructureType type);
void *duplicate(const void *bytes, size_t size); // NULL without memory
// Vulkan's way of returning a list: its length if `to` is NULL, and otherwise as much as fits.
VkResult enumerate(const void *items, uint32_t total, size_t size, uint32_t *count, void *to);

static inline VkResult created(const void *object) {
    return object != NULL ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

// adapter.c, device.c

struct VkPhysicalDevice_T {
    VK_LOADER_DATA loader;
    uint32_t subgroup_size, min_subgroup_size, max_subgroup_size;
};

// The device that `simulate --profile` asks for, or NULL. The adapter offers what both have.
const DeviceProfile *presented(void);
bool has_features(const VkDeviceCreateInfo *info);

struct VkQueue_T {
    VK_LOADER_DATA loader;
    VkDevice device;
    struct Submission *first, *last;
};

typedef struct Range {
    VkDeviceMemory memory; // NULL for none
    VkDeviceSize offset, size;
} Range;

// What an access outside a buffer or an image does, in the order of VK_EXT_pipeline_robustness.
typedef enum Robustness {
    ROBUSTNESS_OF_DEVICE,
    ROBUSTNESS_NONE,
    ROBUSTNESS_PLAIN, // a read from a buffer gives any value, and a write may land anywhere in it
    ROBUSTNESS_STRICT,
} Robustness;

struct VkDevice_T {
    VK_LOADER_DATA loader;
    uint32_t subgroup_size;
    Robustness buffers, images;
    struct VkQueue_T queues[QUEUE_COUNT];

    pthread_mutex_t lock; // of all that follows, and of fences, semaphores, events and queries
    pthread_cond_t progressed;
    bool is_lost;
    uint64_t clock; // for timestamps: the interpreter's steps, and one for each command
    VkDeviceMemory memories;
    Range *addressable; // see sim_address()
    size_t addressable_count, next_address;
};

// memory.c, image.c

enum { MEMORY_TYPE_DEVICE, MEMORY_TYPE_HOST, MEMORY_TYPE_COUNT };

// This outlives vkFreeMemory, so that a use after that is a finding and no crash.
struct VkDeviceMemory_T {
    VkDeviceMemory next;
    SimMemory *bytes; // NULL once it is freed
    VkDeviceSize size;
    bool was_mapped;
};

struct VkBuffer_T {
    Range range;
    VkDeviceAddress address; // 0 until it is asked for
};

struct VkImage_T {
    VkDeviceMemory memory;
    SimImage layout;
};

// A view of an image or of a texel buffer.
typedef struct View {
    Range range;
    SimView texels;
} View;

struct VkImageView_T {
    View view;
};

struct VkBufferView_T {
    View view;
};

struct VkSampler_T {
    SimSampler state;
};

VkMemoryRequirements memory_needs(VkDeviceSize size);
void answer_needs(VkMemoryRequirements2 *answer, VkDeviceSize size);
// `size` may be VK_WHOLE_SIZE. A range outside the buffer is reported, and has no memory.
Range buffer_range(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size);
// What a command is about to use, with the host's writes to it marked. No memory if it is gone.
SimBuffer reach(Range range);
void free_memories(VkDevice device);
VkImageSubresourceRange bounded_subresources(VkImage image, VkImageSubresourceRange range);
// The layers of one level lie together.
Range image_range(VkImage image, uint32_t level, uint32_t first_layer, uint32_t layers);

// descriptors.c

typedef struct Descriptor {
    Range range;
    SimDescriptor bound; // but for its pointers to memory, which come from `range`
} Descriptor;

typedef struct Binding {
    uint32_t number;
    VkDescriptorType type;
    uint32_t first, count; // among the set's descriptors
    uint32_t inline_size;
    bool has_immutable_samplers;
} Binding;

// A layout is a set in which nothing is written yet, and a set starts as a copy of it.
typedef struct Set {
    Binding *bindings; // in order of number
    uint32_t binding_count;
    Descriptor *descriptors;
    uint32_t descriptor_count;
    struct VkDeviceMemory_T *inline_blocks; // one for each binding, if any has the type
} Set;

struct VkDescriptorSetLayout_T {
    Set set;
};

struct VkDescriptorSet_T {
    Set set;
    VkDescriptorSet next, *link; // in its pool
};

struct VkPipelineLayout_T {
    Set sets[MAX_SETS];
};

bool set_copy(Set *to, const Set *from); // free it after a failure too
void set_free(Set *set);
void set_write(Set *set, const VkWriteDescriptorSet *write);
void set_write_template(Set *set, VkDescriptorUpdateTemplate recipe, const void *data);

// pipeline.c

struct VkPipeline_T {
    SimProgram *program;
    uint64_t module; // its fingerprint
    SimConstant *constants;
    size_t constant_count;
    uint32_t subgroup_size;
    bool is_twin, follows_addresses;
    bool is_chosen; // to have each dispatch recorded
    Robustness buffers, images;
    struct Fault *reported;
    size_t reported_count;
};

// commands.c

typedef struct Command {
    // Returns false to be called again later, as a wait for an event does.
    bool (*run)(VkDevice device, const void *arguments);
    void *arguments;
    bool is_borrowed; // from a secondary command buffer
} Command;

typedef struct BoundSet {
    const Set *set;
    uint32_t dynamic_offsets[MAX_DYNAMIC_BUFFERS];
    Set pushed;
} BoundSet;

struct VkCommandBuffer_T {
    VK_LOADER_DATA loader;
    VkCommandBuffer next, *link; // in its pool
    Command *commands;
    size_t count, capacity;
    VkResult result; // of the recording so far
    VkPipeline pipeline;
    BoundSet sets[MAX_SETS];
    unsigned char push_constants[MAX_PUSH_CONSTANTS];
};

// Adds a command, and returns `size` zeroed bytes for its arguments; or NULL without memory.
void *record(VkCommandBuffer buffer, bool (*run)(VkDevice, const void *), size_t size);
void record_copy(VkCommandBuffer buffer, bool (*run)(VkDevice, const void *), const void *arguments,
                 size_t size);
#define RECORD(buffer, run, type, ...) record_copy(buffer, run, &(type){__VA_ARGS__}, sizeof(type))

// transfer.c

void record_discard(VkCommandBuffer buffer, VkImage image, VkImageSubresourceRange subresources);

// queue.c

struct VkEvent_T {
    bool is_set;
};

void free_submissions(VkDevice device);
// With the lock held: sleeps until `is_done`. VK_TIMEOUT and VK_ERROR_DEVICE_LOST end it too.
VkResult wait_until(VkDevice device, uint64_t nanoseconds, bool (*is_done)(VkDevice, const void *),
                    const void *context);

// capture.c

typedef struct Capture {
    SimCapture *start; // NULL if nothing is being recorded
    size_t size;
} Capture;

void capture_pipeline(VkPipeline pipeline, const SimProgramInfo *program,
                      bool requires_subgroup_size);
// Around a dispatch. The copy is sent if it turns out to be wanted.
Capture capture_begin(VkPipeline pipeline, const SimDispatch *dispatch);
void capture_end(VkPipeline pipeline, const SimDispatch *dispatch, Capture capture, bool has_fault,
                 bool is_new_fault);

// channel.c

// `pipeline` and `place` may be NULL.
__attribute__((format(printf, 3, 4))) void report_error(VkPipeline pipeline, const SimPlace *place,
                                                        const char *format, ...);
bool report_finding(VkPipeline pipeline, const SimFinding *finding); // false if it is not new
void report_attachment(SimRecordKind kind, VkPipeline pipeline, const void *bytes, size_t size);
bool find_room(uint64_t *room); // false if nothing is being recorded
bool is_chosen(uint64_t module);
void report_dispatch(void);
// The words to run in place of a module, to be freed; or NULL.
uint32_t *find_twin(uint64_t module, size_t *count);

#endif
