// Compares each shader of a registry, compressed or not, with its .spv file.
//
//     check_unpacking LIBRARY NAME SPV_DIRECTORY
//
// LIBRARY is the registry NAME as a shared library.
#include "os/os.h"

#include <spvgen/unpack.h>

#include <dlfcn.h>
#include <stdio.h>

static bool unpacks_to_file(const spvgen_shader *shader, const char *directory) {
    Arena arena = {0};
    spvgen_unpacked code;
    Str file;
    bool equal = spvgen_unpack(shader, &code) == SPVGEN_UNPACK_OK &&
                 os_read_file(&arena, str_format(&arena, "%s/%s.spv", directory, shader->name),
                              SIZE_MAX / 2, &file, NULL) &&
                 str_equal(file, (Str){(const char *)code.words, code.size});
    spvgen_unpack_release(&code);
    arena_free(&arena);
    return equal;
}

int main(int argc, char **argv) {
    void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    const spvgen_registry *registry = library != NULL ? dlsym(library, argv[2]) : NULL;
    if (registry == NULL) {
        fprintf(stderr, "%s\n",
                argc == 4 ? dlerror() : "usage: check_unpacking LIBRARY NAME SPV_DIRECTORY");
        return 2;
    }
    size_t wrong = 0;
    for (size_t i = 0; i < registry->shader_count; i++) {
        if (!unpacks_to_file(&registry->shaders[i], argv[3])) {
            printf("%s differs\n", registry->shaders[i].name);
            wrong++;
        }
    }
    printf("%zu shaders, %zu differ\n", registry->shader_count, wrong);
    dlclose(library);
    return wrong != 0;
}
