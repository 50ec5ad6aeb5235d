"""MyST's renderer, extended by the tokens of our rules."""

from __future__ import annotations

import re
from html import escape
from typing import Any, ClassVar, cast

from docutils import nodes
from docutils.parsers.rst import directives, roles
from markdown_it.tree import SyntaxTreeNode
from myst_parser.mdit_to_docutils.sphinx_ import SphinxRenderer
from sphinx import addnodes
from sphinx.util.nodes import clean_astext

from sphinx_npu.markdown.html import table_layout
from sphinx_npu.markdown.rules.alerts import KINDS
from sphinx_npu.markdown.rules.common_mistakes import FOOTNOTES
from sphinx_npu.markdown.rules.folds import FOLDED
from sphinx_npu.markdown.slugs import Slugs, slugify
from sphinx_npu.markdown.urls import is_remote

#: The attribute of a link or picture that the project still has to look for: its address.
ADDRESS = "npu_address"
#: The attribute with the tag's own HTML, for a link or picture that turns out not to be ours.
RAW_TAG = "npu_raw"
#: The attribute of a node that maps further names for links to its ids.
ALIASES = "npu_aliases"
#: The attribute of an alert's own title: the kind of the alert.
ALERT_KIND = "npu_alert"
_HTML_ID = re.compile(r"""<\w[^<>]*?\sid\s*=\s*["']?([^"'\s<>]+)""")
#: As in {{1,3,32}}, which is C++ and no substitution.
_INITIALISER = re.compile(r"(?=.*,)[-\d\s,.{}]+")
_TASK = re.compile(r"\[([ xX])\] ")


class html_run(nodes.inline):
    """Text among raw tags. In HTML it has no tag of its own, which would nest wrongly with them."""


class ForgeRenderer(SphinxRenderer):
    """Makes docutils nodes of tokens. MyST calls `render_TYPE` for a token of each type."""

    _ADMONITIONS: ClassVar[dict[str, type[nodes.Element]]] = {
        kind: getattr(nodes, kind) for kind in set(KINDS.values())
    }

    _substitutions = 0
    #: Whether the directive that is being run stands in a <details>.
    _is_folded = False

    @property
    def _forge(self) -> bool:
        return bool(self.md.options.get("forge"))

    def _wrap(self, node: nodes.Element, token: SyntaxTreeNode) -> None:
        self.add_line_and_source_path(node, token)
        with self.current_node_context(node, append=True):
            self.render_children(token)

    def render_inline(self, token: SyntaxTreeNode) -> None:
        # MyST gives lines only to the outermost inline tokens, and HTML can nest them.
        for child in token.token.children or [] if token.token else ():
            child.map = child.map or (list(token.map) if token.map else None)
        super().render_inline(token)

    def render_paragraph(self, token: SyntaxTreeNode) -> None:
        content = token.children[0].children if token.children else []
        if not content:
            return
        if all(child.type in {"anchor", "softbreak"} for child in content):
            for child in content:
                if child.type == "anchor":
                    self.render_anchor(child)
            return
        task = content[0].type == "text" and _TASK.match(content[0].content)
        if task and self._forge and isinstance(self.current_node, nodes.list_item):
            box = "☐ " if task[1] == " " else "☑ "
            content[0].token.content = box + content[0].content[task.end() :]  # type: ignore[union-attr]
        super().render_paragraph(token)

    def render_heading(self, token: SyntaxTreeNode) -> None:
        if not (self._is_folded or FOLDED in token.meta):
            return super().render_heading(token)
        # MyST makes a rubric of a heading that stands in anything but a section.
        with self.current_node_context(holder := nodes.container()):
            super().render_heading(token)
        rubric = cast(nodes.rubric, holder[0])
        rubric.rawsource = token.children[0].content  # Its translation is found by that.
        targets = [nodes.target(refid=id_) for id_ in rubric["ids"]]  # LaTeX labels no rubric.
        return self.current_node.extend([*targets, *holder.children])

    def render_directive(self, token: SyntaxTreeNode, *args: Any, **kwargs: Any) -> None:
        outer, self._is_folded = self._is_folded, self._is_folded or FOLDED in token.meta
        super().render_directive(token, *args, **kwargs)
        self._is_folded = outer

    def render_ordered_list(self, token: SyntaxTreeNode) -> None:
        """Render a list, and split it so that exclusive steps of one number keep that number."""
        super().render_ordered_list(token)
        whole = cast(nodes.enumerated_list, self.current_node[-1])
        items = cast(list[nodes.list_item], whole.children)
        numbers = [int(item.info or 0) for item in token.children]
        is_counted = len(set(numbers)) > 1 or len(numbers) == 2
        parts = []
        for index in reversed(range(1, len(items)) if is_counted else ()):
            is_repeat = 0 < numbers[index] <= numbers[index - 1]
            if is_repeat and self.md.options["page"].are_exclusive(items[index - 1], items[index]):
                part = whole.copy()
                part.attributes |= {"start": numbers[index], "ids": [], "names": []}
                part += items[index:]
                del items[index:]
                parts.append(part)
        self.current_node.extend(reversed(parts))

    def render_blockquote(self, token: SyntaxTreeNode) -> None:
        if "alert" not in token.meta:
            return super().render_blockquote(token)
        kind, title = token.meta["alert"]
        alert = nodes.admonition(classes=[kind]) if title else self._ADMONITIONS[kind]()
        if title:
            alert += nodes.title(title)
            with self.current_node_context(cast(nodes.title, alert[0])):
                self.nested_render_text(title, token.map[0] - 1 if token.map else 0, inline=True)
        self._wrap(alert, token)
        # A translation is found by the source that stock MyST sees, with its [!NOTE].
        written, has_body = token.meta["written"]
        parts = cast(list[nodes.Element], alert.children)
        for part in parts[: bool(title) + has_body]:
            part.rawsource = written
        if title:
            parts[0].attributes |= {ALERT_KIND: kind, "translatable": not has_body}
        return None

    def render_emoji(self, token: SyntaxTreeNode) -> None:
        self.current_node.append(nodes.Text(token.content))

    def render_toc(self, token: SyntaxTreeNode) -> None:
        # Furo puts an error in place of a table of contents that lacks this class.
        options = ":class: this-will-duplicate-information-and-it-is-still-useful-here"
        line = token.map[0] if token.map else 0
        for topic in self.run_directive("contents", "", f":backlinks: none\n{options}", line):
            topic[:] = [child for child in topic.children if not isinstance(child, nodes.title)]
            self.current_node.append(topic)

    def render_hardbreak(self, token: SyntaxTreeNode) -> None:
        super().render_hardbreak(token)
        last = self.current_node[-1]
        if isinstance(last, nodes.raw):
            # MyST's \\ would end the row of a table, and fails at the start of a paragraph.
            last[:] = [nodes.Text("\\leavevmode\\newline\n")]

    def render_hr(self, token: SyntaxTreeNode) -> None:
        if not self._forge:
            return super().render_hr(token)
        # docutils allows its transitions in few places.
        return self.current_node.append(nodes.raw("", '<hr class="docutils">\n', format="html"))

    def render_table_row(self, token: SyntaxTreeNode) -> None:
        super().render_table_row(token)
        # MyST 4 gives a row no line.
        self.add_line_and_source_path(cast(nodes.row, self.current_node[-1]), token)

    def render_s(self, token: SyntaxTreeNode) -> None:
        self.current_node.append(nodes.raw("", "<s>", format="html"))
        self.render_children(token)
        self.current_node.append(nodes.raw("", "</s>", format="html"))

    def render_fence(self, token: SyntaxTreeNode) -> None:
        if self._forge and token.info.strip() == "math":
            return self.render_math_block(token)
        braced = re.match(r"\s*\{([^{}:]*)\}", token.info)
        if self._forge and braced and token.token and not self._is_directive(braced[1]):
            if not braced[1].startswith("."):
                super().render_fence(token)  # For its warning. It would drop the content.
            token.token.info = braced[1].strip(". ")
        return super().render_fence(token)

    def _is_directive(self, name: str) -> bool:
        found, _ = directives.directive(name, self.language_module_rst, self.document)
        return found is not None or name == "eval-rst"

    def render_myst_role(self, token: SyntaxTreeNode) -> None:
        name = token.meta["name"]
        super().render_myst_role(token)
        if self._forge and ":" not in name and not self._is_role(name):
            # MyST has warned, and would drop the text.
            self.current_node += [nodes.Text(f"{{{name}}}"), nodes.literal("", token.content)]

    def _is_role(self, name: str) -> bool:
        return roles.role(name, self.language_module_rst, 0, self.reporter)[0] is not None

    def render_myst_target(self, token: SyntaxTreeNode) -> None:
        if self._forge and not token.content.isascii():
            return self.current_node.append(nodes.paragraph("", f"({token.content})="))
        return super().render_myst_target(token)

    def render_footnote_ref(self, token: SyntaxTreeNode) -> None:
        label = token.meta["label"]
        if self._forge and label not in self.md.options[FOOTNOTES]:
            return self.current_node.append(nodes.Text(f"[^{label}]"))
        return super().render_footnote_ref(token)

    def render_term(self, token: SyntaxTreeNode) -> None:
        self._wrap(nodes.inline(classes=["npu-term"]), token)

    def render_subscript(self, token: SyntaxTreeNode) -> None:
        self._wrap(nodes.subscript(), token)

    def render_superscript(self, token: SyntaxTreeNode) -> None:
        self._wrap(nodes.superscript(), token)

    def render_html_run(self, token: SyntaxTreeNode) -> None:
        self._wrap(html_run(), token)
        if not isinstance(self.current_node, nodes.title):
            self.current_node.append(nodes.raw("", "\\par\n", format="latex"))

    def render_html_block(self, token: SyntaxTreeNode) -> None:
        super().render_html_block(token)
        # The ids of HTML that stays raw are on the page too.
        if ids := _HTML_ID.findall(re.sub(r"(?s)<!--.*?-->", "", token.content)):
            aliases = self.current_node.attributes.setdefault(ALIASES, {})
            aliases |= {id_: id_ for id_ in ids}

    def render_anchor(self, token: SyntaxTreeNode) -> None:
        name = token.content.strip()
        anchor = re.sub(r"\s+", "-", name)
        if anchor in self.document.ids or not anchor:
            return
        node: nodes.Element = self.current_node
        while isinstance(node, nodes.Inline):
            node = node.parent
        if not (isinstance(node, nodes.title) and isinstance(node := node.parent, nodes.section)):
            node = nodes.target()
            self.current_node.append(node)
        node["ids"].append(anchor)
        node.attributes.setdefault(ALIASES, {})[name] = anchor
        self.document.ids[anchor] = node

    def generate_heading_target(
        self, token: SyntaxTreeNode, level: int, node: nodes.Element, title_node: nodes.Element
    ) -> None:
        if title_node.children and isinstance(title_node[-1], nodes.Text):
            title_node[-1] = nodes.Text(str(title_node[-1]).rstrip())
        slugs: Slugs = self.md.options["slugs"]
        title = clean_astext(title_node)
        for emoji in (each for each in token.walk() if each.type == "emoji"):
            title = title.replace(emoji.content, emoji.markup, 1)  # A slug has its name.
        is_own = self.document["source"] == self.md.options["page"].source
        slug = slugs.take(node.line if is_own and "invented" not in token.meta else None, title)
        # The first id is the permalink, so the heading's own anchors must wait.
        aliases = node.attributes.setdefault(ALIASES, {})
        anchors = list(aliases.values())
        node["ids"] = [each for each in node["ids"] if each not in anchors]
        if self._forge and self.document.ids.setdefault(slug, node) is node:
            node["ids"].append(slug)
        super().generate_heading_target(token, level, node, title_node)
        node["ids"] += [anchor for anchor in anchors if anchor not in node["ids"]]
        for name in sorted({slug, slugify(title)}.difference(slugs.hidden)):
            aliases.setdefault(name, slug if self._forge else node["ids"][0])

    def render_substitution(self, token: SyntaxTreeNode, inline: bool) -> None:
        if _INITIALISER.fullmatch(token.content):
            text = nodes.Text(f"{{{{{token.content}}}}}")
            return self.current_node.append(text if inline else nodes.paragraph("", "", text))
        self._substitutions += 1
        super().render_substitution(token, inline)
        self._substitutions -= 1
        return None

    def nested_render_text(self, text: str, *args: Any, **kwargs: Any) -> None:
        if self._substitutions:
            text = self.md.options["page"].filter(text)
        super().nested_render_text(text, *args, **kwargs)

    def render_link(self, token: SyntaxTreeNode) -> None:
        href = str(token.attrGet("href") or "")
        is_html = "html" in token.meta
        is_local = not is_remote(href)
        if is_local and (self._forge or is_html):
            # By these three, Sphinx pairs the links of a translation with the original's.
            link = addnodes.pending_xref(href, refdomain=None, reftype="myst", reftarget=href)
            link["refdoc"] = self.sphinx_env.docname
            link[ADDRESS] = self.md.options["page"].rebase(self, href)
            link[RAW_TAG] = _tag("a", token.meta["html"]) if is_html else ""
            link["refexplicit"] = bool(token.children)
            self.add_line_and_source_path(link, token)
            with self.current_node_context(link, append=True):
                self._wrap(nodes.inline(classes=["xref", "myst"]), token)
        elif is_html and not self._forge:
            self.current_node.append(nodes.raw("", _tag("a", token.meta["html"]), format="html"))
            self.render_children(token)
            self.current_node.append(nodes.raw("", "</a>", format="html"))
        elif self._forge and not href.startswith(("project:", "path:", "inv:")):
            self.render_link_url(token)
        else:
            super().render_link(token)
            if is_local and isinstance(made := self.current_node[-1], nodes.Element):
                made.rawsource = href  # MyST keeps only what it takes the address to mean.

    def render_image(self, token: SyntaxTreeNode) -> None:
        super().render_image(token)
        image = cast(nodes.image, self.current_node[-1])
        image[ADDRESS] = image["uri"]
        image[RAW_TAG] = _tag("img", token.meta["html"]) if "html" in token.meta else ""

    def render_html_table(self, token: SyntaxTreeNode) -> None:
        table = nodes.table(classes=["colwidths-auto", "npu-table", *token.meta["classes"]])
        self.add_line_and_source_path(table, token)
        self.current_node.append(table)
        rows = []
        for child in token.children:
            if child.type == "html_caption":
                with self.current_node_context(table):
                    self._wrap(nodes.title(), child)
                continue
            rows.append(table_layout.TableRow(child.meta["group"], child.meta["in_head"]))
            for cell in child.children:
                entry = nodes.entry(classes=cell.meta["classes"])
                with self.current_node_context(table):
                    self._wrap(entry, cell)
                table.remove(entry)
                spans = cell.meta["rows"], cell.meta["columns"]
                rows[-1].cells.append(table_layout.TableCell(entry, *spans, cell.meta["is_header"]))
        if group := table_layout.table_group(rows):
            table += group
        else:
            self.current_node.remove(table)


def _tag(name: str, attributes: dict[str, str]) -> str:
    return "<" + " ".join([name, *(f'{k}="{escape(v)}"' for k, v in attributes.items())]) + ">"
