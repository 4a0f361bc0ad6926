"""Usage: main.py BINARY FOLDER [NAME...]. Exits with 1 if an outside tool does not bear wheelsmith out."""

import sys
import tempfile
from pathlib import Path

from adoption import adoption
from audits import audit_releases
from components import components
from diffs import diffs
from easyconfigs import easyconfigs
from editor import editor
from extensions import extensions
from forms import forms
from from_init import from_init
from gpu_kit import gpu_kit
from loader import loader
from projects import projects
from pytorch import pytorch
from pytorch_small import pytorch_cpu, pytorch_cuda, pytorch_gfx950
from runtimes import cuda, hidden, rocblas, self_contained, zip64
from slimming import slim
from suites import numpy_suite
from working import broken, working

TRIALS = {
    "cuda": cuda,
    "rocblas": rocblas,
    "components": components,
    "self-contained": self_contained,
    "zip64": zip64,
    "hidden": hidden,
    "editor": editor,
    "slim": slim,
    "diff": diffs,
    "forms": forms,
    "suite": numpy_suite,
    "loader": loader,
    "working": working,
    "broken": broken,
    "adoption": adoption,
    "pytorch": pytorch,
    "projects": projects,
    "extensions": extensions,
    "from-init": from_init,
    "easyconfigs": easyconfigs,
}
# These take hours, or only prepare for a machine with a GPU, so they run only when they are named.
LONG_TRIALS = {
    "pytorch-cpu": pytorch_cpu,
    "pytorch-gfx950": pytorch_gfx950,
    "pytorch-cuda": pytorch_cuda,
    "gpu-kit": gpu_kit,
}


def main(binary: Path, folder: Path, names: list[str]) -> int:
    for name, trial in (TRIALS | LONG_TRIALS).items():
        if name in (names or TRIALS):
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                trial(binary, folder, Path(scratch))
    releases = [name for name in names if name not in TRIALS | LONG_TRIALS]
    return audit_releases(str(binary), folder, releases) if releases or not names else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]))
