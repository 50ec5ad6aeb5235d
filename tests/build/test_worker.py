"""Kernels run in another process, and their results are cached."""

import pytest
from samples import DOUBLE, OWN, PAGE, page


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sum(range(10**18))", "did not finish in 4.5 s"),
        ("__import__('os').abort()", "ended its process (SIGABRT)"),
        ("__import__('os')._exit(7)", "ended its process (exit status 7)"),
    ],
)
@pytest.mark.once
def test_a_kernel_that_hangs_or_crashes_is_a_finding(project, body, message):
    files = page("Double", "ReduceAny(x: bool[3])")
    project.write(files | {"own_kernels.py": DOUBLE.replace("x * 2", body)}, OWN)
    built = project.build(*["-D", "npu_kernel_timeout=4.5"] * ("finish" in message))
    assert (built.status, built.findings) == (1, ["index.md:3 kernel-failed"])
    assert message in built.stderr
    assert built.text() == "T Double (failed its check) ReduceAny(x: bool[3]) (xpu2)"


def test_a_crash_on_one_claim_leaves_the_others(project):
    body = "__import__('os').abort() if x.size == 7 else x * 2"
    files = page("Double(x: float32[7])", "Double(x: float32[8])")
    built = project.write(files | {"own_kernels.py": DOUBLE.replace("x * 2", body)}, OWN).build()
    assert built.findings == ["index.md:3 kernel-failed"]


def test_a_module_that_crashes_on_import_is_a_finding(project):
    project.write({"index.md": "# T", "own_kernels.py": "import os\nos.abort()"}, OWN)
    assert project.build().findings == ["conf.py:4 kernel-import"]


def test_a_crash_on_an_existing_page_is_a_warning(project, check):
    kernel = DOUBLE.replace("Double", "aclnnGlu").replace("x * 2", "__import__('os').abort()")
    kernel = kernel.replace("T]) ->", "T], dim: int = 0) ->")
    project.write({"aclnnGlu.md": PAGE, "own_kernels.py": kernel}, OWN)
    checked = check()
    assert checked.findings == ["18 kernel-page"]
    assert "SIGABRT" in checked.messages


def test_what_a_kernel_prints_does_not_reach_the_json(project, check):
    kernel = DOUBLE.replace("x * 2", "print('noise', flush=True) or x * 2")
    project.write(page("Double") | {"own_kernels.py": kernel}, OWN)
    assert check("--no-cache").found == []


def test_results_are_seeded_and_cached_by_content(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.root / "cache"))
    log = project.root / "log"
    body = f"print(x.sum(), file=open({str(log)!r}, 'a')) or x * FACTOR"
    kernel = "from factor import FACTOR\n" + DOUBLE.replace("x * 2", body)
    files = {"own_kernels.py": kernel, "factor.py": "FACTOR = 2"}
    project.write(page("Double(x: float32[9])") | files, OWN)

    def runs(*options):
        log.write_text("")
        built = project.build("-t", "A3", *options)
        return built.status, log.read_text().split()

    status, first = runs()
    assert (status, len(first)) == (0, 2)
    assert runs() == (0, [])
    for entry in (project.root / "cache/sphinx_npu/entries").iterdir():
        entry.write_bytes(b"damaged")
    assert runs() == (0, first)
    assert runs("-E") == (0, first)
    project.write({"factor.py": "FACTOR = 3"})
    assert runs()[0] == 1


@pytest.mark.parametrize("setting", ["npu_kernel_timeout=0", "npu_goldens=maybe", "npu_coverage=x"])
def test_a_wrong_setting(project, setting):
    built = project.write({"index.md": "# T"}).build("-D", setting)
    assert built.status == 2
    assert setting.partition("=")[0] in built.stderr
