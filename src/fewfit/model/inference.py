"""Coefficient tables and fit statistics of a model on its training rows."""

import math
import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.encoding import INTERCEPT
from fewfit.engine.families import LINEAR
from fewfit.engine.metrics import Metrics
from fewfit.engine.rank import exact_repeats, triangle_of_blocks
from fewfit.engine.weighting import as_mass, mean_of, total_of, variance_of, weighted
from fewfit.lazy import cached_property
from fewfit.limits import CELLS_AT_ONCE
from fewfit.model.fitted import Model
from fewfit.tabular import Table

# statsmodels holds several copies of the design, and takes a decomposition of each.
MOST_STATSMODELS_CELLS = 250_000
MOST_STATSMODELS_COLUMNS = 100
# It clips smaller weights, and its pseudo-inverse drops what a worse conditioned design holds.
LEAST_STATSMODELS_WEIGHT = 1e-12
MOST_STATSMODELS_CONDITION = 1e6


class Inference:
    """Covariances describe `estimated`: the intercept and every feature that repeats no others."""

    def __init__(self, model: Model, train: Dataset) -> None:
        self.model, self.train, self.family = model, train, model.family
        self.beta = np.append(model.intercept, model.coefficients)
        self.names = [INTERCEPT, *model.features]
        self.mass = as_mass(train.response, train.weights)
        self.rows = total_of(train.y, self.mass)
        self.residual_df = self.rows - model.size

    @cached_property
    def estimated(self) -> np.ndarray:
        model, repeats = self.model, np.array(self.model.aliased, int) + 1
        if model.estimation == "penalised":  # a penalty shares a coefficient among copies
            factor = triangle_of_blocks(
                lambda: (model.feature_block(part) for _, part in model.encoding.blocks(self.train))
            )
            repeats = np.array(list(exact_repeats(factor)), int)
        return np.delete(np.arange(len(self.beta)), repeats)

    def blocks(self, rows: np.ndarray | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        for part, block in self.model.encoding.blocks(self.train, rows):
            yield part, self.model.feature_block(block)[self.estimated]

    @cached_property
    def _kept_blocks(self) -> list[tuple[slice, np.ndarray]]:
        """A small design is encoded only once."""
        small = len(self.estimated) * len(self.train) <= CELLS_AT_ONCE
        return list(self.blocks()) if small else []

    def _all_blocks(self) -> Iterable[tuple[slice, np.ndarray]]:
        return self._kept_blocks or self.blocks()

    @cached_property
    def _population_eta(self) -> np.ndarray:
        return self.model.linear_predictor(self.train)

    @property
    def predictions(self) -> np.ndarray:
        return self.model.prediction_at(self._population_eta)

    @cached_property
    def eta(self) -> np.ndarray:
        """As it was fitted, before any correction for oversampling."""
        return self._population_eta - self.train.shift

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.family.mean(self.eta)

    @cached_property
    def weights(self) -> np.ndarray:
        return weighted(self.family.weights(self.eta), self.mass)

    @cached_property
    def deviance(self) -> float:
        return self.family.deviance(self.train.response, self.eta, self.mass)

    @property
    def dispersion(self) -> float:
        return self.family.dispersion(self.deviance, self.residual_df)

    def weighted_blocks(self) -> Iterator[np.ndarray]:
        return (block * np.sqrt(self.weights[part]) for part, block in self._all_blocks())

    @cached_property
    def information_root(self) -> np.ndarray:
        """The lower triangle L of X'WX = LL'."""
        factor = triangle_of_blocks(self.weighted_blocks)
        # A coefficient on which the rows have no information gets a huge error, not none.
        floors = 1e-15 * np.linalg.norm(factor, axis=1) + 1e-100
        np.fill_diagonal(
            factor, np.where(abs(factor.diagonal()) > floors, factor.diagonal(), floors)
        )
        return factor

    @cached_property
    def covariance_root(self) -> np.ndarray:
        """The upper triangle R of (X'WX)^-1 = RR'."""
        return np.linalg.inv(self.information_root.T)

    def statistics(self) -> Metrics:
        """`aic` and `bic` follow R's AIC() and BIC(); `extract_aic` follows extractAIC()."""
        family, y, size, deviance = self.family, self.train.response, self.model.size, self.deviance
        rows, constant = self.rows, family.misfit_constant(self.rows)
        null = float(family.null_deviance(rows, mean_of(y, self.mass), variance_of(y, self.mass)))
        misfit, null_misfit = (
            float(family.misfit(max(each, 1e-20 * null), rows)) for each in (deviance, null)
        )
        counted = size + family.scale_parameters
        return {
            "parameters": size, "deviance": deviance, "null_deviance": null,
            "loglik": -(misfit + constant) / 2,
            "aic": misfit + constant + 2 * counted,
            "bic": misfit + constant + math.log(rows) * counted,
            "null_bic": null_misfit + constant + math.log(rows) * (counted - size + 1),
            "extract_aic": misfit + 2 * size,
        } | family.explained(deviance, null, rows, self.residual_df)  # fmt: skip

    @property
    def suits_statsmodels(self) -> bool:
        columns = len(self.estimated)
        return (
            self.model.estimation == "maximum likelihood"
            and self.mass is None
            and self.residual_df > 0
            and columns <= min(MOST_STATSMODELS_COLUMNS, MOST_STATSMODELS_CELLS // len(self.train))
            and self.weights.min() > LEAST_STATSMODELS_WEIGHT
            and np.linalg.cond(self.information_root) < MOST_STATSMODELS_CONDITION
        )

    def _sandwich_root(self, mass: np.ndarray) -> np.ndarray:
        """For sampling weights, as `svyglm` has it with one row to a unit (Binder, 1983)."""
        # Separated rows have no residuals to speak of, so their expected size stands in.
        if self.model.estimation == "Firth":
            errors = np.sqrt(self.family.weights(self.eta))
        else:
            errors = self.family.residuals(self.train.response, self.eta)
        scores = errors * mass * math.sqrt(len(mass) / (len(mass) - 1))
        root = self.covariance_root
        return root @ triangle_of_blocks(
            lambda: (root.T @ block * scores[part] for part, block in self._all_blocks())
        )

    def _standard_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the standardised coefficients that are estimated, and of the units' mixtures of them."""
        mixtures = np.array([*self.model.feature_units.mixtures.values()])[:, self.estimated]
        if self.suits_statsmodels:
            X = np.hstack([block for _, block in self._all_blocks()])
            start = self.beta[self.estimated] - self.train.shift * (self.estimated == 0)
            with warnings.catch_warnings(action="ignore"):  # of perfect fits
                found = self.family.glm(self.train.response, X, start)
            return found.bse, np.sqrt(found.cov_params(mixtures).diagonal())
        root = (
            self.covariance_root * math.sqrt(self.dispersion)
            if self.mass is None
            else self._sandwich_root(self.mass)
        )
        return np.linalg.norm(root, axis=1), np.linalg.norm(mixtures @ root, axis=1)

    def coefficients(self) -> Table:
        """Estimates in original and standardised units, with Wald tests unless penalised."""
        units = self.model.feature_units
        estimates = units.original(self.beta)
        table: Table = {"name": self.names, "estimate": estimates, "standardised": self.beta}
        with np.errstate(all="ignore"):
            if self.model.estimation != "penalised":
                standardised_errors = np.full(len(self.beta), np.nan)
                standardised_errors[self.estimated], of_mixtures = self._standard_errors()
                errors = standardised_errors / np.append(1, units.scales)
                errors[list(units.mixtures)] = of_mixtures
                # Estimated from the residuals, a sandwich gives Student's t in either family.
                tests = self.family if self.mass is None else LINEAR
                p, quantile = tests.wald_test(estimates / errors, len(self.train) - self.model.size)
                table |= {
                    "se": errors, "standardised_se": standardised_errors,
                    tests.wald_statistic: estimates / errors, "p": p,
                    "low": estimates - quantile * errors, "high": estimates + quantile * errors,
                }  # fmt: skip
            shaped = [term.shaped for term in self.model.encoding.terms for _ in term.centers]
            per_unit = np.where([False, *shaped], np.nan, 1) if any(shaped) else 1
            ratios = self.family.ratios.items()
            return table | {
                ratio: np.exp(table[key]) * per_unit for key, ratio in ratios if key in table
            }
