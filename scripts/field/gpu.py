"""Usage: gpu.py BINARY KIT [PART...]. Has an NVIDIA GPU judge the wheels that `scripts/field-test gpu-kit` built.

It uses no network. Dependencies, and the published wheels that it slims, are packed from what this Python 3.12 has
installed: pytest, numpy, scipy, einops, torch 2.11, torchvision and CuPy, for CUDA 13.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from inputs import run, unpacked_by_pip
from installed import pack_installed

HERE = Path(__file__).resolve().parent
NO_IMAGE = -209  # cudaErrorNoKernelImageForDevice.
SHARDS = 8


@dataclass
class Machine:
    binary: Path
    kit: Path
    scratch: Path
    target: str

    def wheelsmith(self, *arguments: object, **variables: str) -> subprocess.CompletedProcess[str]:
        command = list(map(str, [self.binary, *arguments, "--config-dir", self.scratch / "configs"]))
        variables["WHEELSMITH_CACHE"] = str(self.scratch / "cache")
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    def derive(self, command: str, wheels: Path, *options: object) -> Path:
        output = Path(tempfile.mkdtemp(dir=self.scratch))
        run(self.binary, command, wheels, *options, "-w", output)
        return output

    def test(self, *arguments: object, **variables: str) -> subprocess.CompletedProcess[str]:
        options = ["--require-gpu", "--offline", "--sources", self.scratch / "sources"]
        return self.wheelsmith("test", *arguments, *options, "--format=json", **variables)

    def must_pass(self, *arguments: object) -> None:
        done = self.test(*arguments)
        assert done.returncode == 0, f"{arguments}: {done.stdout[-3000:]}{done.stderr[-3000:]}"
        for result in json.loads(done.stdout)["wheels"]:
            checks = [check["outcome"] for check in result["checks"]]
            print(f"{result['file']}: {checks.count('passed')} of {len(checks)} checks pass, {result['counts']}")
            assert result["counts"]["not_run"] == 0


def write_offline_recipes(tree: Path) -> None:
    """Copies the shipped recipes without the checks that need conda-forge: the old glibc, and compiled extensions."""
    for part in ("configs/recipes", "configs/skips", "configs/smoke", "examples", "patches"):
        shutil.copytree(HERE.parents[1] / part, tree / part)
    for recipe in (tree / "configs/recipes").glob("*.toml"):
        kept = [block for block in recipe.read_text().split("\n\n") if "\nextension = " not in block]
        recipe.write_text("\n\n".join([*kept, "[[override]]\nwhen.family = 'cuda'\ntest.oldest_glibc = false\n"]))


def launch(wheel: Path, **variables: str) -> int:
    """The architecture of the image that ran, or CUDA's error code, negated."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(wheel, folder, "zip")
        variables["CUDA_CACHE_DISABLE"] = "1"
        code = "import probe; print(probe.probe())"
        return int(run(sys.executable, "-c", code, cwd=Path(folder), env=os.environ | variables))


def judge_probe(machine: Machine, wheel: Path) -> bool:
    ran, ran_without_ptx = launch(wheel), launch(wheel, CUDA_DISABLE_PTX_JIT="1")
    audit = json.loads(machine.wheelsmith("audit", wheel, "--arch", machine.target, "--format=json").stdout)
    findings = {finding["check"] for finding in audit["findings"]}
    counted = machine.test(wheel, "--no-oldest-glibc")
    output = Path(tempfile.mkdtemp(dir=machine.scratch))
    machine.wheelsmith("slim", wheel, "--arch", machine.target, "-w", output)
    slimmed = [launch(it) for it in output.glob("*.whl")]
    agreements = {
        "gpu/code-missing": ("gpu/code-missing" in findings) == (ran == NO_IMAGE),
        "gpu/ptx-only": ("gpu/ptx-only" in findings) == (ran != NO_IMAGE and ran_without_ptx < 0),
        "--require-gpu": (counted.returncode == 0) == (ran > 0),
        "slim": slimmed == ([] if ran == NO_IMAGE else [ran]),
    }
    wrong = [name for name, agrees in agreements.items() if not agrees]
    verdict = f"; WRONG: {wrong}" if wrong else ""
    print(f"{wheel.parent.name}: {ran}, without PTX {ran_without_ptx}, slimmed {slimmed}{verdict}")
    return not wrong


def rules(machine: Machine) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda it: judge_probe(machine, it), sorted(machine.kit.glob("probes/*/*.whl"))))
    print(f"the driver agrees on {sum(verdicts)} of {len(verdicts)} libraries")
    assert verdicts
    assert all(verdicts)


def example(machine: Machine) -> None:
    recipe, wheels = "example", machine.kit / "example"
    publish = ["publish", wheels, "-r", recipe, "--python=3.12", "--variant=cu130-x86_64,cu128-x86_64"]
    publish += ["--to", machine.scratch / "index"]
    (machine.scratch / "index").mkdir()
    assert machine.wheelsmith(*publish).returncode == 1
    machine.must_pass(wheels, "-r", recipe)
    slimmed = machine.derive("slim", wheels, "--arch", machine.target)
    machine.must_pass(slimmed, "-r", recipe)
    (for_cu130,) = slimmed.glob("*cu130*.whl")
    machine.must_pass(machine.derive("split", for_cu130), "-r", recipe)
    machine.must_pass(machine.derive("retag", for_cu130, "--as-variants"), "-r", recipe)
    other = machine.derive("slim", wheels, "--arch", "sm_100" if machine.target != "sm_100" else "sm_80")
    for refused in (machine.test(other, "-r", recipe), machine.test(slimmed, "-r", recipe, CUDA_VISIBLE_DEVICES="")):
        assert refused.returncode == 1, refused.stderr
        print("refused:", json.loads(refused.stdout)["wheels"][0]["problems"])
    sent = machine.wheelsmith(*publish)
    assert sent.returncode == 0, sent.stdout + sent.stderr


def projects(machine: Machine) -> None:
    for recipe in ("pycuda", "lightgbm"):
        machine.must_pass(machine.kit / recipe, "-r", recipe)
    machine.must_pass(machine.derive("slim", machine.kit / "lightgbm", "--arch", machine.target), "-r", "lightgbm")


def extension(machine: Machine) -> None:
    options = [machine.kit / "causal-conv1d", "-r", "causal-conv1d"]
    with ThreadPoolExecutor(SHARDS) as pool:
        list(pool.map(lambda shard: machine.must_pass(*options, f"--shard={shard + 1}/{SHARDS}"), range(SHARDS)))


def published(machine: Machine) -> None:
    """The slimmed wheels must give the very bytes that the installed ones give."""
    slimmed = machine.scratch / "slimmed"
    for project in ("torch", "torchvision", "cupy_cuda13x"):
        (wheel,) = (machine.scratch / "sources").glob(f"{project}-*.whl")
        run(machine.binary, "slim", wheel, "--arch", machine.target, "-w", slimmed)
    wheels = sorted(slimmed.glob("*.whl"))
    site = unpacked_by_pip(slimmed / "site", "--no-index", *wheels)
    # NVIDIA's libraries are found beside the package.
    (site / "nvidia").symlink_to(run(sys.executable, "-c", "import nvidia; print(*nvidia.__path__)"))
    before = run(sys.executable, HERE / "gpu_workload.py").splitlines()
    after = run(sys.executable, HERE / "gpu_workload.py", env=os.environ | {"PYTHONPATH": str(site)}).splitlines()
    print(*after, sep="\n")
    assert after[0].count(str(slimmed)) == len(wheels)
    assert before[1:] == after[1:], set(before) - set(after)
    (torch,) = slimmed.glob("torch-*.whl")
    recipe = machine.scratch / "torch.toml"
    recipe.write_text(f'extends = "pytorch"\nproject.version = "{metadata.version("torch").split("+")[0]}"\n')
    machine.must_pass(torch, "-r", recipe, "--no-suite")


PARTS = {part.__name__: part for part in (rules, example, projects, extension, published)}
INSTALLED = ["pytest", "numpy", "scipy", "narwhals", "einops", "ninja", "torchvision", "cupy-cuda13x"]


def main(binary: Path, kit: Path, names: list[str]) -> None:
    gpu = run("nvidia-smi", "--query-gpu=compute_cap,name,driver_version", "--format=csv,noheader", "--id=0")
    print(gpu)
    with tempfile.TemporaryDirectory() as scratch:
        write_offline_recipes(Path(scratch))
        pack_installed(INSTALLED, Path(scratch, "sources"), *kit.glob("dependencies/*.whl"))
        for name in names or PARTS:
            PARTS[name](Machine(binary, kit, Path(scratch), "sm_" + gpu.split(",")[0].replace(".", "")))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
