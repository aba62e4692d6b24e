"""A whole worked solution: the model, then each observation and each question in its turn."""

from collections.abc import Mapping, Sequence

from symbayes.errors import located
from symbayes.explain.answers.chances import is_probability
from symbayes.explain.answers.combination import combine
from symbayes.explain.answers.quantity import derive
from symbayes.explain.continuous.interpretation import WORTH_IS_ASKED
from symbayes.explain.conventions import Conventions
from symbayes.explain.narrator import Narrator
from symbayes.explain.opening.data import state_observations
from symbayes.explain.opening.variables import state_model
from symbayes.explain.steps import Derivation, Part, Step
from symbayes.formula import nodes as n
from symbayes.infer.engine import Engine
from symbayes.infer.quantities import Quantity
from symbayes.infer.questions import Solved
from symbayes.model.facts import SUPPOSED
from symbayes.model.observations import Observations
from symbayes.model.samples import Sample
from symbayes.syntax.prose import Prose

# The steps that can end a whole update from prior to posterior.
_UPDATE_ENDS = ("posterior_named", "compare_moments", "plot", "quasi_sample", "box", "bars")


def explain(
    texts: Mapping[str, tuple[Prose, ...]],
    history: Sequence[Observations],
    answers: Sequence[Solved],
    engine: Engine,
    conventions: Conventions,
) -> Derivation:
    """`history` has what was known at the start and after each `observe`."""
    scope = history[0].scope
    names = frozenset([*scope.variables, *scope.lets, *engine.evaluator.assumptions.symbols])
    samples = [fact for state in history for fact in state.facts if isinstance(fact, Sample)]
    counts = [sample.count.symbol for sample in samples if isinstance(sample.count, n.Named)]
    page = Narrator(engine, conventions, [*map(n.Name, names), *counts])
    if any(asked.kind == "quasi_sample" for solved in answers for asked in solved.quantities.values()):
        page.memory[WORTH_IS_ASKED] = True
    # A lone conjugate update drops the factors that do not involve its unknown.
    needs_constants = page.network.is_network or any(
        asked.data for solved in answers for asked in solved.quantities.values()
    )
    state_model(page, scope)
    parts = [Part("model", steps=_take_steps(page))]
    # Where questions follow different observations, each heading must say which.
    in_stages = len({solved.observations.batches for solved in answers} - {0}) > 1
    for state in history:
        if state.batches:
            new = tuple(fact for fact in state.facts if fact.batch == state.batches)
            state_observations(page, new, again=state.batches > 1, with_constants=needs_constants)
            parts.append(Part("data", steps=_take_steps(page)))
        previous = None
        for solved in (solved for solved in answers if solved.observations is state):
            with located(solved.ask.at):
                _answer(
                    page,
                    solved,
                    parts,
                    joins=_is_same_whole(previous, solved),
                    turn=state.batches * in_stages,
                )
            previous = solved
    return Derivation(texts, [part for part in parts if part.steps], names)


def _take_steps(page: Narrator) -> list[Step]:
    steps, page.steps = page.steps, []
    return steps


def _sole_quantity(solved: Solved | None) -> Quantity | None:
    return solved.quantities.get(solved.formula) if solved and isinstance(solved.formula, n.Name) else None


def _is_same_whole(previous: Solved | None, solved: Solved) -> bool:
    """Whether two questions in a row are about one distribution or interval, and so share a heading."""
    first, second = _sole_quantity(previous), _sole_quantity(solved)
    if not (first and second and second.part) or solved.ask.question or (previous and previous.ask.question):
        return False
    return all(
        getattr(first, field) == getattr(second, field) for field in ("kind", "subject", "level", "given")
    )


def _answer(page: Narrator, solved: Solved, parts: list[Part], *, joins: bool, turn: int) -> None:
    asked = _sole_quantity(solved)
    if asked:
        results, topic = derive(page, asked, interpret=True), _topic(page, asked, whole=joins, turn=turn)
    else:
        symbol, result = combine(page, solved)
        results, topic = (
            [result],
            Step("topic", {"quantity": "truth" if solved.is_truth else "formula", "formula": symbol}),
        )
    steps = _take_steps(page)
    if joins:
        part, has_update = parts[-1], any(step.kind == "posterior_named" for step in parts[-1].steps)
        is_new = [
            step
            for step in steps
            if step.data.get("is_converted") or not (has_update or step.kind == "known")
        ]
        if has_update and part.steps[-1].kind == "parameter" and not part.steps[-1].data["is_converted"]:
            part.steps.pop()
        new_results = [result for result in results if result not in part.results]
        part.topic, part.steps, part.results = topic, part.steps + is_new, part.results + new_results
        return
    if not asked or asked.kind != "posterior":
        update, steps = _split_off_update(steps)
        parts.append(Part("working", Step("topic", {"quantity": "update"}), steps=update))
    parts.append(Part("question", topic, solved.ask.question, steps, results))


def _split_off_update(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """An update that opens the working gets its own heading, since later questions draw on it too."""
    if steps[0].kind not in ("prior_kernel", "box_theorem") or steps[0].data.get("case"):
        return [], steps
    start = next((place for place, step in enumerate(steps) if step.kind in _UPDATE_ENDS), 0)
    end = next((place for place in range(start, len(steps)) if steps[place].kind not in _UPDATE_ENDS), 0)
    return steps[:end], steps[end:]


def _topic(page: Narrator, asked: Quantity, *, whole: bool, turn: int) -> Step:
    names = n.variables_in(asked.subject, *asked.typed)
    supposed = tuple(fact.event for fact in asked.given if fact.batch == SUPPOSED)
    is_informed = any(fact.batch != SUPPOSED for fact in page.engine.graph.relevant(names, asked.given).facts)
    causes = {cause for fact in asked.given for cause in page.engine.graph.ancestors(fact.vertex)}
    is_cause = all(page.network.has_effects(name) or name in causes for name in names)
    stage = "" if not is_cause else "posterior" if is_informed else "" if supposed else "prior"
    return Step(
        "topic",
        {
            "quantity": asked.kind,
            "stage": stage,
            "is_prediction": is_informed and not is_cause,
            "given": supposed,
            "turn": turn if is_informed or asked.data else 0,
            "events": asked.typed,
            "subject": asked.subject,
            "level": asked.level,
            "part": "" if whole else asked.part,
            "is_density": bool(asked.data) and not is_probability(page, asked),
        },
    )
