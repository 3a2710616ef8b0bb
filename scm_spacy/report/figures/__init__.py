"""Draw tables as figures. Each `draw_x` is documented at its public entry, `api.figures.plot_x`."""
