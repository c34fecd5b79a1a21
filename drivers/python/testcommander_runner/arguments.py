"""Converts the words of a call to the types that a function's annotations or defaults ask for."""

from __future__ import annotations

import collections.abc
import contextlib
import enum
import inspect
import json
import os
import re
import sys

from testcommander_runner import hints
from testcommander_runner.resident import Outcome

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
# The modules whose classes are made from their own text.
PARSED_BY_CONSTRUCTOR = ("decimal", "fractions", "ipaddress", "uuid")
COLLECTIONS = (list, tuple, set, frozenset)


class Misfit(Exception):
    """A word does not fit its type. The text says what was wanted, as in "a whole number"."""


class Binding:
    """The parameter and the type for each word of a call, found once for each number and naming of words."""

    def __init__(self, name: str, function: Callable[..., object], count: int, names: list[str]) -> None:
        self.name, self.function = name, function
        self.positional: list[tuple[str, object]] = [("", str)] * count
        self.named: dict[str, object] = dict.fromkeys(names, str)
        signature = hints.signature_of(function)
        if signature is None:
            return
        try:
            bound = signature.bind(*range(count), **{name: name for name in names})
        except TypeError as cause:
            # A decorator may supply some of the arguments, so only the call itself can tell.
            if hasattr(function, "__wrapped__"):
                return
            raise Outcome("error", f"wrong arguments for {name}{outline(signature)}: {cause}") from None
        for parameter, places in bound.arguments.items():
            kind = type_of(signature.parameters[parameter], function)
            for place in places if isinstance(places, (tuple, dict)) else [places]:
                if isinstance(place, int):
                    self.positional[place] = parameter, kind
                else:
                    self.named[place] = kind

    def call(self, args: list[str], named: dict[str, str]) -> object:
        if not args and not named:
            return self.function()
        return self.function(
            *[self.convert(word, name, kind) for word, (name, kind) in zip(args, self.positional)],
            **{name: self.convert(word, name, self.named[name]) for name, word in named.items()},
        )

    def convert(self, word: str, parameter: str, kind: object) -> object:
        try:
            return convert(word, kind)
        except Misfit as wanted:
            text = f'the argument {parameter} of {self.name} must be {wanted}, but is "{word}"'
            raise Outcome("error", text) from None


def outline(signature: inspect.Signature) -> str:
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature(parameters))


def type_of(parameter: inspect.Parameter, function: Callable[..., object]) -> object:
    kind = hints.resolve(parameter.annotation, function)
    if kind is not parameter.empty or parameter.default is parameter.empty or parameter.default is None:
        return kind
    # Whoever writes `timeout=5` means to accept 0.5 as well.
    return hints.Either([int, float]) if type(parameter.default) is int else type(parameter.default)


def convert(word: str, kind: Any) -> object:
    """A type that is not known here gets the word as it is."""
    if kind in SIMPLE_TYPES:
        return SIMPLE[kind](word)
    if isinstance(kind, hints.Either):
        return to_any_of(word, kind.kinds)
    if isinstance(kind, hints.OneOf):
        return to_literal(word, kind.choices)
    if isinstance(kind, hints.Container):
        return to_container(word, kind.origin, kind.items)
    if not isinstance(kind, type):
        return word
    if issubclass(kind, enum.Enum):
        return to_member(word, kind)
    if kind is os.PathLike or kind.__module__.startswith("pathlib"):
        return to_path(word, kind)
    if hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields"):
        return to_record(word, kind)
    if issubclass(kind, (*COLLECTIONS, dict)) or kind.__module__ == "collections.abc":
        return to_container(word, kind, [])
    return to_other(word, kind)


def to_int(word: str) -> int:
    for base in (10, 0):
        with contextlib.suppress(ValueError):
            return int(word, base)
    with contextlib.suppress(ValueError):
        # Beyond this, a float no longer holds every whole number.
        if float(word).is_integer() and abs(float(word)) < 2**53:
            return int(float(word))
    raise Misfit("a whole number")


def to_float(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        with contextlib.suppress(ValueError, OverflowError):
            return float(int(word, 0))
    raise Misfit("a number")


def to_bool(word: str) -> bool:
    if word.lower() not in TRUTH:
        raise Misfit("true or false")
    return TRUTH[word.lower()]


def to_none(word: str) -> None:
    if word.lower() not in ("none", "null"):
        raise Misfit("None")


def to_bytes(word: str) -> bytes:
    return re.sub(rb"\\x([0-9a-fA-F]{2})", lambda found: bytes([int(found[1], 16)]), word.encode())


SIMPLE: dict[object, Callable[[str], object]] = {
    str: str,
    float: to_float,
    int: to_int,
    bool: to_bool,
    type(None): to_none,
    bytes: to_bytes,
    bytearray: lambda word: bytearray(to_bytes(word)),
}
# A tuple, since an annotation can be anything, and so need not have a hash.
SIMPLE_TYPES = tuple(SIMPLE)


def to_any_of(word: str, kinds: list[object]) -> object:
    """Text fits every word, so it is tried last. Beside it, "None" is text too."""
    others = [kind for kind in kinds if kind is not str and (kind is not type(None) or str not in kinds)]
    others.sort(key=lambda kind: kind is not type(None))
    wanted = []
    for kind in others:
        try:
            return convert(word, kind)
        except Misfit as misfit:
            wanted.append(str(misfit))
    if str in kinds:
        return word
    is_covered = {"None": True, "a whole number": float in kinds}
    raise Misfit(" or ".join(each for each in wanted if not is_covered.get(each)))


def to_literal(word: str, choices: list[object]) -> object:
    for choice in choices:
        with contextlib.suppress(Misfit):
            if convert(word, type(choice)) == choice:
                return choice
    raise Misfit("one of " + ", ".join(map(str, choices)))


def to_member(word: str, kind: type[enum.Enum]) -> object:
    """By its name, by its value, or by its name in another case."""
    members = kind.__members__
    if word in members:
        return members[word]
    with contextlib.suppress(Misfit):
        return kind(to_literal(word, [member.value for member in members.values()]))
    alike = {member for name, member in members.items() if name.lower() == word.lower()}
    if len(alike) == 1:
        return alike.pop()
    if issubclass(kind, enum.Flag):
        with contextlib.suppress(Misfit, ValueError):
            return kind(to_int(word))
    raise Misfit("one of " + ", ".join(members))


def to_path(word: str, kind: Any) -> object:
    import pathlib

    # An empty path would be the current folder.
    if not word:
        raise Misfit("a path")
    return (pathlib.Path if kind is os.PathLike else kind)(word)


def parse_json(word: str, shape: type[Any]) -> Any:
    with contextlib.suppress(ValueError):
        parsed = json.loads(word)
        if isinstance(parsed, shape):
            return parsed
    raise Misfit("a JSON object" if shape is dict else "a JSON list")


def to_container(word: str, origin: Any, items: list[object]) -> object:
    if issubclass(origin, collections.abc.Mapping):
        keys, kind = items if len(items) == 2 else (str, object)
        pairs = parse_json(word, dict).items()
        return {to_item(key, keys, "object"): to_item(item, kind, "object") for key, item in pairs}
    parsed = parse_json(word, list)
    if origin is not tuple or not items or items[-1] is Ellipsis:
        items = (items[:1] or [object]) * len(parsed)
    if len(items) != len(parsed):
        raise Misfit(f"a JSON list of {len(items)}")
    converted = [to_item(item, kind, "list") for item, kind in zip(parsed, items)]
    if origin is collections.abc.Set or origin is collections.abc.MutableSet:
        origin = set
    return converted if inspect.isabstract(origin) else origin(converted)


def to_item(item: object, kind: object, holder: str) -> object:
    """JSON has types of its own, so an item whose type is not given stays as it is."""
    if kind in (object, inspect.Parameter.empty):
        return item
    if item is None and isinstance(kind, hints.Either) and type(None) in kind.kinds:
        return None
    try:
        return convert(item if isinstance(item, str) else json.dumps(item), kind)
    except Misfit as wanted:
        raise Misfit(f"a JSON {holder} with {wanted} in place of {json.dumps(item)}") from None


def to_record(word: str, kind: type) -> object:
    """A dataclass or a named tuple."""
    fields = parse_json(word, dict)
    signature = hints.signature_of(kind) or inspect.Signature()
    try:
        signature.bind(**fields)
    except TypeError:
        raise Misfit(f"a JSON object for {kind.__name__}{outline(signature)}") from None
    kinds = {name: type_of(parameter, kind) for name, parameter in signature.parameters.items()}
    return kind(**{name: to_item(item, kinds.get(name, object), "object") for name, item in fields.items()})


def to_other(word: str, kind: Any) -> object:
    try:
        if kind is complex or kind.__module__ in PARSED_BY_CONSTRUCTOR:
            return kind(word)
        if kind.__module__ == "datetime":
            return kind(seconds=float(word)) if kind.__name__ == "timedelta" else kind.fromisoformat(word)
        if kind.__module__ == "numpy":
            numpy = sys.modules["numpy"]
            if kind is numpy.ndarray:
                return numpy.array(parse_json(word, list))
            return kind(to_bool(word) if kind is numpy.bool_ else word)
        for base in (int, float):
            if base in kind.__mro__:
                return kind(SIMPLE[base](word))
    except (ValueError, ArithmeticError):
        raise Misfit(f"a valid {kind.__name__}") from None
    return word
