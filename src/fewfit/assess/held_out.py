"""Out-of-fold metrics, their intervals, and the evidence that predictions carry any signal."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fewfit.assess.agreement import chance_of_agreement
from fewfit.assess.roc import placements
from fewfit.assess.uncertainty import LOSSES, Estimate, auc_estimate, class_rows, units_of
from fewfit.data.dataset import Dataset, renumbered
from fewfit.engine.metrics import Metrics, Ranking, rates_of_counts, row_log_losses
from fewfit.engine.weighting import Weights, effective_rows, mean_of, total_of, weighted, weights_at
from fewfit.lazy import cached_property

COUNTS = ("tn", "fp", "fn", "tp")
# A few groups are each a fold, and ranks within one are free of its luck, so rows are the evidence.
FEWEST_DF = 9
# In smaller resamples a root is biased, so it is taken over all their rows. A ratio or a maximum always is.
FEWEST_ROWS_TO_AVERAGE = 20
POOLED = ("r2", "ks")
# A few wild rows in different folds can vouch for each other, so their test is this many times stricter.
TAIL_CAUTION = 100

Estimates = dict[str, Estimate]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows that each resample held out.

    `overfit` is how many times a resample's model overfits beside the final one: the inverse share
    of rows that it trains on, or 2 for a bootstrap.
    """

    train: Dataset
    folds: list[np.ndarray]
    overfit: float

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.concatenate(self.folds)

    @cached_property
    def _y(self) -> np.ndarray:
        return self.train.y[self._rows]

    @cached_property
    def _weights(self) -> Weights:
        return weights_at(self.train.population, self._rows)

    @cached_property
    def _class_rows(self) -> np.ndarray:
        return np.array(class_rows(self._y, self._weights))

    @cached_property
    def _scored(self) -> np.ndarray:
        """Each scored row's number among the different ones. A row may be held out many times."""
        return renumbered(self._rows)

    @cached_property
    def _repeats(self) -> float:
        return len(self._rows) / (self._scored.max() + 1)

    @cached_property
    def _clusters(self) -> np.ndarray | None:
        return units_of(self.train, self._rows)

    def _by_unit(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._scored if self._clusters is None else self._clusters, values)

    def _influences(self, values: np.ndarray) -> np.ndarray:
        """From each row's effect per unit of weight. A known prior fixes the classes' shares."""
        if self.train.shift:
            means = [
                mean_of(values[self._y == each], weights_at(self._weights, self._y == each))
                for each in (0, 1)
            ]
            values = values - np.where(self._y == 1, means[1], means[0])
        return self._by_unit(weighted(values, self._weights))

    def _mean(self, values: np.ndarray) -> Estimate:
        mean = mean_of(values, self._weights)
        return Estimate(mean, self._influences(values - mean) / total_of(values, self._weights))

    def loss(self, predictions: Sequence[np.ndarray]) -> Estimate:
        """The one of the `estimates` that ranks methods."""
        p = np.concatenate(predictions)
        if self.train.family.has_classes:
            return self._mean(row_log_losses(self._y, p))
        squared = self._mean((self._y - p) ** 2)
        rmse = math.sqrt(squared.value)
        return Estimate(rmse, squared.influences / max(2 * rmse, 1e-300))

    def estimates(self, predictions: Sequence[np.ndarray]) -> Estimates:
        """Every metric of the family, over all the held-out rows together."""
        y, p = self._y, np.concatenate(predictions)
        squared = self._mean((y - p) ** 2)
        if not self.train.family.has_classes:
            total = self._mean((y - mean_of(y, self._weights)) ** 2)
            spread = max(total.value, 1e-300)
            share = squared.value / spread
            return {
                "rmse": self.loss(predictions),
                "mae": self._mean(np.abs(y - p)),
                "r2": Estimate(1 - share, (share * total.influences - squared.influences) / spread),
            }
        ranking = Ranking.of(y, p, self._weights)
        widest = ranking.cutoffs[np.abs(np.subtract(*ranking.rates())).argmax()]
        rates = self.of_decisions(p >= widest)
        ks = Estimate(
            abs(rates["tpr"].value + rates["tnr"].value - 1),
            rates["tpr"].influences + rates["tnr"].influences,
        )
        # The largest of many gaps is too large, by up to Kolmogorov's bound for equal classes.
        by_chance = 1.22 * math.sqrt(self._repeats * (1 / self._class_rows).sum())
        padded = np.add(rates["tpr"].plausible, rates["tnr"].plausible).tolist()
        return self.of_decisions(p >= 0.5) | {
            "auc": self._auc(predictions),
            "log_loss": self.loss(predictions),
            "brier": squared,
            "ks": replace(ks, plausible=(ks.value - by_chance, *(end - 1 for end in padded))),
        }

    def of_decisions(
        self, called: np.ndarray, metrics_of: Callable[..., Metrics] = rates_of_counts
    ) -> Estimates:
        """Metrics of the confusion matrix. A row's influence is what one more like it would do.

        Plausible values come from a matrix with a row added to each cell, as in Agresti and Coull.
        """
        cells = 2 * self._y.astype(int) + called
        counts = np.bincount(cells, self._weights, 4)
        # What one row of each cell's class weighs.
        one = ((counts[::2] + counts[1::2]) / np.maximum(self._class_rows, 1e-300)).repeat(2)
        one[one == 0] = 1
        padded = counts / self._repeats + one

        def with_changes(
            matrix: np.ndarray, steps: np.ndarray
        ) -> dict[str, tuple[float, np.ndarray]]:
            found = metrics_of(*matrix.tolist())
            more = [metrics_of(*row) for row in (matrix + np.diag(steps)).tolist()]
            return {
                name: (float(value), np.array([each[name] - value for each in more]) / steps)
                for name, value in found.items()
                if name not in COUNTS
            }

        estimates, smoothed = {}, with_changes(padded, 1e-4 * one)
        for name, (value, changes) in with_changes(counts, one).items():
            middle, slopes = smoothed[name]
            margin = 1.96 * math.sqrt(padded * one @ slopes**2)
            estimates[name] = Estimate(
                value, self._influences(changes[cells]), (middle - margin, middle + margin)
            )
        return estimates

    def _auc(self, predictions: Sequence[np.ndarray]) -> Estimate:
        """The mean over resamples: their models differ, so rows are only ranked within each."""
        shares, weights, of_fold = np.zeros((3, len(self._y)))
        start = 0
        for rows, p in zip(self.folds, predictions, strict=True):
            y, mass = self.train.y[rows], weights_at(self.train.weights, rows)
            if y.min() < y.max():
                for outcome, own in zip((1, 0), placements(y, p, mass), strict=True):
                    rows_of_class = (y == outcome).nonzero()[0]
                    places, part = start + rows_of_class, weights_at(mass, rows_of_class)
                    shares[places], of_fold[places] = own, mean_of(own, part)
                    weights[places] = weighted(np.ones(len(own)), part) / total_of(own, part)
            start += len(rows)
        count = weights.sum() / 2 or math.nan
        auc = float(shares @ weights / 2 / count)
        if self.train.times is not None:
            # Each class shows its fold's departure from the mean, and a block of time holds both.
            shares -= (of_fold - auc) / 2
        rarer = self._class_rows.min() / self._repeats
        return auc_estimate(auc, self._by_unit((shares - auc) * weights / count), rarer)

    def means(self, folds: list[Metrics], estimates: Estimates) -> Metrics:
        """Means over the resamples where each metric is defined. The confusion matrix is summed.

        The metrics that are pooled come from the `estimates` instead.
        """
        few = effective_rows(self._y, self._weights) < FEWEST_ROWS_TO_AVERAGE * len(folds)
        pooled = (*POOLED, *["rmse"] * few)
        means = {}
        for name in folds[0]:
            defined = [fold[name] for fold in folds if not math.isnan(fold[name])]
            means[name] = sum(defined) if name in COUNTS else float(np.mean(defined or math.nan))
        return means | {name: own.value for name, own in estimates.items() if name in pooled}

    def summarise(
        self, folds: list[Metrics], estimates: Estimates, training: Metrics, size: int
    ) -> tuple[Metrics, dict[str, list[float]]]:
        """Each metric's mean over the resamples, and an interval for the final model on new rows.

        Overfitting flatters the training rows by as much as it costs on new ones, and costs a
        resample `overfit` times that. The interval's centre undoes the difference; for a
        bootstrap this is Efron's .632 rule. How much the final model overfits is itself
        random, like a chi-square with `size` degrees of freedom, and no held-out row shows it.
        """
        means, intervals = self.means(folds, estimates), {}
        for name in [name for name in means if name not in COUNTS]:
            own = estimates[name]
            gap = own.value - training[name]
            excess = 0.0 if math.isnan(gap) else gap / (self.overfit + 1)
            centred = replace(own, value=own.value - excess * (self.overfit - 1))
            # The losses feel all of that chi-square's variance; ranks and shares about half of it.
            spread = 2 * excess * math.sqrt((1 + (name in LOSSES)) / size)
            ends = centred.interval(name, further_error=spread)
            intervals[name] = [min(ends[0], means[name]), max(ends[1], means[name])]
        return means, intervals

    def ranks(
        self, predictions: Sequence[np.ndarray], baseline: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Each held-out row's rank within its resample, and among all held-out rows.

        The first is blind to a fold of one row or one group. The second is taken beside the
        `baseline` of the intercept alone, which differs between resamples.
        """
        lifts = (np.concatenate(predictions) - np.concatenate(baseline)) / self.train.y.std()
        within = np.concatenate([_centred_ranks(p) for p in predictions])
        return np.array([within, _centred_ranks(lifts.round(9))])

    def rank_p_value(self, ranks: np.ndarray) -> float:
        """The one-sided p-value of `ranks` that order the held-out rows no better than chance."""
        if self.train.times is not None:
            # Unrelated trends would pass among all rows. And as no fold trains on rows that scored
            # an earlier one, noise passes no more often than stated, and the level can be eased.
            return self._p_value(ranks[0], FEWEST_DF) / 5
        return min(self._p_value(ranks[0], FEWEST_DF), self._p_value(ranks[1], 1))

    def loss_p_value(self, loss: Estimate, baseline: Estimate) -> float:
        """The same for a loss no better than the intercept alone's. In time, any trend beats that."""
        if self.train.times is not None:
            return 1.0
        return (baseline - loss).p_value(1e-9 * baseline.value)

    def tail_p_value(
        self, predictions: Sequence[np.ndarray], baseline: Sequence[np.ndarray]
    ) -> float:
        """The same from the values themselves, since a large effect on a few rows hardly moves the ranks."""
        if self._clusters is not None or self.train.times is not None:
            return 1.0
        lifts = self._by_unit(np.concatenate(predictions) - np.concatenate(baseline))
        y = np.empty(len(lifts))
        y[self._scored] = self._y
        return min(TAIL_CAUTION * chance_of_agreement((lifts / (y.std() or 1)).round(9), y), 1)

    @cached_property
    def _outcome_ranks(self) -> np.ndarray:
        return _centred_ranks(self._y)

    def _p_value(self, scores: np.ndarray, fewest_df: int) -> float:
        """Mann and Whitney's test of the AUC, or Spearman's; in clusters, a robust test of the slope."""
        outcomes = self._outcome_ranks
        total = float(scores @ outcomes)
        error = float(np.linalg.norm(np.bincount(self._scored, scores)) * outcomes.std())
        df = math.inf
        if self._clusters is not None and error > 0:
            residuals = outcomes - scores * total / (scores @ scores)
            # A cluster pulls the slope towards itself, which hides part of its residual.
            unexplained = np.maximum(1 - self._by_unit(scores**2) / (scores @ scores), 1e-9)
            sums = Estimate(total, self._by_unit(scores * residuals) / unexplained)
            error, df = max(error, sums.error), max(len(sums.influences) - 1, fewest_df)
        return float(special.stdtr(df, -total / error)) if error > 0 else 1.0


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    """From -1/2 to 1/2. Ties share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((counts.cumsum() - counts / 2) / len(values) - 0.5)[places]
