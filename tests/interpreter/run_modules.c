// Runs the job on each line of standard input, and prints a line of JSON for each. harness.py
// writes the jobs, as words with tabs between. What a binding holds afterwards goes into its file +
// ".out".
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void job_check(bool holds, const char *what) {
    if (!holds) {
        (void)fprintf(stderr, "run_modules: failed: %s\n", what);
        exit(2);
    }
}

static double wall_clock(void) {
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double started;
static clock_t cpu_started;

void job_start_clock(void) {
    started = wall_clock();
    cpu_started = clock();
}

void job_stop_clock(Job *job) {
    double seconds = wall_clock() - started;
    double cpu_seconds = (double)(clock() - cpu_started) / CLOCKS_PER_SEC;
    job->seconds = job->seconds == 0 || seconds < job->seconds ? seconds : job->seconds;
    job->cpu_seconds =
        job->cpu_seconds == 0 || cpu_seconds < job->cpu_seconds ? cpu_seconds : job->cpu_seconds;
}

static const char *next_word(void) {
    const char *word = strtok(NULL, "\t\n");
    job_check(word != NULL, "a job ends too soon");
    return word;
}

static uint64_t next_number(void) {
    return strtoull(next_word(), NULL, 0);
}

static void next_numbers(uint32_t *numbers, int count) {
    for (int i = 0; i < count; i++) {
        numbers[i] = (uint32_t)next_number();
    }
}

static SimBuffer read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    job_check(file != NULL && fseek(file, 0, SEEK_END) == 0, path);
    size_t size = (size_t)ftell(file);
    rewind(file);
    SimMemory *memory = sim_memory_create(size);
    job_check(memory != NULL && fread(sim_memory_data(memory), 1, size, file) == size &&
                  fclose(file) == 0,
              path);
    sim_memory_mark(memory, 0, size, true);
    return (SimBuffer){memory, 0, size};
}

static void read_item(Job *job) {
    job_check(job->item_count < MAX_ITEMS, "too many bindings");
    Item *item = &job->items[job->item_count++];
    item->kind = (ItemKind)next_number();
    item->descriptor.binding = (uint32_t)next_number();
    item->descriptor.element = (uint32_t)next_number();
    item->path = next_word();
    SimBuffer buffer = job->item_count > 1 && strcmp(item->path, item[-1].path) == 0
                           ? item[-1].descriptor.buffer
                           : read_file(item->path);
    item->descriptor.buffer = buffer;
}

static void read_view(Item *item) {
    SimView *view = &item->descriptor.view;
    view->image.memory = item->descriptor.buffer.memory;
    item->view_type = (uint32_t)next_number();
    view->image.format = (uint32_t)next_number();
    next_numbers(view->image.extent, 3);
    view->levels = view->image.levels = (uint32_t)next_number();
    view->layers = view->image.layers = (uint32_t)next_number();
    next_numbers(view->swizzle, 4);
}

static void read_sampler(SimSampler *sampler) {
    sampler->mag_filter = sampler->min_filter = (uint32_t)next_number();
    sampler->mipmap_mode = (uint32_t)next_number();
    next_numbers(sampler->address_modes, 3);
    sampler->border_color = (uint32_t)next_number();
    sampler->max_lod = 1000;
}

static void read_setting(Job *job, const char *name) {
    Item *last = &job->items[job->item_count != 0 ? job->item_count - 1 : 0];
    SimDispatch *dispatch = &job->dispatch;
    if (strcmp(name, "bind") == 0) {
        read_item(job);
    } else if (strcmp(name, "view") == 0) {
        read_view(last);
    } else if (strcmp(name, "sampler") == 0) {
        read_sampler(&last->descriptor.sampler);
    } else if (strcmp(name, "unwritten") == 0) {
        sim_memory_mark(last->descriptor.buffer.memory, 0, last->descriptor.buffer.size, false);
    } else if (strcmp(name, "addressed") == 0) {
        last->is_addressed = true;
    } else if (strcmp(name, "push") == 0 && dispatch->push_constant_size < MAX_PUSHED) {
        uint32_t word = (uint32_t)next_number();
        memcpy(job->pushed + dispatch->push_constant_size, &word, sizeof word);
        dispatch->push_constant_size += sizeof word;
    } else if (strcmp(name, "constant") == 0 && job->program.constant_count < MAX_ITEMS) {
        SimConstant *constant = &job->constants[job->program.constant_count++];
        constant->id = (uint32_t)next_number();
        constant->bits = next_number();
    } else if (strcmp(name, "groups") == 0) {
        next_numbers(dispatch->groups, 3);
    } else if (strcmp(name, "subgroup") == 0) {
        job->program.subgroup_size = (uint32_t)next_number();
    } else if (strcmp(name, "threads") == 0) {
        dispatch->threads = (uint32_t)next_number();
    } else if (strcmp(name, "repeats") == 0) {
        job->repeats = (uint32_t)next_number();
    } else if (strcmp(name, "steps") == 0) {
        dispatch->max_workgroup_steps = next_number();
        dispatch->max_dispatch_steps = next_number();
    } else if (strcmp(name, "robust") == 0) {
        dispatch->robust_buffers = dispatch->robust_images = true;
    } else {
        job_check(strcmp(name, "loose") == 0, name);
        dispatch->loose_reads = true;
    }
}

static void print_text(const char *key, const char *text) {
    printf("\"%s\": \"", key);
    for (; text != NULL && *text != '\0'; text++) {
        unsigned char letter = (unsigned char)*text;
        printf(letter < ' ' || letter > '~' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c",
               letter);
    }
    printf("\", ");
}

static void print_event(const char *key, SimEvent event) {
    printf("\"%s\": {", key);
    print_text("file", event.place.file);
    printf("\"line\": %u, \"workgroup\": [%u, %u, %u], \"local\": [%u, %u, %u]}, ",
           event.place.line, event.workgroup[0], event.workgroup[1], event.workgroup[2],
           event.local[0], event.local[1], event.local[2]);
}

static void print_report(const SimReport *report) {
    printf("\"findings\": [");
    for (size_t i = 0; i < report->finding_count; i++) {
        const SimFinding *finding = &report->findings[i];
        printf(i != 0 ? ", {" : "{");
        print_text("kind", sim_finding_name(finding->kind));
        print_text("variable", finding->variable);
        print_text("message", finding->message);
        print_text("note", finding->note);
        print_event("at", finding->at);
        print_event("other", finding->other);
        printf("\"index\": %lld, \"bound\": %llu}", (long long)finding->index,
               (unsigned long long)finding->bound);
    }
    printf("], \"status\": %d, \"error_line\": %u, ", (int)report->error.status,
           report->error.place.line);
    print_text("error", report->error.message);
    print_text("printed", report->printed);
}

static void print_coverage(const Job *job, const SimProgram *program) {
    printf("\"lines_run\": [0");
    for (uint32_t word = 0, last = 0; program != NULL && word < job->program.word_count; word++) {
        uint32_t line = job->dispatch.coverage[word] ? sim_program_place(program, word).line : last;
        if (line != last) {
            printf(", %u", last = line);
        }
    }
    printf("], ");
}

static void simulate(Job *job) {
    static SimDescriptor descriptors[MAX_ITEMS];
    static SimBuffer addressable[MAX_ITEMS];
    SimDispatch *dispatch = &job->dispatch;
    for (uint32_t i = 0; i < job->item_count; i++) {
        descriptors[i] = job->items[i].descriptor;
        addressable[i] = descriptors[i].buffer;
        if (job->items[i].is_addressed) {
            memcpy(job->pushed + dispatch->push_constant_size, &(uint64_t){sim_address(i)},
                   sizeof(uint64_t));
            dispatch->push_constant_size += sizeof(uint64_t);
        }
    }
    dispatch->descriptors = descriptors;
    dispatch->addressable = addressable;
    dispatch->descriptor_count = dispatch->addressable_count = job->item_count;
    dispatch->coverage = calloc(job->program.word_count + 1, 1);
    SimReport report = {0};
    SimProgram *program = sim_program_create(&job->program, &report.error);
    for (uint32_t i = 0; program != NULL && i < job->repeats; i++) {
        sim_report_free(&report);
        job_start_clock();
        sim_dispatch(program, dispatch, &report);
        job_stop_clock(job);
    }
    print_report(&report);
    print_coverage(job, program);
    sim_report_free(&report);
    sim_program_destroy(program);
    free(dispatch->coverage);
}

static void save_items(const Job *job) {
    for (const Item *item = job->items; item < job->items + job->item_count; item++) {
        SimBuffer buffer = item->descriptor.buffer;
        if (item + 1 < job->items + job->item_count &&
            item[1].descriptor.buffer.memory == buffer.memory) {
            continue;
        }
        char path[4096];
        (void)snprintf(path, sizeof path, "%s.out", item->path);
        FILE *file = fopen(path, "wb");
        job_check(file != NULL &&
                      fwrite(sim_memory_data(buffer.memory), 1, (size_t)buffer.size, file) ==
                          buffer.size &&
                      fclose(file) == 0,
                  path);
        sim_memory_destroy(buffer.memory);
    }
}

static void run_job(bool on_vulkan) {
    SimBuffer module = read_file(next_word());
    Job job = {.repeats = 1};
    job.program = (SimProgramInfo){sim_memory_data(module.memory), (size_t)module.size / 4,
                                   .constants = job.constants};
    job.dispatch.push_constants = job.pushed;
    for (const char *name; (name = strtok(NULL, "\t\n")) != NULL;) {
        read_setting(&job, name);
    }
    (on_vulkan ? run_on_vulkan : simulate)(&job);
    printf("\"seconds\": %g, \"cpu_seconds\": %g", job.seconds, job.cpu_seconds);
    save_items(&job);
    sim_memory_destroy(module.memory);
}

int main(void) {
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin) != NULL) {
        const char *command = strtok(line, "\t\n");
        job_check(command != NULL, "a line is empty");
        printf("{");
        if (strcmp(command, "describe") == 0) {
            describe_vulkan_device();
        } else {
            run_job(strcmp(command, "vulkan") == 0);
        }
        printf("}\n");
        (void)fflush(stdout);
    }
    return 0;
}
