"""`sphinx-npu build`: every product's site, with one command."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from itertools import chain
from pathlib import Path

from sphinx_npu.cli.options import add_language_option, add_sphinx_options, invocation
from sphinx_npu.cores import cores
from sphinx_npu.files import shown
from sphinx_npu.messages import translated, translated_log
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site import summary
from sphinx_npu.site.assembly import read_report, site_files
from sphinx_npu.site.events import WRITE_FAILED
from sphinx_npu.site.job_runner import run_jobs
from sphinx_npu.site.plan import SitePlan, plan_site
from sphinx_npu.site.progress import Progress
from sphinx_npu.site.publishing import exclusive, publish
from sphinx_npu.unread import count_unread


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("output", type=Path, metavar="OUT")
    parser.add_argument(
        "-j", "--jobs", type=_count, default="auto", metavar="N", help="products to build at once"
    )
    parser.add_argument(
        "--download",
        action="append",
        default=[],
        metavar="KIND",
        help="also publish each product's zip, llms or pdf; may be repeated",
    )
    parser.add_argument(
        "-w", "--warning-file", type=Path, metavar="FILE", help="write findings here too"
    )
    add_language_option(parser)
    add_sphinx_options(parser)


def _count(text: str) -> int:
    if text == "auto":
        return cores()
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("expected a positive number or auto")
    return int(text)


def run(arguments: Namespace) -> int:
    output: Path = arguments.output.resolve()
    plan = plan_site(invocation(arguments), output, arguments.download)
    if plan.root != arguments.source.resolve() and not arguments.quiet:
        conf = shown(str(plan.root / "conf.py"))
        print(f"using {conf}; to build the pages outside its folder too, pass -C")
    for path, line, _, reason in plan.unread:
        print(
            f"{shown(path)}:{line}: WARNING: {translated(reason, arguments.language)}",
            file=sys.stderr,
        )
    plan.work.mkdir(parents=True, exist_ok=True)
    with exclusive(output), exclusive(plan.work):
        return _build(plan, output, arguments)


def _build(plan: SitePlan, output: Path, arguments: Namespace) -> int:
    def say(text: str) -> None:
        if not arguments.quiet:
            print(text, flush=True)

    jobs = plan.jobs
    say(f"building {', '.join(job.view for job in jobs)}")
    progress = Progress(None if arguments.quiet else sys.stdout, len(jobs))
    results = run_jobs(jobs, arguments.jobs, progress, plan.work / ".shared")
    if unwritten := next((each for each in results if each.status == WRITE_FAILED), None):
        print(f"sphinx-npu: {unwritten.messages[-1].text}; {output} is as it was", file=sys.stderr)
        return 1
    messages = summary.merged_messages(results, plan.products)
    findings = "".join(f"{translated_log(each, arguments.language)}\n" for each in messages)
    print(findings, end="", file=sys.stderr, flush=True)
    if arguments.warning_file:
        arguments.warning_file.parent.mkdir(parents=True, exist_ok=True)
        arguments.warning_file.write_text(findings, "utf-8")

    reports = {each.job.view: read_report(each.job.output) for each in results if not each.status}
    for view, report in reports.items():
        if report.id != view:
            raise SettingError(
                f"the build for {view} was made for {report.id}; does conf.py add a tag?"
            )
    if failed := [result.job.view for result in results if result.status]:
        print(f"sphinx-npu: {', '.join(failed)} failed; {output} is as it was", file=sys.stderr)
    else:
        publish(site_files([(reports[job.view], job.output) for job in jobs]), output)
        say(f"the site is in {output}")
    say(summary.table(results, reports))
    unread = chain(plan.unread, *(result.account.unread for result in results))
    say(translated(count_unread(unread), arguments.language))
    return 2 if all(result.status == 2 for result in results) else int(bool(failed))
