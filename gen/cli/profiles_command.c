#include "base/json.h"
#include "check/profile.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/printer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_json(Printer *printer, Buf *json) {
    json_end_object(json);
    buf_add_char(json, '\n');
    printer_add_json(printer, buf_str(json));
    buf_free(json);
}

static void list_profiles(Printer *printer, bool as_json) {
    Table table = {.alignment = "lll", .has_heading = true};
    Buf json = {0};
    table_row(&table, WORDS("Name", "Stands for", "Source"));
    json_begin_object(&json, NULL);
    json_int(&json, "format", 1);
    json_begin_list(&json, "profiles");
    for (const BuiltInProfile *row = built_in_profiles; row->name; row++) {
        table_row(&table, WORDS(row->name, row->description, row->source));
        json_next_line(&json);
        json_begin_object(&json, NULL);
        json_text(&json, "name", row->name);
        json_text(&json, "description", row->description);
        json_text(&json, "source", row->source);
        json_end_object(&json);
    }
    json_end_list_of_lines(&json);
    if (as_json) {
        add_json(printer, &json);
        arena_free(&table.arena);
    } else {
        table_finish(&table, printer);
        buf_free(&json);
    }
}

// The kinds of word in a profile. One with no prefix is a number or a feature.
static const struct {
    const char *prefix, *title, *key;
} kinds[] = {
    {"", "feature", "features"},
    {"VK_", "extension", "extensions"},
    {"subgroup:", "subgroup operations", "subgroup_operations"},
    {"subgroups-in:", "subgroups in stage", "subgroup_stages"},
    {"sized-subgroups-in:", "chosen size in stage", "sized_subgroup_stages"},
    {"image:", "storage image", "storage_images"},
    {"texels:", "storage texel buffer", "storage_texel_buffers"},
    {"product:", "cooperative product", "cooperative_products"},
};

typedef struct Contents {
    StringList numbers; // "name=value"
    StringList of_kind[COUNT_OF(kinds)];
} Contents;

static Contents sort_words(Arena *arena, const char *words) {
    Contents contents = {0};
    // The first is the version.
    for (const char *at = strchr(words, ' '); at; at = strchr(at + 1, ' ')) {
        const Str word = {at + 1, strcspn(at + 1, " ")};
        size_t kind = COUNT_OF(kinds) - 1;
        while (!str_starts_with(word, kinds[kind].prefix)) {
            kind--;
        }
        const size_t skipped = str_contains(word, ":") ? strlen(kinds[kind].prefix) : 0;
        StringList *list = str_contains(word, "=") ? &contents.numbers : &contents.of_kind[kind];
        VEC_PUSH(arena, list, str_copy(arena, str_skip(word, skipped)));
    }
    return contents;
}

static void add_profile_json(Printer *printer, const Profile *profile, const char *version,
                             const Contents *contents) {
    Buf json = {0};
    json_begin_object(&json, NULL);
    json_int(&json, "format", 1);
    json_text(&json, "name", profile->name);
    json_text(&json, "device_name", profile->device_name);
    json_text(&json, "vulkan_version", version);
    json_begin_object(&json, "properties");
    for (size_t i = 0; i < contents->numbers.count; i++) {
        const char *word = contents->numbers.items[i];
        json_key(&json, (Str){word, strcspn(word, "=")});
        json_count(&json, NULL, strtoull(strchr(word, '=') + 1, NULL, 10));
    }
    json_end_object(&json);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        json_texts(&json, kinds[kind].key, contents->of_kind[kind]);
    }
    json_begin_list(&json, "driver_faults");
    for (size_t i = 0; i < profile->faults.count; i++) {
        const DriverFault *fault = &profile->faults.items[i];
        json_begin_object(&json, NULL);
        json_text(&json, "pattern", fault_pattern_names[fault->pattern]);
        json_text(&json, "effect", fault->effect);
        json_text(&json, "source", fault->source);
        json_end_object(&json);
    }
    json_end_list(&json);
    add_json(printer, &json);
}

static void add_profile(Printer *printer, const Profile *profile, const char *version,
                        const Contents *contents) {
    Table table = {.alignment = "ll"};
    const BuiltInProfile *built_in = profile_find_built_in(profile->name);
    if (built_in) {
        table_row(&table, WORDS("stands for", built_in->description, "source", built_in->source));
    }
    if (profile->device_name) {
        table_row(&table, WORDS("device", profile->device_name));
    }
    table_row(&table, WORDS("Vulkan", version));
    for (size_t i = 0; i < contents->numbers.count; i++) {
        const char *word = contents->numbers.items[i];
        table_cell(&table, "property");
        table_cell(&table, "%.*s = %s", (int)strcspn(word, "="), word, strchr(word, '=') + 1);
    }
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < contents->of_kind[kind].count; i++) {
            table_row(&table, WORDS(kinds[kind].title, contents->of_kind[kind].items[i]));
        }
    }
    for (size_t i = 0; i < profile->faults.count; i++) {
        const DriverFault *fault = &profile->faults.items[i];
        table_cell(&table, "driver fault");
        table_cell(&table, "%s, which %s: %s", fault_pattern_names[fault->pattern], fault->effect,
                   fault->source);
    }
    table_finish(&table, printer);
}

static ExitStatus run_profiles(Invocation *invocation) {
    if (invocation->operands.count > 1) {
        return usage_error(invocation, "'profiles' shows one profile at a time");
    }
    const bool as_json = argument_given(invocation, &flag_json);
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    const Profile *profile = NULL;
    if (invocation->operands.count == 0) {
        list_profiles(&printer, as_json);
    } else if ((profile = profile_from_argument(invocation, invocation->operands.items[0]))) {
        const char *version = str_format(&invocation->arena, "1.%" PRIu32,
                                         profile->device.vulkan_version >> 12 & 0x3FF);
        const Contents contents = sort_words(&invocation->arena, profile->words);
        (as_json ? add_profile_json : add_profile)(&printer, profile, version, &contents);
    }
    printer_flush(&printer);
    return invocation->diags.error_count == 0 ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
}

static const FlagGroup profiles_flags = {"Profiles", FLAGS(&flag_json)};

const Command profiles_command = {
    .name = "profiles",
    .summary = "list the built-in profiles of devices, or show one",
    .usages = WORDS("[PROFILE] [--json]"),
    .description = "Lists the profiles that --profile takes by name, and where each comes from. "
                   "Given one, or a Vulkan Profiles JSON file such as 'vulkaninfo --json' writes, "
                   "it shows what shaders can count on there.",
    .operand_kind = ARGUMENT_FILE,
    .groups = GROUPS(&profiles_flags, &help_flags),
    .examples = EXAMPLES({"profiles", "the built-in ones"},
                         {"profiles android-2022", "what nearly every Android phone has"}),
    .run = run_profiles,
};
