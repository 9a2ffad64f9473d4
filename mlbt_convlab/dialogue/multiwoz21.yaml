# The schema of MultiWOZ 2.1. docs/own-data.md describes each key.
# Cues and patterns are regular expressions over lower-case text.

slots:
  attraction: [area, name, type, entrance fee, open hours, address, phone, postcode, choice]
  hotel: [internet, parking, area, stars, price range, type, name, book people, book stay, book day, phone, postcode,
          address, ref, choice]
  taxi: [destination, departure, leave at, arrive by, phone, type]
  restaurant: [price range, area, food, name, address, postcode, phone, book people, book time, book day, ref, choice]
  train: [destination, arrive by, departure, leave at, duration, book people, day, ref, price, train id, choice]
  police: [name, address, postcode, phone]
  hospital: [department, address, phone, postcode]

tracked:
  attraction: [type, name, area]
  hotel: [name, area, parking, price range, stars, internet, type, book stay, book day, book people]
  restaurant: [food, price range, name, area, book time, book day, book people]
  taxi: [leave at, destination, departure, arrive by]
  train: [leave at, destination, day, arrive by, departure, book people]
  hospital: [department]

domain_specs:
  police:
    nouns: [robbed, robbery, mugged, stolen, stole, nicked, theft, crime, cop]
  attraction:
    nouns: [sight]
  restaurant:
    nouns: [table, dinner, lunch, meal]
  hotel:
    nouns: [room, guesthouse, guest house, accommodation, lodging, b&b, b and b, my stay, our stay]
    called_by_kind: [guesthouse]
  taxi:
    nouns: [cab, ride]
    on_demand: true
    receipt: [type, phone]
  train:
    nouns: [ticket, seat]
    needed_to_offer: [departure, destination, day]
    pointer_buckets: [1, 3, 6, 11, 41]

# Where two value patterns overlap in a text, the slot that stands first here wins.
slot_specs:
  ref:
    type: code
    role: reference
    synonyms: [reference]
    request_cue: reference|confirmation
    value_pattern: \b(?-i:(?=[A-Z]*\d|[A-Z]{8}\b)(?!TR\d{4})[A-Z\d]{8})\b
  phone:
    type: code
    role: contact
    synonyms: [phone number, phone no, telephone, telephone number, tel, contact number]
    request_cue: phone|contact|telephone|their number
    value_pattern: \b0\d{4}[ -]?\d{3}[ -]?\d{2,3}\b
  postcode:
    type: code
    role: contact
    synonyms: [postal code, zip, zip code]
    request_cue: post ?code|postal|zip
    value_pattern: \b(?:cb|pe)\d{1,2} ?\d[a-z]{2}\b|\bc\.b\.? ?\d{1,2},? ?\d ?[a-z]\.[a-z]\b
  train id:
    type: code
    role: identifier
    synonyms: [train, train number, train no, service]
    request_cue: \bid\b|train number
    value_pattern: \btr ?\d{3,4}\b
  price:
    type: amount
    is_price: true
    synonyms: [fare, cost, ticket price]
    request_cue: price|cost|how much|fare
    value_pattern: £?\b\d+(?:\.\d\d?)? ?(?:pounds?|gbp)\b
  entrance fee:
    type: amount
    is_price: true
    synonyms: [fee, admission, entry fee, admission fee, price, ticket price]
    request_cue: fee|admission|cost
    value_pattern: £?\b(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|zero)(?:\.\d\d?)? ?(?:pounds?|gbp)\b
  duration:
    type: amount
    synonyms: [travel time, journey time]
    request_cue: travel time|how long|duration
    value_pattern: \b\d+ minutes?\b
  stars:
    type: number
    synonyms: [star rating]
    units: [star]
    question_cue: stars?|rating
    value_pattern: \b(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|zero)(?=[ -]stars?\b)
  book people:
    type: number
    role: detail
    units: [people, person, ppl, pax, guest, adult, child, children, kid, baby, toddler, diner, passenger, ticket, tix, seat, of us,
            in my party, in our party]
    question_cue: how many(?! (nights|days|stars))|number of (people|tickets|guests)|size
    value_pattern: "\\b(?:\\d+|one|two|three|four|five|six|seven|eight|nine|ten|zero)\
      (?= (?:people|person|guests?|adults?|(?:train )?tickets?|seats?)\\b)"
  book stay:
    type: number
    role: detail
    units: [night, nt, day]
    question_cue: many (nights|days)|how long|length|number of (nights|days)|shorter
    value_pattern: \b(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|zero)(?= (?:nights?|days?)\b)
  choice:
    type: number
    role: match_count
    value_pattern: "(?:(?<=there are )|(?<=i have )|(?<=we have )|(?<=found ))\
      \\b(?:\\d+|one|two|three|four|five|six|seven|eight|nine|ten|zero)(?= [a-z])"
  name:
    type: name
    role: identifier
    open: true
    synonyms: [venue, venue name, title]
    display:
      adc theatre: ADC Theatre
      hk fusion: HK Fusion
      pizza express Fen Ditton: Pizza Express Fen Ditton
    question_cue: the name
  department:
    type: category
    value_synonyms: {a&e: emergency department, accident and emergency: emergency department, casualty: emergency department}
    role: identifier
    open: true
  address:
    display: {"hills rd , cambridge": "Hills Rd, Cambridge"}
    role: contact
    synonyms: [street address, street]
  open hours:
    synonyms: [opening hours, opening times, hours]
  area:
    type: category
    is_district: true
    synonyms: [district, neighbourhood, neighborhood, part of town, region]
    value_synonyms: {center: centre, central: centre}
    question_cue: area|(part|side|section|end) of (the )?(town|city)|location|where in
  price range:
    type: category
    is_price: true
    synonyms: [price, price level, price band, budget]
    value_synonyms:
      moderately: moderate
      moderately priced: moderate
      moderate priced: moderate
      inexpensive: cheap
      low-cost: cheap
      mid-range: moderate
      posh: expensive
      upscale: expensive
      upmarket: expensive
      high-end: expensive
      luxury: expensive
      luxurious: expensive
      swanky: expensive
    scale: [free, cheap, moderate, expensive]
    question_cue: price|budget
  food:
    type: category
    open: true
    synonyms: [cuisine, cuisines, food type, type of food]
    value_synonyms: {curry: indian}
    capitalised: (?!veg|artisan)\w+(an|ese|ish)|french|thai|greek|swiss|welsh
    question_cue: food|cuisine|(type|kind) of restaurant
  type:
    type: category
    role: kind
    synonyms: [kind, category, car, vehicle]
    value_synonyms:
      mutliple sports: multiple sports
      guest house: guesthouse
      night club: nightclub
      swimming pool: swimmingpool
      concert hall: concerthall
      theater: theatre
      swimming: swimmingpool
      punting: boat
      church: architecture
    display: {swimmingpool: swimming pool, concerthall: concert hall}
    question_cue: (type|kind|sort)s?
  parking:
    type: boolean
    synonyms: [free parking, car park]
    mention_cue: parking
    question_cue: parking
  internet:
    type: boolean
    synonyms: [wifi, free wifi, free internet]
    mention_cue: internet|wifi|wi - fi
    question_cue: internet|wifi|wi - fi
  day:
    type: day
    synonyms: [weekday, days, day of week]
    question_cue: day|date|when (would|will|do|are) you (\w+ ){0,3}travel\w*
  book day:
    type: day
    role: detail
    question_cue: days?(?! (will|would|do|are) you (\w+ ){1,2}stay)|date|when
  departure:
    type: name
    role: origin
    open: true
    synonyms: [from, origin, departure station]
    question_cue: "where (\\w+ ){1,7}(from|depart\\w*|leav\\w+|picked up)|(leaving|departing|depart|leave|coming) from\
      |departure (site|location|station|city|point|and)|pick ?up location"
  destination:
    type: name
    role: destination
    open: true
    synonyms: [to, arrival station]
    question_cue: destination|where (\w+ ){1,6}(go|going|headed|heading|travel\w* to)|going to \?|where to
  leave at:
    type: time
    role: start
    synonyms: [leave, leaves, departs, departure time]
    question_cue: "(time|when) (\\w+ ){0,8}(leave|leaving|depart|departing|travel|traveling|picked up|pick you up)\
      |(departure|leave|pick ?up) (or \\w+ )?time|(leave|depart) (by|at|after)"
  arrive by:
    type: time
    role: end
    synonyms: [arrive, arrives, arrival, arrival time]
    question_cue: (time|when) (\w+ ){0,10}(arrive|arriving)|arriv\w+ (or \w+ )?time|arrive by
  book time:
    type: time
    role: detail
    earliest: "08:00"
    question_cue: time|when

lexicon:
  name_endings: [guest house, guesthouse, hotel, restaurant, bed and breakfast, lodge guest house]
  ordinary_names: [place, bridge, ask, j, cambridge lodge, riverside]
  entity_nouns: [restaurant, hotel, train, attraction, house]
  proper_nouns: [cambridge, towninfo]
  landmarks: [station, airport, hospital, university, library, town hall, market, stadium, harbour, port, beach]
  cue_words: [people, nights, tickets, restaurant, attraction, parking, internet, arrive, address, postcode]
  not_values: free (to (?!enter|get|visit)|park|wi|internet)|cambridge (town ?info|system)|(?<=info )cent
  reworded:
    ? "[,.]? ?(and )?(the|your) total (fee|cost|price) (is|of|will be) .{0,40}?payable at the (train )?station\
      |the table will be (reserved|held) for 15 minutes\\.?"
    : ""
    (the )?addens?brooke?'?s?( hospital)?: the hospital
  unfounded_words: [affordable, airport, alpha, anthropology, archaeology, art, botanic, bunch, "cambridge's", campus,
                    centrally, cheaper, church, churches, club, college, complimentary, daily, dozens, eastside, gallery,
                    hourly, hundred, inexpensive, liverpool, london, milton, museum, music, northern, online, park,
                    parkside, pool, pools, sports, st, street, tons, upscale, western]

# What the corpus's own tables lack or misspell. ConvLab's database.py adds the same.
table_repairs:
  hospital:
    landmark: "01223216297"
    defaults: {address: "hills rd , cambridge", postcode: cb20qq}
  police:
    landmark: "01223358966"
    defaults: {postcode: cb11jg}
  attraction:
    landmark: mutliple sports
    respelt: {mutliple sports: multiple sports}
  taxi:
    # The corpus's file is not valid JSON. It lists these colours and makes instead of rows.
    parts:
      taxi_colors: [black, white, red, yellow, blue, grey]
      taxi_types: [toyota, skoda, bmw, honda, ford, audi, lexus, volvo, volkswagen, tesla]
