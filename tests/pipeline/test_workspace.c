// A workspace that lives on: unsaved text, refreshing and cancelling.
#include "base/path.h"
#include "workspace/workspace.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define SIZED(size) STR("#version 450\nlayout(local_size_x = " size ") in;\nvoid main() {}\n")

typedef struct Site {
    Arena arena;
    const char *root;
    Options options;
    Workspace *workspace;
} Site;

static const char *path_of(Site *site, const char *name) {
    return path_join(&site->arena, site->root, name);
}

static void save(Site *site, const char *name, Str text) {
    assert_true(os_write_file(path_of(site, name), &text, 1));
}

static int set_up(void **state) {
    static Site site;
    site = (Site){0};
    site.root = os_make_temporary_directory(&site.arena);
    save(&site, "a.glsl", SIZED("1"));
    save(&site, "b.glsl", SIZED("${1 + 1}"));
    VEC_PUSH(&site.arena, &site.options.source.directories, site.root);
    site.workspace = workspace_open(&site.options); // with no cache, so memory is the only tier
    *state = &site;
    return 0;
}

static int tear_down(void **state) {
    Site *site = *state;
    workspace_close(site->workspace);
    os_remove_tree(site->root);
    arena_free(&site->arena);
    return 0;
}

static uint32_t size_of(const Site *site, const char *name) {
    return workspace_unit(site->workspace, name)->shader.reflection->workgroup_size[0];
}

static void an_edit_compiles_only_its_shader(void **state) {
    Site *site = *state;
    Workspace *workspace = site->workspace;
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_false(workspace_refresh(workspace, false));
    save(site, "a.glsl", SIZED("3"));
    assert_int_equal(size_of(site, "a"), 1); // until it is refreshed
    assert_true(workspace_refresh(workspace, false));
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_int_equal(size_of(site, "a"), 3);
    assert_int_equal(size_of(site, "b"), 2);
    assert_true(workspace_unit(workspace, "a")->job.ran_front_end);
    assert_false(workspace_unit(workspace, "b")->job.ran_front_end);
}

static void unsaved_text_stands_in_for_the_file(void **state) {
    Site *site = *state;
    Workspace *workspace = site->workspace;
    workspace_set_text(workspace, path_of(site, "./b.glsl"), SIZED("nope"));
    assert_false(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_int_equal(workspace_unit(workspace, "b")->state, UNIT_FAILED);
    assert_int_equal(workspace_unit(workspace, "b")->diags.list.items[0]->loc.line, 2);

    workspace_set_text(workspace, path_of(site, "b.glsl"), SIZED("\r\n5"));
    assert_true(workspace_refresh(workspace, false));
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_int_equal(size_of(site, "b"), 5);

    workspace_set_text(workspace, path_of(site, "b.glsl"), (Str){0});
    assert_true(workspace_refresh(workspace, false));
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_int_equal(size_of(site, "b"), 2);
}

// An edit keeps the list of variants only if it cannot change it.
static void an_edit_may_turn_a_shader_into_a_header(void **state) {
    Site *site = *state;
    Workspace *workspace = site->workspace;
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    const Variant *listed = workspace_unit(workspace, "a")->variant;
    save(site, "a.glsl", SIZED("4"));
    assert_true(workspace_refresh(workspace, false));
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_ptr_equal(workspace_unit(workspace, "a")->variant, listed);
    assert_int_equal(size_of(site, "a"), 4);

    workspace_set_text(workspace, path_of(site, "a.glsl"), STR("int f();\n"));
    workspace_begin_trial(workspace);
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_false(workspace_unit(workspace, "a")->variant->is_shader);
}

static bool wants_b(void *context, const Variant *variant) {
    (void)context;
    return str_is(str_from(variant->name), "b");
}

static void a_trial_does_what_is_wanted_and_forgets_nothing_else(void **state) {
    Site *site = *state;
    Workspace *workspace = site->workspace;
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    for (int round = 0; round < 3; round++) {
        workspace_set_text(workspace, path_of(site, "b.glsl"), SIZED("${3 + 4}"));
        workspace_begin_trial(workspace);
        assert_true(workspace_update(workspace, GOAL_COMPILED, &(Observer){.wants = wants_b}));
        assert_true(str_contains(workspace_unit(workspace, "b")->expansion.text, "x = 7"));
        assert_int_equal(workspace_unit(workspace, "b")->state, UNIT_PARSED);
        assert_int_equal(workspace_unit(workspace, "a")->state, UNIT_LISTED);
    }
    assert_true(workspace_refresh(workspace, true));
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_int_equal(size_of(site, "b"), 7);
    assert_false(workspace_unit(workspace, "a")->job.ran_front_end);
}

static bool always(void *context) {
    (void)context;
    return true;
}

static void a_cancelled_update_is_taken_up_by_the_next(void **state) {
    Site *site = *state;
    Workspace *workspace = site->workspace;
    assert_false(workspace_update(workspace, GOAL_COMPILED, &(Observer){.is_cancelled = always}));
    assert_false(workspace_unit(workspace, "a")->job.ran_front_end);
    assert_true(workspace_refresh(workspace, false));
    assert_true(workspace_update(workspace, GOAL_COMPILED, NULL));
    assert_int_equal(size_of(site, "a"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(an_edit_compiles_only_its_shader, set_up, tear_down),
        cmocka_unit_test_setup_teardown(unsaved_text_stands_in_for_the_file, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_edit_may_turn_a_shader_into_a_header, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_trial_does_what_is_wanted_and_forgets_nothing_else,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_cancelled_update_is_taken_up_by_the_next, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
