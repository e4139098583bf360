"""Bandits that choose, during testing, which model's flags to follow (Tsunoda et al. 2022)."""

from sdpkit.bandit._campaign import Advice, Campaign
from sdpkit.bandit._policies import (
    BANP,
    UCB,
    EpsilonGreedy,
    Policy,
    Thompson,
    forced_share,
    forcing_budget,
    positive_ratios,
)
from sdpkit.bandit._simulator import Overlooking, Simulation, simulate
