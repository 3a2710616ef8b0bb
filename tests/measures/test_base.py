"""A measure of a few lines gets all that the lexicon gets, checked against slow arithmetic."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from study_corpus import LEXICON, TARGETS, corpus, jackknife_error, one_row, pooled, with_parts

import scm_spacy
from scm_spacy import Measure, ScmError, ScmWarning


class Cups(Measure):
    """The share of words that are `cup`."""

    dimensions = ("cups",)

    def measure(self, passages):
        words = [text.split() for text in passages.texts]
        return [own.count("cup") for own in words], [len(own) for own in words]


class WordBefore(Measure):
    """Whether the word before a target's first mention is `kind`. It stands for a slow model."""

    dimensions = ("kind_before",)
    reads_targets = slow = True

    def __init__(self):
        self.seen = []

    def measure(self, passages):
        read = list(zip(passages.texts, passages.targets, passages.mentions, strict=True))
        self.seen.append(read)
        return [text[: mentions[0][0]].endswith("kind ") for text, _, mentions in read], 1


def run(measure, posts=None, **options):
    posts = corpus() if posts is None else posts
    return scm_spacy.study(posts, TARGETS, lexicon=LEXICON, measures=measure, **options)


def cups():
    posts = with_parts(corpus())
    words = posts["text"].str.split()
    return posts.assign(numerator=words.map(lambda x: x.count("cup")), denominator=words.map(len))


def test_a_new_measure_gets_scores_intervals_contrasts_and_a_figure(tmp_path):
    study, posts = run(Cups(), by="year", output=tmp_path), cups()
    nurses = posts[posts["nurse"]]

    row = one_row(study.overall_means, target="nurse", dimension="cups")
    assert (row["score"], row["baseline"]) == pytest.approx((pooled(nurses), pooled(posts)))
    # The variance is the jackknife's, or that of as many words drawn from all posts if it is more.
    shares = posts["numerator"] / posts["denominator"]
    variance = (posts["denominator"] * (shares - pooled(posts)) ** 2).mean()
    error = max(jackknife_error(pooled, nurses), np.sqrt(variance / nurses["denominator"].sum()))
    weights = nurses.groupby("bucket")["denominator"].sum()
    t = stats.t.ppf(0.975, weights.sum() ** 2 / (weights**2).sum() - 1)
    assert row["ci_high"] - row["score"] == pytest.approx(t * error)

    contrast = one_row(study.overall_mean_contrasts, target="nurse", versus="(rest)")
    assert contrast["difference"] == pytest.approx(pooled(nurses) - pooled(posts[~posts["nurse"]]))
    assert 0 < contrast["p"] <= contrast["p_adjusted"] <= 1
    assert one_row(study.mean_changes, target="nurse", comparison="trend")["net_of_baseline"]

    assert ">cups<" in (tmp_path / "means.svg").read_text("utf-8")
    assert "We also compared the targets on cups," in (tmp_path / "report.html").read_text("utf-8")
    record = json.loads((tmp_path / "run.json").read_text("utf-8"))
    assert record["settings"]["measures"] == [{"dimensions": ["cups"], "settings": None}]


def test_a_new_measure_is_drawn_over_time_and_on_its_plane_if_it_has_one(tmp_path):
    class Planar(Measure):
        dimensions = ("own_warmth", "own_competence")

        def measure(self, passages):
            return [[text.count("kind"), text.count("smart")] for text in passages.texts], 1

    def drawn():
        return {path.stem for path in tmp_path.glob("*.svg") if path.stem[:3] in ("own", "mea")}

    run([Cups(), Planar()], by=["year", "country"], output=tmp_path)
    own = {f"own_{name}" for name in ("plane", "groups", "paths", "time_series")}
    assert drawn() == own | {"means", "means_time_series"}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(f">{name}.png" in page for name in drawn())
    run([], output=tmp_path)
    assert drawn() == set()


def test_a_new_measure_changes_no_other_score():
    options = {"by": "year", "mean": "n", "window": 2}
    posts = corpus().assign(n=range(400))
    alone, beside = run([], posts, **options), run([Cups(), WordBefore()], posts, **options)
    pd.testing.assert_frame_equal(alone.contrasts, beside.contrasts)
    columns = ["score", "ci_low", "ci_high"]
    np.testing.assert_array_equal(
        alone.means[columns], beside.means.query("dimension == 'n'")[columns]
    )


def test_a_measure_of_targets_reads_only_their_passages():
    measure = WordBefore()
    texts = ["Tea.", "Ünkind Nurse; kind doctor, and the doctor's tea", None, "a kind #nurse"]
    run(measure, pd.DataFrame({"text": [*texts, "kind clerk"]}))
    read = [(target, [text[a:b] for a, b in spans]) for text, target, spans in measure.seen[0]]
    assert read == [
        ("nurse", ["Nurse"]),
        ("doctor", ["doctor", "doctor's"]),
        ("nurse", ["nurse"]),
        ("clerk", ["clerk"]),
    ]


def test_a_measure_with_no_baseline_is_compared_as_it_is(tmp_path):
    study, posts = run(WordBefore(), by="year", output=tmp_path), with_parts(corpus())
    share = {
        name: posts[posts[name]]["text"].str.contains(f"kind {name}").groupby(posts["year"]).mean()
        for name in TARGETS
    }
    row = one_row(study.means, target="nurse", year="2020")
    assert row["score"] == pytest.approx(share["nurse"][2020])
    assert row["ci_low"] < row["score"] < row["ci_high"]
    assert study.means["baseline"].isna().all()

    assert set(study.mean_contrasts["versus"]) == {"doctor", "clerk"}
    contrast = one_row(study.mean_contrasts, target="nurse", versus="clerk", year="2023")
    assert contrast["difference"] == pytest.approx(share["nurse"][2023] - share["clerk"][2023])

    changes = study.mean_changes.query("target == 'nurse'")
    change = one_row(changes, comparison="difference", year="2023", versus="2019")
    assert change["difference"] == pytest.approx(share["nurse"][2023] - share["nurse"][2019])
    sizes = posts[posts["nurse"]].groupby("year").size()
    slope = np.polyfit(sizes.index, share["nurse"], 1, w=np.sqrt(sizes))[0]
    assert one_row(changes, comparison="trend")["difference"] == pytest.approx(slope)
    assert changes["p"].notna().all()
    assert not changes["net_of_baseline"].any()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "so there is no baseline" in page
    assert "is the score of all posts. A hollow" not in page
    assert not study.overall_means["thin"].iloc[0]


def test_a_baseline_with_no_values_is_as_none():
    class Unscored(WordBefore):
        reads_posts = True

        def measure(self, passages):
            read = zip(passages.texts, passages.mentions, strict=True)
            return [text[: at[0][0]].endswith("kind ") if at else None for text, at in read], 1

    study = run(Unscored(), by="year")
    pd.testing.assert_frame_equal(study.mean_changes, run(WordBefore(), by="year").mean_changes)


def test_a_measure_with_no_values_gets_a_warning():
    measure = type("Silent", (Cups,), {"measure": lambda _, x: ([None] * len(x), 1)})()
    with pytest.warns(ScmWarning, match="No post has a value for cups"):
        assert run(measure).means["score"].isna().all()


def test_small_rates_are_not_rounded_to_nothing(tmp_path):
    class Rare(Cups):
        def measure(self, passages):
            return [0.000123] * len(passages), 1

    run(Rare(), output=tmp_path)
    assert "0.000123<br>" in (tmp_path / "report.html").read_text("utf-8")


def test_a_measure_may_read_both_posts_and_targets():
    class Named(Measure):
        dimensions, reads_targets, reads_posts = ("named",), True, True

        def measure(self, passages):
            return [len(target or "") for target in passages.targets], 1

    study = run(Named())
    assert study.means["score"].tolist() == [0, *map(len, TARGETS)]
    assert one_row(study.mean_contrasts, target="doctor", versus="(rest)")["difference"] == 6
    pd.testing.assert_frame_equal(study.contrasts, run([]).contrasts)


def test_columns_limits_missing_values_and_variants():
    class Scaled(Measure):
        dimensions, columns, limits = ("a", "b"), ("x",), (0, 1)

        def __init__(self, by=1):
            self.by = by

        def measure(self, passages):
            return [[self.by * float(x or "nan"), 1] for x in passages.column("x")], 1

        def variants(self):
            return {"halved": Scaled(0.5)}

    posts = pd.DataFrame({"text": [*["nurse"] * 3, "doctor", "clerk"], "x": [1, 0, None, 1, 1]})
    study = run(Scaled(), posts, robustness=True)
    row = one_row(study.means, target="nurse", dimension="a")
    assert row[["posts", "scored", "score", "ci_low", "ci_high"]].tolist() == [3, 2, 0.5, 0, 1]
    rows = study.robustness.query("dimension == 'a' and target == 'nurse' and versus == 'doctor'")
    assert rows[["variant", "difference"]].to_numpy().tolist() == [
        ["main", -0.5],
        ["halved", -0.25],
    ]
    with pytest.raises(ScmError, match="no column 'x'"):
        run(Scaled(), posts[["text"]])


@pytest.mark.parametrize("settings", [None, {}])
def test_a_broken_run_resumes_only_if_the_measure_says_what_it_depends_on(tmp_path, settings):
    class Breaking(WordBefore):
        def measure(self, passages):
            if len(self.seen) == self.lasts:
                raise KeyboardInterrupt
            return super().measure(passages)

        def settings(self):
            return settings

    posts, first, second = corpus(2000), Breaking(), Breaking()
    first.lasts, second.lasts = 2, None
    with pytest.raises(KeyboardInterrupt):
        run(first, posts, output=tmp_path, workers=1)
    study = run(second, posts, output=tmp_path)
    assert study.record["shards"] == {"total": 4, "resumed": 0 if settings is None else 2}
    pd.testing.assert_frame_equal(study.means, run(WordBefore(), posts).means)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda x: (np.full(len(x), 2), 1), r"gave 2, outside its limits \(0, 1\)"),
        (lambda x: (list(map(len, x.mentions)), 1), "Set its reads_targets"),
        (lambda x: np.ones(len(x)), r"must return \(numerators, denominators\)"),
        (lambda x: (np.ones(len(x) + 1), 1), r"must have the shape \(400, 1\)"),
        (lambda x: (np.ones(len(x)), 0.5), "not a count"),
        (lambda x: (np.ones(len(x)), -1), "not a count"),
        (lambda x: (np.full(len(x), np.inf), 1), "infinite"),
        (lambda x: (["high"] * len(x), 1), "numbers"),
    ],
)
def test_a_faulty_result_is_refused(result, message):
    class Faulty(Cups):
        limits = (0, 1)

        def measure(self, passages):
            return result(passages)

    with pytest.raises(ScmError, match=message):
        run(Faulty())


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        (Cups, "Give an instance"),
        ([Cups(), Cups()], "Two measures have the dimension 'cups'"),
        (type("Bare", (Cups,), {"dimensions": "cups"})(), "must list its dimensions"),
        (type("Cited", (Cups,), {"references": "Me 2020"})(), "must list its references"),
        (type("Warm", (Cups,), {"dimensions": ["warmth"]})(), "the dimension 'warmth'"),
        (type("Varied", (Cups,), {"variants": lambda _: {"main": Cups()}})(), "named 'main'"),
        (type("Idle", (Cups,), {"reads_posts": False})(), "reads nothing"),
    ],
)
def test_a_faulty_measure_is_refused_before_any_post_is_read(measures, message):
    with pytest.raises(ScmError, match=message):
        run(measures, "absent.csv", robustness=True)


def test_settings_must_be_plain_data(tmp_path):
    measure = type("Odd", (Cups,), {"settings": lambda _: {"rate": np.float32(1)}})()
    with pytest.raises(ScmError, match="must return plain data"):
        run(measure, output=tmp_path)
