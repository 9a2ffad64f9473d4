"""Random turns against the log of the service's calls, with the bundled model."""

import re
from dataclasses import dataclass, field
from random import Random

import pytest

from mlbt_convlab import MLBTAgent
from mlbt_convlab.dialogue.text import DAYS

RESTAURANTS = ["Cote", "the Gardenia", "Bedouin", "Sala Thong", "Loch Fyne"]
HOTELS = ["the Lensfield Hotel", "Hamilton Lodge", "Archway House"]
TURNS = {
    "order": [
        "Reserve {restaurant} for {count} people on {day} at {time}",
        "I'd like a room at {hotel} for {count} people, {nights} nights from {day}",
        "Get me a taxi from {restaurant} to {hotel} leaving at {time}",
        "Book {count} tickets from Ely to Cambridge on {day} after {time}",
        "Please book {restaurant}",
        "Reserve {restaurant} for 0 people on {day} at 26:75",
        "Book {hotel} for {count} people for {nights} nights from 31 February",
    ],
    "change": ["Change it to {count} people", "Please move the booking to {day}", "Make it an hour later"],
    "cancel": ["Cancel my booking", "Please cancel the reservation at {restaurant}"],
    "yes": ["Yes please", "Yes, go ahead"],
    "other": [
        "No thanks",
        "What would {hotel} charge for {count} people for {nights} nights from {day}?",
        "Has {restaurant} got a table for {count} on {day} at {time}? Don't reserve it yet.",
        "Are they open on {day}?",
        "What is the phone number of {restaurant}?",
        "My brother flies home on {day} at {time}",
        "What have I booked?",
        "I'm after a museum in the centre",
        "Do they take dogs?",
        "",
    ],
}


@dataclass
class Service:
    """Refuses, raises or answers oddly at random, and logs all that it did."""

    random: Random
    calls: list = field(default_factory=list)
    standing: list = field(default_factory=list)

    def book(self, request):
        self.calls.append(request)
        draw, number = self.random.random(), 100 + len(self.calls)
        if draw < 0.1:
            return None
        if draw < 0.2:
            raise ConnectionError
        result = self.random.choice([f"R{number}", number, {"ref": f"R{number}", "type": "red cab", "phone": "555"}])
        if request.replaces is not None:
            self.cancel(request.replaces, logged=False)
        assert (request.row, request.details) not in [booked for _, booked in self.standing]
        self.standing.append((result, (request.row, request.details)))
        return result

    def cancel(self, result, logged=True):
        self.calls += [result] if logged else []
        (booking,) = [booking for booking in self.standing if booking[0] == result]
        self.standing.remove(booking)
        return True


def random_turn(random):
    kind = random.choice([*TURNS, "order", "other", "other"])
    values = {
        "restaurant": random.choice(RESTAURANTS),
        "hotel": random.choice(HOTELS),
        "count": random.randint(2, 9),
        "nights": random.randint(2, 6),
        "day": random.choice(DAYS),
        "time": f"{random.randint(12, 20)}:{random.choice(['00', '15', '30'])}",
    }
    return kind, random.choice(TURNS[kind]).format(**values)


def is_valid(slot, value):
    if slot in ("book people", "book stay"):
        return int(value) > 0
    if slot in ("book time", "leave at", "arrive by"):
        return bool(re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", value))
    return value in DAYS if slot == "book day" else bool(value)


@pytest.mark.parametrize("seed", range(6))
def test_random_turns_keep_the_booking_rules(seed):
    random, made = Random(seed), 0
    for _ in range(12):
        service, said, reply = Service(random), "", ""
        agent = MLBTAgent(book=service.book, cancel=service.cancel)
        for _ in range(10):
            (kind, turn), calls, standing, asked = (
                random_turn(random),
                len(service.calls),
                list(service.standing),
                reply,
            )
            try:
                reply = agent.response(turn).lower()
            except ConnectionError:
                continue
            said, new = f"{said} {turn.lower()}", service.calls[calls:]
            assert len(new) <= 1 or kind == "yes", turn
            assert not new or kind != "other", turn
            assert not new or kind != "yes" or asked.endswith("?"), (asked, turn)
            for request in [call for call in new if hasattr(call, "details")]:
                was_invited = "?" in asked or "other details to try" in asked
                assert kind != "cancel" and (kind != "change" or request.replaces is not None or was_invited), turn
                for slot, value in request.details.items():
                    assert is_valid(slot, value) and (value in said or value in asked), (turn, slot, value)
                    assert re.sub("^the ", "", value) in reply, (reply, slot)
                assert request.entity.get("name", request.entity.get("train id", "")).lower() in reply
            assert ("i have booked" in reply or "i have changed" in reply) == any(
                booking not in standing for booking in service.standing
            ), (turn, reply)
            assert sum(map(len, agent.dst.state["booked"].values())) == len(service.standing)
        made += sum(hasattr(call, "details") for call in service.calls)
    assert made >= 10
