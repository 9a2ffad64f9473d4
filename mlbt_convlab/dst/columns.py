"""Questions and wishes about a table's extra columns. The network has never seen them, so they go by their names."""

import re

from mlbt_convlab.dialogue.belief import Pair, spelling_key
from mlbt_convlab.dialogue.constraints import Constraint, Operator
from mlbt_convlab.dialogue.extra_columns import DETAILS
from mlbt_convlab.dialogue.intents import Intent
from mlbt_convlab.dialogue.schema import SlotType
from mlbt_convlab.dialogue.understanding import LIKELY, POSSIBLE
from mlbt_convlab.dst.cues import asks_for_total
from mlbt_convlab.dst.draft import Draft

_FILLERS = {DETAILS, *"a an the of is has have per for and allowed available accepted friendly welcome info".split()}
_ENDING = re.compile(r"(?<=\w{3})(ibility|ible|ing|ed|es|e|s)$")
_PRICE_WORDS = {"pric", "cost", "rat", "fee"}
_OF_A_NIGHT = re.compile(r"\b(rooms?|nights?|nightly|rates?|how much)\b")
_WHICH_HAVE = re.compile(r"\b(which|what)( \w+){1,4} (ha(ve|s)|offers?|does?( \w+)? have|comes? with)\b|\bone with\b")
_NEGATION = re.compile(r"n't|\b(no|not|without)\b")


def _stems(text: str) -> set[str]:
    """A rating keeps its ending, which tells it from a rate."""
    words = [word for word in re.findall(r"[a-z]+", text) if word not in _FILLERS]
    return {"rating" if word in ("rating", "ratings", "rated") else _ENDING.sub("", word) for word in words}


def follow_extra_columns(draft: Draft) -> None:
    """A column that the turn names narrows a search, or else takes its place among the turn's requests."""
    turn, own_state = draft.turn, draft.state.domains.get(draft.domain)
    columns = list(dict.fromkeys(_named_columns(draft) + _columns_of_values(draft)))
    least = LIKELY if own_state and own_state.named else POSSIBLE
    is_search = turn.probability(Intent.SEARCH, Intent.LIST) >= least or bool(_WHICH_HAVE.search(turn.text))
    is_search &= not turn.entities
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
    elif _wants_plain_prices(draft):
        _ask_for_plain_prices(draft)


def _has_own_price(draft: Draft) -> bool:
    return draft.schema.price_slot(draft.domain) in draft.database.columns.get(draft.domain, ())


def _wants_plain_prices(draft: Draft) -> bool:
    """Whether the turn asks for an amount, or for a price that only an extra column gives."""
    text = draft.turn.text
    is_of_a_price = _asks_a_price(draft) or asks_for_total(text)
    return is_of_a_price and bool(_OF_A_NIGHT.search(text) or not _has_own_price(draft))


def _ask_for_plain_prices(draft: Draft) -> None:
    """A total is of the price that the agent has just given, if it gave only one."""
    turn = draft.turn
    prices = plain_prices(draft)
    said = _stems("".join(draft.state.utterances[-1:])) | _PRICE_WORDS
    given = [one for one in prices if _stems(one) <= said]
    if prices and (asks_for_total(turn.text) or not _has_own_price(draft)):
        turn.requests = [slot for slot in turn.requests if not draft.schema.slot(slot).is_price]
        turn.intents |= {Intent.UNKNOWN: 0.0, Intent.CHECK: 0.0}
    turn.requests += given if len(given) == 1 and not turn.entities else prices


def plain_prices(draft: Draft) -> list[str]:
    """The extra columns that give the entity's own prices, such as those of its rooms, the cheapest first."""
    database, domain = draft.database, draft.domain
    columns = [one for one in database.extra_columns(domain) if _is_a_plain_price(draft, one)]
    return sorted(columns, key=lambda column: database.columns[domain][column].least)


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


def _has_figures(draft: Draft, column: str) -> bool:
    first = next(iter(draft.database.columns[draft.domain][column].rows), "")
    return first[:1].isdigit()


def _is_a_plain_price(draft: Draft, column: str) -> bool:
    """Whether `column` is the entity's own price, as a number. A price range says less."""
    return _has_figures(draft, column) and bool(_stems(column) & _PRICE_WORDS)


def measured_columns(draft: Draft, of_prices: bool) -> list[str]:
    """The extra columns of numbers that the turn names. If the turn is `of_prices`, it need not say "price"."""
    named = _named_columns(draft, of_prices)
    return [one for one in named if (_is_a_plain_price if of_prices else _has_figures)(draft, one)]


def _named_columns(draft: Draft, of_prices: bool = False) -> list[str]:
    """The extra columns whose every word is in the turn, outside its names. "How much" stands for "price"."""
    columns = [one for one in draft.database.extra_columns(draft.domain) if one not in draft.schema.slot_specs]
    text = draft.turn.text
    for mention in draft.turn.mentions:
        text = text.replace(mention.value, "") if mention.targets else text
    of_prices = of_prices or _asks_a_price(draft) or "how much" in text or asks_for_total(text)
    said = _stems(text) | (_PRICE_WORDS if of_prices else set()) if columns else set()
    named = {column: _stems(column) for column in columns if set() < _stems(column) <= said}
    named = named or {column: _stems(column) for column in columns if _is_named_as_a_kind(draft, column)}
    amenities = [one.slot for one in draft.turn.mentions if one.slot in draft.database.extra_columns(draft.domain)]
    return [column for column, stems in named.items() if not any(stems < other for other in named.values())] + amenities


def _is_named_as_a_kind(draft: Draft, column: str) -> bool:
    """Whether the turn speaks of what `column` is the price of, as "a family room" does of the family price."""
    kind = " ".join(word for word in column.split() if not _stems(word) & _PRICE_WORDS)
    _, found, after = draft.turn.text.partition(f" {kind} ")
    return bool(found and draft.schema.domain_noun(draft.domain).match(after)) and _is_a_plain_price(draft, column)


def _narrow_by(draft: Draft, column: str) -> bool:
    """Search for the value of `column` that the turn spells, or for a yes. Returns whether there is one."""
    spellings, text = draft.database.columns[draft.domain][column].spellings, draft.turn.text
    if _is_a_plain_price(draft, column):
        # Whatever has a price is on offer, and the search puts the cheapest first.
        is_wanted = _is_named_as_a_kind(draft, column) and not _NEGATION.search(text[text.rfind(".") + 1 :])
        if is_wanted:
            draft.constrain(draft.domain, Constraint(column, Operator.AT_LEAST, ("0",)))
        return is_wanted and not _asks_a_price(draft)
    if spellings.keys() <= {"yes", "no"}:
        values = [] if _NEGATION.search(text) else ["yes"]
    else:
        values = [value for key, value in spellings.items() if len(key) > 2 and key in spelling_key(text)]
    if values:
        draft.constrain(draft.domain, Constraint(column, Operator.ONE_OF, tuple(values)))
    return bool(values)
