site_name: wflopt
# `make docs` gathers the pages here as they lie in the repository, so that links work in both.
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
hooks: [.ci/manual.py]
extra_css: [docs/manual.css]
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    primary: blue grey

markdown_extensions:
  - pymdownx.escapeall # As on GitHub, where \< is <.
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      # GitHub's anchors.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.venv/linked]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members: false
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: README.md
  - A first schedule: docs/tutorial.md
  - Guides:
      - docs/benchmarking.md
      - docs/variants.md
      - docs/fleets.md
      - docs/wireless.md
      - docs/worst-case.md
      - docs/teaching.md
      - docs/runs.md
      - docs/training.md
  - Reference:
      - docs/problems.md
      - docs/baselines.md
      - docs/commands.md
      - docs/api.md
      - docs/files.md
      - docs/methods.md
      - docs/suites.md
      - docs/hard.md
      - docs/reports.md
      - docs/audit.md
      - docs/glossary.md
  - Explanations:
      - The models:
          - docs/formulations.md
          - docs/models-iid.md
          - docs/models-noniid.md
          - docs/models-halving.md
          - docs/model-solving.md
          - docs/model-editing.md
      - Our algorithms:
          - docs/algorithms.md
          - docs/algorithms-iid.md
          - docs/algorithms-noniid.md
          - docs/algorithms-selection.md
          - docs/algorithms-caps.md
          - docs/algorithms-variants.md
          - docs/algorithms-runs.md
      - docs/claims.md
  - docs/results.md
  - The project:
      - CONTRIBUTING.md
      - docs/developing.md
      - CHANGELOG.md
