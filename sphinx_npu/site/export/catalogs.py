"""The gettext catalogs of an export, with only the messages of text that its product sees."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message, mofile, pofile

from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.findings import Code, Finding
from sphinx_npu.project.private_names import Secrets
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.site.export.files_for_product import Export

SUFFIXES = {".po", ".pot", ".mo"}
#: The catalog of Sphinx's own words and of the templates' words, which stand on no page.
_INTERFACE = "sphinx"


@dataclass
class Catalogs:
    """Rewrites the gettext catalogs of one export."""

    export: Export
    tree: ProductTree
    secrets: Secrets

    def redact(self, name: str, path: Path) -> None:
        """Rewrite a catalog, or leave it out if none of it is for the product."""
        is_compiled = path.suffix.lower() == ".mo"
        catalog = None if self._is_of_withheld_pages(name) else self._read(path, is_compiled)
        if catalog is None or not self._keep_shown(catalog, path):
            del self.export.files[name]
            self.export.withheld.append(name)
            return
        if is_compiled:
            mofile.write_mo(buffer := BytesIO(), catalog)
        else:
            pofile.write_po(buffer := BytesIO(), catalog, ignore_obsolete=True)
        self.export.files[name] = buffer.getvalue()

    def _is_of_withheld_pages(self, name: str) -> bool:
        """Return whether the page or the top folder that a catalog is named after is withheld."""
        stem = f"/{name.rpartition('.')[0]}"
        matching = [
            (len(domain), page not in self.tree.withheld)
            for page in self.tree.sources.pages
            for domain in (page, page.partition("/")[0])
            if stem.endswith(f"/{domain}")
        ]
        return bool(matching) and not max(matching)[1]

    def _read(self, path: Path, is_compiled: bool) -> Catalog | None:
        file = BytesIO(data := path.read_bytes())
        try:
            catalog = (
                mofile.read_mo(file) if is_compiled else pofile.read_po(file, abort_invalid=True)
            )
        except (pofile.PoFileError, OSError, ValueError, LookupError, struct.error) as error:
            message = f"cannot read this catalog ({error}); it is left out"
            line = getattr(error, "lineno", 0) + 1
            self.export.findings.append(Finding(str(path), line, Code.SOURCE_UNREADABLE, message))
            return None
        if b"POT-Creation-Date" not in data:  # Babel would write the present time.
            catalog.creation_date = datetime.fromtimestamp(0, UTC)
        return catalog

    def _keep_shown(self, catalog: Catalog, path: Path) -> bool:
        """Keep only the shown messages, without their comments, and return whether any is left."""
        catalog.header_comment, unknown = "", []
        for message in [each for each in catalog if each.id]:
            catalog.delete(message.id, message.context)
            ids = [_squeezed(each) for each in _forms(message.id)]
            is_shown = all(each in self._shown for each in ids)
            is_unknown = not is_shown and not any(each in self._everything for each in ids)
            if is_shown or (is_unknown and path.stem == _INTERFACE):
                self._keep(catalog, message)
            elif is_unknown:
                unknown.append(message.lineno or 1)
        if unknown:
            cause = f"{len(unknown)} of this catalog's messages stand on no page, and are left out"
            self.export.findings.append(Finding(str(path), unknown[0], Code.SOURCE_WITHHELD, cause))
        return len(catalog) > 0

    def _keep(self, catalog: Catalog, message: Message) -> None:
        """Add a message with its translation filtered, unless it names another product."""
        strings = _forms(message.string)
        for syntax in (Syntax.MARKDOWN, Syntax.RST):
            strings = [select(each, syntax, self.tree.target, "").text for each in strings]
        if not any(map(self.secrets.product_in, [*strings, *_forms(message.id)])):
            string = tuple(strings) if message.pluralizable else strings[0]
            catalog.add(message.id, string, flags=message.flags, context=message.context)

    @cached_property
    def _shown(self) -> str:
        return _squeezed(self.export.shown_text)

    @cached_property
    def _everything(self) -> str:
        return _squeezed(self.export.all_text)


def _forms(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return list(text) if isinstance(text, tuple | list) else [text or ""]


def _squeezed(text: str) -> str:
    """Remove white space and quote marks, in which a message differs from its paragraph."""
    return re.sub(r"[\s>]+", "", text)
