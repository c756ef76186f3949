// What every way in shares: a variant's variables, macros and name, and the list that holds it.
#include "variants/variant_list.h"
#include "base/path.h"
#include "source/glsl.h"
#include "source/source.h"
#include "spirv/module.h"
#include "variants/bounds.h"
#include "variants/variants.h"

#include <math.h>
#include <string.h>

// Variables

enum { LONGEST_NUMBER = 64 }; // as text

size_t variables_slot(VariableSet *variables, Str name) {
    size_t *slot = map_get(&variables->slots, name);
    if (!slot) {
        slot = arena_copy(variables->arena, &variables->list.count, sizeof *slot);
        map_put(variables->arena, &variables->slots, name, slot);
        VEC_PUSH(variables->arena, &variables->list, (Parameter){.name = name});
    }
    return *slot;
}

void variables_set(VariableSet *variables, Parameter parameter) {
    size_t slot = variables_slot(variables, parameter.name);
    variables->list.items[slot] = parameter;
}

void variables_set_all(VariableSet *variables, const Parameters *parameters) {
    for (size_t i = 0; i < parameters->count; i++) {
        variables_set(variables, parameters->items[i]);
    }
}

void variables_set_base(VariableSet *variables, const VariantOptions *options,
                        bool for_plain_glsl) {
    Datum highp = {.kind = DATUM_STRING, .string = STR("highp")};
    variables_set(variables, (Parameter){STR("PRECISION"), highp, PARAMETER_BUILT_IN, NO_LOC});
    for (const NamedValue *given = options->prelude_defaults; given; given = given->outer) {
        variables_set(variables,
                      (Parameter){given->name, given->value, PARAMETER_BUILT_IN, NO_LOC});
    }
    for (size_t i = 0; i < options->defines.count; i++) {
        const Define *define = &options->defines.items[i];
        Datum value = {.kind = DATUM_STRING,
                       .is_macro_text = !options->defines_are_text,
                       .string = define->value};
        if (define->is_bare && !for_plain_glsl) {
            value = (Datum){.kind = DATUM_BOOL, .boolean = true};
        }
        if (for_plain_glsl || !str_contains(define->name, "(")) {
            variables_set(variables,
                          (Parameter){define->name, value, PARAMETER_COMMAND_LINE, NO_LOC});
        }
    }
}

const Parameter *variant_parameter(const Variant *variant, Str name) {
    for (size_t i = 0; i < variant->parameter_count; i++) {
        if (str_equal(variant->parameters[i].name, name)) {
            return &variant->parameters[i];
        }
    }
    return NULL;
}

bool parameter_is_setting(const Parameter *parameter) {
    return parameter->source != PARAMETER_BUILT_IN && parameter->source != PARAMETER_SHARED;
}

const char *parameters_describe_loops(Arena *arena, const Parameter *parameters, size_t count) {
    Buf text = {0};
    for (size_t i = 0; i < count; i++) {
        const Parameter *parameter = &parameters[i];
        if (parameter->source == PARAMETER_FOR) {
            const char *quote = parameter->value.kind == DATUM_STRING ? "'" : "";
            buf_printf(&text, "%s%.*s = %s%s%s", text.len > 0 ? ", " : "", STR_ARG(parameter->name),
                       quote, datum_brief(arena, &parameter->value).ptr, quote);
        }
    }
    return buf_finish(&text, arena).ptr;
}

const char *const vulkan_versions[VULKAN_VERSION_COUNT] = {"1.0", "1.1", "1.2", "1.3", "1.4"};

const char *variants_default_vulkan(const VariantOptions *options) {
    // The choice after the last version is a bare "vulkan", which glslc takes for 1.0.
    unsigned target = options->vulkan_target;
    return vulkan_versions[target > 0 ? (target - 1) % VULKAN_VERSION_COUNT : 1];
}

static void lower_precision_if_all_half(Parameter *parameters, size_t count) {
    Parameter *precision = NULL;
    bool any_dtype = false;
    for (size_t i = 0; i < count; i++) {
        if (str_ends_with(parameters[i].name, "DTYPE")) {
            if (!datum_is_string(&parameters[i].value, "half")) {
                return;
            }
            any_dtype = true;
        } else if (str_is(parameters[i].name, "PRECISION")) {
            precision = &parameters[i];
        }
    }
    if (any_dtype && precision && datum_is_string(&precision->value, "highp")) {
        precision->value.string = STR("mediump");
        precision->origin = NO_LOC;
        if (precision->source != PARAMETER_BUILT_IN) { // which plain GLSL does not get as a macro
            precision->source = PARAMETER_COMMAND_LINE;
        }
    }
}

// Python's int() of a string. A double is exact far beyond any usable size.
static bool parse_whole_number(Str text, double *number) {
    if (text.len > LONGEST_NUMBER) {
        return false;
    }
    text = str_trim(text);
    bool negative = str_starts_with(text, "-");
    text = str_skip(text, negative || str_starts_with(text, "+") ? 1 : 0);
    bool after_digit = false;
    *number = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool is_digit = text.ptr[i] >= '0' && text.ptr[i] <= '9';
        if (!is_digit && (text.ptr[i] != '_' || !after_digit)) {
            return false;
        }
        *number = is_digit ? *number * 10 + (text.ptr[i] - '0') : *number;
        after_digit = is_digit;
    }
    *number = negative ? -*number : *number;
    return after_digit;
}

static bool to_subgroup_size(const Datum *value, uint32_t *size) {
    double number = 0;
    if (value->kind == DATUM_BOOL) {
        number = value->boolean;
    } else if (value->kind == DATUM_INT) {
        number = (double)value->integer;
    } else if (value->kind == DATUM_FLOAT) {
        number = value->real;
    } else if (value->kind != DATUM_NULL &&
               (value->kind != DATUM_STRING || !parse_whole_number(value->string, &number))) {
        return false;
    }
    if (!isfinite(number) || number > UINT32_MAX) {
        return false;
    }
    *size = number > 0 ? (uint32_t)number : 0;
    return true;
}

static bool refuse_value(Arena *arena, const Variant *variant, const Parameter *parameter,
                         const char *expected, Diags *diags) {
    const char *outer = diags->variant;
    diags->variant = variant->name;
    diag_error(diags, parameter->origin.path ? parameter->origin : variant->origin,
               "%.*s must be %s, but is '%.60s'", STR_ARG(parameter->name), expected,
               datum_brief(arena, &parameter->value).ptr);
    diags->variant = outer;
    return false;
}

bool variables_apply(Arena *arena, const VariantOptions *options, Parameter *parameters,
                     size_t count, Variant *variant, Diags *diags) {
    if (options->auto_mediump) {
        lower_precision_if_all_half(parameters, count);
    }
    variant->parameters = parameters;
    variant->parameter_count = count;

    const Parameter *size = variant_parameter(variant, STR("SUBGROUP_SIZE"));
    if (size && !to_subgroup_size(&size->value, &variant->subgroup_size)) {
        return refuse_value(arena, variant, size, "a 32-bit integer", diags);
    }
    const Parameter *version = variant_parameter(variant, STR("VK_VERSION"));
    Str printed =
        version ? datum_brief(arena, &version->value) : str_from(variants_default_vulkan(options));
    if (version && printed.len > LONGEST_NUMBER) {
        return refuse_value(arena, variant, version, "a version such as 1.1", diags);
    }
    variant->vulkan_version = printed.ptr;
    return true;
}

// What may become a macro, whether it comes from -D, a variant file or a rule.

Str macro_name(Str head) {
    size_t open = str_find(head, STR("("));
    return open == STR_NOT_FOUND ? head : str_slice(head, 0, open);
}

static bool are_macro_arguments(Str text) {
    if (!str_ends_with(text, ")")) {
        return false;
    }
    text = str_trim(str_slice(text, 1, text.len - 1));
    for (bool is_last = text.len == 0; !is_last;) {
        size_t comma = str_find(text, STR(","));
        is_last = comma == STR_NOT_FOUND;
        if (!str_is_identifier(str_trim(is_last ? text : str_slice(text, 0, comma)))) {
            return false;
        }
        text = str_skip(text, is_last ? text.len : comma + 1);
    }
    return true;
}

bool macro_head_is_valid(Str head) {
    Str name = macro_name(head);
    return str_is_identifier(name) && !str_contains(head, "\n") && !str_contains(head, "\r") &&
           (name.len == head.len || are_macro_arguments(str_skip(head, name.len)));
}

bool macro_is_defined_by(const Datum *value) {
    return value->kind != DATUM_NULL && (value->kind != DATUM_BOOL || value->boolean);
}

// A // comment ends where its line does, and a backslash that continues a line has no more to do.
static Str join_lines(Arena *arena, Buf *body) {
    for (size_t i = 0; i < body->len; i++) {
        body->data[i] = (char)(body->data[i] == '\r' ? '\n' : body->data[i]);
        if (i > 0 && body->data[i] == '\n' && body->data[i - 1] == '\\') {
            body->data[i - 1] = ' ';
        }
    }
    Str lines = buf_finish(body, arena);
    char *joined = str_copy(arena, lines);
    GlslLexer lexer = {.text = lines};
    for (GlslToken token; glsl_next_token(&lexer, &token);) {
        for (size_t i = lexer.at - token.text.len; i < lexer.at; i++) {
            joined[i] =
                (char)(token.kind == GLSL_LINE_COMMENT || joined[i] == '\n' ? ' ' : joined[i]);
        }
    }
    return (Str){joined, lines.len};
}

// On one line, since a line break would end the #define and start other code.
Str macro_body(Arena *arena, const Datum *value) {
    if (value->kind == DATUM_BOOL) {
        return STR("1");
    }
    Buf body = {0};
    datum_print(&body, value);
    bool has_lines = str_contains(buf_str(&body), "\n") || str_contains(buf_str(&body), "\r");
    return str_trim(has_lines ? join_lines(arena, &body) : buf_finish(&body, arena));
}

const char *macro_fault(Define macro) {
    if (!macro_head_is_valid(macro.name)) {
        return str_contains(macro.name, "(") ? "it is not of the form F(x, y)"
                                             : "it is no identifier";
    }
    if (str_ends_with(macro.value, "\\")) {
        return "its value ends in a backslash";
    }
    if (glsl_ends_open(macro.value)) {
        return "its value has a /* without a */";
    }
    return macro.value.len > 0 && memchr(macro.value.ptr, '\0', macro.value.len)
               ? "its value holds a NUL"
               : NULL;
}

// Each name must be its own, and must work as a file name on every system.

enum { MAX_WARNINGS = 10 }; // one slip in an axis repeats in all its variants

// A name that would harm the output here is an error; elsewhere it is a warning.
#if defined(_WIN32)
enum { HOST_IGNORES_CASE = 1, HOST_HAS_DEVICE_NAMES = 1 };
#elif defined(__APPLE__)
enum { HOST_IGNORES_CASE = 1, HOST_HAS_DEVICE_NAMES = 0 };
#else
enum { HOST_IGNORES_CASE = 0, HOST_HAS_DEVICE_NAMES = 0 };
#endif

_Static_assert((int)DATUM_BRIEF_BYTES > (int)VARIANT_MAX_NAME_BYTES,
               "a cut-off name must not pass");

typedef struct Claim {
    const char *name;
    const char *file_name;
    Loc origin;
    bool is_shader;
    bool stands_alone;
    const char *source_path;
    const Parameter *parameters;
    size_t parameter_count;
    const struct Claim *earlier; // of the same name
} Claim;

static const char *unusable_because(Str name) {
    if (name.len == 0) {
        return "it is empty";
    }
    for (size_t i = 0; i < name.len; i++) {
        unsigned char c = (unsigned char)name.ptr[i];
        if (c == '/' || c == '\\') {
            return "it holds a path separator, and all files go directly into the output directory";
        }
        if (c < ' ' || c == 0x7F) {
            return "it holds a control character";
        }
        if (strchr("<>:\"|?*", c)) {
            return "a portable file name cannot hold any of < > : \" | ? *";
        }
    }
    return name.ptr[0] == '.' ? "it starts with a dot, which would hide its file" : NULL;
}

static bool name_check(Str name, Loc origin, Diags *diags) {
    if (name.len > VARIANT_MAX_NAME_BYTES) {
        diag_error(diags, origin, "the variant name '%.*s...' exceeds the limit of %d bytes", 60,
                   name.ptr, VARIANT_MAX_NAME_BYTES);
        return false;
    }
    const char *cause = unusable_because(name);
    if (cause) {
        Buf quoted = {0};
        print_quoted(&quoted, name);
        diag_error(diags, origin, "invalid variant name %.*s: %s", STR_ARG(buf_str(&quoted)),
                   cause);
        buf_free(&quoted);
    }
    return !cause;
}

static bool is_windows_device(Str folded) {
    Str stem = {folded.ptr, strcspn(folded.ptr, ".")};
    if (stem.len == 4 && stem.ptr[3] >= '1' && stem.ptr[3] <= '9') {
        return str_starts_with(stem, "com") || str_starts_with(stem, "lpt");
    }
    return str_is(stem, "con") || str_is(stem, "prn") || str_is(stem, "aux") || str_is(stem, "nul");
}

static bool report_unportable(NameTable *table, bool harms_host, Loc loc, const char *message,
                              Diags *diags) {
    if (harms_host) {
        diag_error(diags, loc, "%s", message);
    } else if (table->warnings++ < MAX_WARNINGS) {
        diag_warning(diags, "unportable-name", loc, "%s", message);
    }
    return !harms_host;
}

static const char *describe_origin(Arena *arena, Loc origin) {
    return origin.line > 0 ? str_format(arena, "%s:%u", origin.path, (unsigned)origin.line)
                           : origin.path;
}

// Shaders meet in the registry, and any two files may meet in the output directory.
static const Claim *find_rival(const Claim *claim, const Claim *earlier) {
    while (earlier && !(claim->is_shader && earlier->is_shader) &&
           strcmp(strrchr(claim->file_name, '.'), strrchr(earlier->file_name, '.')) != 0) {
        earlier = earlier->earlier;
    }
    return earlier;
}

// Either may come from a rule or be a file, and then its own place says too little.
static void refuse_named_twice(Arena *arena, const Claim *claim, const Claim *rival, Diags *diags) {
    Diag *diag = diag_error(diags, claim->origin, "duplicate variant name '%s'", claim->name);
    const Claim *both[] = {rival, claim};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const char *values =
            parameters_describe_loops(arena, both[i]->parameters, both[i]->parameter_count);
        diag_note(diags, diag, both[i]->origin, "%s from %s%s%s", i == 0 ? "it comes" : "and again",
                  both[i]->source_path, values[0] ? ", with " : "", values);
    }
    if (claim->origin.line > 0 && claim->origin.line == rival->origin.line &&
        claim->origin.column == rival->origin.column) {
        diag_note(diags, diag, NO_LOC,
                  "give the rule a name that tells them apart, such as ${NAME}_${value}");
    }
}

static bool check_portability(NameTable *table, const Claim *claim, Diags *diags) {
    Arena *arena = &table->arena;
    Str folded = source_fold_case(arena, str_from(claim->name));
    if (is_windows_device(folded)) {
        const char *message =
            str_format(arena, "'%s' is the name of a device on Windows, where no file can have it",
                       claim->name);
        return report_unportable(table, HOST_HAS_DEVICE_NAMES, claim->origin, message, diags);
    }
    const Claim *rival = find_rival(claim, map_get(&table->folded, folded));
    map_put(arena, &table->folded, folded, claim);
    if (!rival) {
        return true;
    }
    const char *message =
        str_format(arena,
                   "the names '%s' and '%s' (from %s) differ only in letter "
                   "case, so their files collide on Windows and macOS",
                   claim->name, rival->name, describe_origin(arena, rival->origin));
    return report_unportable(table, HOST_IGNORES_CASE, claim->origin, message, diags);
}

// Fails if an earlier variant has the name. A header may share one, if not its extension.
static bool name_claim(NameTable *table, const Variant *variant, Diags *diags) {
    Str name = str_from(variant->name);
    Claim *claim = ARENA_NEW(&table->arena, Claim);
    *claim = (Claim){variant->name,
                     variant->file_name,
                     variant->origin,
                     variant->is_shader,
                     variant->source->stands_alone,
                     variant->source->path,
                     variant->parameters,
                     variant->parameter_count,
                     map_get(&table->exact, name)};
    const Claim *rival = find_rival(claim, claim->earlier);
    if (!rival) {
        map_put(&table->arena, &table->exact, name, claim);
        return check_portability(table, claim, diags);
    }
    if (claim->stands_alone || rival->stands_alone) {
        refuse_named_twice(&table->arena, claim, rival, diags);
    } else if (claim->origin.line ==
               0) { // a template without an entry; the item is what needs changing
        diag_error(diags, rival->origin,
                   "duplicate variant name '%s': it is also the stem of %s, which has no entry",
                   claim->name, claim->origin.path);
    } else if (claim->origin.path == rival->origin.path &&
               claim->origin.line == rival->origin.line &&
               claim->origin.column == rival->origin.column) {
        diag_error(diags, claim->origin,
                   "duplicate variant name '%s': two choices of this item give the same suffixes",
                   claim->name);
    } else {
        diag_error(diags, claim->origin, "duplicate variant name '%s': it also comes from %s",
                   claim->name, describe_origin(&table->arena, rival->origin));
    }
    return false;
}

// Paths of outputs

static const char *unusable_as_path(Str path) {
    for (size_t start = 0, end = 0; end <= path.len; end++) {
        if (end < path.len && path.ptr[end] != '/') {
            continue;
        }
        Str part = str_slice(path, start, end);
        const char *cause = str_is(part, "..") || (end == 0 && path.len > 0)
                                ? "it leads out of the output directory"
                            : part.len > FILE_NAME_MAX_BYTES
                                ? "a file's name can have at most 255 bytes"
                            : str_contains(part, "\\") ? "write / between folders"
                                                       : unusable_because(part);
        if (cause) {
            return cause;
        }
        start = end + 1;
    }
    return NULL;
}

typedef struct TakenPath {
    const char *owner;
    bool is_folder;
} TakenPath;

const char *output_paths_add(Arena *arena, OutputPaths *paths, Str path, const char *owner, Loc loc,
                             Diags *diags) {
    bool has_nul = str_find(path, (Str){"", 1}) != STR_NOT_FOUND;
    Str tidy = has_nul || path.len == 0 ? path : str_from(path_tidy(arena, str_copy(arena, path)));
    const char *cause = tidy.len > OUTPUT_PATH_MAX_BYTES ? "it exceeds the limit of 1024 bytes"
                                                         : unusable_as_path(tidy);
    // Some systems ignore case, and there one file would silently replace the other.
    Str folded = source_fold_case(arena, tidy);
    for (size_t end = 1; !cause && end <= folded.len; end++) {
        bool is_folder = end < folded.len;
        if (is_folder && folded.ptr[end] != '/') {
            continue;
        }
        const TakenPath *taken = map_get(&paths->taken, str_slice(folded, 0, end));
        if (!taken) {
            map_put(arena, &paths->taken, str_slice(folded, 0, end),
                    arena_copy(arena, &(TakenPath){owner, is_folder}, sizeof *taken));
        } else if (!is_folder || !taken->is_folder) {
            cause = str_format(arena, "it clashes with that of '%s'", taken->owner);
        }
    }
    if (cause) {
        diag_error(diags, loc, "the file of '%s' cannot have the path '%.200s': %s", owner,
                   str_copy(arena, path), cause);
    }
    return cause ? NULL : tidy.ptr;
}

// The list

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

static bool add_named(VariantList *list, Variant variant, Str name) {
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

// A .spv file's further entry points are shaders too. Each adds its name to the first one's, or its
// stage's suffix in place of "main", or both if that name is taken.
static bool add_entry_points(VariantList *list, Variant variant, Str name) {
    enum { MAX_ENTRY_POINTS = 1024 };
    Str bytes = variant.source->text;
    Arena scratch = {0};
    Spirv code = {arena_copy(&scratch, bytes.ptr, bytes.len), bytes.len / sizeof(uint32_t)};
    Instruction entry = {0};
    size_t count = spirv_has_header(code) ? spvk_find_entry_point(code, 0, &entry) : 0;
    Map taken = {0};
    bool added = count <= MAX_ENTRY_POINTS;
    if (!added) {
        diag_error(list->diags, FILE_LOC(variant.source->path),
                   "the module exceeds the limit of %d entry points", MAX_ENTRY_POINTS);
    }
    for (variant.entry_point = 1; added && variant.entry_point < count; variant.entry_point++) {
        map_put(&scratch, &taken, str_from(string_operand(entry, 3)), "");
        spvk_find_entry_point(code, variant.entry_point, &entry);
        const char *own = string_operand(entry, 3);
        const char *suffix = spvgen_stage_suffix(spvk_entry_point_stage(entry));
        const char *ending = strcmp(own, "main") == 0 ? suffix
                             : map_get(&taken, str_from(own))
                                 ? str_format(&scratch, "%s_%s", own, suffix)
                                 : own;
        added =
            variant_list_reserve(list, variant.origin, 1, (Cost){0}) &&
            add_named(list, variant, str_from(str_format(list->arena, "%s_%s", name.ptr, ending)));
    }
    arena_free(&scratch);
    return added;
}

bool variant_list_add(VariantList *list, Variant variant, Str name) {
    return add_named(list, variant, name) &&
           (!variant.source->is_spirv || add_entry_points(list, variant, name));
}
