"""What the two source papers claim, as percentages."""

NCARG_METRICS = ("accuracy", "dice", "jaccard", "sensitivity", "specificity")

NCARG = ((95.3, 6), (90.4, 7.6), (83.2, 10.5), (97.5, 6.3), (88.8, 11.4))
"""Table 3, mean and SD. Table 1 agrees, but for an SD of 3.5 in sensitivity."""

NSSLS = ((80.6, 22.1), (66.4, 32.6), (57.9, 33.7), (82.1, 24), (83.1, 30.4))

TEN_IMAGES = {
    "ISIC_0012836": 87.4,
    "ISIC_0013917": 82.6,
    "ISIC_0014647": 86.7,
    "ISIC_0014649": 90.9,
    "ISIC_0014773": 94.9,
    "ISIC_0014968": 80.5,
    "ISIC_0014994": 87.0,
    "ISIC_0015019": 88.6,
    "ISIC_0015941": 89.3,
    "ISIC_0015563": 72.3,
}
"""Table 2's Jaccards."""

RIVALS = {
    "FCRN, 38 layers": (92.9, 85.6, 78.5, 88.2, 93.2),
    "FCRN, 101 layers": (93.7, 87.2, 80.3, 90.3, 93.5),
    "VGG-16": (90.3, 79.4, 70.7, 79.6, 94.5),
    "GoogleNet": (91.6, 84.8, 77.6, 90.1, 91.6),
}
"""Table 4."""

CURVE_POINTS = {
    "accuracy": (95, 80),
    "dice": (82, 100),
    "jaccard": (83, 50),
    "sensitivity": (97, 50),
    "specificity": (63, 100),
}
"""The text's reading of Figures 8 to 12: a value, and the share of images that reach it."""

THRESHOLD = {"benign": (4.76, 100.0, 6.06, 3.0), "melanoma": (1.19, 25.0, 1.36, 0.0)}
"""The first paper's Hammoude distance, TDR, FPR and gross error."""
