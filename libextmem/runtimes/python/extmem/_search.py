# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""The roots and edges of Python's heap, for the library's search.

Nothing here runs a program's own code: no property, __getattr__, __hash__ or __repr__.
"""

import gc
import sys
from collections import Counter
from collections.abc import Iterator
from inspect import CO_OPTIMIZED
from types import (CodeType, FrameType, FunctionType, GetSetDescriptorType, MemberDescriptorType,
                   ModuleType)
from typing import Any, NamedTuple
from weakref import ReferenceType

from . import _native

# As in <extmem/references.h>.
FIELD, INDEX, ENTRY, INTERNAL = range(4)
WEAK, FALLBACK = 1, 2

Edge = tuple[object, str | int, int, int]

LEAVES = {id(kind) for kind in (str, bytes, int, float, bool, complex, type(None), CodeType)}
SLOT_LABELS = {"fget": "getter", "fset": "setter", "fdel": "deleter"}

type_dict = vars(type)["__dict__"].__get__
type_mro = vars(type)["__mro__"].__get__


class Holder(NamedTuple):
    path: str
    objects: int
    bytes: int
    example: object


class Layout(NamedTuple):
    """How to read the instances of one class."""

    kind: type
    namespace: Any
    slots: list[tuple[str, MemberDescriptorType]]


def layout_of(kind: type) -> Layout:
    members = [item for base in type_mro(kind) for item in type_dict(base).items()]
    namespace = next((member for name, member in members if name == "__dict__" and
                      type(member) in (GetSetDescriptorType, MemberDescriptorType)), None)
    return Layout(kind, namespace, [(name, member) for name, member in members
                                    if type(member) is MemberDescriptorType and name != "__dict__"])


def entries(mapping: dict[object, object], kind: int) -> Iterator[Edge]:
    for key, value in list(dict.items(mapping)):
        yield key, "key", INTERNAL, 0
        if type(key) is str:
            yield value, key, kind, 0
        elif type(key) is int and abs(key) < 2**63:
            yield value, key, INDEX, 0
        else:
            yield value, "value", ENTRY, 0


def closure(function: FunctionType) -> Iterator[Edge]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        for value in gc.get_referents(cell):
            yield value, f"closure cell {name}", INTERNAL, 0


def contents(obj: Any, kind: type) -> Iterator[Edge]:
    if issubclass(kind, dict):
        yield from entries(obj, ENTRY)
    elif kind is list or kind is tuple:
        # Another thread may still be filling it, and only the collector steps over the gaps.
        yield from ((item, index, INDEX, 0) for index, item in enumerate(reversed(gc.get_referents(obj))))
    elif issubclass(kind, (list, tuple)):
        items = list.copy(obj) if issubclass(kind, list) else tuple.__iter__(obj)
        yield from ((item, index, INDEX, 0) for index, item in enumerate(items))
    elif issubclass(kind, (set, frozenset)):
        yield from ((item, "member", ENTRY, 0) for item in gc.get_referents(obj) if item is not kind)
    elif kind is FunctionType:
        yield from closure(obj)
    elif issubclass(kind, ReferenceType) and type(obj.__callback__) is not _native.Record:
        yield ReferenceType.__call__(obj), "weak reference", INTERNAL, WEAK


class Tracer:
    """A namespace is shown as its owner: an attribute's referrer is the object, not a dict."""

    def __init__(self, thing: object) -> None:
        self.thing = thing
        self.layouts: dict[int, Layout] = {}
        self.modules = {id(ModuleType.__getattribute__(module, "__dict__")): module
                        for module in list(sys.modules.values())
                        if issubclass(type(module), ModuleType)}

    def attributes(self, obj: object, layout: Layout, unnamed: dict[int, object]) -> Iterator[Edge]:
        if issubclass(layout.kind, type):
            namespace = gc.get_referents(type_dict(obj))[0]
        else:
            namespace = layout.namespace and layout.namespace.__get__(obj)
        if type(namespace) is dict:
            unnamed.pop(id(namespace), None)
            yield from entries(namespace, FIELD)
            if namespace is self.thing:
                yield namespace, "__dict__", FIELD, 0
        for name, slot in layout.slots:
            try:
                value = slot.__get__(obj)
            except AttributeError:
                continue
            if name == "__closure__":
                unnamed.pop(id(value), None)
            elif id(value) in unnamed:
                label = SLOT_LABELS.get(name) if issubclass(layout.kind, property) else None
                yield value, label or name, INTERNAL if label else FIELD, 0

    def wanted(self, edges: list[Edge]) -> list[Edge]:
        return [(self.modules.get(id(target), target) if target is not self.thing else target,
                 name, kind, flags) for target, name, kind, flags in edges
                if id(type(target)) not in LEAVES or target is self.thing]

    def __call__(self, obj: object) -> list[Edge]:
        kind = type(obj)
        # Frames are roots, and reading one here would show this search's own.
        if kind is FrameType and is_ours(obj):
            return []
        edges = list(contents(obj, kind))
        if kind is dict or kind is list or kind is tuple:
            return self.wanted(edges)
        layout = self.layouts.get(id(kind)) or self.layouts.setdefault(id(kind), layout_of(kind))
        unnamed = {id(target): target for target in gc.get_referents(obj)}
        edges += self.attributes(obj, layout, unnamed)
        for edge in edges:
            unnamed.pop(id(edge[0]), None)
        edges += [(target, "class" if target is kind else "internal", INTERNAL, 0)
                  for target in unnamed.values()]
        return self.wanted(edges)


def is_ours(frame: Any) -> bool:
    return frame.f_globals.get("__name__") in (__name__, __package__)


def local_roots(frame: FrameType) -> list[Edge]:
    variables = frame.f_locals
    edges: list[Edge] = [(value, f"local {name}", INTERNAL, 0) for name, value in variables.items()]
    # Before 3.13 that was a copy, which the frame would keep, and the objects with it.
    if type(variables) is dict and sys.getrefcount(variables) == 3 and not frame.f_trace:
        variables.clear()
    return edges


def stack_roots(frame: FrameType | None) -> list[Edge]:
    edges: list[Edge] = []
    while frame:
        if frame.f_code.co_flags & CO_OPTIMIZED and not is_ours(frame):
            edges += local_roots(frame)
        frame = frame.f_back
    return edges


def native_roots(thing_id: int) -> list[Edge]:
    """Objects with more references than the collector can account for, as it finds its roots."""
    objects = gc.get_objects()
    inner = Counter(map(id, gc.get_referents(*objects)))
    # Nothing else refers to this last one, so its count is what the counting itself adds.
    objects.append([])
    counts = list(map(sys.getrefcount, objects))
    # An empty dict may be a frame's copy of its variables, which is about to be filled again.
    return [(obj, "native code", INTERNAL, FALLBACK) for obj, count in zip(objects, counts)
            if count - counts[-1] > inner[id(obj)] and id(obj) != thing_id and
            (type(obj) is not dict or obj)]


def top_frames() -> list[FrameType]:
    """Without a GIL, another thread's frame is not safe to read while that thread runs."""
    return [sys._getframe()] if "t" in sys.abiflags else list(sys._current_frames().values())


def find_roots(thing: object) -> list[Edge]:
    native = native_roots(id(thing))
    modules = sorted(sys.modules.items(), key=lambda item: item[0] != "__main__")
    roots: list[Edge] = [(module, name, FIELD, 0) for name, module in modules]
    # A variable here that held this frame would make a cycle, and keep thing alive.
    for edges in map(stack_roots, top_frames()):
        roots += edges
    return roots + native


def find_references(thing: object, rooted: bool) -> dict[str, list[object]]:
    roots = find_roots(thing)
    tracer = Tracer(thing)
    found: dict[str, list[object]] = {}
    for key, referrer in _native.references(tracer.wanted(roots), tracer, [], thing, rooted):
        found.setdefault(key, []).append(referrer)
    return found


def holders(most: int) -> list[Holder]:
    roots = find_roots(None)
    tracer = Tracer(object())
    return [Holder(*row) for row in _native.holders(tracer.wanted(roots), tracer, [], most)]
