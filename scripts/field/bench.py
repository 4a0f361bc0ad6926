"""Times wheelsmith, the newest auditwheel and the floor in turn, on wheels made from real libraries."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from bench_builds import Builds
from inputs import MACHINE, RAW, conda, extension_wheel, pack, run, unpacked_by_pip
from published import Release
from runtimes import CUDA_WHEELS, library_path
from timing import Timed

FLOOR = [sys.executable, Path(__file__).resolve().with_name("floor.py")]
BLAS_PROBE = """int cublasGetProperty(int, int*);
static PyObject* probe(PyObject* self, PyObject* unused)
{ int v; cublasGetProperty(0, &v); return PyLong_FromLong(v); }"""
COLUMNS = ["Work", "wheelsmith", "auditwheel", "Times as fast", "Floor", "Peak memory", "Output"]


class Bench:
    def __init__(self, binary: Path, folder: Path, runs: int, with_auditwheel: bool) -> None:
        self.binary, self.folder, self.runs, self.with_auditwheel = binary, folder, runs, with_auditwheel

    def compare(
        self, work: str, ours: Timed, theirs: Timed | None = None, floor: Callable[[], Timed] | None = None
    ) -> None:
        theirs = theirs if self.with_auditwheel else None
        least = None
        for _ in range(self.runs):
            ours.run(self.folder / "run")
            least = least or (floor() if floor else None)
            for other in filter(None, [theirs, least]):
                other.run(self.folder / "run")
        size = f"{ours.output_bytes / 1e6:.1f} MB" if ours.output_bytes else ""
        if theirs and size:
            size += f" ({ours.output_bytes / theirs.output_bytes - 1:+.1%})"
        cells = [
            work,
            f"{ours.median:.2f} s" if ours.median >= 0.1 else f"{ours.median * 1000:.0f} ms",
            f"{theirs.median:.1f} s, {theirs.peak_bytes / 1e6:.0f} MB" if theirs else "",
            f"{theirs.median / ours.median:.1f}" if theirs else "",
            f"{least.median:.2f} s" if least else "",
            f"{ours.peak_bytes / 1e6:.0f} MB",
            size,
        ]
        print("| " + " | ".join(cells) + " |")

    def compare_repairs(self, work: str, wheels: list[Path], variables: dict[str, str], own: list[Path]) -> None:
        """`own` are the libraries of the wheels that a repair has to edit."""
        ours = Timed([self.binary, "repair", *wheels], variables)

        def floor() -> Timed:
            return Timed([*FLOOR, "pack", "packed", *own, *set(re.findall(r"^bundled (.*) as ", ours.log, re.M))])

        self.compare(
            work, ours, Timed(["auditwheel", "repair", *wheels], variables), floor if len(wheels) == 1 else None
        )

    def compare_audits(self, work: str, wheel: Path, theirs: Timed | None = None) -> None:
        ours = Timed([self.binary, "audit", wheel], exit_codes=(0, 1))
        self.compare(work, ours, theirs, lambda: Timed([*FLOOR, "read", wheel]))

    def on_cublas(self, minors: list[int], work: str) -> None:
        site = unpacked_by_pip(self.folder / "cuda13", *CUDA_WHEELS[13])
        wheels = [extension_wheel(self.folder / "blas", BLAS_PROBE, site.rglob("libcublas.so.13"), it) for it in minors]
        self.compare_repairs(work, wheels, library_path(site), [])

    def cublas(self) -> None:
        self.on_cublas([12], "Repair an extension on cuBLAS")

    def five(self) -> None:
        self.on_cublas([10, 11, 12, 13, 14], "The same for five Pythons in one call")

    def cpu_torch(self) -> tuple[Path, Path]:
        """conda-forge's build as a raw wheel, and the prefix that has its libraries."""
        prefix = conda(self.folder / "pytorch", "pytorch=2.9.1=cpu_mkl_py312*")
        site, wheel = prefix / "lib/python3.12/site-packages", self.folder / f"raw/torch-1.0-{RAW}.whl"
        if not wheel.exists():
            tops = [site / name for name in ("torch", "torchgen", "functorch")]
            paths = sorted(
                Path(at) / name for top in tops for at, _, names in os.walk(top, followlinks=True) for name in names
            )
            files = {str(path.relative_to(site)): path for path in paths if path.exists() and path.suffix != ".pyc"}
            headers = [
                path
                for top in ("ATen", "c10", "caffe2", "torch")
                for path in sorted(prefix.glob(f"include/{top}/**/*.*"))
            ]
            pack(wheel.parent, "torch", files | {f"torch/{path.relative_to(prefix)}": path for path in headers})
        return wheel, prefix

    def torch(self) -> None:
        wheel, prefix = self.cpu_torch()
        own = sorted(prefix.glob("lib/python3.12/site-packages/torch/lib/*.so"))
        self.compare_repairs("Repair a CPU PyTorch wheel", [wheel], {"LD_LIBRARY_PATH": str(prefix / "lib")}, own)

    def audit(self) -> None:
        raw, prefix = self.cpu_torch()
        variables = {"LD_LIBRARY_PATH": str(prefix / "lib"), "WHEELSMITH_CACHE_LIMIT": "0", "HOME": str(self.folder)}
        wheel = Path(run(self.binary, "repair", raw, "-w", self.folder / "repaired", env=variables))
        self.compare_audits("Audit that wheel, repaired", wheel, Timed(["auditwheel", "show", wheel]))
        self.compare_audits(
            "Audit the published CUDA torch 2.9.1",
            Release("torch==2.9.1", with_dependencies=True).download(self.folder)[0],
        )

    def arm(self) -> None:
        (wheel,) = Release("torch==2.9.1", "aarch64").download(self.folder)
        self.compare_audits("Audit the published aarch64 torch 2.9.1", wheel, Timed(["auditwheel", "show", wheel]))

    def small(self) -> None:
        (wheel,) = Release("markupsafe==3.0.3", MACHINE).download(self.folder)
        self.compare("Audit a small wheel", Timed([self.binary, "audit", wheel]), Timed(["auditwheel", "show", wheel]))

    def both(self, work: str, wheel: Path, variables: dict[str, str]) -> None:
        self.compare(f"Repair {work}", Timed([self.binary, "repair", wheel], variables))
        repaired = run(
            self.binary, "repair", wheel, "-w", wheel.parent / "out", env=variables | {"WHEELSMITH_CACHE": "/dev/null"}
        )
        self.compare("Audit it", Timed([self.binary, "audit", repaired], exit_codes=(0, 1)))
        Path(repaired).unlink()

    def growth(self) -> None:
        folder = self.folder / "growth"
        folder.mkdir(exist_ok=True)

        def library(name: str, symbols: int) -> Path:
            stem = name.split(".")[0]
            (folder / "lib.s").write_text("".join(f".globl {stem}_{n}\n{stem}_{n}: ret\n" for n in range(symbols)))
            run(
                "gcc",
                "-shared",
                "-s",
                "-Wl,-z,noexecstack",
                f"-Wl,-soname,{name}",
                folder / "lib.s",
                "-o",
                folder / name,
            )
            return folder / name

        def needing(libraries: list[Path]) -> Path:
            return extension_wheel(folder, "static PyObject* probe(PyObject* a, PyObject* b) { return a; }", libraries)

        variables = {"LD_LIBRARY_PATH": str(folder)}
        for count in (50_000, 500_000):
            files: dict[str, Path | bytes] = {f"probe/{n % 997}/m{n}.py": b"x = %d\n" % n * 50 for n in range(count)}
            self.both(f"{count:,} members", pack(folder, "probe", files | {"probe/lib.so": library("lib.so", 1)}), {})
        for count in (50_000, 500_000):
            self.both(f"{count:,} symbols", needing([library("libmany.so", count)]), variables)
        for count in (80, 800):
            self.both(f"{count} libraries", needing([library(f"lib{n}.so", 10) for n in range(count)]), variables)

    def large(self) -> None:
        site = unpacked_by_pip(self.folder / "cuda13", *CUDA_WHEELS[13])
        (original,) = site.rglob("libcublasLt.so.13")
        folder = self.folder / "large"
        wheel = extension_wheel(folder, "static PyObject* probe(PyObject* a, PyObject* b) { return a; }", [original])
        for times in (1, 10):
            with (folder / original.name).open("wb") as file:
                file.writelines([original.read_bytes()] * times)
            self.both(
                f"a library of {original.stat().st_size * times / 1e9:.1f} GB", wheel, {"LD_LIBRARY_PATH": str(folder)}
            )
        (folder / original.name).unlink()


def main() -> None:
    cases = ["cublas", "five", "torch", "audit", "arm", "small", "growth", "large"]
    builds = ["sorter", "shards", "workflow", "example", "environment", "pytorch"]
    cases += builds
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    for given_by_the_launcher in ("binary", "folder"):
        parser.add_argument(given_by_the_launcher, type=lambda text: Path(text).resolve(), help=argparse.SUPPRESS)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"any of {', '.join(cases)} (default: all but pytorch)"
    )
    parser.add_argument("--runs", type=int, default=3, help="how many runs each median is taken from (default: 3)")
    parser.add_argument("--alone", action="store_true", help="leave the other tools out")
    options = parser.parse_intermixed_args()
    if unknown := set(options.cases) - set(cases):
        parser.error(f"there is no case {', '.join(unknown)}")
    print(f"{run('auditwheel', '--version').split(' installed')[0]}, {len(os.sched_getaffinity(0))} cores\n")
    print("| " + " | ".join(COLUMNS) + " |\n" + "|---" * len(COLUMNS) + "|")
    bench = Bench(options.binary, options.folder, options.runs, not options.alone)
    for case in sorted(options.cases or set(cases) - {"pytorch"}, key=cases.index):
        getattr(Builds(options.binary, options.folder, not options.alone) if case in builds else bench, case)()


if __name__ == "__main__":
    main()
