"""`sphinx-npu serve`."""

import re
import socket
import subprocess
import urllib.error
import urllib.request
from types import SimpleNamespace

import psutil
import pytest
from helpers import SPHINX_NPU, Project, contents, npu, wait_for
from playwright.sync_api import expect

FOLDER = "docs $(exit 1) `x`"
PAGE = '# P\n\n<!-- npu="910b" -->for A2<!-- end --><!-- npu="950" -->for 950<!-- end -->\n'
#: While the file `hold` exists, no ordinary build gets past its start.
CONF = """
import pathlib, time
while (pathlib.Path(__file__).parent.parent / "hold").exists():
    time.sleep(0.05)
"""
LONG = {"timeout": 120_000}


@pytest.fixture(scope="module")
def preview(tmp_path_factory):
    root = tmp_path_factory.mktemp("preview")
    menu = '# T\n\n- [P](p.md)\n- [R](r.md)\n<!-- npu="950" -->\n- [Q](q.md)\n<!-- end -->\n'
    Project(root).write({"README.md": menu, "p.md": PAGE, "q.md": "# Q", "r.md": "# R"}, CONF)
    source = (root / "src").rename(root / FOLDER)
    command = [SPHINX_NPU, "serve", FOLDER, "-t", "910b", "--port", "0"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            yield SimpleNamespace(
                address=next(filter(None, addresses))[0], source=source, root=root
            )
            workers = psutil.Process(server.pid).children()
        finally:
            server.terminate()
    assert workers
    wait_for(lambda: not any(each.is_running() for each in workers))


def get(preview, path, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return opener.open(urllib.request.Request(preview.address + path, headers=headers)).read()
    except urllib.error.HTTPError as error:
        return error.code


def test_a_saved_page_shows_first_and_its_findings_after_the_build(preview, page):
    with page.expect_websocket():
        page.goto(f"{preview.address}/p.html")
    main, panel = page.locator("[role=main]"), page.locator("#npu-preview")
    expect(main).to_contain_text("for A2")
    (preview.root / "hold").touch()
    for word in ("first", "second"):
        claim = "{npu:op}`aclnnGlu(self: float16[2,4], dim=1) -> float16[2,2]`"
        (preview.source / "p.md").write_text(f"{PAGE}\n{word} [x](<b>gone.md) {claim}\n")
        expect(main).to_contain_text(word, **LONG)
    expect(main).not_to_contain_text("for 950")
    expect(panel).to_contain_text("Updating")
    (preview.source / "p.md").write_text(f"{PAGE}\nthird [x](gone.md)\n")
    (preview.root / "hold").unlink()
    expect(panel).to_contain_text("p.md:5: WARNING: the link to 'gone.md' leads to no page", **LONG)
    expect(main).to_contain_text("third")
    page.goto(f"{preview.address}/910b/r.html")
    expect(panel).to_be_hidden(**LONG)


def test_the_switcher_shows_an_edit_for_each_chip(preview, page):
    page.goto(f"{preview.address}/910b/p.html")
    page.locator(".npu-switcher summary").click()
    page.locator(".npu-switcher [data-product='950']").click()
    main = page.locator("[role=main]")
    expect(main).to_contain_text("for 950", **LONG)
    (preview.source / "p.md").write_text(PAGE.replace("for ", "just "))
    expect(main).to_contain_text("just 950", **LONG)
    wait_for(lambda: b"just A2" in get(preview, "/910b/p.html"))
    assert get(preview, "/910b/q.html") == 404
    assert b"Q" in get(preview, "/950/q.html")


def test_a_save_does_not_cancel_the_move_to_a_product_that_is_being_built(preview, page):
    with page.expect_websocket():
        page.goto(f"{preview.address}/910b/p.html")
    (preview.root / "hold").touch()
    page.locator(".npu-switcher summary").click()
    with page.expect_request("**/all/p.html*"):
        page.locator(".npu-switcher [data-product='all']").click(no_wait_after=True)
    (preview.source / "p.md").write_text(f"{PAGE}\nwhile leaving\n")
    wait_for(lambda: b"while leaving" in get(preview, "/910b/p.html"))
    (preview.root / "hold").unlink()
    expect(page).to_have_url(re.compile("/all/p.html"), **LONG)


def test_a_failed_build_is_shown_and_an_idle_preview_equals_a_clean_build(preview, page):
    page.goto(f"{preview.address}/910b/r.html")
    conf, panel = preview.source / "conf.py", page.locator("#npu-preview")
    good = conf.read_text()
    conf.write_text(good + "npu_flags = 3\n")
    expect(panel).to_contain_text("npu_flags must be a list", **LONG)
    conf.write_text(good)
    (preview.source / "new.md").write_text("# New\n\n[](r.md)")
    (preview.source / "r.md").write_text("# Renamed")
    expect(page.locator(".sidebar-tree")).to_contain_text("New", **LONG)
    expect(panel).to_be_hidden(**LONG)
    assert npu("build", preview.source, preview.root / "site", "-t", "910b").returncode == 0
    for name, data in contents(preview.root / "site/910b").items():
        served = re.sub(
            rb'<script src="/npu-preview[^>]*></script>$', b"", get(preview, f"/910b/{name}")
        )
        assert served == data, name


def test_only_the_sites_are_served_and_only_to_this_machine(preview):
    assert get(preview, "/910b/%2e%2e/doctrees/environment.pickle") == 404
    assert get(preview, "/910b//etc/passwd") == 404
    assert get(preview, "/910b/p.html", Host="elsewhere.example") == 400


def test_a_port_that_is_taken(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        project.write({"README.md": "# T"})
        done = npu("serve", project.src, "--port", taken.getsockname()[1])
    assert (done.returncode, "try another --port" in done.stderr) == (2, True)


def test_a_conf_py_that_is_created_is_picked_up(project):
    (project.write({"README.md": "# T"}).src / "conf.py").unlink()
    command = [SPHINX_NPU, "serve", project.src, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            preview = SimpleNamespace(address=next(filter(None, addresses))[0])
            assert b"Fresh title" not in get(preview, "/all/README.html")
            (project.src / "conf.py").write_text('html_title = "Fresh title"')
            # Until the site is built anew, the answer may be a status.
            wait_for(lambda: "Fresh title" in str(get(preview, "/all/README.html")))
        finally:
            server.terminate()
