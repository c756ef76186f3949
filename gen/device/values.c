// A value is a NumPy file, numbers between commas, a generator such as random:SHAPE:LOW:HIGH, or
// text with ${...}. Each number that is no literal is an expression of the project's Python.
#include "device/values.h"

#include "base/hash.h"
#include "base/path.h"
#include "device/npy.h"
#include "language/builtins.h"
#include "variants/project_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

// For a reference over millions of elements, where a template needs far less.
static const Limits case_limits = {.steps = 1000000000, .items = 1 << 24, .memory_mib = 3072};
enum { MAX_NAME_DEPTH = 32 };

// Settings

bool take_field(Str *rest, char separator, Str *field) {
    if (!rest->ptr) {
        return false;
    }
    size_t length = 0;
    for (int depth = 0; length < rest->len && (depth > 0 || rest->ptr[length] != separator);
         length++) {
        depth += (rest->ptr[length] == '(') - (rest->ptr[length] == ')');
    }
    *field = str_trim(str_slice(*rest, 0, length));
    *rest = length < rest->len ? str_skip(*rest, length + 1) : (Str){0};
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
    for (int scalar = SPVGEN_SCALAR_INT8; scalar < SPVGEN_SCALAR_UNKNOWN; scalar++) {
        if (str_is(text, spvgen_scalar_name((spvgen_scalar)scalar))) {
            setting->type = (spvgen_scalar)scalar;
        }
    }
    if (setting->type == SPVGEN_SCALAR_NONE) {
        diag_error(diags, NO_LOC,
                   "%s: '%.*s' is no type; use int8 to int64, uint8 to uint64, float16 to "
                   "float64, bfloat16, %s or %s",
                   setting->name, STR_ARG(text), spvgen_scalar_name(SPVGEN_SCALAR_FLOAT8_E4M3),
                   spvgen_scalar_name(SPVGEN_SCALAR_FLOAT8_E5M2));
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
    const Str text = str_from(value);
    return str_ends_with(text, ".npy") || str_ends_with(text, ".npz") ||
           str_contains(text, ".npz:");
}

bool value_is_computed(const char *value) {
    return strstr(value, "${") != NULL;
}

static bool is_in_word(char c) {
    return c != '\0' && strchr(LETTERS DIGITS, c);
}

// Whether `name` stands at `at` in `text`, and is not just a part of a longer name.
static bool has_name_at(const char *text, const char *at, const char *name) {
    const size_t length = strlen(name);
    return length > 0 && strncmp(at, name, length) == 0 && !is_in_word(at[length]) &&
           (at == text || (!is_in_word(at[-1]) && at[-1] != '.'));
}

bool text_mentions(const char *text, const char *name) {
    const bool has_names = value_is_computed(text) || !value_is_file(text);
    for (const char *at = text; has_names && name[0] && (at = strstr(at, name)) != NULL; at++) {
        if (has_name_at(text, at, name)) {
            return true;
        }
    }
    return false;
}

static const char *subject_of(const Setting *setting) {
    return setting->subject ? setting->subject : setting->name;
}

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

// Expressions

// A setting whose value is being worked out. In that value, its name means what it did before.
typedef struct Evaluation {
    const Setting *setting;
    const struct Evaluation *outer;
    unsigned depth;
} Evaluation;

static void begin_evaluation(Values *values, const Setting *setting, Evaluation *evaluation) {
    const Evaluation *outer = values->in_progress;
    *evaluation = (Evaluation){setting, outer, outer ? outer->depth + 1 : 0};
    values->in_progress = evaluation;
}

static bool is_in_progress(const Values *values, const Setting *setting) {
    const Evaluation *at = values->in_progress;
    while (at && (at->setting->value != setting->value ||
                  strcmp(at->setting->name, setting->name) != 0)) {
        at = at->outer;
    }
    return at != NULL;
}

// What the text of a setting comes to.
typedef struct Resolved {
    ValueForm form;
    const char *text;
    const Array *array; // if it is computed or was written; NULL if `datum` is not all numbers
    Datum datum;
} Resolved;

static const Resolved *resolve(Values *values, const Setting *setting);
static bool evaluate_number(Values *values, const char *subject, Str text, Number *number);

// A name of the shader's that Python would not take for one, such as blocks.scale.
typedef struct NameAlias {
    const char *name;
    Str spelling;
} NameAlias;

// The names that one expression sees.
typedef struct Names {
    Library library;
    Values *values;
    bool wants_numbers; // it is no ${...}, but a size or an item of a list
    Arena scratch;
    VEC(NameAlias) aliases;
} Names;

static Value value_from_number(Number number) {
    if (!number.is_integer || number.magnitude > (uint64_t)INT64_MAX + number.negative) {
        return value_float(number.real);
    }
    return value_int((int64_t)(number.negative ? 0 - number.magnitude : number.magnitude));
}

static Value value_from_array(Machine *m, const Array *array) {
    if (array->shape.rank == 0) {
        return value_from_number(array_get(array, 0));
    }
    const Value list = list_new(m, VALUE_LIST, array->count);
    for (size_t i = 0; i < array->count; i++) {
        list_push(m, list.list, value_from_number(array_get(array, i)));
    }
    return list;
}

static bool is_one_number(const Resolved *resolved) {
    Str rest = str_from(resolved->text);
    Str first;
    return resolved->form == FORM_NUMBERS && take_field(&rest, ',', &first) && !rest.ptr;
}

// Unset after an error.
static Value setting_value(Machine *m, const Names *names, const Setting *setting) {
    Values *values = names->values;
    if (setting->datum && (!names->wants_numbers || setting->datum->kind < DATUM_STRING)) {
        return value_from_datum(m, setting->datum);
    }
    const Resolved *resolved = resolve(values, setting);
    if (resolved->form == FORM_FAULTY) {
        return (Value){0};
    }
    if (is_one_number(resolved)) {
        Number number;
        return values_number(values, setting, &number) ? value_from_number(number) : (Value){0};
    }
    if (resolved->form == FORM_COMPUTED && resolved->array && resolved->array->shape.rank == 0) {
        return value_from_array(m, resolved->array);
    }
    if (names->wants_numbers) {
        machine_fail(m, "'%s' is an array, not one number", setting->name);
    }
    if (resolved->form == FORM_COMPUTED && !resolved->array) {
        return value_from_datum(m, &resolved->datum);
    }
    const Setting *earlier = settings_find(&values->earlier, str_from(setting->name));
    const Array *array = earlier && earlier->value == setting->value
                             ? earlier->array
                             : values_array(values, setting, setting->type, NULL);
    return array ? value_from_array(m, array) : (Value){0};
}

// What is no setting: a parameter of the variant, a word such as `true`, or the math module.
static Value other_value(Machine *m, const Names *names, Str name) {
    const Parameter *parameter = variant_parameter(names->values->variant, name);
    if (!parameter && names->values->tested) {
        parameter = variant_parameter(names->values->tested, name);
    }
    Number number;
    if (parameter && names->wants_numbers && parameter->value.kind == DATUM_STRING &&
        parse_literal(m->scratch, parameter->value.string, &number)) {
        return value_from_number(number);
    }
    if (parameter) {
        return value_from_datum(m, &parameter->value);
    }
    if (parse_literal(m->scratch, name, &number)) {
        return value_from_number(number);
    }
    return str_is(name, "math") ? module_import(m, STR("math")) : (Value){0};
}

static Value find_name(Machine *m, const Library *library, Str name) {
    const Names *names = (const Names *)library;
    Values *values = names->values;
    for (size_t i = 0; i < names->aliases.count; i++) {
        name = str_equal(name, names->aliases.items[i].spelling)
                   ? str_from(names->aliases.items[i].name)
                   : name;
    }
    const Setting *last = settings_find(&values->settings, name);
    const Setting *setting = NULL;
    for (size_t i = values->settings.count; !setting && i-- > 0;) {
        const Setting *other = &values->settings.items[i];
        setting = str_is(name, other->name) && !is_in_progress(values, other) ? other : NULL;
    }
    if (values->in_progress && values->in_progress->depth > MAX_NAME_DEPTH) {
        machine_fail(m, "'%.*s' is defined by more than %d other values, each by the next",
                     STR_ARG(name), MAX_NAME_DEPTH);
    }
    const Array *array = NULL;
    bool ok = names->wants_numbers || setting != last || !values->shader.find ||
              values->shader.find(values->shader.context, str_copy(m->scratch, name), &array);
    Value value = array ? value_from_array(m, array) : (Value){0};
    if (ok && !array) {
        value = setting ? setting_value(m, names, setting) : other_value(m, names, name);
        ok = !setting || value.kind != VALUE_UNSET;
    }
    if (!ok) {
        machine_fail(m, "'%.*s' has no value", STR_ARG(name));
    }
    if (last && value.kind == VALUE_UNSET) {
        machine_fail(m, "'%.*s' is defined by itself", STR_ARG(name));
    }
    return value;
}

static void offer_names(const Library *library, Suggestion *similar) {
    const Values *values = ((const Names *)library)->values;
    for (size_t i = 0; i < values->settings.count; i++) {
        suggest_offer(similar, str_from(values->settings.items[i].name));
    }
    for (size_t i = 0; i < values->shader.field_names.count; i++) {
        suggest_offer(similar, str_from(values->shader.field_names.items[i]));
    }
    for (size_t i = 0; i < values->variant->parameter_count; i++) {
        suggest_offer(similar, values->variant->parameters[i].name);
    }
}

// The longest name of a setting or a field that stands there, or NULL.
static const char *known_name_at(const Values *values, const char *text, const char *at) {
    const StringList *fields = &values->shader.field_names;
    const char *longest = NULL;
    for (size_t i = 0; i < values->settings.count + fields->count; i++) {
        const char *name =
            i < fields->count ? fields->items[i] : values->settings.items[i - fields->count].name;
        longest = has_name_at(text, at, name) && (!longest || strlen(name) > strlen(longest))
                      ? name
                      : longest;
    }
    return longest;
}

// Makes a Python name of each that has dots or brackets, in as many columns. A plain number may
// also have zeros before it, and names that are Python's keywords.
static Str respell(Names *names, const char *text) {
    Buf out = {0};
    for (const char *at = text; *at;) {
        const bool starts_word = at == text || (!is_in_word(at[-1]) && at[-1] != '.');
        const char *name = starts_word ? known_name_at(names->values, text, at) : NULL;
        if (name && (names->wants_numbers || !str_is_identifier(str_from(name)))) {
            char *spelling =
                str_format(&names->scratch, "%s%s", name, names->wants_numbers ? "_" : "");
            for (char *c = spelling; (c = strpbrk(c, ".[]")) != NULL;) {
                *c = 'Z';
            }
            VEC_PUSH(&names->scratch, &names->aliases, (NameAlias){name, str_from(spelling)});
            buf_add_text(&out, spelling);
            at += strlen(name);
            continue;
        }
        while (names->wants_numbers && starts_word && at[0] == '0' && strspn(at + 1, DIGITS) > 0) {
            at++;
        }
        buf_add_char(&out, *at++);
    }
    return buf_finish(&out, &names->scratch);
}

// A fault of the text itself goes to `faults`, and one of a value that it names to `values->diags`.
static bool evaluate(Values *values, const char *text, Loc start, bool wants_numbers, Arena *arena,
                     Datum *result, Diags *faults) {
    Names names = {{find_name, offer_names}, values, .wants_numbers = wants_numbers};
    Environment environment = *values->environment;
    environment.inputs = &names.library;
    environment.limits = &case_limits;
    const size_t errors = values->diags->error_count;
    const Interpolation *parsed =
        interpolation_parse(&names.scratch, respell(&names, text), start, faults);
    const bool ok = parsed && interpolation_evaluate(parsed, &environment, arena, result, faults);
    if (values->diags->error_count > errors) {
        diags_free(faults);
    }
    arena_free(&names.scratch);
    return ok;
}

static bool datum_number(const Datum *datum, Number *number) {
    *number = datum->kind == DATUM_FLOAT ? number_from_real(datum->real)
              : datum->kind == DATUM_INT
                  ? number_from_int(datum->integer)
                  : number_from_uint(datum->kind == DATUM_BOOL && datum->boolean);
    return datum->kind >= DATUM_BOOL && datum->kind <= DATUM_FLOAT;
}

static void report_number(Values *values, const char *subject, Str text, const Diags *faults) {
    Diag *diag =
        diag_error(values->diags, NO_LOC, "%s: '%.*s' is not a number", subject, STR_ARG(text));
    for (size_t i = 0; i < faults->list.count; i++) {
        const Diag *fault = faults->list.items[i];
        diag_note(values->diags, diag, NO_LOC, "%s", fault->message);
        for (size_t k = 0; k < fault->notes.count; k++) {
            diag_note(values->diags, diag, NO_LOC, "%s", fault->notes.items[k].message);
        }
    }
    if (text.len > 1 && strchr(DIGITS, text.ptr[0]) && str_contains(text, "x")) {
        diag_note(values->diags, diag, NO_LOC, "sizes are separated by commas, as in 64,32");
    }
}

static bool evaluate_number(Values *values, const char *subject, Str text, Number *number) {
    Arena scratch = {0};
    Diags faults = {0};
    const size_t errors = values->diags->error_count;
    const Setting *named = settings_find(&values->settings, text);
    *number = (Number){0};
    // A literal may pass the range of Python's integers here.
    bool ok = named ? !named->array && parse_literal(&scratch, str_from(named->value), number)
                    : parse_literal(&scratch, text, number);
    if (!ok && text.len > 0 && !(strchr(DIGITS, text.ptr[0]) && isinf(number->real))) {
        Datum result;
        ok = evaluate(values, str_format(&scratch, "${%.*s}", STR_ARG(text)), NO_LOC, true,
                      &scratch, &result, &faults) &&
             datum_number(&result, number);
    }
    if (!ok && values->diags->error_count == errors) {
        report_number(values, subject, text, &faults);
    }
    diags_free(&faults);
    arena_free(&scratch);
    return ok;
}

// Computed values

// The numbers in a list, or in lists of lists.
typedef struct ListSummary {
    Shape shape;
    size_t count;
    bool is_ragged, has_floats, has_others;
} ListSummary;

static bool is_sequence(const Datum *datum) {
    return datum->kind == DATUM_LIST || datum->kind == DATUM_TUPLE;
}

static void summarise(ListSummary *summary, const Datum *datum, size_t depth) {
    Number number;
    if (!is_sequence(datum)) {
        summary->count++;
        summary->is_ragged |= depth != summary->shape.rank;
        summary->has_floats |= datum->kind == DATUM_FLOAT;
        summary->has_others |= !datum_number(datum, &number);
        return;
    }
    if (summary->count == 0 && depth == summary->shape.rank && depth < ARRAY_MAX_RANK) {
        summary->shape.sizes[summary->shape.rank++] = datum->list.count;
    }
    summary->is_ragged |=
        depth >= summary->shape.rank || summary->shape.sizes[depth] != datum->list.count;
    for (size_t i = 0; i < datum->list.count; i++) {
        summarise(summary, &datum->list.items[i], depth + 1);
    }
}

static void flatten(const Datum *datum, Array *array, size_t *next) {
    Number number;
    if (datum_number(datum, &number)) {
        array_set(array, (*next)++, number);
    }
    for (size_t i = 0; is_sequence(datum) && i < datum->list.count; i++) {
        flatten(&datum->list.items[i], array, next);
    }
}

// NULL unless it is all numbers.
static const Array *array_from_datum(Arena *arena, const Datum *datum) {
    ListSummary summary = {0};
    summarise(&summary, datum, 0);
    Array *array = ARENA_NEW(arena, Array);
    if (summary.has_others ||
        !array_create(arena, summary.has_floats ? SPVGEN_SCALAR_FLOAT64 : SPVGEN_SCALAR_INT64,
                      summary.is_ragged ? &(Shape){1, {summary.count}} : &summary.shape, array)) {
        return NULL;
    }
    flatten(datum, array, &(size_t){0});
    return array;
}

static const struct Generator *find_generator(const char *text);

static Resolved resolve_text(const char *text) {
    const ValueForm form = value_is_file(text)    ? FORM_FILE
                           : find_generator(text) ? FORM_GENERATOR
                                                  : FORM_NUMBERS;
    return (Resolved){.form = form, .text = text};
}

static Resolved compute(Values *values, const Setting *setting) {
    Arena *arena = values->arena;
    Arena scratch = {0};
    Diags faults = {0};
    Datum datum = setting->datum ? *setting->datum : (Datum){0};
    Evaluation evaluation;
    begin_evaluation(values, setting, &evaluation);
    const bool ok = setting->datum || evaluate(values, setting->value, setting->value_start, false,
                                               &scratch, &datum, &faults);
    values->in_progress = evaluation.outer;
    Resolved resolved = {.form = ok ? FORM_COMPUTED : FORM_FAULTY, .text = ""};
    if (ok && datum.kind == DATUM_STRING) {
        resolved = resolve_text(str_copy(arena, datum.string));
    } else if (ok) {
        resolved.array = array_from_datum(arena, &datum);
        resolved.datum = resolved.array ? (Datum){0} : datum_copy(arena, &datum);
    }
    diags_append(values->diags, &faults);
    diags_free(&faults);
    arena_free(&scratch);
    return resolved;
}

static const Resolved *resolve(Values *values, const Setting *setting) {
    Resolved *resolved = ARENA_NEW(values->arena, Resolved);
    if (setting->array) {
        *resolved = (Resolved){.form = FORM_WRITTEN, .text = "", .array = setting->array};
    } else if (!setting->datum && !value_is_computed(setting->value)) {
        *resolved = resolve_text(setting->value);
    } else {
        const Str key = str_from(
            str_format(values->arena, "%p %s", (const void *)setting->value, setting->name));
        const Resolved *known = map_get(&values->computed, key);
        *resolved = known ? *known : compute(values, setting);
        map_put(values->arena, &values->computed, key, resolved);
    }
    return resolved;
}

ValueForm values_form(Values *values, const Setting *setting) {
    return resolve(values, setting)->form;
}

static const Array *computed_array(Values *values, const Setting *setting,
                                   const Resolved *resolved) {
    if (resolved->form != FORM_FAULTY && !resolved->array) {
        diag_error(values->diags, NO_LOC, "%s: expected a number or a list of numbers, not %.60s",
                   subject_of(setting), datum_brief(values->arena, &resolved->datum).ptr);
    }
    return resolved->array;
}

const char *values_text(Values *values, const Setting *setting) {
    const Resolved *resolved = resolve(values, setting);
    if (resolved->form < FORM_COMPUTED) {
        return resolved->text;
    }
    const Array *array = computed_array(values, setting, resolved);
    Buf text = {0};
    for (size_t i = 0; array && i < array->count && i <= ARRAY_MAX_RANK; i++) {
        buf_printf(&text, "%s%s", i ? "," : "",
                   number_text(values->arena, array->scalar, array_get(array, i)));
    }
    return array ? buf_finish(&text, values->arena).ptr : NULL;
}

bool values_number(Values *values, const Setting *setting, Number *number) {
    const char *text = values_text(values, setting);
    Evaluation evaluation;
    begin_evaluation(values, setting, &evaluation);
    const bool ok = text && evaluate_number(values, subject_of(setting), str_from(text), number);
    values->in_progress = evaluation.outer;
    return ok;
}

static bool read_shape(Values *values, const char *subject, Str text, Shape *shape) {
    *shape = (Shape){0};
    for (Str field; take_field(&text, ',', &field);) {
        Number size = {0};
        if (!evaluate_number(values, subject, field, &size)) {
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

bool values_shape(Values *values, const Setting *setting, Shape *shape) {
    const char *text = values_text(values, setting);
    return text && read_shape(values, subject_of(setting), str_from(text), shape);
}

// Arrays

// One array in the making.
typedef struct Recipe {
    Values *values;
    const Setting *setting;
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
        if (!evaluate_number(recipe->values, recipe->name, field, &number)) {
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

static const Generator *find_generator(const char *text) {
    const Str name = str_trim((Str){text, strcspn(text, ":")});
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        if (str_is(name, generators[i].name)) {
            return &generators[i];
        }
    }
    return NULL;
}

// Leaves what follows the shape in `rest`.
static bool take_generator_shape(Values *values, const char *subject, Str *rest, Shape *shape) {
    Str field = {0};
    *shape = (Shape){0};
    take_field(rest, ':', &field);
    return !take_field(rest, ':', &field) || field.len == 0 ||
           read_shape(values, subject, field, shape);
}

bool values_split_generator(Values *values, const Setting *setting, Shape *shape,
                            const char **shapeless) {
    const char *text = resolve(values, setting)->text;
    Str rest = str_from(text);
    if (!take_generator_shape(values, subject_of(setting), &rest, shape)) {
        return false;
    }
    *shapeless = str_format(values->arena, "%s%s%s", find_generator(text)->name,
                            rest.ptr ? "::" : "", rest.ptr ? rest.ptr : "");
    return true;
}

static bool read_generator(Recipe *recipe, const Generator *generator, Str rest,
                           const Shape *implied) {
    if (!take_generator_shape(recipe->values, recipe->name, &rest, &recipe->shape)) {
        return false;
    }
    if (recipe->shape.rank == 0 && !implied) {
        diag_error(recipe->values->diags, NO_LOC, "%s: '%s' needs a shape, as in %s:64,32",
                   recipe->name, generator->name, generator->name);
        return false;
    }
    recipe->shape = recipe->shape.rank > 0 ? recipe->shape : *implied;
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

// Unless the type was given, whole numbers for a float that NumPy lacks are its bit patterns.
static bool takes_bit_patterns(const Recipe *recipe) {
    return scalar_is_beyond_numpy(recipe->scalar) && recipe->setting->type == SPVGEN_SCALAR_NONE;
}

static Array *fill(Recipe *recipe, bool (*filler)(const Recipe *, Array *)) {
    bool are_whole = filler != fill_random;
    bool are_bits = are_whole && recipe->numbers.count > 0 && takes_bit_patterns(recipe);
    for (size_t i = 0; i < recipe->numbers.count; i++) {
        are_whole &= recipe->numbers.items[i].is_integer;
        are_bits &= recipe->numbers.items[i].is_integer && !recipe->numbers.items[i].negative;
    }
    const spvgen_scalar scalar = recipe->scalar != SPVGEN_SCALAR_NONE ? recipe->scalar
                                 : are_whole                          ? SPVGEN_SCALAR_INT64
                                                                      : SPVGEN_SCALAR_FLOAT64;
    recipe->scalar = are_bits ? scalar_as_bits(scalar) : scalar;
    Array *array = create(recipe);
    if (!array || !filler(recipe, array)) {
        return NULL;
    }
    array->scalar = scalar;
    return array;
}

static const Array *from_generator(Recipe *recipe, const char *text, const Shape *implied) {
    Values *values = recipe->values;
    const Generator *generator = find_generator(text);
    if (!read_generator(recipe, generator, str_from(text), implied)) {
        return NULL;
    }
    const Str key = recipe_key(recipe, generator->name);
    const Array *array = map_get(&values->made, key);
    array = array ? array : fill(recipe, generator->fill);
    map_put(values->arena, &values->made, key, array);
    return array;
}

// Files and lists

static const Array *convert(Recipe *recipe, const Array *from) {
    recipe->shape = from->shape;
    if (recipe->scalar == SPVGEN_SCALAR_NONE || recipe->scalar == from->scalar) {
        return arena_copy(recipe->values->arena, from, sizeof *from);
    }
    Array *array = create(recipe);
    for (size_t i = 0; array && i < from->count; i++) {
        if (!put(recipe, array, i, array_get(from, i))) {
            return NULL;
        }
    }
    return array;
}

// Between a float that NumPy lacks and an integer, a file's bits are passed on as they are.
static const Array *convert_file(Recipe *recipe, const Array *file) {
    const spvgen_scalar scalar = recipe->scalar;
    const bool has_bits =
        file->is_opaque || (scalar_is_beyond_numpy(file->scalar) && !scalar_is_float(scalar));
    if (scalar != SPVGEN_SCALAR_NONE && has_bits &&
        spvgen_scalar_size(scalar) != spvgen_scalar_size(file->scalar)) {
        diag_error(
            recipe->values->diags, NO_LOC,
            "%s: the file's %s cannot become %s; to pass on its bits, say %s:%s=", recipe->name,
            file->is_opaque ? "unnamed type of one byte" : spvgen_scalar_name(file->scalar),
            spvgen_scalar_name(scalar), recipe->setting->name,
            spvgen_scalar_name(scalar_as_bits(file->scalar)));
        return NULL;
    }
    const bool is_pattern = scalar_is_beyond_numpy(scalar) && !scalar_is_float(file->scalar);
    if (scalar == SPVGEN_SCALAR_NONE || (!has_bits && !is_pattern)) {
        return convert(recipe, file);
    }
    recipe->scalar = has_bits ? file->scalar : scalar_as_bits(scalar);
    const Array *bits = convert(recipe, file);
    return bits ? arena_copy(recipe->values->arena,
                             &(Array){.scalar = scalar,
                                      .shape = bits->shape,
                                      .count = bits->count,
                                      .data = bits->data},
                             sizeof *bits)
                : NULL;
}

static const Array *from_file(Recipe *recipe, const char *text) {
    Values *values = recipe->values;
    Arena *arena = values->arena;
    const Setting *setting = recipe->setting;
    const char *chosen = strstr(text, ".npz:");
    const char *name = chosen ? chosen + strlen(".npz:") : setting->name;
    const char *path = chosen ? str_copy(arena, (Str){text, (size_t)(name - text) - 1}) : text;
    path =
        setting->loc.path ? path_join(arena, path_directory(arena, setting->loc.path), path) : path;
    const Str key = recipe_key(recipe, str_format(arena, "%s:%s", path, name));
    const Array *array = map_get(&values->made, key);
    if (!array) {
        Array file;
        VEC_PUSH(arena, &values->files, path);
        array = npy_read(arena, path, name, chosen != NULL, &file, values->diags)
                    ? convert_file(recipe, &file)
                    : NULL;
        map_put(arena, &values->made, key, array);
    }
    return array;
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

static const Array *from_list(Recipe *recipe, Str text) {
    const size_t errors = recipe->values->diags->error_count;
    if (str_starts_with(text, "[") && str_ends_with(text, "]")) {
        text = str_slice(text, 1, text.len - 1);
    }
    if (read_numbers(recipe, text, ',')) {
        recipe->shape = (Shape){1, {recipe->numbers.count}};
        return fill(recipe, fill_repeating);
    }
    Str first;
    if (recipe->numbers.count == 0 && recipe->values->diags->error_count > errors &&
        take_field(&text, ':', &first)) {
        explain_values(recipe->values, first);
    }
    return NULL;
}

const Array *values_array(Values *values, const Setting *setting, spvgen_scalar scalar,
                          const Shape *implied) {
    Recipe recipe = {
        .values = values, .setting = setting, .name = subject_of(setting), .scalar = scalar};
    const Resolved *resolved = resolve(values, setting);
    if (resolved->form == FORM_WRITTEN) {
        return arena_copy(values->arena, setting->array, sizeof *setting->array);
    }
    if (resolved->form >= FORM_COMPUTED) {
        const Array *computed = computed_array(values, setting, resolved);
        return computed ? convert(&recipe, computed) : NULL;
    }
    Evaluation evaluation;
    begin_evaluation(values, setting, &evaluation);
    const Array *array = resolved->form == FORM_FILE ? from_file(&recipe, resolved->text)
                         : resolved->form == FORM_GENERATOR
                             ? from_generator(&recipe, resolved->text, implied)
                             : from_list(&recipe, str_from(resolved->text));
    values->in_progress = evaluation.outer;
    return array;
}
