#include "compile/entries.h"

#include "compile/settings.h"
#include "spirv/instruction.h"

#include <string.h>

// Reached only when one shader's set of #includes has changed this often.
enum { LONGEST_CHAIN = 8 };

Hash entry_include_answer(const Inclusion *inclusion) {
    Hash answer = {0};
    hash_add_text(&answer, inclusion->name);
    if (inclusion->file) {
        hash_add(&answer, inclusion->file->hash);
        hash_add_int(&answer, inclusion->file->unusable != NULL);
    }
    return answer;
}

static void add_module(Buf *record, Spirv module) {
    record_add_str(record, (Str){(const char *)module.words, module.count * sizeof *module.words});
}

static Spirv read_module(RecordReader *reader) {
    Str bytes = record_read_str(reader);
    return bytes.len == 0 ? (Spirv){0}
                          : (Spirv){(const uint32_t *)(const void *)bytes.ptr, bytes.len / 4};
}

void entry_write_result(Buf *record, const StepResult *result) {
    buf_reserve(record, (result->unoptimised.count + result->shipped.count) * 4 + 2048);
    add_module(record, result->unoptimised);
    add_module(record, result->shipped);
    record_add_str(record, result->messages);
    record_add_str(record, result->optimiser_refusal);
    record_add_str(record, result->objection);
    record_add_int(record, result->cpu_ns);
}

StepResult entry_read_result(RecordReader *reader) {
    StepResult result = {0};
    result.unoptimised = read_module(reader);
    result.shipped = read_module(reader);
    result.messages = record_read_str(reader);
    result.optimiser_refusal = record_read_str(reader);
    result.objection = record_read_str(reader);
    result.cpu_ns = record_read_int(reader);
    return result;
}

void entry_write_includes(Buf *record, const IncludeLog *includes) {
    size_t count = includes ? includes->list.count : 1;
    record_add_int(record, count - 1);
    for (size_t i = 1; i < count; i++) {
        const Inclusion *inclusion = &includes->list.items[i];
        record_add_int(record, inclusion->includer);
        record_add_int(record, inclusion->quoted);
        record_add_str(record, str_from(inclusion->requested));
        record_add_hash(record, entry_include_answer(inclusion));
    }
}

void entry_store(Cache *cache, Hash key, const IncludeLog *includes, const StepResult *result) {
    if (!cache) {
        return;
    }
    Buf record = {0};
    entry_write_result(&record, result);
    entry_write_includes(&record, includes);
    cache_put(cache, key, buf_str(&record));
    buf_free(&record);
}

// Leaves `reader` at the list of includes.
static bool load(Cache *cache, Arena *arena, Hash key, RecordReader *reader, StepResult *result) {
    *reader = (RecordReader){0};
    if (!cache_get(cache, arena, key, &reader->rest)) {
        return false;
    }
    *result = entry_read_result(reader);
    return !reader->damaged;
}

bool entry_load(Cache *cache, Arena *arena, Hash key, StepResult *result) {
    RecordReader reader;
    return load(cache, arena, key, &reader, result);
}

bool entry_includes_match(RecordReader *reader, IncludeLog *log, Hash *answers) {
    bool match = true;
    size_t count = record_read_count(reader);
    for (size_t i = 1; i <= count && i <= INCLUDE_COUNT_LIMIT; i++) {
        uint64_t includer = record_read_int(reader);
        bool quoted = record_read_int(reader) != 0;
        const char *requested = record_read_str(reader).ptr;
        Hash expected = record_read_hash(reader);
        if (reader->damaged || includer >= log->list.count || !log->list.items[includer].file ||
            include_log_resolve(log, (size_t)includer, requested, quoted) != i) {
            return false;
        }
        Hash answer = entry_include_answer(&log->list.items[i]);
        hash_add(answers, answer);
        match = match && hash_equal(answer, expected);
    }
    return match && !reader->damaged && log->list.count == count + 1;
}

bool entry_load_checking_includes(Cache *cache, Arena *arena, Hash *key, IncludeLog *includes,
                                  StepResult *result) {
    const Inclusion shader = includes->list.items[0];
    RecordReader reader;
    for (unsigned link = 1; load(cache, arena, *key, &reader, result); link++) {
        Hash next_key = *key;
        if (entry_includes_match(&reader, includes, &next_key)) {
            return true;
        }
        include_log_start(includes, shader.file, shader.name);
        if (link == LONGEST_CHAIN) {
            break;
        }
        *key = next_key;
    }
    return false;
}

Spirv optimiser_input(const CompileSettings *settings, Spirv module, Arena *scratch) {
    if (!settings_strip_names(settings) || module.count < SPIRV_HEADER_WORDS) {
        return module;
    }
    uint32_t *kept = arena_alloc_uninitialised(scratch, module.count * sizeof *kept);
    size_t count = SPIRV_HEADER_WORDS;
    size_t at = SPIRV_HEADER_WORDS;
    memcpy(kept, module.words, count * sizeof *kept);
    Instruction next;
    for (size_t after = at; instruction_next(module, &after, &next); at = after) {
        if (next.opcode == SpvOpDecorate || next.opcode == SpvOpFunction) {
            break; // names come before either
        }
        if (next.opcode != SpvOpName && next.opcode != SpvOpMemberName &&
            next.opcode != SpvOpSourceExtension) {
            memcpy(kept + count, next.words, next.count * sizeof *kept);
            count += next.count;
        }
    }
    memcpy(kept + count, module.words + at, (module.count - at) * sizeof *kept);
    return (Spirv){kept, count + module.count - at};
}

Hash entry_optimiser_input(const CompileSettings *settings, Spirv module, Arena *scratch) {
    Hash hash = {0};
    hash_add_int(&hash, settings->vulkan_minor);
    hash_add_int(&hash, settings->optimization);
    hash_add_int(&hash, settings->debug_info);
    hash_add_int(&hash, settings->dialect == DIALECT_GLSLANG);
    hash_add_compiler_options(&hash, settings->options);
    Spirv input = optimiser_input(settings, module, scratch);
    hash_add(&hash, hash_bytes(input.words, input.count * sizeof *input.words));
    return hash;
}
