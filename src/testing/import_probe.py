"""Imports modules, and writes the files that this mapped into the process to a JSON file.

Usage: import_probe.py REPORT SITE_PACKAGES MODULE...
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
    if sys.flags.no_site:  # This is another Python than the environment's own.
        for name in ("LD_PRELOAD", "LD_LIBRARY_PATH"):  # They would break any program that the import starts.
            os.environ.pop(name, None)
        site.addsitedir(site_packages)
    before = mapped_files()
    for module in modules:
        print("import", module, flush=True)
        importlib.import_module(module)
    loaded = sorted(mapped_files() - before)
    report.write_text(json.dumps({"loaded": loaded, "stdlib": sysconfig.get_path("stdlib")}), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
