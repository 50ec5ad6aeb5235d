"""The CI workflow that `init --ci` writes."""

from __future__ import annotations

import json
import math
import shlex
from collections.abc import Sequence

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site.dependencies import PYTHON, REQUIREMENT_VARIABLE, Dependencies

#: Where each service looks for the file.
PATHS = {
    "gitcode": ".gitcode/workflows/sphinx-npu.yml",
    "github": ".github/workflows/sphinx-npu.yml",
    "gitlab": ".gitlab-ci.yml",
}


def workflow(
    service: str,
    folder: str,
    dependencies: Dependencies,
    options: Sequence[str],
    *,
    views: Sequence[str],
    has_lfs: bool,
) -> str:
    """The workflow's text. Each of the `views` gets a job, and every build the `options`."""
    own = _quoted(dependencies.own) if dependencies.own else f'"${{{REQUIREMENT_VARIABLE}:?}}"'
    pip = "python -m pip install"
    install = [f"{pip} -r {_quoted(file)}" for file in dependencies.files]
    install.append(" ".join([pip, own, *map(_quoted, dependencies.packages)]))
    templates = Environment(
        loader=PackageLoader(__package__, "templates/ci"),
        undefined=StrictUndefined,
        # The services' own expressions have Jinja's braces.
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        # A macro's last line ends where its call does.
        finalize=lambda value: str(value).removesuffix("\n"),
        keep_trailing_newline=True,
    )
    templates.filters |= {"scalar": _scalar, "json": json.dumps}
    return templates.get_template(f"{service}.yml.jinja").render(
        python=PYTHON,
        variable=None if dependencies.own else REQUIREMENT_VARIABLE,
        install=install,
        install_alone=[f"{pip} {own}"],
        source=_quoted(folder),
        options="".join(f" {_quoted(each)}" for each in options),
        views=list(views),
        lfs=has_lfs,
    )


def _quoted(text: str) -> str:
    if "${{" in text or not text.isprintable():
        raise SettingError(f"a workflow cannot pass {text!r} to a command")
    return shlex.quote(text)


def _scalar(text: str) -> str:
    """The text as one line of YAML."""
    return yaml.safe_dump(text, allow_unicode=True, width=math.inf).partition("\n")[0]
