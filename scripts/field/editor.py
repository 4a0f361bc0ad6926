"""Has `repair` edit copies of real libraries and programs, and compares each with its original."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from inputs import CLEAN, MACHINE, conda, pack, run

LARGEST = 70 << 20
MOST_OF_A_GROUP = 250
LOADER = (
    "#include <dlfcn.h>\n#include <unistd.h>\nint main(int n, char** names) { _exit(!dlopen(names[1], RTLD_NOW)); }"
)


@dataclass
class Group:
    """Files that can be repaired together, as one wheel."""

    title: str
    files: list[Path]
    loader: Path  # A program that loads the library that it is given.
    machine: str = MACHINE
    options: list[str] = field(default_factory=list)
    emulator: list[str] = field(default_factory=list)

    def loads(self, file: Path) -> bool:
        if "program interpreter" not in readelf("--segments", file).stdout or ".so" in file.name:
            command = [*self.emulator, str(self.loader), str(file)]
            return subprocess.run(command, env=CLEAN, capture_output=True, timeout=60).returncode == 0
        # The loader relocates a program without running it.
        variables = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_BIND_NOW": "1", "LD_WARN": "1"}
        for_guest = [word for name in variables if self.emulator for word in ("-E", f"{name}=1")]
        environment = CLEAN if self.emulator else CLEAN | variables
        done = subprocess.run([*self.emulator, *for_guest, file], env=environment, capture_output=True, timeout=60)
        return done.returncode == 0 and not re.search(rb"not found|undefined symbol", done.stdout + done.stderr)


def readelf(option: str, file: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["readelf", "--wide", option, file], capture_output=True, text=True, errors="replace")


def binaries(*folders: Path) -> list[Path]:
    found = []
    for path in (path for folder in folders for path in sorted(folder.iterdir())):
        plain = path.is_file() and not path.is_symlink() and path.stat().st_mode & 0o6000 == 0
        if plain and path.stat().st_size < LARGEST and "(NEEDED)" in readelf("--dynamic", path).stdout:
            found.append(path)
    # glibc's own parts work only with the loader that they came with.
    found = [path for path in found if "GLIBC_PRIVATE" not in readelf("--version-info", path).stdout]
    return found[:: len(found) // MOST_OF_A_GROUP + 1]


def as_lief_reads_it(file: Path) -> dict[str, object]:
    binary = import_module("lief").ELF.parse(str(file))
    facts: dict[str, object] = {
        "symbols": [(it.name, it.value, it.size, str(it.symbol_version)) for it in binary.dynamic_symbols],
        "versions": [it.name for need in binary.symbols_version_requirement for it in need.get_auxiliary_symbols()],
    }
    for section in binary.sections:
        if int(section.flags) & 4 or section.name in (".nv_fatbin", ".hip_fatbin", ".rodata", ".data"):
            facts[section.name] = (section.virtual_address, section.offset, hash(bytes(section.content)))
    return facts


def complaints(file: Path) -> set[str]:
    return set(re.sub(r"\b(0x)?[0-9a-f]+\b", "N", readelf("--all", file).stderr).splitlines())


def differences(group: Group, original: Path, edited: Path) -> list[str]:
    before, after = as_lief_reads_it(original), as_lief_reads_it(edited)
    found = [f"LIEF reads other {key}" for key in before if before[key] != after.get(key)]
    found += complaints(edited) - complaints(original)
    if not group.loads(edited) and group.loads(original):
        found.append("it no longer loads")
    return found


def try_group(binary: Path, group: Group, scratch: Path, totals: Counter[str]) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        files = [file for file, loads in zip(group.files, pool.map(group.loads, group.files), strict=True) if loads]
    # Each gets a name of its own, so that what it needs is bundled and not found among the others.
    originals = {f"all/{n}{'.so' if '.so' in file.name else ''}": file for n, file in enumerate(files)}
    tag = f"cp312-cp312-linux_{group.machine}"
    raw = pack(scratch, "all", originals, tag, level=1)
    # A plug-in gives every file a new search path. Modules keep libpython, as nothing here would provide it.
    options = [f"--plat=linux_{group.machine}", "--disable-isa-ext-check", "--plug-in=libbz2.so.1*", *group.options]
    command = [str(binary), "repair", str(raw), "-w", str(scratch / "out"), *options]
    done = subprocess.run(command, env=CLEAN | {"WHEELSMITH_CACHE": str(scratch)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    originals |= {member: Path(source) for source, member in re.findall(r"^bundled (.*) as (.*)$", done.stderr, re.M)}
    with zipfile.ZipFile(done.stdout.strip()) as archive:
        archive.extractall(scratch / "site")
    for member, original in originals.items():
        edited = scratch / "site" / member
        edited.chmod(0o755)
        if edited.read_bytes() == original.read_bytes():
            continue
        totals.update(
            [group.title, "with CUDA code"] if ".nv_fatbin" in readelf("-S", edited).stdout else [group.title]
        )
        for difference in differences(group, original, edited):
            totals["faults"] += 1
            print(f"    FAULT {original}: {difference}")


def editor(binary: Path, folder: Path, scratch: Path) -> None:
    import_module("lief").logging.disable()
    own = Path(sys.prefix)
    arm = conda(folder / "arm", "python=3.12", "openblas", subdir="linux-aarch64")
    cross = conda(folder / "cross", "gcc_linux-aarch64=14.3", "sysroot_linux-aarch64=2.28", "qemu-execve-aarch64")
    sysroot = cross / "aarch64-conda-linux-gnu/sysroot"
    cuda = conda(folder / "cuda", "cuda-version=13.0", "libnpp", "libnvjpeg", "bzip2")
    (scratch / "loader.c").write_text(LOADER)
    loader, arm_loader = scratch / "loader", scratch / "arm-loader"
    run("gcc", scratch / "loader.c", "-o", loader, "-ldl")
    run(cross / "bin/aarch64-conda-linux-gnu-gcc", scratch / "loader.c", "-o", arm_loader, "-ldl")

    def from_conda(prefix: Path) -> list[str]:
        return [
            f"--ldpaths={prefix}/lib",
            "--bundle-host=libstdc++*",
            "--bundle-host=libz.so*",
            "--bundle-host=libgcc_s*",
        ]

    def usable(files: list[Path]) -> list[Path]:
        # Without libpython, which repair takes from them, these would not load by design.
        return [file for file in files if ".so" not in file.name or "[libpython" not in readelf("-d", file).stdout]

    qemu = [str(cross / "bin/qemu-execve-aarch64"), "-L", str(sysroot)]
    groups = [
        Group("system libraries", usable(binaries(Path(f"/usr/lib/{MACHINE}-linux-gnu"))), loader),
        Group("system programs", binaries(Path("/usr/bin")), loader, options=["--strip"]),
        Group("toolchain files", usable(binaries(cross / "bin", own / "lib")), loader, options=from_conda(cross)),
        Group("CUDA libraries", binaries(cuda / "targets/x86_64-linux/lib"), loader, options=from_conda(cuda)),
        Group(
            "aarch64 files", usable(binaries(arm / "lib", arm / "bin")), arm_loader, "aarch64", from_conda(arm), qemu
        ),
    ]
    groups[2].options[0] += f":{own}/lib"
    totals: Counter[str] = Counter()
    for group in groups:
        try_group(binary, group, scratch / "group", totals)
    edited = sum(totals[group.title] for group in groups)
    print(f"editor: {edited} files; " + ", ".join(f"{count} {what}" for what, count in totals.items()))
    assert edited >= 500
    assert totals["faults"] == 0
