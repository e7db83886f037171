"""Time tweetopic on the counts in a file. Run by tweetopic_peer.py, in tweetopic's environment."""

import sys
import time

from scipy import sparse
from tweetopic import DMM

counts = sparse.csr_matrix(sparse.load_npz(sys.argv[1]))
for job in sys.argv[2:]:
    components, sweeps = map(int, job.split(":"))
    start = time.perf_counter()
    DMM(n_components=components, n_iterations=sweeps, alpha=0.1, beta=0.1).fit(counts)
    print("seconds", time.perf_counter() - start)
