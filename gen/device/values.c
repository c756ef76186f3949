#include "device/values.h"

#include "base/hash.h"
#include "base/suggest.h"
#include "device/npy.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

// Settings, and the expressions in their values:
//     expression = term (("*" | "/") term)*
//     term = number | "true" | "false" | name of a setting or of the variant's parameter

enum { MAX_NAME_DEPTH = 8 };

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

bool take_field(Str *rest, char separator, Str *field) {
    if (!rest->ptr) {
        return false;
    }
    const char *end = memchr(rest->ptr, separator, rest->len);
    size_t length = end ? (size_t)(end - rest->ptr) : rest->len;
    *field = str_trim(str_slice(*rest, 0, length));
    *rest = end ? str_skip(*rest, length + 1) : (Str){0};
    return true;
}

void diags_place_from(Diags *diags, size_t first, Loc loc) {
    for (size_t i = first; loc.path && i < diags->list.count; i++) {
        Diag *diag = diags->list.items[i];
        if (!diag->loc.path) {
            diag->loc = (Loc){str_copy(&diags->arena, str_from(loc.path)), loc.line, loc.column};
        }
    }
}

// Settings

bool is_setting(const char *word) {
    const char *end = word + strspn(word, LETTERS DIGITS ".[]");
    if (*end == ':') {
        end += 1 + strspn(end + 1, LETTERS DIGITS);
    }
    return strspn(word, LETTERS) > 0 && *end == '=';
}

static bool parse_type(Str text, Setting *setting, Diags *diags) {
    static const struct {
        const char *name;
        spvgen_scalar scalar;
    } glsl_names[] = {{"half", SPVGEN_SCALAR_FLOAT16},
                      {"float", SPVGEN_SCALAR_FLOAT32},
                      {"double", SPVGEN_SCALAR_FLOAT64},
                      {"int", SPVGEN_SCALAR_INT32},
                      {"uint", SPVGEN_SCALAR_UINT32}};
    for (size_t i = 0; i < COUNT_OF(glsl_names); i++) {
        if (str_is(text, glsl_names[i].name)) {
            setting->type = glsl_names[i].scalar;
        }
    }
    for (int scalar = SPVGEN_SCALAR_INT8; scalar <= SPVGEN_SCALAR_FLOAT64; scalar++) {
        if (str_is(text, spvgen_scalar_name((spvgen_scalar)scalar))) {
            setting->type = (spvgen_scalar)scalar;
        }
    }
    if (setting->type == SPVGEN_SCALAR_NONE) {
        diag_error(diags, NO_LOC,
                   "%s: '%.*s' is no type; use int8 to int64, uint8 to uint64, or float16 to "
                   "float64",
                   setting->name, STR_ARG(text));
    }
    return setting->type != SPVGEN_SCALAR_NONE;
}

bool setting_parse(Arena *arena, const char *word, Setting *setting, Diags *diags) {
    *setting = (Setting){.name = "", .value = word};
    if (!is_setting(word)) {
        return true;
    }
    size_t name_end = strcspn(word, ":=");
    size_t equals = strcspn(word, "=");
    setting->name = str_copy(arena, (Str){word, name_end});
    setting->value = word + equals + 1;
    if (setting->value[0] == '\0') {
        diag_error(diags, NO_LOC, "%s: the value is empty", setting->name);
        return false;
    }
    return name_end == equals ||
           parse_type(str_slice(str_from(word), name_end + 1, equals), setting, diags);
}

const Setting *settings_find(const Settings *settings, Str name) {
    for (size_t i = settings->count; i-- > 0;) {
        if (str_is(name, settings->items[i].name)) {
            return &settings->items[i];
        }
    }
    return NULL;
}

bool value_is_file(const char *value) {
    return str_ends_with(str_from(value), ".npy") || str_ends_with(str_from(value), ".npz");
}

bool text_mentions(const char *text, const char *name) {
    if (value_is_file(text)) {
        return false;
    }
    for (const char *term = text; *term; term += strspn(term, ",:*/ ")) {
        size_t length = strcspn(term, ",:*/ ");
        if (str_is((Str){term, length}, name)) {
            return true;
        }
        term += length;
    }
    return false;
}

// Expressions

// Nothing sets a locale, so strtod() reads C's numbers.
static bool parse_literal(Arena *arena, Str term, Number *number) {
    if (str_is(term, "true") || str_is(term, "false")) {
        *number = number_from_uint(str_is(term, "true"));
        return true;
    }
    const char *text = str_copy(arena, term);
    const char *digits = text + (text[0] == '-' || text[0] == '+');
    char *end = NULL;
    errno = 0;
    if (strspn(digits, DIGITS) > 0) {
        int base = digits[1] == 'x' || digits[1] == 'X' ? 16 : 10;
        *number = number_from_uint(strtoull(digits, &end, base));
        if (*end == '\0' && errno == 0) {
            number->negative = text[0] == '-' && number->magnitude > 0;
            number->real = text[0] == '-' ? -number->real : number->real;
            return true;
        }
    }
    errno = 0;
    *number = number_from_real(strtod(text, &end));
    return end != text && *end == '\0' && !(errno == ERANGE && isinf(number->real));
}

static bool parameter_number(Values *values, Str name, Number *number) {
    const Parameter *parameter = variant_parameter(values->variant, name);
    return parameter &&
           parse_literal(values->arena, datum_text(values->arena, &parameter->value), number);
}

static void report_term(Values *values, const char *subject, Str term) {
    Diag *diag = diag_error(values->diags, NO_LOC, "%s: '%.*s' is not a number or the name of one",
                            subject, STR_ARG(term));
    Suggestion suggestion = {.wanted = term};
    for (size_t i = 0; i < values->settings.count; i++) {
        suggest_offer(&suggestion, str_from(values->settings.items[i].name));
    }
    for (size_t i = 0; i < values->variant->parameter_count; i++) {
        suggest_offer(&suggestion, values->variant->parameters[i].name);
    }
    suggest_report(&suggestion, values->diags, diag);
    if (term.len > 1 && strchr(DIGITS, term.ptr[0]) && str_contains(term, "x")) {
        diag_note(values->diags, diag, NO_LOC, "sizes are separated by commas, as in 64,32");
    }
}

static bool evaluate(Values *values, const char *subject, Str text, int depth, Number *number);

static bool evaluate_term(Values *values, const char *subject, Str term, int depth,
                          Number *number) {
    const Setting *setting = settings_find(&values->settings, term);
    if (setting && depth == MAX_NAME_DEPTH) {
        diag_error(values->diags, NO_LOC, "%s: '%s' is defined by itself, or by too many others",
                   subject, setting->name);
        return false;
    }
    if (setting &&
        (setting->array || value_is_file(setting->value) || strpbrk(setting->value, ",:"))) {
        diag_error(values->diags, NO_LOC, "%s: '%s' is an array, not one number", subject,
                   setting->name);
        return false;
    }
    if (setting) {
        return evaluate(values, setting->name, str_from(setting->value), depth + 1, number);
    }
    if (parse_literal(values->arena, term, number) || parameter_number(values, term, number)) {
        return true;
    }
    report_term(values, subject, term);
    return false;
}

static bool evaluate(Values *values, const char *subject, Str text, int depth, Number *number) {
    char operation = '\0';
    for (size_t start = 0, end = 0; end <= text.len; end++) {
        if (end < text.len && text.ptr[end] != '*' && text.ptr[end] != '/') {
            continue;
        }
        Number term = {0};
        if (!evaluate_term(values, subject, str_trim(str_slice(text, start, end)), depth, &term)) {
            return false;
        }
        if (operation == '/' && term.real == 0) {
            diag_error(values->diags, NO_LOC, "%s: '%.*s' divides by zero", subject, STR_ARG(text));
            return false;
        }
        *number = operation == '*'   ? number_from_real(number->real * term.real)
                  : operation == '/' ? number_from_real(number->real / term.real)
                                     : term;
        if (end < text.len) {
            operation = text.ptr[end];
        }
        start = end + 1;
    }
    return true;
}

bool values_number(Values *values, const char *subject, Str expression, Number *number) {
    return evaluate(values, subject, expression, 0, number);
}

bool values_shape(Values *values, const char *subject, Str text, Shape *shape) {
    *shape = (Shape){0};
    for (Str field; take_field(&text, ',', &field);) {
        Number size = {0};
        if (!values_number(values, subject, field, &size)) {
            return false;
        }
        if (!(size.real > 0 && size.real <= UINT32_MAX)) {
            diag_error(values->diags, NO_LOC, "%s: a size is from 1 to 4294967295, not %s", subject,
                       number_text(values->arena, SPVGEN_SCALAR_FLOAT64, size));
            return false;
        }
        if (shape->rank == ARRAY_MAX_RANK) {
            diag_error(values->diags, NO_LOC, "%s: more than %d sizes", subject, ARRAY_MAX_RANK);
            return false;
        }
        shape->sizes[shape->rank++] = (size_t)ceil(size.real);
    }
    return true;
}

// The arrays that values stand for: a .npy file, a list of numbers, or a generator such as
// random:SHAPE:LOW:HIGH.

// One array in the making.
typedef struct Recipe {
    Values *values;
    const char *name;
    spvgen_scalar scalar;
    Shape shape;
    VEC(Number) numbers; // a list's, or those after a generator's shape
} Recipe;

static bool put(const Recipe *recipe, Array *array, size_t index, Number number) {
    if (array_set(array, index, number)) {
        return true;
    }
    Arena *arena = recipe->values->arena;
    const char *place = array->count > 1 ? shape_index_text(arena, &array->shape, index) : "";
    diag_error(recipe->values->diags, NO_LOC, "%s%s: %s does not fit in %s", recipe->name, place,
               number_text(arena, SPVGEN_SCALAR_FLOAT64, number),
               spvgen_scalar_name(array->scalar));
    return false;
}

static Array *create(const Recipe *recipe) {
    Arena *arena = recipe->values->arena;
    Array *array = ARENA_NEW(arena, Array);
    if (array_create(arena, recipe->scalar, &recipe->shape, array)) {
        return array;
    }
    diag_error(recipe->values->diags, NO_LOC, "%s: %s%s is larger than the limit of 4 GiB",
               recipe->name, spvgen_scalar_name(recipe->scalar), shape_text(arena, &recipe->shape));
    return NULL;
}

static bool read_numbers(Recipe *recipe, Str text, char separator) {
    for (Str field; take_field(&text, separator, &field);) {
        Number number = {0};
        if (!values_number(recipe->values, recipe->name, field, &number)) {
            return false;
        }
        VEC_PUSH(recipe->values->arena, &recipe->numbers, number);
    }
    return true;
}

// Generators

static bool fill_zeros(const Recipe *recipe, Array *array) {
    (void)recipe;
    (void)array;
    return true;
}

static bool fill_repeating(const Recipe *recipe, Array *array) {
    size_t period = recipe->numbers.count;
    bool ok = true;
    for (size_t i = 0; ok && i < array->count; i++) {
        ok = put(recipe, array, i, period ? recipe->numbers.items[i % period] : number_from_int(1));
    }
    return ok;
}

static bool fill_range(const Recipe *recipe, Array *array) {
    bool ok = true;
    for (size_t i = 0; ok && i < array->count; i++) {
        ok = put(recipe, array, i, number_from_uint(i));
    }
    return ok;
}

// SplitMix64, as a number from 0 up to 1.
static double next_uniform(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return (double)((bits ^ (bits >> 31)) >> 40) * 0x1p-24;
}

// The stream depends on the seed and the name alone, so variants of different types get the same
// numbers, each rounded to its own.
static bool fill_random(const Recipe *recipe, Array *array) {
    bool is_float = scalar_is_float(array->scalar);
    double high = is_float ? 1 : array->scalar == SPVGEN_SCALAR_BOOL ? 2 : 100;
    double low = scalar_is_signed(array->scalar) ? -high : 0;
    if (recipe->numbers.count) {
        low = recipe->numbers.items[0].real;
        high = recipe->numbers.items[1].real;
    }
    if (!(low < high) || !isfinite(high - low)) {
        diag_error(recipe->values->diags, NO_LOC, "%s: LOW must be below HIGH, and both finite",
                   recipe->name);
        return false;
    }
    uint64_t state = hash_str(str_from(recipe->name)).low + recipe->values->seed;
    bool ok = true;
    for (size_t i = 0; ok && i < array->count; i++) {
        double offset = next_uniform(&state) * (high - low);
        double real = low + offset;
        ok = put(recipe, array, i, number_from_real(is_float ? real : floor(real)));
    }
    return ok;
}

typedef enum Operands { OPERANDS_NONE, OPERANDS_LIST, OPERANDS_BOUNDS } Operands;

typedef struct Generator {
    const char *name;
    const char *usage;
    Operands operands;
    bool (*fill)(const Recipe *recipe, Array *array);
} Generator;

static const Generator generators[] = {
    {"zeros", "zeros:SHAPE", OPERANDS_NONE, fill_zeros},
    {"ones", "ones:SHAPE", OPERANDS_NONE, fill_repeating},
    {"range", "range:SHAPE", OPERANDS_NONE, fill_range},
    {"fill", "fill:SHAPE:NUMBER,...", OPERANDS_LIST, fill_repeating},
    {"random", "random:SHAPE or random:SHAPE:LOW:HIGH", OPERANDS_BOUNDS, fill_random},
};

static bool read_generator(Recipe *recipe, const Generator *generator, Str rest,
                           const Shape *implied) {
    Str shape = {0};
    if (take_field(&rest, ':', &shape) && shape.len > 0) {
        if (!values_shape(recipe->values, recipe->name, shape, &recipe->shape)) {
            return false;
        }
    } else if (implied) {
        recipe->shape = *implied;
    } else {
        diag_error(recipe->values->diags, NO_LOC, "%s: '%s' needs a shape, as in %s:64,32",
                   recipe->name, generator->name, generator->name);
        return false;
    }
    if (!read_numbers(recipe, rest, generator->operands == OPERANDS_LIST ? ',' : ':')) {
        return false;
    }
    size_t count = recipe->numbers.count;
    bool fits = generator->operands == OPERANDS_LIST
                    ? count > 0
                    : count == 0 || (count == 2 && generator->operands == OPERANDS_BOUNDS);
    if (!fits) {
        diag_error(recipe->values->diags, NO_LOC, "%s: expected %s", recipe->name,
                   generator->usage);
    }
    return fits;
}

// With the names resolved, since they can mean something else in each variant.
static Str recipe_key(const Recipe *recipe, const char *source) {
    Arena *arena = recipe->values->arena;
    Buf key = {0};
    buf_printf(&key, "%s:%d=%s %s", recipe->name, (int)recipe->scalar, source,
               shape_text(arena, &recipe->shape));
    for (size_t i = 0; i < recipe->numbers.count; i++) {
        buf_printf(&key, " %s",
                   number_text(arena, SPVGEN_SCALAR_FLOAT64, recipe->numbers.items[i]));
    }
    return buf_finish(&key, arena);
}

static const Array *generate(Recipe *recipe, const Generator *generator) {
    Values *values = recipe->values;
    Str key = recipe_key(recipe, generator->name);
    Array *array = map_get(&values->made, key);
    if (!array) {
        array = create(recipe);
        if (!array || !generator->fill(recipe, array)) {
            return NULL;
        }
        map_put(values->arena, &values->made, key, array);
    }
    return array;
}

// Files and lists

static const Array *load_file(Values *values, const char *path) {
    Str key = str_from(str_format(values->arena, "=%s", path));
    Array *array = map_get(&values->made, key);
    if (!array) {
        array = ARENA_NEW(values->arena, Array);
        if (!npy_read(values->arena, path, array, values->diags)) {
            return NULL;
        }
        map_put(values->arena, &values->made, key, array);
        VEC_PUSH(values->arena, &values->files, key.ptr + 1);
    }
    return array;
}

static Array *convert(const Recipe *recipe, const Array *file) {
    if (recipe->scalar == SPVGEN_SCALAR_NONE || recipe->scalar == file->scalar) {
        return arena_copy(recipe->values->arena, file, sizeof *file);
    }
    Array *array = create(recipe);
    for (size_t i = 0; array && i < file->count; i++) {
        if (!put(recipe, array, i, array_get(file, i))) {
            return NULL;
        }
    }
    return array;
}

static const Array *from_file(Recipe *recipe, const char *path) {
    Values *values = recipe->values;
    const Array *file = load_file(values, path);
    if (!file) {
        return NULL;
    }
    recipe->shape = file->shape;
    Str key = recipe_key(recipe, path);
    const Array *array = map_get(&values->made, key);
    if (!array) {
        array = convert(recipe, file);
        map_put(values->arena, &values->made, key, array);
    }
    return array;
}

static const Array *from_list(Recipe *recipe, Str text) {
    if (str_starts_with(text, "[") && str_ends_with(text, "]")) {
        text = str_slice(text, 1, text.len - 1);
    }
    if (!read_numbers(recipe, text, ',')) {
        return NULL;
    }
    recipe->shape = (Shape){1, {recipe->numbers.count}};
    Array *array = create(recipe);
    return array && fill_repeating(recipe, array) ? array : NULL;
}

// After the complaint about one term, in case something else was meant.
static void explain_values(Values *values, Str first_field) {
    Diags *diags = values->diags;
    Diag *diag = diags->list.items[diags->list.count - 1];
    Suggestion suggestion = {.wanted = first_field};
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        suggest_offer(&suggestion, str_from(generators[i].name));
    }
    suggest_report(&suggestion, diags, diag);
    diag_note(diags, diag, NO_LOC,
              "a value is FILE.npy, numbers such as 1,2.5,3, zeros:SHAPE, ones:SHAPE, "
              "range:SHAPE, fill:SHAPE:NUMBER or random:SHAPE");
}

const Array *values_array(Values *values, const Setting *setting, spvgen_scalar scalar,
                          const Shape *implied) {
    Recipe recipe = {.values = values, .name = setting->name, .scalar = scalar};
    if (setting->array) {
        return arena_copy(values->arena, setting->array, sizeof *setting->array);
    }
    if (value_is_file(setting->value)) {
        return from_file(&recipe, setting->value);
    }
    Str rest = str_from(setting->value);
    Str first = {0};
    take_field(&rest, ':', &first);
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        if (str_is(first, generators[i].name)) {
            bool ok = read_generator(&recipe, &generators[i], rest, implied);
            return ok ? generate(&recipe, &generators[i]) : NULL;
        }
    }
    const Array *array = from_list(&recipe, str_from(setting->value));
    if (!array && recipe.numbers.count == 0) {
        explain_values(values, first);
    }
    return array;
}
