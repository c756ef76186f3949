"""Runs templates through probe.c. SPVGEN_TEST_SCALE multiplies the number of random cases."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from support import BUILD_DIR

SCALE = int(os.environ.get("SPVGEN_TEST_SCALE", "1"))
SEED = int(os.environ.get("SPVGEN_TEST_SEED", "1"))


def parameters():
    """The variant that probe.c expands."""
    return {"N": 3, "DTYPE": "half", "SIZES": [2, 4]}


def probe_all(templates, *flags):
    """Returns for each template a dict with either "text" or "error"."""
    with tempfile.TemporaryDirectory() as directory:
        batch = Path(directory) / "batch"
        batch.write_bytes(b"".join(text.encode() + b"\0" for text in templates))
        command = [BUILD_DIR / "bin" / "template_probe", batch, *flags]
        run = subprocess.run(command, capture_output=True, timeout=600)
    assert run.returncode == 0 and not run.stderr, run.stderr.decode(errors="replace")
    results = [json.loads(line) for line in run.stdout.split(b"\n")[:-1]]
    assert len(results) == len(templates)
    return results


def probe(template, *flags):
    return probe_all([template], *flags)[0]


def expand(template, *flags):
    result = probe(template, *flags)
    assert "text" in result, result
    return result["text"]


def assert_agreement(templates, oracle, may_refuse=(), least_compared=0.5):
    """Checks that each template gives what `oracle` gives, and fails where that returns None.

    An error that contains one of `may_refuse` is accepted in place of a result.
    """
    faults = []
    compared = 0
    for template, result in zip(templates, probe_all(templates)):
        expected = oracle(template)
        if expected is None:
            agrees = "error" in result
        elif "error" in result:
            agrees = any(reason in result["error"] for reason in may_refuse)
        else:
            agrees = all(result[key] == expected[key] for key in expected)
            compared += 1
        if not agrees:
            faults.append((template, expected, result))
    faults.sort(key=lambda fault: len(fault[0]))
    report = "\n".join(f"{t!r}\n  expected {e}\n  got      {r}" for t, e, r in faults[:12])
    assert not faults, f"{len(faults)} of {len(templates)} differ:\n{report}"
    assert compared >= least_compared * len(templates), "too few cases gave a result"
