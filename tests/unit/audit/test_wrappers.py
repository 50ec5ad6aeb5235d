"""A Python function's dtypes and ranks, held to the C++ function that it wraps."""

import pytest
from helpers import edited

PAGE = """# demo.blend

## 产品支持情况

- Ascend 950PR/Ascend 950DT：支持
- Atlas A2 训练系列产品：支持

## 函数原型

```python
blend(image, mask)
```

## 参数说明

| 参数名 | 输入/输出 | 说明 |
| - | - | - |
| image | 输入 | 图像。<br>Shape仅支持2-4维。 |
| mask | 输入 | 掩码。<br>支持的数据类型为：DT_BOOL。 |

## 约束说明

- Ascend 950PR/Ascend 950DT：DT_FP16，DT_BF16
- Atlas A2 训练系列产品：DT_FP16
"""
MODULE = """from . import _core

def blend(image, mask):
    return _core.Blend(image, mask)
"""
CODE = """Tensor Blend(const Tensor& self, const Tensor& mask)
{
    static const std::unordered_set<DataType> OLD = {DT_FP16};
    static const std::unordered_set<DataType> NEW = {DT_FP16, DT_BF16};
    const auto& types = GetSupportedDataTypesByArch(OLD, NEW);
    CheckTensorDataType(self.GetStorage(), types, "Blend");
    CheckTensorDimRange(self.GetStorage(), 2, 4, "Blend");
    CheckTensorDataType(mask.GetStorage(), {DT_BOOL}, "Blend");
    return Launch(self, mask);
}
"""
WITH_SCALAR = """Tensor Blend(const Tensor& self, const Element& weight)
{
    CheckTensorDataType(self.GetStorage(), {DT_FP16}, "Blend");
}
"""
OLD_WITH_BF16 = "产品：DT_FP16\n", "产品：DT_FP16，DT_BF16\n"


@pytest.fixture
def checked(project, check):
    def run(*changes, module=MODULE, code=CODE):
        files = {"README.md": "# Demo", "demo/__init__.py": module, "src/blend.cpp": code}
        project.write(files | {"docs/blend.md": edited(PAGE, *changes)})
        return check("--select", "host")

    return run


def test_a_page_that_agrees(checked):
    result = checked()
    assert result.findings == []
    subjects = {each["subject"] for each in result.coverage["claims"] if each["against"] == "host"}
    assert subjects == {"dtypes of image", "ranks of image", "dtypes of mask"}


@pytest.mark.parametrize(
    ("change", "finding", "words"),
    [
        (OLD_WITH_BF16, "24 host-dtype", "on 910b, the page allows bfloat16 for image"),
        (("，DT_BF16", ""), "23 host-narrow", "on 950, src/blend.cpp:6 takes bfloat16 for image"),
        (("2-4", "1-4"), "18 host-rank", "rank 1 for image, but src/blend.cpp:7 refuses it"),
        (("DT_BOOL", "DT_BOOL，DT_INT8"), "19 host-dtype", "int8 for mask"),
    ],
)
def test_a_page_that_differs(checked, change, finding, words):
    result = checked(change)
    assert result.findings == [finding]
    assert words in result.messages


def test_a_single_list_holds_for_every_overload(checked):
    assert checked(code=CODE + WITH_SCALAR).findings == ["23 host-dtype"]


def test_each_overload_may_have_a_list(checked):
    second = "\n## 约束说明\n", "\n## 约束说明\n\n- Ascend 950PR/Ascend 950DT：DT_FP16\n\n或者：\n"
    assert checked(second, code=CODE + WITH_SCALAR).findings == []


def test_python_may_convert_first(checked):
    module = edited(MODULE, ("    return", "    image = cast(image)\n    return"))
    assert checked(OLD_WITH_BF16, module=module).findings == []


def test_a_check_after_a_return_is_not_read(checked):
    code = edited(
        CODE, ("    const auto&", "    if (IsWide(self)) { return self; }\n    const auto&")
    )
    assert checked(OLD_WITH_BF16, code=code).findings == []
