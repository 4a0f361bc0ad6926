"""Releases published torch extensions by the shipped recipes, and has pip and uv install them from a static index."""

import json
import shutil
import sys
from pathlib import Path

from inputs import run

SELECTIONS = {"causal-conv1d": [], "torch-spline-conv": ["--against=torch=2.12"]}
# Each loads its kernels' module. The second also runs an operator on the CPU.
USES = {
    "causal-conv1d": "import causal_conv1d, causal_conv1d_cuda; assert causal_conv1d_cuda.causal_conv1d_fwd",
    "torch-spline-conv": """
from torch_spline_conv import spline_basis
basis, _ = spline_basis(torch.tensor([[0.125]]), torch.tensor([5]), torch.tensor([1], dtype=torch.uint8), 1)
assert basis.tolist() == [[0.5, 0.5]], basis
""",
}


def install_and_use(project: str, index: str, installer: str, scratch: Path) -> str:
    """Returns the version of torch that the installer chose."""
    python = scratch / "environment/bin/python"
    run(sys.executable, "-m", "venv", scratch / "environment")
    command: list[object] = [python, "-m", "pip", "install"]
    if installer == "uv":
        command = ["uv", "pip", "install", "--python", python, "--cache-dir", scratch / "environment/uv"]
    run(*command, "--extra-index-url", index, "--only-binary=:all:", project)
    version = run(python, "-c", f"import torch\n{USES[project]}\nprint(torch.__version__)")
    shutil.rmtree(scratch / "environment")
    return version


def extensions(binary: Path, folder: Path, scratch: Path) -> None:
    for project, selection in SELECTIONS.items():
        options = ["-r", project, "--python=3.12", "--arch=sm_90", *selection]
        for cell in json.loads(run(binary, "build", *options, "-w", scratch / project, "--format=json"))["cells"]:
            wheel = Path(cell["wheel"])
            print(f"{wheel.name}: {cell['status']} in {cell['seconds']:.0f} s, {wheel.stat().st_size / 1e6:.1f} MB")
        options += ["--allow-no-gpu", "--to", f"{scratch}/index", "--format=json"]
        sent = json.loads(run(binary, "publish", scratch / project, *options))
        for upload in sent["wheels"]:
            for installer in ("pip", "uv"):
                version = install_and_use(project, upload["index_url"], installer, scratch)
                if f"torch{version.rsplit('.', 1)[0]}-" not in upload["file"]:
                    raise RuntimeError(f"{installer} installed torch {version} for {upload['file']}")
                print(f"{upload['file']}: {installer} installs it with torch {version}")
