#include "cli/manifest_diff.h"

#include "base/json.h"

#include <string.h>

// Every key that is not listed here is part of the interface, so a new one errs on the safe side.
// The sources may be rearranged freely: these count only as details of another change.
static const char *const source_keys[] = {"template", "parameters", "size", "shared_memory_size"};
static const char code_key[] = "hash";

typedef struct Change {
    const ManifestShader *before;
    const ManifestShader *after;
    StringList keys; // that differ, but for the code's
    bool of_code;
    bool of_interface;
} Change;

typedef struct Comparison {
    Arena arena;
    StringList added;
    StringList removed;
    VEC(Change) changed;
    size_t interfaces_changed;
    size_t unchanged;
} Comparison;

static bool contains(const char *const *items, size_t count, const char *wanted) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(items[i], wanted) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_interface(const char *key) {
    return !contains(source_keys, COUNT_OF(source_keys), key);
}

static bool items_equal(StringList a, StringList b) {
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = strcmp(a.items[i], b.items[i]) == 0;
    }
    return equal;
}

static void compare_keys_of(Arena *arena, const ManifestShader *side, Change *change) {
    for (size_t i = 0; i < side->fields.count; i++) {
        const char *key = side->fields.items[i].key;
        if (items_equal(manifest_items(change->before, key), manifest_items(change->after, key))) {
            continue;
        }
        if (strcmp(key, code_key) == 0) {
            change->of_code = true;
        } else if (!contains(change->keys.items, change->keys.count, key)) {
            VEC_PUSH(arena, &change->keys, key);
            change->of_interface |= is_interface(key);
        }
    }
}

static Comparison compare(const Manifest *before, const Manifest *after) {
    Comparison result = {0};
    Arena *arena = &result.arena;
    for (size_t i = 0; i < before->shaders.count; i++) {
        const char *name = before->shaders.items[i]->name;
        if (!map_get(&after->by_name, str_from(name))) {
            VEC_PUSH(arena, &result.removed, name);
        }
    }
    for (size_t i = 0; i < after->shaders.count; i++) {
        Change change = {.after = after->shaders.items[i]};
        change.before = map_get(&before->by_name, str_from(change.after->name));
        if (!change.before) {
            VEC_PUSH(arena, &result.added, change.after->name);
            continue;
        }
        compare_keys_of(arena, change.after, &change);
        compare_keys_of(arena, change.before, &change);
        if (change.of_code || change.of_interface) {
            VEC_PUSH(arena, &result.changed, change);
            result.interfaces_changed += change.of_interface;
        } else {
            result.unchanged++;
        }
    }
    return result;
}

// Text

static void add_joined(Page *page, StringList items) {
    for (size_t i = 0; i < items.count; i++) {
        page_printf(page, "%s%s", i ? ", " : "", items.items[i]);
    }
    page_printf(page, "%s", items.count ? "" : "none");
}

static void add_missing_from(Page *page, StringList items, StringList others, char sign) {
    for (size_t i = 0; i < items.count; i++) {
        if (!contains(others.items, others.count, items.items[i])) {
            page_styled(page, sign == '-' ? STYLE_RED : STYLE_GREEN, "      %c %s", sign,
                        items.items[i]);
            page_add(page, STR("\n"));
        }
    }
}

static bool are_records(StringList items) {
    return items.count > 0 && strchr(items.items[0], ':') != NULL;
}

static void add_detail(Page *page, const Change *change, const char *key) {
    StringList before = manifest_items(change->before, key);
    StringList after = manifest_items(change->after, key);
    page_printf(page, "    %s:", key);
    if (are_records(before) || are_records(after)) {
        page_add(page, STR("\n"));
        add_missing_from(page, before, after, '-');
        add_missing_from(page, after, before, '+');
    } else {
        page_add(page, STR(" "));
        add_joined(page, before);
        page_add(page, STR(" -> "));
        add_joined(page, after);
        page_add(page, STR("\n"));
    }
}

static void add_names(Page *page, StringList names, Style style, const char *verb) {
    for (size_t i = 0; i < names.count; i++) {
        page_styled(page, style, "%-8s", verb);
        page_printf(page, "%s\n", names.items[i]);
    }
}

static void add_text(Page *page, const Comparison *result) {
    add_names(page, result->removed, STYLE_RED, "removed");
    add_names(page, result->added, STYLE_GREEN, "added");
    for (size_t i = 0; i < result->changed.count; i++) {
        const Change *change = &result->changed.items[i];
        page_styled(page, STYLE_CYAN, "changed ");
        page_printf(page, "%s: %s\n", change->after->name,
                    !change->of_interface ? "code"
                    : change->of_code     ? "code and interface"
                                          : "interface");
        for (size_t k = 0; k < change->keys.count; k++) {
            add_detail(page, change, change->keys.items[k]);
        }
    }
    if (result->added.count + result->removed.count + result->changed.count == 0) {
        page_printf(page, "no differences in %zu shader%s\n", result->unchanged,
                    plural(result->unchanged));
        return;
    }
    page_printf(page, "%zu added, %zu removed, %zu changed", result->added.count,
                result->removed.count, result->changed.count);
    if (result->interfaces_changed) {
        page_printf(page, " (%zu in interface)", result->interfaces_changed);
    }
    page_printf(page, ", %zu the same\n", result->unchanged);
}

// JSON

static void add_json(Page *page, const Comparison *result) {
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    json_count(&out, "unchanged", result->unchanged);
    json_texts(&out, "added", result->added);
    json_texts(&out, "removed", result->removed);
    json_begin_list(&out, "changed");
    for (size_t i = 0; i < result->changed.count; i++) {
        const Change *change = &result->changed.items[i];
        json_next_line(&out);
        json_begin_object(&out, NULL);
        json_text(&out, "name", change->after->name);
        json_bool(&out, "code", change->of_code);
        json_bool(&out, "interface", change->of_interface);
        json_texts(&out, "fields", change->keys);
        json_end_object(&out);
    }
    json_end_list_of_lines(&out);
    json_end_object(&out);
    buf_add_char(&out, '\n');
    page_add_json(page, buf_str(&out));
    buf_free(&out);
}

bool manifest_diff_add(Page *page, const Manifest *before, const Manifest *after, bool as_json) {
    Comparison result = compare(before, after);
    (as_json ? add_json : add_text)(page, &result);
    bool differ = result.added.count + result.removed.count + result.changed.count > 0;
    arena_free(&result.arena);
    return differ;
}
