// For programs compiled against the first release, where these functions were not yet inline and
// did not pass on the sizes of their structures. See compute_sizes.h.

// Move today's inline functions out of the way.
#define spvgen_list_devices inline_list_devices
#define spvgen_device_create inline_device_create
#define spvgen_device_get_stats inline_device_get_stats
#define spvgen_image_create inline_image_create
#define spvgen_sampler_get inline_sampler_get
#define spvgen_prepare inline_prepare
#define spvgen_batch_dispatch inline_batch_dispatch
#define spvgen_run inline_run
#include <spvgen/compute.h>
#undef spvgen_list_devices
#undef spvgen_device_create
#undef spvgen_device_get_stats
#undef spvgen_image_create
#undef spvgen_sampler_get
#undef spvgen_prepare
#undef spvgen_batch_dispatch
#undef spvgen_run

#include <string.h>

// Where the field that was then the last one ends.
#define END_OF(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))
// The same with its padding, which was then its size.
#define SIZE_THROUGH(type, field) \
    ((END_OF(type, field) + _Alignof(type) - 1) / _Alignof(type) * _Alignof(type))
#define DISPATCH_SIZE SIZE_THROUGH(spvgen_dispatch, extent)
#define ARGUMENT_SIZE SIZE_THROUGH(spvgen_argument, size)

// spvgen_device_stats was returned by value, so it must keep its size here.
typedef struct FirstStats {
    uint64_t counters[7];
} FirstStats;

// Each is declared and then defined, as -Wmissing-prototypes asks.
#define EXPORT(signature) \
    SPVGEN_API signature; \
    signature

EXPORT(bool spvgen_list_devices(spvgen_device_info *devices, size_t capacity, size_t *count,
                                spvgen_error *error)) {
    return spvgen_list_devices_sized(devices, SIZE_THROUGH(spvgen_device_info, has_timestamps),
                                     capacity, count, error);
}

EXPORT(spvgen_device *spvgen_device_create(const spvgen_device_desc *desc, spvgen_error *error)) {
    return spvgen_device_create_sized(desc, SIZE_THROUGH(spvgen_device_desc, message_context),
                                      SIZE_THROUGH(spvgen_vulkan_device, queue_index), error);
}

EXPORT(FirstStats spvgen_device_get_stats(const spvgen_device *device)) {
    const spvgen_device_stats stats = inline_device_get_stats(device);
    FirstStats first;
    memcpy(&first, &stats, sizeof first);
    return first;
}

EXPORT(spvgen_image *spvgen_image_create(spvgen_device *device, const spvgen_image_desc *desc,
                                         spvgen_error *error)) {
    return spvgen_image_create_sized(device, desc, SIZE_THROUGH(spvgen_image_desc, depth), error);
}

EXPORT(spvgen_sampler *spvgen_sampler_get(spvgen_device *device, const spvgen_sampler_desc *desc,
                                          spvgen_error *error)) {
    return spvgen_sampler_get_sized(device, desc, SIZE_THROUGH(spvgen_sampler_desc, address_mode),
                                    error);
}

EXPORT(bool spvgen_prepare(spvgen_device *device, const spvgen_dispatch *dispatch,
                           spvgen_error *error)) {
    return spvgen_prepare_many_sized(device, dispatch, DISPATCH_SIZE, 1, 1, NULL, error);
}

EXPORT(bool spvgen_batch_dispatch(spvgen_batch *batch, const spvgen_dispatch *dispatch,
                                  spvgen_error *error)) {
    return spvgen_batch_dispatch_sized(batch, dispatch, DISPATCH_SIZE, ARGUMENT_SIZE, error);
}

EXPORT(bool spvgen_run(spvgen_device *device, const spvgen_dispatch *dispatch,
                       spvgen_error *error)) {
    return spvgen_run_sized(device, dispatch, DISPATCH_SIZE, ARGUMENT_SIZE, error);
}
