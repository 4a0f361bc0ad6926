"""Imports modules and opens libraries, and writes the files that this mapped into the process to a JSON file.

Usage: python -S import_probe.py REPORT PROGRESS SITE_PACKAGES ORDER ITEM...

An ITEM is a module's name or a library's absolute path. The first two lines of PROGRESS name the item in hand and the
binary that is being loaded, since a crash leaves no other trace of them.
SITE_PACKAGES is empty for the environment's own Python. ORDER is "before" or "after", and says when the process uses
the system's libstdc++, as any other package's extension module may.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.machinery
import json
import os
import site
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any


def mapped_files() -> set[str]:
    rows = Path("/proc/self/maps").read_text(encoding="utf-8", errors="surrogateescape").splitlines()
    return {row[row.index("/") :] for row in rows if "/" in row}


def use_system_libstdcxx() -> None:
    # A system may lack the library, and a Python may lack ctypes.
    with contextlib.suppress(OSError, ImportError):
        importlib.import_module("ctypes").CDLL("libstdc++.so.6")["_ZNSt6locale7classicEv"]()


class Progress:
    """Follows what is loaded, and keeps the file up to date."""

    def __init__(self, file: str) -> None:
        self.descriptor = os.open(file, os.O_WRONLY)
        self.process = os.getpid()
        self.item = self.module = self.library = ""
        self.opened: list[str] = []
        sys.addaudithook(self.hear)
        loader = importlib.machinery.ExtensionFileLoader
        for method in ("create_module", "exec_module"):
            setattr(loader, method, self.watched(getattr(loader, method)))

    def write(self) -> None:
        if os.getpid() == self.process:
            with contextlib.suppress(OSError):  # A module may close every descriptor.
                os.pwrite(self.descriptor, os.fsencode(f"{self.item}\n{self.library or self.module}\n"), 0)

    def start(self, item: str) -> None:
        self.item, self.library = item, ""
        self.write()

    def hear(self, event: str, facts: tuple[Any, ...]) -> None:
        """No event says that dlopen has returned, so any later one does."""
        library = str(facts[0]) if event == "ctypes.dlopen" and facts[0] else ""
        if library:
            self.opened.append(library)
        if library != self.library:
            self.library = library
            self.write()

    def watched(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(loader: importlib.machinery.ExtensionFileLoader, *arguments: Any) -> Any:
            outer, self.module = self.module, loader.name
            self.write()
            try:
                return method(loader, *arguments)
            finally:
                self.module = outer
                self.write()

        return call


def main(report: Path, progress_file: str, site_packages: str, order: str, items: list[str]) -> None:
    del sys.path[0]
    if order == "before":
        use_system_libstdcxx()
    progress = Progress(progress_file)
    before = mapped_files()  # Before any .pth file has run.
    if site_packages:
        for name in ("LD_PRELOAD", "LD_LIBRARY_PATH"):  # They would break any program that the import starts.
            os.environ.pop(name, None)
        site.addsitedir(site_packages)
    else:
        site.main()
    for item in items:
        progress.start(item)
        if item.startswith("/"):
            print("open", item, flush=True)
            importlib.import_module("ctypes").CDLL(item)
        else:
            print("import", item, flush=True)
            importlib.import_module(item)
    progress.start("")
    loaded = sorted(mapped_files() - before)
    seen = {"loaded": loaded, "opened": progress.opened, "stdlib": sysconfig.get_path("stdlib")}
    report.write_text(json.dumps(seen), encoding="utf-8")
    if order == "after":
        use_system_libstdcxx()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4], sys.argv[5:])
