"""Deriving P(event | given) as a teacher would: choose one rule, and derive first whatever it needs."""

from sympy import Expr

from symbayes.explain import integrals
from symbayes.explain.box import Box, draw_box
from symbayes.explain.conjugate import Conjugate
from symbayes.explain.narrator import Narrator, Query, TooLong, Working, arithmetic, events, subjects
from symbayes.explain.steps import Step, chain, is_rounded
from symbayes.explain.structure import Structure, factorised, without
from symbayes.explain.sum_rule import given_composite, sum_of_ways
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import is_range, switches_of
from symbayes.model.facts import SUPPOSED, Equals, Facts, Holds, fixing, is_density, pinned
from symbayes.model.laws import Tabulated

_MOST_LEMMAS = 60
_MOST_TERMS = 8
_MOST_ROWS_DERIVED = 4
_MOST_TURNS = 6
# Lemmas of these kinds that follow each other share one sentence.
_GROUPED = ("formula", "product", "complement")


class Reasoner:
    def __init__(self, page: Narrator, conjugate: Conjugate) -> None:
        self.page = page
        self.conjugate = conjugate
        self.known: set[object] = set()
        self.boxes: dict[object, Box] = {}
        self.lemmas = 0

    def need(self, query: Query) -> n.Node:
        """The number to put in for a probability, with its derivation put on the page first."""
        page = self.page
        query = page.reduced(query)
        if entry := self._entry(query):
            return entry
        operand = page.numbers.operand(page.value(query), probability=page.is_probability(query))
        simple = Structure(page, query).simplified()
        if query.key in self.known or self._box_of(query) or simple is None or not simple.event:
            return operand
        opposite = self._opposite(query)
        if opposite and page.conventions.open_complements:
            return build.minus(build.ONE, self.need(opposite))
        self.lemmas += 1
        if self.lemmas > _MOST_LEMMAS:
            raise TooLong
        self._lemma(query, self.working(query))
        return operand

    def _lemma(self, query: Query, working: Working) -> None:
        page = self.page
        operand = page.numbers.operand(page.value(query), probability=page.is_probability(query))
        line, last = (
            chain(page.symbol(query), *working.sides, operand),
            page.steps[-1] if page.steps else None,
        )
        if last and working.kind in _GROUPED and last.kind == working.kind and last.data.get("is_lemma"):
            if all(last.data[key] == value for key, value in working.data.items()):
                page.steps[-1] = Step(last.kind, {**last.data, "chains": [*last.data["chains"], line]})
                self.known.add(query.key)
                return
        page.say(working.kind, chains=[line], is_lemma=True, **working.data)
        self.known.add(query.key)

    def need_rows(self, queries: list[Query]) -> None:
        """Derive a column of a table; in a long one, the first row stands for the rest."""
        before = self.lemmas
        for query in queries:
            if self.lemmas > before and len(queries) > _MOST_ROWS_DERIVED:
                if not (self._box_of(query) or self._entry(query)):
                    self.page.say("likewise")
                self.known.update(query.key for query in queries)
                return
            self.need(query)

    def _is_leaf(self, query: Query) -> bool:
        """Whether the model states it outright: one fact, given its parents and nothing else."""
        if len(query.event) != 1 or isinstance(query.event[0], Holds):
            return False
        return set(self.page.engine.graph.parents(query.event[0].vertex)) == {
            fact.vertex for fact in query.given
        }

    def _entry(self, query: Query) -> n.Node | None:
        """The number for a probability that stands in one of the model's tables."""
        page, fact = self.page, query.event[0]
        if not self._is_leaf(query) or not isinstance(fact, Equals):
            return None
        law = page.engine.factors.law(fact.variable, pinned(query.given))
        if law.is_continuous != is_density(fact, page.network):
            return build.ZERO
        if not isinstance(law, Tabulated) and law.family.name != "Bernoulli":
            return None
        value = page.value(query)
        return (
            page.numbers.entry(page.formula(fact, query.given), value)
            if value != 0 or isinstance(law, Tabulated) or fact.value in (0, 1)
            else build.ZERO
        )

    def leaf(self, query: Query) -> n.Node:
        """A leaf's formula with the numbers put in."""
        page, (fact,) = self.page, query.event
        assert not isinstance(fact, Holds)
        return (
            build.ZERO if page.value(query) == 0 else page.with_numbers(page.known_formula(fact, query.given))
        )

    def _box_of(self, query: Query) -> Box | None:
        fact = query.event[0]
        if len(query.event) == 1 and isinstance(fact, Equals):
            return self.boxes.get((fact.variable, frozenset(query.given)))
        return None

    def _opposite(self, query: Query) -> Query | None:
        """For a variable with two values, the other one's probability if that is the better one to derive."""
        fact, page = query.event[0], self.page
        values = (
            page.network.values(fact.variable) if len(query.event) == 1 and isinstance(fact, Equals) else None
        )
        if not isinstance(fact, Equals) or values is None or len(values) != 2 or fact.value not in values:
            return None
        other = Query((fixing(page.network, fact.variable, values[values[0] == fact.value]),), query.given)
        is_negation = page.network[fact.variable].is_proposition and fact.value == 0
        value = page.value(query)
        # 1 minus a rounded number near 1 would lose its digits.
        is_safe = not is_rounded(page.numbers.operand(1 - value)) or (
            value.is_number and page.evaluator.compare(20 * value, ">", value**0)
        )
        return other if is_safe and (other.key in self.known or is_negation) else None

    def working(self, query: Query) -> Working:
        """The last display for a reduced query. All that it needs is on the page by then."""
        page, shape = self.page, Structure(self.page, query)
        simple = shape.simplified()
        if simple is None or not simple.event:
            return Working("certain" if simple else "impossible")
        if simple != query:
            return self._same_as(page.reduced(simple), "same_event")
        if entry := self._entry(query):
            is_complement = isinstance(entry, n.Sum) or query.event[0].event == n.Not(query.event[0].vertex)  # type: ignore[arg-type]
            return Working(
                "given",
                [self.leaf(query) if is_complement else None, entry],
                {"is_complement": is_complement},
            )
        if box := self._box_of(query):
            return self._read(box, query)
        if query.key in self.known:
            return Working("known")
        if self._is_leaf(query):
            return self._formula(query)
        if opposite := self._opposite(query):
            return Working(
                "complement",
                [build.minus(build.ONE, page.symbol(opposite)), build.minus(build.ONE, self.need(opposite))],
            )
        if composite := self._composite_condition(shape):
            return given_composite(self, query, composite)
        return self._by_shape(shape)

    def _same_as(self, query: Query, kind: str) -> Working:
        return Working(kind, [self.page.symbol(query), self.need(query)])

    def _formula(self, query: Query) -> Working:
        value, formula = self.page.value(query), self.leaf(query)
        if value == 0:
            return Working("impossible")
        constants = [self.page.constant(symbol) for symbol in value.free_symbols if symbol.is_Dummy]
        return Working(
            "formula", [formula], {"constants": constants, "is_density": not self.page.is_probability(query)}
        )

    def _composite_condition(self, shape: Structure) -> Holds | None:
        """A condition such as μ < 120 that restricts the event's own variables or their causes."""
        graph = self.page.engine.graph
        upstream = {v for fact in shape.query.event for v in (fact.vertex, *graph.ancestors(fact.vertex))}
        return next(
            (f for f in shape.query.given if isinstance(f, Holds) and upstream & set(shape.anchors(f))), None
        )

    def _by_shape(self, shape: Structure) -> Working:
        page, query = self.page, shape.query
        first, sinks = query.event[0], shape.sinks
        if len(query.event) == 1 and len(names := shape.anchors(first)) == 1:
            if is_range(first, query.given, page.engine) or (is_density(first, page.network) and not sinks):
                return self._about_continuous(query, names[0])
        for fact in sinks[-1:] or query.event:
            if not isinstance(fact, Holds):
                continue
            causes = shape.hidden_causes(fact)
            if is_range(fact, query.given + query.event, page.engine):
                if not sinks:
                    return self.expand(query, (fact,), ())
            elif (
                not sinks
                or len(shape.anchors(fact)) > 1
                or shape.continuous(causes)
                or (len(query.event) == 1 and not causes)
            ):
                return sum_of_ways(self, query, fact)
        return self._forward(shape, sinks) if sinks else self._bayes(shape)

    def _about_continuous(self, query: Query, name: n.Random) -> Working:
        page = self.page
        if switches := switches_of(name, query.given, page.engine):
            return self.expand(query, query.event, switches)
        return self._at_point(query, name) or integrals.area(page, self.conjugate, query, name)

    def _at_point(self, query: Query, name: n.Random) -> Working | None:
        """Where the conditions leave a variable only listed values, there is nothing to integrate."""
        page = self.page
        law = page.engine.factors.law(name, pinned(query.given))
        if not isinstance(law, Tabulated):
            return None
        if len(law.rows) > 1:
            return self.expand(
                query, query.event, (name,), [(fixing(page.network, name, value),) for value in law.rows]
            )
        point = fixing(page.network, name, next(iter(law.rows)))
        pinned_query = page.reduced(Query(query.event, (point, *query.given)))
        about = {"point": point.event, "given": events(query.given)}
        if point.variable in n.variables_in(*events(query.event)):
            return Working("at_point", [], about)
        if self._is_leaf(pinned_query) and pinned_query.key not in self.known:
            formula = self._formula(pinned_query)
            return Working("at_point", [page.symbol(pinned_query), *formula.sides], about | formula.data)
        return Working("at_point", [page.symbol(pinned_query), self.need(pinned_query)], about)

    def _forward(self, shape: Structure, sinks: Facts) -> Working:
        """Nothing given lies downstream of the last sink, so it is expanded over its causes."""
        page, query = self.page, shape.query
        hidden = shape.hidden_causes(sinks[-1])
        if not hidden:
            return self._product(query)
        if not (continuous := shape.continuous(hidden)):
            return self.expand(
                query,
                tuple(
                    f
                    for f in query.event
                    if f in sinks and set() < set(shape.hidden_causes(f)) <= set(hidden)
                ),
                hidden,
            )
        name = continuous[0]
        group = tuple(fact for fact in query.event if fact in sinks and name in shape.hidden_causes(fact))
        switches = switches_of(name, query.given + query.event, page.engine)
        if switches or group != query.event:
            return self.expand(query, group, switches)
        return self._at_point(query, name) or integrals.marginal(page, self.conjugate, query, name)

    def _product(self, query: Query) -> Working:
        page, factors = self.page, factorised(self.page, query)
        if any(not page.engine.possible(f.given) for f in factors if not self._is_leaf(f)):
            return Working("impossible")
        inline = [
            self._is_leaf(factor) and not self._entry(factor) and factor.key not in self.known
            for factor in factors
        ]
        numbers = [
            page.numbers.operand(page.value(factor), probability=page.is_probability(factor))
            if here
            else self.need(factor)
            for factor, here in zip(factors, inline, strict=True)
        ]
        formulas = [
            self.leaf(factor) if here else number
            for factor, here, number in zip(factors, inline, numbers, strict=True)
        ]
        independent = not any(set(factor.given) & set(query.event) for factor in factors)
        constants = [page.constant(symbol) for symbol in page.value(query).free_symbols if symbol.is_Dummy]
        sides = [
            build.times(map(page.symbol, factors)),
            build.times(formulas, spaced=True),
            arithmetic(numbers),
        ]
        about = {
            "names": subjects(query.event),
            "known": subjects(query.given),
            "independent": independent,
            "constants": constants,
        }
        return Working("product", sides, about)

    def cases(self, names: tuple[n.Random, ...]) -> list[Facts]:
        network = self.page.network
        if any(network.values(name) is None for name in names):
            raise TooLong
        return [
            tuple(fixing(network, name, values[name]) for name in names)
            for values in network.combinations(names)
        ]

    def expand(
        self, query: Query, group: Facts, hidden: tuple[n.Random, ...], cases: list[Facts] | None = None
    ) -> Working:
        """Σ P(group | case, rest) P(case, rest) over the hidden variables: the law of total probability."""
        page, (event, given) = self.page, query
        rest, cases = without(event, group), cases or self.cases(hidden)
        if len(hidden) == 1 and not rest and page.network.values(hidden[0]):
            is_data = all(fact.batch != SUPPOSED for fact in group)
            if len(cases) > _MOST_TERMS or (is_data and self._wants_box(hidden[0], group, given)):
                box = self.box(hidden[0], group, given, None, with_posterior=is_data)
                return Working("box_total", [], {"is_rescaled": box.is_rescaled})
        if len(cases) > 2 * _MOST_TERMS:
            raise TooLong
        possible = [case for case in cases if page.value(Query(rest + case, given)) != 0]
        if not possible:
            return Working("impossible")
        full = [(Query(group, rest + case + given), Query(rest + case, given)) for case in possible]
        terms = [[page.reduced(first), *factorised(page, second)] for first, second in full]
        numbers = [[self.need(factor) for factor in term] for term in terms]
        sides = [
            build.plus(build.times(page.in_order([page.symbol(q) for q in pair])) for pair in full),
            build.plus(build.times(page.in_order([page.symbol(q) for q in term])) for term in terms),
            build.plus(arithmetic(page.in_order(term)) for term in numbers),
        ]
        effect, *causes = terms[0]
        apart = len(causes) > 1 and not any(set(cause.given) & set(full[0][1].event) for cause in causes)
        about = {
            "names": subjects(group),
            "hidden": hidden,
            "screened": subjects(without(full[0][0].given, effect.given)),
            "screening": subjects(effect.given),
            "independent": subjects(full[0][1].event) if apart else [],
            "is_split": len(causes) > 1,
            "ignored": subjects(f for f in given if not any(f in cause.given for cause in causes)),
            "causes": subjects(full[0][1].event),
            "is_evidence": not given and all(fact.batch != SUPPOSED for fact in event),
            "is_conditional": bool(given),
            "has_gaps": len(possible) < len(cases),
        }
        return Working("total", sides, about)

    def _wants_box(self, name: n.Random, data: Facts, context: Facts) -> bool:
        page = self.page
        count, settled = len(page.network.values(name) or ()), {name, *pinned(context)}
        shape = Structure(page, Query(data, context))
        is_direct = not page.network[name].parents and all(
            set(shape.hidden_causes(fact)) <= settled for fact in data
        )
        return count >= 4 or (count >= page.conventions.box_from and is_direct and not is_network(page))

    def box(
        self, name: n.Random, data: Facts, context: Facts, asked: Expr | None, *, with_posterior: bool = True
    ) -> Box:
        page = self.page
        key = name, frozenset(page.engine.graph.relevant([name], context + data).facts)
        if key in self.boxes and set(self.boxes[key].data) == set(data):
            return self.boxes[key]
        box = draw_box(
            page, name, data, context, asked=asked, with_posterior=with_posterior, explain=self.need_rows
        )
        if with_posterior:
            self.boxes[key] = box
        if not box.is_rescaled:
            self.known.add(page.reduced(Query(data, context)).key)
            rows = (Query(data, (fixing(page.network, name, value), *context)) for value in box.products)
            self.known.update(page.reduced(row).key for row in rows)
        return box

    def _read(self, box: Box, query: Query) -> Working:
        page, (fact,) = self.page, query.event
        assert isinstance(fact, Equals)
        if fact.value not in box.products:
            return Working("impossible")
        is_probability = page.is_probability(Query(box.data)) and not box.is_rescaled
        product, total = (
            page.numbers.operand(v, probability=is_probability) for v in (box.products[fact.value], box.total)
        )
        return Working("box_read", [n.Quotient(product, total)], {"event": fact.event})

    def new_data(self, shape: Structure) -> Facts:
        """The conditions that bear on the event as data. Of several observations, only the latest."""
        event, given = shape.query
        data = tuple(fact for fact in given if any(fact in shape.downstream(each, given) for each in event))
        batches = sorted({fact.batch for fact in data})
        latest = tuple(fact for fact in data if fact.batch == batches[-1])
        are_effects = not any(shape.downstream(fact, event + given) for fact in latest)
        earlier = self.page.reduced(Query(event, without(given, latest)))
        is_known = earlier.key in self.known or self._box_of(earlier)
        return (
            latest if len(event) == 1 and are_effects and (len(batches) <= _MOST_TURNS or is_known) else data
        )

    def _bayes(self, shape: Structure) -> Working:
        page, query = self.page, shape.query
        event, data = query.event, self.new_data(shape)
        context = without(query.given, data)
        hypothesis = event[0] if len(event) == 1 and isinstance(event[0], Equals) else None
        name = hypothesis.variable if hypothesis and page.network.values(hypothesis.variable) else None
        if hypothesis and name and self._wants_box(name, data, context):
            return self._read(self.box(name, data, context, hypothesis.value), query)
        whole = [Query(data, event + context), Query(event, context), Query(data, context)]
        likelihood, prior, evidence = map(page.reduced, whole)
        if page.value(prior) == 0:
            return Working("ruled_out", [], {"prior": chain(page.symbol(prior), build.ZERO)})
        in_turn = any(shape.downstream(fact, context) for fact in event)
        prior_number = self.need(prior) if in_turn else None
        start = len(page.steps)
        prior_number, likelihood_number = prior_number or self.need(prior), self.need(likelihood)
        if name and evidence.key not in self.known and not self._is_leaf(evidence):
            self._lemma(evidence, self.expand(evidence, data, (name,)))
        numbers = n.Quotient(
            arithmetic(page.in_order([likelihood_number, prior_number])), self.need(evidence)
        )
        theorem = [
            n.Quotient(page.weighed(page.symbol(top), page.symbol(side), spaced=False), page.symbol(bottom))
            for top, side, bottom in (whole, (likelihood, prior, evidence))
        ]
        is_probability = page.is_probability(likelihood)
        top = page.numbers.operand(page.value(likelihood) * page.value(prior), probability=is_probability)
        worked = (
            n.Quotient(top, numbers.bottom)
            if not is_rounded(numbers) and not is_rounded(top) and page.value(query).is_number
            else None
        )
        about = {"in_turn": in_turn, "data": events(data), "earlier": events(context)}
        if len(page.steps) == start:
            return Working("bayes", [*theorem, numbers, worked], about)
        page.steps.insert(start, Step("bayes", {"chains": [chain(page.symbol(query), *theorem)], **about}))
        return Working("numbers_in", [numbers, worked])


def is_network(page: Narrator) -> bool:
    return any(
        len(variable.parents) > 1 or any(page.network[p].parents for p in variable.parents)
        for variable in page.network.declared
    )
