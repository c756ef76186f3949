#include "device/recording.h"

#include "base/json.h"
#include "base/path.h"
#include "device/cases.h"
#include "device/npy.h"
#include "spirv/formats.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

// The second line of the two files that a later recording replaces.
#define MARK "# Written by 'spvgen simulate --record', which replaces it.\n"
#define KEEP_LIST_NAME "used.keep"
#define CONSTANTS_NAME "constants.yaml"

enum { DISK_BLOCK = 4096 }; // files count in these, so that the limit bounds their number too

static const void *take(Str *rest, uint64_t count, size_t size, bool *ok) {
    const char *start = rest->ptr;
    *ok &= count <= rest->len / size;
    *rest = str_skip(*rest, *ok ? count * size : 0);
    return start;
}

bool captured_parse(Str bytes, Captured *captured) {
    bool ok = true;
    const SimCapture *head = take(&bytes, 1, sizeof *head, &ok);
    if (!ok) {
        return false;
    }
    const size_t count = head->dispatch.descriptor_count;
    captured->head = head;
    captured->constants = take(&bytes, head->constant_count, sizeof(SimConstant), &ok);
    const char *code = take(&bytes, head->code_size, 1, &ok);
    const size_t module_size = head->word_count * sizeof(uint32_t);
    const bool has_code = ok && module_size < head->code_size && code[head->code_size - 1] == '\0';
    captured->code = (Spirv){(const void *)code, has_code ? head->word_count : 0};
    captured->entry_point = has_code ? code + module_size : "";
    captured->descriptors = take(&bytes, count, sizeof(SimDescriptor), &ok);
    uint64_t total = 0;
    for (size_t i = 0; ok && head->has_data && i < count; i++) {
        total += captured->descriptors[i].buffer.size;
    }
    captured->data = take(&bytes, total, 1, &ok);
    captured->states = take(&bytes, total, 1, &ok);
    captured->results = head->has_results ? take(&bytes, total, 1, &ok) : NULL;
    return ok;
}

static const SimConstant *find_constant(const Captured *captured, uint32_t id) {
    for (size_t i = 0; i < captured->head->constant_count; i++) {
        if (captured->constants[i].id == id) {
            return &captured->constants[i];
        }
    }
    return NULL;
}

static void add_quoted(Buf *out, const char *text) {
    Buf quoted = {0};
    json_text(&quoted, NULL, text);
    buf_add(out, buf_str(&quoted));
    buf_free(&quoted);
}

static bool write_whole(const char *path, const Str *parts, size_t count, Diags *diags) {
    if (!os_replace_file(path, parts, count)) {
        diag_error(diags, FILE_LOC(path), "cannot write it: %s", os_error_text());
        return false;
    }
    return true;
}

// Shaders and pipelines

typedef struct UsedVariant {
    const char *name;
    StringList pipelines; // as YAML
    Map seen;
} UsedVariant;

bool recording_open(Recording *recording, Diags *diags) {
    static const char *const names[] = {KEEP_LIST_NAME, CONSTANTS_NAME};
    if (!os_make_directories(recording->directory)) {
        diag_error(diags, FILE_LOC(recording->directory), "cannot create the directory: %s",
                   os_error_text());
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = path_join(recording->arena, recording->directory, names[i]);
        OsFileInfo info;
        Str text;
        if (os_file_info(path, &info) &&
            !(os_read_file(recording->arena, path, UINT32_MAX, &text, NULL) &&
              str_find(text, str_trim(STR(MARK))) != STR_NOT_FOUND)) {
            diag_error(diags, FILE_LOC(path),
                       "recording would replace this, which no recording wrote; move it away, or "
                       "record elsewhere");
            return false;
        }
    }
    return true;
}

void recording_add_pipeline(Recording *recording, const char *variant,
                            const spvgen_spec_constant *declared, size_t count,
                            const Captured *pipeline) {
    Arena *arena = recording->arena;
    UsedVariant *used = map_get(&recording->variants, str_from(variant));
    if (!used) {
        used = ARENA_NEW(arena, UsedVariant);
        used->name = variant;
        map_put(arena, &recording->variants, str_from(variant), used);
        VEC_PUSH(arena, &recording->used, used);
    }
    Buf text = {0};
    buf_add_char(&text, '{');
    for (size_t i = 0; i < count; i++) {
        const SimConstant *given = find_constant(pipeline, declared[i].id);
        if (given) {
            buf_printf(&text, "%s%" PRIu32 ": ", text.len > 1 ? ", " : "", given->id);
            print_spec_default(&text, &(spvgen_spec_constant){.scalar = declared[i].scalar,
                                                              .default_bits = given->bits});
        }
    }
    buf_add_char(&text, '}');
    if (!map_get(&used->seen, buf_str(&text))) {
        const char *copy = str_copy(arena, buf_str(&text));
        map_put(arena, &used->seen, str_from(copy), copy);
        VEC_PUSH(arena, &used->pipelines, copy);
        recording->has_news = true;
    }
    buf_free(&text);
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(UsedVariant *const *)a)->name, (*(UsedVariant *const *)b)->name);
}

bool recording_flush(Recording *recording, Diags *diags) {
    if (!recording->has_news) {
        return true;
    }
    recording->has_news = false;
    const size_t count = recording->used.count;
    if (count > 1) {
        qsort(recording->used.items, count, sizeof(UsedVariant *), by_name);
    }
    Buf names = {0};
    Buf constants = {0};
    buf_add_text(&names, "# spvgen keep-list 1\n" MARK);
    buf_printf(&constants, "spvgen_constants: 1\n" MARK "constants:%s\n", count ? "" : " {}");
    for (size_t i = 0; i < count; i++) {
        const UsedVariant *used = recording->used.items[i];
        buf_printf(&names, "%s\n", used->name);
        buf_add_text(&constants, "  ");
        add_quoted(&constants, used->name);
        buf_add_text(&constants, ":\n");
        for (size_t k = 0; k < used->pipelines.count; k++) {
            buf_printf(&constants, "    - %s\n", used->pipelines.items[k]);
        }
    }
    Arena arena = {0};
    const Str texts[] = {buf_finish(&names, &arena), buf_finish(&constants, &arena)};
    const bool ok =
        write_whole(path_join(&arena, recording->directory, KEEP_LIST_NAME), texts, 1, diags) &&
        write_whole(path_join(&arena, recording->directory, CONSTANTS_NAME), texts + 1, 1, diags);
    arena_free(&arena);
    return ok;
}

// A dispatch as a case

typedef struct DataFile {
    const char *name;
    Str parts[2];
} DataFile;

// The memory of one binding.
typedef struct Bound {
    const char *name;
    SimBuffer buffer;
    size_t at;     // in the captured data
    bool is_exact; // its value alone gives it this size
} Bound;

typedef struct Writer {
    Arena arena;
    const Captured *captured;
    const char *stem; // of every file's name
    Buf values, expect, unwritten, places;
    VEC(DataFile) files;
    VEC(Bound) bound;
    const char *obstacle;
} Writer;

// Whatever a shader is called, its files lie in the directory and need no quotes.
static const char *plain_name(Arena *arena, const char *name) {
    enum { MAX_LENGTH = 80 };
    char *plain = str_format(arena, "%.*s", MAX_LENGTH, name);
    for (char *at = plain; *at; at++) {
        *at = isalnum((unsigned char)*at) ? *at : '_';
    }
    return plain;
}

static Array flat_array(spvgen_scalar scalar, const void *bytes, size_t size) {
    const size_t count = elements_in(size, scalar);
    return (Array){scalar, {1, {count}}, count, (unsigned char *)bytes, false, false};
}

// With `is_raw`, the key has the array's type, so that its bytes go to the shader as they are.
static void add_key(Buf *out, const char *name, const Array *array, bool is_raw) {
    buf_printf(out, "      %s%s%s: ", name, is_raw ? ":" : "",
               is_raw ? spvgen_scalar_name(array->scalar) : "");
}

static void add_file(Writer *writer, Buf *out, const char *name, Array array, bool is_raw) {
    Buf header = {0};
    npy_print_header(&header, &array);
    const DataFile file = {
        str_format(&writer->arena, "%s.%zu-%s.npy", writer->stem, writer->files.count + 1,
                   plain_name(&writer->arena, name)),
        {buf_finish(&header, &writer->arena), {(const char *)array.data, array_bytes(&array)}}};
    VEC_PUSH(&writer->arena, &writer->files, file);
    add_key(out, name, &array, is_raw);
    buf_printf(out, "%s\n", file.name);
}

static void add_numbers(Writer *writer, Buf *out, const char *name, Array array, bool is_raw) {
    enum { MAX_TYPED_OUT = 16 };
    if (array.count > MAX_TYPED_OUT) {
        add_file(writer, out, name, array, is_raw);
        return;
    }
    add_key(out, name, &array, is_raw);
    buf_add_text(out, array.count > 1 ? "[" : "");
    for (size_t i = 0; i < array.count; i++) {
        buf_printf(out, "%s%s", i ? ", " : "",
                   number_text(&writer->arena, array.scalar, array_get(&array, i)));
    }
    buf_add_text(out, array.count > 1 ? "]\n" : "\n");
}

static bool is_plain(spvgen_scalar scalar) {
    return spvgen_scalar_size(scalar) > 0 && scalar != SPVGEN_SCALAR_BOOL &&
           !scalar_is_beyond_numpy(scalar);
}

// The first `size` bytes, with zeros where there are too few.
static const unsigned char *padded(Writer *writer, const unsigned char *bytes, size_t available,
                                   size_t size) {
    return available >= size ? bytes : memcpy(arena_alloc(&writer->arena, size), bytes, available);
}

static void add_member(Writer *writer, const Input *input, const unsigned char *block,
                       size_t available) {
    const spvgen_member *member = input->member;
    const size_t numbers = (size_t)member->components * member->columns *
                           (member->array_count ? member->array_count : 1);
    const bool is_dense = is_plain(member->scalar) && !member->row_major &&
                          numbers * spvgen_scalar_size(member->scalar) == member->size;
    const spvgen_scalar scalar = is_dense                ? member->scalar
                                 : member->size % 4 == 0 ? SPVGEN_SCALAR_UINT32
                                                         : SPVGEN_SCALAR_UINT8;
    block = padded(writer, block, available, (size_t)member->offset + member->size);
    add_numbers(writer, &writer->values, input->name,
                flat_array(scalar, block + member->offset, member->size), !is_dense);
}

static void add_constant(Writer *writer, const Input *input) {
    const SimConstant *given = find_constant(writer->captured, input->constant->id);
    const spvgen_scalar scalar = input->constant->scalar;
    if (given && scalar == SPVGEN_SCALAR_BOOL) {
        buf_printf(&writer->values, "      %s: %s\n", input->name, given->bits ? "true" : "false");
    } else if (given) {
        add_numbers(writer, &writer->values, input->name,
                    flat_array(is_plain(scalar) ? scalar : scalar_as_bits(scalar), &given->bits,
                               spvgen_scalar_size(scalar)),
                    !is_plain(scalar));
    }
}

// An empty one if the program bound nothing there.
static SimDescriptor find_descriptor(const Captured *captured, const spvgen_binding *binding,
                                     size_t *at) {
    *at = 0;
    for (size_t i = 0; i < captured->head->dispatch.descriptor_count; i++) {
        const SimDescriptor *descriptor = &captured->descriptors[i];
        if (descriptor->set == binding->set && descriptor->binding == binding->binding) {
            return *descriptor;
        }
        *at += descriptor->buffer.size;
    }
    return (SimDescriptor){0};
}

static void add_content(Writer *writer, const Input *input, Array array, size_t at, bool is_typed) {
    add_file(writer, &writer->values, input->name, array, true);
    if (writer->captured->results && is_typed && (input->binding->access & SPVGEN_ACCESS_WRITE)) {
        Diags ignored = {0};
        array.data = (unsigned char *)writer->captured->results + at;
        if (reference_check_finite(&array, "", &ignored)) {
            add_file(writer, &writer->expect, input->name, array, false);
        }
        diags_free(&ignored);
    }
}

static void add_buffer(Writer *writer, const Input *input, Bound *bound) {
    const Declaration *declaration = input->declarations.items;
    const spvgen_binding *binding = &declaration->binding;
    const size_t size = bound->buffer.size;
    const size_t unit = binding->stride && !binding->min_size ? binding->stride : 1;
    const size_t least =
        input->binding->min_size > 0 && input->binding->min_size != SPVGEN_UNKNOWN_SIZE
            ? input->binding->min_size
            : unit;
    const size_t kept = size > least ? size : least;
    const bool is_typed = !declaration_has_members(declaration) && is_plain(binding->scalar) &&
                          kept == size && size % spvgen_scalar_size(binding->scalar) == 0;
    bound->is_exact = kept == size && size % unit == 0;
    add_content(writer, input,
                flat_array(is_typed ? binding->scalar : SPVGEN_SCALAR_UINT8,
                           padded(writer, writer->captured->data + bound->at, size, kept), kept),
                bound->at, is_typed);
}

static void add_image(Writer *writer, const Input *input, const SimView *view, const Bound *bound) {
    const spvgen_binding *binding = input->binding;
    const SimImage *image = &view->image;
    const ImageFormat *format = spvk_format_from_vulkan(image->format);
    const bool is_3d = binding->image_dimension == SPVGEN_IMAGE_3D;
    bool is_simple = bound->buffer.size > 0 && binding->type <= SPVGEN_BINDING_STORAGE_IMAGE &&
                     !binding->image_arrayed &&
                     (is_3d || binding->image_dimension == SPVGEN_IMAGE_2D) && image->levels == 1 &&
                     image->layers == 1 && format && format->stored_as != SPVGEN_SCALAR_NONE;
    for (uint32_t i = 0; i < 4; i++) {
        enum { SWIZZLE_RED = 3 };
        is_simple &= view->swizzle[i] == 0 || view->swizzle[i] == SWIZZLE_RED + i;
    }
    if (!is_simple) {
        writer->obstacle = "an image that is not bound, or not plain 2D or 3D with one level";
        return;
    }
    Array array =
        flat_array(format->stored_as, writer->captured->data + bound->at, bound->buffer.size);
    array.shape.rank = 0;
    for (size_t axis = is_3d ? 3 : 2; axis-- > 0;) {
        array.shape.sizes[array.shape.rank++] = image->extent[axis];
    }
    array.shape.sizes[array.shape.rank++] = format->channels;
    add_content(writer, input, array, bound->at, true);
}

static void add_sampler(Writer *writer, const Input *input, const SimSampler *sampler) {
    static const char *const modes[] = {"repeat", "mirror", "edge", "zero"}; // in Vulkan's order
    enum { BORDER = 3, LAST_TRANSPARENT_BLACK = 1 };
    const uint32_t mode = sampler->address_modes[0];
    if (mode > BORDER || mode != sampler->address_modes[1] || sampler->unnormalised ||
        (mode == BORDER && sampler->border_color > LAST_TRANSPARENT_BLACK)) {
        writer->obstacle = "a sampler other than those of 'spvgen run'";
        return;
    }
    buf_printf(&writer->values, "      %s: [%s, %s]\n", input->name,
               sampler->mag_filter ? "linear" : "nearest", modes[mode]);
}

static void add_input(Writer *writer, const Input *input) {
    const Captured *captured = writer->captured;
    if (input->kind == INPUT_CONSTANT) {
        add_constant(writer, input);
        return;
    }
    if (input->kind == INPUT_PUSH_CONSTANT) {
        add_member(writer, input, captured->head->push_constants, SIM_PUSH_CONSTANT_SIZE);
        return;
    }
    const spvgen_binding *binding = input->binding;
    Bound bound = {binding->name, .is_exact = true};
    const SimDescriptor descriptor = find_descriptor(captured, binding, &bound.at);
    bound.buffer = descriptor.buffer;
    if (binding->count != 1) {
        writer->obstacle = "an array of descriptors";
    } else if (input->kind == INPUT_SAMPLER) {
        add_sampler(writer, input, &descriptor.sampler);
    } else if (input->kind == INPUT_IMAGE) {
        add_image(writer, input, &descriptor.view, &bound);
    } else if (input->kind == INPUT_BUFFER) {
        add_buffer(writer, input, &bound);
    } else {
        add_member(writer, input, captured->data + bound.at, bound.buffer.size);
        bound.is_exact = bound.buffer.size >= binding->min_size;
        bound.buffer.size = bound.is_exact ? binding->min_size : bound.buffer.size;
    }
    const size_t count = writer->bound.count;
    if (input->kind != INPUT_SAMPLER &&
        (count == 0 || writer->bound.items[count - 1].name != bound.name)) {
        VEC_PUSH(&writer->arena, &writer->bound, bound);
    }
}

static void add_unwritten(Writer *writer, const Bound *bound) {
    const unsigned char *is_written = writer->captured->states + bound->at;
    VEC(uint32_t) edges = {0};
    for (uint32_t at = 0; at <= bound->buffer.size; at++) {
        const bool is_in_a_gap = edges.count % 2 == 1;
        if (is_in_a_gap == (at == bound->buffer.size || is_written[at])) {
            VEC_PUSH(&writer->arena, &edges, at);
        }
    }
    if (edges.count > 0) {
        add_numbers(writer, &writer->unwritten, bound->name,
                    flat_array(SPVGEN_SCALAR_UINT32, edges.items, edges.count * sizeof(uint32_t)),
                    false);
    }
}

static int by_place(const void *first, const void *second) {
    const SimBuffer *a = &((const Bound *)first)->buffer;
    const SimBuffer *b = &((const Bound *)second)->buffer;
    if (a->memory != b->memory) {
        return (uintptr_t)a->memory < (uintptr_t)b->memory ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

// Each run of bindings that overlap gets the next part of the case's one memory.
static void add_places(Writer *writer) {
    enum { ALIGNMENT = 16 };
    Bound *all = writer->bound.items;
    const size_t count = writer->bound.count;
    if (count > 1) {
        qsort(all, count, sizeof *all, by_place);
    }
    uint64_t base = 0;
    for (size_t first = 0, next = 0; first < count; first = next) {
        const SimBuffer start = all[first].buffer;
        uint64_t end = start.offset + start.size;
        for (next++; next < count && all[next].buffer.memory == start.memory &&
                     all[next].buffer.offset < end;
             next++) {
            const uint64_t own_end = all[next].buffer.offset + all[next].buffer.size;
            end = own_end > end ? own_end : end;
        }
        if (next == first + 1 && all[first].is_exact) {
            continue;
        }
        for (size_t i = first; i < next; i++) {
            const uint64_t from = base + all[i].buffer.offset - start.offset;
            buf_printf(&writer->places, "      %s: [%" PRIu64 ", %" PRIu64 "]\n", all[i].name, from,
                       from + all[i].buffer.size);
        }
        base += (end - start.offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
}

static void add_section(Buf *out, const char *key, Buf *lines) {
    if (lines->len > 0) {
        buf_printf(out, "    %s:\n%.*s", key, STR_ARG(buf_str(lines)));
    }
    buf_free(lines);
}

static Str case_text(Writer *writer, const Kernel *kernel) {
    const SimCapture *head = writer->captured->head;
    const SimDispatch *dispatch = &head->dispatch;
    for (size_t i = 0; i < kernel->inputs.count; i++) {
        add_input(writer, &kernel->inputs.items[i]);
    }
    for (size_t i = 0; i < writer->bound.count; i++) {
        add_unwritten(writer, &writer->bound.items[i]);
    }
    add_places(writer);
    Buf text = {0};
    buf_add_text(&text, "spvgen_cases: 1\ncases:\n  recorded:\n    variants: ");
    add_quoted(&text, kernel->shader->variant->name);
    buf_printf(&text,
               "\n    groups: [%" PRIu32 ", %" PRIu32 ", %" PRIu32 "]\n    subgroup_size: %" PRIu32
               "\n",
               dispatch->groups[0], dispatch->groups[1], dispatch->groups[2], head->subgroup_size);
    buf_add_text(&text, dispatch->strict_races ? "    strict_races: true\n" : "");
    const bool has[ROBUST_FEATURES] = {[ROBUST_READS] = dispatch->loose_reads,
                                       [ROBUST_BUFFERS] = dispatch->robust_buffers,
                                       [ROBUST_IMAGES] = dispatch->robust_images};
    Buf robustness = {0};
    for (size_t i = 0; i < ROBUST_FEATURES; i++) {
        if (has[i]) {
            buf_printf(&robustness, "      - %s\n", robust_feature_names[i]);
        }
    }
    add_section(&text, "robustness", &robustness);
    add_section(&text, "values", &writer->values);
    add_section(&text, "unwritten", &writer->unwritten);
    add_section(&text, "places", &writer->places);
    add_section(&text, "expect", &writer->expect);
    return buf_finish(&text, &writer->arena);
}

// A number that no file in the directory has, so that nothing of an earlier recording is lost.
static const char *choose_stem(Recording *recording, Arena *arena, const char *variant) {
    OsEntries entries = {0};
    (void)os_list_directory(arena, recording->directory, &entries);
    unsigned long long last = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        const unsigned long long number =
            isdigit((unsigned char)*name) ? strtoull(name, NULL, 10) : 0;
        last = number > last && number < UINT32_MAX ? number : last;
    }
    return str_format(arena, "%04llu-%s", last + 1, plain_name(arena, variant));
}

// The file of cases is the last, so that it never names data that is not there.
static const char *write_files(Recording *recording, const Writer *writer, Diags *diags) {
    uint64_t size = 0;
    for (size_t i = 0; i < writer->files.count; i++) {
        const Str *parts = writer->files.items[i].parts;
        size += (parts[0].len + parts[1].len + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
    }
    if (size > recording->room) {
        recording->too_large++;
        return NULL;
    }
    recording->room -= size;
    const char *path = NULL;
    for (size_t i = 0; i < writer->files.count; i++) {
        path = path_join(recording->arena, recording->directory, writer->files.items[i].name);
        if (!write_whole(path, writer->files.items[i].parts, 2, diags)) {
            return NULL;
        }
    }
    recording->case_count++;
    return path;
}

const char *recording_add_dispatch(Recording *recording, const Kernel *kernel,
                                   const Captured *dispatch, const char **obstacle, Diags *diags) {
    const uint32_t *first = dispatch->head->dispatch.first_group;
    *obstacle = dispatch->head->follows_addresses  ? "buffer addresses"
                : (first[0] | first[1] | first[2]) ? "a first workgroup other than 0"
                                                   : NULL;
    if (*obstacle || !dispatch->head->has_data) {
        recording->too_large += !*obstacle;
        return NULL;
    }
    Writer writer = {.captured = dispatch};
    writer.stem = choose_stem(recording, &writer.arena, kernel->shader->variant->name);
    const DataFile cases = {str_format(&writer.arena, "%s" CASES_EXTENSION, writer.stem),
                            {case_text(&writer, kernel), STR("")}};
    VEC_PUSH(&writer.arena, &writer.files, cases);
    *obstacle = writer.obstacle;
    const char *path = *obstacle ? NULL : write_files(recording, &writer, diags);
    arena_free(&writer.arena);
    return path;
}
