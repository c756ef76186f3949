// How the driver, inside someone's program, talks to the `spvgen simulate` that started it. They
// share a private directory, so it works through any shell or test runner, and for several
// processes at once. Both sides come from one build, so none of this is a stored format.
#ifndef SPVGEN_SIMULATOR_CHANNEL_H
#define SPVGEN_SIMULATOR_CHANNEL_H

#include "interpreter/interpreter.h"

// Variables of the environment. Without the first, the driver prints findings to standard error.
#define SIM_DIRECTORY_VARIABLE "SPVGEN_SIMULATOR_DIRECTORY"
#define SIM_SUBGROUP_VARIABLE "SPVGEN_SIMULATOR_SUBGROUP_SIZE"
#define SIM_STRICT_VARIABLE "SPVGEN_SIMULATOR_STRICT_RACES" // to anything
// The device to present, as words for spvk_profile_read(), and its name.
#define SIM_PROFILE_VARIABLE "SPVGEN_SIMULATOR_PROFILE"
#define SIM_PROFILE_NAME_VARIABLE "SPVGEN_SIMULATOR_PROFILE_NAME"
// The process that answers records. It is set only if that one has sources.
#define SIM_SOURCES_VARIABLE "SPVGEN_SIMULATOR_SOURCES_PID"

// Files in the directory, which exist before the program starts.
#define SIM_RECORDS_FILE "records"       // SimRecords, each appended in one write
#define SIM_DISPATCHES_FILE "dispatches" // a byte for each
// The answer to SIM_RECORD_MODULE: the same shader with its names and lines, or an empty file.
#define SIM_TWIN_FILE "%016llx.spv"
// These exist only while recording.
#define SIM_ROOM_FILE "room"             // a uint64_t: the most bytes that are worth capturing
#define SIM_CHOSEN_FILE "%016llx.chosen" // empty: every dispatch of that module is wanted

typedef enum SimRecordKind {
    SIM_RECORD_MODULE,  // asks for the module's twin
    SIM_RECORD_FINDING, //
    SIM_RECORD_ERROR,   // has only `finding.message` and `finding.at.place`
    // These have a SimCapture in a file, which its reader removes. A dispatch waits for that.
    SIM_RECORD_PIPELINE,
    SIM_RECORD_DISPATCH,
} SimRecordKind;

typedef struct SimRecord {
    SimRecordKind kind;
    uint64_t module; // its fingerprint, or 0 for an error that concerns none
    bool in_twin;    // the places are the twin's
    SimFinding finding;
    char files[2][1024]; // in place of the pointers in `finding.at` and `finding.other`
    char attachment[16]; // the name of that file
} SimRecord;

enum { SIM_PUSH_CONSTANT_SIZE = 256 };

// It is followed by the SimConstants, the code, and the SimDescriptors. Then come the bytes of each
// descriptor's buffer before the dispatch, a byte for each of those that is 0 if it was unwritten,
// and the bytes afterwards. Pointers only tell one memory from another.
typedef struct SimCapture {
    uint32_t subgroup_size;
    size_t constant_count;
    // Of a pipeline, so that it can be judged against the profile, if there is one.
    size_t code_size; // in bytes, rounded up to 8: the module, and then its entry point's name
    size_t word_count;
    bool requires_subgroup_size;
    // The rest is zeros for a pipeline.
    SimDispatch dispatch;
    bool follows_addresses;
    bool has_data;    // unless there is no room for it
    bool has_results; // if it met no fault
    unsigned char push_constants[SIM_PUSH_CONSTANT_SIZE];
} SimCapture;

// Names a module by its types, constants, code and workgroup size. Programs such as ggml add
// capabilities and rounding modes to a module before they create it, so those are left out.
static inline uint64_t sim_fingerprint(const uint32_t *words, size_t count) {
    enum { EXTENSION = 10, EXECUTION_MODE = 16, CAPABILITY = 17, FLOAT_MODES = 4459 };
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t at = 5, length = 0; at < count; at += length) {
        const uint32_t opcode = words[at] & 0xFFFF;
        length = words[at] >> 16;
        if (length == 0 || length > count - at) {
            break;
        }
        if (opcode == EXTENSION || opcode == CAPABILITY ||
            (opcode == EXECUTION_MODE && length > 2 && words[at + 2] - FLOAT_MODES < 5)) {
            continue;
        }
        for (size_t i = at; i < at + length; i++) {
            hash = ((hash << 5 | hash >> 59) ^ words[i]) * UINT64_C(0x9E3779B97F4A7C15);
        }
    }
    return hash | 1;
}

#endif
