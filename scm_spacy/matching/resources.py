from pathlib import Path


def bundled_lines(name: str) -> list[str]:
    """The lines of a file in `word_lists/`, without its comments."""
    lines = (Path(__file__).parent / "word_lists" / f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
