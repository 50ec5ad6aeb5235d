"""Where the build is served: on Read the Docs, in a site's folder, or beside other projects."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from sphinx.config import Config

from sphinx_npu.ext import compat
from sphinx_npu.products.catalog import ALL, SettingError
from sphinx_npu.products.target import Target

_ADDRESS = re.compile(r"(?:https?://|/|\.\./)\S*")


def apply_hosting(config: Config, target: Target) -> None:
    if not compat.is_set(config, "html_baseurl"):
        config.html_baseurl = os.environ.get("READTHEDOCS_CANONICAL_URL", "")
    if config.html_baseurl:
        folder = f"{target.label}/" if config.npu_site_folder else ""
        config.html_baseurl = f"{config.html_baseurl.rstrip('/')}/{folder}"
    _check_sites(config.npu_sites, target, is_used=not config.npu_site_folder)


def _check_sites(sites: object, target: Target, *, is_used: bool) -> None:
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
    # A project whose NPU_TARGET was forgotten would publish every product's text.
    is_hosted = os.environ.get("READTHEDOCS") == "True"
    if is_used and is_hosted and listed and target.label not in listed:
        raise SettingError(f"npu_sites has no entry for {target.label!r}; is NPU_TARGET set?")
