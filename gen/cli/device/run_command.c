#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/device/show.h"
#include "cli/flags.h"
#include "device/npy.h"
#include "device/shaders.h"

static const Flag flag_save = {
    .name = "--save",
    .kind = ARGUMENT_FILE,
    .value_name = "[NAME=]FILE",
    .help = "write a buffer or image as .npy after the run; may be repeated",
};
static const Flag flag_all = {.name = "--all", .help = "print every element of every output"};

typedef struct Run {
    Invocation *invocation;
    Options options;
    Workspace *workspace;
    Request request;
    Launch launch;
    StringList *save_paths; // for each slot
    Device device;
    Page page;
    bool had_effect;
} Run;

static bool find_saves(Run *run) {
    Arena *arena = &run->invocation->arena;
    Diags *diags = &run->workspace->diags;
    StringList words = argument_list(run->invocation, &flag_save);
    run->save_paths = ARENA_ARRAY(arena, StringList, run->launch.slot_count);
    for (size_t i = 0; i < words.count; i++) {
        Setting save;
        if (!setting_parse(arena, words.items[i], &save, diags)) {
            return false;
        }
        if (save.type != SPVGEN_SCALAR_NONE) {
            diag_error(diags, NO_LOC, "--save takes no type: an array is saved in its own");
            return false;
        }
        const Slot *slot = launch_find_array(&run->launch, "--save", save.name, diags);
        if (!slot) {
            return false;
        }
        VEC_PUSH(arena, &run->save_paths[slot - run->launch.slots], save.value);
    }
    return true;
}

static bool prepare(Run *run) {
    Request *request = &run->request;
    const Workgroups *workgroups = &request->workgroups;
    Diags *diags = &run->workspace->diags;
    ShaderSet set;
    return shader_set_from_workspace(&set, run->workspace) &&
           inputs_check_unknown(&set.shaders, &request->values.settings, &request->expressions,
                                diags) &&
           launch_prepare(&run->launch, request, set.shaders.items[0]) &&
           (workgroups->count == 0 ||
            launch_set_workgroup(&run->launch, workgroups->items[workgroups->count - 1], true,
                                 "--workgroup", diags)) &&
           find_saves(run);
}

static bool open_device(Run *run) {
    DeviceRequest request = device_from_arguments(run->invocation);
    request.print = shader_prints(run->launch.shader);
    return device_open(&run->device, request, &run->workspace->diags);
}

static void save_array(Run *run, const char *name, const Array *array, const char *path) {
    Buf header = {0};
    npy_print_header(&header, array);
    const Str parts[] = {buf_str(&header), {(const char *)array->data, array_bytes(array)}};
    if (save_result(run->workspace, &run->request.values, &flag_save, path, parts,
                    COUNT_OF(parts)) &&
        !argument_given(run->invocation, &flag_quiet)) {
        page_styled(&run->page, STYLE_BOLD, "%s", name);
        page_printf(&run->page, ": %s%s written to %s\n", spvgen_scalar_name(array->scalar),
                    shape_text(&run->invocation->arena, &array->shape), path);
    }
    buf_free(&header);
}

static void check_array(Run *run, const Slot *slot, const Array *array) {
    Arena *arena = &run->invocation->arena;
    const char *name = slot->binding->name;
    const Comparison comparison =
        launch_compare(&run->launch, slot, array, run->request.tolerance,
                       str_format(arena, "'%s' differs from --expect", name), run->device.diags);
    if (comparison.mismatches == 0 && !argument_given(run->invocation, &flag_quiet)) {
        page_styled(&run->page, STYLE_BOLD, "%s", name);
        page_printf(&run->page, ": %s%s ", spvgen_scalar_name(array->scalar),
                    shape_text(arena, &array->shape));
        page_styled(&run->page, STYLE_GREEN, "matches");
        if (comparison.not_finite > 0) {
            page_printf(&run->page, ", %zu NaN or infinite", comparison.not_finite);
        }
        page_printf(&run->page, ", largest difference %.3g (%s)\n", comparison.largest_difference,
                    tolerance_text(arena, comparison.tolerance));
    }
}

static bool deliver(Run *run, const Slot *slot, const StringList *paths) {
    bool is_output = slot_is_output(slot);
    if (!is_output && !slot->expected && paths->count == 0) {
        return true;
    }
    Array array;
    if (!device_read(&run->device, slot, &run->invocation->arena, &array)) {
        return false;
    }
    run->had_effect |= memcmp(array.data, slot->content->data, array_bytes(&array)) != 0;
    bool all = argument_given(run->invocation, &flag_all);
    if (is_output && (all || (!slot->expected && paths->count == 0))) {
        show_array(&run->page, slot->binding->name, &array, all);
    }
    for (size_t i = 0; i < paths->count; i++) {
        save_array(run, slot->binding->name, &array, paths->items[i]);
    }
    if (slot->expected) {
        check_array(run, slot, &array);
    }
    return true;
}

static bool dispatch_and_deliver(Run *run) {
    Device *device = &run->device;
    spvgen_dispatch dispatch;
    bool ok = device_load(device, &run->launch, &dispatch) &&
              spvgen_run(device->handle, &dispatch, &device->error);
    if (ok && !argument_given(run->invocation, &flag_quiet)) {
        page_styled(&run->page, STYLE_DIM, "%s ran on %s", run->launch.shader->variant->name,
                    spvgen_device_get_info(device->handle)->name);
        page_add(&run->page, STR("\n"));
    }
    run->had_effect = device->printed.count > 0;
    show_printed(&run->page, device);
    for (size_t i = 0; ok && i < run->launch.slot_count; i++) {
        ok = deliver(run, &run->launch.slots[i], &run->save_paths[i]);
    }
    if (!ok) {
        diag_error(device->diags, NO_LOC, "%s", device->error.message);
    } else if (!run->had_effect) {
        diag_remark(device->diags, NO_LOC, "the shader changed none of its outputs");
    }
    return ok;
}

static ExitStatus run_run(Invocation *invocation) {
    Run run = {.invocation = invocation, .page = page_open(invocation, STANDARD_OUTPUT)};
    if (!request_from_arguments(invocation, &run.request, &run.options, &invocation->diags)) {
        return EXIT_STATUS_USAGE;
    }
    ExitStatus chosen = stages_choose_one(
        invocation, &run.options, "'run' needs one --variant NAME; 'spvgen list' names them");
    if (chosen != EXIT_STATUS_OK) {
        return chosen;
    }
    bool ok = stages_run(invocation, &run.options, &run.workspace, GOAL_COMPILED);
    run.request.values.diags = &run.workspace->diags;
    ok = ok && prepare(&run) && open_device(&run) && dispatch_and_deliver(&run);
    device_close(&run.device);
    page_print(&run.page);
    return stages_finish(invocation, run.workspace, ok);
}

static const FlagGroup variant_flags = {"Shader", FLAGS(&flag_variant, &flag_source)};
static const FlagGroup result_flags = {"Results", FLAGS(&flag_save, &flag_all, &flag_quiet)};

const Command run_command = {
    .name = "run",
    .summary = "dispatch one variant on a Vulkan device",
    .usages = WORDS("DIR... --variant NAME NAME=VALUE... --size X[,Y[,Z]] [FLAGS]"),
    .description =
        "Compiles one variant, runs it once, and prints, saves or checks what it wrote. What it "
        "prints with debugPrintfEXT is shown too. Each "
        "buffer, image, uniform, push constant and specialisation constant is given by name; "
        "give none to see what the shader takes. A VALUE is FILE.npy, numbers such as 1,2.5,3, "
        "zeros:SHAPE, ones:SHAPE, range:SHAPE, fill:SHAPE:NUMBER or random:SHAPE[:LOW:HIGH], and "
        "is converted to the shader's type. A SHAPE is sizes such as 64,32. A number may be "
        "another NAME, a parameter of the variant, or a product or quotient of these.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&variant_flags, &problem_flags, &result_flags, &checking_flags, &device_flags,
                     &source_flags, &optimization_flags, &compiler_option_flags, &compiler_flags,
                     &diagnostic_flags),
    .examples = EXAMPLES(
        {"run shaders --variant add_float a=1,2,3 b=ones:3 y=zeros:3 count=3 --size count",
         "print the sums"},
        {"run shaders --variant relu_half x=x.npy count=4096 --size count --expect y=y.npy",
         "check against NumPy's answer"}),
    .run = run_run,
};
