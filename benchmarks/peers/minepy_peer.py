"""Print minepy's CPU seconds for all pairs of a saved table's columns, and then each pair's MIC."""

import sys
import time

import minepy
import numpy as np

columns, times = np.ascontiguousarray(np.load(sys.argv[1]).T), []
while sum(times) < 1:
    started = time.process_time()
    scores, _ = minepy.pstats(columns, alpha=0.6, c=15, est="mic_approx")
    times.append(time.process_time() - started)
print(min(times), *scores.tolist())
