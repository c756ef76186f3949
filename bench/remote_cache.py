"""Times fresh checkouts against a remote cache, through a relay that adds a round-trip time.

The server is any plain-HTTP one that takes PUT, on this machine. Credentials come from the
environment, as for spvgen.
"""

import argparse
import asyncio
import filecmp
import os
import shutil
import socket
import tempfile
import threading
import uuid
from asyncio import StreamReader, StreamWriter
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from timing import Cost, measure, median, show_time


class Relay:
    """Passes connections on to a server, with each direction delayed by half the round trip."""

    def __init__(self, host: str, port: int, round_trip: float) -> None:
        self.host, self.server_port, self.round_trip = host, port, round_trip
        self.counts: Counter[str] = Counter()
        self.loop = asyncio.new_event_loop()
        starting = asyncio.start_server(self.connect, "127.0.0.1", 0, backlog=512)
        self.port: int = self.loop.run_until_complete(starting).sockets[0].getsockname()[1]
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    async def connect(self, source: StreamReader, sink: StreamWriter) -> None:
        self.counts["connections"] += 1
        await asyncio.sleep(self.round_trip)  # TCP's handshake
        answers, requests = await asyncio.open_connection(self.host, self.server_port)
        await asyncio.gather(self.pump(source, requests, "up"), self.pump(answers, sink, "down"))

    async def pump(self, source: StreamReader, sink: StreamWriter, way: str) -> None:
        try:
            while data := await source.read(1 << 20):
                self.counts[way] += len(data)
                if data.startswith((b"GET /", b"PUT /")):
                    self.counts[data[:3].decode()] += 1
                self.loop.call_later(self.round_trip / 2, sink.write, data)
        except ConnectionError:
            pass
        self.loop.call_later(self.round_trip / 2, sink.close)

    def take_counts(self) -> str:
        counts, self.counts = self.counts, Counter()
        return (
            f"{counts['GET']} GET, {counts['PUT']} PUT, {counts['connections']} connections, "
            f"{counts['down'] / 1e6:.1f} MB down, {counts['up'] / 1e6:.1f} MB up"
        )


class Checkouts:
    def __init__(self, spvgen: str, tree: Path, flags: list[str], work: Path) -> None:
        self.spvgen, self.tree, self.flags, self.work = spvgen, tree, flags, work
        self.first_output: Path | None = None

    def build(self, url: str) -> Cost:
        """Builds a copy of the tree in a new place, and compares its files with the first's."""
        place = Path(tempfile.mkdtemp(dir=self.work))
        shutil.copytree(self.tree, place / "tree")
        os.chdir(place)
        command = [self.spvgen, "build", "tree", "-o", "out", "--cache", "cache", *self.flags]
        cost = measure(command + (["--remote-cache", url] if url else []))
        self.first_output = self.first_output or place / "out"
        names = [path.name for path in self.first_output.iterdir() if path.is_file()]
        if filecmp.cmpfiles(self.first_output, place / "out", names, shallow=False)[0] != names:
            raise SystemExit("the outputs differ")
        return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spvgen", required=True, type=Path)
    parser.add_argument("--server", required=True, action="append", help="a URL; may be repeated")
    parser.add_argument("--round-trip-ms", type=float, default=20)
    parser.add_argument("--runs", type=int, default=3, help="of the checkout that finds everything")
    parser.add_argument("--faults", action="store_true", help="also a dead and a stalled server")
    parser.add_argument("tree", type=Path)
    parser.add_argument("flags", nargs="*", help="for spvgen build, after --")
    options = parser.parse_args()
    for name in "SPVGEN_CACHE_DIR", "SPVGEN_REMOTE_CACHE":
        os.environ.pop(name, None)

    with tempfile.TemporaryDirectory() as work:
        program, tree = str(options.spvgen.resolve()), options.tree.resolve()
        checkouts = Checkouts(program, tree, options.flags, Path(work))
        cold = checkouts.build("")

        def report(name: str, cost: Cost, traffic: str = "") -> None:
            times = f"{show_time(cost.seconds):>9} {show_time(cost.cpu_seconds):>9} CPU"
            print(f"{name:32} {times} {cold.seconds / cost.seconds:6.2f}x  {traffic}", flush=True)

        report("no remote cache", cold)
        for server in map(urlsplit, options.server):
            relay = Relay(str(server.hostname), server.port or 80, options.round_trip_ms / 1000)
            url = f"http://127.0.0.1:{relay.port}{server.path.rstrip('/')}/{uuid.uuid4()}"
            report(f"filling {server.netloc}", checkouts.build(url), relay.take_counts())
            costs = []
            for _ in range(options.runs):
                costs.append(checkouts.build(url))
                traffic = relay.take_counts()
            report(f"fetching from {server.netloc}", median(costs), traffic)
        if options.faults:
            with socket.socket() as silent:
                silent.bind(("127.0.0.1", 0))
                url = f"http://127.0.0.1:{silent.getsockname()[1]}"
                report("a dead server", checkouts.build(url))
                silent.listen()
                report("a server that stalls", checkouts.build(url))


if __name__ == "__main__":
    main()
