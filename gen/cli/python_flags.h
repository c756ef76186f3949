// The command line of ExecuTorch's gen_vulkan_spv.py, read as Python 3.11's argparse reads it.
#ifndef SPVGEN_CLI_PYTHON_FLAGS_H
#define SPVGEN_CLI_PYTHON_FLAGS_H

#include "cli/command.h"
#include "workspace/options.h"

// Like arguments_parse(), for `python_command`.
bool python_flags_parse(Invocation *invocation, const char *const *words, size_t count);
// False, with an error, for a value that parses but makes no sense.
bool python_flags_options(Invocation *invocation, Options *options);

#endif
