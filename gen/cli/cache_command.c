#include "base/json.h"
#include "base/path.h"
#include "cache/cache.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/printer.h"

#include <inttypes.h>

enum { ACTION_STATS, ACTION_CLEAN };

static const Flag flag_keep_size = {
    .name = "--cache-size",
    .kind = ARGUMENT_SIZE,
    .value_name = "SIZE",
    .help = "with clean, keep the most recently used entries up to SIZE, such as 500M",
};

static void print_totals(Invocation *invocation, const char *directory, CacheStats totals) {
    bool removed = invocation->action == ACTION_CLEAN;
    Printer printer = printer_open(invocation, STANDARD_OUTPUT);
    if (argument_given(invocation, &flag_json)) {
        Buf json = {0};
        json_begin_object(&json, NULL);
        json_int(&json, "format", 1);
        json_text(&json, "directory", directory);
        json_count(&json, removed ? "removed_entries" : "entries", totals.entries);
        json_count(&json, removed ? "removed_bytes" : "bytes", totals.bytes);
        json_end_object(&json);
        buf_add_char(&json, '\n');
        printer_add_json(&printer, buf_str(&json));
        buf_free(&json);
    } else {
        printer_printf(&printer, "%s: %s%" PRIu64 " %s, %s\n", directory, removed ? "removed " : "",
                       totals.entries, totals.entries == 1 ? "entry" : "entries",
                       format_bytes(&invocation->arena, totals.bytes));
    }
    printer_flush(&printer);
}

static ExitStatus run_cache(Invocation *invocation) {
    const StringList *operands = &invocation->operands;
    if (operands->count + argument_given(invocation, &flag_cache) > 1) {
        return usage_error(invocation, "'cache' works on one directory at a time");
    }
    const char *directory =
        operands->count ? operands->items[0] : cache_directory_from_arguments(invocation);
    if (!directory) {
        return usage_error(
            invocation,
            "there is no home for a cache: name one, such as OUT/.cache, or set SPVGEN_CACHE_DIR");
    }
    if (invocation->action == ACTION_STATS && argument_given(invocation, &flag_keep_size)) {
        return usage_error(invocation, "--cache-size goes with 'cache clean'");
    }
    const char *inner = path_join(&invocation->arena, directory, DEFAULT_CACHE_NAME);
    if (!cache_exists(directory) && cache_exists(inner)) {
        directory = inner;
    }
    CacheStats totals = {0};
    uint64_t kept_bytes = (uint64_t)argument_number(invocation, &flag_keep_size, 0);
    bool done = invocation->action == ACTION_STATS
                    ? cache_stats(directory, &totals, &invocation->diags)
                    : cache_clean(directory, kept_bytes, &totals, &invocation->diags);
    if (!done) {
        return EXIT_STATUS_FAILED;
    }
    print_totals(invocation, directory, totals);
    return EXIT_STATUS_OK;
}

static const FlagGroup cache_flags = {"Cache", FLAGS(&flag_cache, &flag_keep_size, &flag_json)};

const Command cache_command = {
    .name = "cache",
    .summary = "show the size of a cache, or empty it",
    .usages = WORDS("stats [DIR] [--json]", "clean [DIR] [--cache-size SIZE]"),
    .description =
        "The cache is DIR or --cache, or else the one that builds use. Cleaning removes cache "
        "entries and nothing else, and is safe while builds are running.",
    .actions = WORDS("stats", "clean"),
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&cache_flags, &diagnostic_flags),
    .examples = EXAMPLES({"cache stats", "count its entries and bytes"},
                         {"cache clean --cache-size 100M", "shrink it"}),
    .run = run_cache,
};
