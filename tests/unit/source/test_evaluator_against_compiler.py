"""The evaluator gives what g++ gives, or no answer, on seeded random programs."""

import os
import shutil
import subprocess
from random import Random

import pytest

from sphinx_npu.products.catalog import Catalog
from sphinx_npu.source.files import SourceFiles
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.repository import HostCode

CATALOG = Catalog()
TYPES = ["int", "int64_t", "uint32_t", "size_t", "uint8_t", "short", "unsigned int", "auto"]
LITERALS = ["0", "1", "2", "7", "300", "1u", "5U", "3ul", "2L", "0xFFFFFFFF"]
HEADERS = "algorithm cstdint cstdio map set vector"


class Program:
    """Writes the body of a function. No signed number grows enough to overflow."""

    def __init__(self, seed):
        self.random, self.names = Random(seed), []

    def number(self, depth=2):
        pick = self.random.choice
        if not depth:
            return pick([*LITERALS, *self.names * 3])
        a, b = self.number(depth - 1), self.number(depth - 1)
        return pick(
            [
                f"({a} - {b})",
                f"({a} + {b})",
                f"({a} {pick('/%')} {pick(LITERALS[1:])})",
                f"({a} {pick('&|^')} {b})",
                f"({a} >> 1)",
                f"({pick('-~')}({a}))",
                f"({a} > {b} ? {a} : {b})",
                f"static_cast<{pick(TYPES[:-1])}>({a})",
            ]
        )

    def statement(self, name):
        pick, a, b, c = self.random.choice, self.number(), self.number(1), self.number(0)
        small = ", ".join(str(self.random.randrange(9)) for _ in range(4))
        return pick(
            [
                *[f"{pick(TYPES)} {name} = {a};"] * 4,
                f"{pick(TYPES)} {name} = {b}; {name} {pick('-+')}= {c};",
                f"float f{name} = {pick(['0.1', '16777217', '0.5'])};"
                f" int {name} = f{name} == {pick(['0.1', '0.1f', '16777216.0', '0.5'])};",
                f"int {name} = 1; auto g{name} = [{pick(['=', '&', name, '&' + name])}]()"
                f" {{ return {name}; }}; {name} = 5; {name} += g{name}();",
                f"std::set<int> s{name} = {{{small}}};"
                f" auto {name} = *s{name}.begin() + s{name}.size();",
                f"std::vector<int> v{name} = {{{small}}};"
                f" std::{pick(['sort', 'reverse'])}(v{name}.begin(), v{name}.end());"
                f" int {name} = v{name}[0];",
                f"std::map<int, int> m{name} = {{{{3, 1}}, {{2, 4}}, {{3, 6}}}};"
                f" int {name} = m{name}.begin()->second + m{name}.at(3);",
            ]
        )

    def body(self):
        lines = []
        for name in "abc":
            lines.append(self.statement(name))
            self.names.append(name)
        test = f"{self.number()} {self.random.choice(['>', '>=', '==', '<='])} {self.number(1)}"
        return "\n".join([*lines, f"if ({test}) {{ return 161002; }}", "return 0;"])


def test_random_programs(tmp_path):
    if not (compiler := shutil.which("g++")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("g++ is not on the PATH")
    names = [f"aclnnF{seed}GetWorkspaceSize" for seed in range(400)]
    functions = [f"aclnnStatus {n}() {{\n{Program(n).body()}\n}}\n" for n in names]
    calls = "".join(f'printf("%d ", {name}());' for name in names)
    includes = "".join(f"#include <{name}>\n" for name in HEADERS.split())
    program = f"{includes}using aclnnStatus = int;\n{''.join(functions)}int main() {{ {calls} }}"
    binary = tmp_path / "program"
    command = [compiler, "-w", "-fwrapv", "-xc++", "-", "-o", binary]
    subprocess.run(command, input=program, text=True, check=True)
    expected = map(int, subprocess.check_output([binary]).split())

    answered = 0
    for name, function, code in zip(names, functions, expected, strict=True):
        (tmp_path / "aclnn_f.cpp").write_text(function)
        found = HostCode(SourceFiles(tmp_path), CATALOG).limits(name, [tmp_path])
        result = found.call(CATALOG.product("910b"), {}).result
        assert result in {Result.UNKNOWN, Result.REFUSED if code else Result.ACCEPTED}, function
        answered += result is not Result.UNKNOWN
    assert answered > 300
