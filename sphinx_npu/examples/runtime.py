"""The stand-in for the ACL runtime. It keeps the device's memory, and notes each misuse."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from sphinx_npu.examples.channel import CannotRun, Channel, StandinArgument, StandinCall
from sphinx_npu.examples.diagnostics import ExampleFault
from sphinx_npu.examples.listing import CallSite, ExampleCode
from sphinx_npu.examples.objects import (
    Buffer,
    Constant,
    DataType,
    DeviceTensor,
    Executor,
    List,
    Resource,
    Upload,
    c_type,
)
from sphinx_npu.findings import Code
from sphinx_npu.ops import dtypes

_R = TypeVar("_R", bound=Resource)
#: Each resource has an address of this much room, where the example has no memory of its own.
_FIRST_ADDRESS, _ROOM = 2**60, 2**40
#: The content of a larger buffer is not kept, nor of any past the total. Its bounds are checked.
_MAX_KEPT, _MAX_TOTAL = 2**24, 2**28
_MAX_ITEMS = 2**16
_INVALID_PARAM, _ACL_HOST = 100000, 1
_ITEMS = {"Int": "q", "Float": "f", "Bool": "?", "Tensor": "q", "Scalar": "q"}


class Runtime:
    """The state of the ACL runtime for one running example."""

    def __init__(self, channel: Channel, listing: ExampleCode) -> None:
        self.channel, self._listing = channel, listing
        #: At most one for a line.
        self.faults: dict[int, ExampleFault] = {}
        #: The first function whose result the example needs and did not get.
        self.guess = ""
        self._resources: list[Resource] = []
        self._kept = 0

    def handler(self, function: str) -> Callable[[StandinCall], int | None] | None:
        """Return the handler of a function of standin/acl.h, or None if it only succeeds."""
        if function.startswith("aclCreate") and function.endswith(("Array", "List")):
            return self._create_items
        if function.startswith("aclDestroy") or function == "aclrtFree":
            return self._free
        return {
            "aclrtGetRunMode": lambda call: self.store(call.arguments[0], _ACL_HOST),
            "aclDataTypeSize": lambda call: DataType(call.arguments[0].number).bits // 8,
            "aclrtMalloc": self._allocate,
            "aclrtMemcpy": self._copy,
            "aclrtMemset": self._set,
            "aclCreateTensor": self._create_tensor,
            "aclCreateScalar": self._create_scalar,
            "aclSetAclOpExecutorRepeatable": self._make_repeatable,
        }.get(function.removesuffix("Async"))

    def succeed(self, call: StandinCall) -> None:
        """Answer an unknown function: write a handle or 0 through each pointer that it may set."""
        for each in call.arguments:
            if each.is_writable and each.element != "v" and not self.find(each.number, Resource):
                handle = Resource(self.place(call), is_guessed=True)
                self.store(each, self.add(handle) if each.element == "p" else 0)
                self.guess = self.guess or (call.function if each.element != "p" else "")

    def add(self, resource: Resource) -> int:
        """Keep a resource, and return its address."""
        self._resources.append(resource)
        return _FIRST_ADDRESS + _ROOM * (len(self._resources) - 1)

    def find(self, address: int, kind: type[_R]) -> _R | None:
        number = (address - _FIRST_ADDRESS) // _ROOM
        found = self._resources[number] if 0 <= number < len(self._resources) else None
        return found if isinstance(found, kind) else None

    def store(self, pointer: StandinArgument, number: int) -> None:
        self.channel.write(pointer.number, number.to_bytes(pointer.size, "little"))

    def place(self, call: StandinCall, argument: int = -1) -> CallSite:
        return self._listing.place(call.lines, call.function, argument)

    def report(self, place: CallSite, message: str, code: Code = Code.EXAMPLE_MEMORY) -> None:
        self.faults.setdefault(place.line, ExampleFault(place.line, code, message))

    def check_alive(self, resource: Resource | None, place: CallSite) -> None:
        if resource and resource.freed:
            name = place.named("what is passed here")
            self.report(place, f"{name} is used after line {resource.freed[0]} has freed it")

    def _allocate(self, call: StandinCall) -> int:
        pointer, size = call.arguments[0], call.arguments[1].number
        place = self.place(call, 0)
        if not 0 < size <= _ROOM and not self.guess:
            self.report(place, f"aclrtMalloc refuses {size} bytes for {place.named('a buffer')}")
            return _INVALID_PARAM
        is_kept = 0 <= size <= min(_MAX_KEPT, _MAX_TOTAL - self._kept)
        self._kept += size if is_kept else 0
        buffer = Buffer(place, bool(self.guess), size, bytearray(size) if is_kept else None)
        self.store(pointer, self.add(buffer))
        return 0

    def _held(self, call: StandinCall, argument: int, count: int) -> int:
        """Return how many bytes of a copy lie within one of its sides."""
        address, place = call.arguments[argument].number, self.place(call, argument)
        if not (resource := self.find(address, Resource)):
            return self.channel.held(address, count)
        self.check_alive(resource, place)
        size = resource.size if isinstance(resource, Buffer) else 0
        return max(0, min(count, size - address % _ROOM))

    def _is_guessed(self, *pointers: StandinArgument) -> bool:
        found = (self.find(pointer.number, Resource) for pointer in pointers)
        return any(resource and resource.is_guessed for resource in found)

    def _copy(self, call: StandinCall) -> int:
        """Do `aclrtMemcpy`. Addresses tell the direction, as they do for CANN."""
        target, room, source, (count, *_) = call.arguments[:4]
        count, written, read = int(count), self.place(call, 0), self.place(call, 2)
        held, fitting = self._held(call, 2, count), self._held(call, 0, count)
        if not self._is_guessed(target, source):
            if held < count:
                name = read.named("the source")
                self.report(read, f"{name} holds {held} bytes, but {count} are copied from it")
            elif fitting < count:
                name = written.named("the destination")
                self.report(written, f"{name} holds {fitting} bytes, but {count} are copied to it")
            elif room.number < count:
                self.report(written, f"{count} bytes are copied, but destMax is {room.number}")
        data = self._read(source.number, min(held, fitting, _MAX_KEPT))
        self._write(target.number, data)
        to, out_of = self.find(target.number, Buffer), self.find(source.number, Buffer)
        if to and not out_of and not target.number % _ROOM:
            to.upload = Upload(read, source, held, count, not data.strip(b"\0"))
        if out_of and out_of.dtype and not to and out_of.dtype.differs_from(target):
            name, kinds = written.named("the host's buffer"), (c_type(target), out_of.dtype)
            message = f"{name} holds {kinds[0]}, but the tensor that is copied to it is {kinds[1]}"
            self.report(written, message, Code.EXAMPLE_TYPE)
        return 0

    def _set(self, call: StandinCall) -> None:
        target, _, value, count = (each.number for each in call.arguments[:4])
        held, place = self._held(call, 0, count), self.place(call, 0)
        if held < count and not self._is_guessed(call.arguments[0]):
            self.report(place, f"{place.named('it')} holds {held} bytes, but {count} are set")
        self._write(target, bytes([value % 256]) * min(held, _MAX_KEPT))

    def _read(self, address: int, count: int) -> bytes:
        if not (buffer := self.find(address, Buffer)):
            return self.channel.read(address, count)
        return bytes(buffer.data[address % _ROOM :][:count]) if buffer.data else b""

    def _write(self, address: int, data: bytes) -> None:
        if not (buffer := self.find(address, Buffer)):
            self.channel.write(address, data)
        elif buffer.data:
            buffer.data[address % _ROOM : address % _ROOM + len(data)] = data

    def _items(
        self, call: StandinCall, argument: int, count: int, form: str = "q"
    ) -> tuple[Any, ...]:
        """Read a host array whose items have a `struct` format. Those that it lacks are 0."""
        if not 0 <= count <= _MAX_ITEMS:
            raise CannotRun(f"it passes {count} items to {call.function}")
        size = struct.calcsize(form)
        data = self.channel.read(call.arguments[argument].number, count * size)
        if len(data) < count * size and not self.guess:
            place, held = self.place(call, argument), len(data) // size
            name = place.named("the array")
            self.report(place, f"{name} holds {held} items, but {call.function} reads {count}")
        return struct.unpack(f"{count}{form}", data.ljust(count * size, b"\0"))

    def _create_tensor(self, call: StandinCall) -> int:
        _, rank, dtype, strides, offset, format_, _, stored, address = (
            each.number for each in call.arguments
        )
        shape, steps = self._items(call, 0, rank), self._items(call, 3, rank if strides else 0)
        self._items(call, 6, stored)
        place, buffer = self.place(call, 8), self.find(address, Buffer)
        if address and not self.find(address, Resource):
            name = place.named("its address")
            self.report(place, f"a tensor is made of {name}, which is not device memory")
        view = DataType(dtype), shape, steps, offset, format_
        return self.add(DeviceTensor(place, bool(self.guess), *view, buffer, address % _ROOM))

    def _create_scalar(self, call: StandinCall) -> int:
        host, dtype = call.arguments[0], DataType(call.arguments[1].number)
        if not host.number:
            return 0
        place, size, value = self.place(call, 0), dtype.bits // 8, None
        data, name = self.channel.read(host.number, size), place.named("the value")
        if len(data) < size:
            self.report(
                place, f"{name} holds {len(data)} bytes, but a scalar of {dtype} needs {size}"
            )
        elif dtype.differs_from(host) and self.channel.read(host.number, host.size).strip(b"\0"):
            is_narrowed = host.element in "iu" and dtypes.is_exact(str(dtype.name))
            if not (is_narrowed and _fits(self.channel.read(host.number, host.size), size)):
                message = f"{name} is {c_type(host)}, but the scalar is made as {dtype}"
                self.report(place, message, Code.EXAMPLE_TYPE)
        if dtype.name and dtype.is_readable and len(data) == size:
            value = np.frombuffer(data, dtypes.implementation(dtype.name)).item()
        return self.add(Constant(place, bool(self.guess), value))

    def _create_items(self, call: StandinCall) -> int:
        kind = call.function.removeprefix("aclCreate").removesuffix("Array").removesuffix("List")
        items = self._items(call, 0, call.arguments[1].number, _ITEMS[kind])
        origin = self.place(call, 0), bool(self.guess)
        if call.function.endswith("Array"):
            return self.add(Constant(*origin, items))
        return self.add(List(*origin, [self.find(each, Resource) for each in items]))

    def _make_repeatable(self, call: StandinCall) -> None:
        if executor := self.find(call.arguments[0].number, Executor):
            executor.is_repeatable = True

    def _free(self, call: StandinCall) -> None:
        """Free a resource, and a list's items with it. Report what is freed twice."""
        resource, place = self.find(call.arguments[0].number, Resource), self.place(call, 0)
        items = resource.items if isinstance(resource, List) else []
        for each in filter(None, (resource, *items)):
            if each.freed:
                line, is_by_list = each.freed
                name = place.named(f"what line {each.place.line} makes")
                what = name if each is resource else f"an item of {place.named('the list')}"
                how = "destroyed the list that owns it" if is_by_list else "freed it"
                self.report(place, f"{what} is freed twice: line {line} has {how}")
            each.freed = each.freed or (place.line, each is not resource)


def _fits(integer: bytes, size: int) -> bool:
    """Whether its first bytes have the same value, as they do for a small one."""
    whole, part = (
        int.from_bytes(each, "little", signed=True) for each in (integer, integer[:size])
    )
    return whole == part
