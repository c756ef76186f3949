// The driver's end of channel.h. Files are opened for each use, since a program may close or
// inherit descriptors as it likes.
#include "driver.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Over several dispatches, findings that agree in these are one fault.
typedef struct Fault {
    SimFindingKind kind;
    uint32_t at, other;
} Fault;

static int open_shared(const char *name, int flags) {
    const char *directory = getenv(SIM_DIRECTORY_VARIABLE);
    char path[PATH_MAX];
    return directory != NULL && snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX
               ? open(path, flags | O_CLOEXEC)
               : -1;
}

static bool append(const char *name, const void *bytes, size_t size) {
    const int file = open_shared(name, O_WRONLY | O_APPEND);
    const bool written = file >= 0 && write(file, bytes, size) == (ssize_t)size;
    return file >= 0 && close(file) == 0 && written;
}

static void print_place(const SimRecord *record, const char *file, SimPlace place) {
    if (file[0] != '\0') {
        (void)fprintf(stderr, "%s:%u: ", file, place.line);
    } else if (record->module != 0) {
        (void)fprintf(stderr, "module %016llx, word %u: ", (unsigned long long)record->module,
                      place.word);
    }
}

static void send_record(SimRecordKind kind, VkPipeline pipeline, const SimFinding *finding) {
    SimRecord record = {.kind = kind,
                        .module = pipeline != NULL ? pipeline->module : 0,
                        .in_twin = pipeline != NULL && pipeline->is_twin,
                        .finding = *finding};
    const char *files[] = {finding->at.place.file, finding->other.place.file};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        (void)snprintf(record.files[i], sizeof record.files[i], "%s", files[i] ? files[i] : "");
    }
    if (append(SIM_RECORDS_FILE, &record, sizeof record)) {
        return;
    }
    print_place(&record, record.files[0], finding->at.place);
    (void)fprintf(stderr, "%s: %s\n",
                  kind == SIM_RECORD_FINDING ? sim_finding_name(finding->kind) : "error",
                  finding->message);
    if (finding->other.place.word != 0) {
        print_place(&record, record.files[1], finding->other.place);
        (void)fprintf(stderr, "note: %s\n", finding->note);
    }
}

void report_error(VkPipeline pipeline, const SimPlace *place, const char *format, ...) {
    SimFinding finding = {.at.place = place != NULL ? *place : (SimPlace){0}};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding.message, sizeof finding.message, format, arguments);
    va_end(arguments);
    send_record(SIM_RECORD_ERROR, pipeline, &finding);
}

void report_finding(VkPipeline pipeline, const SimFinding *finding) {
    const Fault fault = {finding->kind, finding->at.place.word, finding->other.place.word};
    for (size_t i = 0; i < pipeline->reported_count; i++) {
        if (memcmp(&pipeline->reported[i], &fault, sizeof fault) == 0) {
            return;
        }
    }
    Fault *faults = realloc(pipeline->reported, (pipeline->reported_count + 1) * sizeof fault);
    if (faults != NULL) {
        faults[pipeline->reported_count++] = fault;
        pipeline->reported = faults;
    }
    send_record(SIM_RECORD_FINDING, pipeline, finding);
}

void report_dispatch(void) {
    (void)append(SIM_DISPATCHES_FILE, ".", 1);
}

// The answer appears whole, by a rename. Waiting ends when nobody is left to give it.
static int open_twin(uint64_t module, pid_t answerer) {
    char name[32];
    (void)snprintf(name, sizeof name, SIM_TWIN_FILE, (unsigned long long)module);
    int file = open_shared(name, O_RDONLY);
    const SimRecord request = {.kind = SIM_RECORD_MODULE, .module = module};
    if (file >= 0 || !append(SIM_RECORDS_FILE, &request, sizeof request)) {
        return file;
    }
    while ((file = open_shared(name, O_RDONLY)) < 0 && kill(answerer, 0) == 0) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    return file;
}

uint32_t *find_twin(uint64_t module, size_t *count) {
    const char *variable = getenv(SIM_SOURCES_VARIABLE);
    const pid_t answerer = variable != NULL ? (pid_t)strtol(variable, NULL, 10) : 0;
    const int file = answerer > 0 ? open_twin(module, answerer) : -1;
    if (file < 0) {
        return NULL;
    }
    struct stat status;
    const size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    uint32_t *words = size > 0 ? malloc(size) : NULL;
    if (words != NULL && read(file, words, size) != (ssize_t)size) {
        free(words);
        words = NULL;
    }
    (void)close(file);
    *count = size / sizeof *words;
    return words;
}
