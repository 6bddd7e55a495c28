"""An entry for each flag, term, method and so on, so that the search finds where it is defined."""

import typer
from docutils import nodes

from wflopt.commands.application import app as program

# On these pages, a table whose first column has one of these headings defines what that lists.
DEFINED = {
    "docs/baselines": ["method"],
    "docs/claims": ["claim"],
    "docs/commands": ["command", "status"],
    "docs/files": ["column", "field"],
    "docs/glossary": ["term"],
    "docs/problems": ["method"],
    "docs/suites": ["suite", "family"],
}


def add_flags(app, page, source):
    """What each command's --help prints."""
    if page != "docs/commands":
        return
    parts = ["## Every flag"]
    for name, command in typer.main.get_command(program).commands.items():
        context = command.context_class(command, info_name=f"wflopt {name}")
        parts += [f"### {name}", f"`{command.get_usage(context)}`", escaped(command.help)]
        parts.append(f"```{{program}} {name}\n```")
        for parameter in command.params:
            if record := parameter.get_help_record(context):
                flag, meaning = record
                parts.append(f"```{{option}} {flag}\n\n{escaped(meaning)}\n```")
    source[0] = "\n\n".join([source[0], *parts])


def escaped(text):
    """Help is not Markdown, but for its backticks."""
    return text.translate({ord(mark): "\\" + mark for mark in "*<[$"})


def note_definitions(app, doctree):
    known = app.env.domains["std"]
    for table in doctree.findall(nodes.table):
        heading, *cells = (row[0] for row in table.findall(nodes.row))
        kind = heading.astext()
        if kind not in DEFINED.get(app.env.docname, ()):
            continue
        for cell in cells:
            for name in cell.astext().split(", "):
                if (f"defined-{kind}", name) not in known.objects:  # The first mention defines it.
                    cell["ids"].append(anchor := nodes.make_id(f"{kind} {name}"))
                    known.note_object(f"defined-{kind}", name, anchor)


def setup(app):
    for kind in set().union(*DEFINED.values()):
        # Each word of a query must be in an entry's name or label, as in `wflopt replay`.
        label = "wflopt command" if kind == "command" else kind
        app.add_crossref_type(f"defined-{kind}", f"defined-{kind}", objname=label)
    app.connect("source-read", add_flags)
    app.connect("doctree-read", note_definitions)
