// Calls into both runtime libraries, in ways that need no Vulkan device.
#include "packed.h"

#include <spvgen/compute.h>
#include <spvgen/unpack.h>

#include <stdio.h>

int main(void) {
    spvgen_unpacked code;
    if (spvgen_unpack(spvgen_find(&packed, "narrow"), &code) != SPVGEN_UNPACK_OK) {
        return 1;
    }
    printf("magic %08x\n", (unsigned)code.words[0]);
    spvgen_unpack_release(&code);

    spvgen_error error;
    spvgen_device_desc desc = {.device = "no device has this name"};
    if (!spvgen_device_create(&desc, &error) && error.code == SPVGEN_ERROR_NO_DEVICE) {
        printf("no such device\n");
    }
    return 0;
}
