"""Makes a function's signature from its source, with those types that the source leaves no doubt about."""

from __future__ import annotations

import ast
import builtins
import enum
import importlib
from inspect import Parameter, Signature

from testcommander_runner import hints
from testcommander_runner.source_names import Lookup, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The only modules that a check imports. Their types are converted without running any of the user's code.
KNOWN_MODULES = (
    "typing",
    "collections.abc",
    "pathlib",
    "decimal",
    "fractions",
    "ipaddress",
    "datetime",
    "enum",
)
# The type of a parameter that takes any word.
ANY = object


class Written:
    """A default that only running the driver would give."""

    def __repr__(self) -> str:
        return "..."


def stub(source: Source, function: ast.FunctionDef | ast.AsyncFunctionDef, is_bound: bool) -> Any:
    """A function that does nothing, and has that signature. `is_bound` drops `self`."""

    def parameter(argument: ast.arg, kind: Any, default: ast.expr | None = None) -> Parameter:
        annotation = Parameter.empty if argument.annotation is None else type_of(source, argument.annotation)
        value = Parameter.empty if default is None else literal(default, Written())
        return Parameter(argument.arg, kind, default=value, annotation=annotation)

    written = function.args
    ordered = [*written.posonlyargs, *written.args]
    defaults = [None] * (len(ordered) - len(written.defaults)) + written.defaults
    parameters = [
        parameter(
            each,
            Parameter.POSITIONAL_OR_KEYWORD if each in written.args else Parameter.POSITIONAL_ONLY,
            default,
        )
        for each, default in zip(ordered, defaults)
    ][is_bound:]
    if written.vararg:
        parameters.append(parameter(written.vararg, Parameter.VAR_POSITIONAL))
    for each, default in zip(written.kwonlyargs, written.kw_defaults):
        parameters.append(parameter(each, Parameter.KEYWORD_ONLY, default))
    if written.kwarg:
        parameters.append(parameter(written.kwarg, Parameter.VAR_KEYWORD))

    def nothing() -> None: ...

    vars(nothing)["__signature__"] = Signature(parameters)
    return nothing


def literal(node: ast.expr, otherwise: object) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return otherwise


def type_of(source: Source, node: ast.expr) -> object:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        try:
            return type_of(source, ast.parse(node.value, mode="eval").body)
        except (SyntaxError, ValueError):
            return ANY
    if isinstance(node, ast.Constant):
        return type(None) if node.value is None else node.value if node.value is Ellipsis else ANY
    if isinstance(node, ast.BinOp):
        return hints.Either([type_of(source, node.left), type_of(source, node.right)])
    if not isinstance(node, ast.Subscript):
        return hints.resolve(named(source, node), None)
    origin, items = named(source, node.value), hints.items_of(node)
    if getattr(origin, "_name", None) == "Literal":
        choices = [literal(item, ANY) for item in items]
        return ANY if ANY in choices else hints.OneOf(choices)
    return hints.subscript(origin, [type_of(source, item) for item in items], None)


def named(source: Source, node: ast.expr) -> object:
    """What a name stands for, if it is built in, comes from a known module, or is a plain enum."""
    if isinstance(node, ast.Attribute):
        holder = named(source, node.value)
        return getattr(holder, node.attr, ANY) if isinstance(holder, type(ast)) else ANY
    if not isinstance(node, ast.Name):
        return ANY
    # A class may define a type for its own methods.
    if any(node.id in source.bindings(each) for each in source.tree.body if isinstance(each, ast.ClassDef)):
        return ANY
    found = source.in_module(node.id)
    if found is Lookup.MISSING:
        return getattr(builtins, node.id, ANY)
    if isinstance(found, ast.Import):
        modules = [each.name for each in found.names if (each.asname or each.name) == node.id]
        return importlib.import_module(modules[0]) if modules and modules[0] in KNOWN_MODULES else ANY
    if isinstance(found, ast.ImportFrom) and found.module in KNOWN_MODULES and not found.level:
        member = next(each.name for each in found.names if (each.asname or each.name) == node.id)
        return getattr(importlib.import_module(found.module), member, ANY)
    return enum_of(source, found) if isinstance(found, ast.ClassDef) else ANY


def enum_of(source: Source, kind: ast.ClassDef) -> object:
    bases = [named(source, base) for base in kind.bases]
    if bases not in ([enum.Enum], [enum.IntEnum], [str, enum.Enum]) or kind.decorator_list or kind.keywords:
        return ANY
    members: dict[str, object] = {}
    for statement in kind.body:
        if isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name):
            is_automatic = (
                isinstance(statement.value, ast.Call) and named(source, statement.value.func) is enum.auto
            )
            value = enum.auto() if is_automatic and str not in bases else literal(statement.value, ANY)
            if value is ANY or len(statement.targets) > 1 or target.id.startswith("_"):
                return ANY
            members[target.id] = value
        elif not isinstance(statement, ast.Expr):
            return ANY
    make: Any = enum.Enum
    return make(kind.name, members)
