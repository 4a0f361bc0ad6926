import json
import os
import secrets
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pytest
from bench import Bench
from file_server import FileHandler
from project import Project
from servers import free_port, install_outside_tools, own_authority, serving, wait_until
from workshop import CACHE, TOOLS, Workshop


@pytest.fixture
def tmp_path(tmp_path):
    """The cache outlives pytest's folders, and would take a project at a reused path for one that is already built."""
    (folder := tmp_path / secrets.token_hex(3)).mkdir()
    return folder


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture
def project(shop):
    return Project(shop)


@pytest.fixture
def with_python(shop):
    shop.environment["PATH"] += f":{TOOLS}"


@contextmanager
def serving_files(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), FileHandler) as running:
        running.files, running.faults, running.requests = {}, [], []
        running.url = f"{'https' if tls else 'http'}://127.0.0.1:{running.server_port}"
        if tls:
            running.socket = tls.wrap_socket(running.socket, server_side=True)
        threading.Thread(target=running.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def server():
    with serving_files() as running:
        yield running


@pytest.fixture
def secure_server(shop):
    with serving_files(own_authority(shop)) as running:
        yield running


@pytest.fixture
def builder(shop):
    """Has the user's network settings and tools, and one cache for all of these tests."""
    shop.environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    shop.environment["WHEELSMITH_CACHE"] = str(CACHE)
    return shop


@pytest.fixture(scope="session")
def runner_wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared") / "wheels"
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, "pytest"], check=True)
    return folder


@pytest.fixture
def bench(shop, runner_wheels):
    return Bench(shop, runner_wheels)


@pytest.fixture(scope="session")
def outside_tools():
    return install_outside_tools()


@pytest.fixture
def s3(shop, outside_tools):
    identities = [
        {
            "name": "us",
            "credentials": [{"accessKey": "key", "secretKey": "secret"}],
            "actions": ["Admin", "Read", "Write", "List"],
        },
        {"name": "anonymous", "actions": ["Read"]},
    ]
    shop.write("s3.json", json.dumps({"identities": identities}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    command = [
        outside_tools / "weed",
        "server",
        "-s3",
        "-s3.config=s3.json",
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
    ]
    command += [
        "-master.volumeSizeLimitMB=64",
        "-volume.max=40",
        "-master.raftHashicorp",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with serving(command, ports["s3.port"], shop.folder / "s3.log") as url:
        create = ["curl", "-sf", "-XPUT", "--aws-sigv4", "aws:amz:us-east-1:s3", "-ukey:secret", f"{url}/wheels"]
        wait_until(lambda: shop.run(*create, expect=None).returncode == 0)
        shop.environment |= {"AWS_ENDPOINT_URL": url, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
        yield url
