"""Whom to cite for each known lexicon, and where to get it."""

OPEN_V1 = (
    "open-v1, the lexicon of scm_spacy. It is model-labelled: its ratings are by a language "
    "model, not people. For published results use Words of Warmth (Mohammad 2025)."
)
OPEN_V1_PREDICTED = (
    "Most terms of open-v1 were not rated: their values are predicted from its model-labelled "
    "ratings, with embeddings and WordNet."
)
EXTENDED = (
    "Terms marked as predicted were not rated: `scm lexicon extend` predicted their values from "
    "embeddings."
)
WORDS_OF_WARMTH = (
    "Mohammad (2025). Words of Warmth: Trust and Sociability Norms for over 26k English Words."
)
VAD_1 = "Mohammad (2018). The NRC Valence, Arousal and Dominance Lexicon, version 1."
VAD_2 = "Mohammad (2025). The NRC Valence, Arousal and Dominance Lexicon, version 2."
WCST = f"{WORDS_OF_WARMTH} Competence: {VAD_2}"
NICOLAS = (
    "Nicolas, Bai and Fiske (2021). Comprehensive stereotype content dictionaries using a "
    "semi-automated method. European Journal of Social Psychology."
)

WHERE_TO_GET = (
    "Download Words of Warmth from https://saifmohammad.com/WebPages/warmth.html, or the NRC VAD "
    "Lexicon from https://saifmohammad.com/WebPages/nrc-vad.html, then run "
    "`scm lexicon install PATH` on the zip, folder or file."
)
