"""Algorithm selection on a data set: training, predictions on disk, and the paper's tables."""
