"""Real servers on loopback, and a mock for the replies that only PyPI and an identity provider give."""

import base64
import email
import fcntl
import json
import os
import select
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from workshop import CACHE

FOLDER = CACHE / "servers"
PASSWORD = "pa%ss: #secret"


def conda_environment(folder, *packages):
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
    subprocess.run([conda, "create", "-qyp", folder, "--override-channels", "-c", "conda-forge", *packages], check=True)


@contextmanager
def installing(folder):
    """Two runs of the tests may want one folder at once."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def install_outside_tools():
    with installing(FOLDER):
        if not (FOLDER / "bin/redis-server").exists():
            shutil.rmtree(FOLDER, ignore_errors=True)
            stores = ["redis-server", "sccache", "seaweedfs"]
            conda_environment(FOLDER, *stores, "act", "actionlint", "jq", "zizmor", "python=3.12", "pip")
        if not (FOLDER / "bin/pypi-attestations").exists():
            # conda-forge has no uv that knows wheel variants.
            packages = ["pypiserver[passlib]", "devpi-server", "pypi-attestations", "twine==7.0.0", "uv==0.13.15"]
            subprocess.run([FOLDER / "bin/pip", "install", "--quiet", *packages], check=True)
    return FOLDER / "bin"


def find_nginx():
    """conda-forge's cannot take uploads. Debian's is only unpacked, since installing it would start a service."""
    with installing(folder := CACHE / "nginx"):
        if not (folder / "usr/sbin/nginx").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            subprocess.run("apt-get download -qq nginx && dpkg -x *.deb .", shell=True, cwd=folder, check=True)
    return folder / "usr/sbin/nginx"


def find_nvcc():
    """This machine's own, or else conda-forge's."""
    if own := shutil.which("nvcc"):
        return own
    with installing(folder := CACHE / "nvcc"):
        if not (folder / "bin/nvcc").exists():
            shutil.rmtree(folder, ignore_errors=True)
            conda_environment(folder, "cuda-nvcc-impl=13.0")
    return folder / "bin/nvcc"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, port, log, **variables):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, cwd=log.parent, env=os.environ | variables
        )
    try:
        wait_until(lambda: is_listening(port) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


class Mock(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, body="", headers=None):
        data = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in ((headers or {}) | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


class MockIndex(Mock):
    """Answers as Warehouse does. `server.faults` are (status, headers) for the next uploads, and `server.files` the
    entries of its project page. A token that it mints serves one upload."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        if self.path == "/_/oidc/audience":
            return self.reply(200, {"audience": "the index"})
        if self.path == "/identity?v=1&audience=the%20index" and self.headers["Authorization"] == "Bearer job-secret":
            return self.reply(200, {"value": "identity-secret"})
        if self.headers["Host"].startswith("upload.") or self.server.files is None:
            return self.reply(404)
        is_project = self.path.startswith("/simple/") and self.path != "/simple/"
        if is_project and self.server.files and "simple.v1+json" in self.headers["Accept"]:
            page = {"meta": {"api-version": "1.3"}, "name": "pkg", "files": self.server.files}
            return self.reply(200, page, {"Content-Type": "application/vnd.pypi.simple.v1+json"})
        return self.reply(200 if self.path == "/simple/" else 404, "<title>Simple index</title>")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers["Authorization"]))
        if self.path == "/_/oidc/mint-token" and json.loads(body) == {"token": "identity-secret"}:
            self.server.password = f"minted-secret-{len(self.server.requests)}"
            return self.reply(200, {"token": self.server.password})
        credentials = base64.b64decode((self.headers["Authorization"] or "").removeprefix("Basic ")).decode()
        if self.server.faults:
            status, headers = self.server.faults.pop(0)
            return self.reply(status, f"<p>cannot, {credentials}</p>", headers)
        if credentials != f"__token__:{self.server.password}":
            return self.reply(403)
        if is_trusted := self.server.password.startswith("minted"):
            self.server.password = "expired"
        form = {}
        parts = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body)
        for part in parts.get_payload():
            form.setdefault(part.get_param("name", header="Content-Disposition"), []).append(
                part.get_payload(decode=True)
            )
        if "license_file" in form and form["metadata_version"][0] < b"2.4":
            return self.reply(400, "license-file introduced in metadata version 2.4")
        if "attestations" in form and not is_trusted:
            return self.reply(400, "Attestations are only supported when using Trusted Publishing")
        self.server.forms.append(form)
        name = next(filter(None, (part.get_filename() for part in parts.get_payload())))
        if self.server.files is not None:
            digest = self.server.listed_hash or form["sha256_digest"][0].decode()
            self.server.files.append({"filename": name, "url": name, "hashes": {"sha256": digest}})
        return self.reply(200)


class Tunnel(BaseHTTPRequestHandler):
    """A proxy that takes every connection to loopback: to `server.port` if it is set, else to the port asked for."""

    def do_CONNECT(self):
        self.server.requests.append(self.path)
        with socket.create_connection(("127.0.0.1", self.server.port or int(self.path.split(":")[1]))) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def mock(handler=MockIndex, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.forms, server.faults, server.files = [], [], [], []
        server.password, server.port, server.listed_hash = PASSWORD, None, None
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield server
        server.shutdown()


def job_with_identity(provider):
    """The variables of a GitHub Actions job that may ask for an identity token."""
    url = f"{provider.url}/identity?v=1"
    return {"ACTIONS_ID_TOKEN_REQUEST_URL": url, "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "job-secret"}


def own_authority(shop, names="IP:127.0.0.1"):
    """TLS for a server on loopback, whose certificate is the workshop's ca.pem."""
    options = f"-newkey ed25519 -nodes -subj /CN=ours -addext subjectAltName={names} -keyout key.pem -out ca.pem"
    shop.run("openssl", "req", "-x509", *options.split())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(shop.folder / "ca.pem", shop.folder / "key.pem")
    return tls
