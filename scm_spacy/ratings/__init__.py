"""From raw ratings to a lexicon: quality control, aggregation, reliability and agreement."""
