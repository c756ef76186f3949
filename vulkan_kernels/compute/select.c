// Choosing among shaders by what the device can run.
#include "internal.h"

// Adds to `reasons` why the shader will not do.
static bool try_shader(spvgen_device *device, const spvgen_shader *shader, Text *reasons) {
    spvgen_error reason;
    if (spvgen_supports(device, shader, &reason)) {
        return true;
    }
    spvk_append(reasons, "; %s", reason.message);
    return false;
}

const spvgen_shader *spvgen_select(spvgen_device *device, const spvgen_registry *registry,
                                   const char *const *names, size_t count, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(registry, "registry", error) ||
        !spvk_given(names, "list of names", error)) {
        return NULL;
    }
    Text reasons = {0};
    const spvgen_shader *chosen = NULL;
    for (size_t i = 0; chosen == NULL && i < count; i++) {
        const spvgen_shader *shader = spvgen_find_declared(registry, names[i]);
        if (shader == NULL) {
            spvk_append(&reasons, "; %s: not in the registry", names[i] ? names[i] : "NULL");
        } else if (try_shader(device, shader, &reasons)) {
            chosen = shader;
        }
    }
    if (chosen == NULL) {
        spvk_report(error, SPVGEN_ERROR_UNSUPPORTED, "none of the shaders can run%s",
                    reasons.data != NULL ? reasons.data : "");
    }
    free(reasons.data);
    return chosen;
}

static bool is_registered(const spvgen_shader *shader, const char *operation, const char *key) {
    const spvgen_info info = spvgen_shader_info(shader);
    if (info.operation == NULL || strcmp(info.operation, operation) != 0) {
        return false;
    }
    for (uint32_t i = 0; i < info.dispatch_key_count; i++) {
        if (spvk_equal_ignoring_case(spvgen_shader_dispatch_key(shader, i), key)) {
            return true;
        }
    }
    return false;
}

const spvgen_shader *spvgen_select_operator(spvgen_device *device, const spvgen_registry *registry,
                                            const char *name, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(registry, "registry", error) ||
        !spvk_given(name, "operator's name", error)) {
        return NULL;
    }
    if (registry->shader_count > 0 && !spvk_check_format(registry->shaders, error)) {
        return NULL;
    }
    const char *const keys[] = {"override", device->adapter.info.vendor_key, "catchall"};
    Text reasons = {0};
    const spvgen_shader *chosen = NULL;
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        for (size_t i = 0; chosen == NULL && i < registry->shader_count; i++) {
            const spvgen_shader *shader = &registry->shaders[i];
            if (is_registered(shader, name, keys[key]) && try_shader(device, shader, &reasons)) {
                chosen = shader;
            }
        }
    }
    if (chosen == NULL) {
        spvk_report(error, SPVGEN_ERROR_UNSUPPORTED, "no shader for operator '%s' can run%s", name,
                    reasons.data != NULL ? reasons.data : "; none is registered for this device");
    }
    free(reasons.data);
    return chosen;
}
