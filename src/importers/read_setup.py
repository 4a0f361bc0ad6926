"""Prints, as JSON, what a project's build scripts say of it. They are parsed, and never run.

Usage: python read_setup.py FOLDER SCRIPT...

The project's own modules that the scripts import are read too.
"""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MOST_FILES, LARGEST_FILE, LONGEST_NAME = 60, 1 << 20, 120


def texts_in(node: ast.AST | None) -> list[str]:
    match node:
        case ast.Constant(str() as text):
            return [text]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [text for item in items for text in texts_in(item)]
    return []


def variable_read_by(node: ast.AST) -> str | None:
    """Projects wrap os.environ in helpers with names such as check_env_flag."""
    match node:
        case (
            ast.Call(reader, [ast.Constant(str() as name), *_])
            | ast.Subscript(reader, ast.Constant(str() as name), ast.Load())
            | ast.Compare(ast.Constant(str() as name), [ast.In() | ast.NotIn()], [reader])
        ):
            path = ast.unparse(reader).lower().removesuffix(".get").split(".")
            if all(map(str.isidentifier, [name, *path])) and "env" in path[-1] and path[-1] != "putenv":
                return name
    return None


class Script:
    def __init__(self, file: Path, root: Path) -> None:
        self.file, self.root = file, root
        self.nodes = list(ast.walk(ast.parse(file.read_bytes())))
        # For each name, the expressions that are assigned to it or that its function returns.
        self.values: dict[str, list[ast.expr]] = {}
        for node in self.nodes:
            match node:
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self.values.setdefault(ast.unparse(target), []).append(value)
                case ast.FunctionDef(name):
                    returns = [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Return)]
                    self.values.setdefault(name, []).extend(filter(None, returns))

    def module_file(self, module: str, level: int) -> Path | None:
        for start in self.file.parents[level - 1 : level] if level else (self.file.parent, self.root):
            place = start.joinpath(*module.split("."))
            for file in (place.parent / f"{place.name}.py", place / "__init__.py"):
                if file.is_file() and file.is_relative_to(self.root):
                    return file
        return None

    def imports(self) -> Iterator[Path | None]:
        for node in self.nodes:
            match node:
                case ast.Import(names):
                    yield from (self.module_file(alias.name, 0) for alias in names)
                case ast.ImportFrom(module, names, level):
                    inner = [self.module_file(f"{module or ''}.{alias.name}", level) for alias in names]
                    yield from inner if all(inner) else [self.module_file(module or "", level)]

    def outside_imports(self) -> list[str]:
        """The top-level modules that are not the project's, and that it imports outside any `try`."""
        optional = {inner for node in self.nodes if isinstance(node, ast.Try) for inner in ast.walk(node)}
        found = set()
        for node in self.nodes:
            match node:
                case ast.Import(names) if node not in optional:
                    found |= {alias.name.partition(".")[0] for alias in names}
                case ast.ImportFrom(str() as module, _, 0) if node not in optional:
                    found.add(module.partition(".")[0])
        return sorted(module for module in found if not self.module_file(module, 0))

    def variables_behind(self, node: ast.expr, seen: set[str]) -> Iterator[str]:
        """The environment variables whose value an expression may have, but for its case and the like."""
        if name := variable_read_by(node):
            yield name
            return
        match node:
            case ast.Call(ast.Attribute(inner, "lower" | "upper" | "strip" | "split" | "casefold")):
                yield from self.variables_behind(inner, seen)
            case ast.BoolOp(_, parts):
                for part in parts:
                    yield from self.variables_behind(part, seen)
            case ast.Call(named) | (ast.Name() | ast.Attribute() as named) if ast.unparse(named) not in seen:
                seen.add(ast.unparse(named))
                for value in self.values.get(ast.unparse(named), []):
                    yield from self.variables_behind(value, seen)

    def variables(self) -> list[dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        for node in self.nodes:
            if name := variable_read_by(node):
                entry = found.setdefault(name, {"name": name, "default": "", "compared_with": []})
                if isinstance(node, ast.Call) and len(node.args) > 1 and isinstance(node.args[1], ast.Constant):
                    entry["default"] = str(node.args[1].value)
        for node in self.nodes:
            if isinstance(node, ast.Compare) and not variable_read_by(node):
                sides = [node.left, *node.comparators]
                for name in {name for side in sides for name in self.variables_behind(side, set())}:
                    found[name]["compared_with"] += [text for side in sides for text in texts_in(side)]
        return list(found.values())

    def names(self) -> list[str]:
        """Its short strings, the names that it uses, and what it imports."""
        found = [text for node in self.nodes if isinstance(node, ast.Constant) for text in texts_in(node)]
        found += [ast.unparse(node) for node in self.nodes if isinstance(node, ast.Name | ast.Attribute)]
        found += [node.name for node in self.nodes if isinstance(node, ast.alias)]
        found += [node.module or "" for node in self.nodes if isinstance(node, ast.ImportFrom)]
        return sorted({name for name in found if len(name) < LONGEST_NAME})

    def literal(self, node: ast.expr) -> list[str]:
        values = self.values.get(node.id, []) if isinstance(node, ast.Name) else [node]
        return texts_in(values[0]) if len(values) == 1 else []

    def setup_arguments(self) -> dict[str, Any]:
        """Those that are spelt out. "version_file" is where the version is, if it is imported or spelt out."""
        calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        given = {
            each.arg: each.value
            for call in calls
            if ast.unparse(call.func).split(".")[-1] == "setup"
            for each in call.keywords
            if each.arg
        }
        found: dict[str, Any] = {name: texts for name, node in given.items() if (texts := self.literal(node))}
        source = self.file if "version" in found else None
        version = ast.unparse(given["version"]) if "version" in given else ""
        for node in self.nodes:
            if isinstance(node, ast.ImportFrom) and version in (alias.name for alias in node.names):
                source = self.module_file(node.module or "", node.level)
        return found | ({"version_file": [str(source.relative_to(self.root))]} if source else {})


def main(root: Path, names: list[str]) -> list[dict[str, Any]]:
    files, results = [root / name for name in names], []
    for file in files:
        result: dict[str, Any] = {"file": str(file.relative_to(root))}
        try:
            if file.stat().st_size > LARGEST_FILE:
                raise ValueError("it is too large")
            script = Script(file, root)
            result |= {"variables": script.variables(), "names": script.names(), "setup": script.setup_arguments()}
            result["imports"] = script.outside_imports()
            for module in script.imports():
                if module and module not in files and len(files) < MOST_FILES:
                    files.append(module)
        except (SyntaxError, ValueError, OSError, RecursionError, MemoryError) as error:
            result["error"] = str(error).replace("<unknown>, ", "") or type(error).__name__
        results.append(result)
    return results


if __name__ == "__main__":
    answer = json.dumps(main(Path(sys.argv[1]).resolve(), sys.argv[2:]), ensure_ascii=False)
    sys.stdout.buffer.write(answer.encode(errors="replace"))
