"""Real extension modules, and the real Python that judges them."""

import sys
import sysconfig
import zipfile

from workshop import MACHINE

SUFFIX = f".cpython-312-{MACHINE}-linux-gnu.so"
MODULE = f"pkg/native{SUFFIX}"
SOURCE = """#include <Python.h>
%s
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "%s"};
PyMODINIT_FUNC PyInit_%s(void) { %s; return PyModuleDef_Init(&definition); }
"""


def module(shop, code="", *flags, name="native", body=""):
    return shop.library(f"{name}.so", SOURCE % (code, name, name, body), "-I", sysconfig.get_path("include"), *flags)


def defines(*names):
    return "".join(f"int {name}(void) {{ return 1; }}\n" for name in names)


def import_error(shop, *wheels, code="import pkg.native"):
    """The last line of what Python says with these wheels unpacked; empty if all goes well."""
    site = shop.folder / f"site{len(list(shop.folder.glob('site*')))}"
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
    done = shop.run(sys.executable, "-S", "-c", code, expect=None, PYTHONPATH=str(site))
    return (done.stderr.strip() or f"exit {done.returncode}").splitlines()[-1] if done.returncode else ""


def verdicts(shop, *arguments):
    """The worst severity of each check that gives an error or a warning."""
    findings = sorted(shop.audit(*arguments)["findings"], key=lambda it: it["severity"] == "error")
    return {it["check"]: it["severity"] for it in findings if it["severity"] != "note"}
