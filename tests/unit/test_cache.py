from sphinx_npu import cache


def test_the_cache_follows_every_file_of_ours_and_each_parser(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    versions = {cache.code_version.__wrapped__()}
    (tmp_path / "sdk.h").write_text("int a;")
    versions.add(cache.code_version.__wrapped__())
    monkeypatch.setattr("importlib.metadata.version", lambda name: name == "tree-sitter-cpp")
    versions.add(cache.code_version.__wrapped__())
    monkeypatch.setattr("importlib.metadata.version", lambda name: name == "tree-sitter")
    assert len({*versions, cache.code_version.__wrapped__()}) == 4
