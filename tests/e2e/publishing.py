"""What the tests of `publish` share."""

import json
import os
import subprocess

from workshop import BINARY, MACHINE, sha256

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
