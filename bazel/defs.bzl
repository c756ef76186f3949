"""spvgen_registry: a C library that holds compiled shaders."""

load("@rules_cc//cc:defs.bzl", "cc_library")

_TOOLCHAIN = Label("//:toolchain_type")

def _gather(ctx, files):
    """Returns the folder that stands for the workspace, and the file there for each of `files`.

    Bazel keeps generated files in a tree apart. If there are any, both kinds are linked into one
    tree, so that they include each other and are named as if all were sources.
    """
    if all([file.is_source for file in files]):
        return "", {file: file for file in files}
    folder = ctx.attr.registry + ".sources"
    links = {}
    for file in depset(files).to_list():
        name = "{}/{}".format(folder, file.path.removeprefix(file.root.path + "/"))
        declare = ctx.actions.declare_directory if file.is_directory else ctx.actions.declare_file
        links[file] = declare(name)
        ctx.actions.symlink(output = links[file], target_file = file)
    return _join(ctx.bin_dir.path, ctx.label.workspace_root, ctx.label.package, folder), links

def _join(*paths):
    return "/".join([part for part in "/".join(paths).split("/") if part not in ("", ".")]) or "."

def _arguments(ctx, command, declared, top, places):
    """What `split` and `merge` must agree on."""
    package = _join(top, ctx.label.workspace_root, ctx.label.package)
    arguments = ctx.actions.args()
    arguments.add(command)
    arguments.add("--inputs", declared)
    arguments.add_all([_join(package, tree) for tree in ctx.attr.trees])
    arguments.add_all([places[file] for file in ctx.files.files + ctx.files.project])
    arguments.add_all([_join(package, path) for path in ctx.attr.includes], before_each = "-I")
    arguments.add_all(ctx.attr.shader_defines, format_each = "-D%s")
    arguments.add_all(ctx.files.preludes, before_each = "--prelude")
    arguments.add_all(ctx.files.renders, before_each = "--render")
    arguments.add_all(ctx.files.keep, before_each = "--keep")
    if ctx.attr.base:
        arguments.add("--base", _join(package, ctx.attr.base))
    if ctx.attr.compress:
        arguments.add("--compress")
    arguments.add("--name", ctx.attr.registry)
    arguments.add("--parts", ctx.attr.parts)
    arguments.add_all(["--emit", "c", "--no-cache", "--quiet"] + ctx.attr.flags)
    return arguments

def _generate_impl(ctx):
    toolchain = ctx.toolchains[_TOOLCHAIN]
    if ctx.attr.shards < 1 or ctx.attr.parts < 1:
        fail("spvgen_registry {} needs at least one shard and one part".format(ctx.attr.registry))

    def run(mnemonic, message, inputs, outputs, arguments):
        ctx.actions.run(
            executable = toolchain.program,
            tools = toolchain.data,
            toolchain = _TOOLCHAIN,
            mnemonic = mnemonic,
            progress_message = message,
            inputs = inputs,
            outputs = outputs,
            arguments = [arguments],
        )

    def work_file(index, extension):
        return ctx.actions.declare_file("{}.shards/{}.{}".format(ctx.attr.registry, index, extension))

    files = ctx.files
    top, places = _gather(ctx, files.tree_files + files.srcs + files.files + files.project)
    sources = places.keys() + places.values() + files.preludes + files.renders + files.keep

    # Without a sandbox, spvgen could read a file that Bazel does not know of, such as one in a
    # subpackage, and the result would be cached as if it had not.
    declared = ctx.actions.declare_file(ctx.attr.registry + ".inputs")
    listing = ctx.actions.args().set_param_file_format("multiline").add_all(sources, uniquify = True)
    ctx.actions.write(declared, listing)
    sources = sources + [declared]

    # A shard's one input holds its own shaders and nothing else. After an edit, the others' inputs
    # come out of `split` unchanged, so Bazel does not run those shards again.
    jobs = [work_file(index, "jobs") for index in range(ctx.attr.shards)]
    split = _arguments(ctx, "split", declared, top, places)
    split.add("--shards", len(jobs)).add("-o", jobs[0].dirname)
    run("SpvgenSplit", "Splitting the shaders of %{label}", sources, jobs, split)

    # Bazel counts an action as one core.
    results = [work_file(index, "shard") for index in range(ctx.attr.shards)]
    for job, result in zip(jobs, results):
        shard = ctx.actions.args().add("shard").add(job).add("-o", result)
        shard.add_all(["-j1", "--no-cache", "--quiet"])
        run("SpvgenShard", "Compiling shaders %{input}", [job], [result], shard)

    merge = _arguments(ctx, "merge", declared, top, places).add_all(results, before_each = "--from")
    merge.add("-o", ctx.outputs.header.dirname)
    outputs = [ctx.outputs.header] + ctx.outputs.outs
    run("SpvgenMerge", "Merging the shaders of %{label}", sources + results, outputs, merge)
    return [DefaultInfo(files = depset(outputs))]

_generate = rule(
    implementation = _generate_impl,
    toolchains = [_TOOLCHAIN],
    attrs = {
        "base": attr.string(),
        "compress": attr.bool(),
        "files": attr.label_list(allow_files = True),
        "flags": attr.string_list(),
        "header": attr.output(),
        "includes": attr.string_list(),
        "keep": attr.label_list(allow_files = True),
        "outs": attr.output_list(),
        "parts": attr.int(),
        "preludes": attr.label_list(allow_files = True),
        "project": attr.label(allow_single_file = True),
        "registry": attr.string(),
        "renders": attr.label_list(allow_files = True),
        "shader_defines": attr.string_list(),
        "shards": attr.int(),
        "srcs": attr.label_list(allow_files = True),
        "tree_files": attr.label_list(allow_files = True),
        "trees": attr.string_list(),
    },
)

def _rendered_name(label):
    name = label.split(":")[-1].split("/")[-1]
    return name[:-len(".in")] if name.endswith(".in") else name

def spvgen_registry(
        name,
        trees = [],
        files = [],
        project = None,
        srcs = [],
        includes = [],
        defines = [],
        preludes = [],
        renders = [],
        keep = [],
        base = "",
        compress = False,
        flags = [],
        outs = [],
        shards = 16,
        parts = 8,
        **common):
    """A cc_library of shaders. What depends on it can include NAME.h.

    Args:
      name: The target's name and the registry's, so a C identifier.
      trees: Directories of templates and variant files in this package. All their files are inputs.
      files: Shaders that are compiled as glslc would.
      project: A spvgen.yaml.
      srcs: Other files that are read: headers, and the sources that a project's rules name.
      includes: Directories for -I, relative to this package. List their files in `srcs`.
      defines: KEY=VALUE for -D.
      preludes: For --prelude.
      renders: For --render.
      keep: Keep-lists.
      base: For --base, relative to this package.
      compress: Stores the SPIR-V compressed, and links the library that unpacks it.
      flags: Any other flags of `spvgen build`.
      outs: The names of more files that `flags` or the project make spvgen write.
      shards: How many actions compile the shaders.
      parts: How many C files hold the SPIR-V.
      **common: Attributes of all rules, such as `visibility`.
    """
    if not (trees or files or project):
        fail("spvgen_registry {} needs trees, files or a project".format(name))
    for attribute, value in dict(trees = trees, renders = renders, outs = outs, parts = parts).items():
        if type(value) == "select":
            fail("spvgen_registry {}: {} decides what files there are, so it takes no select()".format(
                name,
                attribute,
            ))
    folder = name + ".spvgen"
    patterns = ["**" if tree == "." else tree.rstrip("/") + "/**" for tree in trees]
    code = [name + ".c"] + ["{}_{}.c".format(name, part) for part in range(parts)]
    others = [name + ".json"] + [_rendered_name(file) for file in renders] + outs
    others = ["{}/{}".format(folder, file) for file in {file: None for file in others}]
    code = ["{}/{}".format(folder, file) for file in code]
    header = "{}/{}.h".format(folder, name)
    _generate(
        name = name + "_generate",
        registry = name,
        trees = trees,
        files = files,
        project = project,
        tree_files = native.glob(patterns, allow_empty = True),
        srcs = srcs,
        includes = includes,
        shader_defines = defines,
        preludes = preludes,
        renders = renders,
        keep = keep,
        base = base,
        compress = compress,
        flags = flags,
        shards = shards,
        parts = parts,
        header = header,
        outs = code + others,
        **common
    )
    cc_library(
        name = name,
        srcs = code,
        hdrs = [header] + [file for file in others if file.endswith((".h", ".hpp", ".inc"))],
        includes = [folder],
        deps = [Label("//:runtime")] if compress else [],
        **common
    )
