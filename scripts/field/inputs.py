"""Makes raw wheels out of real libraries, for the field test and the benchmark."""

import base64
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

MACHINE = platform.machine()
RAW = f"cp312-cp312-linux_{MACHINE}"
CLEAN = {"PATH": "/usr/bin:/bin"}

EXTENSION = """#include <Python.h>
%s
static PyMethodDef methods[] = {{"probe", probe, METH_NOARGS}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "native", 0, -1, methods};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&module); }
"""


def run(*command: object, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """The standard output of a command that has to succeed."""
    done = subprocess.run(list(map(str, command)), env=env, cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))[:300]} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout.strip()


def pip(*arguments: object) -> None:
    run(sys.executable, "-m", "pip", "--quiet", *arguments, env=os.environ | {"PIP_ROOT_USER_ACTION": "ignore"})


def conda(prefix: Path, *specs: str, subdir: str | None = None) -> Path:
    if not (prefix / "conda-meta/history").exists():
        program = shutil.which("micromamba") or shutil.which("mamba") or "conda"
        options = ["--quiet", "--yes", "--override-channels", "--channel=conda-forge", "--prefix", prefix]
        run(program, "create", *options, *specs, env=os.environ | ({"CONDA_SUBDIR": subdir} if subdir else {}))
    return prefix


def unpacked_by_pip(folder: Path, *requirements: object) -> Path:
    if not folder.exists():
        pip("install", "--no-deps", "--no-compile", "--target", folder, *requirements)
    return folder


def debian_package(name: str, suite: str, folder: Path) -> Path:
    """Unpacks a package of another Debian release, from this system's mirror, and leaves the system as it is."""
    if not folder.exists():
        apt = folder.with_suffix(".apt")
        for part in ("lists/partial", "cache/archives/partial", "none"):
            (apt / part).mkdir(parents=True, exist_ok=True)
        targets = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
        mirror = next(url for url in targets if "security" not in url)
        keys = "/usr/share/keyrings/debian-archive-keyring.gpg"
        (apt / "sources.list").write_text(f"deb [signed-by={keys}] {mirror} {suite} main\n")
        (apt / "status").touch()
        state = {
            "Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists",
            "State::status": "status", "Cache": "cache",
        }  # fmt: skip
        options = [f"-oDir::{key}={apt / value}" for key, value in state.items()]
        run("apt-get", *options, "update")
        run("apt-get", *options, "download", name, cwd=apt)
        run("dpkg-deb", "--extract", *apt.glob("*.deb"), folder)
        shutil.rmtree(apt)
    return folder


def write_wheel(wheel: Path, members: Mapping[str, Path | bytes], level: int = 6) -> Path:
    """Writes the members, and a RECORD of them beside their METADATA."""
    (record,) = {f"{info}/RECORD" for name in members if (info := name.split("/")[0]).endswith(".dist-info")}
    rows = []
    with zipfile.ZipFile(wheel.with_suffix(".part"), "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for member, content in members.items():
            if isinstance(content, Path):
                archive.write(content, member)
                with content.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").digest()
            else:
                archive.writestr(member, content)
                digest = hashlib.sha256(content).digest()
            encoded = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            rows.append(f'"{member}",sha256={encoded},{archive.getinfo(member).file_size}\n')
        archive.writestr(record, "".join(rows) + f"{record},,\n")
    return wheel.with_suffix(".part").rename(wheel)


def pack(folder: Path, name: str, files: Mapping[str, Path | bytes], tag: str = RAW, level: int = 6) -> Path:
    info = f"{name}-1.0.dist-info"
    members: dict[str, Path | bytes] = {
        f"{info}/METADATA": f"Metadata-Version: 2.4\nName: {name}\nVersion: 1.0\nRequires-Python: >=3.10\n".encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    return write_wheel(folder / f"{name}-1.0-{tag}.whl", dict(files) | members | dict(files), level)


def extension_wheel(folder: Path, code: str, libraries: Iterable[Path], minor: int = 12) -> Path:
    """A wheel of the package `probe`, whose module `native` has the function `probe` that the C code defines."""
    folder.mkdir(parents=True, exist_ok=True)
    source, module = folder / "native.c", folder / "native.so"
    source.write_text(EXTENSION % code)
    flags = ["-shared", "-fPIC", "-s", "-I", sysconfig.get_path("include"), "-Wl,--no-as-needed"]
    run("gcc", source, "-o", module, *flags, *libraries)
    name = f"probe/native.cpython-3{minor}-{MACHINE}-linux-gnu.so"
    return pack(folder, "probe", {"probe/__init__.py": b"", name: module}, f"cp3{minor}-cp3{minor}-linux_{MACHINE}")
