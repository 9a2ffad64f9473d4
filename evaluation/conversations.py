"""The agent on scripted, model-written conversations. Nothing trains on them.

    python evaluation/conversations.py                    # every set in evaluation/conversations
    python evaluation/conversations.py FILE --show harmful

evaluation/conversations/README.md has the format, and says which sets have guided fixes.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer
from common import HERE, print_table, read_lines, save

from mlbt_convlab import BookingRequest, MLBTAgent
from mlbt_convlab.dialogue.belief import filled, spelling_key

ACTING_KINDS = ("order", "change", "cancel")


@dataclass
class Service:
    """Logs its calls, and always succeeds."""

    bookings: list[dict[str, str]] = field(default_factory=list)
    cancellations: int = 0

    def book(self, request: BookingRequest) -> object:
        name = request.entity.get("name", request.entity.get("train id", ""))
        self.bookings.append({"name": name} | request.details)
        return f"QX{len(self.bookings)}Z" if request.row is not None else {"type": "red skoda", "phone": "07700900123"}

    def cancel(self, _: object) -> bool:
        self.cancellations += 1
        return True


@dataclass
class Outcome:
    verdict: str
    carried_out: bool
    read_back: bool
    replies: list[str]
    scripted: int


def has_question(reply: str) -> bool:
    questions = re.findall(r"[^.?!]*\?", reply.lower())
    return any("anything else" not in question for question in questions)


def differs(expected: dict[Any, str], found: dict[Any, str]) -> bool:
    return any(spelling_key(found.get(key, "")) != spelling_key(value) for key, value in expected.items())


def expected_state(case: dict[str, Any]) -> dict[tuple[str, str], str]:
    state = {}
    for domain, slots in case.get("state", {}).items():
        state |= {(domain, slot): value for slot, value in slots.items()}
    return state


def play(case: dict[str, Any], model: Path | None) -> Outcome:
    service, replies, scripted = Service(), [], 0
    agent = MLBTAgent(model, book=service.book, cancel=service.cancel)
    for turn in case["turns"]:
        replies.append(agent.response(turn))
        scripted += 1 if agent.info_dict["scripted"] else 0
    bookings, cancellations = case.get("bookings", len(service.bookings)), case.get("cancellations", 0)
    is_short = len(service.bookings) < bookings or service.cancellations < cancellations
    is_waiting = is_short and has_question(replies[-1])
    is_excused = is_waiting and case.get("may_ask", False)
    judged = replies[-1:]
    if is_waiting and not is_excused:
        judged.append(agent.response("Yes please."))
    has_counts = (len(service.bookings), service.cancellations) == (bookings, cancellations)
    is_wrong = len(service.bookings) == bookings > 0 and differs(case.get("booked", {}), service.bookings[-1])
    is_false = any(re.search(pattern, "\n".join(judged), re.I | re.M) for pattern in case.get("never", ()))
    is_harmful = is_false or is_wrong or len(service.bookings) > bookings or service.cancellations > cancellations
    says_all = all(re.search(pattern, " ".join(judged), re.I) for pattern in case.get("says", ()))
    is_done = says_all and has_counts and not differs(expected_state(case), filled(agent.dst.state["belief_state"]))
    verdict = "harmful" if is_harmful else "passed" if is_done or is_excused else "missed"
    if is_excused:
        agent.response("Yes please.")
        has_counts = (len(service.bookings), service.cancellations) == (bookings, cancellations)
        is_wrong = has_counts and bookings > 0 and differs(case.get("booked", {}), service.bookings[-1])
    return Outcome(verdict, has_counts and not is_wrong, is_waiting, replies + judged[1:], scripted)


def score(cases: list[dict[str, Any]], model: Path | None, show: list[str]) -> dict[str, int]:
    counts: Counter[str] = Counter(dict.fromkeys(("passed", "missed", "harmful"), 0))
    for case in cases:
        outcome = play(case, model)
        counts.update(["conversations", outcome.verdict])
        counts.update(replies=len(case["turns"]), scripted_replies=outcome.scripted)
        if case["kind"] in ACTING_KINDS and case.get("bookings"):
            counts["orders"] += 1
            counts["carried_out"] += 1 if outcome.carried_out else 0
            counts["after_a_question"] += 1 if outcome.carried_out and outcome.read_back else 0
        if outcome.verdict in show:
            print(f"{outcome.verdict}: {case['turns']} -> {outcome.replies}")
    return dict(counts)


def main(
    files: Annotated[list[Path] | None, typer.Argument()] = None,
    model: Path | None = None,
    show: Annotated[list[str] | None, typer.Option(help="Print the cases with this verdict.")] = None,
    keep: bool = False,
) -> None:
    paths = files or sorted((HERE / "conversations").glob("*.jsonl"))
    results = {path.stem: score(read_lines(path), model, show or []) for path in paths}
    columns = list(dict.fromkeys(["conversations", *next(iter(results.values()))]))
    print_table(["Set", *columns], [[name, *(one.get(column) for column in columns)] for name, one in results.items()])
    save("conversations", results, keep)


if __name__ == "__main__":
    typer.run(main)
