"""The remote cache when all goes well: what is shared, what is asked, and with which secrets."""

import base64
import hashlib
import hmac
import re

import pytest
from remote_support import FILES
from servers import NGINX, SmallServer, environment, nginx
from shaders import INVALID_SPIRV, needs_shaderc, shader, variants, write_script
from support import GLSLC, spvgen, write_tree

# (compiled, local hits, remote hits)
COMPILED, FETCHED = (3, 0, 0), (0, 0, 3)


@pytest.fixture(scope="module")
def real_server(tmp_path_factory):
    if not NGINX:
        pytest.skip("nginx is not installed")
    directory = tmp_path_factory.mktemp("nginx")
    with nginx(directory) as (plain, secure):
        yield plain, secure, str(directory / "certificate.pem")


def test_a_fresh_checkout_compiles_nothing(checkouts, real_server):
    first = checkouts.build(real_server[0] + "/open/")
    second = checkouts.build(None, SPVGEN_REMOTE_CACHE=real_server[0] + "/open")
    assert (first.counts, second.counts) == (COMPILED, FETCHED)
    assert first.files == second.files and "warning" not in first.stderr + second.stderr


@pytest.mark.parametrize("compiler", [[], ["--use-glslc", "--glslc", GLSLC]])
def test_only_builds_that_name_a_server_take_what_it_sent(checkouts, server, compiler):
    checkouts.build(server.url, *compiler)
    assert checkouts.build(server.url, *compiler).counts == FETCHED
    assert checkouts.rebuild(server.url, "--name", "other", *compiler).counts == (0, 3, 0)
    result = checkouts.rebuild(None, "--name", "other", *compiler)
    assert "3 compiled" in result.stdout + result.stderr


@needs_shaderc
@pytest.mark.parametrize("tool", [["glslc", "-O"], ["glslang", "-V"]])
def test_the_stand_ins_for_compilers_share_through_the_server(tmp_path, server, tool):
    text = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
    files = {"a.comp": text + '#include "m.h"\nvoid main() {}\n', "m.h": FILES["src/m.h"]}
    for checkout in ("one", "two"):
        root = write_tree(tmp_path / checkout, files)
        settings = environment(SPVGEN_REMOTE_CACHE=server.url, SPVGEN_CACHE_DIR=str(root / "cache"))
        spvgen(*tool, root / "a.comp", "-o", root / "a.spv", env=settings)
    assert (tmp_path / "one/a.spv").read_bytes() == (tmp_path / "two/a.spv").read_bytes()
    assert server.take_methods() == ["GET", "GET", "PUT"]


def test_certificates_are_verified(checkouts, real_server):
    _, secure, certificate = real_server
    assert "certificate" in checkouts.build(secure + "/tls").stderr
    for counts in COMPILED, FETCHED:
        assert checkouts.build(secure + "/tls", SSL_CERT_FILE=certificate).counts == counts
    errors = checkouts.build(secure + "/downgrade", CURL_CA_BUNDLE=certificate).stderr
    assert "redirects to a less secure protocol" in errors


def test_a_password_from_netrc_or_the_url(checkouts, real_server, tmp_path):
    url = real_server[0] + "/password"
    assert "status 401" in checkouts.build(url).stderr
    write_tree(tmp_path, {"netrc": "machine 127.0.0.1 login builder password s3cret\n"})
    assert "warning" not in checkouts.build(url, NETRC=str(tmp_path / "netrc")).stderr
    assert checkouts.build(url.replace("//", "//builder:s3cret@")).counts == FETCHED


def test_one_request_for_each_variant_that_the_local_cache_lacks(checkouts, server):
    checkouts.build(server.url)
    assert server.take_methods() == ["GET"] * 3 + ["PUT"] * 3
    checkouts.build(server.url)
    assert server.take_methods() == ["GET"] * 3
    write_tree(checkouts.place, {"src/a.yaml": variants("a", range(4))})
    result = checkouts.rebuild(server.url, "--explain")
    assert result.counts == (1, 3, 0) and server.take_methods() == ["GET", "PUT"]
    assert re.search(r"^a_3: compiled.*: it is new; remote cache: it has no such", result.stdout)


def test_read_only_force_and_no_cache(checkouts, server):
    checkouts.build(server.url, "--remote-read-only")
    checkouts.build(server.url, SPVGEN_REMOTE_READ_ONLY="1")
    assert server.take_methods() == ["GET"] * 6
    checkouts.rebuild(server.url, "--force")
    assert server.take_methods() == ["PUT"] * 3
    checkouts.rebuild(None, "--no-cache", SPVGEN_REMOTE_CACHE=server.url)
    assert server.take_methods() == []
    assert checkouts.rebuild(server.url, "--no-cache").counts == FETCHED


def test_entries_have_the_documented_form(checkouts, server):
    def digest(data):
        return hashlib.blake2b(data, digest_size=32).digest()

    checkouts.build(server.url)
    assert len(server.entries) == 3
    for path, entry in server.entries.items():
        key = bytes.fromhex(re.fullmatch("/cache/ac/([0-9a-f]{64})", path)[1])
        assert entry[:40] == b"spvgen1\n" + digest(key + digest(entry[40:]))


@needs_shaderc
def test_whatever_can_change_a_module_changes_its_key(checkouts, server):
    files = {"src/b.comp": shader("X", "#include <x.h>"), "x/x.h": "const int X = 1 Y;\n"}
    usual = ["-I", "x", "-D", "Y=+1"]
    checkouts.build(server.url, *usual, files=files)
    changes = [
        ([], {"src/m.h": "const int M = 5;\n"}, 3),
        ([], {"src/a.yaml": variants("a", range(3), "VK_VERSION: '1.2'")}, 3),
        (["-I", "shadow"], {"shadow/x.h": "const int X = 7;\n"}, 1),
        (["-Os"], {}, 4),
        (["-g"], {}, 4),
        (["--use-glslc", "--glslc", GLSLC], {}, 4),
    ]
    for flags, edits, compiled in changes:
        result = checkouts.build(server.url, *flags, *usual, files={**files, **edits})
        assert result.counts == (compiled, 0, 4 - compiled), (flags, edits)
    assert checkouts.build(server.url, "-I", "x", "-D", "Y=+2", files=files).counts == (1, 0, 3)


@needs_shaderc
def test_an_include_that_only_the_preprocessor_can_see_is_not_shared(checkouts, server):
    files = {"src/b.comp": shader("X", "/*", '*/ #include "x.h"')}
    modules = set()
    for value in "12":
        result = checkouts.build(server.url, files={**files, "src/x.h": f"#define X {value}\n"})
        modules.add(result.files["b.spv"])
    assert result.counts == (1, 0, 3) and len(modules) == 2


@needs_shaderc
def test_a_hit_brings_its_warnings_verdict_and_dependencies(checkouts, server):
    files = {
        "src/b.comp": shader("X", "#extension GL_EXT_imaginary : enable", "#include <x.h>"),
        "src/c.comp": INVALID_SPIRV,
        "x/x.h": "const int X = 1;\n",
    }
    flags = ["-I", "x", "--depfile", "deps"]
    first = checkouts.build(server.url, *flags, "-Wno-error=invalid-spirv", files=files)
    second = checkouts.build(server.url, *flags, "-Wno-error=invalid-spirv", files=files)
    assert second.counts == (0, 0, 5) and second.stderr == first.stderr
    assert "src/b.comp:2" in second.stderr and "x/x.h" in (checkouts.place / "deps").read_text()
    assert "not valid" in checkouts.build(server.url, *flags, files=files, status=1).stderr


@needs_shaderc
def test_what_another_compiler_made_or_none_could_is_shared_too(checkouts, server, tmp_path):
    knows_it = "for a; do case $a in *.glsl) sed -i /imaginary/d $a;; esac; done"
    newer = write_script(tmp_path / "glslc", f"{knows_it}\nexec '{GLSLC}' \"$@\"")
    files = {"src/b.glsl": shader(2, "#extension GL_EXT_imaginary : require")}
    first = checkouts.build(server.url, "--glslc", newer, files=files)
    second = checkouts.build(server.url, "--glslc", newer, files=files)
    assert second.counts == (0, 0, 4) and second.files == first.files
    assert "b.spv" not in checkouts.build(server.url, "--optional", "b", files=files).files
    write_script(newer, f"{knows_it}\nexec '{GLSLC}' -DOTHER \"$@\"")
    assert checkouts.build(server.url, "--glslc", newer, files=files).counts == (1, 0, 3)


def test_check_uses_it_too(server, tmp_path):
    write_tree(tmp_path, FILES)
    for methods in ["GET"] * 3 + ["PUT"] * 3, ["GET"] * 3:
        flags = ["--remote-cache", server.url, "--no-cache"]
        spvgen("check", "src", *flags, cwd=tmp_path, env=environment())
        assert server.take_methods() == methods


S3 = {
    "SPVGEN_REMOTE_CACHE_S3_REGION": "eu-west-1",
    "AWS_ACCESS_KEY_ID": "identifier",
    "AWS_SECRET_ACCESS_KEY": "s3cret/+",
    "AWS_SESSION_TOKEN": "s3cret-session",
}


def signature_version_4(method, path, headers):
    """The Authorization header that the request should have."""
    headers = {name.lower(): value for name, value in headers.items()}
    names = re.search("SignedHeaders=([^,]*)", headers["authorization"])[1]
    assert {"host", "x-amz-date", "x-amz-security-token"} <= set(names.split(";"))
    lines = "".join(f"{name}:{headers[name]}\n" for name in names.split(";"))
    request = "\n".join([method, path, "", lines, names, headers["x-amz-content-sha256"]])
    scope = [headers["x-amz-date"][:8], "eu-west-1", "s3", "aws4_request"]
    text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], "/".join(scope)]
    key = b"AWS4" + S3["AWS_SECRET_ACCESS_KEY"].encode()
    for part in [*scope, "\n".join([*text, hashlib.sha256(request.encode()).hexdigest()])]:
        key = hmac.digest(key, part.encode(), "sha256")
    credential = f"Credential=identifier/{'/'.join(scope)}"
    return f"AWS4-HMAC-SHA256 {credential}, SignedHeaders={names}, Signature={key.hex()}"


def test_requests_to_s3_are_signed(checkouts, server):
    checkouts.build(server.url, **S3)
    assert len(server.log) == 6
    for method, path, headers in server.log:
        assert headers["Authorization"] == signature_version_4(method, path, headers)
        assert "Expect" not in headers


BASIC = "Basic " + base64.b64encode(b"builder:s3cret").decode()


@pytest.mark.parametrize(
    "user, settings, authorization",
    [
        ("", {"SPVGEN_REMOTE_CACHE_TOKEN": "s3cret\r\n"}, "Bearer s3cret"),
        ("", {"NETRC": "netrc"}, BASIC),
        ("builder:s3cret@", {}, BASIC),
        ("", S3, "AWS4-HMAC-SHA256 "),
    ],
    ids=["token", "netrc", "url", "s3"],
)
def test_secrets_go_only_to_the_server(checkouts, server, user, settings, authorization):
    def redirect(request):
        here = not request.path.startswith("/moved")
        target = f"{server.server_port}/moved" if here else other.server_port
        request.answer(307, Location=f"http://127.0.0.1:{target}{request.key}")

    url = server.url.replace("//", "//" + user) + "?signature=s3cret"
    files = {"netrc": "default login builder password s3cret\n"}
    flags = ["--explain", "--stats", "--trace", "out/trace", "--depfile", "out/deps"]
    with SmallServer() as other:
        server.faults = {"GET": redirect, "PUT": redirect}
        assert checkouts.build(url, files=files, **settings).counts == COMPILED
        assert len(other.entries) == 3 and len(server.log) == 12
        assert all(h["Authorization"].startswith(authorization) for _, _, h in server.log)
        assert sum(path.endswith("?signature=s3cret") for _, path, _ in server.log) == 6
        assert "s3cret" not in str(other.log) and "Authorization" not in str(other.log)

    server.faults = {"GET": lambda request: request.answer(403, b"s3cret")}
    result = checkouts.build(url, *flags, files=files, **settings)
    assert server.url in result.stderr and "s3cret" not in result.stdout + result.stderr
    written = (path for path in (checkouts.place / "out").rglob("*") if path.is_file())
    assert not any(b"s3cret" in path.read_bytes() for path in written)


@pytest.mark.parametrize(
    "url, settings, message",
    [
        ("file:///s3cret", {}, "must start with http:// or https://"),
        ("http://builder:s3cret/2@127.0.0.1", {}, "must be percent-encoded"),
        (None, {"SPVGEN_REMOTE_CACHE_TOKEN": "s3cret\nX-Other: 1"}, "a control character"),
        (None, {"SPVGEN_REMOTE_CACHE_WAIT_MS": "soon"}, "must be a number"),
    ],
)
def test_bad_settings_are_errors_that_do_not_repeat_them(checkouts, server, url, settings, message):
    errors = checkouts.build(url or server.url, status=1, **settings).stderr
    assert message in errors and "s3cret" not in errors and server.log == []
