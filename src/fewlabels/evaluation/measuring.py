"""The part of a learner that says how good its labels are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fewlabels._arguments import share
from fewlabels._arrays import Label
from fewlabels._display import Estimates, Records
from fewlabels.evaluation import targets
from fewlabels.evaluation.predicting import Predicting

if TYPE_CHECKING:
    from fewlabels.estimates.estimate import Estimate
    from fewlabels.evaluation.advice import Advice
    from fewlabels.evaluation.certification import Certificate
    from fewlabels.evaluation.suspects import Suspect


class Measuring(Predicting):
    """Estimates, advice and certificates."""

    def accuracy(self) -> Estimate:
        """The share of new rows like the pool's that the model gets right, with a 95% interval."""
        state = self._having("accuracy")
        return targets.of(state).accuracy(state)

    def prevalence(self) -> Estimates[Label, Estimate]:
        """Each class's or tag's share of the pool, with a 95% interval."""
        state = self._having("prevalence")
        return Estimates(targets.of(state).prevalence(state))

    def error(self) -> Estimate:
        """For a number: the model's mean absolute error on new rows, with a 95% interval."""
        state = self._having("mean absolute error")
        return targets.of(state).error(state)

    def mean(self) -> Estimate:
        """For a number: its mean over the pool, with a 95% interval."""
        state = self._having("mean")
        return targets.of(state).mean(state)

    def guess_accuracy(self) -> Estimates[str, Estimate]:
        """How often each source of guesses is right, or how far off, with a 95% interval."""
        return Estimates(targets.of(self._state).guess_accuracy(self.state))

    def assess(self) -> Any:
        """Every estimate: an `Assessment`, a `TagAssessment` or a `NumberAssessment`."""
        return targets.of(self._state).assess(self.state)

    def learning_curve(self) -> Estimates[int, Estimate]:
        """The accuracy, micro-F1 or error of models trained on the first so many labels."""
        from fewlabels.evaluation.growth import learning_curve

        return Estimates(learning_curve(self.state))

    def advice(self, *, width: float | None = None) -> Advice:
        """Whether to go on labelling, and how many audit labels an interval of `width` needs.

        The default is 0.1, or ten points. For a number it is in the number's own units, and by
        default about a third of the error.
        """
        from fewlabels.evaluation.advice import advise

        return advise(self.state, width)

    def suspects(self) -> Records[Suspect]:
        """Labels that are more likely wrong than right, the likeliest first."""
        from fewlabels.evaluation.suspects import suspects

        return Records(suspects(self.state))

    def certify(
        self,
        target: float | None = None,
        *,
        min_confidence: float | None = None,
        predictions: Any = None,
        confidence: Any = None,
        restart: bool = False,
    ) -> Certificate:
        """Freeze the machine's labels for the unlabelled rows, and bound the share that is right.

        From now on `ask` gives rows that check them, until `stop_certifying` or until the target
        is refuted. Calling this again gives the present bounds, which hold whenever you stop.

        Parameters
        ----------
        target
            The share to prove or refute. It may be changed later.
        min_confidence
            Covers only the rows that are at least this sure. Once the target is proved, `ask`
            gives the others.
        predictions, confidence
            Someone else's label for each row of the pool, and how sure it is, from 0 to 1.
        restart
            Freezes anew, though a certification is open.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from fewlabels import Learner
        >>> X, y = load_iris(return_X_y=True)
        >>> learner = Learner(X)
        >>> learner.tell(range(0, 150, 5), y[::5])
        >>> while learner.certify(0.8).verdict == "undecided":
        ...     rows = learner.ask(10)
        ...     learner.tell(rows, y[rows])
        >>> learner.certificate.verdict
        'proved'
        """
        from fewlabels.evaluation.certification import certify
        from fewlabels.evaluation.freezing import Request

        request = Request(
            None if min_confidence is None else share("min_confidence", min_confidence),
            predictions,
            confidence,
        )
        target = None if target is None else share("target", target)
        return certify(self._having("certification"), request, target, restart=restart)

    def stop_certifying(self) -> Certificate:
        """Go back to training. The certificate and its frozen labels are kept."""
        from fewlabels.evaluation.certification import stop

        return stop(self.state)

    @property
    def certificate(self) -> Certificate | None:
        """Where the latest certification stands, if there is one."""
        from fewlabels.evaluation.certification import certificate, certifying

        state = self.state
        return certificate(state) if certifying(state.history) else None
