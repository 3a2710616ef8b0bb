"""Draw tables as figures. Each `draw_x` is documented at its public entry, `api.figures.plot_x`."""

FORMATS = ("png", "svg", "pdf")


def figure_files(*figures: str) -> list[str]:
    """The files that these figures are saved as. Naming them needs no matplotlib."""
    return [f"{figure}.{kind}" for figure in figures for kind in FORMATS]
