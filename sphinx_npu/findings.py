"""What the build and the command line report, and the list of codes."""

from __future__ import annotations

from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import Enum, StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Iterable


class Severity(StrEnum):
    #: Shown, but fails neither `check` nor a build with `-W`.
    ADVICE = "advice"
    WARNING = "warning"
    ERROR = "error"


_ADVICE, _WARNING, _ERROR = Severity.ADVICE, Severity.WARNING, Severity.ERROR


class Code(Enum):
    """Each kind of finding. The manual's table is made from this list."""

    MARKER_MALFORMED = "marker-malformed", _WARNING, "A damaged marker was honoured."
    MARKER_CROSSING = "marker-crossing", _WARNING, "Two spans overlap. They are paired by id."
    MARKER_STRAY_END = (
        "marker-stray-end",
        _ERROR,
        "An end has no start. The text above it is withheld.",
    )
    MARKER_UNCLOSED = "marker-unclosed", _ERROR, "A span has no end. The rest is withheld."
    MARKER_UNREADABLE = "marker-unreadable", _ERROR, "A condition cannot be read."
    MARKER_IN_RST = "marker-in-rst", _ERROR, "A comment marker stands in reStructuredText."
    MARKER_DEPTH = "marker-depth", _ERROR, "Spans nest too deeply. The rest is withheld."
    MARKER_LEFTOVER = "marker-leftover", _ERROR, "A slip in a condition. Its text is withheld."
    MARKER_DUPLICATE_ID = "marker-duplicate-id", _WARNING, "Two spans of a page have one id."
    MARKER_EMPTY = "marker-empty", _WARNING, "A span holds nothing."
    MARKER_UNREACHABLE = "marker-unreachable", _WARNING, "No product sees a span."
    MARKER_UNPUBLISHED = "marker-unpublished", _ADVICE, "No product that is named sees a span."
    NAME_MISMATCH = "name-mismatch", _WARNING, "A span's text names only other products."
    NAME_UNMARKED = "name-unmarked", _WARNING, "A product is named outside any marker."
    NAME_ORDER = "name-order", _WARNING, "Products are listed out of order."
    SUPPORT_UNREAD = "support-unread", _WARNING, "A support section, or a line of one, is not read."
    SUPPORT_OMITTED = "support-omitted", _WARNING, "A support list lacks what its neighbours state."
    UNKNOWN_CODE = "unknown-code", _WARNING, "An npu-ignore comment names no code."
    UNKNOWN_PRODUCT = "unknown-product", _WARNING, "A name is no product, group or flag."
    SOURCE_UNREADABLE = "source-unreadable", _ERROR, "A file cannot be read or decoded."
    SOURCE_CONFLICT = "source-conflict", _WARNING, "A merge conflict is left in a page."
    SOURCE_RESERVED = "source-reserved", _WARNING, "A page has the name of a generated one."
    SOURCE_ROOT = "source-root", _ERROR, "Nothing of the root page is left for a product."
    SOURCE_WITHHELD = "source-withheld", _WARNING, "`select` leaves out what names another product."
    LINK_FILTERED = "link-filtered", _WARNING, "A link leads to what this product does not see."
    LINK_MISSING = "link-missing", _WARNING, "A link leads to no page or file."
    LINK_ANCHOR = "link-anchor", _WARNING, "A link names an anchor that its page lacks."
    LINK_PICTURE = "link-picture", _WARNING, "A picture is missing, or outside the source tree."
    LINK_LFS_POINTER = "link-lfs-pointer", _WARNING, "Pictures are Git LFS pointers."
    NAV_MISSING = "nav-missing", _WARNING, "The navigation lacks a page."
    NAV_REPEATED = "nav-repeated", _WARNING, "A menu or a page's toctrees have an entry twice."
    NAV_TITLE = "nav-title", _WARNING, "A menu's entry differs from its page's title."
    TRANSLATION_CONDITIONS = (
        "translation-conditions",
        _WARNING,
        "A counterpart has other conditions.",
    )
    TRANSLATION_STALE = "translation-stale", _ADVICE, "A page has changed since its translation."
    TABLE_RAGGED = "table-ragged", _WARNING, "A row loses a cell's text, or shifts its cells."
    FENCE_UNCLOSED = "fence-unclosed", _WARNING, "An unclosed fence takes in the text after it."
    FENCE_PUNCTUATION = "fence-punctuation", _WARNING, "Code has a full-width mark or curly quote."
    MARKUP_UNPAIRED = "markup-unpaired", _WARNING, "Markup is broken, or is shown as text."
    MATH_UNREADABLE = "math-unreadable", _WARNING, "A formula cannot be set. Its TeX is shown."
    DIAGRAM_UNREADABLE = "diagram-unreadable", _WARNING, "A Mermaid fence is shown as text."
    SIGNATURE_SYNTAX = "signature-syntax", _WARNING, "A prototype is no valid code."
    SIGNATURE_HEADER = "signature-header", _WARNING, "A prototype differs from its source."
    SIGNATURE_TABLE = "signature-table", _WARNING, "A parameter table differs from its prototype."
    SIGNATURE_ROWS = "signature-rows", _ADVICE, "Rows differ only in order or in spelling."
    SIGNATURE_HEADING = "signature-heading", _WARNING, "A heading names the wrong function."
    SIGNATURE_DTYPE = "signature-dtype", _WARNING, "A dtype is misspelt, or the page denies it."
    SIGNATURE_NOTE = "signature-note", _WARNING, "A note names an absent parameter."
    SIGNATURE_NOTE_PRODUCT = "signature-note-product", _ADVICE, "A note is for a denied product."
    SIGNATURE_EXAMPLE = "signature-example", _WARNING, "An example breaks its page's rules."
    SIGNATURE_PROSE = "signature-prose", _WARNING, "Prose names a wrong parameter or result."
    SIGNATURE_NAME = "signature-name", _WARNING, "A name is a misspelling of the source's."
    SIGNATURE_LINK = "signature-link", _WARNING, "A link leads to another file than it says."
    HOST_DTYPE = "host-dtype", _WARNING, "The operator's code refuses a dtype of its page."
    HOST_RANK = "host-rank", _WARNING, "The operator's code refuses a rank of its page."
    HOST_FORMAT = "host-format", _WARNING, "The operator's code refuses a format of its page."
    HOST_EMPTY = "host-empty", _WARNING, "The operator's code refuses an empty tensor of its page."
    HOST_CONTIGUOUS = "host-contiguous", _WARNING, "The code needs a tensor to be contiguous."
    HOST_VALUE = "host-value", _WARNING, "The operator's code refuses a value of its page."
    HOST_RELATION = "host-relation", _WARNING, "The code holds two tensors to a stricter relation."
    HOST_EXAMPLE = "host-example", _WARNING, "The operator's code refuses its page's example."
    HOST_RETURN_CODE = "host-return-code", _WARNING, "A return code is not the code's."
    HOST_PARAMETER = "host-parameter", _WARNING, "A README's table differs from the definition."
    HOST_PRODUCT = "host-product", _WARNING, "A page denies a product that code and sibling have."
    HOST_SUPPORT = "host-support", _ADVICE, "A page's products are not those of its code."
    HOST_NARROW = "host-narrow", _ADVICE, "The operator's code takes more than its page says."
    HOST_UNSTATED = "host-unstated", _ADVICE, "The operator's code has a limit that its page lacks."
    LIST_MISSING = "list-missing", _WARNING, "A list lacks an operator, a file or a flag."
    LIST_ROW = "list-row", _WARNING, "A list's row differs from its operator's folder or page."
    MENTION_PATH = "mention-path", _WARNING, "A path leads to no file, and a near one does."
    MENTION_FLAG = "mention-flag", _WARNING, "A script is given a flag that it lacks."
    EXAMPLE_COMPILE = "example-compile", _WARNING, "An example does not compile."
    EXAMPLE_MEMORY = "example-memory", _WARNING, "An example overruns memory, or frees it twice."
    EXAMPLE_TYPE = "example-type", _WARNING, "An example's host data is not of its tensor's type."
    EXAMPLE_REFUSED = "example-refused", _WARNING, "The operator refuses an example's arguments."
    EXAMPLE_SHAPE = "example-shape", _WARNING, "An example gives an output the wrong shape."
    EXAMPLE_OUTPUT = "example-output", _WARNING, "An example does not print what its page says."
    KERNEL_PAGE = "kernel-page", _WARNING, "The kernel refuses what an existing page claims."
    KERNEL_GOLDEN = "kernel-golden", _ADVICE, "A golden disagrees with its page, or went wrong."
    KERNEL_UNKNOWN = "kernel-unknown", _ERROR, "No kernel or declaration has the name."
    KERNEL_CLAIM_SYNTAX = "kernel-claim-syntax", _ERROR, "A claim cannot be read."
    KERNEL_CLAIM_FALSE = "kernel-claim-false", _ERROR, "A claim does not hold."
    KERNEL_CLAIM_SIZE = "kernel-claim-size", _ERROR, "A claim is too large to run."
    KERNEL_TOLERANCE = "kernel-tolerance", _ERROR, "The rounding error is above a stated one."
    KERNEL_FAILED = "kernel-failed", _ERROR, "A kernel raised, hung, crashed or missed a case."
    KERNEL_IMPORT = "kernel-import", _ERROR, "A module of kernels cannot be loaded."
    KERNEL_UNCHECKED = "kernel-unchecked", _WARNING, "A claim uses a dtype that NumPy lacks."
    OPTION_DEFINITION = "option-definition", _ERROR, "An option's entry is wrong, or repeated."
    OPTION_UNKNOWN = "option-unknown", _ERROR, "The product or version has no such option."
    OPTION_VALUE = "option-value", _ERROR, "An example gives an option a wrong value."
    OPTION_REQUIREMENT = "option-requirement", _ERROR, "An example lacks what an option requires."
    VALUE_MISSING = "value-missing", _ERROR, "The product lacks a value."
    TEMPLATE_FAILED = "template-failed", _ERROR, "A template cannot be found or rendered."

    def __init__(self, slug: str, severity: Severity, meaning: str) -> None:
        self.slug = slug
        self.severity = severity
        self.meaning = meaning


#: What they report is often deliberate.
OPT_IN = frozenset({Code.NAME_UNMARKED, Code.NAME_ORDER, Code.NAV_TITLE, Code.SUPPORT_OMITTED})


class Edit(NamedTuple):
    """Code to replace on a finding's line. Spaces in `old` do not count."""

    old: str
    new: str


class Fault(NamedTuple):
    """A finding that has no file or code yet."""

    line: int
    message: str
    edit: Edit | None = None
    cause: str = ""


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    code: Code
    message: str
    #: The part of the line, if it is known.
    columns: tuple[int, int] | None = field(default=None, compare=False)
    #: What mends it, if the repository's source leaves no doubt.
    edit: Edit | None = field(default=None, compare=False)
    #: Findings of one cause are shown as one, whatever their codes. It names the thing that is
    #: wrong, and is unique in a run: "missing /repo/a.md". Nobody sees it.
    cause: str = field(default="", compare=False)
    #: The other findings of its cause, once it stands for them.
    others: tuple[Finding, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message} [npu.{self.code.slug}]"


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, in an order that does not depend on who found it first."""
    return sorted(set(findings), key=lambda f: (f.path, f.line, f.code.slug, f.message))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint to append to a message, or nothing."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name[:100].casefold(), spellings, n=1)
    return f"; did you mean {spellings[close[0]]}?" if close else ""
