name: returns
description: Refunds customers who send an item back.
outside: true
review: {sample: 0}  # No run is drawn at random, so "Teach it" serves all eight.
