"""Kills, a full disk, scarce resources and crashes: the status is right, no output is half
written, and the next run equals a clean build.

SPVGEN_KILLS asks for more kills at random moments.
"""

import ctypes
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from shaders import build, explain, needs_shaderc, shader, variants
from support import SPVGEN, read_tree, spvgen, write_tree

pytestmark = needs_shaderc

KILLS = int(os.environ.get("SPVGEN_KILLS", 5))


def sources(factor, values):
    return {"src/a.glsl": shader(f"{factor} * ${{N}}"), "src/a.yaml": variants("a", values)}


class Upgrade:
    """An output directory that holds an old build, and sources that change, add and drop files."""

    def __init__(self, directory):
        self.directory = write_tree(directory, sources(3, [1, 2]))
        build(directory, "--cache", "warm", out="old")
        write_tree(directory, sources(5, [2, 4]))
        build(directory, "--cache", "warm", out="new")
        self.old, self.new = read_tree(directory / "old"), read_tree(directory / "new")
        self.out = directory / "out"

    def reset(self, cache):
        shutil.rmtree(self.out, ignore_errors=True)
        shutil.copytree(self.directory / "old", self.out)
        user_cache = os.path.join(os.environ["XDG_CACHE_HOME"], "spvgen")
        shutil.rmtree(user_cache, ignore_errors=True)
        if cache:
            shutil.copytree(self.directory / "warm", user_cache)

    def run(self, fault, *flags):
        environment = {
            **os.environ,
            "FAULT": fault,
            "LD_PRELOAD": os.environ["SPVGEN_FAULT_INJECTOR"],
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }

        def allow_interrupts():  # a shell's background jobs inherit an ignored SIGINT
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        options = {"env": environment, "preexec_fn": allow_interrupts}
        return build(self.directory, *flags, status=None, **options)

    def check_recovery(self):
        for name, content in read_tree(self.out).items():
            assert content in (self.old.get(name), self.new.get(name)), f"{name} is half written"
        build(self.directory)
        assert read_tree(self.out) == self.new
        assert {path.name for path in self.out.glob(".*")} == {".shaders.outputs"}


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    return Upgrade(tmp_path_factory.mktemp("upgrade"))


@pytest.mark.parametrize("fault, number", [("kill", signal.SIGKILL), ("interrupt", signal.SIGINT)])
def test_a_signal_before_each_write_and_rename(upgrade, fault, number):
    for moment in itertools.count(0, 1 if fault == "kill" else 4):
        upgrade.reset(cache=True)
        status = upgrade.run(f"{fault} {moment}").returncode
        upgrade.check_recovery()
        if status == 0:
            break
        assert status == -number
    assert moment > 10


def test_a_file_published_by_a_killed_run_goes_when_the_edit_is_taken_back(upgrade, tmp_path):
    write_tree(tmp_path, sources(3, [1, 2]))
    for moment in range(100):
        upgrade.reset(cache=True)
        upgrade.run(f"kill {moment}")
        if (upgrade.out / "a_4.spv").exists():
            break
    assert (upgrade.out / "a_4.spv").exists() and (upgrade.out / "a_1.spv").exists()
    build(tmp_path, out=upgrade.out)
    assert read_tree(upgrade.out) == upgrade.old


def test_kills_at_random_moments_of_a_cold_build(upgrade):
    rng = random.Random(1)
    command = [*SPVGEN, "build", "src", "-o", "out", "--emit", "c,spv", "--quiet"]
    upgrade.reset(cache=False)
    start = time.monotonic()
    subprocess.run(command, cwd=upgrade.directory, check=True)
    duration = time.monotonic() - start
    killed = 0
    while killed < KILLS:
        upgrade.reset(cache=False)
        with subprocess.Popen(command, cwd=upgrade.directory) as process:
            # Everything is written at the end, so most of the kills go there.
            time.sleep(duration * rng.random() ** 0.3)
            process.kill()
        killed += process.returncode == -signal.SIGKILL
        duration *= 0.9 if process.returncode == 0 else 1.02
        upgrade.check_recovery()


def test_a_disk_that_fills_at_each_write(upgrade):
    for moment in itertools.count():
        upgrade.reset(cache=True)
        result = upgrade.run(f"full {moment}")
        assert "No space left on device" in result.stderr
        if result.returncode == 0:  # only the cache was left to write
            break
        assert result.returncode == 1 and read_tree(upgrade.out) == upgrade.old
        upgrade.check_recovery()
    assert moment > 3 and read_tree(upgrade.out) == upgrade.new
    upgrade.check_recovery()


@pytest.mark.parametrize("allowed", [0, 3])
def test_threads_refused(upgrade, allowed):
    upgrade.reset(cache=False)
    assert upgrade.run(f"threads {allowed}", "-j", 8).returncode == 0
    assert read_tree(upgrade.out) == upgrade.new


def obey_permissions():
    """Root ignores file modes unless it gives up CAP_DAC_OVERRIDE."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) == 0


def test_an_unwritable_output_directory(upgrade):
    upgrade.reset(cache=True)
    upgrade.out.chmod(0o555)
    errors = build(upgrade.directory, status=1, preexec_fn=obey_permissions).stderr
    upgrade.out.chmod(0o755)
    assert errors.startswith("out/") and "Permission denied" in errors
    assert read_tree(upgrade.out) == upgrade.old
    upgrade.check_recovery()


def test_a_directory_in_an_outputs_place(upgrade):
    upgrade.reset(cache=True)
    (upgrade.out / "a_4.spv").mkdir()
    assert "out/a_4.spv" in build(upgrade.directory, status=1).stderr
    assert read_tree(upgrade.out) == upgrade.old


def test_64_open_files_with_many_workers(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    write_tree(tmp_path, sources(1, range(150)))
    result = build(tmp_path, "-O0", "-j", 128, preexec_fn=limit_files)
    assert "warning" not in result.stderr
    assert len(list((tmp_path / "out").glob("*.spv"))) == 150


def test_two_runs_into_one_directory_leave_one_of_them(upgrade, tmp_path):
    write_tree(tmp_path, sources(3, [1, 2]))
    for _ in range(5):
        upgrade.reset(cache=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda d: build(d, out=upgrade.out), [tmp_path, upgrade.directory] * 2))
        assert read_tree(upgrade.out) in (upgrade.old, upgrade.new)


def test_200_broken_variants_are_one_report(tmp_path):
    write_tree(tmp_path, sources("undeclared", range(200)))
    errors = build(tmp_path, status=1).stderr
    assert errors.count("'undeclared'") == 1 and "200 variants" in errors


def test_200_endless_variants_do_not_each_run_to_the_limit(tmp_path):
    files = {"a.glsl": "$while True:\n  $pass\n", "a.yaml": variants("a", range(200))}
    write_tree(tmp_path / "src", files)
    errors = spvgen("expand", "src", "-o", "out", cwd=tmp_path, status=1).stderr
    assert "src/a.glsl:" in errors and "limit" in errors and "stopped early" in errors


def test_a_stack_overflow_in_the_compiler_names_the_variant_and_keeps_finished_work(tmp_path):
    deep = shader('data[1]${" + data[1]" * 400000}')
    write_tree(tmp_path / "src", {"a.glsl": shader(1), "deep.glsl": deep})
    errors = build(tmp_path, "-O0", "-j", 1, status=1).stderr
    assert "src/deep.glsl: error: glslang crashed" in errors and "variant 'deep'" in errors
    assert read_tree(tmp_path / "out") == {}
    write_tree(tmp_path / "src", {"deep.glsl": shader(2)})
    assert set(explain(tmp_path, "-O0")) == {"deep"}
