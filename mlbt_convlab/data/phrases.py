"""Model-written wordings for the made-up training turns."""


def _each(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split("|")]


NEW_MINDS = _each(
    """actually, make it {new} | sorry, i meant {new} | change that to {new} | {new} instead of {old} |
    not {old}, {new} | {new}, not {old} | on second thought i would rather have {new} |
    scratch that. {new} please | no, {new} | wait, can we do {new} instead? |
    i changed my mind, {new} would be better | forget {old}, let's go with {new} |
    i said {old} but i need {new} | switch it from {old} to {new} | could you move it to {new}? |
    hmm, better say {new} | plans have changed so it's {new} now | my mistake, that should be {new} |
    can you bump it to {new} | {old} won't work after all, how about {new} |
    someone dropped out, so {new} | let's shift that to {new}, sorry"""
)
CORRECTIONS = _each(
    """no, {} | sorry, i mean {} | wait, {} | er, make it {} | or rather {} | actually no, {} | my bad, {} |
    hang on, {} i mean"""
)
INDIFFERENCE = _each(
    """actually the {slot} doesn't matter | never mind {old}, any {slot} is fine |
    drop the {slot}, i don't mind | it needn't be {old} after all, any {slot} will do |
    on second thought i have no preference on {slot} |
    forget about {old}. i no longer care about the {slot}"""
)
CONFIRMATIONS = _each(
    """just to confirm, {}? | i have you down for {}. is that correct? | okay, {}. shall i go ahead? |
    that is {}, right?"""
)
ANSWERS = _each(
    """{} | {} | {} | {}. | {} please | just {} | {}, thanks | um, {} | {} i think | let's say {} |
    only the {} | {} would be good"""
)
QUESTIONS = {
    "book people": _each(
        "how many people? | how many tickets do you need? | for how many? | how many will be in your party?"
    ),
    "book stay": _each(
        "how many nights? | how long will you be staying? | for how many nights would you like the room?"
    ),
    "book day": _each("what day would you like? | which day is the booking for? | what day will you arrive?"),
    "book time": _each("what time would you like the table? | at what time?"),
    "day": _each("what day will you travel? | on which day?"),
    "departure": _each("where are you leaving from? | where will you depart from?"),
    "destination": _each("where are you going? | what is your destination?"),
    "leave at": _each("what time would you like to leave? | when do you want to depart?"),
    "arrive by": _each("when do you need to arrive? | what time do you want to be there by?"),
    "area": _each("which part of town? | what area do you prefer? | where in town should it be?"),
}
WITH_VALUE = {
    "book people": _each("{} people | {} of us | a party of {} | {} adults | a group of {} | {} guests"),
    "book stay": _each("{} nights | a {} night stay"),
    "stars": _each("{} stars | a {} star one"),
    "departure": _each("from {} | leaving from {}"),
    "destination": _each("to {} | going to {}"),
    "leave at": _each("leaving after {} | a departure at {}"),
    "arrive by": _each("arriving by {} | getting there by {}"),
    "area": _each("the {} | the {} of town"),
    "food": _each("{} food | {}"),
}
SLOT_NOUNS = {
    "area": _each("area | part of town | location | side of town"),
    "price range": _each("price range | price | budget"),
    "day": _each("day | date"),
    "people": _each("number of people | group | party"),
    "food": _each("food | cuisine"),
}
SAME_AS = {
    "area": _each(
        "in the same area as {} | on the same side of town as {} | in the part of town where {} is | near {}"
    ),
    "price range": _each("in the same price range as {} | priced like {} | on the same budget as {}"),
    "day": _each("on the same day as {} | for the day of {} | the day i have {} | starting the same day as {}"),
    "people": _each(
        "for the same people as {} | for everyone who is at {} | as many as for {} | for the group from {}"
    ),
}
DOMAIN_NOUNS = {
    "hotel": _each("my hotel | our lodging | the place we are staying | where i'm staying | our room"),
    "restaurant": _each("the restaurant | dinner | our meal | my table booking | where we're eating"),
    "attraction": _each("the attraction | the place we are visiting"),
    "train": _each("my train | the train trip"),
}
WISHES = _each(
    """i also need {} | can you find me {} | now {} | i'd like {} too | please get me {} | and {} |
    we want {} as well"""
)
WANTED = {
    "hotel": _each("somewhere to stay | a room | a place to stay"),
    "restaurant": _each("a restaurant | somewhere to eat | a table"),
    "attraction": _each("an attraction | something to see | a place to visit"),
    "train": _each("a train | train tickets"),
    "taxi": _each("a taxi | a cab | a ride"),
}
TRIPS = _each(
    """from {start} to {end} | to {end} from {start} | going to {end}, collect me at {start} |
    leaving {start} for {end} | back to {end} from {start} | to get to {end} after {start} |
    that picks me up at {start} and drops me at {end} | to return to {end}, we will be at {start}"""
)
OFF_TOPIC = _each(
    """is it going to rain {day}? | will it be sunny on {day} | who won the match on {day} |
    my birthday is on {day} | i hate {day} mornings | do you work on {day}? |
    what is {people} plus {people} | what's {people} divided by {people}? |
    multiply {people} by {people} for me | can you count to {people} | my daughter just turned {people} |
    i have {people} cats | i slept {people} hours last night | rate your day out of {people} |
    is it {time} already? | i woke up at {time} today | remind me to call dad at {time} |
    the news is on at {time} | see you at {people} then | can you speak {food}? |
    translate good morning into {food} | what's the {food} word for cat | i am learning {food} |
    my neighbour is {food} | who is the {food} president | what is the population of {destination} |
    my cousin grew up in {destination} | which way is {area} on a compass |
    why is petrol so expensive these days | talk is cheap | tell me a joke | are you a robot? |
    what is the meaning of life | write me a poem | how do i reset my password | lol | asdfgh |
    what's your favourite film | how do i boil an egg | do you like football | i'm so tired today |
    what year is it | hold on, someone is at the door | hello? are you there |
    what is the capital of peru | nice weather isn't it"""
)
AFTERTHOUGHTS = _each(". sorry, that was meant for someone else | . ignore that | , just curious | . oops, not for you")
