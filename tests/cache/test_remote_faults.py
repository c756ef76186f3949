"""A bad server costs one warning, and never changes a build's result."""

import os
import shutil
import subprocess

import pytest
from remote_support import Checkouts
from servers import SmallServer, environment, reserved_port
from shaders import needs_shaderc, variants
from support import SPVGEN

pytestmark = needs_shaderc

COUNT = 40  # well above the number of requests that go out before the first answer
MANY = {"src/a.yaml": variants("a", range(COUNT))}


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """A build's files, and the entries that it uploads."""
    with SmallServer() as server:
        checkouts = Checkouts(tmp_path_factory.mktemp("good"))
        return checkouts.build(server.url, "-O0", files=MANY).files, server.entries


def build_despite(checkouts, url, good, message, **settings):
    result = checkouts.build(url, "-O0", "--explain", "-Werror", files=MANY, **settings)
    assert result.files == good[0]
    assert result.stderr.count("warning") == 1 and "[-Wremote-cache]" in result.stderr
    assert message in result.stderr
    return result


def entry_for(request):
    return request.server.entries[request.key]


def flip_a_bit(request):
    entry = entry_for(request)
    request.answer(200, entry[:-9] + bytes([entry[-9] ^ 1]) + entry[-8:])


def send_another_entry(request):
    entries = request.server.entries
    request.answer(200, next(entry for key, entry in entries.items() if key != request.key))


def cut_the_connection(request):
    request.send_response(200)
    request.send_header("Content-Length", len(entry_for(request)))
    request.end_headers()
    request.wfile.write(entry_for(request)[:100])
    request.close_connection = True


def send_without_end(request):
    request.send_response(200)
    request.end_headers()
    while not request.server.closing.is_set():
        request.wfile.write(bytes(1 << 20))


def stall(request):
    request.server.closing.wait()


FAULTS = {
    "bit": (flip_a_bit, "damaged entry"),
    "other entry": (send_another_entry, "damaged entry"),
    "empty": (lambda request: request.answer(200), "damaged entry"),
    "login page": (lambda request: request.answer(200, b"<html>" * 99), "damaged entry"),
    "403": (lambda request: request.answer(403), "status 403; check the credentials"),
    "503": (lambda request: request.answer(503), "status 503"),
    "cut": (cut_the_connection, "partial file"),
    "endless": (send_without_end, "larger than any entry"),
    "loop": (lambda request: request.answer(302, Location=request.path), "redirects too often"),
    "file": (lambda request: request.answer(302, Location="file:///dev/null"), "less secure"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_answer_is_a_miss(checkouts, server, good, name):
    fault, message = FAULTS[name]
    server.entries, server.faults = dict(good[1]), {"GET": fault}
    result = build_despite(checkouts, server.url, good, message)
    assert result.counts == (COUNT, 0, 0) and result.stdout.count("; remote cache: ") == COUNT
    if "damaged" not in message:  # damage shows only once a worker reads the answer
        assert len({path for _, path, _ in server.log}) <= 4


def test_a_damaged_entry_is_replaced(checkouts, server, good):
    server.entries = dict(good[1])
    server.entries[min(server.entries)] = b"damaged"
    build_despite(checkouts, server.url, good, "damaged entry")
    assert checkouts.build(server.url, "-O0", files=MANY).counts == (0, 0, COUNT)


@pytest.mark.parametrize("method", ["GET", "PUT"])
def test_a_stalled_server_is_not_waited_for(checkouts, server, good, method):
    server.faults = {method: stall}
    build_despite(checkouts, server.url, good, "in time", SPVGEN_REMOTE_CACHE_WAIT_MS="300")


def test_a_dead_server(checkouts, good):
    with reserved_port() as port:
        build_despite(checkouts, f"http://127.0.0.1:{port}", good, "connect")


@pytest.mark.parametrize(
    "status, advice",
    [(403, "may write"), (409, "is missing"), (413, "16 MiB"), (500, "500 ["), (507, "space")],
)
def test_refused_uploads_stop_but_hits_still_count(checkouts, server, good, status, advice):
    server.entries = dict(list(good[1].items())[::2])
    server.faults = {"PUT": lambda request: request.answer(status)}
    result = build_despite(checkouts, server.url, good, f"a PUT with status {status}")
    assert result.counts == (COUNT // 2, 0, COUNT // 2) and advice in result.stderr


def test_one_entry_that_always_fails_costs_only_itself(checkouts, server, good):
    def fail_the_first(request):
        request.answer(500) if request.path == server.log[0][1] else request.serve_well()

    server.entries, server.faults = dict(good[1]), {"GET": fail_the_first}
    assert build_despite(checkouts, server.url, good, "status 500").counts == (1, 0, COUNT - 1)


def test_a_long_retry_after_is_obeyed_by_not_coming_back(checkouts, server, good):
    server.faults = {"GET": lambda request: request.answer(429, Retry_After=60)}
    build_despite(checkouts, server.url, good, "status 429")
    assert len(server.log) == len({path for _, path, _ in server.log})


def test_uploads_do_not_wait_out_a_pause_past_the_usual_bound(checkouts, server, good):
    server.faults = {"PUT": lambda request: request.answer(503, Retry_After=5)}
    message = "did not recover in time: it answered a PUT with status 503"
    build_despite(checkouts, server.url, good, message, SPVGEN_REMOTE_CACHE_WAIT_MS="700")


@pytest.mark.skipif(not shutil.which("ldd"), reason="needs the GNU loader")
def test_libcurl_is_needed_only_with_a_url(checkouts, server, good, tmp_path):
    assert "curl" not in subprocess.check_output(["ldd", SPVGEN[-1]], text=True, env=environment())
    for name in "libcurl.so.4", "libcurl-gnutls.so.4":
        (tmp_path / name).write_text("not a library")
    hidden = {"LD_LIBRARY_PATH": f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    assert checkouts.build(None, **hidden).stderr == ""
    build_despite(checkouts, server.url, good, "libcurl is not installed", **hidden)
