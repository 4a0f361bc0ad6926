"""Imports modules, and writes the files that this mapped into the process to a JSON file.

Usage: python -S import_probe.py REPORT SITE_PACKAGES ORDER MODULE...

SITE_PACKAGES is empty for the environment's own Python. ORDER is "before" or "after", and says when the process uses
the system's libstdc++, as any other package's extension module may.
"""

import contextlib
import importlib
import json
import os
import site
import sys
import sysconfig
from pathlib import Path


def mapped_files() -> set[str]:
    rows = Path("/proc/self/maps").read_text(encoding="utf-8", errors="surrogateescape").splitlines()
    return {row[row.index("/") :] for row in rows if "/" in row}


def use_system_libstdcxx() -> None:
    # A system may lack the library, and a Python may lack ctypes.
    with contextlib.suppress(OSError, ImportError):
        importlib.import_module("ctypes").CDLL("libstdc++.so.6")["_ZNSt6locale7classicEv"]()


def main(report: Path, site_packages: str, order: str, modules: list[str]) -> None:
    del sys.path[0]
    if order == "before":
        use_system_libstdcxx()
    opened: list[str] = []
    sys.addaudithook(lambda event, facts: opened.append(str(facts[0])) if event == "ctypes.dlopen" else None)
    before = mapped_files()  # Before any .pth file has run.
    if site_packages:
        for name in ("LD_PRELOAD", "LD_LIBRARY_PATH"):  # They would break any program that the import starts.
            os.environ.pop(name, None)
        site.addsitedir(site_packages)
    else:
        site.main()
    for module in modules:
        print("import", module, flush=True)
        importlib.import_module(module)
    seen = {"loaded": sorted(mapped_files() - before), "opened": opened, "stdlib": sysconfig.get_path("stdlib")}
    report.write_text(json.dumps(seen), encoding="utf-8")
    if order == "after":
        use_system_libstdcxx()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:])
