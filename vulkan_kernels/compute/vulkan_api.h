// Vulkan through a private copy of volk. The generated volk_names.h renames each of volk's
// globals, so that a program may also link its own volk, or libvulkan.
#ifndef SPVGEN_COMPUTE_VULKAN_API_H
#define SPVGEN_COMPUTE_VULKAN_API_H

#include "volk_names.h"

#include <volk.h>

#endif
