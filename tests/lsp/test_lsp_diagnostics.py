"""What the editor is told of faults in unsaved text."""

import os
import socket

import pytest
from editor_client import CAPABILITIES
from lsp_samples import PROJECT, SCALE, TREE, place, start_of
from support import read_tree, write_tree


def edited(editor, path, old, new, text=None):
    """Gives the document its text with one replacement, and waits for every variant."""
    text = text or path.read_text()
    assert old in text
    editor.change(path, [{"text": text.replace(old, new)}])
    return editor.all_checked(path)


def opened(editor, path, text=None):
    editor.open(path, text)
    return editor.all_checked(path)


def test_one_fault_names_its_variants_and_the_chosen_one_comes_first(editor, tmp_path):
    path = write_tree(tmp_path, TREE) / "scale.glsl"
    assert opened(editor, path) == []
    at = place(SCALE, "|65504.0")
    editor.replace(path, at, (at[0], at[1] + 7), "largest")
    assert editor.chosen_checked(path)["params"]["diagnostics"] == []  # scale_float has no fault
    editor.wait(lambda m: m.get("params") == {"variants": "all"})
    (fault,) = editor.diagnostics[path.as_uri()]
    assert start_of(fault) == at and fault["range"]["end"]["character"] == at[1] + 7
    assert fault["severity"] == 1
    assert "'largest' : undeclared identifier" in fault["message"]
    assert "2 of 4 variants, all with DTYPE = half: scale_half, scale_wide_half" in fault["message"]

    # It moves with its line while only the chosen variant has been checked.
    editor.replace(path, (8, 0), (8, 0), "\n\n")
    (moved,) = editor.chosen_checked(path)["params"]["diagnostics"]
    assert start_of(moved) == (at[0] + 2, at[1])

    context = {"diagnostics": [fault]}
    document = {"uri": path.as_uri()}
    (action,) = editor.request(
        "textDocument/codeAction", {"textDocument": document, "context": context}
    )
    editor.request("workspace/executeCommand", action["command"])
    assert editor.ask("spvgen/variants", path)["chosen"] == "scale_half"
    editor.replace(path, (at[0] + 2, at[1]), (at[0] + 2, at[1] + 7), "greatest")
    (first,) = editor.chosen_checked(path)["params"]["diagnostics"]
    assert "'greatest'" in first["message"] and "in scale_half" in first["message"]
    assert edited(editor, path, "", "") == []


def test_wordings_that_differ_by_type_are_one_fault(editor, tmp_path):
    path = write_tree(tmp_path, TREE) / "scale.glsl"
    (fault,) = opened(editor, path, SCALE.replace("float sum =", "bool b = T(1); float sum ="))
    assert "4 of 4 variants" in fault["message"] and "also in scale_half" in fault["message"]


def test_a_header_is_checked_through_its_shaders(editor, tmp_path):
    header = write_tree(tmp_path, TREE) / "shapes.glslh"
    assert opened(editor, header) == []
    assert len(editor.ask("spvgen/variants", header)["variants"]) == 5  # and not `alone`
    (fault,) = edited(editor, header, "return e.width", "return int(T(1))")
    assert start_of(fault)[0] == 9 and fault["message"].count("in other") >= 1
    assert "scale" not in fault["message"]

    # Closed, it is the file on disk again; and a fault there shows at the #include.
    header.write_text(TREE["shapes.glslh"].replace("e.width", "e.depth"))
    editor.close(header)
    (at_include,) = opened(editor, tmp_path / "other.glsl")
    assert start_of(at_include) == (1, 0) and at_include["message"].startswith("shapes.glslh:10: ")
    assert at_include["relatedInformation"][0]["location"]["uri"] == header.as_uri()


def test_template_and_variant_file(editor, tmp_path):
    path = write_tree(tmp_path, TREE) / "scale.glsl"
    (fault,) = opened(editor, path, SCALE.replace("range(TAPS)", "range(TAPZ)"))
    assert start_of(fault) == place(SCALE, "range(|TAPS") and "TAPS" in fault["message"]
    edited(editor, path, "", "")

    variants = tmp_path / "scale.yaml"
    assert opened(editor, variants) == []
    (unused,) = edited(editor, variants, "    TAPS: 2\n", "    TAPS: 2\n    SPARE: 1\n")
    assert (unused["severity"], unused["code"], start_of(unused)[0]) == (2, "unused-parameter", 4)
    (fault,) = edited(editor, variants, "      TAPS: 3", "      TAPZ: 3")
    assert start_of(fault) == (11, 6)
    (blocked,) = editor.diagnostics[path.as_uri()]
    assert blocked["message"].startswith("not checked: scale.yaml:12: ")
    assert edited(editor, variants, "NAME: scale_wide", "NAME: broad") == []
    assert editor.diagnostics[path.as_uri()] == []
    assert "broad_half" in editor.ask("spvgen/variants", path)["variants"]


def test_project_file_prelude_and_a_header_through_a_parent(editor, tmp_path):
    write_tree(tmp_path, PROJECT)
    header = tmp_path / "common/types.glsl"
    assert opened(editor, header) == []
    (fault,) = edited(editor, header, "CELL Wide", "CELL Broad")
    edited(editor, header, "", "")

    assert opened(editor, tmp_path / "names.py") == []
    (fault,) = edited(editor, tmp_path / "names.py", "text.lower()", "txet.lower()")
    assert start_of(fault) == (1, 11)
    edited(editor, tmp_path / "names.py", "", "")

    assert opened(editor, tmp_path / "spvgen.yaml") == []
    (fault,) = edited(editor, tmp_path / "spvgen.yaml", "    name:", "    nmae:")
    assert start_of(fault) == (5, 4)


@pytest.mark.skipif(os.environ.get("SPVGEN_WITH_BACKEND") == "0", reason="cases need the backend")
def test_cases(editor, tmp_path):
    path = write_tree(tmp_path, TREE) / "scale.cases"
    text = "spvgen_cases: 1\ncases:\n  one:\n    variants: scale_*\n    size: 1\n"
    assert opened(editor, path, text) == []
    (fault,) = edited(editor, path, "scale_*", "scael_*", text)
    assert start_of(fault) == (3, 14)
    (fault,) = edited(editor, path, "size", "sise", text)
    assert start_of(fault) == (4, 4)


def test_the_projects_profiles_apply(editor, tmp_path):
    text = """#version 450
layout(binding = 0) buffer B { float x[]; };
shared float tile[SIZE];
void main() { tile[int(x[0])] = 1; barrier(); x[1] = tile[int(x[2])]; }
"""
    project = """spvgen: 1
profiles: [{profile: android-2022}]
shaders: [{source: a.comp, for: {n: [16, 65536]}, name: "a${n}", define: {SIZE: "${n}"}}]
warnings: {shared-memory-size: ignore}
"""
    path = write_tree(tmp_path, {"spvgen.yaml": project, "a.comp": text}) / "a.comp"
    (misfit,) = opened(editor, path)
    assert (misfit["code"], start_of(misfit)[0]) == ("unsupported", 2)
    assert "android-2022" in misfit["message"] and misfit["data"]["variant"] == "a65536"
    assert edited(editor, path, "[SIZE]", "[min(SIZE, 64)]") == []


def test_files_that_change_on_disk_and_several_projects(editor, tmp_path):
    one = write_tree(tmp_path / "one", TREE) / "other.glsl"
    two = write_tree(tmp_path / "two", TREE) / "other.glsl"
    opened(editor, one)
    opened(editor, two)
    (tmp_path / "one/shapes.glslh").write_text("int volume() { return 1; }\n")
    editor.wait(lambda _: editor.diagnostics[one.as_uri()])  # with no word from the editor
    assert editor.diagnostics[two.as_uri()] == []
    (tmp_path / "one/shapes.glslh").write_text(TREE["shapes.glslh"])
    editor.notify("workspace/didChangeWatchedFiles", {"changes": []})
    editor.wait(lambda _: not editor.diagnostics[one.as_uri()])


def test_a_file_that_was_never_saved_and_one_that_nothing_uses(editor, tmp_path):
    path = write_tree(tmp_path, TREE) / "new.comp"
    (fault,) = opened(editor, path, "#version 450\nvoid main() { oops; }\n")
    assert start_of(fault) == (1, 14)
    (remark,) = opened(editor, tmp_path / "unused.glslh", "int f() { return oops; }\n")
    assert remark["severity"] == 3 and "not checked" in remark["message"]
    editor.close(path)
    editor.wait(lambda _: not editor.diagnostics[path.as_uri()])


def test_a_runaway_is_one_diagnostic(start, tmp_path):
    editor = start("--memory-limit", "96M")
    path = write_tree(tmp_path, TREE) / "scale.glsl"
    macros = "".join(f"#define M{i + 1} M{i} + M{i}\n" for i in range(24))
    runaway = f"#define M0 sin(alpha)\n{macros}void main() {{ float x = M24;"
    (fault,) = opened(editor, path, SCALE.replace("void main() {", runaway))
    assert "memory limit" in fault["message"]
    assert edited(editor, path, "", "") == []


def test_only_the_last_of_many_keystrokes_counts(editor, tmp_path):
    path = write_tree(tmp_path, TREE) / "scale.glsl"
    editor.open(path)
    line, column = place(SCALE, "|float sum")
    for i, letter in enumerate("int a = nothing; "):
        editor.replace(path, (line, column + i), (line, column + i), letter)
        editor.ask("hover", path, place(SCALE, "${|tap"))
    (fault,) = editor.all_checked(path)
    assert start_of(fault) == (line, column + 8) and "4 of 4" in fault["message"]


def test_progress_is_begun_and_ended(start, tmp_path):
    editor = start(capabilities={**CAPABILITIES, "window": {"workDoneProgress": True}})
    rules = "spvgen: 1\nshaders: [{source: a.comp, for: {n: '${range(9999)}'}, name: 'a${n}', %s}]"
    files = {"spvgen.yaml": rules % "define: {N: '${n}'}", "a.comp": "#version 450\nvoid main() {}"}
    path = write_tree(tmp_path, files) / "a.comp"
    editor.open(path)
    begin = editor.wait(lambda m: m.get("method") == "$/progress")["params"]
    assert begin["value"]["kind"] == "begin"
    assert any(m.get("params") == {"token": begin["token"]} for m in editor.log)
    editor.close(path)  # which cancels the rest
    editor.wait(lambda m: m.get("params") == {"token": begin["token"], "value": {"kind": "end"}})


def test_nothing_is_written(start, tmp_path, user_cache):
    before = read_tree(write_tree(tmp_path, PROJECT))
    editor = start(cwd=tmp_path, env={**os.environ, "SPVGEN_CACHE_DIR": str(tmp_path / "cache")})
    assert opened(editor, tmp_path / "src/copy.comp") == []
    assert editor.shut_down() == 0
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == len(PROJECT)
    assert read_tree(tmp_path) == before and not user_cache.exists()


def test_no_cache_server_is_asked(start, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        editor = start(env={**os.environ, "SPVGEN_REMOTE_CACHE": url})
        assert opened(editor, write_tree(tmp_path, TREE) / "other.glsl") == []
        assert "OpEntryPoint" in editor.command("show", tmp_path / "other.glsl", "spirv")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
