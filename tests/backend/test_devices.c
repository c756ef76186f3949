// Choosing and adopting devices, and devices unlike the one at hand.
#include "accumulate.h"
#include "kernels.h"
#include "own_device.h"

#include <string.h>

static void expect_choice(const char *choice, const char *name) {
    spvgen_device *chosen = spvgen_device_create(&(spvgen_device_desc){.device = choice}, &error);
    OK(chosen);
    assert_string_equal(spvgen_device_get_info(chosen)->name, name);
    spvgen_device_destroy(chosen);
}

static void devices_are_chosen_by_index_or_name(void **state) {
    (void)state;
    spvgen_device_info first;
    size_t count = 0;
    OK(spvgen_list_devices(&first, 1, &count, &error));
    assert_true(count >= 1 && first.max_workgroup_invocations >= 128);
    expect_choice("0", first.name);
    char part[sizeof first.name];
    memcpy(part, first.name + 1, sizeof part - 1);
    part[0] ^= 'a' ^ 'A';
    expect_choice(part, first.name);
    REFUSED(spvgen_device_create(&(spvgen_device_desc){.device = "99"}, &error), NO_DEVICE,
            "no Vulkan device matches '99' (0 is ");
    REFUSED(spvgen_device_create(&(spvgen_device_desc){.device = "abacus"}, &error), NO_DEVICE,
            first.name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL empty_loader(VkInstance instance,
                                                             const char *name) {
    (void)instance;
    (void)name;
    return NULL;
}

static void no_loader_or_too_old_a_device(void **state) {
    (void)state;
    spvgen_device_desc desc = {.get_instance_proc_addr = (spvgen_vulkan_function)empty_loader};
    REFUSED(spvgen_device_create(&desc, &error), NO_DEVICE, "no Vulkan loader was found");
    desc.get_instance_proc_addr = wear((Disguise){.minor_version = 10});
    REFUSED(spvgen_device_create(&desc, &error), NO_DEVICE, "no Vulkan 1.1 device was found");
}

static void expect_operator(const char *name, const char *shader) {
    const spvgen_shader *chosen = spvgen_select_operator(device, &probes, name, &error);
    OK(chosen);
    assert_string_equal(chosen->name, shader);
}

static void vendor_keys_are_honoured(void **state) {
    (void)state;
    reopen((Disguise){.vendor_id = 0x5143}, &probes);
    expect_operator("pick", "pick_phone");
    expect_operator("force", "forced");
    reopen((Disguise){.vendor_id = 0x5143, .lacks_doubles = true}, &probes);
    expect_operator("force", "force_phone");
    reopen((Disguise){.vendor_id = 0x13B5}, &probes);
    expect_operator("pick", "pick_phone");
    reopen((Disguise){.vendor_id = 0x10DE}, &probes);
    expect_operator("pick", "pick_nvidia");
    reopen((Disguise){.vendor_id = 0x10DE, .lacks_doubles = true}, &probes);
    expect_operator("pick", "pick_any");
    REFUSED(spvgen_select_operator(device, &probes, "force", &error), UNSUPPORTED,
            "forced: the device lacks shaderFloat64");
    reopen((Disguise){.vendor_id = 0x1234}, &probes);
    expect_operator("pick", "pick_any");
}

static void only_what_the_registry_needs_is_enabled(void **state) {
    (void)state;
    reopen((Disguise){0}, &kernels);
    assert_false(disguise.enabled_doubles);
    REFUSED(spvgen_supports(device, PROBE(wide_constant), &error), UNSUPPORTED,
            "wide_constant: the device was created without shaderFloat64");
    reopen((Disguise){0}, &probes);
    assert_true(disguise.enabled_doubles);
    // What the first needs must not make the second invalid.
    OK(spvgen_prepare(device, &(spvgen_dispatch){.shader = PROBE(memory_model)}, &error));
    OK(spvgen_prepare(device, &(spvgen_dispatch){.shader = PROBE(device_barrier)}, &error));
}

static void a_lesser_device_names_what_it_lacks(void **state) {
    (void)state;
    // On Vulkan 1.1, halves come from an extension.
    const spvgen_dispatch halves = {.shader = SPVGEN_SHADER(kernels, row_max_half)};
    reopen((Disguise){.minor_version = 1,
                      .lacks_clustered_operations = true,
                      .lacks_timestamps = true},
           NULL);
    OK(spvgen_prepare(device, &halves, &error));
    REFUSED(spvgen_supports(device, PROBE(clustered), &error), UNSUPPORTED,
            "lacks clustered subgroup operations");
    REFUSED(spvgen_supports(device, PROBE(constants_1_3), &error), UNSUPPORTED,
            "constants_1_3: the device lacks ");
    REFUSED(spvgen_profile_start(device, &error), UNSUPPORTED,
            SPVGEN_WITH_PROFILING ? "has no timestamps" : "SPVGEN_WITH_PROFILING");
    reopen((Disguise){.minor_version = 1, .hidden_extension = "VK_KHR_shader_float16_int8"}, NULL);
    REFUSED(spvgen_prepare(device, &halves, &error), UNSUPPORTED,
            "row_max_half: the device lacks shaderFloat16");
}

static void a_subgroup_size_is_requested_where_it_varies(void **state) {
    (void)state;
    reopen((Disguise){.varies_subgroup_size = true}, &probes);
    OK(spvgen_prepare(device, &(spvgen_dispatch){.shader = PROBE(subgroup_32)}, &error));
    assert_int_equal(disguise.requested_subgroup_size, 32);
    OK(spvgen_prepare(device, &(spvgen_dispatch){.shader = PROBE(subgroup_8)}, &error));
    assert_int_equal(disguise.requested_subgroup_size, 8);
    OK(spvgen_prepare(device, &(spvgen_dispatch){.shader = PROBE(nothing)}, &error));
    assert_int_equal(disguise.requested_subgroup_size, 0);
}

static void cooperative_matrices_are_enabled_and_chosen(void **state) {
    (void)state;
    reopen((Disguise){.cooperative_side = 16, .varies_subgroup_size = true}, NULL);
    assert_true(disguise.enabled_cooperative_extension && disguise.enabled_cooperative_feature);
    const spvgen_shader *shader = spvgen_find(&kernels, "matmul_cooperative_half");
    if (shader == NULL) {
        print_message("skipped in part: this compiler lacks GL_KHR_cooperative_matrix\n");
        skip();
    }
    OK(spvgen_supports(device, shader, &error));
    assert_ptr_equal(spvgen_select_operator(device, &kernels, "matmul_half", &error), shader);
    reopen((Disguise){.vendor_id = 1, .cooperative_side = 8, .varies_subgroup_size = true},
           &kernels);
    REFUSED(spvgen_supports(device, shader, &error), UNSUPPORTED, "matrix of 16 x 16 float");
    assert_ptr_equal(spvgen_select_operator(device, &kernels, "matmul_half", &error),
                     SPVGEN_SHADER(kernels, matmul_half));
}

static void memory_figures_are_the_budget_or_unknown(void **state) {
    (void)state;
    reopen((Disguise){.hidden_extension = VK_EXT_MEMORY_BUDGET_EXTENSION_NAME}, NULL);
    (void)new_buffer(NULL, 5 << 20);
    spvgen_device_stats stats = spvgen_device_get_stats(device);
    assert_true(stats.memory_usage == SPVGEN_UNKNOWN && stats.memory_budget == SPVGEN_UNKNOWN);
    assert_int_equal(stats.memory_allocated, 5 << 20);
    reopen((Disguise){.has_memory_budget = true}, NULL);
    stats = spvgen_device_get_stats(device);
    assert_true(stats.memory_usage >= 100);
    assert_int_equal(stats.memory_budget, 10 * stats.memory_usage);
}

// Does a little of everything, and stops at the first failure.
static bool exercise(spvgen_device *fragile) {
    const float half = 0.5F;
    float result = 0;
    spvgen_buffer *y = spvgen_buffer_create(fragile, 4, &result, &error);
    spvgen_image *image =
        y ? spvgen_image_create(fragile, &(spvgen_image_desc){SPVGEN_R32F, 1, 1, 0}, &error) : NULL;
    const spvgen_dispatch dispatch = {PROBE(sample_image),
                                      SPVGEN_ARGUMENTS({.buffer = y}, {.image = image}),
                                      SPVGEN_PUSH_CONSTANTS(half), .groups = {1}};
    (void)spvgen_profile_start(fragile, NULL);
    return image != NULL && spvgen_image_write(image, &half, 4, &error) &&
           spvgen_run(fragile, &dispatch, &error) && spvgen_buffer_read(y, 0, &result, 4, &error) &&
           result == half;
}

// The validation layer reports any object that is leaked or used after its failure.
static void every_failing_call_is_reported_and_survived(void **state) {
    (void)state;
    unsigned call = 0;
    for (bool done = false; !done;) {
        const Disguise look = {.hidden_extension = "VK_KHR_push_descriptor",
                               .failing_call = ++call};
        const spvgen_device_desc desc = {&probes, .get_instance_proc_addr = wear(look),
                                         .force_staging = true, .validate = true,
                                         .on_message = count_message};
        spvgen_device *fragile = spvgen_device_create(&desc, &error);
        done = fragile != NULL && exercise(fragile);
        if (!done || disguise.calls >= call) {
            REFUSED(done, OUT_OF_MEMORY, "VK_ERROR_OUT_OF_HOST_MEMORY");
        }
        disguise.failing_call = 0;
        OK(fragile == NULL || exercise(fragile));
        spvgen_device_destroy(fragile);
    }
    assert_true(call > 40);
}

static VKAPI_ATTR VkBool32 VKAPI_CALL count_own_message(
    VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
    const VkDebugUtilsMessengerCallbackDataEXT *data, void *context) {
    (void)severity;
    (void)types;
    count_message(context, data->pMessage);
    return VK_FALSE;
}

static void use_own_buffer(const OwnDevice *own, spvgen_device *adopted) {
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    OwnBuffer buffer;
    assert_true(own_buffer_create(own, 20, usage, &buffer));
    *(uint32_t *)buffer.mapped = 4;
    spvgen_buffer *y = own_buffer_lend(&buffer, adopted, 20, usage, &error);
    spvgen_buffer *x = spvgen_buffer_create(adopted, 4, &(uint32_t){2}, &error);
    spvgen_batch *batch = spvgen_batch_create(adopted, &error);
    OK(accumulate(batch, y, 10, x, &error) && spvgen_batch_run(batch, &error));
    assert_int_equal(*(uint32_t *)buffer.mapped, 42);
    REFUSED(spvgen_buffer_write(y, 0, "four", 4, &error), INVALID, "TRANSFER_DST");
    const spvgen_dispatch as_uniform = {PROBE(uniforms),
                                        SPVGEN_ARGUMENTS({.buffer = x}, {.buffer = y})};
    REFUSED(spvgen_run(adopted, &as_uniform, &error), INVALID,
            "lacks the usage of a uniform_buffer");
    spvgen_batch_destroy(batch);
    spvgen_buffer_destroy(y);
    own_buffer_destroy(own, &buffer);
}

static void a_callers_device_is_adopted(void **state) {
    (void)state;
    VkPhysicalDeviceVulkan11Features storage = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .storageBuffer16BitAccess = VK_TRUE};
    const VkPhysicalDeviceVulkan12Features halves = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &storage,
        .shaderFloat16 = VK_TRUE};
    const VkPhysicalDeviceFeatures doubles = {.shaderFloat64 = VK_TRUE};
    OwnDevice own = {.info = {.pNext = &halves, .pEnabledFeatures = &doubles}};
    assert_true(own_device_create(&own, count_own_message));
    spvgen_device *adopted =
        spvgen_device_create(&(spvgen_device_desc){.adopt = &own.handles}, &error);
    OK(adopted);
    OK(spvgen_prepare(adopted, &(spvgen_dispatch){.shader = SPVGEN_SHADER(kernels, row_max_half)},
                      &error));
    OK(spvgen_supports(adopted, PROBE(wide_constant), &error));
    REFUSED(spvgen_supports(adopted, PROBE(short_push), &error), UNSUPPORTED,
            "created without storagePushConstant16");
    use_own_buffer(&own, adopted);
    spvgen_device_destroy(adopted);
    assert_int_equal(vkDeviceWaitIdle(own.handles.device), VK_SUCCESS);

    spvgen_vulkan_device wrong = own.handles;
    spvgen_device_desc desc = {.adopt = &wrong, .validate = true};
    REFUSED(spvgen_device_create(&desc, &error), INVALID, "'validate' does not apply");
    desc.validate = false;
    wrong.api_version = VK_API_VERSION_1_0;
    REFUSED(spvgen_device_create(&desc, &error), NO_DEVICE, "adopt->api_version is 1.0");
    wrong.queue_index = 1;
    REFUSED(spvgen_device_create(&desc, &error), INVALID, "no queue 1 in family 0");
    wrong.create_info = NULL;
    REFUSED(spvgen_device_create(&desc, &error), INVALID, "create_info is NULL");
    own_device_destroy(&own);
}

// Silence proves something only if the layer does speak when a barrier is missing.
static void the_layer_reports_a_missing_barrier(void **state) {
    (void)state;
    const char *const hidden[] = {NULL, "VK_KHR_push_descriptor"};
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        reopen((Disguise){.hidden_extension = hidden[i], .drops_barriers = true}, NULL);
        spvgen_buffer *a = new_word(1);
        spvgen_buffer *b = new_word(2);
        spvgen_batch *batch = new_batch();
        print_message("a hazard is expected here\n");
        OK(accumulate(batch, a, 1, b, &error) && accumulate(batch, b, 1, a, &error));
        assert_true(validation_messages > 0);
        validation_messages = 0;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OWN(devices_are_chosen_by_index_or_name),
        OWN(no_loader_or_too_old_a_device),
        OWN(vendor_keys_are_honoured),
        OWN(only_what_the_registry_needs_is_enabled),
        OWN(a_lesser_device_names_what_it_lacks),
        OWN(a_subgroup_size_is_requested_where_it_varies),
        OWN(cooperative_matrices_are_enabled_and_chosen),
        OWN(memory_figures_are_the_budget_or_unknown),
        OWN(every_failing_call_is_reported_and_survived),
        OWN(a_callers_device_is_adopted),
        OWN(the_layer_reports_a_missing_barrier),
    };
    // Keeps the driver loaded: NVIDIA's stops loading after some dozens of unloads.
    spvgen_device *anchor = spvgen_device_create(NULL, NULL);
    int failed = RUN_GROUP("devices", tests, NULL);
    spvgen_device_destroy(anchor);
    return failed;
}
