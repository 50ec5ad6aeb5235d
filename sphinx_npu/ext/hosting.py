"""Where the build is served: on Read the Docs, in a site's folder, or beside other projects."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

from sphinx.config import Config

from sphinx_npu.ext import compat
from sphinx_npu.products.catalog import ALL, SettingError
from sphinx_npu.products.target import Target, names_a_view

_ADDRESS = re.compile(r"(?:https?://|/|\.\./)\S*")


def apply_hosting(config: Config, target: Target, tags: Iterable[str]) -> None:
    """Set `html_baseurl`, and check `npu_sites` against the target."""
    if not compat.is_set(config, "html_baseurl"):
        config.html_baseurl = os.environ.get("READTHEDOCS_CANONICAL_URL", "")
    if config.html_baseurl:
        folder = f"{target.label}/" if config.npu_site_folder else ""
        config.html_baseurl = f"{config.html_baseurl.rstrip('/')}/{folder}"
    listed = _listed_views(config.npu_sites, target)
    if listed and not config.npu_site_folder and os.environ.get("READTHEDOCS") == "True":
        # A project whose NPU_TARGET was forgotten would publish every product's text.
        if not (target.product or names_a_view(tags, config.npu_target)):
            raise SettingError(
                "npu_sites needs a product, or all; is NPU_TARGET set? Read the Docs gives "
                "a variable to the build of a pull request only if it is marked Public"
            )
        if target.label not in listed:
            raise SettingError(f"npu_sites has no entry for {target.label!r}; is NPU_TARGET set?")


def _listed_views(sites: object, target: Target) -> set[str]:
    if not isinstance(sites, Mapping):
        raise SettingError(f"npu_sites must be a dictionary of addresses, not {sites!r}")
    listed = set()
    for name, url in sites.items():
        product = target.catalog.product(str(name))
        if product is None and name != ALL:
            raise SettingError(f"npu_sites: {target.catalog.describe_unknown(str(name))}")
        if not isinstance(url, str) or not _ADDRESS.fullmatch(url):
            raise SettingError(
                f"npu_sites[{name!r}] must start with https://, / or ../, not {url!r}"
            )
        listed.add(product.id if product else ALL)
    return listed
