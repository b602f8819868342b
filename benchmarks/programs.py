"""Four numeric programs for the oracle benchmark. `mutant` changes one line of each."""

import math
from collections.abc import Callable
from random import Random


def income_tax(income: float, children: int, status: str, *, mutant: bool = False) -> float:
    allowance = 9000 + 2500 * min(children, 3) + (6000 if status == "married" else 0)
    taxable, tax = max(income - allowance, 0), 0.0
    for start, rate in ((0, 0.15), (30_000, 0.12), (70_000, 0.15)):
        tax += rate * max(taxable - start, 0)
    if children > 4 if mutant else children >= 4:
        tax *= 0.8
    return round(tax, 2)


def triangle_area(a: float, b: float, c: float, *, mutant: bool = False) -> float:
    if a + b <= c or a + c <= b or b + c <= (2 * a if mutant else a):
        return 0.0
    half = (a + b + c) / 2
    return math.sqrt(half * (half - a) * (half - b) * (half - c))


def loan_months(amount: float, rate: float, payment: float, *, mutant: bool = False) -> float:
    months = 0
    while amount > 0 and months < 360:
        amount *= 1 + rate / 1200
        amount -= payment if months < 120 or mutant else 2 * payment
        months += 1
    return months


def parcel_price(weight: float, length: float, width: float, zone: int, *, mutant: bool = False) -> float:
    billed = max(weight, length * width / 250)
    price = 4 + (0.6 + 0.25 * zone) * billed
    if (width if mutant else length) > 90:
        price += 12
    return round(price * (1.2 if zone == 5 else 1), 2)


PROGRAMS: dict[Callable[..., float], Callable[[Random], dict[str, object]]] = {
    income_tax: lambda draw: {
        "income": draw.uniform(0, 150_000),
        "children": draw.randint(0, 5),
        "status": draw.choice(["single", "married"]),
    },
    triangle_area: lambda draw: {side: draw.uniform(1, 100) for side in "abc"},
    loan_months: lambda draw: {
        "amount": draw.uniform(1000, 100_000),
        "rate": draw.uniform(0, 9),
        "payment": draw.uniform(300, 2000),
    },
    parcel_price: lambda draw: {
        "weight": draw.uniform(0.1, 30),
        "length": draw.uniform(10, 100),
        "width": draw.uniform(10, 100),
        "zone": draw.randint(1, 5),
    },
}
