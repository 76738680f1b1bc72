from ..console import note, progress


def command() -> None:
    """Compile every built-in now, as when building an image, so that no later run waits for it."""
    from ...backtest import compile_all

    with progress() as show:
        count = compile_all(show)
    note(f"The engine and {count} built-ins are compiled.")
