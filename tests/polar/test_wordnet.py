import zipfile

import pytest
from group_vectors import needs_wordnet

from scm_spacy import ScmError
from scm_spacy.polar.wordnet import find_wordnet

#: An invented database in WordNet's format, with Windows line ends.
TINY = {
    "index.adj": "  1 A licence\r\nglum a 1 1 ! 1 0 00000001\r\nmerry a 1 1 ! 1 0 00000009\r\n",
    "data.adj": "00000001 00 a 01 glum(p) 0 001 ! 00000002 a 0102 | sad\r\n"
    "00000002 00 a 02 merry 0 in_good_cheer(p) 0 000 | glad\r\n",
    **{f"{kind}.{part}": "" for kind in ("index", "data") for part in ("noun", "verb", "adv")},
}


@needs_wordnet
@pytest.mark.parametrize(
    ("word", "antonym"),
    [
        ("poor", "rich"),
        ("strong", "weak"),
        ("feeble", "strong"),
        ("childish", "mature"),
        ("egotistical", "humble"),
        ("unhealthy", "healthy"),
    ],
)
def test_direct_and_indirect_antonyms(word, antonym):
    assert antonym in find_wordnet().antonyms(word)


@needs_wordnet
def test_the_words_own_antonym_of_its_commonest_sense_is_first():
    wordnet = find_wordnet()
    assert [wordnet.antonyms(word)[0] for word in ("big", "large", "poor")] == [
        "little",
        "small",
        "rich",
    ]
    assert wordnet.antonyms("teapot") == wordnet.antonyms("qzx") == wordnet.antonyms("") == []


@needs_wordnet
@pytest.mark.parametrize(
    ("word", "other", "opposed"),
    [
        ("winners", "losers", True),
        ("smart", "dumb", True),
        ("wealthy", "poor", True),
        ("poor", "hardworking", False),
        ("strong", "stupid", False),
        ("kind", "kind", False),
    ],
)
def test_pairs_match_by_lemma_and_through_synonyms(word, other, opposed):
    assert find_wordnet().are_antonyms(word, other) is opposed


def test_a_folder_a_zip_and_the_environment(write, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        for name, content in TINY.items():
            archive.write(write(f"own/dict/{name}", content), f"wordnet/{name}")
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / "own/dict"))
    for path in (tmp_path / "own", tmp_path / "wordnet.zip", None):
        assert find_wordnet(path).antonyms("glum") == ["in good cheer"]
    with pytest.raises(ScmError, match="damaged"):
        find_wordnet().antonyms("merry")


def test_a_wrong_folder_says_how_to_get_wordnet(tmp_path):
    with pytest.raises(ScmError, match=r"does not hold WordNet.*apt install wordnet-base"):
        find_wordnet(tmp_path)
