root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/install
      - file: docs/tutorial
      - file: docs/migrating
  - caption: Guides
    entries:
      - file: docs/guides/survey
      - file: docs/guides/service
      - file: docs/guides/atlas
      - file: docs/guides/learning
      - file: docs/guides/tune
      - file: docs/guides/tune_cpp
      - file: docs/guides/python
      - file: docs/guides/c_and_fortran
      - file: docs/guides/kernels
      - file: docs/guides/campaign
  - caption: Reference
    entries:
      - file: docs/command
      - file: docs/options
      - file: docs/embedding
      - file: docs/serving
      - file: docs/learning
      - file: docs/profiles
      - file: docs/survey
      - file: docs/problems
      - file: docs/tune
      - file: docs/journals
      - file: docs/export
      - file: docs/tuning
      - file: docs/model
      - file: docs/python
      - file: docs/kernels
      - file: docs/campaigns
      - file: docs/report
      - file: docs/errors
      - file: docs/glossary
  - caption: API
    entries:
      - file: docs/api/cpp
      - file: docs/api/c
      - file: docs/api/python
  - caption: The project
    entries:
      - file: docs/benchmarks
      - file: CHANGELOG
      - file: CONTRIBUTING
      - file: docs/architecture
