"""A reader for each layout of ratings. `files` recognises the layout and calls its reader."""
