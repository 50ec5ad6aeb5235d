"""Plan the adding or the removing of a product, for the files of one project after another."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sphinx_npu import sharing
from sphinx_npu.check.rules.names import product_order
from sphinx_npu.edit.adding import Addition
from sphinx_npu.edit.page import handles_of
from sphinx_npu.edit.plan import EditPlan, Note
from sphinx_npu.edit.removing import Removal
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.findings import Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.support_section import HEADING
from sphinx_npu.products.catalog import ALL, Catalog, Product, SettingError, UnknownProduct
from sphinx_npu.project.grouping import groups_of
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.reading import Unreadable, is_utf8
from sphinx_npu.project.sources import Project

#: Plans for one project, from its index and the pages to edit.
_Planner = Callable[[PageIndex, list[str]], EditPlan]


def product_named(catalog: Catalog, name: str) -> Product:
    if not (product := catalog.product_called(name)):
        if name.casefold() in catalog.groups:
            raise SettingError(f"{name} is a group; name one product")
        raise UnknownProduct(catalog.describe_unknown(name), name)
    return product


def plan_addition(
    paths: Sequence[Path], options: ProjectOptions, name: str, like: str | None
) -> EditPlan:
    """Plan `product add` for the pages at these paths."""

    def plan(index: PageIndex, pages: list[str]) -> EditPlan:
        catalog, setting = (
            index.target.catalog,
            index.sources.project.settings.values["npu_product_order"],
        )
        product, model = (
            product_named(catalog, name),
            product_named(catalog, like) if like else None,
        )
        if product == model:
            raise SettingError(f"--like {like} names the product that is to be added")
        given = product_order(catalog, setting)
        # Those that the order leaves out keep their places in the catalog.
        rest = iter(given)
        order = [next(rest) if each.id in given else each.id for each in catalog.products]
        return Addition(index, product, model, order).plan(pages)

    return _planned(paths, options, plan, like or name)


def plan_removal(paths: Sequence[Path], options: ProjectOptions, name: str) -> EditPlan:
    """Plan `product remove` for the pages at these paths."""

    def plan(index: PageIndex, pages: list[str]) -> EditPlan:
        return Removal(index, product_named(index.target.catalog, name)).plan(pages)

    return _planned(paths, options, plan, name)


def _planned(
    paths: Sequence[Path], options: ProjectOptions, planner: _Planner, named: str
) -> EditPlan:
    """Join the plans of all projects. `named`, whose conditions are edited, may be retired."""
    whole = EditPlan()

    def unreadable(finding: Finding) -> None:
        whole.notes.append(Note(Path(finding.path), finding.line, finding.message, is_failure=True))

    with sharing.within_this_process():
        for group in groups_of(paths, options, unreadable):
            settings = options.load(group.conf, [ALL])
            if retired := settings.target.catalog.retired_as(named):
                settings = options.load(group.conf, [ALL], revived=retired.id)
            # Which pages a product has must not hang on the very lists that are edited.
            project = Project(
                replace(settings, excludes_unsupported=False), group.root, listing=group.listing
            )
            given = project.documentation(
                project.pages_among(filter(project.includes, group.files))
            )
            # A product that is not published yet must not be harmed either.
            everyone = replace(project.target, published=None)
            named_well = {
                p: f for p, f in {**project.sources().pages, **given}.items() if is_utf8(f)
            }
            index = PageIndex(project.sources(named_well), everyone)
            handles = handles_of(product_named(index.target.catalog, named))
            pages = list(_editable(index, given, handles, unreadable, whole))
            plan = planner(index, pages)
            whole.rewrites |= plan.rewrites
            whole.notes += plan.notes
            whole.folders.update(file.parent for file in group.files)
    return whole


def _editable(
    index: PageIndex,
    given: dict[str, Path],
    handles: set[str],
    unreadable: Callable[[Finding], None],
    plan: EditPlan,
) -> Iterator[str]:
    real: set[Path] = set()
    for page, path in given.items():
        if isinstance(text := index.sources.read(path), Unreadable):
            unreadable(text.finding)
        elif is_notebook(path):
            if HEADING.search(text) or any(handle in text.casefold() for handle in handles):
                plan.notes.append(Note(path, 1, "left alone: notebooks are not edited"))
        elif path.resolve() not in real:  # Two links may lead to one file.
            real.add(path.resolve())
            yield page
