"""Several lexicons as one, the rule for warmth, and the ordinal classes."""

import pytest
from lexicon_files import VAD_HEADER, VAD_WORDS, rows_of, warmth_file

from scm_spacy import ScmWarning, load_lexicon


@pytest.fixture
def facets(write):
    return [
        write("NRC-MoralTrustworthy-Lexicon.txt", warmth_file({"kind": 1.8, "sly": -2.4})),
        write("NRC-SocialWarmth-Lexicon.txt", warmth_file({"kind": 2.7, "sly": 0.3})),
    ]


@pytest.mark.parametrize(
    ("trust", "sociability", "warmth"),
    [
        (0.9, 0.2, 0.9),
        (-0.9, 0.5, -0.9),
        (0.1, -0.4, -0.4),
        (-0.5, 0.5, 0.5),
        (0.5, -0.5, -0.5),
        (0.7, "", 0.7),
        ("", 0.3, 0.3),
    ],
)
def test_warmth_is_the_larger_facet_and_sociability_on_a_tie(write, trust, sociability, warmth):
    path = write("own.csv", f"term,trust,sociability\na,{trust},{sociability}\nb,-1,-1\n")
    assert load_lexicon(path).column("warmth")[0] == warmth


def test_listed_warmth_is_kept(write):
    path = write("own.csv", "term,warmth,trust,sociability\na,0.1,-1,0.5\n")
    assert rows_of(load_lexicon(path)) == {"a": [0.1, -1, 0.5]}


def test_trust_sociability_and_dominance(write, facets):
    loaded = load_lexicon([*facets, write("NRC-VAD-Lexicon-v2.1.txt", VAD_HEADER + VAD_WORDS)])
    assert loaded.dimensions[:4] == ("warmth", "competence", "trust", "sociability")
    assert {term: row[:4] for term, row in rows_of(loaded).items()} == {
        "kind": [0.9, 0.4, 0.6, 0.9],
        "sly": [-0.8, None, -0.8, 0.1],
        "meek": [None, -0.9, None, None],
    }
    assert [source.scale for source in loaded.sources] == ["-3 to 3", "-3 to 3", "-1 to 1"]


def test_a_few_added_warmth_ratings_do_not_hide_the_rest(write, facets):
    loaded = load_lexicon([*facets, write("own.csv", "term,warmth\nsly,-0.1\nsus,-1\n")])
    warmth = loaded.to_frame()["warmth"].to_dict()
    assert warmth == pytest.approx({"kind": 0.9, "sly": -0.1, "sus": -1})


def test_the_later_lexicon_wins_with_a_warning(write, lexicon):
    with pytest.warns(ScmWarning, match="own replaces the warmth of 1 terms"):
        loaded = load_lexicon([lexicon, write("own.csv", "term,warmth\ntea,-0.5\nkind,1\n")])
    assert [rows_of(loaded)[term] for term in ("tea", "kind", "rude")] == [[-0.5], [1], [-0.67]]


def test_scale_is_for_own_tables_only(write, facets):
    loaded = load_lexicon([facets[0], write("own.csv", "term,status\nkind,7\n")], scale="1:9")
    assert rows_of(loaded)["kind"] == [0.6, 0.5]


def test_ordinal_classes_include_their_bounds(write):
    means = {0: 0, 0.49: 0, 0.5: 1, 1.49: 1, 1.5: 2, 2.49: 2, 2.5: 3, 3: 3}
    means |= {-mean: -level for mean, level in means.items()}
    rows = "".join(f"w{i},{mean},\n" for i, mean in enumerate(means))
    classes = load_lexicon(write("own.csv", f"term,warmth,competence\n{rows}x,,3\n")).classes()
    assert classes["warmth"].dropna().tolist() == list(means.values())
    assert classes["competence"].count() == 1


def test_ordinal_classes_survive_rounding_to_three_decimals(write):
    path = write("own.csv", "term,warmth\na,0.167\nb,0.5\nc,0.833\nd,-0.833\ne,0.832\n")
    assert load_lexicon(path).classes()["warmth"].tolist() == [1, 2, 3, -3, 2]
