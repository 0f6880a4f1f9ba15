"""Refit the study's chosen model with pandas and scikit-learn, and score it.

    python reproduce.py DATA

Nothing is detected or tuned here: the read options and the model are those that the study recorded.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler


def number(cells):
    """Anything that is not a finite number is a gap."""
    return pd.to_numeric(cells, errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan)


def label(cells):
    """A gap is a level of its own."""
    return cells.fillna("").replace("", '(missing)')


def read(path):
    cells = pd.read_csv(
        path, encoding='utf-8', sep=',', skipinitialspace=True,
        header=None, skiprows=1, usecols=range(4),
        dtype=str, keep_default_na=False, compression=None,
    )
    cells.columns = range(cells.shape[1])
    return pd.DataFrame({
        'price': number(cells[0]),
        'ads': number(cells[1]),
        'region': label(cells[2]),
        'revenue': number(cells[3]),
    })


if len(sys.argv) != 2:
    sys.exit(__doc__)
data = read(sys.argv[1])

data = data[data['revenue'].notna()]
train, test = train_test_split(np.arange(len(data)), test_size=0.2, random_state=42)
y = data.pop('revenue').to_numpy()

# The levels that are common enough in the training rows to stand alone.
LEVELS = {
    'region': ['east', 'north', 'south'],
}


def encode(column):
    """One indicator for each level, but only one for two levels."""
    if column.name not in LEVELS:
        return column.to_frame()
    flags = pd.DataFrame({level: column == level for level in LEVELS[column.name]}, column.index)
    other = ~flags.any(axis=1)
    flags = flags.astype(float)
    flags.loc[other] = np.nan  # a level that no training row has
    return flags if flags.shape[1] > 2 else flags.iloc[:, 1:]


inputs = pd.concat({name: encode(data[name]) for name in data}, axis=1)
distinct = inputs.iloc[train].nunique().to_numpy()
X = inputs.to_numpy(float)[:, distinct > 1]

# Everything is learned from the training rows. A gap gets the mean, which is 0 once standardized.
X = np.where(np.isnan(X), np.nanmean(X[train], axis=0), X)
X = StandardScaler().fit(X[train]).transform(X)

model = LinearRegression()
model.tol = 1e-12  # only directions that are mere rounding count as collinear
model.fit(X[train], y[train])
predicted = model.predict(X)

mse = mean_squared_error(y[test], predicted[test])
print(f"test MSE: {mse:.10g}")
