from symbayes.families.family import NON_NEGATIVE, Family, Form, Parameter

FAMILY = Family(
    "Poisson",
    "Poisson",
    unnamed=1,
    forms=(
        Form(
            (Parameter("rate", "lambda r", NON_NEGATIVE),),
            density="rate^x * exp(-rate) / factorial(x)",
            mean="rate",
            variance="rate",
        ),
    ),
)
