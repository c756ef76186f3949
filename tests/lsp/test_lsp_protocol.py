"""The specification's rules: the life cycle, bad messages, encodings and incremental changes."""

import random
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from editor_client import CAPABILITIES, position
from lsp_samples import TREE, start_of
from support import write_tree

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def error_of(editor, method, parameters):
    return editor.reply_to(editor.begin(method, parameters))["error"]["code"]


def test_life_cycle(start):
    editor = start(capabilities=None)
    assert error_of(editor, "shutdown", None) == -32002
    found = editor.request("initialize", {"capabilities": {}})["capabilities"]
    assert found["positionEncoding"] == "utf-16" and found["textDocumentSync"]["change"] == 2
    assert error_of(editor, "initialize", {}) == -32600
    assert error_of(editor, "textDocument/nothing", {}) == -32601
    editor.notify("$/nothing", {})
    editor.request("shutdown", None)
    assert error_of(editor, "textDocument/hover", {}) == -32600
    editor.notify("exit", None)
    assert editor.end() == 0
    assert start().end() == 1  # with no shutdown


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def test_a_malformed_message_gets_an_error_and_the_next_an_answer(editor):
    for data, code in [
        (framed(b"{"), -32700),
        (framed(b""), -32700),
        (framed(b'{"id": "\xff"}'), -32700),
        (framed(b"[" * 5000), -32700),
        (framed(b"[]"), -32600),
        (framed(b'{"id": [], "method": "shutdown"}'), -32600),
        (b"Content-Type: text\r\n\r\n{}", -32700),
        (b"Content-Length: -2\r\n\r\n{}", -32700),
        (b"Content-Length: 99999999\r\n\r\n{}", -32700),
        (b'Content-Length: 2\r\n\r\n{"too": "short"}', -32700),
    ]:
        editor.write(data)
        assert editor.reply_to(None)["error"]["code"] == code, data
        assert error_of(editor, "textDocument/hover", {"position": 1}) == -32602
    editor.write(b"content-type: x\r\n" + framed(b'{"id": "a\\"b", "method": "nothing"}').lower())
    assert editor.reply_to('a"b')["error"]["code"] == -32601
    assert error_of(editor, "workspace/executeCommand", {"command": "spvgen.show"}) == -32602
    assert editor.ask("hover", Path("/nowhere/a.glsl"), (0, 0)) is None


@pytest.mark.parametrize("encoding", CODECS)
def test_positions_in_each_encoding_with_crlf_and_a_bom(start, tmp_path, encoding):
    general = {"positionEncodings": ["ebcdic", encoding, "utf-16"]}
    editor = start(capabilities={**CAPABILITIES, "general": general})
    assert editor.server["capabilities"]["positionEncoding"] == encoding
    codec, size = CODECS[encoding]

    def at(text, offset):
        before = text[:offset]
        return before.count("\n"), len(before.split("\n")[-1].encode(codec)) // size

    path = write_tree(tmp_path / "é 100%", {"a#.comp": ""}) / "a#.comp"
    head = "\ufeff#version 450\r\n/* é€😀 */ int count;\r\n/* "
    tail = " */ void main() { /* 😀 */ count = oops; }\r\n"
    editor.open(path, head + tail)
    middle, chance = "", random.Random(1)
    for _ in range(40):
        first, last = sorted(chance.randint(0, len(middle)) for _ in range(2))
        new = "".join(chance.choices("aé€😀\n", k=chance.randint(0, 9)))
        old = head + middle
        span = at(old, len(head) + first), at(old, len(head) + last)
        editor.replace(path, *span, new.replace("\n", "\r\n"))
        middle = middle[:first] + new + middle[last:]
    text = head + middle + tail
    (fault,) = editor.all_checked(path)
    assert start_of(fault) == at(text, text.index("oops"))
    (found,) = editor.ask("definition", path, at(text, text.index("count =")))
    assert (found["uri"], start_of(found)) == (path.as_uri(), at(text, text.index("count;")))

    backwards = {"start": position(1, 1), "end": position(0, 0)}
    editor.change(path, [{"range": backwards, "text": ""}])
    editor.wait(lambda message: message.get("method") == "window/logMessage")


def test_an_ordinary_editor_gets_tokens_a_menu_and_a_file(start, tmp_path):
    refreshes = {"semanticTokens": {"refreshSupport": True}}
    editor = start(
        capabilities={"window": {"showDocument": {"support": True}}, "workspace": refreshes}
    )
    path = write_tree(tmp_path, TREE) / "scale.glsl"
    editor.open(path)
    assert editor.ask("textDocument/semanticTokens/full", path)["data"] == [14, 4, 24, 0, 0]
    assert editor.ask("hover", path, (3, 12))["contents"]["kind"] == "plaintext"
    assert "location" in editor.ask("documentSymbol", path)[0]
    menu = {action["title"]: action["command"] for action in editor.ask("codeAction", path)}
    editor.request("workspace/executeCommand", menu["Choose scale_half"])
    editor.wait(lambda message: message.get("method") == "workspace/semanticTokens/refresh")
    editor.request("workspace/executeCommand", menu["Show the expanded GLSL of scale_float"])
    (shown,) = [m["params"] for m in editor.log if m.get("method") == "window/showDocument"]
    file = Path(unquote(urlparse(shown["uri"]).path))
    assert "#define T float16_t" in file.read_text() and tmp_path not in file.parents
    assert editor.shut_down() == 0 and not file.parent.exists()


def test_a_request_can_be_cancelled(editor, tmp_path):
    # The optimiser would unroll this for minutes.
    loop = "[[unroll]] for (int i = 0; i < 99999; i++) x = sin(x);"
    text = "#version 450\n#extension GL_EXT_control_flow_attributes : require\n"
    text += f"layout(binding = 0) buffer B {{ float x; }};\nvoid main() {{ {loop} }}\n"
    path = write_tree(tmp_path, {"a.comp": text}) / "a.comp"
    editor.open(path)
    command = {"command": "spvgen.show", "arguments": [path.as_uri(), "spirv"]}
    request = editor.begin("workspace/executeCommand", command)
    assert editor.ask("hover", path, (3, text.split("\n")[3].index("sin")))
    editor.notify("$/cancelRequest", {"id": request})
    assert editor.reply_to(request)["error"]["code"] == -32800
