import threading

import numpy as np

from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.data.dataset import Block
from reportgen.engine.threads import in_parallel


def test_a_fold_on_a_thread_loads_its_blocks_on_that_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")

    def load():
        return np.full((1, 1), threading.get_native_id())

    rows = RowBlocks(tuple(Block(k, k + 1, load) for k in range(4)), np.zeros(4))

    def loads_here(_):
        return (rows.take(np.arange(4)).x == threading.get_native_id()).all()

    assert in_parallel(loads_here, range(3)) == [True] * 3
    assert not loads_here(None)
