import numpy as np
import pandas as pd
import pytest

from reportgen.data.load import load_dataset
from reportgen.settings import Settings


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


class Loaded:
    """A dataset, with its columns by name."""

    def __init__(self, dataset):
        self.dataset, self.record, self.y = dataset, dataset.record, dataset.y.tolist()
        self.matrix = np.vstack([block.load() for block in dataset.blocks])
        self.names = [rule.name for rule in dataset.features]
        self.columns = {column.name: column for column in dataset.record.columns}
        self.reading = dict(dataset.record.reading)

    def __getitem__(self, name):
        """A feature's values: labels for a category, and None for a gap."""
        at = self.names.index(name)
        levels = self.dataset.features[at].levels
        values = self.matrix[:, at].tolist()
        return [levels[int(v)] if levels else None if v != v else v for v in values]


@pytest.fixture
def load(save):
    def load(source, **settings):
        is_content = isinstance(source, bytes) or (isinstance(source, str) and source != "-")
        return Loaded(
            load_dataset(save(source) if is_content else source, Settings.parse(settings))
        )

    return load


@pytest.fixture
def column(load):
    def column(cells, sep=",", **settings):
        table = pd.DataFrame({"v": cells, "other": np.arange(len(cells)) % 4})
        table["y"] = np.arange(len(cells)) ** 2
        return load(table.to_csv(index=False, sep=sep), **settings)

    return column


@pytest.fixture
def frame():
    random, rows = np.random.default_rng(0), 60
    size = random.uniform(10, 5000, rows).round(2)
    return pd.DataFrame(
        {
            "size": np.where(np.arange(rows) % 11 == 3, np.nan, size),
            "region": random.choice(["north", "south", "New York"], rows),
            "rooms": random.integers(1, 7, rows),
            "price": (size * 3 + random.normal(0, 900, rows)).round(2),
        }
    )
