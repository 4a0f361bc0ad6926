"""Imports modules, and writes the files that this mapped into the process to a JSON file.

Usage: python -S import_probe.py REPORT SITE_PACKAGES MODULE...

SITE_PACKAGES is empty for the environment's own Python.
"""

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


def main(report: Path, site_packages: str, modules: list[str]) -> None:
    del sys.path[0]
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


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
