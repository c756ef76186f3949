// Reading, writing and sampling images. A texel is loaded and stored as a buffer's bytes are, so it
// gets the same checks.
#include "machine.h"
#include "texels.h"

// Vulkan's numbers.
enum { SWIZZLE_IDENTITY, SWIZZLE_ZERO, SWIZZLE_ONE, SWIZZLE_R };
enum { FILTER_NEAREST, FILTER_LINEAR };
enum { REPEAT, MIRRORED_REPEAT, CLAMP_TO_EDGE, CLAMP_TO_BORDER, MIRROR_CLAMP_TO_EDGE };
enum { BORDER_OPAQUE_BLACK = 2, BORDER_OPAQUE_WHITE = 4 }; // of floats; the next are of integers

// One operation on one image.
typedef struct Job {
    Machine *m;
    const Op *op;
    Resource *resource;
    const uint32_t *mask;
    const SimView *view;
    const ImageFormat *format;
    Row parts[SPARE_ROWS];
} Job;

// One level of a view. If that does not exist, its sides are 0.
typedef struct Level {
    uint32_t number;
    uint32_t sides[3]; // the last may count layers
    uint32_t start;
} Level;

static Level level_of(const Job *job, uint32_t number) {
    const SimView *view = job->view;
    Level level = {.number = number};
    if (view != NULL && number < view->levels) {
        for (int axis = 0; axis < 3; axis++) {
            level.sides[axis] = sim_image_side(&view->image, view->first_level + number, axis);
        }
        level.sides[2] *= job->op->bound ? view->layers : 1;
        level.start =
            (uint32_t)sim_image_offset(&view->image, view->first_level + number, view->first_layer);
    }
    return level;
}

static uint32_t texel_offset(const Job *job, const Level *level, uint32_t x, uint32_t y,
                             uint32_t z) {
    const uint32_t *sides = level->sides;
    return x < sides[0] && y < sides[1] && z < sides[2]
               ? level->start + ((z * sides[1] + y) * sides[0] + x) * job->format->texel_size
               : NO_OFFSET;
}

// True if an active lane is outside the image.
static bool find_texels(const Job *job, uint32_t *offsets) {
    Machine *m = job->m;
    const Row *in = job->op->in;
    Row level_row = job->op->code == OP_IMAGE_READ ? in[IN_LEVEL] : 0;
    const uint32_t *numbers = values_of(m, level_row);
    const uint32_t *x = values_of(m, in[IN_X]);
    const uint32_t *y = values_of(m, in[IN_X + 1]);
    const uint32_t *z = values_of(m, in[IN_X + 2]);
    for (uint32_t i = 0; i < 4; i++) {
        sim_check_use(m, i < 3 ? in[IN_X + i] : level_row, job->mask, USE_ADDRESS, job->op->site);
    }
    bool any_outside = false;
    Level level = level_of(job, 0);
    for (uint32_t i = m->first; i < m->end; i++) {
        offsets[i] = NO_OFFSET;
        if (job->mask[i]) {
            level = level.number == numbers[i] ? level : level_of(job, numbers[i]);
            offsets[i] = texel_offset(job, &level, x[i], y[i], z[i]);
            any_outside |= offsets[i] == NO_OFFSET;
        }
    }
    if (any_outside) {
        sim_report_texel_bounds(m, job->op, job->resource, job->mask, offsets);
    }
    return any_outside;
}

static Access access_of(const Job *job) {

    Access access = {job->resource,          job->m->offsets,
                     part_size(job->format), texel_parts(job->format),
                     job->op->site,          .rows = job->parts};
    sim_describe_offsets(job->m, &access);
    return access;
}

static void load_texels(const Job *job) {
    memset(job->m->is_tagged + job->parts[0], false, SPARE_ROWS);
    Access access = access_of(job);
    sim_load(job->m, &access, false);
}

// The channel that the view puts at `component`. One past the last gives 0, and the next 1.
static uint32_t swizzled(const Job *job, uint32_t component) {
    uint32_t swizzle = job->view != NULL ? job->view->swizzle[component] : SWIZZLE_IDENTITY;
    return swizzle == SWIZZLE_IDENTITY ? component
           : swizzle < SWIZZLE_R       ? 3 + swizzle
                                       : (swizzle - SWIZZLE_R) % 4;
}

static uint32_t one_of(const ImageFormat *format) {
    return has_float_texels(format) ? float_bits(1) : 1;
}

// Of the texels just loaded. Returns the row that has its tags.
static Row decode_channel(const Job *job, uint32_t channel, uint32_t *values) {
    Machine *m = job->m;
    Row part = channel < job->format->channels ? job->parts[channel % texel_parts(job->format)] : 0;
    if (channel < 4) {
        sim_decode_channel(job->format, channel, values_of(m, part) + m->first, values + m->first,
                           lane_count(m));
    }
    for (uint32_t i = m->first; i < m->end && channel >= 4; i++) {
        values[i] = channel == 4 ? 0 : one_of(job->format);
    }
    return part;
}

static void read_image(const Job *job, bool is_later) {
    Machine *m = job->m;
    bool any_outside = find_texels(job, m->offsets);
    load_texels(job);
    uint32_t decoded[SIM_MAX_INVOCATIONS];
    Tag outside = m->run->dispatch->robust_images || job->op->size == 0 || job->view == NULL
                      ? 0
                      : garbage_from(job->op->site) | TAG_OUTSIDE;
    for (uint32_t component = 0; component < 4; component++) {
        Row out = job->op->out[component];
        Row part =
            decode_channel(job, swizzled(job, component), is_later ? decoded : values_of(m, out));
        if (!is_later && !m->is_tagged[part] && !any_outside) {
            continue;
        }
        for (uint32_t i = m->first; i < m->end; i++) {
            if (job->mask[i]) {
                values_of(m, out)[i] = is_later ? decoded[i] : values_of(m, out)[i];
                tags_to_change(m, out)[i] =
                    m->offsets[i] == NO_OFFSET ? outside : tags_of(m, part)[i];
            }
        }
    }
}

// A float that is too large for a half overflows here.
static Tag stored_tag(const Job *job, Row value, Row part, uint32_t lane) {
    const Machine *m = job->m;
    Tag tag = tags_of(m, value)[lane];
    if (job->format->stored_as != SPVGEN_SCALAR_FLOAT16) {
        return tag;
    }
    return sim_overflow_tag(tag, float_is_finite(values_of(m, value)[lane]),
                            (values_of(m, part)[lane] & 0x7C00) != 0x7C00, job->op->site);
}

static void write_image(const Job *job) {
    Machine *m = job->m;
    find_texels(job, m->offsets);
    memset(m->is_tagged + job->parts[0], false, SPARE_ROWS);
    for (uint32_t channel = 0; channel < job->format->channels; channel++) {
        Row value = job->op->in[IN_TEXEL + channel];
        Row part = job->parts[channel % texel_parts(job->format)];
        uint32_t *encoded = values_of(m, part);
        sim_encode_channel(job->format, channel, values_of(m, value) + m->first, encoded + m->first,
                           lane_count(m));
        uint32_t special = 0;
        for (uint32_t i = m->first; i < m->end && job->format->stored_as == SPVGEN_SCALAR_FLOAT16;
             i++) {
            special |= (encoded[i] & 0x7C00) + 0x0400;
        }
        for (uint32_t i = m->first; i < m->end && (m->is_tagged[value] || special >> 15); i++) {
            Tag *tag = &tags_to_change(m, part)[i];
            *tag = larger(*tag, stored_tag(job, value, part, i));
        }
    }
    Access access = access_of(job);
    sim_store(m, &access);
}

static void query_size(const Job *job) {
    Machine *m = job->m;
    for (uint32_t i = m->first; i < m->end; i++) {
        if (job->mask[i]) {
            Level level = level_of(job, values_of(m, job->op->in[IN_LEVEL])[i]);
            for (int axis = 0; axis < 3; axis++) {
                values_of(m, job->op->out[axis])[i] = level.sides[axis];
            }
            values_of(m, job->op->out[3])[i] = job->view != NULL ? job->view->levels : 0;
        }
    }
}

// ---- Sampling, as the Vulkan specification's chapter on image operations has it

// A sample is a weighted sum of these. Bit n of a tap's number chooses the further texel along axis
// n, and bit 3 the smaller level.
typedef struct Tap {
    float weight;
    uint32_t offset; // NO_OFFSET for the border
} Tap;

static const SimSampler *sampler_of(const Job *job, uint32_t lane) {
    static const SimSampler none = {0};
    const Resource *resource =
        sim_resource(job->m, values_of(job->m, job->op->in[IN_SAMPLER])[lane]);
    return resource != NULL && resource->descriptor != NULL ? &resource->descriptor->sampler
                                                            : &none;
}

static float clamp(float value, float low, float high) {
    return fminf(fmaxf(value, low), high); // which also drops a NaN
}

static uint32_t wrap(int32_t i, int32_t side, uint32_t mode) {
    if (mode == REPEAT || mode == MIRRORED_REPEAT) {
        int32_t period = mode == REPEAT ? side : 2 * side;
        i = (i % period + period) % period;
        return (uint32_t)(i < side ? i : period - 1 - i);
    }
    i = mode == MIRROR_CLAMP_TO_EDGE && i < 0 ? -1 - i : i;
    return (uint32_t)(mode == CLAMP_TO_BORDER ? i : i < 0 ? 0 : i < side ? i : side - 1);
}

static Tap tap_of(const Job *job, uint32_t lane, uint32_t number) {
    const Machine *m = job->m;
    const Op *op = job->op;
    const SimSampler *sampler = sampler_of(job, lane);
    bool gathers = op->detail != 0;
    float lod = as_float(values_of(m, op->in[IN_LEVEL])[lane]) + sampler->lod_bias;
    lod = gathers ? 0 : clamp(lod, sampler->min_lod, sampler->max_lod);
    bool blends = has_float_texels(job->format);
    bool is_linear = gathers || (blends && (lod > 0 ? sampler->min_filter : sampler->mag_filter) ==
                                               FILTER_LINEAR);
    lod = clamp(lod, 0, (float)job->view->levels - 1);
    lod = blends && sampler->mipmap_mode == FILTER_LINEAR ? lod : ceilf(lod + 0.5F) - 1;
    Tap tap = {number & 8 ? lod - floorf(lod) : 1 - (lod - floorf(lod)), NO_OFFSET};
    if (tap.weight == 0) {
        return tap;
    }
    Level level = level_of(job, (uint32_t)lod + (number >> 3));
    uint32_t at[3] = {0};
    for (uint32_t axis = 0; axis < op->size; axis++) {
        float place = as_float(values_of(m, op->in[IN_X + axis])[lane]);
        place *= sampler->unnormalised ? 1 : (float)level.sides[axis];
        place = clamp(place - (is_linear ? 0.5F : 0), -1e9F, 1e9F);
        float fraction = is_linear ? place - floorf(place) : 0;
        uint32_t further = number >> axis & 1;
        tap.weight *= gathers ? 1 : further ? fraction : 1 - fraction;
        uint32_t moved = values_of(m, op->in[IN_TEXEL_OFFSETS])[lane] >> 8 * axis & 0xFF;
        int32_t texel = (int32_t)floorf(place) + (int32_t)further + (int32_t)(moved ^ 0x80) - 0x80;
        at[axis] = wrap(texel, (int32_t)larger(level.sides[axis], 1), sampler->address_modes[axis]);
    }
    if (op->bound) {
        at[2] = (uint32_t)clamp(rintf(as_float(values_of(m, op->in[IN_X + 2])[lane])), 0,
                                (float)level.sides[2] - 1);
    }
    tap.offset = tap.weight != 0 ? texel_offset(job, &level, at[0], at[1], at[2]) : NO_OFFSET;
    return tap;
}

static uint32_t border_of(const Job *job, uint32_t lane, uint32_t channel) {
    uint32_t color = sampler_of(job, lane)->border_color;
    return color >= (channel == 3 ? BORDER_OPAQUE_BLACK : BORDER_OPAQUE_WHITE) ? one_of(job->format)
                                                                               : 0;
}

// Adds a channel of the texels just loaded to a result.
static void add_tap(const Job *job, const float *weights, uint32_t channel, Row out) {
    Machine *m = job->m;
    uint32_t values[SIM_MAX_INVOCATIONS];
    const Tag *tags = tags_of(m, decode_channel(job, channel, values));
    uint32_t *sums = values_of(m, out);
    for (uint32_t i = m->first; i < m->end; i++) {
        if (weights[i] == 0) {
            continue;
        }
        uint32_t value = m->offsets[i] == NO_OFFSET && channel < job->format->channels
                             ? border_of(job, i, channel)
                             : values[i];
        sums[i] = weights[i] == 1 && sums[i] == 0
                      ? value
                      : float_bits(as_float(sums[i]) + weights[i] * as_float(value));
        if (tags[i] != 0) {
            tags_to_change(m, out)[i] = tags[i];
        }
    }
}

static void sample_image(const Job *job) {
    static const uint32_t gathered_into[4] = {3, 2, 0, 1};
    Machine *m = job->m;
    const Op *op = job->op;
    for (uint32_t k = 0; k < 4; k++) {
        sim_check_use(m, op->in[IN_X + k], job->mask, USE_ADDRESS, op->site);
        for (uint32_t i = m->first; i < m->end; i++) {
            values_of(m, op->out[k])[i] &= ~job->mask[i];
        }
    }
    if (job->view == NULL) {
        memset(m->offsets, 0xFF, m->lanes * sizeof *m->offsets);
        sim_report_texel_bounds(m, op, job->resource, job->mask, m->offsets);
        return;
    }
    float weights[SIM_MAX_INVOCATIONS];
    for (uint32_t number = 0; number < 16 && !m->is_stopped; number++) {
        if (number % 8 >> op->size != 0 || (number >= 8 && job->view->levels == 1)) {
            continue;
        }
        for (uint32_t i = m->first; i < m->end; i++) {
            Tap tap = job->mask[i] ? tap_of(job, i, number) : (Tap){0, NO_OFFSET};
            weights[i] = tap.weight;
            m->offsets[i] = tap.offset;
        }
        load_texels(job);
        if (op->detail != 0) {
            add_tap(job, weights, swizzled(job, op->detail - 1),
                    op->out[gathered_into[number % 4]]);
        }
        for (uint32_t component = 0; component < 4 && op->detail == 0; component++) {
            add_tap(job, weights, swizzled(job, component), op->out[component]);
        }
    }
}

static void address_texels(const Job *job) {
    Machine *m = job->m;
    find_texels(job, m->offsets);
    uint32_t *out = values_of(m, job->op->out[0]);
    for (uint32_t i = m->first; i < m->end; i++) {
        out[i] = job->mask[i] ? m->offsets[i] : out[i];
    }
}

static void on_image(Machine *m, const Op *op, Resource *resource, const uint32_t *mask,
                     bool is_later) {
    Job job = {m, op, resource, mask, .view = resource->view, .format = resource->format};
    job.format = job.view != NULL ? job.format : &spvk_image_formats[0];
    for (uint32_t i = 0; i < SPARE_ROWS; i++) {
        job.parts[i] = m->program->row_count + i;
    }
    switch (op->code) {
    case OP_IMAGE_READ:
        read_image(&job, is_later);
        break;
    case OP_IMAGE_WRITE:
        write_image(&job);
        break;
    case OP_IMAGE_SAMPLE:
        sample_image(&job);
        break;
    case OP_IMAGE_SIZE:
        query_size(&job);
        break;
    default:
        address_texels(&job);
        break;
    }
}

void sim_run_image(Machine *m, const Op *op) {
    sim_for_each_resource(m, op, on_image);
}
