"""A learning curve: the scores of each checkpoint on the same dialogues, printed and saved as they come."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from episodes import Episode
from matplotlib.figure import Figure

from mlbt_convlab.benchmark.intervals import bootstrap, rounded, share
from mlbt_convlab.files import write_json

Point = dict[str, Any]

_COLUMNS = ("PPO dialogues", "Strict success", "Gain on imitation", "Return", "Turns", "Acts a turn", "CPU seconds")


def _scores(totals: np.ndarray) -> dict[str, float | None]:
    dialogues, successes, first_successes, rewards, turns, acts = totals.tolist()
    return {
        "success": share(successes, dialogues),
        "gain": share(successes - first_successes, dialogues),
        "return": rewards / dialogues,
        "turns": turns / dialogues,
        "acts_per_turn": acts / turns,
    }


def _row(point: Point) -> str:
    cells = [str(point["dialogues"])]
    for name in ("success", "gain"):
        low, high = point["intervals"][name]
        cells.append(f"{point[name]:.1f} ({low:.1f} to {high:.1f})")
    cells += [f"{point[name]:.1f}" for name in ("return", "turns", "acts_per_turn")]
    return f"| {' | '.join(cells)} | {point['cpu_seconds']} |"


class Curve:
    """Keeps `curve.json` and `curve.png` in a folder. The first point is the one that gains are measured from."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._points: list[Point] = []
        self._first: list[Episode] = []

    def add(self, trained_on: int, episodes: list[Episode]) -> None:
        """Record the evaluation of a policy that PPO has trained on that many dialogues."""
        if not self._points:
            self._first = episodes
            print(f"| {' | '.join(_COLUMNS)} |\n|{'---|' * len(_COLUMNS)}")
        rows = []
        for first, now in zip(self._first, episodes, strict=True):
            rows.append([1, now.is_success, first.is_success, sum(now.rewards), len(now.rewards), now.acts])
        counts = np.array(rows)
        point = {
            "dialogues": trained_on,
            **rounded(_scores(counts.sum(axis=0))),
            "intervals": bootstrap(counts, _scores),
            "cpu_seconds": round(time.process_time()),
        }
        self._points.append(point)
        print(_row(point), flush=True)
        write_json(self._folder / "curve.json", {"evaluation_dialogues": len(episodes), "points": self._points}, 1)
        self._draw()

    def _draw(self) -> None:
        dialogues = [point["dialogues"] for point in self._points]
        lows, highs = zip(*(point["intervals"]["success"] for point in self._points), strict=True)
        figure = Figure()
        axes = figure.subplots()
        axes.plot(dialogues, [point["success"] for point in self._points], marker="o")
        axes.fill_between(dialogues, lows, highs, alpha=0.2)
        axes.set(xlabel="Dialogues of PPO after imitation", ylabel="Strict success (%), with its 95% interval")
        figure.savefig(self._folder / "curve.png")
