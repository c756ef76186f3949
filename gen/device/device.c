#include "device/device.h"

#include "os/os.h"

// COLD_BYTES is twice the largest cache of a GPU.
enum { COLD_BYTES = 256 << 20, CACHE_LINE = 256 };

typedef struct Resource {
    spvgen_argument argument;
    bool holds_content;    // false once a shader may have written it
    spvgen_buffer *copies; // of the content, one after another, or NULL
    uint64_t copy_count;
} Resource;

// The device

static void report_validation(void *context, const char *message) {
    Device *device = context;
    if (device->validates) {
        diag_error(device->diags, NO_LOC, "validation layer: %s", message);
    }
}

static void collect_print(void *context, const char *text) {
    Device *device = context;
    VEC_PUSH(&device->arena, &device->printed, str_copy(&device->arena, str_from(text)));
}

bool device_open(Device *device, DeviceRequest request, Diags *diags) {
    *device = (Device){.diags = diags, .validates = request.validate};
    spvgen_device_desc desc = {.device = request.device,
                               .validate = request.validate,
                               .on_message = report_validation,
                               .message_context = device,
                               .debug_printf = request.print,
                               .on_print = collect_print};
    device->handle = spvgen_device_create(&desc, &device->error);
    if (!device->handle && request.print) {
        const spvgen_error with_printing = device->error;
        desc.debug_printf = false;
        device->handle = spvgen_device_create(&desc, &device->error);
        if (device->handle) {
            diag_remark(diags, NO_LOC, "debugPrintfEXT will print nothing: %s",
                        with_printing.message);
        }
    }
    if (!device->handle) {
        diag_error(diags, NO_LOC, "cannot open a Vulkan device: %s", device->error.message);
    }
    return device->handle != NULL;
}

bool shader_prints(const Shader *shader) {
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(shader->module, &at, &next);) {
        if (next.opcode == SpvOpExtInstImport &&
            strcmp(string_operand(next, 2), "NonSemantic.DebugPrintf") == 0) {
            return true;
        }
    }
    return false;
}

const char *device_reason(Device *device, const char *variant) {
    Str message = str_from(device->error.message);
    const char *prefix = str_format(&device->arena, "%s: ", variant);
    return str_copy(&device->arena,
                    str_skip(message, str_starts_with(message, prefix) ? strlen(prefix) : 0));
}

void device_close(Device *device) {
    spvgen_device_destroy(device->handle);
    arena_free(&device->arena);
}

// Buffers

static size_t buffer_size(const Slot *slot) {
    return (slot_memory_size(slot) + 3) / 4 * 4;
}

static bool transfer(Device *device, const Slot *slot, const Resource *resource,
                     unsigned char *dense, bool to_device) {
    spvgen_error *error = &device->error;
    size_t size = array_bytes(slot->content);
    spvgen_image *image = resource->argument.image;
    if (image) {
        return to_device ? spvgen_image_write(image, dense, size, error)
                         : spvgen_image_read(image, dense, size, error);
    }
    Arena scratch = {0};
    bool padded = buffer_size(slot) != size;
    size = buffer_size(slot);
    unsigned char *memory = padded ? arena_alloc(&scratch, size) : dense;
    if (padded && to_device) {
        slot_copy(slot, memory, dense, true);
    }
    bool ok = to_device ? spvgen_buffer_write(resource->argument.buffer, 0, memory, size, error)
                        : spvgen_buffer_read(resource->argument.buffer, 0, memory, size, error);
    if (padded && !to_device) {
        slot_copy(slot, memory, dense, false);
    }
    arena_free(&scratch);
    return ok;
}

// Resources

static Resource *find_resource(Device *device, const Slot *slot) {
    const spvgen_image_desc *image = &slot->image;
    Str key = str_from(str_format(&device->arena, "%p %zu %d %d %u %u", (const void *)slot->content,
                                  buffer_size(slot), slot->pads_triples, (int)image->format,
                                  (unsigned)image->width, (unsigned)image->depth));
    Resource *resource = map_get(&device->resources, key);
    if (resource) {
        return resource;
    }
    spvgen_argument argument = {0};
    if (image->width) {
        argument.image = spvgen_image_create(device->handle, image, &device->error);
    } else {
        argument.buffer =
            spvgen_buffer_create(device->handle, buffer_size(slot), NULL, &device->error);
    }
    if (!argument.image && !argument.buffer) {
        return NULL;
    }
    VEC_PUSH(&device->arena, &device->created, argument);
    resource = ARENA_NEW(&device->arena, Resource);
    resource->argument = argument;
    map_put(&device->arena, &device->resources, key, resource);
    return resource;
}

static void drop_resources(Device *device) {
    for (size_t i = 0; i < device->created.count; i++) {
        spvgen_buffer_destroy(device->created.items[i].buffer);
        spvgen_image_destroy(device->created.items[i].image);
    }
    device->created.count = 0;
    device->resources = (Map){0};
}

static bool load_slot(Device *device, const Slot *slot, spvgen_argument *argument) {
    if (slot->content) {
        Resource *resource = find_resource(device, slot);
        if (!resource || (!resource->holds_content &&
                          !transfer(device, slot, resource, slot->content->data, true))) {
            return false;
        }
        resource->holds_content = !slot_is_output(slot);
        *argument = resource->argument;
    }
    if (slot->binding->type <= SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER) {
        argument->sampler = spvgen_sampler_get(device->handle, &slot->sampler, &device->error);
        return argument->sampler != NULL;
    }
    return true;
}

static const spvgen_shader *find_shader(Device *device, const Shader *shader) {
    Str key = str_from(str_format(&device->arena, "%p", (const void *)shader));
    const spvgen_shader *in_memory = map_get(&device->shaders, key);
    if (!in_memory) {
        in_memory = emit_shader_in_memory(&device->arena, shader);
        map_put(&device->arena, &device->shaders, key, in_memory);
    }
    return in_memory;
}

bool device_load(Device *device, const Launch *launch, spvgen_dispatch *dispatch) {
    const Reflection *reflection = launch->shader->reflection;
    spvgen_argument *arguments = ARENA_ARRAY(&device->arena, spvgen_argument, launch->slot_count);
    *dispatch = (spvgen_dispatch){
        .shader = find_shader(device, launch->shader),
        .arguments = arguments,
        .argument_count = launch->slot_count,
        .push_constants = reflection->push_constant_size ? launch->push_constants : NULL,
        .push_constants_size = reflection->push_constant_size,
        .constants = launch->constants.items,
        .constant_count = launch->constants.count,
    };
    memcpy(launch->size_counts_groups ? dispatch->groups : dispatch->extent, launch->size,
           sizeof launch->size);
    for (size_t axis = 0; axis < 3; axis++) {
        if (reflection->workgroup_spec_ids[axis] != SPVGEN_NO_SPEC_ID) {
            dispatch->workgroup_size[axis] = launch->workgroup_size[axis];
        }
    }
    bool ok = spvgen_prepare(device->handle, dispatch, &device->error);
    for (size_t i = 0; ok && i < launch->slot_count; i++) {
        ok = load_slot(device, &launch->slots[i], &arguments[i]);
    }
    return ok;
}

// Cold copies

static bool can_be_cold(const Slot *slot) {
    return slot_is_array(slot) && !slot_is_output(slot) && !slot->image.width;
}

static uint64_t copy_stride(const Device *device, const Slot *slot) {
    uint64_t alignment = spvgen_device_get_info(device->handle)->offset_alignment;
    alignment = alignment > CACHE_LINE ? alignment : CACHE_LINE;
    return (buffer_size(slot) + alignment - 1) / alignment * alignment;
}

// Doubling the filled part takes few commands, however small the buffer.
static bool make_copies(Device *device, const Slot *slot, Resource *resource, uint64_t count) {
    spvgen_error *error = &device->error;
    const uint64_t stride = copy_stride(device, slot);
    spvgen_buffer_destroy(resource->copies);
    spvgen_buffer *copies = spvgen_buffer_create(device->handle, count * stride, NULL, error);
    resource->copies = copies;
    resource->copy_count = copies ? count : 0;
    spvgen_batch *batch = copies ? spvgen_batch_create(device->handle, error) : NULL;
    bool ok = batch && spvgen_batch_copy(batch, copies, 0, resource->argument.buffer, 0,
                                         buffer_size(slot), error);
    for (uint64_t done = 1; ok && done < count; done *= 2) {
        uint64_t more = done < count - done ? done : count - done;
        ok = spvgen_batch_copy(batch, copies, done * stride, copies, 0, more * stride, error);
    }
    ok = ok && spvgen_batch_run(batch, error);
    spvgen_batch_destroy(batch);
    return ok;
}

bool device_use_cold_copy(Device *device, const Launch *launch, spvgen_dispatch *dispatch) {
    spvgen_argument *arguments = (spvgen_argument *)dispatch->arguments; // device_load() made them
    uint64_t bytes = 1;
    for (size_t i = 0; i < launch->slot_count; i++) {
        bytes += can_be_cold(&launch->slots[i]) ? copy_stride(device, &launch->slots[i]) : 0;
    }
    const uint64_t count = COLD_BYTES / bytes + 2;
    device->turn++;
    for (size_t i = 0; i < launch->slot_count; i++) {
        const Slot *slot = &launch->slots[i];
        if (!can_be_cold(slot)) {
            continue;
        }
        Resource *resource = find_resource(device, slot);
        if (resource->copy_count < count && !make_copies(device, slot, resource, count)) {
            return false;
        }
        arguments[i] = (spvgen_argument){.buffer = resource->copies,
                                         .offset = device->turn % resource->copy_count *
                                                   copy_stride(device, slot),
                                         .size = buffer_size(slot)};
    }
    return true;
}

const Array *device_read(Device *device, const Slot *slot, Arena *arena) {
    const Resource *resource = find_resource(device, slot);
    Array *array = array_create_like(arena, slot->content);
    return resource && transfer(device, slot, resource, array->data, false) ? array : NULL;
}

// Running once

void device_guard(Device *device, const char *subject) {
    os_crash_guard_all_threads(str_format(
        &device->arena,
        "spvgen: error: the driver of %s crashed in %s\n  note: --device simulator may show why\n",
        spvgen_device_get_info(device->handle)->name, subject));
}

void device_unguard(void) {
    os_crash_guard_all_threads(NULL);
}

DispatchStatus device_run(Device *device, const Launch *launch, const char *subject, Arena *arena,
                          Results *results) {
    *results = (Results){.arrays = ARENA_ARRAY(arena, const Array *, launch->slot_count)};
    if (!spvgen_supports(device->handle, find_shader(device, launch->shader), &device->error) &&
        device->error.code == SPVGEN_ERROR_UNSUPPORTED) {
        results->reason = device_reason(device, launch->shader->variant->name);
        return DISPATCH_CANNOT_RUN;
    }
    spvgen_dispatch dispatch;
    device_guard(device, subject);
    bool ok = device_load(device, launch, &dispatch) &&
              spvgen_run(device->handle, &dispatch, &device->error);
    for (size_t i = 0; ok && i < launch->slot_count; i++) {
        const Slot *slot = &launch->slots[i];
        results->arrays[i] =
            slot_is_output(slot) ? device_read(device, slot, arena) : slot->content;
        ok = results->arrays[i] || !slot->content;
    }
    drop_resources(device);
    device_unguard();
    results->printed = device->printed;
    device->printed = (StringList){0};
    if (!ok) {
        diag_error(device->diags, NO_LOC, "%s", device->error.message);
    }
    return ok ? DISPATCH_RAN : DISPATCH_FAILED;
}
