// Stands between the backend and the Vulkan loader, and makes the one real device pass for others:
// another vendor's, one that lacks or has something, or one that fails.
#ifndef SPVGEN_TESTS_BACKEND_DISGUISE_H
#define SPVGEN_TESTS_BACKEND_DISGUISE_H

#include <spvgen/compute.h>

typedef struct Disguise {
    uint32_t vendor_id;
    uint32_t driver_id;
    uint32_t minor_version; // 10 stands for Vulkan 1.0
    uint32_t driver_version;
    const char *hidden_extension;
    bool lacks_doubles;
    bool lacks_clustered_operations;
    bool has_only_basic_operations;
    bool lacks_timestamps;
    bool stores_only_r32ui_texels;
    bool drops_barriers;       // between the commands of a batch
    bool has_memory_budget;    // of 1000 bytes in each heap, 100 of them in use
    bool varies_subgroup_size; // from 8 to 32, and can be told which
    uint32_t cooperative_side; // offers cooperative matrices of halves with this side
    bool fixes_subgroup_size;  // has sizes from 4 to 64, but cannot be told which
    bool lacks_full_subgroups;
    bool multiplies_only_like_types; // halves into halves and floats into floats
    bool restarts_timestamps;        // with every submission
    bool is_busy;                    // a wait with a time limit runs out
    bool loses_device_in_wait, loses_device_in_submit;
    bool rejects_cache_data;
    uint64_t max_buffer_size;
    // The flags of its types of memory, up to the first 0. What the host writes to a type that is
    // not coherent reaches the device only when it is flushed, and the other way round.
    uint32_t memory_types[5];
    unsigned failing_call; // counting from 1, among the calls that can run out of memory

    // What the backend did.
    unsigned calls;
    bool enabled_cooperative_extension, enabled_cooperative_feature;
    bool enabled_doubles;
    uint32_t requested_subgroup_size;
    size_t pipeline_cache_size;
    uint32_t memory_type; // of the last allocation
    uint64_t time_limit;  // of the last wait that had one
    int live_pipelines;
    uint32_t viewed_usage; // of the buffer of the last view, if that was the last buffer made
} Disguise;

extern Disguise disguise;

// For disguise.c: what takes the place of a function that concerns memory, or NULL.
spvgen_vulkan_function disguised_memory_function(const char *name);

// Returns the value for spvgen_device_desc.get_instance_proc_addr.
spvgen_vulkan_function wear(Disguise chosen);

#endif
