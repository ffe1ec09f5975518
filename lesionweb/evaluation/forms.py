from typing import Any

from django import forms

from segmentation.errors import InputError


class CropForm(forms.Form):
    margin = forms.IntegerField(
        label="Margin (% of the lesion's length)", min_value=0, max_value=500, initial=10, required=False
    )
    background = forms.ChoiceField(choices=[("kept", "Keep the skin"), ("blank", "Black")], required=False)

    def options(self) -> dict[str, Any]:
        """Return `crop_lesion`'s keywords."""
        if not self.is_valid():
            raise InputError("A crop's margin is 0 to 500 percent, and its background is kept or blank.")
        margin = self.cleaned_data["margin"]
        margin = self.fields["margin"].initial if margin is None else margin
        return {"margin": margin / 100, "blank": self.cleaned_data["background"] == "blank"}
