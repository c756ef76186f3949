// What a shader declares and needs, against what Vulkan guarantees and spv.cpp says.
#include "check/check.h"

#include "base/map.h"
#include "reflect/search.h"
#include "source/source.h"

#include <string.h>

enum { GUARANTEED_PUSH_CONSTANT_BYTES = 128, GUARANTEED_SHARED_BYTES = 16 * 1024 };

typedef struct Checker {
    Project *project;
    const Unit *unit;
    Map expanded_headers; // from a source path to a Unit
    Arena scratch;        // lasts for one unit
} Checker;

static Loc search_header(Checker *checker, const char *path, Search search) {
    const Unit *header = map_get(&checker->expanded_headers, str_from(path));
    if (header) {
        return search_declaration(path, &header->expansion, search);
    }
    Expansion plain = {.text = source_store_read(&checker->project->sources, path)->text};
    return search_declaration(path, &plain, search);
}

// The first fitting line of the shader or its headers, or else the shader's file.
static Loc locate(Checker *checker, Search search) {
    const Unit *unit = checker->unit;
    const char *path = unit->variant->source->path;
    Loc loc = search_declaration(path, &unit->expansion, search);
    for (size_t i = 0; !loc.path && i < unit->includes.count; i++) {
        loc = search_header(checker, unit->includes.items[i], search);
    }
    return loc.path ? loc : FILE_LOC(path);
}

// Clashing bindings. Reflection reports each binding number once, so the module is read again.

typedef struct Resource {
    const char *name;
    uint32_t set;
    uint32_t binding;
    Str key;                  // its set and binding
    Str array_name;           // of a block that starts with an array; otherwise empty
    const SpirvType *element; // of that array
} Resource;
typedef VEC(Resource) Resources;

static Resources list_resources(Arena *arena, Spirv code) {
    Resources resources = {0};
    SpirvModule module;
    size_t count = reflect_read_module(&module, arena, code) ? module.variable_count : 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t id = operand(module.variables[i], 2);
        uint32_t set = 0;
        uint32_t binding;
        if (!module_decoration(&module, id, SpvDecorationBinding, &binding)) {
            continue;
        }
        module_decoration(&module, id, SpvDecorationDescriptorSet, &set);
        const SpirvType *type = module_variable_type(&module, module.variables[i])->leaf;
        Resource resource = {
            .name = declared_name(&module, id, type),
            .set = set,
            .binding = binding,
            .key =
                str_from(str_format(arena, "set %u, binding %u", (unsigned)set, (unsigned)binding)),
        };
        if (type->field_count != 0 && type_is_array(type->fields[0].type)) {
            resource.array_name = str_from(type->fields[0].name);
            resource.element = type->fields[0].type->element;
        }
        VEC_PUSH(arena, &resources, resource);
    }
    return resources;
}

static Loc locate_resource(Checker *checker, const Resource *resource) {
    Loc loc = locate(checker, (Search){resource->name, "binding"});
    return loc.line ? loc : locate(checker, (Search){resource->name, NULL});
}

static void warn_of_clash(Checker *checker, const Resource *first, const Resource *second) {
    Loc first_loc = locate_resource(checker, first);
    Loc second_loc = locate_resource(checker, second);
    // SPIR-V has them in order of first use.
    if (strcmp(first_loc.path, second_loc.path) == 0 && first_loc.line > second_loc.line) {
        const Resource *resource = first;
        Loc loc = first_loc;
        first = second;
        first_loc = second_loc;
        second = resource;
        second_loc = loc;
    }
    Diags *diags = &checker->project->diags;
    Diag *diag = diag_warning(diags, "binding-clash", second_loc, "'%s' and '%s' both have %s",
                              first->name, second->name, first->key.ptr);
    diag_note(diags, diag, first_loc, "'%s' is declared here", first->name);
    const Conflicting *conflict = checker->unit->shader.reflection->conflict;
    if (conflict && conflict->info.set == first->set && conflict->info.binding == first->binding) {
        diag_note(diags, diag, NO_LOC, "no descriptor can serve both, so 'spvgen build' will fail");
    }
}

// `float x[]` beside `vec4 x_quads[]` is the usual way to read one buffer as two types.
static bool is_view_of(const Resource *view, const Resource *base) {
    size_t length = base->array_name.len;
    return length > 0 && view->element != base->element &&
           str_starts_with(view->array_name, base->array_name.ptr) &&
           view->array_name.len > length && view->array_name.ptr[length] == '_';
}

static void check_bindings(Checker *checker) {
    Resources resources = list_resources(&checker->scratch, checker->unit->shader.module);
    Map bases = {0}; // for each binding, the resource whose array has the shortest name
    for (size_t i = 0; i < resources.count; i++) {
        const Resource *resource = &resources.items[i];
        const Resource *base = map_get(&bases, resource->key);
        if (!base || resource->array_name.len < base->array_name.len) {
            map_put(&checker->scratch, &bases, resource->key, resource);
        }
    }
    for (size_t i = 0; i < resources.count; i++) {
        const Resource *resource = &resources.items[i];
        const Resource *base = map_get(&bases, resource->key);
        if (resource != base && !is_view_of(resource, base)) {
            warn_of_clash(checker, base, resource);
        }
    }
}

static const char *default_text(Checker *checker, const spvgen_spec_constant *constant) {
    Buf text = {0};
    print_member_type(&text, &(spvgen_member){.scalar = constant->scalar});
    buf_add_char(&text, ' ');
    print_spec_default(&text, constant);
    return buf_finish(&text, &checker->scratch).ptr;
}

static Loc locate_constant(Checker *checker, const spvgen_spec_constant *constant) {
    Loc loc = locate(checker, (Search){constant->name, "constant_id"});
    const char *qualifier =
        str_format(&checker->scratch, "%s_id", constant->name); // local_size_x_id
    return loc.line ? loc : locate(checker, (Search){qualifier, NULL});
}

static void check_spec_constants(Checker *checker) {
    const Reflection *reflection = checker->unit->shader.reflection;
    Diags *diags = &checker->project->diags;
    for (size_t i = 0; i < reflection->spec_clashes.count; i++) {
        const SpecClash *clash = &reflection->spec_clashes.items[i];
        Diag *diag = diag_warning(diags, "spec-id-clash", locate_constant(checker, &clash->listed),
                                  "'%s' (%s) and '%s' (%s) share the id %u but not a default, so "
                                  "they differ unless the id is set",
                                  clash->listed.name, default_text(checker, &clash->listed),
                                  clash->other.name, default_text(checker, &clash->other),
                                  (unsigned)clash->listed.id);
        diag_note(diags, diag, locate_constant(checker, &clash->other), "'%s' is declared here",
                  clash->other.name);
    }
}

// Limits and flags

static void check_limits(Checker *checker) {
    const Reflection *reflection = checker->unit->shader.reflection;
    Diags *diags = &checker->project->diags;
    if (reflection->push_constant_size > GUARANTEED_PUSH_CONSTANT_BYTES) {
        diag_warning(diags, "push-constant-size", locate(checker, (Search){"push_constant", NULL}),
                     "the push constants take %u bytes, and Vulkan guarantees only %d",
                     (unsigned)reflection->push_constant_size, GUARANTEED_PUSH_CONSTANT_BYTES);
    }
    if (reflection->shared_memory_size > GUARANTEED_SHARED_BYTES &&
        reflection->shared_memory_size != SPVGEN_UNKNOWN_SIZE) {
        diag_warning(diags, "shared-memory-size", locate(checker, (Search){"shared", NULL}),
                     "the shared variables take %u bytes, and Vulkan guarantees only %d",
                     (unsigned)reflection->shared_memory_size, GUARANTEED_SHARED_BYTES);
    }
}

static void check_executorch_flags(Checker *checker) {
    const Shader *shader = &checker->unit->shader;
    if (shader->reflection->stage != SPVGEN_STAGE_COMPUTE) {
        return; // spv.cpp cannot hold it at all
    }
    unsigned missed = metadata_missed_flags(shader->metadata, shader->reflection);
    Diags *diags = &checker->project->diags;
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++) {
        if (missed & (1U << flag)) {
            Diag *diag =
                diag_warning(diags, "executorch-flags", locate(checker, (Search){"version", NULL}),
                             "spv.cpp would leave %s off, though the SPIR-V needs it",
                             executorch_flag_name((ExecutorchFlag)flag));
            diag_note(diags, diag, NO_LOC,
                      "it is set by '#extension %s : require' in this file, not in a header",
                      executorch_flag_extension((ExecutorchFlag)flag));
        }
    }
}

// The format reads one spelling only.
void check_tile_size(const Unit *unit, Diags *diags) {
    const uint32_t *tile = unit->shader.metadata->tile_size;
    if (tile[0] != 1 || tile[1] != 1 || tile[2] != 1) {
        return;
    }
    Str rest = unit->expansion.text;
    Str line;
    for (size_t i = 0; str_next_line(&rest, &line); i++) {
        Str words = str_trim(line);
        bool is_comment = str_starts_with(words, "/") || str_starts_with(words, "*");
        if (is_comment && !str_starts_with(line, " * TILE_SIZE = (") &&
            (str_contains(words, "TILE_SIZE = (") || str_contains(words, "TILE_SIZE=("))) {
            Loc loc = {unit->variant->source->path, unit->expansion.source_lines[i], 0};
            diag_warning(diags, "unread-tile-size", loc,
                         "this is not read: a tile size is a line of a block comment that starts "
                         "with ' * TILE_SIZE = ('");
        }
    }
}

void check_resources(Project *project) {
    Checker checker = {.project = project};
    for (size_t i = 0; i < project->variants.count; i++) {
        const Variant *variant = project->units[i].variant;
        if (!variant->is_shader) {
            map_put(&project->arena, &checker.expanded_headers, str_from(variant->source->path),
                    &project->units[i]);
        }
    }
    for (size_t i = 0; i < project->variants.count; i++) {
        checker.unit = &project->units[i];
        if (checker.unit->shader.variant && !checker.unit->shader.missing_extension) {
            project->diags.variant = checker.unit->variant->name;
            check_bindings(&checker);
            check_spec_constants(&checker);
            check_limits(&checker);
            check_executorch_flags(&checker);
            check_tile_size(checker.unit, &project->diags);
            arena_reset(&checker.scratch);
        }
    }
    project->diags.variant = NULL;
    arena_free(&checker.scratch);
}
