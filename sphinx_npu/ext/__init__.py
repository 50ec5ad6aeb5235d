"""The Sphinx side. `setup_extension` connects every event, in the order in which they happen."""

from __future__ import annotations

from typing import Any

from sphinx.application import Sphinx

from sphinx_npu.ext import config, page_language, preview, progress_events, reporting, shortcuts
from sphinx_npu.ext.directives import (
    only,
    operator_display,
    operator_entries,
    operator_role,
    precision_table,
    runtime_options,
    value,
)
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html import (
    branches,
    editions,
    finder,
    page_text,
    product_notes,
    published_sources,
    search,
    sidebar,
    support_notices,
    switcher,
    verdicts,
)
from sphinx_npu.ext.output import (
    copied_files,
    coverage,
    downloads,
    folder,
    latex,
    redaction,
    site_report,
)
from sphinx_npu.ext.reading import (
    autosummary,
    damaged_doctrees,
    front_pages,
    page_set,
    site_map,
    source_parser,
    source_text,
    staleness,
    toctrees,
)
from sphinx_npu.ext.reuse import setup_reuse
from sphinx_npu.ext.transforms import (
    addresses,
    code_blocks,
    duplicates,
    edition_labels,
    example_outputs,
    figure_numbers,
    included_links,
    labels,
    line_breaks,
    math,
    media,
    references,
    tables,
    unpaired_markup,
)
from sphinx_npu.messages import LOCALES
from sphinx_npu.project.settings import DEFAULTS

# Handlers of one priority run in the order in which they are connected. The default is 500.
FIRST, EARLY, LAST = 0, 100, 999
#: After Sphinx has settled its settings, at 800, and sphinx-external-toc its own, at 900.
LATE = 910
#: When Furo asks for the sidebar.
FURO = 500
#: Around the handlers of Sphinx and its own extensions.
BEFORE, AFTER = 499, 501

_DIRECTIVES = {
    "only": only.OnlyDirective,
    "operator": operator_entries.OperatorDirective,
    "operator-matrix": operator_entries.MatrixDirective,
    "option": runtime_options.OptionDirective,
    "option-table": runtime_options.OptionTableDirective,
    "precision": precision_table.PrecisionDirective,
    "template": value.TemplateDirective,
}
_ROLES = {
    "only": only.OnlyRole,
    "op": operator_role.OperatorRole,
    "option": runtime_options.OptionRole,
    "value": value.ValueRole,
}
_TRANSFORMS = (
    labels.CleanAttributes,
    source_parser.RetitleTranslatedAlerts,
    source_parser.DropTranslatedAnchors,
    included_links.LinkIncludedFiles,
    media.FindMedia,
    addresses.ResolveAddresses,
    references.UnlinkWhileReading,
    labels.LabelPassages,
    line_breaks.JoinLines,
)
_POST_TRANSFORMS = (
    references.ResolveLinks,
    edition_labels.PreferOwnLabels,
    figure_numbers.DropUnshownNumbers,
    media.AddressMedia,
    precision_table.ShowPrecision,
    runtime_options.ShowOptions,
    operator_display.ShowOperators,
    code_blocks.ShowDiagrams,
    latex.RepairFormulas,
    tables.FitTablesToPage,
    tables.FlattenNestedTables,
    latex.MarkSources,
)


def setup_extension(app: Sphinx) -> None:
    """Register the settings, the domain and the transforms, and connect the handlers."""
    source_parser.add_parser(app)
    code_blocks.add_lexers()
    app.add_message_catalog("sphinx_npu", LOCALES)
    app.add_search_language(search.PairSearch)
    app.add_domain(NpuDomain)
    for name, (default, rebuild) in DEFAULTS.items():
        # `Settings` checks the types, where a wrong one stops the build instead of being ignored.
        app.add_config_value(name, default, rebuild, types=Any)
    for name, directive in _DIRECTIVES.items():
        app.add_directive_to_domain("npu", name, directive)
    for name, role in _ROLES.items():
        app.add_role_to_domain("npu", name, role())
    for transform in _TRANSFORMS:
        app.add_transform(transform)
    for post_transform in _POST_TRANSFORMS:
        app.add_post_transform(post_transform)
    duplicates.drop_false_duplicates(app)
    startup, locations = config.Startup(), reporting.WarningLocations(app)
    copies = copied_files.CopiedFiles()
    inputs, output = staleness.InputChecksums(), folder.OutputFolder()
    external_toc, redactor = site_map.SiteMap(), redaction.Redactor(app)
    stubs, figures = autosummary.StubFilter(), figure_numbers.FigureCount()

    app.connect("config-inited", source_text.connect_autodoc)
    app.connect("config-inited", copied_files.connect_viewcode)
    app.connect("config-inited", folder.keep_out_of_epub)
    app.connect("config-inited", progress_events.start)
    app.connect("config-inited", startup.configure, LATE)
    app.connect("config-inited", math.choose_renderer, LATE)
    app.connect("config-inited", search.choose_language, LATE)
    app.connect("config-inited", latex.add_defaults, LATE)
    app.connect("config-inited", shortcuts.install, LATE)
    app.connect("builder-inited", startup.start_build, EARLY)
    app.connect("builder-inited", stubs.start, BEFORE)
    app.connect("builder-inited", page_language.follow_pages)
    app.connect("builder-inited", published_sources.prepare_builder)
    app.connect("builder-inited", published_sources.filter_change_sources)
    app.connect("builder-inited", stubs.finish, AFTER)

    app.connect("env-get-outdated", shortcuts.install, FIRST)
    app.connect("env-get-outdated", external_toc.set_aside, EARLY)
    app.connect("env-get-outdated", autosummary.drop_hidden_stubs, LATE)
    app.connect("env-get-outdated", page_set.withhold_pages, LATE)
    app.connect("env-get-outdated", front_pages.add_pages, LATE)
    app.connect("env-get-outdated", external_toc.prune, LATE)
    app.connect("env-get-outdated", damaged_doctrees.damaged_pages, LATE)
    app.connect("env-get-outdated", inputs.changed_pages, LATE)
    app.connect("env-get-outdated", redaction.recall_findings, LATE)
    app.connect("env-get-outdated", toctrees.moved_pages, LATE)
    app.connect("env-get-outdated", operator_entries.outdated_pages, LATE)
    app.connect("env-before-read-docs", shortcuts.read_menus_last, LAST)
    app.connect("env-before-read-docs", shortcuts.resume_collector, LAST)

    app.connect("env-purge-doc", shortcuts.forget_last_page)
    app.connect("source-read", page_language.for_page, FIRST)
    app.connect("source-read", front_pages.supply_text, FIRST)
    # Late, to filter what other extensions generate too.
    app.connect("source-read", source_text.read_page, LATE)
    # Early, since the file was filtered with its page, and replaces whatever the event holds.
    app.connect("include-read", source_text.filter_included, EARLY)
    app.connect("doctree-read", toctrees.add_toctree, EARLY)
    app.connect("doctree-read", references.record_anchors)
    app.connect("doctree-read", references.record_links)
    app.connect("doctree-read", source_text.note_source)
    app.connect("doctree-read", code_blocks.prepare_blocks)
    app.connect("doctree-read", math.check_formulas)
    app.connect("doctree-read", unpaired_markup.report_unpaired)
    app.connect("doctree-read", tables.classify_cells)
    app.connect("doctree-read", support_notices.note_support)
    app.connect("doctree-read", operator_role.read_apis)
    app.connect("doctree-read", site_report.note_summary)
    app.connect("doctree-read", reporting.note_warning_sources)
    app.connect("doctree-read", edition_labels.record_labels, LATE)
    app.connect("doctree-read", folder.note_outline, LATE)
    app.connect("doctree-read", redaction.redact_doctree, LATE)

    app.connect("env-updated", page_language.for_site, FIRST)
    app.connect("env-updated", front_pages.name_files, FIRST)
    app.connect("env-updated", edition_labels.register_labels, EARLY)
    app.connect("env-updated", toctrees.note_navigation)
    app.connect("env-updated", editions.note_fronts)
    app.connect("env-updated", latex.allow_chinese)
    app.connect("env-updated", inputs.record)
    app.connect("env-updated", redaction.delete_old_files)
    app.connect("env-updated", copies.filter)
    app.connect("env-updated", addresses.report_pointers)
    app.connect("env-updated", references.check_links)
    app.connect("env-updated", operator_role.check_operators)
    app.connect("env-updated", verdicts.sort_by_page)
    app.connect("env-updated", product_notes.note_refusals)
    app.connect("env-updated", support_notices.note_unsupported)
    app.connect("env-updated", runtime_options.check_options)
    app.connect("env-updated", locations.collect)
    app.connect("env-updated", branches.note_branches, AFTER)
    app.connect("env-updated", output.prepare, LATE)
    app.connect("env-updated", media.copy_media, LATE)
    app.connect("env-updated", reporting.report_all, LATE)
    app.connect("env-get-updated", figures.start, BEFORE)
    app.connect("env-get-updated", figures.finish, AFTER)
    # Sphinx pickles the environment between the first of these and either of the others.
    app.connect("env-get-updated", redactor.redact, LAST)
    app.connect("env-check-consistency", redactor.restore, FIRST)
    app.connect("write-started", redactor.restore, FIRST)
    app.connect("write-started", shortcuts.speed_up_writing)

    app.connect("doctree-resolved", shortcuts.forget_doctrees)
    app.connect("doctree-resolved", verdicts.mark_failures)
    app.connect("doctree-resolved", example_outputs.show_outputs)
    app.connect("html-page-context", page_text.write_text, FIRST)
    app.connect("html-page-context", editions.set_frame, FIRST)
    app.connect("html-page-context", sidebar.replace_toctree, EARLY)
    app.connect("html-page-context", sidebar.give_furo_outline, FURO - 1)
    app.connect("html-page-context", finder.link_finder)
    app.connect("html-page-context", product_notes.annotate)
    app.connect("html-page-context", verdicts.add_summary)
    app.connect("html-page-context", switcher.add_scripts)
    app.connect("html-page-context", search.describe_site)
    app.connect("html-page-context", published_sources.link_source)
    app.connect("html-page-context", sidebar.fill_furo_tree, FURO + 1)
    app.connect("html-page-context", sidebar.replace_pydata_navigation, LATE)
    app.connect("html-collect-pages", editions.search_pages)
    app.connect("html-collect-pages", coverage.coverage_pages)
    app.connect("html-collect-pages", finder.finder_pages)
    app.connect("html-collect-pages", published_sources.complete_search_index)

    app.connect("build-finished", page_language.for_site, FIRST)
    app.connect("build-finished", copies.replace, FIRST)
    app.connect("build-finished", coverage.write_json)
    app.connect("build-finished", math.copy_font)
    app.connect("build-finished", branches.write_scripts)
    app.connect("build-finished", switcher.write_directory)
    app.connect("build-finished", published_sources.filter_downloads)
    app.connect("build-finished", published_sources.write_root_redirect)
    app.connect("build-finished", downloads.write_downloads)
    app.connect("build-finished", site_report.write_report)
    app.connect("build-finished", page_set.save_index)
    app.connect("build-finished", output.record, LATE)
    app.connect("build-finished", reporting.give_account, LATE)
    app.connect("build-finished", shortcuts.uninstall, LAST)
    app.connect("build-finished", preview.serve_rebuild_requests, LAST)
    setup_reuse(app)
