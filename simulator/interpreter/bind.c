// Matches a dispatch's descriptors to a program's bindings, and finds the memory in which races
// are possible: that which some binding may write.
#include "machine.h"
#include "texels.h"

#include <stdlib.h>

// The part of a SimMemory that a resource covers.
typedef struct Extent {
    SimBuffer buffer;
    Resource *resource;
    bool is_written;
} Extent;

static bool is_for(const SimDescriptor *descriptor, const Binding *binding) {
    return descriptor->set == binding->set && descriptor->binding == binding->binding &&
           descriptor->element < MAX_ELEMENT;
}

static uint32_t count_resources(const SimDispatch *dispatch, const Binding *binding) {
    if (!binding->is_used) {
        return 0;
    }
    if (binding->kind == BINDING_ADDRESSES) {
        return dispatch->addressable_count < MAX_ELEMENT ? (uint32_t)dispatch->addressable_count
                                                         : MAX_ELEMENT;
    }
    if (binding->kind != BINDING_BUFFER && binding->kind != BINDING_IMAGE) {
        return 1;
    }
    uint32_t count = 0;
    for (size_t i = 0; i < dispatch->descriptor_count; i++) {
        if (is_for(&dispatch->descriptors[i], binding)) {
            count = larger(count, dispatch->descriptors[i].element + 1);
        }
    }
    return count;
}

static bool is_inside(SimBuffer buffer) {
    return buffer.offset <= buffer.memory->size &&
           buffer.size <= buffer.memory->size - buffer.offset;
}

// A view that makes no sense counts as none, since it may only be stale.
static SimBuffer bind_view(Resource *resource, const SimView *view) {
    const SimImage *image = &view->image;
    const ImageFormat *format = sim_format(image->format);
    double texels = (double)image->extent[0] * image->extent[1] * image->extent[2] * image->layers;
    if (image->memory == NULL || format == NULL || texels < 1 ||
        texels > (double)SIM_MAX_BUFFER_SIZE || image->levels > 32 || view->levels == 0 ||
        view->layers == 0 || (uint64_t)view->first_level + view->levels > image->levels ||
        (uint64_t)view->first_layer + view->layers > image->layers) {
        return (SimBuffer){0};
    }
    SimBuffer buffer = {image->memory, image->offset, sim_image_offset(image, image->levels, 0)};
    if (buffer.size > SIM_MAX_BUFFER_SIZE || !is_inside(buffer)) {
        return (SimBuffer){0};
    }
    resource->view = view;
    resource->format = format;
    return buffer;
}

static void bind_memory(Extent *extent, Resource *resource, SimBuffer buffer, bool is_written) {
    if (buffer.memory != NULL && is_inside(buffer)) {
        buffer.size = buffer.size < SIM_MAX_BUFFER_SIZE ? buffer.size : SIM_MAX_BUFFER_SIZE;
        resource->data = buffer.memory->data + buffer.offset;
        resource->states = buffer.memory->states + buffer.offset;
        resource->size = (uint32_t)buffer.size;
        *extent = (Extent){buffer, resource, is_written};
    }
}

static void bind_all(const SimDispatch *dispatch, const Binding *binding, uint32_t count,
                     Resource *resources, Extent *extents) {
    switch (binding->kind) {
    case BINDING_ADDRESSES:
        for (uint32_t i = 0; i < count; i++) {
            bind_memory(&extents[i], &resources[i], dispatch->addressable[i], binding->is_written);
        }
        break;
    case BINDING_BUFFER:
    case BINDING_IMAGE:
        for (size_t i = 0; i < dispatch->descriptor_count; i++) {
            const SimDescriptor *descriptor = &dispatch->descriptors[i];
            if (is_for(descriptor, binding)) {
                Resource *resource = &resources[descriptor->element];
                *resource = (Resource){.descriptor = descriptor};
                extents[descriptor->element] = (Extent){0};
                SimBuffer buffer = binding->kind == BINDING_BUFFER
                                       ? descriptor->buffer
                                       : bind_view(resource, &descriptor->view);
                bind_memory(&extents[descriptor->element], resource, buffer, binding->is_written);
            }
        }
        break;
    case BINDING_PUSH_CONSTANTS:
        *resources = (Resource){
            (uint8_t *)dispatch->push_constants, .is_all_written = true,
            .size = smaller((uint32_t)dispatch->push_constant_size, SIM_MAX_BUFFER_SIZE)};
        break;
    case BINDING_TABLE:
    case BINDING_SHARED: // each machine makes its own
        *resources = (Resource){binding->table, .size = binding->size, .is_all_written = true};
        break;
    }
}

static int by_place(const void *first, const void *second) {
    const SimBuffer *a = &((const Extent *)first)->buffer;
    const SimBuffer *b = &((const Extent *)second)->buffer;
    if (a->memory != b->memory) {
        return (uintptr_t)a->memory < (uintptr_t)b->memory ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

// Resources that overlap share one history.
static bool make_histories(Run *run, Extent *extents) {
    qsort(extents, run->resource_count, sizeof *extents, by_place);
    for (uint32_t first = 0, end = 0; first < run->resource_count; first = end) {
        SimBuffer start = extents[first].buffer;
        History history = {start.memory, start.offset, start.offset, .written_start = UINT64_MAX};
        for (; end < run->resource_count && extents[end].buffer.memory == start.memory &&
               (end == first || extents[end].buffer.offset < history.end);
             end++) {
            SimBuffer buffer = extents[end].buffer;
            uint64_t last = buffer.offset + buffer.size;
            history.end = last > history.end ? last : history.end;
            if (extents[end].is_written) {
                history.written_start =
                    buffer.offset < history.written_start ? buffer.offset : history.written_start;
                history.written_end = last > history.written_end ? last : history.written_end;
            }
        }
        if (history.written_start >= history.written_end) {
            continue;
        }
        history.pages = calloc(1, sim_history_size(&history));
        if (history.pages == NULL) {
            return false;
        }
        run->histories[run->history_count++] = history;
        for (uint32_t i = first; i < end; i++) {
            extents[i].resource->history = &run->histories[run->history_count - 1];
            extents[i].resource->history_offset = extents[i].buffer.offset - history.start;
        }
    }
    return true;
}

bool sim_bind(Run *run) {
    const SimProgram *program = run->program;
    run->bindings = calloc(program->bindings.count, sizeof *run->bindings);
    if (run->bindings == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < program->bindings.count; i++) {
        run->bindings[i] = (Range){run->resource_count,
                                   count_resources(run->dispatch, &program->bindings.items[i])};
        run->resource_count += run->bindings[i].count;
    }
    run->resources = calloc((size_t)run->resource_count + 1, sizeof *run->resources);
    run->histories = calloc((size_t)run->resource_count + 1, sizeof *run->histories);
    Extent *extents = calloc((size_t)run->resource_count + 1, sizeof *extents);
    bool bound = run->resources != NULL && run->histories != NULL && extents != NULL;
    for (uint32_t i = 0; i < program->bindings.count && bound; i++) {
        Range range = run->bindings[i];
        if (range.count != 0) {
            bind_all(run->dispatch, &program->bindings.items[i], range.count,
                     run->resources + range.first, extents + range.first);
        }
    }
    bound = bound && make_histories(run, extents);
    free(extents);
    return bound;
}

void sim_unbind(Run *run) {
    for (uint32_t i = 0; i < run->history_count; i++) {
        free(run->histories[i].pages);
    }
    free(run->histories);
    free(run->resources);
    free(run->bindings);
}
