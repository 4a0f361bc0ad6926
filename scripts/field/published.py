"""The published wheels that the field test audits."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PLATFORMS = {
    "musl": ["musllinux_1_2_x86_64"],
    "macos": ["macosx_14_0_arm64"],
    "macos-intel": ["macosx_14_0_x86_64"],
    "windows": ["win_amd64"],
    "windows-32": ["win32"],
} | {
    machine: [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in range(5, 40))]
    for machine in ("x86_64", "aarch64", "i686", "armv7l", "s390x", "ppc64le")
}


@dataclass(frozen=True)
class Release:
    requirement: str
    platform: str = "x86_64"
    with_dependencies: bool = False

    def download(self, root: Path) -> list[Path]:
        """The wheel itself, then its dependencies."""
        folder = root / f"{self.requirement.replace('==', '-')}-{self.platform}"
        if not (folder / "complete").exists():
            options = [f"--platform={name}" for name in PLATFORMS[self.platform]]
            options += [] if self.with_dependencies else ["--no-deps"]
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "--python-version=3.12"]
            subprocess.run([*pip, *options, "--dest", str(folder), self.requirement], check=True)
            (folder / "complete").touch()
        own = self.requirement.lower().replace("-", "_").replace("==", "-") + "-"
        return sorted(folder.glob("*.whl"), key=lambda wheel: (not wheel.name.lower().startswith(own), wheel.name))


RELEASES = [
    Release("torch==2.8.0", with_dependencies=True),
    Release("torch==2.9.0", with_dependencies=True),
    Release("torch==2.9.1", with_dependencies=True),
    Release("torch==2.9.1", "aarch64"),
    Release("torch==2.9.1", "macos"),
    Release("torch==2.9.1", "windows"),
    Release("jaxlib==0.8.1"),
    Release("jax-cuda12-plugin==0.8.1"),
    Release("cupy-cuda12x==13.6.0"),
    Release("cupy-rocm-7-0==14.0.1"),
    Release("bitsandbytes==0.49.0"),
    Release("scipy==1.16.3"),
    Release("pyarrow==22.0.0"),
    Release("docutils==0.22.3"),
    Release("psutil==7.1.3"),
    Release("markupsafe==3.0.2", "i686"),
    Release("pyyaml==6.0.3", "s390x"),
    *(
        Release("numpy==2.3.5", platform)
        for platform in ("x86_64", "aarch64", "musl", "macos", "windows", "windows-32")
    ),
    *(
        Release("cryptography==46.0.3", platform)
        for platform in ("x86_64", "armv7l", "ppc64le", "macos-intel", "windows")
    ),
]
