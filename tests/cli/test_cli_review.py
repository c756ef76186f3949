"""`spvgen diff` as a reviewer uses it: one variant, a git revision, sizes and Markdown."""

import json
import os
import re
import subprocess

import pytest
from support import FIXTURES, spvgen, write_tree

BLUR = """\
#version 450
#include "gain.glslh"
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float data[]; };
shared float tile[${SIZE}];
void main() {
    uint i = gl_LocalInvocationID.x;
    tile[i] = data[i] * GAIN;
    barrier();
    float sum = 0;
    $for k in range(12):
      sum += tile[(i + ${k}) % ${SIZE}] * data[${k}];
    data[i] = sum;
}
"""
YAML = """\
blur:
  parameter_names_with_default_values: {SIZE: 16}
  shader_variants: [{NAME: blur_large, SIZE: 64}, {NAME: blur_small}]
"""
EMPTY = "#version 450\nvoid main() {}\n"
TREE = {"blur.glsl": BLUR, "blur.yaml": YAML, "gain.glslh": "#define GAIN 2.0\n",
        "idle.glsl": EMPTY}


def changed_lines(text):
    return [line for line in text.splitlines() if re.match(r"[-+](?![-+]{2} )", line)]


def compare(tmp_path, edits, *flags, old=TREE, **options):
    write_tree(tmp_path / "old", old)
    write_tree(tmp_path / "new", {**old, **edits})
    return spvgen("diff", "old", "new", *flags, cwd=tmp_path, **options)


def test_a_variant_shows_a_change_in_its_header(tmp_path):
    edits = {"gain.glslh": "#define GAIN 3.0\n"}
    text = compare(tmp_path, edits, "--variant=blur_small", "--exit-code", status=1).stdout
    assert text == ("--- old/blur_small (gain.glslh)\n+++ new/blur_small (gain.glslh)\n"
                    "@@ -1,1 +1,1 @@\n-#define GAIN 2.0\n+#define GAIN 3.0\n")
    assert compare(tmp_path, edits, "--variant=idle", "--exit-code").stdout == ""


def test_a_variant_shows_its_header_even_if_it_does_not_compile(tmp_path):
    result = compare(tmp_path, {"gain.glslh": "#define GAIN oops\n"}, "--variant=blur_small")
    assert changed_lines(result.stdout) == ["-#define GAIN 2.0", "+#define GAIN oops"]
    assert "does not compile" in result.stderr


def test_a_variant_shows_a_change_in_its_macros_and_target(tmp_path):
    rule = 'spvgen: 1\nshaders: [{source: a.comp, name: a, define: {N: %d}, vulkan: "%s"}]\n'
    old = {"a.comp": EMPTY, "spvgen.yaml": rule % (1, "1.1")}
    text = compare(tmp_path, {"spvgen.yaml": rule % (2, "1.2")}, "--variant=a", old=old).stdout
    assert changed_lines(text) == ["-// Vulkan 1.1", "+// Vulkan 1.2", "-#define N 1",
                                   "+#define N 2"]


def test_a_shader_that_one_side_lacks_can_be_selected(tmp_path):
    edits = {"extra.glsl": EMPTY}
    assert compare(tmp_path, edits, "--only=extra").stdout.startswith("added   extra\n1 added")
    assert "removed extra" in spvgen("diff", "new", "old", "--only=extra", cwd=tmp_path).stdout
    text = compare(tmp_path, edits, "--variant=extra").stdout
    assert text.startswith("--- /dev/null\n+++ new/extra\n@@ -0,0 +1,2 @@\n+#version 450\n")
    for flags in (["--variant=typo"], ["--only=extra", "--only=typo"], ["--only=("]):
        result = compare(tmp_path, edits, *flags, status=1)
        assert result.stdout == "" and result.stderr.count("error:") == 1


def test_a_keep_list_may_name_many_new_shaders(tmp_path):
    names = [f"extra{i}" for i in range(40)]
    write_tree(tmp_path, {"keep.txt": "\n".join([*names, "idle"])})
    text = compare(tmp_path, {f"{name}.glsl": EMPTY for name in names}, "--keep=keep.txt").stdout
    assert text.endswith("40 added, 0 removed, 0 changed, 1 the same\n")


@pytest.mark.parametrize("level", ["-O", "-O0"])
def test_a_new_instruction_does_not_renumber_the_rest(tmp_path, level):
    edits = {"blur.glsl": BLUR.replace("data[i] * GAIN", "sqrt(data[i]) * GAIN")}
    lines = changed_lines(compare(tmp_path, edits, "--variant=blur_small", "--spirv", level).stdout)
    assert [line[0] + re.search(r"Op\w+", line)[0] for line in lines] == [
        "-OpFMul", "+OpExtInst", "+OpFMul"]


def test_exchanged_operands_are_a_difference_though_every_opcode_stays(tmp_path):
    old = {**TREE, "blur.glsl": BLUR.replace("= sum;", "= sum - tile[i];")}
    edits = {"blur.glsl": BLUR.replace("= sum;", "= tile[i] - sum;")}
    text = compare(tmp_path, edits, "--variant=blur_small", "--spirv", old=old).stdout
    before, after = (line.split()[-2:] for line in changed_lines(text))
    assert before == after[::-1]


def test_a_manifest_may_be_larger_than_a_source(tmp_path):
    shader = {"name": "a", "hash": "0", "parameters": {"LONG": "x" * (17 << 20)}}
    write_tree(tmp_path, {"big.json": json.dumps({"format": 1, "shaders": [shader]})})
    assert "no differences" in spvgen("diff", "big.json", "big.json", cwd=tmp_path).stdout


def test_keys_that_the_first_release_did_not_write_are_no_change(tmp_path):
    spvgen("build", write_tree(tmp_path / "src", TREE), "-o", tmp_path / "out")
    manifest = json.loads((tmp_path / "out/shaders.json").read_text())
    released = json.loads((FIXTURES / "released/0.1.0/plain/plain.json").read_text())["shaders"][0]
    manifest["shaders"] = [{key: shader[key] for key in released} for shader in manifest["shaders"]]
    (tmp_path / "old.json").write_text(json.dumps(manifest))
    spvgen("diff", tmp_path / "old.json", tmp_path / "src", "--exit-code")


EDITS = {"blur.yaml": YAML.replace("64", "128"), "extra.glsl": EMPTY,
         "gain.glslh": "#define GAIN sqrt(data[9])\n"}


def built_sizes(tmp_path, tree):
    spvgen("build", tree, "-o", f"{tree}-out", "--emit", "spv", cwd=tmp_path)
    return {path.stem: path.stat().st_size for path in (tmp_path / f"{tree}-out").glob("*.spv")}


def test_sizes_are_grouped_by_template(tmp_path):
    rows = [line.split() for line in compare(tmp_path, EDITS, "--stat").stdout.splitlines()]
    old, new = built_sizes(tmp_path, "old"), built_sizes(tmp_path, "new")

    def code(*names):
        before, after = (sum(sizes[name] for name in names) for sizes in (old, new))
        return [str(before), "->", str(after), f"{after / before - 1:+.1%}"]

    assert rows[1:6] == [
        ["blur", *code("blur_small", "blur_large"), *"256 -> 512 2 of 2 variants".split()],
        ["blur_large", *code("blur_large"), "256", "->", "512", "code"],
        ["blur_small", *code("blur_small"), "64", "code"],
        ["extra", "0", "->", str(new["extra"]), *"0 1 of 1 variant".split()],
        ["extra", "0", "->", str(new["extra"]), "0", "added"],
    ]
    assert rows[6][2:5] == [str(sum(old.values())), "->", str(sum(new.values()))]
    templates = json.loads(compare(tmp_path, EDITS, "--json").stdout)["templates"]
    assert templates[0]["variants"][0] == {
        "name": "blur_large", "size": [old["blur_large"], new["blur_large"]],
        "shared_memory_size": [256, 512]}


def manifest_of(names, code):
    shaders = [{"name": name, "template": name[:6], "hash": code, "size": 4} for name in names]
    return json.dumps({"format": 1, "shaders": shaders})


def test_markdown_keeps_names_as_text_and_fits_a_comment(tmp_path):
    text = compare(tmp_path, EDITS, "--markdown").stdout
    assert text.startswith("**Shaders:** 1 added, 0 removed, 2 changed, 1 the same\n")
    assert re.search(r"^\| blur_large \| code \| \d+ -> \d+ \| \+.*% \| 256 -> 512 \|$", text, re.M)

    names = ["a|b<i>*c*_`@me", *(f"t{i:05}_variant" for i in range(3000))]
    write_tree(tmp_path, {"a.json": manifest_of(names, "1"), "b.json": manifest_of(names, "2")})
    text = spvgen("diff", "a.json", "b.json", "--markdown", cwd=tmp_path).stdout
    assert len(text) < 65536 and "more templates" in text and "do not fit" in text
    assert "| a&#124;b&#60;i&#62;&#42;c&#42;&#95;&#96;&#64;me | code |" in text


def test_markdown_fences_a_variant(tmp_path):
    edits = {"gain.glslh": "#define GAIN 2.0 // ```\n"}
    text = compare(tmp_path, edits, "--variant=blur_small", "--markdown").stdout
    assert text.startswith("``````diff\n--- old/") and text.endswith("\n``````\n")


# git


def git(directory, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=directory, text=True)


def commit(directory, files):
    write_tree(directory, files)
    git(directory, "add", "-A")
    git(directory, "commit", "-q", "-m", "change")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """Shaders in `my shaders`, whose header is in `lib`."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(write_tree(tmp_path / "tmp", {"other": ""})))
    top = write_tree(tmp_path / "top", {"lib/gain.glslh": TREE["gain.glslh"],
                                        ".gitattributes": "lib export-ignore\n"})
    git(top, "init", "-q", "-b", "main")
    commit(top, {"my shaders/blur.glsl": BLUR, "my shaders/blur.yaml": YAML})
    yield top
    assert [path.name for path in (tmp_path / "tmp").iterdir()] == ["other"]


def test_against_a_revision_with_its_own_headers(repository):
    write_tree(repository, {"lib/gain.glslh": "#define GAIN 3.0\n", "my shaders/idle.glsl": EMPTY})
    git(repository, "add", "my shaders")
    hook = write_tree(repository / ".git/hooks", {"post-checkout": "#!/bin/sh\nexit 1\n"})
    (hook / "post-checkout").chmod(0o755)
    index = (repository / ".git/index").read_bytes()
    assert spvgen("diff", "my shaders", "-Ilib", "--git", "HEAD", cwd=repository).stdout == (
        "added   idle\nchanged blur_large: code\nchanged blur_small: code\n"
        "1 added, 0 removed, 2 changed, 0 the same\n")
    text = spvgen("diff", ".", "-I../lib", "--git=main", "--variant=blur_small",
                  cwd=repository / "my shaders").stdout
    assert changed_lines(text) == ["-#define GAIN 2.0", "+#define GAIN 3.0"]
    assert (repository / ".git/index").read_bytes() == index
    assert (repository / "lib/gain.glslh").read_text() == "#define GAIN 3.0\n"


def test_a_revision_is_narrowed_to_the_users_of_a_header(repository):
    commit(repository, {"my shaders/idle.glsl": EMPTY})
    write_tree(repository, {"lib/gain.glslh": "#define GAIN 3.0\n"})
    command = ["diff", "my shaders", "-Ilib", "--git=HEAD", "--source"]
    for source in ("lib/gain.glslh", "my shaders/blur.glsl", "blur.glsl"):
        text = spvgen(*command, source, cwd=repository).stdout
        assert text.endswith("0 added, 0 removed, 2 changed, 0 the same\n")
    assert "typo.glsl" in spvgen(*command, "typo.glsl", cwd=repository, status=1).stderr
    assert "typo.glsl" in spvgen(*command, "lib/typo.glsl", cwd=repository, status=1).stderr


def test_ranges_of_revisions(repository):
    git(repository, "checkout", "-q", "-b", "topic")
    commit(repository, {"my shaders/mine.glsl": EMPTY, "fresh/a.comp": EMPTY})
    git(repository, "checkout", "-q", "main")
    commit(repository, {"my shaders/theirs.glsl": EMPTY})
    git(repository, "checkout", "-q", "topic")
    write_tree(repository, {"my shaders/unsaved.glsl": EMPTY})

    def names(revisions, path="my shaders"):
        found = json.loads(spvgen("diff", path, "-Ilib", "--git", revisions, "--json",
                                  cwd=repository).stdout)
        return found["added"], found["removed"]

    assert names("main") == (["mine", "unsaved"], ["theirs"])
    assert names("main..topic") == (["mine"], ["theirs"])
    assert names("main...topic") == (["mine"], [])
    assert names("main...") == (["mine", "unsaved"], [])
    assert names("main", "fresh") == (["a"], [])
    assert names("topic..main", "fresh/a.comp") == ([], ["a_comp"])


@pytest.mark.parametrize("way", ["include", "shadow", "link", "glob"])
def test_sources_reach_beyond_the_directory_that_was_named(repository, way):
    user = EMPTY.replace("void main() {}", '#include "../lib/value.h"\nvoid main() {}')
    files = {
        "include": {"s/a.comp": user},
        "shadow": {"s/a.comp": user.replace("../lib/", ""), "s/late/value.h": "",
                   "s/spvgen.yaml": "spvgen: 1\ninclude: [../lib, late]\n"
                                    "shaders: [{source: a.comp}]\n"},
        "link": {"s/b.comp": EMPTY, "lib/a.comp": EMPTY},
        "glob": {"lib/a.comp": EMPTY, "s/b.comp": EMPTY,
                 "s/spvgen.yaml": "spvgen: 1\nshaders: [{source: '../*/*.comp'}]\n"},
    }[way]
    write_tree(repository, {**files, "lib/value.h": "layout(local_size_x = 4) in;\n"})
    if way == "link":
        (repository / "s/a.comp").symlink_to("../lib/a.comp")
    commit(repository, {})
    spvgen("diff", "s", "--git=HEAD", "--exit-code", cwd=repository)


def test_a_file_that_git_cannot_give_matters_only_if_a_shader_reads_it(repository):
    commit(repository, {"weights.bin": "large"})
    blob = git(repository, "rev-parse", "HEAD:weights.bin").strip()
    (repository / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert spvgen("diff", "my shaders", "-Ilib", "--git=HEAD", cwd=repository).stderr == ""


def test_what_a_link_in_the_revision_points_to_is_not_removed(repository):
    precious = write_tree(repository.parent / "precious", {"deep/file": "text"})
    (repository / "lib/link").symlink_to(precious)
    commit(repository, {})
    spvgen("diff", "my shaders", "-Ilib", "--git=HEAD", "--exit-code", cwd=repository)
    assert (precious / "deep/file").read_text() == "text"


def test_faults_with_git_name_their_cause(repository):
    def error(*arguments):
        return spvgen("diff", "-Ilib", *arguments, cwd=repository, status=1).stderr

    assert "has no revision 'nope'" in error("my shaders", "--git=nope")
    assert "has no revision '--help'" in error("my shaders", "--git=--help")
    assert "is not in a git repository" in error("../tmp", "--git=HEAD")
    assert "neither revision has" in error("typo", "--git=HEAD..HEAD")
    assert "typo" in error("typo", "--git=HEAD")
    commit(repository, {"lib/gain.glslh": "#error broken\n"})
    assert "a copy of the revision 'HEAD'" in error("my shaders", "--git=HEAD")


SIZED = "#version 450\n#include <n.h>\nlayout(local_size_x = N) in;\nvoid main() {}\n"


def differences(repository, *arguments):
    return spvgen("diff", *arguments, "--exit-code", cwd=repository, status=None)


@pytest.mark.parametrize("way", ["flag", "project", "link"])
def test_a_revision_has_its_own_submodules(repository, way):
    library = write_tree(repository.parent / "library", {"h/n.h": "#define N 1\n"})
    git(library, "init", "-q")
    commit(library, {})
    git(repository, "-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "sub")
    rules = "spvgen: 1\ninclude: [../sub/h]\nshaders: [{source: a.comp}]\n"
    (repository / "link").symlink_to("sub/h")
    project = {"s/spvgen.yaml": rules} if way == "project" else {}
    commit(repository, {"s/a.comp": SIZED, **project})
    commit(repository / "sub", {"h/n.h": "#define N 2\n"})
    commit(repository, {})
    flags = {"flag": ["-Isub/h"], "project": [], "link": ["-Ilink"]}[way]
    said = differences(repository, "s", *flags, "--git=HEAD~1..HEAD")
    assert "workgroup_size: 1, 1, 1 -> 2, 1, 1" in said.stdout and said.stderr == ""


def test_a_revision_has_its_own_links_and_response_files_and_needs_no_lock(repository):
    files = {f"{n}/n.h": f"#define N {n} + M\n" for n in "12"}
    write_tree(repository, {**files, "s/notes": "", "real/a.comp": SIZED, "args": "@more -Iinc"})
    (repository / "s/a.comp").symlink_to("../real/a.comp")
    (repository / "inc").symlink_to("1")
    commit(repository, {"more": "s/a.comp -DM=10"})
    write_tree(repository, {".git/index.lock": ""})
    assert differences(repository, "@args", "--git=HEAD").stdout == "no differences in 1 shader\n"
    (repository / "inc").unlink()
    (repository / "inc").symlink_to("2")
    write_tree(repository, {"more": "s/a.comp -DM=20"})
    assert "11, 1, 1 -> 22, 1, 1" in differences(repository, "@args", "--git=HEAD").stdout


@pytest.mark.parametrize("way", ["path", "link", "moved"])
def test_a_revision_is_never_given_a_tracked_file_of_today(repository, way):
    inc = repository / "inc"
    rules = f"spvgen: 1\ninclude: ['{inc}']\nshaders: [{{source: a.comp}}]\n"
    project = {"s/spvgen.yaml": rules} if way == "path" else {}
    write_tree(repository, {"s/a.comp": SIZED, **project})
    if way == "link":
        (repository / "s/n.h").symlink_to(inc / "n.h")
    commit(repository, {"old/n.h" if way == "moved" else "inc/n.h": "#define N 1\n"})
    command = ["s", "--git=HEAD", *(["-Iinc"] if way == "moved" else [])]
    if way == "moved":
        git(repository, "mv", "old", "inc")
    else:
        assert differences(repository, *command).returncode == 0
    write_tree(inc, {"n.h": "#define N 2\n"})
    said = differences(repository, *command)
    assert said.returncode == 1 and said.stdout == "" and "n.h" in said.stderr


def test_a_file_that_git_does_not_track_is_named(repository):
    commit(repository, {"s/a.comp": SIZED})
    write_tree(repository, {"generated/n.h": "#define N 1\n"})
    said = differences(repository, "s", "-Igenerated", "--git=HEAD")
    assert said.returncode == 0 and "generated/n.h: note: 'HEAD' is built with this" in said.stderr
