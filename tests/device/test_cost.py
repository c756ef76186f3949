"""`cost` and `diff --profile`, with the system's AMD driver standing in for a GPU."""

import json
import re
import sys
from pathlib import Path

import pytest
from support import ROOT, SPVGEN, spvgen, write_tree

sys.path.insert(0, str(ROOT / "bench"))

from editor_client import Editor  # noqa: E402

# Keeps LIVE values in registers through a loop. A gfx10 lane has 256 of them.
SHADER = """#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(constant_id = 3) const uint LIVE = %d;
layout(binding = 0) buffer Data { uint turns; float data[]; };
void main() {
  float values[LIVE];
  const uint id = gl_GlobalInvocationID.x;
  [[unroll]] for (uint i = 0; i < LIVE; i++) { values[i] = data[id + 64 * i]; }
  [[dont_unroll]] for (uint turn = 0; turn < turns; turn++) {
    [[unroll]] for (uint i = 0; i < LIVE; i++) { values[i] *= values[(i + 1) %% LIVE]; }
  }
  [[unroll]] for (uint i = 0; i < LIVE; i++) { data[id + 64 * i] = values[i]; }
}
"""
MARKED = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint word; };
void main() { word = 0x%su; }
"""
TOO_WIDE = "#version 450\nlayout(local_size_x = 1024, local_size_y = 2) in;\nvoid main() {}\n"

# A GPU whose driver crashes on a shader that holds one number, and hangs on another. It notes each
# module that it is given.
FAULTY_GPU = f"""#!{sys.executable}
import os, signal, subprocess, sys
os.environ["RADV_FORCE_FAMILY"] = "navi21"
driver = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE)
while size := sys.stdin.buffer.read(8):
    request = sys.stdin.buffer.read(int.from_bytes(size, sys.byteorder))
    holds = lambda word: word.to_bytes(4, sys.byteorder) in request
    with open(sys.argv[0] + ".log", "a") as log:
        log.write("module\\n" * holds(0x07230203))
    if holds(0xDEADC0DE):
        driver.send_signal(signal.SIGSEGV)
        sys.exit(driver.wait())
    if not holds(0x5105105E):
        driver.stdin.write(size + request)
        driver.stdin.flush()
"""


@pytest.fixture(autouse=True)
def drivers(tmp_path, monkeypatch):
    """An empty place for the installed drivers."""
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json"))
    if not manifests:
        pytest.skip("Mesa's AMD driver is not installed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VK_DRIVER_FILES", ":".join(map(str, manifests)))
    monkeypatch.setenv("SPVGEN_DRIVERS", str(tmp_path / "drivers"))
    return tmp_path / "drivers"


@pytest.fixture
def faulty_gpu(drivers):
    """Installs it, and gives a function that counts the modules since it was last called."""
    write_tree(drivers, {"faulty": FAULTY_GPU})
    (drivers / "faulty").chmod(0o755)

    def count():
        lines = (drivers / "faulty.log").read_text().count("module")
        (drivers / "faulty.log").write_text("")
        return lines

    return count


def tree(name="shaders", **shaders):
    return write_tree(Path(name), {f"{stem}.comp": text for stem, text in shaders.items()})


def cost(*arguments, gpu="amd-navi21", status=0):
    result = spvgen("cost", *arguments, "--profile", gpu, "--json", status=status)
    return json.loads(result.stdout)["pipelines"]


def test_the_figures_follow_what_a_shader_keeps_live():
    wide, large, small, refused = cost(
        tree(a=SHADER % 4, b=SHADER % 50, c=SHADER % 270, d=TOO_WIDE), "--code"
    )
    assert [each["name"] for each in (wide, large, small, refused)] == ["c", "b", "a", "d"]
    assert wide["registers"] == 256 and wide["spills"] >= 270 - 256
    assert 50 <= large["registers"] < 256 and large["spills"] == small["spills"] == 0
    assert wide["occupancy"] < large["occupancy"] < small["occupancy"]
    assert large["statistics"]["VGPRs"] == large["registers"]

    instructions = re.findall(r"^\t[sv]_|^\tbuffer_", small["code"], re.MULTILINE)
    assert abs(len(instructions) - small["instructions"]) <= 2  # the driver pads loops
    assert 50 <= 1 + max(map(int, re.findall(r"\bv(\d+)", large["code"]))) <= large["registers"]

    assert refused["status"] == "unsupported" and refused["registers"] is None
    assert "maxComputeWorkGroupInvocations" in refused["reason"]


def test_the_table_says_whose_compiler_it_is_and_what_it_left_out():
    open_size = (SHADER % 4).replace("local_size_x = 64", "local_size_x_id = 0")
    write_tree(tree(a=open_size), {"flat.frag": "#version 450\nvoid main() {}\n"})
    result = spvgen("cost", "shaders", "--profile", "amd-navi21", "--code")
    assert "s_endpgm" in result.stdout and "Mesa's compiler, not the vendor's" in result.stdout
    assert re.search(r"occupancy +pipeline\n +\d+ +0 +\d+ +\d+  a\n1 pipeline;", result.stdout)
    assert "1 shader of other stages" in result.stderr
    assert "one invocation misleads in 1 pipeline" in result.stderr


def test_a_device_gives_the_same_as_its_profile(monkeypatch):
    expected = cost(tree(a=SHADER % 20))
    monkeypatch.setenv("RADV_FORCE_FAMILY", "navi21")
    result = spvgen("cost", "shaders", "--device", "amd", "--json", "--no-cache")
    assert json.loads(result.stdout)["pipelines"] == expected


def test_a_device_without_statistics_is_refused(monkeypatch):
    monkeypatch.delenv("VK_DRIVER_FILES")
    result = spvgen("cost", tree(a=SHADER % 4), "--device", "lavapipe", status=1)
    assert "reports no statistics" in result.stderr


def test_a_crash_or_a_hang_is_one_result(faulty_gpu):
    tree(a=MARKED % "1", b=MARKED % "deadc0de", c=MARKED % "5105105e", d=MARKED % "2")
    results = cost("shaders", "-j1", "--time-limit", 4, gpu="faulty", status=1)
    assert [(each["name"], each["status"]) for each in results] == [
        ("b", "crashed"),
        ("c", "timed-out"),
        ("a", "compiled"),
        ("d", "compiled"),
    ]
    assert "the driver crashed" in results[0]["reason"] and "--time-limit" in results[1]["reason"]


def test_only_what_changed_goes_to_the_driver_again(faulty_gpu, monkeypatch):
    first = cost(tree(a=SHADER % 4, b=SHADER % 40), gpu="faulty")
    assert faulty_gpu() == 2
    assert cost("shaders", gpu="faulty") == first and faulty_gpu() == 0
    edited = cost(tree(a=SHADER % 80), gpu="faulty")
    assert faulty_gpu() == 1 and edited[0]["name"] == "a" and edited[1] == first[0]
    monkeypatch.setenv("RADV_PERFTEST", "cswave32")
    assert cost("shaders", gpu="faulty") != edited and faulty_gpu() == 2


@pytest.mark.parametrize("gpu", ["adreno-740", "amd-navi31"])
def test_missing_drivers_name_the_command_that_installs_them(gpu, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", "absent.json")
    result = spvgen("cost", tree(a=SHADER % 4), "--profile", gpu, status=1)
    assert "spvgen cost --install" in result.stderr and result.stdout == ""


def test_installing_keeps_what_is_there_when_it_fails(drivers, tmp_path, monkeypatch):
    monkeypatch.setenv("SPVGEN_DEBIAN_MIRROR", (tmp_path / "no-mirror").as_uri())
    write_tree(drivers, {"adreno-740": "mine"})
    assert "holds other files" in spvgen("cost", "--install", status=1).stderr
    write_tree(drivers, {".spvgen-drivers": ""})
    assert "cannot fetch the drivers" in spvgen("cost", "--install", status=1).stderr
    assert sorted(path.name for path in drivers.iterdir()) == [".spvgen-drivers", "adreno-740"]
    assert (drivers / "adreno-740").read_text() == "mine"


def project(name, *pipelines):
    rule = "spvgen: 1\nshaders: [{source: a.comp, name: a, constants: [%s]}]" % ",".join(pipelines)
    return write_tree(tree(name, a=SHADER % 4), {"spvgen.yaml": rule})


def test_each_set_of_constants_is_a_pipeline():
    [by_default] = cost(tree("plain", a=SHADER % 50))
    large, small = cost(project("shaders", "{LIVE: 4}", "{3: 50}"))
    assert (large["constants"], small["constants"]) == ({"LIVE": 50}, {"LIVE": 4})
    assert large["registers"] == by_default["registers"] > small["registers"]
    Path("used.yaml").write_text("spvgen_constants: 1\nconstants: {a: [{3: 50}]}\n")
    assert cost("shaders", "--constants", "used.yaml") == [large]


def test_the_editor_shows_the_same():
    [expected] = cost(project("shaders", "{LIVE: 50}"))
    path = Path("shaders/a.comp").resolve()
    editor = Editor([*SPVGEN, "lsp", "--profile", "android-2022", "--profile", "amd-navi21"])
    editor.open(path)
    shown = editor.command("show", path, "cost")
    assert editor.shut_down() == 0
    assert f"a (LIVE = 50): registers {expected['registers']}, spills 0" in shown


def test_a_profile_file_stands_for_its_gpu():
    name = {"VkPhysicalDeviceProperties": {"deviceName": "Adreno (TM) 740"}}
    phone = {
        "capabilities": {"device": {"properties": name}},
        "profiles": {"phone": {"api-version": "1.3.0", "capabilities": ["device"]}},
    }
    Path("phone.json").write_text(json.dumps(phone))
    result = spvgen("cost", tree(a=SHADER % 4), "--profile", "phone.json", status=1)
    assert "compiler for adreno-740 is not installed" in result.stderr


def test_a_profile_must_be_a_gpu():
    tree(a=SHADER % 4)
    assert "no GPU" in spvgen("cost", "shaders", "--profile", "android-2022", status=1).stderr
    assert "adreno-740" in spvgen("cost", "shaders", "--profile", "adreno-74", status=1).stderr


DOUBLES = MARKED.replace("uint word", "double word") % "1"


def test_diff_tells_what_stopped_fitting():
    tree("old", breaks=MARKED % "1", mends=DOUBLES, never=DOUBLES)
    tree("new", breaks=DOUBLES, mends=MARKED % "1", never=DOUBLES, fresh=DOUBLES)
    flags = ["--profile", "android-2022"]
    assert spvgen("diff", "old", "new", *flags, "--exit-code", status=1).stdout.endswith(
        "android-2022: 1 stopped fitting; costs were not compared\n"
        "  breaks stopped fitting: android-2022 lacks shaderFloat64\n"
        "  fresh is new, and does not fit: android-2022 lacks shaderFloat64\n"
        "  mends now fits\n"
    )
    spvgen("diff", "old", "new", *flags, "--exit-code", "--only", "mends|never")
    assert "\n- breaks stopped fitting" in spvgen("diff", "old", "new", *flags, "--markdown").stdout


def test_diff_tells_whose_costs_moved():
    tree("old", grows=SHADER % 4, shrinks=SHADER % 50, edited=MARKED % "100", same=SHADER % 9)
    tree("new", grows=SHADER % 50, shrinks=SHADER % 4, edited=MARKED % "200", same=SHADER % 9)
    large, small = cost("old", "--only", "grows|shrinks")
    diff = ["diff", "old", "new", "--profile", "amd-navi21"]
    [moved] = json.loads(spvgen(*diff, "--json", "--exit-code", status=1).stdout)["profiles"]
    assert [
        (each["name"], each["worse"], each["before"]["registers"], each["after"]["registers"])
        for each in moved["pipelines"]
    ] == [
        ("grows", True, small["registers"], large["registers"]),
        ("shrinks", False, large["registers"], small["registers"]),
    ]
    row = f"| shrinks | {large['registers']} -> {small['registers']} | 0 |"
    assert row in spvgen(*diff, "--markdown", "--exit-code", "--only", "shrinks").stdout


def test_diff_follows_a_change_of_constants_alone():
    project("old", "{LIVE: 4}", "{LIVE: 5}")
    project("new", "{LIVE: 50}", "{LIVE: 4}")
    result = spvgen("diff", "old", "new", "--profile", "amd-navi21", "--exit-code", status=1)
    assert result.stdout.endswith("a (LIVE = 5 -> LIVE = 50): worse\n")


def test_diff_does_not_pass_a_gpu_whose_compiler_is_missing():
    old, new = tree("old", a=SHADER % 4), tree("new", a=SHADER % 50)
    diff = ["diff", old, new, "--profile", "adreno-740"]
    assert "costs were not compared" in spvgen(*diff).stdout
    assert "spvgen cost --install" in spvgen(*diff, "--exit-code", status=1).stderr
