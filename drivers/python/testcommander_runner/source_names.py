"""Looks up names in a Python file's syntax tree, and knows when the source alone cannot tell."""

from __future__ import annotations

import ast
import enum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
# A file that mentions one of these can add or replace functions under names that it computes.
REFLECTION = frozenset(
    ["globals", "locals", "vars", "setattr", "exec", "eval", "modules"]
    + [f"__{name}__" for name in ("dict", "setattr", "getattribute", "new", "bases", "init_subclass")]
)
# Base classes that add no calls and no constructor.
EMPTY_BASES = ("object", "ABC")
# Functions that do nothing to an object or a class that they are given.
HARMLESS = ("isinstance", "issubclass", "super", "print", "repr", "str", "id", "hasattr", "getattr")


class Lookup(enum.Enum):
    """The outcome of a search that found no single definition."""

    MISSING = enum.auto()
    UNKNOWN = enum.auto()


class Source:
    """A parsed driver."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        nodes = list(ast.walk(tree))
        self.functions = [node.name for node in nodes if isinstance(node, FUNCTIONS)]
        # Names that some statement may set from a distance, as in `self.volts = ...` or `global volts`.
        self.assigned = {node.attr for node in nodes if isinstance(node, ast.Attribute) and is_stored(node)}
        self.globals = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        self.is_reflective = "__class__" in self.assigned or any(
            name_of(node) in REFLECTION for node in nodes
        )
        self.scopes: dict[ast.AST, dict[str, list[ast.AST]]] = {}
        self.escapes: dict[ast.ClassDef, bool] = {}

    def bindings(self, scope: ast.Module | ast.ClassDef) -> dict[str, list[ast.AST]]:
        """For each name, the nodes that bind it."""
        if scope not in self.scopes:
            self.scopes[scope] = {}
            for node in within(scope):
                for name in bound_by(node):
                    self.scopes[scope].setdefault(name, []).append(node)
        return self.scopes[scope]

    def in_scope(self, scope: ast.Module | ast.ClassDef, name: str) -> ast.AST | Lookup:
        bindings = self.bindings(scope)
        if self.is_reflective or name in self.assigned:
            return Lookup.UNKNOWN
        if name not in bindings:
            return Lookup.UNKNOWN if "__getattr__" in bindings or "*" in bindings else Lookup.MISSING
        first, *others = bindings[name]
        is_replaced = any(vars(star)["lineno"] > vars(first)["lineno"] for star in bindings.get("*", []))
        return first if first in scope.body and not others and not is_replaced else Lookup.UNKNOWN

    def in_module(self, name: str) -> ast.AST | Lookup:
        return Lookup.UNKNOWN if name in self.globals else self.in_scope(self.tree, name)

    def in_class(self, kind: ast.ClassDef, name: str) -> ast.AST | Lookup:
        if kind.keywords or not all(name_of(each) == "dataclass" for each in kind.decorator_list):
            return Lookup.UNKNOWN
        if name in self.bindings(kind) or self.is_reflective or name in self.assigned:
            return self.in_scope(kind, name)
        inherited = [
            found for base in kind.bases if (found := self.in_base(base, name)) is not Lookup.MISSING
        ]
        if inherited:
            return inherited[0] if len(inherited) == 1 else Lookup.UNKNOWN
        if name.startswith("__"):
            return Lookup.MISSING
        return Lookup.UNKNOWN if self.is_handed_out(kind) else self.in_scope(kind, name)

    def in_base(self, base: ast.expr, name: str) -> ast.AST | Lookup:
        kind = self.in_module(base.id) if isinstance(base, ast.Name) else None
        if isinstance(kind, ast.ClassDef):
            return self.in_class(kind, name)
        return Lookup.MISSING if name_of(base) in EMPTY_BASES else Lookup.UNKNOWN

    def constructor_of(self, kind: ast.ClassDef) -> ast.AST | Lookup:
        has_dataclass = any(isinstance(node, ast.ClassDef) and node.decorator_list for node in self.tree.body)
        if has_dataclass and "__init__" not in self.bindings(kind):
            return Lookup.UNKNOWN
        return self.in_class(kind, "__init__")

    def is_handed_out(self, kind: ast.ClassDef) -> bool:
        """Whether the class or an instance is given to a function, which could add calls to it."""
        if kind not in self.escapes:
            self.escapes[kind] = is_an_argument(kind, "self") or is_an_argument(self.tree, kind.name)
        return self.escapes[kind]


def is_an_argument(scope: ast.AST, name: str) -> bool:
    calls = [node for node in ast.walk(scope) if isinstance(node, ast.Call) and name_of(node) not in HARMLESS]
    given = [value for call in calls for value in [*call.args, *(each.value for each in call.keywords)]]
    return any(isinstance(value, ast.Name) and value.id == name for value in given)


def within(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a scope, without the insides of the functions and classes that it defines."""
    for node in ast.iter_child_nodes(scope):
        if not is_main_block(node):
            yield node
            if not isinstance(node, DEFINITIONS):
                yield from within(node)


def is_main_block(node: ast.AST) -> bool:
    """A resident driver is imported, so this block does not run."""
    return isinstance(node, ast.If) and not node.orelse and ast.dump(node.test) == IS_MAIN


IS_MAIN = ast.dump(ast.parse("__name__ == '__main__'", mode="eval").body)


def bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return [each.asname or each.name.partition(".")[0] for each in node.names]
    if isinstance(node, ast.Name):
        return [node.id] if is_stored(node) else []
    # Definitions, `except ... as` and the patterns of `match` all have this field.
    name = None if isinstance(node, ast.alias) else getattr(node, "name", None)
    return [name] if isinstance(name, str) else []


def is_stored(node: ast.Name | ast.Attribute) -> bool:
    return not isinstance(node.ctx, ast.Load)


def name_of(node: ast.AST) -> str | None:
    """The last name of `a`, `a.b` or `a.b(...)`, or the name of a function that is being defined."""
    if isinstance(node, ast.Call):
        return name_of(node.func)
    if isinstance(node, FUNCTIONS):
        return node.name
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None
