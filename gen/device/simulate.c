#include "device/simulate.h"

#include "check/fit.h"
#include "compile/messages.h"
#include "interpreter/interpreter.h"
#include "spirv/formats.h"

#include <inttypes.h>

const bool simulator_is_built = true;

#define BRIEF_WORKGROUP_STEPS (UINT64_C(1) << 32)
#define BRIEF_DISPATCH_STEPS (UINT64_C(1) << 34)

// Findings

static Loc locate(const IncludeLog *includes, SimPlace place) {
    if (!includes) {
        return (Loc){place.file, place.line, 0};
    }
    return place.file ? messages_locate(includes, place.file, place.line)
                      : FILE_LOC(includes->list.items[0].file->path);
}

Diag *finding_report(const SimFinding *finding, const IncludeLog *includes, Diags *diags) {
    Diag *diag = diag_warning(diags, sim_finding_name(finding->kind),
                              locate(includes, finding->at.place), "%s", finding->message);
    // A race names a second invocation, even on the same line.
    const SimPlace other = finding->other.place;
    const bool is_here =
        other.line && other.line == finding->at.place.line && other.file == finding->at.place.file;
    if (finding->note[0] && (!is_here || finding->kind == SIM_RACE)) {
        diag_note(diags, diag, other.word ? locate(includes, other) : NO_LOC, "%s", finding->note);
    }
    return diag;
}

// Running

static SimSampler describe_sampler(const spvgen_sampler_desc *desc) {
    // VkSamplerAddressMode and VkFilter
    static const uint32_t modes[] = {[SPVGEN_REPEAT] = 0,
                                     [SPVGEN_MIRRORED_REPEAT] = 1,
                                     [SPVGEN_CLAMP_TO_EDGE] = 2,
                                     [SPVGEN_CLAMP_TO_ZERO] = 3};
    const uint32_t filter = desc->linear;
    const uint32_t mode = modes[desc->address_mode];
    return (SimSampler){filter, filter, .address_modes = {mode, mode, mode}};
}

// A buffer ends with its last element, so that no overrun hides in padding. Returns NULL, or what
// stands in the way.
static const char *load_slot(const Slot *slot, SimDescriptor *descriptor) {
    *descriptor = (SimDescriptor){slot->binding->set, slot->binding->binding,
                                  .sampler = describe_sampler(&slot->sampler)};
    if (!slot->content) {
        return NULL;
    }
    const size_t size = slot_memory_size(slot);
    SimMemory *memory = size <= SIM_MAX_BUFFER_SIZE ? sim_memory_create(size) : NULL;
    if (!memory) {
        return "too large to simulate: a buffer or image passes 2 GiB, or the memory";
    }
    sim_memory_fill(memory, 0, size, "", 1);
    slot_copy(slot, sim_memory_data(memory), slot->content->data, true);
    for (size_t i = 0; slot->unwritten && i < slot->unwritten->count; i += 2) {
        const uint64_t from = array_get(slot->unwritten, i).magnitude;
        sim_memory_mark(memory, from, array_get(slot->unwritten, i + 1).magnitude - from, false);
    }
    descriptor->buffer = (SimBuffer){memory, 0, size};
    const spvgen_image_desc *image = &slot->image;
    descriptor->view = (SimView){{memory,
                                  0,
                                  spvk_image_formats[image->format].vulkan,
                                  {image->width, image->height, image->depth ? image->depth : 1},
                                  1,
                                  1},
                                 .levels = 1,
                                 .layers = 1};
    descriptor->view.image.memory = image->width ? memory : NULL;
    if (slot->binding->type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER) {
        const ImageFormat *format = spvk_format_from_vulkan(slot->binding->image_format);
        descriptor->view.image = (SimImage){
            memory, 0, format->vulkan, {(uint32_t)(size / format->texel_size), 1, 1}, 1, 1};
    }
    return NULL;
}

// Slots with a place are moved into one memory for the dispatch, and back afterwards.
static SimStatus dispatch_in_places(const Launch *launch, const SimProgram *program,
                                    SimDispatch dispatch, Arena *arena, SimReport *report) {
    const SimDescriptor *own = dispatch.descriptors;
    SimDescriptor *moved = ARENA_ARRAY(arena, SimDescriptor, launch->slot_count);
    uint64_t size = 0;
    for (size_t i = 0; i < launch->slot_count; i++) {
        const Array *place = launch->slots[i].place;
        const uint64_t end = place ? array_get(place, 1).magnitude : 0;
        size = end > size ? end : size;
    }
    SimMemory *shared = sim_memory_create(size);
    if (!shared) {
        report->error = (SimError){SIM_OUT_OF_MEMORY, .message = "its places pass the memory"};
        return SIM_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < launch->slot_count; i++) {
        const Array *place = launch->slots[i].place;
        moved[i] = own[i];
        if (place) {
            const uint64_t from = array_get(place, 0).magnitude;
            moved[i].buffer = (SimBuffer){shared, from, array_get(place, 1).magnitude - from};
            moved[i].view.image.memory = own[i].view.image.memory ? shared : NULL;
            moved[i].view.image.offset = from;
            sim_memory_copy(shared, from, own[i].buffer.memory, 0, moved[i].buffer.size);
        }
    }
    dispatch.descriptors = moved;
    const SimStatus status = sim_dispatch(program, &dispatch, report);
    for (size_t i = 0; i < launch->slot_count; i++) {
        if (launch->slots[i].place) {
            sim_memory_copy(own[i].buffer.memory, 0, shared, moved[i].buffer.offset,
                            moved[i].buffer.size);
        }
    }
    sim_memory_destroy(shared);
    return status;
}

static Constants launch_constants(const Launch *launch, Arena *arena) {
    const Reflection *reflection = launch->shader->reflection;
    Constants constants = {0};
    for (size_t i = 0; i < launch->constants.count; i++) {
        const spvgen_constant_value given = launch->constants.items[i];
        VEC_PUSH(arena, &constants.values, (SpirvSpecialisation){given.id, given.bits});
    }
    for (size_t axis = 0; axis < 3; axis++) {
        if (reflection->workgroup_spec_ids[axis] != SPVGEN_NO_SPEC_ID) {
            VEC_PUSH(arena, &constants.values,
                     (SpirvSpecialisation){reflection->workgroup_spec_ids[axis],
                                           launch->workgroup_size[axis]});
        }
    }
    return constants;
}

static SimProgram *create_program(const Launch *launch, uint32_t subgroup_size, Arena *arena,
                                  SimError *error) {
    const Constants given = launch_constants(launch, arena);
    SimConstant *constants = ARENA_ARRAY(arena, SimConstant, given.values.count);
    for (size_t i = 0; i < given.values.count; i++) {
        constants[i] = (SimConstant){given.values.items[i].id, given.values.items[i].bits};
    }
    const Spirv module = launch->kernel->traced;
    return sim_program_create(&(SimProgramInfo){module.words, module.count, NULL, constants,
                                                given.values.count, subgroup_size},
                              error);
}

// Why the profile's device could not take the data or the groups, or NULL.
static const char *find_excess(const Launch *launch, const uint32_t groups[3],
                               const Profile *profile, Arena *arena) {
    const DeviceProfile *device = &profile->device;
    const char *excess = NULL;
#define WITHIN(needed, what, limit)                                                         \
    if ((needed) > device->limit) {                                                         \
        excess = str_format(arena, "needs %" PRIu64 " %s, but %s's " #limit " is %" PRIu32, \
                            (uint64_t)(needed), what, profile->name, device->limit);        \
    }
    WITHIN(groups[0], "workgroups", maxComputeWorkGroupCount[0])
    WITHIN(groups[1], "workgroups", maxComputeWorkGroupCount[1])
    WITHIN(groups[2], "workgroups", maxComputeWorkGroupCount[2])
    for (const Slot *slot = launch->slots; slot < launch->slots + launch->slot_count; slot++) {
        const spvgen_image_desc *image = &slot->image;
        uint32_t side = image->width > image->height ? image->width : image->height;
        side = side > image->depth ? side : image->depth;
        if (slot->binding->type == SPVGEN_BINDING_STORAGE_BUFFER) {
            WITHIN(slot_memory_size(slot), "bytes in a buffer", maxStorageBufferRange)
        } else if (slot->binding->type == SPVGEN_BINDING_UNIFORM_BUFFER) {
            WITHIN(slot_memory_size(slot), "bytes in a buffer", maxUniformBufferRange)
        } else if (slot->binding->image_dimension == SPVGEN_IMAGE_3D) {
            WITHIN(side, "texels along an image", maxImageDimension3D)
        } else if (slot->binding->image_dimension == SPVGEN_IMAGE_2D) {
            WITHIN(side, "texels along an image", maxImageDimension2D)
        }
    }
#undef WITHIN
    return excess;
}

static DispatchStatus report_error(const Launch *launch, const SimError *error, Arena *arena,
                                   Results *results, Diags *diags) {
    if (error->status == SIM_INVALID || error->status == SIM_ENDLESS) {
        diag_error(diags, locate(launch->kernel->includes, error->place), "%s", error->message);
        return DISPATCH_FAILED;
    }
    results->reason = str_format(arena, "the simulator cannot run it: %s", error->message);
    return DISPATCH_CANNOT_RUN;
}

static void collect(const Launch *launch, const SimDescriptor *descriptors, const SimReport *report,
                    Arena *arena, Results *results) {
    Str rest = str_from(report->printed ? report->printed : "");
    for (Str line; str_next_line(&rest, &line);) {
        VEC_PUSH(arena, &results->printed, str_copy(arena, line));
    }
    results->arrays = ARENA_ARRAY(arena, const Array *, launch->slot_count);
    for (size_t i = 0; i < launch->slot_count; i++) {
        const Slot *slot = &launch->slots[i];
        results->arrays[i] = slot->content;
        if (slot_is_output(slot)) {
            Array *array = array_create_like(arena, slot->content);
            slot_copy(slot, sim_memory_data(descriptors[i].buffer.memory), array->data, false);
            results->arrays[i] = array;
        }
    }
}

DispatchStatus simulate_launch(const Launch *launch, const Simulation *simulation, Arena *arena,
                               Results *results, Diags *diags) {
    const Metadata *metadata = launch->shader->metadata;
    const uint32_t subgroup_size =
        metadata->subgroup_size ? metadata->subgroup_size : simulation->subgroup_size;
    *results = (Results){.words_run = arena_alloc(arena, launch->kernel->traced.count)};
    if (simulation->profile) {
        const Constants constants = launch_constants(launch, arena);
        const Misfits misfits =
            pipeline_misfits(arena, simulation->profile, launch->shader, &constants);
        if (misfits.count > 0) {
            results->reason = misfits.items[0].text;
            return DISPATCH_CANNOT_RUN;
        }
    }
    SimError error = {0};
    SimProgram *program = create_program(launch, subgroup_size, arena, &error);
    if (!program) {
        return report_error(launch, &error, arena, results, diags);
    }
    SimDescriptor *descriptors = ARENA_ARRAY(arena, SimDescriptor, launch->slot_count);
    for (size_t i = 0; !results->reason && i < launch->slot_count; i++) {
        results->reason = load_slot(&launch->slots[i], &descriptors[i]);
    }
    SimDispatch dispatch = {.descriptors = descriptors,
                            .descriptor_count = launch->slot_count,
                            .push_constants = launch->push_constants,
                            .push_constant_size = launch->shader->reflection->push_constant_size,
                            .robust_buffers = launch->is_robust[ROBUST_BUFFERS],
                            .robust_images = launch->is_robust[ROBUST_IMAGES],
                            .loose_reads = launch->is_robust[ROBUST_READS],
                            .strict_races = simulation->strict_races,
                            .threads = simulation->threads,
                            .max_workgroup_steps = simulation->is_brief ? BRIEF_WORKGROUP_STEPS : 0,
                            .max_dispatch_steps = simulation->is_brief ? BRIEF_DISPATCH_STEPS : 0,
                            .coverage = results->words_run};
    uint32_t workgroup[3];
    sim_program_workgroup_size(program, workgroup);
    for (size_t axis = 0; axis < 3; axis++) {
        const uint64_t items =
            launch->size_counts_groups ? 1 : (uint64_t)workgroup[axis] * metadata->tile_size[axis];
        dispatch.groups[axis] = (uint32_t)((launch->size[axis] - 1) / items + 1);
    }
    if (simulation->profile && !results->reason) {
        results->reason = find_excess(launch, dispatch.groups, simulation->profile, arena);
    }
    DispatchStatus status = DISPATCH_CANNOT_RUN;
    SimReport report = {0};
    if (!results->reason) {
        status = dispatch_in_places(launch, program, dispatch, arena, &report) == SIM_OK
                     ? DISPATCH_RAN
                     : report_error(launch, &report.error, arena, results, diags);
    }
    for (size_t i = 0; i < report.finding_count; i++) {
        Diag *diag = finding_report(&report.findings[i], launch->kernel->includes, diags);
        if (launch->shader->reflection->subgroup_operations) {
            diag_note(diags, diag, NO_LOC, "with subgroups of %" PRIu32, subgroup_size);
        }
    }
    if (status == DISPATCH_RAN) {
        collect(launch, descriptors, &report, arena, results);
    }
    sim_report_free(&report);
    for (size_t i = 0; i < launch->slot_count; i++) {
        sim_memory_destroy(descriptors[i].buffer.memory);
    }
    sim_program_destroy(program);
    return status;
}
