"""Uploads published wheels to a server on loopback, with wheelsmith and with twine, and compares the forms."""

import email
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from inputs import run
from published import Release

LARGEST = 45_000_000


class Recorder(BaseHTTPRequestHandler):
    form: dict[str, list[bytes]]

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        boundary = b"\r\n--" + str(self.headers.get_boundary()).encode()
        Recorder.form = {}
        for part in (b"\r\n" + body).split(boundary)[1:-1]:
            head, _, value = part.removeprefix(b"\r\n").partition(b"\r\n\r\n")
            name = email.message_from_bytes(head).get_param("name", header="Content-Disposition")
            Recorder.form.setdefault(str(name), []).append(value)
        self.send_response(200)
        self.end_headers()


def forms(binary: Path, folder: Path, scratch: Path) -> None:
    listed = Path(__file__).with_name("working-wheels.txt").read_text().splitlines()
    wheels = [Release(line.split()[0]).download(folder)[0] for line in listed if line and not line.startswith("#")]
    variables = {"PATH": os.environ["PATH"], "HOME": str(scratch), "TWINE_USERNAME": "me", "TWINE_PASSWORD": "x"}
    versions: list[str] = []
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        for wheel in (it for it in wheels if it.stat().st_size <= LARGEST):
            command: list[str | Path] = [binary, "publish", wheel, "--allow-untested", "--to", url]
            done = subprocess.run(command, env=variables, capture_output=True)
            if done.returncode != 0:
                assert done.returncode == 1, done.stderr
                continue  # The audit has refused it.
            ours = Recorder.form
            run("twine", "upload", "--repository-url", url, wheel, env=variables)
            assert ours is not Recorder.form
            assert ours == Recorder.form, (
                wheel,
                [it for it in ours | Recorder.form if ours.get(it) != Recorder.form.get(it)],
            )
            versions.append(ours["metadata_version"][0].decode())
        server.shutdown()
    assert len(versions) >= 30
    print(f"forms: the same as twine's for {len(versions)} wheels, of metadata {', '.join(sorted(set(versions)))}")
