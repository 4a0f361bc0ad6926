"""Measures false alarms on wheels that work, and looks for the known faults of releases that do not."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from inputs import run
from loader import LEVELS, Glibc
from published import Release

CHECKLIST = ["metadata/requires-python-*", "symbols/leaked-libstdcxx", "rpath/*", "readme/*image"]
DRIVER = "libcuda.so.1"
UNRESOLVED = ["symbols/undefined", "symbols/out-of-scope", "manylinux/too-new"]
# What the loader needs beside a wheel to confirm its errors.
LOWEST_DEPENDENCIES = {"torchaudio==2.11.1": ["torch==2.11.0"]}
BROKEN = {
    "headroom-ai==0.20.26": ("manylinux/too-new", "__isoc23_strtol"),
    "onnxruntime==1.18.0": ("metadata/numpy-2-admitted", "NumPy 1"),
    "tinygrad==0.14.0": ("archive/module-missing", "tinygrad.llm.kernels"),
    "faiss-cpu==1.14.2": ("elf/avx-at-startup", "from a constructor"),
}


def findings_of(binary: Path, wheel: Path) -> Any:
    done = subprocess.run([binary, "audit", wheel, "--format=json"], stdout=subprocess.PIPE)
    return json.loads(done.stdout)["findings"]


def unpack_binaries(wheel: Path, site: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if re.search(r"\.so(\.\d+)*$", name)]
        archive.extractall(site, names)
    return names


def oldest_glibc(wheel: Path, folder: Path) -> Glibc:
    """The oldest sysroot that the wheel's tags admit."""
    minor = min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name)), default=17)
    return Glibc(folder, next(level for level in LEVELS if int(level[2:]) >= minor))


def complaints(glibc: Glibc, file: Path, *folders: Path) -> list[str]:
    """What the loader lacks to bind all of a file's symbols in Python. It runs no code, as with `ldd -r`."""
    variables = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_BIND_NOW": "1", "LD_WARN": "1", "LD_PRELOAD": str(file)}
    # A sysroot has neither zlib nor libstdc++, so those are this Python's.
    path = ":".join(map(str, [glibc.libraries, *folders, Path(sys.prefix) / "lib"]))
    command = [glibc.loader, "--inhibit-cache", "--library-path", path, "--inhibit-rpath", "", sys.executable]
    done = subprocess.run(list(map(str, command)), env=variables, capture_output=True, text=True)
    assert str(glibc.libraries / "libc.so.6") in done.stdout, done.stdout + done.stderr
    return [line.strip() for line in (done.stdout + done.stderr).splitlines() if re.search("undefined|not found", line)]


def false_passes(
    binary: Path, wheel: Path, findings: Any, glibc: Glibc, site: Path, totals: Counter[str]
) -> Iterator[str]:
    """A module may lack only libraries that the audit knows to be outside the wheel, or symbols that it reports."""
    binaries = json.loads(run(binary, "inspect", wheel, "--format=json"))["binaries"]
    outside = {it["name"] for each in binaries for it in each["needs"] if not it["from_host"] and not it["member"]}
    reported = {path for it in findings if it["check"] in UNRESOLVED for path in it["paths"]}
    for name in unpack_binaries(wheel, site):
        if " PyInit_" not in run("nm", "--dynamic", "--defined-only", site / name) or re.search(
            "cpython-3(?!12)", name
        ):
            continue
        lines = complaints(glibc, site / name)
        absent = {line.split()[0] for line in lines if line.endswith("=> not found")}
        totals["modules that need other wheels" if absent else "modules compared with the loader"] += 1
        if absent - outside - {DRIVER} or (not absent and bool(lines) != (name in reported)):
            yield f"the loader and the audit differ on {name}: {lines[:3]}"


def false_alarms(
    requirement: str, findings: Any, glibc: Glibc, folder: Path, site: Path, totals: Counter[str]
) -> Iterator[str]:
    for finding in findings:
        if finding["severity"] != "error" or any(fnmatch(finding["check"], it) for it in CHECKLIST):
            continue
        totals["errors outside the checklist"] += 1
        for dependency in LOWEST_DEPENDENCIES.get(requirement, []):
            unpack_binaries(Release(dependency).download(folder)[0], site)
        lines = complaints(glibc, site / finding["path"], *site.glob("*/lib"))
        words = re.findall(r"[\w.+-]+", " ".join([finding["message"], *finding["about"]]))
        if proofs := [
            line for line in lines if line.removeprefix("undefined symbol: ").split()[0].rstrip(",") in words
        ]:
            print(f"    {proofs[0].replace(str(site), '')}")
        else:
            yield f"not confirmed: {finding['path']}: {finding['message']}"


def working(binary: Path, folder: Path, scratch: Path) -> None:
    lines = Path(__file__).with_name("working-wheels.txt").read_text().splitlines()
    totals: Counter[str] = Counter()
    disputes: list[str] = []
    for requirement in [line for line in lines if not line.startswith("#")]:
        (wheel,) = Release(requirement).download(folder)
        findings = findings_of(binary, wheel)
        checks = {f"{it['severity']} {it['check']}" for it in findings if it["severity"] != "note"}
        print(f"{requirement}: {', '.join(sorted(checks)) or 'passes'}")
        totals.update(["wheels", *{f"with {check.split()[0]}s" for check in checks}])
        glibc, site = oldest_glibc(wheel, folder), scratch / "site"
        disputes += false_passes(binary, wheel, findings, glibc, site, totals)
        disputes += false_alarms(requirement, findings, glibc, folder, site, totals)
        shutil.rmtree(site, ignore_errors=True)
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    assert not disputes, "\n".join(disputes)
    assert totals["with warnings"] * 3 <= totals["wheels"]


def broken(binary: Path, folder: Path, scratch: Path) -> None:
    for requirement, (check, words) in BROKEN.items():
        (wheel,) = Release(requirement).download(folder)
        (finding,) = [it for it in findings_of(binary, wheel) if it["check"] == check and words in it["message"]]
        print(f"{requirement}: {finding['severity']} {check}: {finding['path']}: {finding['message']}")
