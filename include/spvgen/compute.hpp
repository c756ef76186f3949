// Dispatches for C++14 and later, where the SPVGEN_ARGUMENTS macros of compute.h are not valid.
// A spvgen::dispatch holds copies of all that it is given, so it can be kept, copied and returned:
//
//     spvgen::dispatch add{shader, {sum, a, b}, sizes};
//     add.extent = {count};
//     bool done = spvgen::run(device, add, &error);
//
// Everything else is used from compute.h as it is.
#ifndef SPVGEN_COMPUTE_HPP
#define SPVGEN_COMPUTE_HPP

#include <spvgen/compute.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <vector>

namespace spvgen {

// One of: buffer, {buffer, offset}, {buffer, offset, size}, image, {image, sampler} or sampler.
struct argument : spvgen_argument {
    argument(spvgen_buffer *given, uint64_t from = 0, uint64_t bytes = 0) : spvgen_argument() {
        buffer = given;
        offset = from;
        size = bytes;
    }
    argument(spvgen_image *given, spvgen_sampler *how = nullptr) : spvgen_argument() {
        image = given;
        sampler = how;
    }
    argument(spvgen_sampler *given) : spvgen_argument() {
        sampler = given;
    }
    argument(const spvgen_argument &given) : spvgen_argument(given) {
    }
};

// A specialisation constant, as {id, value}. The value has the type that the shader declares.
struct constant : spvgen_constant_value {
    template <class Integer, std::enable_if_t<std::is_integral<Integer>::value, int> = 0>
    constant(uint32_t constant_id, Integer value) : spvgen_constant_value() {
        id = constant_id;
        bits = static_cast<uint64_t>(value);
    }
    constant(uint32_t constant_id, float value) : spvgen_constant_value() {
        id = constant_id;
        uint32_t word;
        std::memcpy(&word, &value, sizeof word);
        bits = word;
    }
    constant(uint32_t constant_id, double value) : spvgen_constant_value() {
        id = constant_id;
        std::memcpy(&bits, &value, sizeof bits);
    }
};

// A copy of a push-constant struct.
struct push_block {
    std::vector<unsigned char> bytes;

    push_block() = default;
    template <class Block> push_block(const Block &block) : bytes(sizeof block) {
        static_assert(std::is_trivially_copyable<Block>::value && !std::is_pointer<Block>::value,
                      "give the push constants themselves, as plain data");
        std::memcpy(bytes.data(), &block, sizeof block);
    }
};

// The fields mean what those of spvgen_dispatch do.
struct dispatch {
    const spvgen_shader *shader = nullptr;
    std::vector<argument> arguments{};
    push_block push_constants{};
    std::vector<constant> constants{};
    std::array<uint32_t, 3> workgroup_size{};
    std::array<uint32_t, 3> groups{};
    std::array<uint32_t, 3> extent{};
};

namespace detail {

static_assert(sizeof(argument) == sizeof(spvgen_argument), "an array of one is one of the other");
static_assert(sizeof(constant) == sizeof(spvgen_constant_value), "and likewise");

// The result points into `from`.
inline spvgen_dispatch view(const dispatch &from) {
    spvgen_dispatch to = spvgen_dispatch();
    to.shader = from.shader;
    to.arguments = from.arguments.data();
    to.argument_count = from.arguments.size();
    to.push_constants = from.push_constants.bytes.data();
    to.push_constants_size = from.push_constants.bytes.size();
    to.constants = from.constants.data();
    to.constant_count = from.constants.size();
    std::copy(from.workgroup_size.begin(), from.workgroup_size.end(), to.workgroup_size);
    std::copy(from.groups.begin(), from.groups.end(), to.groups);
    std::copy(from.extent.begin(), from.extent.end(), to.extent);
    return to;
}

} // namespace detail

// Each is the function of compute.h that has spvgen_ before its name.

static inline bool run(spvgen_device *device, const dispatch &what, spvgen_error *error) {
    const spvgen_dispatch plain = detail::view(what);
    return spvgen_run(device, &plain, error);
}

static inline bool batch_dispatch(spvgen_batch *batch, const dispatch &what, spvgen_error *error) {
    const spvgen_dispatch plain = detail::view(what);
    return spvgen_batch_dispatch(batch, &plain, error);
}

static inline bool batch_dispatch_indirect(spvgen_batch *batch, const dispatch &what,
                                           spvgen_buffer *groups, uint64_t offset,
                                           spvgen_error *error) {
    const spvgen_dispatch plain = detail::view(what);
    return spvgen_batch_dispatch_indirect(batch, &plain, groups, offset, error);
}

static inline bool prepare(spvgen_device *device, const dispatch &what, spvgen_error *error) {
    const spvgen_dispatch plain = detail::view(what);
    return spvgen_prepare(device, &plain, error);
}

// `outcomes` may be null.
static inline bool prepare_many(spvgen_device *device, const std::vector<dispatch> &all,
                                uint32_t threads, std::vector<spvgen_error> *outcomes,
                                spvgen_error *error) {
    std::vector<spvgen_dispatch> plain(all.size());
    std::transform(all.begin(), all.end(), plain.begin(), detail::view);
    if (outcomes != nullptr) {
        outcomes->resize(all.size());
    }
    return spvgen_prepare_many(device, plain.data(), plain.size(), threads,
                               outcomes != nullptr ? outcomes->data() : nullptr, error);
}

} // namespace spvgen

#endif
