"""Putting a site in its folder."""

import itertools
import json
import os
from pathlib import Path

import pytest
from helpers import contents

from sphinx_npu.digests import checksum
from sphinx_npu.manifest import SITE, Leftovers
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site.publishing import exclusive, publish

OLD = {"index.html": b"old", "a/p.html": b"old", "a/gone.html": b"old", "b/p.html": b"old"}
NEW = {"index.html": b"new", "a/p.html": b"new", "c/p.html": b"new"}
MINE = {"CNAME": b"mine", "a/notes/mine.txt": b"mine", "b/mine.txt": b"mine"}


def old_site(folder):
    publish(OLD, folder)
    for name, data in MINE.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def published(folder):
    return {name: data for name, data in contents(folder).items() if name != SITE}


def leftovers(files, folder):
    try:
        publish(files, folder)
    except Leftovers as error:
        return [line.strip() for line in str(error).splitlines()[1:]]
    return []


def test_only_what_was_written_and_left_alone_is_deleted(tmp_path):
    old_site(tmp_path)
    (tmp_path / "b/p.html").write_bytes(b"edited")
    (tmp_path / "a/empty").mkdir()
    (tmp_path / "a/link").symlink_to("nowhere")
    assert leftovers(NEW, tmp_path) == ["b/mine.txt", "b/p.html"]
    assert published(tmp_path) == NEW | MINE | {"b/p.html": b"edited"}
    assert ((tmp_path / "a/empty").is_dir(), (tmp_path / "a/link").is_symlink()) == (True, True)


@pytest.mark.parametrize("name", ["b/mine.txt", "b/mine.txt/p.html", "a/notes"])
def test_a_file_of_someone_elses_is_not_overwritten(tmp_path, name):
    old_site(tmp_path)
    with pytest.raises(SettingError, match=r"mine\.txt: sphinx-npu did not write"):
        publish(NEW | {name: b"new"}, tmp_path)
    assert published(tmp_path) == OLD | MINE


def test_a_damaged_or_hostile_manifest_deletes_nothing(tmp_path):
    site = old_site(tmp_path / "site")
    (site / SITE).write_text("{")
    publish(OLD | {"d/p.html": b"new"}, site)
    (site / SITE).write_text('{"version": 1, "files": {"../site/CNAME": [""], "/x": []}}')
    publish({"e/p.html": b"new"}, site)
    assert published(site) == OLD | MINE | {"d/p.html": b"new", "e/p.html": b"new"}


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_kill_at_any_step_loses_nothing(tmp_path):
    for fatal in itertools.count():
        site = old_site(tmp_path / str(fatal))
        if (child := os.fork()) == 0:
            steps = itertools.count()
            for name in ("rename", "replace", "write_bytes"):

                def dying(*arguments, original=getattr(Path, name), fatal=fatal, steps=steps):  # noqa: B008
                    return os._exit(9) if next(steps) == fatal else original(*arguments)

                setattr(Path, name, dying)
            try:
                publish(NEW, site)
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]
        assert leftovers(NEW, site) == ["b/mine.txt"]
        assert published(site) == NEW | MINE
        if status == 0:
            break
    assert fatal > 8


@pytest.mark.parametrize(
    "name",
    [
        "b/index.html.gz",
        "b/deep/.hidden",
        "b.tar.gz",
        "a/gone.html.br",
        "a/gone.html",
        "index.html.gz",
    ],
)
def test_what_stays_of_withdrawn_text_fails_each_run_until_it_is_gone(tmp_path, name):
    publish(OLD, tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"deployed")
    for _ in range(3):
        assert leftovers(NEW, tmp_path) == [name]
        assert published(tmp_path) == NEW | {name: b"deployed"}
    (tmp_path / name).unlink()
    assert leftovers(NEW, tmp_path) == []
    assert json.loads((tmp_path / SITE).read_text()).keys() == {"version", "files"}


def test_a_withdrawn_folder_is_watched_until_its_product_is_back(tmp_path):
    publish(OLD, tmp_path)
    (tmp_path / "b/p.html.gz").write_bytes(b"deployed")
    assert leftovers(NEW, tmp_path) == ["b/p.html.gz"]
    (tmp_path / "b/p.html.gz").rename(tmp_path / "b/moved")
    assert leftovers(NEW, tmp_path) == ["b/moved"]
    assert leftovers(OLD, tmp_path) == []


def test_a_copy_of_a_page_that_is_still_published_is_no_leftover(tmp_path):
    publish(OLD, tmp_path)
    (tmp_path / "a/p.html.gz").write_bytes(b"deployed")
    assert leftovers(OLD | {"a/p.html": b"edited"}, tmp_path) == []
    assert leftovers({"index.html": b"new", "a/p.html": b"edited"}, tmp_path) == []


def test_a_copy_that_is_made_anew_is_no_leftover(tmp_path):
    publish(OLD, tmp_path)
    (tmp_path / "index.html.gz").write_bytes(b"old")
    assert leftovers(NEW, tmp_path) == ["index.html.gz"]
    (tmp_path / "index.html.gz").write_bytes(b"new")
    assert leftovers(NEW, tmp_path) == []


def test_a_manifest_with_only_a_version_and_files_is_read(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b/p.html").write_bytes(b"old")
    manifest = {"version": 1, "files": {"b/p.html": [checksum(b"old")]}}
    (tmp_path / SITE).write_text(json.dumps(manifest))
    publish(NEW, tmp_path)
    assert published(tmp_path) == NEW


def test_half_written_files_do_not_stay_in_a_site(tmp_path):
    publish(OLD, tmp_path)
    for folder in ("", "a", "b"):
        (tmp_path / folder / ".npu-partial-1").write_bytes(b"half")
    publish(NEW, tmp_path)
    assert published(tmp_path) == NEW


def test_a_build_leaves_no_lock_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with exclusive(tmp_path / "out"):
        assert list(tmp_path.glob("*.lock"))
    assert not list(tmp_path.glob("*.lock"))
