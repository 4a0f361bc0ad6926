"""Builds published projects from their source distributions, by the shipped recipes. A failed cell raises."""

import json
from pathlib import Path

from inputs import run

SELECTIONS = {"pycuda": [], "cupy": ["--arch=sm_90", "--python=3.12"], "lightgbm": ["--arch=sm_90,gfx950"]}


def projects(binary: Path, folder: Path, scratch: Path) -> None:
    for recipe, selection in SELECTIONS.items():
        cells = json.loads(run(binary, "build", "-r", recipe, *selection, "-w", scratch / recipe, "--format=json"))
        for cell in cells["cells"]:
            wheel = Path(cell["wheel"])
            print(f"{wheel.name}: {cell['status']} in {cell['seconds']:.0f} s, {wheel.stat().st_size / 1e6:.1f} MB")
