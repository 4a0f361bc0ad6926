"""The tiny project with many C files, and other machines to build it on."""

import shutil

from project import BACKEND, PYPROJECT

COUNT = 6
COMPILE_PARTS = """    objects = [f"part{n}.o" for n in range(%d)]
    for name in objects:
        subprocess.run(["cc", "-c", "-fPIC", "-Ifirst", "-Isecond", os.path.abspath(name[:-1] + "c")], check=True)
        subprocess.run(os.environ.get("AFTER_EACH", "true"), shell=True, check=True)
"""


def write_parts(project):
    """The library's answer is then 15 + 6 * BASE."""
    project.write("second/base.h", "#define BASE 1\n")
    for n in range(COUNT):
        project.write(f"part{n}.c", f"#include <base.h>\nint part{n}(void) {{ return {n} + BASE; }}\n")
    declarations = "".join(f"int part{n}(void);\n" for n in range(COUNT))
    calls = " + ".join(f"part{n}()" for n in range(COUNT))
    project.write("answer.c", f"{declarations}int answer(void) {{ return {calls}; }}\n")


def with_many_files(project):
    write_parts(project)
    backend = BACKEND.replace("    flags =", COMPILE_PARTS % COUNT + "    flags =")
    project.write("backend.py", backend.replace('"answer.o",', '"answer.o", *objects,'))
    project.write("pyproject.toml", PYPROJECT)


def on_a_new_machine(project, *options, **variables):
    """Builds with an empty cache at a new path, and returns the one cell."""
    shop = project.shop
    shutil.rmtree(shop.folder / "wheelhouse", ignore_errors=True)
    cache = shop.folder / f"machine-{len(list(shop.folder.glob('machine-*')))}" / "cache"
    (cell,) = project.cells("--until=audit", *options, WHEELSMITH_CACHE=str(cache), **variables)
    return cell


def use_of(cell):
    return cell["compile_cache"]["hits"], cell["compile_cache"]["misses"]
