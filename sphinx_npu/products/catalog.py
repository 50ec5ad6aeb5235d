"""The products, groups, flags and SDKs that a project can name."""

from __future__ import annotations

import os
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from sphinx_npu.digests import digest
from sphinx_npu.findings import did_you_mean
from sphinx_npu.products.conditions import KEYWORDS, NAME
from sphinx_npu.products.spellings import Spellings, model_pattern, spelling_patterns
from sphinx_npu.products.versions import Version, VersionError

ALL = "all"
_PRODUCT_SHAPE = re.compile(
    r"(?:ascend|atlas|kirin)[\W_]*[ax]?\d.*|\d{3}(?:[a-z_][a-z\d]{0,3})?|a\d"
)
_LOOK_ALIKE = str.maketrans("oil", "011")
_BETWEEN_NAMES = (
    r"[\W_]|and|or|ascend|atlas|series|products?|processors?|training|inference|(?:ai|vector)core"
    r"|系列|产品|昇腾|训练|推理|(?:ai)?处理器|芯片|[和及与或]"
)


class SettingError(ValueError):
    """A setting, tag or environment variable is wrong. The message says how to fix it."""


class UnknownProduct(SettingError):
    """A tag or a variable names a product that the catalog lacks, perhaps a new chip."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


@dataclass(frozen=True)
class Product:
    """A chip, or a family of chips that share their pages."""

    id: str
    name: str
    name_zh: str = ""
    soc: str = ""
    aliases: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    values: Mapping[str, object] = field(default_factory=dict, hash=False)
    #: What host code is told on this product: an enumerator of `SocVersion`, and one of `NpuArch`.
    soc_version: str = ""
    npu_arch: str = ""

    def title(self, language: str) -> str:
        return self.name_zh if self.name_zh and language.startswith("zh") else self.name

    @property
    def handles(self) -> tuple[str, ...]:
        """The names that a tag or a condition may use for it."""
        return tuple(filter(None, (self.id, self.soc, *self.aliases)))

    @property
    def names(self) -> tuple[str, ...]:
        """The names that prose may use for it."""
        return tuple(filter(None, (self.name, self.name_zh, *self.spellings)))


class Catalog:
    """The built-in products, extended by the settings of the same names."""

    def __init__(
        self,
        products: object = None,
        groups: object = None,
        flags: object = (),
        sdks: object = None,
        *,
        with_builtin: bool = True,
    ) -> None:
        self._products: dict[str, Product] = {}
        self._members: dict[str, frozenset[str]] = {}
        self.groups: list[str] = []
        self.flags: frozenset[str] = frozenset()
        #: With the version that the settings choose, or else the environment.
        self.sdks: dict[str, Version | None] = {"cann": None}
        builtin = _builtin() if with_builtin else {}
        taken = _names_taken(products, groups, flags)
        for name, entry in list(builtin.items()):
            owners = {taken.get(handle, name) for handle in (name, entry.get("soc"))}
            if entry.pop("is_late", False) and owners != {name}:
                del builtin[name]
        self._models = {name: entry.pop("models", "") for name, entry in builtin.items()}
        self._devices = {name: entry.pop("devices", "") for name, entry in builtin.items()}
        for name, entry in (*builtin.items(), *items("npu_products", products)):
            self._add_product(name, entry)
        last = {self._id_of(name): entry for name, entry in items("npu_products", products)}
        retired = [id_ for id_, entry in last.items() if entry is None and id_ in builtin]
        #: The ids of those that `npu_products` has an entry for.
        self.declared = [id_ for id_ in last if id_ not in retired]
        #: Pages may still name them, in conditions and in prose, and then mean nobody.
        self.retired = [self._products.pop(id_) for id_ in retired]
        self._members = {name: ids.difference(retired) for name, ids in self._members.items()}
        if not self._products:
            raise SettingError("npu_products retires every product")
        for name, members in items("npu_groups", groups):
            self._add_group(name, words(f"npu_groups[{name!r}]", members))
        self.flags = frozenset(self._new_key("npu_flags", f) for f in words("npu_flags", flags))
        for where, setting in (("NPU_SDK", os.environ.get("NPU_SDK")), ("npu_sdk", sdks)):
            for name, version in _versions(where, setting):
                key = name.casefold() if name.casefold() == "cann" else self._new_key(where, name)
                self.sdks[key] = version or self.sdks.get(key)

    @property
    def products(self) -> list[Product]:
        return list(self._products.values())

    @cached_property
    def fingerprint(self) -> str:
        """A digest that is the same for equal catalogs, in any process."""
        members = {name: sorted(ids) for name, ids in self._members.items()}
        return digest(self.products, members, self.groups, sorted(self.flags), self.sdks)

    def product(self, name: str) -> Product | None:
        """Return the product with this id, SoC name or alias."""
        members = self.members(name)
        if not members or name.casefold() in self.groups:
            return None
        (only,) = members
        return self._products[only]

    def retired_as(self, name: str) -> Product | None:
        """Return the retired product with this id, SoC name or alias."""
        handles = ((p, handle) for p in self.retired for handle in p.handles)
        return next((p for p, handle in handles if handle.casefold() == name.casefold()), None)

    def _id_of(self, name: str) -> str:
        return (self.product(name) or Product(name, name)).id

    def product_called(self, tag: str) -> Product | None:
        """Return the product with this id, alias or full name, or with a chip of this SoC name."""
        if self.knows(tag):
            return self.product(tag)
        name = _squeezed(unicodedata.normalize("NFKC", tag))
        model = re.sub("^ascend[_-]?", "", name)
        found = self._spellings.get(_squeezed(tag)) or self._spellings.get(name)
        by_model = (id_ for id_, models in self._models.items() if re.fullmatch(models, model))
        return self._products.get(found or (model and next(by_model, "")))

    def is_builtin(self, product: Product) -> bool:
        return product.id in self._models

    def unannounced(self) -> list[Product]:
        """Return the project's own products, whose names may be secret."""
        return [product for product in self.products if not self.is_builtin(product)]

    def members(self, name: str) -> frozenset[str] | None:
        """Return the ids that a product's or a group's name stands for."""
        return self._members.get(name.casefold())

    def knows(self, name: str) -> bool:
        """Return whether a product, a group or a flag has this name."""
        return name.casefold() in self._members or name.casefold() in self.flags

    def resembles_product(self, name: str) -> bool:
        """Return whether an unknown name in Sphinx's `only` is more likely a product than a tag."""
        name = name.casefold()
        # Sphinx cannot parse a tag that starts with a digit, and then shows the text.
        if name[0].isdigit() or self.knows(name.translate(_LOOK_ALIKE)):
            return True
        handles = [handle for handle in self._members if handle not in self.groups]
        return bool(_PRODUCT_SHAPE.fullmatch(name) or get_close_matches(name, handles, cutoff=0.75))

    def describe_unknown(self, name: str) -> str:
        if self.retired_as(name):
            return f"{name} is retired in npu_products"
        if name.casefold() in self.sdks:
            return f"{name} is an SDK; compare it with a version, as in {name}>=8.0.RC1"
        # `970` is no typo for `x90`.
        ids = [id_ for id_ in self._products if not name.isdigit() or id_[0] == name[0]]
        hint = did_you_mean(name, [*ids, *self.groups, *sorted(self.flags), ALL])
        return f"unknown product {name!r}{hint}"

    def is_product_list(self, text: str) -> bool:
        """Return whether prose consists of product names and nothing else."""
        rest = self.without_names(text)
        return rest != text and not re.sub(_BETWEEN_NAMES, "", _squeezed(rest))

    def without_names(self, text: str) -> str:
        """Return the text with a NUL in place of each product's name."""
        for _, start, end in reversed(self._names_in(text)):
            text = f"{text[:start]}\0{text[end:]}"
        return text

    def named_in(self, text: str) -> list[str]:
        """Return the ids of the products that prose names."""
        ids = dict.fromkeys(id_ for id_, _, _ in self._names_in(text))
        return [id_ for id_ in ids if id_ in self._products]

    def name_places(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Yield the id, start and end of each full name. An id such as 910 may be any number."""
        pattern, ids = self._full_names
        for match in pattern.finditer(text.replace("\xa0", " ")):
            if (product := ids.get(_squeezed(match[0]), "")) in self._products:
                yield product, *match.span()

    def fully_named_in(self, text: str) -> set[str]:
        return {product for product, _, _ in self.name_places(text)}

    @cached_property
    def _full_names(self) -> tuple[re.Pattern[str], dict[str, str]]:
        spellings = {
            "".join(spelling.split()): product.id
            for product in (*self.products, *self.retired)
            for spelling in product.names
            if spelling.strip()
        }
        choices = (" ?".join(map(re.escape, s)) for s in sorted(spellings, key=len, reverse=True))
        pattern = re.compile(rf"(?:{'|'.join(choices)})(?!(?<=[0-9])[0-9A-Za-z])")
        return pattern, {spelling.casefold(): id_ for spelling, id_ in spellings.items()}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {
            _squeezed(spelling): product.id
            for product in (*self.products, *self.retired)
            for spelling in (*product.handles, *product.names)
        }

    @cached_property
    def _names_in(self) -> Callable[[str], list[tuple[str, int, int]]]:
        patterns = {
            p.id: [
                *spelling_patterns((*p.handles, *p.names)),
                *map(model_pattern, filter(None, [self._models.get(p.id)])),
                *filter(None, [self._devices.get(p.id)]),
            ]
            for p in (*self.products, *self.retired)
        }
        spellings = Spellings(patterns)
        return lru_cache(maxsize=4096)(lambda text: list(spellings.find(text)))

    def _add_product(self, name: str, entry: object) -> None:
        where = f"npu_products[{name!r}]"
        product = self.product(name) or Product(id=name, name=name)
        changes: dict[str, Any] = {}
        for key, value in items(where, entry):
            if key in {"name", "name_zh", "soc", "soc_version", "npu_arch"}:
                if not isinstance(value, str):
                    raise SettingError(f"{where}[{key!r}] must be a string, not {value!r}")
                changes[key] = value
            elif key in {"aliases", "spellings"}:
                changes[key] = (*getattr(product, key), *words(f"{where}[{key!r}]", value))
            elif key == "values":
                changes[key] = {**product.values, **dict(items(f"{where}['values']", value))}
            else:
                raise SettingError(
                    f"{where} has the unknown key {key!r}; "
                    "the keys are name, name_zh, soc, soc_version, npu_arch, aliases, spellings "
                    "and values"
                )
        self._products[product.id] = product = replace(product, **changes)
        for handle in product.handles:
            if self.members(handle) != frozenset({product.id}):
                self._members[self._new_key(where, handle)] = frozenset({product.id})

    def _add_group(self, name: str, members: list[str]) -> None:
        ids: set[str] = set()
        for member in members:
            if (found := self.members(member)) is None:
                raise SettingError(f"npu_groups[{name!r}]: {self.describe_unknown(member)}")
            ids |= found
        self._members[self._new_key("npu_groups", name)] = frozenset(ids)
        self.groups.append(name.casefold())

    def _new_key(self, where: str, name: str) -> str:
        """Return the key of a new name. Raise `SettingError` if it is invalid or taken."""
        key = name.casefold()
        if not NAME.fullmatch(name) or key in KEYWORDS or key == ALL:
            raise SettingError(
                f"{where}: {name!r} cannot be a name; use letters, digits, '_', '.' and '-', "
                "and none of all, and, or, not"
            )
        if self.knows(name):
            raise SettingError(f"{where}: {name!r} already names a product or a group")
        return key


def _names_taken(products: object, groups: object, flags: object) -> dict[str, str]:
    """Map each name that the settings give to the id of its product, if it has one."""
    others = *(name for name, _ in items("npu_groups", groups)), *words("npu_flags", flags)
    taken = dict.fromkeys(map(str.casefold, others), "")
    for name, entry in items("npu_products", products):
        keys = dict(items(f"npu_products[{name!r}]", entry))
        aliases = words(f"npu_products[{name!r}]['aliases']", keys.get("aliases", ()))
        taken |= {str(handle).casefold(): name for handle in (name, keys.get("soc"), *aliases)}
    return taken


def _builtin() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("builtin.toml").read_text("utf-8"))


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def items(where: str, value: object) -> list[tuple[str, object]]:
    """Return the entries of a setting that must be a dictionary. `where` names the setting."""
    if value is None:
        return []
    if not isinstance(value, Mapping):
        raise SettingError(f"{where} must be a dictionary, not {value!r}")
    return [(str(key), item) for key, item in value.items()]


def _versions(where: str, setting: object) -> Iterator[tuple[str, Version | None]]:
    if isinstance(setting, str | list | tuple):
        pairs = (pair.partition("=") for pair in words(where, setting))
        setting = {name.strip(): version for name, _, version in pairs}
    for name, version in items(where, setting):
        if name[:1].isdigit():
            raise SettingError(f"{where}: name the SDK too, as in cann={name}")
        # The number 8.10 would be read as 8.1.
        if not isinstance(version, str | None):
            raise SettingError(f"{where}[{name!r}] must be a string or None, not {version!r}")
        try:
            yield name, Version.parse(version) if version and version.strip() else None
        except VersionError as error:
            raise SettingError(f"{where}[{name!r}]: {error}") from None


def words(where: str, value: object) -> list[str]:
    """Return the names in a setting that must be a list, or a string with commas."""
    if isinstance(value, str):
        value = value.replace("，", ",").split(",")
    if not isinstance(value, list | tuple | set | frozenset):
        raise SettingError(f"{where} must be a list of names, not {value!r}")
    return [word for item in value if (word := str(item).strip())]


def switch(name: str, value: object) -> bool | None:
    """Read a setting that must be True, False or None, also as `-D` spells them."""
    spellings = {"none": None, "1": True, "true": True, "0": False, "false": False}
    if str(value).lower() not in spellings:
        raise SettingError(f"{name} must be True, False or None, not {value!r}")
    return spellings[str(value).lower()]


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    """Return the value of a setting that must be one of `choices`."""
    if value not in choices:
        raise SettingError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return str(value)
