"""Reads the variables that a Python file sets, without running it, and prints them as JSON.

Usage: python read_python.py FILE CONSTANTS_AS_JSON LAST_VARIABLE_OR_NOTHING

Assignments and `if` are followed as far as the operations below go. A value that depends on anything else is null.
"lines" has the line of each value, in the order in which the values are written.
"""

import ast
import io
import json
import resource
import sys
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MOST_NAMES, MOST_WORK, MOST_MEMORY, DEEPEST = 2000, 4_000_000, 1 << 29, 32
TEXT_METHODS = {"format", "join", "lower", "replace", "split", "upper"}


@dataclass
class Datum:
    """A list or dict holds more of these. A tuple or set is a list, and None is unknown."""

    value: Any
    line: int = 0

    def parts(self) -> list["Datum"]:
        return list(self.value.values()) if type(self.value) is dict else self.value if type(self.value) is list else []

    def walk(self, depth: int = 0) -> Iterator["Datum"]:
        if depth > DEEPEST:
            raise RecursionError
        yield self
        for part in self.parts():
            yield from part.walk(depth + 1)

    def plain(self, must_be_known: bool = True) -> Any:
        if type(self.value) is dict:
            return {key: part.plain(must_be_known) for key, part in self.value.items()}
        if self.value is None and must_be_known:
            raise LookupError
        return tuple(part.plain(must_be_known) for part in self.value) if type(self.value) is list else self.value


class Reader:
    def __init__(self, constants: dict[str, Any]) -> None:
        self.variables = {name: Datum(value) for name, value in constants.items()}
        self.work = 0

    def evaluate(self, node: ast.expr) -> Datum:
        try:
            datum = Datum(self.value_of(node), node.lineno)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            datum = Datum(None, node.lineno)
        self.work += sum(len(part.value) + 1 if type(part.value) is str else 16 for part in datum.walk())
        if self.work > MOST_WORK:
            raise MemoryError
        return datum

    def plain(self, node: ast.expr) -> Any:
        return self.evaluate(node).plain()

    def value_of(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | int() as value) if type(value) is str or int(value) < 1 << 63:
                return value
            case ast.Name(name):
                return self.variables[name].value
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [self.evaluate(item) for item in items]
            case ast.Dict(keys, values) if None not in keys:
                return {
                    "" + self.plain(key): self.evaluate(item) for key, item in zip(keys, values, strict=True) if key
                }
            case ast.JoinedStr(parts):
                return "".join(str(self.plain(part)) for part in parts)
            case ast.FormattedValue(inner, -1, None):
                return self.plain(inner)
            case ast.IfExp(test, body, otherwise):
                return self.evaluate(body if self.plain(test) else otherwise).value
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [right]):
                return (self.plain(left) == self.plain(right)) == isinstance(sign, ast.Eq)
            case ast.Compare(left, [ast.In()], [right]):
                return self.plain(left) in self.plain(right)
            case ast.BinOp(left, ast.Add(), right):
                total = self.evaluate(left).value + self.evaluate(right).value
                return None if type(total) is int else total
            case ast.BinOp(left, ast.Mod(), right):
                return str.__mod__(self.plain(left), self.plain(right))
            case ast.Subscript(collection, index):
                item = self.evaluate(collection).value[self.plain(index)]
                return item if type(item) is str else item.value
            case ast.Call(ast.Attribute(table, "get"), [key, *fallback], []):
                found = self.evaluate(table).value.get(self.plain(key))
                return (found or self.evaluate(fallback[0])).value
            case ast.Call(ast.Attribute(text, method), arguments, []) if method in TEXT_METHODS:
                result = getattr(str, method)(self.plain(text), *map(self.plain, arguments))
                return [Datum(part, node.lineno) for part in result] if method == "split" else result
        return None

    def assign(self, name: str, value: Any, line: int) -> None:
        self.variables[name] = Datum(value, line)
        if len(self.variables) > MOST_NAMES:
            raise SyntaxError(f"it sets more names than the limit of {MOST_NAMES}")

    def forget_what_may_change_in(self, statement: ast.stmt) -> None:
        loops = [loop.target for loop in ast.walk(statement) if isinstance(loop, ast.For | ast.comprehension)]
        counters = {name for target in loops for name in ast.walk(target)}
        for node in ast.walk(statement):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                target = getattr(node.value.func, "value", None)
            else:
                target = node if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) else None
            while isinstance(target, ast.Subscript | ast.Attribute):
                target = target.value
            if isinstance(target, ast.Name) and (target not in counters or target.id in self.variables):
                self.assign(target.id, None, target.lineno)

    def extend(self, name: ast.Name, more: ast.expr) -> None:
        total = ast.copy_location(ast.BinOp(name, ast.Add(), more), name)
        self.assign(name.id, self.evaluate(total).value, name.lineno)

    def perform(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign(targets, value) if all(isinstance(target, ast.Name) for target in targets):
                    result = self.evaluate(value).value
                    for target in targets:
                        self.assign(ast.unparse(target), result, target.lineno)
                case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self.assign(name, self.evaluate(value).value, statement.lineno)
                case ast.AugAssign(ast.Name() as variable, ast.Add(), more):
                    self.extend(variable, more)
                case ast.Expr(ast.Call(ast.Attribute(ast.Name() as variable, "extend"), [more])):
                    self.extend(variable, more)
                case ast.Expr(ast.Call(ast.Attribute(ast.Name() as variable, "append"), [item])):
                    self.extend(variable, ast.copy_location(ast.List([item], ast.Load()), item))
                case ast.If(test, body, otherwise) if (holds := self.evaluate(test).value) is not None:
                    self.perform(body if holds else otherwise)
                case _:
                    self.forget_what_may_change_in(statement)


def comments_in(source: str) -> dict[str, dict[int, str]]:
    """By the line of a string. Strings that are commented out are no comments."""
    above, beside, block, last_line = {}, {}, [], 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        text = token.string[1:].strip()
        if token.type == tokenize.COMMENT and token.start[0] == last_line:
            beside[last_line] = text
        elif token.type == tokenize.COMMENT and any(map(str.isalpha, text)) and text[0] not in "\"'":
            block.append(text)
        elif token.type == tokenize.STRING or token.exact_type in (tokenize.RBRACE, tokenize.RSQB, tokenize.RPAR):
            if token.type == tokenize.STRING:
                last_line = token.start[0]
                above.update({last_line: " ".join(block)} if block else {})
            block = []
    return {"above": above, "beside": beside}


def read(source: str, constants: dict[str, Any], only: str) -> dict[str, Any]:
    """With `only`, it stops at that variable's first value, and tells whether the name occurs again."""
    statements = ast.parse(source).body
    reader, is_used_later = Reader(constants), False
    for done, statement in enumerate(statements, 1):
        reader.perform([statement])
        if only in reader.variables:
            later = (node for rest in statements[done:] for node in ast.walk(rest))
            is_used_later = any(isinstance(node, ast.Name) and node.id == only for node in later)
            break
    variables = Datum(reader.variables)
    lines = [datum.line for datum in variables.walk(-1)]
    return {"variables": variables.plain(False), "lines": lines, "used_later": is_used_later} | comments_in(source)


def main(file: Path, constants: str, only: str) -> dict[str, Any]:
    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    try:
        return read(file.read_text(encoding="utf-8-sig", errors="replace"), json.loads(constants), only)
    except (SyntaxError, ValueError) as error:
        return {"error": getattr(error, "msg", str(error)), "line": getattr(error, "lineno", None)}
    except MemoryError:
        return {"error": "its values grow larger than any settings could be"}
    except RecursionError:
        return {"error": "its values are nested too deep"}


if __name__ == "__main__":
    answer = json.dumps(main(Path(sys.argv[1]), *sys.argv[2:]), ensure_ascii=False)
    sys.stdout.buffer.write(answer.encode(errors="replace"))
