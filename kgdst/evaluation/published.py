"""The DSTC4 results of Murase, Yoshino, Mizukami and Nakamura, as their paper prints them. None is ours.

"Feature Inference Based on Label Propagation on Wikidata Graph for DST", Tables 2-10. The paper chose its
settings by these same test scores.
"""

SOURCE = "Published: Murase et al., DSTC4 test set"

BOW_THRESHOLDS = {
    "accuracy": ((0.9, 0.0061, 0.0095), (0.8, 0.0054, 0.0085), (0.7, 0.0037, 0.0066)),
    "f1": ((0.7, 0.0161, 0.0159), (0.6, 0.0153, 0.0154), (0.5, 0.0136, 0.0132)),
}
"""Tables 2 and 3: τ, then the score on each schedule."""

BEST_SETTINGS = {
    ("accuracy", 1): (
        (0.5, 1.0, 0.3, 0.0490),
        (0.5, 1.0, 0.2, 0.0481),
        (0.5, 1.0, 0.4, 0.0456),
        (1.0, 1.0, 0.3, 0.0452),
        (3.0, 1.0, 0.3, 0.0427),
    ),
    ("accuracy", 2): (
        (0.5, 1.0, 0.3, 0.0559),
        (0.5, 1.0, 0.2, 0.0559),
        (0.5, 1.0, 0.4, 0.0549),
        (0.5, 1.0, 0.5, 0.0521),
        (3.0, 1.0, 0.3, 0.0502),
    ),
    ("f1", 1): (
        (0.5, 1.0, 0.2, 0.3444),
        (3.0, 1.0, 0.2, 0.3397),
        (1.0, 1.0, 0.2, 0.3391),
        (8.0, 1.0, 0.2, 0.3381),
        (2.0, 1.0, 0.2, 0.3371),
    ),
    ("f1", 2): (
        (1.0, 1.0, 0.2, 0.3759),
        (3.0, 1.0, 0.2, 0.3763),
        (8.0, 1.0, 0.2, 0.3754),
        (0.5, 1.0, 0.2, 0.3750),
        (2.0, 1.0, 0.2, 0.3727),
    ),
}
"""Tables 4 to 7, by metric and schedule: λ, γ, τ and the score."""

EXAMPLE_UTTERANCE = (
    "Uh National Museum, you may even get free entry because it's a- if it's a public holiday."
)
EXAMPLE_FRAMES: dict[str, dict[str, tuple[str, ...]]] = {
    "gold": {"PLACE": ("National Museum of Singapore",), "INFO": ("Fee",)},
    "fuzzy": {},
    "paper": {"INFO": ("Fee",)},
}
"""Table 8."""

COMPARISON = {
    1: {
        "fuzzy": (0.0374, 0.3589, 0.1925, 0.2506),
        "bow": (0.0036, 0.0099, 0.0440, 0.0163),
        "bow-w2v": (0.0097, 0.2850, 0.0659, 0.1070),
        "paper": (0.0389, 0.4445, 0.2749, 0.3397),
        "best at DSTC4": (0.1183, 0.5780, 0.4904, 0.5306),
    },
    2: {
        "fuzzy": (0.0488, 0.3750, 0.2519, 0.3014),
        "bow": (0.0066, 0.0093, 0.5335, 0.0159),  # as printed, though this F implies a recall near 0.05
        "bow-w2v": (0.0132, 0.2563, 0.0736, 0.1143),
        "paper": (0.0502, 0.4596, 0.3186, 0.3763),
        "best at DSTC4": (0.1473, 0.5898, 0.5678, 0.5786),
    },
}
"""Tables 9 and 10, by schedule, under our names for the trackers: accuracy, precision, recall and F."""
