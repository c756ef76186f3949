// GPU timestamps around each command, and the events made from them.
#include "profile.h"

// A batch's length is not known while it is recorded, so its queries come in pages.
enum { COMMANDS_PER_PAGE = 256 };

typedef struct Timings {
    spvgen_profile_event *commands; // complete but for their times
    size_t count, capacity;
    VkQueryPool *pages;
    size_t page_count, page_capacity;
} Timings;

Profile *spvk_profile_get(spvgen_device *device, spvgen_error *error) {
    if (!spvk_given(device, "device", error)) {
        return NULL;
    }
    if (device->profile == NULL) {
        device->profile = spvk_calloc(1, sizeof *device->profile, error);
    }
    return device->profile;
}

void spvk_profile_destroy(spvgen_device *device) {
    Profile *profile = device->profile;
    if (profile == NULL) {
        return;
    }
    for (Label *label = profile->labels, *next = NULL; label != NULL; label = next) {
        next = label->next;
        free(label);
    }
    free(profile->events);
    free(profile->table.data);
    free(profile);
}

bool spvgen_profile_start(spvgen_device *device, spvgen_error *error) {
    if (spvk_profile_get(device, error) == NULL) {
        return false;
    }
    device->profiling = device->adapter.info.has_timestamps;
    return device->profiling ||
           FAIL(error, UNSUPPORTED, "the queue of %s has no timestamps", device->adapter.info.name);
}

void spvgen_profile_stop(spvgen_device *device) {
    if (device != NULL) {
        device->profiling = false;
    }
}

bool spvgen_profile_phase(spvgen_device *device, const char *label, spvgen_error *error) {
    Profile *profile = spvk_profile_get(device, error);
    if (profile == NULL || !spvk_given(label, "label", error)) {
        return false;
    }
    Label *known = profile->labels;
    while (known != NULL && strcmp(known->text, label) != 0) {
        known = known->next;
    }
    if (known == NULL) {
        size_t size = strlen(label) + 1;
        known = spvk_calloc(1, sizeof *known + size, error);
        if (known == NULL) {
            return false;
        }
        memcpy(known->text, label, size);
        known->next = profile->labels;
        profile->labels = known;
    }
    profile->phase = known->text;
    return true;
}

const spvgen_profile_event *spvgen_profile_events(const spvgen_device *device, size_t *count) {
    const Profile *profile = device != NULL ? device->profile : NULL;
    if (count != NULL) {
        *count = profile != NULL ? profile->event_count : 0;
    }
    return profile != NULL ? profile->events : NULL;
}

void spvgen_profile_clear(spvgen_device *device) {
    if (device != NULL && device->profile != NULL) {
        device->profile->event_count = 0;
    }
}

static bool add_page(const spvgen_device *device, Timings *timings, spvgen_error *error) {
    VkQueryPool *pages = spvk_reserve(timings->pages, &timings->page_capacity,
                                      timings->page_count + 1, sizeof *pages, error);
    if (pages == NULL) {
        return false;
    }
    timings->pages = pages;
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 2 * COMMANDS_PER_PAGE};
    VkResult result =
        device->vk.vkCreateQueryPool(device->handle, &info, NULL, &pages[timings->page_count]);
    timings->page_count += result == VK_SUCCESS ? 1 : 0;
    return spvk_check(result, "create a query pool", error);
}

static Timings *make_room(spvgen_batch *batch, spvgen_error *error) {
    if (batch->timings == NULL) {
        batch->timings = spvk_calloc(1, sizeof *batch->timings, error);
    }
    Timings *timings = batch->timings;
    spvgen_profile_event *commands = timings != NULL
                                         ? spvk_reserve(timings->commands, &timings->capacity,
                                                        timings->count + 1, sizeof *commands, error)
                                         : NULL;
    if (commands == NULL) {
        return NULL;
    }
    timings->commands = commands;
    bool has_page = timings->count < timings->page_count * COMMANDS_PER_PAGE;
    return has_page || add_page(batch->device, timings, error) ? timings : NULL;
}

// `which` is 0 before the command and 1 after it. Each waits for all that came before.
static void write_timestamp(const spvgen_batch *batch, uint32_t which) {
    const Timings *timings = batch->timings;
    batch->device->vk.vkCmdWriteTimestamp(batch->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                          timings->pages[timings->count / COMMANDS_PER_PAGE],
                                          (uint32_t)(timings->count % COMMANDS_PER_PAGE) * 2 +
                                              which);
}

bool spvk_timing_begin(spvgen_batch *batch, const char *name, const Pipeline *pipeline,
                       const uint32_t *groups, spvgen_error *error) {
    const spvgen_device *device = batch->device;
    Timings *timings = make_room(batch, error);
    if (timings == NULL) {
        return false;
    }
    spvgen_profile_event *command = &timings->commands[timings->count];
    const char *phase = device->profile->phase;
    *command = (spvgen_profile_event){.name = name, .phase = phase != NULL ? phase : ""};
    if (pipeline != NULL) {
        memcpy(command->groups, groups, sizeof command->groups);
        memcpy(command->workgroup_size, pipeline->workgroup_size, sizeof command->workgroup_size);
    }
    if (timings->count % COMMANDS_PER_PAGE == 0) {
        device->vk.vkCmdResetQueryPool(batch->commands,
                                       timings->pages[timings->count / COMMANDS_PER_PAGE], 0,
                                       2 * COMMANDS_PER_PAGE);
    }
    write_timestamp(batch, 0);
    return true;
}

void spvk_timing_end(spvgen_batch *batch) {
    write_timestamp(batch, 1);
    batch->timings->count++;
}

// The counter may have as few as 36 bits, and wrap.
static double nanoseconds_between(const spvgen_device *device, uint64_t earlier, uint64_t later) {
    uint64_t ticks = (later - earlier) & (UINT64_MAX >> (64 - device->adapter.timestamp_bits));
    return (double)ticks * (double)device->adapter.properties.limits.timestampPeriod;
}

// Vulkan lets timestamps be compared only within one submission: a device that sleeps between two
// may restart its counter. So a run starts when the host submitted it, or when the last one ended.
static double start_of_run(Profile *profile, const spvgen_batch *batch) {
    if (profile->event_count == 0) {
        profile->first_submitted_ns = batch->submitted_ns;
        return 0;
    }
    const spvgen_profile_event *last = &profile->events[profile->event_count - 1];
    double ended = last->start_ns + last->duration_ns;
    double submitted = (double)(batch->submitted_ns - profile->first_submitted_ns);
    return submitted > ended ? submitted : ended;
}

bool spvk_timings_collect(spvgen_batch *batch, spvgen_error *error) {
    const Timings *timings = batch->timings;
    if (timings == NULL || timings->count == 0) {
        return true;
    }
    spvgen_device *device = batch->device;
    Profile *profile = device->profile;
    spvgen_profile_event *events =
        spvk_reserve(profile->events, &profile->event_capacity,
                     profile->event_count + timings->count, sizeof *events, error);
    if (events == NULL) {
        return false;
    }
    profile->events = events;
    double start_ns = start_of_run(profile, batch);
    uint64_t previous_tick = 0;
    for (size_t first = 0; first < timings->count; first += COMMANDS_PER_PAGE) {
        size_t left = timings->count - first;
        uint32_t count = left < COMMANDS_PER_PAGE ? (uint32_t)left : COMMANDS_PER_PAGE;
        uint64_t ticks[COMMANDS_PER_PAGE][2];
        VkResult result = device->vk.vkGetQueryPoolResults(
            device->handle, timings->pages[first / COMMANDS_PER_PAGE], 0, 2 * count, sizeof ticks,
            ticks, sizeof ticks[0][0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        if (!spvk_check_queue(device, result, "read timestamps", error)) {
            return false;
        }
        for (uint32_t i = 0; i < count; i++) {
            start_ns += first + i > 0 ? nanoseconds_between(device, previous_tick, ticks[i][0]) : 0;
            previous_tick = ticks[i][0];
            spvgen_profile_event *event = &events[profile->event_count++];
            *event = timings->commands[first + i];
            event->start_ns = start_ns;
            event->duration_ns = nanoseconds_between(device, ticks[i][0], ticks[i][1]);
        }
    }
    return true;
}

void spvk_timings_clear(spvgen_batch *batch) {
    if (batch->timings != NULL) {
        batch->timings->count = 0;
    }
}

void spvk_timings_destroy(spvgen_batch *batch) {
    Timings *timings = batch->timings;
    if (timings == NULL) {
        return;
    }
    for (size_t i = 0; i < timings->page_count; i++) {
        batch->device->vk.vkDestroyQueryPool(batch->device->handle, timings->pages[i], NULL);
    }
    free(timings->pages);
    free(timings->commands);
    free(timings);
}
