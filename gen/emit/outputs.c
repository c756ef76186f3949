#include "emit/outputs.h"

typedef struct OutputKind {
    unsigned bit;
    OutputNeeds needs;
    const char *main_file;
    bool (*write)(const EmitRequest *request, Diags *diags);
} OutputKind;

#define AS_ROW(bit, name, needs, main_file, write) {bit, needs, main_file, write},
static const OutputKind kinds[] = {OUTPUT_KINDS(AS_ROW)};

OutputNeeds outputs_needs(unsigned outputs) {
    OutputNeeds most = NEEDS_TEXT;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if ((outputs & kinds[i].bit) && kinds[i].needs > most) {
            most = kinds[i].needs;
        }
    }
    return most;
}

const char *outputs_main_file(Arena *arena, const EmitOptions *options) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *file = kinds[i].main_file;
        if ((options->outputs & kinds[i].bit) && file) {
            return file[0] == '*' ? str_format(arena, "%s%s", registry_name(options), file + 1)
                                  : file;
        }
    }
    return NULL;
}

bool outputs_write(const EmitRequest *request, Diags *diags) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if ((request->options.outputs & kinds[i].bit) && !kinds[i].write(request, diags)) {
            return false;
        }
    }
    return true;
}
