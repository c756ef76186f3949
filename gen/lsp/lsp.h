// The language server. It translates between an editor and the workspaces of the open files.
#ifndef SPVGEN_LSP_LSP_H
#define SPVGEN_LSP_LSP_H

#include "lsp/protocol.h"
#include "workspace/workspace.h"

typedef struct LspSetup {
    ByteSource input;
    void (*write)(void *context, Str header, Str body); // one whole message
    void *write_context;
    Options options;     // for every project, but for its directory
    StringList profiles; // in place of a project's own

    // What needs the Vulkan backend.
    void (*check_cases)(Workspace *workspace, const char *path, Diags *diags);
    // Adds to `text` for each of `profiles` that is a GPU. False after an error.
    bool (*describe_cost)(Workspace *workspace, const Unit *unit, StringList profiles,
                          const Observer *observer, Buf *text);
} LspSetup;

// Returns when the client says so, or the input ends. True if it asked for a shutdown first.
bool lsp_serve(const LspSetup *setup);

#endif
