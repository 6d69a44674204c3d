"""The two columns of Table 1."""

import numpy as np
from scipy.stats import rankdata

from impasto.arrays import F32, I64


def accuracy(scores: F32, labels: I64) -> float:
    """`scores` is [clouds, classes] and `labels` is [clouds]."""
    return float(np.mean(scores.argmax(axis=1) == labels))


def multiclass_auc(scores: F32, labels: I64) -> float:
    """The area under each present class's ROC curve against the rest, averaged over classes."""
    areas = []
    for label in np.unique(labels):
        members = labels == label
        inside, outside = members.sum(), (~members).sum()
        # The Mann-Whitney statistic: how many pairs of a member and another are in order.
        ordered = rankdata(scores[:, label])[members].sum() - inside * (inside + 1) / 2
        areas.append(ordered / (inside * outside))
    return float(np.mean(areas))
