"""Has pip fetch a source distribution, and keeps the file before pip can unpack or run any of it.

Usage: python keep_sdist.py DESTINATION PIP_ARGUMENT...

pip has no such command: `pip download` calls the project's backend, which needs all that the build does.
"""

import os
import runpy
import shutil
import sys
from pathlib import Path


def keep_the_archive(event: str, facts: tuple[object, ...]) -> None:
    if event != "open" or facts[1] != "r" or not isinstance(facts[0], str | Path):
        return
    if str(facts[0]).endswith((".tar.gz", ".zip", ".tar.bz2", ".tgz")) and Path(facts[0]).is_file():
        with os.fdopen(os.open(facts[0], os.O_RDONLY), "rb") as archive, destination.open("wb") as copy:
            shutil.copyfileobj(archive, copy)
        os._exit(0)


destination = Path(sys.argv.pop(1))
sys.addaudithook(keep_the_archive)
runpy.run_module("pip", run_name="__main__")
