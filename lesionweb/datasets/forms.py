from django import forms

from lesionweb.datasets.models import Dataset


class DatasetForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Dataset
        fields = ["name", "source", "licence", "mm_per_pixel"]
