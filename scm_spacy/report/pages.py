"""Fill in an HTML template. Users' text is escaped, and numbers look alike on every page."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd


def render_page(template: str, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "count": _count, "p": p_value, "span": _span}
    return environment.get_template(template).render(content)


def _number(value: Any, signed: bool = False, places: int = 3) -> str:
    return "–" if pd.isna(value) else f"{value:{'+' * signed}z.{places}f}".replace("-", "−")


def _span(values: Iterable[float]) -> str:
    """One number, or the least and the greatest where they differ."""
    known = sorted(value for value in values if not pd.isna(value)) or [float("nan")]
    return " to ".join(dict.fromkeys(map(_number, (known[0], known[-1]))))


def _count(value: Any) -> str:
    return "–" if pd.isna(value) else f"{value:,}"


def p_value(value: Any) -> str:
    return "<0.001" if value < 0.001 else _number(value)
