#include "pipeline/remarks.h"

#include "pipeline/state.h"

enum { NAMES_SHOWN = 3 };

// Some shaders, and what their compiler lacked.
typedef struct Group {
    size_t count;
    Buf names;
    Buf lacking;
    Map seen;
} Group;

static void add_to_list(Buf *list, const char *item) {
    buf_printf(list, "%s%s", list->len > 0 ? ", " : "", item);
}

static void add_to_group(Arena *arena, Group *group, const CompileJob *job) {
    if (group->count++ < NAMES_SHOWN) {
        add_to_list(&group->names, job->variant->name);
    }
    if (job->lacking && !map_get(&group->seen, str_from(job->lacking))) {
        map_put(arena, &group->seen, str_from(job->lacking), job);
        add_to_list(&group->lacking, job->lacking);
    }
}

static void remark_on_left_out(Project *project, Group *group) {
    if (group->count > NAMES_SHOWN) {
        buf_printf(&group->names, " and %zu more", group->count - NAMES_SHOWN);
    }
    diag_remark(&project->diags, NO_LOC,
                "left out %zu optional variant%s, since the compiler lacks %.*s: %.*s",
                group->count, group->count == 1 ? "" : "s", STR_ARG(buf_str(&group->lacking)),
                STR_ARG(buf_str(&group->names)));
}

static void remark_on_glslc(Project *project, const Group *group) {
    const char *reason = !compiler_is_built_in()  ? "since there is no built-in compiler"
                         : group->lacking.len > 0 ? "since the built-in compiler lacks "
                                                  : "as asked";
    diag_remark(&project->diags, NO_LOC, "used %s for %zu shader%s, %s%.*s",
                project->state->toolchain.glslc.path, group->count, group->count == 1 ? "" : "s",
                reason, STR_ARG(buf_str(&group->lacking)));
}

void remark_on_compilers(Project *project) {
    Group left_out = {0};
    Group external = {0};
    for (size_t i = 0; i < project->variants.count; i++) {
        const CompileJob *job = &project->state->jobs[i];
        if (project->units[i].shader.missing_extension) {
            add_to_group(&project->arena, &left_out, job);
        } else if (job->by_glslc) {
            add_to_group(&project->arena, &external, job);
        }
    }
    if (external.count > 0) {
        remark_on_glslc(project, &external);
    }
    if (left_out.count > 0) {
        remark_on_left_out(project, &left_out);
    }
    buf_free(&left_out.names);
    buf_free(&left_out.lacking);
    buf_free(&external.names);
    buf_free(&external.lacking);
}
