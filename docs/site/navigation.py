"""The order of the pages. It is kept out of them, since GitHub would show it as code."""

from posixpath import normpath

# For each page that has others below it: their names, under each caption.
BELOW = {
    "README": {
        "Start": "tutorial",
        "Guides": "benchmarking variants fleets wireless worst-case teaching runs training",
        "Reference": "problems baselines commands api files methods suites hard reports audit "
        "glossary",
        "Explanations": "formulations algorithms claims",
        "Measurements": "results",
        "The project": "../CONTRIBUTING developing ../CHANGELOG",
    },
    "docs/formulations": {
        "The models": "models-iid models-noniid models-halving model-solving model-editing",
    },
    "docs/algorithms": {
        "Our algorithms": "algorithms-iid algorithms-noniid algorithms-selection algorithms-caps "
        "algorithms-variants algorithms-runs",
    },
}


def add_navigation(app, page, source):
    for caption, names in BELOW.get(page, {}).items():
        pages = "\n".join(normpath(f"/docs/{name}") for name in names.split())
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def setup(app):
    app.connect("source-read", add_navigation)
