// Linked into sanitized programs that use the backend, to keep what happens inside the Vulkan
// driver and the validation layer out of the reports.
#include <dlfcn.h>

// A driver keeps memory in its globals, which would be lost if it were unloaded.
int dlclose(void *handle) {
    (void)handle;
    return 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers look for these names

// The layer's own records refer to each other in cycles. It reports our leaked objects itself.
const char *__lsan_default_suppressions(void) {
    return "leak:libVkLayer_khronos_validation.so\n";
}

const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}

// lavapipe's LLVM and the layer are not instrumented, so the atomics that order their own threads
// go unseen.
const char *__tsan_default_suppressions(void) {
    return "race:libLLVM\nrace:libVkLayer_khronos_validation.so\n";
}

// NOLINTEND(bugprone-reserved-identifier)
