#include "runner/request.h"

#include <math.h>
#include <stdlib.h>

void request_add(Request *request, Settings *list, Setting setting) {
    VEC_PUSH(request->values.arena, list, setting);
    VEC_PUSH(request->values.arena, &request->expressions, setting.value);
}

void request_set_size(Request *request, const char *size, bool counts_groups) {
    request->size = size;
    request->size_counts_groups = counts_groups;
    VEC_PUSH(request->values.arena, &request->expressions, size);
}

bool workgroup_parse(const char *subject, const char *text, Workgroup *workgroup, Loc loc,
                     Diags *diags) {
    *workgroup = (Workgroup){{0}};
    const char *next = text;
    for (size_t axis = 0; axis < 3 && *next >= '1' && *next <= '9'; axis++) {
        char *end = NULL;
        unsigned long long size = strtoull(next, &end, 10);
        workgroup->size[axis] = (uint32_t)size;
        if (size <= UINT32_MAX && *end == '\0') {
            return true;
        }
        if (size > UINT32_MAX || *end != ',') {
            break;
        }
        next = end + 1;
    }
    diag_error(diags, loc, "%s needs up to three sizes, such as 64 or 16,16, not '%s'", subject,
               text);
    return false;
}

bool tolerance_parse(const char *subject, const char *text, double *tolerance, Loc loc,
                     Diags *diags) {
    char *end = NULL;
    *tolerance = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(*tolerance) || *tolerance < 0) {
        diag_error(diags, loc, "%s needs a number such as 1e-3 or 0, not '%s'", subject, text);
        return false;
    }
    return true;
}
