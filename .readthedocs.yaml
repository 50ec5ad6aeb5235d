# Set the environment variable NPU_TARGET in the project's settings to build for one product.
version: 2

build:
  os: ubuntu-24.04
  tools:
    python: "3.12"

sphinx:
  configuration: conf.py
  fail_on_warning: true

python:
  install:
    - method: pip
      path: .
