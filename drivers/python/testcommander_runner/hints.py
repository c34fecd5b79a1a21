"""Reads type annotations, also those that are text and that this Python could not evaluate by itself."""

from __future__ import annotations

import builtins
import inspect
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable
    from typing import Any

UNKNOWN = inspect.Parameter.empty
# Where to look for a name that the driver imports only for a type checker.
USUAL_MODULES = ("collections.abc", "typing", "pathlib", "decimal")


class Either:
    """A union of types."""

    def __init__(self, kinds: list[object]) -> None:
        self.kinds: list[object] = []
        for kind in kinds:
            self.kinds += kind.kinds if isinstance(kind, Either) else [kind]


class OneOf:
    """The values that a `Literal` allows."""

    def __init__(self, choices: list[object]) -> None:
        self.choices = choices


class Container:
    """A collection, such as `list`, with the types of its items."""

    def __init__(self, origin: type, items: list[object]) -> None:
        self.origin, self.items = origin, items


def signature_of(function: Callable[..., object]) -> inspect.Signature | None:
    """A function that is written in C may have none."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        import annotationlib

        options["annotation_format"] = annotationlib.Format.FORWARDREF
    try:
        return inspect.signature(function, **options)
    except (TypeError, ValueError):
        return None


def resolve(annotation: Any, owner: Any) -> object:
    """Gives a plain type, one of the classes above, or UNKNOWN. `owner` is the function or the class."""
    annotation = getattr(annotation, "__forward_arg__", annotation)
    if isinstance(annotation, str):
        import ast

        try:
            return evaluate(ast.parse(annotation, mode="eval").body, owner)
        except Exception:
            return UNKNOWN  # An annotation may be any text, such as a description.
    if annotation is None:
        return type(None)
    if hasattr(annotation, "__metadata__"):
        return resolve(annotation.__origin__, owner)
    for alias in ("__supertype__", "__value__"):
        if hasattr(annotation, alias):
            return resolve(getattr(annotation, alias), owner)
    if type(annotation) is getattr(types, "UnionType", None):
        return Either([resolve(kind, owner) for kind in annotation.__args__])
    if getattr(annotation, "__origin__", None):
        return subscript(annotation.__origin__, list(getattr(annotation, "__args__", ())), owner)
    return UNKNOWN if getattr(annotation, "__module__", None) == "typing" else annotation


def subscript(origin: Any, items: list[Any], owner: Any) -> object:
    form = getattr(origin, "_name", None) or getattr(origin, "__name__", None)
    if form == "Literal":
        return OneOf(items)
    kinds = [resolve(item, owner) for item in items]
    if form in ("Union", "Optional"):
        return Either([*kinds, type(None)] if form == "Optional" else kinds)
    if form == "Annotated":
        return kinds[0]
    origin = getattr(origin, "__origin__", origin)
    is_collection = hasattr(origin, "__iter__") and origin.__module__.startswith(("builtins", "collections"))
    return Container(origin, kinds) if is_collection else origin


def evaluate(node: ast.expr, owner: Any) -> object:
    """Python 3.8 has neither `int | None` nor `list[int]`, although a driver may write them as text."""
    import ast

    if isinstance(node, ast.BinOp):
        return Either([evaluate(node.left, owner), evaluate(node.right, owner)])
    if not isinstance(node, ast.Subscript):
        return resolve(value_of(node, owner), owner)
    items = [
        evaluate(item, owner) if isinstance(item, (ast.BinOp, ast.Subscript)) else value_of(item, owner)
        for item in items_of(node)
    ]
    return subscript(value_of(node.value, owner), items, owner)


def items_of(node: ast.Subscript) -> list[ast.expr]:
    import ast

    inside: Any = node.slice
    if sys.version_info < (3, 9):
        inside = getattr(inside, "value", inside)
    return inside.elts if isinstance(inside, ast.Tuple) else [inside]


def value_of(node: ast.expr, owner: Any) -> object:
    import ast

    code = compile(ast.Expression(node), "<annotation>", "eval")
    return eval(code, {}, {name: look_up(name, owner) for name in code.co_names})


def look_up(name: str, owner: Any) -> object:
    """Looks in the owner's class, and then in its module."""
    holder = getattr(owner, "__self__", owner)
    classes = (holder if isinstance(holder, type) else type(holder)).__mro__
    for kind in classes:
        if isinstance(vars(kind).get(name), type):
            return vars(kind)[name]
    function = inspect.unwrap(inspect.getattr_static(owner, "__init__") if isinstance(owner, type) else owner)
    module = sys.modules.get(getattr(owner, "__module__", ""), builtins)
    for namespace in (getattr(function, "__globals__", {}), vars(module), vars(builtins)):
        if name in namespace:
            return namespace[name]
    for usual in USUAL_MODULES:
        __import__(usual)
        if hasattr(sys.modules[usual], name):
            return getattr(sys.modules[usual], name)
    return UNKNOWN
