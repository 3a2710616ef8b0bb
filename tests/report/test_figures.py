from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Annotation, Text
from study_corpus import LEXICON, TARGETS, corpus

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.cli.printing import prepare_plot
from scm_spacy.report.style import FORMATS, render, styled


@pytest.fixture(scope="module")
def study():
    return scm_spacy.study(corpus(), TARGETS, by=["year", "country"], lexicon=LEXICON)


def labels_of(figure):
    return [text for text in figure.axes[0].texts if isinstance(text, Annotation)]


def test_the_plane_has_the_scores_and_the_baseline(study):
    scores = study.overall_scores.pivot(index="target", columns="dimension", values="score")
    figure = scm_spacy.plot_plane(study.overall_scores)
    for label in labels_of(figure):
        assert label.xy == tuple(scores.loc[label.get_text(), ["competence", "warmth"]])
    assert sorted(label.get_text() for label in labels_of(figure)) == sorted(TARGETS)
    upright, level = figure.axes[0].lines[:2]
    assert (upright.get_xdata()[0], level.get_ydata()[0]) == tuple(
        scores.loc["(all)", ["competence", "warmth"]]
    )
    assert figure.get_figwidth() == 3.5


def test_each_group_has_its_own_baseline(study):
    scores = study.scores_by("country")
    axes = scm_spacy.plot_plane(scores, x="warmth", y="competence", group="country").axes[0]
    expected = scores.query("target == '(all)' and dimension == 'warmth'")["score"].tolist()
    assert [line.get_xdata()[0] for line in axes.lines[:4:2]] == expected
    assert [text.get_text() for text in axes.get_legend().texts] == ["CA", "US"]


def test_paths_and_time_series_follow_the_years(study):
    scores = study.scores_by("year")
    expected = scores.query("target == 'nurse' and dimension == 'warmth'")["score"].tolist()
    assert list(scm_spacy.plot_plane(scores, path="year").axes[0].lines[0].get_ydata()) == expected
    line = scm_spacy.plot_time_series(scores, "year").axes[0].lines[0]
    assert (list(line.get_xdata()), list(line.get_ydata())) == ([2019, 2020, 2023], expected)


def test_word_shifts_have_a_bar_for_each_term(study):
    words = study.overall_words.query("target == 'clerk' and dimension == 'warmth'")
    axes = scm_spacy.plot_word_shifts(words, dimensions=["warmth"]).axes[0]
    assert [bar.get_width() for bar in axes.patches] == words["contribution"].tolist()
    assert [text.get_text() for text in axes.texts[1:]] == words["term"].tolist()


def test_tables_read_back_from_csv_can_be_plotted(tmp_path):
    scm_spacy.study(corpus(), TARGETS, by="year", lexicon=LEXICON, output=tmp_path)
    scores, words = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("scores", "words"))
    assert len(labels_of(scm_spacy.plot_plane(scores, path="year"))) == 6
    assert len(scm_spacy.plot_time_series(scores, "year").axes[0].lines) == 4
    assert scm_spacy.plot_word_shifts(words.query("year == 2020")).axes[0].patches


@pytest.mark.parametrize(("count", "spread"), [(12, 0.0), (25, 0.02), (60, 0.01), (60, 0.3)])
def test_labels_cover_neither_each_other_nor_a_point_and_stay_inside(count, spread):
    values = np.random.default_rng(0).normal(0.5, spread, (2, count))
    names = [f"target {'w' * (i % 7)}{i}" for i in range(count)]
    table = pd.DataFrame(
        {"word": names, "term": names, "warmth": values[0], "competence": values[1]}
    )
    figure = scm_spacy.plot_plane(table)
    with styled():  # As it is saved. Hinted text, the default on a screen, is a little wider.
        FigureCanvasAgg(figure).draw()
        boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts]
    assert len(labels_of(figure)) == count
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    points = figure.axes[0].transData.transform(values[::-1].T)
    assert not any(box.padded(4).count_contains(points) for box in boxes)
    assert all(
        figure.axes[0].bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners()
    )


def lookup_of(**points):
    warmth, competence = zip(*points.values(), strict=True)
    names = list(points)
    return pd.DataFrame({"word": names, "term": names, "warmth": warmth, "competence": competence})


def test_a_line_joins_each_label_to_its_own_point():
    table = lookup_of(criminal=(-1, 0), bully=(-1, 0.33), lazy=(-0.67, -1), god=(1, 1))
    figure = scm_spacy.plot_plane(table)
    FigureCanvasAgg(figure).draw()
    axes = figure.axes[0]
    points = table[["competence", "warmth"]].to_numpy()
    for point, label, line in zip(points, labels_of(figure), axes.lines[2:], strict=True):
        start, end = line.get_xydata()
        assert end == pytest.approx(point)
        assert Text.get_window_extent(label).padded(3).contains(*axes.transData.transform(start))
    assert [label.get_text() for label in labels_of(figure)] == table["word"].tolist()


def test_a_plane_with_no_point_is_drawn_in_silence(capsys):
    figure = scm_spacy.plot_plane(lookup_of(zzyzx=(np.nan, np.nan)))
    assert (labels_of(figure), capsys.readouterr().out) == ([], "")


def test_only_scores_of_matched_terms_are_said_to_be_of_words(study):
    scores = study.overall_scores
    assert scm_spacy.plot_plane(scores).axes[0].get_ylabel() == "Warmth of co-occurring words"
    names = {"warmth": "likes", "competence": "replies"}
    means = scores.drop(columns="matched").astype({"dimension": str}).replace({"dimension": names})
    axes = scm_spacy.plot_plane(means, x="replies", y="likes").axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Replies", "Likes")
    assert axes.texts[3].get_text().split() == ["more", "likes,", "more", "replies"]


def test_the_name_of_a_quadrant_stays_inside_it():
    figure = scm_spacy.plot_plane(lookup_of(kind=(1, 0.9)))
    FigureCanvasAgg(figure).draw()
    x, y = figure.axes[0].transData.transform((0, 0))
    boxes = [text.get_window_extent() for text in figure.axes[0].texts[:4]]
    assert not any(box.containsx(x) or box.containsy(y) for box in boxes)


def test_words_with_no_place_are_named_on_the_plot():
    table = lookup_of(kind=(1, 0), half=(1, np.nan), zzyzx=(np.nan, np.nan))
    (note,) = scm_spacy.plot_plane(table).texts
    assert note.get_text().endswith(": half, zzyzx")


def test_a_path_names_the_periods_at_its_ends(study):
    figure = scm_spacy.plot_plane(study.scores_by("year"), path="year", targets=["nurse"])
    assert {label.get_text() for label in labels_of(figure)} == {"2019", "nurse, 2023"}


def test_a_series_with_gaps_has_readable_ticks_and_flags_thin_scores():
    days = ["2020-02-02", "2020-02-29", "2020-04-04", "2020-04-23", "2020-05-19"]
    posts = corpus(50).assign(date=days * 10)
    scores = scm_spacy.coterms(posts, "nurse", by="day", lexicon=LEXICON)
    figure = scm_spacy.plot_time_series(scores, "day", dimensions=["warmth"])
    FigureCanvasAgg(figure).draw()
    boxes = [tick.get_window_extent() for tick in figure.axes[0].get_xticklabels()]
    assert len(boxes) > 2
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    hollow = figure.axes[0].collections[0]
    assert (len(hollow.get_offsets()), hollow.get_facecolor().tolist()) == (5, [[1, 1, 1, 1]])


def test_saving(study, tmp_path):
    figure = scm_spacy.plot_plane(study.overall_scores)
    starts = [path.read_bytes()[:4] for path in scm_spacy.save_figure(figure, tmp_path / "plane")]
    assert starts == [b"\x89PNG", b"<?xm", b"%PDF"]
    with pytest.raises(ScmError, match=r"must end in \.png"):
        scm_spacy.save_figure(figure, tmp_path / "plane.gif")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_figure_is_the_same_each_time(study, kind):
    first, second = (render(scm_spacy.plot_plane(study.overall_scores), kind) for _ in range(2))
    assert first == second


def test_a_command_checks_its_plot_before_the_work(write, tmp_path):
    seeds = write("seeds.svg", "kind")
    with pytest.raises(ScmError, match="both an input and the output"):
        prepare_plot(tmp_path / "seeds", None, [seeds])
    with pytest.raises(ScmError, match=r"must end in \.png"):
        prepare_plot(tmp_path / "plane.gif")
    assert prepare_plot(None, seeds) is None


def test_mistakes(study):
    with pytest.raises(ScmError, match="several rows for one target and dimension"):
        scm_spacy.plot_plane(study.scores)
    with pytest.raises(ScmError, match="no dimension 'trust' to plot"):
        scm_spacy.plot_plane(study.overall_scores, x="trust")
    with pytest.raises(ScmError, match="not a column of years"):
        scm_spacy.plot_time_series(study.scores_by("country"), "country")


def test_long_ticks_leave_the_planes_title_on_the_figure():
    scores = pd.DataFrame(
        {
            "target": ["a", "a", "b", "b"],
            "dimension": ["warmth", "competence"] * 2,
            "score": [-0.515, 0.1, -0.51, 0.2],
        }
    )
    scores = scores.assign(ci_low=scores["score"], ci_high=scores["score"], thin=False)
    figure = scm_spacy.plot_plane(scores)
    with styled():
        figure.draw_without_rendering()
    (axes,) = figure.axes
    assert len(axes.get_yticklabels()[0].get_text()) >= len("−0.515")
    assert axes.yaxis.get_tightbbox().x0 >= 0
