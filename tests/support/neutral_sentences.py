"""Invented sentences, on which the neutral distances were chosen."""

NEUTRAL = """
The meeting is on Tuesday at noon. | The bus leaves at nine. | It rained in the afternoon.
The box is on the table. | We had soup for lunch. | The shop opens at ten on Saturdays.
She parked the car outside. | The report has twelve pages. | He took the train to the airport.
The kettle is in the kitchen. | Turn left at the second corner. | The parcel arrived this morning.
They painted the fence last week. | The office is on the third floor.
I bought some bread and milk.
The film starts at eight. | Water boils at a hundred degrees. | The door is closed.
There are four chairs in the room. | The form is due by Friday. | He is wearing a coat.
The river runs through the town. | The file is attached. | We moved the sofa to the other wall.
The next stop is the station. | She opened the window. | The lecture is in room four.
The printer is next to the desk. | It is half past three. | The schedule was updated yesterday.
The library closes at six. | He put the keys in the drawer. | The road goes north.
The conference takes place in the spring. | I will call you tomorrow. | The recipe needs two eggs.
The committee meets once a month. | She lives near the school. | The price includes tax.
The data are stored in a table. | The flight lands at midnight. | He walked to work today.
The appointment is at three. | The temperature is twenty degrees. | They went to the market.
The book is on the shelf. | The team plays on Sunday. | The class ends in an hour.
This is a sentence. | The package weighs two kilos.
"""
JUDGING = """
She is friendly. | He is a liar. | They are lazy. | The nurse was kind to us. | He is very smart.
My neighbour is rude. | The manager is incompetent. | She is a brilliant engineer. | They are cruel.
The staff were helpful and polite. | He cheated his customers. | She is naive. | He is ruthless.
Our teacher is patient. | The driver was careless. | They welcomed us warmly. | He is an idiot.
The bankers are greedy. | She is a capable leader. | The waiter was hostile all evening.
The doctor at the clinic was honest with me. | Those people are clueless. | He is not friendly.
She is never late and always reliable. | The landlord threatened the tenants. | They are weak.
My boss is arrogant. | The volunteers were generous with their time. | He is clumsy. | She is shy.
The students worked hard and did well. | The officer was corrupt. | They are talented musicians.
He bullied the new clerk. | She comforted her friend. | The plumber botched the job.
The people in this town are selfish. | The lawyer is shrewd. | He is sweet but helpless.
I think the new secretary is quite efficient.
"""


def split(sentences):
    return [one.strip() for line in sentences.strip().splitlines() for one in line.split("|")]
