// The input is a SPIR-V module. If it decodes, it is run too, with something at every binding.
#include "fuzz.h"
#include "interpreter/interpreter.h"

#include <string.h>

enum { BINDINGS = 8, SIZE = 4096, RGBA16F = 97, R32UI = 98 };

static void run(const SimProgram *program, size_t word_count, SimMemory *memory, uint32_t threads,
                SimReport *report) {
    sim_memory_mark(memory, 0, (uint64_t)BINDINGS * SIZE, false);
    memset(sim_memory_data(memory), 0, (size_t)BINDINGS * SIZE);
    SimDescriptor descriptors[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++) {
        uint64_t start = (uint64_t)i * SIZE;
        sim_memory_fill(memory, start, SIZE / 2, (uint32_t[]){1, 5, 0x3F800000},
                        3 * sizeof(uint32_t));
        SimImage image = {memory, start, i % 2 ? RGBA16F : R32UI, {8, 4, 2}, 2, 2};
        descriptors[i] =
            (SimDescriptor){.binding = i,
                            .sampler = {.mag_filter = i % 2, .mipmap_mode = 1, .max_lod = 9},
                            .buffer = {memory, start, SIZE - i},
                            .view = {image, .levels = 2, .layers = 2}};
    }
    const uint32_t pushed[] = {3, 8, 32, 32, 0, (uint32_t)(sim_address(0) >> 32)};
    SimDispatch dispatch = {.groups = {2, 1, 1},
                            .descriptors = descriptors,
                            .descriptor_count = BINDINGS,
                            .addressable = &descriptors[0].buffer,
                            .addressable_count = 1,
                            .push_constants = pushed,
                            .push_constant_size = sizeof pushed,
                            .threads = threads,
                            .max_workgroup_steps = 1 << 19,
                            .max_dispatch_steps = 1 << 23,
                            .coverage = calloc(word_count, 1)};
    SimStatus status = sim_dispatch(program, &dispatch, report);
    REQUIRE((status == SIM_OK) == (report->error.message[0] == '\0'));
    for (size_t i = 0; i < report->finding_count; i++) {
        REQUIRE(report->findings[i].message[0] != '\0');
        REQUIRE(report->findings[i].at.place.word < word_count);
    }
    free(dispatch.coverage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t *words = malloc(size + 1);
    REQUIRE(words != NULL);
    memcpy(words, data, size);
    // The generator's number is a word that nothing else reads.
    uint32_t choice = size >= 12 ? words[2] : 0;
    SimProgramInfo info = {words, size / sizeof *words, .subgroup_size = 4U << choice % 6};
    SimError error;
    SimProgram *program = sim_program_create(&info, &error);
    free(words);
    REQUIRE((program != NULL) == (error.status == SIM_OK));
    REQUIRE((program != NULL) == (error.message[0] == '\0'));
    if (program != NULL) {
        SimMemory *memory = sim_memory_create((uint64_t)BINDINGS * SIZE);
        REQUIRE(memory != NULL);
        SimReport report;
        run(program, info.word_count, memory, 1 + choice / 6 % 2, &report);
        sim_report_free(&report);
        sim_memory_destroy(memory);
    }
    sim_program_destroy(program);
    return 0;
}
