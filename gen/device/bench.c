#include "device/bench.h"

#include "os/os.h"

#include <math.h>
#include <stdlib.h>

// Order statistics

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void sort_reals(double *reals, size_t count) {
    if (count > 1) {
        qsort(reals, count, sizeof *reals, by_value);
    }
}

double quantile(const double *sorted, size_t count, double fraction) {
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    size_t above = below + 1 < count ? below + 1 : below;
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

// Each sample falls below the true median as a coin falls heads.
size_t median_interval_margin(size_t count) {
    double exactly = ldexp(1, -(int)count); // the chance that `below` samples do
    double at_most = exactly;
    size_t below = 0;
    while (2 * at_most <= 0.05) {
        exactly *= (double)(count - below) / (double)(below + 1);
        at_most += exactly;
        below++;
    }
    return below - 1;
}

// Two trees side by side: which entries belong together, and how their times compare.

static bool differ_at_most_in_workgroup(const Entry *a, const Entry *b) {
    bool same = strcmp(a->variant, b->variant) == 0 && a->varied.count == b->varied.count;
    for (size_t i = 0; same && i < a->varied.count; i++) {
        same = strcmp(a->varied.items[i].value, b->varied.items[i].value) == 0;
    }
    return same;
}

// A change may be one of the shader's own workgroup size, so a lone entry on each side is a pair.
static Entry *find_old(const Benchmark *benchmark, const Entry *entry) {
    Entry *alike = NULL;
    size_t alike_count = 0;
    for (Entry *other = benchmark->entries.items;
         other < benchmark->entries.items + benchmark->entries.count; other++) {
        if (other == entry || !differ_at_most_in_workgroup(entry, other)) {
            continue;
        }
        if (other->is_old && memcmp(other->launch.workgroup_size, entry->launch.workgroup_size,
                                    sizeof entry->launch.workgroup_size) == 0) {
            return other;
        }
        alike = other;
        alike_count++;
    }
    return alike_count == 1 && alike->is_old ? alike : NULL;
}

// An entry with no partner gets a reason, and goes last.
static void benchmark_pair_entries(Benchmark *benchmark) {
    Entries ordered = {0};
    bool *paired = ARENA_ARRAY(benchmark->arena, bool, benchmark->entries.count);
    for (size_t i = 0; i < benchmark->entries.count; i++) {
        const Entry *entry = &benchmark->entries.items[i];
        const Entry *old = entry->is_old ? NULL : find_old(benchmark, entry);
        if (old) {
            VEC_PUSH(benchmark->arena, &ordered, *old);
            VEC_PUSH(benchmark->arena, &ordered, *entry);
            paired[i] = paired[old - benchmark->entries.items] = true;
        }
    }
    benchmark->pair_count = ordered.count / 2;
    for (size_t i = 0; i < benchmark->entries.count; i++) {
        Entry entry = benchmark->entries.items[i];
        if (!paired[i]) {
            entry.reason = entry.is_old ? "the new tree lacks it" : "the old tree lacks it";
            VEC_PUSH(benchmark->arena, &ordered, entry);
        }
    }
    benchmark->entries = ordered;
}

// The two take their turns together, so a clock that drifts changes both and not their ratio.
Speedup pair_speedup(const Entry *old, const Entry *new) {
    double ratios[PAIRED_ROUNDS];
    for (size_t round = 0; round < PAIRED_ROUNDS; round++) {
        ratios[round] = fmax(old->round_medians[round], 1) / fmax(new->round_medians[round], 1);
    }
    sort_reals(ratios, PAIRED_ROUNDS);
    const size_t outside = median_interval_margin(PAIRED_ROUNDS);
    return (Speedup){quantile(ratios, PAIRED_ROUNDS, 0.5), ratios[outside],
                     ratios[PAIRED_ROUNDS - 1 - outside]};
}

// Every combination of variant, varied value and workgroup size.

enum { MAX_ENTRIES = 10000 };

const char *entry_label(Arena *arena, const Entry *entry) {
    Buf text = {0};
    buf_add_text(&text, entry->variant);
    for (size_t i = 0; i < entry->varied.count; i++) {
        buf_printf(&text, " %s=%s", entry->varied.items[i].name, entry->varied.items[i].value);
    }
    return buf_finish(&text, arena).ptr;
}

const char *entry_subject(Arena *arena, const Entry *entry) {
    const char *label = entry_label(arena, entry);
    label = entry->is_old ? str_format(arena, "the old %s", label) : label;
    if (!entry->launch.shader) {
        return label;
    }
    return str_format(arena, "%s at %s", label, launch_workgroup_text(arena, &entry->launch));
}

// Workgroup sizes

// Powers of two, on the axes that the shader leaves open and along which the problem extends.
// With several axes only two totals are tried, each in several shapes.
static void sweep_workgroups(Arena *arena, const Launch *launch, Workgroups *workgroups) {
    uint32_t largest[3] = {1024, 32, 4};
    size_t open_axes = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        bool open = launch_axis_is_open(launch, axis) && (axis == 0 || launch->size[axis] > 1);
        largest[axis] = open ? largest[axis] : 1;
        open_axes += open;
    }
    for (uint32_t z = 1; z <= largest[2]; z *= 4) {
        for (uint32_t y = 1; y <= largest[1]; y *= 2) {
            for (uint32_t x = largest[0] > 1 ? 4 : 1; x <= largest[0]; x *= 2) {
                uint32_t total = x * y * z;
                bool wanted = largest[0] == 1  ? open_axes > 0
                              : open_axes == 1 ? total >= 32
                                               : total == 64 || total == 256;
                Workgroup workgroup = {{x, y, z}};
                for (size_t axis = 0; axis < 3; axis++) {
                    workgroup.size[axis] = largest[axis] > 1 ? workgroup.size[axis] : 0;
                }
                if (wanted) {
                    VEC_PUSH(arena, workgroups, workgroup);
                }
            }
        }
    }
}

// Skips a size that the entries from `first` on have already.
static void add_unless_present(Benchmark *benchmark, size_t first, const Entry *entry) {
    for (size_t i = first; i < benchmark->entries.count; i++) {
        if (memcmp(benchmark->entries.items[i].launch.workgroup_size, entry->launch.workgroup_size,
                   sizeof entry->launch.workgroup_size) == 0) {
            return;
        }
    }
    VEC_PUSH(benchmark->arena, &benchmark->entries, *entry);
}

// The shader's own size comes first, as the one most likely to be right. An axis that it fixes
// stays as it is, so that fixed and open variants can meet in one table.
static bool add_workgroup_sizes(Benchmark *benchmark, Entry entry) {
    Arena *arena = benchmark->arena;
    const Workgroups *given = &benchmark->request.workgroups;
    const uint32_t *own = entry.launch.workgroup_size;
    Workgroups sizes = {0};
    for (size_t i = 0; i < given->count; i++) {
        VEC_PUSH(arena, &sizes, given->items[i]);
    }
    if (benchmark->sweep) {
        sweep_workgroups(arena, &entry.launch, &sizes);
    }
    size_t first = benchmark->entries.count;
    bool is_placeholder = own[0] == 1 && own[1] == 1 && own[2] == 1;
    if (sizes.count == 0 || (benchmark->sweep && !is_placeholder)) {
        add_unless_present(benchmark, first, &entry);
    }
    for (size_t i = 0; i < sizes.count; i++) {
        if (!launch_set_workgroup(&entry.launch, sizes.items[i], false, "--workgroup",
                                  benchmark->request.values.diags)) {
            return false;
        }
        add_unless_present(benchmark, first, &entry);
    }
    return true;
}

// Variants and varied values

static bool read_work(Values *values, const char *flag, const char *text, double *amount) {
    Number number = {0};
    if (text && !values_number(values, &(Setting){flag, .value = text}, &number)) {
        return false;
    }
    if (text && !(number.real > 0 && isfinite(number.real))) {
        diag_error(values->diags, NO_LOC, "%s needs a number above zero, not '%s'", flag, text);
        return false;
    }
    *amount = number.real;
    return true;
}

// The varied names are the last of the settings, and are set from `next` on.
static bool add_combinations(Benchmark *benchmark, const Kernel *kernel, size_t next) {
    Values *values = &benchmark->request.values;
    size_t count = benchmark->varied.count;
    Setting *current = count ? &values->settings.items[values->settings.count - count] : NULL;
    if (next < count) {
        Str rest = str_from(benchmark->varied.items[next].value);
        for (Str value; take_field(&rest, ',', &value);) {
            current[next].value = str_copy(values->arena, value);
            if (!add_combinations(benchmark, kernel, next + 1)) {
                return false;
            }
        }
        return true;
    }
    Entry entry = {.variant = kernel->shader->variant->name};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(values->arena, &entry.varied, current[i]);
    }
    if (!launch_prepare(&entry.launch, &benchmark->request, kernel) ||
        !read_work(values, "--flops", benchmark->flops, &entry.flops) ||
        !read_work(values, "--bytes", benchmark->bytes, &entry.bytes) ||
        !add_workgroup_sizes(benchmark, entry)) {
        return false;
    }
    if (benchmark->entries.count > MAX_ENTRIES) {
        diag_error(values->diags, NO_LOC, "there are more than %d combinations to time",
                   MAX_ENTRIES);
    }
    return benchmark->entries.count <= MAX_ENTRIES;
}

static bool add_shaders(Benchmark *benchmark, const KernelSet *set) {
    Diags *diags = benchmark->request.values.diags;
    bool ok = true;
    for (size_t i = 0; ok && i < set->kernels.count; i++) {
        const Kernel *kernel = set->kernels.items[i];
        diags->variant = set->kernels.count > 1 ? kernel->shader->variant->name : NULL;
        ok = add_combinations(benchmark, kernel, 0);
    }
    diags->variant = NULL;
    for (size_t i = 0; i < set->left_out.count; i++) {
        const Shader *shader = set->left_out.items[i]->shader;
        const char *reason =
            str_format(benchmark->arena, "the compiler lacks %s", shader->missing_extension);
        VEC_PUSH(benchmark->arena, &benchmark->entries,
                 (Entry){.variant = shader->variant->name, .reason = reason});
    }
    return ok;
}

// A name need only be known to one shader, of either tree.
static bool check_names(const Benchmark *benchmark) {
    const Request *request = &benchmark->request;
    const KernelSet *sets[] = {benchmark->set, benchmark->old};
    Kernels all = {0};
    for (size_t tree = 0; tree < 2 && sets[tree]; tree++) {
        for (size_t i = 0; i < sets[tree]->kernels.count; i++) {
            VEC_PUSH(benchmark->arena, &all, sets[tree]->kernels.items[i]);
        }
    }
    return inputs_check_unknown(&all, &request->values.settings, &request->expressions,
                                request->values.diags);
}

bool benchmark_list_entries(Benchmark *benchmark) {
    if (!check_names(benchmark) || !add_shaders(benchmark, benchmark->set)) {
        return false;
    }
    if (!benchmark->old) {
        return true;
    }
    const size_t first_old = benchmark->entries.count;
    Diags *diags = benchmark->request.values.diags;
    if (!add_shaders(benchmark, benchmark->old)) {
        diag_note(diags, diags->list.items[diags->list.count - 1], NO_LOC,
                  "this is about the old tree");
        return false;
    }
    for (size_t i = first_old; i < benchmark->entries.count; i++) {
        benchmark->entries.items[i].is_old = true;
    }
    benchmark_pair_entries(benchmark);
    return true;
}

// Each entry first runs once on fresh data, to be checked. Then all are timed in turns, so that a
// clock that ramps up or throttles treats them alike.

enum { MAX_SAMPLES = 1000, MAX_BATCH = 200 };

static size_t round_count(const Benchmark *benchmark) {
    return benchmark->old ? PAIRED_ROUNDS : RANKED_ROUNDS;
}

// Checking

// What the first entry that ran wrote, or the old one of a pair.
typedef struct Reference {
    const Entry *entry;
    SlotParts outputs;
    Arena arena;
} Reference;

static const Array *reference_output(const Reference *reference, const char *name) {
    for (size_t i = 0; i < reference->outputs.count; i++) {
        if (strcmp(reference->outputs.items[i].name, name) == 0) {
            return reference->outputs.items[i].array;
        }
    }
    return NULL;
}

// Two entries that round the same input to different types may differ by as much.
static spvgen_scalar precision_between(const Launch *a, const Launch *b) {
    spvgen_scalar precision = SPVGEN_SCALAR_NONE;
    for (const Slot *left = a->slots; left < a->slots + a->slot_count; left++) {
        for (const Slot *right = b->slots; right < b->slots + b->slot_count; right++) {
            if (left->content && right->content &&
                left->content->scalar != right->content->scalar &&
                strcmp(left->binding->name, right->binding->name) == 0) {
                precision = coarser_float(
                    precision, coarser_float(left->content->scalar, right->content->scalar));
            }
        }
    }
    return precision;
}

static void compare_with_reference(Benchmark *benchmark, const Reference *reference, Entry *entry,
                                   const SlotPart *got) {
    Arena *arena = benchmark->arena;
    Diags *diags = benchmark->device.diags;
    const Array *expected = reference_output(reference, got->name);
    const char *other = entry_subject(arena, reference->entry);
    const char *subject = str_format(arena, "'%s' of %s differs from %s", got->name,
                                     entry_subject(arena, entry), other);
    if (!expected || !shapes_are_comparable(got->array, expected)) {
        diag_error(diags, NO_LOC, "%s, which has no such output of shape %s", subject,
                   shape_text(arena, &got->array->shape));
        entry->disagrees = true;
        return;
    }
    entry->disagrees |=
        !reference_check_finite(expected, str_format(arena, "'%s' of %s", got->name, other), diags);
    const Comparison comparison =
        compare_arrays(got->array, expected, benchmark->request.tolerance,
                       precision_between(&entry->launch, &reference->entry->launch));
    if (comparison.mismatches) {
        comparison_report(&comparison, subject, got->array, expected, diags);
        entry->disagrees = true;
    }
}

static void check_output(Benchmark *benchmark, Reference *reference, Entry *entry, const Slot *slot,
                         const Array *whole, Arena *arena) {
    for (size_t i = 0; i < slot->expected.count; i++) {
        const SlotPart *part = &slot->expected.items[i];
        const char *subject = str_format(arena, "'%s' of %s differs from --expect", part->name,
                                         entry_subject(arena, entry));
        entry->disagrees |=
            launch_compare(&entry->launch, slot_extract(arena, slot, part->field, whole), part,
                           benchmark->request.tolerance, subject, benchmark->device.diags)
                .mismatches > 0;
    }
    const SlotParts parts = slot_parts(arena, slot, whole);
    for (size_t i = 0; i < parts.count; i++) {
        bool is_expected = false;
        for (size_t k = 0; k < slot->expected.count; k++) {
            is_expected |= slot->expected.items[k].field == parts.items[i].field;
        }
        if (reference->entry == entry) {
            VEC_PUSH(arena, &reference->outputs, parts.items[i]);
        } else if (benchmark->compare && !is_expected) {
            compare_with_reference(benchmark, reference, entry, &parts.items[i]);
        }
    }
}

static bool check_outputs(Benchmark *benchmark, Reference *reference, Entry *entry) {
    const Launch *launch = &entry->launch;
    bool is_first = !reference->entry;
    Arena scratch = {0};
    Arena *arena = is_first ? &reference->arena : &scratch;
    reference->entry = is_first ? entry : reference->entry;
    bool ok = true;
    bool changed = false;
    for (size_t i = 0; ok && i < launch->slot_count; i++) {
        const Slot *slot = &launch->slots[i];
        if (!slot_is_output(slot)) {
            continue;
        }
        const Array *output = device_read(&benchmark->device, slot, arena);
        ok = output != NULL;
        if (ok) {
            changed |= memcmp(output->data, slot->content->data, array_bytes(output)) != 0;
            check_output(benchmark, reference, entry, slot, output, arena);
        }
    }
    if (ok && is_first && !changed) {
        diag_remark(benchmark->device.diags, NO_LOC, "%s changed none of its outputs",
                    entry_subject(arena, entry));
    }
    arena_free(&scratch);
    return ok;
}

// What the device refuses ends only that entry. A failure once work is submitted ends them all.
static bool try_entry(Benchmark *benchmark, spvgen_batch *batch, Reference *reference,
                      Entry *entry) {
    Device *device = &benchmark->device;
    if (!spvgen_batch_reset(batch, &device->error)) {
        return false;
    }
    if (!device_load(device, &entry->launch, &entry->dispatch) ||
        !spvgen_batch_dispatch(batch, &entry->dispatch, &device->error)) {
        entry->reason = device_reason(device, entry->variant);
        return true;
    }
    return spvgen_batch_run(batch, &device->error) && check_outputs(benchmark, reference, entry);
}

// Timing

// The first `lead_in` dispatches of each submission are not counted.
static bool take_samples(Benchmark *benchmark, spvgen_batch *batch, Entry *entry, size_t count,
                         size_t lead_in) {
    Device *device = &benchmark->device;
    bool ok = true;
    while (ok && count > 0) {
        size_t now = count < MAX_BATCH ? count : MAX_BATCH;
        count -= now;
        ok = spvgen_batch_reset(batch, &device->error);
        for (size_t i = 0; ok && i < lead_in + now; i++) {
            ok = (!benchmark->cold ||
                  device_use_cold_copy(device, &entry->launch, &entry->dispatch)) &&
                 spvgen_batch_dispatch(batch, &entry->dispatch, &device->error);
        }
        spvgen_profile_clear(device->handle);
        ok = ok && spvgen_batch_run(batch, &device->error);
        size_t event_count = 0;
        const spvgen_profile_event *events = spvgen_profile_events(device->handle, &event_count);
        for (size_t i = lead_in; ok && i < event_count; i++) {
            VEC_PUSH(benchmark->arena, &entry->samples, events[i].duration_ns);
        }
    }
    return ok;
}

// Runs for about `ns`, and learns from the shortest run how many samples the budget allows.
static bool warm_up(Benchmark *benchmark, spvgen_batch *batch, Entry *entry, double ns) {
    uint64_t start = os_clock_ns();
    double shortest = INFINITY;
    size_t count = 2;
    do {
        if (!take_samples(benchmark, batch, entry, count, 0)) {
            return false;
        }
        for (size_t i = 0; i < entry->samples.count; i++) {
            shortest = fmin(shortest, fmax(entry->samples.items[i], 1));
        }
        entry->samples.count = 0;
        double left = ns - (double)(os_clock_ns() - start);
        count = (size_t)fmin(fmax(left / shortest, 0), fmin(2.0 * (double)count, MAX_BATCH));
    } while (count > 0);
    const size_t rounds = round_count(benchmark);
    double allowed = fmin(fmax(benchmark->budget_ns / shortest, (double)rounds), MAX_SAMPLES);
    entry->wanted_samples = benchmark->repeat ? benchmark->repeat : (size_t)allowed;
    if (benchmark->old && entry->wanted_samples < rounds) {
        entry->wanted_samples = rounds; // each round must give a ratio
    }
    entry->is_brief = allowed > (double)rounds;
    return true;
}

// After another entry's turn the caches hold its data, which matters to a brief dispatch.
static bool take_turn(Benchmark *benchmark, spvgen_batch *batch, Entry *entry, size_t round) {
    const size_t first = entry->samples.count;
    const size_t count = entry->wanted_samples * (round + 1) / round_count(benchmark) -
                         entry->wanted_samples * round / round_count(benchmark);
    if (!take_samples(benchmark, batch, entry, count, entry->is_brief)) {
        return false;
    }
    if (count > 0) {
        sort_reals(entry->samples.items + first, count);
        entry->round_medians[round] = quantile(entry->samples.items + first, count, 0.5);
    }
    return true;
}

// Both

// Every entry goes through one pass before any starts the next. The later passes are the rounds.
enum { PASS_CHECK, PASS_WARM_UP, PASS_FIRST_ROUND };

static bool run_pass(Benchmark *benchmark, spvgen_batch *batch, size_t pass) {
    const size_t count = benchmark->entries.count;
    const size_t passes = PASS_FIRST_ROUND + round_count(benchmark);
    Reference reference = {0};
    double warm_up_share = 2; // the device idled during the checks, so the first takes longer
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        // The two of a pair take turns at going first.
        const bool swapped = i < 2 * benchmark->pair_count && pass % 2 == 1;
        Entry *entry = &benchmark->entries.items[swapped ? i ^ 1 : i];
        if (benchmark->observer.progress) {
            benchmark->observer.progress(benchmark->observer.context, (pass * count + i) / passes,
                                         count, entry->variant);
        }
        if (entry->is_old) {
            arena_free(&reference.arena);
            reference = (Reference){0};
        }
        if (entry->reason) {
            continue;
        }
        device_guard(&benchmark->device, entry_subject(benchmark->arena, entry));
        ok = pass == PASS_CHECK ? try_entry(benchmark, batch, &reference, entry)
             : pass == PASS_WARM_UP
                 ? warm_up(benchmark, batch, entry, benchmark->budget_ns * warm_up_share)
                 : take_turn(benchmark, batch, entry, pass - PASS_FIRST_ROUND);
        device_unguard();
        warm_up_share = 0.2;
        benchmark->device.diags->variant = ok ? NULL : entry->variant;
    }
    arena_free(&reference.arena);
    return ok;
}

bool benchmark_measure(Benchmark *benchmark) {
    Device *device = &benchmark->device;
    spvgen_batch *batch = spvgen_batch_create(device->handle, &device->error);
    bool ok = batch && spvgen_profile_start(device->handle, &device->error);
    for (size_t pass = 0; ok && pass < PASS_FIRST_ROUND + round_count(benchmark); pass++) {
        ok = run_pass(benchmark, batch, pass);
    }
    if (!ok) {
        diag_error(device->diags, NO_LOC, "%s", device->error.message);
    }
    device->diags->variant = NULL;
    spvgen_batch_destroy(batch);
    return ok;
}

// Equal times keep the order of the entries.
static int by_median(const void *left, const void *right) {
    const Entry *a = *(const Entry *const *)left;
    const Entry *b = *(const Entry *const *)right;
    if (a->median != b->median) {
        return a->median < b->median ? -1 : 1;
    }
    return (a > b) - (a < b);
}

// A half kernel cannot stand in for a float one, however fast it is.
static bool have_same_types(const Launch *a, const Launch *b) {
    bool same = a->slot_count == b->slot_count;
    for (size_t i = 0; same && i < a->slot_count; i++) {
        const spvgen_binding *left = a->slots[i].binding;
        const spvgen_binding *right = b->slots[i].binding;
        same = left->type == right->type && left->scalar == right->scalar &&
               left->image_dimension == right->image_dimension &&
               left->image_format == right->image_format;
    }
    return same;
}

static bool wins(const Benchmark *benchmark, size_t place, size_t top) {
    const Entry *entry = benchmark->ranking.items[place];
    size_t ahead = 0;
    for (size_t i = 0; i < place; i++) {
        const Entry *faster = benchmark->ranking.items[i];
        if (faster->wins && faster->launch.shader == entry->launch.shader) {
            return false;
        }
        ahead += faster->wins && have_same_types(&faster->launch, &entry->launch);
    }
    return !entry->disagrees && ahead < top;
}

void benchmark_rank(Benchmark *benchmark, size_t top) {
    for (size_t i = 0; i < benchmark->entries.count; i++) {
        Entry *entry = &benchmark->entries.items[i];
        size_t count = entry->samples.count;
        if (count > 0) {
            sort_reals(entry->samples.items, count);
            entry->median = quantile(entry->samples.items, count, 0.5);
            entry->lower_quartile = quantile(entry->samples.items, count, 0.25);
            entry->upper_quartile = quantile(entry->samples.items, count, 0.75);
            VEC_PUSH(benchmark->arena, &benchmark->ranking, entry);
        }
    }
    if (benchmark->ranking.count > 1) {
        qsort(benchmark->ranking.items, benchmark->ranking.count, sizeof(Entry *), by_median);
    }
    for (size_t place = 0; place < benchmark->ranking.count; place++) {
        benchmark->ranking.items[place]->wins = !benchmark->old && wins(benchmark, place, top);
    }
}
