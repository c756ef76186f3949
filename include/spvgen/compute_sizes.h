// How the structures of compute.h can gain fields. Include that header, not this one.
//
// A function that takes or fills such a structure is inline, and passes on the size that its caller
// was compiled with. The library reads the fields that the caller lacks as zero, which selects
// their default, and refuses a field that it does not know unless that is zero. Bindings for other
// languages should call the _sized functions.
//
// A new field goes at the end, and must start at or after the structure's former size, since a
// caller's padding holds anything. spvgen_error, spvgen_constant_value and spvgen_profile_event
// never change.
#ifndef SPVGEN_COMPUTE_SIZES_H
#define SPVGEN_COMPUTE_SIZES_H

SPVGEN_API bool spvgen_list_devices_sized(spvgen_device_info *devices, size_t info_size,
                                          size_t capacity, size_t *count, spvgen_error *error);
SPVGEN_API spvgen_device *spvgen_device_create_sized(const spvgen_device_desc *given,
                                                     size_t desc_size, size_t adopt_size,
                                                     spvgen_error *error);
SPVGEN_API void spvgen_device_get_stats_sized(const spvgen_device *device,
                                              spvgen_device_stats *stats, size_t stats_size);
SPVGEN_API spvgen_image *spvgen_image_create_sized(spvgen_device *device,
                                                   const spvgen_image_desc *given, size_t desc_size,
                                                   spvgen_error *error);
SPVGEN_API spvgen_sampler *spvgen_sampler_get_sized(spvgen_device *device,
                                                    const spvgen_sampler_desc *given,
                                                    size_t desc_size, spvgen_error *error);
SPVGEN_API bool spvgen_prepare_many_sized(spvgen_device *device, const spvgen_dispatch *dispatches,
                                          size_t dispatch_size, size_t count, uint32_t threads,
                                          spvgen_error *outcomes, spvgen_error *error);
SPVGEN_API bool spvgen_batch_dispatch_sized(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                                            size_t dispatch_size, size_t argument_size,
                                            spvgen_error *error);
SPVGEN_API bool spvgen_batch_dispatch_indirect_sized(spvgen_batch *batch,
                                                     const spvgen_dispatch *dispatch,
                                                     size_t dispatch_size, size_t argument_size,
                                                     spvgen_buffer *groups, uint64_t offset,
                                                     spvgen_error *error);
SPVGEN_API bool spvgen_run_sized(spvgen_device *device, const spvgen_dispatch *dispatch,
                                 size_t dispatch_size, size_t argument_size, spvgen_error *error);

static inline spvgen_device_stats spvgen_device_get_stats(const spvgen_device *device) {
    spvgen_device_stats stats;
    spvgen_device_get_stats_sized(device, &stats, sizeof stats);
    return stats;
}

static inline bool spvgen_list_devices(spvgen_device_info *devices, size_t capacity, size_t *count,
                                       spvgen_error *error) {
    return spvgen_list_devices_sized(devices, sizeof(spvgen_device_info), capacity, count, error);
}

static inline spvgen_device *spvgen_device_create(const spvgen_device_desc *desc,
                                                  spvgen_error *error) {
    return spvgen_device_create_sized(desc, sizeof(spvgen_device_desc),
                                      sizeof(spvgen_vulkan_device), error);
}

static inline spvgen_image *
spvgen_image_create(spvgen_device *device, const spvgen_image_desc *desc, spvgen_error *error) {
    return spvgen_image_create_sized(device, desc, sizeof(spvgen_image_desc), error);
}

static inline spvgen_sampler *
spvgen_sampler_get(spvgen_device *device, const spvgen_sampler_desc *desc, spvgen_error *error) {
    return spvgen_sampler_get_sized(device, desc, sizeof(spvgen_sampler_desc), error);
}

static inline bool spvgen_prepare(spvgen_device *device, const spvgen_dispatch *dispatch,
                                  spvgen_error *error) {
    return spvgen_prepare_many_sized(device, dispatch, sizeof(spvgen_dispatch), 1, 1, NULL, error);
}

static inline bool spvgen_prepare_many(spvgen_device *device, const spvgen_dispatch *dispatches,
                                       size_t count, uint32_t threads, spvgen_error *outcomes,
                                       spvgen_error *error) {
    return spvgen_prepare_many_sized(device, dispatches, sizeof(spvgen_dispatch), count, threads,
                                     outcomes, error);
}

static inline bool spvgen_batch_dispatch(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                                         spvgen_error *error) {
    return spvgen_batch_dispatch_sized(batch, dispatch, sizeof(spvgen_dispatch),
                                       sizeof(spvgen_argument), error);
}

static inline bool spvgen_batch_dispatch_indirect(spvgen_batch *batch,
                                                  const spvgen_dispatch *dispatch,
                                                  spvgen_buffer *groups, uint64_t offset,
                                                  spvgen_error *error) {
    return spvgen_batch_dispatch_indirect_sized(batch, dispatch, sizeof(spvgen_dispatch),
                                                sizeof(spvgen_argument), groups, offset, error);
}

static inline bool spvgen_run(spvgen_device *device, const spvgen_dispatch *dispatch,
                              spvgen_error *error) {
    return spvgen_run_sized(device, dispatch, sizeof(spvgen_dispatch), sizeof(spvgen_argument),
                            error);
}

#endif
