"""A repository's own goldens."""

from textwrap import dedent

import pytest
from samples import golden_tree


def verdicts(checked):
    return {(claim["verdict"], claim["reason"]) for claim in checked.claims("self: float16")}


def test_goldens_run_only_on_request(project, check):
    sign = project.root / "ran"
    project.write(golden_tree(f"open({str(sign)!r}, 'w'); return np.split(x, 2, axis)[0]"))
    assert (check().coverage["totals"]["pages"]["executed"], sign.exists()) == (0, False)
    checked = check("--goldens")
    assert (checked.found, verdicts(checked), sign.exists()) == ([], {("executed", "")}, True)
    assert [claim["against"] for claim in checked.claims("out: float16")] == ["golden"]


@pytest.mark.parametrize(
    ("signature", "body"),
    [
        ("input_x, dim, /", "return [np.split(input_x, 2, dim)[0]]"),
        ("*arrays, **kwargs", "return np.split(arrays[0], 2, kwargs['axis'])[0]"),
        ("features, where", "return np.split(features, 2, where[0])[0]"),
    ],
)
def test_arguments_find_their_place(project, check, signature, body):
    project.write(golden_tree(body, signature))
    checked = check("--goldens")
    assert (checked.found, verdicts(checked)) == ([], {("executed", "")})


@pytest.mark.parametrize(
    ("signature", "body", "reason"),
    [
        ("x, **kwargs", "return x", "has no place for dim"),
        ("x, axis, scale", "return x", "needs scale"),
        ("x, axis", "import absent_library", "needs absent_library, which is not installed"),
        ("x, axis", "raise SystemExit(1)", "raised SystemExit"),
        ("x, axis", "print('noise')", "returned no tensor"),
    ],
)
def test_a_golden_that_cannot_be_used_says_why(project, check, signature, body, reason):
    project.write(golden_tree(body, signature))
    checked = check("--goldens")
    [(verdict, given)] = verdicts(checked)
    assert (checked.found, verdict) == ([], "unchecked")
    assert reason in given


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return x", "outputs are [float32[3,4]], but the golden returns [float32[3,8]]"),
        ("import socket; socket.socket()", "tried to open a socket"),
        ("import os; os.system('true')", "tried to start a program"),
        ("return np.ones(2**33, 'int8')", "needs more than 4 GiB"),
        ("import os; os.abort()", "ended its process (SIGABRT)"),
        ("while True: pass", "did not finish in 3 s"),
    ],
)
def test_what_a_golden_does_wrong_is_advice(project, check, body, message):
    project.write(golden_tree(body), "npu_kernel_timeout = 3" * ("finish" in message))
    checked = check("--goldens")
    assert (checked.status, checked.findings) == (0, ["73 kernel-golden"])
    assert message in checked.messages


def test_a_golden_is_tried_again_once_its_neighbour_exists(project, check):
    files = golden_tree("return half(x, axis)")
    files["halve/tests/assets/golden.py"] += "from parts import half\n"
    project.write(files)
    assert verdicts(check("--goldens")) == {
        ("unchecked", "the golden needs parts, which is not installed")
    }
    project.write({"halve/tests/assets/parts.py": "def half(x, axis): return x[:, :4]"})
    assert verdicts(check("--goldens")) == {("executed", "")}


def test_another_operators_golden_is_not_used(project, check):
    files = {name: text.replace('"halve"', '"sort"') for name, text in golden_tree().items()}
    project.write(files)
    [(verdict, reason)] = verdicts(check("--goldens"))
    assert (verdict, "registers no function for aclnnHalve" in reason) == ("unchecked", True)


def test_advice_does_not_fail_a_strict_build(project):
    index = dedent("""
        # T

        - [Halve](halve/docs/aclnnHalve.md)
        """)
    project.write({"README.md": index} | golden_tree("return x"), "npu_goldens = True")
    built = project.build("-W", "-t", "910b")
    assert built.status == 0
    assert "aclnnHalve.md:73: the example's outputs" in built.stdout
