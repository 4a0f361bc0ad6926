"""A torch of a few kilobytes on a local index, and the tiny project as an extension of it.

As in the real one, the name of a C++ function changes with each release, and that of a stable one does not.
"""

import shutil

from project import BACKEND, FILES
from workshop import ON_HOST

PACKAGE = """import ctypes, types
__version__ = {release!r}
version = types.SimpleNamespace(cuda={cuda!r}, hip=None)
FLAGS = ["-I" + __path__[0] + "/include", "-L" + __path__[0] + "/lib", "-ltorch_cpu"]
ctypes.CDLL(__path__[0] + "/lib/libtorch_cpu.so")
"""


def add_to_index(index, wheel):
    folder = index / wheel.name.split("-")[0]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.move(wheel, folder)
    links = [f'<a href="{file.name}">{file.name}</a>' for file in folder.glob("*.whl")]
    (folder / "index.html").write_text("".join(links))


def add_torch(shop, release, index="packages", cuda=None):
    minor = int(release.split(".")[1])
    header = f'int scale(int) __asm__("_ZN2at3v{minor}5scaleEi");\nint aoti_torch_scale(int);\n'
    bodies = f"int scale(int x) {{ return x * {minor}; }}\nint aoti_torch_scale(int x) {{ return x * {minor}; }}"
    files = {
        "torch/__init__.py": PACKAGE.format(release=release, cuda=cuda),
        "torch/include/torch.h": header,
        "torch/lib/libtorch_cpu.so": shop.library("libtorch_cpu.so", header + bodies),
    }
    add_to_index(shop.folder / index, shop.wheel(files, name="torch", version=release, tag=ON_HOST))


def make_extension(project, function="scale"):
    for release in ("2.11.0", "2.12.1", "2.13.0"):
        add_torch(project.shop, release)
    add_to_index(project.folder.parent / "packages", project.shop.wheel(name="ninja", tag="py3-none-any"))
    project.write("backend.py", "import torch\n" + BACKEND.replace("*flags]", "*flags, *torch.FLAGS]"))
    project.write("answer.c", f"#include <torch.h>\nint answer(void) {{ return {function}(2); }}\n")
    project.write("tiny/__init__.py", "import torch\n" + FILES["tiny/__init__.py"])
