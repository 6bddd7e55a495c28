"""MkDocs hooks: formulas as MathML, so that the site needs no network, and the two references."""

import html
import re
from typing import Any

import typer
from latex2mathml.converter import convert

from wflopt.commands.application import app

_DISPLAYED = re.compile(r"^```math\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_INLINE = re.compile(r"\$<code>(.*?)</code>\$([.,;:)]*)", re.DOTALL)


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.name == "api":
        markdown += _api_reference(markdown)
    if page.file.name == "commands":
        markdown += _command_reference()
    return _DISPLAYED.sub(lambda found: _displayed(found[1]), markdown)


def on_page_content(content: str, **_: Any) -> str:
    return _INLINE.sub(lambda found: _inline(*found.groups()), content)


def _inline(latex: str, punctuation: str) -> str:
    return f'<span class="unbroken">{convert(html.unescape(latex))}{punctuation}</span>'


def _displayed(latex: str) -> str:
    return f'<div class="formula">{convert(latex, display="block")}</div>'


def _api_reference(markdown: str) -> str:
    """The docstring of each name, under the headings of the page's table."""
    parts = []
    for purpose, names in re.findall(r"^\| ([^|]+) \| (`.*`) \|$", markdown, re.MULTILINE):
        parts.append(f"## {purpose.capitalize()}")
        parts += [f"::: wflopt.{name}" for name in re.findall(r"`(\w+)`", names)]
    return "\n\n" + "\n\n".join(parts)


def _command_reference() -> str:
    """What each command's --help prints."""
    group: Any = typer.main.get_command(app)
    parts = ["## Every flag"]
    for name, command in group.commands.items():
        context = command.context_class(command, info_name=f"wflopt {name}", terminal_width=90)
        parts += [f"### {name}", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n" + "\n\n".join(parts)
