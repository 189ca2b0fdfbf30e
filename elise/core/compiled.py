"""Classes whose methods Numba compiles and caches, and which Python can call cheaply.

Numba's `jitclass` cannot be cached, and its `structref` counts references at every array access,
which costs as much as a whole Parzen prediction. A `Part` is one pointer to its fields instead.

Rules for writing a part:

- Annotate every field, parameter and result, with `float`, `int`, `bool`, one of the array
  types below, or another part.
- A method marked `@kernel` allocates nothing and checks no bounds (set NUMBA_BOUNDSCHECK=1 to
  test that). Python sizes the arrays beforehand.
- A kernel calls only kernels of itself and of its fields, and uses no constant from another
  file. Numba's cache would miss an edit there. Edits to fields' files are caught, since a
  part's type is named after a digest of them.
"""

from __future__ import annotations

import ctypes
import hashlib
import inspect
from collections.abc import Callable
from functools import cache, cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils
from numba.core.typing import templates

from elise.core.arrays import Floats, Ints, Mask
from elise.core.compiling import watch

watch()

Vector: TypeAlias = Annotated[Floats, types.float64[::1]]
Matrix: TypeAlias = Annotated[Floats, types.float64[:, ::1]]
Integers: TypeAlias = Annotated[Ints, types.int64[::1]]
Flags: TypeAlias = Annotated[Mask, types.boolean[::1]]
FlagMatrix: TypeAlias = Annotated[Mask, types.boolean[:, ::1]]

_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean, type(None): types.none}
_WORDS = {types.float64: ctypes.c_double, types.int64: ctypes.c_int64, types.boolean: ctypes.c_bool}
_DTYPES = {kind: np.dtype(word) for kind, word in _WORDS.items()}
_OWN_SOURCE = Path(__file__).read_bytes()
_PARTS: dict[str, type[Part]] = {}

Method = TypeVar("Method", bound=Callable[..., Any])


def jit(function: Callable[..., Any], inline: bool = False) -> Any:
    """Return a cached kernel that counts no references and keeps IEEE arithmetic."""
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "forceinline": inline}
    return numba.njit(cache=True, **options)(function)


def kernel(method: Method) -> Method:
    """Mark a method of a `Part` as compiled."""
    return cast(Method, _Kernel(method))


def inner_kernel(method: Method) -> Method:
    """Mark a kernel of an innermost loop. It is inlined, which makes compiling slower."""
    return cast(Method, _Kernel(method, inline=True))


class PartType(types.Type):
    """A part as Numba sees it. It holds only a name, so that old cache entries still load."""


class Handle(int):
    """The address of a part's fields. It keeps them, and all that they point to, alive."""

    keeps: dict[str, Any]


class _Kernel:
    def __init__(self, function: Callable[..., Any], inline: bool = False) -> None:
        self.function, self.inline = function, inline

    def __set_name__(self, owner: type[Part], name: str) -> None:
        self.owner, self.name = owner, name

    @cached_property
    def signature(self) -> Any:
        kinds = _annotated_types(self.function)
        signature = kinds.pop("return")(self.owner._numba_type_, *kinds.values())
        return signature.replace(pysig=inspect.signature(self.function))

    @cached_property
    def compiled(self) -> Any:
        self._dispatcher = jit(self.function, self.inline)  # it frees the code when it goes
        self._dispatcher.compile(self.signature)
        return self._dispatcher.overloads[self.signature.args]

    def __get__(self, part: Part | None, owner: type) -> Any:
        if part is None:
            return self
        # The entry point skips Numba's dispatch, and with it the check of arguments.
        call = partial(self.compiled.entry_point, part.handle)
        kinds = self.signature.args[1:]
        if any(kind not in _WORDS for kind in kinds):
            call = partial(_call_checked, call, kinds)
        part.__dict__[self.name] = call
        return call


def _call_checked(call: Callable[..., Any], kinds: tuple[Any, ...], *values: Any) -> Any:
    return call(*[_checked(kind, value) for kind, value in zip(kinds, values, strict=True)])


def _checked(kind: Any, value: Any) -> Any:
    """Return a value as compiled code takes it. That code would misread one of another type."""
    if isinstance(kind, PartType):
        if value._numba_type_ != kind:
            raise TypeError(f"expected {kind}, found {value._numba_type_}")
        return value.handle
    if isinstance(kind, types.Array) and not (
        value.dtype == _DTYPES[kind.dtype] and value.ndim == kind.ndim and value.flags.c_contiguous
    ):
        raise TypeError(f"expected {kind}, found {numba.typeof(value)}")
    return value


def _annotated_types(annotated: Any) -> dict[str, Any]:
    def kind(hint: Any) -> Any:
        if hint in _SCALARS:
            return _SCALARS[hint]
        return hint.__metadata__[0] if hasattr(hint, "__metadata__") else hint._numba_type_

    hints = get_type_hints(annotated, include_extras=True)
    return {name: kind(hint) for name, hint in hints.items() if name not in Part.__annotations__}


class Part:
    """Fields in memory that compiled code shares with Python. Numbers start at zero."""

    _numba_type_: ClassVar[PartType]
    _kinds: ClassVar[dict[str, Any]]
    _layout: ClassVar[type[ctypes.Structure]]
    _in_python: ClassVar[type]
    handle: Handle

    def __init_subclass__(cls) -> None:
        cls._kinds = _annotated_types(cls)
        source = _OWN_SOURCE + Path(inspect.getfile(cls)).read_bytes()
        digest = hashlib.sha256(source + repr(cls._kinds).encode()).hexdigest()[:16]
        cls._numba_type_ = PartType(f"{cls.__name__}_{digest}")
        _PARTS[cls._numba_type_.name] = cls

        fields = [(name, _c_type(kind)) for name, kind in cls._kinds.items()]
        cls._layout = type(cls.__name__, (ctypes.Structure,), {"_fields_": fields})
        members = {
            name: member.function if isinstance(member, _Kernel) else member
            for name, member in vars(cls).items()
            if isinstance(member, _Kernel) or inspect.isfunction(member)
        }
        numbers = [name for name, kind in cls._kinds.items() if kind in _WORDS]
        cls._in_python = type(cls.__name__, (), dict.fromkeys(numbers, 0) | members)
        for name in numbers:
            setattr(cls, name, property(attrgetter(f"_memory.{name}")))

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        part = super().__new__(cls)
        memory = cls._layout()
        handle = Handle(ctypes.addressof(memory))
        handle.keeps = {"": memory}
        part.__dict__.update(_memory=memory, handle=handle)
        return part

    @classmethod
    def uncompiled(cls, *arguments: Any, **keywords: Any) -> Self:
        """Return an object that runs the same methods as Python, so its fields can be anything."""
        return cast(Self, cls._in_python(*arguments, **keywords))

    def __index__(self) -> int:
        """Return the address, for when a part is passed to a function made by `jit`."""
        return int(self.handle)

    def __setattr__(self, name: str, value: Any) -> None:
        kind, memory = self._kinds.get(name), self.__dict__["_memory"]
        if kind in _WORDS:
            setattr(memory, name, value)
            return
        if kind is not None:
            kept = self.handle.keeps[name] = _checked(kind, value)
            is_part = isinstance(kind, PartType)
            setattr(memory, name, kept if is_part else (value.ctypes.data, *value.shape))
        self.__dict__[name] = value

    def __getstate__(self) -> dict[str, Any]:
        """Leave out addresses, so that a copy or a pickle points to its own arrays."""
        own = {
            name: value
            for name, value in vars(self).items()
            if name not in ("_memory", "handle") and not hasattr(type(self), name)
        }
        return own | {name: getattr(self, name) for name, k in self._kinds.items() if k in _WORDS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


def floats(array: Any) -> Floats:
    return np.ascontiguousarray(array, dtype=np.float64)


def integers(array: Any) -> Ints:
    return np.ascontiguousarray(array, dtype=np.int64)


def _c_type(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return ctypes.c_int64 * (1 + kind.ndim)  # the address, then the shape
    return _WORDS.get(kind, ctypes.c_int64)


# What follows teaches Numba to read a part's fields and to call its kernels.

extending.register_model(PartType)(extending.models.OpaqueModel)


@extending.unbox(PartType)
def _unbox(kind: PartType, handle: Any, unboxing: Any) -> Any:
    address = unboxing.pyapi.long_as_longlong(handle)
    return extending.NativeValue(unboxing.builder.inttoptr(address, cgutils.voidptr_t))


@extending.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = PartType

    def generic_resolve(self, kind: PartType, name: str) -> Any:  # type: ignore[override]
        part = _PARTS[kind.name]
        method = vars(part).get(name)
        if not isinstance(method, _Kernel):
            return part._kinds.get(name)
        signature = method.signature.as_method()

        class Call(templates.ConcreteTemplate):
            key = (_call_kernel, name)
            cases = (signature,)

        _register_call(name)
        return types.BoundFunction(Call, kind)


@cache
def _register_call(name: str) -> None:
    lower = extending.lower_builtin((_call_kernel, name), PartType, types.VarArg(types.Any))
    lower(partial(_call_kernel, name))


def _call_kernel(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    method = vars(_PARTS[signature.args[0].name])[name]
    context.add_linking_libs([method.compiled.library])
    return context.call_internal(builder, method.compiled.fndesc, method.signature, values)


def _address(context: Any, builder: Any, kind: PartType, part: Any, name: str, of: Any) -> Any:
    offset = getattr(_PARTS[kind.name]._layout, name).offset
    return builder.bitcast(
        builder.gep(part, [cgutils.intp_t(offset)]), context.get_data_type(of).as_pointer()
    )


@extending.lower_getattr_generic(PartType)
def _read(context: Any, builder: Any, kind: PartType, part: Any, name: str) -> Any:
    field = _PARTS[kind.name]._kinds[name]
    if not isinstance(field, types.Array):
        address = _address(context, builder, kind, part, name, field)
        return context.unpack_value(builder, field, address)
    words = builder.load(
        _address(context, builder, kind, part, name, types.UniTuple(types.int64, 1 + field.ndim))
    )
    data, *shape = cgutils.unpack_tuple(builder, words)
    item = context.get_data_type(field.dtype)
    size = context.get_constant(types.intp, context.get_abi_sizeof(item))
    strides = [size] if field.ndim == 1 else [builder.mul(shape[1], size), size]
    array = context.make_array(field)(context, builder)
    data = builder.inttoptr(data, item.as_pointer())
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()


@extending.lower_setattr_generic(PartType)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    field = _PARTS[kind.name]._kinds[name]
    if field not in _WORDS:
        raise TypeError(f"a kernel can assign only numbers, not {name}")
    value = context.cast(builder, values[1], given, field)
    address = _address(context, builder, kind, values[0], name, field)
    context.pack_value(builder, field, value, address)
