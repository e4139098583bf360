import pytest

from sdpkit import UsageError
from sdpkit._settings import parameters


@pytest.mark.parametrize("text", ["a, b", '["a", "b"]', '[["a", "b"]]', (("a", "b"),)])
def test_the_ways_to_give_a_pair(text):
    assert parameters.check({"pairs": text}) == {"pairs": [["a", "b"]]}


def test_one_source_stands_for_its_pairs():
    assert parameters.check({"pairs": "releases/"}) == {"pairs": [["releases/"]]}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("pairs", value)
            for value in ["a,b,c", "[", "[]", '[["a", "b", "c"]]', "[[1, 2]]", "a,"]
        ),
        *(("seed", value) for value in ["x", "1.5", 1.5, True, -1, 2**32]),
        *(("overlook_positive", value) for value in ["20", "nan", True]),
        ("repeats", 0),
        ("demo", "no"),
        ("n_jobs", 0),
    ],
)
def test_a_wrong_parameter_is_named(name, value):
    with pytest.raises(UsageError, match=f"{name} must be"):
        parameters.check({name: value})
