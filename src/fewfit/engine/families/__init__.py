"""The two kinds of regression. Whatever differs between them is a member of `Family`."""

from fewfit.engine.families.binomial import Binomial
from fewfit.engine.families.family import Family
from fewfit.engine.families.gaussian import Gaussian

__all__ = ["FAMILIES", "LINEAR", "LOGISTIC", "Family"]

LOGISTIC, LINEAR = Binomial(), Gaussian()
FAMILIES: dict[str, Family] = {family.name: family for family in (LOGISTIC, LINEAR)}
