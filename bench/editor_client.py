"""A scripted editor, which the benchmark and the tests of `spvgen lsp` share."""

import json
import queue
import subprocess
import threading
import time
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

Json = Any
TIMEOUT_SECONDS = 600
CAPABILITIES: Json = {
    "experimental": {"spvgen": True},
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {"relatedInformation": True},
    },
}


def position(line: int, character: int) -> Json:
    return {"line": line, "character": character}


class Editor:
    """Starts the server. With `capabilities` None, it leaves the first request to the caller."""

    def __init__(self, command: Sequence[str], capabilities: Json = CAPABILITIES, **options: Any):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        self.inbox: "queue.Queue[Json]" = queue.Queue()
        self.log: list[Json] = []
        self.diagnostics: dict[str, Json] = {}
        self.versions: dict[str, int] = {}
        self.last_id = 0
        self.reader = threading.Thread(target=self.read_frames, daemon=True)
        self.reader.start()
        if capabilities is not None:
            self.server = self.request("initialize", {"capabilities": capabilities})
            self.notify("initialized", {})

    def read_frames(self) -> None:
        """Anything but well-formed frames ends the stream."""
        output = self.process.stdout
        assert output
        while header := output.readline():
            if not header.startswith(b"Content-Length: ") or output.readline() != b"\r\n":
                self.inbox.put({"stray": header})
                break
            body = output.read(int(header.split()[1]))
            arrived = time.perf_counter()
            self.inbox.put({**json.loads(body), "arrived": arrived})
        self.inbox.put(None)

    def write(self, data: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method: str, parameters: Json) -> None:
        self.send({"method": method, "params": parameters})

    def wait(self, is_awaited: Callable[[Json], bool]) -> Json:
        while True:
            message = self.inbox.get(timeout=TIMEOUT_SECONDS)
            assert message and "stray" not in message, f"the server's output ended: {message}"
            self.log.append(message)
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            elif "method" in message and "id" in message:
                self.send({"id": message["id"], "result": None})
            if is_awaited(message):
                return message

    def begin(self, method: str, parameters: Json) -> int:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": parameters})
        return self.last_id

    def reply_to(self, request: Json) -> Json:
        return self.wait(lambda m: "method" not in m and m["id"] == request)

    def request(self, method: str, parameters: Json) -> Json:
        reply = self.reply_to(self.begin(method, parameters))
        assert "error" not in reply, reply
        return reply["result"]

    def ask(self, method: str, path: Path, at: Optional[tuple[int, int]] = None) -> Json:
        parameters: Json = {"textDocument": {"uri": path.as_uri()}}
        if at:
            parameters.update(position=position(*at), context={"includeDeclaration": True})
        return self.request(method if "/" in method else f"textDocument/{method}", parameters)

    def command(self, name: str, path: Path, word: str) -> Json:
        parameters = {"command": f"spvgen.{name}", "arguments": [path.as_uri(), word]}
        return self.request("workspace/executeCommand", parameters)

    def open(self, path: Path, text: Optional[str] = None) -> None:
        text = path.read_bytes().decode(errors="replace") if text is None else text
        uri = path.as_uri()
        self.versions[uri] = 1
        document = {"uri": uri, "languageId": "glsl", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def close(self, path: Path) -> None:
        self.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def change(self, path: Path, changes: Json) -> None:
        uri = path.as_uri()
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def replace(self, path: Path, start: tuple[int, int], end: tuple[int, int], text: str) -> None:
        span = {"start": position(*start), "end": position(*end)}
        self.change(path, [{"range": span, "text": text}])

    def chosen_checked(self, path: Path) -> Json:
        """Waits for the first diagnostics of the document's present version."""
        uri = path.as_uri()
        return self.wait(
            lambda m: m.get("method") == "textDocument/publishDiagnostics"
            and (m["params"]["uri"], m["params"].get("version")) == (uri, self.versions[uri])
        )

    def all_checked(self, path: Path) -> Json:
        """Waits for the check of all variants that follows the document's last change."""
        self.chosen_checked(path)
        self.wait(lambda m: bool(m.get("params") == {"variants": "all"}))
        return self.diagnostics[path.as_uri()]

    def end(self) -> int:
        """Closes the server's input, and gives its status."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.close()
        status = self.process.wait(TIMEOUT_SECONDS)
        self.reader.join()
        self.process.stdout.close()
        return status

    def shut_down(self) -> int:
        self.request("shutdown", None)
        self.notify("exit", None)
        return self.end()
