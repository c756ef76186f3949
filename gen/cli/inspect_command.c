#include "base/json.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/printer.h"
#include "cli/stages.h"
#include "emit/manifest.h"

#include <string.h>

static const Flag flag_glsl = {.name = "--glsl", .help = "print its expanded GLSL instead"};
static const Flag flag_spirv = {.name = "--spirv", .help = "print its disassembly instead"};

static const char *const source_names[] = {
    [PARAMETER_BUILT_IN] = "built in", [PARAMETER_COMMAND_LINE] = "command line",
    [PARAMETER_DEFAULT] = "default",   [PARAMETER_ITEM] = "variant",
    [PARAMETER_AXIS] = "axis",         [PARAMETER_FOR] = "for",
    [PARAMETER_LET] = "let",           [PARAMETER_SHARED] = "project",
};

// Text

static const char *finish(Table *table, Buf *text) {
    return buf_finish(text, &table->arena).ptr;
}

static void add_section(Printer *printer, const char *title, Table *table) {
    if (table->cells.count > (table->has_heading ? strlen(table->alignment) : 0)) {
        printer_add(printer, STR("\n"));
        printer_styled(printer, STYLE_BOLD, "%s", title);
        printer_add(printer, STR("\n"));
    } else {
        table->cells.count = 0;
    }
    table->indent = 2;
    table_finish(table, printer);
}

static const char *place(Table *table, Loc loc) {
    if (!loc.path) {
        return "";
    }
    return loc.line ? str_format(&table->arena, "%s:%u", loc.path, (unsigned)loc.line) : loc.path;
}

static const char *size_text(Table *table, uint32_t size) {
    return size != SPVGEN_UNKNOWN_SIZE ? str_format(&table->arena, "%u", (unsigned)size) : "?";
}

static void add_workgroup(Table *table, const Reflection *reflection) {
    Buf text = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        buf_printf(&text, "%s%s", axis ? " x " : "",
                   size_text(table, reflection->workgroup_size[axis]));
        if (reflection->workgroup_spec_ids[axis] != SPVGEN_NO_SPEC_ID) {
            buf_printf(&text, " (id %u)", (unsigned)reflection->workgroup_spec_ids[axis]);
        }
    }
    table_row(table, WORDS("workgroup", finish(table, &text)));
    table_cell(table, "shared memory");
    table_cell(table, "%s bytes", size_text(table, reflection->shared_memory_size));
}

static void add_stage(Table *table, const Reflection *reflection) {
    table_row(table, WORDS("stage", spvgen_stage_name(reflection->stage)));
    if (strcmp(reflection->entry_point, "main") != 0) {
        table_row(table, WORDS("entry point", reflection->entry_point));
    }
    if (reflection->workgroup_size[0] != 0) {
        add_workgroup(table, reflection);
    }
}

static void add_overview(Printer *printer, const Unit *unit) {
    const Shader *shader = &unit->shader;
    Table table = {.alignment = "ll", .indent = 2};
    Arena *arena = &table.arena;
    printer_styled(printer, STYLE_BOLD, "%s", unit->variant->name);
    printer_add(printer, STR("\n"));
    const SourceFile *source = unit->variant->source;
    table_row(&table, WORDS(source->is_plain && source->stands_alone ? "source" : "template",
                            source->path));
    if (unit->variant->origin.line) {
        table_row(&table, WORDS(source->stands_alone ? "rule" : "declared at",
                                place(&table, unit->variant->origin)));
    }
    if (shader->missing_extension) {
        table_row(&table, WORDS("left out", str_format(arena, "the compiler lacks %s",
                                                       shader->missing_extension)));
    } else if (shader->variant) {
        table_row(&table, WORDS("size", str_format(arena, "%zu bytes",
                                                   shader->module.count * sizeof(uint32_t))));
        add_stage(&table, shader->reflection);
    }
    for (size_t i = 0; i < unit->includes.count; i++) {
        table_row(&table, WORDS(i ? "" : "includes", unit->includes.items[i]));
    }
    table_finish(&table, printer);
}

static void add_parameters(Printer *printer, const Variant *variant) {
    Table table = {.alignment = "llll"};
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        if (!parameter_is_setting(parameter) && !str_is(parameter->name, "PRECISION")) {
            continue; // the names and the path are in the overview
        }
        Buf value = {0};
        if (parameter->value.kind == DATUM_STRING) {
            print_quoted(&value, parameter->value.string);
        } else {
            datum_print(&value, &parameter->value);
        }
        table_row(&table, WORDS(str_copy(&table.arena, parameter->name), finish(&table, &value),
                                source_names[parameter->source], place(&table, parameter->origin)));
    }
    add_section(printer, "Parameters", &table);
}

static void add_macros(Printer *printer, const Variant *variant) {
    Table table = {.alignment = "ll"};
    for (size_t i = 0; i < variant->macros.count; i++) {
        const Define *macro = &variant->macros.items[i];
        table_row(&table,
                  WORDS(str_copy(&table.arena, macro->name), str_copy(&table.arena, macro->value)));
    }
    add_section(printer, "Macros", &table);
}

static void describe_image(Buf *text, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    const char *format = image_format_name(info->image_format);
    buf_printf(text, "%s%s%s %s", image_dimension_name(info->image_dimension),
               info->image_arrayed ? " array" : "",
               binding->properties[SPVGEN_BINDING_MULTISAMPLED] ? " multisampled" : "",
               format ? format : spvgen_scalar_name(info->scalar));
    if (info->type == SPVGEN_BINDING_INPUT_ATTACHMENT) {
        buf_printf(text, ", index %u",
                   (unsigned)binding->properties[SPVGEN_BINDING_ATTACHMENT_INDEX]);
    }
}

static const char *describe_contents(Table *table, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    const uint32_t *properties = binding->properties;
    Buf text = {0};
    if (info->image_dimension != SPVGEN_IMAGE_NONE) {
        describe_image(&text, binding);
    } else if (info->type == SPVGEN_BINDING_TENSOR) {
        buf_printf(&text, "%s, rank %s", spvgen_scalar_name(info->scalar),
                   size_text(table, properties[SPVGEN_BINDING_TENSOR_RANK]));
    } else if (info->stride) {
        uint32_t columns =
            properties[SPVGEN_BINDING_COLUMNS] ? properties[SPVGEN_BINDING_COLUMNS] : 1;
        print_member_type(&text, &(spvgen_member){.scalar = info->scalar,
                                                  .components = info->components / columns,
                                                  .columns = columns});
        buf_printf(&text, "[], stride %u", (unsigned)info->stride);
    } else if (info->min_size) {
        buf_printf(&text, "%s bytes", size_text(table, info->min_size));
    }
    if (properties[SPVGEN_BINDING_SHADOW]) {
        buf_add_text(&text, text.len ? ", shadow" : "shadow");
    }
    if (info->count != 1) {
        buf_printf(&text, "%s%s descriptors", text.len ? ", " : "",
                   info->count ? size_text(table, info->count) : "any number of");
    }
    return finish(table, &text);
}

static const char *member_type(Table *table, const spvgen_member *member) {
    Buf text = {0};
    print_member_type(&text, member);
    return finish(table, &text);
}

static void add_bindings(Printer *printer, const Reflection *reflection) {
    Table table = {.alignment = "rrllll", .has_heading = true};
    table_row(&table, WORDS("set", "binding", "name", "type", "access", "holds"));
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        const Binding *binding = &reflection->bindings.items[i];
        const spvgen_binding *info = &binding->info;
        table_cell(&table, "%u", (unsigned)info->set);
        table_cell(&table, "%u", (unsigned)info->binding);
        table_row(&table, WORDS(info->name, spvgen_binding_type_name(info->type),
                                access_name(info->access), describe_contents(&table, binding)));
        for (size_t k = 0; k < info->member_count + binding->storage_members.count; k++) {
            const spvgen_member *member =
                info->member_count ? &binding->members[k] : &binding->storage_members.items[k];
            table_row(&table,
                      WORDS("", "", str_format(&table.arena, "  %s", member->name), "", ""));
            table_cell(&table, "%s at %u", member_type(&table, member), (unsigned)member->offset);
        }
    }
    add_section(printer, "Bindings", &table);
}

static void add_variables(Printer *printer, const char *title, const Variables *variables) {
    Table table = {.alignment = "rll", .has_heading = true};
    table_row(&table, WORDS("location", "name", "type"));
    for (size_t i = 0; i < variables->count; i++) {
        const spvgen_variable *variable = &variables->items[i];
        Buf type = {0};
        print_variable_type(&type, variable);
        if (variable->component != 0) {
            buf_printf(&type, ", from component %u", (unsigned)variable->component);
        }
        buf_add_text(&type, variable->flags & SPVGEN_VARIABLE_UNUSED ? ", unused" : "");
        table_cell(&table, "%u", (unsigned)variable->location);
        table_row(&table, WORDS(variable->name, finish(&table, &type)));
    }
    add_section(printer, title, &table);
}

static void add_push_constants(Printer *printer, const Reflection *reflection) {
    Table table = {.alignment = "rll", .has_heading = true};
    table_row(&table, WORDS("offset", "name", "type"));
    for (size_t i = 0; i < reflection->push_constants.count; i++) {
        const spvgen_member *member = &reflection->push_constants.items[i];
        table_cell(&table, "%u", (unsigned)member->offset);
        table_row(&table, WORDS(member->name, member_type(&table, member)));
    }
    add_section(printer,
                str_format(&table.arena, "Push constants (%u bytes)",
                           (unsigned)reflection->push_constant_size),
                &table);
}

static void add_spec_constants(Printer *printer, const Reflection *reflection) {
    Table table = {.alignment = "rlll", .has_heading = true};
    table_row(&table, WORDS("id", "name", "type", "default"));
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        Buf value = {0};
        print_spec_default(&value, constant);
        table_cell(&table, "%u", (unsigned)constant->id);
        table_row(&table, WORDS(constant->name, spvgen_scalar_name(constant->scalar),
                                finish(&table, &value)));
    }
    add_section(printer, "Specialisation constants", &table);
}

static const char *version_text(Table *table, uint32_t version) {
    return str_format(&table->arena, "%u.%u", (unsigned)(version >> 22),
                      (unsigned)(version >> 12 & 0x3FF));
}

static void add_needs(Printer *printer, const Shader *shader) {
    const Reflection *reflection = shader->reflection;
    Table table = {.alignment = "ll"};
    table_row(&table, WORDS("Vulkan", version_text(&table, reflection->vulkan_version)));
    for (size_t i = 0; i < reflection->needs.count; i++) {
        FeatureId id = spvk_find_feature(reflection->needs.items[i]);
        const char *kind = id == NO_FEATURE                          ? "unknown to Vulkan"
                           : spvk_features[id].kind == KIND_PROPERTY ? "property"
                                                                     : "feature";
        table_row(&table, WORDS(kind, reflection->needs.items[i]));
    }
    for (unsigned bit = 0; spvk_subgroup_operation_name(bit); bit++) {
        if (reflection->subgroup_operations & (1U << bit)) {
            table_row(&table, WORDS("subgroup operation", spvk_subgroup_operation_name(bit)));
        }
    }
    if (shader->metadata->subgroup_size) {
        table_cell(&table, "subgroup size");
        table_cell(&table, "%u", (unsigned)shader->metadata->subgroup_size);
    }
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        const spvgen_extension *extension = &reflection->extensions.items[i];
        table_cell(&table, "extension");
        table_cell(&table, "%s%s%s", extension->name, extension->core_version ? ", or Vulkan " : "",
                   extension->core_version ? version_text(&table, extension->core_version) : "");
    }
    add_section(printer, "Needs", &table);
}

static void add_description(Printer *printer, const Unit *unit) {
    add_overview(printer, unit);
    add_parameters(printer, unit->variant);
    add_macros(printer, unit->variant);
    if (unit->shader.variant && !unit->shader.missing_extension) {
        add_variables(printer, "Inputs", &unit->shader.reflection->inputs);
        add_variables(printer, "Outputs", &unit->shader.reflection->outputs);
        add_bindings(printer, unit->shader.reflection);
        add_push_constants(printer, unit->shader.reflection);
        add_spec_constants(printer, unit->shader.reflection);
        add_needs(printer, &unit->shader);
    }
}

// JSON: the shader's object in a manifest, and then what only the sources can tell

static void add_origins_json(Buf *out, const Variant *variant) {
    json_begin_object(out, "origins");
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        json_key(out, parameter->name);
        json_begin_object(out, NULL);
        json_text(out, "source", source_names[parameter->source]);
        if (parameter->origin.path) {
            json_text(out, "path", parameter->origin.path);
            json_int(out, "line", parameter->origin.line);
        }
        json_end_object(out);
    }
    json_end_object(out);
}

static bool add_json(Invocation *invocation, Printer *printer, Workspace *workspace,
                     const Unit *unit) {
    Buf out = {0};
    json_begin_object(&out, NULL);
    json_int(&out, "format", 1);
    manifest_add_members(&out, &unit->shader);
    json_text(&out, "path", unit->variant->source->path);
    if (unit->variant->source->stands_alone && unit->variant->origin.line) {
        json_begin_object(&out, "rule");
        json_text(&out, "path", unit->variant->origin.path);
        json_int(&out, "line", unit->variant->origin.line);
        json_end_object(&out);
    }
    json_texts(&out, "includes", unit->includes);
    add_origins_json(&out, unit->variant);
    if (argument_given(invocation, &flag_glsl)) {
        json_string(&out, "glsl", unit->expansion.text);
    }
    Str disassembly = {0};
    bool complete = !argument_given(invocation, &flag_spirv) ||
                    variant_disassembly(workspace, unit, &disassembly);
    if (disassembly.ptr) {
        json_string(&out, "spirv", disassembly);
    }
    json_end_object(&out);
    buf_add_char(&out, '\n');
    if (complete) {
        printer_add_json(printer, buf_str(&out));
    }
    buf_free(&out);
    return complete;
}

static bool add_result(Invocation *invocation, Printer *printer, Workspace *workspace,
                       const Unit *unit) {
    bool glsl = argument_given(invocation, &flag_glsl);
    bool spirv = argument_given(invocation, &flag_spirv);
    if (argument_given(invocation, &flag_json)) {
        return variant_is_shader(workspace, unit) && add_json(invocation, printer, workspace, unit);
    }
    Str disassembly = STR("");
    if (spirv && !variant_disassembly(workspace, unit, &disassembly)) {
        return false;
    }
    if (glsl) {
        printer_add(printer, unit->expansion.text);
    }
    printer_add(printer, disassembly);
    if (!glsl && !spirv) {
        add_description(printer, unit);
    }
    return true;
}

static ExitStatus run_inspect(Invocation *invocation) {
    Options options = options_from_arguments(invocation);
    ExitStatus chosen = stages_choose_one(
        invocation, &options, "'inspect' needs one --variant NAME; 'spvgen list' has them");
    if (chosen != EXIT_STATUS_OK) {
        return chosen;
    }
    // The GLSL of a shader that does not compile is the most wanted.
    bool only_glsl = argument_given(invocation, &flag_glsl) &&
                     !argument_given(invocation, &flag_spirv) &&
                     !argument_given(invocation, &flag_json);
    Workspace *workspace;
    bool succeeded =
        stages_run(invocation, &options, &workspace, only_glsl ? GOAL_EXPANDED : GOAL_COMPILED);
    if (succeeded) {
        Printer printer = printer_open(invocation, STANDARD_OUTPUT);
        succeeded = add_result(invocation, &printer, workspace,
                               workspace_unit(workspace, options.selection.names.items[0]));
        printer_flush(&printer);
    }
    return stages_finish(invocation, workspace, succeeded);
}

static const FlagGroup inspect_flags = {"Inspect", FLAGS(&flag_variant, &flag_source, &flag_glsl,
                                                         &flag_spirv, &flag_json, &flag_optional)};

const Command inspect_command = {
    .name = "inspect",
    .summary = "show one variant's parameters, bindings, needs, GLSL or SPIR-V",
    .usages = WORDS("DIR... --variant NAME [--glsl] [--spirv] [--json] [FLAGS]"),
    .description = "Compiles one variant and shows its parameters with where each was set, its "
                   "bindings and constants, what it needs from a device, and its size.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&inspect_flags, &source_flags, &optimization_flags, &compiler_option_flags,
                     &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES(
        {"inspect shaders --variant add_float", "what to bind, and what it needs"},
        {"inspect shaders --variant add_float --spirv -O0", "its disassembly, with names"}),
    .run = run_inspect,
};
