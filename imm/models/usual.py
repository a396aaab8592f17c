"""What an analysis assumes until the user says otherwise, on the Fit page and in plans alike."""

# These are estimated in each condition. The others are shared between conditions.
USUALLY_VARY = ("kappa", "c", "p_mem", "p_nt", "drift", "p_guess")

# How a plan may fit its two conditions, in the page's words.
ANALYSES = {
    "usual": "As on the Fit page",
    "separate": "No parameter shared",
    "shared": "Other parameters shared",
}
