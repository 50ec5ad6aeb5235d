"""What became of an `npu:op` role."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from sphinx_npu.findings import Code


class Status(Enum):
    """How the check of a role ended. `UNAVAILABLE` means that no product has the operator."""

    CHECKED = auto()
    UNCHECKED = auto()
    UNAVAILABLE = auto()
    FAILED = auto()


@dataclass
class Outcome:
    """The verdict on one role, and what its page is to show."""

    operator: str
    #: The code to show: the claim, the signature, or only the name.
    text: str
    status: Status = Status.CHECKED
    #: That of the text, and how many further overloads its function has.
    language: str = "python"
    overloads: int = 0
    #: Whether the text is a declaration as the source has it.
    is_declaration: bool = False
    #: The products on which it holds.
    products: list[str] = field(default_factory=list)
    #: What it rests on, each with its products: "header", "host", "kernel" or "torch".
    bases: dict[str, list[str]] = field(default_factory=dict)
    #: Whether other products see it too.
    needs_label: bool = False
    #: The dtypes of a signature that only some of `products` have.
    partial_dtypes: dict[str, list[str]] = field(default_factory=dict)
    #: What was not run, to be shown.
    unchecked: list[str] = field(default_factory=list)
    #: Why a source could not judge it, each with its products.
    doubts: dict[str, list[str]] = field(default_factory=dict)
    problems: list[tuple[Code, str]] = field(default_factory=list)
    #: The source that refuses it, if it fails.
    refused_by: str = "kernel"

    def note_dtypes(self, tensors: Iterable[Mapping[str, list[str]]]) -> None:
        """Fill in `partial_dtypes`, from each tensor's dtypes and the products that have them."""
        having: dict[str, set[str]] = {}
        for dtype, products in (pair for choices in tensors for pair in choices.items()):
            having.setdefault(dtype, set()).update(products)
        self.partial_dtypes = {
            dtype: [label for label in self.products if label in products]
            for dtype, products in having.items()
            if len(products) < len(self.products)
        }
