"""The first phase that a repository's build generates from an operator's definition."""

from __future__ import annotations

import re

from sphinx_npu.source.cpp.members import c_parameter
from sphinx_npu.source.declarations import Member
from sphinx_npu.source.host.definitions import Operand, OperatorDefinition

_ORDER = "input", "attribute", "output"
#: The C type of each kind of attribute. A `Float` is passed as a `double`.
_ATTRIBUTES = {"Int": "int64_t", "Float": "double", "Bool": "bool", "String": "char *"}


def generated_parameters(definition: OperatorDefinition, function: str) -> list[Member]:
    """Return a generated first phase's parameters, without `workspaceSize` and `executor`.

    A tensor that is read and written is passed once.
    """
    read = {each.name for each in definition.members if each.direction == "input"}
    own = (m for m in definition.members if m.version <= (definition.version_in(function) or 0))
    passed = (m for m in own if m.direction != "output" or m.name not in read)
    return list(map(_parameter, sorted(passed, key=lambda each: _ORDER.index(each.direction))))


def _parameter(operand: Operand) -> Member:
    name = re.sub(r"_(\w)", lambda match: match[1].upper(), operand.name)
    if operand.direction != "attribute":
        is_list = operand.presence == "DYNAMIC"
        type_ = f"{'const ' * (operand.direction == 'input')}aclTensor{'List' * is_list} *"
    elif operand.type.startswith("List"):
        type_ = f"const acl{operand.type.removeprefix('List')}Array *"
    else:
        type_ = _ATTRIBUTES.get(operand.type, "int64_t")
    return c_parameter(name, type_)._replace(line=operand.place.line)
