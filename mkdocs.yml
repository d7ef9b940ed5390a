site_name: lowlight-toolkit
use_directory_urls: false  # so that the built site also opens from disk
theme:
  name: readthedocs
  highlightjs: false  # it would come from the network
extra_css: [style.css]
hooks: [scripts/build_manual.py]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: { permalink: true }
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            merge_init_into_class: true
            separate_signature: true
            docstring_section_style: list
            members: false

nav:
  - index.md
  - Guide:
      - guide/install.md
      - guide/make-data.md
      - guide/augment.md
      - guide/match-camera.md
      - guide/train.md
      - guide/benchmark.md
      - guide/measure-noise.md
      - guide/brighten.md
  - Reference:
      - reference/api.md
      - reference/commands.md
      - reference/cameras.md
      - reference/patch-sets.md
      - reference/darkening.md
      - reference/datasets.md
      - reference/image-files.md
      - reference/methods.md
      - weights.md
      - reference/estimators.md
      - reference/metrics.md
      - reference/benchmarks.md
      - reference/training.md
      - reference/devices.md
      - reference/reliability.md
  - Results:
      - results/index.md
      - results/transfer.md
      - results/enhancers.md
      - results/noise.md
      - results/segmentation.md
      - results/reproduction.md
      - results/baselines.md
      - results/performance.md
      - results/gpu.md
  - Project:
      - changelog.md
      - contributing.md
