"""The benchmark's whole builds: five Pythons against one, shards, a shared cache, the example, and tests."""

import json
import os
import resource
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inputs import pack, run

PYTHONS = "3.10,3.11,3.12,3.13,3.14"

# As in a torch extension, the kernels get Python's include folder, and read a header of a build requirement.
SORTER = {
    "pyproject.toml": """[build-system]
requires = ["setuptools>=77", "nvidia-nvtx==13.0.*"]
build-backend = "setuptools.build_meta"
[project]
name = "sorter"
version = "1.0"
requires-python = ">=3.10"
[tool.setuptools]
packages = []
""",
    "setup.py": """import os, subprocess, sysconfig, nvidia, setuptools, setuptools.command.build_ext

class Build(setuptools.command.build_ext.build_ext):
    def run(self):
        includes = ["-I" + sysconfig.get_path("include"), f"-I{list(nvidia.__path__)[0]}/cu13/include"]
        targets = [f"-gencode=arch=compute_{it},code=sm_{it}" for it in (80, 90)]
        source = os.path.abspath("kernels.cu")
        subprocess.run(["nvcc", "-O3", "-Xcompiler=-fPIC", *targets, *includes, "-c", source], check=True)
        super().run()

linking = {"libraries": ["cudart"], "library_dirs": [os.environ["CUDA_HOME"] + "/lib64"], "language": "c++"}
module = setuptools.Extension("sorter", ["module.cpp"], extra_objects=["kernels.o"], **linking)
setuptools.setup(ext_modules=[module], cmdclass={"build_ext": Build})
""",
    "kernels.cu": "#include <nvtx3/nvToolsExt.h>\n#include <thrust/execution_policy.h>\n#include <thrust/sort.h>\n"
    + "".join(
        f"void sort({kind}* first, {kind}* last) {{ thrust::sort(thrust::device, first, last); }}\n"
        for kind in ("float", "double", "int", "long")
    ),
    "module.cpp": """#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "sorter"};
PyMODINIT_FUNC PyInit_sorter() { return PyModuleDef_Init(&module); }
""",
    "wheelsmith.toml": '[[variant]]\nname = "cu130"\ntargets = ["8.0", "9.0"]\n',
}


@dataclass
class Cost:
    """Of the commands that run inside a `with` block."""

    seconds: float = 0
    cpu_seconds: float = 0

    def toggle(self) -> None:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.seconds = time.perf_counter() - self.seconds
        self.cpu_seconds = usage.ru_utime + usage.ru_stime - self.cpu_seconds

    def __enter__(self) -> "Cost":
        os.sync()
        self.toggle()
        return self

    def __exit__(self, *_: object) -> None:
        self.toggle()


def disk_use(folder: Path) -> int:
    return int(run("du", "--summarize", "--block-size=1", folder).split()[0])


class Builds:
    """These share a cache, which keeps the toolchains from one run to the next."""

    def __init__(self, binary: Path, folder: Path, with_baseline: bool) -> None:
        self.binary, self.folder, self.with_baseline = binary, folder / "builds", with_baseline
        self.cache = Path(os.environ.get("WHEELSMITH_CACHE", self.folder / "cache"))
        self.variables = os.environ | {"WHEELSMITH_CACHE": str(self.cache)}
        self.folder.mkdir(exist_ok=True)

    def forget(self, *sections: str) -> None:
        for folder in [self.folder / "wheelhouse", *(self.cache / section for section in sections)]:
            shutil.rmtree(folder, ignore_errors=True)

    def wheelsmith(self, *arguments: object) -> dict[str, Any]:
        return dict(json.loads(run(self.binary, *arguments, "--format=json", env=self.variables, cwd=self.folder)))

    def by_hand(self, project: Path, pythons: list[str], with_ccache: bool) -> Cost:
        """`python -m build` and auditwheel for each Python, with the machine's own CUDA, and no test."""
        scratch = self.folder / "by-hand"
        shutil.rmtree(scratch, ignore_errors=True)
        (scratch / "bin").mkdir(parents=True)
        cuda = Path(shutil.which("nvcc") or "nvcc").resolve().parents[1]
        for name in ("nvcc", "gcc", "g++") if with_ccache else ():
            (scratch / "bin" / name).symlink_to(shutil.which("ccache") or "ccache")
        variables = os.environ | {"CUDA_HOME": str(cuda), "LD_LIBRARY_PATH": str(cuda / "lib64")}
        variables |= {"CCACHE_DIR": str(scratch / "ccache"), "PATH": f"{scratch / 'bin'}:{os.environ['PATH']}"}
        variables["PYTHONPATH"] = str(scratch / "frontend")
        run(sys.executable, "-m", "pip", "install", "--target", scratch / "frontend", "build", "tomli")
        shutil.copytree(project, scratch / "source")
        with Cost() as cost:
            for number, python in enumerate(pythons):
                run(python, "-m", "build", "--wheel", "-o", scratch / str(number), scratch / "source", env=variables)
                run("auditwheel", "repair", *scratch.glob(f"{number}/*.whl"), env=variables, cwd=scratch)
        shutil.rmtree(scratch)
        return cost

    def sorter(self) -> None:
        project = self.folder / "sorter"
        project.mkdir(exist_ok=True)
        for name, content in SORTER.items():
            (project / name).write_text(content)
        cells = self.wheelsmith("build", "-r", project, f"--python={PYTHONS}")["cells"]
        pythons = [tool["path"] for cell in cells for tool in cell["tools"] if tool["name"] == "python"]

        def ours(selection: str) -> Cost:
            self.forget("ccache", "notes", "packed", "work")
            with Cost() as cost:
                self.wheelsmith("build", "-r", project, f"--python={selection}")
            return cost

        rows = {"wheelsmith": (ours("3.12"), ours(PYTHONS))}
        for name, with_ccache in {"by hand": False, "by hand, with ccache": True}.items() if self.with_baseline else ():
            rows[name] = (self.by_hand(project, pythons[2:3], with_ccache), self.by_hand(project, pythons, with_ccache))
        for name, (one, five) in rows.items():
            print(
                f"sorter, {name}: one Python takes {one.cpu_seconds:.0f} CPU s, and five take {five.cpu_seconds:.0f}, "
                f"or {five.cpu_seconds / one.cpu_seconds:.2f} times as much, in {five.seconds:.0f} s"
            )

    def as_a_new_machine(self, *arguments: object) -> tuple[Cost, dict[str, Any]]:
        """Builds one cell with only the downloads and the toolchains cached."""
        self.forget("ccache", "notes", "packed", "work")
        with Cost() as cost:
            (cell,) = self.wheelsmith("build", *arguments)["cells"]
        return cost, cell

    def shards(self) -> None:
        build = ["-r", "lightgbm", "--arch=sm_90", "--until=audit"]
        shutil.rmtree(self.folder / "objects", ignore_errors=True)
        self.as_a_new_machine(*build, "--shard=1/99", "--shared-cache=objects")  # It fetches the tools.
        shutil.rmtree(self.folder / "objects")
        plain, _ = self.as_a_new_machine(*build)
        build.append("--shared-cache=objects")
        shards = [self.as_a_new_machine(*build, f"--shard={number}/8")[0].cpu_seconds for number in range(1, 9)]
        last, cell = self.as_a_new_machine(*build)
        print(
            f"LightGBM for sm_90, in CPU seconds: one build {plain.cpu_seconds:.0f}, shards "
            f"{', '.join(f'{it:.0f}' for it in shards)}, the build after them {last.cpu_seconds:.0f}, "
            f"with {cell['compile_cache']}. The slowest shard and that build take "
            f"{(max(shards) + last.cpu_seconds) / plain.cpu_seconds:.2f} of one build, and all together "
            f"{(sum(shards) + last.cpu_seconds) / plain.cpu_seconds:.2f}"
        )

    def workflow(self) -> None:
        test = "tests/e2e/test_workflow.py::test_five_pythons_compile_a_kernel_once"
        run("build/env/bin/python", "-m", "pytest", "-m", "slow", test)
        print("Through the generated workflow, with shards and without, five Pythons compile a kernel once")

    def pytorch(self) -> None:
        build = ["-r", "pytorch-small", "--cell=cpu-cp312", "--until=compile", "--shared-cache=objects"]
        shutil.rmtree(self.folder / "objects", ignore_errors=True)
        (cold, _), (warm, cell) = (self.as_a_new_machine(*build) for _ in range(2))
        print(
            f"pytorch-small for the CPU: {cold.cpu_seconds:.0f} CPU s, and {warm.cpu_seconds:.0f} with a full shared "
            f"cache, or {warm.cpu_seconds / cold.cpu_seconds:.2f} as much, with {cell['compile_cache']}"
        )

    def example(self) -> None:
        self.wheelsmith("build", "-r", "example", "--arch=gfx950", "--until=compile")
        self.wheelsmith("build", "-r", "example", "--arch=gfx950", "--python=3.12")
        self.forget("ccache", "environments", "packages", "packed", "wheels", "work")
        for state in ("with only the toolchains cached", "with its requirements cached too", "with nothing changed"):
            if "requirements" in state:
                self.forget("ccache", "packed", "work")
            with Cost() as cost:
                self.wheelsmith("build", "-r", "example", "--arch=gfx950")
            print(f"The example's five gfx950 wheels, {state}: {cost.seconds:.1f} s, {cost.cpu_seconds:.0f} CPU s")

    def environment(self) -> None:
        metadata = b"Metadata-Version: 2.4\nName: probe\nVersion: 1.0\nRequires-Dist: torch==2.12.*\n"
        files: dict[str, Path | bytes] = {"probe/__init__.py": b"", "probe-1.0.dist-info/METADATA": metadata}
        wheel = pack(self.folder, "probe", files, "cp312-none-any")
        # A test that fails keeps its environment, so that the disk can be measured with it.
        (self.folder / "failing.py").write_text("def test_nothing():\n    assert False\n")
        self.wheelsmith("test", wheel)
        with Cost() as cost:
            self.wheelsmith("test", wheel)
        sizes = [disk_use(self.cache)]
        try:
            self.wheelsmith("test", wheel, "--tests=failing.py")
        except RuntimeError:
            sizes.append(disk_use(self.cache))
        self.forget("work")
        print(
            f"A test with torch, the second time: {cost.seconds:.1f} s; "
            f"an environment adds {(sizes[1] - sizes[0]) / 1e6:.0f} MB"
        )
