from symbayes.families.family import PROBABILITY, Family, Form, Parameter

FAMILY = Family(
    "Bernoulli",
    "Bernoulli",
    unnamed=1,
    forms=(
        Form(
            (Parameter("p", "p q", PROBABILITY),),
            support=("0", "1"),
            density="p^x * (1 - p)^(1 - x)",
            mean="p",
            variance="p * (1 - p)",
        ),
    ),
)
