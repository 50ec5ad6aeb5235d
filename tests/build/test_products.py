import pytest

from sphinx_npu.cli import main
from sphinx_npu.products.catalog import Catalog, SettingError
from sphinx_npu.products.conditions import ConditionError, parse
from sphinx_npu.products.target import choose_target

PAGE = {
    "index.md": """
    # T

    {npu:only}`for950 <950>` {npu:only}`for910b <910b>` {npu:only}`for310p <310p>`
    """
}


@pytest.mark.parametrize(
    ("condition", "products"),
    [
        ("950", "950"),
        ('npu="a2，ASCEND950"', "950 910b"),
        ("ascend910_93", "A3"),
        ("ascend910", "910"),
        ("not 950, 950", "950 A3 910b 910"),
        ("950 or A3 and 910b", "950"),
        ("(950 OR A3) and not 950", "A3"),
        ("cloud and not not A3", "A3"),
        ("not (950 or typo)", ""),
        ("not (950 and typo)", "A3 910b 910"),
    ],
)
def test_conditions(condition, products):
    catalog = Catalog(groups={"cloud": ["950", "A3"]})
    candidates = ["950", "A3", "910b", "910"]
    holding = [p for p in candidates if choose_target(catalog, [p]).shows(parse(condition))]
    assert holding == products.split()


@pytest.mark.parametrize("text", ["", "950 A3", "950 and", "(950", "950)", "not", "(" * 999 + "a"])
def test_unreadable_conditions(text):
    with pytest.raises(ConditionError):
        parse(text)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"products": ["xpu2"]}, "must be a dictionary"),
        ({"products": {"xpu2": {"nmae": "X"}}}, "unknown key 'nmae'"),
        ({"products": {"xpu2": {"name": 2}}}, "must be a string"),
        ({"products": {"my chip": {}}}, "cannot be a name"),
        ({"products": {"xpu2": {"aliases": ["A2"]}}}, "already names"),
        ({"groups": {"cloud": ["951"]}}, "did you mean 950"),
        ({"groups": {"950": ["A3"]}}, "already names"),
        ({"flags": ["all"]}, "cannot be a name"),
    ],
)
def test_wrong_settings(settings, message):
    with pytest.raises(SettingError, match=message):
        Catalog(**settings)


def test_a_builtin_id_extends_that_product():
    catalog = Catalog({"910B": {"values": {"cores": 2}}, 950: {"aliases": ["A5"]}})
    assert len(catalog.products) == len(Catalog().products)
    assert catalog.product("a2").values == {"cores": 2}
    assert catalog.product("a2").soc == "ascend910b"
    assert catalog.product("a5").id == "950"


@pytest.mark.parametrize(
    ("options", "environment", "text", "named"),
    [
        ("-t 910b -D npu_target=950", "310p", "for910b", "910b"),
        ("-D npu_target=950", "310p", "for950", "950"),
        ("", "310P", "for310p", "310p"),
        ("-t A2 -t ascend910b -t draft -t v2 -t 2026", "", "for910b", "910b"),
        ("", "all", "[950] for950 [910b] for910b [310p] for310p", "all products"),
    ],
)
def test_choosing_a_product(project, monkeypatch, options, environment, text, named):
    monkeypatch.setenv("NPU_TARGET", environment)
    built = project.write(PAGE).build("-W", *options.split())
    assert (built.status, built.text()) == (0, f"T {text}")
    assert f"building for {named}" in built.stdout


@pytest.mark.parametrize(
    ("options", "environment", "message"),
    [
        ("-t 910b -t 950", "", "910b and 950"),
        ("-t 910d", "", "did you mean 910"),
        ("", "", "NPU_TARGET is empty"),
        ("", " ", "NPU_TARGET is empty"),
        ("-t Ascend910B33", "", "unknown product"),
        ("-t 910b,950", "", "unknown product"),
        ("-t npu_910b", "", "unknown product"),
        ("-t xpu3", "", "did you mean xpu2"),
        ("-t cloud", "", "is a group"),
        ("-D npu_target=draft", "", "npu_target: unknown product 'draft'"),
        ("", "nope", "NPU_TARGET: unknown product 'nope'"),
    ],
)
def test_a_wrong_choice_stops_the_build(project, monkeypatch, options, environment, message):
    monkeypatch.setenv("NPU_TARGET", environment)
    conf = 'npu_products = {"xpu2": {}}\nnpu_groups = {"cloud": "950,A3"}'
    built = project.write(PAGE, conf).build(*options.split())
    assert built.status == 2
    assert message in built.stderr
    assert "950, A3, 910b, 910, 310p, 310b, 310, x90, 9030, IPV350" in built.stderr
    assert built.files() == {}


def test_own_products_groups_and_flags(project):
    conf = """
    npu_products = {"xpu2": {"name": "XPU2"}}
    npu_groups = {"edge": ["xpu2", "310b"]}
    npu_flags = ["beta"]
    """
    project.write({"index.md": "# T\n\n{npu:only}`a <edge>` {npu:only}`b <beta>` c"}, conf)
    assert project.build("-W", "-t", "XPU2").text() == "T a c"
    built = project.build("-W", "-t", "xpu2", "-t", "beta")
    assert built.text() == "T a b c"
    assert "(xpu2)</title>" in (built.out / "index.html").read_text()
    assert project.build("-W", "-t", "950").text() == "T c"


OWN = Catalog(
    {"zeta": {"name": "Zetachip Nine", "name_zh": "泽塔九"}, "910b4": {}}, flags=["ascend310p1"]
)


@pytest.mark.parametrize(
    ("tag", "product"),
    [
        ("ascend910b1", "910b"),
        ("Ascend310P3", "310p"),
        ("ascend910_9391", "A3"),
        ("ascend910_95", "950"),
        ("Ascend950PR_9599", "950"),
        ("Ascend910ProB", "910"),
        ("Ascend910B4-1", "910b"),
        ("９１０ｂ", "910b"),
        ("Zetachip Nine", "zeta"),
        ("zetachip  nine ", "zeta"),
        ("泽塔九", "zeta"),
        ("Atlas A2", "910b"),
        ("910b4", "910b4"),
        *((tag, "all") for tag in ("ascend310p1", "training", "草稿")),
    ],
)
def test_a_tag_may_be_any_name_of_a_product(tag, product):
    assert choose_target(OWN, [tag]).label == product


@pytest.mark.parametrize("tag", ["", " ", "X9O", "91O", "3A", "A2训练", "draft", "Atlas", "html"])
def test_a_tag_without_a_product_stops_every_command(project, capfd, tag):
    source, out = str(project.write(PAGE).src), str(project.root / "out")
    built = project.build("-t", tag)
    assert (built.status, "The products are" in built.stderr, built.files()) == (2, True, {})
    assert project.build("-t", tag, "-t", "all").status == 2
    for command in (["build", source, out], ["check", source], ["select", source, "-o", out]):
        assert main([*command, "-t", tag]) == 2
    assert "for950" not in capfd.readouterr().out
    assert built.files() == {}


def test_a_declared_flag_needs_no_product(project):
    built = project.write(PAGE, 'npu_flags = ["draft"]').build("-W", "-t", "draft")
    assert (built.status, "for950" in built.text()) == (0, True)


def test_a_products_name_as_a_tag_in_each_command(project, capfd):
    project.write(PAGE, 'npu_products = {"zeta": {"name": "Zeta, Nine", "name_zh": "泽塔九"}}')
    assert project.build("-W", "-t", "泽塔九").text() == "T"
    assert project.build("-t", "").status == 2
    page = str(project.src / "index.md")
    assert main(["select", "-t", "ascend910b1", page]) == 0
    assert capfd.readouterr().out.split() == ["#", "T", "for910b"]
    assert main(["diff", "-t", "Zeta, Nine", "-t", "Ascend310P3", page]) == 0
    assert "+++ 310p/index.md" in capfd.readouterr().out
    assert main(["select", "-t", "", page]) == 2


NEXT_CHIP = """# P

## 产品支持情况

<!-- npu="970" id1 -->
- <term>Ascend 970PR/Ascend 970DT</term>：支持
<!-- end id1 -->
"""


def test_the_next_chip_is_declared_by_the_lines_of_the_message(project, check):
    line = 'npu_products = {"970": {"name": "Ascend 970PR/Ascend 970DT"}}'
    refused = project.write({"index.md": NEXT_CHIP}).build("-t", "970")
    assert (refused.status, line in refused.stderr, "did you mean" in refused.stderr) == (
        2,
        True,
        False,
    )
    assert line in check().messages
    built = project.write({}, line).build("-W", "-t", "970")
    assert (built.status, "Ascend 970PR" in built.text()) == (0, True)


@pytest.mark.parametrize(
    "settings",
    [
        {"flags": ["960"]},
        {"products": {"next": {"soc": "ascend960"}}},
        {"groups": {"960": ["950"]}},
    ],
)
def test_a_project_keeps_its_own_meaning_of_a_late_id(settings):
    assert "960" not in [product.id for product in Catalog(**settings).products]
    assert Catalog({"960": {"values": {"cores": 1}}}).product_called("Ascend960DT").values == {
        "cores": 1
    }


def test_a_retired_product_is_built_by_nobody_and_its_text_is_seen_by_nobody(project):
    page = """
        # T

        ## 产品支持情况

        - Atlas 200I/500 A2 推理产品：不支持
        - Atlas A3 训练系列产品：支持

        {npu:only}`Retiredword <310b>` {npu:only}`Shared. <310b,910b>` {npu:only}`Rest. <not 310b>`
        {npu:op}`aclnnGlu(self: float16[2,4], dim=1) -> float16[2,2]`
    """
    project.write({"index.md": page}, 'npu_products = {"310B": None}\nnpu_groups = {"g": ["310b"]}')
    for tag in ("910b", "all"):
        built = project.build("-W", "-t", tag, out=tag)
        assert built.status == 0, built.stderr
        assert all(word in built.text() for word in ("Shared.", "Rest."))
        assert built.holding("Retiredword") == []
        assert "npu-unsupported" not in built.html()
    refused = project.build("-t", "310b")
    assert refused.status != 0
    assert "310b is retired in npu_products" in refused.stderr
