#include "variants/variant_list.h"

#include "variants/bounds.h"

enum { MAX_ERRORS = 20 }; // each may search all the templates for a suggestion

// The preprocessor refuses a second definition, so only the last -D of each name is kept.
static Defines last_of_each_name(Arena *arena, Defines defines) {
    Map last = {0};
    for (size_t i = 0; i < defines.count; i++) {
        map_put(arena, &last, macro_name(defines.items[i].name), &defines.items[i]);
    }
    Defines macros = {0};
    for (size_t i = 0; i < defines.count; i++) {
        if (map_get(&last, macro_name(defines.items[i].name)) == &defines.items[i]) {
            VEC_PUSH(arena, &macros, defines.items[i]);
        }
    }
    return macros;
}

VariantList variant_list_start(Arena *arena, const VariantOptions *options, Diags *diags) {
    return (VariantList){arena, options, diags,
                         .command_line_macros = last_of_each_name(arena, options->defines),
                         .earlier_errors = diags->error_count};
}

bool variant_list_finish(VariantList *list, Variants *variants) {
    *variants = list->variants;
    arena_free(&list->names.arena);
    return list->diags->error_count == list->earlier_errors;
}

bool variant_list_should_go_on(const VariantList *list) {
    return !list->is_past_limit && list->diags->error_count < list->earlier_errors + MAX_ERRORS;
}

bool variant_list_reserve(VariantList *list, Loc loc, uint64_t count, Cost each) {
    list->spent.settings += count * each.settings;
    list->spent.bytes += count * each.bytes;
    if (list->variants.count + count > VARIANTS_MAX_COUNT) {
        diag_error(list->diags, loc, "too many variants: this exceeds the limit of %d",
                   VARIANTS_MAX_COUNT);
    } else if (list->spent.settings > VARIANTS_MAX_SETTINGS) {
        diag_error(list->diags, loc,
                   "too many parameters: summed over all variants, they exceed the limit of %d",
                   VARIANTS_MAX_SETTINGS);
    } else if (list->spent.bytes >> 20 >= VARIANTS_MAX_VALUES_MIB) {
        diag_error(list->diags, loc,
                   "summed over all variants, the parameters exceed the size limit of %d MiB",
                   VARIANTS_MAX_VALUES_MIB);
    } else {
        return true;
    }
    list->is_past_limit = true;
    return false;
}

bool variant_list_add(VariantList *list, Variant variant, Str name) {
    if (!name_check(name, variant.origin, list->diags)) {
        return false;
    }
    variant.name = name.ptr;
    variant.file_name = str_format(list->arena, "%s.%s", name.ptr, variant.source->extension);
    if (!name_claim(&list->names, &variant, list->diags)) {
        return false;
    }
    VEC_PUSH(list->arena, &list->variants, variant);
    return true;
}
