"""An operator's definition: the `OpDef` of `*_def.cpp`, and the `REG_OP` of `*_proto.h`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

from sphinx_npu.products.catalog import Catalog
from sphinx_npu.source.cpp.evaluator.declared_types import DeclaredType
from sphinx_npu.source.cpp.evaluator.functions import class_name, construct
from sphinx_npu.source.cpp.evaluator.operators import number
from sphinx_npu.source.cpp.evaluator.run import MISFITS, Run, SourceLine, Stop
from sphinx_npu.source.cpp.evaluator.scope import Scope
from sphinx_npu.source.cpp.evaluator.values import Native, Struct, Symbol, Value
from sphinx_npu.source.cpp.tokens import Token, Tokens, spelled, split, tokens_of
from sphinx_npu.source.cpp.units import CppKind, Unit
from sphinx_npu.source.host import enums, sdk
from sphinx_npu.source.host.conventions import plain_name

_DIRECTIONS = {"INPUT": "input", "OUTPUT": "output", "ATTR": "attribute"}
_ATTRIBUTE_TYPE = re.compile(r"call_((?:List)*(?:Int|Float|Bool|String))")
_DTYPE_NAMES = {number: name for name, number in enums.DTYPES.items()}
_FORMAT_NAMES = {number: name for name, number in enums.FORMATS.items()}


def literal(text: str) -> float | str | None:
    """Return the value of a number, a bool or a quoted string, or else None."""
    if quoted := re.fullmatch(r"[\"“']([^\"”']*)[\"”']", text):
        return quoted[1]
    try:
        return number(text.replace(" ", ""))
    except ValueError:
        return {"true": True, "false": False}.get(text.lower())


@dataclass(eq=False)
class Operand(Native):
    """An input, an output or an attribute."""

    name: str
    direction: str
    place: SourceLine
    #: For a tensor's `dtype` and `format`, the values. An aspect that is absent was not read.
    values: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: An attribute's, such as `ListInt`.
    type: str = ""
    #: `REQUIRED`, `OPTIONAL` or `DYNAMIC`. Empty if it is not stated.
    presence: str = ""
    #: An attribute's, if that is a number, a bool or a string.
    default: float | str | None = None
    #: The `V2` of the first generated function that takes it, or 0.
    version: int = 0
    #: How the generated function takes a tensor that is not contiguous: `AutoContiguous` copies
    #: it, and `IgnoreContiguous` leaves it to the kernel. Empty if it does neither.
    contiguity: str = ""
    #: Whether the host reads its values, so that the kernel's dtype need not be the caller's.
    is_constant: bool = False

    def _note(self, aspect: str, names: dict[int, str], given: Value) -> Operand:
        if isinstance(given, list) and all(type(n) is int for n in given):
            self.values[aspect] = tuple(dict.fromkeys(names.get(n, "") for n in given))
        return self

    def call_DataType(self, run: Run, given: Value) -> Operand:
        return self._note("dtype", _DTYPE_NAMES, given)

    def call_Format(self, run: Run, given: Value) -> Operand:
        return self._note("format", _FORMAT_NAMES, given)

    def call_ParamType(self, run: Run, presence: Value) -> Operand:
        self.presence = presence.name if isinstance(presence, Symbol) else ""
        return self

    def call_AutoContiguous(self, run: Run) -> Operand:
        self.contiguity = "AutoContiguous"
        return self

    def call_IgnoreContiguous(self, run: Run) -> Operand:
        self.contiguity = "IgnoreContiguous"
        return self

    def call_ValueDepend(self, run: Run, *scope: Value) -> Operand:
        self.is_constant = True
        return self

    def call_Version(self, run: Run, version: Value) -> Operand:
        self.version = version if isinstance(version, int) else 2
        return self

    def _typed(self, type_: str, run: Run, default: Value = None) -> Operand:
        self.type, self.default = type_, default if isinstance(default, int | float | str) else None
        return self

    call_AttrType = call_ParamType
    call_DataTypeList, call_FormatList = call_DataType, call_Format

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("call_"):
            raise AttributeError(name)
        if typed := _ATTRIBUTE_TYPE.fullmatch(name):
            return partial(self._typed, typed[1])
        return lambda run, *arguments: self


@dataclass(eq=False)
class OperatorDefinition(Native):
    """An `OpDef` or a `REG_OP`, or one product's `OpAICoreConfig`, which may have other dtypes."""

    name: str = ""
    members: list[Operand] = field(default_factory=list)
    #: By the name of the SoC.
    configs: dict[str, tuple[SourceLine, OperatorDefinition]] = field(default_factory=dict)

    def named(self, name: str) -> list[Operand]:
        """Return the operands of a name. A tensor that is read and written has two."""
        spelling = name.replace("_", "").lower()
        exact = [m for m in self.members if m.name.replace("_", "").lower() == spelling]
        return exact or [m for m in self.members if plain_name(m.name) == plain_name(name)]

    def version_in(self, function: str) -> int | None:
        """Return 0 for `aclnnName`, 2 for `aclnnNameV2`, or None for any other function."""
        versions = {0, *(member.version for member in self.members)}
        names = {f"aclnn{self.name}{f'V{n}' * bool(n)}".lower(): n for n in versions}
        return names.get(function.lower())

    def on_products(self, catalog: Catalog) -> dict[str, tuple[SourceLine, OperatorDefinition]]:
        """Return each `AddConfig` with its place, by product id."""
        found = ((catalog.product_called(soc), config) for soc, config in self.configs.items())
        return {product.id: config for product, config in found if product}

    def as_configured(self, member: Operand, config: OperatorDefinition) -> Operand:
        """Return an operand as a product's config overrides it, or else as it is."""
        own = (
            m for m in config.members if (m.name, m.direction) == (member.name, member.direction)
        )
        return next(own, member)

    def _member(self, run: Run, name: Value, direction: str) -> Operand:
        if not isinstance(name, str):
            raise Stop("a member's name is not known")
        if not (known := [m for m in self.members if (m.name, m.direction) == (name, direction)]):
            self.members += (known := [Operand(name, direction, _place(run))])
        return known[0]

    def call_Input(self, run: Run, name: Value) -> Operand:
        return self._member(run, name, "input")

    def call_Output(self, run: Run, name: Value) -> Operand:
        return self._member(run, name, "output")

    def call_Attr(self, run: Run, name: Value) -> Operand:
        return self._member(run, name, "attribute")

    def call_AddConfig(self, run: Run, soc: Value, config: Value = None) -> OperatorDefinition:
        if config is not None and not isinstance(config, OperatorDefinition):
            unread = [replace(member, values={}) for member in self.members]
            config = OperatorDefinition(members=unread)
        # A later change to the variable is another product's.
        members = [replace(m, values=dict(m.values)) for m in config.members] if config else []
        if isinstance(soc, str):
            self.configs[soc] = _place(run), OperatorDefinition(members=members)
        return self

    def __getattr__(self, name: str) -> Any:
        if not re.fullmatch(r"call_(?:AIC\w+|\w+Flag|ExtendCfgInfo|Set\w+|MC2|HcclGroup)", name):
            raise AttributeError(name)
        return lambda run, *arguments: self


def _place(run: Run) -> SourceLine:
    return SourceLine(run.call.path, run.call.node.named_children[-1].start_point[0] + 1)


_CLASSES = dict.fromkeys(("OpDef", "OpAICoreConfig"), lambda run, arguments: OperatorDefinition())
_LIBRARY = replace(sdk.LIBRARY, classes=_CLASSES)


def read_definitions(unit: Unit) -> Iterator[OperatorDefinition]:
    """Yield each `OpDef` of a file whose constructor can be evaluated to its end."""
    classes = [d for found in unit.definitions.values() for d in found if d.kind is CppKind.CLASS]
    for name in map(class_name, classes):
        with suppress(Stop, RecursionError, *MISFITS):
            made = construct(run := Run(), Scope(unit, _LIBRARY), DeclaredType(name), [name])
            native = made.native if isinstance(made, Struct) else None
            if isinstance(native, OperatorDefinition) and not (run.departures or run.doubts):
                native.name = name
                yield native


def read_registrations(unit: Unit) -> Iterator[OperatorDefinition]:
    """Yield each `REG_OP(Name).INPUT(…).ATTR(…)` of a file."""
    calls: list[Token] = []
    for macro, brackets in _calls(tokens_of(unit.source)):
        if macro.text == "OP_END_FACTORY_REG" and calls:
            yield _registered(unit, calls)
        if macro.text == "REG_OP":
            calls = []
        calls.append(brackets._replace(text=macro.text, line=macro.line))


def _calls(tokens: Tokens) -> Iterator[tuple[Token, Token]]:
    for before, token in pairwise(tokens):
        if token.opens("("):
            yield before, token
        elif token.opens("{"):
            yield from _calls(token.inside or ())


def _registered(unit: Unit, calls: list[Token]) -> OperatorDefinition:
    read = [(call, [*map(spelled, split(call.inside or (), ",")), "", ""]) for call in calls]
    variables = {given[0]: given[1] for call, given in read if call.text == "DATATYPE"}
    definition = OperatorDefinition(read[0][1][0])
    for call, (name, given, default, *_) in read:
        if direction := _DIRECTIONS.get(call.text.rpartition("_")[2]):
            member = Operand(name, direction, SourceLine(unit.path, call.line))
            kind = call.text.rpartition("_")[0]
            member.presence = kind or ("OPTIONAL" if direction == "attribute" else "REQUIRED")
            given = variables.get(given.strip('"'), given)
            given = given.replace("IndexNumberType()", "DT_INT32, DT_INT64")
            if direction == "attribute":
                member.type, member.default = given, literal(default)
            elif "Type()" not in given and (names := re.findall(r"\bDT_\w+", given)):
                member.call_DataType(Run(), list(map(enums.constant, names)))
            definition.members.append(member)
    return definition
