"""Warmth and competence as axes in an embedding space (Fraser, Nejadgholi and Kiritchenko 2021).

Sections, tables and appendices that this package cites are those of their paper.
"""
