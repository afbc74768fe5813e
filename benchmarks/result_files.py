"""Tables of results, printed and kept as CSV files beside the pages that sum them up."""

from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parents[1] / "docs" / "benchmarks" / "results"


def publish(name: str, table: pd.DataFrame) -> None:
    """Print the table, and write it as `name`.csv."""
    table = table.infer_objects().round(3)
    print(f"{name}\n{table.to_string(na_rep='')}\n", flush=True)
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index_label="case", lineterminator="\n")


def published(name: str) -> pd.DataFrame:
    """What `publish` last wrote."""
    return pd.read_csv(RESULTS / f"{name}.csv", index_col="case")
