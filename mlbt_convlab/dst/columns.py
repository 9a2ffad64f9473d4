"""Questions and wishes about a table's extra columns. The network has never seen them, so they go by their names."""

import re

from mlbt_convlab.dialogue.belief import Pair, spelling_key
from mlbt_convlab.dialogue.constraints import Constraint, Operator
from mlbt_convlab.dialogue.extra_columns import DETAILS
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.understanding import LIKELY, POSSIBLE
from mlbt_convlab.dst.draft import Draft

_FILLERS = {DETAILS, *"a an the of is has have per for and allowed available accepted friendly welcome info".split()}
_ENDING = re.compile(r"(?<=\w{3})(ibility|ible|ing|ed|es|e|s)$")
_PRICE_WORDS = {"pric", "cost", "rat", "fee"}
_OF_A_NIGHT = re.compile(r"\b(rooms?|nights?|nightly|rates?|how much)\b")
_FREE = "free"
_FREE_OF_CHARGE = re.compile(
    r"\b(without paying|(are|that's|that is) free\b|free (to (enter|visit|get in)|entry|admission|entrance)"
    r"|(the|a|any|some) free (?!wi|inter|parki|time|day|evening|afternoon|morning)\w+)"
)
_NEGATION = re.compile(r"n't|\b(no|not|without)\b")


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in re.findall(r"[a-z]+", text) if word not in _FILLERS}


def follow_extra_columns(draft: Draft) -> None:
    """A column that the turn names narrows a search, or else takes its place among the turn's requests."""
    turn, own_state = draft.turn, draft.state.domains.get(draft.domain)
    columns = list(dict.fromkeys(_named_columns(draft) + _columns_of_values(draft)))
    least = LIKELY if own_state and own_state.named else POSSIBLE
    is_search = turn.probability(Intent.SEARCH, Intent.LIST) >= least and not turn.entities
    if columns:
        _drop_words_of(draft, columns)
    asked = [column for column in columns if not (is_search and _narrow_by(draft, column))]
    is_a_question = "?" in turn.text or turn.requests or not turn.has(Intent.ORDER, Intent.SEARCH, Intent.CANCEL)
    asked = asked if is_a_question else []
    if asked or (columns and is_search):
        turn.intents |= dict.fromkeys([Intent.UNKNOWN, Intent.CHAT, Intent.ABOUT, Intent.HELP], 0.0)
    if is_search and len(asked) < len(columns):
        turn.intents[Intent.SEARCH] = 1.0
    if asked:
        own = draft.database.columns[draft.domain]
        named = _stems(" ".join(asked))
        is_priced = bool(named & _PRICE_WORDS)
        kept = [slot for slot in turn.requests if slot in own and not (is_priced and draft.schema.slot(slot).is_price)]
        turn.requests = list(dict.fromkeys(kept + asked))
    elif _asks_a_price(draft) and _OF_A_NIGHT.search(turn.text):
        turn.requests += [one for one in draft.database.extra_columns(draft.domain) if _is_a_plain_price(draft, one)]


def follow_free_entry(draft: Draft) -> None:
    """A search for free places narrows by the price, which the tracker has no slot for."""
    slot, turn = draft.schema.price_slot(draft.domain), draft.turn
    column = draft.database.columns.get(draft.domain, {}).get(slot or "")
    if not slot or not column or _FREE not in column.rows or slot in draft.schema.tracked[draft.domain]:
        return
    if turn.has(Intent.SEARCH, Intent.LIST) and not turn.entities and _FREE_OF_CHARGE.search(turn.text):
        draft.constrain(draft.domain, Constraint(slot, Operator.ONE_OF, (_FREE,)))
        turn.requests = [one for one in turn.requests if one != slot]


def _unlisted_values(draft: Draft) -> dict[Pair, str]:
    """The new categories that their own column lacks."""
    columns, unlisted = draft.database.columns.get(draft.domain, {}), {}
    for (domain, slot), value in draft.new_values(SlotType.CATEGORY).items():
        if domain == draft.domain and slot in columns and draft.schema.slot(slot).key(value) not in columns[slot].rows:
            unlisted[domain, slot] = value
    return unlisted


def _columns_of_values(draft: Draft) -> list[str]:
    """The extra columns that hold what the tracker took for a category, as in "a casual restaurant"."""
    keys, columns = (
        set(map(spelling_key, _unlisted_values(draft).values())),
        draft.database.columns.get(draft.domain, {}),
    )
    return [one for one in draft.database.extra_columns(draft.domain) if keys & columns[one].rows.keys()]


def _drop_words_of(draft: Draft, columns: list[str]) -> None:
    """A word of an extra column's name, or one of its values, is no value of a slot."""
    for pair, value in _unlisted_values(draft).items():
        held = [draft.database.columns[draft.domain][column].rows for column in columns]
        if _stems(value) <= _stems(" ".join(columns)) or any(spelling_key(value) in rows for rows in held):
            draft.revert(pair)


def _asks_a_price(draft: Draft) -> bool:
    return any(draft.schema.slot(slot).is_price for slot in draft.turn.requests)


def _is_a_plain_price(draft: Draft, column: str) -> bool:
    """Whether `column` is the entity's own price, as a number. A price range says less."""
    has_figures = any(key[:1].isdigit() for key in draft.database.columns[draft.domain][column].rows)
    return has_figures and bool(_stems(column) & _PRICE_WORDS)


def _named_columns(draft: Draft) -> list[str]:
    """The extra columns whose every word is in the turn, outside its names. "How much" stands for "price"."""
    text = draft.turn.text
    for mention in draft.turn.mentions:
        text = text.replace(mention.value, "") if mention.targets else text
    said = _stems(text) | (_PRICE_WORDS if _asks_a_price(draft) or "how much" in text else set())
    columns = [one for one in draft.database.extra_columns(draft.domain) if one not in draft.schema.slot_specs]
    named = {column: _stems(column) for column in columns if set() < _stems(column) <= said}
    amenities = [one.slot for one in draft.turn.mentions if one.slot in draft.database.extra_columns(draft.domain)]
    return [column for column, stems in named.items() if not any(stems < other for other in named.values())] + amenities


def _narrow_by(draft: Draft, column: str) -> bool:
    """Search for the value of `column` that the turn spells, or for a yes. Returns whether there is one."""
    spellings, text = draft.database.columns[draft.domain][column].spellings, draft.turn.text
    if spellings.keys() <= {"yes", "no"}:
        values = [] if _NEGATION.search(text) else ["yes"]
    else:
        values = [value for key, value in spellings.items() if len(key) > 2 and key in spelling_key(text)]
    if values:
        draft.constrain(draft.domain, Constraint(column, Operator.ONE_OF, tuple(values)))
    return bool(values)
