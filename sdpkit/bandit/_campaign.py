"""The bandit during real testing: ask about a module, test it, report the result."""

import json
import os
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

import numpy as np
import pandas as pd

from sdpkit._files import from_home, write_whole
from sdpkit._settings.checks import check_count
from sdpkit.bandit import _rules as rules
from sdpkit.bandit._policies import BANP, Policy, as_flags
from sdpkit.errors import DataError, UsageError, did_you_mean

FORMAT = 1


class Advice(NamedTuple):
    """Test a module thoroughly if `flagged`: by its `arm`, or `forced` as the arms disagree."""

    module: str | int
    flagged: bool
    arm: str | int
    forced: bool


class Campaign:
    """Advice for the modules of one release, which improves as test results come in.

    Modules can be taken in any order, and several can be under test at once. The advice for a
    module stands from when it is first asked for. `predictions` has a row per module and a 0/1
    column per arm, both under distinct strings or integers. The `policy` is by default `BANP()`.
    Until there is a result, `first_arm` or else a random one is followed.

    >>> predictions = pd.DataFrame({"forest": [1, 0], "size": [0, 0]}, index=["Lexer", "Util"])
    >>> campaign = Campaign(predictions, BANP(budget=1))
    >>> campaign.ask("Lexer").flagged
    True
    >>> campaign.tell("Lexer", defective=True)
    >>> campaign.ask("Util")
    Advice(module='Util', flagged=False, arm='forest', forced=False)
    """

    def __init__(
        self,
        predictions: pd.DataFrame,
        policy: Policy | None = None,
        *,
        seed: int = 0,
        first_arm: str | int | None = None,
    ) -> None:
        predictions = pd.DataFrame(predictions)
        self._votes = as_flags(predictions, "predictions", 2)
        self._rows = dict(zip(_positions(predictions.index, "module"), self._votes, strict=True))
        self._arms = _positions(predictions.columns, "arm")
        if first_arm is not None and first_arm not in self._arms:
            raise UsageError(f"first_arm must be one of {list(self._arms)}, got {first_arm!r}")
        check_count("seed", seed, 0)
        self.policy, self.seed, self.first_arm = policy or BANP(), seed, first_arm
        self._rules = self.policy.rules(self._votes)
        self._state = rules.new_state(len(self._arms))
        self._advice: dict[str | int, Advice] = {}  # in the order asked
        self._results: dict[str | int, bool] = {}  # in the order reported

    def ask(self, module: str | int) -> Advice:
        """Return the advice for a module."""
        if module not in self._rows:
            hint = did_you_mean(str(module), map(str, self._rows))
            raise UsageError(f"There is no module {module!r}.{hint}")
        if module not in self._advice:
            # A stream per question, so that saved state needs no generator.
            rng = np.random.default_rng([self.seed, len(self._advice)])
            arm = list(self._arms)[rules.choose(self._state, self._rules, rng)]
            if self.first_arm is not None and not self._results:
                arm = self.first_arm
            self._advise(module, arm, rules.is_forced(self._state, self._rules, self._rows[module]))
        return self._advice[module]

    def tell(self, module: str | int, *, defective: bool) -> None:
        """Report whether testing found a defect in a module that was asked about."""
        if module not in self._advice:
            raise UsageError(f"Ask about {module!r} before reporting its result.")
        if module in self._results:
            raise UsageError(f"The result of {module!r} has already been reported; use `correct`.")
        self._record(module, defective)

    def correct(self, module: str | int, *, defective: bool) -> None:
        """Replace a result, as when a bug is reported late. Advice already given stands."""
        if module not in self._results:
            raise UsageError(f"{module!r} has no result to correct; report one with `tell`.")
        self._record(module, defective)

    @property
    def tentative_auc(self) -> pd.Series:
        """Each arm's AUC against the results so far; 0 before the first."""
        return pd.Series(self._arms).map(lambda at: rules.tentative_auc(self._state, at))

    @property
    def history(self) -> pd.DataFrame:
        """The advice given, in order, with the result where one has been reported."""
        advice = pd.DataFrame(self._advice.values(), columns=Advice._fields)
        return advice.assign(defective=advice["module"].map(self._results).astype("boolean"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything that `load` needs to a JSON file."""
        state = {
            "format": FORMAT,
            "policy": self.policy,
            "seed": self.seed,
            "first_arm": self.first_arm,
            "arms": list(self._arms),
            "modules": list(self._rows),
            "predictions": self._votes.astype(int).tolist(),
            "advice": [[module, arm, forced] for module, _, arm, forced in self._advice.values()],
            "results": list(self._results.items()),
        }
        write_whole({Path(path): json.dumps(state, default=_encode).encode()})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Resume a saved campaign. It goes on exactly as the original would have."""
        try:
            state = json.loads(from_home(path).read_bytes(), object_hook=_decode)
            if state["format"] != FORMAT:
                raise ValueError(f"format {state['format']} needs a newer sdpkit")
            predictions = pd.DataFrame(state["predictions"], state["modules"], state["arms"])
            self = cls(predictions, **{key: state[key] for key in ("policy", "seed", "first_arm")})
            for module, arm, forced in state["advice"]:
                self._advise(module, arm, forced)
            for module, defective in state["results"]:
                self.tell(module, defective=defective)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DataError(f"{path} is not a whole saved campaign: {error}") from error
        return self

    def _record(self, module: str | int, defective: bool) -> None:
        if pd.isna(defective) or defective not in (0, 1):
            raise UsageError(f"defective must be True or False, got {defective!r}")
        if module in self._results:
            rules.update(self._state, self._rows[module], self._results[module], -1)
        self._results[module] = bool(defective)
        rules.update(self._state, self._rows[module], bool(defective))

    def _advise(self, module: str | int, arm: str | int, forced: bool) -> None:
        flagged = bool(forced or self._rows[module][self._arms[arm]])
        self._advice[module] = Advice(module, flagged, arm, forced)
        rules.commit(self._state, self._arms[arm], forced)


def _positions(labels: pd.Index, what: str) -> dict[str | int, int]:
    if labels.has_duplicates:
        raise DataError(f"More than one {what} is named {labels[labels.duplicated()][0]!r}.")
    if not all(isinstance(label, str | int) for label in labels.tolist()):
        raise DataError(f"Each {what} must be named by a string or an integer.")
    return {label: position for position, label in enumerate(labels.tolist())}


def _encode(value: Any) -> Any:
    """Give JSON a form for a policy or a numpy number."""
    if not is_dataclass(value):
        return value.item()
    settings = {field.name: getattr(value, field.name) for field in fields(value)}
    return {"name": type(value).__name__, **settings}


def _decode(entry: dict[str, Any]) -> Any:
    policies = {policy.__name__: policy for policy in get_args(Policy)}
    return policies[entry.pop("name")](**entry) if "name" in entry else entry
