import random
import shutil

import numpy as np
import pandas as pd
import pytest
import spacy
from tiny_encoders import WORDS, binary, posts

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.detector.data.docbins import context_options, read_folder
from scm_spacy.detector.experiments import tagging
from scm_spacy.detector.experiments.plan import load_config, with_settings
from scm_spacy.detector.experiments.runs import train_pipeline
from scm_spacy.detector.model.heads import infer_heads
from scm_spacy.detector.model.tags import detector_of, hashes_of, share_seen
from scm_spacy.io.outputs import write_record

pytestmark = pytest.mark.filterwarnings("ignore::scm_spacy.errors.ScmWarning")


def tag(data, output, tiny, **options):
    return scm_spacy.tag_corpus(
        data, output, config="detector-cpu", override=tiny, folds=2, **options
    )


def agreement(examples):
    return np.mean([(x.tag == "stereotype") == x.cats["stereotype"] for x in examples])


def test_tags_do_not_give_away_labels_that_can_only_be_learnt_by_heart(
    tmp_path, save_data, tiny, monkeypatch
):
    """Each thread has a word of its own and a random label."""
    labels = random.Random(0).sample([0, 1] * len(WORDS), len(WORDS))
    rows = [
        (" ".join([x] * n), None, binary(y))
        for x, y in zip(WORDS, labels, strict=True)
        for n in (1, 2, 3)
    ]
    threads = pd.DataFrame(
        {"thread": np.arange(len(rows)) // 3, "split": "train", "doc": range(len(rows))}
    )
    data = save_data(tmp_path / "data", {"rows": threads}, train=rows, dev=rows)
    calls, predict = [], tagging.Tagger.tags

    def watched(tagger, examples):
        words = {example.text.split()[0] for example in examples}
        thread = [text for text, _, _ in rows if text.split()[0] in words]
        calls.append((len(examples), share_seen(thread, detector_of(tagger.nlp).cfg["trained_on"])))
        return predict(tagger, examples)

    monkeypatch.setattr(tagging.Tagger, "tags", watched)
    tag(data, tmp_path / "out", tiny | {"training.max_steps": 90})
    sides = read_folder(tmp_path / "out").splits
    assert agreement(sides["dev"]) > 0.95
    assert agreement(sides["train"]) < 0.85
    assert [seen for _, seen in calls] == [0, 0, 1]
    assert calls[0][0] + calls[1][0] == len(rows)


@pytest.fixture(scope="module")
def tagged(tmp_path_factory, save_data, tiny):
    def rows(count, seed):
        kinds = ((x, cats["stereotype"]) for x, _, cats in posts(count, seed))
        return [(x, None, binary(y) | {"kind=rude": y, "kind=tea": 1 - y}) for x, y in kinds]

    folder = tmp_path_factory.mktemp("tags")
    save_data(folder / "data", train=rows(96, 0), dev=rows(8, 1), test=rows(8, 2))
    tag(folder / "data", folder / "tagged", tiny, head="kind")
    return folder


def train(data, folder, tiny, **start):
    settings = {f"initialize.components.scm_detector.{key}": str(x) for key, x in start.items()}
    config = with_settings(load_config("detector-cpu"), tiny | settings)
    return train_pipeline(
        config, data / "train.spacy", data / "dev.spacy", folder, folder / "log", -1
    )


def test_the_trained_detector_holds_its_tagger_and_tags_new_texts_alike(tagged, tmp_path, tiny):
    data = shutil.copytree(tagged / "tagged", tmp_path / "data")
    examples = read_folder(data).splits["test"]
    assert [x.tag for x in examples] == ["tea", "rude"] * 4
    train(data, tmp_path / "model", tiny, tagger=data / "tagger")
    shutil.rmtree(data)
    nlp = spacy.load(tmp_path / "model" / "model-best")
    for example in examples:
        bare, given = nlp.make_doc(example.text), nlp.make_doc(example.text)
        assert nlp.get_pipe("scm_detector").reads(bare)["stereotype"].tag == example.tag
        given.user_data["scm_tag"] = example.tag
        assert nlp(bare).cats == nlp(given).cats
        given.user_data["scm_tag"] = "so"
        assert bare.cats != nlp(given).cats
    found = scm_spacy.detect(
        pd.Series([x.text for x in examples]), tmp_path / "model" / "model-best"
    )
    assert found["stereotype"].tolist() == pytest.approx(
        [nlp(x.text).cats["stereotype"] for x in examples], abs=1e-5
    )


def test_tagged_data_is_refused_without_its_tagger(tagged, tmp_path, tiny):
    with pytest.raises(ScmError, match="The training texts have tags"):
        train(tagged / "tagged", tmp_path, tiny)


def test_a_model_may_tag_only_a_corpus_that_it_has_not_seen(tagged, tmp_path, save_data, scm):
    model = tagged / "tagged" / "tagger"
    with pytest.raises(ScmError, match="trained on 100% of the texts of train"):
        scm_spacy.tag_corpus(tagged / "data", tmp_path / "out", model=model)
    rows = [
        (f"{text} {text}", None, binary(cats["stereotype"], "sexist")) for text, _, cats in posts(8)
    ]
    save_data(tmp_path / "data", train=rows, dev=rows)
    options = {"context": ["root"], "fill": False}
    write_record({"command": "data convert", "settings": options}, tmp_path / "data" / "run.json")
    scm("data", "tag", "data", "--model", model, "-o", "out")
    assert context_options(tmp_path / "out") == options
    assert [x.tag for x in read_folder(tmp_path / "out").splits["train"]] == ["tea", "rude"] * 4


def test_hashes_tell_how_much_of_a_small_split_was_seen():
    hashes = hashes_of(f"Post {i}" for i in range(5000))
    assert share_seen((f"post  {i}" for i in range(4997, 5007)), hashes) == 0.3


def test_an_augmented_text_is_in_the_fold_of_the_text_that_it_resembles(tmp_path, save_data):
    rows = [(f"post {i}", None, binary(1)) for i in range(40)]
    added = pd.DataFrame({"doc": range(20, 40), "source_doc": range(20)})
    data = read_folder(save_data(tmp_path, {"added": added}, train=rows, dev=rows))
    places = tagging._folds(data, infer_heads([binary(1)])[0], 5, 0)
    assert places[:20] == places[20:]
    assert len(set(places)) == 5


def test_the_ready_config_is_not_taken_for_an_untrained_transformer(tmp_path, save_data):
    rows = [(text, None, binary(cats["stereotype"])) for text, _, cats in posts(8)]
    data = save_data(tmp_path / "data", train=rows, dev=rows)
    with pytest.raises(ScmError, match="cannot be a tagger"):
        scm_spacy.tag_corpus(data, tmp_path / "out", config="detector-ready")


def test_a_tagger_is_not_replaced_while_it_is_read(tagged, tiny):
    tagger = tagged / "tagged" / "tagger"
    within = tiny | {"initialize.components.scm_detector.entities": str(tagger)}
    for options in (
        {"model": tagger},
        {"config": tagger / "config.cfg"},
        {"config": "detector-cpu", "override": within},
    ):
        with pytest.raises(ScmError, match="would replace it"):
            scm_spacy.tag_corpus(tagged / "data", tagger.parent, head="kind", **options)


def test_the_tagged_folder_names_no_folder_above_the_inputs(tagged):
    files = [path for path in (tagged / "tagged").rglob("*") if path.is_file()]
    assert "config.cfg" in [path.name for path in files]
    assert [path for path in files if str(tagged.parent).encode() in path.read_bytes()] == []
