#include "cli/variant_text.h"

#include "compile/compiler.h"

bool variant_is_shader(Workspace *workspace, const Unit *unit) {
    if (!unit->variant->is_shader) {
        diag_error(&workspace->diags, FILE_LOC(unit->variant->source->path),
                   "'%s' is a header, which is not compiled by itself", unit->variant->name);
    }
    return unit->variant->is_shader;
}

bool variant_disassembly(Workspace *workspace, const Unit *unit, Str *text) {
    Loc loc = FILE_LOC(unit->variant->source->path);
    if (!variant_is_shader(workspace, unit)) {
        return false;
    }
    if (unit->shader.missing_extension) {
        diag_error(&workspace->diags, loc, "'%s' has no SPIR-V, because the compiler lacks %s",
                   unit->variant->name, unit->shader.missing_extension);
        return false;
    }
    Buf disassembly = {0};
    Buf messages = {0};
    bool done = compiler_disassemble(unit->shader.module, &disassembly, &messages);
    if (!done) {
        diag_error(&workspace->diags, loc, "cannot disassemble '%s': %.*s", unit->variant->name,
                   STR_ARG(str_trim(buf_str(&messages))));
    }
    buf_free(&messages);
    *text = buf_finish(&disassembly, &workspace->arena);
    return done;
}
