import numpy as np

from sdpkit._numerics.mdl import mdl_cuts


def test_mdl_cuts_signal_and_leaves_noise():
    x = np.arange(90.0)
    assert mdl_cuts(x, (x // 30 % 2).astype(int)).tolist() == [29.5, 59.5]
    assert mdl_cuts(x, (x % 2).astype(int)).size == 0
