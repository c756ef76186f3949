// Copies of pipelines and dispatches, for `simulate` to judge and to record. See SimCapture.
#include "driver.h"

#include "interpreter/memory.h"

static void add(Capture *capture, const void *bytes, size_t size) {
    if (size > 0) {
        memcpy((char *)capture->start + capture->size, bytes, size);
        capture->size += size;
    }
}

static Capture begin(VkPipeline pipeline, size_t room) {
    const size_t constants = pipeline->constant_count * sizeof(SimConstant);
    Capture capture = {calloc(1, sizeof(SimCapture) + constants + room), sizeof(SimCapture)};
    if (capture.start != NULL) {
        capture.start->subgroup_size = pipeline->subgroup_size;
        capture.start->constant_count = pipeline->constant_count;
        add(&capture, pipeline->constants, constants);
    }
    return capture;
}

static void send_capture(SimRecordKind kind, VkPipeline pipeline, Capture capture) {
    if (capture.start == NULL) {
        report_error(pipeline, NULL, "the simulator is out of memory");
    } else {
        report_attachment(kind, pipeline, capture.start, capture.size);
    }
    free(capture.start);
}

void capture_pipeline(VkPipeline pipeline, const SimProgramInfo *program,
                      bool requires_subgroup_size) {
    const size_t module_size = program->word_count * sizeof *program->words;
    const size_t name_size = strlen(program->entry_point) + 1;
    const size_t code_size = presented() != NULL ? (module_size + name_size + 7) / 8 * 8 : 0;
    Capture capture = begin(pipeline, code_size);
    if (capture.start != NULL && code_size > 0) {
        capture.start->code_size = code_size;
        capture.start->word_count = program->word_count;
        capture.start->requires_subgroup_size = requires_subgroup_size;
        add(&capture, program->words, module_size);
        add(&capture, program->entry_point, name_size);
        capture.size += code_size - module_size - name_size;
    }
    send_capture(SIM_RECORD_PIPELINE, pipeline, capture);
}

static void add_buffers(Capture *capture, const SimDispatch *dispatch, bool wants_states) {
    for (size_t i = 0; i < dispatch->descriptor_count; i++) {
        const SimBuffer buffer = dispatch->descriptors[i].buffer;
        if (buffer.memory != NULL) {
            add(capture,
                (wants_states ? buffer.memory->states : buffer.memory->data) + buffer.offset,
                buffer.size);
        }
    }
}

Capture capture_begin(VkPipeline pipeline, const SimDispatch *dispatch) {
    uint64_t room = 0;
    if (!find_room(&room)) {
        return (Capture){0};
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < dispatch->descriptor_count; i++) {
        bytes += dispatch->descriptors[i].buffer.size;
    }
    const size_t descriptors = dispatch->descriptor_count * sizeof(SimDescriptor);
    const size_t copies = bytes > room ? 0 : pipeline->is_chosen ? 3 : 2;
    Capture capture = begin(pipeline, descriptors + copies * bytes);
    if (capture.start == NULL) {
        report_error(pipeline, NULL, "the simulator has no memory for recording");
        return capture;
    }
    capture.start->dispatch = *dispatch;
    capture.start->follows_addresses = pipeline->follows_addresses;
    capture.start->has_data = copies > 0;
    memcpy(capture.start->push_constants, dispatch->push_constants, SIM_PUSH_CONSTANT_SIZE);
    add(&capture, dispatch->descriptors, descriptors);
    if (capture.start->has_data) {
        add_buffers(&capture, dispatch, false);
        add_buffers(&capture, dispatch, true);
    }
    return capture;
}

void capture_end(VkPipeline pipeline, const SimDispatch *dispatch, Capture capture, bool has_fault,
                 bool is_new_fault) {
    if (capture.start == NULL || !(is_new_fault || pipeline->is_chosen)) {
        free(capture.start);
        return;
    }
    capture.start->has_results = capture.start->has_data && !has_fault;
    if (capture.start->has_results) {
        add_buffers(&capture, dispatch, false);
    }
    send_capture(SIM_RECORD_DISPATCH, pipeline, capture);
}
