"""The conf.py and the other copied files of an export, without what is not for its product."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from sphinx_npu.files import text_of
from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.scan.blocks import Block, Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.filter.tidy.link_definitions import drop_unused, substitution_use
from sphinx_npu.findings import Code, Finding
from sphinx_npu.project.copied_files import filtered_copy
from sphinx_npu.project.private_names import PRODUCT_SETTINGS, Secrets
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.project.sources import Project
from sphinx_npu.site.export.catalogs import SUFFIXES, Catalogs
from sphinx_npu.site.export.files_for_product import Export

_PROLOGS = "rst_prolog", "rst_epilog"
#: A substitution often repeats one of these, which is still needed for its own sake.
_SPHINX_SETTING = re.compile(r"project|author|copyright|version|release|language|(?:html|latex)_.*")


def redact(export: Export, tree: ProductTree) -> None:
    """Rewrite the settings, and filter every file that is no page."""
    project = tree.sources.project
    secrets = Secrets(tree, export.shown_text)
    catalogs = Catalogs(export, tree, secrets)
    toc, conf = project.external_toc, (project.settings.folder, "conf.py")
    for name, path in list(export.files.items()):
        if not isinstance(path, Path):
            continue
        if toc and path == toc.path and tree.withheld:
            data = toc.without(tree.withheld, tree.sources.resolver)
            export.files[name] = yaml.safe_dump(data, sort_keys=False, allow_unicode=True).encode()
        elif (path.parent, path.name) == conf and tree.target.hides_text:
            export.files[name] = _Conf(path, project, secrets, export).redacted()
        elif path.suffix.lower() in SUFFIXES and tree.target.hides_text:
            catalogs.redact(name, path)
        elif line := _line_naming_product(path, name, secrets):
            del export.files[name]
            export.withheld.append(name)
            message = "this file names another product of npu_products, and is left out"
            export.findings.append(Finding(str(path), line, Code.SOURCE_WITHHELD, message))
        elif path not in export.examples:
            content, findings = filtered_copy(path, tree.sources, tree.target)
            export.files[name] = path if content is None else content
            export.findings += findings


def _line_naming_product(path: Path, name: str, secrets: Secrets) -> int | None:
    if not secrets.has_products:
        return None
    if "\0" not in (text := text_of(path)) and (found := secrets.product_in(text)):
        return text.count("\n", 0, found.start()) + 1
    return 1 if secrets.product_in(name) else None


class _Conf:
    """Replaces each statement that may say too much by the values that it gave."""

    def __init__(self, path: Path, project: Project, secrets: Secrets, export: Export) -> None:
        self.path, self.secrets, self.export = path, secrets, export
        self.target, self.settings = project.target, dict(project.settings.values)
        thinned = self._without_hidden_definitions()
        #: The settings that are replaced by their values, however they are written.
        self.private = PRODUCT_SETTINGS | {n for n in thinned if thinned[n] != self.settings[n]}
        self.settings |= thinned

    def _without_hidden_definitions(self) -> dict[str, object]:
        """Return the settings that define substitutions, less those that only hidden text uses."""
        everything, shown = self.export.all_text, self.export.shown_text
        found: dict[str, object] = {}
        if isinstance(given := self.settings.get("myst_substitutions"), Mapping):
            uses = {name: re.compile(substitution_use(str(name))) for name in given}
            used = {name for name in given if uses[name].search(f"{everything}{given}")}
            kept = {name: value for name, value in given.items() if name not in used}
            while more := [n for n in used - kept.keys() if uses[n].search(f"{shown}{kept}")]:
                kept |= {name: given[name] for name in more}
            found["myst_substitutions"] = {name: given[name] for name in given if name in kept}
        texts = {n: t for n in _PROLOGS if isinstance(t := self.settings.get(n), str)}
        for name, text in texts.items():
            # Either may use what the other defines.
            other = "\n".join(each for key, each in texts.items() if key != name)

            def drop(draft: Draft, blocks: list[Block], other: str = other) -> None:
                draft.included.append((everything + other, shown + other))
                drop_unused(draft, blocks)

            found[name] = select(text, Syntax.RST, self.target, str(self.path), drop).text
        return found

    def redacted(self) -> bytes | Path:
        statements = ast.parse(self.path.read_bytes()).body
        revealing = [statement for statement in statements if self._has_secrets(statement)]
        if not revealing and not self.secrets.product_in(text_of(self.path)):
            return self.path
        helpers = self._helpers(statements)
        lines = []
        for statement in statements:
            is_helper = (
                isinstance(statement, ast.Assign) and _names(statement, ast.Store) <= helpers
            )
            if statement in revealing:
                lines += self._replacements(statement, helpers)
            elif not (is_helper and _names(statement, ast.Store)):
                lines.append(ast.unparse(statement))  # Without comments, which may say anything.
        return "".join(f"{line}\n" for line in lines).encode()

    def _helpers(self, statements: list[ast.stmt]) -> set[str]:
        """Return the variables, such as a table of chips, that only the private settings read."""
        helpers: set[str] = set()
        while True:
            own = [
                each
                for each in statements
                if self.private & _names(each) or helpers & _names(each, ast.Store)
            ]
            others = (_names(each, ast.Load) for each in statements if each not in own)
            read = {name for each in own for name in _names(each, ast.Load)}
            read = {name for name in read if not _SPHINX_SETTING.fullmatch(name)}
            if not (more := read.difference(helpers, self.private, *others)):
                return helpers
            helpers |= more

    def _has_secrets(self, statement: ast.stmt) -> bool:
        texts = [part.value for part in ast.walk(statement) if isinstance(part, ast.Constant)]
        return bool(
            self.private & _names(statement)
            or self.secrets.are_in(texts)
            or self.secrets.product_in(ast.unparse(statement))
        )

    def _replacements(self, statement: ast.stmt, helpers: set[str]) -> list[str]:
        names = (_names(statement) & self.settings.keys()) - helpers - {"tags", "__file__"}
        is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        lines = []
        for name in () if is_definition else sorted(names):
            with suppress(ValueError, SyntaxError):  # It is no plain data, or is itself a secret.
                ast.literal_eval(source := repr(self._value(name)))
                lines += [] if self.secrets.product_in(name) else [f"{name} = {source}"]
        is_data = isinstance(statement, ast.Assign) or not _names(statement)
        if is_definition or not (lines or is_data):
            message = "this statement tells of other products, and is left out"
            finding = Finding(str(self.path), statement.lineno, Code.SOURCE_WITHHELD, message)
            self.export.findings.append(finding)
        return lines

    def _value(self, name: str) -> object:
        value, catalog, own = self.settings[name], self.target.catalog, self.target.product
        if own and name in {"npu_products", "npu_sites"}:
            return {key: each for key, each in value.items() if catalog.product(str(key)) == own}
        if own and name == "npu_publish":
            return [own.id]
        if own and name == "npu_groups":
            return {key: [own.id] for key in value if own.id in (catalog.members(key) or ())}
        return self._cleaned(value, Syntax.RST if name.startswith("rst_") else Syntax.MARKDOWN)

    def _cleaned(self, value: object, syntax: Syntax) -> object:
        """Return a value without its hidden parts, or raise `ValueError` if nothing can stay."""
        if isinstance(value, str):
            value = select(value, syntax, self.target, str(self.path)).text
            if self.secrets.named_by(value):
                raise ValueError(value)
        elif isinstance(value, tuple):
            return tuple(self._cleaned(item, syntax) for item in value)
        elif isinstance(value, Mapping | list | set):
            kept = []
            for item in value.items() if isinstance(value, Mapping) else value:
                with suppress(ValueError):
                    kept.append(self._cleaned(item, syntax))
            return dict(kept) if isinstance(value, Mapping) else kept  # type: ignore[arg-type]
        return value


def _names(statement: ast.stmt, use: type[ast.expr_context] = ast.expr_context) -> set[str]:
    """Return the variables that a statement uses in that way. Importing one stores it."""
    parts = list(ast.walk(statement))
    names = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, use)}
    imported = {part.asname or part.name for part in parts if isinstance(part, ast.alias)}
    return names if use is ast.Load else names | imported
