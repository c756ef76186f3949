"""The toolchain: one spvgen program, and the files that it needs to run."""

def _spvgen_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(program = ctx.file.program, data = ctx.files.data)]

spvgen_toolchain = rule(
    implementation = _spvgen_toolchain_impl,
    doc = "Describes a spvgen for toolchain(toolchain_type = \"@spvgen//:toolchain_type\").",
    attrs = {
        "data": attr.label_list(allow_files = True, cfg = "exec", doc = "Its shared libraries."),
        "program": attr.label(allow_single_file = True, cfg = "exec", mandatory = True),
    },
)
