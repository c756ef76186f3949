// Linked into programs that use the backend under AddressSanitizer, so that it reports only leaks
// of ours.
#include <dlfcn.h>

// A Vulkan driver keeps memory in its globals, which would be lost if it were unloaded.
int dlclose(void *handle) {
    (void)handle;
    return 0;
}

// The layer's own records refer to each other in cycles. It reports our leaked objects itself.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer looks for this name
const char *__lsan_default_suppressions(void) {
    return "leak:libVkLayer_khronos_validation.so\n";
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): likewise
const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
