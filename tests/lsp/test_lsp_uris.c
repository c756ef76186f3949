// File URIs as editors spell them (RFC 8089), for either kind of system.
#include "lsp/protocol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void uris_name_paths(void **state) {
    (void)state;
    static const struct {
        const char *uri;
        const char *path;
        bool on_windows;
        bool is_as_we_spell_it;
    } cases[] = {
        {"file:///a/b.glsl", "/a/b.glsl", false, true},
        {"file:///a%20b/%C3%A9%25%23.glsl", "/a b/\xC3\xA9%#.glsl", false, true},
        {"file:///%c3%a9/100%", "/\xC3\xA9/100%", false, false},
        {"file:/a", "/a", false, false},
        {"file://localhost/a", "/a", false, false},
        {"file:///c:/a", "/c:/a", false, false},
        {"file:///C:/a%20b", "C:/a b", true, true},
        {"file:///c%3A/a", "C:/a", true, false},
        {"file://server/share/a", "//server/share/a", true, true},
        {"file://server/share/a", NULL, false, false},
        {"file:///a%00b", NULL, false, false},
        {"untitled:Untitled-1", NULL, false, false},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = uri_to_path(&arena, str_from(cases[i].uri), cases[i].on_windows);
        assert_string_equal(path ? path : "none", cases[i].path ? cases[i].path : "none");
        if (cases[i].is_as_we_spell_it) {
            assert_string_equal(uri_from_path(&arena, cases[i].path), cases[i].uri);
        }
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(uris_name_paths)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
