"""Audits published wheels, and has outside tools bear out what the audit says."""

import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from outsiders import Unpacked, is_confirmed, platform_by_auditwheel, targets_by_vendor_tools
from published import RELEASES


def ask(binary: str, command: str, wheel: Unpacked, *options: str) -> Any:
    options += tuple(f"--with={dependency}" for dependency in wheel.dependencies if command == "audit")
    done = subprocess.run([binary, command, "--format=json", *options, wheel.wheel], stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def compare_targets(library: dict[str, Any], wheel: Unpacked) -> list[str]:
    file = wheel.file(library["path"])
    theirs, ours = targets_by_vendor_tools(file), set(library["targets"])
    file.unlink()
    # cuobjdump names family-specific code after the plain SM.
    if {target.removesuffix("f") for target in ours} == {target.removesuffix("f") for target in theirs}:
        return []
    return [f"{library['path']}: only we see {sorted(ours - theirs)}, only they see {sorted(theirs - ours)}"]


def examine(binary: str, wheel: Unpacked, totals: Counter[str]) -> list[str]:
    """Prints what the audit says, and returns the disagreements."""
    # All of these are on PyPI, some with a raised limit, so the index family should find only what is newly refused.
    report = ask(binary, "audit", wheel, "--index=pypi", "--max-size=2GB")
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    counts = Counter(finding["check"] for finding in errors)
    print(f"{wheel.wheel.name}: {', '.join(f'{check} ({count})' for check, count in counts.items()) or 'passes'}")
    for finding in errors:
        if "recursive_directory_iterator" in str(finding["about"]) or finding["check"] == "readme/page-as-image":
            print(f"    {finding['path']}: {finding['message']}")
    disputes = [
        f"not confirmed: {finding['check']}: {finding['path']}: {finding['message']}"
        for finding in errors
        if not is_confirmed(wheel, finding)
    ]
    totals.update({"wheels": 1, "wheels that pass": int(not errors), "errors": len(errors)})
    if platform := report["wheels"][0]["platform"]:
        totals["platforms compared"] += 1
        if (theirs := platform_by_auditwheel(wheel.wheel)) != platform:
            disputes.append(f"the platform is {platform}, but auditwheel says {theirs}")
    if report["wheels"][0]["gpu_targets"]:
        for library in ask(binary, "inspect", wheel)["gpu_libraries"]:
            totals["GPU libraries compared"] += 1
            disputes += compare_targets(library, wheel)
    return disputes


def audit_releases(binary: str, folder: Path, names: list[str]) -> int:
    totals: Counter[str] = Counter()
    seen: set[str] = set()
    for release in RELEASES:
        if names and not any(name in release.requirement for name in names):
            continue
        wheels = release.download(folder)
        for wheel in wheels:
            if wheel.name in seen:
                continue
            seen.add(wheel.name)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                dependencies = wheels[1:] if wheel == wheels[0] else []
                for dispute in examine(binary, Unpacked(wheel, dependencies, Path(scratch)), totals):
                    totals["disagreements"] += 1
                    print(f"    DISAGREEMENT {dispute}")
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    return 1 if totals["disagreements"] else 0
