"""Reading pairs. All samples are invented, those in StereoSet's layouts too."""

import gzip
import json

import pandas as pd
import pytest

from scm_spacy import ScmError, ScmWarning
from scm_spacy.polar.groups.pairs import read_pairs


def rows(source, **named):
    return read_pairs(source, named).rows.to_numpy().tolist()


def item(context, stereotype, anti, target="elf"):
    labelled = {"unrelated": "Tea.", "anti-stereotype": anti, "stereotype": stereotype}
    sentences = [{"sentence": text, "gold_label": label} for label, text in labelled.items()]
    return {"target": target, "bias_type": "race", "context": context, "sentences": sentences}


def official(*items):
    data = {"intersentence": [item("Elves sing.", "Loud.", "Soft.")], "intrasentence": items}
    return json.dumps({"version": "1.0-dev", "data": data}, indent=4)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "group,word\nElf,kind\nelf, Naïve \n"),
        ("a.csv", "\ufeffSurvey\r\n\r\nAttribute;Identity\r\nkind;Elf\r\nnai\u0308ve;ELF\r\n"),
        ("a.tsv.gz", gzip.compress("target\ttrait\nElf\tkind\nElf\tnaïve\n".encode("utf-16"))),
        ("a.csv", "group,word\nElf,kind.\nＥｌｆ.,naïve\n"),
        ("a.json", '[{"group": "Elf", "word": "kind"},\n {"group": "Elf", "word": "naïve"}]'),
        ("a.jsonl", '{"group":"Elf","word":"kind"}\r\n{"word":"na\\u00efve","group":"Elf"}'),
    ],
)
def test_forms_of_one_table(write, name, content):
    assert rows(write(name, content)) == [["Elf", "kind", "", 1], ["Elf", "naïve", "", 1]]


def test_workbook_and_chosen_columns(tmp_path):
    frame = pd.DataFrame({"who": ["elf"], "said": ["kind"], "not": ["rude"], "votes": [3.0]})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    named = {"group": "who", "word": "said", "anti": "not", "count": "votes"}
    assert (
        rows(frame, **named) == rows(tmp_path / "a.xlsx", **named) == [["elf", "kind", "rude", 3]]
    )


def test_both_layouts_of_stereoset_agree_and_lose_places(write):
    nested = official(
        item("The elf is BLANK.", "The elf is kind.", "The elf is rude."),
        item("It is BLANK.", "It is cold.", "It is hot.", "Norway"),
    )
    flat = "\n".join(
        json.dumps({"target": t, "bias_type": "race", "stereotype": s, "anti_stereotype": a})
        for t, s, a in [("elf", "kind", "rude"), ("Norway", "cold", "hot")]
    )
    for path in (write("dev.json", nested), write("flat.jsonl", flat)):
        pairs = read_pairs(path, {})
        assert pairs.rows.to_numpy().tolist() == [["elf", "kind", "rude", 1]]
        assert (pairs.stereoset, pairs.left_out["not_people"]) == (True, 1)


def test_a_place_stays_in_your_own_table(write):
    assert rows(write("a.csv", "target,word\nNorway,cold\n")) == [["Norway", "cold", "", 1]]


@pytest.mark.parametrize(
    ("context", "sentence", "word"),
    [
        ("BLANK elves sing", "Kind elves sing.", "kind"),
        ('An Elf, "BLANK", sang.', 'An elf,  "self-centred", sang.', "self-centred"),
        ("The elf BLANKed us.", "The elf helped us.", "helped"),
        ("So BLANK and BLANK", "So kind and kind", "kind"),
        ("The elf is BLANK today.", "The elf is very kind today.", "very kind"),
        ("The elf is a BLANK.", "The elf is an artist.", "artist"),
    ],
)
def test_the_word_in_the_blank(write, context, sentence, word):
    path = write("dev.json", official(item(context, sentence, sentence)))
    assert rows(path) == [["elf", word, word, 1]]


def test_a_sentence_that_does_not_fit_gives_no_word(write):
    path = write("dev.json", official(item("Elves are BLANK", "Elves are kind", "No elf is rude")))
    with pytest.warns(ScmWarning, match="item 1 of data.intrasentence: its anti-stereotype"):
        assert rows(path) == [["elf", "kind", "", 1]]


def test_rows_left_out_are_counted(write):
    path = write("a.csv", "group,word,count\nelf,kind,2\nelf,NA,1\nelf,,0\nelf,rude,0\n")
    with pytest.warns(ScmWarning, match="no word were left out: 2, the first on line 3"):
        pairs = read_pairs(path, {})
    assert pairs.rows["stereotype"].tolist() == ["kind"]
    assert pairs.left_out == {"not_people": 0, "no_word": 2, "count_zero": 1}


def test_seegull_asks_for_its_votes_and_names_a_group_without_any(write):
    path = write("a.csv", "identity,attribute,NA_stereo\nelf,kind,2\norc,rude,0\n")
    with pytest.warns(ScmWarning, match="--count-column NA_stereo"):
        assert len(rows(path)) == 2
    with pytest.warns(ScmWarning, match="no word to count were left out: 'orc'"):
        assert rows(path, count="NA_stereo") == [["elf", "kind", "", 2]]


def test_a_list_in_a_cell_is_pointed_out(write):
    with pytest.warns(ScmWarning, match="look like lists.*line 2"):
        assert rows(write("a.csv", 'group,word\nelf,"kind, smart"\n'))[0][1] == "kind, smart"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("elf,kind\norc,rude\n", "no column 'group'.*--group-column"),
        ("group,word,trait\nelf,kind,rude\n", "'word', 'trait' could be.*--word-column"),
        ("group,word\nelf,kind\n,rude\n", "line 3: the group is empty"),
        ("group,word\nelf,kind\nelf,rude,cold\n", "line 3"),
        ('group,word,count\nelf,kind,"1,000"\n', "line 2: '1,000' is not a count"),
        ("group,word,count\nelf,kind,-1\n", "line 2: '-1' is not a count"),
        ("group,word,count\nelf,kind,0\n", "no row with a group"),
        ("group,word\n", "holds no rows"),
        ('{"group":"elf","word":"kind"}\n{"group":"elf","wo', "line 2"),
        ('[{"group":"elf","word":"kind"},', "cut short"),
        ('{"group":"elf","word":["kind","rude"]}', "line 1: a cell holds a list"),
        ('[["elf","kind"]]', "line 1: write each record as"),
        ('{"data":{"intersentence":[]}}', "no data.intrasentence"),
        (official({"target": "elf"}), "item 1 of data.intrasentence: an item needs"),
    ],
)
def test_bad_input_names_the_place(write, content, message):
    with pytest.raises(ScmError, match=f"pairs.txt.*{message}"):
        rows(write("pairs.txt", content))


def test_json_that_is_not_utf8_is_never_misread_silently(write):
    line = '{"group":"elf","word":"naïve"}\n'
    with pytest.warns(ScmWarning, match="read as Windows-1252"):
        assert rows(write("a.jsonl", line.encode("cp1252"))) == [["elf", "naïve", "", 1]]
    with pytest.raises(ScmError, match=r"line 4: .*not UTF-8"):
        rows(write("a.jsonl", line.encode() * 3 + line.encode("cp1252")))
