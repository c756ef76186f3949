"""The examples as a user runs them, and the backend as a linker sees it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import BUILD_DIR, ROOT, spvgen

DEMO = BUILD_DIR / "bin" / "spvgen_demo"
MINIMAL = BUILD_DIR / "bin" / "spvgen_minimal"
SETTINGS = (BUILD_DIR / "CMakeCache.txt").read_text()
PROFILING = re.search(r"^SPVGEN_WITH_PROFILING:\w+=(ON|1)$", SETTINGS, re.M) is not None
SHARED = re.search(r"^BUILD_SHARED_LIBS:\w+=(ON|1)$", SETTINGS, re.M) is not None
LIBRARY = BUILD_DIR / "vulkan_kernels" / "compute" / f"libspvgen_compute.{'so' if SHARED else 'a'}"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF files with nm")
uninstrumented = pytest.mark.skipif(
    bool(os.environ.get("SPVGEN_SANITIZE")), reason="sanitizers add symbols and keep dead code"
)


def run(*command, status=0, **environment):
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=300, env={**os.environ, **environment}
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def symbols(path, *flags):
    lines = run("nm", "--defined-only", *flags, path).stdout.splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


def public_functions():
    headers = "".join(path.read_text() for path in (ROOT / "include" / "spvgen").glob("compute*.h"))
    return set(re.findall(r"SPVGEN_API [^(;]*\b(spvgen_\w+)\(", headers))


def test_the_minimal_program_adds():
    assert run(MINIMAL).stdout == "11 22 33\n"


def test_no_driver_is_a_clean_error(tmp_path):
    absent = str(tmp_path / "absent.json")
    result = run(MINIMAL, status=1, VK_DRIVER_FILES=absent, VK_ICD_FILENAMES=absent)
    assert result.stderr.startswith("error: no Vulkan driver was found")


@on_linux
def test_no_loader_is_a_clean_error(tmp_path):
    for name in ["libvulkan.so.1", "libvulkan.so"]:
        (tmp_path / name).write_bytes(b"not a library")
    result = run(MINIMAL, status=1, LD_LIBRARY_PATH=str(tmp_path))
    assert result.stderr.startswith("error: no Vulkan loader was found")


def test_the_environment_chooses_the_device():
    assert "no Vulkan device matches 'abacus'" in run(DEMO, status=1, SPVGEN_DEVICE="abacus").stderr


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    trace = ["--trace", directory / "trace.json"] if PROFILING else []
    return directory, run(DEMO, "--keep-list", directory / "keep.txt", *trace).stdout


def test_the_demo_checks_itself_and_its_keep_list_builds(demo):
    directory, output = demo
    assert output.startswith("Device: ") and "The results match the CPU's" in output
    spvgen("build", ROOT / "templates", "-o", directory / "out", "--keep", directory / "keep.txt")
    manifest = json.loads((directory / "out" / "shaders.json").read_text())
    kept = sorted(shader["template"] for shader in manifest["shaders"])
    assert kept == ["matmul", "rms_norm", "softmax"]


@pytest.mark.skipif(not PROFILING, reason="SPVGEN_WITH_PROFILING is off")
def test_the_table_adds_up_the_trace(demo):
    directory, output = demo
    events = json.loads((directory / "trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    phases = {event["name"]: event for event in slices if "args" not in event}
    assert list(phases) == ["prefill", "decode"]
    for name, phase in phases.items():
        inside = [event for event in slices if event.get("args", {}).get("phase") == name]
        assert phase["ts"] == inside[0]["ts"]
        assert phase["ts"] + phase["dur"] == pytest.approx(inside[-1]["ts"] + inside[-1]["dur"])
        table = re.search(f"{name}: .*\n.*\n((?:  .*\n)+)", output)[1]
        rows = [row.split() for row in table.splitlines()]
        totals = [float(row[2]) for row in rows]
        assert len(rows) == 3 and totals == sorted(totals, reverse=True)
        for shader, calls, total, _, mean, least, most in rows:
            times = [event["dur"] for event in inside if event["name"] == shader]
            assert int(calls) == len(times) == (1 if name == "prefill" else 8)
            expected = [sum(times) / 1000, sum(times) / len(times), min(times), max(times)]
            printed = [float(figure) for figure in [total, mean, least, most]]
            assert printed == pytest.approx(expected, abs=0.003)


@on_linux
@uninstrumented
def test_only_the_public_functions_are_exported():
    public = public_functions()
    assert len(public) > 30
    if SHARED:
        assert symbols(LIBRARY, "--dynamic") == public
    else:
        # An archive cannot hide a name, so the others must be unable to clash.
        defined = symbols(LIBRARY, "--extern-only")
        assert {name for name in defined if not name.startswith("spvk_")} == public
        table = [line.split() for line in run("readelf", "-sW", LIBRARY).stdout.splitlines()]
        assert {row[5] for row in table if row[4:5] == ["GLOBAL"] and row[6] != "UND"} == {"HIDDEN"}


@on_linux
@uninstrumented
@pytest.mark.skipif(SHARED, reason="a shared library keeps all its public functions")
def test_unused_code_is_dropped():
    linked = symbols(MINIMAL)
    assert {"spvgen_run_sized", "spvgen_buffer_read"} <= linked
    # Each of these shares a source file with something that the program uses.
    unused = {"spvgen_buffer_map", "spvgen_batch_fill", "spvgen_supports", "spvk_volkLoadDevice"}
    assert unused <= symbols(LIBRARY) and not unused & linked


@on_linux
def test_vulkan_is_not_linked():
    assert "libvulkan" not in run("readelf", "-d", LIBRARY if SHARED else MINIMAL).stdout


# Those that the backend takes names from. The headers of revision 203 have them all.
OLD_PARTS = {
    *(f"VK_VERSION_1_{minor}" for minor in range(3)),
    "VK_EXT_debug_utils",
    "VK_EXT_memory_budget",
    "VK_EXT_subgroup_size_control",
    "VK_EXT_validation_features",
    "VK_KHR_buffer_device_address",
    "VK_KHR_driver_properties",
    "VK_KHR_maintenance4",
    "VK_KHR_pipeline_executable_properties",
    "VK_KHR_push_descriptor",
}


def test_no_name_is_newer_than_the_oldest_headers():
    headers = Path(re.search(r"^SPVGEN_vulkan_headers_INCLUDE_DIR:\w+=(.*)$", SETTINGS, re.M)[1])
    registry = ElementTree.parse(headers.parent / "share" / "vulkan" / "registry" / "vk.xml")
    old, newer = set(), set()
    for part in [*registry.iter("feature"), *registry.iter("extension")]:
        names = {item.get("name") for item in part.findall("require/*")}
        (old if part.get("name") in OLD_PARTS else newer).update(names)
    assert "VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME" in newer - old
    for path in (ROOT / "vulkan_kernels").glob("*/*.[ch]"):
        code = re.sub(r'//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"', "", path.read_text())
        assert not set(re.findall(r"\w+", code)) & (newer - old), path
