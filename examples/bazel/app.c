// Prints each shader of three registries, with the first word of its SPIR-V.
#include "arithmetic.h"
#include "post.h"
#include "variants.h"

#include <spvgen/unpack.h>

#include <stdio.h>

static int print_shaders(const spvgen_registry *registry) {
    for (size_t i = 0; i < registry->shader_count; i++) {
        spvgen_unpacked code;
        if (spvgen_unpack(&registry->shaders[i], &code) != SPVGEN_UNPACK_OK) {
            return 1;
        }
        printf("%s %08x\n", registry->shaders[i].name, (unsigned)code.words[0]);
        spvgen_unpack_release(&code);
    }
    return 0;
}

int main(void) {
    return print_shaders(&arithmetic) || print_shaders(&post) || print_shaders(&variants);
}
