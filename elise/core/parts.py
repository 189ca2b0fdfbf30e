"""Parts: objects whose methods are compiled, and which Python and other parts call cheaply.

To write one, annotate its fields and mark its compiled methods:

    class Tally(Part):
        counts: Vector
        n_added: int  # numbers start at zero

        def __init__(self, n_classes: int) -> None:  # Python makes and replaces the arrays
            self.counts = np.zeros(n_classes)

        @kernel
        def add(self, class_: int, weight: float) -> None:
            self.counts[class_] += weight
            self.n_added += 1

Fields and parameters are `float`, `int`, `bool`, one of the array types below, or another part.
A kernel can assign to numbers and write into arrays. Set every array and part before a kernel
reads it. `elise.core.compiled` says what else holds for kernels. A part can be passed to a kernel,
copied and pickled, and `Tally.uncompiled(3)` runs the same methods as Python.

Numba sees a part as a C structure of its numbers, and of the addresses and shapes of its arrays.
Its `jitclass` cannot be cached, a `structref` counts references at every access to a field, and a
tuple has no fields to assign to, and takes microseconds to check at each call from Python.
"""

from __future__ import annotations

import ctypes
import inspect
from functools import cache, cached_property, partial, wraps
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Self, TypeAlias, cast, get_type_hints

import numba
import numpy as np
from numba import carray, extending, types

from elise.core.arrays import Floats, Ints, Mask
from elise.core.compiled import OPTIONS, Kernel, as_argument, renamed, source_digest, source_of
from elise.core.compiling import Compiled

Vector: TypeAlias = Annotated[Floats, types.float64[::1]]
Matrix: TypeAlias = Annotated[Floats, types.float64[:, ::1]]
Integers: TypeAlias = Annotated[Ints, types.int64[::1]]
Flags: TypeAlias = Annotated[Mask, types.boolean[::1]]
FlagMatrix: TypeAlias = Annotated[Mask, types.boolean[:, ::1]]

_NUMBERS = {float: types.float64, int: types.int64, bool: types.boolean}
_C_TYPES = {
    types.float64: ctypes.c_double,
    types.int64: ctypes.c_int64,
    types.boolean: ctypes.c_bool,
}
_DTYPES = {kind: np.dtype(c_type) for kind, c_type in _C_TYPES.items()}


class _Memory(ctypes.Structure):
    """A part's fields, as a kernel is given them."""

    numba_type: ClassVar[Any]
    objects: dict[str, Any]  # keeps alive all that it holds an address of

    def __int__(self) -> int:
        return ctypes.addressof(self)


extending.typeof_impl.register(_Memory)(lambda memory, _: memory.numba_type)


class Part(Compiled):
    """Fields in memory that compiled code shares with Python."""

    _kinds: ClassVar[dict[str, Any]]  # the Numba type of each field
    _layout: ClassVar[type[_Memory]]
    _record_class: ClassVar[type]
    _in_python: ClassVar[type]

    def __init_subclass__(cls) -> None:
        source_of(cls.__module__)
        cls._kinds = _annotated_types(cls)
        cls._layout = _layout_of(cls)
        in_python: dict[str, Any] = {}
        for name, member in list(vars(cls).items()):
            if isinstance(member, Kernel):
                in_python[name] = member.function
                setattr(cls, name, _Method(cls, name, member))
                _declare_method(cls, name, member)
            elif inspect.isfunction(member):
                in_python[name] = member
        for name, kind in cls._kinds.items():
            if kind in _C_TYPES:
                in_python[name] = 0
                setattr(cls, name, property(attrgetter(f"memory.{name}")))
            else:
                _declare_field(cls, name, kind)
        cls._in_python = type(cls.__name__, (), in_python)

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        part = super().__new__(cls)
        memory = part.__dict__["memory"] = cls._layout()
        memory.objects = {}
        return part

    @classmethod
    def uncompiled(cls, *arguments: Any, **keywords: Any) -> Self:
        """Return an object that runs the same methods as Python, so its fields can be anything."""
        return cast(Self, cls._in_python(*arguments, **keywords))

    def __setattr__(self, name: str, value: Any) -> None:
        kind, memory = self._kinds.get(name), self.memory
        if kind in _C_TYPES:
            setattr(memory, name, value)
            return
        if isinstance(kind, types.Array):
            _check_array(kind, value)
            setattr(memory, f"{name}_address", value.ctypes.data)
            setattr(memory, f"{name}_rows", value.shape[0])
            setattr(memory, f"{name}_columns", value.shape[-1])
        elif kind is not None:
            if not isinstance(value, Part) or value.memory.numba_type != kind:
                raise TypeError(f"expected {type(kind).__name__}, found {type(value).__name__}")
            setattr(memory, f"{name}_address", int(value.memory))
        self.__dict__[name] = memory.objects[name] = value

    def __getstate__(self) -> dict[str, Any]:
        """Leave out addresses, so that a copy or a pickle points to its own arrays."""
        numbers = [name for name, kind in self._kinds.items() if kind in _C_TYPES]
        return self.memory.objects | {name: getattr(self, name) for name in numbers}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


class _Method:
    """A kernel as Python calls it, compiled for the types in its annotations."""

    def __init__(self, part: type[Part], name: str, kernel: Kernel) -> None:
        self._part, self._name, self._kernel = part, name, kernel

    def __get__(self, part: Part | None, owner: type) -> Any:
        if part is None:
            return self
        dispatcher = self._kernel.compiled_for(self._signature)
        if all(kind in _C_TYPES for kind in self._signature[1:]):
            # Numbers cannot be misread, and checking types would take most of a call.
            bound = partial(dispatcher.get_overload(self._signature), int(part.memory))
            bound.__dict__["keeps"] = part.memory
        else:
            bound = partial(_call_checked, dispatcher, part.memory)
        part.__dict__[self._name] = bound
        return bound

    @cached_property
    def _signature(self) -> tuple[Any, ...]:
        return self._part._layout.numba_type, *_annotated_types(self._kernel.function).values()


def _call_checked(dispatcher: Any, *arguments: Any) -> Any:
    return dispatcher(*map(as_argument, arguments))


def floats(array: Any) -> Floats:
    """Return an array that can be passed as a `Vector` or a `Matrix`."""
    array = np.ascontiguousarray(array, dtype=np.float64)
    return array if array.flags.writeable else array.copy()


def integers(array: Any) -> Ints:
    array = np.ascontiguousarray(array, dtype=np.int64)
    return array if array.flags.writeable else array.copy()


def _check_array(kind: Any, array: Any) -> None:
    """Compiled code would misread an array of another type."""
    if (
        array.dtype != _DTYPES[kind.dtype]
        or array.ndim != kind.ndim
        or not array.flags.c_contiguous
    ):
        raise TypeError(f"expected {kind}, found {numba.typeof(array)}")


def _annotated_types(annotated: Any) -> dict[str, Any]:
    """Return the Numba types of a part's fields, or of a kernel's parameters."""
    kinds = {}
    for name, hint in get_type_hints(annotated, include_extras=True).items():
        if name in ("return", "memory", *Part.__annotations__):
            continue
        if hint in _NUMBERS:
            kinds[name] = _NUMBERS[hint]
        elif isinstance(hint, type) and issubclass(hint, Part):
            kinds[name] = hint._layout.numba_type
        else:
            kinds[name] = hint.__metadata__[0]
    return kinds


def _layout_of(part: type[Part]) -> type[_Memory]:
    """Return the C structure of a part, with the record type that describes it to Numba."""
    fields: list[tuple[str, Any]] = []
    for name, kind in part._kinds.items():
        if kind in _C_TYPES:
            fields.append((name, kind))
            continue
        fields.append((f"{name}_address", types.int64))
        if isinstance(kind, types.Array):
            fields += [(f"{name}_rows", types.int64), (f"{name}_columns", types.int64)]
    c_fields = [(name, _C_TYPES[kind]) for name, kind in fields]
    layout: Any = type(part.__name__, (_Memory,), {"_fields_": c_fields})

    # Methods are declared for a class of types, so each part has its own. The cache pickles it.
    found_at = {"__module__": part.__module__, "__qualname__": f"{part.__qualname__}._record_class"}
    part._record_class = type(part.__name__, (_PartRecord,), found_at)
    extending.register_model(part._record_class)(extending.models.RecordModel)
    layout.numba_type = part._record_class(
        [(name, {"type": kind, "offset": getattr(layout, name).offset}) for name, kind in fields],
        ctypes.sizeof(layout),
        aligned=True,
    )
    return layout


class _PartRecord(types.Record):
    def __bool__(self) -> bool:
        """Numba would take a record with no fields for no record."""
        return True

    def __repr__(self) -> str:
        """A kernel's cache is named after this, so an edit to the part makes it stale."""
        return f"{type(self).__name__}({source_digest(type(self).__module__)})"


@extending.unbox(_PartRecord)
def _unbox(kind: _PartRecord, memory: Any, c: Any) -> Any:
    """Take a part's memory, or only its address, which is quicker."""
    address = c.unbox(types.int64, memory).value
    return extending.NativeValue(c.builder.inttoptr(address, c.context.get_value_type(kind)))


def _declare_method(part: type[Part], name: str, kernel: Kernel) -> None:
    options: dict[str, Any] = {"jit_options": kernel.options, "strict": False}

    @extending.overload_method(part._record_class, name, **options)
    @wraps(kernel.function)
    def implementation(*kinds: Any) -> Any:
        return kernel.function


def _declare_field(part: type[Part], name: str, kind: Any) -> None:
    address, rows, columns = f"{name}_address", f"{name}_rows", f"{name}_columns"
    is_array = isinstance(kind, types.Array)
    pointer = _pointer_to(kind.dtype if is_array else kind)

    def read_part(record: Any) -> Any:
        return carray(pointer(record[address]), 1)[0]

    def read_vector(record: Any) -> Any:
        return carray(pointer(record[address]), record[rows])

    def read_matrix(record: Any) -> Any:
        return carray(pointer(record[address]), (record[rows], record[columns]))

    read = (read_part, read_vector, read_matrix)[kind.ndim if is_array else 0]
    read = renamed(read, f"{part.__qualname__}.{name}")
    # Only code that counts references may return an array. These arrays have none to count.
    jit_options = OPTIONS | {"_nrt": True, "forceinline": True}
    options: dict[str, Any] = {"jit_options": jit_options, "strict": False}

    @extending.overload_attribute(part._record_class, name, **options)
    def implementation(record: Any) -> Any:
        return read


@cache
def _pointer_to(kind: Any) -> Any:
    """Return a compiled function that turns an address into a pointer."""

    def convert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return extending.intrinsic(lambda _, address: (types.CPointer(kind)(address), convert))
