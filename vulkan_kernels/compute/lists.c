// What a run used, as text files. A keep-list has a shader's name on each line. A pipeline list
// adds, each after a tab, the constants that differ from their defaults as ID=BITS:
//
//     # spvgen pipeline-list 1
//     softmax_float<TAB>0=0x80<TAB>3=0x4
#include "pipeline.h"
#include "unpack/files.h"

#define PIPELINE_LIST_HEADER "# spvgen pipeline-list "
enum { PIPELINE_LIST_VERSION = 1 };

ShaderName *spvk_shader_name(spvgen_device *device, const char *name, spvgen_error *error) {
    ShaderNames *names = &device->shader_names;
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(name, names->items[middle].text);
        if (order == 0) {
            return &names->items[middle];
        }
        low = order > 0 ? middle + 1 : low;
        high = order < 0 ? middle : high;
    }
    ShaderName *items =
        spvk_reserve(names->items, &names->capacity, names->count + 1, sizeof *items, error);
    names->items = items != NULL ? items : names->items;
    char *text = items != NULL ? spvk_copy_string(name, error) : NULL;
    if (text == NULL) {
        return NULL;
    }
    memmove(items + low + 1, items + low, (names->count++ - low) * sizeof *items);
    items[low] = (ShaderName){.text = text};
    return &items[low];
}

void spvk_shader_names_destroy(spvgen_device *device) {
    for (size_t i = 0; i < device->shader_names.count; i++) {
        free(device->shader_names.items[i].text);
        free(device->shader_names.items[i].expected);
    }
    free(device->shader_names.items);
}

// Writing

bool spvgen_write_keep_list(spvgen_device *device, const char *path, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(path, "path", error)) {
        return false;
    }
    Text text = {0};
    spvk_append(&text, "# spvgen keep-list 1\n");
    for (size_t i = 0; i < device->shader_names.count; i++) {
        if (device->shader_names.items[i].was_used) {
            spvk_append(&text, "%s\n", device->shader_names.items[i].text);
        }
    }
    return spvk_save_text(&text, path, error);
}

static int compare_lines(const void *left, const void *right) {
    return strcmp(((const Text *)left)->data, ((const Text *)right)->data);
}

static Text line_for(const Pipeline *pipeline) {
    Text line = {0};
    spvk_append(&line, "%s", pipeline->name);
    for (size_t i = 0; i < pipeline->constant_count; i++) {
        spvk_append(&line, "\t%u=0x%" PRIx64, pipeline->constants[i].id,
                    pipeline->constants[i].bits);
    }
    return line;
}

bool spvgen_write_pipeline_list(spvgen_device *device, const char *path, spvgen_error *error) {
    Text *lines = spvk_given(device, "device", error) && spvk_given(path, "path", error)
                      ? spvk_calloc(device->pipeline_index.count, sizeof *lines, error)
                      : NULL;
    if (lines == NULL) {
        return false;
    }
    Text text = {0};
    size_t count = 0;
    for (size_t i = 0; i < device->pipeline_index.bucket_count; i++) {
        for (const Request *at = device->pipeline_index.buckets[i]; at != NULL; at = at->next) {
            if (at->is_plain) {
                lines[count] = line_for(at->pipeline);
                text.failed |= lines[count++].failed;
            }
        }
    }
    if (!text.failed) { // the index is in the order of addresses, which differs from run to run
        qsort(lines, count, sizeof *lines, compare_lines);
    }
    spvk_append(&text, PIPELINE_LIST_HEADER "%d\n", PIPELINE_LIST_VERSION);
    for (size_t i = 0; i < count; i++) {
        spvk_append(&text, "%s\n", text.failed ? "" : lines[i].data);
        free(lines[i].data);
    }
    free(lines);
    return spvk_save_text(&text, path, error);
}

// Reading

typedef struct List {
    const spvgen_registry *registry;
    spvgen_dispatch *dispatches;
    size_t dispatch_count;
    spvgen_constant_value *constants;
    size_t constant_count;
} List;

static bool read_number(char **at, uint64_t *number) {
    if (**at < '0' || **at > '9') {
        return false;
    }
    errno = 0;
    *number = strtoull(*at, at, (*at)[1] == 'x' ? 16 : 10);
    return errno == 0;
}

static bool read_line(List *list, char *line) {
    spvgen_dispatch dispatch = {.constants = list->constants + list->constant_count};
    char *name_end = line + strcspn(line, "\t");
    char *at = name_end;
    for (at += strspn(at, "\t "); *at != '\0'; at += strspn(at, "\t ")) {
        uint64_t id = 0;
        uint64_t bits = 0;
        if (!read_number(&at, &id) || id > UINT32_MAX || *at++ != '=' || !read_number(&at, &bits)) {
            return false;
        }
        list->constants[list->constant_count++] = (spvgen_constant_value){(uint32_t)id, bits};
        dispatch.constant_count++;
    }
    *name_end = '\0';
    dispatch.shader = spvgen_find(list->registry, line);
    if (dispatch.shader != NULL) {
        list->dispatches[list->dispatch_count++] = dispatch;
    }
    return true;
}

static bool read_list(List *list, char *text, size_t size, const char *path, spvgen_error *error) {
    if (strlen(text) != size) {
        return FAIL(error, DAMAGED, "%s: is no pipeline list: it is not UTF-8 text", path);
    }
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    const size_t header = strlen(PIPELINE_LIST_HEADER);
    if (strncmp(text, PIPELINE_LIST_HEADER, header) == 0 &&
        strtoul(text + header, NULL, 10) > PIPELINE_LIST_VERSION) {
        return FAIL(error, UNSUPPORTED, "%s: was written by a later version of spvgen", path);
    }
    size_t line_count = 1;
    size_t constant_count = 0;
    for (const char *at = text; *at != '\0'; at++) {
        line_count += *at == '\n' || *at == '\r' ? 1 : 0;
        constant_count += *at == '=' ? 1 : 0;
    }
    list->dispatches = spvk_calloc(line_count, sizeof *list->dispatches, error);
    list->constants = spvk_calloc(constant_count, sizeof *list->constants, error);
    if (list->dispatches == NULL || list->constants == NULL) {
        return false;
    }
    for (size_t number = 1; *text != '\0'; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0' ? 1 : 0);
        *end = '\0';
        // A comment reads as the name of no shader, and a shader's name may start with '#' too.
        if (!read_line(list, line) && line[0] != '#') {
            return FAIL(error, DAMAGED, "%s:%zu: expected constants as ID=BITS after the name",
                        path, number);
        }
    }
    return true;
}

// A list outlives edits of the shaders and changes of device, so a refusal is no failure here.
static bool prepare_what_is_possible(spvgen_device *device, const List *list, uint32_t threads,
                                     spvgen_error *error) {
    spvgen_error *outcomes = spvk_calloc(list->dispatch_count, sizeof *outcomes, error);
    if (outcomes == NULL) {
        return false;
    }
    (void)spvgen_prepare_many(device, list->dispatches, list->dispatch_count, threads, outcomes,
                              NULL);
    bool prepared = true;
    for (size_t i = 0; prepared && i < list->dispatch_count; i++) {
        spvgen_error_code code = outcomes[i].code;
        prepared = code == 0 || code == SPVGEN_ERROR_INVALID || code == SPVGEN_ERROR_UNSUPPORTED ||
                   code == SPVGEN_ERROR_LIMIT;
        if (!prepared && error != NULL) {
            *error = outcomes[i];
        }
    }
    free(outcomes);
    return prepared;
}

bool spvgen_prepare_from_list(spvgen_device *device, const spvgen_registry *registry,
                              const char *path, uint32_t threads, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(registry, "registry", error) ||
        !spvk_given(path, "path", error)) {
        return false;
    }
    size_t size = 0;
    char *text = (char *)read_whole_file(path, &size);
    if (text == NULL) {
        return errno == ENOENT || FAIL(error, FILE, "cannot read %s: %s", path, strerror(errno));
    }
    List list = {.registry = registry};
    bool prepared = read_list(&list, text, size, path, error) &&
                    prepare_what_is_possible(device, &list, threads, error);
    free(list.constants);
    free(list.dispatches);
    free(text);
    return prepared;
}
