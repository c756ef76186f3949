"""Times the quantised linear kernels beside PyTorch's _weight_int4pack_mm, on one GPU in one run.

Both sides have 16-bit activations and groups of 128, and are timed alike. A thousand calls are
recorded once, as a CUDA graph or a command buffer, and each reads the next of enough copies of the
weights to fill 512 MiB, so none finds them in the cache. The time is the wall clock over a replay.
The GPU's timestamps around each call are a second opinion.
"""

import argparse
import statistics
import time
from typing import Callable

from versus_pytorch import Times, time_peer, time_program, torch, wall_seconds

# linear.c has the same numbers.
GROUP_SIZE = 128
ROTATED_BYTES = 512 << 20
CALLS = 1000
ROUNDS = 5
WARM_UP_SECONDS = 0.2

ONE_ROW = [
    "linear_int4_fast_half",
    "linear_int4_half",
    "linear_int4_a8_dot_half",
    "linear_int4_a8_half",
    "linear_int8_half",
]
MANY_ROWS = [
    "linear_int4_cooperative_half",
    "linear_int4_a8_rows_dot_half",
    "linear_int4_rows_half",
    "linear_int4_a8_rows_half",
    "linear_int8_cooperative_half",
]
# Each m, n and k with the workgroup size that `spvgen bench --sweep` found; 0 is the shader's own.
SIZES = {(1, 28672, 8192): 0, (1, 8192, 2048): 32, (1, 2048, 8192): 128, (128, 8192, 2048): 0}


def pytorch_linear(m: int, n: int, k: int) -> Callable[[int], object]:
    """Gives a function that makes the call with that number."""
    levels = torch.randint(0, 256, (n, k // 2), dtype=torch.uint8, device="cuda")
    packed = torch._convert_weight_to_int4pack(levels, 8)
    scales = torch.rand(k // GROUP_SIZE, n, 2, dtype=torch.bfloat16, device="cuda")
    copies = [(packed.clone(), scales.clone()) for _ in range(ROTATED_BYTES // (n * k // 2) + 1)]
    x = torch.rand(m, k, dtype=torch.bfloat16, device="cuda") * 4 - 2

    def call(index: int) -> object:
        weights, scales_and_zeros = copies[index % len(copies)]
        return torch._weight_int4pack_mm(x, weights, GROUP_SIZE, scales_and_zeros)

    return call


def record(call: Callable[[int], object]) -> Callable[[], object]:
    call(0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for index in range(CALLS):
            call(index)
    return lambda: graph.replay()


def time_pytorch(call: Callable[[int], object]) -> Times:
    replay = record(call)
    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        wall_seconds(replay, 1)
    in_a_row = statistics.median(wall_seconds(replay, 1) for _ in range(ROUNDS)) / CALLS
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(200)]
    for _ in range(4):
        replay()  # keeps the GPU busy while the calls below are queued, so it never waits for one
    for index, (start, end) in enumerate(events):
        start.record()
        call(index)
        end.record()
    torch.cuda.synchronize()
    each = statistics.median(start.elapsed_time(end) for start, end in events)
    return Times(each * 1e3, in_a_row * 1e6)


def copy_bandwidth() -> float:
    """In bytes per microsecond, counting those read and those written."""
    source = torch.rand(ROTATED_BYTES // 4, device="cuda")
    target = torch.empty_like(source)
    return 2 * ROTATED_BYTES / time_peer(lambda: target.copy_(source)).in_a_row


def bytes_moved(name: str, m: int, n: int, k: int) -> int:
    return n * k // (2 if "int4" in name else 1) + 2 * (n * k // GROUP_SIZE + m * k + m * n)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of spvgen_bench_linear")
    program = parser.parse_args().program
    print(f"CUDA: {torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    bandwidth = copy_bandwidth()
    print(f"Copy bandwidth: {bandwidth / 1e3:.0f} GB/s")
    peer = {size: time_pytorch(pytorch_linear(*size)) for size in SIZES}
    cases = {
        ",".join(map(str, [name, *size, SIZES[size]])): (name, size)
        for size in SIZES
        for name in (ONE_ROW if size[0] == 1 else MANY_ROWS)
    }
    ours = time_program([program, *cases])
    print(f"\n{'':48} {'wall clock, us':^24} {'timestamps, us':^24}")
    print(f"{'':48}" + f" {'spvgen':>8} {'PyTorch':>8} {'ratio':>6}" * 2 + " of copy")
    for case, times in ours.items():
        name, size = cases[case]
        row = f"{case:48}"
        for mine, theirs in (times.in_a_row, peer[size].in_a_row), (times.each, peer[size].each):
            row += f" {mine:8.1f} {theirs:8.1f} {theirs / mine:6.2f}"
        print(f"{row} {bytes_moved(name, *size) / times.in_a_row / bandwidth:7.0%}")


if __name__ == "__main__":
    main()
