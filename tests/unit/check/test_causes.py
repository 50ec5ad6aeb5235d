"""Findings of one cause are shown as one."""

import json

import pytest
from helpers import npu

from sphinx_npu.check.causes import one_for_each_cause
from sphinx_npu.findings import Code, Finding

DEAD = "# T\n\n[x](types.md#shape)\n"
MESSAGE = "the link to 'types.md#shape' names an anchor that the page lacks"


@pytest.fixture
def six_links(project):
    pages = dict.fromkeys(("b.md", "c.md", "d.md", "e.md"), DEAD)
    return project.write({"a.md": f"{DEAD}\n[y](types.md#shape)", "types.md": "# Types", **pages})


def test_people_get_a_bounded_list(six_links):
    done = npu("check", ".", "--format", "concise", cwd=six_links.src)
    others = "line 5, b.md:3, c.md:3 and 2 more"
    assert done.stderr == f"a.md:3: {MESSAGE}; also at {others} [npu.link-anchor]\n"
    assert "1 finding at 6 places" in done.stdout


def test_machines_get_every_place(six_links):
    [found] = json.loads(npu("check", ".", "--format", "json", cwd=six_links.src).stdout)
    [run] = json.loads(npu("check", ".", "--format", "sarif", cwd=six_links.src).stdout)["runs"]
    related = [each["physicalLocation"] for each in run["results"][0]["relatedLocations"]]
    paths = ["a.md", "b.md", "c.md", "d.md", "e.md"]
    assert [each["path"] for each in found["also"]] == paths
    assert [each["artifactLocation"]["uri"] for each in related] == paths


def test_a_build_warns_once(six_links):
    built = six_links.build()
    assert built.findings == ["a.md:3 link-anchor"]
    assert "c.md:3 and 2 more" in built.stderr


def test_comments_and_the_baseline_take_each_place_by_itself(six_links, check):
    assert check("--write-baseline").found == []
    six_links.write({"f.md": f"{DEAD}\n<!-- npu-ignore: link -->", "g.md": DEAD})
    [found] = check().found
    assert found["path"].endswith("g.md")
    assert found["message"] == MESSAGE


def test_a_target_is_one_however_it_is_spelt_and_anchors_are_each_page_s_own(project, check):
    project.write({"a.md": "[x](no.md)\n[y](#no)", "sub/b.md": "[x](../no.md#top)\n[y](#no)"})
    assert check().findings == ["1 link-missing", "2 link-anchor", "2 link-anchor"]


def test_no_message_is_lost_and_the_most_severe_finding_leads():
    findings = [
        Finding("a.md", 1, Code.HOST_NARROW, "narrow", cause="f"),
        Finding("a.md", 2, Code.SIGNATURE_HEADER, "x differs", cause="f"),
        Finding("a.md", 2, Code.SIGNATURE_HEADER, "y differs", cause="f"),
        Finding("b.md", 7, Code.SIGNATURE_HEADER, "x differs", cause="f"),
    ]
    [merged] = one_for_each_cause(findings)
    assert merged.code is Code.SIGNATURE_HEADER
    assert merged.message == "x differs; also at b.md:7; at line 1: narrow; y differs"
