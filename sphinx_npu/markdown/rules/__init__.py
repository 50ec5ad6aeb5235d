"""markdown-it plugins, one kind of syntax each. `markdown.dialect` lists them."""
