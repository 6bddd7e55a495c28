"""Sphinx's settings for the manual. It reads the pages where they lie in the repository."""

import sys
from pathlib import Path

from pygments.lexers import TextLexer

sys.path.insert(0, str(Path(__file__).parent))

project = html_title = "wflopt"
root_doc = "README"
include_patterns = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build"]
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    # Ours, in this folder.
    "entries",
    "formulas",
    "navigation",
    "python_names",
]

myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 6
smartquotes = False  # It would turn the -- of a flag into a dash.

default_role = "py:obj"  # In a docstring, `Result` links to its entry.
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_preprocess_types = True
napoleon_use_param = napoleon_use_rtype = False
python_maximum_signature_line_length = 80
python_use_unqualified_type_names = True

html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_js_files = [("ranking.js", {"defer": "defer"})]
html_copy_source = html_show_copyright = html_use_index = False
html_show_search_summary = False  # A page that is opened as a file may not read another.


def setup(app):
    app.add_lexer("csv", TextLexer)
