"""Hold a page's "unsupported" to the operator's definition, and to its sibling pages.

The reverse proves nothing: a definition lacks many products on which its operator runs.
"""

from __future__ import annotations

from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.markdown.support_section import read_support, support_lines, support_of
from sphinx_npu.source.host.conventions import is_operator_page, operator_folder
from sphinx_npu.source.host.repository import HostCode


def check_support(recorder: Recorder, host: HostCode, path: Path, document: Document) -> None:
    if not (support := read_support(document)):
        return
    folder, catalog = operator_folder(path), document.catalog
    lines, is_readme = support_lines(document), not path.name.startswith("aclnn")
    configs = {
        product: place
        for definition in host.definitions(folder).defined
        for product, (place, _) in definition.on_products(catalog).items()
    }
    files = host.files.below(folder)
    pages = [p for p in files if is_operator_page(p) and operator_folder(p) == folder]
    siblings = pages if is_readme else [folder / "README.md"]
    theirs = {p: support_of(host.files.text(p), catalog) or {} for p in siblings}
    # One of several aclnn functions need not run wherever its operator does.
    is_whole = is_readme or len({page.name.replace("_en.", ".") for page in pages}) == 1
    for product, is_supported in support.items():
        line, subject = lines[product], f"support on {product}"
        having = [p for p, its in theirs.items() if its.get(product)]
        names = [relative_path(page, host.files.root) for page in having[:1] or siblings[:1]]
        witnesses = [host.shown(configs[product])] if product in configs else []
        if product not in document.products:
            continue
        # A README speaks of this repository's kernel, and CANN may have its own for other chips.
        is_explained = not witnesses and (bool(configs) if is_readme else not is_whole)
        if not is_supported and (witnesses or having) and not is_explained:
            witnesses += names if having else []
            code = Code.HOST_PRODUCT if is_whole and witnesses[1:] else Code.HOST_SUPPORT
            others = f"{' and '.join(witnesses)} {'have' if witnesses[1:] else 'has'} it"
            message = f"the page lists {product} as unsupported, but {others}"
            recorder.report(line, code, message)
            if code is Code.HOST_PRODUCT:
                recorder.failed(line, subject, "host", message, [product])
        elif is_supported and witnesses:
            recorder.matched(line, "support", "host", [product])
        elif (
            is_supported
            and is_readme
            and theirs
            and all(its.get(product) is False for its in theirs.values())
        ):
            message = f"the page lists {product} as supported, but {names[0]} denies it"
            recorder.report(line, Code.HOST_SUPPORT, f"{message}, and no definition has it")
