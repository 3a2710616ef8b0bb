"""The part of a study's report that people's ratings add: its section, figures and methods."""
