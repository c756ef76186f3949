#include "output/last_run.h"

#include "base/parallel.h"
#include "base/path.h"
#include "base/record.h"

Hash last_run_key(const char *kind, const char *output_directory, const char *registry) {
    Arena arena = {0};
    Hash key = {0};
    hash_add_text(&key, kind);
    hash_add_text(&key, os_absolute_path(&arena, output_directory));
    hash_add_text(&key, registry);
    arena_free(&arena);
    return key;
}

static void write_loc(Buf *record, Loc loc) {
    record_add_text(record, loc.path);
    record_add_int(record, loc.line);
    record_add_int(record, loc.column);
}

static Loc read_loc(RecordReader *reader) {
    Loc loc = {.path = record_read_text(reader)};
    loc.line = (uint32_t)record_read_int(reader);
    loc.column = (uint32_t)record_read_int(reader);
    return loc;
}

static void write_diag(Buf *record, const Diag *diag) {
    record_add_text(record, diag->severity == SEVERITY_WARNING ? diag->warning_name : NULL);
    write_loc(record, diag->loc);
    record_add_str(record, str_from(diag->message));
    record_add_text(record, diag->variant);
    record_add_text(record, diag->expanded_line);
    record_add_int(record, diag->notes.count);
    for (size_t i = 0; i < diag->notes.count; i++) {
        write_loc(record, diag->notes.items[i].loc);
        record_add_str(record, str_from(diag->notes.items[i].message));
    }
}

static void read_diag(RecordReader *reader, Arena *arena, Diags *diags) {
    Diag diag = {.warning_name = record_read_text(reader)};
    diag.severity = diag.warning_name ? SEVERITY_WARNING : SEVERITY_NOTE;
    diag.loc = read_loc(reader);
    diag.message = record_read_str(reader).ptr;
    diag.variant = record_read_text(reader);
    diag.expanded_line = record_read_text(reader);
    for (size_t left = record_read_count(reader); left > 0; left--) {
        DiagNote note = {.loc = read_loc(reader)};
        note.message = record_read_str(reader).ptr;
        VEC_PUSH(arena, &diag.notes, note);
    }
    diags_add_copy(diags, &diag);
}

void last_run_record(const RunState *run, const RunReport *report) {
    const Output *output = run->output;
    const Diags *diags = report->diags;
    Buf record = {0};
    record_add_hash(&record, run->request);
    bool used_glslc = toolchain_has_sought_glslc(run->toolchain);
    record_add_int(&record, used_glslc);
    record_add_hash(&record, used_glslc ? toolchain_glslc_hash(run->toolchain) : (Hash){0});
    source_store_record(run->sources, &record);
    record_add_int(&record, output->files.count);
    for (size_t i = 0; i < output->files.count; i++) {
        record_add_str(&record, str_from(output->files.items[i].name));
        record_add_hash(&record, output->files.items[i].hash);
    }
    record_add_int(&record, *report->shaders);
    record_add_str(&record, buf_str(report->printed));
    record_add_int(&record, diags->list.count - report->first_diag);
    for (size_t i = report->first_diag; i < diags->list.count; i++) {
        write_diag(&record, diags->list.items[i]);
    }
    cache_write_record(run->cache, run->key, buf_str(&record));
    buf_free(&record);
}

static bool inputs_match(const RunState *run, RecordReader *reader) {
    if (!hash_equal(record_read_hash(reader), run->request)) {
        return false;
    }
    bool used_glslc = record_read_int(reader) != 0;
    Hash glslc = record_read_hash(reader);
    if (used_glslc && !hash_equal(glslc, toolchain_glslc_hash(run->toolchain))) {
        return false;
    }
    return source_store_replay(run->sources, reader);
}

typedef struct Expected {
    const char *name;
    Hash hash;
    bool intact;
} Expected;

typedef struct OutputCheck {
    const char *directory;
    Expected *files;
} OutputCheck;

static void check_output(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)worker;
    const OutputCheck *check = context;
    Expected *file = &check->files[index];
    file->intact = file_has_hash(path_join(scratch, check->directory, file->name), file->hash);
}

static bool outputs_match(const RunState *run, RecordReader *reader) {
    Output *output = run->output;
    size_t count = record_read_count(reader);
    OutputCheck check = {output->directory, ARENA_ARRAY(&output->arena, Expected, count)};
    // Backwards, since the large registry files sort late and should start first.
    for (size_t i = count; i-- > 0;) {
        check.files[i].name = record_read_str(reader).ptr;
        check.files[i].hash = record_read_hash(reader);
    }
    parallel_for(run->jobs, count, check_output, &check);
    Map names = {0};
    for (size_t i = 0; i < count; i++) {
        if (!check.files[i].intact || reader->damaged) {
            return false;
        }
        map_put(&output->arena, &names, str_from(check.files[i].name), check.files[i].name);
    }
    output->names = names;
    return !reader->damaged;
}

bool last_run_still_holds(const RunState *run, const RunReport *report) {
    Arena *arena = &run->output->arena;
    RecordReader reader = {0};
    if (!cache_read_record(run->cache, arena, run->key, &reader.rest) ||
        !inputs_match(run, &reader) || !outputs_match(run, &reader)) {
        // What the last run looked at need not matter to this one.
        source_store_rewind(run->sources);
        toolchain_forget_glslc(run->toolchain);
        return false;
    }
    *report->shaders = (size_t)record_read_int(&reader);
    buf_add(report->printed, record_read_str(&reader));
    for (size_t left = record_read_count(&reader); left > 0; left--) {
        read_diag(&reader, arena, report->diags);
    }
    return true;
}
