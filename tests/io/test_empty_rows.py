"""Dropping an empty row moves the later ones up, which the user must hear of."""

import pandas as pd
import pytest

from fewlabels.io.reading import read_table


@pytest.mark.parametrize("columns", [["comment"], ["comment", "reply"]])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(("empty", "moved"), [(2, True), (5, False)])
def test_empty_rows_are_reported_if_others_follow(tmp_path, columns, ending, empty, moved):
    texts = [None if row == empty else f"It came {row} days late." for row in range(6)]
    frame, path = pd.DataFrame(dict.fromkeys(columns, texts)), tmp_path / f"survey.{ending}"
    (frame.to_csv if ending == "csv" else frame.to_excel)(path, index=False)
    table = read_table(path)
    assert len(table.frame) == 5
    assert ("moved up" in " ".join(table.notes)) == moved
