"""Coefficient tables and fit statistics of a model on its training rows."""

import math
import warnings
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.encoding import INTERCEPT
from fewfit.engine.metrics import Metrics
from fewfit.engine.rank import exact_repeats, triangle_of_blocks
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
        self.residual_df = len(train) - model.size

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
    def eta(self) -> np.ndarray:
        return self.model.linear_predictor(self.train)

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.family.mean(self.eta)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.family.weights(self.eta)

    @cached_property
    def deviance(self) -> float:
        return self.family.deviance(self.train.response, self.eta)

    @property
    def dispersion(self) -> float:
        return self.family.dispersion(self.deviance, self.residual_df)

    def weighted_blocks(self) -> Iterator[np.ndarray]:
        return (block * np.sqrt(self.weights[part]) for part, block in self.blocks())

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
        rows, constant = len(y), family.misfit_constant(len(y))
        null = float(family.null_deviance(rows, y.mean(), y.var()))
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
            and self.residual_df > 0
            and columns <= min(MOST_STATSMODELS_COLUMNS, MOST_STATSMODELS_CELLS // len(self.train))
            and self.weights.min() > LEAST_STATSMODELS_WEIGHT
            and np.linalg.cond(self.information_root) < MOST_STATSMODELS_CONDITION
        )

    def _standard_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the standardised coefficients that are estimated, and of the units' mixtures of them."""
        mixtures = np.array([*self.model.feature_units.mixtures.values()])[:, self.estimated]
        if self.suits_statsmodels:
            X = np.hstack([block for _, block in self.blocks()])
            with warnings.catch_warnings(action="ignore"):  # of perfect fits
                found = self.family.glm(self.train.response, X, self.beta[self.estimated])
            return found.bse, np.sqrt(found.cov_params(mixtures).diagonal())
        root = self.covariance_root * math.sqrt(self.dispersion)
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
                p, quantile = self.family.wald_test(estimates / errors, self.residual_df)
                table |= {
                    "se": errors, "standardised_se": standardised_errors,
                    self.family.wald_statistic: estimates / errors, "p": p,
                    "low": estimates - quantile * errors, "high": estimates + quantile * errors,
                }  # fmt: skip
            shaped = [term.shaped for term in self.model.encoding.terms for _ in term.centers]
            per_unit = np.where([False, *shaped], np.nan, 1) if any(shaped) else 1
            ratios = self.family.ratios.items()
            return table | {
                ratio: np.exp(table[key]) * per_unit for key, ratio in ratios if key in table
            }
