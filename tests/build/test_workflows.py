"""The workflows of `init --ci`: each fits its service, and its commands do their work."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml
from helpers import commit, contents, npu

from sphinx_npu.site.workflows import PATHS

pytestmark = pytest.mark.once

FOLDER = "文档: it is $(exit 1) #x"
BRANCH = "release/$(exit)&1"
REQUIREMENT = "sphinx_npu[hifloat8] @ git+https://git.example/x@v1"
TREE = {
    f"{FOLDER}/README.md": "# T\n\n- [P](p.md)\n- [Q](q.md)\n\n[old](old-fault.md)\n",
    f"{FOLDER}/p.md": '# P\n\n<!-- npu="910b" -->for A2<!-- end -->\n',
    f"{FOLDER}/q.md": '# Q\n\n<!-- npu="950" -->for 950<!-- end -->\n\n'
    '<!-- npu="310p" -->UNRELEASED<!-- end -->\n',
    f"{FOLDER}/requirements.txt": "furo\n",
}


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True).strip()


@pytest.fixture
def repository(project):
    (project.write(TREE).src / "conf.py").unlink()
    git(project.src, "init", "-q", "-b", BRANCH)
    return project.src


def init(repository, service, *options):
    done = npu("init", FOLDER, "--ci", service, *options, cwd=repository)
    assert done.returncode == 0, done.stderr
    commit(repository)
    return yaml.safe_load((repository / PATHS[service]).read_text("utf-8"))


def products_of(job):
    if "parallel" in job:
        return job["parallel"]["matrix"][0]["PRODUCT"]
    return job["strategy"]["matrix"]["product"] if "strategy" in job else [""]


@dataclass
class Pipeline:
    """Runs the jobs of a pull request, each in a folder of its own. pip only prints its line."""

    repository: Path
    service: str
    #: Whether each job passed.
    passed: dict = field(default_factory=dict)
    log: str = ""

    @property
    def artifacts(self):
        return self.repository.parent / "artifacts"

    def run(self, workflow, *names):
        jobs = workflow.get("jobs", workflow)
        for name, job in ((n, j) for n, j in jobs.items() if re.search("|".join(names), n)):
            run_job = self._gitlab_job if self.service == "gitlab" else self._actions_job
            for product in products_of(job):
                folder = self.repository.parent / "job"
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                key = f"{name.removeprefix('docs-')}-{product}".rstrip("-")
                self.passed[key] = run_job(workflow, job, product, folder)
        return self

    def _clone(self, folder, *, has_history):
        depth = [] if has_history else ["--depth=1"]
        git(folder, "clone", "-q", *depth, self.repository.as_uri(), ".")

    def _shell(self, script, folder, variables):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-ec", script.replace("python -m pip install", "printf '<%s>'")],
            cwd=folder,
            env=os.environ | variables | {"PATH": path},
            capture_output=True,
            text=True,
        )
        self.log += done.stdout + done.stderr
        return done.returncode == 0

    def _actions_job(self, workflow, job, product, folder):
        context = {
            "matrix.product": product,
            "vars.SPHINX_NPU_REQUIREMENT": REQUIREMENT,
            "atomgit.base_ref": BRANCH,
        }

        def filled(text):
            return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: context[found[1]], text)

        prefix = {"github": "GITHUB", "gitcode": "ATOMGIT"}[self.service]
        variables = {k: filled(v) for k, v in (workflow["env"] | job.get("env", {})).items()}
        variables[f"{prefix}_BASE_REF"] = BRANCH
        variables[f"{prefix}_STEP_SUMMARY"] = str(self.repository.parent / "summary.md")
        for step in job["steps"]:
            action, inputs = step.get("uses", ""), step.get("with", {})
            if "checkout" in action:
                self._clone(folder, has_history=inputs.get("fetch-depth") == 0)
            elif "upload-artifact" in action:
                source, stored = folder / inputs["path"], self.artifacts / filled(inputs["name"])
                stored.mkdir(parents=True)
                for file in source.iterdir() if source.is_dir() else [source]:
                    shutil.move(file, stored)
            elif "download-artifact" in action:
                for stored in self.artifacts.glob(inputs["pattern"]):
                    shutil.copytree(stored, folder / inputs["path"] / stored.name)
            elif "run" in step and not self._shell(step["run"], folder, variables):
                return False
        return True

    def _gitlab_job(self, workflow, job, product, folder):
        job = workflow[job["extends"]] | job
        self._clone(folder, has_history=job.get("variables", {}).get("GIT_DEPTH") == "0")
        if "needs" in job:
            shutil.copytree(self.artifacts, folder / "_build")
        variables = {
            "PRODUCT": product,
            "SPHINX_NPU_REQUIREMENT": REQUIREMENT,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": git(self.repository, "merge-base", BRANCH, "HEAD"),
        }
        passed = self._shell("\n".join(job["before_script"] + job["script"]), folder, variables)
        if passed or job["artifacts"].get("when") == "always":
            [kept] = (folder / path for path in job["artifacts"]["paths"])
            if kept.is_dir():
                shutil.copytree(kept, self.artifacts / kept.name, dirs_exist_ok=True)
            else:
                self.artifacts.mkdir()
                shutil.move(kept, self.artifacts)
        return passed


OPTIONS = [[], ["--per-product"], ["--requirement", REQUIREMENT, "-t", "950"]]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize(
    ("service", "schema"), [("github", "github-workflows"), ("gitlab", "gitlab-ci")]
)
def test_it_passes_the_services_schema(repository, service, schema, options):
    init(repository, service, *options)
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}"]
    done = subprocess.run([*command, repository / PATHS[service]], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("options", OPTIONS)
def test_it_keeps_to_what_gitcode_accepts(repository, options):
    """GitCode publishes no schema. These rules are from its manual and its validator's errors."""
    workflow = init(repository, "gitcode", *options)
    assert workflow.keys() == {"name", True, "env", "jobs"}  # YAML reads `on` as true.
    assert all(event["branches"] for event in workflow[True].values())
    for job in workflow["jobs"].values():
        assert {"name", "runs-on"} <= job.keys() <= {"name", "runs-on", "if", "needs", "steps"}
        assert job["runs-on"] == ["ubuntu-latest", "x64", "small"]
        assert set(job.get("needs", [])) <= workflow["jobs"].keys()
        for step in job["steps"]:
            assert re.fullmatch(r"[\w ,;:./()-]+", step["name"])
            actions = "checkout", "setup-python", "upload-artifact", "download-artifact"
            assert "run" in step or step["uses"] in actions


@pytest.mark.parametrize("service", ["github", "gitcode"])
def test_no_expression_is_pasted_into_a_command(repository, service):
    jobs = init(repository, service, "--per-product")["jobs"].values()
    commands = "".join(step.get("run", "") for job in jobs for step in job["steps"])
    assert "--since" in commands
    assert "${{" not in commands


@pytest.mark.parametrize("service", PATHS)
@pytest.mark.parametrize(("added", "passes"), [("Fresh.", True), ("Fresh [a](gone.md)", False)])
def test_a_pull_request_fails_for_its_own_fault_alone(repository, service, added, passes):
    workflow = init(repository, service)
    git(repository, "switch", "-qc", "topic")
    page = repository / FOLDER / "p.md"
    page.write_text(page.read_text().replace("for A2", f"for A2 {added}"))
    commit(repository)
    pipeline = Pipeline(repository, service).run(workflow, "check")
    assert pipeline.passed == {"check": passes}, pipeline.log
    assert f"<-r><{FOLDER}/requirements.txt><{REQUIREMENT}>" in pipeline.log
    assert ("gone.md" in pipeline.log) != passes
    assert "old-fault" not in pipeline.log
    [changes] = pipeline.artifacts.rglob("changes.html")
    assert "Fresh" in changes.read_text("utf-8")
    summary = pipeline.log if service == "gitlab" else (repository / "../summary.md").read_text()
    assert "910b" in summary


@pytest.mark.parametrize("service", PATHS)
def test_one_job_builds_the_site(repository, service):
    pipeline = Pipeline(repository, service).run(init(repository, service, "-t", "950"), "build")
    assert pipeline.passed == {"build": True}, pipeline.log
    assert "for 950" in (pipeline.artifacts / "site/950/q.html").read_text("utf-8")
    assert not (pipeline.artifacts / "site/910b").exists()


@pytest.mark.parametrize("service", PATHS)
def test_a_job_for_each_product_gives_one_site(repository, service):
    workflow = init(repository, service, "--per-product", "-t", "950", "-t", "910b", "-t", "all")
    pipeline = Pipeline(repository, service).run(workflow, "build", "assemble")
    jobs = "build-all", "build-950", "build-910b", "assemble"
    assert pipeline.passed == dict.fromkeys(jobs, True), pipeline.log
    site = contents(pipeline.artifacts / "site")
    assert {"index.html", ".nojekyll", "950/q.html", "910b/p.html"} <= site.keys()
    assert b"for A2" in site["all/p.html"]
    assert [name for name, data in site.items() if b"UNRELEASED" in data] == []


def test_by_default_every_published_product_gets_a_job(repository):
    job = init(repository, "github", "--per-product")["jobs"]["build"]
    assert products_of(job) == ["all", "950", "910b", "310p"]


def test_an_existing_workflow_is_kept_and_ours_is_shown(repository):
    (repository / ".gitlab-ci.yml").write_text("mine")
    done = npu("init", FOLDER, "--ci", "gitlab", cwd=repository)
    assert (repository / ".gitlab-ci.yml").read_text() == "mine"
    assert "docs-check:" in done.stdout


@pytest.mark.parametrize(
    ("options", "error"),
    [
        (["--per-product"], "--per-product needs --ci"),
        (["--ci", "github", "--requirement", "a${{ b }}"], "cannot pass"),
        (["--ci", "github", "--requirement", "a\nb"], "cannot pass"),
    ],
)
def test_a_refused_init_writes_nothing(repository, options, error):
    before = contents(repository)
    done = npu("init", FOLDER, *options, cwd=repository)
    assert done.returncode == 2
    assert error in done.stderr
    assert contents(repository) == before
