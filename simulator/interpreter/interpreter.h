// Executes compute SPIR-V on the CPU, and checks what it does. This is the interpreter's whole
// interface; docs/verify/simulator.md says what is checked and what is tolerated.
//
// It has no global state, prints nothing and never ends the process. A program is read-only once
// made, and any number of threads may dispatch it. Two calls at once must not use the same bytes
// of a SimMemory if one of them writes. Enumerations said to be Vulkan's hold Vulkan's numbers.
#ifndef SPVGEN_SIMULATOR_INTERPRETER_H
#define SPVGEN_SIMULATOR_INTERPRETER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum SimStatus {
    SIM_OK,
    SIM_UNSUPPORTED, // valid, but it uses something that the interpreter lacks
    SIM_INVALID,     // a damaged module, or a dispatch that does not fit its program
    SIM_TOO_LARGE,   // past one of the limits below
    SIM_ENDLESS,     // one workgroup passed `max_workgroup_steps`
    SIM_OUT_OF_MEMORY,
} SimStatus;

// An instruction. Strings belong to the program.
typedef struct SimPlace {
    uint32_t word;    // its offset in the module, or 0 for no place
    const char *file; // from OpLine or DebugLine; NULL without them
    uint32_t line;
} SimPlace;

typedef struct SimError {
    SimStatus status;
    SimPlace place; // from sim_dispatch(); sim_program_create() gives only `word`
    char message[256];
} SimError;

// ---- What it supports

enum {
    SIM_MIN_SUBGROUP_SIZE = 4, // and every power of two between
    SIM_MAX_SUBGROUP_SIZE = 128,
    SIM_SUBGROUP_OPERATIONS = 0xFF, // VkSubgroupFeatureFlags: all from basic to quad
    SIM_MAX_INVOCATIONS = 1024,     // in a workgroup, and along each of its sides
    SIM_MAX_SHARED_SIZE = 1 << 20,  // in bytes; a driver may advertise less
    SIM_MAX_BUFFER_SIZE = 0x7FFFFFFF,
    SIM_MAX_IMAGE_SIDE = 1 << 16, // and a view spans at most SIM_MAX_BUFFER_SIZE bytes
    SIM_MAX_ADDRESSABLE = 1 << 20,
};

// A step is one operation on one component, for one invocation. A core does a few billion a second.
#define SIM_DEFAULT_WORKGROUP_STEPS (UINT64_C(1) << 34)
#define SIM_DEFAULT_DISPATCH_STEPS (UINT64_C(1) << 39)

// Features and properties under the names of spirv/feature.h, such as "shaderFloat16"; and the
// device extensions that concern shaders. Each list ends with NULL.
extern const char *const sim_features[];
extern const char *const sim_extensions[];

// Cooperative matrices have subgroup scope. Any shape runs, with numbers of up to 32 bits, so a
// driver may list those of the device that it imitates.

uint32_t sim_processor_count(void);

// ---- Memory
//
// Each byte is either written or not. A shader that uses an unwritten one gets a finding. Ranges
// must lie inside the memory.

typedef struct SimMemory SimMemory;

SimMemory *sim_memory_create(uint64_t size); // all unwritten; NULL without memory
void sim_memory_destroy(SimMemory *memory);  // accepts NULL
// The bytes, which never move and are aligned to 64. Access through this changes no byte's state.
void *sim_memory_data(const SimMemory *memory);
// The host's stores cannot be seen, so a driver marks as written whatever it maps.
void sim_memory_mark(SimMemory *memory, uint64_t offset, uint64_t size, bool written);
// Repeats `pattern`, and marks the range as written. A plain write is a pattern of the whole size.
void sim_memory_fill(SimMemory *memory, uint64_t offset, uint64_t size, const void *pattern,
                     size_t pattern_size);
// Copies bytes with their state. The ranges may overlap.
void sim_memory_copy(SimMemory *to, uint64_t to_offset, const SimMemory *from, uint64_t from_offset,
                     uint64_t size);

typedef struct SimBuffer {
    SimMemory *memory; // NULL for none: every access is then out of bounds
    uint64_t offset, size;
} SimBuffer;

// The device address of SimDispatch.addressable[index]. They lie far apart, so that an overrun of
// one never lands in another.
static inline uint64_t sim_address(uint32_t index) {
    return ((uint64_t)index + 1) << 40;
}

// ---- Images

// Formats are VkFormats: those of spirv/formats.h, but for the two of 64 bits.
uint32_t sim_texel_size(uint32_t format); // 0 if it is not supported
// `value` is four floats or four integers, as the format has it: a VkClearColorValue.
void sim_texel_encode(uint32_t format, const uint32_t value[4], void *texel);
void sim_texel_decode(uint32_t format, const void *texel, uint32_t value[4]);

// Texels are packed with no gaps: by level, then layer, z, y and x. No count here is 0.
typedef struct SimImage {
    SimMemory *memory;
    uint64_t offset;
    uint32_t format; // a view may give another of the same texel size
    uint32_t extent[3];
    uint32_t levels, layers;
} SimImage;

// Where a layer of a level starts, counting from `offset`. (levels, 0) gives the image's size.
uint64_t sim_image_offset(const SimImage *image, uint32_t level, uint32_t layer);

static inline uint32_t sim_image_side(const SimImage *image, uint32_t level, int axis) {
    uint32_t side = level < 32 ? image->extent[axis] >> level : 0;
    return side != 0 ? side : 1;
}

// Of one, two or three dimensions, or an array; the shader's type says which. There are no cubes
// and no multisampling. A texel buffer is a view of an image of extent {texels, 1, 1}.
typedef struct SimView {
    SimImage image;
    uint32_t first_level, levels;
    uint32_t first_layer, layers;
    uint32_t swizzle[4]; // VkComponentSwizzle, so zeros change nothing
} SimView;

typedef struct SimSampler {
    uint32_t mag_filter, min_filter; // VkFilter
    uint32_t mipmap_mode;            // VkSamplerMipmapMode
    uint32_t address_modes[3];       // VkSamplerAddressMode
    uint32_t border_color;           // VkBorderColor
    float lod_bias, min_lod, max_lod;
    bool unnormalised;
} SimSampler;

// ---- Programs

typedef struct SimProgram SimProgram;

typedef struct SimConstant {
    uint32_t id;
    uint64_t bits; // zero-extended
} SimConstant;

typedef struct SimProgramInfo {
    const uint32_t *words; // copied; any words at all are safe
    size_t word_count;
    const char *entry_point; // NULL for the first compute one
    const SimConstant *constants;
    size_t constant_count;
    uint32_t subgroup_size;
} SimProgramInfo;

// NULL on failure, with an error that names what is lacking or damaged.
SimProgram *sim_program_create(const SimProgramInfo *info, SimError *error);
void sim_program_destroy(SimProgram *program); // accepts NULL
void sim_program_workgroup_size(const SimProgram *program, uint32_t size[3]);
SimPlace sim_program_place(const SimProgram *program, uint32_t word);

// ---- Dispatching

// One element of one binding. The shader's own type says which fields are read. What it does not
// use may be left out or be stale, and an access to what is left out is a finding.
typedef struct SimDescriptor {
    uint32_t set, binding, element;
    SimSampler sampler;
    SimBuffer buffer;
    SimView view;
} SimDescriptor;

typedef struct SimDispatch {
    uint32_t first_group[3], groups[3];
    const SimDescriptor *descriptors; // in any order
    size_t descriptor_count;
    const SimBuffer *addressable; // see sim_address(); a free slot has no memory
    size_t addressable_count;
    const void *push_constants;
    size_t push_constant_size;
    // Reads outside a bound buffer give 0 and writes are dropped in any case. This says that the
    // program asked for that, so that it is no finding.
    bool robust_buffers;
    bool robust_images;
    // A read outside a bound buffer is a finding only if its value is used, as for an image. That
    // is all that robustBufferAccess promises.
    bool loose_reads;
    bool strict_races;            // writers that agree on the value race too
    uint32_t threads;             // 0 for one on each processor. It changes no result or finding.
    uint64_t max_workgroup_steps; // 0 for the default, as with the next
    uint64_t max_dispatch_steps;
    // NULL, or a byte for each word of the module. That of each instruction that ran is set to 1.
    uint8_t *coverage;
} SimDispatch;

typedef enum SimFindingKind {
    SIM_OUT_OF_BOUNDS,
    SIM_RACE,
    SIM_UNINITIALISED,
    SIM_DIVERGENT_BARRIER,
    SIM_UNDEFINED,
    SIM_OVERFLOW, // the only one that is a warning
} SimFindingKind;

const char *sim_finding_name(SimFindingKind kind); // "out-of-bounds"

typedef struct SimEvent {
    SimPlace place;
    uint32_t workgroup[3], local[3]; // the invocation
} SimEvent;

// One fault, as the first invocation to meet it saw it. Over several dispatches, findings with the
// same kind and the same two places are the same fault.
typedef struct SimFinding {
    SimFindingKind kind;
    SimEvent at;
    // The earlier access of a race, where an unwritten value was read, or where an undefined or
    // infinite one was used. Its `place.word` is 0 if there is none.
    SimEvent other;
    char variable[96]; // "" if there is none; "binding 1" or the like in a module without names
    bool has_index;
    int64_t index; // out of bounds: the index or byte, and how many there are
    uint64_t bound;
    // Whole sentences for `at` and `other`, with all of the above but the kind and the places.
    char message[320];
    char note[192];
} SimFinding;

typedef struct SimReport {
    SimFinding *findings; // in the order in which one thread would meet them
    size_t finding_count;
    char *printed; // by debugPrintf: a line for each call, in order of workgroup; or NULL
    uint64_t steps;
    SimError error;
} SimReport;

// Runs every workgroup, and returns `report->error.status`. Findings do not stop it or change the
// status. After an error, what the shader may write holds anything, and there may be findings too.
// The report must be freed in every case, and its places last as long as the program.
SimStatus sim_dispatch(const SimProgram *program, const SimDispatch *dispatch, SimReport *report);
void sim_report_free(SimReport *report);

#endif
