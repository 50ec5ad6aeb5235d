"""End a process without delay."""

import gc


def exit_quickly() -> None:
    """For `atexit`. Python would take everything apart, object by object, for a second or two."""
    # nanobind, which draws diagrams, would report its objects as leaked.
    if not any(kind.__module__ == "nanobind" for kind in type.__subclasses__(type)):
        gc.freeze()
