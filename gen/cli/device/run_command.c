#include "cli/arguments.h"
#include "cli/device/request_flags.h"
#include "cli/device/show.h"
#include "cli/flags.h"
#include "device/npy.h"

static const Flag flag_save = {
    .name = "--save",
    .kind = ARGUMENT_FILE,
    .value_name = "[NAME=]FILE",
    .help = "write a buffer or image as .npy after the run; may be repeated",
};
static const Flag flag_all = {.name = "--all", .help = "print every element of every output"};

typedef struct Save {
    const Slot *slot;
    SlotPart part;
    const char *path;
} Save;

typedef struct Run {
    Invocation *invocation;
    Options options;
    Compiled compiled;
    Request request;
    Launch launch;
    VEC(Save) saves;
    DeviceChoice choice;
    Device device;
    Results results;
    Printer printer;
} Run;

static bool find_saves(Run *run) {
    Arena *arena = &run->invocation->arena;
    Diags *diags = &run->compiled.diags;
    StringList words = argument_list(run->invocation, &flag_save);
    for (size_t i = 0; i < words.count; i++) {
        Setting word;
        if (!setting_parse(arena, words.items[i], &word, diags)) {
            return false;
        }
        if (word.type != SPVGEN_SCALAR_NONE) {
            diag_error(diags, NO_LOC, "--save takes no type: an array is saved in its own");
            return false;
        }
        Save save = {.path = word.value};
        save.slot = launch_find_part(&run->launch, "--save", word.name, &save.part, diags);
        if (!save.slot) {
            return false;
        }
        VEC_PUSH(arena, &run->saves, save);
    }
    return true;
}

static bool prepare(Run *run) {
    Request *request = &run->request;
    const Workgroups *workgroups = &request->workgroups;
    Diags *diags = &run->compiled.diags;
    const KernelSet *set = &run->compiled.set;
    return kernel_set_check_any(set, diags) &&
           inputs_check_unknown(&set->kernels, &request->values.settings, &request->expressions,
                                diags) &&
           launch_prepare(&run->launch, request, set->kernels.items[0]) &&
           (workgroups->count == 0 ||
            launch_set_workgroup(&run->launch, workgroups->items[workgroups->count - 1], true,
                                 "--workgroup", diags)) &&
           find_saves(run);
}

// Dispatching

static bool has_run(Run *run, DispatchStatus status, const char *device) {
    const char *name = run->launch.shader->variant->name;
    if (status == DISPATCH_CANNOT_RUN) {
        diag_error(&run->compiled.diags, NO_LOC, "%s: %s", name, run->results.reason);
    } else if (status == DISPATCH_RAN && !argument_given(run->invocation, &flag_quiet)) {
        printer_styled(&run->printer, STYLE_DIM, "%s ran on %s", name, device);
        printer_add(&run->printer, STR("\n"));
    }
    return status == DISPATCH_RAN;
}

static DispatchStatus simulate(Run *run, uint32_t usual_subgroup_size) {
    Simulation simulation = run->choice.simulation;
    Diags *diags = &run->compiled.diags;
    simulation.subgroup_size =
        simulation.subgroup_size ? simulation.subgroup_size : usual_subgroup_size;
    simulation.is_brief = run->device.handle != NULL;
    diags->variant = run->launch.shader->variant->name;
    const DispatchStatus status =
        simulate_launch(&run->launch, &simulation, &run->invocation->arena, &run->results, diags);
    diags->variant = NULL;
    return status;
}

// To validate, the simulator goes first. What it finds fault with could crash the driver.
static bool dispatch(Run *run) {
    DeviceRequest request = run->choice.request;
    Diags *diags = &run->compiled.diags;
    const Simulation *asked = &run->choice.simulation;
    if (run->choice.is_simulator ||
        ((asked->subgroup_size || asked->strict_races) && !request.validate)) {
        return has_run(run, simulate(run, SIMULATOR_USUAL_SUBGROUP_SIZE), "the " SIMULATOR_NAME);
    }
    request.print = shader_prints(run->launch.shader);
    if (!device_open(&run->device, request, diags)) {
        if (simulator_is_built) {
            diag_note(diags, diags->list.items[diags->list.count - 1], NO_LOC,
                      "--device " SIMULATOR_NAME " needs none");
        }
        return false;
    }
    const spvgen_device_info *info = spvgen_device_get_info(run->device.handle);
    const DispatchStatus checked = request.validate && simulator_is_built
                                       ? simulate(run, simulated_subgroup_size(info))
                                       : DISPATCH_RAN;
    if (checked == DISPATCH_FAILED || !warnings_are_accepted(&run->invocation->warnings, diags)) {
        return false;
    }
    if (checked == DISPATCH_CANNOT_RUN) {
        diag_remark(diags, NO_LOC, "only the validation layer checks this, since %s",
                    run->results.reason);
    }
    return has_run(run,
                   device_run(&run->device, &run->launch, run->launch.shader->variant->name,
                              &run->invocation->arena, &run->results),
                   info->name);
}

// The results

static void add_heading(Run *run, const char *name, const Array *array) {
    printer_styled(&run->printer, STYLE_BOLD, "%s", name);
    printer_printf(&run->printer, ": %s%s ", spvgen_scalar_name(array->scalar),
                   shape_text(&run->invocation->arena, &array->shape));
}

static void save_array(Run *run, const char *name, const Array *array, const char *path) {
    Buf header = {0};
    npy_print_header(&header, array);
    const Str parts[] = {buf_str(&header), {(const char *)array->data, array_bytes(array)}};
    if (save_result(&run->compiled, &run->request.values.files, &flag_save, path, parts,
                    COUNT_OF(parts)) &&
        !argument_given(run->invocation, &flag_quiet)) {
        add_heading(run, name, array);
        printer_printf(&run->printer, "written to %s\n", path);
    }
    buf_free(&header);
}

static void check_array(Run *run, const SlotPart *expected, const Array *array) {
    Arena *arena = &run->invocation->arena;
    const Comparison comparison = launch_compare(
        &run->launch, array, expected, run->request.tolerance,
        str_format(arena, "'%s' differs from --expect", expected->name), &run->compiled.diags);
    if (comparison.mismatches == 0 && !argument_given(run->invocation, &flag_quiet)) {
        add_heading(run, expected->name, array);
        printer_styled(&run->printer, STYLE_GREEN, "matches");
        if (comparison.not_finite > 0) {
            printer_printf(&run->printer, ", %zu NaN or infinite", comparison.not_finite);
        }
        printer_printf(&run->printer, ", largest difference %.3g (%s)\n",
                       comparison.largest_difference, tolerance_text(arena, comparison.tolerance));
    }
}

static void deliver(Run *run, const Slot *slot, const Array *whole) {
    Arena *arena = &run->invocation->arena;
    const bool all = argument_given(run->invocation, &flag_all);
    bool is_used = slot->expected.count > 0;
    for (size_t i = 0; i < run->saves.count; i++) {
        is_used |= run->saves.items[i].slot == slot;
    }
    const SlotParts shown =
        slot_is_output(slot) && (all || !is_used) ? slot_parts(arena, slot, whole) : (SlotParts){0};
    for (size_t i = 0; i < shown.count; i++) {
        show_array(&run->printer, shown.items[i].name, shown.items[i].array, all);
    }
    for (size_t i = 0; i < run->saves.count; i++) {
        const Save *save = &run->saves.items[i];
        if (save->slot == slot) {
            save_array(run, save->part.name, slot_extract(arena, slot, save->part.field, whole),
                       save->path);
        }
    }
    for (size_t i = 0; i < slot->expected.count; i++) {
        const SlotPart *part = &slot->expected.items[i];
        check_array(run, part, slot_extract(arena, slot, part->field, whole));
    }
}

static void deliver_all(Run *run) {
    bool had_effect = run->results.printed.count > 0;
    show_printed(&run->printer, &run->results.printed);
    for (size_t i = 0; i < run->launch.slot_count; i++) {
        const Slot *slot = &run->launch.slots[i];
        const Array *array = run->results.arrays[i];
        had_effect |= slot_is_output(slot) &&
                      memcmp(array->data, slot->content->data, array_bytes(array)) != 0;
        deliver(run, slot, array);
    }
    if (!had_effect && warnings_are_accepted(&run->invocation->warnings, &run->compiled.diags)) {
        diag_remark(&run->compiled.diags, NO_LOC, "the shader changed none of its outputs");
    }
}

static ExitStatus run_run(Invocation *invocation) {
    Run run = {.invocation = invocation, .printer = printer_open(invocation, STANDARD_OUTPUT)};
    if (!request_from_arguments(invocation, &run.request, &run.options, &run.compiled.diags) ||
        !device_from_arguments(invocation, &run.choice)) {
        return EXIT_STATUS_USAGE;
    }
    ExitStatus chosen = stages_choose_one(
        invocation, &run.options, "'run' needs one --variant NAME; 'spvgen list' names them");
    if (chosen != EXIT_STATUS_OK) {
        return chosen;
    }
    const bool ok = compiled_open(&run.compiled, invocation, &run.options) &&
                    compiled_list_kernels(&run.compiled, invocation) && prepare(&run) &&
                    dispatch(&run);
    if (ok) {
        deliver_all(&run);
    }
    device_close(&run.device);
    printer_flush(&run.printer);
    return compiled_close(&run.compiled, invocation, ok);
}

static const FlagGroup variant_flags = {"Shader", FLAGS(&flag_variant, &flag_source)};
static const FlagGroup result_flags = {"Results", FLAGS(&flag_save, &flag_all, &flag_quiet)};

const Command run_command = {
    .name = "run",
    .summary = "dispatch one variant on a Vulkan device or the simulator",
    .usages = WORDS("DIR... --variant NAME NAME=VALUE... --size X[,Y[,Z]] [FLAGS]"),
    .description =
        "Compiles one variant, runs it once, and prints, saves or checks what it wrote. What it "
        "prints with debugPrintfEXT is shown too. Each "
        "buffer, image, uniform, push constant and specialisation constant is given by name; "
        "give none to see what the shader takes. A VALUE is FILE.npy, numbers such as 1,2.5,3, "
        "zeros:SHAPE, ones:SHAPE, range:SHAPE, fill:SHAPE:NUMBER or random:SHAPE[:LOW:HIGH], and "
        "is converted to the shader's type. A SHAPE is sizes such as 64,32. A number may be "
        "an expression of other NAMEs and the variant's parameters, and any value may be ${...}.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&variant_flags, &problem_flags, &result_flags, &checking_flags, &device_flags,
                     &simulator_flags, &source_flags, &optimization_flags, &compiler_option_flags,
                     &compiler_flags, &diagnostic_flags),
    .examples = EXAMPLES(
        {"run shaders --variant add_float a=1,2,3 b=ones:3 y=zeros:3 count=3 --size count",
         "print the sums"},
        {"run shaders --variant relu_half x=x.npy count=4096 --size count --expect y=y.npy",
         "check against NumPy's answer"}),
    .run = run_run,
};
