// The driver's pipeline cache, kept in a file. Drivers may crash on data that is cut short or
// altered, so the file wraps it. Numbers are little-endian:
//
//      0  "spvgenPC"        12  vendor id        24  pipelineCacheUUID
//      8  format version    16  device id        40  size of the data, 64 bits
//                           20  driver version   48  FNV-1a of the data, 64 bits
//     56  size of a pointer, 64 bits            64  the data
//
// On some phones the 32-bit and the 64-bit driver have one UUID, but cannot read each other's data.
// A file that does not start with exactly the header that we would write for it is ignored.
#include "internal.h"
#include "os.h"
#include "unpack/files.h"

enum { FORMAT_VERSION = 2, HEADER_SIZE = 64 };

static void put(unsigned char *at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (unsigned char)(value >> (8 * i));
    }
}

static uint64_t checksum(const unsigned char *data, size_t size) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ data[i]) * UINT64_C(0x100000001B3);
    }
    return hash;
}

static void make_header(const spvgen_device *device, const unsigned char *data, size_t size,
                        unsigned char header[HEADER_SIZE]) {
    static const char magic[] = {'s', 'p', 'v', 'g', 'e', 'n', 'P', 'C'};
    const VkPhysicalDeviceProperties *properties = &device->adapter.properties;
    memcpy(header, magic, sizeof magic);
    put(header + 8, FORMAT_VERSION, 4);
    put(header + 12, properties->vendorID, 4);
    put(header + 16, properties->deviceID, 4);
    put(header + 20, properties->driverVersion, 4);
    memcpy(header + 24, properties->pipelineCacheUUID, VK_UUID_SIZE);
    put(header + 40, size, 8);
    put(header + 48, checksum(data, size), 8);
    put(header + 56, sizeof(void *), 8);
}

bool spvk_pipeline_cache_open(spvgen_device *device, const char *path, spvgen_error *error) {
    if (path == NULL) {
        return true;
    }
    device->pipeline_cache_path = spvk_copy_string(path, error);
    if (device->pipeline_cache_path == NULL) {
        return false;
    }
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    size_t size = 0;
    unsigned char *file = read_whole_file(path, &size);
    if (file != NULL && size > HEADER_SIZE) {
        unsigned char expected[HEADER_SIZE];
        make_header(device, file + HEADER_SIZE, size - HEADER_SIZE, expected);
        if (memcmp(file, expected, HEADER_SIZE) == 0) {
            info.pInitialData = file + HEADER_SIZE;
            info.initialDataSize = size - HEADER_SIZE;
        }
    }
    VkPipelineCache cache = VK_NULL_HANDLE;
    VkResult result = device->vk.vkCreatePipelineCache(device->handle, &info, NULL, &cache);
    free(file);
    // A driver should ignore data that it does not want, but some fail.
    if (result != VK_SUCCESS && info.initialDataSize > 0) {
        info = (VkPipelineCacheCreateInfo){.sType = info.sType};
        result = device->vk.vkCreatePipelineCache(device->handle, &info, NULL, &cache);
        device->pipeline_cache_changed = true;
    }
    device->pipeline_cache = result == VK_SUCCESS ? cache : VK_NULL_HANDLE;
    device->stats.cache_bytes_loaded = info.initialDataSize;
    return spvk_check(result, "create a pipeline cache", error);
}

bool spvgen_save_pipeline_cache(spvgen_device *device, spvgen_error *error) {
    if (!spvk_given(device, "device", error)) {
        return false;
    }
    if (device->pipeline_cache == VK_NULL_HANDLE) {
        return FAIL(error, INVALID, "the device was created without a pipeline_cache");
    }
    const char *action = "read the pipeline cache";
    PFN_vkGetPipelineCacheData read = device->vk.vkGetPipelineCacheData;
    size_t size = 0;
    if (!spvk_check(read(device->handle, device->pipeline_cache, &size, NULL), action, error)) {
        return false;
    }
    unsigned char *file = spvk_calloc(HEADER_SIZE + size, 1, error);
    bool saved = file != NULL &&
                 spvk_check(read(device->handle, device->pipeline_cache, &size, file + HEADER_SIZE),
                            action, error);
    if (saved) {
        make_header(device, file + HEADER_SIZE, size, file);
        saved = spvk_write_file(device->pipeline_cache_path, file, HEADER_SIZE + size, error);
    }
    free(file);
    device->pipeline_cache_changed = !saved;
    return saved;
}

void spvk_pipeline_cache_close(spvgen_device *device) {
    if (device->pipeline_cache != VK_NULL_HANDLE) {
        if (device->pipeline_cache_changed) {
            (void)spvgen_save_pipeline_cache(device, NULL); // costs only the next start's speed
        }
        device->vk.vkDestroyPipelineCache(device->handle, device->pipeline_cache, NULL);
    }
    free(device->pipeline_cache_path);
}
