"""Has NVIDIA's tools judge published wheels that `slim` has pruned."""

import hashlib
import json
import os
import shutil
import subprocess
import zipfile
from itertools import islice
from pathlib import Path

from inputs import conda, run
from published import Release
from timing import Timed

TORCH = "torch==2.9.1"
RELEASES = ["bitsandbytes==0.49.0", "cupy-cuda12x==13.6.0", TORCH]
# Disassembling all of torch takes hours. Every cubin is still compared byte for byte.
MOST_LINES = 3_000_000


def cubins(library: Path, scratch: Path) -> list[str]:
    """The hashes of the sm_90 and sm_90a code, in order, as cuobjdump finds and unpacks it."""
    (folder := scratch / "cubins").mkdir()
    subprocess.run(["cuobjdump", "--extract-elf", "sm_90", library], cwd=folder, capture_output=True)
    files = sorted(folder.iterdir(), key=lambda file: int(file.name.split(".")[-3]))
    hashes = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    shutil.rmtree(folder)
    return hashes


def disassembly(library: Path, disassembler: Path) -> tuple[int, str]:
    """The count and the hash of the lines that `cuobjdump -sass` prints for functions and instructions."""
    command = ["cuobjdump", "-sass", "-arch", "sm_90", str(library)]
    variables = os.environ | {"NVDISASM_PATH": str(disassembler)}
    digest, count = hashlib.sha256(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=variables) as process:
        for line in islice((it for it in process.stdout or () if b"/*" in it or b"Function" in it), MOST_LINES):
            digest.update(line)
            count += 1
        process.kill()
    return count, digest.hexdigest()


def compare(original: Path, slimmed: Path, disassembler: Path, scratch: Path) -> str:
    libraries, images, lines = 0, 0, 0
    with zipfile.ZipFile(original) as before, zipfile.ZipFile(slimmed) as after:
        for member in after.infolist():
            if ".dist-info/" in member.filename or before.getinfo(member.filename).CRC == member.CRC:
                continue
            old, new = (Path(it.extract(member.filename, scratch / at)) for it, at in [(before, "old"), (after, "new")])
            code, text = cubins(old, scratch), disassembly(old, disassembler)
            assert (cubins(new, scratch), disassembly(new, disassembler)) == (code, text), member.filename
            libraries, images, lines = libraries + 1, images + len(code), lines + text[0]
            old.unlink()
            new.unlink()
    assert images > 0
    assert lines > 0
    return f"{libraries} libraries edited; {images} cubins and {lines} lines of SASS are the same"


def slim(binary: Path, folder: Path, scratch: Path) -> None:
    disassembler = conda(folder / "nvdisasm", "cuda-nvdisasm=13.0") / "bin"
    for requirement in RELEASES:
        original = Release(requirement).download(folder)[0]
        timed = Timed([binary, "slim", original, "--arch=sm_90", "-w", scratch / requirement])
        timed.run(scratch / "run")
        (slimmed,) = (scratch / requirement).glob("*.whl")
        before, after = original.stat().st_size, slimmed.stat().st_size
        print(
            f"slim: {requirement}: {before / 1e6:.1f} to {after / 1e6:.1f} MB ({after / before:.1%}) in "
            f"{timed.median:.1f} s and {timed.peak_bytes / 1e6:.0f} MB"
        )
        print(f"slim: {requirement}: {compare(original, slimmed, disassembler, scratch)}")
        if requirement == TORCH:
            options = ["-r", "pytorch", "--arch=sm_90", "--no-suite", "--format=json"]
            (result,) = json.loads(run(binary, "test", slimmed, *options))["wheels"]
            print(f"slim: {TORCH}: " + ", ".join(f"{check['id']} {check['outcome']}" for check in result["checks"]))
