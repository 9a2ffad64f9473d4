"""Tracking a user's turn: link it, run the network, and ground what the network predicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mlbt_convlab.dialogue.acts import INFORM, REQUEST, DialogueAct
from mlbt_convlab.dialogue.belief import Belief, changed_pairs, filled, nested
from mlbt_convlab.dialogue.database import Database
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import CHOICE, NAME, SlotType
from mlbt_convlab.dialogue.state import DialogueState, Supports
from mlbt_convlab.dialogue.text import passages
from mlbt_convlab.dialogue.understanding import LIKELY, InvalidValue, Understanding
from mlbt_convlab.dst.compounds import TurnSplitter
from mlbt_convlab.dst.confidence import supports_after
from mlbt_convlab.dst.cues import is_nearby, is_only_a_name, leaves_choice, wavers
from mlbt_convlab.dst.draft import Draft
from mlbt_convlab.dst.grounding import ground
from mlbt_convlab.dst.intent_cues import intents_from_words, with_cues
from mlbt_convlab.dst.linking import Link, Linker
from mlbt_convlab.dst.mentions import MentionFinder
from mlbt_convlab.dst.plain_acts import with_plain_acts
from mlbt_convlab.dst.reading import Gate, Prediction, TurnReader
from mlbt_convlab.dst.requests import asked_slots, ground_requests
from mlbt_convlab.dst.scope import keep_to_offered_domains, stay_at_one_place
from mlbt_convlab.dst.spelling import Speller, held_values, with_possessive
from mlbt_convlab.dst.unlisted_names import UnlistedNames
from mlbt_convlab.dst.utterance import Utterance
from mlbt_convlab.model.bundle import ModelSpec
from mlbt_convlab.model.inputs import Observation, observe
from mlbt_convlab.model.runtime import Runtime, TrackerOutput


@dataclass(frozen=True, kw_only=True)
class StateUpdate:
    """What the tracker made of one turn.

    Attributes:
        belief: The belief state after it.
        supports: What speaks for each of its values.
        acts: The user's acts.
        domain: Its domain.
        gate: The progressive gate's output, for the next turn.
        turn: All else that was understood.
    """

    belief: Belief
    supports: Supports
    acts: list[DialogueAct]
    domain: str
    gate: Gate
    turn: Understanding


class StateTracker:
    """Tracks batches of turns, and changes no state."""

    def __init__(
        self,
        spec: ModelSpec,
        runtime: Runtime,
        database: Database,
        decode_all: bool = False,
        is_elsewhere: bool = False,
        grounds: bool = True,
    ) -> None:
        """Track with the model that `spec` describes and `runtime` runs.

        `decode_all` is the `TurnReader`'s, and `is_elsewhere` the `Engine`'s. If not `grounds`, the network's
        values stand with only their spelling repaired, as in the papers.
        """
        self._schema, self._database, self._grounds = spec.schema, database, grounds
        self._reader, self._finder = TurnReader(spec, runtime, decode_all), MentionFinder(spec.schema)
        self._linker = Linker(database, spec.encoder.is_word)
        self.splitter = TurnSplitter(spec.schema, self._linker)
        values = held_values(spec.vocabulary.values, database) if is_elsewhere else spec.vocabulary.values
        self._is_word = spec.encoder.is_word
        self._reads_acts_from_words = "requests" in spec.config.network.detached_heads
        self._speller = Speller(spec.schema, values, self._is_known)
        words = [*spec.tokenizer.get_vocab(), *spec.vocabulary.words]
        self._unlisted = UnlistedNames(spec.schema.lexicon, words, self._is_known)
        self._nouns = {domain: spec.schema.domain_noun(domain) for domain in spec.schema.domains}

    def _is_known(self, word: str) -> bool:
        return self._is_word(word) or self._linker.knows(word)

    def unlisted_offer(self, state: DialogueState) -> dict[str, str]:
        """By domain, the name in no table that the system's latest turn offers, if it names no listed entity."""
        text = state.utterances[-1]
        names = self._unlisted.offered(text) if NAME in self._schema.tracked.get(state.domain, ()) else []
        has_listed = names and any(link.targets[0].slot == NAME for link in self._linker.link(text))
        return {state.domain: names[0]} if names and not has_listed else {}

    def track(
        self, states: Sequence[DialogueState], utterances: Sequence[Utterance]
    ) -> tuple[TrackerOutput, list[StateUpdate]]:
        """Read each dialogue's turn. A long one is read a passage at a time.

        Returns:
            The network's output for each turn's last passage, and each turn's update.
        """
        drafts, last_passages, earlier = [], [], []
        for state, utterance in zip(states, utterances, strict=True):
            *leading, last = (replace(utterance, text=text) for text in passages(utterance.text))
            updates = []
            for passage in leading:
                _, (update,) = self._track_passages([state], [passage])
                state = replace(
                    state, belief=update.belief, supports=update.supports, domain=update.domain, gate=update.gate
                )
                updates.append(update)
            drafts.append(state)
            last_passages.append(last)
            earlier.append(updates)
        output, updates = self._track_passages(drafts, last_passages)
        return output, list(map(_merged, earlier, updates))

    def _track_passages(
        self, states: Sequence[DialogueState], utterances: Sequence[Utterance]
    ) -> tuple[TrackerOutput, list[StateUpdate]]:
        utterances = [replace(utterance, text=self._speller.correct(utterance.text)) for utterance in utterances]
        links = [self._linker.link(utterance.text) for utterance in utterances]
        observations = list(map(self._observe, states, utterances, links))
        output, predictions = self._reader.read(observations, [state.gate for state in states])
        return output, list(map(self._update, states, utterances, links, predictions))

    def _observe(self, state: DialogueState, utterance: Utterance, links: Sequence[Link]) -> Observation:
        seen = observe(state, utterance.text)
        seen.system_links = [link.span for link in self._linker.link(seen.history[-1])]
        seen.user_links = [link.span for link in links]
        return seen

    def _understand(self, utterance: Utterance, links: Sequence[Link], prediction: Prediction) -> Understanding:
        text, requests = utterance.text, asked_slots(prediction)
        if prediction.intents is None:
            intents = intents_from_words(text)
        else:
            intents = with_cues({intent: prediction.intents[intent] for intent in Intent}, text, bool(requests))
        unlinked = text
        for link in links:
            if self._schema.slot(link.targets[0].slot).type is SlotType.NAME:
                unlinked = unlinked.replace(text[link.start : link.end], "")
        nameless = unlinked.replace(utterance.proper_names[0], "") if utterance.proper_names else unlinked
        if nameless != text and is_only_a_name(nameless) and intents.get(Intent.SEARCH, 1.0) < LIKELY:
            intents |= {Intent.ABOUT: LIKELY, Intent.CHECK: 0.0, Intent.UNKNOWN: 0.0}
        return Understanding(
            text=text,
            intents=intents,
            wavers=wavers(unlinked),
            mentions=self._finder.find(utterance, links, prediction.roles),
            proper_names=utterance.proper_names,
            capitalised_place=self._speller.correct(utterance.place),
            unlisted_names=self._unlisted.asked_for(unlinked),
            domains=[domain for domain, noun in self._nouns.items() if noun.search(unlinked)],
            requests=requests,
            invalid=[InvalidValue(SlotType.DAY, words) for words in utterance.invalid_dates],
        )

    def _update(
        self, state: DialogueState, utterance: Utterance, links: Sequence[Link], prediction: Prediction
    ) -> StateUpdate:
        if not any(map(str.isalnum, utterance.text)):
            return StateUpdate(
                belief=state.belief,
                supports=state.supports,
                acts=[],
                domain=state.domain,
                gate=state.gate,
                turn=Understanding(),
            )
        before = filled(state.belief)
        if self._reads_acts_from_words:
            prediction = with_plain_acts(self._schema, prediction, utterance.text, before, state.domain)
        values = dict(before)
        for pair, value in prediction.values.items():
            values[pair] = self._speller.spell(pair, with_possessive(value, utterance.text))
        values = {pair: value for pair, value in values.items() if value}
        draft = Draft(
            database=self._database,
            state=state,
            before=before,
            predicted=values,
            values=dict(values),
            domain=prediction.domain,
            turn=self._understand(utterance, links, prediction),
            spell=self._speller.spell,
        )
        if self._grounds:
            _follow_domain_noun(draft, prediction)
            stay_at_one_place(draft)
            keep_to_offered_domains(draft)
            ground(draft)
        requests = ground_requests(draft, prediction)
        acts = self._informs(draft, prediction) + requests
        return StateUpdate(
            belief=nested(draft.values),
            supports=supports_after(draft, prediction),
            acts=acts,
            domain=draft.domain,
            gate=prediction.gate,
            turn=draft.turn,
        )

    def _informs(self, draft: Draft, prediction: Prediction) -> list[DialogueAct]:
        """The acts other than requests. A value that grounding refused is not informed."""
        changes = [DialogueAct(INFORM, *pair) for pair in changed_pairs(draft.before, draft.values)]
        acts = []
        for act in dict.fromkeys(changes + [act for act in prediction.acts if act.intent != REQUEST]):
            pair = act.domain, act.slot
            was_refused = act not in changes and prediction.values.get(pair, "") not in ("", draft.values.get(pair))
            if act.domain in self._schema.slots and act.domain not in self._database.domains:
                continue
            if act.slot not in self._schema.tracked.get(act.domain, ()):
                acts.append(act)
            elif pair in draft.values and (not was_refused or draft.evidence(pair, draft.values[pair])):
                acts.append(act._replace(value=draft.values[pair]))
        is_searched = draft.domain in draft.state.domains and CHOICE in self._schema.slots[draft.domain]
        if is_searched and not acts and not draft.turn.has(*Intent) and leaves_choice(draft.turn.text):
            acts.append(DialogueAct(INFORM, draft.domain, CHOICE, "any"))
        return acts


def _follow_domain_noun(draft: Draft, prediction: Prediction) -> None:
    """The one domain that the user calls by a noun outranks the network's, if the turn sets no value there."""
    nouns, turn = draft.turn.domains, draft.turn
    if len(nouns) != 1 or any(domain == draft.domain for domain, _ in draft.new_values()):
        return
    is_new = nouns[0] in turn.text and nouns[0] not in draft.state.domains
    has_no_acts = not any(act.intent != REQUEST for act in prediction.acts)
    has_no_acts |= turn.has(Intent.ORDER) and draft.schema.domain(nouns[0]).on_demand and not draft.state.is_booking()
    goes_back = nouns[0] in draft.state.domains and not turn.mentions and bool(turn.requests)
    if goes_back and not draft.new_values() and not is_nearby(turn.text):
        draft.domain = nouns[0]
    if (is_new and has_no_acts and not turn.has(Intent.UNKNOWN, Intent.CHAT)) or turn.has(Intent.CANCEL, Intent.RECAP):
        draft.domain = nouns[0]


def _merged(earlier: list[StateUpdate], last: StateUpdate) -> StateUpdate:
    """A long turn does what any of its passages does, but nothing in it is sure."""
    if not earlier:
        return last
    acts: dict[DialogueAct, DialogueAct] = {}
    turn = replace(last.turn)
    for update in [*earlier, last]:
        acts |= {act._replace(value=""): act for act in update.acts}
    for other in (update.turn for update in earlier):
        intents = {*turn.intents, *other.intents}
        turn.intents = {one: min(max(turn.probability(one), other.probability(one)), LIKELY) for one in intents}
        turn.entities, turn.requests = other.entities + turn.entities, other.requests + turn.requests
        turn.wavers |= other.wavers
        turn.stated = other.stated | turn.stated
        turn.doubts, turn.invalid = other.doubts | turn.doubts, other.invalid + turn.invalid
        turn.constraints, turn.unknown_name = (
            other.constraints | turn.constraints,
            turn.unknown_name or other.unknown_name,
        )
    turn.text, turn.mentions = " ".join(update.turn.text for update in [*earlier, last]), []
    return replace(last, acts=list(acts.values()), turn=turn)
