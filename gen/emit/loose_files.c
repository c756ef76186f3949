// The outputs that are one file for each variant: its SPIR-V, or its expanded GLSL.
#include "emit/outputs.h"

#include "base/parallel.h"

static void write_spv(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)worker;
    const EmitRequest *request = *(const EmitRequest **)context;
    const Shader *shader = &request->shaders[index];
    Spirv module = shader->module;
    if (module.count > 0) {
        request->write(request->write_context,
                       shader->variant->output
                           ? shader->variant->output
                           : str_format(scratch, "%s.spv", shader->variant->name),
                       (Str){(const char *)module.words, module.count * sizeof *module.words});
    }
}

bool emit_spv_files(const EmitRequest *request, Diags *diags) {
    (void)diags;
    parallel_for(request->jobs, request->shader_count, write_spv, &request);
    return true;
}

static void write_glsl(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)worker;
    (void)scratch;
    const EmitRequest *request = *(const EmitRequest **)context;
    const ExpandedFile *file = &request->files[index];
    request->write(request->write_context, file->name, file->text);
}

bool emit_glsl_files(const EmitRequest *request, Diags *diags) {
    (void)diags;
    parallel_for(request->jobs, request->file_count, write_glsl, &request);
    return true;
}
