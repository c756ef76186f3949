// Every combination of variant, varied value and workgroup size.
#include "runner/contest.h"

#include <math.h>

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
    const uint32_t *ids = launch->shader->reflection->workgroup_spec_ids;
    uint32_t largest[3] = {1024, 32, 4};
    size_t open_axes = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        bool open = ids[axis] != SPVGEN_NO_SPEC_ID && (axis == 0 || launch->size[axis] > 1);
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
static void add_unless_present(Contest *contest, size_t first, const Entry *entry) {
    for (size_t i = first; i < contest->entries.count; i++) {
        if (memcmp(contest->entries.items[i].launch.workgroup_size, entry->launch.workgroup_size,
                   sizeof entry->launch.workgroup_size) == 0) {
            return;
        }
    }
    VEC_PUSH(contest->arena, &contest->entries, *entry);
}

// The shader's own size comes first, as the one most likely to be right. An axis that it fixes
// stays as it is, so that fixed and open variants can meet in one table.
static void add_workgroup_sizes(Contest *contest, Entry entry) {
    Arena *arena = contest->arena;
    const Workgroups *given = &contest->request.workgroups;
    const uint32_t *own = entry.launch.workgroup_size;
    Workgroups sizes = {0};
    for (size_t i = 0; i < given->count; i++) {
        VEC_PUSH(arena, &sizes, given->items[i]);
    }
    if (contest->sweep) {
        sweep_workgroups(arena, &entry.launch, &sizes);
    }
    size_t first = contest->entries.count;
    bool is_placeholder = own[0] == 1 && own[1] == 1 && own[2] == 1;
    if (sizes.count == 0 || (contest->sweep && !is_placeholder)) {
        add_unless_present(contest, first, &entry);
    }
    for (size_t i = 0; i < sizes.count; i++) {
        launch_set_workgroup(&entry.launch, sizes.items[i]);
        add_unless_present(contest, first, &entry);
    }
}

// Variants and varied values

static bool read_work(Values *values, const char *flag, const char *text, double *amount) {
    Number number = {0};
    if (text && !values_number(values, flag, str_from(text), &number)) {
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
static bool add_combinations(Contest *contest, const Shader *shader, size_t next) {
    Values *values = &contest->request.values;
    size_t count = contest->varied.count;
    Setting *current = count ? &values->settings.items[values->settings.count - count] : NULL;
    if (next < count) {
        Str rest = str_from(contest->varied.items[next].value);
        for (Str value; take_field(&rest, ',', &value);) {
            current[next].value = str_copy(values->arena, value);
            if (!add_combinations(contest, shader, next + 1)) {
                return false;
            }
        }
        return true;
    }
    Entry entry = {.variant = shader->variant->name};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(values->arena, &entry.varied, current[i]);
    }
    if (!launch_prepare(&entry.launch, &contest->request, shader) ||
        !read_work(values, "--flops", contest->flops, &entry.flops) ||
        !read_work(values, "--bytes", contest->bytes, &entry.bytes)) {
        return false;
    }
    add_workgroup_sizes(contest, entry);
    if (contest->entries.count > MAX_ENTRIES) {
        diag_error(values->diags, NO_LOC, "there are more than %d combinations to time",
                   MAX_ENTRIES);
    }
    return contest->entries.count <= MAX_ENTRIES;
}

static bool add_lineup(Contest *contest, const Lineup *lineup) {
    Diags *diags = contest->request.values.diags;
    bool ok = true;
    for (size_t i = 0; ok && i < lineup->shaders.count; i++) {
        const Shader *shader = lineup->shaders.items[i];
        diags->variant = lineup->shaders.count > 1 ? shader->variant->name : NULL;
        ok = add_combinations(contest, shader, 0);
    }
    diags->variant = NULL;
    for (size_t i = 0; i < lineup->left_out.count; i++) {
        const Shader *shader = lineup->left_out.items[i];
        const char *reason =
            str_format(contest->arena, "the compiler lacks %s", shader->missing_extension);
        VEC_PUSH(contest->arena, &contest->entries,
                 (Entry){.variant = shader->variant->name, .reason = reason});
    }
    return ok;
}

// A name need only be known to one shader, of either tree.
static bool check_names(const Contest *contest) {
    const Request *request = &contest->request;
    const Lineup *lineups[] = {&contest->lineup, contest->old};
    ShaderList all = {0};
    for (size_t tree = 0; tree < 2 && lineups[tree]; tree++) {
        for (size_t i = 0; i < lineups[tree]->shaders.count; i++) {
            VEC_PUSH(contest->arena, &all, lineups[tree]->shaders.items[i]);
        }
    }
    return inputs_check_unknown(&all, &request->values.settings, &request->expressions,
                                request->values.diags);
}

bool contest_list_entries(Contest *contest) {
    if (!check_names(contest) || !add_lineup(contest, &contest->lineup)) {
        return false;
    }
    if (!contest->old) {
        return true;
    }
    const size_t first_old = contest->entries.count;
    Diags *diags = contest->request.values.diags;
    if (!add_lineup(contest, contest->old)) {
        diag_note(diags, diags->list.items[diags->list.count - 1], NO_LOC,
                  "this is about the old tree");
        return false;
    }
    for (size_t i = first_old; i < contest->entries.count; i++) {
        contest->entries.items[i].is_old = true;
    }
    contest_pair_entries(contest);
    return true;
}
