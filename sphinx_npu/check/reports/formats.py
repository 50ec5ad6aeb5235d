"""Findings for machines: JSON, SARIF, and the annotations of GitHub Actions."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from sphinx_npu import __version__
from sphinx_npu.check.reports.explanations import explanation
from sphinx_npu.findings import Finding, Severity
from sphinx_npu.messages import translated


def as_json(findings: Sequence[Finding], language: str) -> str:
    return json.dumps([_fields(each, language) for each in findings], indent=1)


def _fields(finding: Finding, language: str) -> dict[str, object]:
    fields: dict[str, object] = {
        "path": finding.path,
        "line": finding.line,
        "code": finding.code.slug,
        "severity": finding.code.severity,
        "message": translated(finding.message, language),
    }
    others = [_fields(other, language) for other in finding.others]
    return fields | {"also": others} if others else fields


def as_sarif(findings: Sequence[Finding], language: str) -> str:
    codes = sorted({finding.code for finding in findings}, key=lambda code: code.slug)
    rules = [
        {
            "id": code.slug,
            "shortDescription": {"text": translated(code.meaning, language)},
            "help": {"text": translated(explanation(code).hint, language)},
        }
        for code in codes
    ]
    results = [
        {
            "ruleId": finding.code.slug,
            "ruleIndex": codes.index(finding.code),
            "level": "note" if finding.code.severity is Severity.ADVICE else finding.code.severity,
            "message": _message(finding, language),
            "locations": [{"physicalLocation": _location(finding)}],
            "relatedLocations": [
                {
                    "id": number,
                    "physicalLocation": _location(other),
                    "message": _message(other, language),
                }
                for number, other in enumerate(finding.others)
            ],
        }
        for finding in findings
    ]
    run = {
        "tool": {"driver": {"name": "sphinx-npu", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1)


def _message(finding: Finding, language: str) -> dict[str, str]:
    """In SARIF, single braces are placeholders."""
    return {"text": translated(finding.message, language).replace("{", "{{").replace("}", "}}")}


def _location(finding: Finding) -> dict[str, object]:
    path, region = Path(finding.path), {"startLine": finding.line}
    if finding.columns:
        region |= {"startColumn": finding.columns[0] + 1, "endColumn": finding.columns[1] + 1}
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(finding.path))
    return {"artifactLocation": {"uri": uri}, "region": region}


def as_github(findings: Sequence[Finding], language: str) -> str:
    lines = []
    for finding in findings:
        level = "notice" if finding.code.severity is Severity.ADVICE else finding.code.severity
        file = _escaped(finding.path).replace(":", "%3A").replace(",", "%2C")
        column = f",col={finding.columns[0] + 1}" if finding.columns else ""
        place = f"file={file},line={finding.line}{column},title=npu.{finding.code.slug}"
        lines.append(f"::{level} {place}::{_escaped(translated(finding.message, language))}")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


FORMATS = {"json": as_json, "sarif": as_sarif, "github": as_github}
