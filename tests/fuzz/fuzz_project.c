// The input is a project file, in any encoding. It lies in a small tree of shaders.
#include "base/path.h"
#include "fuzz.h"
#include "source/source.h"
#include "template/preamble.h"
#include "variants/bounds.h"
#include "variants/run_inputs.h"

#include <string.h>

static Arena site_arena;
static const char *site;
static const char *const folders[] = {"post", "tree"};
static const char *const shaders[] = {"k.comp", "t.glsl", "post/a.frag", "post/b.vert",
                                      "tree/u.glsl"};

static void remove_site(void) {
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        os_remove_flat_directory(path_join(&site_arena, site, folders[i]));
    }
    os_remove_flat_directory(site);
    arena_free(&site_arena);
}

static void create_site(void) {
    site = os_make_temporary_directory(&site_arena);
    REQUIRE(site && atexit(remove_site) == 0);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        REQUIRE(os_make_directory(path_join(&site_arena, site, folders[i])));
    }
    Str text = STR("#version 450\nvoid main() {}\n");
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        REQUIRE(os_write_file(path_join(&site_arena, site, shaders[i]), &text, 1));
    }
}

// A path that is computed could lead anywhere on the machine, so only written ones are followed.
static bool stays_in_site(const Formula *paths) {
    if (!paths) {
        return true;
    }
    bool stays = paths->kind == FORMULA_CONSTANT;
    for (size_t i = 0; stays && i < paths->count; i++) {
        stays = stays_in_site(&paths->children[i]);
    }
    if (stays && paths->constant.kind == DATUM_STRING) {
        Str path = paths->constant.string;
        stays = !path_is_absolute(path.ptr) && !str_contains(path, "..");
    }
    return stays;
}

static const char *has_extension(void *context, const Datum *arguments, Datum *result) {
    (void)context;
    *result = (Datum){.kind = DATUM_BOOL, .boolean = datum_size(&arguments[0]) % 2};
    return NULL;
}

static void check_variant(Arena *arena, const Variant *variant) {
    const char *name = variant->name;
    REQUIRE(name[0] != '\0' && name[0] != '.' && strlen(name) <= VARIANT_MAX_NAME_BYTES);
    REQUIRE(!strpbrk(variant->file_name, "/\\:\"\n"));
    for (size_t i = 0; i < variant->macros.count; i++) {
        Define macro = variant->macros.items[i];
        REQUIRE(!macro_fault(macro) && !str_contains(macro.value, "\n"));
    }
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        REQUIRE(variant_parameter(variant, parameter->name) == parameter);
        datum_brief(arena, &parameter->value);
    }
    Expansion expansion = {
        .text = variant->source->text, .source_lines = (const uint32_t[]){1, 2}, .line_count = 2};
    preamble_insert(arena, &expansion, variant);
    REQUIRE(expansion.line_count == count_lines(expansion.text));
}

static bool list_variants(Arena *arena, const ProjectFile *project, Diags *diags) {
    enum { VARIANTS_CHECKED = 16 };
    for (size_t i = 0; i < project->rules.count; i++) {
        const Formula *const *formulas = project->rules.items[i].formulas;
        if (!stays_in_site(formulas[RULE_SOURCE]) || !stays_in_site(formulas[RULE_TREE])) {
            return true;
        }
    }
    SourceStore store;
    source_store_open(&store);
    RunInputs inputs = {.walker = {.arena = arena, .store = &store, .diags = diags},
                        .project = project};
    HostFunction function = {.name = "has_extension", .argument_count = 1, .call = has_extension};
    Environment environment = {.functions = &function, .function_count = 1};
    Variants variants;
    bool listed = run_inputs_list_variants(&inputs, &(VariantOptions){0}, &environment, &variants);
    for (size_t i = 0; listed && i < variants.count && i < VARIANTS_CHECKED; i++) {
        check_variant(arena, &variants.items[i]);
    }
    source_store_close(&store);
    return listed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!site) {
        create_site();
    }
    Arena arena = {0};
    Diags diags = {0};
    const char *path = path_join(&arena, site, PROJECT_FILE_NAME);
    Str text;
    const ProjectFile *project = source_decode(&arena, path, input_str(data, size), &text, &diags)
                                     ? project_file_read(&arena, path, text, &diags)
                                     : NULL;
    // An escape in a quoted string can add a line to an expression, but needs bytes to do it.
    require_explained(project && list_variants(&arena, project, &diags), &diags, size + 1);
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
