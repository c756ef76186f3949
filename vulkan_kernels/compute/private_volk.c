#include "vulkan_api.h"

#include <volk.c> // NOLINT(bugprone-suspicious-include): compiled here, under our names
