"""Has a wheel's HIP runtime find the mock GPU and load code objects, and then runs a script.

Usage: python -S mock_probe.py PLAN

PLAN is a JSON file. The path of the runtime that was used is written to its "report".
"""

import ctypes
import importlib
import json
import mmap
import os
import runpy
import site
import sys
from pathlib import Path
from typing import Any


def loaded_runtimes() -> list[str]:
    rows = Path("/proc/self/maps").read_text(encoding="utf-8", errors="surrogateescape").splitlines()
    # An alias of the runtime has no code.
    return sorted({row[row.index("/") :] for row in rows if "/libamdhip64" in row and "x" in row.split()[1]})


def find_runtime(libraries: list[str]) -> str:
    # A framework may load its GPU libraries only when they are first used.
    for library in libraries:
        if not loaded_runtimes():
            ctypes.CDLL(library)
    runtimes = loaded_runtimes()
    if not runtimes:
        sys.exit("the wheel loads no HIP runtime")
    if len(runtimes) > 1:
        sys.exit("the wheel loads several HIP runtimes: " + ", ".join(runtimes))
    return runtimes[0]


class Hip:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.hipGetErrorName.restype = ctypes.c_char_p

    def call(self, failure: str, function: str, *arguments: object) -> None:
        status = getattr(self.library, function)(*arguments)
        if status != 0:
            sys.exit(f"{failure}: {self.library.hipGetErrorName(status).decode()}")

    def require_device(self) -> None:
        self.call("the runtime does not find the GPU", "hipGetDeviceCount", ctypes.byref(ctypes.c_int()))

    def load(self, path: str, offset: int, shown_as: str) -> None:
        # If the runtime crashes, this is the last line of its output.
        print("loading", shown_as, flush=True)
        with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as content:
            start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(content, offset)))
            module = ctypes.c_void_p()
            self.call(f"the runtime cannot load {shown_as}", "hipModuleLoadData", ctypes.byref(module), start)
            self.call(f"the runtime cannot unload {shown_as}", "hipModuleUnload", module)


def note_programs_in(mark: Path) -> None:
    def hook(event: str, _arguments: object) -> None:
        if event in ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"):
            mark.touch()

    sys.addaudithook(hook)


def main(plan: dict[str, Any]) -> None:
    del sys.path[0]
    for name in ("LD_PRELOAD", "LD_LIBRARY_PATH"):  # They would break any program that an import starts.
        os.environ.pop(name, None)
    site.addsitedir(plan["site_packages"])
    for module in plan["modules"]:
        importlib.import_module(module)
    runtime = find_runtime(plan["libraries"])
    hip = Hip(runtime)
    hip.require_device()
    for code in plan["code"]:
        hip.load(code["path"], code["offset"], code["name"])
    Path(plan["report"]).write_text(runtime, encoding="utf-8")
    if plan["script"]:
        note_programs_in(Path(plan["started_a_program"]))
        runpy.run_path(plan["script"], run_name="__main__")


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
