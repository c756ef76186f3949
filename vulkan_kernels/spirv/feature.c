#include "feature.h"

#include <string.h>

FeatureId spvk_find_feature(const char *name) {
    int id = 0;
    while (id < FEATURE_COUNT && strcmp(spvk_features[id].name, name) != 0) {
        id++;
    }
    return (FeatureId)id;
}

ExtensionId spvk_find_extension(const char *name) {
    int id = EXTENSION_COUNT - 1;
    while (id != NO_EXTENSION && strcmp(spvk_extensions[id].name, name) != 0) {
        id--;
    }
    return (ExtensionId)id;
}

const char *spvk_subgroup_operation_name(unsigned bit) {
    static const char *const names[] = {"basic",     "vote",    "arithmetic",
                                        "ballot",    "shuffle", "shuffle_relative",
                                        "clustered", "quad",    "partitioned"};
    return bit < sizeof names / sizeof names[0] ? names[bit] : NULL;
}
