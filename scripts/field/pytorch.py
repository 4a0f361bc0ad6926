"""Holds the recipe `pytorch` to the published 2.9.1 wheel, which is its CUDA 12.8 variant for x86_64."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

from inputs import run
from published import Release

RECIPE = ["-r", "pytorch", "--arch=cuda-x86_64"]


def pins_of(wheel: Path) -> set[str]:
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        return set(re.findall(r"^Requires-Dist: ((?:nvidia|triton)[^;\s]*)", archive.read(metadata).decode(), re.M))


def vendor_folders(library: Path) -> set[str]:
    return set(re.findall(r"\$ORIGIN[^:\]]*/nvidia/[^:\]]*", run("readelf", "--dynamic", "--wide", library)))


def as_the_backend_leaves_it(tree: Path, scratch: Path) -> Path:
    """Without what upstream's release scripts add: the pins, and the RPATHs to NVIDIA's wheels."""
    for library in tree.glob("torch/**/*.so*"):
        run("patchelf", "--set-rpath", "$ORIGIN:$ORIGIN/lib", library)
    (metadata,) = tree.glob("*.dist-info/METADATA")
    metadata.write_text(re.sub(r"Requires-Dist: (nvidia|triton).*\n", "", metadata.read_text()))
    (scratch / "raw").mkdir()
    run(sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", scratch / "raw")
    shutil.rmtree(tree)
    return next((scratch / "raw").iterdir())


def compare_targets(binary: Path, library: Path) -> None:
    (cell,) = json.loads(run(binary, "plan", *RECIPE, "--python=3.12", "--format=json"))["cells"]
    counts = Counter(re.findall(r"\.(sm_\d+a?)\.cubin", run("cuobjdump", "--list-elf", library)))
    # A few source files have more targets than the list.
    everywhere = {target for target, count in counts.items() if count > max(counts.values()) / 2}
    assert everywhere == set(cell["targets"]), counts
    print(f"pytorch: the targets agree: {', '.join(cell['targets'])}")


def audit(binary: Path, wheel: Path) -> Counter[str]:
    """Upstream's libraries take parts of libstdc++ from one another, which only linking them again could mend."""
    done = subprocess.run([binary, "audit", wheel, *RECIPE, "--format=json"], capture_output=True, text=True)
    findings = json.loads(done.stdout)["findings"]
    errors = {finding["check"] for finding in findings if finding["severity"] == "error"}
    assert errors == {"symbols/leaked-libstdcxx", "symbols/export-forbidden"}, errors
    return Counter(finding["check"] for finding in findings)


def pytorch(binary: Path, folder: Path, scratch: Path) -> None:
    published = Release("torch==2.9.1").download(folder)[0]
    shutil.unpack_archive(published, scratch / "tree", "zip")
    compare_targets(binary, scratch / "tree/torch/lib/libtorch_cuda.so")
    theirs = {path.relative_to(scratch / "tree"): vendor_folders(path) for path in scratch.glob("tree/torch/**/*.so*")}

    raw = as_the_backend_leaves_it(scratch / "tree", scratch)
    ours = Path(run(binary, "repair", raw, *RECIPE, "-w", scratch / "ours"))
    raw.unlink()
    assert pins_of(ours) == pins_of(published), pins_of(ours) ^ pins_of(published)
    print(f"pytorch: the {len(pins_of(ours))} pins agree")
    shutil.unpack_archive(ours, scratch / "tree", "zip")
    used = {member: vendor_folders(scratch / "tree" / member) for member in theirs}
    assert all(used[member] <= theirs[member] for member in theirs), used
    unused = set().union(*theirs.values()) - set().union(*used.values())
    print(f"pytorch: each RPATH entry of {len(used)} libraries is the published one; not needed: {sorted(unused)}")
    shutil.rmtree(scratch / "tree")

    repaired = Path(run(binary, "repair", published, *RECIPE, "-w", scratch / "repaired"))
    for name, wheel in {"the published wheel": repaired, "the wheel without pins and RPATHs": ours}.items():
        verdict = audit(binary, wheel)
        (result,) = json.loads(run(binary, "test", wheel, *RECIPE, "--no-suite", "--format=json"))["wheels"]
        checks = ", ".join(f"{check['id']} {check['outcome']}" for check in result["checks"])
        print(f"pytorch: {name}, repaired: audit {verdict}; {checks}")
