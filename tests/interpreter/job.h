// One dispatch of a module, to be run by the interpreter or by a Vulkan device.
#ifndef SPVGEN_TESTS_INTERPRETER_JOB_H
#define SPVGEN_TESTS_INTERPRETER_JOB_H

#include "interpreter/interpreter.h"

enum { MAX_ITEMS = 16, MAX_PUSHED = 128 };

typedef enum ItemKind {
    ITEM_SAMPLED = 1,
    ITEM_IMAGE = 3,
    ITEM_TEXELS = 5,
    ITEM_BUFFER = 7
} ItemKind;

// What is bound. Its kind is a VkDescriptorType.
typedef struct Item {
    ItemKind kind;
    const char *path;
    uint32_t view_type; // a VkImageViewType
    bool is_addressed;  // its address is added to the push constants
    SimDescriptor descriptor;
} Item;

typedef struct Job {
    SimProgramInfo program;
    SimConstant constants[MAX_ITEMS];
    SimDispatch dispatch;
    Item items[MAX_ITEMS];
    uint32_t item_count;
    uint8_t pushed[MAX_PUSHED];
    uint32_t repeats;
    double seconds, cpu_seconds; // of the fastest repeat
} Job;

void job_check(bool holds, const char *what); // or the program ends
void job_start_clock(void);
void job_stop_clock(Job *job);

// The device is the first whose name contains $SPVGEN_DEVICE, or else lavapipe.
void describe_vulkan_device(void);
void run_on_vulkan(Job *job); // leaves the results in the items' memory

#endif
