"""Every option of a project, and the check of an example against them."""

from __future__ import annotations

import fnmatch
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.filter.mentions import Topic
from sphinx_npu.findings import Code, Finding, did_you_mean
from sphinx_npu.index.options.option import (
    Option,
    OptionDefinition,
    OptionError,
    plain,
    settings_of,
)
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import Target
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.project.sources import Sources


@dataclass(frozen=True)
class ExampleCheck:
    """The result of checking the text of one `npu:option` role."""

    #: The products that have the options of the text.
    products: tuple[str, ...]
    #: Whether others see it too.
    needs_label: bool
    problems: tuple[tuple[Code, str], ...]


class _MissingOption(Exception):
    """The product or the version lacks an option."""


class Registry:
    """Holds the options of every product and version, so that it can tell absent from unknown."""

    def __init__(self, sources: Sources, target: Target) -> None:
        self._by_product: dict[str, dict[str, list[OptionDefinition]]] = {}
        #: What is wrong in the definitions, and for which products and versions.
        self._faults: list[tuple[Finding, str, tuple[Condition, ...]]] = []
        #: Options whose definition is wrong, which is all that needs saying of them.
        self._broken: set[str] = set()
        texts = {page: sources.text_of(page) for page in sources.pages}
        texts = {p: t for p, t in texts.items() if "npu:option" in t or may_name_files(t)}
        # A template may need the chosen version, so a definition is read both with and without it.
        for product in target.siblings():
            known = self._by_product[product.label] = defaultdict(list)
            for each in dict.fromkeys([product, replace(product, flags=None, versions=())]):
                earlier = set(known)
                for definition in self._definitions(ProductTree(sources, each), texts):
                    if definition.option.name not in earlier:
                        known[definition.option.name].append(definition)
        self._names = sorted({name for known in self._by_product.values() for name in known})

    def _definitions(self, tree: ProductTree, texts: dict[str, str]) -> Iterator[OptionDefinition]:
        places = (
            (str(place.path), place.mention)
            for page, text in texts.items()
            if page not in tree.withheld
            for place in tree.page(page, text).mentions
            if place.mention.topic is Topic.OPTION
        )
        for path, mention in dict.fromkeys(places):
            try:
                yield OptionDefinition(
                    Option.read(mention.text, mention.options, mention.line), path, mention
                )
            except OptionError as error:
                finding = Finding(path, error.line, Code.OPTION_DEFINITION, str(error))
                self._faults.append((finding, tree.target.label, mention.conditions))
                self._broken.add(mention.text)

    def findings(self, targets: Sequence[Target]) -> Iterator[Finding]:
        """Yield what is wrong in the definitions that these targets see."""
        for target in targets:
            for finding, product, around in self._faults:
                if product == target.label and target.allows(around):
                    yield finding
            for definitions in self._by_product[target.label].values():
                seen = [each for each in definitions if target.allows(each.conditions)]
                for index, definition in enumerate(seen):
                    yield from self._repeats(target, definition, seen[:index])
                    yield from self._wrong_requirements(target, definition)

    def unmatched(self, patterns: str, path: str, line: int) -> Iterator[Finding]:
        """Yield a finding for each pattern of an `npu:option-table` that matches no option."""
        for pattern in patterns.replace(",", " ").split():
            if not fnmatch.filter([*self._names, *self._broken], pattern):
                message = f"no option matches {pattern}{did_you_mean(pattern, self._names)}"
                yield Finding(path, line, Code.OPTION_UNKNOWN, message)

    def _repeats(
        self, target: Target, definition: OptionDefinition, earlier: list[OptionDefinition]
    ) -> Iterator[Finding]:
        for other in earlier:
            if target.allows([*definition.conditions, *other.conditions]):
                message = (
                    f"{other.option.name} is also defined at {other.path}:{other.mention.line}"
                )
                yield Finding(
                    definition.path, definition.mention.line, Code.OPTION_DEFINITION, message
                )
                return

    def _wrong_requirements(
        self, target: Target, definition: OptionDefinition
    ) -> Iterator[Finding]:
        for name, values in definition.option.requires:
            if name in self._broken:
                continue
            try:
                options = self._usable(target, name, definition.conditions)
                for value in values:
                    _accepting(options, value)
            except (OptionError, _MissingOption) as error:
                message = f"{definition.option.name} requires {name}, but {error}"
                line = definition.mention.options["requires"][1]
                yield Finding(definition.path, line, Code.OPTION_DEFINITION, message)

    def _usable(self, target: Target, name: str, around: Sequence[Condition]) -> list[Option]:
        """Return a target's definitions of an option, one for each open version, or raise."""
        definitions = self._by_product[target.label].get(name, [])
        if usable := [d.option for d in definitions if target.allows([*around, *d.conditions])]:
            return usable
        if definitions:
            needs = (
                replace(target, flags=None, versions=()).remainder(c)
                for c in definitions[0].conditions
            )
            wanted = " and ".join(str(need) for need in needs if not isinstance(need, bool))
            raise _MissingOption(f"{name} needs {wanted}")
        if name not in (names := self._names):
            longer = (
                f"; did you mean {n}?" for n in names if n.upper().endswith(f"_{name.upper()}")
            )
            raise _MissingOption(
                f"there is no option {name}{next(longer, did_you_mean(name, names))}"
            )
        raise _MissingOption(f"{target.label} has no option {name}")

    def examine(
        self, text: str, audience: Sequence[Target], around: Sequence[Condition]
    ) -> ExampleCheck:
        """Check the text of an `npu:option` role: a name, or an example such as `A=1;B=true`."""
        pairs, text = settings_of(text), plain(text)
        is_name = len(pairs) == 1 and pairs[0][1] is None
        products, absent = [], []
        wrong: dict[tuple[Code, str], list[str]] = defaultdict(list)
        for target in audience:
            try:
                names = [name for name, _ in pairs if name not in self._broken]
                options = {name: self._usable(target, name, around) for name in names}
            except _MissingOption as error:
                absent.append(str(error))
                continue
            products.append(target.label)
            for problem in () if is_name else self._problems(target, pairs, options, around):
                wrong[problem].append(target.label)
        problems = [
            (code, f"{text} is wrong on {', '.join(labels)}: {reason}")
            for (code, reason), labels in wrong.items()
        ]
        # A name may be mentioned where the option is absent, but not set.
        is_known = is_name and pairs[0][0] in self._names
        if not (products or is_known) or not pairs:
            reasons = sorted(absent, key=lambda reason: not reason.startswith("there"))
            reason = reasons[0] if reasons else "it sets nothing" if audience else "nobody sees it"
            problems.append((Code.OPTION_UNKNOWN, f"{text} is wrong: {reason}"))
        return ExampleCheck(tuple(products), 0 < len(products) < len(audience), tuple(problems))

    def _problems(
        self,
        target: Target,
        pairs: list[tuple[str, str | None]],
        options: dict[str, list[Option]],
        around: Sequence[Condition],
    ) -> Iterator[tuple[Code, str]]:
        given: dict[str, str] = {}
        for name, value in pairs:
            if value is None or name in given:
                yield Code.OPTION_VALUE, f"{name} {'is set twice' if value else 'has no value'}"
            else:
                given[name] = value
        for name in (name for name in given if name in options):
            try:
                option = _accepting(options[name], given[name])
            except OptionError as error:
                yield Code.OPTION_VALUE, f"for {name}, {error}"
                continue
            for other, values in option.requires:
                if not self._is_met(target, other, values, given, around):
                    wanted = f"{other}={' or '.join(values)}" if values else f"{other} to be set"
                    yield Code.OPTION_REQUIREMENT, f"{name} requires {wanted}"

    def _is_met(
        self,
        target: Target,
        name: str,
        values: Sequence[str],
        given: dict[str, str],
        around: Sequence[Condition],
    ) -> bool:
        """Return whether an example gives a required option a wanted value, or its default does."""
        try:
            options = self._usable(target, name, around)
        except _MissingOption:
            return name in self._broken
        settings = [(option, given.get(name, option.default)) for option in options]
        return any(
            value is not None and (not values or any(option.means(value, v) for v in values))
            for option, value in settings
        )


def _accepting(options: list[Option], value: str) -> Option:
    """Return the first option that takes the value, or raise the last one's `OptionError`."""
    for option in options[:-1]:
        try:
            option.check(value)
        except OptionError:
            continue
        return option
    options[-1].check(value)
    return options[-1]
