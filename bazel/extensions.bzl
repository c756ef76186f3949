"""Turns a release of spvgen into the repository @spvgen_release, which holds the toolchain."""

_BUILD = """\
load("@rules_cc//cc:defs.bzl", "cc_library")
load("@spvgen//:toolchain.bzl", "spvgen_toolchain")

spvgen_toolchain(name = "program", program = {program})

toolchain(
    name = "toolchain",
    exec_compatible_with = {constraints},
    toolchain = ":program",
    toolchain_type = "@spvgen//:toolchain_type",
)

cc_library(
    name = "runtime",
    srcs = {libraries},
    hdrs = glob(["include/spvgen/*"], allow_empty = True),
    includes = ["include"],
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _library_folder(prefix):
    """lib, lib64 or Debian's lib/TRIPLE: the one that has spvgen's libraries, or None."""
    lib = prefix.get_child("lib")
    folders = ["lib", "lib64"]
    folders += sorted(["lib/" + path.basename for path in lib.readdir()]) if lib.exists else []
    for folder in folders:
        if prefix.get_child(folder, "pkgconfig/spvgen.pc").exists:
            return folder
    return None

def _link_installation(ctx, program):
    """Links what belongs to spvgen, since a prefix such as /usr holds much else."""
    if not program.exists:
        fail("there is no spvgen at {}".format(program))
    ctx.symlink(program, "bin/" + program.basename)
    prefix = program.realpath.dirname.dirname
    folder = _library_folder(prefix)
    if folder:
        ctx.symlink(prefix.get_child("include/spvgen"), "include/spvgen")
        ctx.symlink(prefix.get_child(folder, "pkgconfig/spvgen.pc"), "lib/pkgconfig/spvgen.pc")
        for file in prefix.get_child(folder).readdir():
            if file.basename.startswith("libspvgen"):
                ctx.symlink(file, "lib/" + file.basename)

def _runtime(ctx):
    """The libraries in link order, and the system's that they need, as pkg-config has them."""
    libraries, linkopts = [], []
    folder = _library_folder(ctx.path("."))
    for line in ctx.read(folder + "/pkgconfig/spvgen.pc").splitlines() if folder else []:
        for word in line.split(" ") if line.startswith("Libs:") else []:
            own = [word.replace("-l", folder + "/lib", 1) + end for end in (".a", ".so", ".dylib")]
            own = [path for path in own if word.startswith("-l") and ctx.path(path).exists]
            if own:
                libraries.append(own[0])
            elif word.startswith("-l") or word == "-pthread":
                linkopts.append(word)
    return libraries, linkopts

def _release_impl(ctx):
    name = "spvgen.exe" if ctx.os.name.startswith("windows") else "spvgen"
    if ctx.attr.urls:
        ctx.download_and_extract(
            ctx.attr.urls,
            sha256 = ctx.attr.sha256,
            stripPrefix = ctx.attr.strip_prefix,
        )
    elif ctx.attr.path:
        _link_installation(ctx, ctx.workspace_root.get_child(ctx.attr.path, "bin", name))
    elif ctx.which(name):
        _link_installation(ctx, ctx.which(name))
    else:
        # The project may register a toolchain of its own.
        ctx.file("BUILD.bazel", "")
        return
    libraries, linkopts = _runtime(ctx)
    ctx.file("BUILD.bazel", _BUILD.format(
        program = repr("bin/" + name),
        constraints = repr([str(label) for label in ctx.attr.exec_compatible_with]),
        libraries = repr(libraries),
        linkopts = repr(linkopts),
    ))

_ATTRIBUTES = {
    "exec_compatible_with": attr.label_list(doc = "Where the program runs; anywhere if empty."),
    "path": attr.string(doc = "An unpacked release or installation, in place of `urls`."),
    "sha256": attr.string(doc = "Of the tarball."),
    "strip_prefix": attr.string(doc = "The tarball's one folder."),
    "urls": attr.string_list(doc = "Of a release's tarball."),
}

_release = repository_rule(implementation = _release_impl, attrs = _ATTRIBUTES, environ = ["PATH"])

def _spvgen_impl(ctx):
    # The root module comes first, and so has the last word.
    tags = [tag for module in ctx.modules for tag in module.tags.release]
    chosen = {name: getattr(tags[0], name) for name in _ATTRIBUTES} if tags else {}
    _release(name = "spvgen_release", **chosen)

spvgen = module_extension(
    implementation = _spvgen_impl,
    doc = "spvgen.release(...) says which spvgen to use. Without it, the one on PATH is used.",
    tag_classes = {"release": tag_class(attrs = _ATTRIBUTES)},
)
