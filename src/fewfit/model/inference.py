"""Coefficient tables and fit statistics of a model on its training rows."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.engine.logistic import sigmoid, unit_deviances
from fewfit.engine.rank import triangle
from fewfit.files import Table
from fewfit.model.fitted import Model


class Inference:
    """Covariances describe `estimated`: the intercept and every feature that is not aliased."""

    def __init__(self, model: Model, train: Dataset) -> None:
        self.model, self.train = model, train
        self.logistic = model.target.logistic
        self.beta = np.append(model.intercept, model.coefficients)
        self.estimated = np.delete(np.arange(len(self.beta)), np.array(model.aliased, int) + 1)
        self.names = ["(Intercept)", *model.features]
        self.residual_df = len(train) - model.size

    def blocks(self, rows: np.ndarray | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        for part, block in self.model.encoding.blocks(self.train, rows):
            yield part, self.model.feature_block(block)[self.estimated]

    @cached_property
    def eta(self) -> np.ndarray:
        return self.model.linear_predictor(self.train)

    @cached_property
    def fitted(self) -> np.ndarray:
        return sigmoid(self.eta) if self.logistic else self.eta

    @cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's centre and scale. Components keep their own units."""
        model = self.model
        centers, scales = model.encoding.centers, model.encoding.scales
        if model.projection is None:
            return centers, scales
        passed = model.projection.passed
        components = len(model.features) - len(passed)
        return np.append(centers[passed], np.zeros(components)), np.append(
            scales[passed], np.ones(components)
        )

    @property
    def intercept_map(self) -> np.ndarray:
        """The weights that turn standardised coefficients into the intercept in original units."""
        return np.append(1, -self._units[0] / self._units[1])

    @cached_property
    def deviance(self) -> float:
        return float(unit_deviances(self.train.y, self.eta, self.logistic).sum())

    def _weighted_blocks(self) -> Iterator[np.ndarray]:
        for part, block in self.blocks():
            yield (
                block * np.sqrt(self.fitted[part] * sigmoid(-self.eta[part]))
                if self.logistic
                else block
            )

    @cached_property
    def information_root(self) -> np.ndarray:
        """The lower triangle L of X'WX = LL', from blocks of rows so that memory stays small."""
        information = np.zeros((len(self.estimated),) * 2)
        for block in self._weighted_blocks():
            information += block @ block.T
        factor = triangle(information, self._weighted_blocks)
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

    @cached_property
    def unscaled_covariance(self) -> np.ndarray:
        return self.covariance_root @ self.covariance_root.T

    @property
    def dispersion(self) -> float:
        return 1.0 if self.logistic else self.deviance / max(self.residual_df, 1)

    def statistics(self) -> dict[str, float]:
        """`aic` and `bic` follow R's AIC() and BIC(); `extract_aic` follows extractAIC()."""
        y, size, deviance = self.train.y, self.model.size, self.deviance
        rows, mean = len(y), y.mean()
        null_eta = np.full(rows, math.log(mean / (1 - mean)) if self.logistic else mean)
        null = float(unit_deviances(y, null_eta, self.logistic).sum())
        misfit, null_misfit = (
            each if self.logistic else rows * math.log(max(each, 1e-20 * null) / rows)
            for each in (deviance, null)
        )
        constant = 0 if self.logistic else rows * (1 + math.log(2 * math.pi))
        counted = size + (not self.logistic)
        found = {
            "parameters": size, "deviance": deviance, "null_deviance": null,
            "loglik": -(misfit + constant) / 2,
            "aic": misfit + constant + 2 * counted,
            "bic": misfit + constant + math.log(rows) * counted,
            "null_bic": null_misfit + constant + math.log(rows) * (counted - size + 1),
            "extract_aic": misfit + 2 * size,
        }  # fmt: skip
        if self.logistic:
            cox_snell = -math.expm1((deviance - null) / rows)
            nagelkerke = cox_snell / -math.expm1(-null / rows)
            return found | {
                "mcfadden": 1 - deviance / null,
                "cox_snell": cox_snell,
                "nagelkerke": nagelkerke,
            }
        found["r2"] = 1 - deviance / null
        if self.residual_df > 0:
            found |= {
                "adj_r2": 1 - self.dispersion * (rows - 1) / null,
                "sigma": math.sqrt(self.dispersion),
            }
        return found

    def coefficients(self) -> Table:
        """Estimates in original and standardised units, with Wald tests unless penalised."""
        model = self.model
        intercept_map, per_unit = self.intercept_map, np.append(1, 1 / self._units[1])
        estimates = self.beta * per_unit
        estimates[0] = intercept_map @ self.beta
        table: Table = {"name": self.names, "estimate": estimates, "standardised": self.beta}
        if model.estimation != "penalised":
            from scipy import special  # slow to import

            covariance, kept = self.unscaled_covariance * self.dispersion, self.estimated
            standardised_errors = np.full(len(self.beta), np.nan)
            standardised_errors[kept] = np.sqrt(covariance.diagonal())
            errors = standardised_errors * per_unit
            errors[0] = np.linalg.norm(intercept_map[kept] @ self.covariance_root) * math.sqrt(
                self.dispersion
            )
            with np.errstate(all="ignore"):
                statistic = estimates / errors
            if self.logistic:
                p, quantile = 2 * special.ndtr(-np.abs(statistic)), special.ndtri(0.975)
            else:
                p = 2 * special.stdtr(self.residual_df, -np.abs(statistic))
                quantile = special.stdtrit(self.residual_df, 0.975)
            table |= {
                "se": errors, "standardised_se": standardised_errors,
                "z" if self.logistic else "t": statistic, "p": p,
                "low": estimates - quantile * errors, "high": estimates + quantile * errors,
            }  # fmt: skip
        if self.logistic:
            names = {"estimate": "odds_ratio", "low": "odds_low", "high": "odds_high"}
            with np.errstate(over="ignore"):
                table |= {new: np.exp(table[old]) for old, new in names.items() if old in table}
        return table
