from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scm_spacy.matching.names import find_name


def found(text, name):
    return [text[start:end] for start, end in find_name(text, name)]


@pytest.mark.parametrize(
    ("text", "name", "mentions"),
    [
        ("Nurses, the NURSE and a nursery", "nurses", ["Nurses", "NURSE"]),
        ("one woman, two women", "Women", ["woman", "women"]),
        ("Police came", "the police", ["Police"]),
        ("Jose Marti wrote", "José Martí", ["Jose Marti"]),
        ("Smith lied, and Jo knows it", "Jo Smith", ["Smith", "Jo"]),
        ("@mayorsmith lied again #resign", "Jo Smith", ["@mayorsmith"]),
        ("#SmithOut #smithout #JoSmith2030", "Jo Smith", ["Smith", "smith", "JoSmith"]),
        ("#VoteJoMcKay now", "McKay", ["McKay"]),
        ("#JoSmith and @JoSmith", "JoSmith", ["JoSmith", "@JoSmith"]),
        (".@jo_smith is back", "jo_smith", ["@jo_smith"]),
        ("Jo Smith thanked Ann Smith", "Jo Smith", ["Jo Smith"]),
        ("The mayor met a blacksmith", "Mayor Smith", []),
        ("I will vote for Hale", "Will Hale", ["Hale"]),
        ("People mock the religious", "religious people", ["religious"]),
        ("The drivers of the bus", "bus drivers", ["drivers"]),
        ("Bus drivers hate taxi drivers", "bus drivers", ["Bus drivers"]),
        ("The club's fans sang", "fans of the club", ["fans"]),
        ("see https://example.com/nurses", "nurses", []),
        ("Joe Biden is honest. Joe Rogan is not.", "Joe Biden", ["Joe Biden"]),
        ("Hillary is honest but Bill Clinton is not", "Hillary Clinton", ["Hillary"]),
        (
            "Hillary Rodham Clinton, Crooked Clinton",
            "Hillary Clinton",
            ["Hillary Rodham Clinton", "Clinton"],
        ),
        ("Jo A. Smith spoke", "Jo Smith (mayor)", ["Jo A. Smith"]),
        ("Jeff Sessions spoke, but Sessions lied", "Jeff Sessions", ["Jeff Sessions", "Sessions"]),
        ("training sessions", "Jeff Sessions", []),
        ("I think trump lied", "Donald Trump", ["trump"]),
        ("May lied again, as you may know", "Theresa May", ["May"]),
        ("A thug attacked King.", "Stephen King", ["King"]),
        ("O'Rourke's plan", "Beto O'Rourke", ["O'Rourke"]),
        ("South Korea replied", "North Korea", []),
        ("The White House blamed white men in a house", "The White House", ["White House"]),
        ("It is time for fake news", "Fox News", []),
        ("Many times", "New York Times", []),
        ("White women are cruel", "black women", []),
        ("Asian Americans and Americans", "Asian Americans", ["Asian Americans"]),
        ("black Friday", "black people", []),
        ("Black folks and blacks", "black people", ["Black folks", "blacks"]),
        ("He's at McDonald's", "McDonald's", ["McDonald"]),
        ("People who lie, said the WHO", "WHO", ["WHO"]),
        ("Tell us of the U.S. and the US", "US", ["U.S", "US"]),
        ("the fbi and the cops", "FBI", ["fbi"]),
        ("the fbi and the cops", "COPS", ["cops"]),
        ("a midwife", "midwives", ["midwife"]),
        ("an MP", "MPs", ["MP"]),
        ("a Frenchman", "Frenchmen", ["Frenchman"]),
        ("lefties", "lefty", ["lefties"]),
        ("_nurses_ and nur\xadses", "nurses", ["nurses", "nur\xadses"]),
        ("#muslimban", "Muslims", ["muslim"]),
        ("#Nigeria", "Niger", []),
        ("LGBTQ+ people march", "LGBTQ people", ["LGBTQ+ people"]),
        ("anything", " ?! ", []),
    ],
)
def test_mentions(text, name, mentions):
    assert found(text, name) == mentions


@given(st.text("aAbsé\u0301 #@_.'İß1", max_size=30), st.text("aAbsé #@İß", max_size=10))
def test_spans_lie_in_the_text_and_in_order(text, name):
    spans = find_name(text, name)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert all(0 <= start < end <= len(text) for start, end in spans)
