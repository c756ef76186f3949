// A profile's events as a table and as a trace. Fractions are printed from integers, since the
// program's locale may have a decimal comma.
#include "profile.h"

// One shader in one phase.
typedef struct Row {
    const char *name;
    const char *phase;
    size_t phase_rank; // phases keep the order in which they first ran
    size_t calls;
    double total_ns, least_ns, most_ns;
} Row;

typedef struct Rows {
    Row *items;
    size_t count, capacity;
} Rows;

static uint64_t rounded(double value) {
    return (uint64_t)(2 * value + 1) / 2;
}

static void append_thousandths(Text *text, int width, double thousandths) {
    uint64_t value = rounded(thousandths);
    spvk_append(text, "%*" PRIu64 ".%03u", width > 4 ? width - 4 : 0, value / 1000,
                (unsigned)(value % 1000));
}

static Row *row_for(Rows *rows, const spvgen_profile_event *event, spvgen_error *error) {
    size_t rank = rows->count;
    for (size_t i = 0; i < rows->count; i++) {
        Row *row = &rows->items[i];
        if (strcmp(row->phase, event->phase) == 0) {
            rank = row->phase_rank;
            if (strcmp(row->name, event->name) == 0) {
                return row;
            }
        }
    }
    Row *items = spvk_reserve(rows->items, &rows->capacity, rows->count + 1, sizeof *items, error);
    if (items == NULL) {
        return NULL;
    }
    rows->items = items;
    items[rows->count] = (Row){event->name, event->phase, rank, .least_ns = event->duration_ns};
    return &items[rows->count++];
}

static int compare_rows(const void *left_row, const void *right_row) {
    const Row *left = left_row;
    const Row *right = right_row;
    if (left->phase_rank != right->phase_rank) {
        return left->phase_rank < right->phase_rank ? -1 : 1;
    }
    if (left->total_ns != right->total_ns) {
        return left->total_ns > right->total_ns ? -1 : 1;
    }
    return strcmp(left->name, right->name);
}

static bool gather_rows(const Profile *profile, Rows *rows, spvgen_error *error) {
    for (size_t i = 0; i < profile->event_count; i++) {
        double duration = profile->events[i].duration_ns;
        Row *row = row_for(rows, &profile->events[i], error);
        if (row == NULL) {
            return false;
        }
        row->calls++;
        row->total_ns += duration;
        row->least_ns = duration < row->least_ns ? duration : row->least_ns;
        row->most_ns = duration > row->most_ns ? duration : row->most_ns;
    }
    if (rows->count > 0) {
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    }
    return true;
}

static void append_phase(Text *text, const Row *rows, size_t count) {
    double total_ns = 0;
    int width = (int)strlen("shader");
    for (size_t i = 0; i < count; i++) {
        total_ns += rows[i].total_ns;
        width = (int)strlen(rows[i].name) > width ? (int)strlen(rows[i].name) : width;
    }
    spvk_append(text, "%s: ", rows->phase[0] != '\0' ? rows->phase : "(no phase)");
    append_thousandths(text, 0, total_ns / 1000);
    spvk_append(text, " ms\n  %-*s %7s %11s %6s %11s %11s %11s\n", width, "shader", "calls",
                "total ms", "share", "mean us", "min us", "max us");
    for (const Row *row = rows; row < rows + count; row++) {
        spvk_append(text, "  %-*s %7zu ", width, row->name, row->calls);
        append_thousandths(text, 11, row->total_ns / 1000);
        spvk_append(text, " %5" PRIu64 "%%",
                    total_ns > 0 ? rounded(100 * row->total_ns / total_ns) : 0);
        const double times[] = {row->total_ns / (double)row->calls, row->least_ns, row->most_ns};
        for (size_t i = 0; i < COUNT_OF(times); i++) {
            spvk_append(text, " ");
            append_thousandths(text, 11, times[i]);
        }
        spvk_append(text, "\n");
    }
}

const char *spvgen_profile_table(spvgen_device *device, spvgen_error *error) {
    Profile *profile = spvk_profile_get(device, error);
    Rows rows = {0};
    if (profile == NULL || !gather_rows(profile, &rows, error)) {
        free(rows.items);
        return NULL;
    }
    Text *text = &profile->table;
    text->length = 0;
    text->failed = false;
    spvk_append(text, "%s", "");
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        while (end < rows.count && rows.items[end].phase_rank == rows.items[first].phase_rank) {
            end++;
        }
        spvk_append(text, "%s", first > 0 ? "\n" : "");
        append_phase(text, rows.items + first, end - first);
    }
    free(rows.items);
    if (text->failed) {
        spvk_report(error, SPVGEN_ERROR_OUT_OF_MEMORY, "out of host memory");
        return NULL;
    }
    return text->data;
}

static void append_json_string(Text *text, const char *string) {
    spvk_append(text, "\"");
    while (*string != '\0') {
        int plain = 0;
        while ((unsigned char)string[plain] >= ' ' && string[plain] != '"' &&
               string[plain] != '\\') {
            plain++;
        }
        spvk_append(text, "%.*s", plain, string);
        string += plain;
        if (*string != '\0') {
            spvk_append(text, "\\u%04x", (unsigned)*string++);
        }
    }
    spvk_append(text, "\"");
}

// Leaves the object open. Both ends are rounded, so that slices which touch do not overlap.
static void begin_slice(Text *text, const char *name, int track, double start_ns, double end_ns) {
    spvk_append(text, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"name\":", track);
    append_json_string(text, name);
    spvk_append(text, ",\"ts\":");
    append_thousandths(text, 0, start_ns);
    spvk_append(text, ",\"dur\":");
    append_thousandths(text, 0, (double)(rounded(end_ns) - rounded(start_ns)));
}

enum { PHASE_TRACK = 1, SHADER_TRACK = 2 };

static void append_events(Text *text, const spvgen_profile_event *events, size_t count) {
    for (size_t i = 0, phase_start = 0; i < count; i++) {
        const spvgen_profile_event *event = &events[i];
        double end_ns = event->start_ns + event->duration_ns;
        begin_slice(text, event->name, SHADER_TRACK, event->start_ns, end_ns);
        spvk_append(text, ",\"args\":{\"phase\":");
        append_json_string(text, event->phase);
        spvk_append(text, ",\"groups\":[%u,%u,%u],\"workgroup_size\":[%u,%u,%u]}}",
                    event->groups[0], event->groups[1], event->groups[2], event->workgroup_size[0],
                    event->workgroup_size[1], event->workgroup_size[2]);
        if (i + 1 < count && strcmp(events[i + 1].phase, event->phase) == 0) {
            continue;
        }
        if (event->phase[0] != '\0') {
            begin_slice(text, event->phase, PHASE_TRACK, events[phase_start].start_ns, end_ns);
            spvk_append(text, "}");
        }
        phase_start = i + 1;
    }
}

static void append_name(Text *text, const char *kind, int track, const char *name) {
    spvk_append(text,
                "{\"ph\":\"M\",\"pid\":1,\"tid\":%d,\"name\":\"%s\",\"args\":{\"name\":", track,
                kind);
    append_json_string(text, name);
    spvk_append(text, "}}");
}

bool spvgen_profile_write_trace(spvgen_device *device, const char *path, spvgen_error *error) {
    const Profile *profile = spvk_profile_get(device, error);
    if (profile == NULL || !spvk_given(path, "path", error)) {
        return false;
    }
    Text text = {0};
    spvk_append(&text, "{\"otherData\":{\"spvgen_trace_format\":1},\"traceEvents\":[\n");
    append_name(&text, "process_name", PHASE_TRACK, device->adapter.info.name);
    spvk_append(&text, ",\n");
    append_name(&text, "thread_name", PHASE_TRACK, "phases");
    spvk_append(&text, ",\n");
    append_name(&text, "thread_name", SHADER_TRACK, "shaders");
    append_events(&text, profile->events, profile->event_count);
    spvk_append(&text, "\n]}\n");
    return spvk_save_text(&text, path, error);
}
