"""Compares published releases, and has the vendors' tools confirm the figures of their kernels."""

import json
import re
import struct
import subprocess
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from inputs import run
from published import Release
from timing import Timed

TORCH = ("torch==2.8.0", "torch==2.9.1")
BOTH_VENDORS = ("bitsandbytes==0.49.0", "bitsandbytes==0.51.0")
# The registers, stack and shared memory of all copies of a kernel, by its symbol and target.
Figures = dict[tuple[str, str], set[tuple[int, ...]]]


def add_cuda_figures(library: Path, figures: Figures) -> None:
    listing = subprocess.run(["cuobjdump", "-res-usage", library], capture_output=True, text=True).stdout
    for part in listing.split("Fatbin elf code")[1:]:
        target = re.findall(r"arch = (\w+)", part)[0]
        for symbol, *numbers in re.findall(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", part):
            figures[symbol, target].add(tuple(map(int, numbers)))


def without_compression(content: bytes) -> bytes:
    """Returns the bundles of a library that has only plain ones, or only compressed ones."""
    plain = b""
    for bundle in re.finditer(b"CCOB([\2\3])\0([\0\1])\0", content):
        width = 4 if bundle[1] == b"\2" else 8
        end = bundle.start() + int.from_bytes(content[bundle.end() :][:width], "little")
        frame = content[bundle.end() + 2 * width + 8 : end]
        if bundle[2] == b"\0":
            plain += zlib.decompress(frame)
        else:
            plain += subprocess.run(["zstd", "-d"], input=frame, capture_output=True, check=True).stdout
    return plain or content


def amd_code_objects(content: bytes) -> Iterator[tuple[str, bytes]]:
    for bundle in re.finditer(b"__CLANG_OFFLOAD_BUNDLE__", content):
        at = bundle.end() + 8
        for _ in range(int.from_bytes(content[at - 8 : at], "little")):
            offset, size, length = struct.unpack_from("<3Q", content, at)
            at += 24 + length
            if size > 0:
                yield content[at - length : at].decode().split("--")[-1], content[bundle.start() + offset :][:size]


def add_amd_figures(library: Path, figures: Figures) -> None:
    for target, code in amd_code_objects(without_compression(library.read_bytes())):
        library.with_suffix(".hsaco").write_bytes(code)
        for part in re.split(r"^  - ", run("llvm-readelf", "--notes", library.with_suffix(".hsaco")), flags=re.M)[1:]:
            fields = dict(re.findall(r"^ {0,4}\.(\w+): +(\S+)", part, re.M))
            if "symbol" in fields:
                keys = ("vgpr_count", "private_segment_fixed_size", "group_segment_fixed_size")
                figures[fields["name"], target].add(tuple(int(fields[key]) for key in keys))


def figures_by_name(wheel: Path, scratch: Path) -> Figures:
    figures: Figures = defaultdict(set)
    with zipfile.ZipFile(wheel) as archive:
        for member in (name for name in archive.namelist() if name.endswith(".so")):
            (library := scratch / "library.so").write_bytes(archive.read(member))
            add_figures = add_amd_figures if b".hip_fatbin" in library.read_bytes() else add_cuda_figures
            add_figures(library, figures)
    symbols = "\n".join(symbol for symbol, _ in figures)
    names = subprocess.run(["c++filt"], input=symbols, capture_output=True, text=True, check=True).stdout.splitlines()
    return {(name, target): found for name, ((_, target), found) in zip(names, figures.items(), strict=True)}


def diffs(binary: Path, folder: Path, scratch: Path) -> None:
    wheels = [Release(requirement).download(folder)[0] for requirement in BOTH_VENDORS]
    (pair,) = json.loads(run(binary, "diff", *wheels, "--format=json"))["pairs"]
    confirmed = {"sm_": 0, "gfx": 0}
    for side, wheel in zip(("old", "new"), wheels, strict=True):
        expected = figures_by_name(wheel, scratch)
        for kernel in pair["kernels"]:
            key, code = (kernel["name"], kernel["target"]), kernel[side]
            if code:
                assert (code["registers"], code["stack"], code["shared"]) in expected[key], (side, kernel)
                confirmed[kernel["target"][:3]] += 1
    assert all(confirmed.values())
    print(f"diff: cuobjdump confirms {confirmed['sm_']} kernels' figures, and llvm-readelf {confirmed['gfx']}")

    timed = Timed([binary, "diff", *(Release(requirement).download(folder)[0] for requirement in TORCH)])
    timed.run(scratch / "run")
    print(f"diff: {' and '.join(TORCH)} take {timed.median:.0f} s and {timed.peak_bytes / 1e6:.0f} MB")
    assert timed.median <= 60
    assert timed.peak_bytes <= 512e6
