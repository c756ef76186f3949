// Reading the file that spirv/data_format.h describes.
#include "check_records.h"
#include "files.h"
#include "spirv/data_format.h"

struct spvgen_loaded {
    void *file; // all the rest points into this
    spvgen_registry registry;
    spvgen_tables tables;
    spvgen_part part;
    spvgen_shader shaders[];
};

static spvgen_load_result check_header(const void *file, size_t size) {
    DataHeader header = {0};
    memcpy(&header, file, size < sizeof header ? size : sizeof header);
    if (memcmp(header.magic, DATA_MAGIC, sizeof header.magic) != 0) {
        return SPVGEN_LOAD_NOT_A_REGISTRY;
    }
    if (header.version > DATA_VERSION) {
        return SPVGEN_LOAD_LATER_VERSION;
    }
    uint64_t expected_size = sizeof header + (uint64_t)header.shader_count * sizeof(DataShader) +
                             (uint64_t)header.slot_count * SPVGEN_SLOT_WORDS * sizeof(uint32_t) +
                             header.code_size + header.records_size + header.strings_size;
    uint32_t checksum[2];
    data_checksum(file, size, checksum);
    bool whole = header.version == DATA_VERSION && size == expected_size &&
                 (header.code_size | header.records_size | header.strings_size) % 4 == 0 &&
                 memcmp(checksum, header.checksum, sizeof checksum) == 0;
    return whole ? SPVGEN_LOAD_OK : SPVGEN_LOAD_DAMAGED;
}

static bool check_slots(const spvgen_part *part, const DataHeader *header) {
    for (size_t i = 0; i < part->slot_count; i++) {
        const uint32_t *slot = part->slots + i * SPVGEN_SLOT_WORDS;
        uint32_t offset = slot[SPVGEN_SLOT_OFFSET];
        uint32_t size = slot[SPVGEN_SLOT_SIZE];
        if (size == 0 || offset % 4 != 0 || (uint64_t)offset + size > header->code_size ||
            (!header->compressed && size % 4 != 0)) {
            return false;
        }
    }
    return true;
}

static spvgen_load_result read_tables(spvgen_loaded *loaded) {
    const DataHeader *header = loaded->file;
    const DataShader *rows = (const DataShader *)(header + 1);
    const uint32_t *slots = (const uint32_t *)(rows + header->shader_count);
    const uint32_t *code = slots + (size_t)header->slot_count * SPVGEN_SLOT_WORDS;
    const unsigned char *records = (const unsigned char *)code + header->code_size;
    const char *strings = (const char *)records + header->records_size;
    loaded->part = (spvgen_part){code, slots, header->slot_count};
    loaded->tables = (spvgen_tables){records, strings, &loaded->part, header->compressed};
    loaded->registry = (spvgen_registry){loaded->shaders, header->shader_count};
    if (header->shader_count == 0) {
        return SPVGEN_LOAD_OK;
    }
    if (header->strings_size == 0 || strings[header->strings_size - 1] != '\0' ||
        !check_slots(&loaded->part, header)) {
        return SPVGEN_LOAD_DAMAGED;
    }
    for (size_t i = 0; i < header->shader_count; i++) {
        if (rows[i].name >= header->strings_size ||
            (rows[i].slot >= header->slot_count && rows[i].slot != SPVGEN_NO_SLOT) ||
            (i > 0 && strcmp(loaded->shaders[i - 1].name, strings + rows[i].name) >= 0)) {
            return SPVGEN_LOAD_DAMAGED;
        }
        loaded->shaders[i] =
            (spvgen_shader){strings + rows[i].name, &loaded->tables, rows[i].record, rows[i].slot};
    }
    uint32_t format = spvgen_shader_format(loaded->shaders);
    if (format > SPVGEN_NEWEST_FORMAT) {
        return SPVGEN_LOAD_LATER_VERSION;
    }
    return format < SPVGEN_NEWEST_FORMAT // no file has an earlier one
               ? SPVGEN_LOAD_DAMAGED
               : spvk_check_records(&loaded->registry, header->records_size, header->strings_size);
}

// Takes over `file`, which is from malloc.
static spvgen_load_result adopt(void *file, size_t size, spvgen_loaded **loaded) {
    spvgen_load_result result = check_header(file, size);
    if (result == SPVGEN_LOAD_OK) {
        size_t count = ((const DataHeader *)file)->shader_count;
        *loaded = count < SIZE_MAX / 2 / sizeof(spvgen_shader)
                      ? calloc(1, sizeof **loaded + count * sizeof(spvgen_shader))
                      : NULL;
        result = SPVGEN_LOAD_OUT_OF_MEMORY;
    }
    if (*loaded != NULL) {
        (*loaded)->file = file;
        result = read_tables(*loaded);
    }
    if (result != SPVGEN_LOAD_OK) {
        free(file);
        free(*loaded);
        *loaded = NULL;
    }
    return result;
}

spvgen_load_result spvgen_load_file(const char *path, spvgen_loaded **loaded) {
    *loaded = NULL;
    size_t size = 0;
    errno = EINVAL;
    void *file = path != NULL ? read_whole_file(path, &size) : NULL;
    if (file == NULL) {
        return errno == ENOMEM ? SPVGEN_LOAD_OUT_OF_MEMORY : SPVGEN_LOAD_UNREADABLE;
    }
    return adopt(file, size, loaded);
}

spvgen_load_result spvgen_load_memory(const void *data, size_t size, spvgen_loaded **loaded) {
    *loaded = NULL;
    if (data == NULL || size == 0) {
        return SPVGEN_LOAD_NOT_A_REGISTRY;
    }
    void *file = malloc(size);
    return file != NULL ? adopt(memcpy(file, data, size), size, loaded) : SPVGEN_LOAD_OUT_OF_MEMORY;
}

const char *spvgen_load_message(spvgen_load_result result) {
    switch (result) {
    case SPVGEN_LOAD_OK:
        return "no error";
    case SPVGEN_LOAD_UNREADABLE:
        return "the file cannot be read";
    case SPVGEN_LOAD_NOT_A_REGISTRY:
        return "this is not a registry written by spvgen build --emit data";
    case SPVGEN_LOAD_DAMAGED:
        return "the registry is damaged or cut short";
    case SPVGEN_LOAD_LATER_VERSION:
        return "the registry was written by a later version of spvgen than this library";
    case SPVGEN_LOAD_OUT_OF_MEMORY:
        return "out of memory while loading a registry";
    }
    return "unknown error";
}

const spvgen_registry *spvgen_loaded_registry(const spvgen_loaded *loaded) {
    return loaded != NULL ? &loaded->registry : NULL;
}

// The header has the checksum of all the rest.
bool spvgen_file_changed(const spvgen_loaded *loaded, const char *path) {
    FILE *file = path != NULL ? open_file(path, false) : NULL;
    if (file == NULL) {
        return false;
    }
    DataHeader header = {0};
    bool has_header = fread(&header, sizeof header, 1, file) == 1;
    (void)fclose(file);
    return loaded == NULL || !has_header || memcmp(&header, loaded->file, sizeof header) != 0;
}

void spvgen_loaded_free(spvgen_loaded *loaded) {
    if (loaded != NULL) {
        free(loaded->file);
        free(loaded);
    }
}
