"""Whether fewfit's answer is as good as a peer's."""

import numpy as np

import fewfit

# A path ends where the fit stops gaining, which a looser solver sees a little later.
MOST_PENALTIES_SHORT = 5
FAR = 0.01


def fewfit_answer(found, frame):
    if "path" not in found.tables:
        proven = found.details.get("by_size_proven", found.details.get("proven"))
        by_size = found.tables.get("by_size", {}).get("deviance")
        return {"terms": found.terms, "fitness": found.score, "proven": proven, "by_size": by_size}
    X = frame.drop(columns="y")
    table = found.table("path_coefficients").set_index("name")
    slopes = table.reindex(X.columns, fill_value=0).to_numpy().T / X.std().to_numpy()
    intercepts = table.loc["(Intercept)"].to_numpy() - slopes @ X.mean().to_numpy()
    beta = np.column_stack([intercepts, slopes])
    path = found.tables["path"]
    return {"lambda": path["lambda"].tolist(), "beta": beta, "cv_loss": path["cv_loss"]}


def objectives(frame, betas, lambdas):
    """glmnet's lasso objective at each penalty."""
    X, y = frame.drop(columns="y").to_numpy(float), frame["y"].to_numpy()
    eta = betas[:, :1] + betas[:, 1:] @ X.T
    loss = np.logaddexp(0, (1 - 2 * y) * eta) if frame["y"].nunique() == 2 else (y - eta) ** 2 / 2
    return loss.mean(axis=1) + lambdas * (np.abs(betas[:, 1:]) @ X.std(axis=0))


def path_verdict(frame, ours, theirs):
    """A peer whose path or cross-validation is far from ours has not done the same work."""
    count = min(len(ours["lambda"]), len(theirs["beta"]))
    lambdas = np.array(ours["lambda"][:count])
    if len(theirs["beta"]) > count + MOST_PENALTIES_SHORT:
        return False, "a shorter path"
    if not np.allclose(theirs["lambda"][:count], lambdas, rtol=1e-6, atol=0):
        return False, "other penalties"
    if "cv_loss" in theirs and abs(min(ours["cv_loss"]) / min(theirs["cv_loss"]) - 1) > FAR:
        return False, "another least CV loss"
    own, other = (
        objectives(frame, np.array(each["beta"])[:count], lambdas) for each in (ours, theirs)
    )
    excess = (own - other) / own[0]
    if excess.min() < -FAR:
        return False, f"peer's objective off by {-excess.min():.0e}"
    good = excess.max() < 1e-10
    return good, "objective no worse" if good else f"worse by {excess.max():.0e}"


def verdict(frame, kinds, ours, theirs):
    """Whether it is no worse, and a few words."""
    unproven = ", ours unproven" if ours.get("proven") is False else ""
    if "problem" in theirs:
        return True, f"peer {theirs['problem']}{unproven}"
    if "beta" in theirs:
        return path_verdict(frame, ours, theirs)
    if "by_size" in theirs:
        excess = (np.array(ours["by_size"][1:]) / theirs["by_size"]).max() - 1
        return (
            excess < 1e-8,
            f"same at each size{unproven}" if excess < 1e-8 else f"worse by {excess:.0e}",
        )
    if "fitness" in theirs:
        gain = ours["fitness"] - theirs["fitness"]
    elif set(ours["terms"]) == set(theirs["terms"]):
        return True, f"same subset{unproven}"
    else:
        own = {
            kind: [name for name in names if name in theirs["terms"]]
            for kind, names in kinds.items()
        }
        gain = (
            fewfit.select(frame[[*theirs["terms"], "y"]], "y", "full", **own).score
            - ours["fitness"]
        )
    if abs(gain) < 1e-6:
        return True, f"same score{unproven}"
    return gain > 0, f"{'better' if gain > 0 else 'worse'}{unproven} by {abs(gain):.3g}"
