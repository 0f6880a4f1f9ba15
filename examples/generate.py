"""Write the example files beside this script."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes


def correlated():
    """200 rows and 50 columns in ten correlated groups, on mixed scales. Eight columns matter."""
    rng = np.random.default_rng(1)
    shared = np.repeat(rng.standard_normal((200, 10)), 5, axis=1)
    x = np.sqrt(0.7) * shared + np.sqrt(0.3) * rng.standard_normal((200, 50))
    effects = {0: 4, 1: 2, 7: -3, 12: 2.5, 20: -2, 21: -1.5, 33: 1.5, 41: 1}
    y = 50 + x[:, list(effects)] @ list(effects.values()) + rng.normal(0, 4, 200)
    scales = np.tile([1, 10, 100, 1, 5], 10)
    frame = pd.DataFrame((x + 5) * scales, columns=[f"x{k:02}" for k in range(1, 51)])
    return frame.assign(y=y).round(3)


def cubic():
    """y = 0.5x³ - x² + 2x, plus noise with a standard deviation of 8."""
    x = np.linspace(-5, 5, 80)
    y = 0.5 * x**3 - x**2 + 2 * x + np.random.RandomState(0).normal(0, 8, 80)
    return pd.DataFrame({"x": x, "y": y}).round(6)


def diabetes():
    """Efron, Hastie, Johnstone and Tibshirani (2004), in raw units, as scikit-learn ships it."""
    frame = load_diabetes(as_frame=True, scaled=False).frame
    return frame.rename(columns={"target": "progression"})


def churn():
    """600 customers, of whom about a quarter leave. Age and region have no effect."""
    rng, rows = np.random.default_rng(2), 600
    frame = pd.DataFrame(
        {
            "customer_id": 1001 + np.arange(rows),
            "months": rng.integers(1, 73, rows),
            "monthly_fee": rng.normal(60, 15, rows).round(2),
            "contract": rng.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.3, 0.2]),
            "support_calls": rng.poisson(1.5, rows),
            "age": rng.integers(18, 80, rows),
            "region": rng.choice(["north", "south", "west"], rows),
        }
    )
    log_odds = -2.4 - 0.04 * frame["months"] + 0.03 * frame["monthly_fee"]
    log_odds += 0.5 * frame["support_calls"]
    log_odds += frame["contract"].map({"monthly": 0.5, "one year": -0.7, "two years": -1.5})
    return frame.assign(left=np.where(rng.logistic(size=rows) < log_odds, "yes", "no"))


def claims():
    """500 fleets with their claims, which vary more than Poisson counts. Color has no effect."""
    rng, rows = np.random.default_rng(3), 500
    frame = pd.DataFrame(
        {
            "driver_age": rng.integers(22, 66, rows),
            "annual_km": rng.integers(5, 60, rows) * 1000,
            "area": rng.choice(["city", "rural", "town"], rows),
            "color": rng.choice(["blue", "silver", "white"], rows),
            "vehicle_years": rng.uniform(1, 30, rows).round(1),
        }
    )
    log_rate = -1.2 - 0.02 * frame["driver_age"] + frame["annual_km"] / 50_000
    log_rate += frame["area"].map({"city": 0.5, "town": 0.2, "rural": 0})
    expected = frame["vehicle_years"] * np.exp(log_rate) * rng.gamma(8, 1 / 8, rows)
    return frame.assign(claims=rng.poisson(expected))


if __name__ == "__main__":
    for make in (correlated, cubic, diabetes, churn, claims):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make().to_csv(path, index=False, float_format="%.10g", lineterminator="\n")
