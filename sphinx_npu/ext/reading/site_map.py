"""Take the pages that are not for the product out of sphinx-external-toc's site map."""

from __future__ import annotations

from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain


class SiteMap:
    """Prunes the site map after the extension's handler, which must not see the pruned one."""

    _earlier: Any = None

    def set_aside(self, app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
        """Take the last build's site map out of the environment."""
        self._earlier = compat.swap_site_map(env, None)
        return []

    def prune(self, app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
        """Drop the withheld pages from the map, and return the pages whose toctrees changed."""
        build = NpuDomain.of(env).build
        resolver, withheld = build.sources.resolver, build.tree.withheld
        if (toc := build.project.external_toc) and withheld:
            from sphinx_external_toc.parsing import parse_toc_data

            compat.swap_site_map(env, parse_toc_data(toc.without(withheld, resolver)))
        changed = (
            env.config.external_site_map.get_changed(self._earlier) if toc and self._earlier else ()
        )
        return [page for name in changed for page in resolver.listed("", name)]
