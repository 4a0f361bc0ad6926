"""A tiny project that builds in a moment, with the system's compiler and without the network."""

import json
import zipfile

from workshop import HOST_LEVEL, TOOLS

PYPROJECT = """[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "tiny"
version = "1.0"
requires-python = ">=3.10"
"""

BACKEND = """import base64, hashlib, os, pathlib, shlex, subprocess, sys, sysconfig, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    flags = shlex.split(os.environ.get("TINY_FLAGS", ""))
    subprocess.run([os.environ["CC"], "-c", "-fPIC", os.path.abspath("answer.c"), *flags], check=True)
    subprocess.run([os.environ["CC"], "-shared", "answer.o", "-o", "tiny/libanswer.so", *flags], check=True)
    python = "cp%d%d" % sys.version_info[:2]
    tag = f"{python}-{python}{sys.abiflags}-{sysconfig.get_platform().replace('-', '_')}"
    files = {str(path): path.read_bytes() for path in pathlib.Path("tiny").rglob("*") if path.is_file()}
    files["tiny/settings.txt"] = repr(config_settings).encode()
    files["tiny-1.0.dist-info/METADATA"] = pathlib.Path("METADATA").read_bytes()
    files["tiny-1.0.dist-info/WHEEL"] = f"Wheel-Version: 1.0\\nRoot-Is-Purelib: false\\nTag: {tag}\\n".encode()
    record = "tiny-1.0.dist-info/RECORD,,\\n"
    with zipfile.ZipFile(f"{folder}/tiny-1.0-{tag}.whl", "w") as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(data)}\\n"
        wheel.writestr("tiny-1.0.dist-info/RECORD", record)
    return f"tiny-1.0-{tag}.whl"
"""

FILES = {
    "pyproject.toml": PYPROJECT,
    "backend.py": BACKEND,
    "answer.c": "int answer(void) {\n  return 41;\n}\n",
    "METADATA": "Metadata-Version: 2.4\nName: tiny\nVersion: 1.0\nRequires-Python: >=3.10\n",
    "tiny/__init__.py": "import ctypes\nANSWER = ctypes.CDLL(__path__[0] + '/libanswer.so').answer()\n",
}


class Project:
    def __init__(self, shop):
        self.shop = shop
        self.folder = shop.folder / "project"
        for name, content in FILES.items():
            self.write(name, content)
        (shop.folder / "bin").mkdir()
        for tool in ("python3.12", "ccache"):
            (shop.folder / "bin" / tool).symlink_to(TOOLS / tool)
        shop.environment["PATH"] = f"{shop.folder / 'bin'}:/usr/bin:/bin"
        shop.write(
            "configs/defaults.toml",
            f'matrix.python = ["3.12"]\nrepair.platform = "{HOST_LEVEL}"\ntest.oldest_glibc = false',
        )
        self.recipe()

    def write(self, name, content):
        return self.shop.write(f"project/{name}", content)

    def recipe(self, text="", source='path = "project"'):
        self.shop.write("wheelsmith.toml", f"[source]\n{source}\n{text}")

    def arguments(self, *more):
        return ["build", "--config-dir", self.shop.folder / "configs", *more]

    def build(self, *more, **options):
        return self.shop.wheelsmith(*self.arguments(*more), **options)

    def cells(self, *more, **options):
        return json.loads(self.build("--format=json", *more, **options).stdout)["cells"]

    def stages_run(self, *more, **options):
        return [line.split(": ")[1] for line in self.build(*more, **options).stderr.splitlines() if "-cp312: " in line]

    def wheels(self):
        return sorted(self.shop.folder.glob("wheelhouse/*.whl"))

    def member(self, name):
        with zipfile.ZipFile(self.wheels()[0]) as wheel:
            return wheel.read(name)

    def answer(self):
        return self.shop.call(self.shop.install(self.wheels()[0], "--upgrade") / "tiny/libanswer.so", "answer")
