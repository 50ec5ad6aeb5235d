"""What a first phase answers, for each kind of C++ that host checks are written in."""

import random

import pytest
from samples import sharpen

from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.source.cpp.evaluator.values import Variable
from sphinx_npu.source.files import SourceFiles
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.repository import HostCode

CATALOG = Catalog()
FAIL = "return ACLNN_ERR_PARAM_INVALID;"
HALF = "x->GetDataType() == DT_FLOAT16"


def limits(folder, body, before=""):
    head = "aclnnStatus aclnnFGetWorkspaceSize(const aclTensor *x, const aclTensor *y, int64_t n)"
    (folder / "aclnn_f.cpp").write_text(f"{before}\n{head} {{\n{body}\nreturn ACLNN_SUCCESS;\n}}")
    return HostCode(SourceFiles(folder), CATALOG).limits("aclnnFGetWorkspaceSize", [folder])


def answer(found, dtype, product="910b", **others):
    return found.call(CATALOG.product(product), {"x": TensorType(dtype, (2, 3)), **others})


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", f"if ({HALF}) {FAIL}"),
        (
            "",
            f"switch (x->GetDataType()) {{ case 2: case DT_FLOAT16: {FAIL} default: break; }}",
        ),
        (
            "",
            f"auto is = [&](DataType d) {{ return x->GetDataType() == d; }}; if (is(1)) {FAIL}",
        ),
        ("", f"for (auto t : {{y, x}}) {{ if (t == x && {HALF}) {FAIL} }}"),
        ("", f"for (int64_t i = 0; i < n; i++) {{ n -= i; }} if ({HALF}) {FAIL}"),
        ("", f"int64_t r = 2; if (n < -r || n >= r) {FAIL} if ({HALF}) {FAIL}"),
        ("", f"if (x->IsEmpty()) return ACLNN_SUCCESS; if ({HALF}) {FAIL}"),
        ("", f"auto c = l0op::Contiguous(x, nullptr); if (c->GetDataType() == DT_FLOAT16) {FAIL}"),
        ("", f"if (PromoteType(x->GetDataType(), DT_INT8) != DT_FLOAT) {FAIL}"),
        ("", f"auto [a, b] = std::make_tuple(y, x); if (b->GetDataType() == DT_FLOAT16) {FAIL}"),
        (
            "const std::set<DataType> OK = {DT_FLOAT};",
            f"if (OK.find(x->GetDataType()) == OK.end()) {FAIL}",
        ),
        (
            "std::map<SocVersion, std::vector<DataType>> BY = {{ASCEND910B, {DT_FLOAT}}};",
            "auto it = BY.find(GetCurrentPlatformInfo().GetSocVersion()); auto &v = it->second;"
            f"if (std::find(v.begin(), v.end(), x->GetDataType()) == v.end()) {FAIL}",
        ),
        (
            "void Pick(DataType &d) { d = DT_FLOAT; }",
            "DataType d; Pick(d); OP_CHECK_DTYPE_NOT_MATCH(x, d, return 161002);",
        ),
        (
            "struct Base { const aclTensor *x; Base(const aclTensor *t) : x(t) {} bool Bad(); };"
            f"bool Base::Bad() {{ return {HALF}; }}"
            "class Sub : public Base { public: Sub(const aclTensor *t) : Base(t) {} };",
            f"Sub checker(x); if (checker.Bad()) {FAIL}",
        ),
        (
            f"bool Bad(int n) {{ return 0; }} bool Bad(const aclTensor *x) {{ return {HALF}; }}",
            f"if (Bad(x)) {FAIL}",
        ),
        ("enum Kind { A = 0, B };", f"if (static_cast<int>(x->GetDataType()) == Kind::B) {FAIL}"),
    ],
)
def test_float16_is_refused_and_float32_accepted(tmp_path, before, body):
    found = limits(tmp_path, body, before)
    refused = answer(found, "float16")
    assert (refused.result, refused.code) == (Result.REFUSED, 161002)
    assert answer(found, "float32").result is Result.ACCEPTED
    variable = Variable("x", "dtype")
    survey = found.survey(CATALOG.product("910b"), {variable: ["float16", "float32"]})
    assert survey.accepted[variable].others["float16"].result is Result.REFUSED
    assert "float32" in survey.accepted[variable].values


@pytest.mark.parametrize(
    "body",
    [
        f"if (n == 3) return ACLNN_SUCCESS; if ({HALF}) {FAIL}",
        f"if (y != nullptr && {HALF}) {FAIL}",
        f"for (int64_t i = 0; i < n; i++) {{ if ({HALF}) {FAIL} }}",
        f"#ifdef STRICT\nif ({HALF}) {FAIL}\n#endif",
        "CHECK_RET(CheckType(x->GetDataType(), listed), 161002);",
        f"bool strict = true; Relax(&strict); if (strict && {HALF}) {FAIL}",
    ],
)
def test_what_some_call_gets_past_is_not_refused(tmp_path, body):
    variable = Variable("x", "dtype")
    filled = "std::vector<DataType> listed = {DT_FLOAT}; void Fill() { listed.push_back(1); }"
    survey = limits(tmp_path, body, filled).survey(CATALOG.product("910b"), {variable: ["float16"]})
    assert "float16" in survey.accepted[variable].values


@pytest.mark.parametrize(
    ("before", "body", "construct"),
    [
        ("", "while (true) {}", "a loop at aclnn_f.cpp:3 does not end"),
        ("int Again(int n) { return Again(n + 1); }", "Again(0);", "a recursion at aclnn_f.cpp:1"),
        ("", "goto end;", "`goto end;` at aclnn_f.cpp:3"),
        ("", f"if (!Elsewhere(x)) {FAIL}", "`Elsewhere(x)` at aclnn_f.cpp:3"),
        ("", "OP_CHECK_DTYPE_NOT_SUPPORT(x, LIST, return 161002);", "LIST has no definition"),
        (
            "#define AA(x) AA(x) + BB(x)\n#define BB(x) AA(x) + AA(x)",
            f"if (AA(x) > 0) {FAIL}",
            "cannot",
        ),
    ],
)
def test_what_cannot_be_followed_is_unknown_and_named(tmp_path, before, body, construct):
    found = answer(limits(tmp_path, body, before), "float16")
    assert found.result is Result.UNKNOWN
    assert construct in found.reason


def test_chips_are_compared_by_the_order_of_the_enum(tmp_path):
    soc = "GetCurrentPlatformInfo().GetSocVersion()"
    body = f"if ({soc} < SocVersion::ASCEND910B || {soc} > SocVersion::ASCEND910E) {FAIL}"
    found = limits(tmp_path, body)
    products = "950", "A3", "910b", "910", "310p", "310b"
    accepted = [p for p in products if answer(found, "float32", p).result is Result.ACCEPTED]
    assert accepted == ["950", "A3", "910b"]


def test_damaged_code_gives_an_answer(tmp_path):
    files, rng = sharpen(), random.Random(0)
    code = files["image/sharpen/op_api/aclnn_sharpen.cpp"]
    (tmp_path / "limits.h").write_text(files["image/sharpen/op_api/limits.h"])
    results = set()
    for _ in range(150):
        at = rng.randrange(len(code))
        damaged = code[:at] + rng.choice(["", *'(){}<>;,*&[]=#"']) + code[at + rng.randrange(9) :]
        (tmp_path / "aclnn_sharpen.cpp").write_text(damaged)
        if found := HostCode(SourceFiles(tmp_path), CATALOG).limits(
            "aclnnSharpenGetWorkspaceSize", [tmp_path]
        ):
            given = {"self": TensorType("float32", (2, 3)), "radius": 1}
            results.add(found.call(CATALOG.product("910b"), given).result)
    assert results >= {Result.ACCEPTED, Result.UNKNOWN}


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", f"static int calls = 0; calls++; if (calls == 1) {FAIL}"),
        (
            "template <class T> bool Bad() { return true; }"
            "template <> bool Bad<int>() { return false; }",
            f"if (Bad<int>()) {FAIL}",
        ),
        (
            "template <class T> constexpr int most = 1; template <> constexpr int most<int> = 9;",
            f"if (most<int> == 1) {FAIL}",
        ),
        (
            "",
            "std::vector<int> v = {1, 2}; std::sort(v.begin(), v.end(), std::greater<int>());"
            f"if (v[0] == 1) {FAIL}",
        ),
        ("", f"if (x->GetViewShape().GetDimNum() - 3 < 0) {FAIL}"),
        (
            "std::vector<int> three = {1, 2, 3};",
            f"std::vector<DataType> v{{three.size(), DT_INT8}}; if (v.size() == 2) {FAIL}",
        ),
        ("", "if (false) CHECK_RET(true, 161002); else return ACLNN_SUCCESS;" + FAIL),
        ("", f"if (PromoteType(DT_HIFLOAT8, DT_INT8) != DT_FLOAT) {FAIL}"),
        ("", f"if (PromoteType(DT_COMPLEX64, DT_UINT16) != DT_UNDEFINED) {FAIL}"),
        ("", f"if (PromoteType(DT_UINT16, DT_COMPLEX64) != DT_COMPLEX64) {FAIL}"),
    ],
)
def test_what_a_compiled_check_may_accept_is_not_refused(tmp_path, before, body):
    assert answer(limits(tmp_path, body, before), "float16").result is not Result.REFUSED
