"""From an understood turn to a grounded reply: plan, book, write, check, fill in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mlbt_convlab.data.vocabulary import multi_hot
from mlbt_convlab.dialogue import claims, moves
from mlbt_convlab.dialogue.booking import BookingFunction, make_booking, simulated_booking
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.memory import Memory
from mlbt_convlab.dialogue.situation import Situation, loose_ends
from mlbt_convlab.dialogue.state import Act
from mlbt_convlab.dialogue.wording import expressed_acts, is_supported, qualified, realise
from mlbt_convlab.inference.bundle import Blueprint
from mlbt_convlab.inference.planning import Planner
from mlbt_convlab.inference.runtime import Array, Runtime
from mlbt_convlab.inference.tracking import Reading
from mlbt_convlab.inference.writing import Brief, Writer

_ATTEMPTS = 3


@dataclass
class Reply:
    text: str = ""
    template: str = ""
    """The delexicalised text."""
    acts: list[Act] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    overruled: bool = False
    """Whether a rule or a constraint changed the network's first choice."""


@dataclass
class Part:
    """What one reply says about one domain."""

    turn: int
    situation: Situation
    is_aside: bool = False
    """Whether the user has moved on from this domain, so that only what is owed gets said."""
    plan: set[str] = field(default_factory=set)
    overruled: bool = False
    new_booking: bool = False
    sentences: list[list[str]] = field(default_factory=list)

    def said(self) -> list[str]:
        """The moves of the sentences so far, in their order."""
        read = (sorted(claims.read_moves(words, self.situation.askable)) for words in self.sentences)
        return list(dict.fromkeys(move for made in read for move in made))


class Responder:
    def __init__(self, blueprint: Blueprint, runtime: Runtime, database: Database) -> None:
        self._blueprint, self._runtime, self._database = blueprint, runtime, database
        self._planner = Planner(blueprint.vocabulary, blueprint.config.decoding.move_threshold)
        self._writer = Writer(blueprint, runtime)
        self._has_policy = blueprint.config.network.policy

    def _parts(self, memories: Sequence[Memory], rules: bool) -> list[Part]:
        schema, parts = self._blueprint.schema, []
        for turn, memory in enumerate(memories):
            if rules:
                parts += [
                    Part(turn, other, is_aside=True, overruled=True)
                    for other in loose_ends(schema, self._database, memory)
                ]
            parts.append(Part(turn, Situation(schema, self._database, memory, memory.domain or schema.domains[0])))
        return parts

    def _plan(
        self, memories: Sequence[Memory], reading: Reading, book: BookingFunction | None, rules: bool
    ) -> tuple[list[Part], Sequence[Array]]:
        """Choose every part's moves, and make the bookings that they announce."""
        schema, vocabulary = self._blueprint.schema, self._blueprint.vocabulary
        parts = self._parts(memories, rules)
        turns = np.array([part.turn for part in parts])
        pointed = schema.domains if "database" in self._blueprint.config.network.generator_blocks else ()
        probabilities, *remembered = self._runtime.run(
            "plan",
            reading.memory[turns],
            reading.segments[turns],
            reading.slots[turns],
            np.array([self._database.pointer(memories[part.turn].belief, pointed) for part in parts], np.int64),
            np.array([schema.domains.index(part.situation.domain) for part in parts]),
            multi_hot([part.situation.features() for part in parts], vocabulary.feature_ids),
        )
        for part, chances in zip(parts, self._runtime.numpy(probabilities), strict=True):
            situation = part.situation
            if not rules:
                part.plan = self._planner.first_choice(chances) if self._has_policy else set()
            elif part.is_aside or not self._has_policy:
                part.plan = situation.complete(())
            elif not memories[part.turn].domain:
                part.plan = {moves.QUESTION}
            else:
                part.plan, part.overruled = self._planner.choose(chances, situation)
            if situation.books(part.plan):
                service = book or partial(simulated_booking, self._database)
                receipt = make_booking(schema, service, situation.booking_request())
                situation.booked(receipt)
                part.new_booking = receipt is not None
                if not receipt:
                    part.plan = situation.complete(map(moves.request, list(situation.details)[:1]))
        return parts, remembered

    def decide(self, memory: Memory, reading: Reading, book: BookingFunction | None = None) -> list[Act]:
        """The policy's acts alone, for another component to put into words."""
        acts = []
        for part in self._plan([memory], reading, book, rules=True)[0]:
            acts += expressed_acts(sorted(part.plan), part.situation, part.new_booking)
            part.situation.record(part.plan)
        return acts or [[moves.MORE, "general", "", ""]]

    def reply(
        self, memories: Sequence[Memory], reading: Reading, book: BookingFunction | None = None, rules: bool = True
    ) -> list[Reply]:
        """Without `rules` the network's first choices stand, and a reply has only its template."""
        parts, remembered = self._plan(memories, reading, book, rules)
        if rules:
            self._write_checked(parts, remembered)
        else:
            written, _ = self._writer.write(
                [Brief(part.situation.domain, part.plan, None) for part in parts], remembered
            )
            for part, words in zip(parts, written, strict=True):
                part.sentences = moves.sentences(words)
        replies = [Reply() for _ in memories]
        for part in parts:
            reply, situation, said = replies[part.turn], part.situation, part.said()
            reply.template = " ".join([reply.template, *(w for words in part.sentences for w in words)]).lstrip()
            reply.domains.append(situation.domain)
            reply.overruled |= part.overruled
            if rules:
                reply.text = " ".join([reply.text, *(realise(words, situation) for words in part.sentences)]).lstrip()
                reply.acts += expressed_acts(said, situation, part.new_booking)
            situation.record(set(said))
        return replies

    def _brief(self, part: Part, attempt: int) -> Brief | None:
        """At first the whole plan; later what is still owed, or any question if nothing was left standing."""
        situation, said = part.situation, set(part.said())
        plan = part.plan
        if attempt:
            owed = situation.complete(said) - said
            plan = self._planner.sayable(owed) if self._has_policy else set(filter(moves.is_placeholder, owed))
            last_chance = attempt == _ATTEMPTS - 1
            if part.sentences or part.is_aside:
                if not plan or last_chance:
                    return None
            elif not plan or last_chance:
                plan = {moves.MORE}
        unbooked = set(situation.receipt) if situation.can_book else set()
        fillable = situation.values.keys() - unbooked
        return Brief(situation.domain, plan, fillable & plan if self._has_policy or attempt else fillable)

    def _write_checked(self, parts: Sequence[Part], remembered: Sequence[Array]) -> None:
        """Keep the sentences that the database supports, and write again for what that leaves unsaid."""
        for attempt in range(_ATTEMPTS):
            briefs = {row: brief for row, part in enumerate(parts) if (brief := self._brief(part, attempt))}
            if not briefs:
                break
            kept = remembered if len(briefs) == len(parts) else [array[np.array(list(briefs))] for array in remembered]
            written, displaced = self._writer.write(list(briefs.values()), kept)
            for at, (row, words) in enumerate(zip(briefs, written, strict=True)):
                part, sentences = parts[row], moves.sentences(words)
                sound = [qualified(one, part.situation) for one in sentences if is_supported(one, part.situation)]
                part.overruled |= bool(attempt) or at in displaced or sound != sentences
                if part.sentences or part.is_aside:
                    sound = [one for one in sound if claims.read_moves(one, part.situation.askable) & briefs[row].plan]
                part.sentences = [list(one) for one in dict.fromkeys(map(tuple, sound + part.sentences))]
