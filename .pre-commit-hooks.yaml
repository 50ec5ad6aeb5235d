# `cpython~=3.11` finds any Python from 3.11 on. It names a folder too, so `>=` would not suit Windows.
- id: sphinx-npu-check
  name: sphinx-npu check
  description: Report what a commit breaks in the docs, be it by a page or by code
  entry: sphinx-npu check --since HEAD
  language: python
  language_version: cpython~=3.11
  pass_filenames: false
  always_run: true

- id: sphinx-npu-check-pages
  name: sphinx-npu check
  description: Report all findings of the given pages, except those of the baseline
  entry: sphinx-npu check
  language: python
  language_version: cpython~=3.11
  types_or: [markdown, rst]
  require_serial: true
