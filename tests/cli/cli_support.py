"""A small tree of shaders, and a pseudo-terminal, for the tests of the command line."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

from support import spvgen

PATIENCE = 60  # seconds; only a failing test waits this long

ADD_GLSL = """\
#version 450
#include "common.glslh"

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Data { ${buffer_scalar_type(DTYPE)} data[]; };
layout(push_constant) uniform Block { uint count; };
layout(constant_id = 3) const int offset = 7;

void main() {
  if (thread() < count) {
    data[thread()] += ${buffer_scalar_type(DTYPE)}(${STEP} + offset);
  }
}
"""
ADD_YAML = """\
add:
  parameter_names_with_default_values:
    STEP: 1
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: int32
  shader_variants:
    - NAME: add
    - NAME: add_two
      STEP: 2
"""
COMMON = "uint thread() {\n  return gl_GlobalInvocationID.x;\n}\n"
TREE = {"add.glsl": ADD_GLSL, "add.yaml": ADD_YAML, "common.glslh": COMMON}
NAMES = ["add_float", "add_int32", "add_two_float", "add_two_int32"]
EMPTY_SHADER = "#version 450\nvoid main() {}\n"


def commands():
    """The commands that --help lists."""
    section = spvgen("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", section, re.MULTILINE)


class Terminal:
    """A program whose three streams are a pseudo-terminal."""

    def __init__(self, command, columns=100, environment=None, **options):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
        inherited = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={**inherited, "TERM": "xterm", **(environment or {})},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **options,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def type(self, text):
        os.write(self.master, text.encode())

    def read(self, until=None):
        """Returns what is printed until a pattern matches, or else until the program ends."""
        output = b""
        deadline = time.monotonic() + PATIENCE
        while until is None or not re.search(until.encode(), output):
            ready, _, _ = select.select([self.master], [], [], max(0, deadline - time.monotonic()))
            assert ready, f"waited in vain for {until!r} after {output!r}"
            try:
                chunk = os.read(self.master, 65536)
            except OSError:  # how Linux says that the other side has closed
                chunk = b""
            if not chunk:
                assert until is None, f"ended before {until!r}, after {output!r}"
                break
            output += chunk
        return output.decode().replace("\r\n", "\n")
