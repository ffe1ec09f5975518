from tests.isic_scorer import isic_scorer  # noqa: F401
