"""Converts EasyBuild's own easyconfigs, and compares each with what running it as Python gives."""

import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import tomllib
from inputs import unpacked_by_pip

SAMPLE = 1500


def hashes_in(value: object) -> set[str]:
    if isinstance(value, dict | list | tuple):
        return set().union(*map(hashes_in, value.values() if isinstance(value, dict) else value))
    return {value} if isinstance(value, str) else set()


def by_running(file: Path, machine: str) -> dict[str, Any]:
    from easybuild.framework.easyconfig.constants import EASYCONFIG_CONSTANTS  # type: ignore[import-not-found]
    from easybuild.framework.easyconfig.templates import TEMPLATE_CONSTANTS  # type: ignore[import-not-found]

    settings = {name: entry[0] for name, entry in (EASYCONFIG_CONSTANTS | TEMPLATE_CONSTANTS).items()}
    settings["ARCH"] = machine
    exec(file.read_text(), settings)
    return settings


def compare(file: Path, recipe: dict[str, Any], notes: str, machine: str) -> None:
    def entries(key: str) -> list[dict[str, Any]]:
        return [entry for entry in recipe.get(key, []) if entry.get("when", {}).get("machine", machine) == machine]

    settings = by_running(file, machine)
    ours = {entry["name"]: entry["version"] for entry in entries("dependency")}
    for name, version, *_ in [*settings.get("builddependencies", []), *settings.get("dependencies", [])]:
        key = "arch=" + machine.replace("aarch", "AArch")
        wanted = version.get(key, version.get("arch=*")) if isinstance(version, dict) else version
        if name in ours and "%(" not in str(wanted):
            assert ours[name] == wanted or str(settings).count(f"('{name}',") > 1, (file, name)
        elif name not in ours:
            assert name in ("Python", "CUDA") or not wanted or "dependenc" in notes, (file, name)
    if "sources" not in settings:
        return
    files = [*settings["sources"], *settings.get("patches", [])]
    for patch in entries("patch"):
        name = Path(patch["file"]).name
        positions = [n for n, each in enumerate(files) if name in hashes_in(each)]
        if positions and "sha256" in patch:
            assert patch["sha256"] in hashes_in(settings["checksums"][positions[0]]), (file, name)
    assert len(entries("patch")) == len(settings.get("patches", [])) or "patch" in notes, file
    if "sha256" in recipe.get("source", {}) and machine == "x86_64":
        assert recipe["source"]["sha256"] in hashes_in(settings["checksums"][0]), file


def easyconfigs(binary: Path, folder: Path, scratch: Path) -> None:
    easybuild = unpacked_by_pip(folder / "easyconfigs", "easybuild-easyconfigs==5.4.1")
    sys.path.append(str(unpacked_by_pip(folder / "easybuild", "easybuild-framework==5.4.1")))
    files = sorted(easybuild.rglob("easyconfigs/?/*/*.eb"))
    counts: Counter[str] = Counter()
    for file in {*random.Random(0).sample(files, SAMPLE), *easybuild.rglob("PyTorch-*.eb")}:
        done = subprocess.run([binary, "import-easyconfig", file], cwd=scratch, capture_output=True, text=True)
        counts["converted" if done.returncode == 0 else "refused"] += 1
        if done.returncode != 0:
            print(done.stderr, end="")
            continue
        recipe = tomllib.loads(done.stdout)
        for machine in ("x86_64", "aarch64"):
            compare(file, recipe, done.stderr, machine)
        (scratch / "wheelsmith.toml").write_text(done.stdout)
        plan = subprocess.run([binary, "plan"], cwd=scratch, capture_output=True, text=True)
        counts["with a source"] += "source" in recipe
        counts["resolve as they are"] += plan.returncode == 0
        assert plan.returncode == 0 or "not carried over" in done.stderr, (file, plan.stderr)
    print(f"easyconfigs: {dict(counts)}")
