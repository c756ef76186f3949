// The part of ExecuTorch's interface that spv.cpp uses. Each call prints itself as a line of JSON.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

enum VkDescriptorType {
    VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER = 1,
    VK_DESCRIPTOR_TYPE_STORAGE_IMAGE = 3,
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER = 6,
    VK_DESCRIPTOR_TYPE_STORAGE_BUFFER = 7,
};

namespace vkcompute {
namespace vkapi {

struct Tile {
    uint32_t x, y, z;
};

struct ShaderInfo {
    ShaderInfo(const std::string &name, const uint32_t *words, uint32_t size,
               const std::vector<VkDescriptorType> &layout, Tile tile, bool int16, bool storage16,
               bool storage8, bool dot_product, bool int64, bool float64, uint32_t subgroup_size) {
        std::printf("[\"%s\", \"", name.c_str());
        for (uint32_t i = 0; i < size; i++) {
            std::printf("%02x", reinterpret_cast<const unsigned char *>(words)[i]);
        }
        std::printf("\", \"");
        for (VkDescriptorType type : layout) {
            std::printf("%d", static_cast<int>(type));
        }
        std::printf("\", [%u, %u, %u], \"%d%d%d%d%d%d\", %u", tile.x, tile.y, tile.z, int16,
                    storage16, storage8, dot_product, int64, float64, subgroup_size);
    }
};

} // namespace vkapi

namespace api {

enum class DispatchKey { CATCHALL, ADRENO, MALI, OVERRIDE };

struct ShaderRegistry {
    void register_shader(vkapi::ShaderInfo &&) {
        std::puts("]");
    }
    void register_op_dispatch(const std::string &operation, DispatchKey key,
                              const std::string &shader) {
        std::printf("[\"%s\", %d, \"%s\"]\n", operation.c_str(), static_cast<int>(key),
                    shader.c_str());
    }
};

struct ShaderRegisterInit {
    ShaderRegisterInit(void (*run)()) {
        run();
    }
};

inline ShaderRegistry &shader_registry() {
    static ShaderRegistry registry;
    return registry;
}

} // namespace api
} // namespace vkcompute
