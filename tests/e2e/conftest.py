import threading
from http.server import ThreadingHTTPServer

import pytest
from file_server import FileHandler
from project import Project
from workshop import Workshop


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture
def project(shop):
    return Project(shop)


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), FileHandler) as running:
        running.files, running.faults, running.requests = {}, [], []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield running
        running.shutdown()
