"""Where a simulated user understood a reply otherwise than the system meant it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from simulated import squeezed

from mlbt_convlab.benchmark.transcripts import Exchange, Transcript
from mlbt_convlab.errors import printable

# The user and the evaluator take a value alike from each of these.
TELLING = ("inform", "recommend", "offerbook", "select")
COMMONEST = 12


class Meaning(NamedTuple):
    intent: str
    domain: str
    slot: str
    value: str


def meanings(acts: Iterable[Sequence[str]]) -> set[Meaning]:
    """The acts, without the differences that change nothing for the user."""
    found = set()
    for intent, domain, slot, value in acts:
        if domain != "general":
            is_telling = intent in TELLING and slot
            found.add(Meaning("inform" if is_telling else intent, domain, slot, squeezed(value)))
    return found


def errors(turn: Exchange) -> dict[str, list[Meaning]]:
    """What the user missed of a reply, and what it heard that was not meant."""
    if "heard_acts" not in turn:
        return {}
    meant, heard = meanings(turn["system_acts"] or []), meanings(turn["heard_acts"])
    kinds = {"missed": meant - heard, "invented": heard - meant}
    return {kind: sorted(acts) for kind, acts in kinds.items() if acts}


def print_dialogue(transcript: Transcript) -> None:
    """Print the misheard turns. Of those with the same errors, only the last is printed."""
    reasons = [f"{domain}: {reason}" for domain, reason in transcript["failures"].items() if reason]
    print(f"Seed {transcript['seed']} failed ({'; '.join(reasons)})")
    by_errors = {str(errors(turn)): turn for turn in transcript["turns"] if errors(turn)}
    for turn in by_errors.values():
        print(printable(f"  User:     {turn['user']}\n  System:   {turn['system']}"))
        for kind, acts in errors(turn).items():
            print(f"    {kind}: {'; '.join(' '.join(filter(None, act)) for act in acts)}")
    print()


def print_misheard(transcripts: Iterable[Transcript], count: int) -> None:
    """Print the misheard turns of the first `count` failed dialogues, and the commonest errors in all that failed."""
    failed = [transcript for transcript in transcripts if transcript["success"] is False]
    for transcript in failed[:count]:
        print_dialogue(transcript)
    dialogues = Counter[str]()
    for transcript in failed:
        names = set()
        for turn in transcript["turns"]:
            for kind, acts in errors(turn).items():
                names |= {f"{kind} {act.intent} {act.domain} {act.slot}" for act in acts}
        dialogues.update(sorted(names))
    print(f"In how many of the {len(failed)} failed dialogues the user")
    for name, number in dialogues.most_common(COMMONEST):
        print(f"{number:5} {name}")
    print()
