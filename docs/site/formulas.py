"""GitHub's formulas as MathML, which a browser draws without a script or a network."""

import re

from docutils import nodes
from latex2mathml.converter import convert

INLINE = re.compile(r"\$`([^`]+)`\$([.,;:)]*)")


def read_inline(app, page, source):
    """Punctuation moves into the formula before it, or a line could begin with it."""
    source[0] = INLINE.sub(
        lambda found: rf"${found[1]}\text{{{found[2]}}}$" if found[2] else f"${found[1]}$",
        source[0],
    )


def write_inline(writer, formula):
    writer.body.append(convert(formula.astext()))
    raise nodes.SkipNode


def write_displayed(writer, formula):
    writer.body.append(f'<div class="formula">{convert(formula.astext(), display="block")}</div>')
    raise nodes.SkipNode


def setup(app):
    app.connect("source-read", read_inline)
    app.add_html_math_renderer("mathml", (write_inline, None), (write_displayed, None))
