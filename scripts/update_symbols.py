"""Usage: update_symbols.py FOLDER [TORCH_WHEEL]. Rewrites the tables in configs/ that say who exports a symbol.

It reads conda-forge's sysroots and Pythons, which it installs into FOLDER, with nm. Given the newest torch wheel, it
also dates torch's stable functions by the guards in its headers.
"""

import os
import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

CONFIGS = Path(__file__).resolve().parent.parent / "configs"
SYSROOTS = {"64": ["2.12", "2.17", "2.28", "2.34", "2.39"], "aarch64": ["2.17", "2.28", "2.34", "2.39"]}
GLIBC = ["ld", "libc", "libm", "libdl", "librt", "libpthread", "libutil", "libnsl", "libresolv", "libanl", "libmvec"]
OTHERS = {"libgcc_s": "libgcc", "libatomic": "libgcc", "libz": "libzlib"}
PYTHONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]


def write(name: str, about: str, rows: dict[str, str]) -> None:
    header = f"# {about}\n# Measured by scripts/update_symbols.py.\n"
    (CONFIGS / name).write_text(header + "".join(f"{key}\t{rows[key]}\n" for key in sorted(rows)))


def installed(folder: Path, spec: str, subdir: str = "64") -> Path:
    prefix = folder / re.sub(r"[^\w.]+", "-", f"{spec}-{subdir}")
    if not (prefix / "conda-meta").exists():
        options = ["--quiet", "--yes", "--no-deps", "--override-channels", "--channel=conda-forge"]
        environment = os.environ | {"CONDA_SUBDIR": f"linux-{subdir}"}
        subprocess.run(["micromamba", "create", *options, "--prefix", prefix, spec], env=environment, check=True)
    return prefix


def numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def exports(file: Path) -> dict[str, list[str]]:
    """The versions of each symbol, the oldest first. One without a version has "-"."""
    found = defaultdict(list)
    for line in subprocess.check_output(["nm", "--dynamic", "--defined-only", file], text=True).splitlines():
        kind, symbol = line.split()[-2:]
        name, _, version = symbol.replace("@@", "@").partition("@")
        if kind != "A" and "PRIVATE" not in version:
            found[name].append(version or "-")
    return {name: sorted(versions, key=numbers) for name, versions in found.items()}


def files_of(library: str, root: Path) -> list[Path]:
    return list(root.glob(f"*/sysroot/lib64/{'ld-linux*' if library == 'ld' else library}.so.?"))


def glibc_homes(folder: Path, subdir: str) -> dict[tuple[str, str], str]:
    """A symbol that moves to another library keeps its old version, so its first sysroot there dates it."""
    homes: dict[tuple[str, str], str] = {}
    before = "0"
    for release in SYSROOTS[subdir]:
        root = installed(folder, f"sysroot_linux-{subdir}={release}")
        for library in GLIBC:
            for file in files_of(library, root):
                for name, versions in exports(file).items():
                    later = [version for version in versions if numbers(version) > numbers(before)]
                    homes.setdefault((name, library), later[0] if later else f"GLIBC_{release}")
        before = release
    return homes


def retired(folder: Path) -> set[str]:
    """Those that a reference without a version cannot reach in the newest glibc, such as __exp_finite."""
    root = installed(folder, f"sysroot_linux-64={SYSROOTS['64'][-1]}")
    files = [file for library in GLIBC for file in files_of(library, root)]
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", *files], text=True)
    # Such a reference binds to a default version, or to the very first.
    bound = set(re.findall(r"(\w+)@(?:@|GLIBC_2\.2\.5$)", listing, re.M))
    return {name for name, _ in glibc_homes(folder, "64")} - bound


def system_symbols(folder: Path) -> dict[str, str]:
    homes: dict[tuple[str, str], str] = {}
    for subdir in SYSROOTS:
        homes = glibc_homes(folder, subdir) | homes
        for library, package in OTHERS.items():
            file = installed(folder, package, subdir) / f"lib/{library}.so.1"
            homes = {(name, library): versions[0] for name, versions in exports(file).items()} | homes
    rows = defaultdict(list)
    for (name, library), version in sorted(homes.items()):
        rows[name].append(f"{library} {version}")
    return {name: " ".join(rows[name]) for name in rows.keys() - retired(folder)}


def python_symbols(folder: Path) -> dict[str, str]:
    pythons = defaultdict(list)
    for python in PYTHONS:
        version = python.removesuffix("t")
        build = "*" if numbers(version) < [3, 13] else f"*_cp{python.replace('.', '')}"
        for name in exports(installed(folder, f"python={version}.*={build}") / f"bin/python{version}"):
            if re.match("_*Py|PY_", name):
                pythons[name].append(python)
    return {name: "all" if found == PYTHONS else " ".join(found) for name, found in pythons.items()} | {
        "all": " ".join(PYTHONS)
    }


def guarded_functions(header: str) -> dict[str, str]:
    guards: list[str | None] = []
    found = {}
    for line in re.sub(r"//.*|/\*(?s:.*?)\*/", "", header).splitlines():
        if line.startswith("#if"):
            guard = re.search(r"TORCH_FEATURE_VERSION >= TORCH_VERSION_(\d+)_(\d+)", line)
            guards.append(f"{guard[1]}.{guard[2]}" if guard else None)
        elif line.startswith("#endif"):
            guards.pop()
        elif (name := re.search(r"\b((?:aoti_)?torch_\w+)\(", line)) and any(guards):
            found[name[1]] = max(filter(None, guards), key=numbers)
    return found


def torch_symbols(wheel: Path) -> dict[str, str]:
    with zipfile.ZipFile(wheel) as archive:
        headers = [name for name in archive.namelist() if re.search(r"(stable|aoti_torch)/(c|generated)/.*\.h$", name)]
        return {key: since for name in headers for key, since in guarded_functions(archive.read(name).decode()).items()}


def main(folder: Path, torch: list[str]) -> None:
    about = "The host's libraries that export each symbol, each with the version from which it does."
    write("system-symbols.txt", about, system_symbols(folder))
    write("python-symbols.txt", "The CPythons that export each symbol; `all` names them.", python_symbols(folder))
    for wheel in torch:
        about = "The release that added each of torch's stable functions. Those from before 2.10 are not listed."
        write("vendors/torch-symbols.txt", about, torch_symbols(Path(wheel)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
