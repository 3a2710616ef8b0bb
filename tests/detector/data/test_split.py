import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from scm_spacy import ScmError, ScmWarning, audit_split, split_corpus
from scm_spacy.detector.data.folds import assign_folds, best_fold, class_counts

SPLITS = ("train", "dev", "test")


def threads(count=200, seed=0):
    """Heavy-tailed threads, in some of which stereotypes cluster."""
    draw, rows = random.Random(seed), []
    for thread in range(count):
        rate = draw.choice([0.05, 0.6])
        for reply in range(min(int(draw.paretovariate(1.2)), 30)):
            rows.append(
                {
                    "id": f"{thread}-{reply}",
                    "parent_id": f"{thread}-0" if reply else "",
                    "talk": f"0{thread}",
                    "text": f" reply {reply} in thread {thread}\n",
                    "label": str(int(draw.random() < rate)),
                }
            )
    return pd.DataFrame(rows)


def read(folder):
    return {
        split: [json.loads(line) for line in (folder / f"{split}.jsonl").read_bytes().splitlines()]
        for split in SPLITS
    }


@pytest.mark.parametrize("group_column", ["talk", None])
def test_every_row_is_kept_whole_and_no_thread_is_shared(tmp_path, group_column):
    corpus = threads()
    corpus.to_csv(tmp_path / "corpus.csv", index=False)
    options = {"label_column": "label", "group_column": group_column}
    result = split_corpus(tmp_path / "corpus.csv", tmp_path / "out", **options)
    sides = read(tmp_path / "out")
    rows = sorted((row for side in sides.values() for row in side), key=lambda row: row["id"])
    assert rows == corpus.sort_values("id").to_dict("records")
    assert sum(len({row["talk"] for row in side}) for side in sides.values()) == 200
    assert len(sides["test"]) / len(rows) == pytest.approx(0.2, abs=0.005)
    assert len(sides["dev"]) / (len(rows) - len(sides["test"])) == pytest.approx(0.1, abs=0.005)
    for side in sides.values():
        rate = np.mean([row["label"] == "1" for row in side])
        assert rate == pytest.approx((corpus["label"] == "1").mean(), abs=0.03)
    assert result.record["chosen"]["test"]["candidates"] == 100
    assert not audit_split(tmp_path / "out", group_column="talk")["shared"].any()


def test_the_seed_decides_the_split_and_the_order_of_the_rows_does_not(tmp_path):
    def test_ids(corpus, seed):
        split_corpus(corpus, tmp_path, label_column="label", group_column="talk", seed=seed)
        return {row["id"] for row in read(tmp_path)["test"]}

    assert test_ids(threads(), 0) == test_ids(threads().sample(frac=1, random_state=1), 0)
    assert test_ids(threads(), 0) != test_ids(threads(), 1)


@pytest.mark.parametrize("weight", [1, 8])
def test_the_best_fold_has_the_least_norm_of_the_scaled_distances(weight):
    corpus = threads(40)
    counts = class_counts(pd.factorize(corpus["talk"])[0], corpus["label"])
    sizes = counts.sum(axis=1)
    folds = [row == fold for row in assign_folds(counts, [0.2] * 5, 20, 3) for fold in range(5)]
    points = np.array(
        [
            (abs(sizes[x].sum() / sizes.sum() - 0.2), wasserstein_distance(sizes[x], sizes[~x]))
            for x in folds
        ]
    )
    scaled = (points - points.min(axis=0)) / np.ptp(points, axis=0) * [weight, 1]
    held, _ = best_fold(counts, 0.2, repeats=20, size_weight=weight, seed=3)
    assert (held == folds[np.linalg.norm(scaled, axis=1).argmin()]).all()


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.integers(2, 5))
def test_single_rows_are_dealt_evenly_within_each_class(classes, folds):
    places = assign_folds(class_counts(range(len(classes)), classes), [1 / folds] * folds, 1, 0)[0]
    for name in set(classes):
        assert np.ptp(np.bincount(places[np.equal(classes, name)], minlength=folds)) <= 1


def test_json_values_keep_their_types(write, tmp_path):
    rows = [
        {"text": f"post {i} \ud83d", "label": i % 2, "id": 2**60 + i, "more": {"a": [None, 0.5]}}
        for i in range(50)
    ]
    split_corpus(
        write("c.jsonl", "\n".join(map(json.dumps, rows))), tmp_path / "o", label_column="label"
    )
    found = [row for side in read(tmp_path / "o").values() for row in side]
    assert sorted(found, key=lambda row: row["id"]) == rows


def test_copies_of_a_text_stay_together_where_there_are_no_threads(tmp_path):
    rows = [(f"{case} {i}", i % 2) for i in range(50) for case in ("post", "POST ")]
    result = split_corpus(pd.DataFrame(rows, columns=["text", "y"]), tmp_path, label_column="y")
    assert result.audit["kind"].tolist() == ["texts"] * 3
    assert not result.audit["shared"].any()


def test_convert_follows_the_new_split_and_not_the_one_the_corpus_came_with(tmp_path, convert):
    result = split_corpus(threads().assign(split="train"), tmp_path / "s", label_column="label")
    assert {row["split"] for row in read(tmp_path / "s")["test"]} == {"train"}
    assert convert(tmp_path / "s").record["counts"]["examples"] == result.record["counts"]["rows"]


def test_the_audit_counts_shared_threads_authors_and_texts(scm, write):
    write(
        "corpus.csv",
        "text,thread,author,split\nHello,a,ann,train\nTwo,b,bo,train\nThree,c,[deleted],train\n"
        "hello ,a,cy,test\nFive,a,bo,test\nSix,d,[deleted],test\nSeven,e,,test\n",
    )
    rows = json.loads(scm("data", "audit", "corpus.csv", "--json").stdout)
    assert [(x["kind"], x["shared"], x["total"], x["rows"], x["share"]) for x in rows] == [
        ("threads", 1, 5, 2, 0.5),
        ("authors", 1, 3, 1, 0.25),
        ("texts", 1, 6, 1, 0.25),
    ]


def test_the_command_accounts_for_every_row(scm, tmp_path):
    threads().to_csv(tmp_path / "c.csv", index=False)
    done = scm("data", "split", "c.csv", "--group-column=talk", "--label-column=label", "-o", "out")
    assert (
        f"{len(threads())} rows read = {len(read(tmp_path / 'out')['train'])} train" in done.stderr
    )


def test_one_huge_thread_is_reported(tmp_path):
    corpus = (
        threads(3).iloc[:0].reindex(range(100)).assign(text="x", label="1", id="", parent_id="")
    )
    corpus["talk"] = ["a"] * 96 + list("bcde")
    with pytest.warns(ScmWarning, match="the groups allow no nearer"):
        split_corpus(corpus, tmp_path, label_column="label", group_column="talk")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_column": "lable"}, "--label-column names 'lable'"),
        ({"group_column": "label"}, "2 groups, too few"),
        ({"label_column": "id"}, "too many to stratify"),
        ({"test_share": 20}, "--test-share is 20"),
    ],
)
@pytest.mark.filterwarnings("ignore::scm_spacy.errors.ScmWarning")
def test_mistakes_are_named(tmp_path, options, message):
    with pytest.raises(ScmError, match=message):
        split_corpus(threads(), tmp_path, **{"label_column": "label"} | options)
    assert not list(tmp_path.iterdir())


def test_a_users_own_files_are_not_replaced(write, tmp_path):
    write("train.jsonl", "mine")
    with pytest.raises(ScmError, match="would replace"):
        split_corpus(threads(), tmp_path, label_column="label")
    with pytest.raises(ScmError, match="All the rows are in train"):
        audit_split(threads().assign(split="train"))


def test_the_audit_does_not_pass_what_it_cannot_see(write):
    train, test = write("train.csv", "id,text\n1,a\n1,a\n"), write("test.csv", "id,text\n2,b\n")
    assert audit_split([train, test])["kind"].tolist() == ["texts"]
    with pytest.raises(ScmError, match=r"eval\.csv is not train, dev or test"):
        audit_split([train, test, write("eval.csv", "id,text\n1,a\n")])
    with pytest.warns(ScmWarning, match="is named for dev, but its column 'split' says otherwise"):
        audit_split([train, write("dev.csv", "text,split\na,train\nb,test\n")])


def test_a_split_by_author_reports_the_threads_that_it_shares(tmp_path):
    corpus = threads().assign(author=lambda rows: rows.index % 100)
    audit = split_corpus(corpus, tmp_path, label_column="label", group_column="author").audit
    shared = audit.groupby("kind")["shared"].sum()
    assert shared["threads"] > shared["authors"] == 0


def test_a_row_of_totals_goes_to_no_split(write, tmp_path):
    rows = "".join(f"t{n},{n % 2}\n" for n in range(40))
    corpus = write("corpus.csv", f"text,label\n{rows} Total ,20\n")
    with pytest.warns(ScmWarning, match="line 42: 'Total' sums up"):
        result = split_corpus(corpus, tmp_path / "out", label_column="label", dev_share=0.25)
    assert result.labels["label"].tolist() == ["0", "1"]
    assert sum(map(len, read(tmp_path / "out").values())) == 40
