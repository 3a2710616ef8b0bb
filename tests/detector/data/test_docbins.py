import pytest
import spacy
from tiny_encoders import binary, posts, replies, save_docs

from scm_spacy.errors import ScmError


def read(nlp, path, **settings):
    return list(spacy.registry.readers.get("scm_spacy.Corpus.v1")(path, **settings)(nlp))


def test_the_context_is_read_and_the_gold_labels_stay_hidden(tmp_path):
    nlp, rows = spacy.blank("en"), [*replies(2), *posts(1)]
    paths = [save_docs(nlp, rows[:2], tmp_path / "a.spacy")]
    paths.append(save_docs(nlp, rows[2:], tmp_path / "b.spacy"))
    for path in (paths, str(tmp_path)):
        found = read(nlp, path)
        assert [(eg.text, eg.predicted._.scm_context, eg.reference.cats) for eg in found] == rows
        assert not any(example.predicted.cats for example in found)


def test_missing_data_is_named(tmp_path, write):
    nlp = spacy.blank("en")
    for path, message in [
        (None, "--paths.train"),
        (str(tmp_path / "gone.spacy"), "gone.spacy is not"),
        (str(write("posts.csv", "text\n")), "scm data convert"),
        (save_docs(nlp, [], tmp_path / "empty.spacy"), "no texts"),
    ]:
        with pytest.raises(ScmError, match=message):
            read(nlp, path)


def test_thresholds_are_tuned_on_dev_alone_and_saved(train, examples, tmp_path):
    soft = [(text, None, binary(0.1 + 0.2 * cats["stereotype"])) for text, _, cats in posts(24)]
    nlp = train(soft, 40)
    detector = nlp.get_pipe("scm_detector")
    path = save_docs(nlp, posts(20, 1), tmp_path / "dev.spacy")
    with pytest.warns(UserWarning, match="predicts one class"):
        assert nlp.evaluate(read(nlp, path))["cats_score"] == pytest.approx(1 / 3)
    assert detector.thresholds == {"stereotype": 0.5}

    assert nlp.evaluate(read(nlp, path, tune_thresholds=True))["cats_score"] == 1
    tuned = detector.thresholds
    assert 0.1 < tuned["stereotype"] < 0.3
    nlp.to_disk(tmp_path / "model")
    again = spacy.load(tmp_path / "model")
    flipped = [(text, None, binary(cats["not_stereotype"])) for text, _, cats in posts(20, 1)]
    assert again.evaluate(examples(again, flipped))["cats_score"] == 0
    # spaCy saves them to ten decimal places.
    assert again.get_pipe("scm_detector").thresholds == pytest.approx(tuned, abs=1e-9)

    nlp.update(examples(nlp, soft))
    assert detector.thresholds == {"stereotype": 0.5}
