"""Numba's decorators, and a few primitives, for the loops that run over every byte.

Numba's cache notices a change only in the file that defines a kernel. After editing a helper or
a constant in another file, delete the `__pycache__` folders.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba import extending
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numpy.typing import DTypeLike

from scm_spacy.arrays import Array
from scm_spacy.precompiling import compile_another, start_compiling
from scm_spacy.versions import release

F = TypeVar("F", bound=Callable[..., Any])

#: The number of neighbouring elements that `find_lane` and `copy_lanes` work on at once.
LANES = 32
# The versions of Numba whose private loader `kernel` has been tested with.
_QUICK_LOAD_TESTED = [(0, 68)]
_LONGEST_COMPILATION_SECONDS = 30


def kernel(function: F) -> F:
    """Compile a function that allocates nothing, to run without the GIL or reference counts."""
    return cast(F, _compile(function, _nrt=False))


def allocating_kernel(function: F) -> F:
    """Compile a function that makes arrays or lists, to run without the GIL."""
    return cast(F, _compile(function))


def inline(function: F) -> F:
    """Compile a helper into the kernels that call it."""
    # LLVM does the inlining, in a fraction of the time that Numba's own `inline` takes.
    register = extending.register_jitable(forceinline=True, no_cfunc_wrapper=True, _nrt=False)
    return cast(F, register(function))


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    # Numba's cached files outlive an upgrade, and would keep a kernel whose helpers have changed.
    # They are named after the function, so this gives each release its own.
    function.__qualname__ += "_" + re.sub(r"\W", "_", release())
    compiled: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # No folder can be written, as in a read-only container.
        compiled._cache = _SharedCache(function, allocates=options.get("_nrt", True))
    return compiled


class _SharedCache(FunctionCache):
    """Numba's cache, for processes that may start together.

    One compiles a kernel, and the others wait for it. Numba numbers the files of a kernel's
    signatures, so two processes could otherwise give one number to different code.
    """

    def __init__(self, function: Callable[..., Any], *, allocates: bool) -> None:
        super().__init__(function)
        self._name_of_lock = f"{function.__qualname__}.lock"
        # Before it loads cached code, Numba imports all that it would need to compile, which is
        # a third of our start-up. Kernels that allocate nothing call none of it.
        is_quick = not allocates and numba.version_info.short in _QUICK_LOAD_TESTED
        self._load = self._load_overload if is_quick else super().load_overload

    @cached_property
    def lock(self) -> Any:
        import filelock

        return filelock.FileLock(Path(self.cache_path, self._name_of_lock))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """If this gives None, Numba compiles the kernel and then calls `save_overload`."""
        found = self._load(signature, context)
        if found is None:
            start_compiling()
            while not self._is_free() and compile_another():
                pass
            with suppress(OSError):  # The other process is stuck, or the folder is another user's.
                self.lock.acquire(timeout=_LONGEST_COMPILATION_SECONDS)
            found = self._load(signature, context)
            if found is not None:
                self.lock.release(force=True)
        return found

    def _is_free(self) -> bool:
        with suppress(OSError), self.lock.acquire(timeout=0):
            return True
        return False

    def save_overload(self, signature: Any, data: Any) -> None:
        # Numba lists a file before it writes it. A process that looks or is killed in between
        # would take an outdated file of that name, as a reinstall leaves, for the new code.
        with suppress(OSError):
            listed = self._cache_file._load_index().values()
            for file in Path(self.cache_path).glob(f"{self._impl.filename_base}.*.nbc"):
                if file.name not in listed:
                    file.unlink()
        super().save_overload(signature, data)
        self.lock.release(force=True)


def empty(size: int, dtype: DTypeLike) -> Array:
    """Like `np.empty`, from Arrow's pool, which reuses memory where malloc asks for new pages."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


#: Marks an index as not negative, which spares Numba's test for counting from the end.
at: Any = np.uint64
#: A 64-bit integer. In Numba, `int` leaves a narrow or unsigned one as it is.
wide: Any = np.int64


# The rest is written in LLVM's own instructions, since Numba has no words for them. A kernel calls
# each without its first parameter. Arrays must be contiguous, and the caller checks the bounds.


@extending.intrinsic
def find_lane(context: Any, array: Any, index: Any, values: Any) -> Any:
    """How far from `index` the first of the tuple `values` is, or `LANES` if none is that near."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, vector = _vector_at(context, builder, signature.args[0], *arguments[:2])
        loaded, found = builder.load(address, align=1), ir.IntType(LANES)(0)
        all_from_first = ir.VectorType(ir.IntType(32), LANES)(None)
        for i, kind in enumerate(signature.args[2]):
            value = builder.extract_value(arguments[2], i)
            value = context.cast(builder, value, kind, signature.args[0].dtype)
            first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            repeated = builder.shuffle_vector(first, first, all_from_first)
            equal = builder.icmp_unsigned("==", loaded, repeated)
            found = builder.or_(found, builder.bitcast(equal, found.type))
        return builder.zext(builder.cttz(found, ir.IntType(1)(0)), ir.IntType(64))

    return numba.int64(array, numba.int64, values), build


@extending.intrinsic
def copy_lanes(context: Any, source: Any, source_index: Any, target: Any, target_index: Any) -> Any:
    """Copy `LANES` elements between two arrays of one type."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read, _ = _vector_at(context, builder, signature.args[0], *arguments[:2])
        written, _ = _vector_at(context, builder, signature.args[2], *arguments[2:])
        builder.store(builder.load(read, align=1), written, align=1)
        return context.get_dummy_value()

    return numba.void(source, numba.int64, target, numba.int64), build


@extending.intrinsic
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start to load an element into the processor's cache."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        # For reading, to be kept in every cache, and data rather than code.
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), build


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> tuple[Any, Any]:
    """The address of `LANES` elements as one vector, and the vector's type."""
    start = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(start, [index]), vector.as_pointer()), vector
