// The input is a file of cases for `spvgen test`, in any encoding.
#include "device/cases.h"
#include "fuzz.h"
#include "source/source.h"

static void check_case(const Case *test) {
    REQUIRE(test->variants.count > 0 && test->steps.count > 0);
    size_t expectations = 0;
    for (size_t i = 0; i < test->steps.count; i++) {
        REQUIRE(test->steps.items[i].size.value != NULL);
        expectations += test->steps.items[i].expectations.count;
    }
    REQUIRE(expectations > 0 || !test->expects);
    for (size_t i = 0; i < test->values.count; i++) {
        REQUIRE(test->values.items[i].name[0] != '\0' && test->values.items[i].value[0] != '\0');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diags diags = {0};
    Cases cases = {0};
    Str text;
    bool parsed = source_decode(&arena, "input.cases", input_str(data, size), &text, &diags) &&
                  cases_parse(&arena, "input.cases", text, &cases, &diags);
    require_explained(parsed, &diags, size);
    for (size_t i = 0; i < cases.count; i++) {
        check_case(&cases.items[i]);
    }
    diags_free(&diags);
    arena_free(&arena);
    return 0;
}
