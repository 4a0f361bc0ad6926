"""Compiles PyTorch by the recipe `pytorch-small`, and has outside tools judge the wheels. It takes many hours."""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from inputs import CLEAN, run
from published import Release
from timing import Timed

RECIPE = ["-r", "pytorch-small"]
MEMORY_LIMIT = 256 * 10**6
COMPUTE = "import torch; assert (torch.ones(3, 3) @ torch.ones(3, 3)).sum() == 27"


def build(binary: Path, folder: Path, cell_id: str) -> dict[str, Any]:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def run_until(stage: str) -> dict[str, Any]:
        options = [f"--cell={cell_id}", f"--until={stage}", "-w", folder / "pytorch-small", "--format=json"]
        cell: dict[str, Any] = json.loads(run(binary, "build", *RECIPE, *options))["cells"][0]
        return cell

    start = cpu_seconds()
    raw = run_until("compile")
    cost = cpu_seconds() - start
    cell = run_until("test") | {"raw": raw["wheel"], "cpu_seconds": cost}
    size = Path(cell["wheel"]).stat().st_size / 1e6
    print(f"{cell_id}: {cost / 3600:.2f} CPU hours, {raw['compile_cache']}, {size:.0f} MB, {cell['tests']}", flush=True)
    return cell


def check_memory(binary: Path, cell: dict[str, Any], scratch: Path) -> None:
    """With everything else unchanged, a build from the repair on does only the repair and the audit."""
    options = [f"--cell={cell['id']}", "--from=repair", "--until=audit"]
    timed = Timed([binary, "build", *RECIPE, *options], variables=os.environ | {"WHEELSMITH_CACHE": cache_of(cell)})
    timed.run(scratch / "measured")
    print(f"{cell['id']}: repair and audit take {timed.median:.0f} s and {timed.peak_bytes / 1e6:.0f} MB")
    assert timed.peak_bytes <= MEMORY_LIMIT


def cache_of(cell: dict[str, Any]) -> str:
    return str(Path(cell["log"]).parents[3])


def unpacked_libraries(cell: dict[str, Any], scratch: Path) -> Path:
    shutil.rmtree(scratch / "tree", ignore_errors=True)
    shutil.unpack_archive(cell["wheel"], scratch / "tree", "zip")
    return scratch / "tree/torch/lib"


def check_exports(cell: dict[str, Any], scratch: Path) -> None:
    for library in unpacked_libraries(cell, scratch).glob("lib[ct]*.so"):
        # A demangled name may start with a return type. PyTorch also adds overloads of its own to std.
        exports = run("nm", "--dynamic", "--defined-only", library)
        assert not re.search(r" T _ZN?K?St(?!.*5torch)|recursive_directory_iterator", exports), library


def install_from_an_index(binary: Path, cells: list[dict[str, Any]], scratch: Path) -> None:
    run(binary, "publish", *(cell["wheel"] for cell in cells), *RECIPE, "--arch=cpu", "--to", f"{scratch}/index/")
    wanted = ["torch==2.6.0+cpu", "--extra-index-url", (scratch / "index/cpu").as_uri()]
    for cell in cells:
        (python,) = (tool["path"] for tool in cell["tools"] if tool["name"] == "python")
        environment = scratch / "environment"
        installers: dict[str, list[object]] = {
            "pip": [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install"],
            "uv": ["uv", "pip", "install", "--python", environment / "bin/python"],
        }
        for name, installer in installers.items():
            run(python, "-m", "venv", "--clear", "--without-pip", environment)
            run(*installer, *wanted)
            run(environment / "bin/python", "-c", COMPUTE, env=CLEAN)
            print(f"{cell['id']}: {name} installs it from a static index")


def results_of(binary: Path, wheel: Path) -> dict[str, dict[str, str]]:
    command = [str(binary), "test", str(wheel), *RECIPE, "--cell=cpu-cp312", "--format=json"]
    (result,) = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["wheels"]
    assert result["tests"], result
    return {test["id"]: test for test in result["tests"]}


def print_differences(ours: dict[str, dict[str, str]], published: dict[str, dict[str, str]]) -> None:
    def outcome(results: dict[str, dict[str, str]], test: str) -> str:
        return f"{results[test]['outcome']} ({results[test].get('message', '')})" if test in results else "absent"

    for test in sorted(ours.keys() | published.keys()):
        if ours.get(test, {}).get("outcome") != published.get(test, {}).get("outcome"):
            print(f"{test}: {outcome(ours, test)} here, and {outcome(published, test)} in the published wheel")


def pytorch_cpu(binary: Path, folder: Path, scratch: Path) -> None:
    first, second = (build(binary, folder, cell) for cell in ("cpu-cp312", "cpu-cp313"))
    if first["compile_cache"]["misses"] > first["compile_cache"]["hits"]:
        assert second["cpu_seconds"] <= first["cpu_seconds"] / 3
    for cell in (first, second):
        check_exports(cell, scratch)
    check_memory(binary, first, scratch)
    install_from_an_index(binary, [first, second], scratch)
    published = Release("torch==2.6.0").download(folder)[0]
    print_differences(results_of(binary, first["wheel"]), results_of(binary, published))


def pytorch_gfx950(binary: Path, folder: Path, scratch: Path) -> None:
    cell = build(binary, folder, "gfx950-cp312")
    assert "mock GPU" in cell["tests"]
    check_memory(binary, cell, scratch)


def pytorch_cuda(binary: Path, folder: Path, scratch: Path) -> None:
    cell = build(binary, folder, "cu128-x86_64-cp312")
    listing = run("cuobjdump", "--list-elf", unpacked_libraries(cell, scratch) / "libtorch_cuda.so")
    assert set(re.findall(r"\.(sm_\d+)a?\.cubin", listing)) == {"sm_90"}
    check_memory(binary, cell, scratch)
