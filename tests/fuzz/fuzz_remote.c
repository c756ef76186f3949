// The input is what a remote cache sends. It is opened as it is, as the body of an envelope with a
// right digest, and as the payload of one, which is then adopted by a job and reported.
#include "cache/envelope.h"
#include "compile/messages.h"
#include "compile/records.h"
#include "fuzz.h"

static const Digest key = {{1, 2, 3}};

static void open_as_envelope(Arena *arena, Str input) {
    Str payload;
    REQUIRE(!envelope_open(key, input, arena, &payload));

    Digest sum = key;
    digest_add(&sum, input);
    Buf envelope = {0};
    buf_add_text(&envelope, "spvgen1\n");
    buf_add(&envelope, digest_as_str(&sum));
    buf_add(&envelope, input);
    if (envelope_open(key, buf_str(&envelope), arena, &payload)) {
        REQUIRE(payload.len <= ENVELOPE_MAX_PAYLOAD_BYTES);
    }
    buf_free(&envelope);
}

static void use_result(Toolchain *toolchain, CompileJob *job, const StepResult *second_step,
                       Arena *arena) {
    for (size_t i = 1; i < job->includes.list.count; i++) {
        REQUIRE(str_contains(job->file->text, job->includes.list.items[i].requested));
    }
    bool compiled = (job->by_glslc ? job->result.shipped : job->result.unoptimised).count > 0;
    messages_report(job->result.messages, !compiled, &job->includes, job->diags);
    if (job->result.unoptimised.count > 0) {
        (void)entry_optimiser_input(&job->settings, job->result.unoptimised, arena);
    }
    if (compiled && compile_finish(toolchain, job, job->by_glslc ? &job->result : second_step) ==
                        COMPILE_DONE) {
        REQUIRE(spirv_has_header(job->result.shipped));
    }
}

static void adopt(Arena *arena, Str payload, bool by_glslc) {
    SourceStore store;
    source_store_open(&store);
    IncludeSearch search;
    include_search_init(&search, &store, (StringList){0});
    Toolchain toolchain = {.includes = &search};
    GlslFile file = glsl_file_make(
        "absent/a.comp", STR("#version 450\n#define M x\n#include \"a.h\"\nvoid main() { M; }\n"),
        NULL);
    Diags diags = {0};
    CompileJob job = {.file = &file,
                      .diags = &diags,
                      .settings.optimization = OPTIMIZE_SPEED,
                      .includes = {.search = &search, .arena = arena, .generated_prefix = ""},
                      .by_glslc = by_glslc};
    include_log_start(&job.includes, &file, "spvgen-shader");
    StepResult second_step;
    if (portable_decode(&toolchain, &job, payload, arena, &second_step)) {
        use_result(&toolchain, &job, &second_step, arena);
    }
    diags_free(&diags);
    toolchain_close(&toolchain);
    include_search_free(&search);
    source_store_close(&store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Str input = input_str(data, size);
    open_as_envelope(&arena, input);

    Buf envelope = {0};
    Str payload;
    REQUIRE(envelope_seal(key, input, &envelope));
    REQUIRE(!envelope_open((Digest){{0}}, buf_str(&envelope), &arena, &payload));
    REQUIRE(envelope_open(key, buf_str(&envelope), &arena, &payload) && str_equal(payload, input));
    adopt(&arena, payload, false);
    adopt(&arena, payload, true);
    buf_free(&envelope);
    arena_free(&arena);
    return 0;
}
