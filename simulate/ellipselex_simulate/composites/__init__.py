"""Generated pictures whose true alpha is known, on which the edge network is trained."""
