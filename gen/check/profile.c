#include "check/profile.h"

#include "base/path.h"
#include "language/datum.h"
#include "source/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const fault_pattern_names[FAULT_PATTERN_COUNT] = {
    [FAULT_SPECIALISED_UNIFORM_INDEX] = "uniform-vector-indexed-by-constant"};

// Every profile whose deviceName holds `device` has the fault. That includes a profile made with
// Mesa's driver, since the phones that it stands for have the vendor's.
static const struct {
    const char *device;
    DriverFault fault;
} known_faults[] = {
    {"Adreno (TM) 740",
     {FAULT_SPECIALISED_UNIFORM_INDEX, "can crash Qualcomm's compiler for the Adreno 740",
      "https://github.com/pytorch/executorch/pull/18454 and "
      "https://github.com/pytorch/executorch/pull/19989"}},
};

// Facts: a profile while it is put together. Each is a word of spvk_profile_read(). One that is
// stated to be 0 differs from one that is left out, which Vulkan's minimum then supplies.

typedef struct Fact {
    const char *name;
    uint32_t value;
} Fact;

typedef struct Facts {
    Arena *arena;
    VEC(Fact *) list;
    Map by_name;
    const char *device_name;
    DriverFaults faults;
} Facts;

typedef enum Merge { MERGE_BETTER, MERGE_WORSE, MERGE_LATER } Merge;

static uint32_t fact_value(const Facts *facts, const char *name) {
    const Fact *fact = map_get(&facts->by_name, str_from(name));
    return fact ? fact->value : 0;
}

static void state(Facts *facts, const char *name, uint32_t value, Merge merge) {
    Fact *fact = map_get(&facts->by_name, str_from(name));
    if (!fact) {
        fact = arena_copy(facts->arena, &(Fact){name, value}, sizeof *fact);
        map_put(facts->arena, &facts->by_name, str_from(name), fact);
        VEC_PUSH(facts->arena, &facts->list, fact);
    }
    const bool is_better = (value > fact->value) != str_starts_with(str_from(name), "min");
    if (merge == MERGE_LATER || is_better == (merge == MERGE_BETTER)) {
        fact->value = value;
    }
}

static void add_fault(Facts *facts, DriverFault fault) {
    for (size_t i = 0; i < facts->faults.count; i++) {
        if (facts->faults.items[i].pattern == fault.pattern) {
            facts->faults.items[i] = fault;
            return;
        }
    }
    VEC_PUSH(facts->arena, &facts->faults, fault);
}

static void state_all(Facts *facts, const Facts *more, Merge merge) {
    for (size_t i = 0; i < more->list.count; i++) {
        state(facts, more->list.items[i]->name, more->list.items[i]->value, merge);
    }
    for (size_t i = 0; i < more->faults.count; i++) {
        add_fault(facts, more->faults.items[i]);
    }
    facts->device_name = more->device_name ? more->device_name : facts->device_name;
}

// What holds whichever of the two a device has.
static Facts common_facts(const Facts *one, const Facts *other) {
    Facts common = {.arena = one->arena};
    for (size_t i = 0; i < one->list.count; i++) {
        const char *name = one->list.items[i]->name;
        if (map_get(&other->by_name, str_from(name))) {
            state(&common, name, fact_value(one, name), MERGE_WORSE);
            state(&common, name, fact_value(other, name), MERGE_WORSE);
        }
    }
    return common;
}

// Built-in profiles

const BuiltInProfile *profile_find_built_in(const char *name) {
    for (const BuiltInProfile *row = built_in_profiles; row->name; row++) {
        if (strcmp(row->name, name) == 0 ||
            (row->published_name && strcmp(row->published_name, name) == 0)) {
            return row;
        }
    }
    return NULL;
}

static Facts built_in_facts(Arena *arena, const BuiltInProfile *row) {
    Facts facts = row->like ? built_in_facts(arena, profile_find_built_in(row->like))
                            : (Facts){.arena = arena};
    for (const char *const *line = row->words; *line; line++) {
        for (const char *at = *line; *at; at += strspn(at, " ")) {
            const Str name = {at, strcspn(at, "= ")};
            state(&facts, str_copy(arena, name),
                  at[name.len] == '=' ? (uint32_t)strtoul(at + name.len + 1, NULL, 10) : 1,
                  MERGE_LATER);
            at += strcspn(at, " ");
        }
    }
    facts.device_name = row->device_name;
    return facts;
}

// A later version than the table knows promises at least what the last one there does.
static Facts minimum_facts(Arena *arena, uint32_t minor) {
    const BuiltInProfile *row =
        profile_find_built_in(str_format(arena, "vulkan-1.%" PRIu32, minor));
    return row ? built_in_facts(arena, row) : minimum_facts(arena, minor - 1);
}

// Files

enum { MAX_INHERITANCE = 32, MAX_BLOCKS_USED = 256, MAX_MINOR = 99 };

// A value of the file, and the keys that lead to it.
typedef struct Place {
    const Datum *value; // NULL if it is absent
    const char *key;
    const struct Place *outer;
} Place;

typedef struct Reader {
    Arena *arena;
    Diags *diags;
    SourceStore *store;
    const char *path;
    Str text;
    Place blocks, profiles;
    Map blocks_read; // to their Facts
    size_t blocks_used;
    Diag *error; // only the first is reported
} Reader;

// The JSON reader keeps no lines, so this looks for each key after the one that holds it.
static size_t find_key(const Reader *reader, const Place *place) {
    if (!place || !place->key) {
        return 0;
    }
    const size_t outer = find_key(reader, place->outer);
    const Str quoted = str_from(str_format(reader->arena, "\"%s\"", place->key));
    for (size_t at = outer + 1; at < reader->text.len; at += quoted.len) {
        const size_t found = str_find(str_skip(reader->text, at), quoted);
        if (found == STR_NOT_FOUND) {
            break;
        }
        at += found;
        const char *after = reader->text.ptr + at + quoted.len;
        if (after[strspn(after, " \t\n")] == ':') {
            return at;
        }
    }
    return outer;
}

PRINTF_LIKE(3, 4) static void refuse(Reader *reader, const Place *place, const char *format, ...) {
    if (!reader->error) {
        va_list arguments;
        va_start(arguments, format);
        const Loc loc = source_locate(reader->path, reader->text, find_key(reader, place));
        reader->error = diag_verror(reader->diags, loc, format, arguments);
        va_end(arguments);
    }
}

static void refuse_value(Reader *reader, const Place *place, const char *expected) {
    Buf json = {0};
    datum_print_json(&json, place->value);
    refuse(reader, place, "'%.80s' must be %s, but is %.60s", place->key, expected,
           buf_finish(&json, reader->arena).ptr);
}

static Place member(const Place *object, const char *key) {
    return (Place){object->value ? datum_member(object->value, key) : NULL, key, object};
}

// For loops, which then do nothing for a value that is absent or of another kind.
static size_t count_of(Reader *reader, const Place *place, DatumKind kind) {
    if (place->value && place->value->kind != kind) {
        refuse_value(reader, place, kind == DATUM_DICT ? "an object" : "a list");
    }
    return reader->error || !place->value ? 0
                                          : place->value->list.count / (kind == DATUM_DICT ? 2 : 1);
}

static Place member_at(const Place *object, size_t index) {
    const Datum *entry = &object->value->list.items[2 * index];
    return (Place){entry + 1, entry->string.ptr, object};
}

static Place item_at(const Place *list, size_t index) {
    return (Place){&list->value->list.items[index], list->key, list->outer};
}

static const char *read_text(Reader *reader, const Place *place) {
    if (!place->value) {
        refuse(reader, place, "'%.80s' needs \"%s\"", place->outer->key, place->key);
    } else if (place->value->kind != DATUM_STRING) {
        refuse_value(reader, place, "text");
    }
    return reader->error ? "" : place->value->string.ptr;
}

// Some tools write a switch as 0 or 1, and a number of 64 bits as text.
static uint32_t read_number(Reader *reader, const Place *place, bool is_switch) {
    const Datum *value = place->value;
    if (value->kind == DATUM_BOOL && is_switch) {
        return value->boolean;
    }
    if (value->kind == DATUM_INT && value->integer >= 0 && (!is_switch || value->integer <= 1)) {
        return value->integer < UINT32_MAX ? (uint32_t)value->integer : UINT32_MAX;
    }
    if (value->kind == DATUM_STRING && !is_switch && value->string.len > 0) {
        char *end = NULL;
        const unsigned long long number = strtoull(value->string.ptr, &end, 0);
        if (!*end && number <= UINT32_MAX) {
            return (uint32_t)number;
        }
    }
    refuse_value(reader, place,
                 is_switch ? "true or false" : "a whole number that is not negative");
    return 0;
}

// The name that the tables give a member of a structure, or NULL. See Feature.name.
static const char *feature_name(Reader *reader, const char *structure, const char *name) {
    const char *vendor = structure + strlen(structure);
    while (vendor > structure && vendor[-1] >= 'A' && vendor[-1] <= 'Z') {
        vendor--;
    }
    FeatureId id = spvk_find_feature(str_format(reader->arena, "%s%s", name, vendor));
    id = id != NO_FEATURE ? id : spvk_find_feature(name);
    return id != NO_FEATURE ? spvk_features[id].name : NULL;
}

static void read_feature(Reader *reader, const Place *feature, Facts *facts) {
    const uint32_t has = read_number(reader, feature, true);
    const char *name = feature_name(reader, feature->outer->key, feature->key);
    if (name) {
        state(facts, name, has, MERGE_BETTER);
    }
    if (has && strcmp(feature->key, "shaderStorageImageExtendedFormats") == 0) {
        for (size_t i = 0; i < IMAGE_FORMAT_COUNT; i++) {
            if (spvgen_scalar_size(spvk_image_formats[i].sampled_as) < 8) {
                state(facts, str_format(reader->arena, "image:%s", spvk_image_formats[i].name), 1,
                      MERGE_BETTER);
            }
        }
    }
}

// Whether a list of flags has one that is spelt, in any case, as `name` and then _BIT or nothing.
static bool has_flag(Reader *reader, const Place *flags, const char *name) {
    bool has = false;
    for (size_t i = 0; i < count_of(reader, flags, DATUM_LIST); i++) {
        const Place item = item_at(flags, i);
        const char *flag = read_text(reader, &item);
        size_t at = 0;
        while (name[at] && (flag[at] | 0x20) == (name[at] | 0x20)) {
            at++;
        }
        has |= !name[at] && (!flag[at] || strncmp(flag + at, "_BIT", 4) == 0);
    }
    return has;
}

static void read_stages(Reader *reader, const Place *flags, const char *prefix, Facts *facts) {
    for (spvgen_stage stage = SPVGEN_STAGE_COMPUTE; stage < SPVGEN_STAGE_COUNT; stage++) {
        const char *name = spvgen_stage_name(stage);
        const bool draws = stage >= SPVGEN_STAGE_VERTEX && stage <= SPVGEN_STAGE_FRAGMENT;
        if (has_flag(reader, flags, "vk_shader_stage_all") ||
            (draws && has_flag(reader, flags, "vk_shader_stage_all_graphics")) ||
            has_flag(reader, flags,
                     str_format(reader->arena, "vk_shader_stage_%s",
                                stage == SPVGEN_STAGE_RAY_GENERATION ? "raygen" : name))) {
            state(facts, str_format(reader->arena, "%s:%s", prefix, name), 1, MERGE_BETTER);
        }
    }
}

static void read_operations(Reader *reader, const Place *flags, Facts *facts) {
    const char *name = NULL;
    for (unsigned bit = 0; (name = spvk_subgroup_operation_name(bit)); bit++) {
        const bool has =
            has_flag(reader, flags, str_format(reader->arena, "vk_subgroup_feature_%s", name));
        state(facts, str_format(reader->arena, "subgroup:%s", name), has, MERGE_BETTER);
    }
}

static void read_axes(Reader *reader, const Place *property, Facts *facts) {
    if (count_of(reader, property, DATUM_LIST) != 3) {
        refuse_value(reader, property, "a list of three numbers");
    }
    for (size_t axis = 0; axis < 3 && !reader->error; axis++) {
        const Place item = item_at(property, axis);
        state(facts, str_format(reader->arena, "%s.%c", property->key, "xyz"[axis]),
              read_number(reader, &item, false), MERGE_BETTER);
    }
}

static void read_property(Reader *reader, const Place *property, Facts *facts) {
    const Str key = str_from(property->key);
    const bool of_subgroups =
        str_is(str_from(property->outer->key), "VkPhysicalDeviceSubgroupProperties");
    const char *feature = feature_name(
        reader, property->outer->key,
        str_is(key, "subgroupQuadOperationsInAllStages") ? "quadOperationsInAllStages" : key.ptr);
    if (str_is(key, "limits")) {
        for (size_t i = 0; i < count_of(reader, property, DATUM_DICT); i++) {
            const Place limit = member_at(property, i);
            read_property(reader, &limit, facts);
        }
    } else if (str_is(key, "deviceName")) {
        facts->device_name = read_text(reader, property);
    } else if (str_is(key, of_subgroups ? "supportedOperations" : "subgroupSupportedOperations")) {
        read_operations(reader, property, facts);
    } else if (str_is(key, of_subgroups ? "supportedStages" : "subgroupSupportedStages")) {
        read_stages(reader, property, "subgroups-in", facts);
    } else if (str_is(key, "requiredSubgroupSizeStages")) {
        read_stages(reader, property, "sized-subgroups-in", facts);
    } else if (str_is(key, "maxComputeWorkGroupSize") || str_is(key, "maxComputeWorkGroupCount")) {
        read_axes(reader, property, facts);
    } else if (feature) {
        state(facts, feature, read_number(reader, property, true), MERGE_BETTER);
    } else if (spvk_profile_number(&(DeviceProfile){0}, key.ptr)) {
        state(facts, key.ptr, read_number(reader, property, str_ends_with(key, "Accelerated")),
              MERGE_BETTER);
    }
}

// As Vulkan names it: "VK_FORMAT_R16G16_SFLOAT".
static const char *vulkan_format_name(Arena *arena, const ImageFormat *format) {
    const Str name = str_from(format->name);
    const char *kind = str_ends_with(name, "f")        ? "SFLOAT"
                       : str_ends_with(name, "ui")     ? "UINT"
                       : str_ends_with(name, "i")      ? "SINT"
                       : str_ends_with(name, "_snorm") ? "SNORM"
                                                       : "UNORM";
    if (format->stored_as == SPVGEN_SCALAR_NONE) {
        return format->channels == 3 ? "VK_FORMAT_B10G11R11_UFLOAT_PACK32"
                                     : str_format(arena, "VK_FORMAT_A2B10G10R10_%s_PACK32", kind);
    }
    const char *channels = "";
    for (uint32_t i = 0; i < format->channels; i++) {
        channels = str_format(arena, "%s%c%" PRIu32, channels, "RGBA"[i],
                              8 * format -> texel_size / format -> channels);
    }
    return str_format(arena, "VK_FORMAT_%s_%s", channels, kind);
}

static void read_formats(Reader *reader, const Place *formats, Facts *facts) {
    static const struct {
        const char *word, *key, *flag;
    } uses[] = {{"image", "optimalTilingFeatures", "storage_image"},
                {"texels", "bufferFeatures", "storage_texel_buffer"}};
    Arena *arena = reader->arena;
    for (size_t i = 0; i < IMAGE_FORMAT_COUNT && count_of(reader, formats, DATUM_DICT) > 0; i++) {
        const Place format = member(formats, vulkan_format_name(arena, &spvk_image_formats[i]));
        for (size_t k = 0; k < COUNT_OF(uses) * count_of(reader, &format, DATUM_DICT); k++) {
            const size_t use = k % COUNT_OF(uses);
            const Place structure = member_at(&format, k / COUNT_OF(uses));
            const Place flags = member(&structure, uses[use].key);
            (void)count_of(reader, &structure, DATUM_DICT);
            if (has_flag(reader, &flags,
                         str_format(arena, "vk_format_feature_%s", uses[use].flag)) ||
                has_flag(reader, &flags,
                         str_format(arena, "vk_format_feature_2_%s", uses[use].flag))) {
                state(facts, str_format(arena, "%s:%s", uses[use].word, spvk_image_formats[i].name),
                      1, MERGE_BETTER);
            }
        }
    }
}

static void read_structures(Reader *reader, const Place *structures, Facts *facts,
                            void (*read)(Reader *, const Place *, Facts *)) {
    for (size_t i = 0; i < count_of(reader, structures, DATUM_DICT); i++) {
        const Place structure = member_at(structures, i);
        for (size_t k = 0; k < count_of(reader, &structure, DATUM_DICT); k++) {
            const Place field = member_at(&structure, k);
            read(reader, &field, facts);
        }
    }
}

static Facts read_block(Reader *reader, const Place *name) {
    Facts facts = {.arena = reader->arena};
    const Place block = member(&reader->blocks, read_text(reader, name));
    if (!block.value) {
        refuse(reader, name, "the file has no block of capabilities named '%.80s'", block.key);
    } else if (++reader->blocks_used > MAX_BLOCKS_USED) {
        refuse(reader, name, "the profile exceeds the limit of %d blocks", MAX_BLOCKS_USED);
    }
    const Facts *known = map_get(&reader->blocks_read, str_from(block.key));
    if (known || count_of(reader, &block, DATUM_DICT) == 0) {
        return known ? *known : facts;
    }
    const Place extensions = member(&block, "extensions");
    for (size_t i = 0; i < count_of(reader, &extensions, DATUM_DICT); i++) {
        const Place extension = member_at(&extensions, i);
        const Str word = str_from(extension.key);
        if (!str_starts_with(word, "VK_") || !str_is_identifier(word)) {
            refuse(reader, &extension, "'%.80s' is no name of an extension", word.ptr);
        }
        state(&facts, word.ptr, read_number(reader, &extension, false) > 0, MERGE_BETTER);
    }
    const Place features = member(&block, "features");
    const Place properties = member(&block, "properties");
    const Place formats = member(&block, "formats");
    read_structures(reader, &features, &facts, read_feature);
    read_structures(reader, &properties, &facts, read_property);
    read_formats(reader, &formats, &facts);
    map_put(reader->arena, &reader->blocks_read, str_from(block.key),
            arena_copy(reader->arena, &facts, sizeof facts));
    return facts;
}

// A list among the blocks means "one of these".
static Facts read_blocks(Reader *reader, const Place *names) {
    Facts facts = {.arena = reader->arena};
    for (size_t i = 0; i < count_of(reader, names, DATUM_LIST); i++) {
        const Place item = item_at(names, i);
        const bool is_choice = item.value->kind == DATUM_LIST;
        Facts sure = is_choice ? (Facts){.arena = reader->arena} : read_block(reader, &item);
        for (size_t k = 0; is_choice && k < count_of(reader, &item, DATUM_LIST); k++) {
            const Place name = item_at(&item, k);
            const Facts choice = read_block(reader, &name);
            sure = common_facts(k == 0 ? &choice : &sure, &choice);
        }
        state_all(&facts, &sure, MERGE_BETTER);
    }
    return facts;
}

static void read_faults(Reader *reader, const Place *faults, Facts *facts) {
    for (size_t i = 0; i < count_of(reader, faults, DATUM_LIST); i++) {
        const Place fault = item_at(faults, i);
        const Place pattern = member(&fault, "pattern");
        const Place effect = member(&fault, "effect");
        const Place source = member(&fault, "source");
        const char *name = read_text(reader, &pattern);
        size_t index = 0;
        while (index < FAULT_PATTERN_COUNT && strcmp(fault_pattern_names[index], name) != 0) {
            index++;
        }
        if (index == FAULT_PATTERN_COUNT) {
            refuse(reader, &pattern, "spvgen cannot look for the pattern '%.80s'; it knows '%s'",
                   name, fault_pattern_names[0]);
        }
        add_fault(facts, (DriverFault){(FaultPattern)index, read_text(reader, &effect),
                                       read_text(reader, &source)});
    }
}

static uint32_t read_minor_version(Reader *reader, const Place *version) {
    const char *text = read_text(reader, version);
    char *end = NULL;
    const bool is_one = text[0] == '1' && text[1] == '.' && text[2] >= '0' && text[2] <= '9';
    const unsigned long minor = is_one ? strtoul(text + 2, &end, 10) : MAX_MINOR + 1;
    if (!reader->error && (minor > MAX_MINOR || (*end != '.' && *end != '\0'))) {
        refuse_value(reader, version, "a version of Vulkan such as \"1.3.204\"");
    }
    return reader->error ? 0 : (uint32_t)minor;
}

static bool read_file(Reader *reader, const char *wanted, unsigned depth, Facts *facts);
static Facts read_profile(Reader *reader, const Place *profile, unsigned depth);

// From the same file, or from one of the profile's name beside it, as Khronos keeps them, or else
// built in.
static Facts read_parent(Reader *reader, const Place *name, unsigned depth) {
    const Place parent = member(&reader->profiles, read_text(reader, name));
    if (parent.value) {
        return read_profile(reader, &parent, depth);
    }
    Arena *arena = reader->arena;
    Facts facts = {.arena = arena};
    const BuiltInProfile *built_in = profile_find_built_in(parent.key);
    Reader beside = {.arena = arena,
                     .diags = reader->diags,
                     .store = reader->store,
                     .path = path_join(arena, path_directory(arena, reader->path),
                                       str_format(arena, "%s.json", parent.key)),
                     .blocks_used = reader->blocks_used};
    if (str_is_identifier(str_from(parent.key)) &&
        !source_store_read(reader->store, beside.path)->is_absent) {
        if (!read_file(&beside, parent.key, depth, &facts)) {
            reader->error = reader->diags->list.items[reader->diags->list.count - 1];
        }
        reader->blocks_used = beside.blocks_used;
    } else if (built_in) {
        facts = built_in_facts(arena, built_in);
    } else {
        refuse(reader, name, "the profile '%.80s' is not in this file, nor beside it, nor built in",
               parent.key);
    }
    return facts;
}

// What a profile says itself overrules what it inherits, and what its version guarantees.
static Facts read_profile(Reader *reader, const Place *profile, unsigned depth) {
    Facts facts = {.arena = reader->arena};
    const Place version = member(profile, "api-version");
    const Place parents = member(profile, "profiles");
    const Place blocks = member(profile, "capabilities");
    const Place faults = member(profile, "driver-faults");
    (void)count_of(reader, profile, DATUM_DICT);
    const uint32_t minor = read_minor_version(reader, &version);
    if (!blocks.value) {
        refuse(reader, profile, "'%.80s' needs \"capabilities\"", profile->key);
    } else if (depth > MAX_INHERITANCE || ++reader->blocks_used > MAX_BLOCKS_USED) {
        refuse(reader, &parents, "'%.80s' inherits from itself, or from too many", profile->key);
    }
    for (size_t i = 0; i < count_of(reader, &parents, DATUM_LIST); i++) {
        const Place name = item_at(&parents, i);
        const Facts inherited = read_parent(reader, &name, depth + 1);
        state_all(&facts, &inherited, MERGE_BETTER);
    }
    if (facts.list.count == 0 || minor > fact_value(&facts, "vulkan")) {
        const Facts minimum = minimum_facts(reader->arena, minor);
        state_all(&facts, &minimum, MERGE_BETTER);
    }
    const Facts own = read_blocks(reader, &blocks);
    state_all(&facts, &own, MERGE_LATER);
    state(&facts, "vulkan", minor, MERGE_LATER);
    read_faults(reader, &faults, &facts);
    return facts;
}

// `wanted` is NULL for the file's only profile.
static bool read_file(Reader *reader, const char *wanted, unsigned depth, Facts *facts) {
    if (!source_store_text(reader->store, reader->path, &reader->text, reader->diags)) {
        return false;
    }
    reader->text.ptr = str_copy(reader->arena, reader->text);
    Datum *root = ARENA_NEW(reader->arena, Datum);
    Loc loc;
    const char *fault = datum_parse_json(reader->arena, reader->path, reader->text, root, &loc);
    if (fault) {
        diag_error(reader->diags, loc, "a profile must be JSON: %s", fault);
        return false;
    }
    Place *file = ARENA_NEW(reader->arena, Place); // the reader's places lead back to it
    file->value = root;
    reader->blocks = member(file, "capabilities");
    reader->profiles = member(file, "profiles");
    const size_t count = count_of(reader, &reader->profiles, DATUM_DICT);
    (void)count_of(reader, &reader->blocks, DATUM_DICT);
    if (count == 0) {
        refuse(reader, &reader->profiles,
               "this is no Vulkan Profiles file, such as 'vulkaninfo --json' writes: it has no "
               "\"profiles\"");
    }
    if (count == 0 || reader->error) {
        return false;
    }
    const Place profile =
        wanted ? member(&reader->profiles, wanted) : member_at(&reader->profiles, 0);
    if (!profile.value || (!wanted && count > 1)) {
        refuse(reader, &reader->profiles, "%s: write one of these after the file's name",
               wanted ? str_format(reader->arena, "there is no profile '%.80s'", wanted)
                      : "the file has several profiles");
        for (size_t i = 0; i < count && i < 20; i++) {
            diag_note(reader->diags, reader->error, NO_LOC, "#%.80s",
                      member_at(&reader->profiles, i).key);
        }
        return false;
    }
    *facts = read_profile(reader, &profile, depth);
    return !reader->error;
}

static bool load_file(Arena *arena, SourceStore *store, const char *name, const char *directory,
                      Loc loc, Facts *facts, Diags *diags) {
    Reader reader = {
        .arena = arena, .diags = diags, .store = store, .path = path_join(arena, directory, name)};
    const char *mark = strrchr(reader.path, '#');
    const char *wanted = NULL;
    if (mark && source_store_read(store, reader.path)->is_absent) {
        wanted = mark + 1;
        reader.path = str_copy(arena, (Str){reader.path, (size_t)(mark - reader.path)});
    }
    if (source_store_read(store, reader.path)->is_absent) {
        Diag *diag = diag_error(diags, loc, "'%s' is neither a built-in profile nor a file", name);
        Suggestion suggestion = {.wanted = str_from(name)};
        for (const BuiltInProfile *row = built_in_profiles; row->name; row++) {
            suggest_offer(&suggestion, str_from(row->name));
        }
        suggest_report(&suggestion, diags, diag);
        diag_note(diags, diag, NO_LOC, "'spvgen profiles' lists the built-in ones");
        return false;
    }
    return read_file(&reader, wanted, 0, facts);
}

static int compare_facts(const void *left, const void *right) {
    return strcmp((*(const Fact *const *)left)->name, (*(const Fact *const *)right)->name);
}

const Profile *profile_load(Arena *arena, SourceStore *store, const char *name,
                            const char *directory, Loc loc, Diags *diags) {
    const BuiltInProfile *built_in = profile_find_built_in(name);
    Facts facts = built_in ? built_in_facts(arena, built_in) : (Facts){0};
    if (!built_in && !load_file(arena, store, name, directory, loc, &facts, diags)) {
        return NULL;
    }
    for (size_t i = 0; facts.device_name && i < COUNT_OF(known_faults); i++) {
        if (strstr(facts.device_name, known_faults[i].device)) {
            add_fault(&facts, known_faults[i].fault);
        }
    }
    if (facts.list.count > 0) {
        qsort((void *)facts.list.items, facts.list.count, sizeof(Fact *), compare_facts);
    }
    Buf words = {0};
    buf_printf(&words, "vulkan=%" PRIu32, fact_value(&facts, "vulkan"));
    for (size_t i = 0; i < facts.list.count; i++) {
        const Fact *fact = facts.list.items[i];
        if (fact->value != 0 && spvk_profile_number(&(DeviceProfile){0}, fact->name)) {
            buf_printf(&words, " %s=%" PRIu32, fact->name, fact->value);
        } else if (fact->value != 0 && strcmp(fact->name, "vulkan") != 0) {
            buf_printf(&words, " %s", fact->name);
        }
    }
    Profile *profile = ARENA_NEW(arena, Profile);
    *profile =
        (Profile){name, facts.device_name, buf_finish(&words, arena).ptr, .faults = facts.faults};
    spvk_profile_read(&profile->device, profile->words);
    profile->device.may_pad_shared_memory = !facts.device_name;
    const size_t count = spvk_profile_products(profile->words, NULL, 0);
    if (count > 0) {
        MatrixProduct *products = ARENA_ARRAY(arena, MatrixProduct, count);
        profile->device.product_count = spvk_profile_products(profile->words, products, count);
        profile->device.products = products;
    }
    return profile;
}
