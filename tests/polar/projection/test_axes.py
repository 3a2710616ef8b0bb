import numpy as np
import pytest
from sklearn.linear_model import Ridge
from tiny_vectors import PLACES, POLES, VECTORS, with_vectors

from scm_spacy import ScmError, ScmWarning, load_embeddings, load_projector, polar_words


def test_the_papers_formula_equals_a_hand_computation():
    projector = load_projector(with_vectors(), POLES, "paper")
    assert projector.project(list(PLACES)) == pytest.approx(np.array([*PLACES.values()]), abs=1e-6)


def test_centred_puts_the_mean_of_the_poles_at_the_origin():
    words = ["kind", "rude", "smart", "stupid"]
    paper, centred = (
        load_projector(with_vectors(), POLES, method).project(words)
        for method in ("paper", "centred")
    )
    assert centred == pytest.approx(paper - paper.mean(axis=0), abs=1e-6)


@pytest.mark.parametrize("graded", [False, True])
def test_ridge_equals_scikit_learn(write, graded):
    random = np.random.default_rng(0)
    vectors = {f"w{i}": random.normal(size=6) + 1 for i in range(40)}
    values = random.uniform(-1, 1, 40).round(3) if graded else np.where(np.arange(40) < 10, 1, -1)
    rows = "".join(f"{word},{value}\n" for word, value in zip(vectors, values, strict=True))
    nlp = with_vectors(vectors)
    projector = load_projector(nlp, write("seeds.csv", f"term,warmth\n{rows}"))

    x = load_embeddings(nlp)(list(vectors)).astype(float)
    weights = np.ones(40) if graded else np.where(values > 0, 2, 2 / 3)
    spread = np.trace(np.cov(x.T, aweights=weights, ddof=0))
    expected = Ridge(4 * spread).fit(x, values, weights).predict(x)
    assert projector.project(list(vectors))[:, 0] == pytest.approx(expected, abs=1e-6)


def test_a_text_lies_at_the_mean_of_its_known_content_words():
    projector = load_projector(with_vectors(), POLES, "paper", negation=2)
    texts = ["The KIND #Nurse's qqq @banker", "not kind", "the qqq", ""]
    coordinates = projector.project(texts)
    assert coordinates[0] == pytest.approx(np.mean([PLACES["kind"], PLACES["nurse"]], axis=0))
    assert coordinates[1] == pytest.approx([-1 / 2, 0], abs=1e-6)
    assert np.isnan(coordinates[2:]).all()


def test_a_seed_with_no_vector_is_named():
    seeds = POLES | {"warmth": {"high": ["kind", "qqq"], "low": ["rude"]}}
    with pytest.warns(ScmWarning, match="no vector for 1 of the 5 seeds.*'qqq'"):
        projector = load_projector(with_vectors(), seeds, "paper")
    assert projector.project(["nurse"])[0] == pytest.approx(PLACES["nurse"])


def test_an_empty_pole_is_an_error():
    seeds = POLES | {"warmth": {"high": ["kind"], "low": ["qqq"]}}
    with pytest.warns(ScmWarning), pytest.raises(ScmError, match="low pole of warmth is empty"):
        load_projector(with_vectors(), seeds)


def test_axes_that_coincide_are_an_error():
    with pytest.raises(ScmError, match="direction of its own"):
        load_projector(with_vectors(), {"a": POLES["warmth"], "b": POLES["warmth"]}, "paper")


def test_pruned_vectors_get_a_warning():
    nlp = with_vectors()
    nlp.vocab.prune_vectors(4)
    with pytest.warns(ScmWarning, match="pruned: 8 words share 4 rows"):
        load_embeddings(nlp)


def test_cases_that_share_a_row_are_not_pruning():
    nlp = with_vectors()
    for word in VECTORS:
        row = nlp.vocab.vectors.find(key=word)
        nlp.vocab.vectors.add(nlp.vocab.strings.add(word.upper()), row=row)
    assert load_embeddings(nlp).words() == list(VECTORS)


def test_vectors_from_spacy_init_vectors(write, tmp_path):
    from spacy.cli.init_pipeline import init_vectors_cli

    lines = [f"{word} {' '.join(map(str, vector))}\n" for word, vector in VECTORS.items()]
    file = write("tiny.vec", f"{len(lines)} 3\n{''.join(lines)}")
    with pytest.raises(ScmError, match="spacy init vectors"):
        load_projector(file)
    init_vectors_cli("en", file, tmp_path / "tiny", -1, 0, "default", None, False, None, "ORTH")
    table = polar_words("banker", embeddings=tmp_path / "tiny", seeds=POLES, method="paper")
    assert table.iloc[0].tolist() == pytest.approx(["banker", *PLACES["banker"], "cold-competent"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"method": "paper"}, "need embeddings.*spacy download en_core_web_lg"),
        ({"seeds": POLES}, "need embeddings"),
        ({"method": "pca"}, "--method is 'pca'"),
        ({"embeddings": "xx_core_web_lg"}, "xx_core_web_lg is not installed"),
    ],
)
def test_mistakes_name_their_cure(given, message):
    with pytest.raises(ScmError, match=message):
        load_projector(**given)
