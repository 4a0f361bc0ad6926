"""Holds the audit's table of system symbols against the real loaders of old glibcs."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from inputs import MACHINE, conda, pack, run

LEVELS = ["2.17", "2.28", "2.34", "2.39"]
LINKED = {"nothing": [], "more": ["librt.so.1", "libresolv.so.2", "libanl.so.1"]}
PLACEHOLDER = "x" * 80
# It links what Python links, and prints the files that do not load.
HOST = r"""#include <dlfcn.h>
#include <stdio.h>
int main(void) {
  for (char path[4096]; scanf("%4095s", path) == 1;) {
    void* library = dlopen(path, RTLD_NOW);
    if (library) dlclose(library); else puts(path);
  }
}"""


class Glibc:
    """conda-forge's sysroot of one glibc release."""

    def __init__(self, folder: Path, version: str) -> None:
        prefix = conda(folder / f"glibc-{version}", f"sysroot_linux-{MACHINE.replace('x86_', '')}={version}")
        (self.root,) = prefix.glob("*-conda-linux-gnu/sysroot")
        self.libraries = self.root / "lib64"
        (self.loader,) = self.libraries.glob("ld-linux*.so.?")

    def symbols(self) -> set[str]:
        names = ["libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", *LINKED["more"]]
        listing = run("nm", "--dynamic", "--defined-only", *(self.libraries / name for name in names))
        return set(re.findall(r" [^A] (\w+)@@GLIBC_\d", listing))

    def refuses(self, files: list[str], site: Path) -> set[str]:
        (site / "host.c").write_text(HOST)
        flags = [f"--sysroot={self.root}", f"-B{self.root}/usr/lib64", f"-L{self.root}/usr/lib64", "-Wl,--no-as-needed"]
        run("gcc", site / "host.c", "-o", site / "host", *flags, "-lpthread", "-ldl", "-lutil", "-lm")
        command: list[str | Path] = [self.loader, "--inhibit-cache", "--library-path", self.libraries, site / "host"]
        listing = "\n".join(files)
        return set(
            subprocess.check_output(command, input=listing, cwd=site, env={"LD_BIND_NOW": "1"}, text=True).split()
        )


def probes(symbols: set[str], oldest: Glibc, scratch: Path) -> dict[str, Path | bytes]:
    """For each symbol, libraries that refer to it without a version."""
    (scratch / "probe.c").write_text(f"extern char {PLACEHOLDER}; char* address = &{PLACEHOLDER};")
    flags = ["-shared", "-fPIC", "-nostdlib", "-s", "-Wl,--no-as-needed,-z,noseparate-code,-z,norelro"]
    files: dict[str, Path | bytes] = {}
    for kind, names in LINKED.items():
        run("gcc", scratch / "probe.c", "-o", scratch / "probe.so", *flags, *(oldest.libraries / it for it in names))
        template = (scratch / "probe.so").read_bytes()
        for symbol in sorted(symbols):
            name = symbol.encode().ljust(len(PLACEHOLDER), b"\0")
            files[f"probe/{kind}/{symbol}.so"] = template.replace(PLACEHOLDER.encode(), name)
    return files


def loader(binary: Path, folder: Path, scratch: Path) -> None:
    systems = {level: Glibc(folder, level) for level in LEVELS}
    files = probes(set().union(*(system.symbols() for system in systems.values())), systems[LEVELS[0]], scratch)
    theirs: set[str] = set()
    for level, system in reversed(systems.items()):
        wheel = pack(scratch, "probe", files, f"py3-none-manylinux_{level.replace('.', '_')}_{MACHINE}")
        if not (scratch / "site").exists():
            shutil.unpack_archive(wheel, scratch / "site", "zip")
        # A tag also promises every later glibc.
        theirs |= system.refuses(list(files), scratch / "site")
        command: list[str | Path] = [binary, "audit", wheel, "--format=json", "--select=symbols,manylinux"]
        findings = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["findings"]
        ours = {path for finding in findings if finding["severity"] == "error" for path in finding["paths"]}
        print(f"glibc {level}: of {len(files)} libraries, the loaders refuse {len(theirs)} and the audit {len(ours)}")
        assert ours == theirs, f"only we refuse {sorted(ours - theirs)}, only it refuses {sorted(theirs - ours)}"
