"""Pages of C, C++ and Python APIs, held to headers and modules."""

import random
import re

import pytest
from helpers import contents, edited
from samples import repository

from sphinx_npu.cli import main

C_HEADER = """
#ifndef DEMO_H
#define DEMO_H
#ifdef __cplusplus
extern "C" {
#endif
#define DEMO_NAME_LEN 16U
typedef int demoError;
typedef void *demoStream;
typedef void *demoEvent;
static const int DEMO_ERROR_BUSY = 507001;

typedef enum demoCopyKind {
    DEMO_COPY_IN,
    DEMO_COPY_OUT = 1U << 2,
    DEMO_COPY_OLD = 4,  // DEPRECATED: use DEMO_COPY_OUT
    DEMO_COPY_BOTH,
    DEMO_COPY_MAX
} demoCopyKind;

typedef struct tagDemoInfo {
    char name[DEMO_NAME_LEN];
    size_t size, offset;
    void (*release)(void *data);
    uint32_t reserved[4];
} demoInfo;

/** Copies. */
DEMO_DEPRECATED_MESSAGE("soon")
DEMO_API demoError demoCopy(void *dst, const void *src, size_t count,
                            demoCopyKind kind, demoStream stream);
DEMO_API demoError demoWait(demoEvent, int32_t);
#ifdef __cplusplus
}
#endif
#endif
"""
C_PAGE = """# Memory

## demoCopy

```c
demoError demoCopy(void* dst, void const* src, const size_t count,
    demoCopyKind kind, demoStream stream)
```

### 参数说明

| 参数名 | 输入/输出 | 说明 |
| --- | --- | --- |
| dst | 输出 | 目的地址。 |
| src | 输入 | 源地址。 |
| count | 输入 | 长度。 |
| kind | 输入 | 取值为DEMO\\_COPY\\_BOTH。 |
| stream | 输入 | 流。 |

### 返回值说明

返回0表示成功。

### 调用示例

```c
demoCopy(a, b, 4);
```

## demoWait

```c
int demoWait(demoEvent event, int timeout)
```

## demoCopyKind

```c
typedef enum {
    DEMO_COPY_IN = 0,
    DEMO_COPY_OUT = 0x4,  // 传出，含逗号
    DEMO_COPY_BOTH,
} demoCopyKind;
```

## demoInfo

```c
typedef struct {
    char name[16];
    size_t size;
    size_t offset;
    void (*release)(void *);
} demoInfo;
```

| 成员名称 | 说明 |
| --- | --- |
| name | 名称。 |
| size | 大小。 |
| offset | 偏移。 |

## 返回码

```c
static const int DEMO_ERROR_BUSY = 507001;
typedef void* demoStream;
```
"""
C = {"include/demo.h": C_HEADER, "docs/api/memory.md": C_PAGE}

CPP_HEADER = """
namespace link {
class Base { public: virtual void Close() noexcept; };
class LINK_EXPORT Engine : public Base {
 public:
  explicit Engine(uint32_t id) : id_(id) {}
  Status Connect(const std::string &peer, int32_t timeout = kWait);
  Status Connect(const std::vector<std::string> &peers);
  template <typename T, bool isFast = false>
  __aicore__ inline T Read(__gm__ T *address, uint64_t mask[]) const { return *address; }
  bool operator==(const Engine &other) const;
 private:
  void Hidden(int a);
};
class Cache { public: Status Connect(int port); void Flush(bool all); };
constexpr int32_t kWait = 1000;
}
"""
CPP_PAGE = """# Engine接口

## 构造函数

**函数原型**

```cpp
Engine(uint32_t id)
```

## Connect

**函数原型**

```cpp
Status Connect(const string& peer, int32_t timeout = 1000)
Status Connect(const std::vector<std::string> &peers)
```

**参数说明**

| 参数名称 | 输入/输出 | 描述 |
| --- | --- | --- |
| peer、peers | 输入 | 对端。 |
| timeout | 输入 | 超时，默认值为1000。 |

## Read

**函数原型**

```
template <typename T, bool isFast = false>
__aicore__ inline T Read(__gm__ T* address, uint64_t* mask) const
void Close()
bool operator==(const Engine& other) const
```
"""
CPP = {"include/link/engine.h": CPP_HEADER, "docs/engine.md": CPP_PAGE}

MODULE = """
raise SystemExit("never imported")
from typing import List, Optional, Union

Scalar = Union[int, float]
class Tensor:
    def scale(self, factor: float = 1.0) -> "Tensor": ...
class DataType(enum.Enum):
    DT_FP16 = 1
    DT_FP8E4M3 = 2

@wrapper
def scale(input: Tensor, factor: Scalar, dims: List[int] = None, *, exact: bool = False) -> Tensor:
    ...
def configure(*, max_tile_size: int = 8): ...
"""
PYTHON_PAGE = """# demo.scale

## 函数原型

```python
scale(input: Tensor, factor: int | float, dims: Optional[list[int]] = None,
      *, exact = False) -> 'Tensor'
```

## 参数说明

| 参数名 | 输入/输出 | 说明 |
| --- | --- | --- |
| input | 输入 | 支持DT_FP16、DT_FP8E4M3。 |
| factor | 输入 | 系数。 |
| dims | 输入 | 维度。 |
| `exact` | 输入 | 是否精确，默认为False。 |

## 返回值说明

返回Tensor类型。

# demo.Tensor.scale

## Prototype

```python
def scale(self, factor: float = 1) -> Tensor
```

# DataType

| 枚举值 | 含义 |
| --- | --- |
| DT_FP16 | 半精度。 |
| DT_FP8E4M3 | 八位。 |

# demo.configure

## 函数原型

```python
demo.configure(*, max_tile_size: int = 8)
```

## 参数说明

- max_tile_size：例如max_tile_size = 4。
"""
PYTHON = {
    "python/demo/__init__.py": "from .ops import *\n",
    "python/demo/ops/__init__.py": "from ._math import *\n",
    "python/demo/ops/_math.py": MODULE,
    "python/other/__init__.py": "def scale(x, y): ...\n",
    "docs/api/python/scale.md": PYTHON_PAGE,
}


@pytest.fixture
def checked(project, check):
    def run(files, *changes, options=()):
        [page] = [name for name in files if name.endswith(".md")]
        project.write({"README.md": "# Demo", **files, page: edited(files[page], *changes)})
        return check("--select", "signature", *options)

    return run


def verdicts(result):
    claims = result.coverage["claims"]
    return [f"{c['subject']}: {c['reason'] or c['against']}" for c in claims]


def test_a_true_page_of_c_is_matched(checked):
    result = checked(C)
    assert result.found == []
    assert verdicts(result) == [
        "prototype of demoCopy: header",
        "parameters of demoCopy: page",
        "prototype of demoWait: header",
        "definition of demoCopyKind: header",
        "definition of demoInfo: header",
        "members of demoInfo: page",
        "definition of DEMO_ERROR_BUSY: header",
        "definition of demoStream: header",
    ]


@pytest.mark.parametrize(("files", "count"), [(CPP, 6), (PYTHON, 4)])
def test_true_pages_of_cpp_and_python_are_matched(checked, files, count):
    result = checked(files)
    assert result.found == []
    own = [each for each in verdicts(result) if each.startswith(("prototype", "definition"))]
    assert [each.rpartition(": ")[2] for each in own] == ["header"] * count


@pytest.mark.parametrize(
    ("files", "old", "new", "code", "words"),
    [
        (C, "demoError demoCopy", "void demoCopy", "header", "the result void here, but demoError"),
        (C, "void const* src", "void* src", "header", "`const void *src` in include/demo.h:29"),
        (C, "demoStream stream)", "demoEvent stream)", "header", "`demoStream stream`"),
        (C, ", int timeout)", ")", "header", "no int32_t here"),
        (C, "int timeout", "int timeout, int more", "header", "no such parameter"),
        (C, "event, int timeout", "event int timeout", "syntax", "cannot read the parameter"),
        (C, "event, int timeout", "event，int timeout", "syntax", "full-width comma"),
        (C, "int timeout)", "int timeout", "syntax", "')' is missing"),
        (C, "| count |", "| size |", "table", "has size, but demoCopy on line 6 has count"),
        (C, "| stream | 输入 | 流。 |\n", "", "table", "no row for stream"),
        (C, "| 流。 |", "| 流。 |\n| flag | 输入 | 多余。 |", "table", "has flag, but"),
        (C, "返回0表示成功。", "无", "prose", "no result, but demoCopy on line 6 returns"),
        (C, "COPY\\_BOTH", "COPY\\_BOHT", "name", "did you mean DEMO_COPY_BOTH?"),
        (C, "## demoCopy\n", "## demoMove\n", "heading", "title names demoMove"),
        (C, "0x4", "2", "header", "`DEMO_COPY_OUT = 2` here, but `DEMO_COPY_OUT = 4`"),
        (C, "    DEMO_COPY_IN = 0,\n", "", "header", "no DEMO_COPY_IN here"),
        (C, "DEMO_COPY_IN =", "DEMO_COPY_INN =", "header", "did you mean DEMO_COPY_IN?"),
        (C, "name[16]", "name[32]", "header", "`char name[DEMO_NAME_LEN]`"),
        (C, "    size_t offset;\n", "    int offset;\n", "header", "`int offset` here"),
        (C, "| offset |", "| shift |", "table", "has shift, but demoInfo"),
        (C, "= 507001", "= 507002", "header", "the value 507002 here, but 507001"),
        (C, "void* demoStream", "int demoStream", "header", "the type int here"),
        (CPP, "timeout = 1000", "timeout = 500", "header table", "`int32_t timeout = kWait`"),
        (CPP, "timeout = 1000", "timeout", "header", "`int32_t timeout = kWait`"),
        (CPP, "const string& peer", "string& peer", "header", "`const std::string &peer`"),
        (CPP, "isFast = false", "isFast = true", "header", "`bool isFast = false`"),
        (CPP, "void Close()", "void Close(bool now)", "header", "no such parameter"),
        (CPP, "Engine(uint32_t id)", "Engine(uint64_t id)", "header", "`uint32_t id`"),
        (CPP, "默认值为1000", "默认值为10", "table", "10 as the default of timeout"),
        (PYTHON, "int | float", "int | str", "header", "`factor: Scalar` in python/demo/ops"),
        (PYTHON, "exact = False", "exact = True", "header table", "`exact: bool = False`"),
        (PYTHON, "*, exact", "exact", "header", "after `*`"),
        (PYTHON, "float = 1)", "float = 1, out=None)", "header", "no such parameter"),
        (PYTHON, "-> Tensor", "-> int", "header", "the result int here"),
        (PYTHON, "、DT_FP8E4M3。", "、DT_FP8E4M。", "name", "did you mean DT_FP8E4M3?"),
        (PYTHON, "返回Tensor类型", "返回DataType类型", "prose", "the result as DataType"),
        (PYTHON, "| DT_FP16 |", "| DT_FP32 |", "header", "`DT_FP32` here, but no such member"),
        (PYTHON, "例如max_tile_size", "例如MaxTileSize", "prose", "did you mean max_tile_size?"),
        (PYTHON, "demo.configure(", "demo.configur(", "header", "has configure"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else value[:16],
)
def test_a_planted_mistake_is_found(checked, files, old, new, code, words):
    result = checked(files, (old, new))
    assert {place.split()[1] for place in result.places} == {
        f"signature-{each}" for each in code.split()
    }
    assert words in result.messages


def test_order(checked):
    result = checked(C, ("void* dst, void const* src", "void const* src, void* dst"))
    assert result.places == ["6 signature-header", "14 signature-rows"]
    assert "the order src, dst here, but dst, src" in result.messages


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        # Cache has a Flush, but the page is of Engine.
        ([("void Close()", "void Flush(int level)")], "the page does not tell its class"),
        ([("void Close()", "void Engine::Flush(int level)")], "no header declares it"),
        ([("void Close()", "void Hidden(long b)")], "no header declares it"),
        ([("void Close()", "int Connect(A a, B b, C c, D d)")], "no overload in the source"),
    ],
)
def test_when_unsure_it_is_unchecked(checked, changes, reason):
    result = checked(CPP, *changes)
    assert result.found == []
    assert reason in "\n".join(verdicts(result))


def test_the_class_and_the_header_that_the_page_names_decide(checked):
    page = "# Cache\n\n## Connect\n\n### 函数原型\n\n```cpp\nStatus Connect(int port)\n```\n"
    files = {"include/link/engine.h": CPP_HEADER, "docs/engine.md": page}
    assert checked(files).found == []
    assert "`int port`" in checked(files, ("int port", "long port")).messages
    headers = {
        f"include/v{n}/run.h": f"int run({kind} size);" for n, kind in enumerate(["int", "long"])
    }
    files = {**headers, "docs/engine.md": "# run\n\n## Prototype\n\n```c\nint run(int size)\n```\n"}
    assert checked(files).found == []
    assert checked(files, ("# run", "# run\n\nInclude `v0/run.h`.")).found == []
    assert "v1/run.h:1" in checked(files, ("# run", "# run\n\nInclude `v1/run.h`.")).messages


def test_a_free_function_is_not_taken_for_a_method_of_its_name(checked):
    header = "namespace a { int Size(int unit); class Pool { public: long Size(); }; }"
    page = "# Size\n\n## Prototype\n\n```cpp\nlong Size()\n```\n"
    files = {"include/a.h": header, "docs/size.md": page}
    assert verdicts(checked(files)) == ["prototype of Size: header"]
    assert checked(files, ("long", "short")).found == []


def test_an_enum_of_python_bindings(checked):
    bindings = 'py::enum_<Mode>(m, "Mode", R"doc(a; b)doc").value("FAST", A).value("SLOW", B);'
    page = "# Mode\n\n## 原型定义\n\n```py\nclass Mode(Enum):\n  FAST = ...\n  SLOW = ...\n```"
    files = {"python/bindings.cpp": bindings, "docs/mode.md": page}
    assert verdicts(checked(files)) == ["definition of Mode: header"]
    assert "no SLOW here" in checked(files, ("  SLOW = ...\n", "")).messages


def test_without_source_a_page_is_held_to_itself(checked):
    result = checked({"docs/api/memory.md": C_PAGE}, ("| count |", "| size |"))
    assert result.findings == ["16 signature-table"]
    assert verdicts(result)[0] == "prototype of demoCopy: no header declares it"


def test_a_changed_header_is_seen_at_once(project, checked, check):
    assert checked(C).found == []
    project.write({"include/demo.h": edited(C_HEADER, ("size_t count", "int count"))})
    assert check("--select", "signature").findings == ["6 signature-header"]


def test_a_product_hears_only_of_its_own_prototypes(checked):
    hidden = '<!-- npu="950" -->\n## demoWait\n```c\nint demoWait(demoEvent e)\n```\n<!-- end -->'
    change = "## demoCopyKind\n", f"{hidden}\n\n## demoCopyKind\n"
    assert "no int32_t" in checked(C, change, options=["-t", "950"]).messages
    result = checked(C, change, options=["-t", "A3"])
    assert result.found == []
    assert verdicts(result).count("prototype of demoWait: header") == 1


@pytest.mark.parametrize("saved", [lambda t: "\ufeff" + t.replace("\n", "\r\n"), str])
def test_fixing_from_the_source(project, check, capfd, saved):
    wrong = edited(
        C_PAGE,
        ("demoError demoCopy(void* dst", "void demoCopy(char* dst"),
        ("size_t count", "size_t cnt"),
        ("0x4", "2"),
        ("int timeout", "int timeout, int more"),
    )
    project.write({"README.md": "# D", **C, "docs/api/memory.md": saved(wrong).encode()})
    before, command = contents(project.src), ["check", str(project.src), "--select", "signature"]
    main([*command, "--fix"])
    assert "4 fixable with --fix --from-source" in capfd.readouterr().out
    main([*command, "--diff", "--from-source"])
    assert "+demoError demoCopy(void *dst" in capfd.readouterr().out
    assert contents(project.src) == before
    assert check("--select", "signature", "--fix", "--from-source").findings == [
        "33 signature-header"
    ]
    right = edited(
        wrong,
        ("void demoCopy(char* dst", "demoError demoCopy(void *dst"),
        ("const size_t cnt", "size_t count"),
        ("OUT = 2", "OUT = 1U << 2"),
    )
    assert contents(project.src)["docs/api/memory.md"] == saved(right).encode()
    assert main([*command, "--from-source"]) == 2


def test_fixing_leaves_overloads_and_names_that_the_table_shares(project, checked):
    options = "--fix", "--from-source"
    assert checked(CPP, ("int32_t timeout", "int64_t timeout"), options=options).found
    (project.src / "docs/engine.md").unlink()
    renamed = ("size_t count", "size_t size"), ("| count |", "| size |")
    assert checked(C, *renamed, options=options).findings == ["6 signature-header"]


def test_fixing_an_aclnn_prototype(project, check):
    project.write(repository(("const aclTensor *self,", "const aclScalar *self,")))
    assert "signature-header" in str(check().findings)
    assert check("--fix", "--from-source").found == []


def test_damaged_code_never_raises(project, check):
    chance, pages = random.Random(18), {}
    for number in range(150):
        tokens = re.findall(r"\w+|.", chance.choice([C_HEADER, CPP_HEADER, MODULE]), re.DOTALL)
        for _ in range(chance.randrange(30)):
            tokens[chance.randrange(len(tokens))] = chance.choice([*tokens, "operator", "(" * 99])
        code = "".join(tokens)
        pages[f"api/{number}.md"] = f"# f\n\n## 函数原型\n\n```\n{code}\n```\n".encode()
        pages[f"include/{number % 9}.h"] = pages[f"m{number % 9}.py"] = code.encode()
    project.write({"README.md": "# D", **pages})
    assert (
        len({claim["path"] for claim in check("--select", "signature").coverage["claims"]}) == 150
    )
