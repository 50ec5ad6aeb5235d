"""The `npu_` settings, read once into typed values, for a build and for the command line."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from sphinx_npu.products.catalog import (
    ALL,
    Catalog,
    SettingError,
    UnknownProduct,
    choice,
    switch,
    words,
)
from sphinx_npu.products.target import Target, choose_target
from sphinx_npu.project.compilers import find_compiler
from sphinx_npu.project.vendor import is_another_vendor

DOWNLOAD_KINDS = ("zip", "llms", "pdf")
#: Each setting's default, and what Sphinx must make again when it changes.
DEFAULTS: dict[str, tuple[object, Literal["", "env", "html"]]] = {
    "npu_target": (None, "env"),
    "npu_products": ({}, "env"),
    "npu_publish": (None, ""),
    "npu_groups": ({}, "env"),
    "npu_flags": ([], "env"),
    "npu_sdk": (None, "env"),
    "npu_forge": (None, "env"),
    "npu_nav": ([], ""),
    "npu_repo_url": (None, ""),
    "npu_kernels": ([], ""),
    "npu_max_elements": (2**27, ""),
    "npu_kernel_timeout": (None, ""),  # Not 30.0, since `-D` cannot override a float.
    "npu_examples": (None, ""),
    "npu_goldens": (None, ""),
    "npu_torch": (None, ""),
    "npu_torch_ops": ({}, ""),
    "npu_coverage": (None, ""),
    "npu_unsupported": ("notice", "env"),
    "npu_downloads": ([], ""),
    "npu_sites": ({}, "html"),
    "npu_baseline": (None, ""),
    "npu_enable": ([], ""),
    "npu_product_order": (None, ""),
    "npu_shortcuts": (None, ""),
    "npu_share": (None, ""),
    # Private: `sphinx-npu build` names the site of which this build is a part.
    "npu_site_folder": ("", "html"),
    # Private: it also names the products that the site's all-products view covers.
    "npu_site_products": (None, ""),
    # Private: `sphinx-npu serve` names the folder for the pages that are written after the build.
    "npu_preview_folder": ("", ""),
}


@dataclass(frozen=True)
class Settings:
    """A project's validated settings, with the target that they choose."""

    #: Every setting as it was given, Sphinx's own too.
    values: Mapping[str, Any]
    #: The folder of conf.py, if there is one.
    folder: Path | None
    target: Target
    #: The ids that `npu_publish` lists, if it is set.
    publish: frozenset[str] | None
    forge: bool | None
    nav: list[str]
    repo_url: str | None
    excludes_unsupported: bool
    downloads: list[str]
    coverage: bool
    shortcuts: bool
    #: None leaves it to us whether products share pages.
    share: bool | None
    kernels: tuple[str, ...]
    max_elements: int
    kernel_timeout: float
    examples: bool
    goldens: bool
    torch: bool
    torch_ops: Mapping[str, str]

    def __post_init__(self) -> None:
        if self.examples:
            find_compiler()
        if self.torch and not find_spec("torch"):
            raise SettingError(
                'npu_torch and --torch need PyTorch: pip install "sphinx_npu[torch]"'
            )

    @classmethod
    def read(
        cls,
        given: Mapping[str, Any],
        tags: Sequence[str],
        folder: Path | None,
        also: Sequence[str] = (),
    ) -> Settings:
        """Validate the settings, or raise `SettingError`. `also` are the other builds' tags."""
        values = {name: default for name, (default, _) in DEFAULTS.items()} | dict(given)
        if not isinstance(url := values["npu_repo_url"], str | None):
            raise SettingError(f"npu_repo_url must be a string, not {url!r}")
        policies = "notice", "exclude", "ignore"
        kinds = words("npu_downloads", values["npu_downloads"])
        catalog = Catalog(
            values["npu_products"],
            values["npu_groups"],
            values["npu_flags"] or (),
            values["npu_sdk"],
            with_builtin=not is_another_vendor(values, [*tags, *also], folder),
        )
        target = choose_target(catalog, tags, values["npu_target"])
        publish = _published(target.catalog, values["npu_publish"])
        covered = words("npu_site_products", values["npu_site_products"] or [])
        return cls(
            values=values,
            folder=folder,
            target=target.within(covered or publish or ()),
            publish=publish,
            forge=switch("npu_forge", values["npu_forge"]),
            nav=words("npu_nav", values["npu_nav"] or []),
            repo_url=url,
            excludes_unsupported=choice("npu_unsupported", values["npu_unsupported"], policies)
            == "exclude",
            downloads=[choice("npu_downloads", kind, DOWNLOAD_KINDS) for kind in kinds],
            coverage=bool(switch("npu_coverage", values["npu_coverage"])),
            shortcuts=switch("npu_shortcuts", values["npu_shortcuts"]) is not False,
            share=switch("npu_share", values["npu_share"]),
            kernels=_module_names(values["npu_kernels"]),
            max_elements=int(_positive(values, "npu_max_elements", 2**27, is_whole=True)),
            kernel_timeout=_positive(values, "npu_kernel_timeout", 30.0, is_whole=False),
            examples=bool(switch("npu_examples", values["npu_examples"])),
            goldens=bool(switch("npu_goldens", values["npu_goldens"])),
            torch=bool(switch("npu_torch", values["npu_torch"])),
            torch_ops=_torch_ops(values["npu_torch_ops"]),
        )

    def refuse_unpublished(self, products: Iterable[str]) -> None:
        """Stop a run for a product that `npu_publish` leaves out."""
        for product in sorted({*products} - {ALL, *self.publish}) if self.publish else ():
            advice = f"to build it anyway, add -D npu_publish={product}"
            raise SettingError(f"npu_publish does not list {product}; {advice}")

    def listed(self, name: str) -> list[str]:
        """Return a setting that is a list of names, such as `extensions`."""
        return words(name, self.values.get(name) or [])


def _published(catalog: Catalog, setting: object) -> frozenset[str] | None:
    if setting is None:
        return None
    ids: set[str] = set()
    for name in words("npu_publish", setting):
        product = catalog.product_called(name)
        if not (members := {product.id} if product else catalog.members(name)):
            raise UnknownProduct(f"npu_publish: {catalog.describe_unknown(name)}", name)
        ids |= members
    if not ids:
        raise SettingError("npu_publish is empty; list the products to publish")
    return frozenset(ids)


def _module_names(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        value = value.replace(",", " ").split()
    if not isinstance(value, list | tuple) or not all(isinstance(v, str | Path) for v in value):
        raise SettingError(f"npu_kernels must be a list of module names, not {value!r}")
    return tuple(map(str, value))


def _torch_ops(value: object) -> dict[str, str]:
    if not (isinstance(value, dict) and all(isinstance(v, str) for v in (*value, *value.values()))):
        raise SettingError(
            f'npu_torch_ops must be like {{"aclnnAdd": "add.Tensor"}}, not {value!r}'
        )
    return value


def _positive(conf: Mapping[str, object], name: str, default: float, *, is_whole: bool) -> float:
    if (value := conf.get(name)) is None:
        return default
    try:
        number = float(str(value))
    except ValueError:
        number = 0.0
    if not 0 < number < (2**63 if is_whole else 10**6) or (is_whole and not number.is_integer()):
        kind = "whole number" if is_whole else "number of seconds"
        raise SettingError(f"{name} must be a positive {kind}, not {value!r}")
    return number
