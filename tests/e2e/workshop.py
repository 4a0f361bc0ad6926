"""A scratch folder in which tests compile libraries, pack wheels and run wheelsmith."""

import base64
import hashlib
import json
import os
import platform
import re
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("WHEELSMITH_BINARY", REPOSITORY / "build/wheelsmith"))
CACHE = REPOSITORY / "build/test-cache"
TOOLS = Path(sys.executable).parent
MACHINE = platform.machine()
HOST_LEVEL = "manylinux_" + platform.libc_ver()[1].replace(".", "_")
PORTABLE = f"cp312-cp312-manylinux_2_28_{MACHINE}"
ON_HOST = f"cp312-cp312-{HOST_LEVEL}_{MACHINE}"
RAW = f"cp312-cp312-linux_{MACHINE}"
INFO = "pkg-1.0.dist-info"


def as_bytes(content):
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode() if isinstance(content, str) else content


def sha256(content):
    return hashlib.sha256(as_bytes(content)).hexdigest()


def manifest_of(wheel):
    return json.loads(Path(f"{wheel}.manifest.json").read_text())


def last_run(wheel):
    return [run for run in manifest_of(wheel)["test_runs"] if run["sha256"] == sha256(wheel)][-1]


def record_hash(data, algorithm="sha256"):
    return f"{algorithm}=" + base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest()).decode().rstrip("=")


def quoted(field):
    return '"' + field.replace('"', '""') + '"'


def calls(callee, caller):
    """C for a function that returns one more than another."""
    return f"int {callee}(void); int {caller}(void) {{ return {callee}() + 1; }}"


class Workshop:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "WHEELSMITH_CACHE": str(folder / "cache")}
        self.environment |= {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
        return path

    def run(self, *command, expect=0, cwd=None, **variables):
        done = subprocess.run(
            list(map(str, command)), cwd=cwd or self.folder, env=self.environment | variables,
            capture_output=True, text=True, errors="replace", timeout=1500,
        )  # fmt: skip
        done.text = done.stdout + done.stderr
        assert expect is None or done.returncode == expect, done.text
        return done

    def wheelsmith(self, *arguments, **options):
        return self.run(BINARY, *arguments, **options)

    def compile(self, name, code, *flags, compiler="gcc"):
        source = self.write(f"{name}.{'cpp' if '++' in compiler else 'c'}", code)
        self.run(compiler, source, "-o", name, "-s", *flags)
        return self.folder / name

    def library(self, name, code="int one(void) { return 1; }", *flags, compiler="gcc"):
        own_name = f"-Wl,-soname,{Path(name).name}"
        return self.compile(name, code, "-shared", "-fPIC", own_name, "-Wl,--no-as-needed", *flags, compiler=compiler)

    def foreign_library(self, name, target, code="int one(void) { return 1; }", *flags):
        return self.library(name, code, f"--target={target}", "-fuse-ld=lld", "-nostdlib", *flags, compiler="clang")

    def wheel(self, files=None, tag=PORTABLE, fields=None, readme="Hello.", version="1.0", tamper=None, name="pkg"):
        """A sound wheel. `files` can replace its own members; `tamper` changes them after RECORD is made."""
        info = f"{name}-{version}.dist-info"
        fields = {
            "Metadata-Version": "2.4", "Name": name, "Version": version, "Requires-Python": ">=3.10",
            "Description-Content-Type": "text/markdown",
        } | (fields or {})  # fmt: skip
        listed = {key: [value] if isinstance(value, str) else value or [] for key, value in fields.items()}
        prefix, _, platforms = tag.rpartition("-")
        members = {
            f"{name}/__init__.py": "",
            f"{info}/METADATA": "".join(f"{key}: {v}\n" for key in listed for v in listed[key]) + "\n" + readme,
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: {str(platforms == 'any').lower()}\n"
            + "".join(f"Tag: {prefix}-{each}\n" for each in platforms.split(".")),
        } | (files or {})
        members = {path: as_bytes(content) for path, content in members.items() if content is not None}
        rows = [f"{quoted(path)},{record_hash(data)},{len(data)}\n" for path, data in members.items()]
        members[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"])
        members |= tamper or {}
        path = self.write(f"dist/{name}-{version}-{tag}.whl", b"")
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in members.items():
                if content is not None:
                    add_member(archive, member, as_bytes(content))
        return path

    def audit(self, *arguments):
        done = self.wheelsmith("audit", "--format", "json", *arguments, expect=None)
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["ok"] else 1)
        return report

    def checks(self, *arguments):
        """The names of the checks that give an error or a warning."""
        return {finding["check"] for finding in self.audit(*arguments)["findings"] if finding["severity"] != "note"}

    def only_finding(self, check, *arguments):
        findings = [finding for finding in self.audit(*arguments)["findings"] if finding["severity"] != "note"]
        assert [finding["check"] for finding in findings] == [check]
        return findings[0]

    def dynamic(self, path, tag):
        return re.findall(rf"\({tag}\).*\[(.*)\]", self.run("readelf", "--dynamic", "--wide", path).stdout)

    def call(self, library, function, **variables):
        """What a function returns once the system's loader has loaded its library."""
        script = f"import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).{function}())"
        return int(self.run(sys.executable, "-c", script, library, **variables).stdout)

    def install(self, wheel, *options):
        self.run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target=site", *options, wheel)
        return self.folder / "site"


def add_member(archive, name, data, mode=None):
    entry = zipfile.ZipInfo(name, (2025, 6, 1, 12, 0, 0))
    entry.external_attr = (mode or (0o100755 if data.startswith(b"\x7fELF") else 0o100644)) << 16
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Duplicate name")
        archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
