// The one pipeline layout that serves several shaders of a registry, and whether their stages fit
// together. It needs no Vulkan header and no library, and every generated header carries a copy.
#ifndef SPVGEN_LAYOUT_H
#define SPVGEN_LAYOUT_H

#include "registry.h"

typedef struct spvgen_layout_binding {
    const char *name; // in the first shader that declares it
    uint32_t set;
    uint32_t binding;
    spvgen_binding_type type; // a VkDescriptorType
    // The largest among the shaders. It is 0 if one has an array with no size: then choose any
    // count from `min_count` up.
    uint32_t count;
    uint32_t min_count;
    uint32_t min_size;      // of a buffer, in bytes
    uint32_t stage_flags;   // VkShaderStageFlags
    uint32_t mutable_types; // of a mutable one: spvgen_binding_type_bit() of each that it holds
} spvgen_layout_binding;

typedef struct spvgen_layout {
    uint32_t binding_count;
    uint32_t set_count; // one more than the highest set; those before it may be empty
    // One VkPushConstantRange for all stages. The size is 0 if there are no push constants.
    uint32_t push_constant_offset;
    uint32_t push_constant_size;
    uint32_t push_constant_stage_flags;
    // 1 if an output has more components than its input, for which Vulkan wants maintenance4.
    uint32_t needs_maintenance4;
    char message[512]; // what is wrong, with the names of shaders and variables; or ""
    // The one or two variables that the message names, and their shaders; or NULL.
    const char *names[2];
    const spvgen_shader *shaders[2];
} spvgen_layout;

typedef enum spvgen_layout_result {
    SPVGEN_LAYOUT_OK,
    // After these three the layout is complete all the same.
    SPVGEN_LAYOUT_PUSH_CONSTANT_CONFLICT, // two stages read the same bytes as different things
    SPVGEN_LAYOUT_UNWRITTEN_INPUT,        // a stage reads what the one before does not write
    SPVGEN_LAYOUT_MISMATCHED_INPUT,       // ... or writes as another type
    // After these it is not.
    SPVGEN_LAYOUT_BINDING_CONFLICT, // no type of descriptor serves all that use one binding
    SPVGEN_LAYOUT_NO_ROOM,          // call again with room for `binding_count` bindings
    SPVGEN_LAYOUT_BAD_SHADER,       // NULL, left out, or from another spvgen
    // After this it is complete.
    SPVGEN_LAYOUT_MISMATCHED_PAYLOAD // a mesh shader takes what the task shader does not pass on
} spvgen_layout_result;

// Fills `layout`, and up to `capacity` bindings in order of set and binding. The shaders may come
// in any order. Several of one stage may share the layout, and each must then fit its neighbours.
static inline spvgen_layout_result spvgen_merge_layout(const spvgen_shader *const *shaders,
                                                       size_t shader_count,
                                                       spvgen_layout_binding *bindings,
                                                       size_t capacity, spvgen_layout *layout);

#include "layout_inline.h"

#endif
