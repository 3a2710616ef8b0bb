"""Copies are no new evidence. All posts here are invented."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulations.copies import COPYINGS, copy_rejection_rates, read_tweets
from study_corpus import LEXICON, jackknife_error, one_row, pooled, with_parts

import scm_spacy
from scm_spacy.corpus import copies
from scm_spacy.corpus.copies import joint_hashes, name_hashes, text_hashes
from scm_spacy.io.arrow import string_array
from scm_spacy.io.cells import whole_number
from scm_spacy.matching.words import find_words

pytestmark = pytest.mark.filterwarnings("ignore:(Retweets are|Nearly all|.*cut short|5 authors)")
TARGETS = ["nurse", "doctor"]
VIRAL = "the doctor at the desk was rude and slow with everyone who came in"


def originals(size=240, seed=0):
    """Distinct posts, each by its own author, in which the two targets do not differ."""
    random = np.random.default_rng(seed)
    texts = [
        f"{TARGETS[i % 2]} of ward w{i} was {' '.join(random.choice(LEXICON['term'], 3))} today"
        for i in range(size)
    ]
    dates = random.choice(["2019-05-01", "2020-05-01", "2023-05-01"], size)
    return pd.DataFrame({"text": texts, "author": [f"a{i}" for i in range(size)], "date": dates})


def with_texts(posts, texts, **columns):
    added = {"text": texts, "author": [f"fan{i}" for i in range(len(texts))], "date": "2023-05-01"}
    return pd.concat([posts, pd.DataFrame(added | columns)], ignore_index=True)


def study(posts, **options):
    return scm_spacy.study(posts, TARGETS, lexicon=LEXICON, progress=False, **options)


def contrast(posts):
    return one_row(study(posts).contrasts, versus="doctor", dimension="warmth")


def copies_in(*texts, **columns):
    posts = pd.DataFrame({"text": [*texts, "nurse doctor"]}).assign(**columns)
    return study(posts).record["counts"]["among_posts"]["copies"]


@pytest.mark.parametrize(
    "form",
    [
        "RT @ann: {text}",
        "{text}",
        "@user{n} {text}!! https://t.co/{n}",
        "RT @ann: the doctor was rude",
        "rt <user> : the doctor was rude",
    ],
)
@pytest.mark.parametrize("columns", [["text", "author"], ["text"]])
def test_one_post_copied_often_is_no_finding(form, columns):
    posts = with_texts(originals(), [form.format(text=VIRAL, n=n) for n in range(150)])
    row = contrast(posts[columns])
    assert row["difference"] > 0.2
    assert row["p"] > 0.1
    assert row["thin"]


def test_nor_is_it_a_change_a_trend_or_a_mean():
    others = originals(600, seed=1).assign(
        text=lambda table: table["text"].str.replace("nurse|doctor", "desk", regex=True)
    )
    posts = with_texts(pd.concat([originals(), others]), [VIRAL] * 100)
    found = study(posts.assign(n=posts["text"].str.count("rude")), by="year", mean="n")
    for table in (found.changes.query("dimension == 'warmth'"), found.mean_changes):
        rows = table.query("target == 'doctor' and year == '2023'")
        assert set(rows["comparison"]) == {"difference", "trend"}
        assert (rows["p"] > 0.05).all()
    assert (found.overall_mean_contrasts["p"] > 0.05).all()


def test_equal_short_answers_are_chance_and_count_in_full():
    answers = ["the nurse was kind"] * 3 + ["the nurse was rude", "a kind doctor", "a rude doctor"]
    row = contrast(pd.Series(answers * 150))
    assert row["p"] < 1e-4
    assert not row["thin"]


def test_every_post_twice_says_what_it_said_once():
    once = originals()[["text"]]
    first, again = (
        contrast(posts)[["difference", "ci_low", "ci_high"]].tolist()
        for posts in (once, pd.concat([once, once]))
    )
    assert again == pytest.approx(first, abs=0.002)


def test_the_variance_is_that_by_author_and_by_text_less_that_by_both():
    random = np.random.default_rng(2)
    base = originals(120).assign(author=random.integers(40, size=120).astype(str))
    copied = base["text"].iloc[random.zipf(1.6, 90) % 120].tolist()
    posts = with_texts(base, copied, author=random.integers(60, size=90).astype(str))
    text = text_hashes(find_words(posts["text"].tolist())).whole
    both = joint_hashes(name_hashes(string_array(posts["author"].tolist())), text)
    shared = posts.groupby("text")["author"].transform("nunique") > 1
    parts = with_parts(posts).assign(by_text=text % 1024, by_both=both % 1024, shared=shared)
    side = parts[parts["nurse"]]

    def summed(way):
        variance = squares = 0
        for _, out in side[side["shared"]].groupby(way):
            shift = pooled(side.drop(out.index)) - pooled(side)
            variance += shift**2
            squares += out["denominator"].sum() ** 2
        return np.array([variance, squares])

    excess, squares = summed("by_text") - summed("by_both")
    assert excess > 0
    squares += (side.groupby("bucket")["denominator"].sum() ** 2).sum()
    quantile = stats.t.ppf(0.975, side["denominator"].sum() ** 2 / squares - 1)
    row = one_row(study(posts).scores, target="nurse", dimension="warmth")
    reach = quantile * np.sqrt(jackknife_error(pooled, side) ** 2 + excess)
    assert row["ci_high"] - row["score"] == pytest.approx(reach)


def test_what_counts_as_a_copy():
    long = f"{VIRAL} this morning, and then she told the next person in line to come back tomorrow"
    assert copies_in(VIRAL, VIRAL.upper(), f"RT @a: RT @b: {VIRAL}") == 2
    assert copies_in(long, f"RT @someone: {long}"[:139] + "…") == 1
    assert copies_in(long, f"rt @someone: {long}"[:137] + "...") == 1
    assert copies_in("RT if kind", "RT if kind", "Rtx: kind", "Rtx: kind") == 0
    assert copies_in(long, f"{long} again", f"{long} or never") == 0
    assert copies_in("so kind", "so kind", "so so so so so so", "so so so so so so") == 0
    assert copies_in("so kind", "so kind", "RT @a: so kind") == 1
    assert copies_in("so kind", "so kind", retweet=[True, True, False]) == 1


def test_a_record_with_the_same_id_and_text_is_one_post(write):
    early = write("early.csv", "id,author,text\n7,21,kind nurse\n8,22,rude nurse\n9,23,doctor\n")
    late = write("late.csv", "id,author,text\n8.0,22.0,rude nurse\n8.0,,rude nurse\n7.0,21.0,tea\n")
    found = study([early, late])
    row = one_row(found.scores, target="nurse", dimension="warmth")
    assert row[["posts", "authors", "score"]].tolist() == [2, 2, 0]
    assert found.scores["authors"].iloc[0] == 3
    assert found.record["counts"].items() >= {"records": 6, "posts": 4}.items()
    assert found.record["counts"]["skipped"] == {"repeat": 2}
    assert len(scm_spacy.score([early, late], lexicon=LEXICON)) == 6
    assert len(scm_spacy.score([early, late], lexicon=LEXICON, drop_duplicate_ids=True)) == 3


@pytest.mark.parametrize(("column", "by"), [("author", None), ("group", "group")])
def test_ids_that_start_again_lose_no_post(column, by):
    posts = pd.DataFrame({"id": 1, "text": "kind nurse and doctor", column: ["a", "b"]})
    assert study(posts, by=by).record["counts"]["posts"] == 2


def test_a_whole_post_is_one_however_it_was_found_or_signed():
    posts = pd.DataFrame({"id": 1, "text": f"nurse {VIRAL}", "query": [*"abc"]})
    found = study(posts.assign(author=[None, "ann", "4711"]), by="query")
    assert found.record["counts"]["posts"] == 1
    with pytest.warns(scm_spacy.ScmWarning, match="rounded"):
        assert study(posts.assign(id="1.23E+17")).record["counts"]["posts"] == 3


def test_ids_of_respondents_are_doubted_and_the_cure_works():
    answers = pd.DataFrame({"id": [*range(30)] * 3, "text": ["kind nurse", "rude doctor"] * 45})
    with pytest.warns(scm_spacy.ScmWarning, match="60 records.*--author-column"):
        study(answers)
    assert study(answers, author_column="id").scores["posts"].iloc[0] == 90


def test_neither_order_nor_stretches_change_a_result(monkeypatch):
    posts = with_texts(originals(), [VIRAL] * 40 + ["kind nurse"] * 40 + ["RT @a: rude nurse"] * 9)
    posts = posts.assign(id=posts.index.where(posts.index % 3 > 0)).drop(columns="author")
    posts = pd.concat([posts, posts[::7]])
    whole = study(posts, by="year")
    monkeypatch.setattr("scm_spacy.io.tables.frames.BATCH_ROWS", 37)
    monkeypatch.setattr(copies, "_STRETCH_ROWS", 50)
    parts = study(posts.sample(frac=1, random_state=0), by="year")
    assert parts.record["counts"] == whole.record["counts"]
    assert whole.record["counts"]["skipped"]["repeat"] > 20
    for name in ("scores", "contrasts", "changes"):
        pd.testing.assert_frame_equal(getattr(parts, name), getattr(whole, name))


@pytest.mark.parametrize("copying", [COPYINGS[2], COPYINGS[-1]], ids=lambda one: one.name)
def test_false_positives_in_a_short_simulation(copying):
    random = np.random.default_rng(0)
    words = ["kind", "honest", "cruel", "rude", "table", "window", "walk", "the", "of", "and"]
    texts = [f"{' '.join(random.choice(words, 11))} w{i}" for i in range(20_000)]
    ours, by_author = copy_rejection_rates(read_tweets(pd.Series(texts)), copying, runs=250)
    assert 0.015 <= ours <= 0.085
    assert by_author > 0.2


def test_names_hash_alike_just_where_whole_number_makes_them_alike():
    starts, ends = ("7", "-7", "a7", "7.5"), ("", ".0", ",0", ".00", ",00", ".000", "0", ".")
    names = [start + end for start in starts for end in ends]
    hashes = name_hashes(string_array(names))
    assert (
        pd.factorize(hashes)[0].tolist()
        == pd.factorize(pd.Series(names).map(whole_number))[0].tolist()
    )
