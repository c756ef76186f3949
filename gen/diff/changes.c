#include "diff/changes.h"

#include <stdlib.h>
#include <string.h>

// Every key that is not listed here is part of the interface, so a new one errs on the safe side.
// The sources may be rearranged freely: these count only as details of another change.
static const char *const source_keys[] = {"template", "parameters", "size", "shared_memory_size"};
static const char code_key[] = "hash";

static bool contains(const char *const *items, size_t count, const char *wanted) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(items[i], wanted) == 0) {
            return true;
        }
    }
    return false;
}

bool key_is_interface(const char *key) {
    return !contains(source_keys, COUNT_OF(source_keys), key);
}

static bool items_equal(StringList a, StringList b) {
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = strcmp(a.items[i], b.items[i]) == 0;
    }
    return equal;
}

// Version 0.1.0 wrote no stage, nor the other keys that came after it. They have not changed.
static bool predates(const ManifestShader *shader, const char *key) {
    return manifest_field(shader, code_key) && !manifest_field(shader, "stage") &&
           !manifest_field(shader, key) && strcmp(key, "missing_extension") != 0;
}

static void compare_keys_of(Arena *arena, Change *change, Side side) {
    const ManifestShader *shader = change->sides[side];
    const ManifestShader *other = change->sides[side == BEFORE ? AFTER : BEFORE];
    for (size_t i = 0; i < shader->fields.count; i++) {
        const char *key = shader->fields.items[i].key;
        if (items_equal(shader->fields.items[i].items, manifest_items(other, key)) ||
            predates(other, key)) {
            continue;
        }
        if (strcmp(key, code_key) == 0) {
            change->of_code = true;
        } else if (!contains(change->keys.items, change->keys.count, key)) {
            VEC_PUSH(arena, &change->keys, key);
            change->of_interface |= key_is_interface(key);
        }
    }
}

static uint64_t size_in(const ManifestShader *shader, const char *key) {
    StringList items = shader ? manifest_items(shader, key) : (StringList){0};
    uint64_t size = items.count == 1 ? strtoull(items.items[0], NULL, 10) : 0;
    return size < UINT32_MAX ? size : UINT32_MAX;
}

static Change *describe(Arena *arena, const ManifestShader *before, const ManifestShader *after) {
    const ManifestShader *latest = after ? after : before;
    Change *change = ARENA_NEW(arena, Change);
    *change = (Change){
        .name = latest->name,
        .template_name = latest->template_name,
        .sides = {before, after},
        .sizes = {{size_in(before, "size"), size_in(after, "size")},
                  {size_in(before, "shared_memory_size"), size_in(after, "shared_memory_size")}}};
    if (before && after) {
        compare_keys_of(arena, change, AFTER);
        compare_keys_of(arena, change, BEFORE);
    }
    return change;
}

static void add_change(Arena *arena, Changes *changes, Map *templates, const Change *change) {
    TemplateChanges *group = map_get(templates, str_from(change->template_name));
    if (!group) {
        group = ARENA_NEW(arena, TemplateChanges);
        group->name = change->template_name;
        map_put(arena, templates, str_from(group->name), group);
    }
    changes->all_code[BEFORE] += change->sizes.code[BEFORE];
    changes->all_code[AFTER] += change->sizes.code[AFTER];
    ChangeList *list = !change->sides[AFTER]    ? &changes->removed
                       : !change->sides[BEFORE] ? &changes->added
                                                : &changes->changed;
    if (list == &changes->changed && !change->of_code && !change->of_interface) {
        changes->unchanged++;
        group->unchanged++;
        return;
    }
    VEC_PUSH(arena, list, change);
    changes->interfaces_changed += change->of_interface;
    if (group->changes.count == 0) {
        VEC_PUSH(arena, &changes->templates, group);
    }
    VEC_PUSH(arena, &group->changes, change);
    for (size_t side = 0; side < 2; side++) {
        group->sizes.code[side] += change->sizes.code[side];
        if (change->sizes.shared_memory[side] > group->sizes.shared_memory[side]) {
            group->sizes.shared_memory[side] = change->sizes.shared_memory[side];
        }
    }
}

static int compare_templates(const void *left, const void *right) {
    return strcmp((*(TemplateChanges *const *)left)->name,
                  (*(TemplateChanges *const *)right)->name);
}

Changes changes_between(Arena *arena, const Manifest *before, const Manifest *after) {
    Changes changes = {0};
    Map templates = {0};
    for (size_t i = 0; i < before->shaders.count; i++) {
        const ManifestShader *shader = before->shaders.items[i];
        if (!map_get(&after->by_name, str_from(shader->name))) {
            add_change(arena, &changes, &templates, describe(arena, shader, NULL));
        }
    }
    for (size_t i = 0; i < after->shaders.count; i++) {
        const ManifestShader *shader = after->shaders.items[i];
        add_change(arena, &changes, &templates,
                   describe(arena, map_get(&before->by_name, str_from(shader->name)), shader));
    }
    if (changes.templates.count > 0) {
        qsort(changes.templates.items, changes.templates.count, sizeof *changes.templates.items,
              compare_templates);
    }
    return changes;
}

const char *change_kind(const Change *change) {
    return !change->sides[BEFORE]  ? "added"
           : !change->sides[AFTER] ? "removed"
           : !change->of_interface ? "code"
           : change->of_code       ? "code and interface"
                                   : "interface";
}
