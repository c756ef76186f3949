"""What other people's servers and libraries do. None of it may cost an entry or a warning."""

import collections
import gzip
import os
import posixpath
import shutil
import ssl
import subprocess

import pytest
from servers import SmallServer, make_certificate
from shaders import needs_shaderc

pytestmark = needs_shaderc


def expect_sharing(checkouts, url, **settings):
    for counts in (3, 0, 0), (0, 0, 3):
        result = checkouts.build(url, "-O0", **settings)
        assert result.counts == counts and "warning" not in result.stderr


@pytest.mark.parametrize("status", [429, 500, 503, None])
def test_passing_trouble_is_retried(checkouts, server, status):
    tries = collections.Counter()

    def fail_twice(request):
        tries[request.command, request.key] += 1
        if tries[request.command, request.key] % 3 == 0:
            request.serve_well()
        elif status:
            request.answer(status, b"<Error><Code>SlowDown</Code></Error>")
        else:
            request.close_connection = True

    server.faults = {"GET": fail_twice, "PUT": fail_twice}
    expect_sharing(checkouts, server.url)


class LeavingServer(SmallServer):
    """Speaks HTTPS. Its first connections offer HTTP/2, take a request, say GOAWAY and close."""

    def __init__(self, directory):
        make_certificate(directory)
        self.directory, self.farewells_left = directory, 2
        super().__init__()
        self.url = self.url.replace("http:", "https:")

    def finish_request(self, connection, address):
        leaves = self.farewells_left > 0
        self.farewells_left -= leaves
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.directory / "certificate.pem", self.directory / "key.pem")
        context.set_alpn_protocols(["h2" if leaves else "http/1.1"])
        with context.wrap_socket(connection, server_side=True) as secure:
            self.leave(secure) if leaves else super().finish_request(secure, address)

    def leave(self, connection):
        headers, settings, goaway = 1, 4, 7  # the types of frame in RFC 9113

        def send(kind, payload=b""):
            connection.sendall(len(payload).to_bytes(3, "big") + bytes([kind, *[0] * 5]) + payload)

        send(settings)
        with connection.makefile("rb") as frames:
            frames.read(24)  # the client's preface
            while (frame := frames.read(9))[3] != headers:
                frames.read(int.from_bytes(frame[:3], "big"))
        # It counts the request as taken, so libcurl does not send it again by itself.
        send(goaway, frame[5:9] + bytes(4))


def test_goaway(checkouts, tmp_path):
    with LeavingServer(tmp_path) as server:
        expect_sharing(checkouts, server.url, CURL_CA_BUNDLE=str(tmp_path / "certificate.pem"))
        assert server.farewells_left == 0


def test_303_after_a_put_means_done(checkouts, server):
    def store(request):
        server.entries[request.key] = request.body
        request.answer(303, Location=request.path)

    server.faults = {"PUT": store}
    expect_sharing(checkouts, server.url)
    assert server.take_methods().count("PUT") == 3


def test_an_encoding_that_was_not_asked_for(checkouts, server):
    def compress(request):
        if request.key not in server.entries:
            return request.answer(404)
        request.answer(200, gzip.compress(server.entries[request.key]), Content_Encoding="gzip")

    server.faults = {"GET": compress}
    expect_sharing(checkouts, server.url)
    assert {headers["Accept-Encoding"] for _, _, headers in server.log} == {"identity"}


def test_azure_with_a_shared_access_signature(checkouts, server):
    query = "?sv=2022-11-02&sr=c&sp=rcw&sig=a%2Bb%3D"

    def put_blob(request):
        is_right = request.headers["x-ms-blob-type"] == "BlockBlob" and request.path.endswith(query)
        request.serve_well() if is_right else request.answer(400)

    server.faults = {"PUT": put_blob}
    expect_sharing(checkouts, server.url + query)


@pytest.mark.parametrize("lacking", [409, 404])
def test_webdav_folders_are_made(checkouts, server, lacking):
    folders = {"/", "/cache"}

    def make(request):
        path = request.key.rstrip("/")
        if path in folders:
            request.answer(405)
        elif posixpath.dirname(path) not in folders:
            request.answer(lacking)
        elif request.command == "MKCOL":
            folders.add(path)
            request.answer(201)
        else:
            request.serve_well()

    server.faults = {"PUT": make, "MKCOL": make}
    expect_sharing(checkouts, server.url + "/team/app")
    assert folders == {"/", "/cache", "/cache/team", "/cache/team/app", "/cache/team/app/ac"}


@pytest.mark.skipif(not shutil.which("ldd"), reason="needs the GNU loader")
def test_a_libcurl_that_signs_wrongly_is_named_and_sends_nothing(checkouts, server, tmp_path):
    # The system's libcurl, under the version of Ubuntu 22.04's.
    source = """
        #include <curl/curl.h>
        curl_version_info_data *curl_version_info(CURLversion age) {
            static curl_version_info_data data = {.version_num = 0x075100};
            return &data;
        }"""
    real = "-l:libcurl-gnutls.so.4"  # git's; the usual name would lead back to this file
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-Wl,--no-as-needed", real]
    subprocess.run([*command, "-o", tmp_path / "libcurl.so.4"], input=source, text=True, check=True)
    old = {"LD_LIBRARY_PATH": f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}
    keys = {"AWS_ACCESS_KEY_ID": "identifier", "AWS_SECRET_ACCESS_KEY": "s3cret"}
    settings = {"SPVGEN_REMOTE_CACHE_S3_REGION": "eu-west-1", **keys}
    result = checkouts.build(server.url, **old, **settings)
    assert "too old to sign" in result.stderr and server.log == []
    assert "warning" not in checkouts.build(server.url, **old).stderr
