"""The settings, checked once and early, and the choice of product."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reporting import stop
from sphinx_npu.ext.state import Build
from sphinx_npu.products.catalog import Catalog, SettingError
from sphinx_npu.products.target import Target, choose_target

logger = logging.getLogger(__name__)

_ROOT_PAGES = ("index", "README", "readme", "Readme", "docs/index", "docs/README")


def setup_config(app: Sphinx) -> None:
    # Types are checked below, where a wrong one stops the build instead of being ignored.
    app.add_config_value("npu_target", None, "env", types=Any)
    app.add_config_value("npu_products", {}, "env", types=Any)
    app.add_config_value("npu_groups", {}, "env", types=Any)
    app.add_config_value("npu_flags", [], "env", types=Any)
    app.add_config_value("npu_kernels", [], "", types=Any)
    app.add_config_value("npu_max_elements", 2**27, "", types=Any)
    # After Sphinx has settled source_suffix, at 800.
    app.connect("config-inited", _configure, priority=900)


def _configure(app: Sphinx, config: Config) -> None:
    try:
        catalog = Catalog(config.npu_products, config.npu_groups, config.npu_flags)
        target = choose_target(catalog, app.tags, config.npu_target)
        config.npu_kernels = _module_names(config.npu_kernels)
        config.npu_max_elements = _size(config.npu_max_elements)
    except SettingError as error:
        stop(str(error), status=2)
    logger.info("sphinx_npu: building for %s", target)
    config.npu_target = target.product.id if target.product else None
    if target.product:
        app.tags.add(target.product.id)
        if not compat.is_set(config, "html_title"):
            config.html_title = f"{config.html_title} ({target.product.title(config.language)})"
    if config.root_doc == "index":
        config.root_doc = _root_page(Path(app.srcdir), list(config.source_suffix))
    app.connect("builder-inited", partial(_start_build, target), priority=100)


def _start_build(target: Target, app: Sphinx) -> None:
    NpuDomain.of(app.env).build = Build(replace(target, tags=frozenset(app.tags)), app.builder)


def _root_page(srcdir: Path, suffixes: list[str]) -> str:
    found = (p for p in _ROOT_PAGES if any((srcdir / f"{p}{s}").is_file() for s in suffixes))
    return next(found, "index")


def _module_names(value: object) -> list[str]:
    if isinstance(value, str):
        value = value.replace(",", " ").split()
    if not isinstance(value, list | tuple) or not all(isinstance(v, str | Path) for v in value):
        raise SettingError(f"npu_kernels must be a list of module names, not {value!r}")
    return list(map(str, value))


def _size(value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not str(value).isdecimal() or int(str(value)) < 1:
        raise SettingError(f"npu_max_elements must be a positive whole number, not {value!r}")
    return int(str(value))
