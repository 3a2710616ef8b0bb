"""The English word lists that lie beside this file."""

from pathlib import Path


def bundled_lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
