// Whether a pipeline made for one shader serves another: they must have the same code, and agree in
// all that pipeline.c and layout.c read from the registry.
#include "pipeline.h"

#define SAME(field) (memcmp(&left.field, &right.field, sizeof left.field) == 0)

static bool same_info(spvgen_info left, spvgen_info right) {
    return SAME(binding_count) && SAME(push_constant_count) && SAME(push_constant_size) &&
           SAME(spec_constant_count) && SAME(workgroup_size) && SAME(workgroup_spec_ids) &&
           SAME(subgroup_size) && SAME(tile_size);
}

static bool same_binding(spvgen_binding left, spvgen_binding right) {
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every binding has a name
    return strcmp(left.name, right.name) == 0 && SAME(set) && SAME(binding) && SAME(type) &&
           SAME(access) && SAME(count) && SAME(scalar) && SAME(min_size) && SAME(image_dimension) &&
           SAME(image_arrayed) && SAME(image_format);
}

static bool same_member(spvgen_member left, spvgen_member right) {
    return SAME(scalar) && SAME(offset) && SAME(size);
}

static bool same_constant(spvgen_spec_constant left, spvgen_spec_constant right) {
    return SAME(id) && SAME(scalar) && SAME(default_bits);
}

static bool same_reflection(const spvgen_shader *left, const spvgen_shader *right) {
    const spvgen_info info = spvgen_shader_info(left);
    bool same = same_info(info, spvgen_shader_info(right));
    for (uint32_t i = 0; same && i < info.binding_count; i++) {
        same = same_binding(spvgen_shader_binding(left, i), spvgen_shader_binding(right, i));
        for (enum spvgen_property at = 0; same && at < SPVGEN_BINDING_PROPERTY_COUNT; at++) {
            same = spvgen_binding_property(left, i, at) == spvgen_binding_property(right, i, at);
        }
    }
    for (uint32_t i = 0; same && i < info.push_constant_count; i++) {
        same = same_member(spvgen_shader_push_constant(left, i),
                           spvgen_shader_push_constant(right, i));
    }
    for (uint32_t i = 0; same && i < info.spec_constant_count; i++) {
        same = same_constant(spvgen_shader_spec_constant(left, i),
                             spvgen_shader_spec_constant(right, i));
    }
    return same;
}

bool spvk_same_shader(const spvgen_shader *left, const spvgen_shader *right) {
    spvgen_unpacked one = {0};
    spvgen_unpacked other = {0};
    bool same = spvk_unpack(left, &one, NULL) && spvk_unpack(right, &other, NULL) &&
                one.size == other.size && memcmp(one.words, other.words, one.size) == 0 &&
                same_reflection(left, right);
    spvgen_unpack_release(&one);
    spvgen_unpack_release(&other);
    return same;
}
