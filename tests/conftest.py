import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pytest
from bench import Bench
from file_server import FileHandler
from project import Project
from servers import install_outside_tools, own_authority
from workshop import CACHE, TOOLS, Workshop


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
