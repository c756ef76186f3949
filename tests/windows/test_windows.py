"""The Windows build under wine, beside the Linux one. `./dev full windows` sets both up."""

import json
import os
import re
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path, PureWindowsPath

import pytest
from support import GLSLC, ROOT, read_tree, spvgen, write_tree

sys.path[:0] = [str(ROOT / "tests/cmake"), str(ROOT / "bench")]
import consumers  # noqa: E402
from editor_client import Editor  # noqa: E402

if "SPVGEN_WINDOWS_BUILD_DIR" not in os.environ:
    pytest.skip("run by ./dev full windows", allow_module_level=True)

BUILD = Path(os.environ["SPVGEN_WINDOWS_BUILD_DIR"])
PROBE = BUILD / "bin/os_probe.exe"
SHADER = '#version 450\n#include "größe.glslh"\nlayout(local_size_x = SIZE) in;\nvoid main() {}\n'


def wine(program, *arguments, status=0, **options):
    """Returns the standard output and error, with no newline translation."""
    command = ["wine", BUILD / "bin" / program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, timeout=300, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout.decode(), result.stderr.decode()


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def build_on_both(tmp_path, shaders, *flags, includes=()):
    linux, windows = tmp_path / "linux", tmp_path / "windows"
    flags = ["--emit", "c,spv,executorch", *flags]
    linux_flags = [word for path in includes for word in ("-I", path)]
    if "--embed" not in flags:
        linux_flags += ["--embed", "words"]  # the default on Windows, for MSVC's sake
    spvgen("build", shaders, "-o", linux, *flags, *linux_flags, "--glslc", GLSLC, "--use-glslc")
    flags += [word for path in includes for word in ("-I", windows_path(path))]
    wine("spvgen.exe", "build", windows_path(shaders) + "\\", "-o", windows_path(windows), *flags)
    assert read_tree(windows) == read_tree(linux)
    return windows


def test_kernels_give_the_same_bytes_as_on_linux(tmp_path):
    flags = ["--only", "^(softmax|rms_norm|matmul)", "--optional", "cooperative", "-j", 4]
    out = build_on_both(tmp_path, ROOT / "templates", *flags, "--embed", "fast")
    assert len(list(out.glob("*.spv"))) >= 4


@pytest.mark.parametrize(
    "directory",
    ["my shaders (été) 着色器 🙂", "/".join(["a long name" * 5] * 6)],
    ids=["wide", "long"],
)
def test_paths(tmp_path, directory):
    base = write_tree(
        tmp_path / directory,
        {"in/deep/one.glsl": SHADER, "include/größe.glslh": "#define SIZE 4\n"},
    )
    out = build_on_both(base, base / "in", includes=[base / "include"])
    assert (out / "one.spv").exists()


def test_rebuild_replaces_only_what_changed(tmp_path):
    write_tree(tmp_path, {"in/one.glsl": SHADER, "in/größe.glslh": "#define SIZE 4\n"})
    command = ["spvgen.exe", "build", ".\\in", "-o", "out", "--depfile", "d", "--stamp", "stamp"]
    manifest = tmp_path / "out/shaders.json"
    wine(*command, cwd=tmp_path)
    before, stamped = manifest.stat().st_mtime_ns, (tmp_path / "stamp").stat().st_mtime_ns
    wine(*command, cwd=tmp_path)
    assert manifest.stat().st_mtime_ns == before
    assert (tmp_path / "stamp").stat().st_mtime_ns > stamped
    assert f"Z:{tmp_path}/in/größe.glslh" in (tmp_path / "d").read_text()

    write_tree(tmp_path, {"in/größe.glslh": "#define SIZE 9\n"})
    wine(*command, cwd=tmp_path)
    assert json.loads(manifest.read_text())["shaders"][0]["workgroup_size"] == [9, 1, 1]
    assert not list(tmp_path.rglob("*.tmp"))


def test_streams_are_binary_and_errors_equal_those_on_linux(tmp_path):
    write_tree(tmp_path, {"é/one.glsl": "#version 450\r\n\r\nvoid main() { ${'ü'}_ = 1; }\r\n"})
    text, _ = wine("spvgen.exe", "expand", "é", "--variant", "one", cwd=tmp_path)
    assert "ü_ = 1" in text and "\r" not in text

    write_tree(tmp_path, {"é/one.glsl": "#version 450\r\n\r\nvoid main() { unknown = 1; }\r\n"})
    _, errors = wine("spvgen.exe", "build", "é", "-o", "out", status=1, cwd=tmp_path)
    on_linux = spvgen(
        "build", "é", "-o", "linux", "--glslc", GLSLC, "--use-glslc", status=1, cwd=tmp_path
    )
    with_excerpt = re.compile("^é/one.glsl:3:.*unknown.*\n.*\n.*\n", re.MULTILINE)
    assert with_excerpt.search(errors)[0] == with_excerpt.search(on_linux.stderr)[0]


def test_watch_follows_an_included_file(tmp_path):
    write_tree(tmp_path, {"in/one.glsl": SHADER, "in/größe.glslh": "#define SIZE 4\n"})
    manifest = tmp_path / "out/shaders.json"

    def has_size(size):
        shaders = json.loads(manifest.read_text())["shaders"] if manifest.exists() else []
        return [shader["workgroup_size"][0] for shader in shaders] == [size]

    command = ["wine", BUILD / "bin/spvgen.exe", "watch", "in", "-o", "out"]
    with subprocess.Popen(command, cwd=tmp_path) as watch:
        try:
            for size in 4, 9:
                write_tree(tmp_path, {"in/größe.glslh": f"#define SIZE {size}\n"})
                deadline = time.monotonic() + 300
                while not has_size(size):
                    assert watch.poll() is None and time.monotonic() < deadline
                    time.sleep(0.05)
        finally:
            watch.kill()


def test_language_server_checks_unsaved_text(tmp_path):
    folder = write_tree(tmp_path / "é b", {"one.glsl": SHADER, "größe.glslh": "#define SIZE 4\n"})
    path = PureWindowsPath(windows_path(folder / "one.glsl"))
    editor = Editor(["wine", BUILD / "bin/spvgen.exe", "lsp"])
    try:
        editor.open(path, SHADER.replace("{}", "{ unknown = 1; }").replace("\n", "\r\n"))
        [fault] = editor.all_checked(path)
        assert "'unknown'" in fault["message"] and fault["range"]["start"]["line"] == 3
        editor.change(path, [{"text": SHADER}])
        assert editor.all_checked(path) == []
        assert editor.shut_down() == 0
    finally:
        editor.process.kill()


def test_child_answers_until_it_ends():
    assert wine(PROBE, "child")[0].splitlines() == [
        "start: ok",
        "silent until asked: ok",
        "write: ok",
        "wait: ok",
        "it said: a<13><10><26>b",
    ]


def test_arguments_reach_glslc_unchanged(tmp_path):
    arguments = ["", "a b", '-DX="a b"', "a\\", "a b\\\\", '\\"', 'a\\\\"b', "é🙂", "%PATH%^&|<>\t"]
    tools = tmp_path / "my tools (é)"
    tools.mkdir()
    shutil.copy(BUILD / "bin/glslc.exe", tools)
    env = {**os.environ, "SPVGEN_RELAY_TO": "/usr/bin/printf"}
    text, _ = wine(PROBE, "run", windows_path(tools / "glslc"), "[%s]", *arguments, env=env)
    assert text == "run: ok\nstatus 0\n" + "".join(f"[{word}]" for word in arguments)


def test_programs_that_are_missing_or_crash():
    assert wine(PROBE, "run", "no-such-program")[0].startswith("run: ENOENT\n")
    assert wine(PROBE, "run", "os_probe", "unknown")[0] == "run: ok\nstatus 2\n"
    env = {**os.environ, "WINEDLLOVERRIDES": "winedbg.exe="}
    text, _ = wine(PROBE, "run", "os_probe", "crash", "unguarded", env=env)
    assert text.startswith("run: ok\nstatus -1\n") and "guard's message" not in text


@pytest.mark.parametrize("how", ["fault", "overflow", "abort"])
def test_crash_guard(how):
    assert wine(PROBE, "crash", how, status=1)[1].endswith("the guard's message\n")


def test_failures_set_errno(tmp_path):
    assert wine(PROBE, "errors", cwd=tmp_path)[0].splitlines() == [
        "make: ok",
        "make again: EEXIST",
        "make without parent: ENOENT",
        "read missing: ENOENT",
        "read directory: EISDIR",
        "read too much: EFBIG",
        "read: ok",
        "list file: ENOTDIR",
        "remove full: ENOTEMPTY",
        "replace directory: EISDIR",
        "touch missing: ENOENT",
        "name in Latin-1: EILSEQ",
    ]
    assert read_tree(tmp_path) == {"a/f": b"a\r\n\x1a!"}


def test_replacing_waits_for_a_reader(tmp_path):
    write_tree(tmp_path, {"file": "old"})
    assert wine(PROBE, "replace", "file", cwd=tmp_path)[0] == "open: ok\nreplace: ok\n"
    assert read_tree(tmp_path) == {"file": b"new"}


def test_jobserver_tokens_return_even_after_a_crash():
    text, _ = wine(PROBE, "jobserver", "os_probe", "tokens")
    assert "2 tokens\n" in text and text.endswith("crashed holding them\n2 returned\n")


def test_directory_lock_waits_and_dies_with_its_holder(tmp_path):
    def start(path):
        pipe = subprocess.PIPE
        return subprocess.Popen(["wine", PROBE, "lock", path], stdin=pipe, stdout=pipe)

    with start(tmp_path) as holder:
        assert holder.stdout.readline() == b"lock: ok\n"
        with start(windows_path(tmp_path).upper()) as waiter:
            got_through = select.select([waiter.stdout], [], [], 1)[0]
            holder.stdin.close()
            assert waiter.stdout.readline() == b"lock: ok\n"
    assert not got_through


@pytest.mark.parametrize("name", ["unpack", "compute"])
def test_dll_exports_its_header_and_no_more(name):
    [library] = BUILD.glob(f"bin/*spvgen_{name}.dll")
    listing = consumers.run("x86_64-w64-mingw32-objdump", "-p", library)
    table = listing.split("[Ordinal/Name Pointer] Table")[1].split("\n\n")[0]
    assert set(re.findall(r"\] (\w+)", table)) == consumers.exported_functions(name)


def test_consumer_links_the_installed_dlls(tmp_path):
    prefix = consumers.install(tmp_path / "prefix", BUILD)
    consumer = consumers.Consumer(tmp_path, "runtime")
    consumer.configure(
        *["--toolchain", ROOT / "cmake/toolchains/mingw-w64.cmake"],
        CMAKE_FIND_ROOT_PATH=prefix,
        CMAKE_PREFIX_PATH=prefix,
        SPVGEN_EXECUTABLE=consumers.BUILD_DIR / "bin/spvgen",
    )
    consumer.build()
    program = shutil.copy(consumer.binary / "runtime.exe", prefix / "bin")
    assert "spvgen_compute.dll" in consumers.run("x86_64-w64-mingw32-objdump", "-p", program)
    assert wine(program)[0].splitlines() == consumers.RUNTIME_OUTPUT
