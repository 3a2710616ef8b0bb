"""Groups on the plane. The groups and their words are invented."""

import json

import numpy as np
import pandas as pd
import pytest
import spacy
from group_vectors import OPTIONS, SEEDS, given, needs_wordnet

from scm_spacy import ScmError, ScmWarning, load_embeddings, load_projector, polar_groups
from scm_spacy.report.figures.plane import draw_groups
from scm_spacy.report.style import render

ELF = given(elf="teapot caring kind Kind kind feeble black black_magic")


def study(pairs, **options):
    return polar_groups(pairs, **OPTIONS | options)


def test_a_group_lies_at_the_mean_of_its_included_words():
    (elf,) = study(ELF).to_dict("records")
    assert elf["warmth"] == pytest.approx((0.4 + 3 * 0.5 - 0.1) / 5 / 2)
    assert elf["competence"] == pytest.approx((-0.2 - 3 * 0.1 - 0.5) / 5 / 2)
    assert (elf["quadrant"], elf["typical"]) == ("warm-incompetent", "caring")
    assert elf["included"] == ["caring", "kind", "feeble"]
    assert (elf["discarded"], elf["demographic"]) == (["teapot"], ["black", "black magic"])
    assert (elf["given"], elf["used"]) == (8, 5)


def test_the_distance_is_to_the_mean_of_all_words_and_is_taken_once():
    # `not` and `teapot` are at right angles, so the cosines with 3 : 1 are 3/√10 and 1/√10.
    pairs = given(elf="not not not teapot")
    words = study(pairs, table="words")
    assert words["distance"].tolist() == pytest.approx([1 - 3 / 10**0.5, 1 - 1 / 10**0.5])
    assert words["typicality"].tolist() == pytest.approx([1, 0], abs=1e-6)
    assert [study(pairs, max_distance=limit)["used"][0] for limit in (0.68, 0.69)] == [3, 4]


def test_words_are_set_aside_by_the_rules_of_the_vectors_language():
    nlp = spacy.blank("fr")
    vectors = {
        "gentil": (1, 0),
        "cruel": (-1, 0),
        "habile": (0, 1),
        "nul": (0, -1),
        "arabe": (1, 1),
    }
    for word, vector in vectors.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    seeds = {
        "warmth": {"high": ["gentil"], "low": ["cruel"]},
        "competence": {"high": ["habile"], "low": ["nul"]},
    }
    pairs = given(elfe="cruel pas_gentil arabe")
    with pytest.warns(ScmWarning, match="Negated phrases"):
        (elf,) = polar_groups(pairs, embeddings=nlp, seeds=seeds, max_distance=2).to_dict("records")
    assert (elf["negated"], elf["demographic"]) == (["pas gentil"], ["arabe"])
    assert elf["included"] == ["cruel"]


def test_counts_stand_for_repeated_rows_in_any_order():
    counted = ELF["word"].str.lower().value_counts().reset_index().assign(group="elf")
    for table in ("groups", "words"):
        pd.testing.assert_frame_equal(study(counted[::-1], table=table), study(ELF, table=table))


def test_words_without_a_position_are_named_and_counted():
    with pytest.warns(ScmWarning) as caught:
        table = study(given(elf="kind qzx qzx not_smart", orc="women very_qzx"))
    unknown, negated, empty = (str(warning.message) for warning in caught)
    assert "'qzx', 'very qzx'" in unknown
    assert "'not smart'" in negated
    assert "'orc'" in empty
    assert table["warmth"].tolist() == pytest.approx([0.25, np.nan], nan_ok=True)
    counts = {"included": 1, "discarded": 0, "demographic": 1, "negated": 1, "unknown": 3}
    assert table.attrs["record"]["words"] == {"stereotype": counts}


def test_a_hyphenated_negation_is_kept_only_with_a_vector_of_its_own():
    with pytest.warns(ScmWarning, match="Negated phrases"):
        elf = study(given(elf="non-violent non-smart less_kind")).iloc[0]
    assert (elf["included"], elf["negated"]) == (["non-violent"], ["less kind", "non-smart"])


def test_an_encoder_projects_negated_phrases_as_the_projector_does():
    encoder = load_embeddings(OPTIONS["embeddings"])
    encoder.contextual = True
    elf = study(given(elf="not_smart"), embeddings=encoder, method="ridge").iloc[0]
    projector = load_projector(encoder, SEEDS, "ridge")
    (point,) = projector.project(["not smart"])
    assert [elf["warmth"], elf["competence"]] == pytest.approx(point)
    assert point != pytest.approx(projector.project_vectors(encoder(["not smart"]))[0])


def test_a_group_with_few_different_words_is_thin():
    pairs = given(elf="kind kind caring weak feeble", orc="kind polite caring weak feeble")
    assert study(pairs)["thin"].tolist() == [True, False]


def test_function_words_do_not_move_a_phrase():
    assert study(given(elf="very_kind"))["warmth"][0] == pytest.approx(0.25)


def test_own_demographic_words_replace_the_list(write):
    for words in (["Teapot"], write("own.txt", "teapot\n")):
        assert study(ELF, demographic=words)["demographic"][0] == ["teapot"]
    for nothing in ([], "none"):
        assert study(ELF, demographic=nothing)["demographic"][0] == []


def test_two_stereotypes_of_one_group_are_told_apart():
    pairs = given(guard="brave heroic helpful corrupt corrupt crooked unfair teapot", elf="kind")
    clusters = study(pairs, table="clusters")
    assert clusters[["group", "cluster", "quadrant", "count"]].to_numpy().tolist() == [
        ["guard", 1, "cold-competent", 4],
        ["guard", 2, "warm-competent", 3],
    ]
    assert set(clusters["words"][0]) == {"corrupt", "crooked", "unfair"}
    assert clusters["typical"].tolist() == ["crooked", "heroic"]
    assert clusters["warmth"].tolist() == pytest.approx([-1.3 / 8, 0.15])
    assert clusters["share"].tolist() == [4 / 8, 3 / 8]
    assert study(pairs, table="clusters", cluster_distance=2)["count"].tolist() == [8]


def test_opposites_with_close_vectors_are_not_one_cluster():
    clusters = study(given(elf="kind caring merciful rude nerdy ruthless"), table="clusters")
    assert sorted(map(sorted, clusters["words"])) == [
        ["caring", "kind", "merciful"],
        ["nerdy", "rude", "ruthless"],
    ]


def test_agreement_with_surveys():
    pairs = given(Nurse="polite", manager="smart", chemist="rude", engineer="level", elf="kind")
    table = study(pairs, table="agreement")
    assert table[
        ["measure", "groups", "agree", "percent", "baseline_percent"]
    ].to_numpy().tolist() == [
        ["quadrant", 4, 1, 25, 75],
        ["warmth", 4, 2, 50, 75],
        ["competence", 4, 3, 75, 100],
    ]
    assert table["paper_percent"].isna().all()


def test_the_bundled_table_gives_positions_and_says_what_it_skips():
    pairs = given(elf="kind friendly loving black", orc="cruel rude")
    with pytest.warns(ScmWarning, match="no outlier was discarded.*spacy download"):
        table = polar_groups(pairs)
    assert table["warmth"][0] > 0 > table["warmth"][1]
    assert table["typical"].isna().all()
    assert table["demographic"][0] == ["black"]
    assert table.attrs["record"]["settings"]["max_distance"] is None
    with pytest.raises(ScmError, match=r"'clusters' needs full vectors.*spacy download"):
        polar_groups(pairs, table="clusters")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "nope"}, "--table is 'nope'"),
        ({"table": "agreement"}, "section 4.2"),
        ({"table": "strategies"}, "needs anti-stereotypes"),
        ({"max_distance": 60}, "--max-distance is 60"),
        ({"cluster_distance": float("nan")}, "--cluster-distance is nan"),
        ({"word_column": "group"}, "two roles"),
        ({"seeds": {"warmth": SEEDS["warmth"]}}, "Give seeds for both"),
        ({"output": "plot.png"}, "Give a folder"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ScmError, match=message):
        study(ELF, **options)


def test_the_order_of_the_axes_in_the_seeds_does_not_matter():
    pd.testing.assert_frame_equal(study(ELF, seeds=dict(reversed(SEEDS.items()))), study(ELF))


def test_the_plot_shows_each_group_where_it_lies():
    table = study(given(**{"$5 or $6": "kind", "nurse": "smart"}))
    figure = draw_groups(table)
    labels = {text.get_text(): text.xy for text in figure.axes[0].texts if hasattr(text, "xy")}
    assert labels == {"$5 or $6": pytest.approx((-0.05, 0.25)), "nurse": pytest.approx((0.2, 0.05))}
    assert figure.axes[0].get_ylim()[0] < 0
    assert b">$5 or $6<" in render(figure, "svg")


def test_too_many_groups_are_plotted_without_labels():
    table = pd.DataFrame(
        {"group": range(201), "warmth": np.linspace(-1, 1, 201), "competence": 0.1}
    )
    with pytest.warns(ScmWarning, match="no labels"):
        assert len(draw_groups(table).axes[0].collections[0].get_offsets()) == 201


@needs_wordnet
def test_a_folder_holds_only_the_last_run_and_keeps_text_inert(tmp_path):
    study(given(nurse="kind/rude"), output=tmp_path)
    assert {"agreement.csv", "means.csv", "strategies.csv"} < {p.name for p in tmp_path.iterdir()}
    study(ELF.assign(group="=1+1"), output=tmp_path)
    files = ["clusters.csv", "groups.csv", "groups.pdf", "groups.png", "groups.svg", "words.csv"]
    assert {path.name for path in tmp_path.iterdir()} == {*files, "run.json"}
    assert json.loads((tmp_path / "run.json").read_text())["outputs"] == files
    row = pd.read_csv(tmp_path / "groups.csv").iloc[0]
    assert (row["group"], row["included"]) == ("'=1+1", "caring; kind; feeble")


def test_other_files_are_never_replaced(write, tmp_path):
    path = write("pairs.csv", "group,word\nelf,kind\n")
    with pytest.raises(ScmError, match=r"would replace .*pairs\.csv"):
        study(path, output=tmp_path)
    with pytest.raises(ScmError, match=r"would replace .*pairs\.csv"):
        study(ELF, output=tmp_path)
    assert path.read_text() == "group,word\nelf,kind\n"


def test_the_command(scm, write, tmp_path):
    OPTIONS["embeddings"].to_disk(tmp_path / "tiny")
    write("seeds.csv", "axis,high,low\nwarmth,warmest,coldest\ncompetence,ablest,worst\n")
    write("in.csv", "group,word\nnurse,smart\nnurse,woman\n")
    options = ["--embeddings", "tiny", "--seeds", "seeds.csv", "--method", "paper"]
    done = scm("polar", "groups", "in.csv", *options, "--json")
    (nurse,) = json.loads(done.stdout)
    assert (nurse["competence"], nurse["demographic"]) == (pytest.approx(0.2), ["woman"])
    assert "2 stereotype words = 1 included + 1 demographic." in done.stderr
    assert "1 of 1 groups lie in the quadrant expected" in done.stderr


def test_the_command_prints_the_lists(scm):
    done = scm("polar", "groups", "-", stdin=b"group,word\nelf,kind\nelf,woman\n")
    assert done.stdout.endswith("\nelf\n  included: kind\n  demographic: woman\n")
    assert "None" not in done.stdout
