"""A large tree is checked in several processes, with the results of one."""

import os
from itertools import chain

import pytest
from helpers import wait_for
from samples import repository, sharpen

from sphinx_npu import cores
from sphinx_npu.check import run

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded"),  # xdist has a thread.
]
FILES = {
    **repository(("int64_t ", "int32_t ")),
    **sharpen(("{DT_FLOAT, DT_FLOAT16, ", "{DT_FLOAT, ")),
    **{f"p{n}.md": f"# P\n\n[a](p{n + 1}.md#gone)\n" for n in range(5)},
    "unread.md": "# U\n\n## 产品支持情况\n\n- 也许支持\n",
    "binary.md": b"\xff\xfe\xfd",
}


@pytest.fixture(autouse=True)
def despite_threads(monkeypatch):
    monkeypatch.setattr(cores, "can_fork", lambda: True)


def test_forks_give_what_one_process_does(project, check, monkeypatch):
    project.write(FILES)
    alone, log, plain = check("--no-cache"), project.root / "processes", run._check_each
    assert {"host-dtype", "signature-header", "link-anchor"} <= {f["code"] for f in alone.found}

    def check_each(statements, pages, *rest):
        """Wait until each process has taken a page."""
        first = next(pages)
        with log.open("a") as file:
            file.write(f"{os.getpid()}\n")
        wait_for(lambda: len(log.read_text().split()) == 3)
        return plain(statements, chain([first], pages), *rest)

    changes = {"_MIN_SHARE": 1, "_RUN": 1, "cores": lambda: 3, "_check_each": check_each}
    for name, value in changes.items():
        monkeypatch.setattr(run, name, value)
    for _ in ("cold", "warm"):
        assert check() == alone
        assert len({*log.read_text().split()}) == 3
        log.unlink()


@pytest.mark.parametrize("fail", [lambda: os._exit(1), lambda: 1 / 0])
def test_the_items_of_a_fork_that_fails_are_done_again(tmp_path, fail):
    own = os.getpid()

    def work(items):
        if os.getpid() != own:
            (tmp_path / str(next(items))).touch()
            fail()
        wait_for(lambda: any(tmp_path.iterdir()))
        return list(items)

    assert list(cores.shared_out(range(3), work, 2)) == [[1, 2], [0]]
