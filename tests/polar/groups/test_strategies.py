"""The five strategies, on invented pairs."""

import pytest
from group_vectors import OPTIONS, given, needs_wordnet

from scm_spacy import ScmError, ScmWarning, polar_groups
from scm_spacy.polar.groups.anti_stereotypes import STRATEGIES

pytestmark = needs_wordnet

PAIRS = given(
    elf="strong/weak strong/weak strong/rude smart/nerdy smart/kind polite/smart "
    "teapot/kind black/kind smart/black smart smart/level",
    orc="ruthless/caring",
)


def test_each_pair_has_a_strategy_or_a_reason():
    pairs = polar_groups(PAIRS, table="pairs", **OPTIONS)
    assert pairs["strategy"].fillna(pairs["left_out"]).tolist() == [
        *STRATEGIES,
        "stereotype discarded",
        "stereotype demographic",
        "anti-stereotype demographic",
        "anti-stereotype missing",
        "on an axis",
        "opposite_quadrant",
    ]
    assert pairs["count"].sum() == len(PAIRS)


def test_shares_overall_by_quadrant_and_by_salient_axis():
    table = polar_groups(PAIRS, table="strategies", **OPTIONS).query("unit == 'pairs'")
    assert table["n"].tolist() == [7, 6, 0, 1, 0, 5, 2]
    shares = table.set_index("stereotypes")[list(STRATEGIES)]
    assert shares.loc["all"].tolist() == pytest.approx([100 * n / 7 for n in (2, 2, 1, 1, 1)])
    assert shares.loc["competence-salient"].tolist() == [40, 20, 20, 20, 0]
    assert shares.loc["warmth-salient"].tolist() == [0, 50, 0, 0, 50]
    assert shares.loc["cold-incompetent"].isna().all()


def test_the_paper_stands_beside_stereoset_alone():
    stereoset = PAIRS.rename(columns={"group": "target"}).assign(bias_type="race")
    table = polar_groups(stereoset, table="strategies", **OPTIONS)
    assert table["source"].tolist() == ["measured", "paper"] * 8
    paper = table[table["source"] == "paper"]
    assert paper[list(STRATEGIES)].sum(axis=1).tolist() == pytest.approx([100] * 8, abs=0.25)
    assert paper["n"].iloc[0] == paper["n"].iloc[1:5].sum() == paper["n"].iloc[5:7].sum()


def test_means_take_quadrants_from_the_mean_and_antonyms_from_typical_words():
    pairs = given(
        elf="strong/weak strong/weak smart/rude",
        # The typical anti-stereotype, `inventive`, is cold, but the mean is warm.
        orc="rude/inventive rude/inventive rude/inventive rude/merciful",
        imp="kind",
    )
    means = polar_groups(pairs, table="means", **OPTIONS).astype(object).fillna("")
    assert means[["stereotype", "antonym", "anti_stereotype", "strategy"]].to_numpy().tolist() == [
        ["strong", "weak", "weak", "direct_antonym"],
        ["rude", "polite", "inventive", "opposite_quadrant"],
        ["kind", "unkind", "", ""],
    ]
    assert means["anti_warmth"][1] == pytest.approx((-0.3 + 0.5) / 4 / 2)
    shares = polar_groups(pairs, table="strategies", **OPTIONS).iloc[-1]
    assert shares.tolist() == ["means", "all", "measured", 2, 50, 50, 0, 0, 0]


def test_without_wordnet_groups_are_still_located(monkeypatch, tmp_path):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.setattr("scm_spacy.polar.wordnet._USUAL_PLACES", ())
    with pytest.raises(ScmError, match=r"needs WordNet.*wordnet-base"):
        polar_groups(PAIRS, table="strategies", **OPTIONS)
    with pytest.warns(ScmWarning, match="were not classified.*wordnet-base"):
        groups = polar_groups(PAIRS, output=tmp_path, **OPTIONS)
    assert groups["warmth"].notna().all()
    assert not (tmp_path / "strategies.csv").exists()
