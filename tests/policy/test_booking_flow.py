"""Orders, changes and cancellations with the bundled model, and a service that can fail."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from mlbt_convlab import MLBTAgent, MLBTError, MLBTPolicy, TurnError
from mlbt_convlab.nlg.generation import ReplyGenerator

ORDER = "Reserve Bedouin for 3 people on Tuesday at 6pm"
DETAILS = {"book people": "3", "book day": "tuesday", "book time": "18:00"}


class Desk:
    def __init__(self, answer=None, **options):
        self.requests, self.cancelled, self._answer = [], [], answer
        self.agent = MLBTAgent(**{"book": self.book, "cancel": self.cancel} | options)

    def book(self, request):
        self.requests.append(request)
        return f"K{len(self.requests)}" if self._answer is None else self._answer

    def cancel(self, result):
        self.cancelled.append(result)
        return True

    def say(self, *turns):
        return [self.agent.response(turn) for turn in turns][-1]


def test_a_complete_order_books_at_once_and_says_what_was_booked():
    desk = Desk()
    reply = desk.say(ORDER)
    assert [(one.entity["name"], one.details, one.replaces) for one in desk.requests] == [("bedouin", DETAILS, None)]
    assert all(part in reply for part in ("Bedouin", "3 people", "Tuesday", "18:00", "K1"))


def test_a_change_is_one_call_that_replaces_the_booking():
    desk = Desk()
    desk.say(ORDER, "What is the phone number of Loch Fyne?", "Please change my booking to 5 people")
    change = desk.requests[-1]
    assert (len(desk.requests), change.entity["name"], change.replaces) == (2, "bedouin", "K1")
    assert change.details == DETAILS | {"book people": "5"}
    assert desk.agent.dst.state["booked"] == {"restaurant": [{"ref": "K2"}]}


@pytest.mark.parametrize(
    ("turn", "new"),
    [("Could you push it back by 45 minutes?", {"book time": "18:45"}), ("Add 2 more people", {"book people": "5"})],
)
def test_a_detail_that_is_worked_out_is_read_back_first(turn, new):
    desk = Desk()
    assert desk.say(ORDER, turn).endswith("?") and len(desk.requests) == 1
    desk.say("Yes")
    assert desk.requests[-1].details == DETAILS | new


def test_a_no_to_a_read_back_changes_nothing():
    desk = Desk()
    desk.say(ORDER, "Could you push it back by 45 minutes?", "No, leave it", "Yes")
    assert len(desk.requests) == 1
    assert desk.agent.dst.state["belief_state"]["restaurant"]["book time"] == "18:00"


@pytest.mark.parametrize(
    ("words", "day"), [("on 14 March", "sunday"), ("tomorrow", "tuesday"), ("on 2027-04-01", "thursday")]
)
def test_a_date_becomes_its_true_weekday(words, day):
    desk = Desk(today=date(2027, 3, 1))
    assert day.capitalize() in desk.say(f"Reserve Bedouin for 3 people {words} at 6pm") and not desk.requests
    desk.say("Yes")
    assert desk.requests[0].details["book day"] == day


@pytest.mark.parametrize(
    ("wrong", "right"),
    [(("3 people", "0 people"), "3 people"), (("6pm", "25:90"), "6pm"), (("Tuesday", "31 February"), "Tuesday")],
)
def test_an_invalid_detail_is_named_and_asked_for(wrong, right):
    desk = Desk()
    reply = desk.say(ORDER.replace(*wrong))
    assert wrong[1].split()[0] in reply and reply.endswith("?") and not desk.requests
    desk.say(right)
    assert [request.details for request in desk.requests] == [DETAILS]


def test_a_cancellation_is_given_what_the_booking_returned():
    result = {"ref": "K9", "id": object()}
    desk = Desk(result)
    assert "cancelled" in desk.say(ORDER, "Cancel that reservation please")
    assert desk.cancelled == [result] and len(desk.requests) == 1 and not desk.agent.dst.state["booked"]
    desk.say("Cancel that reservation please")
    assert len(desk.cancelled) == 1


@pytest.mark.parametrize(("cancel", "words"), [(None, "cannot cancel"), (lambda _: False, "could not cancel")])
def test_a_booking_that_cannot_be_cancelled_still_stands(cancel, words):
    desk = Desk(cancel=cancel)
    assert words in desk.say(ORDER, "Cancel that reservation please")
    assert desk.agent.dst.state["booked"] == {"restaurant": [{"ref": "K1"}]}


def test_the_named_one_of_two_bookings_is_cancelled():
    desk = Desk()
    desk.say(ORDER, "Book a taxi from Bedouin to Hamilton Lodge leaving at 9pm", "Cancel my table at Bedouin")
    assert desk.cancelled == ["K1"]


@pytest.mark.parametrize("answer", [42, 0, True, ["odd"], {"status": "ok"}])
def test_whatever_the_service_returns_the_booking_is_kept_and_not_repeated(answer):
    desk = Desk(answer)
    assert "I have booked Bedouin" in desk.say(ORDER)
    desk.say(ORDER, "Cancel the booking")
    assert len(desk.requests) == 1 and desk.cancelled == [answer]


@pytest.mark.parametrize("next_turn", [ORDER, "I need a museum"])
def test_a_booking_survives_a_failure_after_it(monkeypatch, next_turn):
    desk = Desk()
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(ReplyGenerator, "generate", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        desk.say(ORDER)
    assert "K1" in desk.say(next_turn) and len(desk.requests) == 1


def test_a_service_that_raises_leaves_the_dialogue_as_it_was():
    desk = Desk(book=lambda _: 1 / 0)
    desk.say("I'd like African food")
    before = desk.agent.state_return()
    with pytest.raises(ZeroDivisionError):
        desk.say(ORDER)
    assert desk.agent.state_return() == before


def test_two_threads_that_send_one_order_book_it_once():
    calls = []
    agent = MLBTAgent(book=lambda request: calls.append(threading.get_ident()) or time.sleep(0.1) or "K1")
    with ThreadPoolExecutor(2) as pool:
        assert all("K1" in reply for reply in pool.map(agent.response, [ORDER, ORDER]))
    assert len(calls) == 1


def test_a_booking_function_cannot_start_a_turn():
    agent = MLBTAgent(book=lambda _: agent.response("hello"))
    with pytest.raises(TurnError, match="middle of a turn"):
        agent.response(ORDER)


def test_the_policy_books_no_invalid_value_from_another_tracker():
    belief = {"restaurant": {"name": "bedouin"} | DETAILS | {"book people": "0"}}
    acts = [["inform", "restaurant", slot, value] for slot, value in belief["restaurant"].items()]
    answer = MLBTPolicy(book=lambda _: pytest.fail("booked")).predict({"belief_state": belief, "user_action": acts})
    assert ["request", "restaurant", "book people", "?"] in answer


@pytest.mark.parametrize("answer", [False, "", [], (False, "full"), {"success": False}, {"error": "full"}])
def test_a_reported_failure_is_not_confirmed(answer):
    desk = Desk(answer)
    assert "unsuccessful" in desk.say(ORDER) and not desk.agent.dst.state["booked"]


def test_a_function_that_would_never_run_is_refused():
    async def book(_):
        return "K1"

    for function in (book, "book"):
        with pytest.raises(MLBTError, match="book= must be a function"):
            MLBTAgent(book=function)


def test_a_change_finds_its_booking_after_another_topic():
    desk = Desk()
    desk.say(ORDER, "What is the address of Clare Hall?", "Please change the table to 5 people")
    assert [(one.details["book people"], one.replaces) for one in desk.requests] == [("3", None), ("5", "K1")]


def test_details_that_repeat_another_bookings_are_not_asked_for_again():
    desk = Desk()
    desk.say(ORDER, "Book Archway House for 3 people for 2 nights from Tuesday")
    assert desk.requests[-1].details == {"book people": "3", "book stay": "2", "book day": "tuesday"}


@pytest.mark.parametrize(
    "turn",
    [
        "Reserve Bedouin for 3 or 4 people on Tuesday at 6pm",
        "Reserve Bedouin for 3 people on Tuesday or Thursday at 6pm",
        "Reserve Bedouin for 3 people at 6pm, any day but Tuesday",
        "Reserve Bedouin for 3 adults and a child on Tuesday at 6pm",
    ],
)
def test_an_order_that_leaves_a_detail_open_gets_a_question(turn):
    desk = Desk()
    assert desk.say(turn).endswith("?") and not desk.requests


def test_a_new_day_to_leave_changes_the_nights():
    desk = Desk()
    desk.say(
        "Book Archway House for 3 people for 2 nights from Tuesday", "Please change the checkout to Saturday", "Yes"
    )
    assert desk.requests[-1].details == {"book people": "3", "book stay": "4", "book day": "tuesday"}


def test_part_of_a_stay_is_not_cancelled_as_the_whole():
    desk = Desk()
    desk.say("Book Archway House for 3 people for 2 nights from Tuesday", "Cancel the second night")
    assert not desk.cancelled


def test_a_change_goes_to_the_booking_that_it_names_and_not_to_a_read_back():
    desk = Desk()
    assert desk.say(ORDER, "Maybe also book Cotto for 2 people on Friday at 7pm").endswith("?")
    if desk.say("Change the Bedouin booking to 5 people").endswith("5 people on Tuesday at 18:00?"):
        desk.say("Yes")
    assert [(one.entity["name"], one.details["book people"], one.replaces) for one in desk.requests[1:]] == [
        ("bedouin", "5", "K1")
    ]
