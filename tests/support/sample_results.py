"""One result of each public function, from invented samples."""

from pathlib import Path

import numpy as np
import pandas as pd
from group_vectors import OPTIONS, given
from small_portrayal import save_small_model
from tiny_encoders import save_encoder
from tiny_vectors import with_vectors

import scm_spacy as scm

EXAMPLES = Path(__file__).parents[2] / "examples"
POSTS, RATINGS, LABELS = (EXAMPLES / f"invented_{x}.csv" for x in ("posts", "ratings", "labels"))


def sample_results(folder):
    """(name, result). A result that is a path is a folder of outputs."""

    def written(name, function, *arguments, **options):
        result = function(*arguments, output=folder / name, **options)
        return [(function.__name__, result), (name, folder / name)]

    labels = pd.read_csv(LABELS)
    words = sorted({*" ".join(labels["text"]).lower().replace(".", "").replace(",", "").split()})
    values = np.random.default_rng(0).uniform(-1, 1, (len(words), 4))
    vectors = with_vectors(dict(zip(words, values, strict=True)))
    lexicon = pd.DataFrame({"term": words, "warmth": values[:, 0], "competence": values[:, 1]})

    yield "score", scm.score(POSTS, polar=True)
    every = {"by": "year", "polar": True, "examples": 1, "robustness": True}
    yield from written("coterms", scm.study, POSTS, EXAMPLES / "targets.txt", **every)
    yield "concordance", scm.concordance(POSTS, "nurse", by="year")
    yield "sample_posts", scm.sample_posts(POSTS, "nurse", by="year", size=10)
    rated = {"by": "country", "ratings": EXAMPLES / "invented_rated_sheet.csv"}
    yield from written("corrected", scm.study, POSTS, EXAMPLES / "targets.txt", **rated)[1:]
    speeches = EXAMPLES / "invented_speeches"
    every = {"metadata": speeches / "metadata.csv", "by": "party", "passages": True, "examples": 1}
    yield from written("documents", scm.study, speeches, "nurses", **every)[1:]
    audit = {"by": "group", "adjust": "prompt"}
    yield from written("audit", scm.study, EXAMPLES / "invented_generations.csv", **audit)[1:]
    model = save_small_model(folder)
    yield "portray", scm.portray(POSTS, "nurse", model=model)
    every = {"by": ["year", "country"], "portrayal": True, "portrayal_model": model, "examples": 1}
    yield from written("portrayal", scm.study, POSTS, "nurses", **every)[1:]
    yield "lookup", scm.lookup("kind")
    yield "lexicon_info", scm.lexicon_info(lexicon)
    yield "compare_lexicons", scm.compare_lexicons(lexicon, "open-v1-rated")
    extension = scm.extend_lexicon(lexicon[:150], words=words[150:], embeddings=vectors)
    yield from [("extend_lexicon", extension), ("extend_lexicon.accuracy", extension.accuracy)]
    (folder / "ages.csv").write_text("Word,Rating.Mean\nkind,4.5\nrude,6\n")
    yield "acquisition", scm.acquisition(folder / "ages.csv")

    pairs = given(nurse="kind/rude caring/ruthless feeble/strong weak/smart")
    yield "polar_words", scm.polar_words("kind")
    yield "polar_validate", scm.polar_validate(lexicon)
    yield from written("groups", scm.polar_groups, pairs, **OPTIONS)
    yield "polar_counter", scm.polar_counter(pairs, **OPTIONS)

    gold = EXAMPLES / "invented_ratings_gold.csv"
    yield from written("aggregate", scm.aggregate_ratings, RATINGS, gold=gold, trials=5)
    yield "split_half_reliability", scm.split_half_reliability(RATINGS, gold=gold, trials=5)
    yield "reliability_curve", scm.reliability_curve(RATINGS, trials=5)
    yield from written("agreement", scm.rater_agreement, RATINGS, resamples=20)

    yield from written("convert", scm.convert_corpus, LABELS)
    yield from written("split", scm.split_corpus, LABELS, label_column="label", repeats=1)
    yield "audit_split", scm.audit_split(LABELS)
    data, terms = folder / "convert", pd.DataFrame({"term": ["lazy"], "category": ["habit"]})
    yield from written("augment", scm.augment_corpus, data, POSTS, embeddings=vectors)
    yield "expand_terms", scm.expand_terms(terms)
    yield "translate_terms", scm.translate_terms(terms, vocabulary=words, embeddings=vectors)

    brief = {"training.max_steps": 2, "training.eval_frequency": 2}
    tiny = brief | {"vars.encoder": save_encoder(folder / "encoder", "bert"), "nlp.lang": "xx"}
    yield from written("tag", scm.tag_corpus, data, config="detector-cpu", folds=2, override=tiny)
    plan = {"config": "quick", **brief, "variants": {"a": {"data": str(data)}}}
    plan["variants"]["b"] = {"data": str(folder / "augment")}
    yield from written("experiments", scm.experiment, plan, runs=2)
    yield "detect", scm.detect(POSTS, folder / "tag" / "tagger")
