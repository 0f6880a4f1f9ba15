"""The test rows, the folds, and the statistics of the folds' losses."""
