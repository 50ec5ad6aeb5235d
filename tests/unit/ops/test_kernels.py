"""The built-in kernels, and claims about them."""

import gettext
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sphinx_npu
from sphinx_npu.audit.claims.claim_checker import ClaimChecker, Status
from sphinx_npu.audit.claims.entry_fields import describe
from sphinx_npu.cache import Cache
from sphinx_npu.markdown.formulas import mathml
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.kernels.reduce_any import reduce_any
from sphinx_npu.ops.runtime.runner import RunLimits, Runner
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import choose_target
from sphinx_npu.source.host.repository import HostCode
from sphinx_npu.source.index import SourceIndex

PACKAGE = Path(sphinx_npu.__file__).parent
CHINESE = gettext.translation("sphinx_npu", PACKAGE / "locales", ["zh_CN"])
CATALOG = Catalog({"xpu2": {"values": {"block_size": 64}}})
NO_SOURCE = SourceIndex(Path(__file__).parent, Cache(None))
RUNNER = Runner([], Path(), CATALOG, RunLimits(), Cache(None))
CHECKER = ClaimChecker(RUNNER, NO_SOURCE, HostCode(NO_SOURCE.files, CATALOG), None)


def examine(product, text):
    return CHECKER.examine(text, [choose_target(CATALOG, [product])])


@pytest.mark.parametrize(
    ("name", "products"),
    [
        ("aclnnGlu", "950 A3 910b 910 310p"),
        ("Matmul", "950 A3 910b 310p 310b x90 9030"),
        ("ReduceAny", "xpu2"),
    ],
)
def test_each_kernel_matches_its_cases_where_it_exists(name, products):
    outcome = CHECKER.examine(name, choose_target(CATALOG, []).each_product())
    assert (outcome.problems, outcome.products) == ([], products.split())


@pytest.mark.parametrize("name", sorted(CHECKER.runner.kernels))
def test_each_kernel_runs_in_all_its_dtypes_and_has_a_whole_entry(name):
    kernel, targets = CHECKER.runner.kernels[name], choose_target(CATALOG, []).each_product()
    outcome = CHECKER.examine(name, targets)
    assert outcome.problems == []
    assert set(outcome.unchecked) <= dtypes.MISSING
    runs = [CHECKER.runner.verify(kernel, t) for t in targets if kernel.bindings(t)]
    entry = describe(kernel, targets, runs, "zh_CN", {}, [])
    assert entry.example
    assert mathml(entry.formula, display=True).startswith("<math")
    texts = [entry.summary, *entry.constraints, *dict(entry.errors), *kernel.descriptions.values()]
    assert [text for text in texts if CHINESE.gettext(text) == text] == []


def test_hifloat8_runs_with_the_extra():
    pytest.importorskip("en_dtypes")
    outcome = examine("950", "Matmul(A: hifloat8[2,3], B: hifloat8[3,4]) -> hifloat8[2,4]")
    assert (outcome.status, outcome.problems) == (Status.CHECKED, [])


@pytest.mark.parametrize(
    ("product", "claim"),
    [
        ("910b", "aclnnGlu(self: bfloat16[4096,22016]) -> bfloat16[4096,11008]"),
        ("910", "aclnnGlu(self: float64[0,4], dim=0) -> float64[0,4]"),
        ("310p", "aclnnGlu(self: FLOAT[1,1,1,1,1,1,1,2],) -> out: float32[1,1,1,1,1,1,1,1]"),
        ("A3", "aclnnGlu（self：half[4，2]，dim=-2）→ half[2，2]"),
        ("910b", "Matmul(A: int4[3,4], B: int4b_t[4,6], Bias: int32[1,6]) -> int32[3,6]"),
        ("950", "Matmul(A: fp8_e5m2_t[3,4], B: float8_e4m3fn[4,5]) -> C: float8_e4m3fn[3,5]"),
        ("310p", "Matmul(A: float16[3,4], B: int8[4,5], Bias=None) -> float32[3,5]"),
        ("910b", "aclnnRmsNorm(x: half[2,8], gamma: half[8]) -> (half[2,8], rstdOut: float[2,1])"),
        ("910b", "aclnnForeachAbs(x: [half[2], half[3,1]]) -> [half[2], half[3,1]]"),
        ("910b", "aclnnInplaceRelu(selfRef: int8[5]) -> selfRef: int8[5]"),
        ("xpu2", "ReduceAny(x: bool[5000]) -> bool[]"),
        ("xpu2", "ReduceAny(x: bool[3,130], dim=1, keepdim=True) -> bool[3,1]"),
    ],
)
def test_true_claims(product, claim):
    outcome = examine(product, claim)
    assert (outcome.status, outcome.problems) == (Status.CHECKED, [])


@pytest.mark.parametrize(
    ("product", "claim", "code", "message"),
    [
        ("A3", "aclnnGlu(self: half[4]) -> half[4]", "claim-false", "returned float16[2]"),
        ("A3", "aclnnGlu(self: half[4]) -> half[1,2]", "claim-false", "returned float16[2]"),
        ("A3", "aclnnGlu(self: half[4]) -> float32[2]", "claim-false", "returned float16[2]"),
        ("A3", "aclnnGlu(self: half[4]) -> y: half[2]", "claim-false", "is called out"),
        ("A3", "aclnnGlu(self: half[3])", "claim-false", "must be even"),
        ("A3", "aclnnGlu(self: half[4], dim=1)", "claim-false", "dim must be from -1 to 0"),
        ("A3", "aclnnGlu(self: half[])", "claim-false", "rank 1 to 8, not 0"),
        ("A3", "aclnnGlu(self: half[2,2,2,2,2,2,2,2,2])", "claim-false", "rank 1 to 8, not 9"),
        ("A3", "aclnnGlu(self: int8[4])", "claim-false", "not int8"),
        ("A3", "aclnnGlu(slef: half[4])", "claim-false", "did you mean self"),
        ("A3", "aclnnGlu(dim=0)", "claim-false", "self is missing"),
        ("A3", "aclnnGlu(self=[1,2])", "claim-false", "self is a tensor"),
        ("A3", "aclnnGlu(self: half[4], dim=0.0)", "claim-false", "dim must be int"),
        ("A3", "aclnnGlu(self: half[4], dim=False)", "claim-false", "dim must be int"),
        ("A3", "aclnnGlu(self: half[4], dim: int8[1])", "claim-false", "dim is no tensor"),
        ("910", "aclnnGlu(self: bfloat16[4])", "claim-false", "not bfloat16"),
        ("310b", "aclnnGlu(self: half[4])", "claim-false", "has no aclnnGlu"),
        ("A3", "ReduceAny(x: bool[4])", "claim-false", "declares no block_size"),
        ("A3", "Matmul(B: half[2,2], A: half[2,2])", "claim-false", "wrong order"),
        ("A3", "Matmul(A: half[2,3], B: half[2,2])", "claim-false", "K is 3"),
        ("A3", "Matmul(A: half[2,2], B: int8[2,2])", "claim-false", "B can be float16, not int8"),
        ("A3", "Matmul(A: int8[2,2], B: int8[2,2]) -> bfloat16[2,2]", "claim-false", "C can be"),
        ("A3", "Matmul(A: int4[2,3], B: int4[3,2])", "claim-false", "even inner axis"),
        ("950", "Matmul(A: int4[2,2], B: int4[2,2])", "claim-false", "not int4"),
        ("950", "Matmul(A: hifloat8[2,2], B: hifloat8[2,2]) -> half[9,9]", "claim-false", "[2,2]"),
        ("A3", "aclnnGlu(self: half[99999,99999])", "claim-size", "134,217,728"),
        ("A3", "aclnnGlu(self: half[0,99999999999999999999])", "claim-size", "too large"),
        ("A3", "Matmul(A: half[99999,1], B: half[1,99999])", "claim-size", "[99999,99999]"),
        (
            "A3",
            "aclnnRmsNorm(x: half[8], gamma: half[8]) -> half[8]",
            "claim-false",
            "yOut, rstdOut",
        ),
        ("A3", "aclnnForeachAbs(x: half[2])", "claim-false", "is a list of tensors"),
        ("A3", "aclnnForeachAbs(x: [half[2], float[2]])", "claim-false", "not float32"),
        ("A3", "aclnnForeachMulList(x1: [half[2]], x2: [half[3]])", "claim-false", "*S is [2]"),
        ("A3", "aclnnInplaceSigmoid(selfRef: int8[2])", "claim-false", "not int8"),
        ("A3", "aclnnForeachAbs(x: [])", "claim-syntax", "expected a dtype"),
        ("A3", "aclnnGLU", "unknown", "did you mean aclnnGlu"),
        ("A3", "aclnnGlu(self: flaot16[4])", "claim-syntax", "did you mean float16"),
        ("A3", "aclnnGlu(self: half[-2])", "claim-syntax", "expected a size"),
        ("A3", "aclnnGlu(self: half[4]", "claim-syntax", "found the end"),
        ("A3", "aclnnGlu(dim=1, dim=2)", "claim-syntax", "given twice"),
        ("A3", "aclnnGlu(self: half[4], dim=__import__('os'))", "claim-syntax", "__import__"),
        ("A3", "aclnnGlu(dim=" + "[" * 5000, "claim-syntax", "expected a number"),
    ],
)
def test_wrong_claims(product, claim, code, message):
    outcome = examine(product, claim)
    [(found, text)] = outcome.problems
    assert (outcome.status, found.slug) == (Status.FAILED, f"kernel-{code}")
    assert message in text


PIECES = [*"()[],:=-'\" ", "aclnnGlu", "self", "dim", "half", "->", "2", "0", "1e999", "None", "²"]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_claim_is_checked_or_has_a_problem(pieces):
    outcome = examine("A3", "aclnnGlu(" + "".join(pieces))
    assert (outcome.status is Status.CHECKED) == (outcome.problems == [])


@given(st.integers(2, 5), st.lists(st.integers(0, 40), min_size=1, max_size=3), st.data())
def test_reduce_any_equals_numpy(block_size, shape, data):
    x = np.random.default_rng(data.draw(st.integers(0, 99))).random(shape) < 0.02
    dim = data.draw(st.none() | st.integers(-len(shape), len(shape) - 1))
    keepdim = data.draw(st.booleans())
    result = reduce_any(x, dim, keepdim, block_size=block_size)
    np.testing.assert_array_equal(result, x.any(axis=dim, keepdims=keepdim), strict=True)
