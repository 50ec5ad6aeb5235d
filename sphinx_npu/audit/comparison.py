"""How a declaration on a page differs from one in the source."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from sphinx_npu.findings import Edit, Fault, did_you_mean
from sphinx_npu.source.alignment import Difference, differences
from sphinx_npu.source.declarations import CALLABLE, Declaration, Kind, Member
from sphinx_npu.source.values import enumerator_numbers, values_differ

#: They end an enum or pad a struct, and pages leave them out.
FILLER = re.compile(
    r"(?:^|_)(?:MAX|END|NUM|COUNT|BUTT|BOTTOM|LAST|INVALID|RESERVED?|RSV|RESV?)[\d_]*$|^(?:MAX|NUM)_",
    re.IGNORECASE,
)
_ADDRESS_SPACE = re.compile(r"\b__(?:gm|[a-z]*buf|c[abc])__\b")


class Language(Protocol):
    """What a comparison needs to know of the repository's headers or Python modules."""

    def constant(self, name: str) -> str | None: ...

    def is_class(self, name: str) -> bool: ...

    def types_differ(self, ours: str, theirs: str, *, is_parameter: bool) -> bool: ...


@dataclass(frozen=True)
class DeclarationDiff:
    """Finds the differences between a page's declaration (`ours`) and the source's (`theirs`)."""

    ours: Declaration
    theirs: Declaration
    language: Language
    #: Names a line of the source.
    place: Callable[[int], str]
    #: The members that the page has for other products.
    elsewhere: Collection[str] = ()
    #: The names in the page's table.
    described: Collection[str] = ()
    #: Whether the page gives several forms of one Python function, each with some of its options.
    is_one_form: bool = False

    def faults(self) -> list[Fault]:
        ours, theirs = self.ours, self.theirs
        if ours.kind in CALLABLE and theirs.kind in CALLABLE:
            return [*self._result(), *self._parameters(), *self._template()]
        if ours.kind is Kind.ENUM:
            return list(self._enumerators())
        return list(self._fields() if ours.kind is Kind.STRUCT else self._type_and_value())

    def _fault(
        self, line: int, here: str, there: str, their_line: int, edit: Edit | None = None
    ) -> Fault:
        name = self.ours.name or "the enum"
        return Fault(line, f"{name} has {here} here, but {there} in {self.place(their_line)}", edit)

    def _of(self, difference: Difference[Member], edit: Edit | None = None) -> Fault:
        ours, theirs, here, there, _ = difference
        return self._fault(
            (ours or self.ours).line, here, there, (theirs or self.theirs).line, edit
        )

    def _types_differ(self, ours: str, theirs: str, *, is_parameter: bool = False) -> bool:
        if not (ours and theirs) or "auto" in {ours, theirs}:
            return False
        return self.language.types_differ(ours, theirs, is_parameter=is_parameter)

    def _result(self) -> Iterator[Fault]:
        ours, theirs = self.ours, self.theirs
        if self._types_differ(ours.type, theirs.type):
            old, new = (
                f"-> {each.type}"
                if ours.is_python
                else f"{each.type} {ours.name}".replace(" * ", " *")
                for each in (ours, theirs)
            )
            here = f"the result {ours.type}"
            yield self._fault(ours.line, here, theirs.type, theirs.line, Edit(old, new))

    def _type_and_value(self) -> Iterator[Fault]:
        ours, theirs = self.ours, self.theirs
        types = (each.value if each.kind is Kind.CALLBACK else each.type for each in (ours, theirs))
        if self._types_differ(here := next(types), there := next(types)):
            yield self._fault(ours.line, f"the type {here}", there, theirs.line)
        if ours.kind is Kind.CONSTANT and self._values_differ(ours.value, theirs.value):
            edit = Edit(ours.value, theirs.value)
            yield self._fault(ours.line, f"the value {ours.value}", theirs.value, theirs.line, edit)

    def _values_differ(self, ours: str, theirs: str) -> bool:
        return bool(ours and theirs) and values_differ(ours, theirs, self.language.constant)

    def _parameters(self) -> Iterator[Fault]:
        ours, theirs = list(self.ours.members), list(self.theirs.members)
        if ours and ours[0].name in {"self", "cls"} and self.theirs.owner:
            ours = ours[self.theirs.names[:1] != [ours[0].name] :]
        theirs = [m._replace(name="") if m.is_positional_only else m for m in theirs]
        # What `*args` or `**kwargs` takes in has no name to be held to.
        if self.ours.is_python and any(member.is_variadic for member in theirs):
            theirs = [member for member in theirs if not member.is_variadic]
            required = sum(not (member.value or member.is_keyword_only) for member in theirs)
            ours = [m for i, m in enumerate(ours) if i < required or m.name in self.theirs.names]
            ours = [member for member in ours if not member.is_variadic]
        is_open = self.ours.is_partial or self.theirs.is_partial
        if is_open or any(m.is_variadic for m in ours) > any(m.is_variadic for m in theirs):
            shared = {*self.ours.names} & {*self.theirs.names}
            ours, theirs = ([m for m in each if m.name in shared] for each in (ours, theirs))
        theirs = [
            member
            for member in theirs
            if member.name in self.ours.names
            or len(ours) >= len(theirs)
            or not (member.is_incidental or (self.is_one_form and member.value))
        ]
        # Their order is nothing to a caller.
        places = {member.name: index for index, member in enumerate(ours)}
        keywords = {member.name for member in theirs if member.is_keyword_only}
        if keywords <= {*places} or {*places} <= {*self.theirs.names}:
            theirs.sort(key=lambda m: places.get(m.name, len(ours)) if m.is_keyword_only else -1)
        found = list(differences(ours, theirs, self._parameters_differ))
        is_paired = all(each.ours and each.theirs and not each.is_order for each in found)
        for each in found:
            a, b = each.ours, each.theirs
            if (
                a
                and b
                and not each.is_order
                and a.is_keyword_only < b.is_keyword_only
                and a.name == b.name
            ):
                each = each._replace(there=f"{each.there} after `*`")
                b = None
            is_settled = is_paired and a and b and b.name and b.name in {a.name, *self.described}
            fault = self._of(each, _edit(a, b) if a and b and is_settled else None)
            is_renamed = a and b and not each.is_order and not self._parameters_differ(a, b)
            yield fault._replace(cause=f"parameter {a.name}") if a and is_renamed else fault

    def _parameters_differ(self, ours: Member, theirs: Member) -> bool:
        if Kind.MACRO in {self.ours.kind, self.theirs.kind}:
            return False
        type_ = (
            f"Optional[{theirs.type}]" if theirs.value == "None" and theirs.type else theirs.type
        )
        return (
            self._types_differ(ours.type, type_, is_parameter=True)
            or _spaces_differ(ours, theirs)
            or (bool(ours.value) != bool(theirs.value) and not (self.is_one_form and theirs.value))
            or self._values_differ(ours.value, theirs.value)
            or ours.is_keyword_only < theirs.is_keyword_only
        )

    def _template(self) -> Iterator[Fault]:
        """Compare the template parameters.

        A page may leave out all of it, or those at its end that have defaults.
        """

        def differ(ours: Member, theirs: Member) -> bool:
            is_type = ours.type == "typename"
            differ = self._types_differ if is_type else self._values_differ
            return self._types_differ(ours.type, theirs.type) or differ(ours.value, theirs.value)

        ours, theirs = self.ours.template, self.theirs.template
        for each in differences(ours, theirs, differ, "template parameter") if ours else ():
            if each.ours or not (each.theirs and each.theirs.value):
                yield self._of(each)

    def _is_owed(self, member: Member) -> bool:
        """Whether a page is wrong to lack it."""
        is_optional = (
            member.is_incidental or member.name in self.elsewhere or FILLER.search(member.name)
        )
        return not (self.ours.is_partial or is_optional)

    def _fields(self) -> Iterator[Fault]:
        def differ(ours: Member, theirs: Member) -> bool:
            others = [member for member in self.theirs.members if member.name == theirs.name]
            return all(
                self._types_differ(ours.type, each.type)
                or self._values_differ(ours.value, each.value)
                for each in others
            )

        ours, theirs = _one_per_name(self.ours.members), _one_per_name(self.theirs.members)
        if self.theirs.is_partial:
            ours = [member for member in ours if member.name in self.theirs.names]
        theirs = [m for m in theirs if m.name in self.ours.names or self._is_owed(m)]
        for each in differences(ours, theirs, differ, "member"):
            a, b = each.ours, each.theirs
            is_settled = a and b and a.name == b.name and not each.is_order
            yield self._of(each, _edit(a, b) if a and b and is_settled else None)

    def _enumerators(self) -> Iterator[Fault]:
        ours, theirs = self.ours, self.theirs
        by_name = {member.name: member for member in theirs.members}
        missing = [m for m in theirs.members if m.name not in ours.names and self._is_owed(m)]
        here, there = (enumerator_numbers(each, self.language.constant) for each in (ours, theirs))
        is_shifted = bool(self.elsewhere or missing)
        for member in ours.members:
            other, number = by_name.get(member.name), there.get(member.name)
            if not other and not theirs.is_partial:
                hint = did_you_mean(member.name, by_name.keys() - {*ours.names})
                missing = [m for m in missing if not hint.endswith(f" {m.name}?")]
                fault = self._fault(member.line, f"`{member}`", "no such member", theirs.line)
                yield fault._replace(message=fault.message + hint)
                is_shifted = True
            elif other and None not in (own := here.get(member.name), number) and own != number:
                # One lost or added line moves all that follow it.
                if member.value or not is_shifted:
                    edit = Edit(member.text, f"{member.name} = {other.value or number}")
                    wrong, right = f"`{member.name} = {own}`", f"`{member.name} = {number}`"
                    yield self._fault(
                        member.line, wrong, right, other.line, edit if member.value else None
                    )
                is_shifted = True
        if missing:
            names = ", ".join(member.name for member in missing[:5]) + ", …" * bool(missing[5:])
            first = f"`{missing[0]}`" + f" and {len(missing) - 1} more" * bool(missing[1:])
            yield self._fault(ours.line, f"no {names}", first, missing[0].line)


def _spaces_differ(ours: Member, theirs: Member) -> bool:
    """Whether both say in which memory a pointer lies, as `__gm__` does, and disagree."""
    a, b = (_ADDRESS_SPACE.findall(each.text) for each in (ours, theirs))
    return bool(a and b) and a != b


def _one_per_name(members: Sequence[Member]) -> list[Member]:
    return list({member.name: member for member in members}.values())


def _edit(ours: Member, theirs: Member) -> Edit | None:
    """Return the edit that corrects a member. A page that gives no types gets none."""
    if ours.type or not theirs.type:
        return Edit(ours.text or ours.name, theirs.text or theirs.name)
    return Edit(ours.text or ours.name, theirs.name + f"={theirs.value}" * bool(theirs.value))
