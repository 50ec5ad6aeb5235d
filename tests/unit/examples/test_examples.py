"""`check --examples`, with a real compiler."""

import json
import shutil

import numpy as np
import pytest
from helpers import edited, npu
from samples import HALVE, PAGE, PAGE_PATH, golden_tree, runnable, sharpen, with_program

from sphinx_npu.examples.printed import output_fault
from sphinx_npu.examples.trial import ExampleTrial

pytestmark = pytest.mark.usefixtures("compiler")

TEXT = with_program(PAGE)
PROGRAM = "example program"
END = "  return aclFinalize();"
LAUNCH = "  TRY(aclnnGlu(workspace, workspaceSize, executor, stream));"


def line_of(words, text=TEXT):
    return text[: text.index(words)].count("\n") + 1


def before_end(code):
    return END, f"  {code} {END}"


def fenced(code):
    return {"README.md": f"# Guide\n\n```cpp\n{code}\n```\n"}


def verdicts(checked, subject=PROGRAM):
    return {(claim["verdict"], claim["reason"]) for claim in checked.claims(subject)}


def test_a_right_example_runs_against_the_kernel(project, check):
    project.write(runnable())
    checked = check("--examples")
    assert checked.findings == []
    [ran] = [claim for claim in checked.claims(PROGRAM) if claim["verdict"] == "executed"]
    assert ran["against"] == "example"
    assert ran["products"] == ["910b", "310p"]


def test_nothing_is_run_unless_it_is_asked_for(project, check):
    project.write(runnable(("input = {1, 2, 0, 0}", "input = {1}")))
    checked = check()
    assert checked.findings == []
    assert checked.claims(PROGRAM) == []


FAULTS = {
    "short data": (
        [("{1, 2, 0, 0}", "{1, 2}")],
        "Upload(input",
        "example-memory",
        "`input` holds 8 bytes, but a FLOAT tensor of shape [1, 4] needs 16",
    ),
    "spare capacity": (
        [("{1, 2, 0, 0};", "{1, 2}; input.reserve(64);")],
        "Upload(input",
        "example-memory",
        "`input` holds 8 bytes",
    ),
    "narrow data": (
        [("<float> input", "<uint16_t> input")],
        "Upload(input",
        "example-memory",
        "`input` holds 8 bytes, but a FLOAT tensor of shape [1, 4] needs 16",
    ),
    "too much read back": (
        [("result(2)", "result(4)"), ("8, outMemory, 8", "16, outMemory, 16")],
        "aclrtMemcpy(result",
        "example-memory",
        "`outMemory` holds 8 bytes, but 16 are copied from it",
    ),
    "wrong destMax": (
        [("8, outMemory, 8", "2, outMemory, 8")],
        "aclrtMemcpy(result",
        "example-memory",
        "8 bytes are copied, but destMax is 2",
    ),
    "narrow scalar": (
        [before_end("float one = 1; aclCreateScalar(&one, ACL_DOUBLE);")],
        END,
        "example-memory",
        "`one` holds 4 bytes, but a scalar of DOUBLE needs 8",
    ),
    "scalar of another type": (
        [before_end("int one = 1; aclCreateScalar(&one, ACL_FLOAT);")],
        END,
        "example-type",
        "`one` is int32_t, but the scalar is made as FLOAT",
    ),
    "short array": (
        [before_end("aclCreateIntArray(outShape.data(), 3);")],
        END,
        "example-memory",
        "`outShape` holds 2 items, but aclCreateIntArray reads 3",
    ),
    "freed twice": (
        [before_end("aclrtFree(selfMemory);")],
        END,
        "example-memory",
        f"`selfMemory` is freed twice: line {line_of('aclrtFree(')} has freed it",
    ),
    "freed with its list": (
        [before_end("aclDestroyTensorList(aclCreateTensorList(&out, 1)); aclDestroyTensor(out);")],
        END,
        "example-memory",
        "has destroyed the list that owns it",
    ),
    "executor used twice": (
        [before_end(LAUNCH)],
        END,
        "example-memory",
        "`executor` is used after line",
    ),
    "own overrun": (
        [("i < 2", "i < 3")],
        "printf(",
        "example-memory",
        "the example reads outside a buffer of 8 bytes",
    ),
    "device memory read by the host": (
        [("result[i]);", "((float*)outMemory)[i]);")],
        "printf(",
        "example-memory",
        "no memory of the host",
    ),
    "integers for floats": (
        [("<float> input", "<int> input")],
        "Upload(input",
        "example-type",
        "`input` holds int32_t, but its tensor is made as FLOAT",
    ),
    "read back as another type": (
        [("<float> result", "<int> result"), ("is %f", "is %d")],
        "aclrtMemcpy(result",
        "example-type",
        "`result` holds int32_t, but the tensor that is copied to it is FLOAT",
    ),
    "printed as another type": (
        [("is %f", "is %d")],
        "printf(",
        "example-type",
        "the format is for an integer, but is given a float",
    ),
    "wrong include": (
        [("aclnn_glu.h", "aclnn_gul.h")],
        '#include "aclnnop',
        "example-compile",
        "there is no aclnnop/aclnn_gul.h; its functions are in glu/op_api/aclnn_glu.h",
    ),
    "no include": (
        [('#include "aclnnop/aclnn_glu.h"', "")],
        "TRY(aclnnGluGet",
        "example-compile",
        "no header that it includes declares aclnnGluGetWorkspaceSize",
    ),
    "missing argument": (
        [("(self, dim, out, &", "(self, out, &")],
        "TRY(aclnnGluGet",
        "example-compile",
        "invalid conversion from 'aclTensor*'",
    ),
    "undeclared variable": (
        [("aclrtFree(selfMemory)", "aclrtFree(inputMemory)")],
        "aclrtFree(",
        "example-compile",
        "inputMemory",
    ),
    "refused": ([("dim = 1", "dim = 7")], "TRY(aclnnGluGet", "example-refused", "kernel rejects"),
    "wrong shape": (
        [("outShape = {1, 2}", "outShape = {2, 1}")],
        "Upload(result",
        "example-shape",
        "the example gives out the shape [2, 1], but aclnnGlu returns [1, 2]",
    ),
    "other output": (
        [("is 0.50", "is 0.70")],
        "out[0] is 0.50",
        "example-output",
        "the page says 'out[0] is 0.70', but the example prints 'out[0] is 0.500000'",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported_once_at_its_line(project, check, name):
    changes, place, code, message = FAULTS[name]
    project.write(runnable(*changes))
    checked = check("--examples")
    assert checked.places == [f"{line_of(place)} {code}"]
    assert message in checked.messages
    assert checked.status == 1


LIMITS = {
    "another library": (
        ("#include <cstdio>", '#include "hccl/hccl.h"'),
        "it needs hccl/hccl.h, which neither the repository nor the stand-in has",
    ),
    "more of the runtime": (before_end("aclrtRecordEvent(0, 0);"), "lacks aclrtRecordEvent"),
    "a device kernel": (before_end("add<<<1, 0, stream>>>();"), "it has device code"),
    "a gap": ((END, "  ...\n"), "it is not a whole program"),
    "a gap in a comment": (before_end("/* ... */ Finish();"), "seems to leave out"),
    "a function without a body": (before_end("void Finish(); Finish();"), "needs Finish"),
    "an input file": (before_end('if (!fopen("x.bin", "r")) return 3;'), "exits with status 3"),
    "too much memory": (before_end("new char[1L << 33];"), "needs more than 2,048 MB"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_what_the_stand_in_lacks_is_unchecked(project, check, name):
    change, reason = LIMITS[name]
    project.write(runnable(change))
    checked = check("--examples")
    assert checked.findings == []
    [(verdict, given)] = verdicts(checked)
    assert verdict == "unchecked"
    assert reason in given


def test_harmless_data_of_another_type_is_no_finding(project, check):
    more = "int64_t two = 2; aclCreateScalar(&two, ACL_INT32);"
    changes = ("<float> input = {1, 2, 0, 0}", "<int> input(4)"), ("is 0.50", "is 0.0")
    project.write(runnable(*changes, before_end(more)))
    assert check("--examples").findings == []


def test_a_hang_costs_one_example(project, check):
    files = runnable(("input = {1, 2, 0, 0}", "input = {1}"))
    hanging = fenced("#include <unistd.h>\nint main() { fork(); for (;;) pause(); }")
    project.write(files | hanging, "npu_kernel_timeout = 5")
    checked = check("--examples", "--select", "example")
    assert checked.findings == [f"{line_of('Upload(input')} example-memory"]
    assert ("unchecked", "it did not finish in 5 s") in verdicts(checked)


def test_it_gets_an_empty_folder_and_no_environment(project, check, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    code = """
        #include <cstdlib>
        #include <filesystem>
        #include <fstream>
        int main() {
          const bool is_bare = std::filesystem::is_empty(".") && !getenv("TOKEN");
          std::ofstream("left.txt") << std::string(3 << 20, 'x');
          return !is_bare || std::filesystem::file_size("left.txt") > 1 << 20;
        }"""
    project.write(fenced(code.replace("\n        ", "\n")))
    assert verdicts(check("--examples")) == {("matched", "")}
    assert list(project.root.rglob("left.txt")) == []


def test_plain_c_compiles(project, check):
    code = '#include "acl/acl.h"\nint main(void) { int *n = malloc(4); n[1] = 0; return 0; }'
    project.write(fenced(code))
    checked = check("--examples")
    assert checked.findings == ["5 example-memory"]
    assert "writes outside a buffer of 4 bytes" in checked.messages


def test_each_product_runs_its_own_text_and_like_ones_share(project, check, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.root / "cache"))  # Other tests run it too.
    runs, plain = [], ExampleTrial.run
    monkeypatch.setattr(ExampleTrial, "run", lambda *given: runs.append(given) or plain(*given))
    marked = '  <!-- npu="310p" id9 -->\n  input.pop_back();\n  <!-- end id9 -->\n  void *self'
    project.write(runnable(("  void *self", marked)))
    checked = check("--examples")
    assert checked.findings == [f"{line_of('Upload(input') + 3} example-memory"]
    [failed] = [claim for claim in checked.claims(PROGRAM) if claim["verdict"] == "failed"]
    assert failed["products"] == ["310p"]
    assert len(runs) == 2
    assert check("--examples", "-t", "910b").findings == []
    assert len(runs) == 2


def test_a_changed_header_is_compiled_again(project, check):
    project.write(files := runnable())
    assert check("--examples", "--select", "example").findings == []
    [header] = files.keys() - {PAGE_PATH}
    project.write({header: files[header].replace("const int64_t dim", "const char* dim")})
    found = check("--examples", "--select", "example").findings
    assert found == [f"{line_of('TRY(aclnnGluGet')} example-compile"]


def test_a_generated_header_is_made_from_the_page(project, check):
    project.write(runnable(("(self, dim, out, &", "(self, out, &"), header=None))
    assert check("--examples").findings == [f"{line_of('TRY(aclnnGluGet')} example-compile"]


@pytest.mark.parametrize("linkage", ["", 'extern "C" '])
def test_an_example_may_declare_its_operator_itself(project, check, linkage):
    own = (
        f"{linkage}aclnnStatus aclnnGluGetWorkspaceSize("
        "const aclTensor* self, int64_t dim, aclTensor* out, uint64_t* n, aclOpExecutor** e);"
        f"{linkage}aclnnStatus aclnnGlu(void* w, uint64_t n, aclOpExecutor* e, aclrtStream s);"
    )
    project.write(runnable(('#include "aclnnop/aclnn_glu.h"', own)))
    assert ("executed", "") in verdicts(check("--examples"))


def test_another_repositorys_operator_takes_anything_and_is_counted(project, check):
    include = "#include <cstdio>", '#include <cstdio>\n#include "aclnnop/aclnn_tint.h"'
    call = before_end("aclnnTintGetWorkspaceSize(out, 1.5, &workspaceSize, &executor);")
    project.write(runnable(include, call))
    checked = check("--examples")
    assert checked.findings == []
    assert verdicts(checked, "example's call of aclnnTintGetWorkspaceSize") == {
        ("unchecked", "no header of the repository declares it")
    }


def sharpening(radius):
    files = sharpen()
    name = "image/sharpen/docs/aclnnSharpen.md"
    text = with_program(files[name]).replace("Glu", "Sharpen").replace("_glu", "_sharpen")
    changes = ("outShape = {1, 2}", "outShape = {1, 4}"), ("result(2)", "result(4)")
    return files | {name: edited(text, *changes, ("dim = 1", f"dim = {radius}"))}


@pytest.mark.parametrize("radius", ["9", 'atoi("9")'])
def test_the_host_checks_get_the_real_arguments(project, check, radius):
    project.write(sharpening(radius))
    checked = check("--examples")
    assert [finding["code"] for finding in checked.found] == ["example-refused"]
    assert "aclnn_sharpen.cpp:33 returns 161002" in checked.messages


def test_without_a_reference_the_output_is_not_judged(project, check):
    project.write(sharpening(2))
    checked = check("--examples")
    assert checked.findings == []
    assert verdicts(checked) == {("matched", "")}
    [(verdict, reason)] = verdicts(checked, "example's results")
    assert verdict == "unchecked"
    assert "has no kernel" in reason


def test_a_golden_is_a_reference(project, check):
    text = with_program(HALVE).replace("Glu", "Halve").replace("_glu", "_halve")
    project.write(golden_tree() | {"halve/docs/aclnnHalve.md": text.replace("is 0.50", "is 1.00")})
    assert ("executed", "") in verdicts(check("--examples", "--goldens"))
    assert ("executed", "") not in verdicts(check("--examples"))


LIBRARY = """
#include <acl/acl_base_rt.h>
typedef struct sparseState* sparseHandle;
typedef enum { SPARSE_STATUS_DONE, SPARSE_ORDER_BY_ROWS } sparseStatus;
sparseStatus sparseOpenHandle(sparseHandle* handle);
sparseStatus sparseBufferSize(sparseHandle handle, size_t* bytes);
"""
USE = """#include "acl/acl.h"
#include "sparse_api.h"
int main() {
  sparseHandle handle = nullptr;
  size_t bytes;
  void *values, *buffer;
  float host[4] = {};
  aclrtMalloc(&values, 16, ACL_MEM_MALLOC_HUGE_FIRST);
  if (sparseOpenHandle(&handle) != SPARSE_STATUS_DONE || !handle) return 1;
  sparseBufferSize(handle, &bytes);
  if (aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST)) return 1;
  aclrtMemcpy(buffer, 16, host, 16, ACL_MEMCPY_HOST_TO_DEVICE);
  return aclrtMemcpy(host, 16, values, 16, ACL_MEMCPY_DEVICE_TO_HOST);
}"""


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (("", ""), []),
        (("16, values, 16", "32, values, 32"), ["16 example-memory"]),
        (("(handle, &bytes)", "(&bytes)"), ["13 example-compile"]),
        (("!= SPARSE_STATUS_DONE", "!= SPARSE_STATUS_DOME"), ["12 example-compile"]),
        (("sparse_api.h", "sparse_apis.h"), ["5 example-compile"]),
    ],
)
def test_a_library_that_is_not_aclnn(project, check, change, found):
    project.write(fenced(edited(USE, change)) | {"include/sparse_api.h": LIBRARY})
    checked = check("--examples")
    assert checked.places == found
    assert {verdict for verdict, _ in verdicts(checked)} == {"failed" if found else "matched"}


def test_the_16_bit_floats_round_as_numpy_does(project, check):
    numbers = np.float32([0, -1.5, 0.1, 1 / 3, 2047.5, 2049, 65504, 65519, 1e5, 6e-5, 3e-8, 1e-9])
    with np.errstate(over="ignore"):
        bits = numbers.astype(np.float16).view(np.uint16)
    tests = (
        f"aclFloatToFloat16({float(number).hex()}) != {each} ||"
        f" aclFloatToFloat16(aclFloat16ToFloat({each})) != {each}"
        for number, each in zip(numbers, bits, strict=True)
    )
    code = f"return {' || '.join(tests)} || op::bfloat16(1.00390625f).value != 0x3F80;"
    project.write(fenced(f'#include "acl/acl.h"\nint main() {{ {code} }}'))
    assert verdicts(check("--examples")) == {("matched", "")}


def test_without_a_compiler_one_error_says_what_to_install(project):
    project.write(runnable())
    done = npu("check", "--examples", project.src, PATH=str(project.root), CXX="")
    assert done.returncode == 2
    [error] = done.stderr.splitlines()
    assert "apt install g++" in error


def test_a_compiler_without_the_sanitizer_is_named(project):
    (broken := project.root / "cxx").write_text("#!/bin/sh\necho cannot find -lasan; exit 1\n")
    broken.chmod(0o755)
    project.write(runnable())
    done = npu("check", "--examples", project.src, CXX=str(broken))
    assert done.returncode == 2
    assert "cannot build examples: cannot find -lasan" in done.stderr


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ is not on the PATH")
def test_clang_finds_the_same(project):
    pages = {
        name: runnable(*FAULTS[name][0])[PAGE_PATH]
        for name in ("short data", "own overrun", "wrong include", "printed as another type")
    }
    files = {f"{name}/docs/aclnnGlu.md": text for name, text in pages.items()}
    project.write(runnable() | files)
    options = "--examples", "--select=example", "--format=json"
    found = json.loads(npu("check", *options, project.src, CXX="clang++").stdout)
    assert {(each["line"], each["code"]) for each in found} == {
        (line_of(FAULTS[name][1]), FAULTS[name][2]) for name in pages
    }


@pytest.mark.parametrize(
    ("stated", "agrees"),
    [
        (["a: 0.73", "b: 12"], True),
        (["b:12"], True),
        (["a: 0.7311 ...", "……"], True),
        (["$ ./example", "a: 7.31e-1"], True),
        (["a: 0.75"], False),
        (["b: 13"], False),
        (["b: 12", "a: 0.73"], False),
        (["c: 12"], False),
    ],
)
def test_stated_output(stated, agrees):
    assert (output_fault(list(enumerate(stated)), "a: 0.731059\n\nb: 12\n") is None) == agrees
