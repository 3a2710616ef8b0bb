"""From people's ratings to a lexicon (Words of Warmth), and to a labelled corpus (StereoHoax).

`readers` turn files of any layout into one table of `answers`. From there:

    Words of Warmth   `screening` (section 3), `scores` (section 3), `reliability` (section 4)
    StereoHoax        `labels` (section 4.1), `agreement` (sections 4.2 and 5)
"""
