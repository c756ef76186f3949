"""Times the project's kernels beside PyTorch's CUDA ones, on one GPU in one run.

Each side is timed twice: by the GPU's timestamps around each call, and by the wall clock over
many calls in a row. Rates count each input read once and each output written once.
"""

import argparse
import importlib
import statistics
import subprocess
import time
from dataclasses import dataclass
from typing import Any, Callable

# Imported by name, so that checking the types does not need PyTorch.
torch: Any = importlib.import_module("torch")

ROUNDS = 5
ROUND_SECONDS = 0.05
WARM_UP_SECONDS = 1.0
MOST_REPEATS = 200


@dataclass
class Case:
    name: str
    peer: Callable[[], object]
    moved: int = 0  # bytes
    operations: int = 0


@dataclass
class Times:
    """In microseconds."""

    each: float
    in_a_row: float


def make_cases(size: int) -> list[Case]:
    torch.backends.cuda.matmul.allow_tf32 = False
    a, b, out = (torch.rand(size, size, device="cuda") * 4 - 2 for _ in range(3))
    a16, b16, out16 = a.half(), b.half(), out.half()
    row = a[0].clone()
    matrix = size * size * 4
    product = 2 * size**3

    def half_product() -> object:
        return torch.mm(a16, b16, out=out16)

    return [
        Case("copy", lambda: out.copy_(a), 2 * matrix),
        Case("add_float", lambda: torch.add(a, b, out=out), 3 * matrix),
        Case("row_sum_float", lambda: a.sum(dim=1), matrix),
        Case("softmax_float", lambda: a.softmax(dim=1), 2 * matrix),
        Case("rms_norm_float", lambda: torch.rms_norm(a, (size,), row, 1e-6), 2 * matrix),
        Case("matmul_float", lambda: torch.mm(a, b, out=out), operations=product),
        Case("matmul_large_float", lambda: torch.mm(a, b, out=out), operations=product),
        Case("matmul_large_half", half_product, operations=product),
        Case("matmul_cooperative_half", half_product, operations=product),
        Case("matmul_cooperative_large_half", half_product, operations=product),
    ]


def wall_seconds(call: Callable[[], object], repeats: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def time_peer(call: Callable[[], object]) -> Times:
    wall_seconds(call, 1)
    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        wall_seconds(call, 1)
    repeats = min(int(ROUND_SECONDS / wall_seconds(call, 1)) + 1, MOST_REPEATS)
    wall_seconds(call, repeats)
    in_a_row = statistics.median(wall_seconds(call, repeats) for _ in range(ROUNDS))
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(2 * repeats)]
    for start, end in events:
        start.record()
        call()
        end.record()
    torch.cuda.synchronize()
    each = statistics.median(start.elapsed_time(end) for start, end in events)
    return Times(each * 1e3, in_a_row * 1e6)


def time_program(command: list[str]) -> dict[str, Times]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    device, *lines = output.splitlines()
    print(f"Vulkan: {device.removeprefix('# ')}")
    rows = (line.split("\t") for line in lines)
    return {name: Times(float(each), float(in_a_row)) for name, each, in_a_row in rows}


def print_table(cases: list[Case], ours: dict[str, float], peer: dict[str, float]) -> None:
    ceiling = cases[0].moved / min(ours["copy"], peer["copy"])
    print(f"{'':30} {'spvgen':>9} {'PyTorch':>9} {'':8} {'ratio':>6} {'of copy':>8}")
    for case in cases:
        if case.name not in ours:
            continue
        work = case.moved / 1e3 or case.operations / 1e6
        unit = "GB/s" if case.moved else "TFLOP/s"
        share = f"{case.moved / ours[case.name] / ceiling:.0%}" if case.moved else ""
        print(
            f"{case.name:30} {work / ours[case.name]:9.1f} {work / peer[case.name]:9.1f} {unit:8}"
            f" {peer[case.name] / ours[case.name]:6.3f} {share:>8}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of spvgen_bench_kernels")
    parser.add_argument("--size", type=int, default=8192)
    arguments = parser.parse_args()
    cases = make_cases(arguments.size)
    print(f"CUDA: {torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    peer = {case.name: time_peer(case.peer) for case in cases}
    ours = time_program([arguments.program, str(arguments.size), *peer])
    for method, title in [("each", "GPU timestamps"), ("in_a_row", "Wall clock, back to back")]:
        print(f"\n{title}")
        print_table(
            cases,
            {name: getattr(times, method) for name, times in ours.items()},
            {name: getattr(times, method) for name, times in peer.items()},
        )


if __name__ == "__main__":
    main()
