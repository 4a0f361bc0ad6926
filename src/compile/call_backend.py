"""Calls one PEP 517 hook. The argument is a JSON file with the request; the answer is written beside it."""

import importlib
import json
import sys
from pathlib import Path


def load_backend(name: str, folders: list[str]) -> object:
    sys.path[:1] = [str(Path(folder).resolve()) for folder in folders]
    module, _, attributes = name.partition(":")
    backend: object = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def main(request_file: Path) -> None:
    request = json.loads(request_file.read_text(encoding="utf-8"))
    backend = load_backend(request["backend"], request["backend_path"])
    hook = request["hook"]
    # Only the hooks that build something are mandatory.
    if not hook.startswith("build_") and not hasattr(backend, hook):
        answer = None
    else:
        answer = getattr(backend, hook)(*request["arguments"])
    request_file.with_name("answer.json").write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
