// spvgen/compute.hpp, as C++14.
#include "probes.h"

#include <spvgen/compute.hpp>

extern "C" {
#include "harness.h"
}

namespace {

// All that it is made from is gone by the time it is used.
spvgen::dispatch multiply_and_add(spvgen_buffer *y, uint32_t factor, spvgen_buffer *x) {
    spvgen::dispatch result{SPVGEN_SHADER(probes, accumulate), {y, {x, 0, 4}}, factor};
    result.groups = {1};
    return result;
}

void a_dispatch_owns_its_arguments(void **) {
    const uint32_t words[] = {1, 2, 1, 1, 1};
    spvgen_buffer *y = new_buffer(&words[0], 4);
    spvgen_buffer *x = new_buffer(&words[1], 4);
    std::vector<spvgen::dispatch> steps = {multiply_and_add(y, 10, x), multiply_and_add(y, 100, x)};
    std::vector<spvgen_error> outcomes;
    OK(spvgen::prepare_many(device, steps, 0, &outcomes, &error) && outcomes.size() == 2);
    spvgen_batch *batch = spvgen_batch_create(device, &error);
    OK(spvgen::batch_dispatch(batch, steps[0], &error));
    steps[1].groups = {};
    OK(spvgen::batch_dispatch_indirect(batch, steps[1], new_buffer(&words[2], 12), 0, &error));
    OK(spvgen_batch_run(batch, &error) && spvgen::run(device, multiply_and_add(y, 1, x), &error));
    assert_int_equal(read_word(y, 0), 1204);
}

void constants_keep_their_types(void **) {
    spvgen_buffer *y = new_buffer(nullptr, 24);
    spvgen::dispatch probe{SPVGEN_SHADER(probes, constants), {y}};
    probe.constants = {{3, -2}, {9, 1.0F}, {4, true}};
    probe.workgroup_size = {4};
    probe.extent = {25};
    OK(spvgen::prepare(device, probe, &error) && spvgen::run(device, probe, &error));
    const uint32_t expected[] = {0xFFFFFFFE, 0x3F800000, 1, 3, 1, 4};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(read_word(y, i), expected[i]);
    }
}

void images_and_samplers_are_arguments(void **) {
    spvgen_buffer *y = new_buffer(nullptr, 4);
    spvgen_image *image = new_image({SPVGEN_R32F, 1, 1, 0});
    const float one = 1;
    OK(spvgen_image_write(image, &one, sizeof one, &error));
    const spvgen_sampler_desc zero_outside = {false, SPVGEN_CLAMP_TO_ZERO};
    spvgen_sampler *how = spvgen_sampler_get(device, &zero_outside, &error);
    OK(spvgen::run(device,
                   {SPVGEN_SHADER(probes, sample_image), {y, {image, how}}, 2.0F, {}, {}, {1}},
                   &error));
    assert_int_equal(read_word(y, 0), 0);
    OK(spvgen::run(device,
                   {SPVGEN_SHADER(probes, sample_separately), {y, image, how}, 0.5F, {}, {}, {1}},
                   &error));
    assert_int_equal(read_word(y, 0), 0x3F800000);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {TEST(a_dispatch_owns_its_arguments),
                                TEST(constants_keep_their_types),
                                TEST(images_and_samplers_are_arguments)};
    return RUN_GROUP("c++", tests, open_device);
}
