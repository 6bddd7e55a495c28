"""An entry for each public Python name, and links to it from where it is mentioned."""

import dataclasses
import inspect
import re

from docutils import nodes
from numpy.typing import ArrayLike
from sphinx.addnodes import pending_xref
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.typing import stringify_annotation

import wflopt

PAGE = "docs/api"


def add_entries(app, page, source):
    """The docstring of each name, under the headings of the page's table."""
    if page != PAGE:
        return
    for purpose, names in re.findall(r"^\| ([^|]+) \| (`.*`) \|$", source[0], re.MULTILINE):
        entries = "\n".join(entry(name) for name in re.findall(r"`(\w+)`", names))
        source[0] += f"\n## {purpose.capitalize()}\n\n```{{eval-rst}}\n{entries}\n```\n"


def entry(name):
    value = getattr(wflopt, name)
    if not callable(value):
        return f".. autodata:: wflopt.{name}\n   :no-value:"
    return f".. auto{'class' if inspect.isclass(value) else 'function'}:: wflopt.{name}"


def find_docstring(app, kind, name, value, options, lines):
    """A constant's docstring is in the module that defines it, where autodoc does not look."""
    if kind == "data":
        name = name.removeprefix("wflopt.")
        module = ModuleAnalyzer.for_module(wflopt._MODULE_OF[name])
        lines[:] = module.find_attr_docs()["", name]


def tidy_signature(app, kind, name, value, options, signature, returns):
    """Python spells out NumPy's long union, and prints some defaults as no one would type them."""
    if not signature:
        return None
    signature = signature.replace(stringify_annotation(ArrayLike, "smart"), "ArrayLike")
    signature = re.sub(r"<function \S+>", "...", signature).replace("[[...],", "[...,")
    for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
        if callable(field.default_factory):
            signature = signature.replace("<factory>", repr(field.default_factory()), 1)
    return signature, returns


def link_mentions(app, doctree):
    """On other pages a bare `solve` may be the command, so only `wflopt.solve` links there."""
    pattern = r"(?:wflopt\.)?(\w+)" if app.env.docname == PAGE else r"wflopt\.(\w+)(?:\(.*\))?"
    for code in list(doctree.findall(nodes.literal)):
        found = re.fullmatch(pattern, code.astext())
        if found and isinstance(code.parent, nodes.paragraph):
            link = pending_xref(refdomain="py", reftype="obj", reftarget=f"wflopt.{found[1]}")
            code.parent.replace(code, link)
            link += code


def setup(app):
    app.connect("source-read", add_entries)
    app.connect("autodoc-process-docstring", find_docstring, priority=400)  # Before Napoleon.
    app.connect("autodoc-process-signature", tidy_signature)
    app.connect("doctree-read", link_mentions)
