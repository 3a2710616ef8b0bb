EXTENDED = (
    "Terms marked as predicted were not rated: `scm lexicon extend` predicted their values from "
    "embeddings."
)
