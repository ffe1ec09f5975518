from django.db import models

from lesionweb.datasets.models.cases import Case


class Agreement(models.Model):
    """How well two raters' masks of one case overlap: their latest independent ones, or their latest of any kind."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="agreements")
    first = models.CharField(max_length=200, blank=True)
    second = models.CharField(max_length=200)
    independent = models.BooleanField(help_text="Neither began as another's mask or a method's.")
    jaccard = models.FloatField()
    dice = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "first", "second", "independent"], name="one_agreement_per_pair")
        ]

    def __str__(self) -> str:
        return f"{self.first} and {self.second} on case {self.case_id}"
