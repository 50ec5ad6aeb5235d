"""The site of many products: one Sphinx build each, put together and published in one step."""
