"""Runs pip so that it looks for AMD's SDK only in the index that was named for it, and in local folders.

Usage: python -c SOURCE INDEX GLOBS PIP_ARGUMENT...

pip takes the highest version from all of its indexes, and has no setting that ties a project to one of them.
"""

import copy
import importlib.util
import os
import runpy
import sys
from fnmatch import fnmatch
from typing import Any

PIP_LOCATION = "WHEELSMITH_PIP_LOCATION"


def start_again_in_target_python() -> None:
    """pip would do this itself for --python, but without the rule."""
    at = sys.orig_argv.index("--python")
    python = sys.orig_argv[at + 1]
    os.environ[PIP_LOCATION] = str(importlib.import_module("pip").__file__)
    os.execv(python, [python, *sys.orig_argv[1:at], *sys.orig_argv[at + 2 :]])


def import_pip_from(location: str) -> None:
    spec = importlib.util.spec_from_file_location("pip", location)
    if not spec or not spec.loader:
        sys.exit(f"there is no pip at {location}")
    sys.modules["pip"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["pip"])


def tie_to_index(index: str, globs: list[str]) -> None:
    collector = importlib.import_module("pip._internal.index.collector").LinkCollector
    collect_everywhere = collector.collect_sources

    def collect_sources(self: Any, project_name: str, **more: object) -> object:
        if any(fnmatch(project_name.lower().replace("_", "-"), glob) for glob in globs):
            if not index:
                advice = "name its pip index with --rocm-index or the recipe's rocm.index"
                print(f"{project_name} is part of AMD's SDK, so no index is asked for it; {advice}", file=sys.stderr)
            self = copy.copy(self)
            self.search_scope = scope = copy.copy(self.search_scope)
            folders = [it for it in scope.find_links if "://" not in it or it.startswith("file:")]
            object.__setattr__(scope, "find_links", folders)
            object.__setattr__(scope, "index_urls", [index] if index and not scope.no_index else [])
        return collect_everywhere(self, project_name=project_name, **more)

    collector.collect_sources = collect_sources


if "--python" in sys.argv:
    start_again_in_target_python()
if PIP_LOCATION in os.environ:
    import_pip_from(os.environ.pop(PIP_LOCATION))
tie_to_index(sys.argv.pop(1), sys.argv.pop(1).split())
runpy.run_module("pip", run_name="__main__")
