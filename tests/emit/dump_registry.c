// Prints all that the C interface says about a registry, one shader on each line, as JSON arrays.
// It is C99 and C++, and is compiled by the scripts here with many compilers and flags.
#include "samples.h"

#include <stdio.h>

static void print_hex(const void *bytes, size_t size) {
    printf("\"");
    for (size_t i = 0; i < size; i++) {
        printf("%02x", ((const unsigned char *)bytes)[i]);
    }
    printf("\",");
}

static void print_text(const char *text) {
    print_hex(text, text != NULL ? strlen(text) : 0);
}

static void print_numbers(const uint32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("%lu,", (unsigned long)numbers[i]);
    }
}

static void print_member(spvgen_member member) {
    const uint32_t numbers[] = {member.offset, member.size, member.array_stride,
                                member.matrix_stride, member.row_major};
    print_text(member.name);
    print_numbers(numbers, sizeof numbers / sizeof numbers[0]);
}

static void print_binding(const spvgen_shader *shader, uint32_t index) {
    spvgen_binding binding = spvgen_shader_binding(shader, index);
    const uint32_t numbers[] = {binding.set,           binding.binding,         binding.count,
                                binding.min_size,      binding.stride,          binding.components,
                                binding.image_arrayed, (uint32_t)binding.access};
    print_text(binding.name);
    print_text(spvgen_binding_type_name(binding.type));
    print_text(spvgen_scalar_name(binding.scalar));
    print_numbers(numbers, sizeof numbers / sizeof numbers[0]);
    for (uint32_t i = 0; i < binding.member_count; i++) {
        print_member(spvgen_binding_member(shader, index, i));
    }
}

static void print_declarations(const spvgen_shader *shader, const spvgen_info *info) {
    for (uint32_t i = 0; i < info->binding_count; i++) {
        print_binding(shader, i);
    }
    for (uint32_t i = 0; i < info->push_constant_count; i++) {
        print_member(spvgen_shader_push_constant(shader, i));
    }
    for (uint32_t i = 0; i < info->spec_constant_count; i++) {
        spvgen_spec_constant constant = spvgen_shader_spec_constant(shader, i);
        print_text(constant.name);
        print_numbers(&constant.id, 1);
    }
    print_numbers(info->workgroup_size, 3);
    print_numbers(info->workgroup_spec_ids, 3);
    print_numbers(info->tile_size, 3);
    print_numbers(&info->push_constant_size, 1);
    print_numbers(&info->shared_memory_size, 1);
    print_numbers(&info->subgroup_size, 1);
}

static void print_needs(const spvgen_shader *shader, const spvgen_info *info) {
    print_numbers(&info->vulkan_version, 1);
    print_numbers(&info->subgroup_operations, 1);
    for (uint32_t i = 0; i < spvgen_shader_need_count(shader); i++) {
        print_text(spvgen_shader_need(shader, i));
    }
    for (uint32_t i = 0; i < info->extension_count; i++) {
        print_text(spvgen_shader_extension(shader, i).name);
    }
    print_text(info->operation);
    for (uint32_t i = 0; i < info->dispatch_key_count; i++) {
        print_text(spvgen_shader_dispatch_key(shader, i));
    }
}

int main(void) {
    for (size_t i = 0; i < samples.shader_count; i++) {
        const spvgen_shader *shader = &samples.shaders[i];
        spvgen_info info = spvgen_shader_info(shader);
        spvgen_code code = spvgen_shader_code(shader);
        if (spvgen_find_declared(&samples, shader->name) != shader ||
            spvgen_find(&samples, shader->name) != (info.missing_extension ? NULL : shader) ||
            (uintptr_t)code.words % 4 != 0) {
            return 1;
        }
        printf("[");
        print_text(shader->name);
        print_text(info.template_name);
        print_text(info.missing_extension);
        print_hex(code.words, code.size);
        if (info.missing_extension == NULL) {
            print_declarations(shader, &info);
            print_needs(shader, &info);
        }
        printf("null]\n");
    }
    return spvgen_find(&samples, "") != NULL || spvgen_find(&samples, "\377") != NULL ||
           spvgen_find(&samples, NULL) != NULL;
}
