"""A Remote Execution API server on loopback: BuildBox, from PATH."""

import contextlib
import socket
import subprocess
import time


@contextlib.contextmanager
def buildbox(directory):
    """Yields the flags that send every action to it, with no way to run one locally."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    directory.mkdir(exist_ok=True)
    command = ["buildbox-casd", "--bind", f"127.0.0.1:{port}"]
    command += ["--buildbox-run", "buildbox-run-hosttools", directory / "store"]
    with open(directory / "log", "w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        assert server.poll() is None, (directory / "log").read_text()
        yield [
            f"--remote_executor=grpc://127.0.0.1:{port}",
            "--spawn_strategy=remote",
            "--noremote_local_fallback",
            "--jobs=2",
        ]
    finally:
        server.terminate()
        server.wait()
