"""Installed as sitecustomize for a cross build, where the backend runs under this machine's Python.

The target's sysconfig data gives backends the right suffix and flags. The header folder is derived from the
running interpreter instead, so it is redirected here.
"""

import os
import sysconfig

schemes: dict[str, dict[str, str]] = vars(sysconfig)["_INSTALL_SCHEMES"]
for scheme in schemes.values():
    scheme["include"] = scheme["platinclude"] = os.environ["WHEELSMITH_PYTHON_HEADERS"]
