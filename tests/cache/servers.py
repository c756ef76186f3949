"""HTTP servers on loopback: real nginx, and a small one that misbehaves on request."""

import contextlib
import os
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")


def environment(**settings):
    """Keeps the developer's proxies and credentials out of a run."""
    theirs = ("SPVGEN_REMOTE", "AWS_", "CURL_CA", "SSL_CERT")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(theirs) and not name.lower().endswith("_proxy")
    }
    # Patience enough that a busy machine does not turn hits into compiles.
    return {**kept, "NETRC": os.devnull, "SPVGEN_REMOTE_CACHE_WAIT_MS": "30000", **settings}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def serve(self):
        server = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.key = self.path.partition("?")[0]
        server.log.append((self.command, self.path, dict(self.headers)))
        server.faults.get(self.command, Handler.serve_well)(self)

    def serve_well(self):
        server = self.server
        if self.command == "MKCOL":
            self.answer(501)
        elif self.command == "PUT":
            server.entries[self.key] = self.body
            self.answer(201)
        elif self.key in server.entries:
            self.answer(200, server.entries[self.key])
        else:
            self.answer(404, b"no such entry")

    do_GET = do_PUT = do_MKCOL = serve

    def log_message(self, *_):
        pass


class SmallServer(ThreadingHTTPServer):
    """Stores what is PUT. `faults` maps a method to a function that answers in its place."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/cache"
        self.entries, self.faults, self.log = {}, {}, []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # a client that gives up closes its connection

    def take_methods(self):
        methods, self.log = sorted(method for method, _, _ in self.log), []
        return methods


@contextlib.contextmanager
def reserved_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


NGINX_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {{
    listen 127.0.0.1:{plain};
    listen 127.0.0.1:{secure} ssl http2;
    ssl_certificate certificate.pem;
    ssl_certificate_key key.pem;
    root entries;
    dav_methods PUT;
    create_full_put_path on;
    client_max_body_size 16m;
    location /password/ {{ auth_basic spvgen; auth_basic_user_file users; }}
    location /downgrade/ {{ return 307 http://127.0.0.1:{plain}/open/; }}
  }}
}}
"""


def make_certificate(directory):
    """Writes certificate.pem and key.pem."""
    certificate = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    command = ["openssl", *certificate.split(), *names.split()]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


@contextlib.contextmanager
def nginx(directory):
    """Gives the plain and the secure URL. directory/certificate.pem vouches for the second."""
    make_certificate(directory)
    (directory / "users").write_text("builder:{PLAIN}s3cret\n")
    with reserved_port() as plain, reserved_port() as secure:
        configuration = NGINX_CONFIGURATION.format(plain=plain, secure=secure)
        (directory / "nginx.conf").write_text(configuration)
        with subprocess.Popen([NGINX, "-p", directory, "-c", "nginx.conf"]) as process:
            try:
                while not (directory / "nginx.pid").exists():  # written once it listens
                    assert process.poll() is None
                    time.sleep(0.01)
                yield f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}"
            finally:
                process.terminate()
