// The driver's end of channel.h. Files are opened for each use, since a program may close or
// inherit descriptors as it likes.
#include "driver.h"

#include <errno.h>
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

static bool shared_path(const char *name, char path[PATH_MAX]) {
    const char *directory = getenv(SIM_DIRECTORY_VARIABLE);
    return directory != NULL && snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX;
}

static int open_shared(const char *name, int flags) {
    char path[PATH_MAX];
    return shared_path(name, path) ? open(path, flags | O_CLOEXEC) : -1;
}

// Pauses. False if nobody is left to answer.
static bool wait_for_answer(void) {
    const char *variable = getenv(SIM_SOURCES_VARIABLE);
    const pid_t answerer = variable != NULL ? (pid_t)strtol(variable, NULL, 10) : 0;
    (void)nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    return answerer > 0 && kill(answerer, 0) == 0;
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

bool report_finding(VkPipeline pipeline, const SimFinding *finding) {
    const Fault fault = {finding->kind, finding->at.place.word, finding->other.place.word};
    for (size_t i = 0; i < pipeline->reported_count; i++) {
        if (memcmp(&pipeline->reported[i], &fault, sizeof fault) == 0) {
            return false;
        }
    }
    Fault *faults = realloc(pipeline->reported, (pipeline->reported_count + 1) * sizeof fault);
    if (faults != NULL) {
        faults[pipeline->reported_count++] = fault;
        pipeline->reported = faults;
    }
    send_record(SIM_RECORD_FINDING, pipeline, finding);
    return true;
}

void report_attachment(SimRecordKind kind, VkPipeline pipeline, const void *bytes, size_t size) {
    SimRecord record = {.kind = kind, .module = pipeline->module};
    char path[PATH_MAX];
    if (!shared_path("XXXXXX", path)) {
        return;
    }
    const int descriptor = mkstemp(path);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    const bool written = file != NULL && fwrite(bytes, 1, size, file) == size;
    (void)snprintf(record.attachment, sizeof record.attachment, "%s", strrchr(path, '/') + 1);
    if (file == NULL || fclose(file) != 0 || !written ||
        !append(SIM_RECORDS_FILE, &record, sizeof record)) {
        report_error(pipeline, NULL, "the simulator cannot write '%s': %s", path, strerror(errno));
        (void)unlink(path);
    }
    // So captures do not pile up, and the next one sees the room that this one leaves.
    while (kind == SIM_RECORD_DISPATCH && access(path, F_OK) == 0 && wait_for_answer()) {
    }
}

bool find_room(uint64_t *room) {
    const int file = open_shared(SIM_ROOM_FILE, O_RDONLY);
    const bool found = file >= 0 && read(file, room, sizeof *room) == sizeof *room;
    return file >= 0 && close(file) == 0 && found;
}

bool is_chosen(uint64_t module) {
    char name[32];
    char path[PATH_MAX];
    (void)snprintf(name, sizeof name, SIM_CHOSEN_FILE, (unsigned long long)module);
    return shared_path(name, path) && access(path, F_OK) == 0;
}

void report_dispatch(void) {
    (void)append(SIM_DISPATCHES_FILE, ".", 1);
}

// The answer appears whole, by a rename.
static int open_twin(uint64_t module) {
    char name[32];
    (void)snprintf(name, sizeof name, SIM_TWIN_FILE, (unsigned long long)module);
    int file = open_shared(name, O_RDONLY);
    const SimRecord request = {.kind = SIM_RECORD_MODULE, .module = module};
    if (file >= 0 || !append(SIM_RECORDS_FILE, &request, sizeof request)) {
        return file;
    }
    while ((file = open_shared(name, O_RDONLY)) < 0 && wait_for_answer()) {
    }
    return file;
}

uint32_t *find_twin(uint64_t module, size_t *count) {
    const int file = getenv(SIM_SOURCES_VARIABLE) != NULL ? open_twin(module) : -1;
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
