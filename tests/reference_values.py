"""Numbers that this project did not compute.

Unless marked, they come from separately derived formulas, evaluated at two resolutions by separate model-written code.
All their digits are significant and the last is rounded.
"""

# (ansatz, alpha, kappa, energy)
SPHERICAL = [
    ("rs", "3", "0", "0.0975160349677016304082633714230"),
    ("rs", "4", "0", "0.248013006052871075517690994171"),
    ("rs", "10", "0", "1.58030889325089387567722698376"),
    ("rs", "2", "0.5", "0.209565866379626226930069687383"),
    ("1rsb", "4", "0", "0.309471591605220519309454766848"),
    ("1rsb", "10", "0", "2.00289665763324904536578818280"),
    ("1rsb", "2", "0.5", "0.232178843127904503747563276506"),
    ("1rsb", "14", "-1", "0.0463778592"),
]
GARDNER_CAPACITY_AT_HALF = "0.961205052801541756533279334537"

# Half the values in the data of CarloLucibello/GASP.jl, good to 1e-6: (alpha, RS energy).
GASP = [("2.5", 0.03900674), ("3", 0.09751603)]

# Second-hand from Stojnic, arXiv:2312.16531, good to 1e-3 relative: (kappa, 1RSB capacity).
STOJNIC_ONE_STEP = [("-0.5", 4.701), ("-1", 12.32)]


def digits_of(text):
    return len(text.replace(".", "").lstrip("0"))
