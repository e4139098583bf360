"""One step of the bandit, and the loop over steps. Kept in one file for numba's cache.

The state is one integer table with a row per arm and a last row of totals:

             FOUND             CLEAN                 CHOSEN          FORCED
    arm      true positives    true negatives        times chosen
    totals   defects found     modules found clean   advice given    advice forced
"""

from typing import NamedTuple

import numpy as np
from numba import njit

FOUND, CLEAN, CHOSEN, FORCED = range(4)
GREEDY, TEXTBOOK_UCB, THOMPSON = range(3)


class Rules(NamedTuple):
    """A policy in the plain numbers that the compiled steps take."""

    kind: int = GREEDY
    epsilon: float = 0.0
    budget: int = 0
    budget_counts_forced: bool = False


@njit(cache=True)
def new_state(arms: int) -> np.ndarray:
    return np.zeros((arms + 1, 4), dtype=np.int64)


@njit(cache=True, forceinline=True, error_model="numpy")
def tentative_auc(state: np.ndarray, arm: int) -> float:
    """Return (TPR + TNR) / 2 against the test results so far, or the one rate that is defined."""
    found, clean = state[-1, FOUND], state[-1, CLEAN]
    if found == 0 or clean == 0:
        return (state[arm, FOUND] + state[arm, CLEAN]) / max(found + clean, 1)
    # One division, so that arms which tie exactly also tie as floats.
    return (state[arm, FOUND] * clean + state[arm, CLEAN] * found) / (2 * found * clean)


@njit(cache=True, forceinline=True, error_model="numpy")
def choose(state: np.ndarray, rules: Rules, rng: np.random.Generator) -> int:
    """Return the arm to follow: a random one at first, then the first with the highest value."""
    arms, found, clean = len(state) - 1, state[-1, FOUND], state[-1, CLEAN]
    if found + clean == 0 or (rules.epsilon > 0 and rng.random() < rules.epsilon):
        return int(rng.random() * arms)
    best, highest = 0, -1.0
    for arm in range(arms):
        if rules.kind == THOMPSON:
            value = rng.beta(1.0 + state[arm, FOUND], 1.0 + found - state[arm, FOUND])
            value += rng.beta(1.0 + state[arm, CLEAN], 1.0 + clean - state[arm, CLEAN])
        else:
            value = tentative_auc(state, arm)
        if rules.kind == TEXTBOOK_UCB:  # infinite for an arm that was never chosen
            value += np.sqrt(2 * np.log(max(found + clean, 2)) / state[arm, CHOSEN])
        if value > highest:
            best, highest = arm, value
    return best


@njit(cache=True, forceinline=True)
def is_forced(state: np.ndarray, rules: Rules, votes: np.ndarray) -> bool:
    """Say whether BANP flags a module whatever the arm: budget is left and the arms disagree."""
    spent = state[-1, FORCED] if rules.budget_counts_forced else state[-1, CHOSEN]
    return spent < rules.budget and 0 < votes.sum() < len(votes)


@njit(cache=True, forceinline=True)
def commit(state: np.ndarray, arm: int, forced: bool) -> None:
    """Record that advice was given."""
    state[arm, CHOSEN] += 1
    state[-1, CHOSEN] += 1
    state[-1, FORCED] += forced


@njit(cache=True, forceinline=True)
def update(state: np.ndarray, votes: np.ndarray, found: bool, times: int = 1) -> None:
    """Score every arm, chosen or not, against one test result; `times=-1` takes that back."""
    column = FOUND if found else CLEAN
    for each in range(len(votes)):
        state[each, column] += times * (votes[each] == found)
    state[-1, column] += times


@njit(cache=True, error_model="numpy")
def run(
    predictions: np.ndarray,
    actual: np.ndarray,
    orders: np.ndarray,
    rules: Rules,
    missed: tuple[float, float],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Test the modules in each row of `orders`. Return arm, forced, flagged and found by step.

    `missed` is the chance of overlooking a defect after a negative and a positive prediction.
    """
    chosen = np.empty(orders.shape, dtype=np.int32)
    flags = np.empty((3, *orders.shape), dtype=np.bool_)
    for repeat in range(len(orders)):
        state = new_state(predictions.shape[1])
        for step in range(orders.shape[1]):
            module = orders[repeat, step]
            votes = predictions[module]
            arm, forced = choose(state, rules, rng), is_forced(state, rules, votes)
            flagged = forced or votes[arm]
            found = actual[module] and rng.random() >= (missed[1] if flagged else missed[0])
            commit(state, arm, forced)
            update(state, votes, found)
            chosen[repeat, step] = arm
            flags[0, repeat, step] = forced
            flags[1, repeat, step] = flagged
            flags[2, repeat, step] = found
    return chosen, flags[0], flags[1], flags[2]
