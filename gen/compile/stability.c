#include "compile/stability.h"

#include "compile/messages.h"

enum { OTHER_FILL = 0x7F }; // as the upper half of a double, it overflows a float

// An instruction that narrows a constant to 8 or 16 bits.
typedef struct Conversion {
    Hash value;
    bool is_float;
    bool has_zero;    // in some component
    const char *file; // with `line`, known only in a module compiled with -g
    uint32_t line;
    bool is_reported;
} Conversion;
typedef VEC(Conversion) Conversions;

// By id: the instructions that define types, constants and strings.
typedef struct Definitions {
    const uint32_t **words;
    uint32_t bound;
} Definitions;

static Instruction definition_of(Definitions definitions, uint32_t id) {
    return instruction_at(id < definitions.bound ? definitions.words[id] : NULL);
}

static bool is_narrow(Definitions definitions, uint32_t type_id) {
    Instruction type = definition_of(definitions, type_id);
    if (type.opcode == SpvOpTypeVector) {
        type = definition_of(definitions, operand(type, 2));
    }
    return operand(type, 2) < 32;
}

// False if `constant` is no scalar constant or vector of them.
static bool read_value(Definitions definitions, Instruction constant, Conversion *conversion) {
    bool is_vector = constant.opcode == SpvOpConstantComposite;
    for (uint32_t i = 3; i < (is_vector ? constant.count : 4); i++) {
        Instruction scalar = is_vector ? definition_of(definitions, constant.words[i]) : constant;
        if (scalar.opcode != SpvOpConstant) {
            return false;
        }
        hash_add_int(&conversion->value, operand(scalar, 3));
        conversion->has_zero |= operand(scalar, 3) == 0;
    }
    return true;
}

static Conversions list_conversions(Arena *arena, Spirv module) {
    Conversions conversions = {0};
    if (!spirv_has_header(module)) {
        return conversions;
    }
    Definitions definitions = {.bound = module.words[SPIRV_BOUND_WORD]};
    definitions.words = ARENA_ARRAY(arena, const uint32_t *, definitions.bound);
    Instruction place = {0};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(module, &at, &next);) {
        uint32_t defined = 0;
        switch (next.opcode) {
        case SpvOpString:
        case SpvOpTypeInt:
        case SpvOpTypeFloat:
        case SpvOpTypeVector:
            defined = operand(next, 1);
            break;
        case SpvOpConstant:
        case SpvOpConstantComposite:
            defined = operand(next, 2);
            break;
        case SpvOpLine:
            place = next;
            break;
        case SpvOpFConvert:
        case SpvOpSConvert:
        case SpvOpUConvert: {
            Conversion found = {
                .is_float = next.opcode == SpvOpFConvert,
                .file = string_operand(definition_of(definitions, operand(place, 1)), 2),
                .line = operand(place, 2)};
            if (read_value(definitions, definition_of(definitions, operand(next, 3)), &found) &&
                is_narrow(definitions, operand(next, 1))) {
                VEC_PUSH(arena, &conversions, found);
            }
            break;
        }
        default:
            break;
        }
        if (defined != 0 && defined < definitions.bound) {
            definitions.words[defined] = next.words;
        }
    }
    return conversions;
}

bool stability_is_in_doubt(Arena *scratch, Spirv module) {
    return list_conversions(scratch, module).count > 0;
}

typedef struct Search {
    Step step;
    IncludeLog *includes;
    Conversions shipped;
    Buf warnings;
} Search;

// Compiles again with line numbers, and warns of each conversion that then has another operand.
// False if that does not compile.
static bool compare_with(Search *search, Defines macros, int fill, const char *fault) {
    CompileSettings settings = search->step.job->settings;
    settings.macros = macros;
    settings.debug_info = true;
    settings.warnings_as_errors = false;
    Spirv module = step_glslang(search->step, &settings, search->includes, fill).unoptimised;
    Conversions other = list_conversions(search->step.worker.scratch, module);
    const Conversion *last = NULL;
    for (size_t i = 0; other.count == search->shipped.count && i < other.count; i++) {
        Conversion *shipped = &search->shipped.items[i];
        const Conversion *now = &other.items[i];
        if (hash_equal(shipped->value, now->value) || shipped->is_reported) {
            continue;
        }
        shipped->is_reported = true;
        if (!last || last->line != now->line || last->file != now->file) {
            messages_add_unstable(&search->warnings, now->file, now->line, fault);
        }
        last = now;
    }
    return module.count > 0;
}

// The job's macros, and more that turn uint16_t(x) into uint16_t(uint(x)) and so on. That means
// the same, and glslang gets it right.
static Defines with_converting_constructors(Arena *arena, Defines macros, bool vectors_too) {
    static const char *const types[][4] = {
        {"float16_t", "float", "f16vec", "vec"}, {"int16_t", "int", "i16vec", "ivec"},
        {"uint16_t", "uint", "u16vec", "uvec"},  {"int8_t", "int", "i8vec", "ivec"},
        {"uint8_t", "uint", "u8vec", "uvec"},
    };
    macros.capacity = macros.count; // so that pushing copies them
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        for (int size = 1; size <= (vectors_too ? 4 : 1); size++) {
            const char *narrow =
                size == 1 ? types[i][0] : str_format(arena, "%s%d", types[i][2], size);
            const char *wide =
                size == 1 ? types[i][1] : str_format(arena, "%s%d", types[i][3], size);
            Define macro = {.name = str_from(str_format(arena, "%s(x)", narrow)),
                            .value = str_from(str_format(arena, "%s(%s(x))", narrow, wide))};
            VEC_PUSH(arena, &macros, macro);
        }
    }
    return macros;
}

static void look_for_wrong_values(Search *search) {
    static const char fault[] = "glslang gives a constant here the wrong value";
    Arena *scratch = search->step.worker.scratch;
    Defines macros = search->step.job->settings.macros;
    // A macro has one number of arguments, so a shader with u16vec2(a, b) fails the first try.
    if (!compare_with(search, with_converting_constructors(scratch, macros, true), STABLE_FILL,
                      fault)) {
        compare_with(search, with_converting_constructors(scratch, macros, false), STABLE_FILL,
                     fault);
    }
}

static bool depends_on_the_heap(Step step, IncludeLog *includes, Spirv module) {
    Spirv other = step_glslang(step, &step.job->settings, includes, OTHER_FILL).unoptimised;
    return other.count != module.count ||
           memcmp(other.words, module.words, module.count * sizeof *module.words) != 0;
}

Str stability_check(Step step, IncludeLog *includes, Spirv module) {
    Search search = {step, includes, list_conversions(step.worker.scratch, module), {0}};
    bool thorough = step.toolchain->options.check_only;
    bool has_zero_float = false; // which is all that a miscompiled float can be, on STABLE_FILL
    bool has_integer = false;
    for (size_t i = 0; i < search.shipped.count; i++) {
        has_zero_float |= search.shipped.items[i].is_float && search.shipped.items[i].has_zero;
        has_integer |= !search.shipped.items[i].is_float;
    }
    if (thorough ? depends_on_the_heap(step, includes, module) : has_zero_float) {
        compare_with(&search, step.job->settings.macros, OTHER_FILL,
                     "glslang takes a constant here from uninitialised memory, so its value may "
                     "be wrong");
        if (thorough && search.warnings.len == 0) {
            messages_add_unstable(&search.warnings, includes->list.items[0].name, 0,
                                  "glslang's output for this shader depends on uninitialised "
                                  "memory");
        }
    }
    if (thorough ? search.shipped.count > 0 : has_integer) {
        look_for_wrong_values(&search);
    }
    return buf_finish(&search.warnings, step.worker.scratch);
}
