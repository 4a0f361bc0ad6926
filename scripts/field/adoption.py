"""Audits published GPU wheels as a project would on its first day, and adopts the findings as waivers."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outsiders import Unpacked, is_confirmed
from published import Release

MOST_FINDINGS = 10
# Each release, with its errors and warnings. Notes count only towards the limit.
EXPECTED = {
    Release("cuda-core==1.3.1"): "",
    Release("torchcodec==1.0.0"): "error library/missing, 2 warning library/missing, warning readme/relative-link",
    Release("bitsandbytes==0.51.0"): "error rpath/absolute, warning elf/avx-at-startup, warning library/missing, "
    "warning manylinux/too-new",
    Release("cufinufft==2.5.1", "windows"): "warning gpu/code-missing",
    Release("cufinufft==2.5.1"): "error library/missing",
    Release("implicit==0.7.3"): "error library/missing, error manylinux/too-new, warning library/not-inspected, "
    "warning manylinux/too-new, warning tag/wheel-file-mismatch",
    Release("qsimcirq==0.22.0"): "warning readme/dead-anchor",
    Release("torch-memory-saver==0.0.10"): "error manylinux/too-new, error symbols/leaked-libstdcxx, "
    "warning archive/duplicate-content, warning library/missing",
    Release("onnxruntime-gpu==1.32.0"): "2 warning library/missing, warning library/not-required",
    Release("ray==2.61.0"): "warning tag/wheel-file-mismatch",
    Release("ssm-simulators==0.13.0"): "error readme/relative-image, warning elf/avx-at-startup, "
    "warning elf/debug-information",
}
# Outside tools can confirm these warnings, as they must every error.
CONFIRMED_WARNINGS = "elf/avx-at-startup|library/missing|manylinux/too-new|readme/dead-anchor|tag/wheel-file-mismatch"


def report_of(binary: Path, wheel: Path, *options: object) -> Any:
    promise = ["--arch=sm_90"] if wheel.name.startswith("cufinufft") else []
    command = [binary, "audit", wheel, "--format=json", *promise, *options]
    return json.loads(subprocess.run(list(map(str, command)), capture_output=True).stdout)


def summary_of(findings: Any) -> str:
    names = [f"{it['severity']} {it['check']}" for it in findings if it["severity"] != "note"]
    return ", ".join(name if names.count(name) == 1 else f"{names.count(name)} {name}" for name in sorted(set(names)))


def disputes_of(binary: Path, wheel: Path, expected: str, scratch: Path) -> Iterator[str]:
    findings = report_of(binary, wheel)["findings"]
    print(f"{wheel.name}: {len(findings)} findings: {summary_of(findings) or 'only notes'}")
    if len(findings) > MOST_FINDINGS or summary_of(findings) != expected:
        yield f"expected {expected}"
    unpacked = Unpacked(wheel, [], scratch)
    for it in findings:
        needs_proof = it["severity"] == "error" or re.fullmatch(CONFIRMED_WARNINGS, it["check"])
        if needs_proof and not is_confirmed(unpacked, it):
            yield f"not confirmed: {it['check']}: {it['message']}"
    waivers = scratch / "waivers.toml"
    report_of(binary, wheel, "--write-waivers", waivers)
    adopted = report_of(binary, wheel, "--waivers", waivers, "--strict")
    if not adopted["ok"] or adopted["unused_waivers"]:
        yield "its own waivers do not fit"


def adoption(binary: Path, folder: Path, scratch: Path) -> None:
    disputes = []
    for release, expected in EXPECTED.items():
        (wheel,) = release.download(folder)
        disputes += [f"{wheel.name}: {it}" for it in disputes_of(binary, wheel, expected, scratch / wheel.stem)]
    assert not disputes, "\n".join(disputes)
