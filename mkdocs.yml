site_name: contrasent
site_description: Writes sentences on which language models disagree.
site_dir: build/site
use_directory_urls: false  # so that the pages also open from a disk

theme:
  name: readthedocs
  highlightjs: false  # nothing loads from another host

hooks: [tools/reference.py]

markdown_extensions:
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

extra_css: [site.css]
nav:
  - index.md
  - quick-start.md
  - tutorial.md
  - Guides:
      - guides/commands.md
      - guides/python.md
      - guides/web-page.md
      - guides/surprisal.md
      - guides/pairs.md
      - guides/stimuli.md
      - guides/online.md
      - guides/analysis.md
      - guides/brain.md
      - guides/dreaming.md
      - guides/deployment.md
      - guides/operation.md
      - guides/extending.md
  - Reference:
      # The hook makes these four.
      - reference/commands.md
      - reference/python.md
      - reference/jobs.md
      - reference/documents.md
      - reference/rest-api.md
      - reference/files.md
      - reference/limits.md
  - How it works:
      - method.md
      - architecture.md
  - Replications:
      - replications/people.md
      - replications/thesis.md
      - replications/sleeptalk.md
      - replications/golan.md
      - replications/benchmarks.md
  - glossary.md
  - credits.md
