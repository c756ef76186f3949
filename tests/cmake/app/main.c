// Prints each shader's name and the workgroup width that its SPIR-V declares.
#include "first.h"
#include "second.h"

#include <stdio.h>

enum { HEADER_WORDS = 5, OP_EXECUTION_MODE = 16, MODE_LOCAL_SIZE = 17 };

static unsigned workgroup_width(spvgen_code code) {
    for (size_t at = HEADER_WORDS; at < code.size / 4; at += code.words[at] >> 16) {
        if ((code.words[at] & 0xffff) == OP_EXECUTION_MODE &&
            code.words[at + 2] == MODE_LOCAL_SIZE) {
            return code.words[at + 3];
        }
    }
    return 0;
}

static void print_registry(const char *name, const spvgen_registry *registry) {
    for (size_t i = 0; i < registry->shader_count; i++) {
        const spvgen_shader *shader = spvgen_find(registry, registry->shaders[i].name);
        if (shader) {
            printf("%s.%s %u\n", name, shader->name, workgroup_width(spvgen_shader_code(shader)));
        }
    }
}

int main(void) {
    print_registry("first", &first);
    print_registry("second", &second);
    return 0;
}
