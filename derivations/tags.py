"""How a step that carries one of the paper's numbers differs from that equation. A step that is not listed is the equation."""

_MULTIPLIER = "with Q̂ left free, which the paper sets to 1"
_CONSTANT = "less its constant ½ log 2π"

# By the number and the rule. The words stand around "eq. (number)", whose place is {}.
_WORDING = {
    (8, "maximise"): "{}, before the average over the data",
    (38, "take_limit"): "the limit that {} sketches",
    (42, "second_moment"): "the covariance in {}",
    (42, "gaussian_fields"): "by {}",
    (44, "introduce_overlaps"): "with {} put in",
    (45, "factorise"): "{}, before its factors are gathered into one exponent",
    (48, "impose_ansatz"): "with {} put in",
    (49, "trace"): "twice {}",
    (50, "sum_over_blocks"): "the first line of {}, with the factor ½ that it lacks",
    (50, "factorise"): "the last line of {}",
    (51, "split_gaussian"): "the first line of {}",
    (51, "factorise"): "the last line of {}",
    (52, "replica_limit"): "the coefficient of r in {}",
    (53, "multiply"): f"{{}}, {_MULTIPLIER}",
    (56, "gaussian_determinant"): "with {} put in, and the sign of Q̂ in it corrected",
    (57, "eliminate"): "{}, with a normalised prior, and before Tr Q = r is used",
    (58, "replica_limit"): "its terms without α are the coefficient of r in {}",
    (59, "multiply"): f"{{}}, with its first numerator corrected, and {_CONSTANT}",
    (60, "impose_ansatz"): "with {} put in, and its number of blocks corrected",
    (61, "trace"): "twice {}",
    (62, "sum_over_blocks"): "the first line of {}",
    (62, "factorise"): "the last line of {}",
    (63, "split_gaussian"): "the first line of {}",
    (63, "factorise"): "the last line of {}",
    (64, "replica_limit"): "the coefficient of r in {}",
    (65, "multiply"): f"{{}}, {_MULTIPLIER}",
    (68, "replica_limit"): "its terms without α are half the coefficient of r in {}",
    (69, "multiply"): f"{{}}, {_CONSTANT}",
    (70, "laplace_method"): "with {} put in, less a logarithm that does not belong in it",
    (73, "laplace_method"): "with {} put in",
    (74, "take_limit"): "{}, with its sign corrected",
    (76, "trace_by_eigenvalues"): "on the way to {}",
    (80, "substitute"): "with {} put in",
    (84, "trace_by_eigenvalues"): "on the way to {}",
    (87, "substitute"): "with {} put in",
    (89, "extremise"): "{}, with the power x on the whole integral",
    **{
        (number, rule): "on the way to {}" for number in (77, 85) for rule in ("sum_over_blocks", "factorise")
    },
    **{(number, rule): "on the way to {}" for number in (78, 86) for rule in ("split_gaussian", "factorise")},
}


def tag(equation: int, rule: str) -> str:
    return _WORDING.get((equation, rule), "{}").format(f"eq. ({equation})")
