"""The PEP 517 backend of wheelsmith itself. It packs the program, which then repairs and audits its own wheel."""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/wheelsmith"
VERSION = re.findall(r"project\(wheelsmith VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"wheelsmith-{VERSION}"

# The README's other parts link to files of the repository.
INTRODUCTION = "\n\n".join((ROOT / "README.md").read_text(encoding="utf-8").split("\n\n")[:2])
METADATA = f"""Metadata-Version: 2.4
Name: wheelsmith
Version: {VERSION}
Summary: Builds, repairs, audits, tests and publishes portable wheels of GPU frameworks
License-Expression: MIT
License-File: LICENSE
Requires-Python: >=3.8
Description-Content-Type: text/markdown

{INTRODUCTION}
"""


def write_raw_wheel(folder: Path) -> Path:
    tag, info = f"py3-none-linux_{platform.machine()}", f"{STEM}.dist-info"
    members = {
        f"{STEM}.data/scripts/wheelsmith": PROGRAM.read_bytes(),
        f"{info}/METADATA": METADATA.encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: wheelsmith\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
    }
    record = f"{info}/RECORD,,\n"
    with zipfile.ZipFile(folder / f"{STEM}-{tag}.whl", "w") as wheel:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
            wheel.writestr(entry, content)
            digest = urlsafe_b64encode(sha256(content).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(content)}\n"
        wheel.writestr(f"{info}/RECORD", record)
    return folder / f"{STEM}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    subprocess.run([ROOT / "scripts/setup"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Hosts have these three, but older than its compiler's and libraries need.
        options = [f"--bundle-host={name}" for name in ("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1")]
        options += ["--strip", "--only-plat", f"--plat=manylinux_2_28_{platform.machine()}"]
        subprocess.run([PROGRAM, "repair", write_raw_wheel(Path(scratch)), "-w", scratch, *options], check=True)
        (wheel,) = Path(scratch).glob("*manylinux*.whl")
        subprocess.run([PROGRAM, "audit", wheel, "--index=pypi", "--strict"], check=True)
        Path(wheel_directory).mkdir(parents=True, exist_ok=True)
        shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    archive = Path(sdist_directory).resolve() / f"{STEM}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "PKG-INFO").write_text(METADATA, encoding="utf-8")
        options = [f"--prefix={STEM}/", f"--add-file={scratch}/PKG-INFO", f"--output={archive}"]
        subprocess.run(["git", "archive", *options, "HEAD"], cwd=ROOT, check=True)
    return archive.name


if __name__ == "__main__":
    print(build_wheel(sys.argv[1]))
