// Reads command lines of the Python generator, one a line with a tab after each word, and prints
// what each means as a line of JSON. One process serves thousands of cases.
#include "base/json.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/python_flags.h"

#include <stdio.h>
#include <string.h>

static void add_text(Buf *out, const char *key, const char *text) {
    buf_printf(out, ", \"%s\": ", key);
    json_string(out, NULL, str_from(text));
}

static void add_options(Buf *out, const Options *options) {
    buf_add_text(out, "{\"directories\": [");
    for (size_t i = 0; i < options->source.directories.count; i++) {
        buf_add_text(out, i ? ", " : "");
        json_string(out, NULL, str_from(options->source.directories.items[i]));
    }
    buf_add_text(out, "], \"defines\": {");
    for (size_t i = 0; i < options->variants.defines.count; i++) {
        buf_add_text(out, i ? ", " : "");
        json_string(out, NULL, options->variants.defines.items[i].name);
        buf_add_text(out, ": ");
        json_string(out, NULL, options->variants.defines.items[i].value);
    }
    buf_add_char(out, '}');
    add_text(out, "output", options->output_directory);
    add_text(out, "cache", options->cache.directory);
    add_text(out, "glslc", options->compile.glslc);
    add_text(out, "optimization",
             options->compile.optimization == OPTIMIZE_SIZE    ? "size"
             : options->compile.optimization == OPTIMIZE_SPEED ? "speed"
             : options->compile.optimization == OPTIMIZE_NONE  ? "none"
                                                               : "unset");
    buf_printf(out, ", \"jobs\": %u, \"force\": %d, \"u16\": %d, \"mediump\": %d, \"debug\": %d}",
               options->jobs, options->cache.force_rebuild, options->templates.replace_u16vecn,
               options->variants.auto_mediump, options->compile.debug_info);
}

static void answer(char *line) {
    Invocation invocation = {.command = &python_command};
    StringList words = {0};
    for (char *tab = strchr(line, '\t'); tab; line = tab + 1, tab = strchr(line, '\t')) {
        *tab = '\0';
        VEC_PUSH(&invocation.arena, &words, line);
    }
    Buf out = {0};
    Options options;
    if (!python_flags_parse(&invocation, words.items, words.count)) {
        buf_add_int(&out, EXIT_STATUS_USAGE);
    } else if (argument_given(&invocation, &flag_help)) {
        buf_add_int(&out, EXIT_STATUS_OK);
    } else if (!python_flags_options(&invocation, &options)) {
        buf_add_int(&out, EXIT_STATUS_FAILED);
    } else {
        add_options(&out, &options);
    }
    printf("%.*s\n", STR_ARG(buf_str(&out)));
    buf_free(&out);
    diags_free(&invocation.diags);
    arena_free(&invocation.arena);
}

int main(void) {
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        answer(line);
    }
    return 0;
}
