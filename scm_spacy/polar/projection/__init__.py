"""Fit axes to seeds, project texts onto them, and validate the result (sections 3.3 and 4.1)."""
