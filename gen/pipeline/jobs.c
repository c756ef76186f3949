#include "pipeline/jobs.h"

#include "pipeline/state.h"

const CompileJob *project_compile_job(const Project *project, const Unit *unit) {
    const CompileJob *jobs = project->state->jobs;
    return jobs && jobs[unit - project->units].variant ? &jobs[unit - project->units] : NULL;
}
