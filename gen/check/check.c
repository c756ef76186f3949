#include "check/check.h"

bool checked_build(Build *build, const Options *options, const WarningPolicy *policy) {
    bool prepared = build_prepare(build, options);
    return build_finish(build, prepared && warnings_are_accepted(policy, &build->project.diags));
}

bool check_project(Project *project) {
    bool compiled = project_advance(project, PROJECT_COMPILED);
    if (project->reached >= PROJECT_EXPANDED) {
        check_parameters(project);
        check_resources(project);
    }
    return compiled;
}
