"""A large tree is checked in several processes, with the results of one."""

import os

import pytest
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


def test_forks_give_what_one_process_does(project, check, monkeypatch):
    project.write(FILES)
    alone, shares = check("--no-cache"), []
    assert {"host-dtype", "signature-header", "link-anchor"} <= {f["code"] for f in alone.found}
    for name, value in {
        "_MIN_SHARE": 1,
        "_RUN": 1,
        "cores": lambda: 3,
        "can_fork": lambda: True,
    }.items():
        monkeypatch.setattr(run, name, value)
    monkeypatch.setattr(run, "in_forks", lambda t: shares.append(len(t)) or cores.in_forks(t))
    assert check() == alone
    assert check() == alone
    assert shares == [2, 2]


def test_the_task_of_a_fork_that_dies_is_run_again():
    own = os.getpid()
    first, second = cores.in_forks([os.getpid, lambda: os.getpid() == own or os._exit(1)])
    assert first != own
    assert second is True


def test_an_error_in_a_fork_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        list(cores.in_forks([lambda: 1 / 0]))
