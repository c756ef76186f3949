// The process in which a driver compiles pipelines for `cost`. cost.c writes the requests.
#include "base/exchange.h"
#include "device/cost.h"

#include <spvgen/compute.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

static struct {
    spvgen_device *device;
    VkDevice handle;
    bool with_code;
    PFN_vkGetPipelineExecutableStatisticsKHR get_statistics;
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR get_representations;
} driver;

// Settings that change what Mesa's compilers make.
static const char *const tuning_variables[] = {
    "ACO_DEBUG",   "AGX_MESA_DEBUG",   "BIFROST_MESA_DEBUG", "FD_DEV_FEATURES", "HK_PERFTEST",
    "INTEL_DEBUG", "IR3_SHADER_DEBUG", "NAK_DEBUG",          "NIR_DEBUG",       "NIR_SKIP",
    "NVK_DEBUG",   "PANVK_DEBUG",      "RADV_DEBUG",         "RADV_PERFTEST",   "TU_DEBUG",
};

#define LOAD(handles, name)                                                      \
    ((PFN_##name)((PFN_vkGetInstanceProcAddr)(handles)->get_instance_proc_addr)( \
        (handles)->instance, #name))

static Hash identify_compiler(const spvgen_vulkan_handles *handles) {
    VkPhysicalDeviceProperties properties;
    LOAD(handles, vkGetPhysicalDeviceProperties)(handles->physical_device, &properties);
    Hash identity = hash_bytes(properties.pipelineCacheUUID, VK_UUID_SIZE);
    hash_add_int(&identity, properties.deviceID);
    hash_add_int(&identity, properties.driverVersion);
    hash_add_text(&identity, properties.deviceName);
    hash_add_text(&identity, spvgen_device_get_info(driver.device)->driver);
    for (size_t i = 0; i < COUNT_OF(tuning_variables); i++) {
        hash_add_text(&identity, os_environment(tuning_variables[i]));
    }
    return identity;
}

static void open_device(RecordReader *request, Buf *answer) {
    const char *device = record_read_text(request);
    const char *amd_family = record_read_text(request);
    driver.with_code = record_read_int(request);
    // The results are in our cache, so Mesa's would only fill the disk.
    (void)os_set_environment("MESA_SHADER_CACHE_DISABLE", "true");
    if (amd_family) {
        (void)os_set_environment("RADV_FORCE_FAMILY", amd_family);
    }
    spvgen_error error;
    driver.device = spvgen_device_create(
        &(spvgen_device_desc){
            .device = device, .keep_statistics = true, .keep_machine_code = driver.with_code},
        &error);
    record_add_text(answer, driver.device ? NULL : error.message);
    if (driver.device) {
        const spvgen_vulkan_handles *handles = spvgen_device_get_handles(driver.device);
        driver.handle = handles->device;
        driver.get_statistics = LOAD(handles, vkGetPipelineExecutableStatisticsKHR);
        driver.get_representations =
            LOAD(handles, vkGetPipelineExecutableInternalRepresentationsKHR);
        record_add_text(answer, spvgen_device_get_info(driver.device)->name);
        record_add_text(answer, spvgen_device_get_info(driver.device)->driver);
        record_add_hash(answer, identify_compiler(handles));
    }
}

static const char *value_as_json(Arena *arena, const VkPipelineExecutableStatisticKHR *statistic) {
    switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        return statistic->value.b32 ? "true" : "false";
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
        return str_format(arena, "%" PRId64, statistic->value.i64);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
        return str_format(arena, "%" PRIu64, statistic->value.u64);
    default:
        return isfinite(statistic->value.f64) ? str_format(arena, "%.9g", statistic->value.f64)
                                              : "null";
    }
}

static void add_statistics(Arena *arena, const VkPipelineExecutableInfoKHR *program, Buf *answer) {
    uint32_t count = 0;
    (void)driver.get_statistics(driver.handle, program, &count, NULL);
    VkPipelineExecutableStatisticKHR *all =
        ARENA_ARRAY(arena, VkPipelineExecutableStatisticKHR, count);
    for (uint32_t i = 0; i < count; i++) {
        all[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
    }
    if (driver.get_statistics(driver.handle, program, &count, all) < 0) {
        count = 0;
    }
    record_add_int(answer, count);
    for (uint32_t i = 0; i < count; i++) {
        record_add_text(answer, all[i].name);
        record_add_text(answer, value_as_json(arena, &all[i]));
    }
}

// A driver lists the forms that the code went through, in order. The first call counts them, the
// second sizes them, and the third fills the last one that is text.
static const char *machine_code(Arena *arena, const VkPipelineExecutableInfoKHR *program) {
    uint32_t count = 0;
    (void)driver.get_representations(driver.handle, program, &count, NULL);
    VkPipelineExecutableInternalRepresentationKHR *forms =
        ARENA_ARRAY(arena, VkPipelineExecutableInternalRepresentationKHR, count);
    for (uint32_t i = 0; i < count; i++) {
        forms[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR;
    }
    (void)driver.get_representations(driver.handle, program, &count, forms);
    for (uint32_t i = count; i-- > 0;) {
        if (forms[i].isText && forms[i].dataSize > 1) {
            forms[i].pData = arena_alloc(arena, forms[i].dataSize + 1);
            return driver.get_representations(driver.handle, program, &count, forms) >= 0
                       ? forms[i].pData
                       : NULL;
        }
    }
    return NULL;
}

static void compile_pipeline(RecordReader *request, Buf *answer) {
    Arena arena = {0};
    const Str code = record_read_str(request);
    const uint32_t slot[SPVGEN_SLOT_WORDS] = {[SPVGEN_SLOT_SIZE] = (uint32_t)code.len};
    spvgen_tables tables = {.parts = &(spvgen_part){(const void *)code.ptr, slot, 1}};
    tables.records = (const unsigned char *)record_read_str(request).ptr;
    tables.strings = record_read_str(request).ptr;
    const spvgen_shader shader = {"", &tables, (uint32_t)record_read_int(request), 0};
    const size_t count = record_read_count(request);
    spvgen_constant_value *constants = ARENA_ARRAY(&arena, spvgen_constant_value, count);
    for (size_t i = 0; i < count; i++) {
        constants[i].id = (uint32_t)record_read_int(request);
        constants[i].bits = record_read_int(request);
    }

    spvgen_error error;
    const uint64_t handle =
        spvgen_pipeline_get_handle(driver.device, &shader, constants, count, &error);
    if (handle) {
        VkPipelineExecutableInfoKHR program = {.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR};
        memcpy(&program.pipeline, &handle, sizeof handle);
        record_add_int(answer, COST_COMPILED);
        add_statistics(&arena, &program, answer);
        record_add_text(answer, driver.with_code ? machine_code(&arena, &program) : NULL);
    } else {
        const bool lacks =
            error.code == SPVGEN_ERROR_UNSUPPORTED || error.code == SPVGEN_ERROR_LIMIT;
        record_add_int(answer, lacks ? COST_UNSUPPORTED : COST_FAILED);
        // The backend's messages start with the shader's name, which is empty here.
        const Str message = str_from(error.message);
        record_add_text(answer, str_trim(str_skip(message, str_starts_with(message, ":"))).ptr);
    }
    spvgen_forget(driver.device, &shader);
    arena_free(&arena);
}

static void answer_request(void *bytes) {
    RecordReader request = {.rest = buf_str(bytes)};
    Buf answer = {0};
    os_crash_guard_begin(COST_CRASH_WORDS "\n"); // which also catches this stack's overflow
    (driver.device ? compile_pipeline : open_device)(&request, &answer);
    os_crash_guard_end();
    exchange_answer(&answer);
}

void cost_serve(void) {
    os_crash_guard_all_threads(COST_CRASH_WORDS "\n");
    exchange_serve(answer_request);
}
