- id: sphinx-npu-check
  name: sphinx-npu check
  description: Check markers, links, tables and operator claims
  entry: sphinx-npu check
  language: python
  types_or: [markdown, rst]
  require_serial: true
