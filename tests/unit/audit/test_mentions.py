"""Paths and the flags of scripts against the repository's files."""

import pytest
from helpers import commit

FILES = {
    "README.md": "# T\n\n- [P](page.md)\n",
    "build.sh": 'OPTIONS=("lib_path=" "pkg")\n# --lib_path=DIR, -examples\nsource tools/more.sh',
    "tools/more.sh": "case $1 in --clean) ;; esac",
    "tools/strict.sh": 'case $1 in --a1|--a2|--a3) ;; *) echo "Unknown option" ;; esac',
    "tools/lint/run.py": 'parser.add_argument("--verbose")\nparser.parse_args()',
    "tools/lint/open.py": "parser.parse_args()\nfor name in names: parser.add_argument(name)",
    "tests/build_ut.sh": "",
    "include/demo/stream.h": "",
}


@pytest.fixture
def messages(project, check):
    def run(text):
        project.write(FILES | {"page.md": f"# P\n\n{text}\n"})
        return [each["message"] for each in check("--select", "mention").found]

    return run


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("见tests/build.sh中的配置，例如路径。", "tests/build.sh; did you mean tests/build_ut.sh?"),
        ("`tools/run.py`", "tools/run.py; did you mean tools/lint/run.py?"),
        ("`tools/lint/gone.py`", "tools/lint/gone.py"),
        ("| File |\n| - |\n| tools/gone.py |", "tools/gone.py"),
        ("```sh\ncd tools/linter\n```", "tools/linter; did you mean tools/lint?"),
        ("See `tools/linter/`.", "tools/linter; did you mean tools/lint?"),
        ("See `include/stream.h`.", "include/stream.h; did you mean include/demo/stream.h?"),
        ("```sh\nbash built.sh\n```", "built.sh; did you mean build.sh?"),
        (
            '```c\n#include "demo/streams.h"\n```',
            "demo/streams.h; did you mean include/demo/stream.h?",
        ),
    ],
)
def test_a_wrong_path(messages, text, ending):
    assert messages(text) == [f"the repository has no {ending}"]


@pytest.mark.parametrize(
    "text",
    [
        "`tests/build_ut.sh` and tests/build\\_ut.sh",
        "`lint/run.py`",
        "`tools/lint/` and `tools/lint/output/`",
        "Create `tools/linter/`.",
        "`other/run.py`",
        "`cd tools/lint`, `cd other/lint`, `cd tools/build`",
        "`mkdir tools/linter && cd tools/linter`",
        "`tools/gone.py`",
        "`tests/build.sh:3: syntax error`",
        "`tests/run.py`",
        "`${HOME}/tests/build.sh`, https://example.org/tests/build.sh",
        "`tools/lint/xxx.py`, `tools/lint/my_rule.py`, `tools/build/run.py`",
        "Create `tests/build_st.sh`.\n\nThen run `tests/build_st.sh`.",
        "[tests/build.sh](tests/build.sh)",
        '```c\n#include "demo/other.h"\n```',
    ],
)
def test_a_path_that_may_be_right(messages, text):
    assert messages(text) == []


@pytest.mark.parametrize(
    ("clone", "count"),
    [("{0}.git\n# Then:", 1), ("{0}.git\ncd {0}", 0), ("{0} && cd {0}", 0), ("other.git", 0)],
)
def test_a_script_after_a_clone(project, messages, clone, count):
    name = project.src.name
    text = f"```sh\ngit clone https://a.test/b/{clone.format(name)}\nbash build.sh\n```"
    assert messages(text) == [f"build.sh is in the clone, so first enter {name}"] * count


def test_a_path_that_git_ignores(project, messages):
    project.write({".gitignore": "local.*"})
    commit(project.src)
    assert messages("`tools/lint/local.py`") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "`bash build.sh --lib-path=x`",
            "build.sh has no flag --lib-path; did you mean --lib_path?",
        ),
        ("`./build.sh --examples`", "build.sh has no flag --examples; did you mean -examples?"),
        (
            "```sh\ncd tools\nsh strict.sh --a1 \\\n  --zip\n```",
            "tools/strict.sh has no flag --zip",
        ),
        ("`./build.sh -exmples`", "build.sh has no flag -exmples; did you mean -examples?"),
        ("`python3 run.py --list`", "tools/lint/run.py has no flag --list"),
        (
            "`bash tools/strict.sh --a1`\n\n- `--a1`\n- `--a2`\n- `--a3`\n- `--zip`",
            "tools/strict.sh has no flag --zip",
        ),
    ],
)
def test_a_wrong_flag(messages, text, message):
    assert messages(text) == [message]


@pytest.mark.parametrize(
    "text",
    [
        "`bash build.sh --pkg --clean --lib_path=x`",
        "`bash build.sh --anything`",
        "`bash tools/strict.sh -xzvfa`",
        "`python tools/lint/run.py --verb --help`",
        "`python tools/lint/open.py --list`",
        '`bash tools/strict.sh --a1 "x --zip" && tar --zip`',
        "```sh\ncd elsewhere\nbash build.sh --lib-path=x\n```",
        "`bash tools/strict.sh --a1`\n\n## The binary\n\n- `--a1`\n- `--a2`\n- `--a3`\n- `--zip`",
    ],
)
def test_a_flag_that_may_be_right(messages, text):
    assert messages(text) == []


def test_a_build_reports_what_its_product_sees(project):
    page = '# P\n\nText.\n\n<!-- npu="950" id1 -->\n`tests/build.sh`\n<!-- end id1 -->\n'
    project.write(FILES | {"page.md": page})
    assert project.build("-t", "950", out="new").findings == ["page.md:6 mention-path"]
    assert project.build("-t", "910b", out="old").findings == []


SAMPLES = {f"samples/{name}.cpp": "" for name in ("copy", "fill", "scale", "sum")}


def drawing(*entries, top="samples/"):
    return "\n".join(["```text", top, *(f"├── {entry}" for entry in entries), "```"])


THREE = "copy.cpp", "fill.cpp", "scale.cpp"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (drawing(*THREE, "sum.cpp"), ""),
        (drawing(*THREE, "sum.cpp", "sort.cpp  # Sorts."), "has no samples/sort.cpp"),
        (drawing(*THREE, "sum.cpp", *"abc"), "has no samples/a"),
        (drawing(*THREE), "the drawing lacks samples/sum.cpp"),
        (drawing(*THREE, "..."), ""),
        (drawing(*THREE, "sum.cpp/h"), ""),
        (drawing(*THREE, "sum.cpp", f"{'a' * 300}/b"), ""),
        (drawing(*THREE) + "\n\nSee also sum.cpp.", ""),
        (drawing(*THREE, "sum.cpp", "version.h  # Generated."), ""),
        (drawing(*THREE, "sum.cpp", "output/"), ""),
        (drawing(*THREE, "sort.cpp", top="${name}"), ""),
        (drawing("copy.cpp", "a.cpp", "b.cpp", "c.cpp"), ""),
    ],
)
def test_a_drawing_of_a_folder(project, check, text, message):
    project.write(FILES | SAMPLES | {"page.md": f"# P\n\n{text}\n"})
    result = check("--select", "mention,list")
    assert len(result.found) == bool(message)
    assert message in result.messages


def test_a_drawing_need_not_show_a_built_site(project, check):
    folders = {f"samples/{name}/a.cpp": "" for name in ("copy", "fill", "scale", "site")}
    project.write(FILES | folders | {"page.md": f"# P\n\n{drawing('copy', 'fill', 'scale')}\n"})
    assert "lacks samples/site" in check("--select", "list").messages
    project.write({"samples/site/.npu-site.json": "{}"})
    assert check("--select", "list").found == []


def test_a_nested_drawing_is_one_finding(project, check):
    inner = [f"│   ├── {name}" for name in (*THREE, "sort.cpp")]
    text = "\n".join(["# P\n\n```text\n.\n├── samples", *inner, "└── build.sh\n```"])
    project.write(FILES | SAMPLES | {"page.md": text})
    result = check("--select", "mention,list")
    assert len(result.found) == 1
    assert sorted(result.places) == ["9 list-missing", "9 mention-path"]


@pytest.mark.parametrize(("listed", "lacking"), [(6, ""), (5, "--ff"), (4, "--ee, --ff"), (3, "")])
def test_a_list_of_nearly_all_flags(project, check, listed, lacking):
    flags = [f"--{letter * 2}" for letter in "abcdef"]
    script = "".join(f'echo "  {flag}  Does it."\n' for flag in flags)
    items = "".join(f"- `{flag}`\n" for flag in flags[:listed])
    project.write(FILES | {"make.sh": script, "page.md": f"# P\n\n`bash make.sh --aa`\n\n{items}"})
    expected = [f"the list lacks {lacking}, which make.sh offers"] if lacking else []
    assert [each["message"] for each in check("--select", "list").found] == expected


def test_the_files_that_are_gone_from_one_folder_are_one_finding(messages):
    assert len(messages("`tools/lint/gone.py`\n\n`tools/lint/lost.py`")) == 1
