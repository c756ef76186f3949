// Vulkan through a private copy of volk. The generated volk_names.h renames each of volk's
// globals, so that a program may also link its own volk, or libvulkan.
//
// The backend must build with the headers of revision 203, as in Android's NDK r25. So it uses the
// extensions' names for what Vulkan 1.3 took in, and declares anything newer itself.
#ifndef SPVGEN_COMPUTE_VULKAN_API_H
#define SPVGEN_COMPUTE_VULKAN_API_H

#include "volk_names.h"

#include <volk.h>

#endif
