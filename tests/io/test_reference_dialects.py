import io

import pytest

from fewlabels.io.reading import read_table


@pytest.mark.parametrize(
    "text",
    [
        "TY - JOUR\nAU - Ash, A.\nAU - Birch, B.\nTI - Night buses\nVL - 7\nER -\n",
        "PT\tAU\tTI\tVL\nJ\tAsh, A.; Birch, B.\tNight buses\t7\n",
    ],
)
def test_ris_with_one_space_and_web_of_science_with_tabs(text):
    (row,) = read_table(io.BytesIO(text.encode())).frame.to_dict("records")
    assert (row["title"], row["authors"]) == ("Night buses", "Ash, A.; Birch, B.")
    assert row["ris_fields"] == "TY  - JOUR\nVL  - 7"
