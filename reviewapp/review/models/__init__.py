from reviewapp.review.models.items import Item, Seat, Skip
from reviewapp.review.models.precision import Tally, Weights
from reviewapp.review.models.samples import Sample
from reviewapp.review.models.verdicts import SecondReview, Verdict

__all__ = ["Item", "Sample", "Seat", "SecondReview", "Skip", "Tally", "Verdict", "Weights"]
