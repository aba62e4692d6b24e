from symbayes.families.family import Domain, Family, Form, Parameter

_CHANCE = (Parameter("p", "p q", Domain("greater than 0 and at most 1", ((">", 0), ("<=", 1)))),)

FAMILY = Family(
    "Geometric",
    "geometric",
    unnamed=1,
    forms=(
        Form(
            _CHANCE,
            variant=("counts", "failures"),
            density="p * (1 - p)^x",
            mean="(1 - p) / p",
            variance="(1 - p) / p^2",
            mode="0",
        ),
        Form(
            _CHANCE,
            variant=("counts", "trials"),
            support=("1", "inf"),
            density="p * (1 - p)^(x - 1)",
            mean="1 / p",
            variance="(1 - p) / p^2",
            mode="1",
        ),
    ),
)
