"""Times commands, and measures their peak memory."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# A child starts as large as its parent, so a small one in between does the measuring.
MEASURE = ["/usr/bin/time", "--quiet", "--format=%M", "--output"]


@dataclass
class Timed:
    """A command that runs in an emptied folder, where its cache and `wheelhouse` are."""

    command: Sequence[object]
    variables: Mapping[str, str] = field(default_factory=dict)
    exit_codes: Sequence[int] = (0,)
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    output_bytes: int = 0
    log: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def run(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        os.sync()
        variables = {"PATH": os.environ["PATH"], "WHEELSMITH_CACHE": str(folder / "cache"), "TMPDIR": str(folder)}
        command = [*MEASURE, "peak", *map(str, self.command)]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=variables | dict(self.variables), capture_output=True, text=True)
        self.seconds.append(time.perf_counter() - start)
        assert done.returncode in self.exit_codes, f"{self.command} failed:\n{done.stderr[-3000:]}"
        self.log = done.stderr
        self.peak_bytes = max(self.peak_bytes, int((folder / "peak").read_text()) * 1024)
        self.output_bytes = sum(wheel.stat().st_size for wheel in folder.glob("wheelhouse/*.whl"))
        shutil.rmtree(folder)
