// The input is a prelude, in any encoding. It is then also read as a string with ${...}, as in a
// project file. If it runs, a template reads each name that it defines, and calls each function.
#include "fuzz.h"
#include "language/machine.h"
#include "source/source.h"
#include "template/template.h"

enum { MAX_NAMES_USED = 16 };

static void use_name(Arena *arena, const Environment *environment, Str name) {
    SourceFile file = {.path = "input.py"};
    file.text = str_from(str_format(
        arena, "$x = globals()[\"%.*s\"]\n${x() if callable(x) else x}\n", STR_ARG(name)));
    Diags diags = {0};
    Arena scratch = {0};
    const Template *parsed = template_parse(&scratch, &file, false, &diags);
    Expansion expansion;
    bool expanded = parsed && template_expand(parsed, &(Variant){.name = "input"}, environment,
                                              &scratch, &scratch, &expansion, &diags);
    REQUIRE(expanded == (diags.error_count == 0));
    // Freeing it shows up any pointer that the variant left in the prelude.
    arena_free(&scratch);
    diags_free(&diags);
}

static void run_as_prelude(Arena *arena, Str text) {
    Diags diags = {0};
    Environment environment = {.library = &shader_library};
    const Prelude *prelude = prelude_add(arena, &environment, "input.py", text, &diags);
    require_explained(prelude != NULL, &diags, count_lines(text));
    environment.prelude = prelude;
    size_t count = prelude ? prelude->export_names.count : 0;
    for (size_t i = 0; i < count && i < MAX_NAMES_USED; i++) {
        Str name = prelude->export_names.items[count - 1 - i];
        if (str_is_identifier(name)) {
            use_name(arena, &environment, name);
            use_name(arena, &environment, name);
        }
    }
    diags_free(&diags);
}

static void run_as_string(Arena *arena, Str text) {
    Diags diags = {0};
    NamedValue n = {.name = STR("N"), .value = {.kind = DATUM_INT, .integer = 4}};
    const Interpolation *parsed = interpolation_parse(arena, text, (Loc){"input.py", 1, 1}, &diags);
    Datum result;
    bool evaluated = parsed && interpolation_evaluate(parsed, &(Environment){.values = &n}, arena,
                                                      &result, &diags);
    require_explained(evaluated, &diags, count_lines(text));
    if (evaluated) {
        (void)datum_brief(arena, &result);
    }
    diags_free(&diags);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    Str bytes = {str_copy(&arena, input_str(data, size)), size};
    Str text;
    if (source_decode(&arena, "input.py", bytes, &text, &diags)) {
        run_as_prelude(&arena, text);
        run_as_string(&arena, text);
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
