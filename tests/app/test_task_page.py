import numpy as np
import pytest

import choicescope as cs
from choicescope_app.pages.task import Results
from choicescope_app.state import State
from choicescope_app.widgets.layout import Text


def words_after(table):
    """All that the results say of these trials."""
    results = Results(State())
    results.show(table.to_dict("records"))
    shown = [part for part in results.layout if part.visible]
    return " ".join(text.content for part in shown for text in part.select(Text))


@pytest.mark.parametrize(
    ("choose", "words"),
    [
        (lambda t: np.nan, "and you have 0."),
        (lambda t: t["choice"].where(t.index < 20), "and you have 19."),
        (lambda t: 1, "You called every ring large"),
        (lambda t: t["choice"].where(t.index < 21), "Your lag-1 effect"),
        (lambda t: (t["stimulus"] < 0) * 1, "do not rise with the stimulus"),
        (lambda t: (t["stimulus"] > 0) * 1, "Your lag-1 effect"),
    ],
    ids=["asleep", "too few", "one key", "just enough", "swapped keys", "perfect"],
)
def test_any_way_of_answering_gets_a_plain_reply(choose, words):
    said = words_after(cs.simulate_trials(runs=2).table.assign(choice=choose))
    assert words in said
    assert "nan" not in said


def test_the_page_says_which_estimates_rest_on_the_18_observers():
    values = {"sigma_stm": 0.7, "sigma_ltc": 0.7, "r": 2.5}
    few, many = (words_after(cs.simulate_trials("BFW", values, runs=n).table) for n in (2, 200))
    assert "The 18 observers are the prior, and for σ<sub>LTC</sub> and r the estimate" in few
    assert "each estimate now rests more on you than on them" in many
    assert "swap" not in few + many
