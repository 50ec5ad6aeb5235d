"""Generate a tree that is shaped like Ascend's API docs: `python tools/sample_tree.py OUT PAGES`.

Chinese pages of about 4 KB with markers, tables, code and links, under a README that lists them.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from sphinx_npu.products.catalog import Catalog

PRODUCTS = {p.id: p.title("zh_CN") for p in Catalog().products if p.id != "IPV350"}
_FOLDER_SIZE = 12
_SUBJECTS = "源操作数 目的操作数 掩码 步长 迭代次数 临时缓冲区 起始地址 分块大小 标量 队列".split()  # noqa: SIM905
_PREDICATES = [
    "需要按{n}字节对齐",
    "的取值范围是1到{n}",
    "在同一个核内可以复用{n}次",
    "不能与`{word}`重叠",
    "由调用方通过`{word}`给出",
    "为空时按**默认值**{n}处理",
]
_STEMS = "Load Store Gather Reduce Cast Fill Shift Merge Sort Pad Scale Mask Copy Wait".split()  # noqa: SIM905
_DTYPES = ["half", "float", "int8_t", "int16_t", "int32_t", "uint8_t", "bfloat16_t"]


def write_tree(folder: Path, count: int, seed: int = 0) -> None:
    rng = random.Random(seed)
    names = [f"{rng.choice(_STEMS)}{rng.choice(_STEMS)}{number}" for number in range(count)]
    menu = ["# 接口参考", ""]
    for number, name in enumerate(names):
        path = folder / _address(names, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(_Page(rng, names, number).lines()), "utf-8")
        depth = sum(number % _FOLDER_SIZE**power > 0 for power in (1, 2, 3))
        item = f"{'  ' * depth}- [{name}]({_address(names, number)})"
        if depth == 3 and rng.random() < 0.1:
            item = f'<!-- npu="950" id{number} -->\n{item}\n<!-- end id{number} -->'
        menu.append(item)
    (folder / "README.md").write_text("\n".join([*menu, ""]), "utf-8")


def _address(names: list[str], number: int) -> str:
    part, chapter = number // _FOLDER_SIZE**2, number // _FOLDER_SIZE
    return f"part{part}/chapter{chapter}/{names[number]}.md"


class _Page:
    def __init__(self, rng: random.Random, names: list[str], number: int) -> None:
        self.rng, self.names, self.name = rng, names, names[number]
        self.markers = 0

    def lines(self) -> Iterator[str]:
        rng = self.rng
        yield from (f'# {self.name}<a name="{self.name}-top"></a>', "")
        is_marked = rng.random() < 0.7
        if is_marked:
            yield from ("## 产品支持情况", "")
            for product, title in PRODUCTS.items():
                yield self._marked(f"- {title}：{rng.choice(['支持', '支持', '不支持'])}", product)
        yield from ("", "## 功能说明", "", self._prose(3), "")
        if rng.random() < 0.1:
            yield from ("$$", rf"y_i = \frac{{x_i}}{{{rng.randrange(99)} + e^{{-x_i}}}}", "$$", "")
        yield from ("## 函数原型", "", *self._code(rng.randint(1, 3)), "## 参数说明", "")
        for _ in range(rng.randint(1, 2)):
            yield from self._table(is_html=rng.random() < 0.2)
        yield from ("## 约束说明", "")
        # In asc-devkit, two products differ in about one page of eight, beyond its support list.
        differs = is_marked and rng.random() < 0.4
        for _ in range(rng.randint(2, 5)):
            item = f"- {self._prose(1)}"
            products = ",".join(rng.sample(sorted(PRODUCTS), rng.randint(1, 3)))
            yield self._marked(item, products) if differs and rng.random() < 0.4 else item
        other = rng.randrange(len(self.names))
        yield f"- 另见[{self.names[other]}](../../{_address(self.names, other)}#参数说明)。"
        yield from ("", "## 调用示例", "", *self._code(rng.randint(3, 14)))

    def _marked(self, text: str, products: str) -> str:
        self.markers += 1
        return f'<!-- npu="{products}" id{self.markers} -->\n{text}\n<!-- end id{self.markers} -->'

    def _word(self) -> str:
        return self.rng.choice(_STEMS).lower() + self.rng.choice(_STEMS)

    def _prose(self, sentences: int) -> str:
        rng = self.rng
        return "".join(
            f"{rng.choice(_SUBJECTS)}{rng.choice(_PREDICATES)}。".format(
                n=rng.randrange(2, 512), word=self._word()
            )
            for _ in range(sentences)
        )

    def _code(self, count: int) -> Iterator[str]:
        yield "```cpp"
        for _ in range(count):
            dtype, size = self.rng.choice(_DTYPES), self.rng.randrange(1024)
            yield f"Tensor<{dtype}> {self._word()} = {self.name}({self._word()}, {size});"
        yield from ("```", "")

    def _table(self, is_html: bool) -> Iterator[str]:
        rows = [("参数名", "输入/输出", "描述")]
        for _ in range(self.rng.randint(2, 6)):
            rows.append((self._word(), self.rng.choice(["输入", "输出"]), self._prose(2)))
        if is_html:
            yield "<table>"
            yield from (f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
            yield "</table>"
        else:
            rows.insert(1, ("---", "---", "---"))
            yield from (f"| {' | '.join(row)} |" for row in rows)
        yield ""


if __name__ == "__main__":
    write_tree(Path(sys.argv[1]), int(sys.argv[2]))
