"""Sphinx's settings. `scripts/docs` builds the site."""

import sys
from pathlib import Path

from pygments.lexers import TextLexer
from sphinx.highlighting import lexers

import scm_spacy

sys.path.insert(0, str(Path(__file__).parent / "_extensions"))

project = "scm_spacy"
release = scm_spacy.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "mathml", "generated"]

lexers["csv"] = TextLexer()  # Pygments has none for CSV.

myst_enable_extensions = ["deflist", "dollarmath"]
myst_heading_anchors = 4

highlight_language = "none"  # An indented block in a docstring is a formula.
default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings say in words what each argument can be.
napoleon_use_ivar = True
python_maximum_signature_line_length = 1000
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
html_math_renderer = "mathml"
