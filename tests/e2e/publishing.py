"""What the tests of `publish` share."""

import json
import os
import shutil
import subprocess
import sys

from workshop import BINARY, MACHINE, TOOLS, sha256

UNTESTED = "--allow-untested"


def release(shop, minors=(11, 12), version="1.0", size=0, **options):
    files = {"pkg/noise.bin": os.urandom(size)} if size else {}
    return [
        shop.wheel(files, tag=f"cp3{it}-cp3{it}-manylinux_2_28_{MACHINE}", version=version, **options) for it in minors
    ]


def gate(shop, *arguments, **options):
    return json.loads(shop.wheelsmith("publish", "--format=json", *arguments, **options).stdout)


def publish(shop, *arguments, **options):
    """For the tests that are about something other than evidence."""
    report = gate(shop, UNTESTED, *arguments, **options)
    return report | {"notes": [note for note in report["notes"] if UNTESTED not in note]}


def results(report):
    return [wheel["result"] for wheel in report["wheels"]]


def installed_version(shop, installer, index, requirement="pkg"):
    shutil.rmtree(shop.folder / "site", ignore_errors=True)
    command = [TOOLS / "uv", "pip", "install", "--no-cache", "--python", sys.executable]
    shop.run(
        *(command if installer == "uv" else [sys.executable, "-m", "pip", "--isolated", "install"]),
        "--index-url",
        index,
        "--target=site",
        requirement,
    )
    return next(shop.folder.glob("site/pkg-*.dist-info")).stem.removeprefix("pkg-")


def write_manifest(shop, wheel, tests=None, **fields):
    """In schema 1, which is short to write and must still be read."""
    shop.write(
        f"{wheel}.manifest.json", json.dumps({"schema": 1, "tests": {sha256(wheel): tests} if tests else {}} | fields)
    )


def start(shop, *arguments, **variables):
    command = [BINARY, "publish", UNTESTED, *arguments]
    return subprocess.Popen(command, cwd=shop.folder, env=shop.environment | variables, stdout=subprocess.DEVNULL)


def kill_again_and_again(shop, *arguments, check=lambda: None, **variables):
    """A little later each time, until a run gets through."""
    for kills in range(400):
        with start(shop, *arguments, **variables) as process:
            try:
                process.wait(0.003 * 1.12**kills)
            except subprocess.TimeoutExpired:
                process.kill()
        check()
        if process.returncode >= 0:
            break
    assert (process.returncode, kills > 8) == (0, True)
