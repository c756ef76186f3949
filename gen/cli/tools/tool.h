// What `spvgen glslc` and `spvgen glslang` share. Each reads its tool's command line and words its
// results, and the work between is that of `build`.
#ifndef SPVGEN_CLI_TOOLS_TOOL_H
#define SPVGEN_CLI_TOOLS_TOOL_H

#include "cli/command.h"
#include "cli/tools/transcript.h"
#include "compile/compile.h"

typedef struct Tool {
    Invocation *invocation;
    Arena *arena;
    OptionReader reader; // of the command line
    StringList include_directories;
    Transcript transcript;

    SourceStore sources;
    IncludeSearch includes;
    Toolchain toolchain;
    CacheOptions cache;
    bool is_started;
} Tool;

// One source, and then what became of it.
typedef struct ToolJob {
    const char *path;
    bool is_standard_input;
    CompileSettings settings;
    bool only_preprocess;

    const char *unreadable; // why the source is, or NULL
    bool succeeded;
    bool lacks_stage;
    bool is_invalid;    // it compiled, but the validator refused it
    Str output;         // the module, or the preprocessed text
    Str messages;       // the compiler's, in its own form, and ours in glslc's
    StringList headers; // the path of each, once, in the order of first use
} ToolJob;

// Replays the command, or else calls `run`, on a thread with room for glslang's recursion.
ExitStatus tool_main(Invocation *invocation, Dialect dialect, int (*run)(Tool *tool));

// Takes the word in hand if it is a flag of ours that both command lines have.
bool tool_read_own_flag(Tool *tool);
// Takes the word after the one in hand. NULL at the end.
const char *tool_next_word(Tool *tool);
bool tool_word_is_among(const char *word, const char *const *list);
// From the options that were read. NULL, or why the built-in compiler cannot do as they say.
const char *tool_choose_settings(Tool *tool, CompileSettings *settings);
void tool_compile(Tool *tool, ToolJob *job);

void tool_print(Tool *tool, bool is_error, const char *format, ...) PRINTF_LIKE(3, 4);
// The words in hexadecimal, with commas between them, and `line_break` after every `per_line`.
void tool_add_words(Buf *out, Str module, size_t per_line, const char *line_break);
// For a depfile: doubles each $, and puts a backslash before each of `special`.
void tool_add_escaped(Buf *out, const char *path, const char *special);
Spirv tool_module(const ToolJob *job);

#endif
