"""Runs Bazel with no network. Every module but ours is a stub, or comes from Bazel itself."""

import json
import os
import re
import shutil
import subprocess

from support import ROOT, write_tree

# Bazel 7 has the C rules built in, and rules_cc only passes them on. Bazel 9 does not have them.
C_RULES = "cc_binary cc_import cc_library cc_test cc_toolchain cc_toolchain_suite".split()
C_RULES_FILE = "".join(
    f'def {rule}(**kwargs):\n    getattr(native, "{rule}")(**kwargs)\n' for rule in C_RULES
)
NO_C_RULES_FILE = "".join(f"def {rule}(**kwargs):\n    pass\n" for rule in C_RULES)


class Workspace:
    """A copy of the example, beside a copy of the module, that uses the spvgen in `prefix`."""

    def __init__(self, directory, prefix):
        self.home = directory
        self.root = directory / "examples/bazel"
        ignore = shutil.ignore_patterns("bazel-*", "*.lock")
        for folder in ("bazel", "examples/bazel"):
            shutil.copytree(ROOT / folder, directory / folder, ignore=ignore)
        self.environment = {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
        self.startup = ["--nohome_rc", "--nosystem_rc", f"--output_base={directory}/output"]
        self.startup += ["--max_idle_secs=300", "--host_jvm_args=-XX:TieredStopAtLevel=1"]
        self.has_c_rules = int(re.search(r"\d+", self.run("version", "--gnu_format"))[0]) < 8
        self.write_offline_settings()

    def write_offline_settings(self):
        stubs = self.home / "stubs"
        installed = self.home / "output/install"
        own_needs = (installed / "embedded_tools/MODULE.bazel").read_text()
        for name in re.findall(r'bazel_dep\(name = "(.*?)"(?!.*None)', own_needs):
            write_tree(stubs / name, {"MODULE.bazel": f'module(name = "{name}")\n'})
        rules = C_RULES_FILE if self.has_c_rules else NO_C_RULES_FILE
        write_tree(stubs, {"rules_cc/cc/BUILD": "", "rules_cc/cc/defs.bzl": rules})
        if not self.has_c_rules:
            rule = "def sh_binary(**kwargs):\n    pass\n"
            write_tree(stubs / "rules_shell/shell", {"BUILD": "", "sh_binary.bzl": rule})
        flags = [f"--override_module={stub.name}={stub}" for stub in stubs.iterdir()]
        flags += [f"--registry=file://{stubs}", "--lockfile_mode=off", "--color=no", "--curses=no"]
        flags += ["--check_direct_dependencies=off", "--repository_disable_download"]
        flags += ["--noenable_workspace", "--incompatible_autoload_externally="]
        write_tree(self.root, {".bazelrc": "".join(f"common {flag}\n" for flag in flags)})
        shutil.copytree(installed / "platforms", stubs / "platforms", dirs_exist_ok=True)
        with open(stubs / "platforms/MODULE.bazel", "a") as module:
            module.write('host = use_extension("//host:extension.bzl", "host_platform")\n')
            module.write('use_repo(host, "host_platform")\n')

    def run(self, *arguments, fails=False):
        command = ["bazel", *self.startup, *map(str, arguments)]
        result = subprocess.run(
            command, cwd=self.root, env=self.environment, capture_output=True, text=True
        )
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result.stderr if fails else result.stdout

    def build(self, *arguments):
        """Returns Bazel's record of each action of ours that it ran or found in a remote cache."""
        log = self.home / "actions.json"
        self.run("build", f"--execution_log_json_file={log}", *arguments)
        records = json.loads("[" + re.sub(r"^}\s*{", "},{", log.read_text(), flags=re.M) + "]")
        return [record for record in records if record["mnemonic"].startswith("Spvgen")]

    def close(self):
        self.run("shutdown")
